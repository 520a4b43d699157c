"""A running program's variables, and the values of its expressions."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from psystem.errors import LimitError, ModelError, Span
from psystem.language.plingua.arithmetic import OPERATIONS, apply, as_held
from psystem.language.plingua.symbolic import Symbolic, Value, combine, constant
from psystem.language.plingua.tree import Constant, Expression, Invocation, Loop, Operation, Variable
from psystem.limits import Limits
from psystem.text.wording import nearest, shortened

STATEMENT_COST = 10
"""Running a statement takes about as long as this many values of a rule file's range."""
STATEMENT_LENGTH = 100
LONGEST_TEXT = 1000
CONSTANTS: dict[int, dict[str, Value]] = {4: {}, 5: {"e": math.e, "pi": math.pi, "PI": math.pi}}


class Memory:
    def __init__(
        self,
        version: int,
        given: Mapping[str, Constant],
        limits: Limits,
        span: Span,
        call: Callable[[Invocation], Constant],
    ) -> None:
        self.version, self.given, self.call = version, given, call
        self.globals: dict[str, Value] = {}
        self.locals = self.globals
        self.params: dict[str, Constant] = {}
        """The values that were given and used, and those that could have been given."""
        self.span = span
        """The statement that is running."""
        self._most_statements = self._statements_left = limits.expansion // STATEMENT_COST

    def error(self, message: str, at: int, hint: str | None = None) -> ModelError:
        return ModelError(message, Span(self.span.source, at, at + 1), hint)

    def start(self, span: Span) -> None:
        """Begin a statement. A long one counts as several."""
        self.span = span
        self.spend(1 + (span.end - span.start) // STATEMENT_LENGTH)

    def spend(self, statements: int) -> None:
        self._statements_left -= statements
        if self._statements_left < 0:
            message = f"loading this file runs more than {self._most_statements:,} statements"
            hint = f"Use smaller ranges, or lift --max-expansion: a statement counts as {STATEMENT_COST}."
            raise LimitError(message, self.span, hint)

    def key(self, variable: Variable) -> str:
        if not variable.indices:
            return variable.name
        return f"{variable.name}{{{','.join([str(self.constant(index)) for index in variable.indices])}}}"

    def knows(self, key: str) -> bool:
        return key in self.locals or key in self.globals or key in self.given

    def assign(self, key: str, value: Constant) -> None:
        """In version 4 a module can only hide a global; in version 5 it changes it."""
        changes_global = self.version == 5 and key not in self.locals and key in self.globals
        (self.globals if changes_global else self.locals)[key] = value

    @contextmanager
    def hiding(self, names: list[str]) -> Iterator[None]:
        """The names are free for indices, and afterwards mean what they did before."""
        scope = self.locals
        before = {name: scope[name] for name in names if name in scope}
        try:
            yield
        finally:
            for name in names:
                scope.pop(name, None)
            scope.update(before)

    def constant(self, expression: Expression) -> Constant:
        return constant(self.value(expression))

    def number(self, expression: Expression) -> int | float | Symbolic:
        value = self.value(expression)
        if isinstance(value, str):
            raise ModelError(f'this needs a number, not the text "{shortened(value)}"', self.span)
        return value

    def value(self, expression: Expression) -> Value:
        if type(expression) is int and expression < 2**53:
            return expression
        if isinstance(expression, Variable):
            return self.look_up(self.key(expression), expression.at)
        if isinstance(expression, Operation):
            operator, operands, at = expression
            if operator in ("&&", "||"):
                return int((all if operator == "&&" else any)(map(self.constant, operands)))
            return self.operate(operator, [self.value(operand) for operand in operands], at)
        if isinstance(expression, Invocation):
            return self.call(expression)
        try:
            return expression if isinstance(expression, str) else as_held(self.version, expression)
        except OverflowError:
            raise ModelError("a number here is too large", self.span) from None

    def look_up(self, key: str, at: int) -> Value:
        if key in self.locals:
            return self.locals[key]
        if key in self.globals:
            return self.globals[key]
        if key in self.given:
            return self.params.setdefault(key, self.given[key])
        if key in CONSTANTS[self.version]:
            return CONSTANTS[self.version][key]
        hint = (
            f"{nearest(key, [*self.locals, *self.globals][:1000])}Set it with let, or with -p '{key}=VALUE'."
        )
        raise self.error(f"{key} has no value", at, hint)

    def operate(self, operator: str, operands: list[Value], at: int) -> Value:
        if (operator, len(operands)) not in OPERATIONS[self.version]:
            raise self.error(f"version {self.version} of P-Lingua has no {operator} here", at)
        if Symbolic in map(type, operands):
            return combine(self.version, operator, operands)
        try:
            result = apply(self.version, operator, operands)  # type: ignore[arg-type]
        except (ArithmeticError, TypeError, ValueError) as error:
            shown = " and ".join(_shown(operand) for operand in operands)
            problem = "is too large" if isinstance(error, OverflowError) else "is not defined"
            raise self.error(f"{operator} {problem} for {shown}", at) from None
        if isinstance(result, str) and len(result) > LONGEST_TEXT:
            raise self.error(f"this text is longer than {LONGEST_TEXT:,} characters", at)
        return result

    def ends(self, loop: Loop) -> tuple[Value, Value]:
        """The first value of the index, and a number that it does not pass."""
        ends = []
        for end, shift in ((loop.low, int(loop.open_low)), (loop.high, -loop.open_high)):
            value: Value = self.number(end)
            if isinstance(value, float) and self.version == 5:
                value = int(value)
            ends.append(self.operate("+", [value, shift], self.span.start) if shift else value)
        low, high = ends
        return low, math.floor(high) if isinstance(high, float) and not isinstance(low, float) else high

    def values(self, low: Value, high: Value, statements: int = 1) -> Iterator[Constant]:
        """Each value counts as that many statements."""
        first, last = constant(low), constant(high)
        assert not isinstance(first, str) and not isinstance(last, str)
        count = max(math.floor(last - first) + 1, 0)
        if count * statements > self._statements_left:
            self.spend(count * statements)
        for step in range(count):
            self.spend(statements)
            yield first + step


def _shown(value: Value) -> str:
    return f"{value:.15g}" if isinstance(value, int | float) else shortened(repr(value))
