"""Training one architecture on the device and on the CPU, and what comes of it."""

from __future__ import annotations

import copy
import re
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

import lazytensor as lt
import lazytensor.torch
from lazytensor.runtime.shared import forget_graphs
from tools import tiers
from tools.zoo.findings import Finding
from tools.zoo.specimens import Specimen, architectures

DEVICE = "lazytensor"
# The last two are new, and lie among the others.
SIZES, LAST = (17, 23, 20, 21, 18, 22, 19), 2
TOKENS, TOLERANCE = 4, 1e-3
# Some models amplify rounding. They may be this many times as far off as such noise puts the CPU.
NOISE, TIMES_THE_NOISE = 1e-6, 10
_APART = re.compile(r"(\S+) at .* runs apart")


def _step(model: Any, optimizer: Any, batch: Any, device: str) -> list[Tensor]:
    """The loss, and all the gradients end to end."""
    output = model(**tree_map_only(Tensor, lambda x: x.to(device), batch))
    if (loss := getattr(output, "loss", None)) is None:
        results = [x for x in tree_leaves(output) if isinstance(x, Tensor) and x.requires_grad]
        loss = (results[0] - 1).square().mean()
    loss.backward()
    grads = [each.grad for each in model.parameters() if each.grad is not None]
    optimizer.step()
    optimizer.zero_grad()
    return [loss.detach().cpu().flatten(), torch.cat([x.cpu().flatten() for x in grads])]


def _training(model: Any, batches: list[Any], device: str) -> Iterator[list[Tensor]]:
    model = copy.deepcopy(model).to(device)
    optimizer = torch.optim.SGD(model.parameters(), 1e-5)
    return (_step(model, optimizer, batch, device) for batch in batches)


def _generated(model: Any, batch: Any, device: str) -> list[Tensor]:
    """The logits of each token, up to the first where rounding could change the choice."""
    given = {name: x.to(device) for name, x in batch.items() if name != "labels"}
    options = {"do_sample": False, "output_logits": True, "return_dict_in_generate": True}
    model = copy.deepcopy(model).to(device).eval()
    found = []
    for logits in model.generate(**given, max_new_tokens=TOKENS, bos_token_id=1, **options).logits:
        found.append(logits.cpu().nan_to_num(0, 0, 0))
        best = found[-1].topk(2).values
        if (best[..., 0] - best[..., 1]).min() < TOLERANCE * best.abs().max():
            break
    return found


def _distance(ours: list[Tensor], theirs: list[Tensor]) -> float:
    """The largest error of a tensor, relative to its length."""
    errors = [(a.double() - b).norm() / (b.double().norm() + 1e-6) for a, b in zip(ours, theirs)]
    return torch.stack(errors).nan_to_num(torch.inf).max().item()


def _noisy(model: Any, relative: float = 0, absolute: float = 0) -> Any:
    model = copy.deepcopy(model)
    for each in model.parameters():
        if each.is_floating_point():
            each.data += (relative * each.data + absolute) * torch.randn_like(each)
    return model


def _first_that_runs(name: str) -> tuple[Specimen, list[Any], list[Tensor]] | str:
    """With its batches and its results on the CPU, or else why there is none."""
    why = "no small configuration builds, or it takes other inputs"
    with suppress(Exception):
        for specimen in architectures()[name]():
            why = "no small configuration trains on the CPU with the zoo's inputs"
            with suppress(Exception):
                # Most fail at once, which spares copying them.
                specimen.model(**specimen.batch(SIZES[0]))
                batches = list(map(specimen.batch, SIZES))
                # Weights that start as zeros would hide a branch, or make every choice a tie.
                specimen = specimen._replace(model=_noisy(specimen.model, absolute=0.01))
                # The device draws other numbers, so a model must draw none that matter.
                for model in map(specimen.model.train, (True, False)):
                    results = tree_leaves(list(_training(model, batches, "cpu")))
                    if _distance(next(_training(model, batches, "cpu")), results) < NOISE:
                        return specimen, batches, results
                why = "its results on the CPU are random or not finite"
    return why


def _on_the_device(specimen: Specimen, batches: list[Any], expected: list[Tensor]) -> Finding:
    family, model, _ = specimen
    results: list[Tensor] = []
    with tiers.recurring():
        steps = _training(model, batches, DEVICE)
        for turn in range(len(batches)):
            if turn == len(batches) - LAST:
                lt.metrics.reset()
            results += next(steps)
    counts = lt.metrics.counters()
    outside = [f"`{x.removeprefix('fallback.')}` falls back" for x in counts if "fallback." in x]
    if counts.get("exact_pieces"):
        outside += [f"`{op}` runs apart" for op in sorted(set(_APART.findall(lt.explain(None))))]
        outside = outside or ["an op runs apart"]
    outside += ["a graph compiles"] * bool(counts.get("compiles"))
    outside += ["a graph is not compiled"] * bool(counts.get("interpreted"))
    finding = Finding("right", family, counts.get("executions", 0) / LAST, tuple(outside))
    if (error := _distance(results, expected)) > TOLERANCE:
        noise = _distance(
            tree_leaves(list(_training(_noisy(model, NOISE), batches, "cpu"))), expected
        )
        if error > TIMES_THE_NOISE * noise:
            return finding._replace(verdict="wrong", detail=f"training is off by {error:.2g}")
    try:
        wanted = _generated(model, batches[0], "cpu")
    except Exception:
        return finding
    if (error := _distance(_generated(model, batches[0], DEVICE), wanted)) > TOLERANCE:
        return finding._replace(verdict="wrong", detail=f"generating is off by {error:.2g}")
    return finding._replace(generates=True)


def trial(name: str, verbose: bool = False) -> Finding:
    torch.manual_seed(0)
    if isinstance(found := _first_that_runs(name), str):
        return Finding("left out", detail=found)
    forget_graphs()
    try:
        return _on_the_device(*found)
    except Exception as error:
        detail = traceback.format_exc() if verbose else repr(error)[:200]
        return Finding("raises", found[0].family, detail=detail)
    finally:
        if verbose:
            print(lt.explain(None))
