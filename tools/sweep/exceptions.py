"""The entries that do not run wholly in XLA, each with its reason. None may be wrong."""

from __future__ import annotations

from typing import NamedTuple

from tools.sweep.results import COLUMNS, CUDA_ONLY, SKIPPED, Job, Result


class Excepted(NamedTuple):
    verdict: str
    reason: str
    entries: tuple[str, ...]
    columns: tuple[str, ...] = COLUMNS


EXCEPTIONS = (
    Excepted(
        "fallback",
        "Only the sparse ops that optimizers need have kernels.",
        ("sparse.mm.reduce", "sparse.sampled_addmm", "to_sparse"),
    ),
    Excepted(
        "fallback",
        "Only the drivers `gelsd` and `gelss` on a tall matrix, where its rank decides whether "
        "there are residuals.",
        ("linalg.lstsq", "linalg.lstsq.grad_oriented"),
    ),
    Excepted("raises", "The device has no complex32.", ("chalf",)),
    Excepted(
        "raises",
        "In float16, which only CUDA takes, they compute in complex32.",
        tuple(
            f"fft.{kind}fft{rank}"
            for kind in ("", "i", "r", "ir", "h", "ih")
            for rank in ("", 2, "n")
        ),
        (CUDA_ONLY,),
    ),
)
# Likewise, but only in later releases than the one that docs/ops.md is made with.
_ADDED_AFTER_2_13 = (
    Excepted(
        "fallback",
        "They have no kernel yet.",
        (
            "linalg.matrix_sqrth",
            "linalg.polar",
            "nn.functional.interpolate.inter-area",
            "torch.ops.aten._scaled_dot_product_flash_attention_for_cpu",
        ),
    ),
)


def is_expected(job: Job, result: Result) -> bool:
    return result.verdict in ("lowered", SKIPPED) or any(
        result.verdict == each.verdict and job.entry in each.entries and job.column in each.columns
        for each in EXCEPTIONS + _ADDED_AFTER_2_13
    )
