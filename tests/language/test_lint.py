import json

import numpy as np
import pytest

from psystem.language.lint.warnings import lint
from psystem.language.loader import load_model
from tests.language.loading import CONFIGS, cell, load, rule

TISSUE = "params:\n  n: 1\n" + cell("label: 1", "objects: a t(1)") + "  - label: 2\n    objects: far\n"


def findings(*rules, before=TISSUE):
    for lines in rules:
        before = rule(*lines.split("; "), before=before)
    return [(finding.kind, finding.message) for finding in lint(load(before))]


@pytest.mark.parametrize(
    ("lines", "kind", "message"),
    [
        ("in: 1; evolve: b -> c", "never-made", 'nothing makes b, so rule "rule 1" can never apply'),
        ("in: 1; evolve: a -> c; unless: z", "never-made", "nothing makes z, which"),
        ("in: 1; evolve: a each(z(j) for j in 1..n) -> c", "never-made", "nothing makes z(j), which"),
        ("from: 1; to: 2; symport: b", "never-made", "nothing makes b"),
        ("in: 3; evolve: a -> c", "never-applies", "no cell ever has the label 3"),
        ("in: 1; evolve: far -> c", "never-applies", "far never reaches a cell labelled 1"),
        ("from: 1; to: 2; antiport: a / a", "never-applies", "a never reaches a cell labelled 2"),
        ("from: 1; to: 0; antiport: a / far", "never-applies", "far never reaches the environment"),
        ("in: 1; evolve: t(n + 1) -> c", "never-applies", "t(n + 1) never reaches"),
        ("in: 1; evolve: b -> b", "never-applies", "b never reaches"),
        ("in: 1; evolve: t(x) -> c; when: x > 0 and 1 > 2", "never-applies", "is never true"),
        ("in: 1; evolve: t(i) -> c; for: i in 1..3; when: i > 3", "never-applies", "is never true"),
        ("in: 1; evolve: a^2 -> c; unless: a", "never-applies", "both needs and forbids a"),
        ("from: 1; to: 1; symport: a", "never-applies", "only one cell is labelled 1"),
        ("in: 1; evolve: t(i) -> c; for: i in 2..n", "empty-family", "i in 2..n takes no value"),
        ("in: 1; evolve: t(i) -> c; for: i in 1..9 if i > 9", "empty-family", "takes no value"),
        ("in: 1; evolve: a -> c; let:;   x: 1", "unused-let", "never uses x"),
    ],
)
def test_finding(lines, kind, message):
    [(found_kind, found_message)] = findings(lines)
    assert found_kind == kind
    assert message in found_message


@pytest.mark.parametrize(
    "rules",
    [
        ["in: 1; evolve: c -> d", "in: 1; evolve: a -> c"],
        ["from: 2; to: 1; symport: far", "in: 1; evolve: far -> c"],
        ["in: 2; dissolve: far -> c; into: 1", "in: 1; evolve: a c -> d"],
        ["in: 2; dissolve: far -> c", "from: 0; to: 1; symport: c"],
        ["in: 1; divide: a -> b | c; into: 3 | d(4)", "in: d(i); evolve: c t(1) -> e"],
        ["in: 1; divide: a -> b | c", "from: 1; to: 1; symport: b"],
        ["in: 1; evolve: t(x) -> t(x + 1)", "in: 1; evolve: t(7) -> c"],
        ["in: 1; evolve: a -> each(t(n) for n in 2..3)", "in: 1; evolve: t(3) -> c"],
        ["in: 1; evolve: t(n) -> c; for: n in 1..2"],
        ["in: 1; evolve: a -> c; when: n > 5", "in: 1; evolve: c -> d"],
        ["in: 1; evolve: a far^(n - 1) -> c"],
        ["in: 1; evolve: a -> c; unless: a^2"],
    ],
)
def test_no_false_alarm(rules):
    assert findings(*rules) == []


def test_a_state_that_is_never_reached():
    before = TISSUE + "channels:\n  - {from: 1, to: 2, state: s}\n"
    rules = [f"from: 1; to: 2; symport: a; state: {state}" for state in ("t -> s", "s -> t", "u -> s")]
    assert findings(*rules, before=before) == [
        ("never-applies", 'rule "rule 3" can never apply: no channel ever has the state u')
    ]


def test_cells_channels_and_output():
    text = cell("label: i", "for: i in 1..0") + "channels:\n  - {from: i, to: 9}\noutput: result\n"
    assert [kind for kind, _ in findings(before=text)] == [
        "empty-family",
        "index-as-label",
        "no-cell",
        "no-cell",
    ]


def test_advice_for_an_object_that_nothing_makes():
    typo, shape = lint(load(rule("in: 1", "evolve: farr t -> c", before=TISSUE)))
    assert typo.hint.startswith("Did you mean far?")
    assert shape.hint == "Here t has 0 fields; where it is made, it has 1."


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_shipped_models_are_clean(path):
    outline = load_model(path, partial=True)
    assert list(map(str, lint(outline))) == []
    if outline.missing:
        table = np.array([[1.0, 2.0], [2.0, 3.0], [3.0, 1.0]] * 4)  # points, and also a graph's edges
        assert list(map(str, lint(load_model(path, table, partial=True)))) == []


MATCHING = rule(
    "name: pick", "for: i in 1..2", "in: 1", "evolve: t(n) t(x) t(i) b -> c", "when: n > 1", before=TISSUE
)


def test_check_lists_names_and_warnings(cli, rule_file):
    path = rule_file(MATCHING)
    status, out, _ = cli("check", path)
    assert status == 0
    assert "pick  for i; variables x; matches on params n; off with these params" in out
    assert f"{path}:12:28: warning: nothing makes b" in out
    assert cli("check", path, "--strict").status == 1


def test_check_as_json(cli, rule_file):
    result = json.loads(cli("check", rule_file(MATCHING), "-p", "n=2", "--json").out)
    names = {"name": "pick", "indices": ["i"], "variables": ["x"], "wide": [], "params": ["n"], "off": False}
    assert (result["params"], result["cells"], result["rules"]) == ({"n": 2}, 2, [names])
    assert [(found["kind"], found["line"], found["rule"]) for found in result["warnings"]] == [
        ("never-made", 12, "pick")
    ]


def test_check_without_the_data_says_what_it_left_out(cli):
    status, out, _ = cli("check", "kstdpc", "--strict")
    assert status == 0
    assert "Add --data FILE" in out


def test_check_names_each_missing_input(cli, rule_file):
    path = rule_file("params:\n  n: rows(data)\n  k: required\n  m: k + n\n")
    assert "Add --data FILE and -p k=VALUE." in cli("check", path).out


def test_check_refuses_a_mistake(cli, rule_file):
    status, out, err = cli("check", rule_file(MATCHING + "priorities:\n  - pick > pick\n"), "--json")
    assert (status, out) == (2, "")
    assert "cycle: pick > pick" in err


def test_check_prints_the_schema(cli):
    assert "rules" in json.loads(cli("check", "--schema").out)["properties"]
