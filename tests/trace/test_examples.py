"""Traces of each format must be read, with the same meaning, for ever. Never make these files again."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

import psystem
from psystem.analysis.audit.verify import verify
from psystem.errors import TraceError
from psystem.trace.container import FORMAT
from tests.conftest import ROOT

EXAMPLES = {
    "traces/exchange.trace": (1, "01c9316f27591539"),
    "traces/kstdpc.trace": (1, "8ace6bc17f6c5ae9"),
    "traces/sat.trace": (1, "87d80fe0fd911b00"),
    "tests/trace/every-kind.trace": (1, "23b3046ca5ab4113"),  # conftest.TISSUE, with --trace-steps 1,3..
    "traces/sat_partial.trace": (2, "02101f6539da4957"),
    "traces/sat_membranes.trace": (3, "4c1e9cecb0d66aa1"),
    "traces/even_numbers.trace": (3, "7bcd90d3afb17694"),
    "traces/adder.trace": (3, "6b2044220948743d"),
}
YES = [{"label": "env", "objects": {"yes": 1}}]


def digest(trace):
    """Of every configuration, application and change, whatever their order."""
    lines = [repr((trace.name, trace.seed, trace.params, trace.ending, trace.recorded))]
    lines += [repr([*map(str, synapse)]) for synapse in trace.synapses]
    lines += map(repr, trace.spike_counts().items())
    for number in range(trace.steps + 1):
        with suppress(TraceError):  # inside a gap
            lines.append(json.dumps(trace.configuration(number).to_dict()))
    for step in trace.iter_steps():
        for each in step.applications:
            changes = sorted((role, owner, str(term), delta) for role, owner, term, delta in each.changes)
            lines.append(repr((step.number, *each[:6], changes)))
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_trace_reads_as_it_did(name):
    with closing(sqlite3.connect(ROOT / name)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
    with psystem.open_trace(ROOT / name) as trace:
        assert (version, digest(trace)) == EXAMPLES[name]
        assert trace.model().initial == trace.configuration(0)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_step_that_it_kept_verifies(name):
    with psystem.open_trace(ROOT / name) as trace:
        verdict, kept = verify(trace), sum(last - first + 1 for first, last in trace.recorded)
    assert (verdict.problem, verdict.checked) == (None, kept)


@pytest.mark.parametrize(
    ("name", "key", "result"),
    [
        ("sat", "output", YES),
        ("sat_partial", "output", YES),
        ("sat_membranes", "output", YES),
        ("even_numbers", "output", [{"label": "env", "objects": {"a": 2}}]),
        ("adder", "spike_trains", {"sum": "01011"}),
    ],
)
def test_it_resumes_to_the_end(cli, tmp_path, name, key, result):
    original = ROOT / "traces" / f"{name}.trace"
    copy = shutil.copyfile(original, tmp_path / "copy.trace")
    assert json.loads(cli("run", "--resume", copy, "--json").out)[key] == result
    with psystem.open_trace(original) as before, psystem.open_trace(copy) as after:
        assert after.halted and verify(after).ok
        assert after.configuration(before.steps) == before.configuration()


def test_every_example_has_a_digest_and_every_format_an_example():
    assert {f"traces/{path.name}" for path in (ROOT / "traces").glob("*.trace")} <= set(EXAMPLES)
    assert {version for version, _ in EXAMPLES.values()} == set(range(1, FORMAT + 1))
