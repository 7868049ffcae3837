"""Growing a program from a seed, one statement at a time, with PyTorch running alongside."""

from __future__ import annotations

import random
import re
from contextlib import suppress

from tools.fuzz.blanks import Blanks
from tools.fuzz.oracle import Oracle, Unspecified
from tools.fuzz.padding import resized
from tools.fuzz.profiles import BAD_DATA, BARRIERS, INPUTS, LEAVES, PERMUTED, VIEWS, Group, Profile
from tools.fuzz.running import Statement, final_reads, has_history

# Of the statements that raise, this share is kept.
_ERRORS_KEPT = 0.15
_WITHOUT_GRAD = {"new": 0.04, "write": 0.2}
# Whether each round of a loop is its plain body. A call gets a shortcut when it comes again.
_ROUNDS = True, True, True, False, True, False, False, True
_SIZES = 6


def generate(seed: str, profile: Profile) -> Oracle:
    return _grown(random.Random(seed), Oracle(profile), profile.length)


def generate_loop(seed: str, profile: Profile) -> Oracle:
    """One body, over and over. Once its trace is known, some rounds leave it at a random point."""
    rng = random.Random(seed)
    first = _grown(rng, Oracle(profile), profile.length // 2)
    body, oracle = first.statements[: -1 if first.ended else None], Oracle(profile)
    for is_steady in _ROUNDS:
        turn = -1 if is_steady else rng.randrange(len(body))
        for position, statement in enumerate(body):
            for each in _detour(rng, statement, oracle) if position == turn else [statement]:
                with suppress(Unspecified):
                    oracle.add(each, may_raise=each.effect != "backward")
        for read in final_reads(sorted(oracle.tensors), gradients=True):
            with suppress(Unspecified):
                oracle.add(read)
    return oracle


def generate_sizes(seed: str, profile: Profile) -> Oracle:
    """One body, in rounds in which its inputs have other sizes. Two sizes may vary apart."""
    rng = random.Random(seed)
    first = _grown(rng, Oracle(profile), profile.length // 2)
    body, varying = first.statements[: -1 if first.ended else None], rng.sample([2, 3, 3, 4], 2)
    rounds = [{size: size + rng.randrange(4) for size in varying} for _ in range(_SIZES)]
    # Only what binds at every size is kept, so that the rounds record the same graphs.
    for sizes in rounds * 2:
        trial, kept = Oracle(profile), []
        for statement in body:
            with suppress(Unspecified):
                trial.add(_at(statement, sizes), may_raise=statement.effect != "backward")
                kept.append(statement)
        body = kept
    oracle = Oracle(profile)
    for sizes in rounds:
        for statement in body:
            with suppress(Unspecified):
                oracle.add(_at(statement, sizes), may_raise=statement.effect != "backward")
        for read in final_reads(sorted(oracle.tensors), gradients=True):
            with suppress(Unspecified):
                oracle.add(read)
    return oracle


def generate_function(seed: str, profile: Profile) -> Oracle:
    """Inputs that may alias, a function's body, and then writes and backward passes."""
    rng, oracle = random.Random(seed), Oracle(profile)

    def extend(count: int, weights: dict[Group, int]) -> None:
        length = len(oracle.statements) + count
        for _ in range(20 * count):
            if len(oracle.statements) < length and (oracle.tensors or not oracle.statements):
                (group,) = rng.choices(list(weights), list(weights.values()))
                if group.effect != "backward" or any(map(has_history, oracle.tensors.values())):
                    with suppress(Unspecified):
                        statement = _statement(rng, group, oracle)
                        # PyTorch has no second derivative of a compiled graph.
                        if "create_graph" not in statement.source:
                            oracle.add(statement, may_raise=is_after)

    def having(*effects: str) -> dict[Group, int]:
        return {group: n for group, n in profile.weights.items() if group.effect in effects}

    is_after = False
    extend(2, {profile.inputs: 1, PERMUTED: 3 * (profile.inputs is INPUTS)})
    extend(rng.randrange(3), having("new") | {VIEWS: 20})
    start = len(oracle.statements)
    extend(rng.randint(3, 8), having("new", "write") | {BARRIERS: 1})
    for name in sorted(oracle.tensors)[start:-1]:
        if rng.random() < 0.4:
            oracle.add(Statement(f"del {name}", "other", None))
    body = oracle.statements[start:]
    oracle.statements[start:] = [each._replace(is_compiled=True) for each in body]
    is_after = True
    extend(rng.randrange(3), having("write") or {VIEWS: 1})
    extend(1, having("backward", "claim") or {VIEWS: 1})
    return oracle


def _at(statement: Statement, sizes: dict[int, int]) -> Statement:
    is_sized = "T.tensor(" in statement.source
    return statement._replace(source=resized(statement.source, sizes)) if is_sized else statement


def _detour(rng: random.Random, statement: Statement, oracle: Oracle) -> list[Statement]:
    """What runs in place of `statement`: nothing, more, or the same with another name or number."""
    how = rng.choice(["skip", "insert", r"\bt\d\b", r"(?<![\w.])\d\b"])
    if how == "insert":
        _grown(rng, oracle, len(oracle.statements) + 1)
    # The target stays, since the statement names it.
    fixed = statement.source.find(statement.target or "") + 1
    found = list(re.compile(how).finditer(statement.source, fixed))
    if how == "insert" or not found:
        return [statement] * (how != "skip")
    end = rng.choice(found).end()
    source = f"{statement.source[: end - 1]}{rng.randrange(4)}{statement.source[end:]}"
    return [statement._replace(source=source)]


def _grown(rng: random.Random, oracle: Oracle, length: int) -> Oracle:
    profile = oracle.profile
    groups, weights = zip(*profile.weights.items())
    while len(oracle.statements) < length and not oracle.ended:
        if len(oracle.tensors) < 3:
            group = LEAVES if LEAVES in groups and rng.random() < 0.5 else profile.inputs
        else:
            (group,) = rng.choices(groups, weights)
        if group.effect == "backward" and not any(map(has_history, oracle.tensors.values())):
            continue
        with suppress(Unspecified):
            may_raise = group is BAD_DATA or rng.random() < _ERRORS_KEPT
            oracle.add(_statement(rng, group, oracle), may_raise)
    return oracle


def _statement(rng: random.Random, group: Group, oracle: Oracle) -> Statement:
    blanks = Blanks(rng, oracle.tensors, oracle.profile)
    template = ("{new} = " if group.effect == "new" else "") + rng.choice(group.templates)
    target = blanks["new"] if "{new}" in template else None
    if LEAVES in oracle.profile.weights and rng.random() < _WITHOUT_GRAD.get(group.effect, 0):
        template = f"with T.no_grad(): {template}"
    source = template.format_map(blanks)
    return Statement(source, group.effect, blanks["x"] if group.effect == "write" else target)
