"""Order the search for a rule's instances: from a seed outwards, the best-known goal first."""

from typing import NamedTuple

from psystem.engine.compiler.binding import bind_somehow
from psystem.engine.compiler.goals import HOME, OTHER, WORLD, Goal, Use, is_environment, may_overlap
from psystem.engine.compiler.kinds import Kinds
from psystem.engine.compiler.scanning import Scanner
from psystem.engine.compiler.solving import solve
from psystem.engine.compiler.wide import fill_slots, is_ready_to_fill
from psystem.engine.instructions import Booking, Op, Scan
from psystem.engine.layout import HASHED_FIELDS, LARGEST_WHOLE, Kind, Memo, Row
from psystem.model.syntax import Expression, Name

Cost = tuple[int, int]
"""A rank, then the number of unknown fields. A cell ranks just after an object that is as well known."""

KNOWN, KEYED, SHARED_LABEL, UNKEYED, ANY_CHANNEL, WIDE = 0, 2, 3, 4, 6, 7
MOST_ALTERNATIVES = 3


class Variant(NamedTuple):
    """A second plan from the same seed, which the main one starts afresh if its own order does not suit."""

    preferred: Goal | None = None
    """What to try first when some bag must be read whole."""


class Matcher:
    def __init__(self, scanner: Scanner, kinds: Kinds, goals: list[Goal], variant: Variant | None) -> None:
        self.scanner, self.kinds, self.goals = scanner, kinds, goals
        self.code, self.image, self.names, self.rule = (
            scanner.code,
            scanner.image,
            scanner.names,
            scanner.rule,
        )
        self.open = [goal for goal in goals if goal.use is not Use.INHIBIT]
        self.unknown_cells = [
            side for side, label in enumerate(self.rule.labels) if not is_environment(label.head)
        ]
        self.home_fail = scanner.fail
        self.code.home_known = HOME not in self.unknown_cells
        self.variant = variant
        self.alternatives: list[tuple[int, Variant]] = []
        """The variants that a main plan may turn to, each with the word that must point to its code."""
        self.scans: dict[Goal, int] = {}
        self.slots: dict[Goal, int] = {}

    def start_from(self, goal: Goal) -> None:
        """The seed is a row for this goal: one that came or, for an inhibitor, one that went."""
        if goal.is_plain and goal.use is not Use.INHIBIT:
            self.scans[goal] = self.scanner.scan_goal(Op.SEED, goal)
            self.open.remove(goal)
            self.read_label(goal.side)
            return
        outline = goal.outline(self.names, self._always_bound())
        if goal.use is Use.INHIBIT and goal.count is not None:
            self.image.emit(Op.DEPARTED, self.image.holding(goal.count))
        self.scanner.scan_goal(Op.SEED, outline, amount=self.image.holding(0))
        if goal.each and not self.variant:  # all its slots may be new at once
            key = [self.scanner.cell(goal.side), *self.code.bound.values()]
            key += [check.field for check in self.scanner.pending if getattr(check, "field", None)]  # type: ignore[union-attr,misc]
            self.image.emit(Op.ONCE, self.image.reserve(Memo.LENGTH), len(key), self.code.adjacent(key))
        self.read_label(goal.side)

    def _always_bound(self) -> set[str]:
        """The variables that have a value in every instance."""
        binders = [goal.fields for goal in self.open if goal.is_plain]
        binders += [label.fields for label in self.rule.labels]
        bare = {field.name for fields in binders for field in fields if isinstance(field, Name)}
        return bare | self.scanner.indices

    def start_from_cell(self, side: int) -> None:
        nothing = self.image.holding(0)
        self.scanner.scan(
            Op.SEED, None, (), self.scanner.cell(side), 0, nothing, self.image.holding(Row.COUNT)
        )
        self.read_label(side)

    def read_label(self, side: int) -> None:
        if side in self.unknown_cells:
            label = self.rule.labels[side]
            if label.fields:
                self.scanner.scan(Op.LABEL, label.span, label.fields, self.scanner.cell(side))
            self._found_cell(side)

    def _found_cell(self, side: int) -> None:
        self.unknown_cells.remove(side)
        if side == HOME:
            self.home_fail, self.code.home_known = self.scanner.fail, True
        if not self.unknown_cells and self.rule.other and self.rule.other.head == self.rule.home.head:
            differ = self.code.operation(None, Op.UNEQUAL, self.scanner.cell(HOME), self.scanner.cell(OTHER))
            self.image.emit(Op.PRUNE, self.scanner.fail, differ)

    def finish(self) -> None:
        """Find all that is left. What follows runs once for each instance."""
        self.scanner.check_what_is_ready()
        while self.open or self.unknown_cells or not self.scanner.indices <= self.code.bound.keys():
            if self.variant or self.scanner.looking or not self._guess_variable():
                self._advance()
            self.scanner.check_what_is_ready()
        self._require_enough(Use.PROMOTE)
        if self.scanner.looking:
            self._require_enough(Use.TAKE)
        for goal in self.goals:
            if goal.use is Use.INHIBIT:
                self._forbid(goal)
        self.scanner.check_the_rest()

    def _guess_variable(self) -> bool:
        """Bind a variable from a field that depends on it, for as long as it can only be a whole number."""
        for found, field in self.scanner.solutions():
            binders = [
                (goal.kind, goal.fields) for goal in self.open if goal.is_plain and not goal.maybe_endless
            ]
            labels = [self.rule.labels[side] for side in self.unknown_cells]
            binders += [(self.kinds.label(label.head), label.fields) for label in labels]
            for kind, fields in binders if found.by_small_constants else ():
                if Name(found.name) in fields[:HASHED_FIELDS]:
                    bit, register = 1 << fields.index(Name(found.name)), self.scanner.variable(found.name)
                    self.image.words[kind + Kind.WHOLE] |= bit
                    self.alternatives.append((self.image.emit(Op.UNLESS_WHOLE, 0, kind, bit) + 1, Variant()))
                    solve(self.code, found, field, register)
                    bounds = self.image.constant(-LARGEST_WHOLE), self.image.constant(LARGEST_WHOLE)
                    self.image.emit(Op.WITHIN, self.scanner.fail, register, *bounds)
                    return True
        return False

    def _cost(self, fields: tuple[Expression, ...]) -> Cost:
        unknown = [field for field in fields if not self.code.is_ready(field)]
        keyed = any(self.names.free(field) for field in fields if field not in unknown)
        return (KNOWN if not unknown else KEYED if keyed else UNKEYED), len(unknown)

    def _advance(self) -> None:
        reachable = [goal for goal in self.open if goal.side not in self.unknown_cells]
        options: list[tuple[Cost, Goal | int]] = []
        for goal in reachable:
            if goal.each:
                if is_ready_to_fill(self.scanner, goal):
                    options.append(((WIDE, 0), goal))
            elif goal.is_plain and not goal.maybe_endless:
                rank, unknown = self._cost(goal.fields)
                options.append(
                    ((ANY_CHANNEL if goal.side == WORLD and rank == UNKEYED else rank, unknown), goal)
                )
            elif self.code.is_ready(goal.term):
                options.append(((KNOWN, 0), goal))
        for side in self.unknown_cells:
            rank, unknown = self._cost(self.rule.labels[side].fields)
            options.append(((rank + 1 if self.rule.labels[side].fields else SHARED_LABEL, unknown), side))
        if not options:
            bind_somehow(self.scanner, reachable)
            return
        (rank, _), choice = min(options, key=lambda option: option[0])
        if rank == UNKEYED and isinstance(choice, Goal):
            unkeyed = [goal for cost, goal in options if cost[0] == UNKEYED and isinstance(goal, Goal)]
            if self.variant and self.variant.preferred in unkeyed:
                choice = self.variant.preferred
            elif not (self.variant or self.scanner.looking):
                self._offer_alternatives(choice, unkeyed)
        if isinstance(choice, int):
            self._find_cell(choice)
        elif choice.each:
            self.open.remove(choice)
            if takes := fill_slots(
                self.scanner, choice, choice.use is Use.TAKE or self._overlaps(choice.use)
            ):
                self.slots[choice] = takes
        else:
            self._find_object(choice)

    def _offer_alternatives(self, choice: Goal, unkeyed: list[Goal]) -> None:
        """Of terms that share a variable, read the small bag and look in the other. The run knows which."""
        for rival in unkeyed:
            shared = self.names.free(rival.term) & self.names.free(choice.term)
            if rival.kind != choice.kind and shared and len(self.alternatives) < MOST_ALTERNATIVES:
                bags = [
                    (self.scanner.cell(goal.side), self.image.words[goal.kind + Kind.SLOT])
                    for goal in (choice, rival)
                ]
                self.alternatives.append(
                    (self.image.emit(Op.PREFER, 0, *bags[0], *bags[1]) + 1, Variant(rival))
                )

    def _find_object(self, goal: Goal) -> None:
        self.open.remove(goal)
        if not (goal.endless and self.code.is_ready(goal.term)):
            self.scans[goal] = self.scanner.scan_goal(Op.SCAN, goal)

    def _find_cell(self, side: int) -> None:
        label, scanner = self.rule.labels[side], self.scanner
        amount, pool = self.image.holding(1), self.image.holding(Row.COUNT)
        fields = (*label.fields, scanner.cell(side))
        scanner.scan(
            Op.SCAN, label.span, fields, scanner.cell(WORLD), self.kinds.label(label.head), amount, pool
        )
        self._found_cell(side)

    def _forbid(self, goal: Goal) -> None:
        scanner = self.scanner
        outer = scanner.fail, scanner.pending, scanner.unsure
        scanner.pending, scanner.unsure = [], []
        with self.code.loops(goal.each.ranges) if goal.each else self.code.branch():
            amount = self.code.amount(goal.term)
            skips = [self.image.emit(Op.PRUNE, 0, amount) + 1] if goal.count is None else []
            if not goal.endless:
                scan = scanner.scan_goal(Op.SCAN, goal, amount)
                skips.append(scan + Scan.FAIL)
                scanner.fail = scan + Scan.RESUME
                scanner.check_the_rest()
            self.image.emit(Op.JUMP, outer[0])
            for skip in skips:
                self.image.words[skip] = self.image.here
        scanner.fail, scanner.pending, scanner.unsure = outer

    def _overlaps(self, use: Use) -> bool:
        return may_overlap([goal for goal in self.goals if goal.use is use])

    def _require_enough(self, use: Use) -> None:
        if self._overlaps(use):
            self.book(Op.ENOUGH, use)

    def book(self, op: int, use: Use) -> int:
        scans = [scan for goal, scan in self.scans.items() if goal.use is use]
        buffers = [buffer for goal, buffer in self.slots.items() if goal.use is use]
        words = [0] * Booking.SCANS
        words[Booking.OP], words[Booking.FAIL], words[Booking.HOME_FAIL] = (
            op,
            self.scanner.fail,
            self.home_fail,
        )
        words[Booking.RULE] = self.scanner.record
        words[Booking.OVERLAPS] = int(self._overlaps(use))
        words[Booking.SCANS_END] = self.image.here + Booking.SCANS + len(scans)
        words[Booking.END] = words[Booking.SCANS_END] + len(buffers)
        return self.code.emit(None, *words, *scans, *buffers)
