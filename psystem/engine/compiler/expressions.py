"""Expressions -> instructions. Each gives the operand that will hold its value, which may be poison."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from psystem.engine.compiler.names import RuleConstant
from psystem.engine.compiler.plan import Constant, Label, Operand, Operation, literal
from psystem.engine.compiler.writer import Writer, number
from psystem.engine.kernel.codes import EMPTY, Fault
from psystem.engine.kernel.match import searching
from psystem.engine.kernel.support.faults import poison, spend
from psystem.engine.kernel.tissue import arithmetic, vectors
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

OPERATORS: dict[str, Operation] = {
    "+": arithmetic.add,
    "-": arithmetic.subtract,
    "*": arithmetic.multiply,
    "/": arithmetic.divide,
    "//": arithmetic.floor_divide,
    "%": arithmetic.modulo,
    "**": arithmetic.power,
    "<": arithmetic.less,
    "<=": arithmetic.at_most,
}
MIRRORED = {">": "<", ">=": "<="}
EQUALITIES = {"==": arithmetic.equal, "!=": arithmetic.unequal}
TRUTHS = {"<", "<=", *MIRRORED, *EQUALITIES, "and", "or", "not"}
FUNCTIONS: dict[str, Operation] = {
    "abs": arithmetic.absolute,
    "min": arithmetic.minimum,
    "max": arithmetic.maximum,
    "floor": arithmetic.floor,
    "ceil": arithmetic.ceil,
    "sqrt": arithmetic.sqrt,
    "exp": arithmetic.exp,
    "log": arithmetic.log,
    "log2": arithmetic.log2,
    "norm": vectors.norm,
    "dot": vectors.dot,
    "len": vectors.vector_length,
}
FOLDS: dict[str, Operation] = {
    "sum": arithmetic.add_item,
    "min": arithmetic.least_item,
    "max": arithmetic.greatest_item,
}


def _is_truth(node: Expression) -> bool:
    return isinstance(node, Binary | Unary) and node.operator in TRUTHS


class Expressions(Writer):
    def is_ready(self, node: Node) -> bool:
        known, wide = self.scope.variables, self.scope.wide
        return all(name in known or name in wide for name in self.names.free(node, known))

    def no_value(self, span: Span | None) -> Operand:
        """For a variable that nothing has bound."""
        return self.call(poison, Fault.NO_VALUE, self.site(span))

    def field_value(self, expression: Expression) -> Operand:
        """The word that a field must have, or is given. It is an error if there is none."""
        value = self.value(expression)
        if isinstance(value, Constant) or isinstance(expression, RuleConstant):
            return value
        if isinstance(expression, Name) and expression.name in self.shape.always_bound:
            return value
        return self.once(vectors.storable, value)

    def amount(self, term: Counted) -> Operand:
        """A term's count, as an integer."""
        count = self.names.count(term, self.scope.variables)
        if count is not None:
            return literal(count)._replace(is_literal=term.count is None or type(term.count) is Number)
        assert term.count is not None
        return self.once(arithmetic.as_count, self.value(term.count), site=term.count.span)

    def length(self, part: Range) -> Operand:
        return self.once(arithmetic.range_length, self.value(part.low), self.value(part.high), site=part.span)

    def bind_index(self, part: Range, turn: Operand) -> None:
        index, low = self.register(name=part.index), self.value(part.low)
        self.scope.variables[part.index] = self.call(arithmetic.index_at, low, turn, into=index)
        self.scope.turns[index] = low, turn
        for name, expression in self.names.lets.items():
            if part.index in self.names.mentioned(expression):
                self.scope.computed.pop(name, None)

    def start_loop(self, part: Range, done: Label) -> Label:
        """Give an index each value in turn. Go to the label returned for the next."""
        length, again, body = self.length(part), Label(f"next {part.index}"), Label(f"for {part.index}")
        self.call(arithmetic.limit_range, length, self.site(part.span))
        turn = self.call(arithmetic.next_turn, 0, length, otherwise=done)
        self.jump(body)
        self.place(again)
        self.call(arithmetic.next_turn, turn, length, otherwise=done, into=turn)
        self.place(body)
        self.bind_index(part, turn)
        return again

    @contextmanager
    def loops(self, ranges: Sequence[Range], may_leave: bool = False) -> Iterator[Label]:
        """The code written inside runs for every value of the ranges. It gets the label for the next.

        The work is counted beforehand, unless the code may leave early.
        """
        again = done = Label("after the loop")
        with self.branch():
            for part in ranges:
                if not may_leave:
                    self.call(arithmetic.limit_range, self.length(part), self.site(part.span))
                    self.call(spend, self.length(part))
                again = self.start_loop(part, again)
                if may_leave:
                    self.call(spend, 1)
                if part.condition:
                    value = self.value(part.condition)
                    self.call(arithmetic.holds, value, self.site(part.condition.span), otherwise=again)
            yield again
            if ranges:
                self.jump(again)
        self.place(done)

    def truth(self, node: Expression) -> Operand:
        """1, 0 or poison."""
        value = self.value(node)
        return value if _is_truth(node) else self.once(arithmetic.truth, value, site=node.span)

    def value(self, node: Expression) -> Operand:
        if type(node) is Name and node.name in self.scope.variables:
            return self.scope.variables[node.name]
        constant = self.names.constant(node, self.scope.variables)
        if isinstance(constant, str):
            raise ModelError("text can only be compared with other text, by == and !=", node.span)
        if constant is not None:
            return self.constant(constant, is_literal=type(node) is Number)
        match node:
            case RuleConstant(place):
                return self.once(searching.rule_constant, int(place))
            case Name(name) if name not in self.names.lets:
                return self.no_value(node.span)
            case Name(name):
                if name not in self.scope.computed:
                    self.scope.computed[name] = self.value(self.names.lets[name])
                return self.scope.computed[name]
            case Vector(items):
                values, site = [self.value(item) for item in items], self.site(node.span)
                vector = self.call(vectors.empty_vector, site)
                for value in values:
                    self.call(vectors.append_item, vector, value, site, into=vector)
                return vector
            case Index():
                return self._element(node)
            case Unary("-", operand):
                return self.once(arithmetic.negate, self.value(operand), site=node.span)
            case Unary(_, operand):
                return self.once(arithmetic.equal, self.truth(operand), number(0))
            case Binary("and" | "or"):
                return self._connective(node)
            case Binary(operator, left, right) if operator in EQUALITIES:
                return self.once(EQUALITIES[operator], self.value(left), self.value(right))
            case Binary(operator, left, right):
                operands = (self.value(left), self.value(right))[:: -1 if operator in MIRRORED else 1]
                return self.once(OPERATORS[MIRRORED.get(operator, operator)], *operands, site=node.span)
            case Conditional():
                return self._choice(node)
            case Call("norm", (Binary("-", left, right),)):
                return self.once(vectors.distance, self.value(left), self.value(right), site=node.span)
            case Call(function, (only,)):
                return self.once(FUNCTIONS[function], self.value(only), site=node.span)
            case Call(function, (first, *others)):
                result = self.value(first)
                for other in others:
                    result = self.once(FUNCTIONS[function], result, self.value(other), site=node.span)
                return result
            case Reduction():
                return self._reduction(node)
        raise AssertionError(f"{node} has no value")

    def _connective(self, node: Binary) -> Operand:
        goes_on, settled = (
            number(node.operator == "and"),
            self.names.constant(node.left, self.scope.variables),
        )
        if isinstance(settled, float):
            return (
                self.truth(node.right) if bool(settled) == (node.operator == "and") else number(bool(settled))
            )
        result, end = self.assign(self.register(), self.truth(node.left)), Label(f"after {node.operator}")
        self.call(searching.same, result, goes_on, otherwise=end)
        with self.branch():
            self.assign(result, self.truth(node.right))
        self.place(end)
        return result

    def _choice(self, node: Conditional) -> Operand:
        settled = self.names.constant(node.condition, self.scope.variables)
        if isinstance(settled, float):
            return self.value(node.then if settled else node.otherwise)
        result, otherwise, end = self.register(), Label("otherwise"), Label("after if")
        self.assign(result, self.truth(node.condition))
        self.require(result, otherwise)
        self.call(arithmetic.is_number, result, otherwise=end)
        with self.branch():
            self.assign(result, self.value(node.then))
        self.jump(end)
        self.place(otherwise)
        with self.branch():
            self.assign(result, self.value(node.otherwise))
        self.place(end)
        return result

    def code_of(self, values: Sequence[Operand], start: Operand | None = None) -> Operand:
        code = start or literal(0)
        for value in values:
            code = self.call(vectors.mix_value, code, value)
        return code

    def _element(self, node: Index) -> Operand:
        name, indices = self.names.wide_slot(node) or ("", [])
        variable = None if name in self.scope.variables else self.scope.wide.get(name)
        if variable is None or len(indices) != variable.indices:
            vector, index = self.value(node.base), self.value(node.index)
            if index in self.scope.turns:
                return self.once(vectors.item_in_turn, vector, *self.scope.turns[index], site=node.span)
            return self.once(vectors.item, vector, index, site=node.span)
        values = [self.value(index) for index in indices]
        low, turn = self.scope.turns.get(values[0], (None, None))
        if turn and low == variable.first:  # its loop starts where the slots do
            return self.once(searching.slot_in_turn, variable.storage, turn, site=node.span)
        if variable.first is not None:
            return self.once(searching.pick_slot, variable.storage, values[0], variable.first, site=node.span)
        return self.call(searching.load_slot, variable.storage, self.code_of(values), self.site(node.span))

    def _reduction(self, node: Reduction) -> Operand:
        site = self.site(node.span)
        if node.function == "vector":
            vector = self.call(vectors.empty_vector, site)
            with self.loops(node.ranges):
                self.call(vectors.append_item, vector, self.value(node.body), site, into=vector)
            return self.call(vectors.unless_empty, vector, site)
        if node.function == "sum" and _is_truth(node.body):
            total = self.assign(self.register(), 0)
            with self.loops(node.ranges):
                self.call(arithmetic.add_truth, total, self.value(node.body), into=total)
            return self.call(arithmetic.as_sum_of_truths, total)
        total = self.assign(self.register(), EMPTY)
        with self.loops(node.ranges):
            self.call(FOLDS[node.function], total, self.value(node.body), site, into=total)
        nothing = number(0) if node.function == "sum" else self.call(poison, Fault.EMPTY_RANGE, site)
        return self.call(arithmetic.or_if_empty, total, nothing)
