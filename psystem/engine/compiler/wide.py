"""Match the slots of an `each`."""

from dataclasses import replace

from psystem.engine.compiler.expressions import WideVariable
from psystem.engine.compiler.goals import Goal
from psystem.engine.compiler.scanning import Scanner
from psystem.engine.instructions import Op, Scan
from psystem.engine.layout import Buffer
from psystem.model.syntax import Each, Expression, Name


def _slot_fields(scanner: Scanner, goal: Goal) -> dict[int, tuple[str, list[Expression]]]:
    """By position: the fields that bind a wide variable."""
    found: dict[int, tuple[str, list[Expression]]] = {}
    for position, field in enumerate(goal.fields):
        slot = scanner.names.slot_of(field)
        if slot and slot[0] not in scanner.code.wide and all(slot[0] != name for name, _ in found.values()):
            found[position] = slot
    return found


def is_ready_to_fill(scanner: Scanner, goal: Goal) -> bool:
    assert goal.each
    known = {
        *scanner.code.bound,
        *scanner.code.wide,
        *(name for name, _ in _slot_fields(scanner, goal).values()),
    }
    return scanner.names.free(replace(goal.each, terms=(goal.term,))) <= known


def _new_wide(scanner: Scanner, each: Each, indices: list[Expression]) -> WideVariable:
    (part, *others), storage = each.ranges, scanner.image.reserve(Buffer.LENGTH)
    counts = not others and part.condition is None and indices == [Name(part.index)]
    scanner.image.emit(Op.RESET if counts else Op.CLEAR, storage)
    return WideVariable(storage, len(indices), scanner.code.value(part.low) if counts else 0)


def fill_slots(scanner: Scanner, goal: Goal, listed: bool) -> int:
    """If its rows must be `listed` as Takes, give the buffer that will hold them."""
    assert goal.each
    slots = _slot_fields(scanner, goal)
    if goal.endless and not slots:
        return 0
    takes = 0
    if listed:
        takes = scanner.image.reserve(Buffer.LENGTH)
        scanner.image.emit(Op.RESET, takes)
    variables = {position: _new_wide(scanner, goal.each, indices) for position, (_, indices) in slots.items()}
    sound = scanner.image.reserve()
    scanner.image.emit(Op.COPY, sound, scanner.image.constant(1.0))
    outer = scanner.pending, scanner.unsure
    scanner.pending, scanner.unsure = [], []
    with scanner.code.loops(goal.each.ranges):
        values = {position: Name(f"field {position}") for position in slots}
        fields = tuple(values.get(position, field) for position, field in enumerate(goal.fields))
        one_slot = replace(goal, term=replace(goal.term, pattern=replace(goal.term.pattern, fields=fields)))
        slot = scanner.scan_goal(Op.SLOT, one_slot)
        scanner.image.words[slot + Scan.SLOTS_TAKEN], scanner.image.words[slot + Scan.SOUND] = takes, sound
        for position, (name, indices) in slots.items():
            variable = scanner.code.wide[name] = variables[position]
            value = scanner.code.value(values[position])
            if variable.first:
                scanner.image.emit(Op.PUSH, variable.storage, value)
            else:
                address = scanner.code.adjacent([scanner.code.value(index) for index in indices])
                scanner.image.emit(Op.STORE, variable.storage, len(indices), address, value)
        scanner.check_the_rest()
    scanner.image.emit(Op.BRANCH, scanner.fail, sound)
    scanner.pending, scanner.unsure = outer
    return takes
