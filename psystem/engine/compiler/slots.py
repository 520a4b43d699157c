"""Match the terms that are not plain: the slots of an `each`, and terms that may need no row.

None of them anchors a match. Where one is missing, the anchor waits for it.
"""

from dataclasses import replace

from psystem.engine.compiler.goals import Goal
from psystem.engine.compiler.patterns import Keys, Patterns, Reader, mask_of
from psystem.engine.compiler.plan import Constant, Label, Operand, Register
from psystem.engine.compiler.writer import WideVariable
from psystem.engine.kernel.codes import Fault
from psystem.engine.kernel.layout import Row
from psystem.engine.kernel.match import offers, searching
from psystem.engine.kernel.support.faults import fail, spend
from psystem.engine.kernel.tissue import arithmetic, bags
from psystem.model.syntax import Each, Expression, Name, Wildcard

Binders = dict[int, tuple[str, list[Expression]]]
"""By position: the fields that bind a wide variable, with its name and indices."""


def binders_of(code: Patterns, goal: Goal) -> Binders:
    found: Binders = {}
    for position, field in enumerate(goal.fields if goal.each else ()):
        slot = code.names.wide_slot(field)
        if slot and slot[0] not in code.scope.wide and all(slot[0] != name for name, _ in found.values()):
            found[position] = slot
    return found


def is_ready_to_fill(code: Patterns, goal: Goal) -> bool:
    known = {*code.scope.variables, *code.scope.wide, *goal.unnamed}
    known.update(name for name, _ in binders_of(code, goal).values())
    item = replace(goal.each, terms=(goal.term,)) if goal.each else goal.term
    return goal.side in code.scope.cells and code.names.free(item) <= known


def _new_wide(code: Patterns, each: Each, indices: list[Expression]) -> WideVariable:
    (part, *others), storage = each.ranges, code.site(None)
    counts = not others and part.condition is None and indices == [Name(part.index)]
    code.call(searching.clear_list if counts else searching.clear_slots, storage)
    return WideVariable(storage, len(indices), code.value(part.low) if counts else None)


def _require_enough_rows(code: Patterns, goal: Goal) -> None:
    """Or slots that come one by one would each start a search through those before."""
    match goal.each:
        case Each(_, (part,)) if part.condition is None and goal.count and Name(part.index) in goal.fields:
            too_few, enough = Label("too few rows"), Label("enough rows")
            rows, length = code.call(searching.rows_in, code.bag(goal)), code.length(part)
            code.call(searching.is_at_least, rows, length, otherwise=too_few)
            code.jump(enough)
            code.place(too_few)
            with code.branch():
                code.wait_for(goal, code.known_keys(goal))
            code.jump(code.fail)
            code.place(enough)


def _note_second_candidate(
    code: Patterns, goal: Goal, keys: Keys, row: Operand, amount: Operand, flag: Register
) -> None:
    other, again, alone = (
        code.assign(code.register(Row), row),
        Label("next candidate"),
        Label("one candidate"),
    )
    code.place(again)
    code.call(
        bags.next_row, code.bag(goal), other, mask_of(keys), len(goal.fields), otherwise=alone, into=other
    )
    code.compare(code.fields_of(goal, other), keys, again)
    code.require_copies(other, amount, again)
    if goal.maybe_endless:
        code.call(searching.is_counted, other, otherwise=again)
    code.assign(flag, 1)
    code.place(alone)


def _store(
    code: Patterns, binders: Binders, variables: dict[int, WideVariable], read: Reader, missing: Label
) -> None:
    for position, (name, indices) in binders.items():
        variable, value = variables[position], read(position)
        if variable.first is None:
            slot = code.code_of([code.value(index) for index in indices])
            code.call(searching.store_slot, variable.storage, slot, value, otherwise=missing)
        else:
            code.call(searching.push_slot, variable.storage, value)
        code.scope.wide[name] = variable


def _fill_from_a_run(code: Patterns, goal: Goal, variables: dict[int, WideVariable], filled: Label) -> None:
    """Where the slots are one range of a spread bag, as a row of a matrix is. If they are not, it goes on."""
    match goal.each, goal.fields:
        case Each(_, (part,)), (Name(first), *others) if part.condition is None and first == part.index:
            is_free = all(n in variables or isinstance(one, Wildcard) for n, one in enumerate(others, 1))
            if not is_free or any(variable.first is None for variable in variables.values()):
                return
            length, arity, scattered = code.length(part), len(goal.fields), Label("slot by slot")
            code.call(arithmetic.limit_range, length, code.site(part.span))
            low = code.value(part.low)
            row = code.call(bags.run_of_rows, code.bag(goal), low, length, arity, otherwise=scattered)
            code.call(spend, length)
            for position, variable in variables.items():
                code.call(searching.push_column, variable.storage, row, length, arity, position)
            code.jump(filled)
            code.place(scattered)


def fill(code: Patterns, goal: Goal, is_listed: bool, is_known_to_match: bool = False) -> Constant | None:
    """Find a row for each slot, or go to `code.fail`. If `is_listed`, give the site of their Takes."""
    binders = binders_of(code, goal)
    if goal.endless and not binders:
        return None
    takes = code.site(None) if is_listed else None
    if takes:
        code.call(searching.clear_list, takes)
    variables = {
        place: _new_wide(code, goal.each, indices) for place, (_, indices) in binders.items() if goal.each
    }
    unnamed = {
        name: code.assign(code.register(name=name), code.no_value(None)) for name in sorted(goal.unnamed)
    }
    is_ambiguous = code.assign(code.register(), 0)
    if goal.maybe_endless:
        code.counted[goal] = code.assign(code.register(), 0)
    code.bag(goal)
    if not is_known_to_match:
        _require_enough_rows(code, goal)
    filled = Label("filled")
    if goal.count == 1 and not (takes or unnamed or goal.maybe_endless):
        _fill_from_a_run(code, goal, variables, filled)
    with code.loops(goal.each.ranges if goal.each else (), may_leave=True) as next_slot:
        amount, absent, missing = code.amount(goal.term), Label("count of 0"), Label("missing")
        if goal.count is None:
            code.require(amount, absent)
        keys = code.keys(goal.fields)
        with code.branch():
            row, again = code.look_up(goal, keys, amount, missing)
            if goal.maybe_endless:
                is_counted = code.call(searching.is_counted, row, otherwise=again if binders else None)
                code.call(searching.plus, code.counted[goal], is_counted, into=code.counted[goal])
            if goal.each and len(keys) < len(goal.fields) and not is_known_to_match:
                _note_second_candidate(code, goal, keys, row, amount, is_ambiguous)
            _store(code, binders, variables, read := code.fields_of(goal, row), missing)
            with code.checking_at_once(missing if goal.each else again):
                code.bind(
                    [Wildcard() if n in binders else one for n, one in enumerate(goal.fields)], keys, read
                )
            for name, register in unnamed.items():
                code.assign(register, code.scope.variables[name])
            if takes:
                code.call(offers.list_take, takes, code.holder(goal), code.bag(goal), row, amount)
        code.jump(next_slot)
        code.place(missing)
        if not is_known_to_match:
            code.wait_for(goal, keys)
        code.jump(code.fail)
        code.place(absent)
        for variable in variables.values() if goal.count is None else ():
            if variable.first is not None:
                code.call(searching.push_slot, variable.storage, code.no_value(goal.term.span))
    if goal.each and not is_known_to_match:
        code.require(is_ambiguous, sound := Label("unambiguous"))
        code.call(fail, Fault.AMBIGUOUS_SLOT, code.site(goal.term.span))
        code.place(sound)
    code.place(filled)
    if binders and not is_known_to_match:  # other values may come, with which the rest would match
        code.wait_for(goal, code.known_keys(goal))
    code.scope.wide.update({binders[position][0]: variable for position, variable in variables.items()})
    code.scope.variables.update(unnamed)
    return takes
