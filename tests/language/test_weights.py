import pytest

from psystem.errors import ModelError
from psystem.language.evaluation.evaluator import Evaluator
from psystem.language.lint.warnings import lint
from psystem.view.export.rule_file import to_yaml
from tests.language.loading import load, rule

START = "params: {p: 0}\ncells: [{label: 1, objects: a(1)}]\n"


def weighted(*lines):
    return load(rule("in: 1", "evolve: a(x) -> b", *lines, before=START))


def test_a_weight_sees_params_indices_variables_and_lets():
    model = weighted("for: i in 1..3", "let: {twice: 2 * x}", "weight: p + i + twice")
    (entry,) = model.rules
    assert Evaluator(model.params, entry.lets).weight(entry.weight, {"i": 3.0, "x": 0.25}) == 3.5
    assert lint(model) == [] and load(to_yaml(model)).rules == model.rules


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["weight: p"], "above 0, but this is 0"),
        (["weight: -1", "when: x > 0"], "above 0, but this is -1"),
        (["weight: inf"], "must be finite"),
        (["weight: 1 / p"], "divides by zero"),
        (["weight: [1, 2]"], "must be a number"),
        (["for: i in 1..5", "weight: 4 - i"], "above 0, but this is 0"),
        (["weight: y"], "nothing binds y"),
    ],
)
def test_a_weight_that_the_params_spoil_is_refused(lines, words):
    with pytest.raises(ModelError, match=words):
        weighted(*lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["weight: p", "when: p > 0"],
        ["weight: x - 5"],
        ["for: i in 0..3", "weight: i", "when: i > x"],
        ["for: i in 1..p", "weight: p"],
        ["for: i in 1..10**12", "weight: 1 / i"],
    ],
)
def test_a_weight_that_may_never_be_used_is_left_to_the_run(lines):
    assert weighted(*lines).rules[0].weight is not None
