"""Work out `i` from a field matched by `i + 1` or `2 * i`, rather than try every value that it could have.

In floating point that is exact only for *tame* values: whole numbers of a moderate size. An index is tame if
its range is, and a variable for as long as some field that binds it has held nothing else.
"""

from collections.abc import Callable
from typing import NamedTuple

from psystem.engine.compiler.expressions import OPERATORS, Expressions
from psystem.engine.compiler.plan import Label, Operand
from psystem.engine.compiler.writer import number
from psystem.engine.kernel.codes import LARGEST_TAME
from psystem.engine.kernel.tissue import arithmetic
from psystem.model.syntax import Binary, Expression, Name, Unary

UNDO = {"+": "-", "-": "+", "*": "/", "/": "*"}
LARGEST_SCALE = 1024
IsTame = Callable[[str], bool]


class Undo(NamedTuple):
    operator: str
    operand: Expression
    operand_first: bool = False


class Solution(NamedTuple):
    name: str
    steps: list[Undo]


def size_bound(code: Expressions, expression: Expression, is_tame: IsTame) -> float:
    """Of the expression's absolute value, or infinity."""
    constant = code.names.constant(expression, code.scope.variables)
    if isinstance(constant, float):
        return abs(constant)
    match expression:
        case Name(name) if name in code.names.lets:
            return size_bound(code, code.names.lets[name], is_tame)
        case Name(name) if is_tame(name):
            return LARGEST_TAME
        case Unary("-", operand):
            return size_bound(code, operand, is_tame)
        case Binary("+" | "-", left, right):
            return size_bound(code, left, is_tame) + size_bound(code, right, is_tame)
        case Binary("*", left, right):
            return size_bound(code, left, is_tame) * size_bound(code, right, is_tame)
    return float("inf")


def _without_let(code: Expressions, expression: Expression) -> Expression:
    while isinstance(expression, Name) and expression.name in code.names.lets:
        expression = code.names.lets[expression.name]
    return expression


def solution(code: Expressions, expression: Expression, is_tame: IsTame) -> Solution | None:
    """How to get the one unknown name back from the expression's value."""
    steps, scale = [], 1.0
    while isinstance(expression := _without_let(code, expression), Binary) and expression.operator in UNDO:
        operator, known_first = expression.operator, code.is_ready(expression.left)
        known, rest = (expression.left, expression.right)[:: 1 if known_first else -1]
        if not code.is_ready(known) or (operator == "/" and known_first):
            return None
        size = size_bound(code, known, is_tame)
        if operator in "*/":
            if not size or code.names.constant(known, code.scope.variables) is None:
                return None
            scale *= max(size, 1 / size)
        if not (size <= LARGEST_SCALE * LARGEST_TAME / scale and scale <= LARGEST_SCALE):
            return None
        steps.append(
            Undo("-", known, True) if operator == "-" and known_first else Undo(UNDO[operator], known)
        )
        expression = rest
    if not isinstance(expression, Name) or code.is_ready(expression) or not is_tame(expression.name):
        return None
    return Solution(expression.name, steps)


def solve(code: Expressions, found: Solution, value: Operand, otherwise: Label) -> None:
    """Bind the name to the nearest whole number. The field must still be checked."""
    for operator, operand, operand_first in found.steps:
        operands = (value, code.value(operand))[:: -1 if operand_first else 1]
        value = code.once(OPERATORS[operator], *operands, site=None)
    nearest = code.once(arithmetic.floor, code.once(arithmetic.add, value, number(0.5), site=None), site=None)
    code.call(arithmetic.is_within, nearest, number(-LARGEST_TAME), number(LARGEST_TAME), otherwise=otherwise)
    code.scope.variables[found.name] = code.assign(code.register(name=found.name), nearest)
