"""What the in-place and `out=` forms of an op demand of the tensor they write to."""

from __future__ import annotations

from collections.abc import Sequence

from lazytensor import dtypes
from lazytensor.ir.op import Trait
from lazytensor.ir.types import TensorType
from lazytensor.views.layout import Layout, check_unexpanded

Result = TensorType | Layout
# The operands that lie in the storage of the target, and for each whether it is that very tensor.
Sharing = Sequence[tuple[Layout, bool]]


def check_sources(name: str, traits: Trait, target: Layout, sharing: Sharing) -> None:
    """Before an in-place op."""
    for source, is_target in sharing:
        check_overlap(target, source)
        dense = target.size and target.is_dense and source.is_dense
        if Trait.SCATTERS in traits and (is_target or (dense and _bytes(target) == _bytes(source))):
            raise _one_location(name, "an input and the written-to tensor")


def check_in_place(name: str, traits: Trait, result: Result, target: Layout) -> None:
    if result.dtype is not target.dtype:
        if Trait.REAL_IN_PLACE in traits:
            raise RuntimeError(f"{name}: in-place {name[:-1]} is not supported for complex tensors")
        _check_cast(name, result, target)
    _check_same_shape(name, result, target)


def check_out(name: str, traits: Trait, result: Result, out: Layout, sharing: Sharing = ()) -> None:
    """Before `out` takes the shape and the value of `result`."""
    if Trait.MOVES_ELEMENTS in traits:
        if out.is_expanded or any(source == out for source, _ in sharing):
            raise _one_location(name, "elements of out, or out and an input,")
        resized = out if out.shape == result.shape else out.with_dims((result.size,), (1,))
        for source, _ in sharing:
            check_overlap(out, source)
            check_overlap(resized, source)
    elif Trait.POINTWISE in traits:
        for source, is_out in sharing:
            check_overlap(out, source)
            if is_out:
                _check_same_shape(name, result, out)
    if Trait.EXACT_OUT in traits and result.dtype is not out.dtype:
        raise RuntimeError(
            f"{name}: expected out to have dtype {result.dtype.name}, got {out.dtype.name}"
        )
    _check_cast(name, result, out)
    if out.shape != result.shape:
        check_unexpanded(out)


def check_overlap(target: Layout, source: Layout) -> None:
    """For two views of one storage. PyTorch refuses the partial overlaps that it can see."""
    if not (target.size and source.size and target.is_dense and source.is_dense):
        return
    (start, end), (other_start, other_end) = _bytes(target), _bytes(source)
    same = (start, end, target.strides) == (other_start, other_end, source.strides)
    if start < other_end and other_start < end and not same:
        raise _one_location("write", "some elements of the input tensor and the written-to tensor")


def _check_cast(name: str, result: Result, target: Layout) -> None:
    if not dtypes.can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"{name}: result type {result.dtype.name} can't be cast to "
            f"the desired output type {target.dtype.name}"
        )


def _check_same_shape(name: str, result: Result, target: Layout) -> None:
    """A target that is also an operand is never resized, not even as the `out` of the op."""
    if result.shape != target.shape:
        raise RuntimeError(
            f"{name}: output with shape {list(target.shape)} doesn't match "
            f"the broadcast shape {list(result.shape)}"
        )


def _one_location(name: str, what: str) -> RuntimeError:
    return RuntimeError(
        f"{name}: unsupported operation: {what} refer to a single memory location. "
        "Please clone() the tensor before the operation"
    )


def _bytes(view: Layout) -> tuple[int, int]:
    return view.offset * view.dtype.itemsize, view.extent * view.dtype.itemsize
