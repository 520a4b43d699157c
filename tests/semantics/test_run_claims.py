"""A run judges claims about its configurations, and reports its answer."""

import json
from contextlib import suppress

import pytest
import yaml

import psystem
from psystem.analysis.audit.verify import verify
from psystem.analysis.exploration.checking import SeenTissue
from psystem.engine.simulator import Simulator
from psystem.errors import PSystemError
from psystem.language.evaluation.claims import ClaimEvaluator
from psystem.reference.tissue import Tissue
from psystem.run.run import Run
from tests.semantics.checks import is_small
from tests.semantics.live_systems import live_system
from tests.semantics.models import claims, loaded, lock, model_text
from tests.semantics.systems import OPTIONS, load, text_of

COUNTDOWN = (
    "t(0) a^5",
    {"evolve": "t(n) -> t(n + 1) b^(n == 3)", "when": "n < 9", "phase": "tick"},
    "b a -> c",
)
COUNTS = [
    *("count(a, 1)", "count(a)", "count(a, m(_))", "count(p(_), 1) + count(p(1), 1)", "count(p(_), m(0))"),
    *("cells(1)", "cells(m(_)) + cells(m(1))", "max(count(p(i), 1) for i in 0..2)", "count(v([0, 1]), 1)"),
    "max(count(a, m(i)) for i in 0..1)",
]


def judged(cli, rule_file, *statements, options=()):
    path = rule_file(model_text(*COUNTDOWN, extra=claims(*statements)))
    return [
        (one["holds"], one.get("step"))
        for one in json.loads(cli("run", path, "--json", *options).out)["claims"]
    ]


@pytest.mark.parametrize(
    ("statement", "verdict"),
    [
        ("holds: count(a) == 4 and count(t(9), 1) == 1 and cells(1) == 1", (True, None)),
        ("holds: count(b)", (False, None)),
        (
            "holds: applications == 10 and reads == 11 and peak_objects == 7 and writes(tick) == 10",
            (True, None),
        ),
        ("always: count(t(_)) == 1", (True, None)),
        ("always: count(b) == 0", (False, 4)),
        ("always: count(a) < 5", (False, 0)),
        ("always: count(t(steps)) == 1", (True, None)),
        ("always: applications == steps(tick)", (False, 5)),
        ("always: reads < 7", (False, 5)),
        ("always: peak_objects < 7", (False, 4)),
        ("eventually: count(b) == 1", (True, 4)),
        ("eventually: count(b) == 2", (False, None)),
        ("eventually: steps == 9", (True, 9)),
    ],
)
def test_each_kind(cli, rule_file, statement, verdict):
    assert judged(cli, rule_file, statement) == [verdict]


def test_a_run_that_has_not_halted_gives_only_what_is_certain(cli, rule_file):
    statements = (
        "always: count(b) == 0",
        "always: count(a) > 0",
        "eventually: count(c)",
        "eventually: count(t(9))",
    )
    found = judged(cli, rule_file, *statements, options=["--max-steps", 6])
    assert found == [(False, 4), (None, None), (True, 5), (None, None)]


@pytest.mark.parametrize(("keys", "line"), [(1, "not judged  At most"), (2, "FAILS at step 1  At most")])
def test_the_lock(cli, rule_file, keys, line):
    assert line in cli("run", rule_file(lock(keys)), "--max-steps", 20_000).out


@pytest.mark.parametrize("keep", ["all", "2..3,7", "none"])
def test_a_trace_changes_no_verdict_and_stays_right(rule_file, tmp_path, keep):
    text = model_text(
        "v([0, 0])",
        {"evolve": "v(x) -> v(x + [1, 2])", "when": "x[1] < 9"},
        extra=claims("always: count(v([5, 10])) == 0"),
    )
    run = psystem.load(rule_file(text)).run(trace=tmp_path / "run.trace", trace_steps=keep)
    assert (run.claims[0].holds, run.deciding_steps) == (False, [5])
    with psystem.open_trace(tmp_path / "run.trace") as trace:
        assert verify(trace).ok and trace.configuration() == run.configuration


@pytest.mark.parametrize(("keep", "verdicts"), [("all", [False, True, True]), ("1", [None, None, None])])
def test_a_resumed_run_judges_the_earlier_steps_that_were_kept(cli, rule_file, tmp_path, keep, verdicts):
    statements = claims("always: count(b) == 0", "always: count(a) > 0", "eventually: count(b)")
    trace = tmp_path / "run.trace"
    cli(
        "run",
        rule_file(model_text(*COUNTDOWN, extra=statements)),
        "--max-steps",
        6,
        "--trace",
        trace,
        "--trace-steps",
        keep,
    )
    assert [
        one["holds"] for one in json.loads(cli("run", "--resume", trace, "--json").out)["claims"]
    ] == verdicts


def test_totals_pass_64_bits():
    cells = {"cells": [{"label": "1", "for": "i in 1..4", "objects": f"a^{4 * 10**18}"}]}
    run = Run(loaded(model_text("", "a -> b", extra=cells | claims("eventually: count(b) > 1.5e19"))))
    run.advance()
    assert run.deciding_steps == [1]


def test_a_claim_that_cannot_be_evaluated_is_an_error(cli, rule_file):
    result = cli("run", rule_file(model_text(*COUNTDOWN, extra=claims("always: 1 / (1 - count(b)) > 0"))))
    assert (result.status, "zero" in result.err) == (2, True)


def test_counts_follow_cells_that_divide_dissolve_and_change_their_labels():
    """Against counting in each configuration. A claim for each value tells the first step that has it."""
    compared = 0
    features = ["fields", "computed labels", "relabel", "divide", "dissolve", "communication", "vectors"]
    for seed in range(14):
        model = live_system(seed, OPTIONS[seed], fed=True, features=features)
        simulator, tissues = Simulator(model, seed), [Tissue.of(model.initial)]
        with suppress(PSystemError):
            while simulator.steps < 12 and is_small(tissues[-1]) and not simulator.halted:
                simulator.advance(1)
                tissues.append(Tissue.of(simulator.snapshot().configuration()))
        document, expected = yaml.safe_load(model.sources[0].text), {}
        for count in COUNTS:
            if asking := load(document | claims(f"holds: {count}")):
                evaluator = ClaimEvaluator(asking)
                for step, tissue in enumerate(tissues):
                    evaluator.observe(SeenTissue(tissue, [], ()))
                    value = min(evaluator.value(asking.claims[0].holds), 1e300)
                    expected.setdefault(f"eventually: min({count}, 1e300) == {value}", step)
        run = Run(load(document | claims(*expected)), seed)
        run.advance(len(tissues) - 1)
        assert dict(zip(expected, run.deciding_steps, strict=True)) == expected, text_of(document)
        compared += sum(map(bool, expected.values()))
    assert compared >= 100


def test_a_run_reports_its_answer(cli, rule_file):
    path = rule_file(model_text("a waste", "a -> yes", extra={"answer": "yes no"}))
    assert json.loads(cli("run", path, "--json").out)["answer"] == {"yes": 1}
    assert "Answer:  yes" in cli("run", path).out
    assert "Answer:  none" in cli("run", path, "--max-steps", 0).out
