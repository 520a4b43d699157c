import json
import pickle
from textwrap import dedent

import pytest

import psystem
from psystem.engine.records import Snapshot
from psystem.view.terminal.configuration import show_snapshot
from tests.trace.conftest import COUNTER, TISSUE

CROWD = """
format: 1
cells:
  - label: twin
    for: i in 1..1000
    objects: a^(1 + (i > 990))
  - label: point(i)
    for: i in 1..50
    objects: each(d(j, -j / 2) for j in 1..100) own([i, 0])
environment:
  objects: e
rules:
  - name: mark
    in: twin
    evolve: a -> b
"""


@pytest.fixture
def show(cli, record):
    """`psystem show` on a model's trace."""

    def run(*options, model=TISSUE, status=0):
        result = cli("show", record(model), *options)
        assert result.status == status, result.err
        return result.err if status else json.loads(result.out) if "--json" in options else result.out

    return run


def test_a_configuration(show):
    assert show("--step", 1) == dedent("""\
        Step 1 of 4: 3 cells
        id  label     objects
        1   child(1)  a^3 left own([1, 2.5])
        2   store     b e food sort x y
        4   child(2)  a^3 own([1, 2.5]) right
        0   env       b c(0.25) e^4 gone
        channel store - env: open
        """)
    assert show().endswith("After 4 steps the system halted.\n")


def test_a_diff(show):
    assert show("--step", 1, "--diff") == dedent("""\
        Step 1: 3 applications
          split: mother(1) #1 makes #4, where i = 1
            mother(1) #1         label  mother(1) -> child(1)
            mother(1) #1         loses  split
            mother(1) #1         gains  left
            #4                   label  child(2)
            #4                   gains  a^3 own([1, 2.5]) right
          trade: store #2 with env
            store #2             loses  b
            store #2             gains  e food
            env                  loses  e
            env                  gains  b
            channel store - env  state  open -> open
          leave: 7 #3 into env
            7 #3                 label  7 -> (the cell is gone)
            7 #3                 loses  c(0.25) leave
            env                  gains  c(0.25) gone
        """)


@pytest.mark.parametrize(
    ("options", "ids", "environment", "channels"),
    [
        (["--cell", "child"], [1, 4], False, 0),
        (["--cell", "child(_)"], [1, 4], False, 0),
        (["--cell", "child(1 + 1)"], [4], False, 0),
        (["--cell", "child(_, _)"], [], False, 0),
        (["--cell", "store", "--id", 4], [2, 4], False, 1),
        (["--cell", "env"], [], True, 1),
        (["--cell", 0], [], True, 1),
        (["--cell", 7], [], False, 0),
        (["--object", "own([3, 4.5])"], [4], False, 0),
        (["--object", "e", "--object", "left"], [1, 2], True, 0),
        (["--object", "left", "--cell", "child"], [1, 4], False, 0),
    ],
)
def test_filters(options, ids, environment, channels, show):
    shown = show("--step", 2, "--json", *options)
    assert [cell["id"] for cell in shown["cells"]] == ids
    assert (bool(shown["environment"]), len(shown["channels"])) == (environment, channels)


@pytest.mark.parametrize(
    ("pattern", "objects"),
    [("d(3, _)", ["d(3, -1.5)"]), ("d(_, -2)", ["d(4, -2)"]), ("d(x, x - 9)", ["d(6, -3)"]), ("d(x, x)", [])],
)
def test_objects_are_chosen_as_rules_match_them(pattern, objects, show):
    [cell] = show("--json", "--cell", "point(7)", "--object", pattern, model=CROWD)["cells"]
    assert list(cell["objects"]) == objects


def test_a_pattern_may_use_params(show):
    assert "tick(30)" in show("--object", "tick(n)", model=COUNTER)
    assert "0 cells match" in show("--object", "tick(n - 1)", model=COUNTER)


def test_a_slip_in_a_filter_is_pointed_out(show):
    assert "Did you mean child(_)?" in show("--cell", "chlid(1)")
    assert "Did you mean left?" in show("--object", "lefd")


def test_a_diff_is_filtered_by_whole_applications(show):
    def rules(*options):
        steps = show("--steps", "--diff", "--json", *options)
        return [(step["step"], each["rule"]) for step in steps for each in step["applications"]]

    assert rules("--cell", "bin") == [(3, "sort"), (4, "rename")]
    assert rules("--cell", "env") == [(1, "trade"), (1, "leave"), (2, "trade")]
    assert rules("--object", "own([5, 6.5])") == [(3, "shift"), (4, "shift")]
    assert show("--step", 4, "--diff", "--cell", "env", "--json") == {"step": 4, "applications": []}


def test_the_steps_as_a_table_and_as_json_lines(show):
    assert show("--steps", "2..3") == dedent("""\
        step  applications  phases  rules
           2             3  work    shift × 2, trade × 1
           3             3  work    shift × 2, sort × 1
        After 4 steps the system halted.
        """)
    lines = list(map(json.loads, show("--jsonl").splitlines()))
    assert lines == show("--steps", "--json")
    assert lines[3] == {"step": 4, "applications": 3, "rules": {"shift": 2, "rename": 1}}


def test_a_history_goes_back_through_splits(show):
    text = show("--history", "--cell", "full")
    assert text.startswith(
        "History of cell 5\nCell 5 split from cell 2 in step 3.\nAt the start:\n    2  store  b^2"
    )
    assert "rename: bin #5" in text
    assert text.endswith("At the end, after step 4:\n    5  full(2)  z\n")
    steps = show("--history", "--id", 5, "--json")
    assert [each["rule"] for step in steps for each in step["applications"]] == [
        "trade",
        "trade",
        "sort",
        "rename",
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--step", 5], "its steps are 0 to 4"),
        (["--step", -1], "its steps are 0 to 4"),
        (["--step", 0, "--diff"], "no rule made it"),
        (["--steps", "9.."], "none of those steps"),
        (["--cell", "a b"], "A label is"),
        (["--id", -3], "whole number from 1"),
        (["--history"], "none is chosen"),
        (["--history", "--cell", "child"], "2 cells match: 1, 4"),
        (["--history", "--id", 6], "never had a cell"),
    ],
)
def test_a_question_without_an_answer(options, words, show):
    assert words in show(*options, status=2)


def test_a_large_configuration_says_what_it_leaves_out(show):
    text = show("--step", 0, model=CROWD)
    assert "1..990     990    twin       a\n991..1000  10     twin       a^2\n" in text
    assert "d(1, -0.5) d(2, -1)" in text
    assert text.count("[93 more d] own(") == 18
    assert "Not shown: 32 cells." in text
    whole = show("--step", 0, "--full", model=CROWD)
    assert (whole.count("d("), "Not shown" in whole) == (5000, False)


def test_tables_and_plain_configurations_print_alike(rule_file):
    for text in (CROWD, TISSUE):
        configuration = psystem.load(rule_file(text)).initial
        assert repr(show_snapshot(Snapshot.of(configuration))) == repr(configuration)


def test_a_large_step_and_a_long_run_say_what_they_leave_out(show):
    text = show("--diff", model=CROWD)
    assert (text.count("mark: twin"), text.splitlines()[-1]) == (12, "  Not shown: mark × 998")
    assert show("--diff", "--full", model=CROWD).count("  mark") == 1000
    long = COUNTER.replace("n: 30", "n: 1100")
    assert "Not shown: the steps from 201 on." in show("--steps", model=long)
    assert "Not shown: the steps from 51 on." in show("--steps", "--diff", model=long)
    assert show("--steps", "--full", model=long).count("count × 1") == 1100


@pytest.mark.parametrize("steps", ["all", "2,4"])
def test_verbose_prints_what_show_does(steps, cli, show, rule_file):
    expected = show("--diff", "--steps", steps)
    assert cli("run", rule_file(TISSUE), "--verbose", "--trace-steps", steps).out.startswith(expected)


def test_the_rule_file_can_be_had_back(show):
    assert show("--source") == TISSUE
    assert "n=30" in show("--info", model=COUNTER)


def test_python_shows_the_same(show, record):
    path = record(TISSUE, "kept.trace")
    trace = psystem.open_trace(path)
    assert f"{trace.show(2, cell='child', objects='own')}\n" == show(
        "--step", 2, "--cell", "child", "--object", "own"
    )
    assert f"{trace.step(3)}\n" == f"{trace.diff(3)}\n" == show("--step", 3, "--diff")
    assert f"{trace.table()}\n" == show("--steps")
    assert f"{trace.history(5)}\n" == show("--history", "--id", 5)
    assert pickle.loads(pickle.dumps(trace.step(3))) == trace.step(3)
    for shown, words in (
        (trace, "steps kept"),
        (trace.step(4), "rename"),
        (trace.configuration(), "full(2)"),
    ):
        assert words in repr(shown)
        assert words in shown._repr_html_().partition("<table>")[2]


@pytest.mark.parametrize("rules", [TISSUE, CROWD])
def test_json_from_tables_is_that_of_the_configuration(cli, record, rules):
    with psystem.open_trace(record(rules)) as trace:
        for step in range(trace.steps + 1):
            shown = json.loads(cli("show", trace.path, "--step", step, "--json").out)
            assert shown == trace.configuration(step).to_dict()


def test_info_gives_params_as_a_run_does(cli, record):
    assert json.loads(cli("show", record(COUNTER), "--info", "--json").out)["params"] == {"n": 30}


@pytest.mark.parametrize("options", [["--diff"], ["--steps"], ["--json"], ["--jsonl"]])
def test_a_misspelt_filter_is_pointed_out_in_every_form(cli, record, options):
    _, out, err = cli("show", record(COUNTER), "--object", "haeds", *options)
    assert "Did you mean heads?" in (err if "json" in options[0] else out)


@pytest.mark.parametrize("cells", [1, ["c"], [2**70]])
def test_cells_that_are_not_ids_are_explained(record, cells):
    with (
        psystem.open_trace(record(COUNTER)) as trace,
        pytest.raises(psystem.PSystemError, match="list of ids"),
    ):
        trace.configuration(1, cells=cells)
