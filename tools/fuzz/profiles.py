"""What programs are made of: templates of statements, whose blanks `blanks.Blanks` fills in.

`T` is the library and `{x}` is a live tensor. A template that does not suit its tensors is how a
program comes to hold errors.

Some templates steer around a deliberate difference:
- The results of indexing and `nonzero` are always contiguous.
- Backward needs other tensors. `gather` and `cummax` do not save their input; `cross_entropy` saves
  its logits, `linear` both factors, and a batched product its operand where PyTorch saves a copy.
  `group_norm` saves its input as it is. On the device, `max` does not save its result.
- An op refuses a dtype, or an index out of range, even where there is nothing to compute.
- `index_fill_` raises IndexError along an empty dimension, where PyTorch may trip over its storage.
"""

from __future__ import annotations

from typing import NamedTuple


class Group(NamedTuple):
    templates: tuple[str, ...]
    # "new" binds the result to a name, "write" changes `{x}` in place, and "backward" walks the
    # tape. A "claim" binds us only where it is true in PyTorch. The value of any other expression
    # is compared on the spot.
    effect: str = "other"


def _group(effect: str, text: str) -> Group:
    return Group(tuple(each.strip() for each in text.replace("\n", ";").split(";")[1:-1]), effect)


INPUTS = _group("new", "\nT.tensor({data}, dtype={dtype}, device=device)\n")
LEAVES = _group("new", "\nT.tensor({data}, dtype={real}, device=device, requires_grad=True)\n")
PERMUTED = _group(
    "new",
    """
    T.tensor({data}, dtype={dtype}, device=device).permute({shuffled})
    T.tensor({data}, dtype={real}, device=device).permute({shuffled}).clone().requires_grad_()
    """,
)
IMAGES = _group(
    "new",
    """
    T.tensor({image}, dtype={real}, device=device).permute(0, 3, 1, 2)
    T.tensor({image}, dtype={real}, device=device).permute(0, 3, 1, 2).clone().requires_grad_()
    T.tensor({image}, dtype={real}, device=device, requires_grad=True)
    """,
)
VIEWS = _group(
    "new",
    """
    {x}[{cut}]; {x}[{cut}]; {x}[{cut}]; {x}[{cut}]; {x}.select({dim}, {position})
    {x}.narrow({dim}, {position}, 1); {x}.chunk(2, {dim})[-1]; {x}.split(2, {dim})[0]
    {x}.unbind({dim})[{position}]; {x}.unfold({dim}, 2, 2); {x}.unfold({dim}, 2, 1)
    {x}.permute({order}); {x}.transpose({dim}, {dim2}); {x}.t(); {x}.movedim({dim}, 0)
    {x}.reshape(-1); {x}.reshape(2, -1); {x}.reshape(3, -1); {x}.view(-1, 2); {x}.flatten({dim})
    {x}.unsqueeze({dim}); {x}.squeeze(); {x}.squeeze({dim}); {x}.expand(2, *{x}.shape)
    {x}.diagonal({sign}, -1, 0); {x}.contiguous(); {x}.detach(); {x}.clone()
    """,
)
WRITES = _group(
    "write",
    """
    {x}.add_({n}); {x}.mul_({n}); {x}.neg_(); {x}.fill_({n}); {x}.zero_(); {x}.copy_({y})
    {x}.copy_({y}); {x}.sub_({y}); {x}.mul_({y}); {x}.add_({y}, alpha=2); {x}.add_({y}.sum())
    {x}.masked_fill_({mask}, {n}); {x}[{cut}] = {n}; {x}[{cut}] *= -1; {x}[[0]] += 1
    {x}[{cut}] = {y}[{cut}]; {x}[{mask}] = {n}
    """,
)
MORE_WRITES = _group(
    "write",
    """
    {x}.addcmul_({y}, {z}, value=2); {x}.index_add_({dim}, {index}, {y}.narrow({dim}, 0, 2))
    {x}.index_fill_({dim}, {index}[:{x}.numel()], {n}); {x}.scatter_({dim}, {places}, {n})
    {x}.tril_()
    {x}.scatter_add_({dim}, {places}, {y}); {x}.cumsum_({dim}); {x}.fill_({y}.sum())
    {x}[{distinct}] = {y}.expand_as({x})[{distinct}]; {x}[[0]] = {x}.clone()[0].flip(-1)
    {x}.index_put_(({index},), {y}.sum(), accumulate=True); {x}[1:] = {x}.clone()[:-1]
    T.add({y}, {z}, out={x}); T.mul({y}, {n}, out={x}); {x}.transpose_({dim}, {dim2})
    {x}.unsqueeze_({dim}); {x}.squeeze_()
    """,
)
# Polynomials and rearrangements: exact on exact values, and smooth as well.
ALGEBRA = _group(
    "new",
    """
    {x} + {y}; {x} - {y}; {x} * {y}; {x} * {n}; {n} - {x}; {x} + {n}; -{x}; {x} / 2; {x} ** 2
    T.addcmul({x}, {y}, {z}); T.where({mask}, {x}, {y}); {x}.masked_fill({mask}, {n})
    {x}.sum(); {x}.sum({dim}); {x}.sum({dim}, keepdim=True); {x}.cumsum({dim})
    T.mm({x}, {y}.t()); {x}.contiguous() @ {x}.contiguous().mT
    T.nn.functional.linear({x}.clone(), {x}[:2].clone())
    T.cat([{x}, {y}], {dim}); T.stack([{x}, {y}], {dim}); {x}.flip({dim}); {x}.roll(1, {dim})
    {x}.repeat(2, 1); {x}.triu(); T.nn.functional.pad({x}, (1, 0))
    {x}[{index}].contiguous(); {x}[..., {index}].contiguous(); {x}[{mask}]
    {x}.index_select({dim}, {index}); {x}.clone().gather({dim}, {places})
    {x}.scatter_add({dim}, {places}, {y}); T.nn.functional.embedding({index}, {x}.flatten(1))
    T.zeros_like({x}); T.full_like({x}, {n}); {x}.new_ones(3)
    """,
)
JUMPS = _group(
    "new",
    """
    {x}.to({dtype}); {x}.to({dtype}); {x}.to({y}.dtype); {x} > {y}; {x} == {n}; {x} <= {n}
    {x}.abs(); {x}.sign(); {x}.relu(); {x}.floor(); {x}.round(); {x}.clamp(-1, 2); {x} % 3
    {x} // 2; T.maximum({x}, {y}); T.minimum({x}, {y}); {x} & {y}; {x} ^ {y}; ~{x}
    T.logical_or({x}, {y}); {x}.any({dim}); {x}.amax({dim}); {x}.max().clone(); {x}.min({dim})[0]
    {x}.max({dim})[1]; {x}.argmax({dim}); {x}.sort(dim={dim}, stable=True)[0]
    {x}.clone()[None].cummax({dim})[0]; {x}.nonzero().contiguous()
    """,
)
JUMPS_IN_PLACE = _group(
    "write",
    """
    {x}.clamp_(-4, 3); {x}.relu_(); {x}.abs_(); {x}.floor_(); {x}.remainder_(3); {x}.gt_({y})
    {x}.masked_fill_({x} > 1, {n}); {x}.div_(2)
    """,
)
CURVES = _group(
    "new",
    """
    {x}.tanh(); {x}.sigmoid(); {x}.exp(); {x}.sin(); {x}.erf(); ({x} * {x} + 1).log()
    ({x} * {x} + 1).rsqrt(); {x} / ({y} * {y} + 1); {x}.mean(); {x}.mean({dim}); {x}.var({dim})
    {x}.softmax({dim}); {x}.log_softmax({dim}); {x}.logsumexp({dim}); T.lerp({x}, {y}, 0.3)
    T.nn.functional.gelu({x}); T.nn.functional.silu({x}); T.nn.functional.mse_loss({x}, {x} * {y})
    T.nn.functional.layer_norm({x}, {x}.shape[-1:], eps=0.1)
    T.nn.functional.cross_entropy({x}[:2].clone(), {index})
    """,
)
CURVES_IN_PLACE = _group(
    "write",
    """
    {x}.tanh_(); {x}.sigmoid_(); {x}.exp_(); {x}.cos_(); {x}.div_({y} * {y} + 1)
    {x}.lerp_({y}, 0.3)
    """,
)
LAYERS = _group(
    "new",
    """
    T.nn.functional.conv2d({x}, {x}[:, :, :2, :2] / 4); T.nn.functional.conv2d({x}, {y}, padding=1)
    T.nn.functional.conv2d({x}, {x}.new_ones(3, {x}.shape[1], 1, 2))
    T.nn.functional.conv_transpose2d({x}, {x}.new_ones({x}.shape[1], 2, 1, 2))
    T.nn.functional.avg_pool2d({x}[:, :, :], 2, 1)
    T.nn.functional.adaptive_avg_pool2d({x}, (2, 3))
    T.nn.functional.batch_norm({x}, None, None, training=True, eps=0.1)
    T.nn.functional.group_norm({x}.clone(), 1, eps=0.1); T.nn.functional.interpolate({x}, (3, 2))
    T.nn.functional.interpolate({x}, (2, 3), mode="bilinear"); {x}.flatten(1); {x}.contiguous()
    """,
)
# Ops whose padding rules no other group reaches. `F` is `T.nn.functional`.
PADDED = _group(
    "new",
    """
    {x}.scatter_reduce({dim}, {places}, {x}.sin(), "mean"); {x}.index_fill({dim}, {index}, {n})
    {x}.scatter_reduce({dim}, {places}, {x} * 2, "amax", include_self=False).detach()
    {x}.index_reduce({dim}, {index}, {x}.narrow({dim}, 0, 2), "prod"); {x}.take({index} - 2)
    {x}.put({places}, {x}.cos(), accumulate=True); {x}.masked_scatter({mask}, {x}.cos())
    {x}.diag_embed({sign}); {x}.select_scatter({x}.sum({dim}), {dim}, -1); {x}.roll(-5, {dim})
    {x}.repeat(2, 1, 1, 2); {x}.detach().kthvalue(2, {dim})[0]; {x}.detach().median({dim})[0]
    {x}.detach().nanmedian(); {x}.detach().aminmax(dim={dim})[1]; {x}.detach().mode(-1)[0]
    {x}.detach().topk({x}.shape[{dim}] - 1, {dim})[0]; {x}.detach().round().histc(7, -3.5, 3.5)
    {places}.flatten().bincount({x}.detach().flatten()); {x}[0].repeat_interleave(2, 0)
    T.searchsorted({x}.round().sort()[0].contiguous(), {x}.round().contiguous()).double()
    T.fft.irfft(T.fft.rfft({x})).contiguous(); T.cdist({x}, {x} + 0.25, 3)
    T.linalg.inv({x}.mT @ {x} + T.eye({x}.shape[-1], device=device)).contiguous()
    T.linspace(0, 1, len({x}), dtype={real}, device=device); F.prelu({x}, {x}.mean()[None])
    F.interpolate({x}, scale_factor=1.5, mode="bicubic"); F.interpolate({x}, scale_factor=2)
    F.interpolate({x}, scale_factor=0.6, mode="bilinear", antialias=True)
    F.pad({x}, (1, 1, 0, 1), "reflect"); F.pad({x}, (2, 1), "replicate")
    F.avg_pool2d({x}, 2, ceil_mode=True); F.unfold({x}, 2, padding=1); F.channel_shuffle({x}, 1)
    F.pixel_unshuffle(F.pixel_shuffle({x}.repeat(1, 4, 1, 1), 2), 2)
    F.grid_sample({x}, ({x}[..., :2] + 0.1).sin(), align_corners=False)
    F.embedding_bag({places}.flatten(1) * 0, {x}.flatten(1)[:2].clone(), mode="sum")
    F.ctc_loss({x}.log_softmax(2), {index}[:, None] * 0 + 1, [len({x})] * 2, [1, 0])
    """.replace("F.", "T.nn.functional."),
)
# For programs that may keep no integer tensor, since casting a NaN to one is undefined.
POSITIONS = _group(
    "other",
    """
    {x}.argmax({dim}).tolist(); {x}.argmin({dim}).tolist(); {x}.max({dim})[1].tolist()
    {x}.argsort(dim={dim}, stable=True).tolist(); {x}.nonzero().tolist()
    """,
)
NON_FINITE = _group(
    "new",
    """
    {x}.isnan(); {x}.isinf(); {x}.isfinite(); {x}.nan_to_num(1, 2, -2); {x}.nansum({dim})
    T.fmax({x}, {y}); {x} / {y}.abs().sign(); {x}.amin({dim}); {x} != {y}; {x}.all({dim})
    """,
)
BACKWARD = _group(
    "backward",
    """
    {tracked}.sum().backward(); {tracked}.backward({weights}, retain_graph=True)
    {tracked}.backward({weights}); ({tracked} * {tracked}).sum().backward(retain_graph=True)
    {new} = T.autograd.grad({tracked}, {leaf}, {weights}, create_graph=True)[0].flatten().clone()
    """,
)
FIRST_ORDER = BACKWARD._replace(templates=BACKWARD.templates[:-1])
TAPE = _group(
    "other",
    """
    {x}.requires_grad_(); {leaf}.grad = None; {new} = {leaf}.grad; {tracked}.retain_grad()
    {tracked}.detach_()
    ({new} := {tracked}.clone()).register_hook(lambda g: g if g is None else g * 2)
    ({new} := {leaf}.detach().requires_grad_()).register_hook(lambda g: g if g is None else -g)
    """,
)
BARRIERS = _group(
    "other",
    """
    lt.sync(); lt.sync(); lt.sync(wait=True); {x}.detach().tolist(); {x}.sum().item()
    del {x}; del {x}
    """,
)
BAD_DATA = _group(
    "other",
    """
    {x}.detach().flatten()[{index} + 99].tolist(); {x}.detach().gather({dim}, {places} - 9).tolist()
    ({index} // ({index} * 0)).tolist()
    """,
)
SETTINGS = _group(
    "other",
    """
    lt.configure(force_fallback={ops}); lt.configure(force_fallback={ops})
    lt.configure(max_graph_size=5)
    """,
)
# The halves `[0]` and `[1]` are equal, which no compiler can know.
TWINS = _group("new", "\nT.tensor([{rows}] * 2, dtype={real}, device=device)\n")
# `{formula}` is a few of these, one inside the other. `@` is the inner one, and `#` another tensor.
TERMS = _group(
    "other",
    """
    @ * {factor}; @ * {factor}; @ * {factor}; @ * #; @ * @; @ / {factor}; @ + {factor}; @ - #; -@
    @ / (#.abs() + 1); @ / (#[..., :1].abs() + 1); @.square(); @ ** 3; @.abs().sqrt(); @.relu()
    @.masked_fill(#[..., :1] > 0, {fill}) * {factor}; T.where(# > 0, @, {fill}) * {factor}
    @.add(#, alpha={factor}); T.addcmul(#, @, #, value={factor}); T.lerp(@, #, 0.3); @.tanh()
    T.addcdiv(@, #, #.abs() + 1, value={factor}); @.sigmoid(); @.sin(); @.erf()
    @.clamp(-9, 9).exp()
    @.abs().log1p(); (@.abs() + 1).rsqrt(); @.asinh(); @.flip(-1); @.mT.contiguous().mT
    T.nn.functional.gelu(@); T.nn.functional.silu(@); T.nn.functional.leaky_relu(@, 0.3)
    T.nn.functional.layer_norm(@, #.shape[-1:]); T.nn.functional.normalize(@, dim=-1)
    T.nn.functional.rms_norm(@, #.shape[-1:]); @.softmax(-1); @.log_softmax(-1); @.cumsum(-1)
    @ - @.mean(-1, keepdim=True); # * @.sum(-1, keepdim=True); # * @.var(-1, keepdim=True)
    T.matmul(@[..., :1], #[..., :1, :]); T.matmul(T.matmul(@, #.mT), #); @.double().to(#.dtype)
    """,
)
EQUALITIES = _group(
    "claim",
    """
    ({first} - {second} == 0).all().item(); ({first} - {second} == 0).all().item()
    ({first} == {second}).all().item(); ({first} + 1 == 1 + {second}).all().item()
    ({first} * {x}[1] - {x}[0] * {second}).sqrt().eq(0).all().item()
    ({formula} - {formula}.amax(-1, keepdim=True)).amax(-1).eq(0).all().item()
    ({formula}.amin() - {formula}).amax().eq(0).item()
    ({formula} / {formula}.abs().amax(-1, keepdim=True)).abs().amax(-1).eq(1).all().item()
    {padded}.softmax(-1).isfinite().all().item(); {padded}.log_softmax(-1).isfinite().all().item()
    {padded}.logsumexp(-1).isfinite().all().item()
    T.nn.functional.scaled_dot_product_attention({x} * 1e6, {formula}, {x}).isfinite().all().item()
    """,
)


class Profile(NamedTuple):
    weights: dict[Group, int]
    dtypes: tuple[str, ...]
    # Without one, programs keep to values that need no rounding, and must agree exactly.
    tolerance: float = 0
    fallback: str = "allow"
    # The share of the elements of an input that are NaN or infinite.
    non_finite: float = 0
    inputs: Group = INPUTS
    length: int = 30


_COMMON = {INPUTS: 1, LEAVES: 1, VIEWS: 12, WRITES: 7, MORE_WRITES: 4, ALGEBRA: 10, BACKWARD: 6}
_COMMON |= {TAPE: 2, BARRIERS: 4, BAD_DATA: 1, SETTINGS: 1}
_DTYPES = "float32 float32 float32 float64 float16 bfloat16 int64 int64 int32 uint8 bool complex64"

PROFILES = {
    "views": Profile({VIEWS: 9, WRITES: 8, BARRIERS: 3}, ("float32",), fallback="error"),
    "exact": Profile(_COMMON | {JUMPS: 8, JUMPS_IN_PLACE: 2}, tuple(_DTYPES.split())),
    # No op here jumps, so a difference in rounding stays small.
    "smooth": Profile(_COMMON | {CURVES: 8, CURVES_IN_PLACE: 2}, ("float64",), tolerance=1e-9),
    # Channels-last tensors, and the ops that keep them so.
    "images": Profile(
        {IMAGES: 1, LAYERS: 14, VIEWS: 8, WRITES: 3, CURVES: 2, FIRST_ORDER: 3, BARRIERS: 1},
        ("float64",),
        tolerance=1e-9,
        inputs=IMAGES,
    ),
    "padded": Profile(
        {IMAGES: 1, LEAVES: 1, PADDED: 16, VIEWS: 3, FIRST_ORDER: 2},
        ("float64",),
        tolerance=1e-9,
        inputs=IMAGES,
    ),
    "non-finite": Profile(
        _COMMON | {JUMPS: 8, JUMPS_IN_PLACE: 2, POSITIONS: 2, NON_FINITE: 4},
        ("float32", "float64"),
        non_finite=0.2,
    ),
    # Values round here, but what is equal in PyTorch must be equal. Each claim costs a compile.
    "rounding": Profile(
        {EQUALITIES: 1}, ("float32", "float32", "float64", "bfloat16"), inputs=TWINS, length=9
    ),
}
