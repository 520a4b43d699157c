"""The chances that `explore` gives, against formulas."""

import json
from fractions import Fraction
from math import comb

import pytest

from psystem.analysis.exploration import markov
from psystem.analysis.exploration.explore import explore
from psystem.view.terminal.results import result_words
from tests.semantics.models import loaded, model_text, ruin
from tests.semantics.test_explore import COINS


def chances(text, **options):
    found = explore(loaded(text), **options).chances
    return {" ".join(result_words(result)): chance for result, chance in found.results.items()}, found


def test_gamblers_ruin(cli, rule_file):
    found = json.loads(cli("explore", rule_file(ruin(3, 10)), "--json").out)
    assert [result["chance"] for result in found["results"]] == pytest.approx([0.7, 0.3], abs=1e-11)
    assert (found["chance_of_never_halting"], found["expected_steps"]) == (0, pytest.approx(21, abs=1e-9))


@pytest.mark.parametrize(("have", "total", "luck"), [(3, 10, 2), (2, 60, 0.5), (500, 1000, 1)])
def test_a_biased_gambler(have, total, luck):
    odds = 1 / Fraction(luck)
    expected = have / total if luck == 1 else (1 - odds**have) / (1 - odds**total)
    found = chances(ruin(have, total, luck))[0][f"1: mine^{total} turn"]
    assert found == pytest.approx(float(expected), rel=1e-9, abs=0)


def test_a_chain_that_almost_never_leaves_keeps_its_digits():
    """From the middle, it takes about 9^40 steps to reach an end."""
    inward = {"for": "d in -1..1 if d != 0", "evolve": "at(x) -> at(x + d)", "when": "abs(x) < 40"}
    found, summary = chances(
        model_text("at(0)", inward | {"weight": "9 if d * x < 0 else 1 + (x == 0 and d > 0)"})
    )
    assert found == pytest.approx({"1: at(40)": 2 / 3, "1: at(-40)": 1 / 3}, abs=1e-11)
    assert 9**38 < summary.expected_steps < 9**41


@pytest.mark.parametrize("method", ["iteration", "factors", "elimination"])
def test_each_method_solves_a_chain_with_loops(monkeypatch, method):
    monkeypatch.setattr(markov, "FEW_STATES", 0 if method == "iteration" else 100)
    solve = markov._by_elimination if method == "elimination" else markov._by_linear_algebra
    ends = solve([{0: 0.5, 1: 0.25, 2: 0.25}, {0: 0.5, 3: 0.5}, {}, {}])
    assert (*ends[2], *ends[3]) == pytest.approx((2 / 3, 2, 1 / 3, 4 / 3))


def test_never_halting_and_errors_have_chances(cli, rule_file):
    text = model_text(
        "a(0)", "a(x) -> b(1 / x)", "a(x) -> c", "c -> c", {"evolve": "a(x) -> d", "weight": "2"}
    )
    found, summary = chances(text)
    assert (found, summary.never_halting, summary.error, summary.expected_steps) == (
        {"1: d": 0.5},
        0.25,
        0.25,
        1,
    )
    report = cli("explore", rule_file(text)).out
    assert "Chance of never halting: 0.25.\nChance of an error: 0.25." in report


def test_a_search_that_stops_early_gives_bounds(cli, rule_file):
    path = rule_file(model_text("a", "a -> a b", "a -> c"))
    found = json.loads(cli("explore", path, "--depth", 2, "--json").out)
    assert [(one["chance"], one["chance_at_least"]) for one in found["results"]] == [
        (None, 0.5),
        (None, 0.25),
    ]
    assert (found["chance_undecided"], found["chance_of_never_halting"], found["expected_steps"]) == (
        0.25,
        None,
        None,
    )
    assert "at least 0.25" in cli("explore", path, "--depth", 2).out


def test_a_wide_step_is_weighed_too():
    found, summary = chances(model_text("a^600", "a -> b", "a -> c"))
    assert summary.exact and found["1: b^250 c^350"] == pytest.approx(comb(600, 250) / 2**600, rel=1e-9)


def test_alike_cells_share_a_chance():
    cells = [{"label": "1", "objects": "a^8"}, {"label": "2", "for": "i in 1..40"}]
    text = model_text("", {"from": "1", "to": "2", "symport": "a"}, extra={"cells": cells, "output": "2"})
    found, summary = chances(text)
    all_apart = comb(40, 8) * 40320 / 40**8
    assert summary.exact and found["2 (8 cells): a; 2 (32 cells): λ"] == pytest.approx(all_apart)


def test_chances_pass_through_bundles():
    text = COINS.replace("coin -> tails", "coin -> tails\n    weight: 3")
    assert sorted(chances(text)[1].results.values()) == [0.25, 0.75]


def test_cells_that_loop_apart_halt_with_the_last_of_them():
    """The greatest of eight geometric numbers."""
    cells = {"cells": [{"label": "p(i)", "for": "i in 1..8", "objects": "a"}], "output": "p(1)"}
    rules = [{"in": "p(_)", "evolve": rule} for rule in ("a -> a", "a -> b")]
    _, summary = chances(model_text("", *rules, extra=cells))
    expected = sum(1 - (1 - 0.5**steps) ** 8 for steps in range(80))
    assert (summary.never_halting, summary.expected_steps) == (0, pytest.approx(expected, rel=1e-9))


def test_the_graph_has_chances_and_applications():
    graph = explore(loaded(model_text("a(7)", {"evolve": "a(x) -> b", "weight": "3"}, "a(_) -> c"))).graph()
    assert [(edge["applications"], edge["chance"]) for *_, edge in graph.edges.data()] == [
        ("r1 × 1: 1 #1, where x = 7", 0.75),
        ("r2 × 1: 1 #1", 0.25),
    ]


def test_the_page_is_written_and_replaces_only_a_page(cli, rule_file, tmp_path):
    path, page = rule_file(ruin(1, 3)), tmp_path / "ruin.html"
    assert [cli("explore", path, "--page", page).status for _ in range(2)] == [0, 0]
    assert page.read_text("utf-8").startswith("<!doctype html>")
    page.write_text("mine")
    assert (cli("explore", path, "--page", page).status, page.read_text()) == (2, "mine")
