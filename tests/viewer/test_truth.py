"""What the browser holds is what the trace holds, whether in full or added up."""

import json
import random
from collections import Counter

import pytest

import psystem
from psystem import open_trace
from psystem.errors import PSystemError
from psystem.model.terms import format_value
from psystem.trace.stepset import StepSet
from psystem.view.page import activity, cargo, grouping, timeline
from psystem.view.page.document import make_page
from tests.conftest import ROOT
from tests.semantics.systems import OPTIONS, random_system
from tests.viewer.conftest import BAKERY, chosen, drawn, in_chromium_only

READ_PAGE = """() => Array.from(viewer.run.steps, (step, stop) => {
  const {run} = viewer;
  const moment = new Moment(run, stop);
  if (stop < 8) viewer.go(stop);  // and the first stops are drawn, so that a script that fails is found
  const side = (name) => [
    ...[...run.regions.values()].flatMap(({id, object, label}) => [[id, object], [id, label]]),
    ...run.channels.map((channel, index) => [index, channel.state]),
  ].flatMap(([owner, parts]) => run.entries(parts, stop).map((entry) =>
    [entry.table.role, owner, run.termText(entry, true), String(entry[name])]));
  const applied = [];
  moment.forEach((table, row) => applied.push([
    run.rules.indexOf(table.rule), table.homes[row], table.others[row],
    table.fields.map((column) => formatValue(run.field(column[row]), true)).join(),
    String(table.counts[row])]));
  return JSON.stringify({step, before: side("before"), after: side("after"), applied});
})"""

COUNTER = """
format: 1
cells:
  - label: left
    objects: n(0)
  - label: right
rules:
  - name: go
    from: left
    to: right
    symport: n(i) -> n(i + 1)
    when: i < 1000
  - name: return
    from: right
    to: left
    symport: n(i) -> n(i + 1) mark
"""


def added(rows):
    totals = Counter()
    for *key, count in rows:
        totals[tuple(key)] += int(count)
    return +totals


def held(trace, step):
    configuration = trace.configuration(step)
    rows = [("object", 0, term, count) for term, count in configuration.environment.items()]
    for cell in configuration.cells:
        rows += [("object", cell.id, term, count) for term, count in cell.objects.items()]
        rows.append(("label", cell.id, cell.label, 1))
    return rows + [("state", i, each.state, 1) for i, each in enumerate(configuration.channels) if each.state]


def stops_of(tab):
    return [json.loads(stop) for stop in tab.evaluate(READ_PAGE)]


def assert_in_full(tab, trace):
    stops = stops_of(tab)
    assert [stop["step"] for stop in stops] == list(range(trace.steps + 1))
    for before, stop in zip([stops[0], *stops], stops, strict=False):
        expected = added((role, owner, str(term), n) for role, owner, term, n in held(trace, stop["step"]))
        assert added(stop["after"]) == expected
        assert added(stop["before"]) == added(before["after"])
        applications = trace.step(stop["step"]).applications if stop["step"] else ()
        assert added(stop["applied"]) == added(
            (
                each.rule,
                each.home,
                each.other,
                ",".join(map(format_value, each.bindings.values())),
                each.count,
            )
            for each in applications
        )


def assert_in_sum(tab, trace):
    """The cells that are shown are exact, and the groups make up the rest, name by name."""
    stops = stops_of(tab)
    shown = set(tab.evaluate("[...viewer.run.regions.keys()]"))
    for stop in stops:
        rows = [row for row in held(trace, stop["step"]) if row[0] != "state"]
        found = [row for row in stop["after"] if row[0] != "state"]
        assert added(row for row in found if row[1] >= 0) == added(
            (role, owner, str(term), count) for role, owner, term, count in rows if owner in shown
        )
        assert added((role, term.partition("(")[0], count) for role, _, term, count in found) == added(
            (role, term.name, count) for role, _, term, count in rows
        )
    applied = added((row[0], row[-1]) for stop in stops for row in stop["applied"])
    assert applied == added(
        (each.rule, each.count) for step in trace.iter_steps() for each in step.applications
    )


def random_traces(record, count):
    """Runs of a few steps, of systems that neither are refused nor fail."""
    chance = random.Random(5)
    while count:
        document = random_system(chance, chance.choice(OPTIONS))
        try:
            trace = record(json.dumps(document, indent=1, ensure_ascii=False), max_steps=4)
        except PSystemError:
            continue
        if trace.steps > 1:
            count -= 1
            yield trace


@in_chromium_only
def test_random_systems_are_shown_in_full(tab, visit, record):
    for trace in random_traces(record, 10):
        assert visit(trace) == ""
        assert_in_full(tab, trace)


@in_chromium_only
def test_groups_and_strides_of_random_systems_add_up(tab, visit, record, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_CELLS", 1)
    monkeypatch.setattr(timeline, "MAX_STOPS", 2)
    for trace in random_traces(record, 6):
        visit(trace)
        assert_in_sum(tab, trace)


@in_chromium_only
def test_sat_is_shown_in_full(tab, visit, record):
    trace = record("sat", ROOT / "examples" / "satisfiable.cnf")
    assert visit(trace) == ""
    assert_in_full(tab, trace)


@in_chromium_only
def test_counts_stay_exact_beyond_64_bits(tab, visit, record, monkeypatch):
    trace = record(f"""
format: 1
cells:
  - label: c(i)
    for: i in 1..5
    objects: a^{2**63 - 3} x(-0.5, inf, [1, -inf])
rules:
  - in: c(i)
    evolve: a -> b
""")
    visit(trace, "step=1")
    assert_in_full(tab, trace)
    assert f"×{5 * (2**63 - 3):,}" in tab.inner_text("#applications")
    monkeypatch.setattr(grouping, "MAX_CELLS", 1)
    visit(trace)
    assert_in_sum(tab, trace)


@in_chromium_only
def test_a_page_that_would_be_too_large_groups_cells_but_keeps_the_chosen_one(tab, visit, record):
    chance = random.Random(1)
    trace = record("kstdpc", [[chance.random(), chance.random()] for _ in range(24)], {"k": 3})
    omitted = visit(trace, chosen="point(23)", max_bytes=len(make_page(trace).html) - 8000)
    assert "One group stands for" in omitted and "psystem show run0.trace --step N --id" in omitted
    assert "One group stands for" in tab.inner_text("#omissions")
    assert chosen(tab) == "point(23) (id 23)"
    assert tab.evaluate("viewer.run.stride") == 1
    assert_in_sum(tab, trace)


@in_chromium_only
def test_a_long_run_stops_every_few_steps_and_says_so(tab, visit, record, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_STOPS", 30)
    trace = record(COUNTER)
    assert "every 50 steps" in visit(trace, "step=120")
    assert tab.inner_text("#applied-title") == "Rules applied in steps 101–150"
    assert_in_sum(tab, trace)


@in_chromium_only
def test_chosen_steps_are_shown_one_by_one(tab, visit, record):
    trace = record(COUNTER)
    assert "what happened in: 500..502 and 900" in visit(trace, steps=StepSet.parse("500..502,900"))
    stops = stops_of(tab)
    assert [stop["step"] for stop in stops] == [499, 500, 501, 502, 899, 900]
    assert [len(stop["applied"]) for stop in stops] == [0, 1, 1, 1, 0, 1]
    assert added(stops[4]["after"])["object", 1, "mark"] == 449


@pytest.mark.parametrize("kept", ["none", "3..4,20..", "every 7"])
@in_chromium_only
def test_a_partial_trace_shows_what_it_has(tab, visit, cli, rule_file, tmp_path, kept):
    path = tmp_path / "partial.trace"
    assert (
        cli("run", rule_file(COUNTER), "--max-steps", 25, "--trace", path, "--trace-steps", kept).status == 0
    )
    with open_trace(path) as trace:
        assert "The trace keeps" in visit(trace)
        assert_in_sum(tab, trace)
    tab.keyboard.press("End")
    assert tab.input_value("#step") == "25"


@in_chromium_only
def test_of_too_many_stretches_every_few_are_shown_with_the_last(tab, visit, record, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_RUNS", 4)
    omitted = visit(record(COUNTER), steps=StepSet.parse("every 100"))
    assert "in: 300, 600, 900 and 1000. That is one in 3 of" in omitted


@in_chromium_only
def test_channels_beyond_the_limit_are_named_as_left_out(tab, visit, record, monkeypatch):
    monkeypatch.setattr(activity, "MAX_CHANNELS", 0)
    assert "Only the first 0 of the 4 channels" in visit(record(BAKERY))
    assert not any(row[0] == "state" for stop in stops_of(tab) for row in stop["after"])


PARCELS = """
format: 1
params: {n: 1}
cells:
  - label: 1
    objects: a(4) c(1) c(2)
  - label: 2
  - label: 3
    objects: a(6)
rules:
  - name: post
    from: 1
    to: 2
    antiport: a(i) / λ -> b(i + n)^2 e(i + 1) / λ
  - name: also
    from: 3
    to: 2
    antiport: a(i) / λ -> e(i + 1) / λ
"""


@in_chromium_only
def test_an_arrow_bears_the_terms_that_it_carried(tab, visit, record, monkeypatch):
    trace = record(PARCELS)
    visit(trace, "step=1")
    assert {"b(5)2 e(5)", "e(7)"} <= set(drawn(tab, "tissue"))
    monkeypatch.setattr(cargo, "MAX_EVALUATIONS", 0)
    visit(trace, "step=1")
    assert {"b(i + n)2 e(i + 1)", "e(i + 1)"} <= set(drawn(tab, "tissue"))


def test_a_long_sum_is_left_as_it_is_written():
    rules = PARCELS.replace("b(i + n)^2", "b(sum(j for j in 1..i))")
    cargoes = cargo.Cargoes(psystem.loads(rules).model)
    assert cargoes.numbers(0, cargoes.ways(0)["sends"], [[4.0], [1e6]]) == [1, 2]
    assert list(cargoes.texts) == ["b(10) e(5)", "b(sum(j for j in 1..i)) e(1000001)"]


@in_chromium_only
def test_an_arrow_into_the_environment_bears_values_and_equal_labels_bear_ids(tab, visit, record):
    trace = record("sat", [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]])
    visit(trace, "step=30")
    words = set(drawn(tab, "tissue"))
    assert {"d(29) r(4)", "d(30)"} <= words
    assert {each for each in words if "id " in each} == {f"id {cell}" for cell in range(2, 10)}


@in_chromium_only
def test_a_trace_whose_rule_file_no_longer_loads_is_still_shown(tab, visit, record):
    trace = record(PARCELS)
    trace.sources = (trace.sources[0]._replace(text=PARCELS.replace("format: 1", "format: 9")),)
    assert "does not load here" in visit(trace, "step=1")
    assert_in_full(tab, trace)
    assert "post" in tab.text_content("#tissue svg")


def test_the_commands_that_a_page_offers_work(cli, record, monkeypatch, tmp_path):
    monkeypatch.setattr(grouping, "MAX_CELLS", 1)
    monkeypatch.setattr(timeline, "MAX_STOPS", 2)
    monkeypatch.chdir(tmp_path)
    commands = [command for _, command in make_page(record("subsets")).omissions]
    assert {command.split()[1] for command in commands} == {"show", "view"}
    for command in commands:
        assert cli(*command.replace(" N ", " 1 ").split()[1:]).status == 0
