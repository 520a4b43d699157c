"""A partial trace stores the changes across short gaps, and shows what one with checkpoints does."""

import random
import sqlite3

import pytest
import yaml

import psystem
from psystem.analysis.audit.verify import verify
from psystem.errors import ModelError, RunError, TraceError
from psystem.trace import recorder, writer
from psystem.trace.reader import Trace
from tests.conftest import ROOT
from tests.semantics.systems import OPTIONS, random_system

IDLE = ROOT / "benchmarks" / "shapes" / "idle.yaml"


def format_of(path):
    return sqlite3.connect(path).execute("PRAGMA user_version").fetchone()[0]


def seen(cli, path):
    """All that a user can ask of the trace."""
    with psystem.open_trace(path) as trace:
        found = [trace.recorded, trace.steps, trace.ending, list(trace.iter_steps()), verify(trace)]
        for step in range(trace.steps + 1):
            for ask in (trace.configuration, trace.step, lambda step: trace.snapshot(step).next_cell):
                try:
                    found.append(ask(step))
                except TraceError as error:
                    found.append(str(error))
        label = str(trace.configuration(0).cells[0].label)
    options = [["--steps"], ["--steps", "--diff", "--cell", label], ["--history", "--id", 1]]
    return found, [cli("show", path, *some).out for some in options]


def test_changes_across_gaps_show_as_checkpoints_do(cli, rule_file, tmp_path, monkeypatch):
    path, bridged = tmp_path / "run.trace", 0
    for seed in range(60):
        document = random_system(random.Random(seed), OPTIONS[seed % len(OPTIONS)])
        views = []
        try:
            system = psystem.load(rule_file(yaml.safe_dump(document)))
            if system.run(seed=seed, max_steps=9).steps < 3:
                continue
        except (ModelError, RunError):
            continue
        for most in (0, 2):
            monkeypatch.setattr(recorder, "MOST_GAPS_IN_CHUNK", most)
            system.run(seed=seed, max_steps=9, trace=path, trace_steps="1,5,7,11")
            views.append(seen(cli, path))
        assert views[0] == views[1], seed
        bridged += format_of(path) == 2
    assert bridged > 5


def test_the_cost_of_a_partial_trace_follows_what_happens(cli, tmp_path, monkeypatch):
    path, snapshots = tmp_path / "idle.trace", []
    assert cli("run", IDLE, "-p", "n=2000", "--trace", path, "--trace-steps", "every 10").status == 0
    trace = psystem.open_trace(path)
    assert trace.recorded == [(step, step) for step in range(10, 2001, 10)]
    assert len(trace.checkpoints) <= 3 and len(trace.chunks) <= 6
    snapshot = Trace.snapshot
    monkeypatch.setattr(
        Trace, "snapshot", lambda *some, **more: snapshots.append(1) or snapshot(*some, **more)
    )
    assert verify(trace).checked == 200
    for options in (["--steps", "--diff", "--full"], ["--history", "--cell", "idle(5)"]):
        assert cli("show", path, *options).status == 0
    assert len(snapshots) < 20


@pytest.mark.parametrize("steps", ["all", "none", "5..9", "1,2500"])
def test_a_trace_without_short_gaps_is_of_format_1(tmp_path, rule_file, steps):
    rules = rule_file(IDLE.read_text().replace("1..n", "1..2"))
    psystem.load(rules, params={"n": 3000}).run(trace=tmp_path / "t", trace_steps=steps)
    assert format_of(tmp_path / "t") == 1


def test_a_run_that_stopped_in_a_gap_resumes(cli, tmp_path):
    options = "--trace-steps", "every 10"
    cli("run", IDLE, "-p", "n=60", "--trace", tmp_path / "t", "--max-steps", 35, *options)
    assert not cli("run", "--resume", tmp_path / "t", *options).err
    trace = psystem.open_trace(tmp_path / "t")
    assert verify(trace).ok and verify(trace).checked == 6
    assert trace.configuration(35) == psystem.load(IDLE, params={"n": 60}).run(max_steps=35).configuration


def test_verify_refuses_a_gap_that_takes_what_is_not_there(tmp_path, monkeypatch):
    honest = writer.with_gaps

    def doubled(journal, gaps):
        journal = honest(journal, gaps)
        for table in journal.changes.values():
            table[table[:, 0] == 19, 3] *= 2
        return journal

    monkeypatch.setattr(writer, "with_gaps", doubled)
    psystem.load(IDLE, params={"n": 40}).run(trace=tmp_path / "t", trace_steps="every 10")
    verdict = verify(psystem.open_trace(tmp_path / "t"))
    assert verdict.step == 19 and "do not lead to a configuration" in verdict.problem
