"""`lt.graph` and `lt.last_graph`."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from lazytensor.debug.dot import to_dot
from lazytensor.debug.graph_page import to_frame, to_html
from lazytensor.debug.svg import to_svg
from lazytensor.frontend import registry
from lazytensor.ir.call import flat
from lazytensor.ir.printer import GraphNode, Listing
from lazytensor.ir.program import Recording, pending_ancestry
from lazytensor.lowering import platforms
from lazytensor.lowering.executable import lower
from lazytensor.recorder import liveness, traces
from lazytensor.recorder.traces import LiveGraph
from lazytensor.runtime.backend import building, executables
from lazytensor.runtime.diagnostics import events
from lazytensor.runtime.plan.pieces.cutting import cut
from lazytensor.runtime.shared import barrier_lock
from lazytensor.runtime.step import placement
from lazytensor.runtime.step.thread import local
from lazytensor.targets import check
from lazytensor.targets.compiler import TargetCompiler


class Graph:
    """A snapshot of IR. It holds no tensor data, and nothing here executes it."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._program = recording.program

    @cached_property
    def _listing(self) -> Listing:
        return Listing(*self._recording)

    @property
    def nodes(self) -> list[GraphNode]:
        """The ops, in the order they run."""
        return self._listing.nodes

    @property
    def digest(self) -> str:
        """A hash of the structure, the same in every process."""
        return self._program.digest()

    def stablehlo(self, platform: str | None = None) -> str:
        """What XLA is given. `platform` is "cpu", "gpu" or "tpu", and need not be present."""
        platform = "gpu" if platform == "cuda" else platform
        if platform is not None and platform not in platforms.PLATFORMS:
            raise ValueError(f"unknown platform {platform!r}; choose from {platforms.PLATFORMS}")
        self._require_ops()
        return lower(self._program, platform).as_text()

    def hlo(self) -> str:
        """The HLO after XLA's optimisation. This compiles the graph if it is not cached."""
        self._require_ops()
        with barrier_lock:
            executable = executables.cached.get(self._program)
            if not executable:
                whole = flat(self._program)
                executable = building.find_or_build(whole, cut(whole))
        return executable.hlo()

    def compile_for(self, target: str) -> check.CompileReport:
        """Compile it for a target such as "h100" or "v5e:2x2". The hardware is not needed."""
        self._require_ops()
        with TargetCompiler(target) as compiler:
            return check.check(compiler, self._recording)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the graph in the format of the suffix: .txt, .mlir, .dot, .svg or .html."""
        file = Path(path)
        render = _FORMATS.get(file.suffix.lower())
        if render is None:
            raise ValueError(
                f"cannot save a graph as {file.name!r}; the suffixes are {', '.join(_FORMATS)}"
            )
        file.write_text(render(self), encoding="utf-8")

    def _require_ops(self) -> None:
        if not self._program.instructions:
            raise RuntimeError("this graph is empty: its tensors have been computed already")

    def __str__(self) -> str:
        return str(self._listing)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return to_frame(self._listing)


_FORMATS: dict[str, Callable[[Graph], str]] = {
    ".txt": lambda graph: f"{graph}\n",
    ".mlir": Graph.stablehlo,
    ".dot": lambda graph: to_dot(graph._listing),
    ".svg": lambda graph: to_svg(graph._listing),
    ".html": lambda graph: to_html(graph._listing),
}


def graph(*tensors: Any) -> Graph:
    """The pending ops that `tensors` need; with no arguments, all of this thread's.

    >>> print(lt.graph(lt.tensor([1.0, 2.0]) * 0.5))
    graph {
      %in0: f32[2] = input
      %0: f32[2] = mul(%in0, $0.5)
      return %0
    }
    """
    with barrier_lock:
        if tensors:
            roots = list(map(registry.node_of, tensors))
            live = LiveGraph.of(pending_ancestry(roots), roots)
        else:
            # It takes the list itself: a second one would count as a holder.
            liveness.sweep(local.state.pending.nodes)
            live = traces.find(deque(), local.state.pending.nodes, {})
        origins = [node.origin for node in live.nodes]
        return Graph(Recording(placement.placed(live).program, live.numbers, origins))


def last_graph() -> Graph:
    """The graph that ran most recently.

    >>> lt.tensor([1.0, 2.0]).sum().item()
    3.0
    >>> print(lt.last_graph())
    graph {...sum(...}
    """
    if not events.Latest.recording:
        raise RuntimeError("no graph has run yet; lt.graph() shows the pending one")
    return Graph(events.Latest.recording)
