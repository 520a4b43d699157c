"""The least and the greatest value of a whole-number expression, in terms of the params."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, reduce
from itertools import product
from typing import NamedTuple

from psystem.errors import PSystemError
from psystem.language.evaluation.known_instances import Preview
from psystem.language.evaluation.operations import ARITHMETIC
from psystem.language.notation.printer import format_expression
from psystem.model.model import Model
from psystem.model.syntax import Binary, Call, Conditional, Expression, Name, Number, Range, Reduction, Unary
from psystem.model.tree import names_in, slot_of
from psystem.view.export import polynomials as algebra
from psystem.view.export.polynomials import Polynomial, TooLongError, constant, negated, plus, times

MOST_CANDIDATES = 3
"""An end that is the least or greatest of more expressions than this is not worth printing."""
MOST_DEFINITIONS = 20
"""How deep a param's definition in terms of others is followed."""


class Interval(NamedTuple):
    """The whole numbers from the least of `lows` to the greatest of `highs`."""

    lows: tuple[Polynomial, ...]
    highs: tuple[Polynomial, ...]

    def ends(self) -> tuple[Expression, Expression]:
        return _extreme("min", self.lows), _extreme("max", self.highs)


def _extreme(function: str, candidates: Iterable[Polynomial]) -> Expression:
    first, *others = sorted(map(algebra.to_expression, candidates), key=format_expression)
    return Call(function, (first, *others)) if others else first


def _exactly(value: Polynomial) -> Interval:
    return Interval((value,), (value,))


TRUTH = Interval((constant(0),), (constant(1),))
Known = Mapping[str, Interval | None]
"""For each index or variable. Here and below, None stands for any number or vector."""


class IntervalArithmetic:
    """Its intervals are right for the params as they are, and stay so as sizes grow.

    A param without a value is taken for a size: a whole number from 1.
    """

    def __init__(self, model: Model) -> None:
        self._definitions = model.param_expressions
        self._params = {**dict.fromkeys(set(model.missing) - {"data"}, 1.0), **model.params}
        self._preview = Preview(self._params, ())
        self._above_least = cache(self._new_above_least)
        self._is_at_most = cache(self._compare)

    def of(self, node: Expression, known: Known, lets: Mapping[str, Expression]) -> Interval | None:
        try:
            return self._of(node, known, lets)
        except TooLongError:
            return None

    def with_indices(self, ranges: Iterable[Range], known: Known, lets: Mapping[str, Expression]) -> Known:
        for item in ranges:
            low, high = self.of(item.low, known, lets), self.of(item.high, known, lets)
            known = {**known, item.index: Interval(low.lows, high.highs) if low and high else None}
        return known

    def hull(self, first: Interval | None, second: Interval | None) -> Interval | None:
        if first is None or second is None:
            return None
        return (
            first if first == second else self._pruned(first.lows + second.lows, first.highs + second.highs)
        )

    def _of(self, node: Expression, known: Known, lets: Mapping[str, Expression]) -> Interval | None:
        def inner(part: Expression) -> Interval | None:
            return self._of(part, known, lets)

        base = slot_of(node)[0]
        match node:
            case Number(value):
                return _exactly(constant(int(value))) if float(value).is_integer() else None
            case _ if isinstance(base, Name) and base.name in known:
                return known[base.name]
            case Name(name) if name in lets:
                return inner(lets[name])
            case Unary("-", operand):
                return _opposite(inner(operand))
            case Binary("+" | "-" | "*" as operator, left, right):
                return self._combined(operator, inner(left), inner(right))
            case _ if names_in(node).isdisjoint([*known, *lets]) and self._whole_value(node) is not None:
                return _exactly(algebra.factor(node))
            case Binary("%", left, right) if inner(left) and (divisor := self._from(1, inner(right))):
                return Interval(TRUTH.lows, tuple(plus(high, constant(-1)) for high in divisor.highs))
            case Unary("not"):
                return TRUTH
            case Binary(operator) if operator not in ARITHMETIC:
                return TRUTH
            case Conditional(_, then, otherwise):
                return self.hull(inner(then), inner(otherwise))
            case Call("min" | "max", arguments):
                return reduce(self.hull, map(inner, arguments))
            case Reduction("min" | "max", body, ranges):
                return self._of(body, self.with_indices(ranges, known, lets), lets)
        return None

    def _combined(self, operator: str, left: Interval | None, right: Interval | None) -> Interval | None:
        right = _opposite(right) if operator == "-" else right
        if left is None or right is None:
            return None
        if operator != "*":
            return self._pruned(
                _pairwise(plus, left.lows, right.lows), _pairwise(plus, left.highs, right.highs)
            )
        corners = _pairwise(times, left.lows + left.highs, right.lows + right.highs)
        return self._pruned(corners, corners)

    def _from(self, least: int, interval: Interval | None) -> Interval | None:
        """The interval, if none of it is below `least`."""
        is_above = interval and all(self._is_at_most(constant(least), low) for low in interval.lows)
        return interval if is_above else None

    def _pruned(self, lows: Iterable[Polynomial], highs: Iterable[Polynomial]) -> Interval | None:
        least = self._unbeaten(lows, self._is_at_most)
        greatest = self._unbeaten(highs, lambda one, other: self._is_at_most(other, one))
        return Interval(least, greatest) if max(len(least), len(greatest)) <= MOST_CANDIDATES else None

    @staticmethod
    def _unbeaten(
        candidates: Iterable[Polynomial], beats: Callable[[Polynomial, Polynomial], bool]
    ) -> tuple[Polynomial, ...]:
        """Of two that are equal, the shorter stays."""
        kept: list[Polynomial] = []
        for candidate in sorted(dict.fromkeys(candidates), key=len):
            if not any(beats(other, candidate) for other in kept):
                kept = [*(other for other in kept if not beats(candidate, other)), candidate]
        return tuple(kept)

    def _compare(self, small: Polynomial, large: Polynomial) -> bool:
        """Write each size as its least value plus a natural number, and see that nothing is subtracted."""
        try:
            gap = algebra.substituted(plus(large, negated(small)), self._above_least)
        except TooLongError:
            return False
        return all(coefficient > 0 for _, coefficient in gap)

    def _new_above_least(self, factor: Expression, depth: int = 0) -> Polynomial:
        definition = self._definitions.get(factor.name) if isinstance(factor, Name) else None
        if definition and names_in(definition) and depth < MOST_DEFINITIONS:
            meaning = self.of(definition, {}, {})
            if meaning and meaning.lows == meaning.highs and len(meaning.lows) == 1:
                return algebra.substituted(meaning.lows[0], lambda part: self._above_least(part, depth + 1))
        return plus(algebra.factor(factor), constant(min(self._whole_value(factor) or 0, 1)))

    def _whole_value(self, node: Expression) -> int | None:
        try:
            value = self._preview.evaluator.value(node)
        except PSystemError:
            return None
        return int(value) if isinstance(value, float) and value.is_integer() else None


def _opposite(interval: Interval | None) -> Interval | None:
    return interval and Interval(tuple(map(negated, interval.highs)), tuple(map(negated, interval.lows)))


def _pairwise(
    operation: Callable[[Polynomial, Polynomial], Polynomial],
    left: Iterable[Polynomial],
    right: Iterable[Polynomial],
) -> list[Polynomial]:
    return [operation(*pair) for pair in product(left, right)]
