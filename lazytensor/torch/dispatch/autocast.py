"""`torch.autocast("lazytensor")`: kernels that cast their operands, and call the op again."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from lazytensor.frontend import autocast
from lazytensor.ir.op import Autocast
from lazytensor.ops.definition import table
from lazytensor.torch import internals
from lazytensor.torch.dispatch.calling import flatten, map_leaves
from lazytensor.torch.internals import Overload
from lazytensor.torch.tensors import DTYPES, TORCH_DTYPES, is_lazy

# `casts`, for one policy.
Rule = Callable[[torch.dtype, Iterable[torch.dtype], bool], dict[torch.dtype, torch.dtype]]

# An op of the table has its class in its definition. These are ATen's other ops, most of which
# PyTorch splits into ours after autocast has seen them. First those that it casts on CUDA.
_CUDA_NAMES: dict[Autocast, str] = {
    "lower": """
        chain_matmul einsum linalg_multi_dot linalg_vecdot prelu scaled_dot_product_attention
        _convolution conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d
        conv_transpose3d _thnn_fused_gru_cell _thnn_fused_lstm_cell gru_cell lstm_cell rnn_relu_cell
        rnn_tanh_cell
    """,
    "float32": """
        log_softmax softmax cdist cosine_similarity dist frobenius_norm group_norm layer_norm
        linalg_matrix_norm linalg_matrix_sqrth norm nuclear_norm pdist rms_norm
        cosine_embedding_loss hinge_embedding_loss kl_div l1_loss margin_ranking_loss
        multilabel_margin_loss nll_loss nll_loss2d poisson_nll_loss triplet_margin_loss
    """,
    "promote": "bilinear cross grid_sampler tensordot",
}
# PyTorch casts these to float32 on the CPU. On CUDA they raise, give complex32, or lose digits.
_CPU_NAMES = """
    cross_entropy_loss ctc_loss nanquantile quantile view_as_complex fft_fft fft_fft2 fft_fftn
    fft_hfft fft_ifft fft_ifft2 fft_ifftn fft_ihfft fft_irfft fft_irfft2 fft_irfftn fft_rfft
    fft_rfft2 fft_rfftn stft _lu_with_info inverse lu_solve orgqr pinverse qr svd linalg_cholesky
    linalg_cond linalg_eigh linalg_eigvals linalg_eigvalsh linalg_inv linalg_matrix_rank
    linalg_solve linalg_svd linalg_svdvals linalg_tensorinv linalg_tensorsolve
"""
_ON_CUDA = {name: policy for policy, names in _CUDA_NAMES.items() for name in names.split()}
_POLICIES: dict[str, Autocast] = {**_ON_CUDA, **dict.fromkeys(_CPU_NAMES.split(), "float32")}


def policy_of(name: str) -> Autocast | None:
    """The autocast class of the ATen op of that name."""
    return table[name].autocast if name in table and table[name].aten else _POLICIES.get(name)


def install() -> dict[str, Rule]:
    """Returns the rule of each overload that casts."""
    internals.skip_by_default(internals.AUTOCAST)
    # Where this release casts only some of an op's overloads on CUDA, so do we.
    overloads = [(each, each.has_kernel("AutocastCUDA")) for each in internals.overloads()]
    cast_on_cuda = {each.base for each, is_cast in overloads if is_cast}.union(_ON_CUDA)
    rules: dict[str, Rule] = {}
    for overload, is_cast in overloads:
        policy = policy_of(overload.base) if is_cast or overload.base not in cast_on_cuda else None
        if policy and not any(argument.written for argument in overload.arguments):
            rules[overload.name] = partial(casts, policy)
            kernel = partial(_cast_and_call, overload, rules[overload.name])
            internals.register(overload.name, kernel, internals.AUTOCAST)
    return rules


def casts(
    policy: Autocast, lower: torch.dtype, present: Iterable[torch.dtype], names_a_dtype: bool
) -> dict[torch.dtype, torch.dtype]:
    """What becomes of the dtypes that are `present` among a call's tensors of the device."""
    if names_a_dtype and autocast.respects_dtype(policy):
        return {}
    eligible = autocast.ELIGIBLE.intersection(map(DTYPES.__getitem__, present))
    target = autocast.target_dtype(policy, DTYPES[lower], eligible)
    return {TORCH_DTYPES[each]: TORCH_DTYPES[target] for each in eligible - {target}}


def _cast_and_call(overload: Overload, rule: Rule, /, *args: Any, **kwargs: Any) -> Any:
    given = *args, *kwargs.values()
    present = [x.dtype for x in flatten(given, Tensor) if is_lazy(x)]
    wanted = rule(
        torch.get_autocast_dtype(internals.NAME), present, torch.dtype in map(type, given)
    )

    def cast(value: Any) -> Any:
        # PyTorch caches the casts of weights; here XLA merges the repeated ones.
        differs = isinstance(value, Tensor) and value.dtype in wanted and is_lazy(value)
        return value.to(wanted[value.dtype]) if differs else value

    with internals.below_autocast():
        return overload.op(*map_leaves(cast, args), **{name: cast(x) for name, x in kwargs.items()})
