"""Random systems under every allowed combination of options. EXAMPLES=50 tries fifty times as many."""

import os
from dataclasses import replace

import pytest

from psystem.reference.chances import next_step_chances
from tests.semantics.checks import check_bundles, check_enumerator, check_run, check_samples, check_tools
from tests.semantics.live_systems import live_system, tiny_system
from tests.semantics.systems import OPTIONS, delayed, independent

EXAMPLES = int(os.environ.get("EXAMPLES", 1))


def every_combination(options=OPTIONS):
    return pytest.mark.parametrize("options", options, ids=lambda options: "-".join(options.values()))


def check_enough(check, options, *change, systems, total, **kind):
    """Check that many systems, and more until the check reports that `total` of steps or bundles."""
    systems, total, checked = systems * EXAMPLES, total * EXAMPLES, 0
    for seed in range(5 * systems):
        model = live_system(seed, options, *change, **kind)
        try:
            checked += check(model, seed)
        except AssertionError as error:
            error.add_note(model.sources[0].text)
            raise
        if seed + 1 >= systems and checked >= total:
            break
    assert checked >= total


def test_there_are_eighteen_combinations():
    assert len(OPTIONS) == 18


def test_tiny_systems_have_chances_that_their_weights_decide():
    weighted = 0
    for seed, options in enumerate(OPTIONS):
        model, chances = tiny_system(seed, options)
        assert sum(chance for _, chance in chances) == 1
        plain = replace(model, rules=tuple(replace(rule, weight=None) for rule in model.rules))
        weighted += next_step_chances(plain, plain.initial) != chances
    assert weighted >= 5


@every_combination()
def test_the_enumerator_and_the_law_follow_the_literal_definition(options):
    check_enough(lambda model, _: check_enumerator(model), options, systems=10, total=20, weights=True)


@every_combination([options for options in OPTIONS if options["mode"] not in ("sequential", "asynchronous")])
def test_bundles_change_no_finding(options):
    check_enough(lambda model, _: check_bundles(model), options, independent, systems=5, total=3)


@every_combination()
def test_the_engine_takes_exactly_the_enumerated_steps(options):
    check_enough(lambda model, _: check_samples(model, range(4)), options, systems=4, total=12, weights=True)


@every_combination()
def test_the_engine_takes_exactly_the_enumerated_steps_late_in_a_run(options):
    def check(model, _):
        return check_samples(model, range(130, 132))

    check_enough(check, options, lambda document: delayed(document, 130), systems=2, total=4)


@every_combination()
def test_every_step_of_a_long_run_is_legal(options):
    check_enough(
        lambda model, seed: check_run(model, seed, 150), options, systems=2, total=200, fed=True, weights=True
    )


@every_combination()
def test_every_step_of_a_large_system_is_legal(options):
    check_enough(
        lambda model, seed: check_run(model, seed, 25), options, systems=2, total=20, large=True, fed=True
    )


@every_combination()
def test_traces_verify_and_why_has_an_answer(tmp_path, options):
    check_enough(lambda model, _: check_tools(model, tmp_path), options, systems=2, total=5)
