"""A bag whose first fields are close whole numbers does not store them, yet every rule reads them."""

import pytest

import psystem
from psystem.engine import simulator as engine
from psystem.errors import RunError
from tests.semantics.checks import check_run

ROW = "each(d(j, 3 * j) for j in -7..12)"
RULES = {
    "a key that is not whole": ("k(2.5) k(-0.5) k(4) k([1, 2])", "k(j) d(j, x) -> got(j, x)"),
    "a product that is not whole": ("go", "go -> d(2.5, 6) d(2, 6)", "d(j, 6) -> got(j)"),
    "a renewal": ("go^30", "go d(j, x) -> d(j, x if j > 0 else j)"),
    "a key in a later field": ("k(9) k(-21)", "k(x) d(j, x) -> got(j)"),
    "a computed key": ("k(1) k(2)", "k(r) d(j, x) -> got(j, r)", {"when": "j % 5 == r"}),
    "any two": ("", "d(i, x) d(j, y) -> got(i, j)"),
    "many constants": ("", *(f"d({j}, x) -> got(x)" for j in range(-3, 12))),
    "an inhibitor that goes": ("k(3) k(4) t", "k(j) -> got(j)", {"unless": "d(j, _)"}, "t d(3, _) -> λ"),
    "slots": ("go", "go -> got(sum(x[j] for j in -2..9))", {"with": "each(d(j, x[j]) for j in -2..9)"}),
    "division": ("go", {"divide": "go -> k(1) | k(-7)"}, "k(j) d(j, x) -> got(x)"),
    "separation": ("go", {"separate": "go", "first": "d(3, 9) d(-7, -21)"}),
}


def with_options(parts):
    """A dict without a rule of its own belongs to the text before it."""
    rules = []
    for part in parts:
        if isinstance(part, dict) and not part.keys() & {"divide", "separate"}:
            rules[-1] = {"evolve": rules[-1], **part}
        else:
            rules.append(part)
    return rules


@pytest.mark.parametrize("most_to_list", [1, 128])
@pytest.mark.parametrize("case", RULES)
def test_each_step_is_one_that_the_plain_matcher_allows(monkeypatch, one_cell, case, most_to_list):
    monkeypatch.setattr(engine, "MOST_TO_LIST", most_to_list)
    objects, *parts = RULES[case]
    model = psystem.load(one_cell(f"{ROW} {objects}", *with_options(parts))).model
    assert check_run(model, 1, 4) >= 1


def test_a_fault_names_the_object_from_which_a_rule_was_matched(result):
    with pytest.raises(RunError, match=r"for d\(-3, -9\)"):
        result(ROW, "d(j, x) each(e(i) for i in 1..(0.5 if j == -3 else 1)) -> λ")


def test_their_vectors_outlast_a_sweep(result):
    counting = {"evolve": "t(i, v) -> t(i + 1, [i, i])", "when": "i < 50000"}
    held = result("t(0, 0) each(d(j, [j, 0.5]) for j in 1..20)", counting)
    assert held.keys() == {"t(50000, [49999, 49999])", *(f"d({j}, [{j}, 0.5])" for j in range(1, 21))}


def test_a_matrix_takes_under_20_bytes_for_each_entry(rule_file):
    text = """
    cells: [{label: row(i), for: i in 1..2000, objects: t(1)}]
    rules: [{in: row(i), evolve: "t(j) -> t(j + 1) d(j, i / j)", when: j <= 1500}]
    """
    simulator = engine.Simulator(psystem.load(rule_file(text)).model)
    simulator.advance(None)
    assert simulator.memory / (2000 * 1500) < 20
