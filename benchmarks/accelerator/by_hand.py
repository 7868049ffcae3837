"""The same models written by hand in JAX: float32 weights, bfloat16 products, one jitted step."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from benchmarks.accelerator.sizes import Language, Vision
from benchmarks.jax_baseline import adamw_update, affine, norm, stepping

_random = np.random.default_rng(0)
Model = tuple[Any, Callable[[Any, jax.Array], jax.Array], np.ndarray, np.ndarray]


def _weights(*shape: int) -> jax.Array:
    return jnp.asarray(0.02 * _random.standard_normal(shape, np.float32))


def _half(x: jax.Array) -> jax.Array:
    return x.astype(jnp.bfloat16)


def _times(x: jax.Array, weight: jax.Array) -> jax.Array:
    return _half(x) @ _half(weight)


def _attend(query: jax.Array, key: jax.Array, value: jax.Array) -> jax.Array:
    kernel = "cudnn" if jax.default_backend() == "gpu" else "xla"
    mixed = jax.nn.dot_product_attention(query, key, value, is_causal=True, implementation=kernel)
    return mixed.reshape(*query.shape[:2], -1)


def _predicting(size: Language, params: Any, features: Callable[..., jax.Array]) -> Model:
    def logits(p: Any, ids: jax.Array) -> jax.Array:
        x = features(p, p["tokens"][ids]).reshape(-1, size.width)
        return _times(x, p["tokens"].T).astype(jnp.float32)

    ids = _random.integers(size.vocabulary, size=(size.batch, size.length), dtype=np.int32)
    params["tokens"] = _weights(size.vocabulary, size.width)
    return params, logits, ids, np.roll(ids, -1, 1).ravel()


def gpt2(size: Language) -> Model:
    def linear(p: Any, x: jax.Array) -> jax.Array:
        return _times(x, p[0]) + _half(p[1])

    def features(p: Any, x: jax.Array) -> jax.Array:
        x += p["positions"]
        for first, second, qkv, out, up, down in p["blocks"]:
            parts = jnp.split(linear(qkv, norm(first, x)), 3, -1)
            x += linear(out, _attend(*(t.reshape(*x.shape[:2], size.heads, -1) for t in parts)))
            x += linear(down, jax.nn.gelu(linear(up, norm(second, x))))
        return norm(p["norm"], x)

    d = size.width
    shapes = (d, 3 * d), (d, d), (d, size.hidden), (size.hidden, d)
    blocks = [
        [affine(d), affine(d), *([_weights(i, o), jnp.zeros(o)] for i, o in shapes)]
        for _ in range(size.layers)
    ]
    params = {"positions": _weights(size.length, d), "blocks": blocks, "norm": affine(d)}
    return _predicting(size, params, features)


def llama(size: Language) -> Model:
    d, head = size.width, size.width // size.heads

    def rms(weight: jax.Array, x: jax.Array) -> jax.Array:
        return x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weight

    def rotate(x: jax.Array) -> jax.Array:
        angles = jnp.arange(size.length)[:, None, None] * 1e4 ** -(jnp.arange(0, head, 2) / head)
        (a, b), cos, sin = jnp.split(x, 2, -1), jnp.cos(angles), jnp.sin(angles)
        return _half(jnp.concatenate([a * cos - b * sin, b * cos + a * sin], -1))

    def features(p: Any, x: jax.Array) -> jax.Array:
        for first, second, *qkv, out, gate, up, down in p["blocks"]:
            q, k, v = (_times(rms(first, x), w).reshape(*x.shape[:2], -1, head) for w in qkv)
            x += _times(_attend(rotate(q), rotate(k), v), out)
            h = rms(second, x)
            x += _times(jax.nn.silu(_times(h, gate)) * _times(h, up), down)
        return rms(p["norm"], x)

    narrow, wide = (d, size.groups * head), (d, size.hidden)
    shapes = (d, d), narrow, narrow, (d, d), wide, wide, wide[::-1]
    blocks = [
        [jnp.ones(d), jnp.ones(d), *(_weights(*shape) for shape in shapes)]
        for _ in range(size.layers)
    ]
    return _predicting(size, {"blocks": blocks, "norm": jnp.ones(d)}, features)


def resnet50(size: Vision) -> Model:
    def layer(side: int, inputs: int, outputs: int) -> list[Any]:
        return [_weights(side, side, inputs, outputs), affine(outputs)]

    def convolve(p: Any, x: jax.Array, stride: int = 1) -> jax.Array:
        padding, axes = [(len(p[0]) // 2,) * 2] * 2, ("NHWC", "HWIO", "NHWC")
        x = lax.conv_general_dilated(x, _half(p[0]), (stride,) * 2, padding, None, None, axes)
        return _half(norm(p[1], x.astype(jnp.float32), (0, 1, 2)))

    def logits(p: Any, x: jax.Array) -> jax.Array:
        x = jax.nn.relu(convolve(p["stem"], _half(x), 2))
        x = lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
        for stage, blocks in enumerate(p["stages"]):
            for narrow, middle, widen, *shortcut in blocks:
                stride = 2 if stage and shortcut else 1
                h = jax.nn.relu(convolve(middle, jax.nn.relu(convolve(narrow, x)), stride))
                x = convolve(*shortcut, x, stride) if shortcut else x
                x = jax.nn.relu(x + convolve(widen, h))
        return _times(x.mean((1, 2)), p["head"]).astype(jnp.float32)

    stages, channels = [], size.stem
    for stage, depth in enumerate(size.depths):
        inner, blocks = size.stem << stage, []
        for index in range(depth):
            block = [layer(1, channels, inner), layer(3, inner, inner), layer(1, inner, 4 * inner)]
            blocks.append(block if index else [*block, layer(1, channels, 4 * inner)])
            channels = 4 * inner
        stages.append(blocks)
    stem, head = layer(7, 3, size.stem), _weights(channels, size.classes)
    images = _random.standard_normal((size.batch, size.side, size.side, 3), np.float32)
    labels = _random.integers(size.classes, size=size.batch, dtype=np.int32)
    return {"stem": stem, "stages": stages, "head": head}, logits, images, labels


MODELS = {"gpt2": gpt2, "llama": llama, "resnet50": resnet50}


def make_step(name: str, size: Language | Vision) -> Callable[[], jax.Array]:
    return stepping(*adamw_update(*MODELS[name](size)))
