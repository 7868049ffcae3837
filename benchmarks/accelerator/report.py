"""The results as Markdown."""

from typing import Any

Results = dict[tuple[str, str], dict[str, Any]]

# The losses of the first steps may differ from eager's by this share: bfloat16 has eight bits,
# and dropout draws other numbers.
_LOSS_LIMIT = 0.02
# For each table: the worker's figure, its unit, and the digits after the point.
_TABLES = {
    "Step with `loss.item()`, ms": ("step", 1e-3, 1),
    "Step with no read, ms": ("unread", 1e-3, 1),
    "Until `optimizer.step()` returns, ms": ("host", 1e-3, 1),
    "Kernels of a step, ms": ("busy", 1e-3, 1),
    "First step, s": ("first", 1, 1),
    "First five steps, s": ("warm", 1, 1),
    "Peak memory in use, GiB": ("used", 2**30, 1),
    "Peak memory held, GiB": ("held", 2**30, 1),
}


def verdicts(results: Results) -> dict[str, str]:
    found = {}
    for (part, contender), result in results.items():
        found |= result.get("verdicts", {})
        if "error" in result:
            found[f"{part}, {contender}"] = f"FAILED: {result['error']}"
        expected = results.get((part, "eager"), {}).get("losses")
        if contender == "lazytensor" and expected and "losses" in result:
            errors = [abs(ours / theirs - 1) for ours, theirs in zip(result["losses"], expected)]
            word = "ok" if all(error <= _LOSS_LIMIT for error in errors) else "FAILED"
            found[f"losses of {part}"] = f"{word}: {max(errors):.0e}"
    return found


def _table(rows: list[list[str]]) -> str:
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cell(results: Results, part: str, contender: str, title: str) -> str:
    field, unit, digits = _TABLES[title]
    value, eager = (results.get((part, x), {}).get(field) for x in (contender, "eager"))
    if not value:
        return ""
    compared = eager and contender != "eager" and unit != 1
    return f"{value / unit:.{digits}f}" + (f" ({value / eager:.2f})" if compared else "")


def render(heading: str, results: Results) -> str:
    timed = [key for key, result in results.items() if "losses" in result]
    parts, contenders = (list(dict.fromkeys(key[i] for key in timed)) for i in range(2))
    sections = [f"{heading}\n"]
    if checked := verdicts(results):
        rows = [[label, text.replace("|", "\\|")] for label, text in checked.items()]
        sections.append(_table([["Check", "Relative error"], *rows]))
    for title in _TABLES if timed else ():
        rows = [[x, *(_cell(results, part, x, title) for part in parts)] for x in contenders]
        sections.append(_table([[title, *parts], *rows]))
    return "\n".join(sections + ["In brackets: the share of eager's figure.\n"] * bool(timed))
