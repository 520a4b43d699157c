"""Write the instructions that match single terms, and the checks that wait for their variables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psystem.engine.compiler.expressions import Expressions
from psystem.engine.compiler.goals import WORLD, Goal, Use
from psystem.engine.compiler.names import conjuncts
from psystem.engine.compiler.solving import Solution, solution, solve
from psystem.engine.instructions import Op, Scan
from psystem.engine.layout import HASHED_FIELDS, Kind, Row, Rule, Top
from psystem.errors import Span
from psystem.model.syntax import Binary, Expression, Name, Number, Range, Wildcard


class Check(NamedTuple):
    """A condition; or, with `field`, an expression that must equal the value matched there."""

    expression: Expression
    field: int | None = None


class Scanner:
    """`fail` is where to go when the match so far leads nowhere."""

    def __init__(self, code: Expressions, record: int, fail: int, looking: bool) -> None:
        self.code, self.image, self.names, self.rule = code, code.image, code.names, code.names.rule
        self.record, self.fail, self.looking = record, fail, looking
        self.indices = {part.index for part in self.rule.ranges}
        self.pending: list[Check | Range] = []
        for part in self.rule.ranges:
            self.pending += [part, *map(Check, conjuncts(part.condition))]
        self.pending += map(Check, conjuncts(self.rule.guard))
        self.unsure: list[tuple[Span | None, int]] = []
        """Conditions that were tried early, and may have been poison."""
        self._last_prune = 0

    def cell(self, side: int) -> int:
        return self.image.holding(Top.WORLD) if side == WORLD else self.record + Rule.HOME + side

    def variable(self, name: str) -> int:
        if name in self.rule.variables:
            return self.record + Rule.VARIABLES + self.rule.variables.index(name)
        return self.image.reserve()

    def is_variable(self, field: Expression) -> bool:
        return isinstance(field, Name) and field.name not in self.names.lets and not self.code.is_ready(field)

    def scan_goal(self, op: int, goal: Goal, amount: int | None = None) -> int:
        free = goal.use is Use.TAKE and not self.looking
        pool = Top.POOL if free else self.image.holding(Row.COUNT)
        amount = self.code.amount(goal.term) if amount is None else amount
        # Unlimited objects bind no variables.
        counted_only = goal.maybe_endless and goal.use is not Use.INHIBIT and self.binds_variables(goal)
        scan = self.scan(op, goal.term.span, goal.fields, self.cell(goal.side), goal.kind, amount, pool)
        self.image.words[scan + Scan.COUNTED_ONLY] = int(counted_only)
        return scan

    def binds_variables(self, goal: Goal) -> bool:
        unknown = self.names.free(goal.term.pattern, self.code.bound) - self.code.bound.keys()
        return bool(unknown - self.code.wide.keys() - self.indices)

    def scan(
        self,
        op: int,
        span: Span | None,
        fields: Sequence[Expression | int],
        cell: int,
        kind: int = 0,
        amount: int = 0,
        pool: int = 0,
    ) -> int:
        """A field given as a register just receives the value found."""
        keys: list[int] = []
        bindings: list[int] = []
        fresh: dict[str, int] = {}
        key_fields = 0
        for position, field in enumerate(fields):
            if isinstance(field, Wildcard):
                continue
            if isinstance(field, int):
                register = field
            elif self.code.is_ready(field):
                keys += Row.FIELDS + position, self.code.key(field)
                key_fields |= 1 << position if position < HASHED_FIELDS else 0
                continue
            elif isinstance(field, Name) and self.is_variable(field) and field.name not in fresh:
                register = fresh[field.name] = self.variable(field.name)
            else:
                register = self.image.reserve()
                self.pending.insert(0, Check(field, register))
            bindings += Row.FIELDS + position, register
        words = [0] * Scan.PAIRS
        words[Scan.OP], words[Scan.RESUME] = op, Op.NEXT_ROW if op == Op.SCAN else Op.DONE
        words[Scan.FAIL], words[Scan.CELL], words[Scan.KIND] = self.fail, cell, kind
        words[Scan.SLOT] = self.image.words[kind + Kind.SLOT]
        words[Scan.AMOUNT], words[Scan.POOL], words[Scan.KEY_FIELDS] = amount, pool, key_fields
        words[Scan.KEYS_END] = self.image.here + Scan.PAIRS + len(keys)
        words[Scan.END] = words[Scan.KEYS_END] + len(bindings)
        scan = self.code.emit(span, *words, *keys, *bindings)
        self.code.bound.update(fresh)
        if op == Op.SCAN and (bindings or len(keys) < 2 * len(fields)):  # else there is no second match
            self.fail = scan + Scan.RESUME
        return scan

    def check_what_is_ready(self) -> None:
        while self.indices and (
            index := next((s for s in self.solutions() if s[0].name in self.indices), None)
        ):
            solve(self.code, *index, self.variable(index[0].name))
        waiting = []
        for check in self.pending:
            if isinstance(check, Range):
                if (
                    check.index in self.code.bound
                    and self.code.is_ready(check.low)
                    and self.code.is_ready(check.high)
                ):
                    low, high = self.code.value(check.low), self.code.value(check.high)
                    self.code.emit(check.span, Op.WITHIN, self.fail, self.code.bound[check.index], low, high)
                    continue
            elif self.code.is_ready(check.expression) and not self.code.has_loop(check.expression):
                self._try_early(check)
                continue
            waiting.append(check)
        self.pending = waiting

    def _test(self, check: Check) -> int:
        value = self.code.value(check.expression)
        return value if check.field is None else self.code.operation(None, Op.EQUAL, check.field, value)

    def _try_early(self, check: Check) -> None:
        condition = check.expression
        if check.field is None and self.names.constant(condition, self.code.bound) == 1.0:
            return
        test = self._test(check)
        self._last_prune = self.code.emit(condition.span, Op.PRUNE, self.fail, test)
        plain = (
            isinstance(condition, Binary)
            and condition.operator in ("==", "!=")
            and all(
                isinstance(side, Number) or (isinstance(side, Name) and side.name not in self.names.lets)
                for side in (condition.left, condition.right)
            )
        )
        if not plain:
            self.unsure.append((condition.span, test))

    def check_the_rest(self) -> None:
        """Everything else has matched, so now a condition that fails to evaluate is an error."""
        words = self.image.words
        if (
            len(self.unsure) == 1
            and self._last_prune + 3 == self.image.here
            and words[-1] == self.unsure[0][1]
        ):
            words[self._last_prune] = Op.BRANCH
            self.unsure = []
        for span, test in self.unsure:
            self.code.emit(span, Op.BRANCH, self.fail, test)
        for check in self.pending:
            assert isinstance(check, Check)
            self.code.emit(check.expression.span, Op.BRANCH, self.fail, self._test(check))
        self.unsure, self.pending = [], []

    def solutions(self) -> Iterator[tuple[Solution, int]]:
        """The names that could be worked out from fields already matched, each with its field's register."""
        for check in self.pending:
            if isinstance(check, Check) and check.field and (found := solution(self.code, check.expression)):
                yield found, check.field
