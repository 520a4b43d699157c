"""Work out `i` from a field matched by `i + 1` or `2 * i`, rather than try every value that it could have.

In floating point that is exact only for whole numbers of a moderate size. A `for` index is whole. A
variable is, as long as the field that binds it has held nothing else, which the kernel keeps track of.
"""

from typing import NamedTuple

from psystem.engine.compiler.expressions import Expressions
from psystem.engine.instructions import Op
from psystem.engine.layout import LARGEST_WHOLE
from psystem.model.syntax import Binary, Expression, Name

UNDO = {"+": Op.SUBTRACT, "-": Op.ADD, "*": Op.DIVIDE, "/": Op.MULTIPLY}
LARGEST_SCALE = 1024


class Undo(NamedTuple):
    op: int
    operand: Expression
    operand_first: bool = False


class Solution(NamedTuple):
    name: str
    steps: list[Undo]
    by_small_constants: bool


def solution(code: Expressions, expression: Expression) -> Solution | None:
    """How to get the one unknown name back from the expression's value."""
    steps, scale, small = [], 1.0, True
    while isinstance(expression, Binary) and expression.operator in UNDO:
        operator, known_first = expression.operator, code.is_ready(expression.left)
        known, rest = (
            (expression.left, expression.right) if known_first else (expression.right, expression.left)
        )
        if not code.is_ready(known) or code.has_loop(known) or (operator == "/" and known_first):
            return None
        constant = code.names.constant(known, code.bound)
        size = abs(constant) if isinstance(constant, float) else None
        if operator in "*/":
            if not size:
                return None
            scale *= max(size, 1 / size)
        small = small and size is not None and size <= LARGEST_WHOLE
        steps.append(
            Undo(Op.SUBTRACT, known, True) if operator == "-" and known_first else Undo(UNDO[operator], known)
        )
        expression = rest
    if not isinstance(expression, Name) or code.is_ready(expression) or expression.name in code.names.lets:
        return None
    return Solution(expression.name, steps, small and scale <= LARGEST_SCALE)


def solve(code: Expressions, found: Solution, field: int, register: int) -> None:
    """Bind the name, in that register, to the nearest whole number. The field must still be checked."""
    value = field
    for op, operand, operand_first in found.steps:
        operands = (code.value(operand), value) if operand_first else (value, code.value(operand))
        value = code.operation(None, op, *operands)
    nearest = code.operation(None, Op.FLOOR, code.operation(None, Op.ADD, value, code.image.constant(0.5)))
    code.image.emit(Op.COPY, register, nearest)
    code.bound[found.name] = register
