"""Match one term against rows, and keep the checks that must wait for their variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from psystem.engine.compiler.expressions import Expressions
from psystem.engine.compiler.goals import Goal, Use, object_key
from psystem.engine.compiler.names import THE_HOME
from psystem.engine.compiler.plan import Constant, Label, Operand, Operation, Register, literal
from psystem.engine.compiler.shape import Shape
from psystem.engine.compiler.sides import HOME, WORLD, is_environment
from psystem.engine.kernel.codes import KEYED_FIELDS
from psystem.engine.kernel.layout import Cell, Kind
from psystem.engine.kernel.match import searching, waiting
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.tables import mix
from psystem.engine.kernel.tissue import arithmetic, bags, cells, places, vectors
from psystem.model.syntax import Binary, Count, Expression, Name, Pattern, Wildcard

if TYPE_CHECKING:
    from psystem.engine.compiler.catalogue import Catalogue

Keys = dict[int, Operand]
"""The values that some fields must have, by position."""
Reader = Callable[[int], Register]
"""Writes the instruction that reads the field at a position."""


class Check(NamedTuple):
    """A condition; or, with `field`, an expression that must equal the value matched there."""

    expression: Expression
    field: Operand | None = None
    order: int = -1
    """Among the parts of the guard."""

    def equated_sides(self) -> list[tuple[Expression, Expression]]:
        """The sides of a condition `a == b`, both ways round; for any other check, none."""
        equation = self.expression
        if self.field is None and isinstance(equation, Binary) and equation.operator == "==":
            return [(equation.left, equation.right), (equation.right, equation.left)]
        return []


def mask_of(positions: Iterable[int]) -> int:
    return sum(1 << position for position in positions if position < KEYED_FIELDS)


class Patterns(Expressions):
    def __init__(self, catalogue: Catalogue, shape: Shape, title: str) -> None:
        super().__init__(catalogue, shape, title)
        self.fail = self.done
        """Where to go when the match so far leads nowhere."""
        self.checks: list[Check] = []
        self.counted: dict[Goal, Register] = {}
        """For a term that may be unlimited: whether it was found as a counted object."""
        self.scope.cells[WORLD] = Constant(Cell, catalogue.engine.world.address, "world")
        for side, label in enumerate(shape.labels):
            if is_environment(label):
                self.know_cell(side, self.environment)

    @property
    def environment(self) -> Constant:
        return Constant(Cell, self.catalogue.engine.environment.address, "env")

    def know_cell(self, side: int, cell: Operand) -> None:
        self.scope.cells[side] = cell
        if side == HOME and self.shape.counted:
            self.scope.variables[THE_HOME] = cell

    def value(self, node: Expression) -> Operand:
        if not (isinstance(node, Count) and node.objects):
            return super().value(node)
        if node.objects.fields or node not in self.scope.computed:
            self.scope.computed[node] = self._copies(node.objects)
        return self.scope.computed[node]

    def _copies(self, objects: Pattern) -> Operand:
        """In the home. Rules that share this plan count the same objects, though they may take others."""
        kind = Constant(Kind, self.catalogue.kinds.addresses[object_key(objects)], objects.name)
        given = {n: one for n, one in enumerate(objects.fields) if not isinstance(one, Wildcard)}
        keys = {position: self.once(vectors.comparable, self.value(one)) for position, one in given.items()}
        total, counted = self.assign(self.register(), 0), Label("counted")
        bag = self.call(cells.bag_of, self.scope.cells[HOME], kind, otherwise=counted)
        if objects.fields and not keys:
            self.call(searching.copies_in, bag, into=total)
        else:
            self.set_keys(keys)
            row, again = self.scan(bag, keys, len(objects.fields), counted)
            self.call(searching.plus_copies, total, row, into=total)
            if len(keys) < len(objects.fields):
                self.jump(again)
        self.place(counted)
        result: Operand = self.call(arithmetic.as_number, total)
        for key in keys.values():
            result = self.call(arithmetic.unless_failed, self.call(arithmetic.first_problem, 0, key), result)
        return result

    def holder(self, goal: Goal) -> Operand:
        return self.scope.cells[WORLD if goal.use is Use.LABEL else goal.side]

    def bag(self, goal: Goal) -> Operand:
        """It may be 0."""
        return self.once(cells.bag_of, self.holder(goal), self.kind(goal.kind))

    def is_variable(self, field: Expression) -> bool:
        return isinstance(field, Name) and field.name not in self.names.lets and not self.is_ready(field)

    def keys(self, fields: Sequence[Expression]) -> Keys:
        return {
            position: self.field_value(field)
            for position, field in enumerate(fields)
            if not isinstance(field, Wildcard) and self.is_ready(field)
        }

    def set_keys(self, keys: Keys) -> None:
        for position, value in keys.items():
            self.call(bags.set_key, position, value)

    def reader(self, bag: Operand, row: Operand, arity: int) -> Reader:
        return lambda position: self.call(places.field, bag, row, position, arity)

    def fields_of(self, goal: Goal, row: Operand) -> Reader:
        return self.reader(self.bag(goal), row, len(goal.fields))

    def compare(self, read: Reader, keys: Keys, otherwise: Label) -> None:
        for position, value in keys.items():
            self.call(searching.same, read(position), value, otherwise=otherwise)

    def scan(self, bag: Operand, keys: Keys, arity: int, exhausted: Label) -> tuple[Register, Label]:
        """Go through the rows with these keys, which must have been set. The label is for the next row."""
        row, again = self.walk(bags.first_row, bags.next_row, bag, (mask_of(keys), arity), exhausted)
        if 0 in keys:
            self.call(bags.has_first_key, bag, row, keys[0], otherwise=again)
        self.compare(self.reader(bag, row, arity), {n: key for n, key in keys.items() if n}, again)
        return row, again

    def walk(
        self, first: Operation, following: Operation, bag: Operand, operands: Sequence[int], exhausted: Label
    ) -> tuple[Register, Label]:
        again, test = Label("next row"), Label("try row")
        row = self.call(first, bag, *operands, otherwise=exhausted)
        self.jump(test)
        self.place(again)
        self.call(spend, 1)
        self.call(following, bag, row, *operands, otherwise=exhausted, into=row)
        self.place(test)
        return row, again

    def look_up(self, goal: Goal, keys: Keys, amount: Operand, missing: Label) -> tuple[Register, Label]:
        """The same, for the goal's rows with enough copies."""
        self.require(bag := self.bag(goal), missing)
        self.set_keys(keys)
        row, again = self.scan(bag, keys, len(goal.fields), missing)
        self.require_copies(row, amount, again)
        return row, again

    def require_copies(self, row: Operand, amount: Operand, otherwise: Label) -> None:
        if amount != literal(1):
            self.call(searching.has_copies, row, amount, otherwise=otherwise)

    def bind(self, fields: Sequence[Expression], keys: Keys, read: Reader) -> None:
        """Give the variables the values of the fields that are not keys. Expressions are checked later."""
        for position, field in enumerate(fields):
            if position in keys or isinstance(field, Wildcard):
                continue
            value = read(position)
            if isinstance(field, Name) and self.is_variable(field):
                self.scope.variables[field.name], value.name = value, field.name
            else:
                self.checks.insert(0, Check(field, value))

    def bind_row(self, goal: Goal, keys: Keys, row: Operand) -> None:
        self.bind(goal.fields, keys, self.fields_of(goal, row))

    def test(self, check: Check) -> Operand:
        """1, 0 or poison."""
        if check.field is None:
            return self.truth(check.expression)
        return self.once(arithmetic.equal, check.field, self.value(check.expression))

    @contextmanager
    def checking_at_once(self, otherwise: Label) -> Iterator[None]:
        """For a term all of whose variables are its own."""
        outer, self.checks = self.checks, []
        yield
        for check in self.checks:
            self.call(
                arithmetic.holds, self.test(check), self.site(check.expression.span), otherwise=otherwise
            )
        self.checks = outer

    def waiting_code(self, goal: Goal, positions: Sequence[int], values: Sequence[Operand]) -> Operand:
        start = self.call(waiting.condition_code, self.shape.goals.index(goal), self.holder(goal))
        return self.code_of(values, self.call(mix, start, mask_of(positions)))

    def wait_for(self, goal: Goal, keys: Keys) -> None:
        """Have the anchor matched again when a row with these keys comes or, for an inhibitor, goes."""
        self.catalogue.note_awaited(self.shape, goal, tuple(keys))
        if goal.use is Use.INHIBIT:
            self.call(waiting.await_absence, self.kind(goal.kind))
        coming = literal(0, Kind) if goal.use is Use.INHIBIT else self.kind(goal.kind)
        self.call(waiting.park, self.waiting_code(goal, list(keys), list(keys.values())), coming)

    def known_keys(self, goal: Goal) -> Keys:
        """Those that every slot of the goal has, of the ones that need no computing."""
        indices = {part.index for part in goal.each.ranges} if goal.each else set()
        return {
            position: self.value(field)
            for position, field in enumerate(goal.fields)
            if not isinstance(field, Wildcard)
            and self.is_ready(field)
            and not self.names.mentioned(field) & (indices | goal.unnamed | set(self.rule.wide_variables))
            and not self.names.has_loop(field)
        }
