"""Growing a program from a seed, one statement at a time, with PyTorch running alongside."""

from __future__ import annotations

import random
from contextlib import suppress

from tools.fuzz.blanks import Blanks
from tools.fuzz.oracle import Oracle, Unspecified
from tools.fuzz.profiles import BAD_DATA, LEAVES, Group, Profile
from tools.fuzz.running import Statement, has_history

# Of the statements that raise, this share is kept.
_ERRORS_KEPT = 0.15
_WITHOUT_GRAD = {"new": 0.04, "write": 0.2}


def generate(seed: str, profile: Profile) -> Oracle:
    rng, oracle = random.Random(seed), Oracle(profile)
    groups, weights = zip(*profile.weights.items())
    while len(oracle.statements) < profile.length and not oracle.ended:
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
