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
from lazytensor.errors import FallbackError, FallbackWarning, PerformanceWarning
from lazytensor.runtime.barrier import sync
from lazytensor.runtime.devices import Device as device
from lazytensor.runtime.devices import devices
from lazytensor.tensors.autocast import autocast
from lazytensor.tensors.compile import compile
from lazytensor.tensors.functions.linalg.factorizations import SingularTriplets
from lazytensor.tensors.functions.linalg.solvers import SignedLogarithm
from lazytensor.tensors.functions.numerics import finfo, iinfo
from lazytensor.tensors.functions.seeding import Generator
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
    "PerformanceWarning",
    "Size",
    "Tensor",
    "_amp_foreach_non_finite_check_and_unscale_",
    "_amp_update_scale_",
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
    "can_cast",
    "cat",
    "cdist",
    "cdouble",
    "ceil",
    "celu",
    "cfloat",
    "channel_shuffle",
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
    "eye",
    "fft",
    "finfo",
    "fix",
    "flatten",
    "flip",
    "fliplr",
    "flipud",
    "float",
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
) -> None: ...
def _amp_update_scale_(
    input: Tensor,
    growth_tracker: Tensor,
    found_inf: Tensor,
    scale_growth_factor: builtins.float,
    scale_backoff_factor: builtins.float,
    growth_interval: builtins.int,
    *,
    out: Any = None,
) -> Tensor: ...
def _foreach_abs(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]: ...
def _foreach_abs_(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]: ...
def _foreach_acos(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_acos_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_add(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_add_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_addcdiv(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_addcdiv_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_addcmul(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_addcmul_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_asin(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_asin_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_atan(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_atan_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_ceil(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_ceil_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_clamp_max(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_clamp_max_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_clamp_min(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_clamp_min_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_clone(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]: ...
def _foreach_copy_(
    self: Sequence[Tensor],
    src: Sequence[Tensor],
    non_blocking: builtins.bool = False,
    *,
    out: Any = None,
) -> Sequence[Tensor]: ...
def _foreach_cos(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_cos_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_cosh(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_cosh_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_div(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_div_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_erf(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_erf_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_erfc(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_erfc_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_exp(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_exp_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_expm1(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_expm1_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_floor(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_floor_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_frac(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_frac_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_lerp(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_lerp_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_lgamma(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_lgamma_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_log(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_log10(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_log10_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_log1p(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_log1p_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_log2(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_log2_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_log_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_max(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]: ...
def _foreach_maximum(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_maximum_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_minimum(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_minimum_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_mm(
    self: Sequence[Tensor], mat2: Sequence[Tensor], *, out: Any = None
) -> Sequence[Tensor]: ...
def _foreach_mul(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_mul_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_neg(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_neg_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_norm(
    self: Sequence[Tensor], ord: builtins.float = 2, dtype: DType | None = None, *, out: Any = None
) -> Sequence[Tensor]: ...
def _foreach_pow(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_pow_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_powsum(
    self: Sequence[Tensor], ord: builtins.float = 2, dtype: DType | None = None, *, out: Any = None
) -> Sequence[Tensor]: ...
def _foreach_reciprocal(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_reciprocal_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_round(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_round_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_rsqrt(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_rsqrt_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sigmoid(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sigmoid_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sign(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sign_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sin(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sin_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sinh(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sinh_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sqrt(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sqrt_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sub(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_sub_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_tan(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_tan_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_tanh(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_tanh_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_trunc(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_trunc_(*arguments: Any, **keywords: Any) -> Any: ...
def _foreach_zero_(self: Sequence[Tensor], *, out: Any = None) -> Sequence[Tensor]: ...
def abs(input: Tensor, *, out: Any = None) -> Tensor: ...
def absolute(input: Tensor, *, out: Any = None) -> Tensor: ...
def acos(input: Tensor, *, out: Any = None) -> Tensor: ...
def acosh(input: Tensor, *, out: Any = None) -> Tensor: ...
def add(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def addbmm(
    input: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def addcdiv(
    input: Tensor,
    tensor1: Tensor,
    tensor2: Tensor,
    value: Tensor | builtins.complex = 1,
    *,
    out: Any = None,
) -> Tensor: ...
def addcmul(
    input: Tensor,
    tensor1: Tensor,
    tensor2: Tensor,
    value: Tensor | builtins.complex = 1,
    *,
    out: Any = None,
) -> Tensor: ...
def addmm(
    input: Tensor,
    mat1: Tensor,
    mat2: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def addmv(
    input: Tensor,
    mat: Tensor,
    vec: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def addr(
    input: Tensor,
    vec1: Tensor,
    vec2: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def adjoint(input: Tensor, *, out: Any = None) -> Tensor: ...
def all(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def allclose(
    input: Tensor,
    other: Tensor,
    rtol: builtins.float = 1e-05,
    atol: builtins.float = 1e-08,
    equal_nan: builtins.bool = False,
    *,
    out: Any = None,
) -> builtins.bool: ...
def amax(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = ...,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def amin(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = ...,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def aminmax(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Any: ...
def angle(input: Tensor, *, out: Any = None) -> Tensor: ...
def any(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def arange(
    start: Any = None,
    end: Any = None,
    step: Any = 1,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def arccos(input: Tensor, *, out: Any = None) -> Tensor: ...
def arccosh(input: Tensor, *, out: Any = None) -> Tensor: ...
def arcsin(input: Tensor, *, out: Any = None) -> Tensor: ...
def arcsinh(input: Tensor, *, out: Any = None) -> Tensor: ...
def arctan(input: Tensor, *, out: Any = None) -> Tensor: ...
def arctan2(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def arctanh(input: Tensor, *, out: Any = None) -> Tensor: ...
def argmax(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def argmin(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def argsort(
    input: Tensor,
    dim: builtins.int = -1,
    descending: builtins.bool = False,
    *,
    stable: builtins.bool = False,
    out: Any = None,
) -> Tensor: ...
def argwhere(input: Tensor, *, out: Any = None) -> Tensor: ...
def as_strided(
    input: Tensor,
    size: Sequence[builtins.int],
    stride: Sequence[builtins.int],
    storage_offset: builtins.int | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: Sequence[builtins.int],
    stride: Sequence[builtins.int],
    storage_offset: builtins.int | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The strides address the storage of `input`, so all of that is copied.

    With `out`, the result is written to that tensor.
    """

def as_tensor(
    data: Any, dtype: DType | None = None, device: Any = None, *, out: Any = None
) -> Tensor: ...
def asarray(
    obj: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    copy: builtins.bool | None = None,
    requires_grad: builtins.bool | None = None,
    out: Any = None,
) -> Tensor: ...
def asin(input: Tensor, *, out: Any = None) -> Tensor: ...
def asinh(input: Tensor, *, out: Any = None) -> Tensor: ...
def atan(input: Tensor, *, out: Any = None) -> Tensor: ...
def atan2(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def atanh(input: Tensor, *, out: Any = None) -> Tensor: ...
def atleast_1d(*tensors: Any, out: Any = None) -> Any: ...
def atleast_2d(*tensors: Any, out: Any = None) -> Any: ...
def atleast_3d(*tensors: Any, out: Any = None) -> Any: ...
def baddbmm(
    input: Tensor,
    batch1: Tensor,
    batch2: Tensor,
    beta: Tensor | builtins.complex | None = None,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def bartlett_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor: ...
def bernoulli(
    input: Tensor, p: builtins.float | None = None, *, generator: Any = None, out: Any = None
) -> Tensor: ...

bfloat16: DType

def bincount(
    input: Tensor, weights: Tensor | None = None, minlength: builtins.int = 0, *, out: Any = None
) -> Tensor: ...
def binomial(
    count: Tensor, prob: Tensor, generator: Generator | None = None, *, out: Any = None
) -> Tensor: ...
def bitwise_and(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def bitwise_left_shift(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def bitwise_not(input: Tensor, *, out: Any = None) -> Tensor: ...
def bitwise_or(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def bitwise_right_shift(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def bitwise_xor(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def blackman_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor: ...
def block_diag(*tensors: Tensor, out: Any = None) -> Tensor: ...
def bmm(input: Tensor, mat2: Tensor, *, out: Any = None) -> Tensor: ...

bool: DType

def broadcast_shapes(*sizes: Sequence[builtins.int] | builtins.int, out: Any = None) -> Size: ...
def broadcast_tensors(*tensors: Any, out: Any = None) -> tuple[Tensor, ...]: ...
def broadcast_to(input: Tensor, size: Sequence[builtins.int], *, out: Any = None) -> Tensor: ...
def bucketize(
    input: Tensor | builtins.complex,
    boundaries: Tensor,
    out_int32: builtins.bool = False,
    right: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def can_cast(from_: DType, to: DType, *, out: Any = None) -> builtins.bool: ...
def cat(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor: ...
def cdist(
    x1: Tensor,
    x2: Tensor,
    p: builtins.float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
    *,
    out: Any = None,
) -> Tensor: ...

cdouble: DType

def ceil(input: Tensor, *, out: Any = None) -> Tensor: ...
def celu(input: Tensor, alpha: Tensor | builtins.complex = 1.0, *, out: Any = None) -> Tensor: ...

cfloat: DType

def channel_shuffle(input: Tensor, groups: builtins.int, *, out: Any = None) -> Tensor: ...
def cholesky(input: Tensor, upper: builtins.bool = False, *, out: Any = None) -> Tensor: ...
def cholesky_inverse(input: Tensor, upper: builtins.bool = False, *, out: Any = None) -> Tensor: ...
def cholesky_solve(
    input: Tensor, input2: Tensor, upper: builtins.bool = False, *, out: Any = None
) -> Tensor: ...
def chunk(
    input: Tensor, chunks: builtins.int, dim: builtins.int = 0, *, out: Any = None
) -> tuple[Tensor, ...]: ...
def clamp(
    input: Tensor,
    min: Tensor | builtins.complex | None = None,
    max: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def clamp_max(input: Tensor, max: Tensor | builtins.complex, *, out: Any = None) -> Tensor: ...
def clamp_min(input: Tensor, min: Tensor | builtins.complex, *, out: Any = None) -> Tensor: ...
def clip(
    input: Tensor,
    min: Tensor | builtins.complex | None = None,
    max: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def clone(input: Tensor, *, out: Any = None) -> Tensor: ...
def column_stack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor: ...
def complex(real: Tensor, imag: Tensor, *, out: Any = None) -> Tensor: ...

complex128: DType
complex64: DType

def concat(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor: ...
def concatenate(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor: ...
def conj(input: Tensor, *, out: Any = None) -> Tensor:
    """Unlike PyTorch's, the conjugate of a complex tensor is a copy and not a view.

    With `out`, the result is written to that tensor.
    """

def conj_physical(input: Tensor, *, out: Any = None) -> Tensor:
    """Unlike PyTorch's, the conjugate of a complex tensor is a copy and not a view.

    With `out`, the result is written to that tensor.
    """

def constant_pad_nd(
    input: Tensor,
    pad: Sequence[builtins.int] | builtins.int,
    value: Tensor | builtins.complex = 0,
    *,
    out: Any = None,
) -> Tensor:
    """Negative amounts cut elements off.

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
) -> Tensor: ...
def copysign(input: Tensor, other: Tensor | builtins.complex, *, out: Any = None) -> Tensor: ...
def cos(input: Tensor, *, out: Any = None) -> Tensor: ...
def cosh(input: Tensor, *, out: Any = None) -> Tensor: ...
def cosine_similarity(
    x1: Tensor, x2: Tensor, dim: builtins.int = 1, eps: builtins.float = 1e-08, *, out: Any = None
) -> Tensor: ...
def count_nonzero(
    input: Tensor, dim: Sequence[builtins.int] | builtins.int | None = None, *, out: Any = None
) -> Tensor: ...
def cross(
    input: Tensor, other: Tensor, dim: builtins.int | None = None, *, out: Any = None
) -> Tensor: ...
def cummax(input: Tensor, dim: builtins.int, *, out: Any = None) -> Any:
    """Among ties, and among NaNs, the index is that of the latest.

    With `out`, the result is written to that tensor.
    """

def cummin(input: Tensor, dim: builtins.int, *, out: Any = None) -> Any:
    """Among ties, and among NaNs, the index is that of the latest.

    With `out`, the result is written to that tensor.
    """

def cumprod(
    input: Tensor, dim: builtins.int, dtype: DType | None = None, *, out: Any = None
) -> Tensor: ...
def cumsum(
    input: Tensor, dim: builtins.int, dtype: DType | None = None, *, out: Any = None
) -> Tensor: ...

default_generator: Generator

def deg2rad(input: Tensor, *, out: Any = None) -> Tensor: ...
def det(input: Tensor, *, out: Any = None) -> Tensor: ...
def detach(input: Tensor, *, out: Any = None) -> Tensor: ...
def diag(input: Tensor, diagonal: builtins.int = 0, *, out: Any = None) -> Tensor: ...
def diag_embed(
    input: Tensor,
    offset: builtins.int = 0,
    dim1: builtins.int = -2,
    dim2: builtins.int = -1,
    *,
    out: Any = None,
) -> Tensor: ...
def diagflat(input: Tensor, offset: builtins.int = 0, *, out: Any = None) -> Tensor: ...
def diagonal(
    input: Tensor,
    offset: builtins.int = 0,
    dim1: builtins.int = 0,
    dim2: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor: ...
def diagonal_scatter(
    input: Tensor,
    src: Tensor,
    offset: builtins.int = 0,
    dim1: builtins.int = 0,
    dim2: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor: ...
def diff(
    input: Tensor,
    n: builtins.int = 1,
    dim: builtins.int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def digamma(input: Tensor, *, out: Any = None) -> Tensor: ...
def dist(input: Tensor, other: Tensor, p: builtins.float = 2, *, out: Any = None) -> Tensor: ...
def div(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    rounding_mode: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def divide(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    rounding_mode: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def dot(input: Tensor, tensor: Tensor, *, out: Any = None) -> Tensor: ...

double: DType

def dsplit(input: Tensor, indices_or_sections: Any, *, out: Any = None) -> tuple[Tensor, ...]: ...
def dstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor: ...

e: builtins.float

def einsum(*arguments: Any, out: Any = None) -> Tensor:
    """`einsum(equation, *operands)`, or `einsum(operand, sublist, ..., [output sublist])`.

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
    """It reads as zeros."""

def empty_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor: ...
def empty_strided(
    size: Any,
    stride: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def eq(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def equal(input: Tensor, other: Tensor, *, out: Any = None) -> builtins.bool: ...
def erf(input: Tensor, *, out: Any = None) -> Tensor: ...
def erfc(input: Tensor, *, out: Any = None) -> Tensor: ...
def erfinv(input: Tensor, *, out: Any = None) -> Tensor: ...
def exp(input: Tensor, *, out: Any = None) -> Tensor: ...
def exp2(input: Tensor, *, out: Any = None) -> Tensor: ...
def expm1(input: Tensor, *, out: Any = None) -> Tensor: ...
def eye(
    n: builtins.int,
    m: builtins.int | None = None,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def fix(input: Tensor, *, out: Any = None) -> Tensor: ...
def flatten(
    input: Tensor, start_dim: builtins.int = 0, end_dim: builtins.int = -1, *, out: Any = None
) -> Tensor: ...
def flip(
    input: Tensor,
    *listed: Any,
    dims: Sequence[builtins.int] | builtins.int | None = None,
    out: Any = None,
) -> Tensor: ...
def fliplr(input: Tensor, *, out: Any = None) -> Tensor: ...
def flipud(input: Tensor, *, out: Any = None) -> Tensor: ...

float: DType
float16: DType
float32: DType
float64: DType

def float_power(input: Any, exponent: Any, *, out: Any = None) -> Tensor: ...
def floor(input: Tensor, *, out: Any = None) -> Tensor: ...
def floor_divide(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def fmax(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def fmin(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def fmod(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def frac(input: Tensor, *, out: Any = None) -> Tensor: ...
def frexp(input: Tensor, *, out: Any = None) -> Any: ...
def from_dlpack(ext_tensor: Any, *, device: Any = None, out: Any = None) -> Tensor: ...
def from_numpy(ndarray: numpy.ndarray, *, out: Any = None) -> Tensor:
    """Unlike PyTorch's, this copies.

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
) -> Tensor: ...
def full_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor: ...
def gather(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    sparse_grad: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def gcd(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def ge(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def geqrf(input: Tensor, *, out: Any = None) -> Any: ...
def ger(input: Tensor, vec2: Tensor, *, out: Any = None) -> Tensor: ...
def get_default_dtype(*, out: Any = None) -> DType: ...
def get_rng_state(*, out: Any = None) -> Tensor: ...
def greater(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def greater_equal(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def gt(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...

half: DType

def hamming_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor: ...
def hann_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor: ...
def hardshrink(
    input: Tensor, lambd: Tensor | builtins.complex = 0.5, *, out: Any = None
) -> Tensor: ...
def hash_tensor(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = ...,
    keepdim: builtins.bool = False,
    mode: builtins.int = 0,
    *,
    out: Any = None,
) -> Tensor:
    """The exclusive or of the elements' bits, each widened to 64.

    With `out`, the result is written to that tensor.
    """

def heaviside(input: Tensor, values: Tensor, *, out: Any = None) -> Tensor: ...
def histc(
    input: Tensor,
    bins: builtins.int = 100,
    min: Tensor | builtins.complex = 0,
    max: Tensor | builtins.complex = 0,
    *,
    out: Any = None,
) -> Tensor:
    """Equal bounds mean those of the data. Elements outside the bounds, and NaN, are ignored.

    With `out`, the result is written to that tensor.
    """

def histogram(
    input: Tensor, bins: Tensor | builtins.int = 100, *, out: Any = None, **options: Any
) -> Any:
    """The options are `weight`, `density` and, with a number of bins, `range`.

    With `out`, the result is written to that tensor.
    """

def hsplit(input: Tensor, indices_or_sections: Any, *, out: Any = None) -> tuple[Tensor, ...]: ...
def hstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor: ...
def hypot(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def i0(input: Tensor, *, out: Any = None) -> Tensor: ...
def igamma(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def igammac(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def imag(input: Tensor, *, out: Any = None) -> Tensor: ...
def index_add(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    source: Tensor,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def index_copy(
    input: Tensor, dim: builtins.int, index: Tensor, source: Tensor, *, out: Any = None
) -> Tensor: ...
def index_fill(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    value: Tensor | builtins.complex,
    *,
    out: Any = None,
) -> Tensor: ...
def index_put(
    input: Tensor,
    indices: Sequence[Tensor | None],
    values: Tensor,
    accumulate: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def index_reduce(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    include_self: builtins.bool = True,
    *,
    out: Any = None,
) -> Tensor: ...
def index_select(input: Tensor, dim: builtins.int, index: Tensor, *, out: Any = None) -> Tensor: ...

inf: builtins.float

def initial_seed(*, out: Any = None) -> builtins.int: ...
def inner(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...

int: DType
int16: DType
int32: DType
int64: DType
int8: DType

def inverse(input: Tensor, *, out: Any = None) -> Tensor: ...
def is_complex(input: Tensor, *, out: Any = None) -> builtins.bool: ...
def is_conj(input: Tensor, *, out: Any = None) -> builtins.bool: ...
def is_floating_point(input: Tensor, *, out: Any = None) -> builtins.bool: ...
def is_neg(input: Tensor, *, out: Any = None) -> builtins.bool: ...
def is_tensor(obj: Any, *, out: Any = None) -> builtins.bool: ...
def isclose(
    input: Tensor,
    other: Tensor,
    rtol: Tensor | builtins.complex = 1e-05,
    atol: Tensor | builtins.complex = 1e-08,
    equal_nan: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def isfinite(input: Tensor, *, out: Any = None) -> Tensor: ...
def isin(
    elements: Tensor | builtins.complex,
    test_elements: Tensor | builtins.complex,
    assume_unique: builtins.bool = False,
    invert: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def isinf(input: Tensor, *, out: Any = None) -> Tensor: ...
def isnan(input: Tensor, *, out: Any = None) -> Tensor: ...
def isneginf(input: Tensor, *, out: Any = None) -> Tensor: ...
def isposinf(input: Tensor, *, out: Any = None) -> Tensor: ...
def isreal(input: Tensor, *, out: Any = None) -> Tensor: ...
def kaiser_window(
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **keywords: Any,
) -> Tensor: ...
def kron(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def kthvalue(
    input: Tensor,
    k: builtins.int,
    dim: builtins.int = -1,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Any: ...
def lcm(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def ldexp(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def le(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def lerp(
    input: Tensor, end: Tensor, weight: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def less(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def less_equal(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def lgamma(input: Tensor, *, out: Any = None) -> Tensor: ...
def linspace(
    start: Any,
    end: Any,
    steps: builtins.int,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def log(input: Tensor, *, out: Any = None) -> Tensor: ...
def log10(input: Tensor, *, out: Any = None) -> Tensor: ...
def log1p(input: Tensor, *, out: Any = None) -> Tensor: ...
def log2(input: Tensor, *, out: Any = None) -> Tensor: ...
def log_softmax(
    input: Tensor, dim: builtins.int, dtype: DType | None = None, *, out: Any = None
) -> Tensor: ...
def logaddexp(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def logaddexp2(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def logcumsumexp(input: Tensor, dim: builtins.int, *, out: Any = None) -> Tensor: ...
def logdet(input: Tensor, *, out: Any = None) -> Tensor: ...
def logical_and(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def logical_not(input: Tensor, *, out: Any = None) -> Tensor: ...
def logical_or(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def logical_xor(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def logit(
    input: Tensor, eps: Tensor | builtins.complex | None = None, *, out: Any = None
) -> Tensor: ...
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
) -> Tensor: ...
def logsumexp(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...

long: DType

def lt(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor, *, out: Any = None) -> Tensor: ...
def lu_unpack(
    LU_data: Tensor,
    LU_pivots: Tensor,
    unpack_data: builtins.bool = True,
    unpack_pivots: builtins.bool = True,
    *,
    out: Any = None,
) -> Any: ...
def manual_seed(seed: builtins.int, *, out: Any = None) -> Generator: ...
def masked_fill(
    input: Tensor, mask: Tensor, value: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor, *, out: Any = None) -> Tensor: ...
def masked_select(input: Tensor, mask: Tensor, *, out: Any = None) -> Tensor: ...
def matmul(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def matrix_exp(input: Tensor, *, out: Any = None) -> Tensor: ...
def matrix_power(input: Tensor, n: builtins.int, *, out: Any = None) -> Tensor: ...
def max(
    input: Tensor,
    dim: Any = None,
    keepdim: builtins.bool = False,
    *,
    other: Tensor | None = None,
    out: Any = None,
) -> Any:
    """Of all elements; along `dim`, with indices; or, given a second tensor, elementwise.

    With `out`, the result is written to that tensor.
    """

def maximum(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def mean(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def median(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Any: ...
def meshgrid(*tensors: Any, indexing: str | None = None, out: Any = None) -> tuple[Tensor, ...]: ...
def min(
    input: Tensor,
    dim: Any = None,
    keepdim: builtins.bool = False,
    *,
    other: Tensor | None = None,
    out: Any = None,
) -> Any:
    """Of all elements; along `dim`, with indices; or, given a second tensor, elementwise.

    With `out`, the result is written to that tensor.
    """

def minimum(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def mm(input: Tensor, mat2: Tensor, *, out: Any = None) -> Tensor: ...
def mode(
    input: Tensor, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: Any = None
) -> Any:
    """The smallest of the most frequent values, and its last position.

    With `out`, the result is written to that tensor.
    """

def moveaxis(
    input: Tensor,
    source: Sequence[builtins.int] | builtins.int,
    destination: Sequence[builtins.int] | builtins.int,
    *,
    out: Any = None,
) -> Tensor: ...
def movedim(
    input: Tensor,
    source: Sequence[builtins.int] | builtins.int,
    destination: Sequence[builtins.int] | builtins.int,
    *,
    out: Any = None,
) -> Tensor: ...
def msort(input: Tensor, *, out: Any = None) -> Tensor: ...
def mul(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def multinomial(
    input: Tensor,
    num_samples: builtins.int,
    replacement: builtins.bool = False,
    generator: Generator | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def multiply(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def mv(input: Tensor, vec: Tensor, *, out: Any = None) -> Tensor: ...
def mvlgamma(input: Tensor, p: builtins.int, *, out: Any = None) -> Tensor: ...

nan: builtins.float

def nan_to_num(
    input: Tensor,
    nan: Tensor | builtins.complex | None = None,
    posinf: Tensor | builtins.complex | None = None,
    neginf: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def nanmean(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
    out: Any = None,
) -> Tensor: ...
def nanmedian(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Any: ...
def nanquantile(
    input: Tensor,
    q: Tensor | builtins.float,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    interpolation: str = "linear",
    out: Any = None,
) -> Tensor: ...
def nansum(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def narrow(
    input: Tensor, dim: builtins.int, start: builtins.int, length: builtins.int, *, out: Any = None
) -> Tensor: ...
def ne(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def neg(input: Tensor, *, out: Any = None) -> Tensor: ...
def negative(input: Tensor, *, out: Any = None) -> Tensor: ...

newaxis: None

def nextafter(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def nonzero(input: Tensor, *, as_tuple: builtins.bool = False, out: Any = None) -> Any: ...
def nonzero_static(
    input: Tensor, size: builtins.int, fill_value: builtins.int = -1, *, out: Any = None
) -> Tensor:
    """`nonzero`, cut or padded to `size` rows, so that it needs no fallback.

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
    """Unlike `linalg.norm`, a numeric `p` means a vector norm over any number of dimensions.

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
) -> Tensor: ...
def not_equal(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def numel(input: Tensor, *, out: Any = None) -> builtins.int: ...
def ones(
    *sizes: Any,
    size: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def ones_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor: ...
def orgqr(input: Tensor, tau: Tensor, *, out: Any = None) -> Tensor: ...
def ormqr(
    input: Tensor,
    input2: Tensor,
    input3: Tensor,
    left: builtins.bool = True,
    transpose: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def outer(input: Tensor, vec2: Tensor, *, out: Any = None) -> Tensor: ...
def pairwise_distance(
    x1: Tensor,
    x2: Tensor,
    p: builtins.float = 2.0,
    eps: builtins.float = 1e-06,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def pdist(input: Tensor, p: builtins.float = 2, *, out: Any = None) -> Tensor: ...
def permute(
    input: Tensor, *order: Any, dims: Sequence[builtins.int] | None = None, out: Any = None
) -> Tensor: ...

pi: builtins.float

def pinverse(input: Tensor, rcond: builtins.float = 1e-15, *, out: Any = None) -> Tensor: ...
def pixel_shuffle(input: Tensor, upscale_factor: builtins.int, *, out: Any = None) -> Tensor: ...
def pixel_unshuffle(
    input: Tensor, downscale_factor: builtins.int, *, out: Any = None
) -> Tensor: ...
def poisson(input: Tensor, generator: Generator | None = None, *, out: Any = None) -> Tensor: ...
def polar(abs: Tensor, angle: Tensor, *, out: Any = None) -> Tensor: ...
def polygamma(n: builtins.int, x: Tensor, *, out: Any = None) -> Tensor: ...
def positive(input: Tensor, *, out: Any = None) -> Tensor: ...
def pow(
    input: Tensor | builtins.complex, exponent: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def prelu(input: Tensor, weight: Tensor, *, out: Any = None) -> Tensor: ...
def prod(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def promote_types(type1: DType, type2: DType, *, out: Any = None) -> DType: ...
def put(
    input: Tensor,
    index: Tensor,
    source: Tensor,
    accumulate: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor: ...
def qr(input: Tensor, some: builtins.bool = True, *, out: Any = None) -> Any: ...
def quantile(
    input: Tensor,
    q: Tensor | builtins.float,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    interpolation: str = "linear",
    out: Any = None,
) -> Tensor: ...
def rad2deg(input: Tensor, *, out: Any = None) -> Tensor: ...
def rand(
    *sizes: Any,
    size: Any = None,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def rand_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor: ...
def randint(
    *given: Any,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
    **named: Any,
) -> Tensor:
    """`randint(high, size)` or `randint(low, high, size)`; `high` is excluded."""

def randint_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor: ...
def randn(
    *sizes: Any,
    size: Any = None,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def randn_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor: ...
def randperm(
    n: builtins.int,
    *,
    generator: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def ravel(input: Tensor, *, out: Any = None) -> Tensor: ...
def real(input: Tensor, *, out: Any = None) -> Tensor: ...
def reciprocal(input: Tensor, *, out: Any = None) -> Tensor: ...
def relu(input: Tensor, *, out: Any = None) -> Tensor: ...
def remainder(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def renorm(
    input: Tensor,
    p: builtins.float,
    dim: builtins.int,
    maxnorm: Tensor | builtins.complex,
    *,
    out: Any = None,
) -> Tensor:
    """Scale down each slice along `dim` whose norm is above `maxnorm`.

    With `out`, the result is written to that tensor.
    """

def repeat_interleave(
    input: Tensor,
    repeats: Any = None,
    dim: builtins.int | None = None,
    *,
    output_size: builtins.int | None = None,
    out: Any = None,
) -> Tensor: ...
def reshape(
    input: Tensor, *sizes: Any, shape: Sequence[builtins.int] | None = None, out: Any = None
) -> Tensor: ...
def resolve_conj(input: Tensor, *, out: Any = None) -> Tensor: ...
def resolve_neg(input: Tensor, *, out: Any = None) -> Tensor: ...
def result_type(
    tensor: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> DType: ...
def roll(
    input: Tensor,
    shifts: Sequence[builtins.int] | builtins.int,
    dims: Sequence[builtins.int] | builtins.int = ...,
    *,
    out: Any = None,
) -> Tensor: ...
def rot90(
    input: Tensor, k: builtins.int = 1, dims: Sequence[builtins.int] = ..., *, out: Any = None
) -> Tensor: ...
def round(input: Tensor, decimals: builtins.int = 0, *, out: Any = None) -> Tensor: ...
def row_stack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor: ...
def rrelu(
    input: Tensor,
    lower: builtins.float = 0.125,
    upper: builtins.float = 0.3333333333333333,
    training: builtins.bool = False,
    generator: Any = None,
    *,
    out: Any = None,
) -> Tensor: ...
def rsqrt(input: Tensor, *, out: Any = None) -> Tensor: ...
def rsub(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def scalar_tensor(
    s: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def scatter(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
    out: Any = None,
) -> Tensor: ...
def scatter_add(
    input: Tensor, dim: builtins.int, index: Tensor, src: Tensor, *, out: Any = None
) -> Tensor: ...
def scatter_reduce(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    src: Tensor,
    reduce: str,
    include_self: builtins.bool = True,
    *,
    out: Any = None,
) -> Tensor: ...
def searchsorted(
    sorted_sequence: Tensor,
    x: Tensor | builtins.complex,
    out_int32: builtins.bool = False,
    right: builtins.bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def seed(*, out: Any = None) -> builtins.int: ...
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
) -> Tensor: ...
def select(input: Tensor, dim: builtins.int, index: builtins.int, *, out: Any = None) -> Tensor: ...
def select_scatter(
    input: Tensor,
    src: Tensor,
    dim: builtins.int,
    index: Tensor | builtins.complex,
    *,
    out: Any = None,
) -> Tensor: ...
def selu(input: Tensor, *, out: Any = None) -> Tensor: ...
def set_default_dtype(d: DType, *, out: Any = None) -> None: ...
def set_rng_state(new_state: Tensor, *, out: Any = None) -> None: ...
def sgn(input: Tensor, *, out: Any = None) -> Tensor: ...

short: DType

def sigmoid(input: Tensor, *, out: Any = None) -> Tensor: ...
def sign(input: Tensor, *, out: Any = None) -> Tensor: ...
def signbit(input: Tensor, *, out: Any = None) -> Tensor: ...
def sin(input: Tensor, *, out: Any = None) -> Tensor: ...
def sinc(input: Tensor, *, out: Any = None) -> Tensor: ...
def sinh(input: Tensor, *, out: Any = None) -> Tensor: ...
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: builtins.int = 0,
    start: Tensor | builtins.complex | None = None,
    end: Tensor | builtins.complex | None = None,
    step: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor: ...
def slogdet(input: Tensor, *, out: Any = None) -> SignedLogarithm: ...
def softmax(
    input: Tensor, dim: builtins.int, dtype: DType | None = None, *, out: Any = None
) -> Tensor: ...
def sort(
    input: Tensor,
    dim: builtins.int = -1,
    descending: builtins.bool = False,
    stable: builtins.bool | None = None,
    *,
    out: Any = None,
) -> Any:
    """The sort is stable whether or not `stable` asks for it.

    With `out`, the result is written to that tensor.
    """

def split(
    tensor: Tensor,
    split_size_or_sections: Sequence[builtins.int] | builtins.int,
    dim: builtins.int = 0,
    *,
    out: Any = None,
) -> tuple[Tensor, ...]: ...
def split_with_sizes(
    input: Tensor, split_sizes: Sequence[builtins.int], dim: builtins.int = 0, *, out: Any = None
) -> tuple[Tensor, ...]: ...
def sqrt(input: Tensor, *, out: Any = None) -> Tensor: ...
def square(input: Tensor, *, out: Any = None) -> Tensor: ...
def squeeze(
    input: Tensor,
    *listed: Any,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    out: Any = None,
) -> Tensor: ...
def stack(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor: ...
def std(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Any: ...
def std_mean(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Any: ...
def sub(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def subtract(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    alpha: Tensor | builtins.complex | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def sum(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    keepdim: builtins.bool = False,
    dtype: DType | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def svd(
    input: Tensor, some: builtins.bool = True, compute_uv: builtins.bool = True, *, out: Any = None
) -> SingularTriplets: ...
def swapaxes(
    input: Tensor, axis0: builtins.int, axis1: builtins.int, *, out: Any = None
) -> Tensor: ...
def swapdims(
    input: Tensor, dim0: builtins.int, dim1: builtins.int, *, out: Any = None
) -> Tensor: ...
def t(input: Tensor, *, out: Any = None) -> Tensor: ...
def take(input: Tensor, index: Tensor, *, out: Any = None) -> Tensor: ...
def take_along_dim(
    input: Tensor, indices: Tensor, dim: builtins.int | None = None, *, out: Any = None
) -> Tensor: ...
def tan(input: Tensor, *, out: Any = None) -> Tensor: ...
def tanh(input: Tensor, *, out: Any = None) -> Tensor: ...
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
) -> tuple[Tensor, ...]: ...
def tensordot(a: Tensor, b: Tensor, dims: Any = 2, *, out: Any = None) -> Tensor:
    """`dims` is a count of axes at the end of `a` and the start of `b`, or a list for each.

    With `out`, the result is written to that tensor.
    """

def threshold(
    input: Tensor,
    threshold: Tensor | builtins.complex,
    value: Tensor | builtins.complex,
    *,
    out: Any = None,
) -> Tensor: ...
def tile(
    input: Tensor, *counts: Any, dims: Sequence[builtins.int] | None = None, out: Any = None
) -> Tensor: ...
def topk(
    input: Tensor,
    k: builtins.int,
    dim: builtins.int = -1,
    largest: builtins.bool = True,
    sorted: builtins.bool = True,
    *,
    out: Any = None,
) -> Any: ...
def trace(input: Tensor, *, out: Any = None) -> Tensor: ...
def transpose(
    input: Tensor, dim0: builtins.int, dim1: builtins.int, *, out: Any = None
) -> Tensor: ...
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: builtins.bool = True,
    transpose: builtins.bool = False,
    unitriangular: builtins.bool = False,
    *,
    out: Any = None,
) -> Any: ...
def tril(input: Tensor, diagonal: Tensor | builtins.complex = 0, *, out: Any = None) -> Tensor: ...
def tril_indices(
    row: builtins.int,
    col: builtins.int,
    offset: builtins.int = 0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def triu(input: Tensor, diagonal: Tensor | builtins.complex = 0, *, out: Any = None) -> Tensor: ...
def triu_indices(
    row: builtins.int,
    col: builtins.int,
    offset: builtins.int = 0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def true_divide(
    input: Tensor | builtins.complex,
    other: Tensor | builtins.complex,
    rounding_mode: str | None = None,
    *,
    out: Any = None,
) -> Tensor: ...
def trunc(input: Tensor, *, out: Any = None) -> Tensor: ...

uint16: DType
uint32: DType
uint64: DType
uint8: DType

def unbind(input: Tensor, dim: builtins.int = 0, *, out: Any = None) -> tuple[Tensor, ...]: ...
def unflatten(
    input: Tensor, dim: builtins.int, sizes: Sequence[builtins.int], *, out: Any = None
) -> Tensor: ...
def unique(
    input: Tensor,
    sorted: builtins.bool = True,
    return_inverse: builtins.bool = False,
    return_counts: builtins.bool = False,
    dim: builtins.int | None = None,
    *,
    out: Any = None,
) -> Any: ...
def unique_consecutive(
    input: Tensor,
    return_inverse: builtins.bool = False,
    return_counts: builtins.bool = False,
    dim: builtins.int | None = None,
    *,
    out: Any = None,
) -> Any: ...
def unsqueeze(input: Tensor, dim: builtins.int, *, out: Any = None) -> Tensor: ...
def vander(
    x: Tensor, N: builtins.int | None = None, increasing: builtins.bool = False, *, out: Any = None
) -> Tensor: ...
def var(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Any: ...
def var_mean(
    input: Tensor,
    dim: Sequence[builtins.int] | builtins.int | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Any: ...
def vdot(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor: ...
def view_as_complex(input: Tensor, *, out: Any = None) -> Tensor: ...
def view_as_real(input: Tensor, *, out: Any = None) -> Tensor: ...
def vsplit(input: Tensor, indices_or_sections: Any, *, out: Any = None) -> tuple[Tensor, ...]: ...
def vstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor: ...
def where(condition: Tensor, input: Any = None, other: Any = None, *, out: Any = None) -> Any: ...
def xlogy(
    input: Tensor | builtins.complex, other: Tensor | builtins.complex, *, out: Any = None
) -> Tensor: ...
def zeros(
    *sizes: Any,
    size: Any = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Tensor | None = None,
) -> Tensor: ...
def zeros_like(
    input: Tensor,
    *arguments: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    out: Any = None,
    **keywords: Any,
) -> Tensor: ...
