"""Runaway and damaged rule files end in a PSystemError."""

import json
import os
import random
import re

import numpy as np
import pytest

from psystem.errors import LimitError, ModelError, PSystemError
from psystem.language.lint.warnings import lint
from psystem.language.loader import load_model
from psystem.limits import Limits
from tests.language.loading import cell, format_rule, load, rule

MILLION = "1..10 ** 6"


def param(text):
    return f"params:\n  p: {text}\n"


def family(ranges, objects="a"):
    return cell("label: c(i)", f"for: {ranges}", f"objects: {objects}")


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (family("i in 1..10 ** 12"), "--max-cells"),
        (family("i in 1..10 ** 12", "each(a(i, j) for j in 1..2)"), "--max-expansion"),
        (family("i in 1..1e300"), "--max-expansion"),
        (family(f"i in {MILLION}, j in {MILLION}"), "--max-cells"),
        (family(f"i in {MILLION}, j in i..10 ** 6"), "--max-cells"),
        (family("i in 1..10 ** 12 if i == 1"), "--max-expansion"),
        (family(f"i in {MILLION} if i > 1, j in {MILLION} if j == i"), "--max-expansion"),
        (family("i in 1..10 ** 12, j in 1..0"), "--max-expansion"),
        (family(f"i in {MILLION}", f"each(a(i, j) for j in {MILLION})"), "--max-expansion"),
        (family(f"i in {MILLION}", f"a(sum(i for j in {MILLION}))"), "--max-expansion"),
        (cell("label: 1", "objects: each(a(j) for j in 1..10 ** 12)"), "--max-expansion"),
        ("environment:\n  unlimited: each(a(j) for j in 1..10 ** 12)\n", "--max-expansion"),
        (
            f"channels:\n  - from: c(i)\n    to: c(j)\n    for: i in {MILLION}, j in {MILLION}\n",
            "--max-expansion",
        ),
        (param(f"sum(sum(i * j for i in {MILLION}) for j in {MILLION})"), "--max-expansion"),
        (rule("in: 1", "evolve: a -> each(b(j) for j in 1..10 ** 12)"), "--max-expansion"),
        (rule("in: 1", "evolve: a -> b(s)", "let:", "  s: sum(j for j in 1..10 ** 12)"), "--max-expansion"),
        ("claims:\n  - says: x\n    holds: sum(j for j in 1..10 ** 12)\n", "--max-expansion"),
    ],
)
def test_huge_ranges_are_refused_before_they_are_expanded(text, option):
    with pytest.raises(LimitError, match=option):
        load(text)


@pytest.mark.parametrize("ranges", ["i in 1..10", "i in 1..20 if i % 2", "i in 1..4, j in 1..i"])
def test_the_cell_limit_is_exact(ranges):
    assert len(load(family(ranges), limits=Limits(cells=10)).initial.cells) == 10
    with pytest.raises(LimitError, match="more than 9 cells"):
        load(family(ranges), limits=Limits(cells=9))


def test_the_expansion_limit_is_on_the_total():
    text = param("sum(j for j in 1..60)") + family(
        "i in 1..1", "each(a(j) for j in 1..60) each(b(j) for j in 1..60)"
    )
    assert load(text, limits=Limits(expansion=200)).params == {"p": 1830}
    with pytest.raises(LimitError, match="--max-expansion"):
        load(text, limits=Limits(expansion=100))


def test_a_start_that_cannot_fit_in_memory():
    text = family(f"i in {MILLION}", " ".join(f"a(i, {number})" for number in range(100)))
    with pytest.raises(LimitError, match="--max-memory"):
        load(text, limits=Limits(memory=10**9))


def test_a_huge_family_of_rules_is_not_expanded():
    assert lint(load(rule("in: 1", "evolve: a -> b(i)", "for: i in 1..10 ** 12"))) == []


def lets(count, form):
    lines = [f"  x{number}: {form.format(f'x{number + 1}')}" for number in range(count)]
    return rule("in: 1", "evolve: a -> b(x0)", "let:", *lines, f"  x{count}: 1")


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
RUNAWAYS = {
    "power": (param("9 ** 9 ** 9"), "too large"),
    "digits": (param("9" * 5000), "too large"),
    "brackets": (param("(" * 5000 + "1" + ")" * 5000), "nested more than"),
    "calls": (param("abs(" * 5000 + "1" + ")" * 5000), "nested more than"),
    "vectors": (param("+" + "[" * 5000 + "1" + "]" * 5000), "nested more than"),
    "indices": (param("p" + "[1]" * 5000), "nested more than"),
    "sum": (param("1" + " + 1" * 5000), "nested more than"),
    "sums": (param("(" * 40 + "1" + (" + 1" * 100 + ")") * 40), "nested more than"),
    "signs": (param("1 " + "-" * 5000 + "1"), "nested more than"),
    "choices": (param("1 if 1 else " * 5000 + "1"), "nested more than"),
    "comparisons": (param("1" + " < 1" * 5000), "nested more than"),
    "chains": (param("1 < (" * 40 + "1" + ") < 1" * 40), "inside another"),
    "ranges": (family(", ".join(f"i{n} in 1..1" for n in range(5000))), "nested more than"),
    "let chain": (lets(5000, "{0}"), "nested more than"),
    "let bomb": (lets(60, "{0} + {0}"), "written out"),
    "YAML lists": ("cells: " + "[" * 100_000 + "]" * 100_000, "nested more than"),
    "YAML mappings": ("cells: " + "{a: " * 5000 + "}" * 5000, "nested more than"),
    "YAML blocks": ("- " * 5000, "nested more than"),
    "aliases": (ALIAS_BOMB, "aliases repeat too much"),
    "alias of itself": ("cells: &c [*c]\n", "no finished &c"),
    "count": (cell("label: 1", "objects: " + "a^9223372036854775806 " * 2), "too large"),
}


@pytest.mark.parametrize("name", RUNAWAYS)
def test_runaway_text(name):
    text, message = RUNAWAYS[name]
    with pytest.raises(ModelError, match=message) as caught:
        load(text)
    assert len(str(caught.value)) < 700


def test_a_long_chain_of_params_is_fine():
    text = "params:\n" + "".join(f"  p{n}: p{n + 1} + 1\n" for n in range(3000)) + "  p3000: 0\n"
    assert load(text).params["p0"] == 3000


def test_include_cycle(rule_file):
    rule_file("include: ./a.yaml\n", "b.yaml")
    with pytest.raises(ModelError, match=r"include cycle: .*a.yaml includes .*b.yaml includes .*a.yaml"):
        load_model(rule_file("include: b.yaml\n", "a.yaml"))


def test_includes_nest_to_a_limit(rule_file):
    paths = [rule_file(f"include: {number + 1}.yaml\n", f"{number}.yaml") for number in range(60)]
    with pytest.raises(ModelError, match="includes are nested more than"):
        load_model(paths[0])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("folder.yaml", "not an ordinary file"),
        ("pipe.yaml", "not an ordinary file"),
        ("absent.yaml", "does not exist"),
        ("notes.txt", "not a rule file"),
        ('"a\\0.yaml"', "control character"),
    ],
)
def test_only_rule_files_are_included(name, message, rule_file, tmp_path):
    (tmp_path / "folder.yaml").mkdir()
    os.mkfifo(tmp_path / "pipe.yaml")
    rule_file("private", "notes.txt")
    with pytest.raises(ModelError, match=message):
        load_model(rule_file(f"include: {name}\n"))


EVERYTHING = """\
format: 1
params:
  n: rows(data)
  mode: all
  at: [1, 2]
requires:
  - {says: enough, holds: n > 1}
semantics: {mode: flat, priority: weak}
cells:
  - label: c(i)
    for: i in 1..n if i != 2
    objects: "p(data[i]) each(d(j, at[j])^2 for j in 1..2)"
environment:
  unlimited: u v(_)
channels:
  - from: c(1)
    to: 0
    state: s(0)
output: c(_)
rules:
  - &first
    name: x
    phase: one
    in: c(i)
    evolve: >-
      each(d(j, v[j]) for j in 1..2)
      -> t(total if mode == "all" else -1)^(n + 1)
    unless: q(_, y)
    let:
      total: sum(v[j] for j in 1..2)
  - name: y
    from: c(1)
    to: env
    antiport: p(q) / u v(k) -> λ / r(norm(q - at))
    for: k in 1..3
    state: s(z) -> s(z + 1)
    when: 0 <= z < 5 and not k % 2
  - {in: c(i), separate: t(_), first: p d, into: c(i) | 7}
priorities:
  - x > y
claims:
  - {says: short, holds: steps(one) <= steps, when: n > 2}
view:
  - {object: p(q), cell: c(i), point: i, at: q, mark: yes}
peak_objects: n ** 2
"""
SPLINTERS = [
    *"()[]{}^,:#&*!|>'\"\\_\t\n\0é²",
    "- ",
    "inf",
    "1e308",
    "data",
    "steps",
    "<<: *first",
    "each(",
    "0",
    "-1",
]


def damaged(generator):
    pieces = re.findall(r"\w+|\s+|.", EVERYTHING)
    for _ in range(generator.randint(1, 3)):
        at = generator.randrange(len(pieces))
        if pieces[at].isalnum() and generator.random() < 0.7:
            pieces[at] = generator.choice([piece for piece in pieces + SPLINTERS if piece.isalnum()])
        else:
            pieces[at : at + generator.randint(0, 2)] = generator.choices(
                pieces + SPLINTERS * 9, k=generator.randint(0, 2)
            )
    return "".join(pieces)


def test_damaged_files_raise_only_our_errors():
    generator, data, loaded, tries = random.Random(0), np.eye(3), 0, 800
    for _ in range(tries):
        try:
            model = load(damaged(generator), generator.choice([data, data, None]), partial=True)
        except PSystemError as error:
            assert str(error)
        else:
            assert all(map(str, lint(model))) and all(map(format_rule, model.rules))
            loaded += 1
    assert 0 < loaded < tries


LONG = "9" * 5000


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.pli", f"@model<x{LONG}> def main() {{}}", "is not supported"),
        (
            "m.pli",
            f"@model<spiking_psystems> def main() {{ @mu = 1, 2; @marcs = (1, {LONG}); }}",
            "no neuron is labelled 999",
        ),
        ("m.yaml", f"params: {{p: 1 + x{LONG}}}\n" + cell("label: c"), "the param p uses x999"),
        ("m.yaml", cell("label: c") + f"rules: [{{in: c, divide: a -> {'| ' * 2000}}}]", "has the marks"),
        (
            "m.yaml",
            cell("label: c") + f"rules: [{{in: c, evolve: a -> b, parent: {{evolve: a {'-> ' * 2000}}}}}]",
            "has the marks",
        ),
        (
            "m.json",
            json.dumps(
                {
                    "neurons": [{"id": "(" * 3000, "type": "input", "content": "1"}],
                    "synapses": [{"from": "n", "to": "out"}],
                }
            ),
            "no neuron has the id n",
        ),
    ],
    ids=["model", "neuron", "param", "marks", "a parent's marks", "offered id"],
)
def test_a_message_does_not_repeat_an_endless_word(rule_file, name, text, cause):
    with pytest.raises(ModelError, match=cause) as raised:
        load_model(rule_file(text, name))
    assert len(str(raised.value)) < 1000
