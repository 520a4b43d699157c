"""The engine's frequencies against the plain matcher's exact chances. EXAMPLES=20 tries 20 times as many."""

from contextlib import suppress

import pytest
import yaml

from psystem.engine.compiler import offering
from psystem.engine.compiler.writer import number
from psystem.engine.simulator import Simulator
from psystem.errors import PSystemError
from psystem.language.loader import load_model
from psystem.limits import Limits
from psystem.reference.chances import next_step_chances
from tests.law.frequencies import EXAMPLES, UNLIKELY, fit_of_step
from tests.semantics.live_systems import tiny_system
from tests.semantics.models import model_text
from tests.semantics.systems import OPTIONS, delayed, load
from tests.semantics.test_chances import EXPECTED, FOLDER

RUNS = 400
QUIET_STEPS = 200


def fit(model, runs=RUNS):
    return fit_of_step(model, next_step_chances(model, model.initial), runs)


def loaded(*arguments, **keys):
    return load(yaml.safe_load(model_text(*arguments, **keys)))


def cells(*contents):
    return {"cells": [{"label": label, "objects": objects} for label, objects in contents]}


PAIRS = {"evolve": "p(x) p(y) -> q(x, y)"}
SHAPES = {
    "weights": (("a^4", {"evolve": "a -> b", "weight": "3"}, "a -> c"), {}),
    "unequal amounts": (("a^7", "a^2 -> b", "a^3 -> c"), {}),
    "a chain of rivals": (("a^3 b^2 c^3", "a b -> x", "b c -> y", "a -> z"), {}),
    "pairs": (("p(1)^2 p(2) p(3)", PAIRS), {}),
    "pairs with a guard": (("p(1)^2 p(2) p(3)", PAIRS | {"when": "x + y > 0"}), {}),
    "pairs by key": (("r(1, 1)^3 r(1, 2) r(2, 1) r(2, 2) r(3, 1)", "r(k, x) r(k, y) -> q(x, y)"), {}),
    "pairs with a rival": (("p(1)^2 p(2) p(3)", PAIRS, "p(3) -> z"), {}),
    "pairs against a division": (("p(1) p(2) p(3) d", "p(x) p(y) -> λ", {"divide": "d -> λ | e"}), {}),
    "pairs above a rule": (("p(1) p(2) p(3)", PAIRS, "p(x) -> z"), {"priorities": "r1 > r2"}),
    "pairs with a promoter": (("go p(1)^2 p(2) p(3)", PAIRS | {"with": "go"}), {}),
    "pairs whose promoter is missing": (
        ("p(1) p(2) p(3) b^2", PAIRS | {"with": "go"}, "b -> y", "b -> z"),
        {"priorities": "r1 > r2"},
    ),
    "two rules that pair one bag": (
        ("go p(1) p(2) p(3)", PAIRS, {"evolve": "p(x) p(y) -> λ", "with": "go"}),
        {},
    ),
    "a token for two rules": (("k p(1) p(2) p(3) r(1)", "k p(x) -> λ", "k r(x) -> λ", "k -> z"), {}),
    "a token whose objects another rule takes": (("k p(1) p(2) p(3) c", "k p(x) -> q(x)", "c p(1) -> z"), {}),
    "a token with two copies": (("k^2 p(1) p(2) p(3)", "k p(x) -> λ"), {}),
    "two tokens of one kind": (("k(1) k(2) p(1) p(2) p(3)", "k(i) p(x) -> q(i, x)"), {}),
    "a token against a division": (("k p(1) p(2) p(3) d", "k p(x) -> λ", {"divide": "d -> λ | e"}), {}),
    "a token that divides or moves": (
        ("k p(1) p(2) r(1) r(2) d", {"divide": "k p(x) -> λ | e"}, "k r(x) -> λ", "d -> z"),
        {},
    ),
    "a token under weak priority": (
        ("k p(1) p(2) r(1) r(2) r(3) b", "b -> z", "k p(x) -> λ", "k r(x) -> λ"),
        {"priorities": "r1 > r2", "priority": "weak"},
    ),
    "pairs under flat": (("p(1)^4 p(2)^2", PAIRS, "p(1) -> z"), {"mode": "flat"}),
    "pairs under minimal": (("p(1)^2 p(2) p(3)", PAIRS), {"mode": "minimal"}),
    "pairs weighed by their fields": (("p(1) p(2) p(4)", PAIRS | {"weight": "x * x / y"}), {}),
    "a weight that has no bound": (("k p([1]) p([3])", {"evolve": "k p(x) -> λ", "weight": "norm(x)"}), {}),
    "uneven joins": (("k p(1) p(2) q(1, 1) q(1, 2) q(1, 3) q(2, 1)", "k p(x) q(x, y) -> λ"), {}),
    "a triangle of indices": (("k", {"evolve": "k -> q(i, j)", "for": "i in 1..4, j in i..4"}), {}),
    "unnamed promoter fields": (
        ("k q(1, 1) q(1, 2) q(1, 3) q(2, 1)", {"evolve": "k -> p(x)", "with": "q(x, _)"}),
        {},
    ),
    "a term that may be absent": (("n(0) n(1) k p(1) p(2)", "k n(c) p(x)^c -> λ"), {}),
    "a join on a computed field": (("k(1) p(1) p(2) p(3) p(4)", "k(x % 2) p(x) -> λ", "k(1) -> z"), {}),
    "a guard that may fail": (("k p(0) p(1) p(2)", {"evolve": "k p(x) -> λ", "when": "2 / x > 1"}), {}),
    "a lower rule that opens while a third competes": (
        ("a^2 b^3", "a -> x", "b -> y", "b -> z"),
        {"priorities": "r1 > r2", "priority": "weak"},
    ),
    "pairs above a lower rule": (
        ("p(1) p(2) p(3) p(4) b^2", {"evolve": "p(x) p(y) -> λ"}, "b -> y", "b -> z"),
        {"priorities": "r1 > r2", "priority": "weak"},
    ),
    "a higher rule that is left too few copies": (
        ("a^3 b", {"for": "i in 1..2", "evolve": "a a -> λ"}, {"evolve": "b -> y", "weight": 9}, "b -> z"),
        {"priorities": "r1 > r2", "priority": "weak"},
    ),
    "cells that share a label": (
        ("", {"from": "1", "to": "1", "antiport": "p(x) / b"}),
        {"extra": cells(("1", "p(1) p(2) b"), ("1", "b^2"), ("1", "p(3)"), ("1", "b c"))},
    ),
    "a division against partners": (
        ("", {"from": "1", "to": "2", "antiport": "a / b"}, {"in": "2", "divide": "b -> c | d"}),
        {"extra": cells(("1", "a^2"), ("2", "b"), ("2", "b^2 e"), ("2", "b f"))},
    ),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_the_files_of_chances(name):
    assert fit(load_model(FOLDER / name)) > UNLIKELY


@pytest.mark.parametrize("name", SHAPES)
def test_each_way_of_competing(either_way, name):
    arguments, keys = SHAPES[name]
    assert fit(loaded(*arguments, **keys), 600 * EXAMPLES) > UNLIKELY


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options.values()))
def test_random_systems_with_variables_guards_and_weights(either_way, options):
    for seed in range(EXAMPLES):
        model, chances = tiny_system(seed, options)
        assert fit_of_step(model, chances, RUNS) > UNLIKELY, model.sources[0].text


def after_a_quiet_start(model):
    """The configuration then, or None if the system does not wait quietly."""
    quiet = [Simulator(model, seed, limits=Limits(cells=20, memory=10**7)) for seed in range(4)]
    with suppress(PSystemError):
        for simulator in quiet:
            simulator.advance(QUIET_STEPS)
        first, *others = (simulator.snapshot().configuration() for simulator in quiet)
        return first if others == [first] * len(others) else None


@pytest.mark.parametrize("options", OPTIONS[:12:3], ids=lambda options: "-".join(options.values()))
def test_random_systems_after_a_long_quiet_start(options):
    checked = 0
    for seed in range(100, 100 + 10 * EXAMPLES):
        model = load(delayed(yaml.safe_load(tiny_system(seed, options)[0].sources[0].text), QUIET_STEPS))
        before = after_a_quiet_start(model)
        if before and len(chances := next_step_chances(model, before)) > 1:
            assert fit_of_step(model, chances, RUNS, QUIET_STEPS + 1) > UNLIKELY, model.sources[0].text
            if (checked := checked + 1) == EXAMPLES:
                break
    assert checked


def test_a_biased_engine_fails_these_tests(monkeypatch):
    """It doubles the weight of every other rule, and ignores the weights that are written."""
    monkeypatch.setattr(offering, "weigh", lambda code: number(1 + code.shape.members[0].number % 2))
    files = [fit(load_model(FOLDER / name)) <= UNLIKELY for name in list(EXPECTED)[::3]]
    systems = [fit_of_step(*tiny_system(0, options), RUNS) <= UNLIKELY for options in OPTIONS]
    assert sum(files) >= 3
    assert sum(systems) >= 2
