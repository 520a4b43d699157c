"""The seed's choices: reproducible, exact, and spread over the alternatives."""

from collections import Counter

import pytest

import psystem
from psystem.run.run import Run


def test_huge_counts_are_split_exactly(result):
    held = result(f"a^{10**18}", "a -> b", "a -> c")
    assert held["b"] + held["c"] == 10**18
    assert min(held.values()) > 10**6


def test_every_one_of_many_partners_can_be_chosen(one_cell):
    model = psystem.load(one_cell("pick each(a(i) for i in 1..20)", "pick a(x) -> got(x)"))
    chosen = Counter(str(model.run(seed).objects("got")[0][1]) for seed in range(300))
    assert len(chosen) == 20
    assert max(chosen.values()) < 40


def test_any_of_many_cells_can_win_one_object(rule_file):
    text = """
    format: 1
    cells: [{label: hub, objects: prize}, {label: c(i), for: i in 1..1000, objects: ticket}]
    rules: [{from: c(i), to: hub, antiport: ticket / prize}]
    """
    model = psystem.load(rule_file(text))
    tenths = {(model.run(seed, 1).objects("prize")[0][0] - 2) // 100 for seed in range(100)}
    assert tenths == set(range(10))


def test_a_rival_that_turns_up_late_gets_its_share(one_cell):
    counting = {"evolve": "n(x) -> n(x + 1)", "when": "x < 1000"}
    model = psystem.load(one_cell("n(0)", counting, "n(900) -> early"))
    assert 10 < sum(model.run(seed).steps == 901 for seed in range(60)) < 50


def test_one_seed_is_one_computation_however_it_is_advanced(one_cell, tmp_path):
    rules = ["a -> a b", "a -> a c", "b c -> a", "a a -> a", {"divide": "s -> λ | λ"}]
    model = psystem.load(one_cell("a^5 s^9", *rules))
    whole = model.run(7, 40).configuration.to_dict()
    by_hand = Run(model.model, 7)
    for _ in range(40):
        assert by_hand.step()
    assert by_hand.configuration.to_dict() == whole
    assert model.run(7, 40, trace=tmp_path / "t").configuration.to_dict() == whole
    assert model.run(8, 40).configuration.to_dict() != whole


def test_pairs_are_not_listed(result):
    assert result("each(a(i) for i in 1..100000)", "a(x) a(y) -> a(x + y)") == {"a(5000050000)": 1}


def test_a_bag_keeps_its_objects_as_it_spreads_collides_and_thins(result):
    """The first field runs down and up, then repeats, then most objects leave."""
    rules = [
        {"evolve": "t(i) -> t(i + 1) d(500 - i, 1) d(500 + i, 1) d(i + 0.5, 2)^(i > 300)", "when": "i < 400"},
        {"evolve": "d(x, y) -> λ", "with": "t(400)", "when": "x % 100 != 0"},
    ]
    assert result("t(0)", *rules) == {
        "t(400)": 1,
        **{f"d({x}, 1)": 1 + (x == 500) for x in range(200, 900, 100)},
    }


@pytest.mark.parametrize("rule", ["tick d(j) at(j) -> tick at(j + 1)", "tick at(j) d(j) -> tick at(j + 1)"])
@pytest.mark.parametrize("spare", ["", "each(at(-j) for j in 1..200)"])
def test_a_join_may_start_from_either_bag(result, rule, spare):
    held = result(f"tick at(1) each(d(j) for j in 1..40) {spare}", rule)
    assert {name: count for name, count in held.items() if "-" not in name} == {"at(41)": 1, "tick": 1}


@pytest.mark.parametrize("start", [3, 0.1, 1e-20, 2**40])
@pytest.mark.parametrize("field", ["x + 1", "2 * x - 1", "7 - x", "x / 4", "(x + 0.5) * 3"])
def test_a_variable_is_found_from_a_field_that_depends_on_it(result, start, field):
    """b comes a step later, so the match must start from it. Rounding would lose an x that is not whole."""
    held = result(
        f"a({start}) s({start}) each(a(j) for j in 100..120)", f"s(x) -> b({field})", f"a(x) b({field}) -> c"
    )
    assert held["c"] == 1
    assert len(held) == 22
