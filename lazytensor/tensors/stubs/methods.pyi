# Written by `python -m tools.stubs`. Do not edit.

import builtins
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy

from lazytensor.dtypes import DType
from lazytensor.tensors.functions.autograd import RemovableHandle
from lazytensor.tensors.functions.linalg.factorizations import SingularTriplets
from lazytensor.tensors.functions.linalg.solvers import SignedLogarithm
from lazytensor.tensors.functions.seeding import Generator
from lazytensor.tensors.tape import Entry
from lazytensor.tensors.tensor import Tensor

class TensorMethods:
    @property
    def H(self) -> Tensor:
        """The conjugate transpose of a matrix. See `conj` for its writes."""
    @property
    def T(self) -> Tensor:
        """A view with the order of all dimensions reversed."""
    __abs__: ClassVar[Callable[[Any], Tensor]]
    def __add__(self, other: Any) -> Tensor: ...
    def __and__(self, other: Any) -> Tensor: ...
    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> numpy.ndarray: ...
    def __bool__(self) -> Any: ...
    def __complex__(self) -> Any: ...
    def __contains__(self, element: Any) -> builtins.bool: ...
    def __copy__(self) -> Tensor: ...
    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Tensor: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, builtins.int]: ...
    def __eq__(self, other: Any) -> Tensor: ...  # type: ignore[override]
    def __float__(self) -> Any: ...
    def __floordiv__(self, other: Any) -> Tensor: ...
    def __format__(self, spec: str) -> str: ...
    def __ge__(self, other: Any) -> Tensor: ...
    def __getitem__(self, subscript: Any) -> Tensor: ...
    def __gt__(self, other: Any) -> Tensor: ...
    def __iadd__(self, other: Any) -> Tensor: ...
    def __iand__(self, other: Any) -> Tensor: ...
    def __ifloordiv__(self, other: Any) -> Tensor: ...
    def __ilshift__(self, other: Any) -> Tensor: ...
    def __imod__(self, other: Any) -> Tensor: ...
    def __imul__(self, other: Any) -> Tensor: ...
    def __index__(self) -> builtins.int: ...
    def __init__(self, *given: Any, data: Any = None, size: Any = None, device: Any = None) -> None:
        """Ints or a `Size` make an empty tensor, a tensor a view, and other data `as_tensor`."""
    def __int__(self) -> Any: ...
    __invert__: ClassVar[Callable[[Any], Tensor]]
    def __ior__(self, other: Any) -> Tensor: ...
    def __ipow__(self, other: Any) -> Tensor: ...
    def __irshift__(self, other: Any) -> Tensor: ...
    def __isub__(self, other: Any) -> Tensor: ...
    def __itruediv__(self, other: Any) -> Tensor: ...
    def __ixor__(self, other: Any) -> Tensor: ...
    def __le__(self, other: Any) -> Tensor: ...
    def __lshift__(self, other: Any) -> Tensor: ...
    def __lt__(self, other: Any) -> Tensor: ...
    def __matmul__(self, other: Any) -> Tensor: ...
    def __mod__(self, other: Any) -> Tensor: ...
    def __mul__(self, other: Any) -> Tensor: ...
    def __ne__(self, other: Any) -> Tensor: ...  # type: ignore[override]
    __neg__: ClassVar[Callable[[Any], Tensor]]
    def __or__(self, other: Any) -> Tensor: ...
    __pos__: ClassVar[Callable[[Any], Tensor]]
    def __pow__(self, other: Any) -> Tensor: ...
    def __radd__(self, other: Any) -> Tensor: ...
    def __rand__(self, other: Any) -> Tensor: ...
    def __reduce__(self) -> tuple[Any, ...]:
        """The value comes back on the current device of the process that loads it."""
    def __repr__(self) -> str: ...
    def __rfloordiv__(self, other: Any) -> Tensor: ...
    def __rlshift__(self, other: Any) -> Tensor: ...
    def __rmatmul__(self, other: Any) -> Tensor: ...
    def __rmod__(self, other: Any) -> Tensor: ...
    def __rmul__(self, other: Any) -> Tensor: ...
    def __ror__(self, other: Any) -> Tensor: ...
    def __rpow__(self, other: Any) -> Tensor: ...
    def __rrshift__(self, other: Any) -> Tensor: ...
    def __rshift__(self, other: Any) -> Tensor: ...
    def __rsub__(self, other: Any) -> Tensor: ...
    def __rtruediv__(self, other: Any) -> Tensor: ...
    def __rxor__(self, other: Any) -> Tensor: ...
    def __setitem__(self, subscript: Any, value: Any) -> None: ...
    def __sub__(self, other: Any) -> Tensor: ...
    def __truediv__(self, other: Any) -> Tensor: ...
    def __xor__(self, other: Any) -> Tensor: ...
    def abs(self) -> Tensor:
        """The magnitude of each element, which is real for a complex one."""
    def abs_(self) -> Tensor:
        """Overwrite each element with its magnitude."""
    def absolute(self) -> Tensor:
        """The magnitude of each element, which is real for a complex one."""
    def absolute_(self) -> Tensor:
        """Overwrite each element with its magnitude."""
    def acos(self) -> Tensor:
        """The inverse cosine of each element, in radians."""
    def acos_(self) -> Tensor:
        """The inverse cosine of each element, in radians.

        This form writes the result to its first argument.
        """
    def acosh(self) -> Tensor:
        """The inverse hyperbolic cosine of each element."""
    def acosh_(self) -> Tensor:
        """The inverse hyperbolic cosine of each element.

        This form writes the result to its first argument.
        """
    def add(self, other: Tensor | complex, alpha: Tensor | complex | None = None) -> Tensor:
        """`input + alpha * other`, element by element. `alpha` defaults to 1."""
    def add_(self, other: Tensor | complex, alpha: Tensor | complex | None = None) -> Tensor:
        """`input + alpha * other`, element by element. `alpha` defaults to 1.

        This form writes the result to its first argument.
        """
    def addbmm(
        self,
        batch1: Tensor,
        batch2: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * (batch1 @ batch2).sum(0)`, for two batches of matrices."""
    def addbmm_(
        self,
        batch1: Tensor,
        batch2: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * (batch1 @ batch2).sum(0)`, for two batches of matrices.

        This form writes the result to its first argument.
        """
    def addcdiv(self, tensor1: Tensor, tensor2: Tensor, value: Tensor | complex = 1) -> Tensor:
        """`input + value * tensor1 / tensor2`, element by element."""
    def addcdiv_(self, tensor1: Tensor, tensor2: Tensor, value: Tensor | complex = 1) -> Tensor:
        """`input + value * tensor1 / tensor2`, element by element.

        This form writes the result to its first argument.
        """
    def addcmul(self, tensor1: Tensor, tensor2: Tensor, value: Tensor | complex = 1) -> Tensor:
        """`input + value * tensor1 * tensor2`, element by element."""
    def addcmul_(self, tensor1: Tensor, tensor2: Tensor, value: Tensor | complex = 1) -> Tensor:
        """`input + value * tensor1 * tensor2`, element by element.

        This form writes the result to its first argument.
        """
    def addmm(
        self,
        mat1: Tensor,
        mat2: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * (mat1 @ mat2)`. Both factors default to 1."""
    def addmm_(
        self,
        mat1: Tensor,
        mat2: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * (mat1 @ mat2)`. Both factors default to 1.

        This form writes the result to its first argument.
        """
    def addmv(
        self,
        mat: Tensor,
        vec: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * (mat @ vec)`. Both factors default to 1."""
    def addmv_(
        self,
        mat: Tensor,
        vec: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * (mat @ vec)`. Both factors default to 1.

        This form writes the result to its first argument.
        """
    def addr(
        self,
        vec1: Tensor,
        vec2: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * outer(vec1, vec2)`. Both factors default to 1."""
    def addr_(
        self,
        vec1: Tensor,
        vec2: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * outer(vec1, vec2)`. Both factors default to 1.

        This form writes the result to its first argument.
        """
    def adjoint(self) -> Tensor:
        """The conjugate transpose of the last two dimensions. See `conj` for its writes."""
    def all(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = None,
        keepdim: builtins.bool = False,
    ) -> Tensor:
        """Whether all of the elements are nonzero, over `dim` or over the whole tensor."""
    def allclose(
        self,
        other: Tensor,
        rtol: builtins.float = 1e-05,
        atol: builtins.float = 1e-08,
        equal_nan: builtins.bool = False,
    ) -> builtins.bool:
        """Whether `isclose` holds everywhere. The answer is a Python bool, so it is a host read."""
    def amax(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = ...,
        keepdim: builtins.bool = False,
    ) -> Tensor:
        """The maximum over `dim`, or of all elements. Ties share the gradient."""
    def amin(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = ...,
        keepdim: builtins.bool = False,
    ) -> Tensor:
        """The minimum over `dim`, or of all elements. Ties share the gradient."""
    def aminmax(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """The minimum and the maximum along `dim`, or of all elements."""
    def angle(self) -> Tensor:
        """The phase of each element, in radians."""
    def any(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = None,
        keepdim: builtins.bool = False,
    ) -> Tensor:
        """Whether any of the elements are nonzero, over `dim` or over the whole tensor."""
    def arccos(self) -> Tensor:
        """The inverse cosine of each element, in radians."""
    def arccos_(self) -> Tensor:
        """The inverse cosine of each element, in radians.

        This form writes the result to its first argument.
        """
    def arccosh(self) -> Tensor:
        """The inverse hyperbolic cosine of each element."""
    def arccosh_(self) -> Tensor:
        """The inverse hyperbolic cosine of each element.

        This form writes the result to its first argument.
        """
    def arcsin(self) -> Tensor:
        """The inverse sine of each element, in radians."""
    def arcsin_(self) -> Tensor:
        """The inverse sine of each element, in radians.

        This form writes the result to its first argument.
        """
    def arcsinh(self) -> Tensor:
        """The inverse hyperbolic sine of each element."""
    def arcsinh_(self) -> Tensor:
        """The inverse hyperbolic sine of each element.

        This form writes the result to its first argument.
        """
    def arctan(self) -> Tensor:
        """The inverse tangent of each element, in radians."""
    def arctan2(self, other: Tensor) -> Tensor:
        """The angle of each point `(other, input)`, in radians from -pi to pi."""
    def arctan2_(self, other: Tensor) -> Tensor:
        """The angle of each point `(other, input)`, in radians from -pi to pi.

        This form writes the result to its first argument.
        """
    def arctan_(self) -> Tensor:
        """The inverse tangent of each element, in radians.

        This form writes the result to its first argument.
        """
    def arctanh(self) -> Tensor:
        """The inverse hyperbolic tangent of each element."""
    def arctanh_(self) -> Tensor:
        """The inverse hyperbolic tangent of each element.

        This form writes the result to its first argument.
        """
    def argmax(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The index of the first maximum along `dim`, or in the flattened tensor."""
    def argmin(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The index of the first minimum along `dim`, or in the flattened tensor."""
    def argsort(
        self,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        *,
        stable: builtins.bool = False,
    ) -> Tensor:
        """The indices that would sort the tensor along `dim`. The sort is always stable."""
    def argwhere(self) -> Tensor:
        """A row of indices for each nonzero element. Their number is data, so it is read."""
    def as_strided(
        self,
        size: Sequence[builtins.int],
        stride: Sequence[builtins.int],
        storage_offset: builtins.int | None = None,
    ) -> Tensor:
        """A view of the tensor's storage with the given sizes, strides and offset."""
    def as_strided_scatter(
        self,
        src: Tensor,
        size: Sequence[builtins.int],
        stride: Sequence[builtins.int],
        storage_offset: builtins.int | None = None,
    ) -> Tensor:
        """A copy with `src` written to the view that `as_strided` would give."""
    def asin(self) -> Tensor:
        """The inverse sine of each element, in radians."""
    def asin_(self) -> Tensor:
        """The inverse sine of each element, in radians.

        This form writes the result to its first argument.
        """
    def asinh(self) -> Tensor:
        """The inverse hyperbolic sine of each element."""
    def asinh_(self) -> Tensor:
        """The inverse hyperbolic sine of each element.

        This form writes the result to its first argument.
        """
    def atan(self) -> Tensor:
        """The inverse tangent of each element, in radians."""
    def atan2(self, other: Tensor) -> Tensor:
        """The angle of each point `(other, input)`, in radians from -pi to pi."""
    def atan2_(self, other: Tensor) -> Tensor:
        """The angle of each point `(other, input)`, in radians from -pi to pi.

        This form writes the result to its first argument.
        """
    def atan_(self) -> Tensor:
        """The inverse tangent of each element, in radians.

        This form writes the result to its first argument.
        """
    def atanh(self) -> Tensor:
        """The inverse hyperbolic tangent of each element."""
    def atanh_(self) -> Tensor:
        """The inverse hyperbolic tangent of each element.

        This form writes the result to its first argument.
        """
    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: builtins.bool | None = None,
        create_graph: builtins.bool = False,
        inputs: Sequence[Tensor] | Tensor | None = None,
    ) -> None:
        """Add this tensor's gradient to the `grad` of each leaf that it depends on, or of `inputs`."""
    def baddbmm(
        self,
        batch1: Tensor,
        batch2: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * (batch1 @ batch2)`, for two batches of matrices."""
    def baddbmm_(
        self,
        batch1: Tensor,
        batch2: Tensor,
        beta: Tensor | complex | None = None,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """`beta * input + alpha * (batch1 @ batch2)`, for two batches of matrices.

        This form writes the result to its first argument.
        """
    def bernoulli(self, p: builtins.float | None = None, *, generator: Any = None) -> Tensor:
        """Draw ones and zeros, with the input's elements or `p` as the probability of a 1."""
    def bernoulli_(self, p: Tensor | builtins.float = 0.5, *, generator: Any = None) -> Tensor:
        """Overwrite each element with 1 at the probability `p`, and otherwise with 0."""
    def bfloat16(self) -> Tensor:
        """Short for `to(lazytensor.bfloat16)`."""
    def bincount(self, weights: Tensor | None = None, minlength: builtins.int = 0) -> Tensor:
        """How often each integer from 0 up occurs, or the sum of its `weights`.

        The largest is read on the host, unless it is known to lie below `minlength`.
        """
    def bitwise_and(self, other: Tensor | complex) -> Tensor:
        """`input & other`, for integers or bools."""
    def bitwise_and_(self, other: Tensor | complex) -> Tensor:
        """`input & other`, for integers or bools.

        This form writes the result to its first argument.
        """
    def bitwise_left_shift(self, other: Tensor | complex) -> Tensor:
        """`input << other`, for integers."""
    def bitwise_left_shift_(self, other: Tensor | complex) -> Tensor:
        """`input << other`, for integers.

        This form writes the result to its first argument.
        """
    def bitwise_not(self) -> Tensor:
        """`~input`, for integers or bools."""
    def bitwise_not_(self) -> Tensor:
        """`~input`, for integers or bools.

        This form writes the result to its first argument.
        """
    def bitwise_or(self, other: Tensor | complex) -> Tensor:
        """`input | other`, for integers or bools."""
    def bitwise_or_(self, other: Tensor | complex) -> Tensor:
        """`input | other`, for integers or bools.

        This form writes the result to its first argument.
        """
    def bitwise_right_shift(self, other: Tensor | complex) -> Tensor:
        """`input >> other`, for integers. A signed one keeps its sign."""
    def bitwise_right_shift_(self, other: Tensor | complex) -> Tensor:
        """`input >> other`, for integers. A signed one keeps its sign.

        This form writes the result to its first argument.
        """
    def bitwise_xor(self, other: Tensor | complex) -> Tensor:
        """`input ^ other`, for integers or bools."""
    def bitwise_xor_(self, other: Tensor | complex) -> Tensor:
        """`input ^ other`, for integers or bools.

        This form writes the result to its first argument.
        """
    def bmm(self, mat2: Tensor) -> Tensor:
        """The matrix products of two 3-d batches of one length."""
    def bool(self) -> Tensor:
        """Short for `to(lazytensor.bool)`."""
    def broadcast_to(self, size: Sequence[builtins.int]) -> Tensor:
        """A view of shape `size` that repeats elements without copying them."""
    def byte(self) -> Tensor:
        """Short for `to(lazytensor.uint8)`."""
    def cauchy_(
        self, median: builtins.float = 0.0, sigma: builtins.float = 1.0, *, generator: Any = None
    ) -> Tensor:
        """Overwrite the tensor with Cauchy draws around `median`, of the scale `sigma`."""
    def cdouble(self) -> Tensor:
        """Short for `to(lazytensor.complex128)`."""
    def ceil(self) -> Tensor:
        """Each element rounded up to a whole number."""
    def ceil_(self) -> Tensor:
        """Each element rounded up to a whole number.

        This form writes the result to its first argument.
        """
    def cfloat(self) -> Tensor:
        """Short for `to(lazytensor.complex64)`."""
    def char(self) -> Tensor:
        """Short for `to(lazytensor.int8)`."""
    def cholesky(self, upper: builtins.bool = False) -> Tensor:
        """The lower triangular `L` with `L @ L.mH == input`, or `L.mH` if `upper`.

        A matrix that is not positive-definite raises `LinAlgError`.
        """
    def cholesky_inverse(self, upper: builtins.bool = False) -> Tensor:
        """The inverse of the matrix whose Cholesky factor is the input."""
    def cholesky_solve(self, input2: Tensor, upper: builtins.bool = False) -> Tensor:
        """Solve `A @ X = input`, given the Cholesky factor `input2` of `A`."""
    def chunk(self, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Views of at most `chunks` pieces along `dim`, of one size but for the last."""
    def clamp(
        self, min: Tensor | complex | None = None, max: Tensor | complex | None = None
    ) -> Tensor:
        """Each element raised to at least `min`, then lowered to at most `max`."""
    def clamp_(
        self, min: Tensor | complex | None = None, max: Tensor | complex | None = None
    ) -> Tensor:
        """Each element raised to at least `min`, then lowered to at most `max`.

        This form writes the result to its first argument.
        """
    def clamp_max(self, max: Tensor | complex) -> Tensor:
        """Each element lowered to at most `max`."""
    def clamp_max_(self, max: Tensor | complex) -> Tensor:
        """Each element lowered to at most `max`.

        This form writes the result to its first argument.
        """
    def clamp_min(self, min: Tensor | complex) -> Tensor:
        """Each element raised to at least `min`."""
    def clamp_min_(self, min: Tensor | complex) -> Tensor:
        """Each element raised to at least `min`.

        This form writes the result to its first argument.
        """
    def clip(
        self, min: Tensor | complex | None = None, max: Tensor | complex | None = None
    ) -> Tensor:
        """Each element raised to at least `min`, then lowered to at most `max`."""
    def clip_(
        self, min: Tensor | complex | None = None, max: Tensor | complex | None = None
    ) -> Tensor:
        """Each element raised to at least `min`, then lowered to at most `max`.

        This form writes the result to its first argument.
        """
    def clone(self) -> Tensor:
        """A copy with memory of its own. Gradients flow through it."""
    def conj(self) -> Tensor:
        """The complex conjugate. That of a complex tensor is a copy, where PyTorch has a view.

        So it raises if it is written to, or used after a write to `input`. `conj_physical` does not.
        """
    def conj_physical(self) -> Tensor:
        """The complex conjugate, as a tensor of its own. A real tensor is returned as it is."""
    def conj_physical_(self) -> Tensor:
        """The complex conjugate, as a tensor of its own. A real tensor is returned as it is.

        This form writes the result to its first argument.
        """
    def contiguous(self) -> Tensor:
        """The tensor itself if its elements lie in row-major order, or else such a copy."""
    def copy_(self, src: Tensor | complex, non_blocking: builtins.bool = False) -> Tensor:
        """Overwrite the tensor with `src`, which is broadcast, converted and moved to fit."""
    def copysign(self, other: Tensor | complex) -> Tensor:
        """The magnitudes of the input with the signs of `other`."""
    def copysign_(self, other: Tensor | complex) -> Tensor:
        """The magnitudes of the input with the signs of `other`.

        This form writes the result to its first argument.
        """
    def cos(self) -> Tensor:
        """The cosine of each element, which is in radians."""
    def cos_(self) -> Tensor:
        """The cosine of each element, which is in radians.

        This form writes the result to its first argument.
        """
    def cosh(self) -> Tensor:
        """The hyperbolic cosine of each element."""
    def cosh_(self) -> Tensor:
        """The hyperbolic cosine of each element.

        This form writes the result to its first argument.
        """
    def count_nonzero(self, dim: Sequence[builtins.int] | builtins.int | None = None) -> Tensor:
        """How many elements are not zero, over `dim` or in the whole tensor."""
    def cpu(self) -> Tensor:
        """Short for `to('cpu')`."""
    def cross(self, other: Tensor, dim: builtins.int | None = None) -> Tensor:
        """The cross products along `dim`, by default the first dimension of size 3."""
    def cuda(self, device: Any = None, non_blocking: builtins.bool = False) -> Tensor:
        """The tensor on a GPU: short for `to("gpu")`, or for `to` the given one."""
    def cummax(self, dim: builtins.int) -> Any:
        """The running maximum along `dim`, and the last index at which it was seen."""
    def cummin(self, dim: builtins.int) -> Any:
        """The running minimum along `dim`, and the last index at which it was seen."""
    def cumprod(self, dim: builtins.int, dtype: DType | None = None) -> Tensor:
        """The running product along `dim`."""
    def cumprod_(self, dim: builtins.int, *, dtype: DType | None = None) -> Tensor:
        """Overwrite the tensor with its `cumprod` along `dim`."""
    def cumsum(self, dim: builtins.int, dtype: DType | None = None) -> Tensor:
        """The running sum along `dim`."""
    def cumsum_(self, dim: builtins.int, *, dtype: DType | None = None) -> Tensor:
        """Overwrite the tensor with its `cumsum` along `dim`."""
    @property
    def data(self) -> Tensor:
        """The same memory without a history. Autograd does not see writes through it."""
    @data.setter
    def data(self, value: Any) -> None: ...
    def deg2rad(self) -> Tensor:
        """Angles in degrees, converted to radians."""
    def deg2rad_(self) -> Tensor:
        """Angles in degrees, converted to radians.

        This form writes the result to its first argument.
        """
    def det(self) -> Tensor:
        """The determinant of each square matrix."""
    def detach(self) -> Tensor:
        """A tensor that shares this one's memory, and that autograd does not track."""
    def detach_(self) -> Tensor:
        """Drop this tensor's history, so that it is a leaf that needs no gradient."""
    def diag(self, diagonal: builtins.int = 0) -> Tensor:
        """The matrix with a vector on its `diagonal`, or a copy of that diagonal of a matrix."""
    def diag_embed(
        self, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1
    ) -> Tensor:
        """Matrices with the input's last dimension on the diagonal `offset`, and zeros elsewhere."""
    def diagflat(self, offset: builtins.int = 0) -> Tensor:
        """The matrix with all the input's elements on the diagonal `offset`."""
    def diagonal(
        self, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
    ) -> Tensor:
        """A view in which the diagonal `offset` of `dim1` and `dim2` is the last dimension."""
    def diagonal_scatter(
        self, src: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
    ) -> Tensor:
        """A copy with the diagonal `offset` of `dim1` and `dim2` replaced by `src`."""
    def diff(
        self,
        n: builtins.int = 1,
        dim: builtins.int = -1,
        prepend: Tensor | None = None,
        append: Tensor | None = None,
    ) -> Tensor:
        """The differences of neighbours along `dim`, taken `n` times."""
    def digamma(self) -> Tensor:
        """The derivative of `lgamma` at each element."""
    def digamma_(self) -> Tensor:
        """The derivative of `lgamma` at each element.

        This form writes the result to its first argument.
        """
    def dist(self, other: Tensor, p: builtins.float = 2) -> Tensor:
        """The `p`-norm of `input - other`."""
    def div(self, other: Tensor | complex, rounding_mode: str | None = None) -> Tensor:
        """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc"."""
    def div_(self, other: Tensor | complex, rounding_mode: str | None = None) -> Tensor:
        """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc".

        This form writes the result to its first argument.
        """
    def divide(self, other: Tensor | complex, rounding_mode: str | None = None) -> Tensor:
        """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc"."""
    def divide_(self, other: Tensor | complex, rounding_mode: str | None = None) -> Tensor:
        """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc".

        This form writes the result to its first argument.
        """
    def dot(self, tensor: Tensor) -> Tensor:
        """The sum of the products of two vectors' elements, without conjugation."""
    def double(self) -> Tensor:
        """Short for `to(lazytensor.float64)`."""
    def dsplit(self, indices_or_sections: Any) -> tuple[Tensor, ...]:
        """`tensor_split` along the third dimension. A count must divide its size."""
    def eq(self, other: Tensor | complex) -> Tensor:
        """True where `input == other`."""
    def eq_(self, other: Tensor | complex) -> Tensor:
        """True where `input == other`.

        This form writes the result to its first argument.
        """
    def equal(self, other: Tensor) -> builtins.bool:
        """Whether the shapes and all elements are equal. The answer is a bool, so it is a host read."""
    def erf(self) -> Tensor:
        """The error function of each element."""
    def erf_(self) -> Tensor:
        """The error function of each element.

        This form writes the result to its first argument.
        """
    def erfc(self) -> Tensor:
        """`1 - erf(x)` for each element, accurate for large ones."""
    def erfc_(self) -> Tensor:
        """`1 - erf(x)` for each element, accurate for large ones.

        This form writes the result to its first argument.
        """
    def erfinv(self) -> Tensor:
        """The inverse of `erf` at each element."""
    def erfinv_(self) -> Tensor:
        """The inverse of `erf` at each element.

        This form writes the result to its first argument.
        """
    def exp(self) -> Tensor:
        """`e` to the power of each element."""
    def exp2(self) -> Tensor:
        """2 to the power of each element."""
    def exp2_(self) -> Tensor:
        """2 to the power of each element.

        This form writes the result to its first argument.
        """
    def exp_(self) -> Tensor:
        """`e` to the power of each element.

        This form writes the result to its first argument.
        """
    def expand(self, *sizes: Any, size: Sequence[builtins.int] | None = None) -> Tensor:
        """A view that repeats dimensions of size 1 without copying. -1 keeps a size."""
    def expand_as(self, other: Tensor) -> Tensor:
        """`expand` to the shape of `other`."""
    def expm1(self) -> Tensor:
        """`exp(x) - 1` for each element, accurate near zero."""
    def expm1_(self) -> Tensor:
        """`exp(x) - 1` for each element, accurate near zero.

        This form writes the result to its first argument.
        """
    def exponential_(self, lambd: builtins.float = 1.0, *, generator: Any = None) -> Tensor:
        """Overwrite the tensor with exponential draws of the rate `lambd`."""
    def fill_(self, value: Tensor | complex) -> Tensor:
        """Overwrite every element with `value`, a number or a 0-d tensor."""
    def fix(self) -> Tensor:
        """Each element rounded toward zero."""
    def fix_(self) -> Tensor:
        """Each element rounded toward zero.

        This form writes the result to its first argument.
        """
    def flatten(self, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """Merge the dimensions from `start_dim` to `end_dim` into one, as a view if possible."""
    def flip(
        self, *listed: Any, dims: Sequence[builtins.int] | builtins.int | None = None
    ) -> Tensor:
        """A copy with the order reversed along each of `dims`."""
    def fliplr(self) -> Tensor:
        """A copy with the second dimension reversed."""
    def flipud(self) -> Tensor:
        """A copy with the first dimension reversed."""
    def float(self) -> Tensor:
        """Short for `to(lazytensor.float32)`."""
    def float_power(self, exponent: Any) -> Tensor:
        """`input ** exponent`, computed in float64 or complex128."""
    def float_power_(self, exponent: Any) -> Tensor:
        """`float_power` in place, on a tensor that is float64 or complex128 already."""
    def floor(self) -> Tensor:
        """Each element rounded down to a whole number."""
    def floor_(self) -> Tensor:
        """Each element rounded down to a whole number.

        This form writes the result to its first argument.
        """
    def floor_divide(self, other: Tensor | complex) -> Tensor:
        """`input / other`, rounded down. Integers cannot be divided by zero."""
    def floor_divide_(self, other: Tensor | complex) -> Tensor:
        """`input / other`, rounded down. Integers cannot be divided by zero.

        This form writes the result to its first argument.
        """
    def fmax(self, other: Tensor) -> Tensor:
        """The larger of each pair of elements. A NaN loses to a number."""
    def fmin(self, other: Tensor) -> Tensor:
        """The smaller of each pair of elements. A NaN loses to a number."""
    def fmod(self, other: Tensor | complex) -> Tensor:
        """What is left after dividing by `other`, with the sign of the input."""
    def fmod_(self, other: Tensor | complex) -> Tensor:
        """What is left after dividing by `other`, with the sign of the input.

        This form writes the result to its first argument.
        """
    def frac(self) -> Tensor:
        """What is left of each element after `trunc`; it keeps the sign."""
    def frac_(self) -> Tensor:
        """What is left of each element after `trunc`; it keeps the sign.

        This form writes the result to its first argument.
        """
    def frexp(self) -> Any:
        """Each element as `mantissa * 2 ** exponent`, the mantissa's magnitude in [0.5, 1) or 0."""
    def gather(
        self, dim: builtins.int, index: Tensor, sparse_grad: builtins.bool = False
    ) -> Tensor:
        """For each element of `index`, the input's element at that position along `dim`."""
    def gcd(self, other: Tensor) -> Tensor:
        """The greatest common divisor of each pair of integers."""
    def gcd_(self, other: Tensor) -> Tensor:
        """The greatest common divisor of each pair of integers.

        This form writes the result to its first argument.
        """
    def ge(self, other: Tensor | complex) -> Tensor:
        """True where `input >= other`."""
    def ge_(self, other: Tensor | complex) -> Tensor:
        """True where `input >= other`.

        This form writes the result to its first argument.
        """
    def geometric_(self, p: builtins.float, *, generator: Any = None) -> Tensor:
        """Overwrite the tensor with counts of the trials up to a success of probability `p`."""
    def geqrf(self) -> Any:
        """The QR factorisation in LAPACK's form: `R` packed with reflectors, and their scales."""
    def ger(self, vec2: Tensor) -> Tensor:
        """The matrix of each element of one vector times each of another."""
    @property
    def grad(self) -> Tensor | None:
        """The gradient that `backward` has added up for this tensor, or None."""
    @grad.setter
    def grad(self, value: Any) -> None: ...
    @property
    def grad_fn(self) -> Entry | None:
        """The step of the tape that made this tensor, or None for a leaf."""
    def greater(self, other: Tensor | complex) -> Tensor:
        """True where `input > other`."""
    def greater_(self, other: Tensor | complex) -> Tensor:
        """True where `input > other`.

        This form writes the result to its first argument.
        """
    def greater_equal(self, other: Tensor | complex) -> Tensor:
        """True where `input >= other`."""
    def greater_equal_(self, other: Tensor | complex) -> Tensor:
        """True where `input >= other`.

        This form writes the result to its first argument.
        """
    def gt(self, other: Tensor | complex) -> Tensor:
        """True where `input > other`."""
    def gt_(self, other: Tensor | complex) -> Tensor:
        """True where `input > other`.

        This form writes the result to its first argument.
        """
    def half(self) -> Tensor:
        """Short for `to(lazytensor.float16)`."""
    def hardshrink(self, lambd: Tensor | complex = 0.5) -> Tensor:
        """Each element, or 0 where its magnitude is at most `lambd`."""
    def hash_tensor(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = ...,
        keepdim: builtins.bool = False,
        mode: builtins.int = 0,
    ) -> Tensor:
        """The exclusive or over `dim` of the elements' bits, each widened to 64."""
    def heaviside(self, values: Tensor) -> Tensor:
        """0 where the input is negative, 1 where it is positive, and `values` where it is zero."""
    def heaviside_(self, values: Tensor) -> Tensor:
        """0 where the input is negative, 1 where it is positive, and `values` where it is zero.

        This form writes the result to its first argument.
        """
    def histc(
        self, bins: builtins.int = 100, min: Tensor | complex = 0, max: Tensor | complex = 0
    ) -> Tensor:
        """Count the elements in `bins` equal bins from `min` to `max`.

        If those are equal, the data's range is used. Elements outside it, and NaN, are ignored.
        """
    def histogram(self, bins: Tensor | builtins.int = 100, **options: Any) -> Any:
        """The counts and the edges of `bins`, which is a number of bins or a tensor of edges.

        The options are `weight`, `density` and, with a number of bins, `range`.
        """
    def hsplit(self, indices_or_sections: Any) -> tuple[Tensor, ...]:
        """`tensor_split` along the second dimension, or a vector's only one. A count must divide it."""
    def hypot(self, other: Tensor) -> Tensor:
        """`sqrt(input ** 2 + other ** 2)`, computed so that the squares do not overflow."""
    def hypot_(self, other: Tensor) -> Tensor:
        """`sqrt(input ** 2 + other ** 2)`, computed so that the squares do not overflow.

        This form writes the result to its first argument.
        """
    def i0(self) -> Tensor:
        """The modified Bessel function I of order 0 at each element."""
    def i0_(self) -> Tensor:
        """The modified Bessel function I of order 0 at each element.

        This form writes the result to its first argument.
        """
    def igamma(self, other: Tensor) -> Tensor:
        """The regularised lower incomplete gamma function, of shape `input` up to `other`."""
    def igamma_(self, other: Tensor) -> Tensor:
        """The regularised lower incomplete gamma function, of shape `input` up to `other`.

        This form writes the result to its first argument.
        """
    def igammac(self, other: Tensor) -> Tensor:
        """The regularised upper incomplete gamma function: `1 - igamma(input, other)`."""
    def igammac_(self, other: Tensor) -> Tensor:
        """The regularised upper incomplete gamma function: `1 - igamma(input, other)`.

        This form writes the result to its first argument.
        """
    @property
    def imag(self) -> Tensor:
        """A view of the imaginary parts of a complex tensor."""
    @imag.setter
    def imag(self, value: Any) -> None: ...
    def index_add(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """A copy with `alpha * source` added to the slices along `dim` at `index`."""
    def index_add_(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        alpha: Tensor | complex | None = None,
    ) -> Tensor:
        """A copy with `alpha * source` added to the slices along `dim` at `index`.

        This form writes the result to its first argument.
        """
    def index_copy(self, dim: builtins.int, index: Tensor, source: Tensor) -> Tensor:
        """A copy with the slices along `dim` at `index` replaced by those of `source`."""
    def index_copy_(self, dim: builtins.int, index: Tensor, source: Tensor) -> Tensor:
        """A copy with the slices along `dim` at `index` replaced by those of `source`.

        This form writes the result to its first argument.
        """
    def index_fill(self, dim: builtins.int, index: Tensor, value: Tensor | complex) -> Tensor:
        """A copy with the slices along `dim` at `index` set to `value`."""
    def index_fill_(self, dim: builtins.int, index: Tensor, value: Tensor | complex) -> Tensor:
        """A copy with the slices along `dim` at `index` set to `value`.

        This form writes the result to its first argument.
        """
    def index_put(
        self, indices: Sequence[Tensor | None], values: Tensor, accumulate: builtins.bool = False
    ) -> Tensor:
        """A copy with `values` written at `indices`, or added there if `accumulate` is set."""
    def index_put_(
        self, indices: Sequence[Tensor | None], values: Tensor, accumulate: builtins.bool = False
    ) -> Tensor:
        """A copy with `values` written at `indices`, or added there if `accumulate` is set.

        This form writes the result to its first argument.
        """
    def index_reduce(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        reduce: str,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """A copy with `source` combined into the slices along `dim` at `index`, by `reduce`."""
    def index_reduce_(
        self,
        dim: builtins.int,
        index: Tensor,
        source: Tensor,
        reduce: str,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """A copy with `source` combined into the slices along `dim` at `index`, by `reduce`.

        This form writes the result to its first argument.
        """
    def index_select(self, dim: builtins.int, index: Tensor) -> Tensor:
        """The slices along `dim` at the positions in `index`, as a new tensor."""
    def inner(self, other: Tensor) -> Tensor:
        """The dot products along the last dimensions, for every pair of leading positions."""
    def int(self) -> Tensor:
        """Short for `to(lazytensor.int32)`."""
    def inverse(self) -> Tensor:
        """The inverse of each matrix. A singular one raises `LinAlgError`."""
    def is_conj(self) -> builtins.bool:
        """Always False: unlike in PyTorch, no conjugation or negation is ever pending."""
    @property
    def is_leaf(self) -> builtins.bool:
        """Whether this tensor has no history on the tape."""
    def is_neg(self) -> builtins.bool:
        """Always False: unlike in PyTorch, no conjugation or negation is ever pending."""
    def isclose(
        self,
        other: Tensor,
        rtol: Tensor | complex = 1e-05,
        atol: Tensor | complex = 1e-08,
        equal_nan: builtins.bool = False,
    ) -> Tensor:
        """True where `abs(input - other) <= atol + rtol * abs(other)`."""
    def isfinite(self) -> Tensor:
        """True where an element is neither infinite nor NaN."""
    def isinf(self) -> Tensor:
        """True where an element is an infinity of either sign."""
    def isnan(self) -> Tensor:
        """True where an element is NaN."""
    def isneginf(self) -> Tensor:
        """True where an element is `-inf`."""
    def isposinf(self) -> Tensor:
        """True where an element is `inf`."""
    def isreal(self) -> Tensor:
        """True where an element has no imaginary part."""
    def item(self) -> Any:
        """The only element as a Python number. It is a host read."""
    def kron(self, other: Tensor) -> Tensor:
        """The Kronecker product: a block `x * other` for each element `x` of the input."""
    def kthvalue(
        self, k: builtins.int, dim: builtins.int = -1, keepdim: builtins.bool = False
    ) -> Any:
        """The `k`-th smallest value along `dim`, counted from 1, and its index."""
    def lcm(self, other: Tensor) -> Tensor:
        """The least common multiple of each pair of integers."""
    def lcm_(self, other: Tensor) -> Tensor:
        """The least common multiple of each pair of integers.

        This form writes the result to its first argument.
        """
    def ldexp(self, other: Tensor) -> Tensor:
        """`input * 2 ** other`, element by element."""
    def ldexp_(self, other: Tensor) -> Tensor:
        """`input * 2 ** other`, element by element.

        This form writes the result to its first argument.
        """
    def le(self, other: Tensor | complex) -> Tensor:
        """True where `input <= other`."""
    def le_(self, other: Tensor | complex) -> Tensor:
        """True where `input <= other`.

        This form writes the result to its first argument.
        """
    def lerp(self, end: Tensor, weight: Tensor | complex) -> Tensor:
        """`input + weight * (end - input)`, element by element."""
    def lerp_(self, end: Tensor, weight: Tensor | complex) -> Tensor:
        """`input + weight * (end - input)`, element by element.

        This form writes the result to its first argument.
        """
    def less(self, other: Tensor | complex) -> Tensor:
        """True where `input < other`."""
    def less_(self, other: Tensor | complex) -> Tensor:
        """True where `input < other`.

        This form writes the result to its first argument.
        """
    def less_equal(self, other: Tensor | complex) -> Tensor:
        """True where `input <= other`."""
    def less_equal_(self, other: Tensor | complex) -> Tensor:
        """True where `input <= other`.

        This form writes the result to its first argument.
        """
    def lgamma(self) -> Tensor:
        """The logarithm of the gamma function's magnitude at each element."""
    def lgamma_(self) -> Tensor:
        """The logarithm of the gamma function's magnitude at each element.

        This form writes the result to its first argument.
        """
    def log(self) -> Tensor:
        """The natural logarithm of each element."""
    def log10(self) -> Tensor:
        """The base-10 logarithm of each element."""
    def log10_(self) -> Tensor:
        """The base-10 logarithm of each element.

        This form writes the result to its first argument.
        """
    def log1p(self) -> Tensor:
        """`log(1 + x)` for each element, accurate near zero."""
    def log1p_(self) -> Tensor:
        """`log(1 + x)` for each element, accurate near zero.

        This form writes the result to its first argument.
        """
    def log2(self) -> Tensor:
        """The base-2 logarithm of each element."""
    def log2_(self) -> Tensor:
        """The base-2 logarithm of each element.

        This form writes the result to its first argument.
        """
    def log_(self) -> Tensor:
        """The natural logarithm of each element.

        This form writes the result to its first argument.
        """
    def log_normal_(
        self, mean: builtins.float = 1.0, std: builtins.float = 2.0, *, generator: Any = None
    ) -> Tensor:
        """Overwrite the tensor with draws whose logarithm is normal, with `mean` and `std`."""
    def log_softmax(self, dim: builtins.int, dtype: DType | None = None) -> Tensor:
        """The logarithm of `softmax` along `dim`, computed so that it does not underflow."""
    def logaddexp(self, other: Tensor) -> Tensor:
        """`log(exp(input) + exp(other))`, computed so that it does not overflow."""
    def logaddexp2(self, other: Tensor) -> Tensor:
        """`log2(2 ** input + 2 ** other)`, computed so that it does not overflow."""
    def logcumsumexp(self, dim: builtins.int) -> Tensor:
        """`log(cumsum(exp(input)))` along `dim`, computed so that it does not overflow."""
    def logdet(self) -> Tensor:
        """The logarithm of each determinant, or NaN where a real one is negative."""
    def logical_and(self, other: Tensor) -> Tensor:
        """True where both operands are nonzero."""
    def logical_and_(self, other: Tensor) -> Tensor:
        """True where both operands are nonzero.

        This form writes the result to its first argument.
        """
    def logical_not(self) -> Tensor:
        """True where the input is zero."""
    def logical_not_(self) -> Tensor:
        """True where the input is zero.

        This form writes the result to its first argument.
        """
    def logical_or(self, other: Tensor) -> Tensor:
        """True where either operand is nonzero."""
    def logical_or_(self, other: Tensor) -> Tensor:
        """True where either operand is nonzero.

        This form writes the result to its first argument.
        """
    def logical_xor(self, other: Tensor) -> Tensor:
        """True where exactly one operand is nonzero."""
    def logical_xor_(self, other: Tensor) -> Tensor:
        """True where exactly one operand is nonzero.

        This form writes the result to its first argument.
        """
    def logit(self, eps: Tensor | complex | None = None) -> Tensor:
        """`log(x / (1 - x))` for each element, first clamped to `[eps, 1 - eps]` if that is given."""
    def logit_(self, eps: Tensor | complex | None = None) -> Tensor:
        """`log(x / (1 - x))` for each element, first clamped to `[eps, 1 - eps]` if that is given.

        This form writes the result to its first argument.
        """
    def logsumexp(
        self, dim: Sequence[builtins.int] | builtins.int | None, keepdim: builtins.bool = False
    ) -> Tensor:
        """`log(sum(exp(input)))` over `dim`, computed so that it does not overflow."""
    def long(self) -> Tensor:
        """Short for `to(lazytensor.int64)`."""
    def lt(self, other: Tensor | complex) -> Tensor:
        """True where `input < other`."""
    def lt_(self, other: Tensor | complex) -> Tensor:
        """True where `input < other`.

        This form writes the result to its first argument.
        """
    def lu_solve(self, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
        """Solve `A @ X = input`, given `linalg.lu_factor(A)`."""
    @property
    def mH(self) -> Tensor:
        """The conjugate transpose of the last two dimensions. See `conj` for its writes."""
    @property
    def mT(self) -> Tensor:
        """A view with the last two dimensions swapped."""
    def masked_fill(self, mask: Tensor, value: Tensor | complex) -> Tensor:
        """A copy with `value` wherever `mask` is true."""
    def masked_fill_(self, mask: Tensor, value: Tensor | complex) -> Tensor:
        """A copy with `value` wherever `mask` is true.

        This form writes the result to its first argument.
        """
    def masked_scatter(self, mask: Tensor, source: Tensor) -> Tensor:
        """A copy whose places under `mask` take the elements of `source`, in order."""
    def masked_scatter_(self, mask: Tensor, source: Tensor) -> Tensor:
        """A copy whose places under `mask` take the elements of `source`, in order.

        This form writes the result to its first argument.
        """
    def masked_select(self, mask: Tensor) -> Tensor:
        """The elements where `mask` is true, as a vector. Their number is read on the host."""
    def matmul(self, other: Tensor) -> Tensor:
        """The product of vectors, matrices or batches of matrices. Batches broadcast."""
    def matrix_exp(self) -> Tensor:
        """The exponential of each square matrix. Half types are computed in float32."""
    def matrix_power(self, n: builtins.int) -> Tensor:
        """Each square matrix to the integer power `n`, which may be negative."""
    def max(
        self, dim: Any = None, keepdim: builtins.bool = False, *, other: Tensor | None = None
    ) -> Any:
        """The maximum: of all elements, along `dim` with indices, or of two tensors."""
    def maximum(self, other: Tensor | complex) -> Tensor:
        """The larger of each pair of elements, or NaN if either is NaN."""
    def mean(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = None,
        keepdim: builtins.bool = False,
        dtype: DType | None = None,
    ) -> Tensor:
        """The average over `dim`, or of all elements."""
    def median(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """The lower median: of all elements, or along `dim` with indices."""
    def min(
        self, dim: Any = None, keepdim: builtins.bool = False, *, other: Tensor | None = None
    ) -> Any:
        """The minimum: of all elements, along `dim` with indices, or of two tensors."""
    def minimum(self, other: Tensor | complex) -> Tensor:
        """The smaller of each pair of elements, or NaN if either is NaN."""
    def mm(self, mat2: Tensor) -> Tensor:
        """The product of two matrices."""
    def mode(self, dim: builtins.int = -1, keepdim: builtins.bool = False) -> Any:
        """The smallest of the most frequent values along `dim`, and its last index."""
    def moveaxis(
        self,
        source: Sequence[builtins.int] | builtins.int,
        destination: Sequence[builtins.int] | builtins.int,
    ) -> Tensor:
        """A view with the dimensions `source` at `destination`, and the rest in their order."""
    def movedim(
        self,
        source: Sequence[builtins.int] | builtins.int,
        destination: Sequence[builtins.int] | builtins.int,
    ) -> Tensor:
        """A view with the dimensions `source` at `destination`, and the rest in their order."""
    def msort(self) -> Tensor:
        """The values sorted along the first dimension."""
    def mul(self, other: Tensor | complex) -> Tensor:
        """`input * other`, element by element."""
    def mul_(self, other: Tensor | complex) -> Tensor:
        """`input * other`, element by element.

        This form writes the result to its first argument.
        """
    def multinomial(
        self,
        num_samples: builtins.int,
        replacement: builtins.bool = False,
        generator: Generator | None = None,
    ) -> Tensor:
        """Draw `num_samples` indices from each row of weights, which need not sum to 1."""
    def multiply(self, other: Tensor | complex) -> Tensor:
        """`input * other`, element by element."""
    def multiply_(self, other: Tensor | complex) -> Tensor:
        """`input * other`, element by element.

        This form writes the result to its first argument.
        """
    def mv(self, vec: Tensor) -> Tensor:
        """The product of a matrix and a vector."""
    def mvlgamma(self, p: builtins.int) -> Tensor:
        """The logarithm of the `p`-dimensional gamma function at each element."""
    def mvlgamma_(self, p: builtins.int) -> Tensor:
        """The logarithm of the `p`-dimensional gamma function at each element.

        This form writes the result to its first argument.
        """
    def nan_to_num(
        self,
        nan: Tensor | complex | None = None,
        posinf: Tensor | complex | None = None,
        neginf: Tensor | complex | None = None,
    ) -> Tensor:
        """Replace NaN and the infinities, by default with 0 and the dtype's finite extremes."""
    def nan_to_num_(
        self,
        nan: Tensor | complex | None = None,
        posinf: Tensor | complex | None = None,
        neginf: Tensor | complex | None = None,
    ) -> Tensor:
        """Replace NaN and the infinities, by default with 0 and the dtype's finite extremes.

        This form writes the result to its first argument.
        """
    def nanmean(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
    ) -> Tensor:
        """The average over `dim`, or of all elements, ignoring NaN."""
    def nanmedian(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """The lower median, ignoring NaN: of all elements, or along `dim` with indices."""
    def nanquantile(
        self,
        q: Tensor | builtins.float,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        """The quantiles `q` along `dim`, or of all elements. NaN is ignored."""
    def nansum(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = None,
        keepdim: builtins.bool = False,
        dtype: DType | None = None,
    ) -> Tensor:
        """The sum over `dim`, or of all elements, with NaN counted as 0."""
    def narrow(self, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """A view of `length` slices along `dim`, from `start`."""
    def ne(self, other: Tensor | complex) -> Tensor:
        """True where `input != other`."""
    def ne_(self, other: Tensor | complex) -> Tensor:
        """True where `input != other`.

        This form writes the result to its first argument.
        """
    def neg(self) -> Tensor:
        """Each element with its sign turned."""
    def neg_(self) -> Tensor:
        """Each element with its sign turned.

        This form writes the result to its first argument.
        """
    def negative(self) -> Tensor:
        """Each element with its sign turned."""
    def negative_(self) -> Tensor:
        """Each element with its sign turned.

        This form writes the result to its first argument.
        """
    def new_empty(
        self, *arguments: Any, dtype: DType | None = None, device: Any = None, **rest: Any
    ) -> Tensor:
        """`empty`, by default with this tensor's dtype and device."""
    def new_empty_strided(
        self, *arguments: Any, dtype: DType | None = None, device: Any = None, **rest: Any
    ) -> Tensor:
        """`empty_strided`, by default with this tensor's dtype and device."""
    def new_full(
        self, *arguments: Any, dtype: DType | None = None, device: Any = None, **rest: Any
    ) -> Tensor:
        """`full`, by default with this tensor's dtype and device."""
    def new_ones(
        self, *arguments: Any, dtype: DType | None = None, device: Any = None, **rest: Any
    ) -> Tensor:
        """`ones`, by default with this tensor's dtype and device."""
    def new_tensor(
        self, *arguments: Any, dtype: DType | None = None, device: Any = None, **rest: Any
    ) -> Tensor:
        """`tensor`, by default with this tensor's dtype and device."""
    def new_zeros(
        self, *arguments: Any, dtype: DType | None = None, device: Any = None, **rest: Any
    ) -> Tensor:
        """`zeros`, by default with this tensor's dtype and device."""
    def nextafter(self, other: Tensor) -> Tensor:
        """The float that follows each element in the direction of `other`."""
    def nextafter_(self, other: Tensor) -> Tensor:
        """The float that follows each element in the direction of `other`.

        This form writes the result to its first argument.
        """
    def nonzero(self, *, as_tuple: builtins.bool = False) -> Any:
        """The indices of the nonzero elements: a row for each, or a tensor for each dimension.

        Their number is data, so it is read; `nonzero_static` needs no read.
        """
    def nonzero_static(self, size: builtins.int, fill_value: builtins.int = -1) -> Tensor:
        """`nonzero`, cut or padded with `fill_value` to `size` rows, so it needs no read."""
    def norm(
        self,
        p: builtins.float | str | None = "fro",
        dim: Sequence[builtins.int] | builtins.int | None = None,
        keepdim: builtins.bool = False,
        dtype: DType | None = None,
    ) -> Tensor:
        """The `p`-norm over `dim`, or of all elements.

        Unlike in `linalg.norm`, a numeric `p` means a vector norm over any number of dimensions.
        """
    def normal_(
        self, mean: builtins.float = 0.0, std: builtins.float = 1.0, *, generator: Any = None
    ) -> Tensor:
        """Overwrite the tensor with normal draws."""
    def not_equal(self, other: Tensor | complex) -> Tensor:
        """True where `input != other`."""
    def not_equal_(self, other: Tensor | complex) -> Tensor:
        """True where `input != other`.

        This form writes the result to its first argument.
        """
    def numpy(self, *, force: builtins.bool = False) -> numpy.ndarray:
        """A NumPy array that shares memory with the tensor, by a host read.

        While the array lives, each write to the tensor is a host read too. `.copy()` it to keep values.
        """
    def orgqr(self, tau: Tensor) -> Tensor:
        """The first columns of the `Q` that the reflectors from `geqrf` stand for."""
    def ormqr(
        self,
        input2: Tensor,
        input3: Tensor,
        left: builtins.bool = True,
        transpose: builtins.bool = False,
    ) -> Tensor:
        """Multiply `input3` by the `Q` whose reflectors and scales `geqrf` gave."""
    def outer(self, vec2: Tensor) -> Tensor:
        """The matrix of each element of one vector times each of another."""
    def permute(self, *order: Any, dims: Sequence[builtins.int] | None = None) -> Tensor:
        """A view with the dimensions in the given order."""
    def pinverse(self, rcond: builtins.float = 1e-15) -> Tensor:
        """The pseudoinverse, with singular values up to `rcond` times the largest taken as 0."""
    def polygamma(self, n: builtins.int) -> Tensor:
        """The `n`-th derivative of `digamma` at each element."""
    def polygamma_(self, n: builtins.int) -> Tensor:
        """The `n`-th derivative of `digamma` at each element.

        This form writes the result to its first argument.
        """
    def positive(self) -> Tensor:
        """The tensor itself, as for unary `+`. It refuses bools."""
    def pow(self, exponent: Tensor | complex) -> Tensor:
        """`input ** exponent`, element by element."""
    def pow_(self, exponent: Tensor | complex) -> Tensor:
        """`input ** exponent`, element by element.

        This form writes the result to its first argument.
        """
    def prelu(self, weight: Tensor) -> Tensor:
        """A leaky ReLU whose slope is `weight`: one number, or one for each channel."""
    def prod(
        self,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        dtype: DType | None = None,
    ) -> Tensor:
        """The product along `dim`, or of all elements."""
    def put(self, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """A copy with `source` written at the flat positions `index`, or added if `accumulate`."""
    def put_(self, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """A copy with `source` written at the flat positions `index`, or added if `accumulate`.

        This form writes the result to its first argument.
        """
    def qr(self, some: builtins.bool = True) -> Any:
        """The older form of `linalg.qr`: reduced if `some`, or else complete."""
    def quantile(
        self,
        q: Tensor | builtins.float,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        """The quantiles `q` along `dim`, or of all elements. NaN spreads to the result."""
    def rad2deg(self) -> Tensor:
        """Angles in radians, converted to degrees."""
    def rad2deg_(self) -> Tensor:
        """Angles in radians, converted to degrees.

        This form writes the result to its first argument.
        """
    def random_(self, *bounds: Any, generator: Any = None, **named: Any) -> Tensor:
        """Overwrite with uniform integers: `()`, `(to)` or `(from, to)`, where `to` is excluded."""
    def ravel(self) -> Tensor:
        """The elements as a contiguous vector: a view if possible."""
    @property
    def real(self) -> Tensor:
        """A view of the real parts. A real tensor is returned as it is."""
    @real.setter
    def real(self, value: Any) -> None: ...
    def reciprocal(self) -> Tensor:
        """`1 / x` for each element."""
    def reciprocal_(self) -> Tensor:
        """`1 / x` for each element.

        This form writes the result to its first argument.
        """
    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
        """Call `hook` with this tensor's gradient. If it returns a tensor, that is used instead."""
    def relu(self) -> Tensor:
        """Each element, or 0 where it is negative."""
    def relu_(self) -> Tensor:
        """Each element, or 0 where it is negative.

        This form writes the result to its first argument.
        """
    def remainder(self, other: Tensor | complex) -> Tensor:
        """What is left after dividing by `other`, with the sign of `other`, as Python's `%`."""
    def remainder_(self, other: Tensor | complex) -> Tensor:
        """What is left after dividing by `other`, with the sign of `other`, as Python's `%`.

        This form writes the result to its first argument.
        """
    def renorm(self, p: builtins.float, dim: builtins.int, maxnorm: Tensor | complex) -> Tensor:
        """Scale down each slice along `dim` whose `p`-norm is above `maxnorm`."""
    def renorm_(self, p: builtins.float, dim: builtins.int, maxnorm: Tensor | complex) -> Tensor:
        """Scale down each slice along `dim` whose `p`-norm is above `maxnorm`.

        This form writes the result to its first argument.
        """
    def repeat(self, *counts: Any, repeats: Sequence[builtins.int] | None = None) -> Tensor:
        """The whole tensor repeated along each dimension, as often as the counts say."""
    def repeat_interleave(
        self,
        repeats: Any = None,
        dim: builtins.int | None = None,
        *,
        output_size: builtins.int | None = None,
    ) -> Tensor:
        """Each element, or slice along `dim`, repeated `repeats` times in a row.

        With a tensor of repeats it reads their sum, unless `output_size` is given.
        """
    @property
    def requires_grad(self) -> builtins.bool:
        """Whether autograd tracks this tensor. It can be set on a leaf."""
    @requires_grad.setter
    def requires_grad(self, value: Any) -> None: ...
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        """Set whether autograd tracks this tensor, and return it."""
    def reshape(self, *sizes: Any, shape: Sequence[builtins.int] | None = None) -> Tensor:
        """The elements in another shape: a view if the strides allow it, or else a copy."""
    def reshape_as(self, other: Tensor) -> Tensor:
        """`reshape` to the shape of `other`."""
    def resize_(self, *sizes: Any, size: Sequence[builtins.int] | None = None) -> Tensor:
        """Give the tensor a new contiguous shape over its storage, which grows if it must."""
    def resolve_conj(self) -> Tensor:
        """A tensor of its own for a result of `conj`, and otherwise `input`."""
    def resolve_neg(self) -> Tensor:
        """A tensor of its own for a result of `conj`, and otherwise `input`."""
    def retain_grad(self) -> None:
        """Have `backward` fill this tensor's `grad` although it is no leaf."""
    def roll(
        self,
        shifts: Sequence[builtins.int] | builtins.int,
        dims: Sequence[builtins.int] | builtins.int = ...,
    ) -> Tensor:
        """Shift the elements cyclically along `dims`, or as if flattened."""
    def rot90(self, k: builtins.int = 1, dims: Sequence[builtins.int] = ...) -> Tensor:
        """A copy turned by `k` quarter turns, from the first of `dims` toward the second."""
    def round(self, decimals: builtins.int = 0) -> Tensor:
        """Each element rounded to `decimals` places; a tie goes to the even digit."""
    def round_(self, decimals: builtins.int = 0) -> Tensor:
        """Each element rounded to `decimals` places; a tie goes to the even digit.

        This form writes the result to its first argument.
        """
    def rsqrt(self) -> Tensor:
        """`1 / sqrt(x)` for each element."""
    def rsqrt_(self) -> Tensor:
        """`1 / sqrt(x)` for each element.

        This form writes the result to its first argument.
        """
    def scatter(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Any = None,
        *,
        value: Any = None,
        reduce: str | None = None,
    ) -> Tensor:
        """A copy with `src` or `value` written at the positions along `dim` that `index` gives."""
    def scatter_(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Any = None,
        *,
        value: Any = None,
        reduce: str | None = None,
    ) -> Tensor:
        """A copy with `src` or `value` written at the positions along `dim` that `index` gives.

        This form writes the result to its first argument.
        """
    def scatter_add(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor:
        """A copy with each element of `src` added at the position along `dim` that `index` gives."""
    def scatter_add_(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor:
        """A copy with each element of `src` added at the position along `dim` that `index` gives.

        This form writes the result to its first argument.
        """
    def scatter_reduce(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Tensor,
        reduce: str,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """A copy with `src` combined into the positions `index` along `dim`, by `reduce`."""
    def scatter_reduce_(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Tensor,
        reduce: str,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """A copy with `src` combined into the positions `index` along `dim`, by `reduce`.

        This form writes the result to its first argument.
        """
    def select(self, dim: builtins.int, index: builtins.int) -> Tensor:
        """A view of the slice at `index` of `dim`, without that dimension."""
    def select_scatter(self, src: Tensor, dim: builtins.int, index: Tensor | complex) -> Tensor:
        """A copy with the slice at `index` of `dim` replaced by `src`."""
    def sgn(self) -> Tensor:
        """Each element divided by its magnitude, or 0 at 0. For real numbers that is `sign`."""
    def sgn_(self) -> Tensor:
        """Each element divided by its magnitude, or 0 at 0. For real numbers that is `sign`.

        This form writes the result to its first argument.
        """
    def short(self) -> Tensor:
        """Short for `to(lazytensor.int16)`."""
    def sigmoid(self) -> Tensor:
        """`1 / (1 + exp(-x))` for each element."""
    def sigmoid_(self) -> Tensor:
        """`1 / (1 + exp(-x))` for each element.

        This form writes the result to its first argument.
        """
    def sign(self) -> Tensor:
        """-1, 0 or 1 for each negative, zero or positive element. NaN gives 0."""
    def sign_(self) -> Tensor:
        """-1, 0 or 1 for each negative, zero or positive element. NaN gives 0.

        This form writes the result to its first argument.
        """
    def signbit(self) -> Tensor:
        """True where an element's sign bit is set, as it is for -0.0."""
    def sin(self) -> Tensor:
        """The sine of each element, which is in radians."""
    def sin_(self) -> Tensor:
        """The sine of each element, which is in radians.

        This form writes the result to its first argument.
        """
    def sinc(self) -> Tensor:
        """`sin(pi * x) / (pi * x)` for each element, and 1 at 0."""
    def sinc_(self) -> Tensor:
        """`sin(pi * x) / (pi * x)` for each element, and 1 at 0.

        This form writes the result to its first argument.
        """
    def sinh(self) -> Tensor:
        """The hyperbolic sine of each element."""
    def sinh_(self) -> Tensor:
        """The hyperbolic sine of each element.

        This form writes the result to its first argument.
        """
    def slice_scatter(
        self,
        src: Tensor,
        dim: builtins.int = 0,
        start: Tensor | complex | None = None,
        end: Tensor | complex | None = None,
        step: builtins.int = 1,
    ) -> Tensor:
        """A copy with the slice `start:end:step` of `dim` replaced by `src`."""
    def slogdet(self) -> SignedLogarithm:
        """The sign of each determinant, and the logarithm of its magnitude."""
    def softmax(self, dim: builtins.int, dtype: DType | None = None) -> Tensor:
        """`exp(input)`, scaled to sum to 1 along `dim`."""
    def sort(
        self,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        stable: builtins.bool | None = None,
    ) -> Any:
        """The values in order along `dim`, and their indices. The sort is always stable."""
    def split(
        self, split_size_or_sections: Sequence[builtins.int] | builtins.int, dim: builtins.int = 0
    ) -> tuple[Tensor, ...]:
        """Views of consecutive pieces along `dim`, of one size or of each size in a list."""
    def split_with_sizes(
        self, split_sizes: Sequence[builtins.int], dim: builtins.int = 0
    ) -> tuple[Tensor, ...]:
        """Views of consecutive pieces along `dim`, one of each size in the list."""
    def sqrt(self) -> Tensor:
        """The square root of each element."""
    def sqrt_(self) -> Tensor:
        """The square root of each element.

        This form writes the result to its first argument.
        """
    def square(self) -> Tensor:
        """Each element times itself."""
    def square_(self) -> Tensor:
        """Each element times itself.

        This form writes the result to its first argument.
        """
    def squeeze(
        self, *listed: Any, dim: Sequence[builtins.int] | builtins.int | None = None
    ) -> Tensor:
        """A view without the dimensions of size 1, or without those among `dim`."""
    def squeeze_(self, *arguments: Any, **keywords: Any) -> Tensor:
        """`squeeze` in place: it changes the shape and strides, and moves no element."""
    def std(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Any:
        """The standard deviation over `dim`. The count is reduced by `correction`, 1 by default."""
    def sub(self, other: Tensor | complex, alpha: Tensor | complex | None = None) -> Tensor:
        """`input - alpha * other`, element by element. `alpha` defaults to 1."""
    def sub_(self, other: Tensor | complex, alpha: Tensor | complex | None = None) -> Tensor:
        """`input - alpha * other`, element by element. `alpha` defaults to 1.

        This form writes the result to its first argument.
        """
    def subtract(self, other: Tensor | complex, alpha: Tensor | complex | None = None) -> Tensor:
        """`input - alpha * other`, element by element. `alpha` defaults to 1."""
    def subtract_(self, other: Tensor | complex, alpha: Tensor | complex | None = None) -> Tensor:
        """`input - alpha * other`, element by element. `alpha` defaults to 1.

        This form writes the result to its first argument.
        """
    def sum(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = None,
        keepdim: builtins.bool = False,
        dtype: DType | None = None,
    ) -> Tensor:
        """The sum over `dim`, or of all elements. Integers and bools add up in int64."""
    def svd(self, some: builtins.bool = True, compute_uv: builtins.bool = True) -> SingularTriplets:
        """The older form of `linalg.svd`: it returns `V` for `Vh`, and is reduced by default."""
    def swapaxes(self, axis0: builtins.int, axis1: builtins.int) -> Tensor:
        """`transpose`, with NumPy's names for the parameters."""
    def swapdims(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """A view with two dimensions swapped."""
    def t(self) -> Tensor:
        """The transpose of a matrix, as a view. With fewer dimensions nothing changes."""
    def t_(self, *arguments: Any, **keywords: Any) -> Tensor:
        """`t` in place: it changes the shape and strides, and moves no element."""
    def take(self, index: Tensor) -> Tensor:
        """The elements at the flat positions `index`, in the shape of `index`."""
    def take_along_dim(self, indices: Tensor, dim: builtins.int | None = None) -> Tensor:
        """`gather` along `dim` with broadcasting, or from the flattened tensor without a `dim`."""
    def tan(self) -> Tensor:
        """The tangent of each element, which is in radians."""
    def tan_(self) -> Tensor:
        """The tangent of each element, which is in radians.

        This form writes the result to its first argument.
        """
    def tanh(self) -> Tensor:
        """The hyperbolic tangent of each element."""
    def tanh_(self) -> Tensor:
        """The hyperbolic tangent of each element.

        This form writes the result to its first argument.
        """
    def tensor_split(self, indices_or_sections: Any, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Views along `dim`: a number of nearly equal pieces, or the pieces between given indices."""
    def tile(self, *counts: Any, dims: Sequence[builtins.int] | None = None) -> Tensor:
        """`repeat`, with ones in front if there are fewer counts than dimensions."""
    def to(
        self,
        *targets: Any,
        dtype: DType | None = None,
        device: Any = None,
        non_blocking: builtins.bool = False,
        copy: builtins.bool = False,
    ) -> Tensor:
        """The tensor in another dtype or on another device, or itself if nothing changes.

        It takes a dtype, a device, both, or a tensor to match; then `non_blocking` and `copy`.
        """
    def tolist(self) -> Any:
        """The values as nested Python lists, or a number for a 0-d tensor. It is a host read."""
    def topk(
        self,
        k: builtins.int,
        dim: builtins.int = -1,
        largest: builtins.bool = True,
        sorted: builtins.bool = True,
    ) -> Any:
        """The `k` largest or smallest values along `dim`, and their indices."""
    def trace(self) -> Tensor:
        """The sum of a matrix's main diagonal."""
    def transpose(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """A view with two dimensions swapped."""
    def transpose_(self, *arguments: Any, **keywords: Any) -> Tensor:
        """`transpose` in place: it changes the shape and strides, and moves no element."""
    def triangular_solve(
        self,
        A: Tensor,
        upper: builtins.bool = True,
        transpose: builtins.bool = False,
        unitriangular: builtins.bool = False,
    ) -> Any:
        """Solve `A @ X = input` for a triangular `A`. Returns `X` and a copy of `A`."""
    def tril(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Each matrix with zeros above the given `diagonal`."""
    def tril_(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Each matrix with zeros above the given `diagonal`.

        This form writes the result to its first argument.
        """
    def triu(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Each matrix with zeros below the given `diagonal`."""
    def triu_(self, diagonal: Tensor | complex = 0) -> Tensor:
        """Each matrix with zeros below the given `diagonal`.

        This form writes the result to its first argument.
        """
    def true_divide(self, other: Tensor | complex, rounding_mode: str | None = None) -> Tensor:
        """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc"."""
    def true_divide_(self, other: Tensor | complex, rounding_mode: str | None = None) -> Tensor:
        """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc".

        This form writes the result to its first argument.
        """
    def trunc(self) -> Tensor:
        """Each element rounded toward zero."""
    def trunc_(self) -> Tensor:
        """Each element rounded toward zero.

        This form writes the result to its first argument.
        """
    def type_as(self, other: Tensor) -> Tensor:
        """The tensor with the dtype and the device of `other`."""
    def unbind(self, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """A view of each slice along `dim`, without that dimension."""
    def unflatten(self, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
        """A view with `dim` split into dimensions of `sizes`."""
    def unfold(self, dimension: builtins.int, size: builtins.int, step: builtins.int) -> Tensor:
        """A view of the windows of `size` along `dimension`, `step` apart, in a new last dimension."""
    def uniform_(
        self, from_: builtins.float = 0.0, to: builtins.float = 1.0, *, generator: Any = None
    ) -> Tensor:
        """Overwrite the tensor with uniform draws from `[from_, to)`."""
    def unique(
        self,
        sorted: builtins.bool = True,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """The distinct elements, or slices along `dim`, in rising order."""
    def unique_consecutive(
        self,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """The first of each run of equal elements, or of slices along `dim`."""
    def unsqueeze(self, dim: builtins.int) -> Tensor:
        """A view with a new dimension of size 1 at `dim`."""
    def unsqueeze_(self, *arguments: Any, **keywords: Any) -> Tensor:
        """`unsqueeze` in place: it changes the shape and strides, and moves no element."""
    def var(
        self,
        dim: Sequence[builtins.int] | builtins.int | None = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Any:
        """The variance over `dim`. The count is reduced by `correction`, 1 by default."""
    def vdot(self, other: Tensor) -> Tensor:
        """The dot product of two vectors, with the first conjugated."""
    def view(
        self, *sizes: Any, size: Sequence[builtins.int] | None = None, dtype: DType | None = None
    ) -> Tensor:
        """The same memory in another shape or dtype. It raises if the strides do not allow that."""
    def view_as(self, other: Tensor) -> Tensor:
        """`view` in the shape of `other`."""
    def vsplit(self, indices_or_sections: Any) -> tuple[Tensor, ...]:
        """`tensor_split` along the first dimension. A count must divide its size."""
    def where(self, condition: Tensor, other: Any) -> Tensor:
        """This tensor's elements where `condition` is true, and `other` elsewhere."""
    def xlogy(self, other: Tensor | complex) -> Tensor:
        """`input * log(other)`, or 0 where the input is 0 and `other` is not NaN."""
    def xlogy_(self, other: Tensor | complex) -> Tensor:
        """`input * log(other)`, or 0 where the input is 0 and `other` is not NaN.

        This form writes the result to its first argument.
        """
    def zero_(self) -> Tensor:
        """Overwrite every element with 0."""
