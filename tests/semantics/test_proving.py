"""Recognisers, and claims that are judged in every computation."""

import json
from itertools import combinations_with_replacement, product

import pytest

import psystem
from psystem.analysis.audit.verify import verify
from psystem.analysis.exploration.explore import explore
from tests.semantics.models import claims, loaded, lock, model_text, ruin, text_of
from tests.semantics.test_explore import COINS
from tests.semantics.test_random_systems import EXAMPLES

ANSWER = {"answer": "yes no"}


def checked(text, tmp_path, **options):
    """Each claim's verdict and the length of its counterexample, whose trace must verify."""
    found = explore(loaded(text), **options)
    for path in found.write_counterexamples(tmp_path):
        with psystem.open_trace(path) as trace:
            assert verify(trace).problem is None
    return [(one.verdict, one.counterexample and one.counterexample.steps) for one in found.claims]


def test_a_lock_needs_a_single_key(cli, rule_file, tmp_path):
    assert cli("explore", rule_file(lock(1)), "--check").status == 0
    result = cli("explore", rule_file(lock(2)), "--check", "--json", "--witnesses", tmp_path)
    (claim,) = json.loads(result.out)["claims"]
    assert (result.status, claim["verdict"], claim["counterexample"]["rules"]) == (1, "fails", [{"enter": 2}])
    with psystem.open_trace(tmp_path / "claim-1.trace") as trace:
        assert (trace.steps, verify(trace).ok) == (1, True)


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("always: count(mine) + count(yours) == 10", ("holds", None)),
        ("always: count(mine) < 8", ("fails", 5)),
        ("always: count(mine) > 3", ("fails", 0)),
        ("holds: count(mine) % 10 == 0", ("holds", None)),
        ("holds: count(mine) == 0", ("fails", 7)),
        ("holds: steps > 2", ("holds", None)),
        ("holds: 2 < steps < 9", ("fails", 9)),
        ("holds: steps % 2 == 1", ("unknown", None)),
        ("eventually: count(mine) != 3", ("holds", None)),
        ("eventually: count(mine) % 10 == 0", ("fails", 2)),
        ("eventually: steps == 3", ("holds", None)),
        ("eventually: steps == 4", ("fails", 3)),
    ],
)
def test_claims_about_a_gambler(tmp_path, statement, verdict):
    assert checked(ruin(3, 10, extra=claims(statement)), tmp_path, depth=40) == [verdict]


def test_past_the_budget_nothing_holds(cli, rule_file):
    statements = claims(
        "always: count(b) < 99", "eventually: count(b) == 99", "holds: count(b)", "eventually: count(b)"
    )
    result = cli(
        "explore",
        rule_file(model_text("a", "a -> a b", extra=statements)),
        "--check",
        "--budget",
        9,
        "--json",
    )
    verdicts = [(claim["verdict"], claim["stopped"]) for claim in json.loads(result.out)["claims"]]
    assert (result.status, verdicts) == (2, [("unknown", "budget")] * 3 + [("holds", None)])


def test_a_claim_about_the_halt_is_not_proved_by_never_halting(tmp_path):
    assert checked(model_text("a", "a -> a", extra=claims("holds: count(b)")), tmp_path) == [
        ("unknown", None)
    ]


def test_an_error_ends_a_computation_before_anything_comes_true(cli, rule_file):
    text = model_text("a(0)", "a(x) -> b(1 / x)", "a(x) -> c", extra=claims("eventually: count(c)"))
    assert 'then fails  rule "r1" with x = 0' in cli("explore", rule_file(text), "--check").out


def test_steps_with_one_result_are_told_apart_by_their_costs(tmp_path):
    rules = "a -> b", {"evolve": "a -> b", "phase": "rare"}, {"evolve": "a^2 -> b^2", "with": "a"}
    statements = claims(
        "holds: steps(rare) == 0", "holds: applications == 2", "holds: reads <= 3", "holds: reads == 2"
    )
    found = checked(model_text("a^2", *rules, extra=statements), tmp_path)
    assert found == [("fails", 1), ("fails", 1), ("holds", None), ("fails", 1)]


def test_the_counterexample_of_a_loop_comes_back_though_cells_trade_places(tmp_path):
    cells = {"cells": [{"label": "1", "objects": "a"}, {"label": "1", "objects": "b"}]}
    text = model_text("", "a -> b", "b -> c", "c -> a", extra=cells | claims("eventually: count(d)"))
    assert checked(text, tmp_path) == [("fails", 3)]


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("always: count(heads, purse(3)) + count(tails, purse(7)) < 2", ("fails", 1)),
        ("eventually: count(heads, purse(1)) or count(tails, purse(1))", ("holds", None)),
        ("eventually: count(heads, purse(1))", ("fails", 2)),
        ("holds: applications == 16", ("holds", None)),
    ],
)
def test_a_bundle_hides_no_configuration_from_a_claim(tmp_path, statement, verdict):
    assert checked(COINS.replace("12", "8") + text_of(claims(statement)), tmp_path) == [verdict]


def test_check_needs_a_claim(cli, rule_file):
    assert "nothing to check" in cli("explore", rule_file(ruin(1, 2)), "--check").err


def test_waste_does_not_bear_on_an_answer(cli, rule_file):
    rules = "a -> b waste", "a -> b", "b -> yes"
    assert explore(loaded(model_text("a", *rules))).confluent == "no"
    path = rule_file(model_text("a", *rules, extra=ANSWER))
    found = json.loads(cli("explore", path, "--json").out)
    assert (found["confluent"], found["recogniser"], found["results"][0]["answer"]) == (
        "yes",
        "yes",
        {"yes": 1},
    )
    assert [one["runs"] for one in json.loads(cli("run", path, "--runs", 20, "--json").out)["results"]] == [
        20
    ]


@pytest.mark.parametrize(
    ("objects", "rules", "reason"),
    [
        ("a", ["a -> yes", "a -> b"], "halts after step 1 with no answer"),
        ("a", ["a -> yes^2"], "several answers, yes^2"),
        ("a", ["a -> yes b", "b -> c"], "has an answer after step 1, and goes on"),
        ("yes", ["a -> b"], "from the start"),
        ("a", ["a -> yes", "a -> a"], "never halts"),
        ("a(0)", ["a(x) -> yes", "a(x) -> b(1 / x)"], "stops with an error"),
        ("a", ["a -> yes", "a -> no"], "one computation answers yes, and another no"),
    ],
)
def test_what_is_no_recogniser(cli, rule_file, tmp_path, objects, rules, reason):
    result = cli(
        "explore", rule_file(model_text(objects, *rules, extra=ANSWER)), "--witnesses", tmp_path / "found"
    )
    assert "Recogniser: no (" in result.out and reason in result.out
    assert {cli("verify", path).status for path in (tmp_path / "found").iterdir()} == {0}


def test_a_recogniser_is_unknown_until_every_computation_was_followed():
    text = model_text("a", "a -> yes", "a -> a b", extra=ANSWER)
    assert explore(loaded(text), 5).recogniser.verdict == "unknown"


def test_sat_recognises_every_formula_of_two_variables_and_two_clauses():
    """In a clause, a variable is absent (0), plain (1), negated (-1) or both (2).

    The clauses with both, and the other order of two clauses, are left to a run with EXAMPLES above 1.
    """
    formulas = list(combinations_with_replacement(product([0, 1, -1], repeat=2), 2))
    if EXAMPLES > 1:
        formulas = list(product(product([0, 1, -1, 2], repeat=2), repeat=2))
    for formula in formulas:
        satisfiable = any(
            all(
                any(literal in (value, 2) for literal, value in zip(clause, values, strict=True))
                for clause in formula
            )
            for values in product([1, -1], repeat=2)
        )
        found = psystem.load("sat", [list(clause) for clause in formula]).explore()
        answers = [list(map(str, result.answer)) for result in found.results]
        assert (found.recogniser.verdict, answers) == ("yes", [["yes" if satisfiable else "no"]]), formula
