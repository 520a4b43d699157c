"""What claims can say of a configuration, and the key `answer`."""

import math

import pytest

from psystem.errors import ModelError
from psystem.language.evaluation.claims import ClaimEvaluator, claim_applies, costs_in, steps_evaluator
from psystem.language.lint.warnings import lint
from psystem.language.loader import load_model_text
from psystem.model.terms import ENVIRONMENT, Term
from psystem.view.export.rule_file import to_yaml
from tests.language.loading import load, rule

TISSUE = """
params: {n: 2, writes: 40}
cells:
  - {label: p(i), for: i in 1..3, objects: 'key^i a(i, 1) a(1, [1, 2])'}
  - {label: p(1), objects: key}
  - {label: 7, objects: yes(1) no}
environment: {objects: key^100, unlimited: fuel(_) b(1)}
output: p(n)
rules:
  - {in: 7, evolve: no -> yes, phase: last part}
"""


class Start:
    """The initial configuration, with made-up costs."""

    def __init__(self, model):
        self.cells, self.environment, self.readings = model.initial.cells, model.initial.environment, 0

    def labels(self, label):
        return [cell.label for cell in self.cells if cell.label.head == label]

    def objects(self, head, label):
        self.readings += 1
        regions = [(ENVIRONMENT, self.environment), *((cell.label, cell.objects) for cell in self.cells)]
        found = [(where, *entry) for where, objects in regions for entry in objects.items()]
        return [entry for entry in found if (entry[0].head, entry[1].head) == (label, head)]

    def cost(self, name, phase):
        return {("steps", None): 5, ("reads", None): 9, ("reads", "last part"): 4}.get((name, phase), 0)


def claiming(expression, kind="holds"):
    return load(f"{TISSUE}claims:\n  - says: So.\n    {kind}: {expression}\n")


@pytest.mark.parametrize(
    ("expression", "expected"),
    {
        "count(key)": 2,
        "count(key, p(_))": 7,
        "count(key, p(1))": 2,
        "count(key, p(n + 1))": 3,
        "count(key, env) + count(key, 0)": 200,
        "count(a(_, _), p(_))": 6,
        "count(a(1, _), p(_))": 4,
        "count(a(_, [1, 2]))": 1,
        "count(a, p(_)) + count(key, p) + count(yes, 7)": 0,
        "count(no, 7)": 1,
        "count(fuel(3), env)": math.inf,
        "count(b(_), env)": math.inf,
        "count(b(2), env)": 0,
        "sum(i * count(key, p(i)) for i in 1..4)": 15,
        "sum(count(key) for n in 1..3)": 6,
        "count(key, p(count(no, 7)))": 2,
        "cells(p(_)) * 10 + cells(p(1)) + cells(7) / 2": 42.5,
        "steps + reads + reads(last part) + peak_cells": 18,
        "writes + writes(last part)": 40,
        "sum(reads for reads in 1..2)": 3,
    }.items(),
)
def test_value(expression, expected):
    model = claiming(expression)
    evaluator = ClaimEvaluator(model)
    evaluator.observe(Start(model))
    assert evaluator.value(model.claims[0].holds) == expected
    assert load(to_yaml(model)).claims == model.claims


def test_a_count_reads_each_configuration_once():
    model = claiming("max(count(key, p(i)) for i in 1..1000) == 3", "always")
    evaluator, start, empty = ClaimEvaluator(model), Start(model), Start(model)
    empty.cells = ()
    assert [evaluator.holds(model.claims[0], observed) for observed in (start, empty)] == [True, False]
    assert start.readings == empty.readings == 1


def test_steps_alone_give_what_needs_no_more():
    model = claiming("steps + steps(last part) + n\n    when: n > 2")
    assert steps_evaluator(model, 7, {"last part": 3}).value(model.claims[0].holds) == 12
    assert steps_evaluator(model, 7, {}).value(model.claims[0].holds) == 9
    assert not claim_applies(model.claims[0], model.params)
    for model in map(claiming, ["reads", "count(key)", "cells(7)"]):
        with pytest.raises(ModelError, match="only the steps"):
            steps_evaluator(model, 7, {}).value(model.claims[0].holds)


def test_the_costs_that_a_claim_mentions():
    model = claiming("steps(last part) + reads + writes + count(key) > 0", "eventually")
    assert costs_in(model.claims[0], model.params) == {("steps", "last part"), ("reads", None)}
    assert load(to_yaml(model)).claims[0].kind == "eventually"


@pytest.mark.parametrize(
    ("text", "words"),
    {
        "claims: [{says: s, holds: 1, always: 1}]": "both holds and always",
        "requires: [{says: s, always: 1}]": "no key always",
        "requires: [{says: s, holds: count(key)}]": "count may be used only",
        "claims: [{says: s, holds: 1, when: cells(7)}]": "cells may be used only",
        "claims: [{says: s, holds: count(yes(x))}]": "_ stands for any value",
        "claims: [{says: s, holds: count(key key)}]": "count(a(_), LABEL)",
        "claims: [{says: s, holds: cells(env)}]": "not a cell",
        "claims: [{says: s, holds: reads(first)}]": "no rule has the phase first",
        "claims: [{says: s, holds: cont(key)}]": "Did you mean count?",
        "answer: yes^2": "has no counts",
        "answer: yes(k)": "the answer uses k",
    }.items(),
)
def test_mistake(text, words):
    with pytest.raises(ModelError) as caught:
        load(TISSUE + text)
    assert words in str(caught.value)


def test_a_bare_answer_covers_every_term_of_its_name():
    model = load(TISSUE + "answer: yes a(n, 1)")
    terms = [Term("yes"), Term("yes", (4.0,)), Term("a", (2.0, 1.0)), Term("a", (1.0, 1.0)), Term("no")]
    assert [term in model.answer for term in terms] == [True, True, True, False, False]
    assert load(to_yaml(model)).answer == model.answer
    assert load(TISSUE).answer is None


def test_an_answer_that_the_environment_would_absorb_is_refused():
    with pytest.raises(ModelError, match="the answer b is unlimited"):
        load(TISSUE.replace("output: p(n)", "answer: yes b"))


def test_the_words_of_the_language_are_still_free_as_names():
    names = "params: {len: 2, count: 3, cells: 1, weight: 4, answer: 1}\n"
    text = rule("in: cells", "evolve: count(reads)^count -> len(len + weight) weight^cells", before=names)
    model = load(text + "cells: [{label: cells, objects: count(1)^len}]\nclaims: [{says: s, holds: count}]")
    assert model.rules[0].variables == ("reads",)
    assert ClaimEvaluator(model).holds(model.claims[0], Start(model))


def test_text_loads_as_its_file_would(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "base.yaml").write_text(TISSUE)
    model = load_model_text("\ufeff  include: base.yaml\r\n  params:\r\n    n: 3\r\n", params={"writes": 1})
    assert model.params == {"n": 3, "writes": 1} and len(model.initial.cells) == 5
    plingua = "@model<tissue_psystems> def main() { @mu = [[]'1]'0; @ms(1) = a*2; }"
    assert load_model_text(plingua, name="a.pli").initial.cells[0].objects == {Term("a"): 2}


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("claims: [{says: s, always: count(keys) <= 1}]", "never-made", "Did you mean key?"),
        ("claims: [{says: s, always: count(a) <= 1}]", "never-made", "where it is made, it has 2"),
        ("claims: [{says: s, always: cells(p) <= 1}]", "no-cell", "the label p, so this count is always 0"),
        ("answer: a yess", "never-made", "nothing makes the answer yess"),
    ],
)
def test_check_finds_a_count_that_a_slip_makes_0(text, kind, words):
    (warning,) = lint(load(TISSUE + text))
    assert warning.kind == kind and words in str(warning)
