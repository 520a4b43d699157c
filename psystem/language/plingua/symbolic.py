"""Arithmetic on indices that have no value yet, so that a family of rules can stay one rule.

Only what means exactly the same in P-Lingua and in a rule file is kept. Anything else asks for a value.
"""

from typing import NamedTuple

from psystem.language.plingua.tree import Constant
from psystem.model.syntax import Binary, Expression, Number, Unary
from psystem.model.terms import MAX_COMPUTED_COUNT

MOST_OPERATIONS = 20


class Symbolic(NamedTuple):
    """The whole number `core + offset`, which lies between `low` and `high`."""

    core: Expression
    offset: int
    low: int
    high: int
    loops: frozenset[int]
    """The positions, among the enclosing ranges, of the indices that it depends on."""
    operations: int = 0


Value = Constant | Symbolic


class NeedsValue(Exception):
    """The range at `position` has to be written out."""

    def __init__(self, *values: Value) -> None:
        self.position = min(loops_of(*values))


def constant(value: Value) -> Constant:
    if isinstance(value, Symbolic):
        raise NeedsValue(value)
    return value


def loops_of(*values: Value) -> frozenset[int]:
    return frozenset().union(*(value.loops for value in values if isinstance(value, Symbolic)))


def bounds(value: int | Symbolic) -> tuple[int, int]:
    return (value.low, value.high) if isinstance(value, Symbolic) else (value, value)


def node(value: float | Symbolic) -> Expression:
    if not isinstance(value, Symbolic):
        return Number(value) if value >= 0 else Unary("-", Number(-value))
    if not value.offset:
        return value.core
    return Binary("+" if value.offset > 0 else "-", value.core, Number(abs(value.offset)))


def combine(version: int, operator: str, operands: list[Value]) -> Symbolic:
    """The operation on operands of which one at least is symbolic."""
    if operator == "-" and len(operands) == 1:
        operands = [0, *operands]
    match operands:
        case [int() | Symbolic() as left, int() | Symbolic() as right]:
            operator = {(4, "^"): "**", (5, "/"): "//"}.get((version, operator), operator)
            if extremes := _extremes(operator, *bounds(left), *bounds(right)):
                result = _joined(operator, left, right, min(extremes), max(extremes))
                largest = max(map(abs, [*extremes, *bounds(left), *bounds(right)])) + abs(result.offset)
                if largest < MAX_COMPUTED_COUNT and result.operations <= MOST_OPERATIONS:
                    return result
    raise NeedsValue(*operands)


def _extremes(operator: str, a: int, b: int, c: int, d: int) -> list[int]:
    """Numbers that enclose the result for operands in a..b and c..d; none if the meanings could differ."""
    match operator:
        case "+":
            return [a + c, b + d]
        case "-":
            return [a - d, b - c]
        case "*":
            return [a * c, a * d, b * c, b * d]
        case "%" if a >= 0 and c > 0:
            return [0, d - 1]
        case "//" if a >= 0 and c > 0:
            return [a // d, b // c]
        case "**" if a > 0 and c >= 0 and d < 64:
            return [a**c, b**d]
    return []


def _joined(operator: str, left: int | Symbolic, right: int | Symbolic, low: int, high: int) -> Symbolic:
    if operator == "+" and isinstance(left, int):
        left, right = right, left
    if operator in "+-" and isinstance(left, Symbolic) and isinstance(right, int):
        return left._replace(offset=left.offset + (right if operator == "+" else -right), low=low, high=high)
    operations = 1 + sum(side.operations for side in (left, right) if isinstance(side, Symbolic))
    core = (
        Unary("-", node(right)) if (operator, left) == ("-", 0) else Binary(operator, node(left), node(right))
    )
    return Symbolic(core, 0, low, high, loops_of(left, right), operations)
