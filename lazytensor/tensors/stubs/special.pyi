# Written by `python -m tools.stubs`. Do not edit.

from collections.abc import Sequence
from typing import Any

from lazytensor.dtypes import DType
from lazytensor.tensors.tensor import Tensor

__all__ = [
    "airy_ai",
    "bessel_j0",
    "bessel_j1",
    "bessel_y0",
    "bessel_y1",
    "chebyshev_polynomial_t",
    "chebyshev_polynomial_u",
    "chebyshev_polynomial_v",
    "chebyshev_polynomial_w",
    "digamma",
    "entr",
    "erf",
    "erfc",
    "erfcx",
    "erfinv",
    "exp2",
    "expit",
    "expm1",
    "gammainc",
    "gammaincc",
    "gammaln",
    "hermite_polynomial_h",
    "hermite_polynomial_he",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "laguerre_polynomial_l",
    "legendre_polynomial_p",
    "log1p",
    "log_ndtr",
    "log_softmax",
    "logit",
    "logsumexp",
    "modified_bessel_i0",
    "modified_bessel_i1",
    "modified_bessel_k0",
    "modified_bessel_k1",
    "multigammaln",
    "ndtr",
    "ndtri",
    "polygamma",
    "psi",
    "round",
    "scaled_modified_bessel_k0",
    "scaled_modified_bessel_k1",
    "shifted_chebyshev_polynomial_t",
    "shifted_chebyshev_polynomial_u",
    "shifted_chebyshev_polynomial_v",
    "shifted_chebyshev_polynomial_w",
    "sinc",
    "softmax",
    "spherical_bessel_j0",
    "xlog1py",
    "xlogy",
    "zeta",
]

def airy_ai(input: Tensor, *, out: Any = None) -> Tensor:
    """The Airy function Ai at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def bessel_j0(input: Tensor, *, out: Any = None) -> Tensor:
    """The Bessel function J of order 0 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def bessel_j1(input: Tensor, *, out: Any = None) -> Tensor:
    """The Bessel function J of order 1 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def bessel_y0(input: Tensor, *, out: Any = None) -> Tensor:
    """The Bessel function Y of order 0 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def bessel_y1(input: Tensor, *, out: Any = None) -> Tensor:
    """The Bessel function Y of order 1 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def chebyshev_polynomial_t(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Chebyshev polynomial T of degree `n` at each element.

    With `out`, the result is written to that tensor.
    """

def chebyshev_polynomial_u(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Chebyshev polynomial U of degree `n` at each element.

    With `out`, the result is written to that tensor.
    """

def chebyshev_polynomial_v(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Chebyshev polynomial V of degree `n` at each element.

    With `out`, the result is written to that tensor.
    """

def chebyshev_polynomial_w(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Chebyshev polynomial W of degree `n` at each element.

    With `out`, the result is written to that tensor.
    """

def digamma(input: Tensor, *, out: Any = None) -> Tensor:
    """The derivative of `lgamma` at each element.

    With `out`, the result is written to that tensor.
    """

def entr(input: Tensor, *, out: Any = None) -> Tensor:
    """`-x * log(x)` for each element: 0 at 0, and `-inf` below.

    With `out`, the result is written to that tensor.
    """

def erf(input: Tensor, *, out: Any = None) -> Tensor:
    """The error function of each element.

    With `out`, the result is written to that tensor.
    """

def erfc(input: Tensor, *, out: Any = None) -> Tensor:
    """`1 - erf(x)` for each element, accurate for large ones.

    With `out`, the result is written to that tensor.
    """

def erfcx(input: Tensor, *, out: Any = None) -> Tensor:
    """`exp(x * x) * erfc(x)` for each element, finite for large ones.

    With `out`, the result is written to that tensor.
    """

def erfinv(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse of `erf` at each element.

    With `out`, the result is written to that tensor.
    """

def exp2(input: Tensor, *, out: Any = None) -> Tensor:
    """2 to the power of each element.

    With `out`, the result is written to that tensor.
    """

def expit(input: Tensor, *, out: Any = None) -> Tensor:
    """`1 / (1 + exp(-x))` for each element.

    With `out`, the result is written to that tensor.
    """

def expm1(input: Tensor, *, out: Any = None) -> Tensor:
    """`exp(x) - 1` for each element, accurate near zero.

    With `out`, the result is written to that tensor.
    """

def gammainc(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The regularised lower incomplete gamma function, of shape `input` up to `other`.

    With `out`, the result is written to that tensor.
    """

def gammaincc(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The regularised upper incomplete gamma function: `1 - igamma(input, other)`.

    With `out`, the result is written to that tensor.
    """

def gammaln(input: Tensor, *, out: Any = None) -> Tensor:
    """The logarithm of the gamma function's magnitude at each element.

    With `out`, the result is written to that tensor.
    """

def hermite_polynomial_h(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The physicists' Hermite polynomial of degree `n` at each element.

    With `out`, the result is written to that tensor.
    """

def hermite_polynomial_he(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The probabilists' Hermite polynomial of degree `n` at each element.

    With `out`, the result is written to that tensor.
    """

def i0(input: Tensor, *, out: Any = None) -> Tensor:
    """The modified Bessel function I of order 0 at each element.

    With `out`, the result is written to that tensor.
    """

def i0e(input: Tensor, *, out: Any = None) -> Tensor:
    """`exp(-abs(x)) * i0(x)` for each element.

    With `out`, the result is written to that tensor.
    """

def i1(input: Tensor, *, out: Any = None) -> Tensor:
    """The modified Bessel function I of order 1 at each element.

    With `out`, the result is written to that tensor.
    """

def i1e(input: Tensor, *, out: Any = None) -> Tensor:
    """`exp(-abs(x)) * i1(x)` for each element.

    With `out`, the result is written to that tensor.
    """

def laguerre_polynomial_l(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Laguerre polynomial of degree `n` at each element.

    With `out`, the result is written to that tensor.
    """

def legendre_polynomial_p(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Legendre polynomial of degree `n` at each element.

    With `out`, the result is written to that tensor.
    """

def log1p(input: Tensor, *, out: Any = None) -> Tensor:
    """`log(1 + x)` for each element, accurate near zero.

    With `out`, the result is written to that tensor.
    """

def log_ndtr(input: Tensor, *, out: Any = None) -> Tensor:
    """The logarithm of `ndtr`, accurate far into the left tail.

    With `out`, the result is written to that tensor.
    """

def log_softmax(input: Tensor, dim: int, dtype: DType | None = None, *, out: Any = None) -> Tensor:
    """The logarithm of `softmax` along `dim`, computed so that it does not underflow.

    With `out`, the result is written to that tensor.
    """

def logit(input: Tensor, eps: Tensor | complex | None = None, *, out: Any = None) -> Tensor:
    """`log(x / (1 - x))` for each element, first clamped to `[eps, 1 - eps]` if that is given.

    With `out`, the result is written to that tensor.
    """

def logsumexp(
    input: Tensor, dim: Sequence[int] | int | None, keepdim: bool = False, *, out: Any = None
) -> Tensor:
    """`log(sum(exp(input)))` over `dim`, computed so that it does not overflow.

    With `out`, the result is written to that tensor.
    """

def modified_bessel_i0(input: Tensor, *, out: Any = None) -> Tensor:
    """The Bessel function I of order 0 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def modified_bessel_i1(input: Tensor, *, out: Any = None) -> Tensor:
    """The Bessel function I of order 1 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def modified_bessel_k0(input: Tensor, *, out: Any = None) -> Tensor:
    """The Bessel function K of order 0 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def modified_bessel_k1(input: Tensor, *, out: Any = None) -> Tensor:
    """The Bessel function K of order 1 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def multigammaln(input: Tensor, p: int, *, out: Any = None) -> Tensor:
    """The logarithm of the `p`-dimensional gamma function at each element.

    With `out`, the result is written to that tensor.
    """

def ndtr(input: Tensor, *, out: Any = None) -> Tensor:
    """The probability that a standard normal variable is below each element.

    With `out`, the result is written to that tensor.
    """

def ndtri(input: Tensor, *, out: Any = None) -> Tensor:
    """The standard normal quantile of each probability: the inverse of `ndtr`.

    With `out`, the result is written to that tensor.
    """

def polygamma(n: int, x: Tensor, *, out: Any = None) -> Tensor:
    """The `n`-th derivative of `digamma` at each element.

    With `out`, the result is written to that tensor.
    """

def psi(input: Tensor, *, out: Any = None) -> Tensor:
    """The derivative of `lgamma` at each element.

    With `out`, the result is written to that tensor.
    """

def round(input: Tensor, decimals: int = 0, *, out: Any = None) -> Tensor:
    """Each element rounded to `decimals` places; a tie goes to the even digit.

    With `out`, the result is written to that tensor.
    """

def scaled_modified_bessel_k0(input: Tensor, *, out: Any = None) -> Tensor:
    """The scaled Bessel function `exp(x) * K(x)` of order 0 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def scaled_modified_bessel_k1(input: Tensor, *, out: Any = None) -> Tensor:
    """The scaled Bessel function `exp(x) * K(x)` of order 1 at each element. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def shifted_chebyshev_polynomial_t(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Chebyshev polynomial T of degree `n` at `2 * input - 1`.

    With `out`, the result is written to that tensor.
    """

def shifted_chebyshev_polynomial_u(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Chebyshev polynomial U of degree `n` at `2 * input - 1`.

    With `out`, the result is written to that tensor.
    """

def shifted_chebyshev_polynomial_v(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Chebyshev polynomial V of degree `n` at `2 * input - 1`.

    With `out`, the result is written to that tensor.
    """

def shifted_chebyshev_polynomial_w(
    input: Tensor | complex, n: Tensor | complex, *, out: Any = None
) -> Tensor:
    """The Chebyshev polynomial W of degree `n` at `2 * input - 1`.

    With `out`, the result is written to that tensor.
    """

def sinc(input: Tensor, *, out: Any = None) -> Tensor:
    """`sin(pi * x) / (pi * x)` for each element, and 1 at 0.

    With `out`, the result is written to that tensor.
    """

def softmax(input: Tensor, dim: int, dtype: DType | None = None, *, out: Any = None) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`.

    With `out`, the result is written to that tensor.
    """

def spherical_bessel_j0(input: Tensor, *, out: Any = None) -> Tensor:
    """`sin(x) / x` for each element, and 1 at 0. It has no gradient.

    With `out`, the result is written to that tensor.
    """

def xlog1py(input: Tensor | complex, other: Tensor | complex, *, out: Any = None) -> Tensor:
    """`input * log1p(other)`, or 0 where the input is 0 and `other` is not NaN.

    With `out`, the result is written to that tensor.
    """

def xlogy(input: Tensor | complex, other: Tensor | complex, *, out: Any = None) -> Tensor:
    """`input * log(other)`, or 0 where the input is 0 and `other` is not NaN.

    With `out`, the result is written to that tensor.
    """

def zeta(input: Tensor | complex, other: Tensor | complex, *, out: Any = None) -> Tensor:
    """Hurwitz's zeta function: the sum of `(k + other) ** -input` over k = 0, 1, 2, ...

    With `out`, the result is written to that tensor.
    """
