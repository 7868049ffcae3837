import math

from tests.oracle import Case, aten, booleans, exactly, integers, normal, table_test, uniform
from tests.releases import from_torch

LINE, IMAGE, VOLUME = normal(2, 2, 7), normal(2, 2, 5, 8), normal(1, 2, 3, 4, 5)
BYTES = integers(1, 3, 9, 8, high=256, dtype="uint8")
GRID = uniform(2, 3, 4, 2, low=-2.5, high=2.5)


def functional(name, function, inputs, *arguments, raises=False, **options):
    def call(T, *tensors):
        return getattr(T.nn.functional, function)(*tensors, *arguments, **options)

    return Case(name, call, inputs, raises=raises)


def resized(name, x, mode, **options):
    def function(T, x):
        # Between them the axes shrink, keep their size, grow, and double.
        factors = (0.7, 1.1, 2)[: x.ndim - 2], (2, 1.1, 0.7)[: x.ndim - 2]
        sizes = [{"size": 6}, *({"scale_factor": each} for each in factors)]
        sizes = sizes[:2] if x.ndim == 5 else sizes
        return [T.nn.functional.interpolate(x, mode=mode, **size, **options) for size in sizes]

    return Case(name, function, [x])


def padded(name, x, amounts):
    def function(T, x):
        return [T.nn.functional.pad(x, amounts, m) for m in ("reflect", "replicate", "circular")]

    return Case(name, function, [x])


def sampled(name, inputs, mode, align_corners):
    def function(T, x, grid):
        paddings = "zeros", "border", "reflection"
        return [
            T.nn.functional.grid_sample(x, grid, mode, each, align_corners) for each in paddings
        ]

    return Case(name, function, inputs, scale=3)


def sampling_gradients(T, grad, x, grid):
    backward = aten(T, f"grid_sampler_{x.ndim - 2}d_backward")
    return backward(grad, x, grid, 0, 1, False, [True, True])


def second_derivative(T, x):
    F = T.nn.functional
    result = F.interpolate(F.pad(x, (1, 2, 2, 0), "reflect"), (4, 9), mode="bilinear")
    return T.autograd.grad((result * result).sum(), x, create_graph=True)


CASES = [
    *(
        resized(f"{mode}_{rank}d", x, mode)
        for rank, x, linear in (
            (1, LINE, "linear"),
            (2, IMAGE, "bilinear"),
            (3, VOLUME, "trilinear"),
        )
        for mode in ("nearest", "nearest-exact", linear)
    ),
    resized("area", IMAGE, "area"),
    resized("aligned", IMAGE, "bilinear", align_corners=True),
    resized("bicubic", IMAGE, "bicubic"),
    *(resized(f"{m}_antialiased", IMAGE, m, antialias=True) for m in ("bilinear", "bicubic")),
    from_torch(2, 12, resized("lanczos_antialiased", IMAGE, "lanczos", antialias=True)),
    functional("bicubic_same_size", "interpolate", [IMAGE], None, 1.1, "bicubic"),
    resized("bytes", BYTES, "bicubic"),
    resized("bytes_antialiased", BYTES, "bilinear", antialias=True),
    functional(
        "recomputed", "interpolate", [LINE], None, 1.7, "linear", recompute_scale_factor=True
    ),
    functional(
        "nan_stays_local", "interpolate", [exactly([[[0, 1, 2, math.nan]]])], 7, mode="linear"
    ),
    functional("no_size", "interpolate", [IMAGE], raises=True),
    functional("empty_size", "interpolate", [IMAGE], (0, 2), raises=True),
    functional("mode_of_other_rank", "interpolate", [IMAGE], 3, mode="linear", raises=True),
    functional("nearest_aligned", "interpolate", [IMAGE], 3, align_corners=True, raises=True),
    padded("pad_1d", LINE, (3, 6)),
    padded("pad_2d_cropping", IMAGE, (-2, 3, 1, -1)),
    padded("pad_3d", VOLUME, (1, 0, 2, 3, 0, 2)),
    padded("pad_integers", integers(2, 4), (1, 2)),
    functional("pad_constant", "pad", [IMAGE], (1, -2, 0, 3), value=1.5),
    functional("reflect_too_far", "pad", [LINE], (7, 0), "reflect", raises=True),
    functional("wrap_too_far", "pad", [LINE], (8, 0), "circular", raises=True),
    functional("pad_bad_rank", "pad", [VOLUME], (1, 1), "replicate", raises=True),
    Case("second_derivative", second_derivative, [IMAGE]),
    functional("unfold", "unfold", [IMAGE], (2, 3), (2, 1), (0, 2), (1, 3)),
    functional("fold", "fold", [normal(12, 12)], (5, 8), (2, 3), (2, 1), (0, 2), (1, 3)),
    functional("fold_bools", "fold", [booleans(2, 4, 4)], 3, 2),
    functional("fold_bad_blocks", "fold", [normal(4, 5)], 3, 2, raises=True),
    functional("pixel_shuffle", "pixel_shuffle", [normal(2, 8, 2, 3)], 2),
    functional("pixel_unshuffle", "pixel_unshuffle", [normal(2, 4, 6)], 2),
    functional("channel_shuffle", "channel_shuffle", [normal(2, 6, 3)], 2),
    functional("bad_shuffle", "pixel_shuffle", [IMAGE], 2, raises=True),
    sampled("grid_bilinear", [IMAGE, GRID], "bilinear", False),
    sampled("grid_nearest", [IMAGE, GRID], "nearest", True),
    sampled("grid_bicubic", [IMAGE, GRID], "bicubic", False),
    sampled("grid_3d", [VOLUME, uniform(1, 2, 2, 3, 3, low=-2, high=2)], "bilinear", True),
    Case("grid_backward", sampling_gradients, [normal(2, 2, 3, 4), IMAGE, GRID], grad=False),
    Case(
        "grid_3d_backward",
        sampling_gradients,
        [normal(1, 2, 2, 2, 2), VOLUME, normal(1, 2, 2, 2, 3)],
        grad=False,
    ),
    functional(
        "grid_bad_batch",
        "grid_sample",
        [IMAGE, normal(1, 2, 2, 2)],
        align_corners=True,
        raises=True,
    ),
    functional("affine_grid", "affine_grid", [normal(2, 2, 3)], (2, 1, 3, 4), True),
    functional("affine_grid_3d", "affine_grid", [normal(2, 3, 4)], (2, 1, 1, 3, 4), False),
]

test_against_pytorch = table_test(CASES)
