"""Order the search for a rule's instances: from the anchor outwards, the best-known goal first.

How a goal with several candidates is gone through is left to the two subclasses: `listing.py` tries each in
turn, and `sampling.py` picks at random.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from enum import IntEnum, auto
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from psystem.engine.compiler import inhibitors, slots
from psystem.engine.compiler.goals import Goal, Use, child_goal, label_goal, label_key, may_overlap
from psystem.engine.compiler.patterns import Check, Keys, Patterns
from psystem.engine.compiler.plan import Constant, Label, Operand, literal
from psystem.engine.compiler.shape import Shape
from psystem.engine.compiler.sides import ANY_LABEL, HOME, WORLD, address_variable, child_sides
from psystem.engine.compiler.solving import size_bound, solution, solve
from psystem.engine.kernel.codes import LARGEST_TAME
from psystem.engine.kernel.match import searching
from psystem.engine.kernel.tissue import arithmetic, cells, rows, vectors
from psystem.model.model import child_variable
from psystem.model.syntax import Counted, Expression, Name, Pattern, Range, Wildcard
from psystem.model.tree import conjuncts

if TYPE_CHECKING:
    from psystem.engine.compiler.catalogue import Catalogue

SHORT_RANGE = 16
Step = Goal | Range | int
"""What to find next: a term, an index, or the cell of a side."""


class Rank(IntEnum):
    KNOWN = auto()
    KNOWN_CELL = auto()
    SHORT_RANGE = auto()
    KEYED = auto()
    KEYED_CELL = auto()
    SLOTS = auto()
    UNKEYED = auto()
    UNKEYED_RANGE = auto()
    ANY_CELL = auto()
    ANY_CHANNEL = auto()


class Found(NamedTuple):
    cell: Operand
    bag: Operand
    row: Operand


class Search(Patterns, ABC):
    def __init__(
        self, catalogue: Catalogue, shape: Shape, title: str, anchor: Goal, preferred: Step | None
    ) -> None:
        """`preferred` is what to try first where some bag or range must be read whole."""
        super().__init__(catalogue, shape, title)
        self.anchor, self.preferred = anchor, preferred
        self.open = [goal for goal in shape.goals if goal.use not in (Use.INHIBIT, Use.LABEL)]
        self.found: dict[Goal, Found] = {}
        self.lists: dict[Goal, Constant] = {}
        """For the goals that are not plain, the sites of their Takes."""
        self.problem: Operand = literal(0)
        """Poison from a condition that was tried. It is an error only if the instance is chosen."""
        self._ranges = list(self.rule.ranges)
        """Those whose index has not been held to its ends."""
        self._inhibitions = list(shape.inhibitions)
        self._projected: set[Goal] = set()
        self._tentative: dict[str, Operand] = {}
        self._guard_problem: Operand = literal(0)
        self._last_of_guard = -1
        self.checks += [Check(part) for one in self.rule.ranges for part in conjuncts(one.condition)]
        self.checks += [Check(part, order=order) for order, part in enumerate(conjuncts(self.rule.guard))]
        self.shared_promoters = may_overlap([goal for goal in shape.goals if goal.use is Use.PROMOTE])

    @abstractmethod
    def choose_row(self, goal: Goal, keys: Keys, is_projection: bool) -> Operand:
        """One of the goal's rows with these keys. `fail` then leads to the next."""

    @abstractmethod
    def choose_index(self, part: Range) -> None:
        """The same for a value of an index."""

    def choose_cell(self, side: int) -> None:
        label, upper = self.shape.labels[side], self.shape.sides[side].upper
        goal = next((one for one in self.shape.anchors if one.use is Use.LABEL and one.side == side), None)
        goal = goal or (label_goal(label, side) if upper is None else child_goal(label, upper))
        keys = self.keys(goal.fields)
        row = self.choose_row(goal, keys, False)
        self.bind_row(goal, keys, row)
        self.add_cell(side, self.call(cells.cell_of_label, self.bag(goal), row, len(goal.fields)))

    def add_cell(self, side: int, cell: Operand) -> None:
        """Its parent, if the rule has a part there, is found with it."""
        sides, known = self.shape.sides, self.scope.cells
        upper, head = sides[side].upper, sides[side].label.head
        for other, part in enumerate(sides):
            if other in known and part.upper == upper and part.label.head == head:
                self.call(searching.differ_cells, known[other], cell, otherwise=self.fail)
        self.know_cell(side, cell)
        if side in (children := child_sides(self.rule)):
            self.scope.variables[child_variable(children.index(side))] = self.call(searching.id_of, cell)
            self.scope.variables[address_variable(side)] = self.call(searching.address_of_cell, cell)
        if upper is None:
            return
        parent = self.call(cells.parent_of, cell)
        if upper in known:
            self.call(searching.same_cells, parent, known[upper], otherwise=self.fail)
            return
        if sides[upper].label != ANY_LABEL:
            self.call(
                searching.has_label, parent, self.kind(label_key(sides[upper].label)), otherwise=self.fail
            )
        self.read_label(upper, parent)

    def add_row(self, goal: Goal, row: Operand, bag: Operand) -> None:
        self.found[goal] = Found(self.holder(goal), bag, row)
        if goal in self.open:
            self.open.remove(goal)

    def first_to_read(self, whole: list[Step]) -> Step:
        """Of the bags and ranges that have no key yet. The best-known is the first."""
        return whole[0]

    def consider_rivals(self, choice: Step, rivals: list[Step]) -> None:
        """Before going through all of `choice`, when one of these would do instead."""

    def stamp_limit(self, goal: Goal) -> Operand | None:
        """The goal's row must be older than this, or the instance is another anchor's."""
        anchors = self.shape.anchors
        is_earlier = goal in anchors and anchors.index(goal) < anchors.index(self.anchor)
        if not is_earlier and not (goal in anchors and self.shape.model.semantics.mode == "sequential"):
            return None
        stamp = self.once(rows.stamp_of, self.anchor_row)
        return stamp if is_earlier else self.once(searching.no_newer_than, stamp)

    def read_label(self, side: int, cell: Operand) -> None:
        fields = self.shape.labels[side].fields
        keys, read = self.keys(fields), partial(self.call, searching.label_field, cell)
        self.compare(read, keys, self.fail)
        self.bind(fields, keys, read)
        self.add_cell(side, cell)

    def find_instances(self) -> None:
        """What is written after this runs once for each."""
        anchor = self.anchor
        self.anchor_row, self.anchor_bag = self.call(searching.anchor_row), self.call(searching.anchor_bag)
        keys, place = self.keys(anchor.fields), (self.anchor_bag, self.anchor_row, len(anchor.fields))
        self.compare(self.reader(*place), keys, self.fail)
        self.require_copies(self.anchor_row, self.amount(anchor.term), self.fail)
        self.bind(anchor.fields, keys, self.reader(*place))
        if anchor.use is Use.LABEL:
            self.add_cell(anchor.side, self.call(cells.cell_of_label, *place))
        elif anchor.side not in self.scope.cells:
            self.read_label(anchor.side, self.call(searching.anchor_cell))
        self.fixed_sides = set(self.scope.cells)
        """Those whose cells the anchor settles."""
        self.scope.computed[cells.bag_of, (self.holder(anchor), self.kind(anchor.kind))] = self.anchor_bag
        self.add_row(anchor, self.anchor_row, self.anchor_bag)
        self._check_what_is_ready()
        while self._advance():
            self._check_what_is_ready()

    def test_the_rest(self) -> None:
        """The conditions with loops, which come last."""
        self._require_counted_binders()
        for check in self.checks:
            self._try(check)
        self._forbid(with_loops=True)
        for goal in self._lone_inhibitors():
            inhibitors.forbid_alone(self, goal)

    def _lone_inhibitors(self) -> list[Goal]:
        grouped = [goal for inhibition in self.shape.inhibitions for goal in inhibition.goals]
        return [goal for goal in self.shape.goals if goal.use is Use.INHIBIT and goal not in grouped]

    def may_yet_fail(self) -> bool:
        """Whether what is left has a range or a count to compute, which stops the run if it has no value."""
        weight = self.rule.weight
        return bool(
            self.checks
            or self._inhibitions
            or self._lone_inhibitors()
            or (weight and self.names.has_loop(weight))
        )

    def _require_counted_binders(self) -> None:
        """Unlimited objects bind nothing, so a variable needs a counted object in one of its terms."""
        for name in self.shape.named:
            goals = [goal for goal in self.shape.irregular if Name(name) in goal.fields]
            is_index = any(part.index == name for part in self.rule.ranges)
            if is_index or name in self.shape.always_bound or not all(goal.maybe_endless for goal in goals):
                continue
            bound = Label(f"{name} is bound")
            self.call(arithmetic.is_value, self.scope.variables[name], otherwise=bound)
            for flag in filter(None, map(self.counted.get, goals)):
                self.call(searching.same, flag, 0, otherwise=bound)
            self.jump(self.fail)
            self.place(bound)

    def note_problem(self, value: Operand) -> None:
        self.problem = self.call(arithmetic.first_problem, self.problem, value)

    def _try(self, check: Check) -> None:
        if check.field is None and self.names.constant(check.expression, self.scope.variables) == 1.0:
            return
        test = self.test(check)
        if check.order > self._last_of_guard:  # `a and b` fails if a does, whatever b is
            test = (
                self.call(arithmetic.unless_failed, self._guard_problem, test)
                if self._last_of_guard >= 0
                else test
            )
            self._guard_problem, self._last_of_guard = (
                self.call(arithmetic.first_problem, 0, test),
                check.order,
            )
        self.require(test, self.fail)
        self.note_problem(test)

    def _forbid(self, with_loops: bool) -> None:
        for inhibition in list(self._inhibitions) if HOME in self.scope.cells else ():
            if all(
                self.is_ready(one) and (with_loops or not self.names.has_loop(one))
                for one in inhibition.inputs
            ):
                self._inhibitions.remove(inhibition)
                for value in inhibitors.forbid_together(self, inhibition):
                    self.note_problem(value)

    def _is_tame(self, name: str) -> bool:
        for part in self.rule.ranges:
            # An index that a field has bound may be anything, until it is held to its range.
            is_in_range = part.index == name and (
                part not in self._ranges or name not in self.scope.variables
            )
            ends = (size_bound(self, end, self._is_tame) for end in (part.low, part.high))
            if is_in_range and max(ends) <= LARGEST_TAME:
                return True
        binders = [(goal.kind, goal.fields) for goal in self.shape.anchors]
        binders += self.shape.label_kinds
        return any(
            self.catalogue.is_tame(self.shape, kind, fields.index(Name(name)))
            for kind, fields in binders
            if Name(name) in fields
        )

    def _work_out_a_variable(self) -> bool:
        for check in self.checks:
            if check.field is not None and (found := solution(self, check.expression, self._is_tame)):
                solve(self, found, check.field, self.fail)
                return True
            for unknown, known in check.equated_sides():
                is_looked_up = isinstance(unknown, Name) and unknown.name in self.shape.always_bound
                if (
                    is_looked_up
                    and self.is_variable(unknown)
                    and self.is_ready(known)
                    and not self.names.has_loop(known)
                ):
                    assert isinstance(unknown, Name)
                    value = self.call(vectors.comparable, self.value(known))
                    self.call(arithmetic.is_value, value, otherwise=self.fail)
                    self.scope.variables[unknown.name], value.name = value, unknown.name
                    return True
        return False

    def _can_bound(self, part: Range) -> bool:
        """Whether the indices that its ends use are known to be within their own ranges."""
        earlier = self.names.free(part.low, self.scope.variables) | self.names.free(
            part.high, self.scope.variables
        )
        return not any(other.index in earlier for other in self._ranges[: self._ranges.index(part)])

    def _check_what_is_ready(self) -> None:
        while True:
            for part in list(self._ranges):
                if part.index in self.scope.variables and self._can_bound(part):
                    self._ranges.remove(part)
                    self.length(part)
                    ends = self.value(part.low), self.value(part.high)
                    self.call(
                        arithmetic.is_within, self.scope.variables[part.index], *ends, otherwise=self.fail
                    )
            for check in list(self.checks):
                if self.is_ready(check.expression) and not self.names.has_loop(check.expression):
                    self.checks.remove(check)
                    self._try(check)
            if not self._work_out_a_variable():
                break
        self._forbid(with_loops=False)

    def unknown_fields(self, fields: tuple[Expression, ...]) -> list[Expression]:
        return [field for field in fields if not isinstance(field, Wildcard) and not self.is_ready(field)]

    def is_keyed(self, fields: tuple[Expression, ...]) -> bool:
        return any(self.names.free(field) and self.is_ready(field) for field in fields)

    def _rank_of_goal(self, goal: Goal) -> Rank | None:
        if goal.side not in self.scope.cells:
            return None
        if not goal.is_plain and slots.is_ready_to_fill(self, goal):
            is_last = goal.unnamed and self.shared_promoters
            return None if is_last else Rank.SLOTS if goal.each else Rank.KEYED
        if not goal.is_plain and not (
            goal.unnamed and goal.count and not goal.maybe_endless and self._binds(goal)
        ):
            return None
        if not self.unknown_fields(goal.fields):
            return Rank.KNOWN
        return (
            Rank.KEYED
            if self.is_keyed(goal.fields)
            else Rank.ANY_CHANNEL
            if goal.side == WORLD
            else Rank.UNKEYED
        )

    def _rank_of_cell(self, side: int) -> Rank | None:
        fields, upper = self.shape.labels[side].fields, self.shape.sides[side].upper
        if self.rule.relatives and upper not in self.scope.cells:
            return None
        if fields and not self.unknown_fields(fields):
            return Rank.KNOWN_CELL
        return Rank.KEYED_CELL if not fields or self.is_keyed(fields) else Rank.ANY_CELL

    def _rank_of_range(self, part: Range) -> Rank | None:
        """An index is tried early only if that makes a key, and nothing could bind it."""
        labels = [label for side, label in enumerate(self.shape.labels) if side not in self.scope.cells]
        fields = [field for goal in self.open if goal.is_plain for field in goal.fields]
        fields += [field for label in labels for field in label.fields]
        is_used = any(part.index in self.names.free(field) for field in fields)
        if (
            part.index in self.scope.variables
            or not is_used
            or Name(part.index) in fields
            or not self._can_bound(part)
        ):
            return None
        low, high = (self.names.constant(end, self.scope.variables) for end in (part.low, part.high))
        is_short = isinstance(low, float) and isinstance(high, float) and high - low < SHORT_RANGE
        return Rank.SHORT_RANGE if is_short else Rank.UNKEYED_RANGE

    def _options(self) -> list[tuple[Rank, Step]]:
        # A goal that needs an older row fails most often.
        # The terms of an `each` stay in their order, as the first to mention a slot binds it.
        goals = sorted(
            self.open,
            key=lambda goal: (
                goal not in self.shape.anchors[: self.shape.anchors.index(self.anchor)],
                not goal.each and len(self.unknown_fields(goal.fields)),
                not goal.is_plain,
            ),
        )
        options: list[tuple[Rank | None, Step]] = [(self._rank_of_goal(goal), goal) for goal in goals]
        options += [
            (self._rank_of_cell(s), s) for s in range(len(self.shape.labels)) if s not in self.scope.cells
        ]
        options += [(self._rank_of_range(part), part) for part in self._ranges]
        return [(rank, step) for rank, step in options if rank is not None]

    def _advance(self) -> bool:
        """False when all has been found."""
        options = self._options()
        if not options:
            return self._bind_somehow()
        rank, step = min(options, key=lambda option: option[0])
        if rank in (Rank.UNKEYED, Rank.UNKEYED_RANGE):
            whole = [one for its_rank, one in options if its_rank in (Rank.UNKEYED, Rank.UNKEYED_RANGE)]
            if self.preferred is not None and self.preferred in whole:
                step = self.preferred
            elif self.preferred is None:
                step = self.first_to_read([step, *whole])
                self.consider_rivals(step, [one for one in whole if one is not step])
        if isinstance(step, int):
            self.choose_cell(step)
        elif isinstance(step, Range):
            self._go_through(step)
        elif step.is_plain:
            self._find_plain(step)
        elif slots.is_ready_to_fill(self, step):
            self._fill(step)
        else:
            self._project(step)
        return True

    def _go_through(self, part: Range) -> None:
        self._ranges.remove(part)
        self.choose_index(part)

    def _find_plain(self, goal: Goal) -> None:
        keys = self.keys(goal.fields)
        if len(keys) < len(goal.fields):
            row = self.choose_row(goal, keys, False)
        else:
            self.require_older_rows(goal)
            row, _ = self.look_up(goal, keys, literal(1), self.fail)
            self.require_usable(goal, row, self.fail)
        self.bind_row(goal, keys, row)
        self.add_row(goal, row, self.bag(goal))

    def require_older_rows(self, goal: Goal) -> None:
        self.require(self.bag(goal), self.fail)
        if limit := self.stamp_limit(goal):
            self.call(searching.may_have_older, self.bag(goal), limit, otherwise=self.fail)

    def require_usable(self, goal: Goal, row: Operand, otherwise: Label) -> None:
        self.require_copies(row, self.amount(goal.term), otherwise)
        if limit := self.stamp_limit(goal):
            self.call(searching.is_older, row, limit, otherwise=otherwise)

    def _fill(self, goal: Goal) -> None:
        self.open.remove(goal)
        if takes := slots.fill(self, goal, goal.use is Use.TAKE or self.shared_promoters):
            self.lists[goal] = takes

    def _binds(self, goal: Goal) -> set[str]:
        """The named variables that a row for it could give a value."""
        indices = {part.index for part in goal.each.ranges} if goal.each else set()
        unbound = self.names.bare(goal.fields) - self.scope.variables.keys() - goal.unnamed - indices
        return set() if goal in self._projected else unbound

    def _project(self, goal: Goal) -> dict[str, Operand]:
        """Bind variables from a term that is not plain, once for each way. It is matched in full later."""
        wanted, keys = self._binds(goal), self.known_keys(goal)
        self._projected.add(goal)
        self.wait_for(goal, keys)
        fields = [one if isinstance(one, Name) and one.name in wanted else Wildcard() for one in goal.fields]
        row = self.choose_row(replace(goal, term=Counted(Pattern(goal.kind[1], tuple(fields)))), keys, True)
        self.bind(fields, keys, self.fields_of(goal, row))
        return {name: self.scope.variables[name] for name in sorted(wanted)}

    def _is_present(self, goal: Goal) -> Operand | None:
        """Whether an instance needs any row for it; None if so, or if that cannot be told yet."""
        size = Counted(Pattern(""), goal.term.count)
        if (goal.count and not goal.each) or not self.is_ready(
            replace(goal.each, terms=(size,)) if goal.each else size
        ):
            return None
        present, settled = self.assign(self.register(), 0), Label("settled")
        with self.loops(goal.each.ranges if goal.each else (), may_leave=True) as next_slot:
            self.require(self.amount(goal.term), next_slot)
            self.assign(present, 1)
            self.jump(settled)
        self.place(settled)
        return present

    def _project_if_present(self, goal: Goal) -> None:
        """A term whose count comes to 0 binds nothing. Each variable goes by the first term that is there."""
        present, outer = self._is_present(goal), self.fail
        values = {
            name: self.assign(
                self.register(name=name), self._tentative.get(name) or self.no_value(goal.term.span)
            )
            for name in sorted(self._binds(goal))
        }
        absent, again, joined = Label("absent"), Label("next if present"), Label("bound")
        if present:
            self.require(present, absent)
        with self.branch(), self.checking_at_once(again):
            self.may_skip = present is not None
            for name, value in self._project(goal).items():
                if name in self._tentative:
                    earlier = self.call(arithmetic.either, self._tentative[name], value)
                    self.call(searching.same, earlier, value, otherwise=self.fail)
                self.assign(values[name], value)
            self.may_skip = False
        self.jump(joined)
        self.place(again)
        if present:
            self.require(present, outer)
        self.jump(self.fail)
        self.place(absent)
        self.place(joined)
        self.fail = again
        self._tentative.update(values)

    may_skip = False
    """While a choice is being written that some instances do not make."""

    def _bind_somehow(self) -> bool:
        """No plain term is left to bind what is missing: try every index, or look at a less plain term."""
        for part in self._ranges:
            if part.index not in self.scope.variables:
                self._go_through(part)
                return True
        binders = [goal for goal in self.open if self._binds(goal)]
        binders = [goal for goal in binders if not goal.endless] or binders
        if binders:
            sized = [goal for goal in binders if goal.term.count is None or self.is_ready(goal.term.count)]
            self._project_if_present((sized or binders)[0])
        for name in list(self._tentative):
            if not any(name in self._binds(goal) for goal in self.open if not goal.endless):
                self.scope.variables[name] = self._tentative.pop(name)
        if binders:
            return True
        unnamed = {name for goal in self.open for name in goal.unnamed}
        known = {*self.scope.variables, *self.scope.wide, *unnamed}
        missing = [name for name in (*self.rule.variables, *self.rule.wide_variables) if name not in known]
        self.scope.variables.update(
            {name: self.no_value(None) for name in missing}
        )  # only absent terms have them
        return bool(missing)
