"""The geometry of a window that slides along one axis. It defines no op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lazytensor.errors import require
from lazytensor.ir.types import Shape

# One value for every axis, or a value for each.
Sizes = int | Sequence[int]


def per_axis(name: str, given: Sizes, rank: int) -> Shape:
    sizes = tuple(given) if isinstance(given, Sequence) else (given,)
    whole = all(isinstance(size, int | np.integer) for size in sizes)
    require(whole, f"{name} must be made of ints, but got {given}", TypeError)
    require(
        len(sizes) in (1, rank),
        f"{name} must be a single int or a tuple of {rank} ints, but got {list(sizes)}",
    )
    return sizes if len(sizes) == rank else sizes * rank


class Slide(NamedTuple):
    size: int
    kernel: int
    stride: int
    padding: int = 0
    dilation: int = 1
    ceil_mode: bool = False

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def stops(self) -> int:
        """How many windows there are. The extra one of `ceil_mode` may not start in the padding."""
        room = self.size + 2 * self.padding - self.span
        if not self.ceil_mode:
            return room // self.stride + 1
        last = -(-room // self.stride)
        return last + (last * self.stride < self.size + self.padding)

    @property
    def margins(self) -> tuple[int, int]:
        """The padding, or cropping, after which the windows cover the axis from end to end."""
        return self.padding, (self.stops - 1) * self.stride + self.span - self.size - self.padding

    @property
    def reverse_margins(self) -> tuple[int, int]:
        """For the results, spread out by the stride: a window then stops at each input."""
        before, after = self.margins
        return self.span - 1 - before, self.span - 1 - after

    def positions(self) -> np.ndarray:
        """`[stops, kernel]`. Those in the padding are out of range."""
        starts = np.arange(self.stops) * self.stride - self.padding
        return starts[:, None] + np.arange(self.kernel) * self.dilation

    def tap(self, number: int) -> slice:
        """One element of every window, in an axis that has its margins."""
        start = number * self.dilation
        return slice(start, start + (self.stops - 1) * self.stride + 1, self.stride)


def slides(
    space: Shape,
    kernel_size: Sizes,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool = False,
) -> list[Slide]:
    """A checked `Slide` for each axis of `space`."""
    named = {"kernel_size": kernel_size, "stride": stride, "padding": padding, "dilation": dilation}
    options = {name: per_axis(name, given, len(space)) for name, given in named.items()}
    for name, sizes in options.items():
        least = 0 if name == "padding" else 1
        require(min(sizes) >= least, f"{name} must be at least {least}, but got {list(sizes)}")
    found = [Slide(*each, ceil_mode) for each in zip(space, *options.values())]  # type: ignore[call-arg]
    require(
        all(slide.stops > 0 for slide in found),
        f"the input size {list(space)} with padding {list(options['padding'])} is too small "
        f"for a kernel that spans {[slide.span for slide in found]}",
    )
    return found


def stops(axes: Sequence[Slide]) -> Shape:
    return tuple(slide.stops for slide in axes)
