"""One seed is one computation, whatever the threads and the compiled plans; and sampling is legal."""

import json
import os

import pytest

import psystem
from psystem.engine import simulator as engine
from psystem.engine.compiler import catalogue
from psystem.engine.simulator import Simulator
from psystem.errors import PSystemError
from psystem.limits import Limits
from tests.conftest import ROOT
from tests.semantics.checks import check_run
from tests.semantics.live_systems import live_system
from tests.semantics.systems import OPTIONS

EXAMPLES = int(os.environ.get("EXAMPLES", 1))
SHAPES = sorted((ROOT / "benchmarks" / "shapes").glob("*.yaml"))
every_combination = pytest.mark.parametrize(
    "options", OPTIONS, ids=lambda options: "-".join(options.values())
)


def ending(simulator, steps):
    try:
        simulator.advance(steps)
    except PSystemError as error:
        return None if "memory" in str(error) else simulator.steps
    return simulator.steps, simulator.snapshot().configuration(), simulator.counters()


def run(model, threads, steps=12, seed=3):
    return ending(Simulator(model, seed, limits=Limits(cells=2000, memory=3 * 10**7, threads=threads)), steps)


@pytest.mark.parametrize("most_to_list", [1, 128])
@every_combination
def test_threads_change_no_random_system(monkeypatch, options, most_to_list):
    monkeypatch.setattr(engine, "PARALLEL_FROM", 1)
    monkeypatch.setattr(engine, "MOST_TO_LIST", most_to_list)
    compared = 0
    for seed in range(2 * EXAMPLES):
        model = live_system(seed, options, large=True, fed=True, weights=seed % 2)
        if (alone := run(model, 1)) is not None:
            assert run(model, 3) in (alone, None), model.sources[0].text
            compared += 1
    assert compared


@pytest.mark.parametrize(
    "seed, mode, division", [(10092, "minimal", "exclusive"), (0, "minimal", "after-evolution")]
)
def test_no_pool_keeps_a_trace_of_which_thread_searched_it(monkeypatch, seed, mode, division):
    """In these systems, groups are tidied before any lottery, and by searches whose order varies."""
    monkeypatch.setattr(engine, "PARALLEL_FROM", 1)
    monkeypatch.setattr(engine, "MOST_TO_LIST", 1)
    options = {"mode": mode, "division": division, "priority": "strong"}
    model = live_system(seed, options, large=True, fed=True, weights=0)
    assert [run(model, 3) for _ in range(10)] == [run(model, 1)] * 10


@pytest.mark.parametrize("path", SHAPES, ids=lambda path: path.stem)
def test_threads_change_no_large_system(path):
    model = psystem.load(path, params={"n": 1500}).model
    alone = run(model, 1, steps=4)
    assert alone[0] or path.stem == "stencil"
    assert run(model, 4, steps=4) == alone


def test_the_order_of_delivery_changes_no_run_with_many_kinds(one_cell):
    """Threads change that order. Here it decides the size of the cell's table, and so if c's bit stays on."""

    def endings(products):
        idle = {"evolve": "a(x) d(y) c(z) -> λ", "with": "t(w)", "when": "x + y + z < 0"}
        unused = {"evolve": " ".join(f"k{number}" for number in range(70)) + " -> λ"}
        rules = ["t(0) a(0) -> t(1)", f"t(1) -> t(2) {products}", "t(2) c(1) -> t(3)", "t(3) -> t(4) a(2)"]
        model = psystem.load(one_cell("a(0) t(0) c(1)", *rules, "t(4) -> x", "t(4) -> y", idle, unused)).model
        return [ending(Simulator(model, seed), 9)[1] for seed in range(8)]

    many = "each(d(i) for i in 1..200)"
    assert endings(f"a(1) {many}") == endings(f"{many} a(1)")


def test_a_large_step_is_shared_among_threads(one_cell):
    model = psystem.load(one_cell("each(a(i) for i in 1..5000)", "a(i) -> b(i)")).model
    assert [Simulator(model, limits=Limits(threads=n))._engine.matching_lanes for n in (1, 3)] == [1, 3]


@pytest.mark.parametrize("crowd", [0, 500], ids=["all listed", "one must be sampled"])
def test_a_bag_that_one_promoter_lets_through_is_shared_among_threads(one_cell, crowd):
    objects = f"late each(a(i) rate(i, 0) for i in 1..5000) each(rate(4321, i) for i in 1..{crowd})"
    rules = ["late -> go c^2", "c -> d", {"evolve": "a(i) -> b(i)", "with": "go rate(i, x)"}]
    model = psystem.load(one_cell(objects, *rules)).model
    for threads in (1, 3):
        simulator = Simulator(model, limits=Limits(threads=threads))
        simulator.advance(1)
        assert crowd or simulator._engine.matching_lanes == threads
        simulator.advance(None)
        left = simulator.snapshot(names={"a", "b", "c", "d"}).configuration().to_dict()["cells"][0]["objects"]
        assert (simulator.steps, left) == (2, {f"b({i})": 1 for i in range(1, 5001)} | {"d": 2})


def test_a_scan_in_parts_may_turn_to_another_order_of_terms(result):
    """`s` is far smaller than `r`, which the plan only finds once it has a row of `a`."""
    objects, start = "late each(a(i) for i in 1..3000) each(r(j) for j in 1..50) s(1)", "late -> go"
    joined, plain = {"evolve": "a(i) -> b", "with": "go r(j) s(j)"}, {"evolve": "a(i) -> c", "with": "go"}
    assert 1350 < result(objects, start, joined, plain)["b"] < 1650
    assert result(objects, start, {"evolve": "a(i) r(j) s(j) -> b", "with": "go"})["b"] == 1


@pytest.mark.parametrize("options", OPTIONS[::6], ids=lambda options: "-".join(options.values()))
def test_compiled_plans_do_as_interpreted_ones(monkeypatch, options):
    for seed in range(EXAMPLES):
        model = live_system(seed, options, fed=True, weights=True, features=("fields", "pairs", "guards"))
        monkeypatch.setattr(catalogue, "FUSES", (2**60, 2**60))
        interpreted = run(model, 1, steps=40)
        monkeypatch.setattr(catalogue, "FUSES", (0, 0))
        simulator = Simulator(model, 3, limits=Limits(cells=2000, memory=3 * 10**7, threads=1))
        assert ending(simulator, 40) == interpreted, model.sources[0].text
        assert any(entry.records[0].machine_code for entry in simulator._core.program.catalogue.entries)


def test_a_restart_is_a_new_run(one_cell):
    """With a vector in a plan, and a field that stops being whole in some runs only."""
    rules = ["s -> a(0.5)", "s -> a(3)", "a(x) b(x + 1) -> v([x, 1])", "v([3, 1]) b(x) -> got(x)"]
    model = psystem.load(one_cell("s each(b(i / 2) for i in 1..400)", *rules)).model
    again = Simulator(model, restartable=True)
    for seed in range(12):
        again.restart(seed)
        assert ending(again, 5) == ending(Simulator(model, seed), 5)


@every_combination
def test_every_sampled_step_is_legal(monkeypatch, options):
    monkeypatch.setattr(engine, "MOST_TO_LIST", 1)
    checked = 0
    for seed in range(50, 50 + 3 * EXAMPLES):
        model = live_system(seed, options, fed=True, weights=seed % 2)
        try:
            checked += check_run(model, seed, 30, work=20_000)
        except AssertionError as error:
            error.add_note(model.sources[0].text)
            raise
    assert checked >= 10 * EXAMPLES


@pytest.mark.parametrize("threads", [1, 3])
def test_neurons_with_rules_of_their_own_fire_as_their_family_does(rule_file, threads):
    """They are so many that their rules and synapses are fetched ahead."""

    def outcome(first, neurons, scope):
        cells, synapses, rules = [], [{"from": first, "to": "env", "output": "out"}], []
        for label, spikes, *targets in neurons:
            cells.append({"label": label, "objects": f"a^({spikes})", **scope})
            synapses += [{"from": label, "to": target, **scope} for target in targets]
            rules += [{"in": label, "spike": spike} for spike in ("a -> a", "a^2 -> a;1", "a^3 -> λ")]
        document = {"cells": cells, "synapses": synapses, "rules": rules}
        model = psystem.load(rule_file(json.dumps(document, ensure_ascii=False))).model
        simulator = Simulator(model, limits=Limits(threads=threads))
        simulator.advance(30)
        return simulator.spike_trains()["out"], sum(rule.applications for rule in simulator.counters().rules)

    own = [(f"n{i}", i * i % 11 % 3 + 1, f"n{(i + 1) % 1500}", f"n{(i + 31) % 1500}") for i in range(1500)]
    family = [("n(i)", "i * i % 11 % 3 + 1", "n((i + 1) % 1500)", "n((i + 31) % 1500)")]
    train, applications = outcome("n0", own, {})
    assert (train, applications) == outcome("n(0)", family, {"for": "i in 0..1499"})
    assert sum(train) > 3
