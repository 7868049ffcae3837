"""The models, at sizes that fill a GPU and at sizes for trying the benchmark itself."""

from typing import NamedTuple


class Language(NamedTuple):
    batch: int
    length: int
    vocabulary: int
    layers: int
    width: int
    hidden: int
    heads: int
    groups: int


class Vision(NamedTuple):
    batch: int
    side: int
    classes: int
    depths: tuple[int, ...]
    stem: int


_GPT2 = Language(8, 1024, 50257, 12, 768, 3072, 12, 12)
FULL = {
    "llama": Language(1, 4096, 128256, 16, 2048, 8192, 32, 8),
    "gpt2": _GPT2,
    "gpt2-dropout": _GPT2,
    "resnet50": Vision(128, 224, 1000, (3, 4, 6, 3), 64),
}
_SMALL_GPT2 = Language(2, 32, 64, 1, 16, 32, 2, 2)
TINY = {
    "llama": _SMALL_GPT2._replace(groups=1),
    "gpt2": _SMALL_GPT2,
    "gpt2-dropout": _SMALL_GPT2,
    "resnet50": Vision(4, 16, 10, (1,), 4),
}
# About how many GiB the hungriest contender holds at full size.
GIBIBYTES = {"llama": 38, "gpt2": 17, "gpt2-dropout": 19, "resnet50": 11}
