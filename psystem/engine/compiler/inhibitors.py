"""Test inhibitors, and write the plans that wake the anchors which wait for a row to come or go."""

from collections.abc import Sequence

from psystem.engine.compiler.goals import Goal
from psystem.engine.compiler.patterns import Keys, Patterns
from psystem.engine.compiler.plan import Label, Operand, Plan, literal
from psystem.engine.compiler.shape import Inhibition
from psystem.engine.kernel.layout import Kind
from psystem.engine.kernel.match import searching, waiting
from psystem.engine.kernel.tissue import vectors
from psystem.model.syntax import Expression, Wildcard


def _go_on_if_present(code: Patterns, goal: Goal, keys: Keys, amount: Operand, absent: Label) -> None:
    if not goal.endless:
        with code.branch():
            row, again = code.look_up(goal, keys, amount, absent)
            with code.checking_at_once(again):
                code.bind_row(goal, keys, row)


def _test_all(code: Patterns, inhibition: Inhibition, inputs: Sequence[Operand], blocked: Label) -> None:
    given: dict[Expression, Operand] = dict(zip(inhibition.inputs, inputs, strict=True))
    for goal in inhibition.goals:
        keys = {
            position: given[field] if field in given else code.field_value(field)
            for position, field in enumerate(goal.fields)
            if field in given or not (isinstance(field, Wildcard) or code.names.free(field))
        }
        _go_on_if_present(code, goal, keys, code.amount(goal.term), absent := Label(f"no {goal.kind[1]}"))
        code.jump(blocked)
        code.place(absent)


def forbid_together(code: Patterns, inhibition: Inhibition) -> list[Operand]:
    """Gives the values of its inputs, which may be poison."""
    inputs = [code.once(vectors.comparable, code.value(expression)) for expression in inhibition.inputs]
    blocked, free = Label("inhibited"), Label("not inhibited")
    _test_all(code, inhibition, inputs, blocked)
    code.jump(free)
    code.place(blocked)
    with code.branch():
        for goal in inhibition.goals:
            code.call(waiting.await_absence, code.kind(goal.kind))
        code.call(waiting.park, code.waiting_code(inhibition.goals[0], (), inputs), literal(0, Kind))
    code.jump(code.fail)
    code.place(free)
    return inputs


def forbid_alone(code: Patterns, goal: Goal) -> None:
    """For one with a range or a count to compute."""
    with code.loops(goal.each.ranges if goal.each else (), may_leave=True) as next_slot:
        code.require(amount := code.amount(goal.term), next_slot)
        keys = code.keys(goal.fields)
        _go_on_if_present(code, goal, keys, amount, next_slot)
        code.wait_for(goal, keys)
        code.jump(code.fail)


def write_waking(code: Patterns, goal: Goal) -> Plan:
    """It is given the fields of a row for this goal that has come or, for an inhibitor, gone."""
    code.scope.cells[goal.side] = code.call(searching.anchor_cell)
    for inhibition in code.shape.inhibitions:
        if goal in inhibition.goals:
            inputs = [code.call(searching.given_field, goal.fields.index(one)) for one in inhibition.inputs]
            awaited = code.waiting_code(inhibition.goals[0], (), inputs)
            code.call(waiting.is_awaited, awaited, otherwise=code.done)
            _test_all(code, inhibition, inputs, code.done)
            code.call(waiting.release, awaited)
    for positions in code.shape.awaited[goal]:
        values = [code.call(searching.given_field, position) for position in positions]
        code.call(waiting.release, code.waiting_code(goal, positions, values))
    return code.finish()
