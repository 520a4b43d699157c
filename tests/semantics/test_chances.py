"""The exact chances of the next step. tests/chances/expected.json is model-computed, by brute force."""

import json
from collections import Counter
from fractions import Fraction
from math import comb
from pathlib import Path

import pytest

from psystem.errors import LimitError
from psystem.language.loader import load_model
from psystem.reference.chances import next_step_chances
from tests.semantics.models import model_text

FOLDER = Path(__file__).parents[1] / "chances"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def without_ids(configuration):
    cells = sorted((cell["label"], sorted(cell["objects"].items())) for cell in configuration["cells"])
    return json.dumps([cells, configuration["environment"], configuration["channels"]], sort_keys=True)


@pytest.fixture
def chances(tmp_path):
    """Of what cell 1 holds after the first step, or of a fault."""

    def compute(*arguments, **keys):
        (path := tmp_path / "model.yaml").write_text(model_text(*arguments, **keys), encoding="utf-8")
        model, found = load_model(path), Counter()
        for result, chance in next_step_chances(model, model.initial):
            if not isinstance(result, str):
                objects = result.to_dict()["cells"][0]["objects"]
                result = " ".join(
                    term if count == 1 else f"{term}^{count}" for term, count in objects.items()
                )
            found[result] += chance
        return {result: str(chance) for result, chance in found.items()}

    return compute


@pytest.mark.parametrize("name", EXPECTED)
def test_the_chances_are_those_found_by_brute_force(name):
    model = load_model(FOLDER / name)
    found = [(without_ids(one.to_dict()), chance) for one, chance in next_step_chances(model, model.initial)]
    expected = [(without_ids(one["configuration"]), Fraction(one["chance"])) for one in EXPECTED[name]]
    assert sorted(found) == sorted(expected)


def test_a_halted_system_has_no_next_step(chances):
    assert chances("b", "a -> b") == {}


def test_rivals_for_one_object_split_it_binomially(chances):
    found = chances("a^30", "a -> b", "a -> c")
    assert len(found) == 31
    assert found["b^10 c^20"] == str(Fraction(comb(30, 10), 2**30))


def test_copies_do_not_multiply_an_instance(chances):
    assert chances("k a^9 b", "k a -> x", "k b -> y") == {"a^8 b x": "1/2", "a^9 y": "1/2"}


@pytest.mark.parametrize(
    ("promoter", "chance"), [("p(_)", "1/2"), ("p(x)", "2/3"), ("each(p(_) for j in 1..2)", "1/2")]
)
def test_only_a_named_variable_of_a_promoter_multiplies_an_instance(chances, promoter, chance):
    assert chances("a p(1) p(2)", {"evolve": "a -> b", "with": promoter}, "a -> c")["b p(1) p(2)"] == chance


@pytest.mark.parametrize(("pair", "chance"), [("a(_) a(_)", "1/2"), ("a(x) a(y)", "2/3")])
def test_unnamed_fields_count_by_the_objects_taken(chances, pair, chance):
    assert chances("k a(1) a(2)", f"k {pair} -> b", "k -> c")["b"] == chance


def test_the_flat_mode_applies_an_instance_once_however_many_promoters_fit(chances):
    rule = {"evolve": "a -> b", "with": "p(_)"}
    assert chances("a^3 p(1) p(2)", rule, mode="flat") == {"a^2 b p(1) p(2)": "1"}


def test_an_instance_is_drawn_in_proportion_to_its_weight(chances):
    rule = {"evolve": "a -> b(i)", "for": "i in 1..2", "weight": "i / 10"}
    assert chances("a", rule, "a -> c") == {"b(1)": "1/13", "b(2)": "2/13", "c": "10/13"}


@pytest.mark.parametrize("weight", ["x", "x - 1", "1 / x", "[x, x]"])
def test_a_bad_weight_counts_as_one_and_is_a_fault_if_chosen(chances, weight):
    found = chances("a(0)", {"evolve": "a(x) -> b", "weight": weight}, {"evolve": "a(x) -> c", "weight": "3"})
    assert found.pop("c") == "3/4"
    ((message, chance),) = found.items()
    assert message.startswith('rule "r1" with x = 0: ')
    assert chance == "1/4"


def test_too_many_ways_are_refused(chances):
    with pytest.raises(LimitError, match="too many ways"):
        chances("a^1000000", {"evolve": "a -> b(i)", "for": "i in 1..200"})
