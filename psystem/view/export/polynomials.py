"""Whole-number polynomials in a model's params, so that n + 1 and 3n + m can be compared and printed."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import reduce
from itertools import groupby

from psystem.language.notation.printer import format_expression
from psystem.model.syntax import Binary, Expression, Number, Unary

Monomial = tuple[Expression, ...]
"""Its factors, in a fixed order. A factor is a param, or any expression of params that is no polynomial."""
Polynomial = frozenset[tuple[Monomial, int]]
"""Each monomial with its coefficient, which is not 0."""

MOST_MONOMIALS = 64
MOST_FACTORS = 8


class TooLongError(Exception):
    """A product of sums grows exponentially as it is multiplied out."""


def _collected(terms: Iterable[tuple[Monomial, int]]) -> Polynomial:
    totals: Counter[Monomial] = Counter()
    for monomial, coefficient in terms:
        totals[monomial] += coefficient
        if len(totals) > MOST_MONOMIALS or len(monomial) > MOST_FACTORS:
            raise TooLongError
    return frozenset(term for term in totals.items() if term[1])


def constant(number: int) -> Polynomial:
    return frozenset([((), number)] if number else [])


def factor(expression: Expression) -> Polynomial:
    return frozenset([((expression,), 1)])


def plus(left: Polynomial, right: Polynomial) -> Polynomial:
    return _collected([*left, *right])


def negated(polynomial: Polynomial) -> Polynomial:
    return frozenset((monomial, -coefficient) for monomial, coefficient in polynomial)


def times(left: Polynomial, right: Polynomial) -> Polynomial:
    return _collected((tuple(sorted(x + y, key=format_expression)), a * b) for x, a in left for y, b in right)


def substituted(polynomial: Polynomial, meaning: Callable[[Expression], Polynomial]) -> Polynomial:
    products = (reduce(times, map(meaning, monomial), constant(number)) for monomial, number in polynomial)
    return reduce(plus, products, constant(0))


def to_expression(polynomial: Polynomial) -> Expression:
    """What is added comes before what is subtracted, and the constant last."""
    total: Expression | None = None
    for monomial, coefficient in sorted(polynomial, key=_printing_order):
        parts: list[Expression] = [Number(abs(coefficient))] if abs(coefficient) != 1 or not monomial else []
        for base, repeats in groupby(monomial):
            power = len(list(repeats))
            parts.append(base if power == 1 else Binary("**", base, Number(power)))
        product = reduce(lambda left, right: Binary("*", left, right), parts)
        if total is None:
            total = product if coefficient > 0 else Unary("-", product)
        else:
            total = Binary("+" if coefficient > 0 else "-", total, product)
    return total or Number(0)


def _printing_order(term: tuple[Monomial, int]) -> tuple[bool, bool, int, list[str]]:
    monomial, coefficient = term
    return not monomial, coefficient < 0, -len(monomial), list(map(format_expression, monomial))
