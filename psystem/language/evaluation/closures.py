"""Expressions -> Python closures, so that each tree is examined once however often it is evaluated."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

from psystem.errors import LimitError
from psystem.language.evaluation.operations import (
    ARITHMETIC,
    ORDERINGS,
    EvaluationError,
    UnknownNameError,
    add_in_order,
    apply,
    as_integer,
    as_number,
    element,
    show,
)
from psystem.limits import Limits
from psystem.model import syntax
from psystem.model.model import Param
from psystem.model.syntax import Expression, Range
from psystem.model.terms import MAX_COMPUTED_COUNT

Bindings = Mapping[str, Any]
"""Values of indices and variables. A wide variable is a dict from slot to value."""
Closure = Callable[[Bindings], Any]
Meter = Callable[[Range, range], Iterable[int]]
Compiled = TypeVar("Compiled")


class TooMuchEffortError(LimitError):
    """A look ahead gives up, and leaves the question to whatever does the real work."""


def at_most(effort: int) -> Meter:
    """A meter that gives up once that many values have been tried, however large the ranges."""
    tried = count(1)

    def meter(item: Range, values: range) -> Iterator[int]:
        for value in values:
            if next(tried) > effort:
                raise TooMuchEffortError(f"these ranges take more than {effort:,} values", item.span)
            yield value

    return meter


class Compiler:
    """Compiles the expressions of one scope. A name is a binding, or else a `let`, or else a param."""

    def __init__(
        self,
        params: Mapping[str, Param],
        lets: Iterable[tuple[str, Expression]] = (),
        data: Any = None,
        limits: Limits = Limits(),
    ) -> None:
        self.params, self.lets, self.data, self.limits = params, dict(lets), data, limits
        self.spent: int | None = None
        """Values that ranges have taken. While None, the limit is on each range and not on their total."""
        self._closures: dict[int, tuple[object, Closure]] = {}

    def compile(self, expression: Expression) -> Closure:
        """A function from bindings to the expression's value."""
        return self._remembered(expression, self._translate)

    def _remembered(self, node: Compiled, translate: Callable[[Compiled], Closure]) -> Closure:
        known = self._closures.get(id(node))
        if known is None:  # the node is kept so that its id stays its own
            known = self._closures[id(node)] = node, translate(node)
        return known[1]

    def bounds(self, item: Range, bindings: Bindings) -> range:
        """The values of a range, before its condition."""
        low, high = (
            as_integer(self.compile(end)(bindings), "the end of a range", end.span)
            for end in (item.low, item.high)
        )
        if low <= high and max(-low, high) > MAX_COMPUTED_COUNT:
            message = f"the range {show(low)}..{show(high)} goes past 2^53, where numbers stop being exact"
            raise LimitError(message, item.span, "Use a smaller range; --max-expansion cannot lift this.")
        return range(low, high + 1)

    def expand(self, ranges: tuple[Range, ...], bindings: Bindings) -> Iterator[Bindings]:
        """The bindings, extended by each value of the indices in turn."""
        return self.walk(ranges, bindings, self._paid_for)

    def walk(self, ranges: Sequence[Range], bindings: Bindings, meter: Meter) -> Iterator[Bindings]:
        """Like `expand`, but `meter` says which of each range's values to take, in place of the limit."""
        if not ranges:
            return iter((bindings,))
        first, rest = ranges[0], ranges[1:]
        values, index = meter(first, self.bounds(first, bindings)), first.index
        scopes: Iterator[Bindings] = ({**bindings, index: value} for value in map(float, values))
        if first.condition:
            scopes = filter(self.condition(first.condition), scopes)
        return (inner for scope in scopes for inner in self.walk(rest, scope, meter)) if rest else scopes

    def _paid_for(self, item: Range, values: range) -> range:
        self.require_room(len(values), item)
        if self.spent is not None:
            self.spent += len(values)
        return values

    def require_room(self, values: int, item: Range) -> None:
        if (self.spent or 0) + values > self.limits.expansion:
            message = f"the ranges of this model take more than {self.limits.expansion:,} values"
            raise LimitError(
                message, item.span, "Use smaller ranges, or lift the limit with --max-expansion."
            )

    def condition(self, expression: Expression) -> Callable[[Bindings], bool]:
        value = self._number(expression, "a condition")
        return lambda bindings: value(bindings) != 0

    @cached_property
    def _rows(self) -> list[tuple[float, ...]]:
        return list(map(tuple, (self.data + 0.0).tolist()))

    def _number(self, expression: Expression, role: str) -> Callable[[Bindings], float]:
        value, span = self.compile(expression), expression.span
        return lambda bindings: (
            found if type(found := value(bindings)) is float else as_number(found, role, span)
        )

    def _translate(self, node: Expression) -> Closure:
        span = node.span
        match node:
            case syntax.Name(name):
                return self._name(node, name)
            case syntax.Number(number):
                return _constant(number + 0.0)
            case syntax.Text(text):
                return _constant(text)
            case syntax.Binary(operator, left, right) if operator in ("and", "or"):
                return _logic(operator, self._number(left, "a condition"), self._number(right, "a condition"))
            case syntax.Binary():
                return _binary(node, self.compile(node.left), self.compile(node.right))
            case syntax.Unary("not", operand):
                denied = self._number(operand, "a condition")
                return lambda bindings: 0.0 if denied(bindings) else 1.0
            case syntax.Unary(_, operand):
                return _negation(node, self.compile(operand))
            case syntax.Conditional(condition, then, otherwise):
                test, yes, no = (
                    self._number(condition, "a condition"),
                    self.compile(then),
                    self.compile(otherwise),
                )
                return lambda bindings: yes(bindings) if test(bindings) else no(bindings)
            case syntax.Vector(items):
                parts = [self._number(item, "a value in a vector") for item in items]
                return lambda bindings: tuple([part(bindings) + 0.0 for part in parts])
            case syntax.Index(base, index):
                whole, place = self.compile(base), self.compile(index)
                return lambda bindings: element(whole(bindings), place(bindings), span)
            case syntax.Call():
                return self._call(node)
            case syntax.Reduction("vector"):
                return self._comprehension(node)
            case syntax.Reduction():
                return self._reduction(node)
        raise EvaluationError("_ has no value", span, "It only matches a field.")

    def _name(self, node: Expression, name: str) -> Closure:
        if name in self.lets:
            let = self.compile(self.lets[name])
            return lambda bindings: bindings[name] if name in bindings else let(bindings)
        if name in self.params or (name == "data" and self.data is not None):
            default = self.params.get(name) if name in self.params else self._rows
            return lambda bindings: bindings.get(name, default)

        def variable(bindings: Bindings) -> Any:
            try:
                return bindings[name]
            except KeyError:
                raise UnknownNameError(f"{name} has no value", node.span) from None

        return variable

    def _call(self, node: syntax.Call) -> Closure:
        match node:
            case syntax.Call("rows" | "columns" as function):
                if self.data is None:
                    raise UnknownNameError("there is no data", node.span)
                return _constant(float(self.data.shape[function == "columns"]))
        name, span, arguments = node.function, node.span, list(map(self.compile, node.arguments))
        return lambda bindings: apply(name, [argument(bindings) for argument in arguments], span)

    def _comprehension(self, node: syntax.Reduction) -> Closure:
        body = self._number(node.body, "a value in a vector")

        def comprehension(bindings: Bindings) -> tuple[float, ...]:
            if vector := tuple([body(scope) + 0.0 for scope in self.expand(node.ranges, bindings)]):
                return vector
            raise EvaluationError("a vector over an empty range has no value", node.span)

        return comprehension

    def _reduction(self, node: syntax.Reduction) -> Closure:
        body = self._number(node.body, f"a value in {node.function}")

        def reduction(bindings: Bindings) -> float:
            values = map(body, self.expand(node.ranges, bindings))
            if node.function == "sum":
                result: float | None = add_in_order(values)
            else:
                result = (min if node.function == "min" else max)(values, default=None)
            if result is None:
                raise EvaluationError(f"{node.function} of an empty range has no value", node.span)
            if math.isnan(result):
                raise EvaluationError("this sum is not a number: it adds inf and -inf", node.span)
            return result

        return reduction


def _constant(value: Param) -> Closure:
    return lambda _: value


def _logic(operator: str, left: Closure, right: Closure) -> Closure:
    if operator == "and":
        return lambda bindings: 1.0 if left(bindings) and right(bindings) else 0.0
    return lambda bindings: 1.0 if left(bindings) or right(bindings) else 0.0


def _negation(node: syntax.Unary, operand: Closure) -> Closure:
    def negation(bindings: Bindings) -> Any:
        value = operand(bindings)
        if isinstance(value, tuple):
            return tuple([0.0 - part for part in value])
        return 0.0 - as_number(value, "what follows a minus", node.span)

    return negation


def _binary(node: syntax.Binary, left: Closure, right: Closure) -> Closure:
    """Plain numbers take a short way; all else, and every failure, goes to `apply`."""
    symbol, span = node.operator, node.span
    if symbol == "==":
        return lambda bindings: 1.0 if left(bindings) == right(bindings) else 0.0
    if symbol == "!=":
        return lambda bindings: 1.0 if left(bindings) != right(bindings) else 0.0
    compute = ORDERINGS.get(symbol) or ARITHMETIC[symbol]

    def binary(bindings: Bindings) -> Any:
        x, y = left(bindings), right(bindings)
        if type(x) is float is type(y):
            try:
                result = compute(x, y) + 0.0
            except (ArithmeticError, ValueError):
                result = math.nan
            if result == result:
                return result
        return apply(symbol, [x, y], span)

    return binary
