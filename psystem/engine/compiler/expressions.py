"""Expressions -> instructions. Each gives the register that will hold its value."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from psystem.engine.compiler.image import Image, Site
from psystem.engine.compiler.names import Names
from psystem.engine.instructions import EMPTY, Op
from psystem.engine.layout import POISON_TAG, Buffer, Fault
from psystem.errors import ModelError, Span
from psystem.model.syntax import (
    Binary,
    Call,
    Conditional,
    Counted,
    Expression,
    Index,
    Name,
    Node,
    Number,
    Range,
    Reduction,
    Unary,
    Vector,
)
from psystem.model.tree import children

OPERATORS = {
    "+": Op.ADD,
    "-": Op.SUBTRACT,
    "*": Op.MULTIPLY,
    "/": Op.DIVIDE,
    "//": Op.FLOOR_DIVIDE,
    "%": Op.MODULO,
    "**": Op.POWER,
    "==": Op.EQUAL,
    "!=": Op.UNEQUAL,
    "<": Op.LESS,
    "<=": Op.AT_MOST,
    "and": Op.AND,
    "or": Op.OR,
}
MIRRORED = {">": Op.LESS, ">=": Op.AT_MOST}
FUNCTIONS = {
    "abs": Op.ABS,
    "min": Op.MIN,
    "max": Op.MAX,
    "sum": Op.ADD,
    "floor": Op.FLOOR,
    "ceil": Op.CEIL,
    "sqrt": Op.SQRT,
    "exp": Op.EXP,
    "log": Op.LOG,
    "log2": Op.LOG2,
    "norm": Op.NORM,
    "dot": Op.DOT,
}


class WideVariable(NamedTuple):
    storage: int
    """A bag's slot or, if `first` is set, a buffer."""
    indices: int
    first: int = 0
    """A register with the first index, if the others follow without gaps."""


class Expressions:
    """The code of one plan, and what is known at its end."""

    def __init__(self, image: Image, names: Names, rule_number: int) -> None:
        self.image, self.names, self.rule_number = image, names, rule_number
        self.bound: dict[str, int] = {}
        self.wide: dict[str, WideVariable] = {}
        self.home_known = False
        self._computed: dict[object, int] = {}
        self._loops: dict[int, tuple[Node, bool]] = {}

    def emit(self, span: Span | None, *words: int) -> int:
        """Add an instruction that can fail."""
        address = self.image.emit(*words)
        self.image.sites[address] = Site(self.rule_number, span, tuple(self.bound.items()), self.home_known)
        return address

    def is_ready(self, node: Node) -> bool:
        return all(name in self.bound or name in self.wide for name in self.names.free(node, self.bound))

    def has_loop(self, node: Node) -> bool:
        """A loop may be long, or stop the run, so it is never evaluated ahead of need."""
        if id(node) not in self._loops:
            lets = self.names.lets
            parts = [lets[node.name]] if isinstance(node, Name) and node.name in lets else children(node)
            self._loops[id(node)] = node, isinstance(node, Reduction) or any(map(self.has_loop, parts))
        return self._loops[id(node)][1]

    @contextmanager
    def branch(self) -> Iterator[None]:
        """For code that is not always run: what it binds and computes is forgotten after it."""
        bound, computed = self.bound, self._computed
        self.bound, self._computed = dict(bound), dict(computed)
        yield
        self.bound, self._computed = bound, computed

    def start_loop(self, part: Range, index: int, done: int) -> int:
        """Give an index each value in turn. Jump to the address returned for the next."""
        low, high = self.value(part.low), self.value(part.high)
        loop = self.emit(part.span, Op.LOOP, Op.NEXT_INDEX, done, index, low, high)
        self.bound[part.index] = index
        return loop + 1

    @contextmanager
    def loops(self, ranges: Sequence[Range]) -> Iterator[None]:
        """The code written inside runs for every value of the ranges."""
        with self.branch():
            first = again = 0
            for part in ranges:
                again = self.start_loop(part, self.image.reserve(), again)
                first = first or again
                for name, expression in self.names.lets.items():
                    if part.index in self.names.mentioned(expression):
                        self._computed.pop(name, None)
                if part.condition:
                    self.emit(part.condition.span, Op.BRANCH, again, self.value(part.condition))
            yield
            self.image.emit(Op.REPEAT, again)
            self.image.words[first + 1] = self.image.here

    def operation(self, span: Span | None, op: int, left: int, right: int | None = None) -> int:
        if (op, left, right) not in self._computed:
            result = self.image.reserve()
            draft = self.image.reserve(Buffer.LENGTH) if op in (Op.ADD, Op.SUBTRACT, Op.NEGATE) else 0
            self.emit(span, op, result, left, self.image.holding(0) if right is None else right, draft)
            self._computed[op, left, right] = result
        return self._computed[op, left, right]

    def _converted(self, span: Span | None, op: int, source: int) -> int:
        if (op, source) not in self._computed:
            self._computed[op, source] = self.image.reserve()
            self.emit(span, op, self._computed[op, source], source)
        return self._computed[op, source]

    def no_value(self, span: Span | None) -> int:
        """A new register that holds poison, for a variable that nothing has bound."""
        register, word = self.image.reserve(), self.image.reserve()
        self.image.words[word] = POISON_TAG + 256 * self.emit(span, Op.COPY, register, word) + Fault.NO_VALUE
        return register

    def key(self, expression: Expression) -> int:
        """A value to compare with fields."""
        register = self.value(expression)
        if register in self.bound.values() or self.names.constant(expression, self.bound) is not None:
            return register
        return self._converted(expression.span, Op.FIX, register)

    def amount(self, term: Counted) -> int:
        """A term's count, as an integer."""
        count = self.names.count(term, self.bound)
        if count is not None:
            return self.image.holding(count)
        assert term.count is not None
        return self._converted(term.count.span, Op.TO_COUNT, self.value(term.count))

    def adjacent(self, registers: Sequence[int]) -> int:
        """The address of these values, side by side."""
        if len(registers) == 1:
            return registers[0]
        first = self.image.reserve(len(registers))
        for offset, register in enumerate(registers):
            self.image.emit(Op.COPY, first + offset, register)
        return first

    def value(self, node: Expression) -> int:
        if type(node) is Name and node.name in self.bound:
            return self.bound[node.name]
        constant = self.names.constant(node, self.bound)
        if isinstance(constant, str):
            raise ModelError("text can only be compared with other text, by == and !=", node.span)
        if constant is not None:
            return self.image.constant(constant)
        match node:
            case Name(name) if name not in self.names.lets:
                return self.no_value(node.span)
            case Name(name):
                if name not in self._computed:
                    self._computed[name] = self.value(self.names.lets[name])
                return self._computed[name]
            case Vector(items):
                registers = [self.value(item) for item in items]
                result, draft = self.image.reserve(), self.image.reserve(Buffer.LENGTH)
                self.emit(node.span, Op.VECTOR, result, draft, len(registers), *registers)
                return result
            case Index():
                return self._element(node)
            case Unary("-", operand):
                return self.operation(node.span, Op.NEGATE, self.value(operand))
            case Unary(_, operand):
                return self._choice(node.span, operand, Number(0), Number(1))
            case Binary():
                return self._binary(node)
            case Conditional(condition, then, otherwise):
                return self._choice(node.span, condition, then, otherwise)
            case Call("norm", (Binary("-", left, right),)):
                return self.operation(node.span, Op.DISTANCE, self.value(left), self.value(right))
            case Call(function, arguments):
                result, *others = map(self.value, arguments)
                if not others:
                    return self.operation(node.span, FUNCTIONS[function], result)
                for other in others:
                    result = self.operation(node.span, FUNCTIONS[function], result, other)
                return result
            case Reduction():
                return self._reduction(node)
        raise AssertionError(f"{node} has no value")

    @staticmethod
    def _is_short(node: Binary) -> bool:
        """One operation costs less than a jump over it."""
        return isinstance(node.left, Name | Number) and isinstance(node.right, Name | Number)

    def _binary(self, node: Binary) -> int:
        if node.operator in ("and", "or") and (
            self.has_loop(node.right) or self.names.constant(node.left, self.bound) is not None
        ):
            truth = Conditional(node.right, Number(1), Number(0), span=node.span)
            arms = (truth, Number(0)) if node.operator == "and" else (Number(1), truth)
            return self._choice(node.span, node.left, *arms)
        left = self.value(node.left)
        if (
            node.operator in ("and", "or")
            and isinstance(node.right, Binary)
            and not self._is_short(node.right)
        ):
            skip = self.image.emit(Op.SHORTCUT, 0, 0, left, self.image.word(float(node.operator == "or")))
            with self.branch():
                result = self.operation(node.span, OPERATORS[node.operator], left, self.value(node.right))
            self.image.words[skip + 1 : skip + 3] = self.image.here, result
            return result
        right = self.value(node.right)
        if node.operator in MIRRORED:
            return self.operation(node.span, MIRRORED[node.operator], right, left)
        return self.operation(node.span, OPERATORS[node.operator], left, right)

    def _choice(
        self, span: Span | None, condition: Expression, then: Expression, otherwise: Expression
    ) -> int:
        settled = self.names.constant(condition, self.bound)
        if isinstance(settled, float):
            return self.value(then if settled else otherwise)
        test, result = self.value(condition), self.image.reserve()
        if not (self.has_loop(then) or self.has_loop(otherwise)):
            self.emit(span, Op.CHOOSE, result, test, self.value(then), self.value(otherwise))
            return result
        jump = self.emit(span, Op.BRANCH, 0, test)
        for arm in (then, otherwise):
            with self.branch():
                self.image.emit(Op.COPY, result, self.value(arm))
            earlier, jump = jump, self.image.emit(Op.JUMP, 0)
            self.image.words[earlier + 1] = self.image.here
        self.image.words[jump + 1] = self.image.here
        return result

    def _element(self, node: Index) -> int:
        name, indices = self.names.slot_of(node) or ("", [])
        if name in self.wide and name not in self.bound and len(indices) == self.wide[name].indices:
            address, result = self.adjacent([self.value(index) for index in indices]), self.image.reserve()
            storage, arity, first = self.wide[name]
            if first:
                self.emit(node.span, Op.PICK, result, storage, address, first)
            else:
                self.emit(node.span, Op.LOAD, storage, arity, address, result)
            return result
        return self.operation(node.span, Op.ITEM, self.value(node.base), self.value(node.index))

    def _reduction(self, node: Reduction) -> int:
        total, draft, op = self.image.reserve(), self.image.reserve(Buffer.LENGTH), FUNCTIONS[node.function]
        self.image.emit(Op.COPY, total, self.image.holding(EMPTY))
        with self.loops(node.ranges):
            self.emit(node.span, Op.FOLD, total, total, self.value(node.body), draft, op)
        self.emit(node.span, Op.FOLDED, total, op)
        return total
