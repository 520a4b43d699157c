"""Priorities under `sequential`, over several steps, since what waits is kept from one step to the next."""

from collections import Counter

import pytest
import yaml

from psystem.reference.chances import next_step_chances
from psystem.reference.tissue import Pool, Tissue
from tests.law.frequencies import EXAMPLES, UNLIKELY, fit_of_step
from tests.semantics.checks import check_run
from tests.semantics.systems import load

STEPS = 4
LATE = "in: v, evolve: late -> b"
LOCAL = "in: u, evolve: k -> λ"
SWAP = "from: u, to: v, antiport: a / b -> x / y"
RULES = {  # the highest first, and one without a rank last
    "a local rule above a crossing one": (LOCAL, SWAP, LATE),
    "a crossing rule above a local one": (SWAP, LOCAL, LATE),
    "two crossing rules": ("from: u, to: v, antiport: k / b -> x / y", SWAP, LATE),
    "a crossing rule in the middle": (LOCAL, SWAP, "in: u, evolve: a -> z", LATE),
    "a lower rule that takes nothing from its home": (
        LOCAL,
        "from: u, to: v, antiport: λ / b -> λ / y",
        LATE,
    ),
    "a higher rule that takes nothing from its home": (
        "from: u, to: v, antiport: λ / b -> λ / y",
        LOCAL,
        LATE,
    ),
    "a higher rule with an inhibitor": (SWAP + ", unless: k", "in: u, evolve: a -> z", LOCAL, LATE),
    "a higher rule that comes back": (LOCAL, "from: u, to: v, antiport: a / b -> x / k", LATE),
    "one label on both sides": (
        LOCAL,
        "from: u, to: u, antiport: a / b -> x / y",
        "in: u, evolve: late -> b",
    ),
}


def system(rules, cells):
    entries = [{"name": f"r{number}"} | yaml.safe_load(f"{{{rule}}}") for number, rule in enumerate(rules)]
    contents = [("u", "a^2 k"), ("u", "a k late"), ("v", "late^2"), ("u", "a"), ("v", "late")]
    return load(
        {
            "format": 1,
            "semantics": {"mode": "sequential"},
            "cells": [{"label": label, "objects": objects} for label, objects in (contents * cells)[:cells]],
            "rules": entries,
            "priorities": [" > ".join(entry["name"] for entry in entries[:-1])],
        }
    )


def chances_after(model, steps):
    pool = Pool()
    examples, chances = {None: model.initial}, {None: 1}
    for _ in range(steps):
        before, chances = chances, Counter()
        for shape, chance in before.items():
            for result, share in next_step_chances(model, examples[shape]) or [(examples[shape], 1)]:
                examples[after := Tissue.of(result, pool).shape()] = result
                chances[after] += chance * share
    return [(examples[shape], chance) for shape, chance in chances.items()]


@pytest.mark.parametrize("name", RULES)
def test_the_frequencies_after_several_steps(either_way, name):
    model = system(RULES[name], 5)
    assert fit_of_step(model, chances_after(model, STEPS), 1000 * EXAMPLES, STEPS) > UNLIKELY


@pytest.mark.parametrize("name", RULES)
def test_whole_runs_are_legal_and_halt_only_when_nothing_applies(either_way, name):
    model = system(RULES[name], 30)
    for seed in range(2 * EXAMPLES):
        assert 20 < check_run(model, seed, 200, work=10**7) < 200
