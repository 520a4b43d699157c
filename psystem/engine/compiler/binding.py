"""Give values to the variables and indices that no plain term binds."""

from contextlib import nullcontext
from dataclasses import replace

from psystem.engine.compiler.goals import CHANNEL, Goal
from psystem.engine.compiler.scanning import Scanner
from psystem.engine.instructions import Op, Scan
from psystem.engine.layout import Row
from psystem.model.syntax import Counted, Expression, Name, Pattern, Wildcard


def _outline(scanner: Scanner, goal: Goal) -> Goal:
    return goal.outline(scanner.names, {*scanner.rule.variables, CHANNEL.name})


def _is_sized(scanner: Scanner, goal: Goal) -> bool:
    size = Counted(Pattern(""), goal.term.count)
    return scanner.code.is_ready(replace(goal.each, terms=(size,)) if goal.each else size)


def _bind_if_present(scanner: Scanner, goals: list[Goal]) -> None:
    """A term whose count comes to 0 binds nothing. Each variable goes by the first term that is there."""
    values: dict[str, int] = {}
    for goal in goals:
        present = scanner.image.holding(1)
        if _is_sized(scanner, goal):
            present = scanner.image.reserve()
            scanner.image.emit(Op.COPY, present, scanner.image.holding(0))
            with scanner.code.loops(goal.each.ranges) if goal.each else nullcontext():
                absent = scanner.image.emit(Op.PRUNE, 0, scanner.code.amount(goal.term))
                scanner.image.emit(Op.COPY, present, scanner.image.holding(1))
                scanner.image.words[absent + 1] = scanner.image.here
        fields: list[Expression | int] = []
        found: dict[str, int] = {}
        for field in _outline(scanner, goal).fields:
            if isinstance(field, Name) and scanner.is_variable(field):
                fields.append(found.setdefault(field.name, scanner.code.no_value(field.span)))
            else:
                fields.append(Wildcard())
        pool = scanner.image.holding(Row.COUNT)
        scan = scanner.scan(Op.SCAN, None, fields, scanner.cell(goal.side), goal.kind, present, pool)
        scanner.image.words[scan + Scan.COUNTED_ONLY] = 1
        for name, register in found.items():
            either = scanner.image.reserve()
            scanner.image.emit(Op.EITHER, either, values.get(name, register), register)
            values[name] = either
    for name, register in values.items():
        scanner.image.emit(Op.EITHER, scanner.variable(name), register, scanner.image.holding(0))
    scanner.code.bound.update(values)


def bind_somehow(scanner: Scanner, reachable: list[Goal]) -> None:
    """No plain term is left to bind what is missing: try every index, or look at a less plain term."""
    for part in scanner.rule.ranges:
        if part.index not in scanner.code.bound:
            scanner.pending = [check for check in scanner.pending if check is not part]
            scanner.fail = scanner.code.start_loop(part, scanner.variable(part.index), scanner.fail)
            return
    binders = [goal for goal in reachable if any(map(scanner.is_variable, _outline(scanner, goal).fields))]
    optional = [goal for goal in binders if not goal.is_plain]
    counted = [goal for goal in binders if goal.is_plain and not goal.endless]
    if counted or (binders and not optional):
        scanner.scan_goal(Op.SCAN, _outline(scanner, (counted or binders)[0]))
    elif optional:
        _bind_if_present(scanner, [goal for goal in optional if _is_sized(scanner, goal)] or optional[:1])
    else:  # only terms with a count of 0 mention them
        missing = [
            name
            for name in (*scanner.rule.variables, *scanner.rule.wide_variables)
            if name not in scanner.code.bound
        ]
        assert missing, scanner.rule.name
        scanner.code.bound.update({name: scanner.code.no_value(None) for name in missing})
