# Written by `python -m tools.stubs`. Do not edit.

import builtins
from collections.abc import Sequence
from typing import Any

import numpy

from lazytensor import autograd, distributed, fft, linalg, metrics, nn, optim, special
from lazytensor.checkpoints.files import CheckpointError, load, save
from lazytensor.config import configure
from lazytensor.debug.explain import explain
from lazytensor.debug.graph import Graph, graph, last_graph
from lazytensor.distributed.mesh import Mesh, shard
from lazytensor.dtypes import DType
from lazytensor.dtypes import DType as dtype
from lazytensor.errors import FallbackError, FallbackWarning, OutOfMemoryError, PerformanceWarning
from lazytensor.frontend.jax_world.arrays import to_jax
from lazytensor.frontend.jax_world.calls import call_jax
from lazytensor.frontend.jax_world.exporting import export
from lazytensor.frontend.scan import scan
from lazytensor.runtime.devices import Device as device
from lazytensor.runtime.devices import devices
from lazytensor.runtime.step.barrier import sync
from lazytensor.tensors.autocast import autocast
from lazytensor.tensors.compile import compile
from lazytensor.tensors.functions.linalg.factorizations import SingularTriplets
from lazytensor.tensors.functions.linalg.solvers import SignedLogarithm
from lazytensor.tensors.functions.numerics import finfo, iinfo
from lazytensor.tensors.functions.seeding import Generator
from lazytensor.tensors.regions import checkpoint
from lazytensor.tensors.tape import (
    enable_grad,
    inference_mode,
    is_grad_enabled,
    no_grad,
    set_grad_enabled,
)
from lazytensor.tensors.tensor import Size, Tensor

__all__ = [
    "CheckpointError",
    "FallbackError",
    "FallbackWarning",
    "Generator",
    "Graph",
    "Mesh",
    "OutOfMemoryError",
    "PerformanceWarning",
    "Size",
    "Tensor",
    "_amp_foreach_non_finite_check_and_unscale_",
    "_amp_update_scale_",
    "_convert_weight_to_int4pack",
    "_foreach_abs",
    "_foreach_abs_",
    "_foreach_acos",
    "_foreach_acos_",
    "_foreach_add",
    "_foreach_add_",
    "_foreach_addcdiv",
    "_foreach_addcdiv_",
    "_foreach_addcmul",
    "_foreach_addcmul_",
    "_foreach_asin",
    "_foreach_asin_",
    "_foreach_atan",
    "_foreach_atan_",
    "_foreach_ceil",
    "_foreach_ceil_",
    "_foreach_clamp_max",
    "_foreach_clamp_max_",
    "_foreach_clamp_min",
    "_foreach_clamp_min_",
    "_foreach_clone",
    "_foreach_copy_",
    "_foreach_cos",
    "_foreach_cos_",
    "_foreach_cosh",
    "_foreach_cosh_",
    "_foreach_div",
    "_foreach_div_",
    "_foreach_erf",
    "_foreach_erf_",
    "_foreach_erfc",
    "_foreach_erfc_",
    "_foreach_exp",
    "_foreach_exp_",
    "_foreach_expm1",
    "_foreach_expm1_",
    "_foreach_floor",
    "_foreach_floor_",
    "_foreach_frac",
    "_foreach_frac_",
    "_foreach_lerp",
    "_foreach_lerp_",
    "_foreach_lgamma",
    "_foreach_lgamma_",
    "_foreach_log",
    "_foreach_log1p",
    "_foreach_log1p_",
    "_foreach_log2",
    "_foreach_log2_",
    "_foreach_log10",
    "_foreach_log10_",
    "_foreach_log_",
    "_foreach_max",
    "_foreach_maximum",
    "_foreach_maximum_",
    "_foreach_minimum",
    "_foreach_minimum_",
    "_foreach_mm",
    "_foreach_mul",
    "_foreach_mul_",
    "_foreach_neg",
    "_foreach_neg_",
    "_foreach_norm",
    "_foreach_pow",
    "_foreach_pow_",
    "_foreach_powsum",
    "_foreach_reciprocal",
    "_foreach_reciprocal_",
    "_foreach_round",
    "_foreach_round_",
    "_foreach_rsqrt",
    "_foreach_rsqrt_",
    "_foreach_sigmoid",
    "_foreach_sigmoid_",
    "_foreach_sign",
    "_foreach_sign_",
    "_foreach_sin",
    "_foreach_sin_",
    "_foreach_sinh",
    "_foreach_sinh_",
    "_foreach_sqrt",
    "_foreach_sqrt_",
    "_foreach_sub",
    "_foreach_sub_",
    "_foreach_tan",
    "_foreach_tan_",
    "_foreach_tanh",
    "_foreach_tanh_",
    "_foreach_trunc",
    "_foreach_trunc_",
    "_foreach_zero_",
    "_int_mm",
    "_scaled_mm",
    "_weight_int4pack_mm",
    "_weight_int8pack_mm",
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "addbmm",
    "addcdiv",
    "addcmul",
    "addmm",
    "addmv",
    "addr",
    "adjoint",
    "all",
    "allclose",
    "amax",
    "amin",
    "aminmax",
    "angle",
    "any",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "argmax",
    "argmin",
    "argsort",
    "argwhere",
    "as_strided",
    "as_strided_scatter",
    "as_tensor",
    "asarray",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "autocast",
    "autograd",
    "baddbmm",
    "bartlett_window",
    "bernoulli",
    "bfloat16",
    "bincount",
    "binomial",
    "bitwise_and",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "blackman_window",
    "block_diag",
    "bmm",
    "bool",
    "broadcast_shapes",
    "broadcast_tensors",
    "broadcast_to",
    "bucketize",
    "call_jax",
    "can_cast",
    "cat",
    "cdist",
    "cdouble",
    "ceil",
    "celu",
    "cfloat",
    "channel_shuffle",
    "checkpoint",
    "cholesky",
    "cholesky_inverse",
    "cholesky_solve",
    "chunk",
    "clamp",
    "clamp_max",
    "clamp_min",
    "clip",
    "clone",
    "column_stack",
    "compile",
    "complex",
    "complex64",
    "complex128",
    "concat",
    "concatenate",
    "configure",
    "conj",
    "conj_physical",
    "constant_pad_nd",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "convolution",
    "copysign",
    "cos",
    "cosh",
    "cosine_similarity",
    "count_nonzero",
    "cross",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "default_generator",
    "deg2rad",
    "det",
    "detach",
    "device",
    "devices",
    "diag",
    "diag_embed",
    "diagflat",
    "diagonal",
    "diagonal_scatter",
    "diff",
    "digamma",
    "dist",
    "distributed",
    "div",
    "divide",
    "dot",
    "double",
    "dsplit",
    "dstack",
    "dtype",
    "e",
    "einsum",
    "empty",
    "empty_like",
    "empty_strided",
    "enable_grad",
    "eq",
    "equal",
    "erf",
    "erfc",
    "erfinv",
    "exp",
    "exp2",
    "explain",
    "expm1",
    "export",
    "eye",
    "fft",
    "finfo",
    "fix",
    "flatten",
    "flip",
    "fliplr",
    "flipud",
    "float",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
    "float16",
    "float32",
    "float64",
    "float_power",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "frac",
    "frexp",
    "from_dlpack",
    "from_jax",
    "from_numpy",
    "full",
    "full_like",
    "gather",
    "gcd",
    "ge",
    "geqrf",
    "ger",
    "get_default_dtype",
    "get_rng_state",
    "graph",
    "greater",
    "greater_equal",
    "gt",
    "half",
    "hamming_window",
    "hann_window",
    "hardshrink",
    "hash_tensor",
    "heaviside",
    "histc",
    "histogram",
    "hsplit",
    "hstack",
    "hypot",
    "i0",
    "igamma",
    "igammac",
    "iinfo",
    "imag",
    "index_add",
    "index_copy",
    "index_fill",
    "index_put",
    "index_reduce",
    "index_select",
    "inf",
    "inference_mode",
    "initial_seed",
    "inner",
    "int",
    "int8",
    "int16",
    "int32",
    "int64",
    "inverse",
    "is_complex",
    "is_conj",
    "is_floating_point",
    "is_grad_enabled",
    "is_neg",
    "is_tensor",
    "isclose",
    "isfinite",
    "isin",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "isreal",
    "kaiser_window",
    "kron",
    "kthvalue",
    "last_graph",
    "lcm",
    "ldexp",
    "le",
    "lerp",
    "less",
    "less_equal",
    "lgamma",
    "linalg",
    "linspace",
    "load",
    "log",
    "log1p",
    "log2",
    "log10",
    "log_softmax",
    "logaddexp",
    "logaddexp2",
    "logcumsumexp",
    "logdet",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "logit",
    "logspace",
    "logsumexp",
    "long",
    "lt",
    "lu_solve",
    "lu_unpack",
    "manual_seed",
    "masked_fill",
    "masked_scatter",
    "masked_select",
    "matmul",
    "matrix_exp",
    "matrix_power",
    "max",
    "maximum",
    "mean",
    "median",
    "meshgrid",
    "metrics",
    "min",
    "minimum",
    "mm",
    "mode",
    "moveaxis",
    "movedim",
    "msort",
    "mul",
    "multinomial",
    "multiply",
    "mv",
    "mvlgamma",
    "nan",
    "nan_to_num",
    "nanmean",
    "nanmedian",
    "nanquantile",
    "nansum",
    "narrow",
    "ne",
    "neg",
    "negative",
    "newaxis",
    "nextafter",
    "nn",
    "no_grad",
    "nonzero",
    "nonzero_static",
    "norm",
    "normal",
    "not_equal",
    "numel",
    "ones",
    "ones_like",
    "optim",
    "orgqr",
    "ormqr",
    "outer",
    "pairwise_distance",
    "pdist",
    "permute",
    "pi",
    "pinverse",
    "pixel_shuffle",
    "pixel_unshuffle",
    "poisson",
    "polar",
    "polygamma",
    "positive",
    "pow",
    "prelu",
    "prod",
    "promote_types",
    "put",
    "qr",
    "quantile",
    "rad2deg",
    "rand",
    "rand_like",
    "randint",
    "randint_like",
    "randn",
    "randn_like",
    "randperm",
    "ravel",
    "real",
    "reciprocal",
    "relu",
    "remainder",
    "renorm",
    "repeat_interleave",
    "reshape",
    "resolve_conj",
    "resolve_neg",
    "result_type",
    "roll",
    "rot90",
    "round",
    "row_stack",
    "rrelu",
    "rsqrt",
    "rsub",
    "save",
    "scalar_tensor",
    "scan",
    "scatter",
    "scatter_add",
    "scatter_reduce",
    "searchsorted",
    "seed",
    "segment_reduce",
    "select",
    "select_scatter",
    "selu",
    "set_default_dtype",
    "set_grad_enabled",
    "set_rng_state",
    "sgn",
    "shard",
    "short",
    "sigmoid",
    "sign",
    "signbit",
    "sin",
    "sinc",
    "sinh",
    "slice_scatter",
    "slogdet",
    "softmax",
    "sort",
    "special",
    "split",
    "split_with_sizes",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "std_mean",
    "sub",
    "subtract",
    "sum",
    "svd",
    "swapaxes",
    "swapdims",
    "sync",
    "t",
    "take",
    "take_along_dim",
    "tan",
    "tanh",
    "tensor",
    "tensor_split",
    "tensordot",
    "threshold",
    "tile",
    "to_jax",
    "topk",
    "trace",
    "transpose",
    "triangular_solve",
    "tril",
    "tril_indices",
    "triu",
    "triu_indices",
    "true_divide",
    "trunc",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unbind",
    "unflatten",
    "unique",
    "unique_consecutive",
    "unsqueeze",
    "vander",
    "var",
    "var_mean",
    "vdot",
    "view_as_complex",
    "view_as_real",
    "vsplit",
    "vstack",
    "where",
    "xlogy",
    "zeros",
    "zeros_like",
]

def _amp_foreach_non_finite_check_and_unscale_(
    self: Sequence[Tensor], found_inf: Tensor, inv_scale: Tensor, *, out: Any = None
) -> None:
    """Multiply the tensors by `inv_scale`, and set `found_inf` to 1 if any is not finite.

    With `out`, the result is written to that tensor.
    """

def _amp_update_scale_(
    input: Tensor,
    growth_tracker: Tensor,
    found_inf: Tensor,
    scale_growth_factor: builtins.float,
    scale_backoff_factor: builtins.float,
    growth_interval: builtins.int,
    *,
    out: Any = None,
) -> Tensor:
    """Shrink a loss scale after an overflow, or grow it after `growth_interval` good steps.

    With `out`, the result is written to that tensor.
    """

def _convert_weight_to_int4pack(
    input: Tensor, innerKTiles: builtins.int, *, out: Any = None
) -> Tensor:
    """Pack a weight for `_weight_int4pack_mm`. Each byte has two values, the first one high.

    With `out`, the result is written to that tensor.
    """

def _foreach_abs(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]:
    """`abs` of each tensor in a list.

    With `out`, the result is written to that tensor.
    """

def _foreach_abs_(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]:
    """`abs_` on each tensor in a list.

    With `out`, the result is written to that tensor.
    """

def _foreach_acos(*arguments: Any, **keywords: Any) -> Any:
    """The inverse cosine of each element, in radians.

    It is applied to each item of lists of tensors.
    """

def _foreach_acos_(*arguments: Any, **keywords: Any) -> Any:
    """The inverse cosine of each element, in radians.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_add(*arguments: Any, **keywords: Any) -> Any:
    """`input + alpha * other`, element by element. `alpha` defaults to 1.

    It is applied to each item of lists of tensors.
    """

def _foreach_add_(*arguments: Any, **keywords: Any) -> Any:
    """`input + alpha * other`, element by element. `alpha` defaults to 1.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_addcdiv(*arguments: Any, **keywords: Any) -> Any:
    """`input + value * tensor1 / tensor2`, element by element.

    It is applied to each item of lists of tensors.
    """

def _foreach_addcdiv_(*arguments: Any, **keywords: Any) -> Any:
    """`input + value * tensor1 / tensor2`, element by element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_addcmul(*arguments: Any, **keywords: Any) -> Any:
    """`input + value * tensor1 * tensor2`, element by element.

    It is applied to each item of lists of tensors.
    """

def _foreach_addcmul_(*arguments: Any, **keywords: Any) -> Any:
    """`input + value * tensor1 * tensor2`, element by element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_asin(*arguments: Any, **keywords: Any) -> Any:
    """The inverse sine of each element, in radians.

    It is applied to each item of lists of tensors.
    """

def _foreach_asin_(*arguments: Any, **keywords: Any) -> Any:
    """The inverse sine of each element, in radians.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_atan(*arguments: Any, **keywords: Any) -> Any:
    """The inverse tangent of each element, in radians.

    It is applied to each item of lists of tensors.
    """

def _foreach_atan_(*arguments: Any, **keywords: Any) -> Any:
    """The inverse tangent of each element, in radians.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_ceil(*arguments: Any, **keywords: Any) -> Any:
    """Each element rounded up to a whole number.

    It is applied to each item of lists of tensors.
    """

def _foreach_ceil_(*arguments: Any, **keywords: Any) -> Any:
    """Each element rounded up to a whole number.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_clamp_max(*arguments: Any, **keywords: Any) -> Any:
    """Each element lowered to at most `max`.

    It is applied to each item of lists of tensors.
    """

def _foreach_clamp_max_(*arguments: Any, **keywords: Any) -> Any:
    """Each element lowered to at most `max`.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_clamp_min(*arguments: Any, **keywords: Any) -> Any:
    """Each element raised to at least `min`.

    It is applied to each item of lists of tensors.
    """

def _foreach_clamp_min_(*arguments: Any, **keywords: Any) -> Any:
    """Each element raised to at least `min`.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_clone(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]:
    """A copy of each tensor in a list.

    With `out`, the result is written to that tensor.
    """

def _foreach_copy_(
    self: Sequence[Tensor],
    src: Sequence[Tensor],
    non_blocking: builtins.bool = False,
    *,
    out: Any = None,
) -> Sequence[Tensor]:
    """Overwrite each tensor in a list with its partner in `src`.

    With `out`, the result is written to that tensor.
    """

def _foreach_cos(*arguments: Any, **keywords: Any) -> Any:
    """The cosine of each element, which is in radians.

    It is applied to each item of lists of tensors.
    """

def _foreach_cos_(*arguments: Any, **keywords: Any) -> Any:
    """The cosine of each element, which is in radians.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_cosh(*arguments: Any, **keywords: Any) -> Any:
    """The hyperbolic cosine of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_cosh_(*arguments: Any, **keywords: Any) -> Any:
    """The hyperbolic cosine of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_div(*arguments: Any, **keywords: Any) -> Any:
    """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc".

    It is applied to each item of lists of tensors.
    """

def _foreach_div_(*arguments: Any, **keywords: Any) -> Any:
    """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc".

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_erf(*arguments: Any, **keywords: Any) -> Any:
    """The error function of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_erf_(*arguments: Any, **keywords: Any) -> Any:
    """The error function of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_erfc(*arguments: Any, **keywords: Any) -> Any:
    """`1 - erf(x)` for each element, accurate for large ones.

    It is applied to each item of lists of tensors.
    """

def _foreach_erfc_(*arguments: Any, **keywords: Any) -> Any:
    """`1 - erf(x)` for each element, accurate for large ones.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_exp(*arguments: Any, **keywords: Any) -> Any:
    """`e` to the power of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_exp_(*arguments: Any, **keywords: Any) -> Any:
    """`e` to the power of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_expm1(*arguments: Any, **keywords: Any) -> Any:
    """`exp(x) - 1` for each element, accurate near zero.

    It is applied to each item of lists of tensors.
    """

def _foreach_expm1_(*arguments: Any, **keywords: Any) -> Any:
    """`exp(x) - 1` for each element, accurate near zero.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_floor(*arguments: Any, **keywords: Any) -> Any:
    """Each element rounded down to a whole number.

    It is applied to each item of lists of tensors.
    """

def _foreach_floor_(*arguments: Any, **keywords: Any) -> Any:
    """Each element rounded down to a whole number.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_frac(*arguments: Any, **keywords: Any) -> Any:
    """What is left of each element after `trunc`; it keeps the sign.

    It is applied to each item of lists of tensors.
    """

def _foreach_frac_(*arguments: Any, **keywords: Any) -> Any:
    """What is left of each element after `trunc`; it keeps the sign.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_lerp(*arguments: Any, **keywords: Any) -> Any:
    """`input + weight * (end - input)`, element by element.

    It is applied to each item of lists of tensors.
    """

def _foreach_lerp_(*arguments: Any, **keywords: Any) -> Any:
    """`input + weight * (end - input)`, element by element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_lgamma(*arguments: Any, **keywords: Any) -> Any:
    """The logarithm of the gamma function's magnitude at each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_lgamma_(*arguments: Any, **keywords: Any) -> Any:
    """The logarithm of the gamma function's magnitude at each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_log(*arguments: Any, **keywords: Any) -> Any:
    """The natural logarithm of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_log10(*arguments: Any, **keywords: Any) -> Any:
    """The base-10 logarithm of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_log10_(*arguments: Any, **keywords: Any) -> Any:
    """The base-10 logarithm of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_log1p(*arguments: Any, **keywords: Any) -> Any:
    """`log(1 + x)` for each element, accurate near zero.

    It is applied to each item of lists of tensors.
    """

def _foreach_log1p_(*arguments: Any, **keywords: Any) -> Any:
    """`log(1 + x)` for each element, accurate near zero.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_log2(*arguments: Any, **keywords: Any) -> Any:
    """The base-2 logarithm of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_log2_(*arguments: Any, **keywords: Any) -> Any:
    """The base-2 logarithm of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_log_(*arguments: Any, **keywords: Any) -> Any:
    """The natural logarithm of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_max(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]:
    """The largest element of each tensor in a list.

    With `out`, the result is written to that tensor.
    """

def _foreach_maximum(*arguments: Any, **keywords: Any) -> Any:
    """The larger of each pair of elements, or NaN if either is NaN.

    It is applied to each item of lists of tensors.
    """

def _foreach_maximum_(*arguments: Any, **keywords: Any) -> Any:
    """The larger of each pair of elements, or NaN if either is NaN.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_minimum(*arguments: Any, **keywords: Any) -> Any:
    """The smaller of each pair of elements, or NaN if either is NaN.

    It is applied to each item of lists of tensors.
    """

def _foreach_minimum_(*arguments: Any, **keywords: Any) -> Any:
    """The smaller of each pair of elements, or NaN if either is NaN.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_mm(
    self: Sequence[Tensor], mat2: Sequence[Tensor], *, out: Any = None
) -> Sequence[Tensor]:
    """The product of each matrix in a list with its partner in `mat2`.

    With `out`, the result is written to that tensor.
    """

def _foreach_mul(*arguments: Any, **keywords: Any) -> Any:
    """`input * other`, element by element.

    It is applied to each item of lists of tensors.
    """

def _foreach_mul_(*arguments: Any, **keywords: Any) -> Any:
    """`input * other`, element by element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_neg(*arguments: Any, **keywords: Any) -> Any:
    """Each element with its sign turned.

    It is applied to each item of lists of tensors.
    """

def _foreach_neg_(*arguments: Any, **keywords: Any) -> Any:
    """Each element with its sign turned.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_norm(
    self: Sequence[Tensor], ord: builtins.float = 2, dtype: DType | None = None, *, out: Any = None
) -> Sequence[Tensor]:
    """The vector norm `ord` of each tensor in a list.

    With `out`, the result is written to that tensor.
    """

def _foreach_pow(*arguments: Any, **keywords: Any) -> Any:
    """`input ** exponent`, element by element.

    It is applied to each item of lists of tensors.
    """

def _foreach_pow_(*arguments: Any, **keywords: Any) -> Any:
    """`input ** exponent`, element by element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_powsum(
    self: Sequence[Tensor], ord: builtins.float = 2, dtype: DType | None = None, *, out: Any = None
) -> Sequence[Tensor]:
    """`sum(abs(x) ** ord)` for each tensor `x` in a list.

    With `out`, the result is written to that tensor.
    """

def _foreach_reciprocal(*arguments: Any, **keywords: Any) -> Any:
    """`1 / x` for each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_reciprocal_(*arguments: Any, **keywords: Any) -> Any:
    """`1 / x` for each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_round(*arguments: Any, **keywords: Any) -> Any:
    """Each element rounded to `decimals` places; a tie goes to the even digit.

    It is applied to each item of lists of tensors.
    """

def _foreach_round_(*arguments: Any, **keywords: Any) -> Any:
    """Each element rounded to `decimals` places; a tie goes to the even digit.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_rsqrt(*arguments: Any, **keywords: Any) -> Any:
    """`1 / sqrt(x)` for each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_rsqrt_(*arguments: Any, **keywords: Any) -> Any:
    """`1 / sqrt(x)` for each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_sigmoid(*arguments: Any, **keywords: Any) -> Any:
    """`1 / (1 + exp(-x))` for each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_sigmoid_(*arguments: Any, **keywords: Any) -> Any:
    """`1 / (1 + exp(-x))` for each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_sign(*arguments: Any, **keywords: Any) -> Any:
    """-1, 0 or 1 for each negative, zero or positive element. NaN gives 0.

    It is applied to each item of lists of tensors.
    """

def _foreach_sign_(*arguments: Any, **keywords: Any) -> Any:
    """-1, 0 or 1 for each negative, zero or positive element. NaN gives 0.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_sin(*arguments: Any, **keywords: Any) -> Any:
    """The sine of each element, which is in radians.

    It is applied to each item of lists of tensors.
    """

def _foreach_sin_(*arguments: Any, **keywords: Any) -> Any:
    """The sine of each element, which is in radians.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_sinh(*arguments: Any, **keywords: Any) -> Any:
    """The hyperbolic sine of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_sinh_(*arguments: Any, **keywords: Any) -> Any:
    """The hyperbolic sine of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_sqrt(*arguments: Any, **keywords: Any) -> Any:
    """The square root of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_sqrt_(*arguments: Any, **keywords: Any) -> Any:
    """The square root of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_sub(*arguments: Any, **keywords: Any) -> Any:
    """`input - alpha * other`, element by element. `alpha` defaults to 1.

    It is applied to each item of lists of tensors.
    """

def _foreach_sub_(*arguments: Any, **keywords: Any) -> Any:
    """`input - alpha * other`, element by element. `alpha` defaults to 1.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_tan(*arguments: Any, **keywords: Any) -> Any:
    """The tangent of each element, which is in radians.

    It is applied to each item of lists of tensors.
    """

def _foreach_tan_(*arguments: Any, **keywords: Any) -> Any:
    """The tangent of each element, which is in radians.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_tanh(*arguments: Any, **keywords: Any) -> Any:
    """The hyperbolic tangent of each element.

    It is applied to each item of lists of tensors.
    """

def _foreach_tanh_(*arguments: Any, **keywords: Any) -> Any:
    """The hyperbolic tangent of each element.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_trunc(*arguments: Any, **keywords: Any) -> Any:
    """Each element rounded toward zero.

    It is applied to each item of lists of tensors.
    """

def _foreach_trunc_(*arguments: Any, **keywords: Any) -> Any:
    """Each element rounded toward zero.

    This form writes the result to its first argument.

    It is applied to each item of lists of tensors.
    """

def _foreach_zero_(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]:
    """`zero_` on each tensor in a list.

    With `out`, the result is written to that tensor.
    """

def _int_mm(input: Tensor, mat2: Tensor, *, out: Any = None) -> Tensor:
    """The product of two int8 matrices, in int32.

    With `out`, the result is written to that tensor.
    """

def _scaled_mm(
    input: Tensor,
    mat2: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    scale_result: Tensor | None = None,
    out_dtype: DType | None = None,
    use_fast_accum: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The product of two float8 matrices, times a scale for each, or for each row and column.

    With `out`, the result is written to that tensor.
    """

def _weight_int4pack_mm(
    input: Tensor,
    mat2: Tensor,
    qGroupSize: builtins.int,
    qScaleAndZeros: Tensor,
    *,
    out: Any = None,
) -> Tensor:
    """`x` times the transpose of a packed weight, whose values are `(q - 8) * scale + zero`.

    With `out`, the result is written to that tensor.
    """

def _weight_int8pack_mm(input: Tensor, mat2: Tensor, scales: Tensor, *, out: Any = None) -> Tensor:
    """`x` times the transpose of an int8 weight that has a scale for each of its rows.

    With `out`, the result is written to that tensor.
    """

def abs(input: Tensor, *, out: Any = None) -> Tensor:
    """The magnitude of each element, which is real for a complex one.

    With `out`, the result is written to that tensor.
    """

def absolute(input: Tensor, *, out: Any = None) -> Tensor:
    """The magnitude of each element, which is real for a complex one.

    With `out`, the result is written to that tensor.
    """

def acos(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse cosine of each element, in radians.

    With `out`, the result is written to that tensor.
    """

def acosh(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse hyperbolic cosine of each element.

    With `out`, the result is written to that tensor.
    """

def add(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`input + alpha * other`, element by element. `alpha` defaults to 1.

    With `out`, the result is written to that tensor.
    """

def addbmm(
    input: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`beta * input + alpha * (batch1 @ batch2).sum(0)`, for two batches of matrices.

    With `out`, the result is written to that tensor.
    """

def addcdiv(
    input: Tensor,
    tensor1: Tensor,
    tensor2: Tensor,
    value: Tensor | builtins.complex = 1,
    *,
    out: Any = None,
) -> Tensor:
    """`input + value * tensor1 / tensor2`, element by element.

    With `out`, the result is written to that tensor.
    """

def addcmul(
    input: Tensor,
    tensor1: Tensor,
    tensor2: Tensor,
    value: Tensor | builtins.complex = 1,
    *,
    out: Any = None,
) -> Tensor:
    """`input + value * tensor1 * tensor2`, element by element.

    With `out`, the result is written to that tensor.
    """

def addmm(
    input: Tensor,
    mat1: Tensor,
    mat2: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`. Both factors default to 1.

    With `out`, the result is written to that tensor.
    """

def addmv(
    input: Tensor,
    mat: Tensor,
    vec: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`beta * input + alpha * (mat @ vec)`. Both factors default to 1.

    With `out`, the result is written to that tensor.
    """

def addr(
    input: Tensor,
    vec1: Tensor,
    vec2: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`. Both factors default to 1.

    With `out`, the result is written to that tensor.
    """

def adjoint(input: Tensor, *, out: Any = None) -> Tensor:
    """The conjugate transpose of the last two dimensions. See `conj` for its writes.

    With `out`, the result is written to that tensor.
    """

def all(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """Whether all of the elements are nonzero, over `dim` or over the whole tensor.

    With `out`, the result is written to that tensor.
    """

def allclose(
    input: Tensor,
    other: Tensor,
    rtol: builtins.float = 1e-05,
    atol: builtins.float = 1e-08,
    equal_nan: builtins.bool = False,
    *,
    out: Any = None,
) -> builtins.bool:
    """Whether `isclose` holds everywhere. The answer is a Python bool, so it is a host read.

    With `out`, the result is written to that tensor.
    """

def amax(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = ...,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The maximum over `dim`, or of all elements. Ties share the gradient.

    With `out`, the result is written to that tensor.
    """

def amin(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = ...,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The minimum over `dim`, or of all elements. Ties share the gradient.

    With `out`, the result is written to that tensor.
    """

def aminmax(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Any:
    """The minimum and the maximum along `dim`, or of all elements.

    With `out`, the result is written to that tensor.
    """

def angle(input: Tensor, *, out: Any = None) -> Tensor:
    """The phase of each element, in radians.

    With `out`, the result is written to that tensor.
    """

def any(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """Whether any of the elements are nonzero, over `dim` or over the whole tensor.

    With `out`, the result is written to that tensor.
    """

def arange(
    start: Any = None,
    end: Any = None,
    step: Any = 1,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """The numbers from `start`, or 0, up to but excluding `end`, `step` apart."""

def arccos(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse cosine of each element, in radians.

    With `out`, the result is written to that tensor.
    """

def arccosh(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse hyperbolic cosine of each element.

    With `out`, the result is written to that tensor.
    """

def arcsin(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse sine of each element, in radians.

    With `out`, the result is written to that tensor.
    """

def arcsinh(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse hyperbolic sine of each element.

    With `out`, the result is written to that tensor.
    """

def arctan(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse tangent of each element, in radians.

    With `out`, the result is written to that tensor.
    """

def arctan2(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The angle of each point `(other, input)`, in radians from -pi to pi.

    With `out`, the result is written to that tensor.
    """

def arctanh(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse hyperbolic tangent of each element.

    With `out`, the result is written to that tensor.
    """

def argmax(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The index of the first maximum along `dim`, or in the flattened tensor.

    With `out`, the result is written to that tensor.
    """

def argmin(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The index of the first minimum along `dim`, or in the flattened tensor.

    With `out`, the result is written to that tensor.
    """

def argsort(
    input: Tensor,
    dim: builtins.int = -1,
    descending: builtins.bool = False,
    *,
    stable: builtins.bool = False,
    out: Any = None,
) -> Tensor:
    """The indices that would sort the tensor along `dim`. The sort is always stable.

    With `out`, the result is written to that tensor.
    """

def argwhere(input: Tensor, *, out: Any = None) -> Tensor:
    """A row of indices for each nonzero element. Their number is data, so it is read.

    With `out`, the result is written to that tensor.
    """

def as_strided(
    input: Tensor,
    size: Sequence[builtins.int],
    stride: Sequence[builtins.int],
    storage_offset: builtins.int | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """A view of the tensor's storage with the given sizes, strides and offset.

    With `out`, the result is written to that tensor.
    """

def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: Sequence[builtins.int],
    stride: Sequence[builtins.int],
    storage_offset: builtins.int | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with `src` written to the view that `as_strided` would give.

    With `out`, the result is written to that tensor.
    """

def as_tensor(
    data: Any, dtype: DType | None = None, device: Any = None, *, out: Any = None
) -> Tensor:
    """`data` as a tensor. It shares memory with a NumPy array, unless that must be converted.

    With `out`, the result is written to that tensor.
    """

def asarray(
    obj: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    copy: builtins.bool | None = None,
    requires_grad: builtins.bool | None = None,
    out: Any = None,
) -> Tensor:
    """`obj` as a tensor. Only a tensor or a NumPy array can do without a copy.

    With `out`, the result is written to that tensor.
    """

def asin(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse sine of each element, in radians.

    With `out`, the result is written to that tensor.
    """

def asinh(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse hyperbolic sine of each element.

    With `out`, the result is written to that tensor.
    """

def atan(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse tangent of each element, in radians.

    With `out`, the result is written to that tensor.
    """

def atan2(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The angle of each point `(other, input)`, in radians from -pi to pi.

    With `out`, the result is written to that tensor.
    """

def atanh(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse hyperbolic tangent of each element.

    With `out`, the result is written to that tensor.
    """

def atleast_1d(*tensors: Any, out: Any = None) -> Any:
    """Each tensor, with dimensions of size 1 added until it has at least 1.

    With `out`, the result is written to that tensor.
    """

def atleast_2d(*tensors: Any, out: Any = None) -> Any:
    """Each tensor, with dimensions of size 1 added until it has at least 2.

    With `out`, the result is written to that tensor.
    """

def atleast_3d(*tensors: Any, out: Any = None) -> Any:
    """Each tensor, with dimensions of size 1 added until it has at least 3.

    With `out`, the result is written to that tensor.
    """

def baddbmm(
    input: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`beta * input + alpha * (batch1 @ batch2)`, for two batches of matrices.

    With `out`, the result is written to that tensor.
    """

def bartlett_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor:
    """A triangular window of `window_length` points."""

def bernoulli(
    input: Tensor, p: builtins.float | None = None, *, generator: Any = None, out: Any = None
) -> Tensor:
    """Draw ones and zeros, with the input's elements or `p` as the probability of a 1.

    With `out`, the result is written to that tensor.
    """

bfloat16: DType

def bincount(
    input: Tensor, weights: Tensor | None = None, minlength: builtins.int = 0, *, out: Any = None
) -> Tensor:
    """How often each integer from 0 up occurs, or the sum of its `weights`.

    The largest is read on the host, unless it is known to lie below `minlength`.

    With `out`, the result is written to that tensor.
    """

def binomial(
    count: Tensor, prob: Tensor, generator: Generator | None = None, *, out: Any = None
) -> Tensor:
    """Draw how many of `count` trials succeed, each with the probability `prob`.

    With `out`, the result is written to that tensor.
    """

def bitwise_and(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input & other`, for integers or bools.

    With `out`, the result is written to that tensor.
    """

def bitwise_left_shift(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input << other`, for integers.

    With `out`, the result is written to that tensor.
    """

def bitwise_not(input: Tensor, *, out: Any = None) -> Tensor:
    """`~input`, for integers or bools.

    With `out`, the result is written to that tensor.
    """

def bitwise_or(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input | other`, for integers or bools.

    With `out`, the result is written to that tensor.
    """

def bitwise_right_shift(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input >> other`, for integers. A signed one keeps its sign.

    With `out`, the result is written to that tensor.
    """

def bitwise_xor(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input ^ other`, for integers or bools.

    With `out`, the result is written to that tensor.
    """

def blackman_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor:
    """A Blackman window of `window_length` points: a constant and two cosines."""

def block_diag(*tensors: Tensor, out: Any = None) -> Tensor:
    """The matrix with the tensors as blocks along its diagonal, and zeros elsewhere.

    With `out`, the result is written to that tensor.
    """

def bmm(input: Tensor, mat2: Tensor, *, out: Any = None) -> Tensor:
    """The matrix products of two 3-d batches of one length.

    With `out`, the result is written to that tensor.
    """

bool: DType

def broadcast_shapes(*sizes: Sequence[builtins.int] | builtins.int, out: Any = None) -> Size:
    """The shape that the given shapes broadcast to.

    With `out`, the result is written to that tensor.
    """

def broadcast_tensors(*tensors: Any, out: Any = None) -> tuple[Tensor, ...]:
    """The tensors, each expanded to the shape that all of them broadcast to.

    With `out`, the result is written to that tensor.
    """

def broadcast_to(input: Tensor, size: Sequence[builtins.int], *, out: Any = None) -> Tensor:
    """A view of shape `size` that repeats elements without copying them.

    With `out`, the result is written to that tensor.
    """

def bucketize(
    input: Tensor | builtins.complex,
    boundaries: Tensor,
    out_int32: builtins.bool = False,
    right: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The bucket that each element falls in, given the rising `boundaries` between them.

    With `out`, the result is written to that tensor.
    """

def can_cast(from_: DType, to: DType, *, out: Any = None) -> builtins.bool:
    """Whether a result of dtype `from_` may be stored in a tensor of dtype `to`.

    With `out`, the result is written to that tensor.
    """

def cat(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The tensors joined end to end along `dim`.

    With `out`, the result is written to that tensor.
    """

def cdist(
    x1: Tensor,
    x2: Tensor,
    p: builtins.float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
    *,
    out: Any = None,
) -> Tensor:
    """The `p`-norm distance from each row of `x1` to each row of `x2`.

    With `out`, the result is written to that tensor.
    """

cdouble: DType

def ceil(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element rounded up to a whole number.

    With `out`, the result is written to that tensor.
    """

def celu(input: Tensor, alpha: Tensor | builtins.complex = 1.0, *, out: Any = None) -> Tensor:
    """Each positive element as it is, and `alpha * (exp(x / alpha) - 1)` for the others.

    With `out`, the result is written to that tensor.
    """

cfloat: DType

def channel_shuffle(input: Tensor, groups: builtins.int, *, out: Any = None) -> Tensor:
    """Cut the channels into `groups` runs, and interleave those.

    With `out`, the result is written to that tensor.
    """

def cholesky(input: Tensor, upper: builtins.bool = False, *, out: Any = None) -> Tensor:
    """The lower triangular `L` with `L @ L.mH == input`, or `L.mH` if `upper`.

    A matrix that is not positive-definite raises `LinAlgError`.

    With `out`, the result is written to that tensor.
    """

def cholesky_inverse(input: Tensor, upper: builtins.bool = False, *, out: Any = None) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is the input.

    With `out`, the result is written to that tensor.
    """

def cholesky_solve(
    input: Tensor, input2: Tensor, upper: builtins.bool = False, *, out: Any = None
) -> Tensor:
    """Solve `A @ X = input`, given the Cholesky factor `input2` of `A`.

    With `out`, the result is written to that tensor.
    """

def chunk(
    input: Tensor, chunks: builtins.int, dim: builtins.int = 0, *, out: Any = None
) -> tuple[Tensor, ...]:
    """Views of at most `chunks` pieces along `dim`, of one size but for the last.

    With `out`, the result is written to that tensor.
    """

def clamp(
    input: Tensor,
    min: Tensor | builtins.complex | None = None,
    max: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """Each element raised to at least `min`, then lowered to at most `max`.

    With `out`, the result is written to that tensor.
    """

def clamp_max(input: Tensor, max: Tensor | builtins.complex, *, out: Any = None) -> Tensor:
    """Each element lowered to at most `max`.

    With `out`, the result is written to that tensor.
    """

def clamp_min(input: Tensor, min: Tensor | builtins.complex, *, out: Any = None) -> Tensor:
    """Each element raised to at least `min`.

    With `out`, the result is written to that tensor.
    """

def clip(
    input: Tensor,
    min: Tensor | builtins.complex | None = None,
    max: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """Each element raised to at least `min`, then lowered to at most `max`.

    With `out`, the result is written to that tensor.
    """

def clone(input: Tensor, *, out: Any = None) -> Tensor:
    """A copy with memory of its own. Gradients flow through it.

    With `out`, the result is written to that tensor.
    """

def column_stack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the second dimension, with vectors as columns.

    With `out`, the result is written to that tensor.
    """

def complex(real: Tensor, imag: Tensor, *, out: Any = None) -> Tensor:
    """The complex tensor `real + imag * 1j`.

    With `out`, the result is written to that tensor.
    """

complex128: DType
complex64: DType

def concat(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The tensors joined end to end along `dim`.

    With `out`, the result is written to that tensor.
    """

def concatenate(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The tensors joined end to end along `dim`.

    With `out`, the result is written to that tensor.
    """

def conj(input: Tensor, *, out: Any = None) -> Tensor:
    """The complex conjugate. That of a complex tensor is a copy, where PyTorch has a view.

    So it raises if it is written to, or used after a write to `input`. `conj_physical` does not.

    With `out`, the result is written to that tensor.
    """

def conj_physical(input: Tensor, *, out: Any = None) -> Tensor:
    """The complex conjugate, as a tensor of its own. A real tensor is returned as it is.

    With `out`, the result is written to that tensor.
    """

def constant_pad_nd(
    input: Tensor,
    pad: Sequence[builtins.int] | builtins.int,
    value: Tensor | builtins.complex = 0,
    *,
    out: Any = None,
) -> Tensor:
    """Pad with `value`, by (before, after) pairs from the last dimension; negative ones crop.

    With `out`, the result is written to that tensor.
    """

def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[builtins.int] | builtins.int = 1,
    padding: Sequence[builtins.int] | builtins.int | str = 0,
    dilation: Sequence[builtins.int] | builtins.int = 1,
    groups: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """Slide the filters `weight`, `[out, in / groups, *kernel]`, over `[batch, in, *space]`.

    With `out`, the result is written to that tensor.
    """

def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[builtins.int] | builtins.int = 1,
    padding: Sequence[builtins.int] | builtins.int | str = 0,
    dilation: Sequence[builtins.int] | builtins.int = 1,
    groups: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """Slide the filters `weight`, `[out, in / groups, *kernel]`, over `[batch, in, *space]`.

    With `out`, the result is written to that tensor.
    """

def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[builtins.int] | builtins.int = 1,
    padding: Sequence[builtins.int] | builtins.int | str = 0,
    dilation: Sequence[builtins.int] | builtins.int = 1,
    groups: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """Slide the filters `weight`, `[out, in / groups, *kernel]`, over `[batch, in, *space]`.

    With `out`, the result is written to that tensor.
    """

def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[builtins.int] | builtins.int = 1,
    padding: Sequence[builtins.int] | builtins.int = 0,
    output_padding: Sequence[builtins.int] | builtins.int = 0,
    groups: builtins.int = 1,
    dilation: Sequence[builtins.int] | builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """A convolution's adjoint, which upsamples. `weight` is `[in, out / groups, *kernel]`.

    With `out`, the result is written to that tensor.
    """

def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[builtins.int] | builtins.int = 1,
    padding: Sequence[builtins.int] | builtins.int = 0,
    output_padding: Sequence[builtins.int] | builtins.int = 0,
    groups: builtins.int = 1,
    dilation: Sequence[builtins.int] | builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """A convolution's adjoint, which upsamples. `weight` is `[in, out / groups, *kernel]`.

    With `out`, the result is written to that tensor.
    """

def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[builtins.int] | builtins.int = 1,
    padding: Sequence[builtins.int] | builtins.int = 0,
    output_padding: Sequence[builtins.int] | builtins.int = 0,
    groups: builtins.int = 1,
    dilation: Sequence[builtins.int] | builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """A convolution's adjoint, which upsamples. `weight` is `[in, out / groups, *kernel]`.

    With `out`, the result is written to that tensor.
    """

def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[builtins.int] | builtins.int,
    padding: Sequence[builtins.int] | builtins.int,
    dilation: Sequence[builtins.int] | builtins.int,
    transposed: builtins.bool,
    output_padding: Sequence[builtins.int] | builtins.int,
    groups: builtins.int,
    *,
    out: Any = None,
) -> Tensor:
    """A plain or transposed convolution, in as many dimensions as `weight` implies.

    With `out`, the result is written to that tensor.
    """

def copysign(input: Tensor, other: Tensor | builtins.complex, *, out: Any = None) -> Tensor:
    """The magnitudes of the input with the signs of `other`.

    With `out`, the result is written to that tensor.
    """

def cos(input: Tensor, *, out: Any = None) -> Tensor:
    """The cosine of each element, which is in radians.

    With `out`, the result is written to that tensor.
    """

def cosh(input: Tensor, *, out: Any = None) -> Tensor:
    """The hyperbolic cosine of each element.

    With `out`, the result is written to that tensor.
    """

def cosine_similarity(
    x1: Tensor, x2: Tensor, dim: builtins.int = 1, eps: builtins.float = 1e-08, *, out: Any = None
) -> Tensor:
    """The cosine of the angle between the vectors along `dim`. No length counts below `eps`.

    With `out`, the result is written to that tensor.
    """

def count_nonzero(
    input: Tensor, dim: Sequence[builtins.int] | builtins.int | None = None, *, out: Any = None
) -> Tensor:
    """How many elements are not zero, over `dim` or in the whole tensor.

    With `out`, the result is written to that tensor.
    """

def cross(
    input: Tensor, other: Tensor, dim: builtins.int | None = None, *, out: Any = None
) -> Tensor:
    """The cross products along `dim`, by default the first dimension of size 3.

    With `out`, the result is written to that tensor.
    """

def cummax(input: Tensor, dim: builtins.int, *, out: Any = None) -> Any:
    """The running maximum along `dim`, and the last index at which it was seen.

    With `out`, the result is written to that tensor.
    """

def cummin(input: Tensor, dim: builtins.int, *, out: Any = None) -> Any:
    """The running minimum along `dim`, and the last index at which it was seen.

    With `out`, the result is written to that tensor.
    """

def cumprod(
    input: Tensor, dim: builtins.int, dtype: DType | None = None, *, out: Any = None
) -> Tensor:
    """The running product along `dim`.

    With `out`, the result is written to that tensor.
    """

def cumsum(
    input: Tensor, dim: builtins.int, dtype: DType | None = None, *, out: Any = None
) -> Tensor:
    """The running sum along `dim`.

    With `out`, the result is written to that tensor.
    """

default_generator: Generator

def deg2rad(input: Tensor, *, out: Any = None) -> Tensor:
    """Angles in degrees, converted to radians.

    With `out`, the result is written to that tensor.
    """

def det(input: Tensor, *, out: Any = None) -> Tensor:
    """The determinant of each square matrix.

    With `out`, the result is written to that tensor.
    """

def detach(input: Tensor, *, out: Any = None) -> Tensor:
    """A tensor that shares this one's memory, and that autograd does not track.

    With `out`, the result is written to that tensor.
    """

def diag(input: Tensor, diagonal: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The matrix with a vector on its `diagonal`, or a copy of that diagonal of a matrix.

    With `out`, the result is written to that tensor.
    """

def diag_embed(
    input: Tensor,
    offset: builtins.int = 0,
    dim1: builtins.int = -2,
    dim2: builtins.int = -1,
    *,
    out: Any = None,
) -> Tensor:
    """Matrices with the input's last dimension on the diagonal `offset`, and zeros elsewhere.

    With `out`, the result is written to that tensor.
    """

def diagflat(input: Tensor, offset: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The matrix with all the input's elements on the diagonal `offset`.

    With `out`, the result is written to that tensor.
    """

def diagonal(
    input: Tensor,
    offset: builtins.int = 0,
    dim1: builtins.int = 0,
    dim2: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """A view in which the diagonal `offset` of `dim1` and `dim2` is the last dimension.

    With `out`, the result is written to that tensor.
    """

def diagonal_scatter(
    input: Tensor,
    src: Tensor,
    offset: builtins.int = 0,
    dim1: builtins.int = 0,
    dim2: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with the diagonal `offset` of `dim1` and `dim2` replaced by `src`.

    With `out`, the result is written to that tensor.
    """

def diff(
    input: Tensor,
    n: builtins.int = 1,
    dim: builtins.int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The differences of neighbours along `dim`, taken `n` times.

    With `out`, the result is written to that tensor.
    """

def digamma(input: Tensor, *, out: Any = None) -> Tensor:
    """The derivative of `lgamma` at each element.

    With `out`, the result is written to that tensor.
    """

def dist(input: Tensor, other: Tensor, p: builtins.float = 2, *, out: Any = None) -> Tensor:
    """The `p`-norm of `input - other`.

    With `out`, the result is written to that tensor.
    """

def div(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    rounding_mode: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc".

    With `out`, the result is written to that tensor.
    """

def divide(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    rounding_mode: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc".

    With `out`, the result is written to that tensor.
    """

def dot(input: Tensor, tensor: Tensor, *, out: Any = None) -> Tensor:
    """The sum of the products of two vectors' elements, without conjugation.

    With `out`, the result is written to that tensor.
    """

double: DType

def dsplit(input: Tensor, indices_or_sections: Any, *, out: Any = None) -> tuple[Tensor, ...]:
    """`tensor_split` along the third dimension. A count must divide its size.

    With `out`, the result is written to that tensor.
    """

def dstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the third dimension, after `atleast_3d`.

    With `out`, the result is written to that tensor.
    """

e: builtins.float

def einsum(*arguments: Any, out: Any = None) -> Tensor:
    """A sum of products in Einstein's notation, such as `einsum("ij,jk->ik", a, b)`.

    It also takes the form `einsum(operand, sublist, ..., [output sublist])`.

    With `out`, the result is written to that tensor.
    """

def empty(
    *sizes: Any,
    size: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """A tensor that is meant to be overwritten. Unlike PyTorch's, it reads as zeros."""

def empty_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor:
    """`empty` with the size of `input`, and by default its dtype and device.

    With `out`, the result is written to that tensor.
    """

def empty_strided(
    size: Any,
    stride: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """`empty`, with the given strides."""

def eq(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input == other`.

    With `out`, the result is written to that tensor.
    """

def equal(input: Tensor, other: Tensor, *, out: Any = None) -> builtins.bool:
    """Whether the shapes and all elements are equal. The answer is a bool, so it is a host read.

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

def erfinv(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse of `erf` at each element.

    With `out`, the result is written to that tensor.
    """

def exp(input: Tensor, *, out: Any = None) -> Tensor:
    """`e` to the power of each element.

    With `out`, the result is written to that tensor.
    """

def exp2(input: Tensor, *, out: Any = None) -> Tensor:
    """2 to the power of each element.

    With `out`, the result is written to that tensor.
    """

def expm1(input: Tensor, *, out: Any = None) -> Tensor:
    """`exp(x) - 1` for each element, accurate near zero.

    With `out`, the result is written to that tensor.
    """

def eye(
    n: builtins.int,
    m: builtins.int | None = None,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """An `n` by `m` matrix with ones on the diagonal and zeros elsewhere; square without `m`."""

def fix(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element rounded toward zero.

    With `out`, the result is written to that tensor.
    """

def flatten(
    input: Tensor, start_dim: builtins.int = 0, end_dim: builtins.int = -1, *, out: Any = None
) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim` into one, as a view if possible.

    With `out`, the result is written to that tensor.
    """

def flip(
    input: Tensor,
    *listed: Any,
    dims: Sequence[builtins.int] | builtins.int | None = None,
    out: Any = None,
) -> Tensor:
    """A copy with the order reversed along each of `dims`.

    With `out`, the result is written to that tensor.
    """

def fliplr(input: Tensor, *, out: Any = None) -> Tensor:
    """A copy with the second dimension reversed.

    With `out`, the result is written to that tensor.
    """

def flipud(input: Tensor, *, out: Any = None) -> Tensor:
    """A copy with the first dimension reversed.

    With `out`, the result is written to that tensor.
    """

float: DType
float16: DType
float32: DType
float64: DType
float8_e4m3fn: DType
float8_e4m3fnuz: DType
float8_e5m2: DType
float8_e5m2fnuz: DType
float8_e8m0fnu: DType

def float_power(input: Any, exponent: Any, *, out: Any = None) -> Tensor:
    """`input ** exponent`, computed in float64 or complex128.

    With `out`, the result is written to that tensor.
    """

def floor(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element rounded down to a whole number.

    With `out`, the result is written to that tensor.
    """

def floor_divide(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input / other`, rounded down. Integers cannot be divided by zero.

    With `out`, the result is written to that tensor.
    """

def fmax(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The larger of each pair of elements. A NaN loses to a number.

    With `out`, the result is written to that tensor.
    """

def fmin(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The smaller of each pair of elements. A NaN loses to a number.

    With `out`, the result is written to that tensor.
    """

def fmod(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """What is left after dividing by `other`, with the sign of the input.

    With `out`, the result is written to that tensor.
    """

def frac(input: Tensor, *, out: Any = None) -> Tensor:
    """What is left of each element after `trunc`; it keeps the sign.

    With `out`, the result is written to that tensor.
    """

def frexp(input: Tensor, *, out: Any = None) -> Any:
    """Each element as `mantissa * 2 ** exponent`, the mantissa's magnitude in [0.5, 1) or 0.

    With `out`, the result is written to that tensor.
    """

def from_dlpack(ext_tensor: Any, *, device: Any = None, out: Any = None) -> Tensor:
    """A tensor that shares memory with a DLPack exporter.

    Of memory that NumPy cannot address or has no dtype for, it is a copy that refuses writes.

    With `out`, the result is written to that tensor.
    """

def from_jax(array: Any, *, out: Any = None) -> Tensor:
    """A tensor with the values of a JAX array, on the same hardware. On a CPU it is no copy.

    With `out`, the result is written to that tensor.
    """

def from_numpy(ndarray: numpy.ndarray, *, out: Any = None) -> Tensor:
    """A tensor that shares memory with the array: a write to either shows in the other.

    With `out`, the result is written to that tensor.
    """

def full(
    size: Any,
    fill_value: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """A tensor of the given size, filled with `fill_value`."""

def full_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor:
    """`full` with the size of `input`, and by default its dtype and device.

    With `out`, the result is written to that tensor.
    """

def gather(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    sparse_grad: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """For each element of `index`, the input's element at that position along `dim`.

    With `out`, the result is written to that tensor.
    """

def gcd(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The greatest common divisor of each pair of integers.

    With `out`, the result is written to that tensor.
    """

def ge(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input >= other`.

    With `out`, the result is written to that tensor.
    """

def geqrf(input: Tensor, *, out: Any = None) -> Any:
    """The QR factorisation in LAPACK's form: `R` packed with reflectors, and their scales.

    With `out`, the result is written to that tensor.
    """

def ger(input: Tensor, vec2: Tensor, *, out: Any = None) -> Tensor:
    """The matrix of each element of one vector times each of another.

    With `out`, the result is written to that tensor.
    """

def get_default_dtype(*, out: Any = None) -> DType:
    """The floating dtype that Python floats and the factories get by default.

    With `out`, the result is written to that tensor.
    """

def get_rng_state(*, out: Any = None) -> Tensor:
    """The default generator's state as a uint8 tensor.

    With `out`, the result is written to that tensor.
    """

def greater(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input > other`.

    With `out`, the result is written to that tensor.
    """

def greater_equal(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input >= other`.

    With `out`, the result is written to that tensor.
    """

def gt(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input > other`.

    With `out`, the result is written to that tensor.
    """

half: DType

def hamming_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor:
    """A Hamming window of `window_length` points: `alpha` less `beta` times a cosine."""

def hann_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor:
    """A Hann window of `window_length` points: one period of a raised cosine."""

def hardshrink(input: Tensor, lambd: Tensor | builtins.complex = 0.5, *, out: Any = None) -> Tensor:
    """Each element, or 0 where its magnitude is at most `lambd`.

    With `out`, the result is written to that tensor.
    """

def hash_tensor(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = ...,
    keepdim: builtins.bool = False,
    mode: builtins.int = 0,
    *,
    out: Any = None,
) -> Tensor:
    """The exclusive or over `dim` of the elements' bits, each widened to 64.

    With `out`, the result is written to that tensor.
    """

def heaviside(input: Tensor, values: Tensor, *, out: Any = None) -> Tensor:
    """0 where the input is negative, 1 where it is positive, and `values` where it is zero.

    With `out`, the result is written to that tensor.
    """

def histc(
    input: Tensor,
    bins: builtins.int = 100,
    min: Tensor | builtins.complex = 0,
    max: Tensor | builtins.complex = 0,
    *,
    out: Any = None,
) -> Tensor:
    """Count the elements in `bins` equal bins from `min` to `max`.

    If those are equal, the data's range is used. Elements outside it, and NaN, are ignored.

    With `out`, the result is written to that tensor.
    """

def histogram(
    input: Tensor, bins: Tensor | builtins.int = 100, *, out: Any = None, **options: Any
) -> Any:
    """The counts and the edges of `bins`, which is a number of bins or a tensor of edges.

    The options are `weight`, `density` and, with a number of bins, `range`.

    With `out`, the result is written to that tensor.
    """

def hsplit(input: Tensor, indices_or_sections: Any, *, out: Any = None) -> tuple[Tensor, ...]:
    """`tensor_split` along the second dimension, or a vector's only one. A count must divide it.

    With `out`, the result is written to that tensor.
    """

def hstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the second dimension, or end to end if they are vectors.

    With `out`, the result is written to that tensor.
    """

def hypot(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """`sqrt(input ** 2 + other ** 2)`, computed so that the squares do not overflow.

    With `out`, the result is written to that tensor.
    """

def i0(input: Tensor, *, out: Any = None) -> Tensor:
    """The modified Bessel function I of order 0 at each element.

    With `out`, the result is written to that tensor.
    """

def igamma(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The regularised lower incomplete gamma function, of shape `input` up to `other`.

    With `out`, the result is written to that tensor.
    """

def igammac(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The regularised upper incomplete gamma function: `1 - igamma(input, other)`.

    With `out`, the result is written to that tensor.
    """

def imag(input: Tensor, *, out: Any = None) -> Tensor:
    """A view of the imaginary parts of a complex tensor.

    With `out`, the result is written to that tensor.
    """

def index_add(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    source: Tensor,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with `alpha * source` added to the slices along `dim` at `index`.

    With `out`, the result is written to that tensor.
    """

def index_copy(
    input: Tensor, dim: builtins.int, index: Tensor, source: Tensor, *, out: Any = None
) -> Tensor:
    """A copy with the slices along `dim` at `index` replaced by those of `source`.

    With `out`, the result is written to that tensor.
    """

def index_fill(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    value: Tensor | builtins.complex,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with the slices along `dim` at `index` set to `value`.

    With `out`, the result is written to that tensor.
    """

def index_put(
    input: Tensor,
    indices: Sequence[Tensor | None],
    values: Tensor,
    accumulate: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with `values` written at `indices`, or added there if `accumulate` is set.

    With `out`, the result is written to that tensor.
    """

def index_reduce(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    include_self: builtins.bool = True,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with `source` combined into the slices along `dim` at `index`, by `reduce`.

    With `out`, the result is written to that tensor.
    """

def index_select(input: Tensor, dim: builtins.int, index: Tensor, *, out: Any = None) -> Tensor:
    """The slices along `dim` at the positions in `index`, as a new tensor.

    With `out`, the result is written to that tensor.
    """

inf: builtins.float

def initial_seed(*, out: Any = None) -> builtins.int:
    """The seed that the default generator last started from.

    With `out`, the result is written to that tensor.
    """

def inner(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The dot products along the last dimensions, for every pair of leading positions.

    With `out`, the result is written to that tensor.
    """

int: DType
int16: DType
int32: DType
int64: DType
int8: DType

def inverse(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse of each matrix. A singular one raises `LinAlgError`.

    With `out`, the result is written to that tensor.
    """

def is_complex(input: Tensor, *, out: Any = None) -> builtins.bool:
    """Whether the tensor's dtype is a complex one.

    With `out`, the result is written to that tensor.
    """

def is_conj(input: Tensor, *, out: Any = None) -> builtins.bool:
    """Always False: unlike in PyTorch, no conjugation or negation is ever pending.

    With `out`, the result is written to that tensor.
    """

def is_floating_point(input: Tensor, *, out: Any = None) -> builtins.bool:
    """Whether the tensor's dtype is a real floating one.

    With `out`, the result is written to that tensor.
    """

def is_neg(input: Tensor, *, out: Any = None) -> builtins.bool:
    """Always False: unlike in PyTorch, no conjugation or negation is ever pending.

    With `out`, the result is written to that tensor.
    """

def is_tensor(obj: Any, *, out: Any = None) -> builtins.bool:
    """Whether `obj` is a `lazytensor.Tensor`.

    With `out`, the result is written to that tensor.
    """

def isclose(
    input: Tensor,
    other: Tensor,
    rtol: Tensor | builtins.complex = 1e-05,
    atol: Tensor | builtins.complex = 1e-08,
    equal_nan: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """True where `abs(input - other) <= atol + rtol * abs(other)`.

    With `out`, the result is written to that tensor.
    """

def isfinite(input: Tensor, *, out: Any = None) -> Tensor:
    """True where an element is neither infinite nor NaN.

    With `out`, the result is written to that tensor.
    """

def isin(
    elements: Tensor | builtins.complex,
    test_elements: Tensor | builtins.complex,
    assume_unique: builtins.bool = False,
    invert: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """True for each of `elements` that occurs among `test_elements`.

    With `out`, the result is written to that tensor.
    """

def isinf(input: Tensor, *, out: Any = None) -> Tensor:
    """True where an element is an infinity of either sign.

    With `out`, the result is written to that tensor.
    """

def isnan(input: Tensor, *, out: Any = None) -> Tensor:
    """True where an element is NaN.

    With `out`, the result is written to that tensor.
    """

def isneginf(input: Tensor, *, out: Any = None) -> Tensor:
    """True where an element is `-inf`.

    With `out`, the result is written to that tensor.
    """

def isposinf(input: Tensor, *, out: Any = None) -> Tensor:
    """True where an element is `inf`.

    With `out`, the result is written to that tensor.
    """

def isreal(input: Tensor, *, out: Any = None) -> Tensor:
    """True where an element has no imaginary part.

    With `out`, the result is written to that tensor.
    """

def kaiser_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor:
    """A Kaiser window of `window_length` points, which a larger `beta` narrows."""

def kron(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The Kronecker product: a block `x * other` for each element `x` of the input.

    With `out`, the result is written to that tensor.
    """

def kthvalue(
    input: Tensor,
    k: builtins.int,
    dim: builtins.int = -1,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Any:
    """The `k`-th smallest value along `dim`, counted from 1, and its index.

    With `out`, the result is written to that tensor.
    """

def lcm(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The least common multiple of each pair of integers.

    With `out`, the result is written to that tensor.
    """

def ldexp(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """`input * 2 ** other`, element by element.

    With `out`, the result is written to that tensor.
    """

def le(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input <= other`.

    With `out`, the result is written to that tensor.
    """

def lerp(
    input: Tensor, end: Tensor, weight: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input + weight * (end - input)`, element by element.

    With `out`, the result is written to that tensor.
    """

def less(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input < other`.

    With `out`, the result is written to that tensor.
    """

def less_equal(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input <= other`.

    With `out`, the result is written to that tensor.
    """

def lgamma(input: Tensor, *, out: Any = None) -> Tensor:
    """The logarithm of the gamma function's magnitude at each element.

    With `out`, the result is written to that tensor.
    """

def linspace(
    start: Any,
    end: Any,
    steps: builtins.int,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """`steps` evenly spaced numbers from `start` to `end`, both included."""

def log(input: Tensor, *, out: Any = None) -> Tensor:
    """The natural logarithm of each element.

    With `out`, the result is written to that tensor.
    """

def log10(input: Tensor, *, out: Any = None) -> Tensor:
    """The base-10 logarithm of each element.

    With `out`, the result is written to that tensor.
    """

def log1p(input: Tensor, *, out: Any = None) -> Tensor:
    """`log(1 + x)` for each element, accurate near zero.

    With `out`, the result is written to that tensor.
    """

def log2(input: Tensor, *, out: Any = None) -> Tensor:
    """The base-2 logarithm of each element.

    With `out`, the result is written to that tensor.
    """

def log_softmax(
    input: Tensor, dim: builtins.int, dtype: DType | None = None, *, out: Any = None
) -> Tensor:
    """The logarithm of `softmax` along `dim`, computed so that it does not underflow.

    With `out`, the result is written to that tensor.
    """

def logaddexp(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """`log(exp(input) + exp(other))`, computed so that it does not overflow.

    With `out`, the result is written to that tensor.
    """

def logaddexp2(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """`log2(2 ** input + 2 ** other)`, computed so that it does not overflow.

    With `out`, the result is written to that tensor.
    """

def logcumsumexp(input: Tensor, dim: builtins.int, *, out: Any = None) -> Tensor:
    """`log(cumsum(exp(input)))` along `dim`, computed so that it does not overflow.

    With `out`, the result is written to that tensor.
    """

def logdet(input: Tensor, *, out: Any = None) -> Tensor:
    """The logarithm of each determinant, or NaN where a real one is negative.

    With `out`, the result is written to that tensor.
    """

def logical_and(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """True where both operands are nonzero.

    With `out`, the result is written to that tensor.
    """

def logical_not(input: Tensor, *, out: Any = None) -> Tensor:
    """True where the input is zero.

    With `out`, the result is written to that tensor.
    """

def logical_or(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """True where either operand is nonzero.

    With `out`, the result is written to that tensor.
    """

def logical_xor(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """True where exactly one operand is nonzero.

    With `out`, the result is written to that tensor.
    """

def logit(
    input: Tensor, eps: Tensor | builtins.complex | None = None, *, out: Any = None
) -> Tensor:
    """`log(x / (1 - x))` for each element, first clamped to `[eps, 1 - eps]` if that is given.

    With `out`, the result is written to that tensor.
    """

def logspace(
    start: Any,
    end: Any,
    steps: builtins.int,
    base: builtins.float = 10.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """`base` to the power of each number of `linspace(start, end, steps)`."""

def logsumexp(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """`log(sum(exp(input)))` over `dim`, computed so that it does not overflow.

    With `out`, the result is written to that tensor.
    """

long: DType

def lt(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input < other`.

    With `out`, the result is written to that tensor.
    """

def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor, *, out: Any = None) -> Tensor:
    """Solve `A @ X = input`, given `linalg.lu_factor(A)`.

    With `out`, the result is written to that tensor.
    """

def lu_unpack(
    LU_data: Tensor,
    LU_pivots: Tensor,
    unpack_data: builtins.bool = True,
    unpack_pivots: builtins.bool = True,
    *,
    out: Any = None,
) -> Any:
    """The matrices `P`, `L` and `U`, from the packed factors and pivots of `lu_factor`.

    With `out`, the result is written to that tensor.
    """

def manual_seed(seed: builtins.int, *, out: Any = None) -> Generator:
    """Seed the default generator, and return it. The numbers are not PyTorch's for that seed.

    With `out`, the result is written to that tensor.
    """

def masked_fill(
    input: Tensor, mask: Tensor, value: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """A copy with `value` wherever `mask` is true.

    With `out`, the result is written to that tensor.
    """

def masked_scatter(input: Tensor, mask: Tensor, source: Tensor, *, out: Any = None) -> Tensor:
    """A copy whose places under `mask` take the elements of `source`, in order.

    With `out`, the result is written to that tensor.
    """

def masked_select(input: Tensor, mask: Tensor, *, out: Any = None) -> Tensor:
    """The elements where `mask` is true, as a vector. Their number is read on the host.

    With `out`, the result is written to that tensor.
    """

def matmul(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The product of vectors, matrices or batches of matrices. Batches broadcast.

    With `out`, the result is written to that tensor.
    """

def matrix_exp(input: Tensor, *, out: Any = None) -> Tensor:
    """The exponential of each square matrix. Half types are computed in float32.

    With `out`, the result is written to that tensor.
    """

def matrix_power(input: Tensor, n: builtins.int, *, out: Any = None) -> Tensor:
    """Each square matrix to the integer power `n`, which may be negative.

    With `out`, the result is written to that tensor.
    """

def max(
    input: Tensor,
    dim: Any = None,
    keepdim: builtins.bool = False,
    *,
    other: Tensor | None = None,
    out: Any = None,
) -> Any:
    """The maximum: of all elements, along `dim` with indices, or of two tensors.

    With `out`, the result is written to that tensor.
    """

def maximum(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """The larger of each pair of elements, or NaN if either is NaN.

    With `out`, the result is written to that tensor.
    """

def mean(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The average over `dim`, or of all elements.

    With `out`, the result is written to that tensor.
    """

def median(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Any:
    """The lower median: of all elements, or along `dim` with indices.

    With `out`, the result is written to that tensor.
    """

def meshgrid(*tensors: Any, indexing: str | None = None, out: Any = None) -> tuple[Tensor, ...]:
    """For each vector, its coordinate at every point of the grid that the vectors span.

    With `out`, the result is written to that tensor.
    """

def min(
    input: Tensor,
    dim: Any = None,
    keepdim: builtins.bool = False,
    *,
    other: Tensor | None = None,
    out: Any = None,
) -> Any:
    """The minimum: of all elements, along `dim` with indices, or of two tensors.

    With `out`, the result is written to that tensor.
    """

def minimum(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """The smaller of each pair of elements, or NaN if either is NaN.

    With `out`, the result is written to that tensor.
    """

def mm(input: Tensor, mat2: Tensor, *, out: Any = None) -> Tensor:
    """The product of two matrices.

    With `out`, the result is written to that tensor.
    """

def mode(
    input: Tensor, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: Any = None
) -> Any:
    """The smallest of the most frequent values along `dim`, and its last index.

    With `out`, the result is written to that tensor.
    """

def moveaxis(
    input: Tensor,
    source: Sequence[builtins.int] | builtins.int,
    destination: Sequence[builtins.int] | builtins.int,
    *,
    out: Any = None,
) -> Tensor:
    """A view with the dimensions `source` at `destination`, and the rest in their order.

    With `out`, the result is written to that tensor.
    """

def movedim(
    input: Tensor,
    source: Sequence[builtins.int] | builtins.int,
    destination: Sequence[builtins.int] | builtins.int,
    *,
    out: Any = None,
) -> Tensor:
    """A view with the dimensions `source` at `destination`, and the rest in their order.

    With `out`, the result is written to that tensor.
    """

def msort(input: Tensor, *, out: Any = None) -> Tensor:
    """The values sorted along the first dimension.

    With `out`, the result is written to that tensor.
    """

def mul(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input * other`, element by element.

    With `out`, the result is written to that tensor.
    """

def multinomial(
    input: Tensor,
    num_samples: builtins.int,
    replacement: builtins.bool = False,
    generator: Generator | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """Draw `num_samples` indices from each row of weights, which need not sum to 1.

    With `out`, the result is written to that tensor.
    """

def multiply(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input * other`, element by element.

    With `out`, the result is written to that tensor.
    """

def mv(input: Tensor, vec: Tensor, *, out: Any = None) -> Tensor:
    """The product of a matrix and a vector.

    With `out`, the result is written to that tensor.
    """

def mvlgamma(input: Tensor, p: builtins.int, *, out: Any = None) -> Tensor:
    """The logarithm of the `p`-dimensional gamma function at each element.

    With `out`, the result is written to that tensor.
    """

nan: builtins.float

def nan_to_num(
    input: Tensor,
    nan: Tensor | builtins.complex | None = None,
    posinf: Tensor | builtins.complex | None = None,
    neginf: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """Replace NaN and the infinities, by default with 0 and the dtype's finite extremes.

    With `out`, the result is written to that tensor.
    """

def nanmean(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
    out: Any = None,
) -> Tensor:
    """The average over `dim`, or of all elements, ignoring NaN.

    With `out`, the result is written to that tensor.
    """

def nanmedian(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Any:
    """The lower median, ignoring NaN: of all elements, or along `dim` with indices.

    With `out`, the result is written to that tensor.
    """

def nanquantile(
    input: Tensor,
    q: Tensor | builtins.float,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    interpolation: str = "linear",
    out: Any = None,
) -> Tensor:
    """The quantiles `q` along `dim`, or of all elements. NaN is ignored.

    With `out`, the result is written to that tensor.
    """

def nansum(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The sum over `dim`, or of all elements, with NaN counted as 0.

    With `out`, the result is written to that tensor.
    """

def narrow(
    input: Tensor, dim: builtins.int, start: builtins.int, length: builtins.int, *, out: Any = None
) -> Tensor:
    """A view of `length` slices along `dim`, from `start`.

    With `out`, the result is written to that tensor.
    """

def ne(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input != other`.

    With `out`, the result is written to that tensor.
    """

def neg(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element with its sign turned.

    With `out`, the result is written to that tensor.
    """

def negative(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element with its sign turned.

    With `out`, the result is written to that tensor.
    """

newaxis: None

def nextafter(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The float that follows each element in the direction of `other`.

    With `out`, the result is written to that tensor.
    """

def nonzero(input: Tensor, *, as_tuple: builtins.bool = False, out: Any = None) -> Any:
    """The indices of the nonzero elements: a row for each, or a tensor for each dimension.

    Their number is data, so it is read; `nonzero_static` needs no read.

    With `out`, the result is written to that tensor.
    """

def nonzero_static(
    input: Tensor, size: builtins.int, fill_value: builtins.int = -1, *, out: Any = None
) -> Tensor:
    """`nonzero`, cut or padded with `fill_value` to `size` rows, so it needs no read.

    With `out`, the result is written to that tensor.
    """

def norm(
    input: Tensor,
    p: builtins.float | str | None = "fro",
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The `p`-norm over `dim`, or of all elements.

    Unlike in `linalg.norm`, a numeric `p` means a vector norm over any number of dimensions.

    With `out`, the result is written to that tensor.
    """

def normal(
    mean: Any,
    std: Any = 1.0,
    size: Any = None,
    *,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Normal draws of the given `size`, or one for each element of a tensor `mean` or `std`."""

def not_equal(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """True where `input != other`.

    With `out`, the result is written to that tensor.
    """

def numel(input: Tensor, *, out: Any = None) -> builtins.int:
    """How many elements the tensor has.

    With `out`, the result is written to that tensor.
    """

def ones(
    *sizes: Any,
    size: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """A tensor of the given size, filled with 1."""

def ones_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor:
    """`ones` with the size of `input`, and by default its dtype and device.

    With `out`, the result is written to that tensor.
    """

def orgqr(input: Tensor, tau: Tensor, *, out: Any = None) -> Tensor:
    """The first columns of the `Q` that the reflectors from `geqrf` stand for.

    With `out`, the result is written to that tensor.
    """

def ormqr(
    input: Tensor,
    input2: Tensor,
    input3: Tensor,
    left: builtins.bool = True,
    transpose: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """Multiply `input3` by the `Q` whose reflectors and scales `geqrf` gave.

    With `out`, the result is written to that tensor.
    """

def outer(input: Tensor, vec2: Tensor, *, out: Any = None) -> Tensor:
    """The matrix of each element of one vector times each of another.

    With `out`, the result is written to that tensor.
    """

def pairwise_distance(
    x1: Tensor,
    x2: Tensor,
    p: builtins.float = 2.0,
    eps: builtins.float = 1e-06,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The `p`-norm of `x1 - x2 + eps` along the last dimension.

    With `out`, the result is written to that tensor.
    """

def pdist(input: Tensor, p: builtins.float = 2, *, out: Any = None) -> Tensor:
    """The `p`-norm distance of each pair of rows, in the order of the upper triangle.

    With `out`, the result is written to that tensor.
    """

def permute(
    input: Tensor, *order: Any, dims: Sequence[builtins.int] | None = None, out: Any = None
) -> Tensor:
    """A view with the dimensions in the given order.

    With `out`, the result is written to that tensor.
    """

pi: builtins.float

def pinverse(input: Tensor, rcond: builtins.float = 1e-15, *, out: Any = None) -> Tensor:
    """The pseudoinverse, with singular values up to `rcond` times the largest taken as 0.

    With `out`, the result is written to that tensor.
    """

def pixel_shuffle(input: Tensor, upscale_factor: builtins.int, *, out: Any = None) -> Tensor:
    """Trade channels for pixels: `(C * r * r, H, W)` becomes `(C, H * r, W * r)`.

    With `out`, the result is written to that tensor.
    """

def pixel_unshuffle(input: Tensor, downscale_factor: builtins.int, *, out: Any = None) -> Tensor:
    """Trade pixels for channels: `(C, H * r, W * r)` becomes `(C * r * r, H, W)`.

    With `out`, the result is written to that tensor.
    """

def poisson(input: Tensor, generator: Generator | None = None, *, out: Any = None) -> Tensor:
    """A Poisson draw for each rate in the input.

    With `out`, the result is written to that tensor.
    """

def polar(abs: Tensor, angle: Tensor, *, out: Any = None) -> Tensor:
    """The complex tensor with magnitudes `abs` and phases `angle`.

    With `out`, the result is written to that tensor.
    """

def polygamma(n: builtins.int, x: Tensor, *, out: Any = None) -> Tensor:
    """The `n`-th derivative of `digamma` at each element.

    With `out`, the result is written to that tensor.
    """

def positive(input: Tensor, *, out: Any = None) -> Tensor:
    """The tensor itself, as for unary `+`. It refuses bools.

    With `out`, the result is written to that tensor.
    """

def pow(
    input: Tensor | builtins.complex, exponent: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input ** exponent`, element by element.

    With `out`, the result is written to that tensor.
    """

def prelu(input: Tensor, weight: Tensor, *, out: Any = None) -> Tensor:
    """A leaky ReLU whose slope is `weight`: one number, or one for each channel.

    With `out`, the result is written to that tensor.
    """

def prod(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The product along `dim`, or of all elements.

    With `out`, the result is written to that tensor.
    """

def promote_types(type1: DType, type2: DType, *, out: Any = None) -> DType:
    """The narrowest dtype to which both dtypes promote.

    With `out`, the result is written to that tensor.
    """

def put(
    input: Tensor,
    index: Tensor,
    source: Tensor,
    accumulate: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with `source` written at the flat positions `index`, or added if `accumulate`.

    With `out`, the result is written to that tensor.
    """

def qr(input: Tensor, some: builtins.bool = True, *, out: Any = None) -> Any:
    """The older form of `linalg.qr`: reduced if `some`, or else complete.

    With `out`, the result is written to that tensor.
    """

def quantile(
    input: Tensor,
    q: Tensor | builtins.float,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    interpolation: str = "linear",
    out: Any = None,
) -> Tensor:
    """The quantiles `q` along `dim`, or of all elements. NaN spreads to the result.

    With `out`, the result is written to that tensor.
    """

def rad2deg(input: Tensor, *, out: Any = None) -> Tensor:
    """Angles in radians, converted to degrees.

    With `out`, the result is written to that tensor.
    """

def rand(
    *sizes: Any,
    size: Any = None,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Numbers drawn uniformly from [0, 1)."""

def rand_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor:
    """`rand` with the size of `input`, and by default its dtype and device.

    With `out`, the result is written to that tensor.
    """

def randint(
    *given: Any,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **named: Any,
) -> Tensor:
    """Integers drawn uniformly, as `(high, size)` or `(low, high, size)`; `high` is excluded."""

def randint_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor:
    """`randint` with the size of `input`, and by default its dtype and device.

    With `out`, the result is written to that tensor.
    """

def randn(
    *sizes: Any,
    size: Any = None,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Numbers drawn from the standard normal distribution."""

def randn_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor:
    """`randn` with the size of `input`, and by default its dtype and device.

    With `out`, the result is written to that tensor.
    """

def randperm(
    n: builtins.int,
    *,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """The integers from 0 to `n - 1` in a random order."""

def ravel(input: Tensor, *, out: Any = None) -> Tensor:
    """The elements as a contiguous vector: a view if possible.

    With `out`, the result is written to that tensor.
    """

def real(input: Tensor, *, out: Any = None) -> Tensor:
    """A view of the real parts. A real tensor is returned as it is.

    With `out`, the result is written to that tensor.
    """

def reciprocal(input: Tensor, *, out: Any = None) -> Tensor:
    """`1 / x` for each element.

    With `out`, the result is written to that tensor.
    """

def relu(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element, or 0 where it is negative.

    With `out`, the result is written to that tensor.
    """

def remainder(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """What is left after dividing by `other`, with the sign of `other`, as Python's `%`.

    With `out`, the result is written to that tensor.
    """

def renorm(
    input: Tensor,
    p: builtins.float,
    dim: builtins.int,
    maxnorm: Tensor | builtins.complex,
    *,
    out: Any = None,
) -> Tensor:
    """Scale down each slice along `dim` whose `p`-norm is above `maxnorm`.

    With `out`, the result is written to that tensor.
    """

def repeat_interleave(
    input: Tensor,
    repeats: Any = None,
    dim: builtins.int | None = None,
    *,
    output_size: builtins.int | None = None,
    out: Any = None,
) -> Tensor:
    """Each element, or slice along `dim`, repeated `repeats` times in a row.

    With a tensor of repeats it reads their sum, unless `output_size` is given.

    With `out`, the result is written to that tensor.
    """

def reshape(
    input: Tensor, *sizes: Any, shape: Sequence[builtins.int] | None = None, out: Any = None
) -> Tensor:
    """The elements in another shape: a view if the strides allow it, or else a copy.

    With `out`, the result is written to that tensor.
    """

def resolve_conj(input: Tensor, *, out: Any = None) -> Tensor:
    """A tensor of its own for a result of `conj`, and otherwise `input`.

    With `out`, the result is written to that tensor.
    """

def resolve_neg(input: Tensor, *, out: Any = None) -> Tensor:
    """A tensor of its own for a result of `conj`, and otherwise `input`.

    With `out`, the result is written to that tensor.
    """

def result_type(
    tensor: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> DType:
    """The dtype that arithmetic on the two tensors or numbers would give.

    With `out`, the result is written to that tensor.
    """

def roll(
    input: Tensor,
    shifts: Sequence[builtins.int] | builtins.int,
    dims: Sequence[builtins.int] | builtins.int = ...,
    *,
    out: Any = None,
) -> Tensor:
    """Shift the elements cyclically along `dims`, or as if flattened.

    With `out`, the result is written to that tensor.
    """

def rot90(
    input: Tensor, k: builtins.int = 1, dims: Sequence[builtins.int] = ..., *, out: Any = None
) -> Tensor:
    """A copy turned by `k` quarter turns, from the first of `dims` toward the second.

    With `out`, the result is written to that tensor.
    """

def round(input: Tensor, decimals: builtins.int = 0, *, out: Any = None) -> Tensor:
    """Each element rounded to `decimals` places; a tie goes to the even digit.

    With `out`, the result is written to that tensor.
    """

def row_stack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the first dimension, with vectors as rows.

    With `out`, the result is written to that tensor.
    """

def rrelu(
    input: Tensor,
    lower: builtins.float = 0.125,
    upper: builtins.float = 0.3333333333333333,
    training: builtins.bool = False,
    generator: Any = None,
    *,
    out: Any = None,
) -> Tensor:
    """A leaky ReLU whose slopes are drawn from `lower` to `upper` in training, else their mean.

    With `out`, the result is written to that tensor.
    """

def rsqrt(input: Tensor, *, out: Any = None) -> Tensor:
    """`1 / sqrt(x)` for each element.

    With `out`, the result is written to that tensor.
    """

def rsub(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`other - alpha * input`, element by element. `alpha` defaults to 1.

    With `out`, the result is written to that tensor.
    """

def scalar_tensor(
    s: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """A 0-d tensor that holds `s`, in the default floating dtype unless told otherwise."""

def scatter(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
    out: Any = None,
) -> Tensor:
    """A copy with `src` or `value` written at the positions along `dim` that `index` gives.

    With `out`, the result is written to that tensor.
    """

def scatter_add(
    input: Tensor, dim: builtins.int, index: Tensor, src: Tensor, *, out: Any = None
) -> Tensor:
    """A copy with each element of `src` added at the position along `dim` that `index` gives.

    With `out`, the result is written to that tensor.
    """

def scatter_reduce(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    src: Tensor,
    reduce: str,
    include_self: builtins.bool = True,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with `src` combined into the positions `index` along `dim`, by `reduce`.

    With `out`, the result is written to that tensor.
    """

def searchsorted(
    sorted_sequence: Tensor,
    x: Tensor | builtins.complex,
    out_int32: builtins.bool = False,
    right: builtins.bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The index at which each value would go into `sorted_sequence` to keep it sorted.

    With `out`, the result is written to that tensor.
    """

def seed(*, out: Any = None) -> builtins.int:
    """Give the default generator an unpredictable seed, and return that seed.

    With `out`, the result is written to that tensor.
    """

def segment_reduce(
    data: Tensor,
    reduce: str,
    lengths: Tensor | None = None,
    indices: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: builtins.int = 0,
    unsafe: builtins.bool = False,
    initial: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """Reduce each run along `axis`. The runs are given by `lengths` or by `offsets`.

    With `out`, the result is written to that tensor.
    """

def select(input: Tensor, dim: builtins.int, index: builtins.int, *, out: Any = None) -> Tensor:
    """A view of the slice at `index` of `dim`, without that dimension.

    With `out`, the result is written to that tensor.
    """

def select_scatter(
    input: Tensor,
    src: Tensor,
    dim: builtins.int,
    index: Tensor | builtins.complex,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with the slice at `index` of `dim` replaced by `src`.

    With `out`, the result is written to that tensor.
    """

def selu(input: Tensor, *, out: Any = None) -> Tensor:
    """`elu`, with the alpha and the scale that make it self-normalising.

    With `out`, the result is written to that tensor.
    """

def set_default_dtype(d: DType, *, out: Any = None) -> None:
    """Choose the floating dtype that Python floats and the factories get by default.

    With `out`, the result is written to that tensor.
    """

def set_rng_state(new_state: Tensor, *, out: Any = None) -> None:
    """Put the default generator back in a state from `get_rng_state`.

    With `out`, the result is written to that tensor.
    """

def sgn(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element divided by its magnitude, or 0 at 0. For real numbers that is `sign`.

    With `out`, the result is written to that tensor.
    """

short: DType

def sigmoid(input: Tensor, *, out: Any = None) -> Tensor:
    """`1 / (1 + exp(-x))` for each element.

    With `out`, the result is written to that tensor.
    """

def sign(input: Tensor, *, out: Any = None) -> Tensor:
    """-1, 0 or 1 for each negative, zero or positive element. NaN gives 0.

    With `out`, the result is written to that tensor.
    """

def signbit(input: Tensor, *, out: Any = None) -> Tensor:
    """True where an element's sign bit is set, as it is for -0.0.

    With `out`, the result is written to that tensor.
    """

def sin(input: Tensor, *, out: Any = None) -> Tensor:
    """The sine of each element, which is in radians.

    With `out`, the result is written to that tensor.
    """

def sinc(input: Tensor, *, out: Any = None) -> Tensor:
    """`sin(pi * x) / (pi * x)` for each element, and 1 at 0.

    With `out`, the result is written to that tensor.
    """

def sinh(input: Tensor, *, out: Any = None) -> Tensor:
    """The hyperbolic sine of each element.

    With `out`, the result is written to that tensor.
    """

def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: builtins.int = 0,
    start: Tensor | builtins.complex | None = None,
    end: Tensor | builtins.complex | None = None,
    step: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with the slice `start:end:step` of `dim` replaced by `src`.

    With `out`, the result is written to that tensor.
    """

def slogdet(input: Tensor, *, out: Any = None) -> SignedLogarithm:
    """The sign of each determinant, and the logarithm of its magnitude.

    With `out`, the result is written to that tensor.
    """

def softmax(
    input: Tensor, dim: builtins.int, dtype: DType | None = None, *, out: Any = None
) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`.

    With `out`, the result is written to that tensor.
    """

def sort(
    input: Tensor,
    dim: builtins.int = -1,
    descending: builtins.bool = False,
    stable: builtins.bool | None = None,
    *,
    out: Any = None,
) -> Any:
    """The values in order along `dim`, and their indices. The sort is always stable.

    With `out`, the result is written to that tensor.
    """

def split(
    tensor: Tensor,
    split_size_or_sections: Sequence[builtins.int] | builtins.int,
    dim: builtins.int = 0,
    *,
    out: Any = None,
) -> tuple[Tensor, ...]:
    """Views of consecutive pieces along `dim`, of one size or of each size in a list.

    With `out`, the result is written to that tensor.
    """

def split_with_sizes(
    input: Tensor, split_sizes: Sequence[builtins.int], dim: builtins.int = 0, *, out: Any = None
) -> tuple[Tensor, ...]:
    """Views of consecutive pieces along `dim`, one of each size in the list.

    With `out`, the result is written to that tensor.
    """

def sqrt(input: Tensor, *, out: Any = None) -> Tensor:
    """The square root of each element.

    With `out`, the result is written to that tensor.
    """

def square(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element times itself.

    With `out`, the result is written to that tensor.
    """

def squeeze(
    input: Tensor,
    *listed: Any,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    out: Any = None,
) -> Tensor:
    """A view without the dimensions of size 1, or without those among `dim`.

    With `out`, the result is written to that tensor.
    """

def stack(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """Tensors of one shape, joined along a new dimension `dim`.

    With `out`, the result is written to that tensor.
    """

def std(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Any:
    """The standard deviation over `dim`. The count is reduced by `correction`, 1 by default.

    With `out`, the result is written to that tensor.
    """

def std_mean(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Any:
    """The standard deviation and the mean over `dim`. The count is reduced by `correction`, 1 by default.

    With `out`, the result is written to that tensor.
    """

def sub(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`input - alpha * other`, element by element. `alpha` defaults to 1.

    With `out`, the result is written to that tensor.
    """

def subtract(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`input - alpha * other`, element by element. `alpha` defaults to 1.

    With `out`, the result is written to that tensor.
    """

def sum(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The sum over `dim`, or of all elements. Integers and bools add up in int64.

    With `out`, the result is written to that tensor.
    """

def svd(
    input: Tensor, some: builtins.bool = True, compute_uv: builtins.bool = True, *, out: Any = None
) -> SingularTriplets:
    """The older form of `linalg.svd`: it returns `V` for `Vh`, and is reduced by default.

    With `out`, the result is written to that tensor.
    """

def swapaxes(input: Tensor, axis0: builtins.int, axis1: builtins.int, *, out: Any = None) -> Tensor:
    """`transpose`, with NumPy's names for the parameters.

    With `out`, the result is written to that tensor.
    """

def swapdims(input: Tensor, dim0: builtins.int, dim1: builtins.int, *, out: Any = None) -> Tensor:
    """A view with two dimensions swapped.

    With `out`, the result is written to that tensor.
    """

def t(input: Tensor, *, out: Any = None) -> Tensor:
    """The transpose of a matrix, as a view. With fewer dimensions nothing changes.

    With `out`, the result is written to that tensor.
    """

def take(input: Tensor, index: Tensor, *, out: Any = None) -> Tensor:
    """The elements at the flat positions `index`, in the shape of `index`.

    With `out`, the result is written to that tensor.
    """

def take_along_dim(
    input: Tensor, indices: Tensor, dim: builtins.int | None = None, *, out: Any = None
) -> Tensor:
    """`gather` along `dim` with broadcasting, or from the flattened tensor without a `dim`.

    With `out`, the result is written to that tensor.
    """

def tan(input: Tensor, *, out: Any = None) -> Tensor:
    """The tangent of each element, which is in radians.

    With `out`, the result is written to that tensor.
    """

def tanh(input: Tensor, *, out: Any = None) -> Tensor:
    """The hyperbolic tangent of each element.

    With `out`, the result is written to that tensor.
    """

def tensor(
    data: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
) -> Tensor:
    """A copy of `data`: a number, nested lists, a NumPy array or a tensor.

    With `out`, the result is written to that tensor.
    """

def tensor_split(
    input: Tensor, indices_or_sections: Any, dim: builtins.int = 0, *, out: Any = None
) -> tuple[Tensor, ...]:
    """Views along `dim`: a number of nearly equal pieces, or the pieces between given indices.

    With `out`, the result is written to that tensor.
    """

def tensordot(a: Tensor, b: Tensor, dims: Any = 2, *, out: Any = None) -> Tensor:
    """The products of `a` and `b`, summed over pairs of their dimensions.

    `dims` is a count of axes at the end of `a` and the start of `b`, or a list for each.

    With `out`, the result is written to that tensor.
    """

def threshold(
    input: Tensor,
    threshold: Tensor | builtins.complex,
    value: Tensor | builtins.complex,
    *,
    out: Any = None,
) -> Tensor:
    """Each element, or `value` where it is at most `threshold`.

    With `out`, the result is written to that tensor.
    """

def tile(
    input: Tensor, *counts: Any, dims: Sequence[builtins.int] | None = None, out: Any = None
) -> Tensor:
    """`repeat`, with ones in front if there are fewer counts than dimensions.

    With `out`, the result is written to that tensor.
    """

def topk(
    input: Tensor,
    k: builtins.int,
    dim: builtins.int = -1,
    largest: builtins.bool = True,
    sorted: builtins.bool = True,
    *,
    out: Any = None,
) -> Any:
    """The `k` largest or smallest values along `dim`, and their indices.

    With `out`, the result is written to that tensor.
    """

def trace(input: Tensor, *, out: Any = None) -> Tensor:
    """The sum of a matrix's main diagonal.

    With `out`, the result is written to that tensor.
    """

def transpose(input: Tensor, dim0: builtins.int, dim1: builtins.int, *, out: Any = None) -> Tensor:
    """A view with two dimensions swapped.

    With `out`, the result is written to that tensor.
    """

def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: builtins.bool = True,
    transpose: builtins.bool = False,
    unitriangular: builtins.bool = False,
    *,
    out: Any = None,
) -> Any:
    """Solve `A @ X = input` for a triangular `A`. Returns `X` and a copy of `A`.

    With `out`, the result is written to that tensor.
    """

def tril(input: Tensor, diagonal: Tensor | builtins.complex = 0, *, out: Any = None) -> Tensor:
    """Each matrix with zeros above the given `diagonal`.

    With `out`, the result is written to that tensor.
    """

def tril_indices(
    row: builtins.int,
    col: builtins.int,
    offset: builtins.int = 0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """The rows and the columns of a matrix's elements on and below the diagonal `offset`."""

def triu(input: Tensor, diagonal: Tensor | builtins.complex = 0, *, out: Any = None) -> Tensor:
    """Each matrix with zeros below the given `diagonal`.

    With `out`, the result is written to that tensor.
    """

def triu_indices(
    row: builtins.int,
    col: builtins.int,
    offset: builtins.int = 0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """The rows and the columns of a matrix's elements on and above the diagonal `offset`."""

def true_divide(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    rounding_mode: str | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """`input / other`, as floats, or rounded if `rounding_mode` is "floor" or "trunc".

    With `out`, the result is written to that tensor.
    """

def trunc(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element rounded toward zero.

    With `out`, the result is written to that tensor.
    """

uint16: DType
uint32: DType
uint64: DType
uint8: DType

def unbind(input: Tensor, dim: builtins.int = 0, *, out: Any = None) -> tuple[Tensor, ...]:
    """A view of each slice along `dim`, without that dimension.

    With `out`, the result is written to that tensor.
    """

def unflatten(
    input: Tensor, dim: builtins.int, sizes: Sequence[builtins.int], *, out: Any = None
) -> Tensor:
    """A view with `dim` split into dimensions of `sizes`.

    With `out`, the result is written to that tensor.
    """

def unique(
    input: Tensor,
    sorted: builtins.bool = True,
    return_inverse: builtins.bool = False,
    return_counts: builtins.bool = False,
    dim: builtins.int | None = None,
    *,
    out: Any = None,
) -> Any:
    """The distinct elements, or slices along `dim`, in rising order.

    With `out`, the result is written to that tensor.
    """

def unique_consecutive(
    input: Tensor,
    return_inverse: builtins.bool = False,
    return_counts: builtins.bool = False,
    dim: builtins.int | None = None,
    *,
    out: Any = None,
) -> Any:
    """The first of each run of equal elements, or of slices along `dim`.

    With `out`, the result is written to that tensor.
    """

def unsqueeze(input: Tensor, dim: builtins.int, *, out: Any = None) -> Tensor:
    """A view with a new dimension of size 1 at `dim`.

    With `out`, the result is written to that tensor.
    """

def vander(
    x: Tensor, N: builtins.int | None = None, increasing: builtins.bool = False, *, out: Any = None
) -> Tensor:
    """A matrix whose rows hold `N` powers of each element, falling to 0 unless `increasing`.

    With `out`, the result is written to that tensor.
    """

def var(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Any:
    """The variance over `dim`. The count is reduced by `correction`, 1 by default.

    With `out`, the result is written to that tensor.
    """

def var_mean(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Any:
    """The variance and the mean over `dim`. The count is reduced by `correction`, 1 by default.

    With `out`, the result is written to that tensor.
    """

def vdot(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The dot product of two vectors, with the first conjugated.

    With `out`, the result is written to that tensor.
    """

def view_as_complex(input: Tensor, *, out: Any = None) -> Tensor:
    """A complex view of a real tensor whose last dimension holds the two parts.

    With `out`, the result is written to that tensor.
    """

def view_as_real(input: Tensor, *, out: Any = None) -> Tensor:
    """A real view of a complex tensor, with the two parts in a new last dimension.

    With `out`, the result is written to that tensor.
    """

def vsplit(input: Tensor, indices_or_sections: Any, *, out: Any = None) -> tuple[Tensor, ...]:
    """`tensor_split` along the first dimension. A count must divide its size.

    With `out`, the result is written to that tensor.
    """

def vstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the first dimension, with vectors as rows.

    With `out`, the result is written to that tensor.
    """

def where(condition: Tensor, input: Any = None, other: Any = None, *, out: Any = None) -> Any:
    """`input` where `condition` is true, else `other`; without them, the indices where it is.

    With `out`, the result is written to that tensor.
    """

def xlogy(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor:
    """`input * log(other)`, or 0 where the input is 0 and `other` is not NaN.

    With `out`, the result is written to that tensor.
    """

def zeros(
    *sizes: Any,
    size: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """A tensor of the given size, filled with 0."""

def zeros_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor:
    """`zeros` with the size of `input`, and by default its dtype and device.

    With `out`, the result is written to that tensor.
    """
