"""The baseline for workloads.py, written by hand in JAX: one jitted, donated AdamW step.

It takes the liberties that a JAX user would: NHWC, no convolution bias, no running statistics.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

rng = np.random.default_rng(0)
normal = lambda *shape, fan=1: jnp.asarray(rng.normal(size=shape) / fan**0.5, "float32")
dense = lambda i, o: [normal(o, i, fan=i), jnp.zeros(o)]
affine = lambda d: [jnp.ones(d), jnp.zeros(d)]
linear = lambda p, x: x @ p[0].T + p[1]


def norm(p, x, axes=-1):
    x = x - x.mean(axes, keepdims=True)
    return x * lax.rsqrt((x * x).mean(axes, keepdims=True) + 1e-5) * p[0] + p[1]


def mlp():
    f = lambda p, x: linear(p[2], jax.nn.relu(linear(p[1], jax.nn.relu(linear(p[0], x)))))
    return (
        [dense(64, 128), dense(128, 128), dense(128, 10)],
        f,
        normal(64, 64),
        rng.integers(10, size=64),
    )


def lstm():
    def f(p, x):
        h = c = jnp.zeros((32, 64))
        for t in range(32):
            i, forget, g, o = jnp.split(linear(p[0], x[:, t]) + linear(p[1], h), 4, 1)
            c = jax.nn.sigmoid(forget) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return linear(p[2], h)

    return (
        [dense(32, 256), dense(64, 256), dense(64, 10)],
        f,
        normal(32, 32, 32),
        rng.integers(10, size=32),
    )


def gpt(d=256):
    def f(p, ids):
        x = p["tokens"][ids] + p["positions"]
        for b in p["blocks"]:
            parts = jnp.split(linear(b[2], norm(b[0], x)), 3, -1)
            q, k, v = (t.reshape(8, 128, 4, 64).swapaxes(1, 2) for t in parts)
            a = jax.nn.softmax(
                jnp.where(np.tri(128, dtype=bool), q @ k.swapaxes(-1, -2) / 8, -jnp.inf)
            )
            x = x + linear(b[3], (a @ v).swapaxes(1, 2).reshape(x.shape))
            x = x + linear(b[5], jax.nn.gelu(linear(b[4], norm(b[1], x))))
        return linear(p["head"], norm(p["norm"], x)).reshape(-1, 256)

    block = lambda: [
        affine(d),
        affine(d),
        dense(d, 3 * d),
        dense(d, d),
        dense(d, 4 * d),
        dense(4 * d, d),
    ]
    p = dict(tokens=normal(256, d), positions=normal(128, d), norm=affine(d), head=dense(d, 256))
    p["blocks"] = [block() for _ in range(4)]
    return p, f, rng.integers(256, size=(8, 128)), rng.integers(256, size=1024)


def cnn():
    kernel = lambda i, o: normal(3, 3, i, o, fan=9 * i)
    conv = lambda w, x, s=1: lax.conv_general_dilated(
        x, w, (s, s), ((1, 1), (1, 1)), dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
    bn = lambda p, x: norm(p, x, (0, 1, 2))
    res = lambda p, x: jax.nn.relu(x + bn(p[3], conv(p[1], jax.nn.relu(bn(p[2], conv(p[0], x))))))
    f = lambda p, x: linear(p[4], res(p[3], conv(p[2], res(p[1], conv(p[0], x)), 2)).mean((1, 2)))
    block = lambda c: [kernel(c, c), kernel(c, c), affine(c), affine(c)]
    p = [kernel(3, 32), block(32), kernel(32, 64), block(64), dense(64, 10)]
    return p, f, normal(32, 32, 32, 3), rng.integers(10, size=32)


def make_update(name):
    return adamw_update(*globals()[name]())


def adamw_update(params, f, x, y):
    x, y, each = jnp.asarray(x), jnp.asarray(y), jax.tree.map

    def update(state, x, y):
        p, m, v, t = state
        nll = lambda p: -jnp.take_along_axis(jax.nn.log_softmax(f(p, x)), y[:, None], 1).mean()
        loss, g = jax.value_and_grad(nll)(p)
        m = each(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = each(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        adamw = lambda p, m, v: (
            p * (1 - 1e-5) - 1e-3 * m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
        )
        return (each(adamw, p, m, v), m, v, t + 1), loss

    state = params, each(jnp.zeros_like, params), each(jnp.zeros_like, params), jnp.float32(1)
    return jax.jit(update, donate_argnums=0), state, x, y


def stepping(update, state, x, y):
    def step():
        nonlocal state
        state, loss = update(state, x, y)
        return loss

    return step
