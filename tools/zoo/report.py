"""The summary table, and the page docs/coverage/architectures.md."""

from __future__ import annotations

from collections import defaultdict
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from string import Template

from tools.markdown import code, table
from tools.zoo import trial
from tools.zoo.findings import Finding

_LIBRARIES = "transformers", "timm", "diffusers"


def has_every_library() -> bool:
    return all(map(find_spec, _LIBRARIES))


def summary(found: list[Finding]) -> str:
    tried = [each for each in found if each.verdict != "left out"]
    families = {x.family: [y for y in tried if y.family == x.family] for x in tried}
    rows = []
    for family, own in [*sorted(families.items()), ("all", tried)][: len(tried) and None]:
        right = [each for each in own if each.verdict == "right"]
        inside = sum(not each.outside for each in right)
        counts = len(own), len(right), sum(each.generates for each in right)
        rows.append([family, *map(str, counts), f"{inside} ({inside / len(own):.1%})"])
    header = ["family", "architectures", "right", "also generate", "train wholly in XLA"]
    return f"{table(header, rows)}\n\nAnother {len(found) - len(tried)} are left out."


def page(found: dict[str, Finding]) -> str:
    rows, left_out = [], defaultdict(list)
    for name, x in found.items():
        name = name.removeprefix("transformers/")
        if x.verdict == "left out":
            left_out[x.detail].append(name)
        else:
            notes = code([x.detail]) if x.is_fault else ", ".join(x.outside)
            rows.append([code([name]), x.family, x.verdict, f"{x.executions:g}", notes])
    header = ["architecture", "family", "verdict", "executions a step", "outside XLA"]
    return Template(Path(__file__).with_name("page.md").read_text()).substitute(
        summary=summary(list(found.values())),
        versions=", ".join(f"{x} {version(x)}" for x in (*_LIBRARIES, "torch", "jax")),
        steps=len(trial.SIZES),
        last=trial.LAST,
        tokens=trial.TOKENS,
        tolerance=trial.TOLERANCE,
        noise=f"{trial.NOISE:g}",
        times_the_noise=trial.TIMES_THE_NOISE,
        architectures=table(header, rows),
        left_out=table(["why", "architectures"], [[why, code(x)] for why, x in left_out.items()]),
    )
