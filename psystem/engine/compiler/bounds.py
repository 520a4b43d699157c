"""Interval arithmetic: the least and the greatest value of an expression whose variables are not yet picked.

Rounding keeps order, so the bounds hold in floating point too. Poison stands for a bound that is not known.
"""

from functools import reduce

from psystem.engine.compiler.expressions import FUNCTIONS, OPERATORS, TRUTHS, Expressions
from psystem.engine.compiler.plan import Operand, Operation
from psystem.engine.compiler.writer import number
from psystem.engine.kernel.tissue import arithmetic
from psystem.model.syntax import Binary, Call, Conditional, Expression, Name, Unary

Interval = tuple[Operand, Operand]
RISING = {"floor", "ceil", "sqrt", "exp", "log", "log2"}


class Bounds:
    def __init__(self, code: Expressions) -> None:
        self.code = code
        self.known: dict[str, Interval] = {}
        """For variables and indices. An index is otherwise bounded by its range."""

    def _apply(self, operation: Operation, *operands: Operand) -> Operand:
        return self.code.once(operation, *operands, site=None)

    def _hull(self, values: list[Operand]) -> Interval:
        low, high = (
            reduce(lambda left, right: self._apply(pick, left, right), values)
            for pick in (arithmetic.minimum, arithmetic.maximum)
        )
        return low, high

    def _corners(self, operator: str, left: Interval, right: Interval, must_be_positive: Operand) -> Interval:
        """For an operator that is monotone in each operand, provided that this value is not negative."""
        failed = self.code.call(arithmetic.first_problem, 0, self._apply(arithmetic.sqrt, must_be_positive))
        low, high = self._hull([self._apply(OPERATORS[operator], x, y) for x in left for y in right])
        return self.code.call(arithmetic.unless_failed, failed, low), self.code.call(
            arithmetic.unless_failed, failed, high
        )

    def of(self, node: Expression) -> Interval:
        code, ranges = self.code, {part.index: part for part in self.code.rule.ranges}
        if code.is_ready(node) and not code.names.has_loop(node):
            return code.value(node), code.value(node)
        match node:
            case Name(name) if name in self.known:
                return self.known[name]
            case Name(name) if name in code.names.lets:
                return self.of(code.names.lets[name])
            case Name(name) if name in ranges:
                return self.of(ranges[name].low)[0], self.of(ranges[name].high)[1]
            case Binary(operator) | Unary(operator) if operator in TRUTHS:
                return number(0), number(1)
            case Unary(_, operand):
                return self._corners("-", (number(0), number(0)), self.of(operand), number(0))
            case Binary("+" | "-" | "*" as operator, left, right):
                return self._corners(operator, self.of(left), self.of(right), number(0))
            case Binary("/" | "//" as operator, left, right):
                divisor = self.of(right)
                return self._corners(
                    operator, self.of(left), divisor, self._apply(arithmetic.multiply, *divisor)
                )
            case Binary("**", left, right):
                base = self.of(left)
                return self._corners("**", base, self.of(right), base[0])
            case Binary("%", _, right):
                return self._hull([number(0), *self.of(right)])
            case Conditional(_, then, otherwise):
                return self._hull([*self.of(then), *self.of(otherwise)])
            case Call("abs", (operand,)):
                return number(0), self._hull(
                    [self._apply(arithmetic.absolute, end) for end in self.of(operand)]
                )[1]
            case Call(function, arguments) if function in RISING | {"min", "max"}:
                lows, highs = zip(*map(self.of, arguments), strict=True)
                if function in RISING:
                    return self._apply(FUNCTIONS[function], lows[0]), self._apply(
                        FUNCTIONS[function], highs[0]
                    )
                end = int(function == "max")
                return self._hull(list(lows))[end], self._hull(list(highs))[end]
        unknown = code.no_value(None)
        return unknown, unknown
