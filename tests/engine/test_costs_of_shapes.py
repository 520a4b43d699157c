"""A step costs what happens in it. The kernel counts its own work, so nothing here is timed."""

import pytest

import psystem
from psystem.engine.simulator import Simulator
from tests.conftest import ROOT
from tests.engine.test_same_computation import SHAPES

CASES = ROOT / "tests" / "cases"
ENDLESS = ("one-label", "two-labels")


@pytest.mark.parametrize("path", SHAPES, ids=lambda path: path.stem)
def test_ten_times_the_size_is_at_most_fifteen_times_the_work(path):
    works = []
    for n in (600, 6000):
        simulator = Simulator(psystem.load(path, params={"n": n}).model, limits=psystem.Limits(threads=1))
        simulator.advance(5 if path.stem in ENDLESS else None)
        works.append(simulator.effort)
    assert works[1] <= 15 * works[0]


@pytest.mark.parametrize("n", [1000, 3000, 10_000])
def test_pairs_under_weak_priority_are_never_all_listed(n):
    limits = psystem.Limits(memory=10_000 * n, threads=1)
    system = psystem.load(ROOT / "benchmarks" / "shapes" / "weak-pairs.yaml", params={"n": n}, limits=limits)
    assert {system.run(seed).to_dict()["applications"] for seed in range(8)} == {n // 2 + 1}


def test_new_vectors_take_no_more_memory_as_the_steps_go_by():
    system = psystem.load(
        ROOT / "benchmarks" / "shapes" / "vectors.yaml",
        params={"n": 300_000},
        limits=psystem.Limits(memory=4 * 10**6),
    )
    assert system.run().to_dict()["output"][0]["objects"] == {"v([300000, 600000, 900000])": 1}


def test_a_vector_that_an_object_holds_outlives_the_others(result):
    rules = [{"evolve": "v(p) -> v(p + [1, 1])", "when": "p[1] < 50000"}, "v(p) kept(p) -> met"]
    assert result("v([0, 0]) kept([50000, 50000]) idle([7, 7])", *rules) == {"idle([7, 7])": 1, "met": 1}


def test_memory_is_taken_as_it_is_used_and_given_back(one_cell):
    model = one_cell("go", "go -> each(a(i, i) for i in 1..500000)", "a(i, _) -> λ")
    simulator, held = Simulator(psystem.load(model).model, limits=psystem.Limits(threads=1)), []
    for _ in range(3):
        held.append(simulator.memory)
        simulator.advance(1)
    assert held[0] < 300_000 and held[1] > 10**7 and held[2] < held[1] / 20


def test_anchors_that_wait_in_vain_are_forgotten(one_cell):
    rules = [{"evolve": "t(k) -> t(k + 1)", "when": "k < 200000"}, {"evolve": "t(k) -> λ", "unless": "z"}]
    assert (
        psystem.load(one_cell("t(0) z", *rules), limits=psystem.Limits(memory=2 * 10**6)).run().steps
        == 200_000
    )


@pytest.mark.parametrize("big", ["inf", "1e17"])
def test_an_index_is_not_worked_out_from_a_number_that_swallows_it(big):
    system = psystem.load(CASES / "false-halt.yaml", params={"big": big})
    assert {str(system.run(seed).objects("got")[0][1]) for seed in range(20)} == {
        "got(1)",
        "got(2)",
        "got(3)",
    }


def test_a_step_that_would_never_end_is_stopped(cli):
    status, _, err = cli("run", CASES / "endless-step.yaml", "--max-work", 10**7)
    assert status == 2
    assert 'Step 1 passed the limit of 10,000,000 on its work, in rule "rule 1"' in err
    assert "--max-work" in err


def test_the_sum_that_a_large_bag_keeps_follows_its_copies(result):
    rules = [{"evolve": "t(k) a(k) -> t(k + 1) a(k + 100)^2 seen(count(a(_)))", "when": "k <= 30"}]
    objects = result("t(1) each(a(i) for i in 1..30)", *rules)
    assert {one for one in objects if one.startswith("seen")} == {f"seen({30 + k})" for k in range(30)}
