"""What the compiler writes, before any of it runs."""

import subprocess
import sys

import pytest

import psystem
from psystem.engine.compiler.plan import Instruction, Label, Plan, Register, literal
from psystem.engine.explain import plans_of
from psystem.engine.kernel.layout import Bag
from psystem.engine.kernel.match.searching import label_field
from tests.semantics.live_systems import models
from tests.semantics.systems import OPTIONS


@pytest.fixture
def operations(one_cell):
    """The names of the operations in each plan, by its title."""

    def compile_rules(objects, *rules, **more):
        plans = plans_of(psystem.load(one_cell(objects, *rules, **more)).model)
        return {plan.title: [one.operation.__name__ for one in plan.instructions()] for plan in plans}

    return compile_rules


@pytest.mark.parametrize("options", OPTIONS[::3], ids=lambda options: "-".join(options.values()))
def test_the_plans_of_random_rules_are_well_typed(options):
    drawn = models(0, options, weights=True)
    plans = [plan for _ in range(25) for plan in plans_of(next(drawn))]
    assert len(plans) > 200
    assert [(str(plan), problem) for plan in plans for problem in plan.problems()] == []


def test_a_faulty_plan_is_found_out():
    wrong = Instruction(label_field, (Register(Bag, 0, "bag"), literal(0)), None, Label("nowhere"))
    assert list(Plan("faulty", {Label("start"): [wrong]}).problems()) == [
        "label_field takes (Cell, int), but gets (Bag, int)",
        "there is no block nowhere",
        "nothing sets %bag",
    ]


def test_matching_never_writes_to_the_configuration_or_makes_products(operations):
    rule = {"name": "r", "evolve": "a(x) b(x, y) -> c(y)", "with": "p(x, _)", "unless": "z(y)"}
    plans = operations("", rule)
    assert [title for title, used in plans.items() if "new_product" in used] == ['apply "r"']
    assert [title for title, used in plans.items() if "release" in used] == [
        'wake "r" from p(x, _)',
        'wake "r" from z(y)',
    ]


def test_a_guard_is_tested_as_soon_as_its_variables_are_known(operations):
    plans = operations("", {"name": "r", "evolve": "a(x) b(y) -> c", "when": "x < 3"})
    from_a, from_b = plans['match "r" from a(x)'], plans['match "r" from b(y)']
    assert from_a.index("less") < from_a.index("first_row")
    assert from_b.index("less") > from_b.index("first_row")


@pytest.mark.parametrize(("objects", "is_solved"), [("a(1)", True), ("a(0.5)", False), ("a(1e300)", False)])
def test_a_variable_is_worked_out_only_while_its_field_is_tame(operations, objects, is_solved):
    used = operations(objects, {"name": "r", "evolve": "a(x) b(x + 1) -> c"})['match "r" from b(x + 1)']
    assert ("subtract" in used, "give_up" in used) == (is_solved, not is_solved)


def test_rules_of_one_shape_share_their_plans(operations):
    assert len(operations("", *(f"a{i}({i}) -> a{i + 1}({i * i})" for i in range(500)))) == 2


def test_rules_that_share_plans_keep_their_own_names_and_numbers(result):
    rules = [
        {"evolve": f"a{i % 3}({i}) -> a{(i + 1) % 3}({i + 1}) b({i * i})", "unless": f"z({i})"}
        for i in range(40)
    ]
    assert result("a0(0) z(30)", *rules) == {"a0(30)": 1, "z(30)": 1, **{f"b({i * i})": 1 for i in range(30)}}


def test_the_kernel_is_built_with_every_operation_that_a_plan_may_use():
    """An opcode is a place in the list, so a module that `entries` does not reach would shift the others."""
    count = "from psystem.engine.native.machine import OPERATIONS; print(len(OPERATIONS))"
    built, used = (
        subprocess.check_output([sys.executable, "-c", f"import psystem.engine.{module}; {count}"])
        for module in ("kernel.entries", "simulator")
    )
    assert built == used


def test_an_index_may_hide_a_name_that_its_range_starts_from(result):
    assert result("a(2, [1, 10, 100, 1000])", "a(i, v) -> b(sum(v[i] for i in i..3))") == {"b(110)": 1}
