"""What the in-place and `out=` forms of an op demand of the tensor they write to."""

from __future__ import annotations

from collections.abc import Sequence

from lazytensor import dtypes
from lazytensor.ir.types import TensorType
from lazytensor.views.layout import Layout

# These move elements about, so their `out` may not even coincide with an operand.
MOVE_ELEMENTS = frozenset({"cat", "gather", "index_select", "kthvalue", "masked_select", "take"})
# Likewise these in-place ops and their other operands.
SCATTER = frozenset(
    """
    index_add_ index_copy_ index_put_ _index_put_impl_ index_reduce_ put_ scatter_ scatter_add_
    scatter_reduce_
    """.split()  # noqa: SIM905
)
# Other ops cast their result to the dtype of `out`. These refuse to.
_NEVER_CAST = (MOVE_ELEMENTS - {"cat"}) | frozenset(
    """
    amax amin aminmax ceil complex conj_physical cummax cummin floor frac frexp gelu hardshrink
    heaviside logcumsumexp lu_unpack mode msort nan_to_num narrow_copy native_batch_norm neg norm
    ormqr polar renorm round scatter sgn sign softplus softshrink sort topk triangular_solve tril
    triu trunc where _linalg_det _linalg_eigh _linalg_slogdet _linalg_solve_ex _linalg_svd
    linalg_cholesky_ex linalg_inv_ex linalg_ldl_factor_ex linalg_ldl_solve linalg_lu
    linalg_lu_factor_ex linalg_lu_solve linalg_qr linalg_solve_triangular linalg_vector_norm
    """.split()  # noqa: SIM905
)


def check_cast(name: str, result: TensorType | Layout, target: Layout) -> None:
    if name in _NEVER_CAST and result.dtype is not target.dtype:
        raise RuntimeError(
            f"{name}: expected out to have dtype {result.dtype.name}, got {target.dtype.name}"
        )
    if not dtypes.can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"{name}: result type {result.dtype.name} can't be cast to "
            f"the desired output type {target.dtype.name}"
        )


def check_unexpanded(target: Layout) -> None:
    if target.is_expanded:
        raise RuntimeError(
            "unsupported operation: more than one element of the written-to tensor refers to "
            "a single memory location. Please clone() the tensor before writing to it"
        )


def check_in_place(name: str, result: TensorType | Layout, target: Layout) -> None:
    if result.dtype is not target.dtype:
        if name in ("abs_", "absolute_"):
            raise RuntimeError(f"{name}: in-place abs is not supported for complex tensors")
        check_cast(name, result, target)
    check_same_shape(name, result, target)


def check_same_shape(name: str, result: TensorType | Layout, target: Layout) -> None:
    """A target that is also an operand is never resized, not even as the `out` of the op."""
    if result.shape != target.shape:
        raise RuntimeError(
            f"{name}: output with shape {list(target.shape)} doesn't match "
            f"the broadcast shape {list(result.shape)}"
        )


def check_moved_to(
    name: str, result: TensorType | Layout, target: Layout, sharing: Sequence[Layout]
) -> None:
    """For `MOVE_ELEMENTS`. `sharing` holds the operands that lie in the storage of `target`."""
    if target.is_expanded or target in sharing:
        raise RuntimeError(
            f"{name}: unsupported operation: elements of out refer to a single memory location, "
            "or to that of an input. Please clone() the tensor before the operation"
        )
    resized = target if target.shape == result.shape else target.with_dims((result.size,), (1,))
    for source in sharing:
        check_overlap(target, source)
        check_overlap(resized, source)


def check_apart(name: str, target: Layout, source: Layout, same_tensor: bool) -> None:
    """For `SCATTER`, and two views of one storage."""
    check_overlap(target, source)
    seen = target.size and target.is_dense and source.is_dense and _bytes(target) == _bytes(source)
    if same_tensor or seen:
        raise RuntimeError(
            f"{name}: unsupported operation: an input and the written-to tensor refer to a single "
            "memory location. Please clone() the tensor before the operation"
        )


def check_overlap(target: Layout, source: Layout) -> None:
    """For two views of one storage. PyTorch refuses the partial overlaps that it can see."""
    if not (target.size and source.size and target.is_dense and source.is_dense):
        return
    (start, end), (other_start, other_end) = _bytes(target), _bytes(source)
    same = (start, end, target.strides) == (other_start, other_end, source.strides)
    if start < other_end and other_start < end and not same:
        raise RuntimeError(
            "unsupported operation: some elements of the input tensor and the written-to tensor "
            "refer to a single memory location. Please clone() the tensor before the operation"
        )


def _bytes(view: Layout) -> tuple[int, int]:
    return view.offset * view.dtype.itemsize, view.extent * view.dtype.itemsize
