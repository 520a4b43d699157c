"""Errors, safety limits and Ctrl-C."""

import json
import os
import subprocess
import sys
import threading
from contextlib import nullcontext

import numpy as np
import pytest

import psystem
from psystem.cli import run as command
from psystem.engine.compiler.catalogue import Catalogue
from psystem.errors import PSystemError
from psystem.run import run as runs

PSYSTEM = [sys.executable, "-c", "import sys; from psystem.cli.main import main; sys.exit(main())"]


def test_a_failed_expression_names_rule_step_cell_and_values(cli, one_cell):
    status, out, err = cli("run", one_cell("a(2)", {"name": "invert", "evolve": "a(x) -> a(x - 1) b(1 / x)"}))
    assert (status, out) == (2, "")
    assert 'rule "invert" divides by zero in step 3, in cell h, with x = 0' in err
    assert "model.yaml:9:" in err


def test_an_error_waits_for_its_step(one_cell):
    run = psystem.load(one_cell("a(1)", "a(x) -> a(x - 1) b(1 / x)")).run(max_steps=1)
    assert not run.halted
    with pytest.raises(psystem.PSystemError, match="step 2"):
        run.step()
    assert run.configuration.to_dict()["cells"][0]["objects"] == {"a(0)": 1, "b(1)": 1}


def test_a_guard_is_no_error_without_an_instance(result):
    assert result("a(0) b(1)", {"evolve": "a(x) b(x) -> c", "when": "1 / x > 0"}) == {"a(0)": 1, "b(1)": 1}


@pytest.mark.parametrize(
    ("objects", "rule", "options", "words"),
    [
        ("a", "a -> a^2", [], "count of a overflows in step 63"),
        (f"a^{2**62} b^{2**62}", "a -> b", [], "count of b overflows in step 1"),
        ("a", {"divide": "a -> a | a"}, ["--max-cells", 1000], "--max-cells"),
        ("a(1)", "a(x) -> a(2 * x) a(2 * x + 1)", ["--max-memory", "20M"], "--max-memory"),
        ("a(9)", "a(x) -> b(x ** x ** x)", [], "too large"),
        ("a(1e12)", "a(x) -> b(sum(j for j in 1..x))", [], "--max-expansion"),
    ],
)
def test_runaways_are_stopped(cli, one_cell, objects, rule, options, words):
    status, _, err = cli("run", one_cell(objects, rule), *options)
    assert status == 2
    assert words in err


@pytest.mark.parametrize("limit", [(200_000, 0), (1000, 200_000)])
def test_the_default_step_limit_gives_way_to_max_steps(cli, one_cell, monkeypatch, limit):
    monkeypatch.setattr(runs, "STEP_LIMITS", [limit, (10**6, 0)])
    status, _, err = cli("run", one_cell("a", "a -> a"))
    assert status == 2
    assert "200,000 steps" in err
    assert "--max-steps" in err
    assert (
        json.loads(cli("run", one_cell("a", "a -> a"), "--max-steps", 300_000, "--json").out)["steps"]
        == 300_000
    )


def test_too_large_a_dataset_is_refused_before_the_first_step():
    limits = psystem.Limits(memory=10**8)
    model = psystem.load("kstdpc", np.arange(5000.0), limits=limits)
    with pytest.raises(psystem.PSystemError, match="too large"):
        model.run(max_steps=0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_the_process_limit_on_memory_is_respected(one_cell):
    model = one_cell("a(1)", "a(x) -> a(2 * x) a(2 * x + 1)")
    capped = ["bash", "-c", 'ulimit -v 1000000; OPENBLAS_NUM_THREADS=1 exec "$@"', "-"]
    done = subprocess.run([*capped, *PSYSTEM, "run", model], capture_output=True, text=True)
    assert done.returncode == 2
    assert "--max-memory" in done.stderr


@pytest.mark.parametrize(
    "rule", ["a -> a", {"evolve": "a -> a", "for": "i in 1..10 ** 7, j in 1..10 ** 7", "when": "i + j < 0"}]
)
def test_ctrl_c_reports_where_it_got_to(cli, one_cell, monkeypatch, rule):
    """Also in the middle of a step that would take hours."""

    def press_once_under_way(steps):
        if steps:
            raise KeyboardInterrupt

    monkeypatch.setattr(command, "progress_line", lambda: nullcontext(press_once_under_way))
    model = one_cell("start", "start -> a", rule)
    status, out, err = cli("run", model, "--max-steps", 10**15, "--max-work", 10**17, "--json")
    run = json.loads(out)
    assert (status, run["halted"], run["output"][0]["objects"]) == (130, False, {"a": 1})
    assert f"Interrupted after {run['steps']:,} steps" in err


@pytest.mark.parametrize("has_begun", [True, False])
def test_ctrl_c_as_the_kernel_starts_does_not_leave_it_running(one_cell, monkeypatch, has_begun):
    run = psystem.load(one_cell("a", "a -> a")).run(max_steps=0)
    start, threads = threading.Thread.start, []

    def start_and_press(thread):
        threads.append(thread)
        if has_begun:
            start(thread)
            while not run.steps:
                thread.join(0.01)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(threading.Thread, "start", start_and_press)
        run.advance(10**15)
    if not has_begun:
        start(threads[0])
    threads[0].join(10)
    assert not threads[0].is_alive()
    assert run.step()


@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="needs NUMBA_BOUNDSCHECK=1")
def test_the_bounds_check_catches_a_null_address(one_cell):
    run = psystem.load(one_cell("a", "a -> a")).run(max_steps=1)
    run.simulator._engine.lanes.tallies = 8
    with pytest.raises(IndexError, match="bounds"):
        run.advance(5)


@pytest.mark.parametrize(
    ("error", "message"),
    [(PSystemError("The disk is full."), "The disk is full"), (MemoryError(), "Step 1 needs more")],
)
def test_a_failure_while_a_plan_is_written_is_what_the_run_reports(monkeypatch, result, error, message):
    def fail(catalogue, number):
        raise error

    monkeypatch.setattr(Catalogue, "write", fail)
    with pytest.raises(PSystemError, match=message):
        result("a", "a -> b")
