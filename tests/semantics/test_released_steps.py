"""Two kinds of step that were legal before the law of choice, in traces that the first release wrote.

In `crossed`, each of two lower rules applies only because the other takes what its superior needs.
In `flat`, a rule applies twice in a step, once for each object that fits the `_` in its promoter.
"""

from pathlib import Path

import pytest

import psystem
from psystem.analysis.audit.verify import verify
from psystem.analysis.exploration.explore import explore
from psystem.trace.witness import write_computation

FOLDER = Path(__file__).parent / "released"


def written_anew(name, path):
    with psystem.open_trace(FOLDER / name) as trace:
        steps = [(step.applications, trace.configuration(step.number)) for step in trace.iter_steps()]
        write_computation(path, trace.model(), steps, trace.halted)
    return path


@pytest.mark.parametrize(("name", "steps"), [("crossed.trace", 1), ("flat.trace", 2)])
def test_they_still_verify(cli, name, steps):
    with psystem.open_trace(FOLDER / name) as trace:
        verdict = verify(trace)
    assert (verdict.problem, verdict.checked) == (None, steps)
    assert "wrong" not in cli("why", FOLDER / name, "--step", 1).out


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("crossed.trace", 'never had its turn: the higher rule "high" could apply'),
        ("flat.trace", "the mode flat applies an instance once"),
    ],
)
def test_a_new_trace_may_not_take_those_steps(cli, tmp_path, name, problem):
    result = cli("verify", written_anew(name, tmp_path / name))
    assert (result.status, problem in result.out) == (1, True)


def test_why_names_the_lower_rule_that_went_out_of_turn(cli, tmp_path):
    result = cli("why", written_anew("crossed.trace", tmp_path / "new.trace"), "--step", 1, "--rule", "high")
    assert 'it should have gone before the lower rule "low"' in result.out


def test_explore_leaves_out_the_crossed_step():
    with psystem.open_trace(FOLDER / "crossed.trace") as trace:
        successors = explore(trace.model()).successors
        assert (len(successors), trace.configuration(1) in successors) == (3, False)
