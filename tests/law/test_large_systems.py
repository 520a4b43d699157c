"""Thousands of rows or copies, where the law gives a known distribution."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

import psystem
from psystem.engine.compiler import offering
from psystem.engine.kernel.tissue import arithmetic
from psystem.engine.records import Sort
from tests.conftest import ROOT
from tests.law.frequencies import UNLIKELY, fit_of_counts, outcomes, p_value
from tests.semantics.models import model_text

CASES = ROOT / "tests" / "cases"
N = 2000


def model(*arguments, **keys):
    return psystem.loads(model_text(*arguments, **keys)).model


def case(name, **params):
    return psystem.load(CASES / f"{name}.yaml", params=params).model


def rows(simulator, name, arity):
    """Columns: cell, count, fields."""
    table = simulator.snapshot(names=[name]).tables.get(
        Sort("object", name, arity), np.empty((0, 2 + arity), int)
    )
    return np.column_stack([table[:, :2], table[:, 2:].view(float)]) if arity else table


def totals(model, name, runs=300, steps=1, arity=0):
    return list(outcomes(model, runs, steps, lambda simulator: int(rows(simulator, name, arity)[:, 1].sum())))


def fit_of_uniform(values, low, high, bins=20):
    seen = Counter(int((value - low) * bins // (high - low + 1)) for value in values)
    return p_value(seen, dict.fromkeys(range(bins), 1 / bins))


@pytest.mark.parametrize("copies", [10, 1000, 10**6])
def test_rivals_for_copies_split_them_binomially(copies):
    rivals = model(f"a^{copies}", {"evolve": "a -> b", "weight": "1"}, {"evolve": "a -> c", "weight": "3"})
    assert fit_of_counts(totals(rivals, "b"), stats.binom(copies, 0.25)) > UNLIKELY


@pytest.mark.parametrize("copies", [10**12, 10**18])
@pytest.mark.parametrize("rule", ["a -> c", "a e -> c"], ids=["shared out", "settled in halves"])
def test_huge_counts_are_split_normally_and_exactly(copies, rule):
    rivals = model(f"a^{copies} e^{3 * copies // 4}", "a -> b", rule)
    both = list(outcomes(rivals, 200, 1, lambda run: [int(rows(run, name, 0)[0, 1]) for name in "bc"]))
    assert {b + c for b, c in both} == {copies}
    assert stats.kstest([(b - c) / copies**0.5 for b, c in both], "norm").pvalue > UNLIKELY


def test_rivals_for_many_rows_split_them_binomially():
    rivals = model(f"each(a(i) for i in 1..{N})", "a(i) -> b", "a(i) -> c", "a(i) -> c")
    assert fit_of_counts(totals(rivals, "b"), stats.binom(N, 1 / 3)) > UNLIKELY


def fit_of_a_subset():
    picking = model(f"k^300 each(a(i) for i in 1..{N})", f"k a(i) -> low^(i <= {N // 4})")
    return fit_of_counts(totals(picking, "low"), stats.hypergeom(N, N // 4, 300))


def fit_of_a_pairing(guard):
    """Of the pairs of one odd and one even number: the number of pairs that are both odd determines it."""
    pairing, half = (
        model(f"each(a(i) for i in 1..{N})", {"evolve": "a(x) a(y) -> odd^(x % 2 * (y % 2))"} | guard),
        N // 2,
    )
    odd = np.arange(half // 2 + 1)
    mixed = half - 2 * odd
    logs = stats.multinomial(half, [0.25, 0.25, 0.5]).logpmf(np.column_stack([odd, odd, mixed]))
    chances = np.exp(logs - logs.max())
    return p_value(Counter(totals(pairing, "odd")), dict(enumerate(chances / chances.sum())))


def test_a_subset_is_hypergeometric():
    assert fit_of_a_subset() > UNLIKELY


@pytest.mark.parametrize("guard", [{}, {"when": "x != y"}], ids=["paired off", "sampled"])
def test_a_pairing_is_uniform(guard):
    assert fit_of_a_pairing(guard) > UNLIKELY


def test_a_biased_engine_fails_these_tests(monkeypatch):
    """It accepts a candidate less often the later its first variable is, or the further from its second."""

    def weigh(code):
        first, *others = (code.scope.variables[name] for name in code.shape.named)
        if others:
            parity = code.once(
                arithmetic.modulo,
                code.once(arithmetic.add, first, others[0], site=None),
                code.constant(2.0),
                site=None,
            )
            return code.once(arithmetic.power, code.constant(0.8), parity, site=None)
        return code.once(arithmetic.power, code.constant(0.9999), first, site=None)

    monkeypatch.setattr(offering, "weigh", weigh)
    assert fit_of_a_subset() < UNLIKELY
    assert fit_of_a_pairing({"when": "x != y"}) < UNLIKELY


def test_a_sequential_run_goes_through_its_objects_in_a_uniform_order():
    taking = model(f"each(a(i) for i in 1..{N})", f"a(i) -> low^(i <= {N // 4})", mode="sequential")
    assert fit_of_counts(totals(taking, "low", 200, 500), stats.hypergeom(N, N // 4, 500)) > UNLIKELY


def test_cells_that_share_a_label_are_matched_uniformly():
    cells = [{"label": label, "for": f"i in 1..{N}", "objects": f"{name}(i)"} for label, name in ["1a", "2b"]]
    rule = {"from": "1", "to": "2", "antiport": f"a(x) / b(y) -> both^(x <= {N // 2} and y <= {N // 4}) / λ"}
    matching = model("", rule, extra={"cells": cells})
    assert fit_of_counts(totals(matching, "both", 150), stats.hypergeom(N, N // 4, N // 2)) > UNLIKELY


def test_an_index_is_a_uniform_random_number():
    (drawn,) = outcomes(
        model("k^5000", {"evolve": "k -> x(r)", "for": "r in 1..10**9"}), 1, 1, lambda run: rows(run, "x", 1)
    )
    assert drawn[:, 1].sum() == 5000
    assert fit_of_uniform(drawn[:, 2], 1, 10**9) > UNLIKELY


def test_a_weight_makes_an_index_a_random_number_of_any_shape():
    rule = {"evolve": "k -> x(r / 10**9)", "for": "r in 1..10**9", "weight": "r"}
    (drawn,) = outcomes(model("k^3000", rule), 1, 1, lambda run: rows(run, "x", 1))
    assert stats.kstest(drawn[:, 2] ** 2, "uniform").pvalue > UNLIKELY


def test_diffusion_spreads_as_random_walks_do():
    chances, walk = np.zeros(21), (np.eye(21, k=1) + np.eye(21, k=-1))
    chances[[0, 20]] = 0.5
    chances = chances @ np.linalg.matrix_power(walk / walk.sum(axis=1, keepdims=True), 30)
    (held,) = outcomes(case("diffusion"), 1, 30, lambda run: rows(run, "a", 0))
    assert p_value(Counter(dict(held.tolist())), dict(enumerate(chances, 1))) > UNLIKELY


def test_a_coin_that_comes_late_is_fair():
    assert fit_of_counts(totals(case("late-coin"), "heads", 1000, 2), stats.binom(1, 0.5)) > UNLIKELY


def test_two_consumers_share_the_jobs():
    assert fit_of_counts(totals(case("two-consumers"), "a", 300, 200), stats.binom(100, 0.5)) > UNLIKELY


def test_one_key_picks_any_object():
    picks = list(outcomes(case("one-key"), 1500, 2, lambda run: rows(run, "pick", 1)[0, 2]))
    assert fit_of_uniform(picks, 1, 1000, bins=50) > UNLIKELY
    assert len(set(picks)) > 740  # 777 are expected


def test_the_winners_of_prizes_are_a_uniform_subset():
    winners = list(outcomes(case("prizes", k=100), 100, 1, lambda run: np.sort(rows(run, "prize", 0)[:, 0])))
    assert fit_of_uniform(np.concatenate(winners), 1, 1000) > UNLIKELY
    neighbours = [np.count_nonzero(np.diff(one) == 1) for one in winners]
    assert np.mean(neighbours) == pytest.approx(99 * 100 / 1000, abs=1.3)
