"""One graph of Dynamo's, which AOTAutograd splits into a forward and a backward graph."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor
from torch.fx import GraphModule
from torch.utils.checkpoint import CheckpointPolicy

from lazytensor.ir.node import picker
from lazytensor.torch.dynamo import gradients, hazards, internals
from lazytensor.torch.dynamo.bundles import bundle_saved, memory_of, stored
from lazytensor.torch.dynamo.calls import REPEATED, GraphCaller, draws
from lazytensor.torch.internals import next_sequence_number


class Split:
    """Making one raises Hazard, or AOTAutograd's own error."""

    def __init__(self, graph: GraphModule, inputs: Sequence[Any]) -> None:
        # AOTAutograd takes these as its first inputs.
        self._held = internals.parameters_and_buffers(graph)
        self._inputs = [*self._held, *inputs]
        dense = [i for i, x in enumerate(self._inputs) if internals.memory(x)]
        self._dense, self._written = picker(dense), picker([])
        self._writes = False
        self._promised = list(map(internals.example, graph.graph.output_node().args[0]))
        # A subclass is taken apart, and then the positions of inputs and results differ.
        self._is_plain = not internals.has_subclasses(graph)
        self._first_saved: int | None = None
        self._exposed: dict[str, list[int]] = {}
        self._watched: set[int] = set()
        self._inputs_watched: Callable[[Sequence[Any]], Sequence[Any]] | None = None
        self._has_many_gradients = False
        self._compiled = internals.aot_autograd(
            fw_compiler=self._forward,
            bw_compiler=lambda module, _: _boxed(gradients.Backward(module, self._exposed)),
            partition_fn=self._partition,
            keep_inference_input_mutations=True,
        )(graph, inputs)
        del self._inputs, self._promised

    def overlaps(self, arguments: Sequence[Any]) -> bool:
        """Dynamo does not guard how far the inputs overlap."""
        if not self._writes:
            return False
        inputs = [*self._held, *arguments]
        return hazards.overlap(self._dense(inputs), self._written(inputs))

    def __call__(self, *arguments: Any) -> Any:
        first = next_sequence_number()
        results = self._compiled(*arguments)
        if self._first_saved is not None and self._is_plain:
            pick = self._inputs_watched
            ends = [*results, *pick([*self._held, *arguments])] if pick else results
            if node := internals.compiled_node(ends, first):
                gradients.prepare(node, ends, self._watched)
        return results

    def _partition(self, joint: GraphModule, *args: Any, **kwargs: Any) -> Any:
        # To draw again under checkpointing, PyTorch needs the generators of its own devices.
        for node in joint.graph.nodes:
            if draws(node) and "recompute" in node.meta:
                results = (each for each in node.users if each.target is operator.getitem)
                for each in node, *results:
                    each.meta["recompute"] = CheckpointPolicy.MUST_SAVE
        forward, backward = internals.partition(joint, *args, **kwargs)
        computed = {node.name for node in forward.graph.nodes if node.op == "call_function"}
        for node in backward.graph.nodes:
            if node.op == "call_function" and node.name in computed:
                node.meta = node.meta | {REPEATED: True}
        self._first_saved = kwargs["num_fwd_outputs"]
        self._has_many_gradients = sum(map(internals.is_gradient, backward.graph.nodes)) > 1
        bundle_saved(forward, backward, kwargs["num_fwd_outputs"], not self._has_many_gradients)
        return forward, backward

    def _forward(self, module: GraphModule, inputs: Sequence[Any]) -> Callable[[list[Any]], Any]:
        internals.donate_nothing()
        hazards.check_writes(module)
        caller = GraphCaller(module)
        if not self._is_plain:
            return _boxed(caller)
        signature, outputs = internals.signature(), module.graph.output_node().args[0]
        self._writes, self._written = bool(signature.written), picker(signature.written)
        # Inputs that overlap have been merged into one.
        if signature.inputs != len(self._inputs) or self.overlaps(self._inputs[len(self._held) :]):
            raise hazards.Hazard(hazards.OVERLAP)
        results = outputs[signature.first_result :][: len(self._promised)]
        hazards.check_strides(list(map(internals.traced, results)), self._promised)
        if self._first_saved is None:
            return _boxed(caller)
        shared = self._watch(module, signature, results)

        def call(arguments: list[Any]) -> Any:
            found = list(caller(arguments))
            # Autograd would refuse a write to any of these, even one that this backward pass does
            # not need, and would miss a write through a view. So `Backward` checks them.
            for position in shared:
                found[position] = found[position].data
            return found

        return _boxed(call if shared else caller)

    def _watch(
        self, forward: GraphModule, signature: internals.Signature, results: Sequence[Any]
    ) -> list[int]:
        """The positions of the saved tensors whose versions we check in place of autograd."""
        outputs = forward.graph.output_node().args[0]
        given = forward.graph.find_nodes(op="placeholder")[-signature.inputs :]
        # For each input that is watched, the node of its value after the call.
        after = dict.fromkeys(signature.written)
        after |= zip(signature.returned[::-1], outputs[: signature.first_result][::-1])
        after |= {given.index(x): new for x, new in stored(forward).items() if x in given}
        if self._has_many_gradients:
            # Parameters are many, so they are left to autograd.
            plain = (i for i, x in enumerate(self._inputs) if type(x) is Tensor)
            after = {i: given[i] for i in plain} | after
        self._inputs_watched = picker(list(after)) if after else None
        memories, shared = [memory_of(x) for x in (*results, *after.values())], []
        for position, node in list(enumerate(outputs))[self._first_saved :]:
            if (memory := memory_of(node)) and memory in memories:
                self._exposed[node.name] = [i for i, x in enumerate(memories) if x == memory]
                self._watched.update(self._exposed[node.name])
                shared.append(position)
        return shared


def _boxed(function: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
    def call(arguments: list[Any]) -> Any:
        given = arguments.copy()
        arguments.clear()
        return function(given)

    call._boxed_call = True  # type: ignore[attr-defined]
    return call
