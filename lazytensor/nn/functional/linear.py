"""Linear maps."""

from __future__ import annotations

from lazytensor.dtypes import DType
from lazytensor.ops.linalg import grouped, matmul
from lazytensor.tensors.autocast import autocasting
from lazytensor.tensors.tensor import Tensor


@autocasting(matmul.linear.autocast)
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`, as one node."""
    return matmul.linear(input, weight, bias)


def grouped_mm(
    mat_a: Tensor,
    mat_b: Tensor,
    *,
    offs: Tensor | None = None,
    bias: Tensor | None = None,
    out_dtype: DType | None = None,
) -> Tensor:
    """A product for each group, as in a mixture of experts.

    `offs` holds where each group ends: along the outer axis of the only 2-d operand, or along the
    inner axis of two.
    """
    return grouped.grouped_mm(mat_a, mat_b, offs, bias, out_dtype)
