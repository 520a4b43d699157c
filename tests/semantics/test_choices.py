"""Listing the next steps of a run, and taking one."""

import json
from contextlib import suppress
from fractions import Fraction

import pytest

import psystem
from psystem.analysis.audit.verify import verify
from psystem.errors import LimitError, PSystemError, RunError
from psystem.run.run import Run
from tests.conformance.cases import without_ids
from tests.semantics.live_systems import live_system
from tests.semantics.models import claims, loaded, model_text
from tests.semantics.systems import OPTIONS
from tests.semantics.test_chances import EXPECTED, FOLDER

RACE = model_text("a", {"evolve": "a -> b", "weight": "3"}, "a -> c", "c -> d")


@pytest.mark.parametrize("name", EXPECTED)
def test_each_choice_has_its_chance_and_leads_to_its_configuration(name):
    system, found = psystem.load(FOLDER / name), {}
    for choice in system.run(max_steps=0).choices():
        run = system.run(max_steps=0)
        assert run.step(choice) and run.configuration == choice.configuration
        found[without_ids(run.configuration.to_dict())] = choice.exact_chance
    assert found == {without_ids(one["configuration"]): Fraction(one["chance"]) for one in EXPECTED[name]}


def test_choices_read_well_and_the_run_goes_on_from_one():
    run = Run(loaded(RACE))
    assert repr(run.choices()) == "[<chance 0.75: r1 × 1: 1 #1>, <chance 0.25: r2 × 1: 1 #1>]"
    assert json.loads(json.dumps(run.choices()[1].to_dict()))["applications"][0]["rule"] == "r2"
    run.step(1)
    run.advance()
    assert (run.steps, run.costs.rules, run.choices()) == (2, {"r1": 0, "r2": 1, "r3": 1}, [])


@pytest.mark.parametrize("keep", ["all", "2,5"])
def test_chosen_and_drawn_steps_mix_in_a_trace_that_resumes(cli, rule_file, tmp_path, keep):
    grow = {"evolve": "v(x) -> v(x + [1, i])", "for": "i in 1..2", "when": "x[1] < 8"}
    split = {"divide": "s -> w([7, 7]) | λ"}
    text = model_text("v([0, 0]) s", grow, split, extra=claims("eventually: cells(1) == 2"))
    run = psystem.load(rule_file(text)).run(max_steps=0, trace=tmp_path / "run.trace", trace_steps=keep)
    for step in range(6):
        run.step(None if step % 3 == 2 else run.choices()[-1])
    with psystem.open_trace(tmp_path / "run.trace") as trace:
        assert verify(trace).ok and trace.configuration() == run.configuration
    assert json.loads(cli("run", "--resume", tmp_path / "run.trace", "--json").out)["halted"]
    assert cli("verify", tmp_path / "run.trace").status == 0


def test_a_chosen_step_is_judged_by_the_claims():
    run = Run(loaded(model_text("a", "a -> b", "a -> c", "c -> b", extra=claims("always: count(c) == 0"))))
    run.step(next(choice for choice in run.choices() if choice.applications[0].name == "r2"))
    run.advance()
    assert (run.claims[0].holds, run.deciding_steps) == (False, [1])


def test_a_chosen_step_costs_what_the_engine_counts_for_it(tmp_path):
    compared = 0
    for seed in range(36):
        model = live_system(seed, OPTIONS[seed % len(OPTIONS)])
        drawn, chosen = Run(model), Run(model)
        chosen.record(tmp_path / "chosen.trace")
        with suppress(LimitError, RunError):
            while drawn.steps < 3 and len(choices := chosen.choices()) == 1:
                drawn.step()
                chosen.step(choices[0])
                if (drawn.costs.rules, drawn.configuration) != (chosen.costs.rules, chosen.configuration):
                    break  # other applications have the same result
                assert chosen.costs == drawn.costs, model.sources[0].text
                compared += 1
        with psystem.open_trace(tmp_path / "chosen.trace") as trace:
            assert verify(trace).problem is None
    assert compared >= 25


def test_a_choice_with_an_error_stops_the_step_but_not_the_run():
    run = Run(loaded(model_text("a(0)", "a(x) -> b(1 / x)", "a(x) -> c")))
    bad, good = sorted(run.choices(), key=lambda choice: choice.error is None)
    assert (bad.configuration, bad.applications[0].bindings) == (None, {"x": 0})
    with pytest.raises(RunError, match='rule "r1" with x = 0'):
        run.step(bad)
    assert run.step(good) and run.halted


@pytest.mark.parametrize("wrong", [2, -1, "first", 0.0])
def test_what_is_no_choice_is_refused(wrong):
    with pytest.raises(PSystemError, match="or 0 to 1"):
        Run(loaded(RACE)).step(wrong)


def test_a_choice_of_an_earlier_step_is_refused():
    run = Run(loaded(RACE))
    run.step(choice := run.choices()[1])
    with pytest.raises(PSystemError, match="another configuration"):
        run.step(choice)


@pytest.mark.parametrize(
    "text",
    [
        model_text("a^1000000000000000000", "a -> b", "a -> c"),
        model_text("a", {"evolve": "a -> b(r)", "for": "r in 1..10**9"}),
    ],
)
def test_too_many_choices_are_refused(text):
    with pytest.raises(LimitError, match="Step 1 has too many choices"):
        Run(loaded(text)).choices()
