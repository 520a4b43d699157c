"""`--runs` gives the same report wherever the runs are made."""

import pytest

from psystem.analysis import seeds

RULES = """
params: {n: 1, twice: 2 * n}
cells: [{label: c, objects: a(0)^twice}]
output: c
rules:
  - {in: c, evolve: a(x) -> b(1 / x)}
  - {in: c, evolve: a(x) -> a(x + 1), weight: 3}
  - {in: c, evolve: a(x) -> c, weight: 3}
claims: [{says: quick, holds: steps < 3}, {says: no b, always: count(b) == 0}]
"""
SOMETIMES_RUNAWAY = """
cells: [{label: c, objects: a}]
rules: [{in: c, evolve: a -> b}, {in: c, evolve: a -> c, weight: 20}, {in: c, divide: b -> b | b}]
"""


@pytest.fixture
def spread(monkeypatch):
    """Every run counts as slow. Gives the list of the times that workers were asked for."""
    calls, run_all = [], seeds.run_all
    monkeypatch.setattr(seeds, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(seeds, "SECONDS_WORTH_WORKERS", 0)
    monkeypatch.setattr(seeds, "run_all", lambda *some, **more: calls.append(more) or run_all(*some, **more))
    return calls


def test_workers_and_a_cluster_give_the_serial_report(cli, rule_file, spread, scheduler):
    command = "run", rule_file(RULES), "-p", "n=2", "--runs", 60, "--seed", 3, "--json"
    serial = cli(*command, "--jobs", 1)
    assert (serial.status, spread) == (0, []) and '"error": "' in serial.out
    assert cli(*command, "--jobs", 2).out == cli(*command, "--scheduler", scheduler).out == serial.out
    assert len(spread) == 2


def test_a_limit_names_the_first_seed_that_reaches_it(cli, rule_file, spread, scheduler):
    command = "run", rule_file(SOMETIMES_RUNAWAY), "--runs", 400, "--max-cells", 9
    serial = cli(*command, "--jobs", 1)
    assert serial.status == 2 and serial.err.startswith("Seed ")
    assert cli(*command, "--jobs", 2) == cli(*command, "--scheduler", scheduler) == serial


def test_a_few_quick_runs_start_no_worker(cli, rule_file, monkeypatch):
    monkeypatch.setattr(seeds, "run_all", None)
    monkeypatch.setattr(seeds, "TRIAL_SECONDS", 60)
    assert cli("run", rule_file(RULES), "--runs", 20, "--jobs", 2).status == 0


def test_large_models_give_the_same_without_restarting(cli, rule_file, monkeypatch):
    command = "run", rule_file(RULES), "--runs", 20, "--jobs", 1, "--json"
    restarted = cli(*command).out
    monkeypatch.setattr(seeds, "MOST_BYTES_TO_RESTART", 0)
    monkeypatch.setattr(seeds.Simulator, "restart", None)
    assert cli(*command).out == restarted
