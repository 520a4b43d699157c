"""The plan that picks among an anchor's candidates at random. It can also list them, or measure them.

A measure follows the search for as long as there is only one way on. From there it multiplies a bound for
each choice that is still to come, in a tail of its own at the end of the plan.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from psystem.engine.compiler import offering
from psystem.engine.compiler.bounds import Bounds
from psystem.engine.compiler.goals import Goal, Use, label_key
from psystem.engine.compiler.patterns import Keys, Patterns, mask_of
from psystem.engine.compiler.plan import Label, Operand, Plan, literal
from psystem.engine.compiler.search import Search
from psystem.engine.compiler.sides import HOME, is_environment
from psystem.engine.compiler.writer import Scope, number
from psystem.engine.kernel.choose import sampling, stocks
from psystem.engine.kernel.codes import KEYED_FIELDS, UNLIMITED
from psystem.engine.kernel.match import searching
from psystem.engine.kernel.support.tables import mix
from psystem.engine.kernel.tissue import arithmetic, pools
from psystem.model.syntax import Expression, Name, Range, Wildcard


class Choice(NamedTuple):
    tail: Label
    scope: Scope
    """As it is before the choice."""
    bound: Callable[[Bounds], Operand]
    """Writes code for the most options that it can have, from what is known in an earlier scope."""


class Join(NamedTuple):
    """An expression over a row's own variables, and what it must equal."""

    expression: Expression
    value: Operand
    known: Expression | None


class Sampling(Search):
    def write(self) -> Plan:
        self._choices: list[Choice] = []
        if is_environment(self.rule.home):
            self._note_cell(HOME, self.scope.cells[HOME])
        self.find_instances()
        weight = offering.complete(self)
        self.call(sampling.is_accepted, weight, otherwise=self.fail)
        offering.offer(self, weight)
        self.call(sampling.note_found)
        self.jump(self.fail)
        for position, choice in enumerate(self._choices):
            self.place(choice.tail)
            self.scope, bounds = choice.scope, Bounds(self)
            for later in self._choices[position:]:
                self.call(sampling.allow_for, later.bound(bounds))
            self.call(
                sampling.end_measure, *bounds.of(self.rule.weight) if self.rule.weight else [number(1)] * 2
            )
            self.jump(self.done)
        return self.finish()

    def _note_cell(self, side: int, cell: Operand) -> None:
        if side == HOME:
            self.call(sampling.note_home, cell)
        if self.shape.needs[side]:
            self.call(stocks.is_open, cell, self.shape.needs[side], otherwise=self.fail)

    def add_cell(self, side: int, cell: Operand) -> None:
        super().add_cell(side, cell)
        self._note_cell(side, cell)

    def add_row(self, goal: Goal, row: Operand, bag: Operand) -> None:
        super().add_row(goal, row, bag)
        if goal.use is Use.TAKE:
            self.call(stocks.has_free_copies, row, self.amount(goal.term), otherwise=self.fail)

    def _pick(self, options: Operand, bound: Callable[[Bounds], Operand]) -> Operand:
        tail, again, picked = Label("measure"), Label("next pick"), Label("picked")
        self._choices.append(Choice(tail, self.scope.copy(), bound))
        self.call(sampling.goes_on, options, otherwise=tail)
        pick = self.call(sampling.first_pick, options, otherwise=self.fail)
        self.jump(picked)
        self.place(again)
        self.call(sampling.next_pick, pick, options, otherwise=self.fail, into=pick)
        self.place(picked)
        self.fail = again
        return pick

    def choose_index(self, part: Range) -> None:
        def bound(bounds: Bounds) -> Operand:
            width = self.once(arithmetic.subtract, bounds.of(part.high)[1], bounds.of(part.low)[0], site=None)
            return self.once(arithmetic.add, width, number(1), site=None)

        length, allowed = self.length(part), Label("allowed")
        self.call(sampling.is_listing, otherwise=allowed)
        self.call(arithmetic.limit_range, length, self.site(part.span))
        self.place(allowed)
        self.bind_index(part, self._pick(length, bound))

    def _joins(self, own: set[str]) -> list[Join]:
        """The checks that a pool can be keyed by, which would otherwise cost a search of all its rows."""

        def is_own(expression: Expression) -> bool:
            free = self.names.free(expression)
            return free <= own and not self.is_ready(expression) and not self.names.has_loop(expression)

        joins = []
        for check in self.checks:
            if check.field is not None and is_own(check.expression):
                joins.append(Join(check.expression, check.field, None))
            for unknown, known in check.equated_sides():
                if is_own(unknown) and self.is_ready(known) and not self.names.has_loop(known):
                    joins.append(Join(unknown, self.value(known), known))
        return joins

    def _choose_member(self, goal: Goal, keys: Keys, label_keys: Keys | None, is_projection: bool) -> Operand:
        """With `label_keys`, the cell is chosen with the row."""
        is_fixed = label_keys is None and (goal.use is Use.LABEL or goal.side in self.fixed_sides)
        label = None if is_fixed else self.shape.labels[goal.side]
        upper = None if label_keys is None else self.shape.sides[goal.side].upper
        label_fields = label.fields if label and label_keys is not None else ()
        joins = [] if is_projection else self._joins(self.names.bare((*goal.fields, *label_fields)))
        picks_home = goal.side == HOME and (label_keys is not None or goal.use is Use.LABEL)
        picks_lower_home = picks_home and self.shape.is_outranked_in_sequence and goal in self.shape.anchors
        source = self.catalogue.source(
            self.shape,
            fields=mask_of(keys),
            label_fields=mask_of(label_keys or {}),
            by_cell=bool(label) and label_keys is None,
            by_parent=upper is not None,
            amount=1 if is_projection else goal.count or 1,
            is_taken=goal.use is Use.TAKE and not is_projection,
            needs=self.shape.needs[goal.side] if label or goal.use is Use.LABEL else 0,
            picks_lower_home=picks_lower_home,
            key=(goal.fields, label_fields, tuple(join.expression for join in joins)) if joins else None,
        )
        keyed = [label_fields[position] for position in label_keys or () if position < KEYED_FIELDS]
        keyed += [goal.fields[position] for position in keys if position < KEYED_FIELDS]
        values = [
            value
            for part in (label_keys or {}, keys)
            for place, value in part.items()
            if place < KEYED_FIELDS
        ]
        may_skip, start = self.may_skip, len(self._choices)
        within = goal.side if label and label_keys is None else upper

        def pool() -> Operand:
            if label:
                return self.once(
                    sampling.pool_of_tissue, source, self.kind(goal.kind), self.kind(label_key(label))
                )
            return self.once(sampling.pool_of_bag, source, self.bag(goal))

        def group(given: list[Operand]) -> Operand:
            code = literal(0) if within is None else self.call(pools.mix_cell, 0, self.scope.cells[within])
            code = self.code_of(given, code)
            if joins:
                code = self.call(mix, code, self.code_of([join.value for join in joins]))
            return self.call(sampling.group_of, pool(), code)

        def bound(bounds: Bounds) -> Operand:
            is_first = self.scope is self._choices[start].scope
            has_cell = within is None or within in self.scope.cells
            can_key = has_cell and not joins and not is_projection and all(map(self._is_cheap, keyed))
            if is_first:
                size = options
            elif can_key:
                size = self._members(goal, group([self.value(field) for field in keyed]))
            else:
                size = self.call(sampling.widest_group, pool())
            for position, field in enumerate(goal.fields):
                if isinstance(field, Name) and self.is_variable(field) and not may_skip:
                    low, high = (self.call(sampling.field_bound, pool(), position, end) for end in (0, 1))
                    bounds.known.setdefault(field.name, (low, high))
            most = self.call(arithmetic.as_number, size)
            return self.once(arithmetic.maximum, most, number(1), site=None) if may_skip else most

        members = group(values)
        options = self._members(goal, members)
        pick = self._pick(options, bound)
        member = self.call(sampling.picked_member, members, pick, otherwise=self.fail)
        if picks_lower_home:
            self.call(sampling.note_home_member, members, member)
        return member

    def _is_cheap(self, field: Expression) -> bool:
        return self.is_ready(field) and not self.names.has_loop(field)

    def _members(self, goal: Goal, group: Operand) -> Operand:
        return self.call(sampling.members_before, group, self.stamp_limit(goal) or literal(UNLIMITED))

    def choose_row(self, goal: Goal, keys: Keys, is_projection: bool) -> Operand:
        row = self.call(sampling.member_row, self._choose_member(goal, keys, None, is_projection))
        self.compare(self.fields_of(goal, row), keys, self.fail)
        if is_projection:
            kept = {
                *keys,
                *(place for place, field in enumerate(goal.fields) if not isinstance(field, Wildcard)),
            }
            self.call(
                sampling.stands_for_its_like, self.bag(goal), row, mask_of(kept), 1, otherwise=self.fail
            )
        return row

    def choose_cell(self, side: int) -> None:
        """Unless its label is known, among the cells that hold the side's best-known object."""
        label, upper = self.shape.labels[side], self.shape.sides[side].upper
        goals = [goal for goal in self.open if goal.side == side and goal.is_plain]
        if upper is None and (not goals or (label.fields and not self.unknown_fields(label.fields))):
            super().choose_cell(side)
            return
        goal = min(goals, key=lambda goal: (not self.is_keyed(goal.fields), goal.use is not Use.TAKE))
        keys = self.keys(goal.fields)
        member = self._choose_member(goal, keys, self.keys(label.fields), False)
        read = partial(self.call, sampling.member_field, member)
        self.compare(read, keys, self.fail)
        self.bind(goal.fields, keys, read)
        self.read_label(side, self.call(sampling.member_cell, member))
        self.add_row(goal, self.call(sampling.member_row, member), self.bag(goal))


def write_key(
    code: Patterns,
    fields: tuple[Expression, ...],
    label_fields: tuple[Expression, ...],
    keys: tuple[Expression, ...],
) -> Plan:
    """The plan that computes a pool's key for a row."""
    code.bind(fields, {}, partial(code.call, searching.given_field))
    code.bind(label_fields, {}, partial(code.call, searching.label_field, code.call(searching.anchor_cell)))
    code.call(pools.set_computed_key, code.code_of([code.value(key) for key in keys]))
    return code.finish()
