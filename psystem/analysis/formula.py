"""Find a formula that gives a count exactly, in every run of a sweep.

For each size, find the fewest shapes (n, n², ⌈log₂ n⌉, ...) that describe the count while the other sizes
stand still. The formula is then a sum of products of those shapes. Its coefficients are fitted without the
greatest value of any size, and must predict the runs that were left out.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations, islice, product
from math import ceil, comb, prod

import numpy as np

from psystem.analysis.fit import Columns, Fit, lines_along, spread

Number = int | Fraction

MOST_SHAPES = 4
"""In one size, besides the constant."""
MOST_CHOICES = 20_000
"""Of shapes; no more shapes are tried once there are more ways than this to choose them."""
MOST_FORMULAS = 16
LARGEST_SIZE = 1e70
"""Its fourth power is still a float."""
GREATEST_DENOMINATOR = 6
SPARE_IF_SIMPLE, SPARE, SPARE_IF_CANCELLING = 1, 2, 5
"""Sizes that a formula must predict, beyond those that determine it."""
SCREENED_LINES, SCREENED_RUNS = 4, 24


def ceil_log2(x: float | Fraction) -> int:
    return (ceil(x) - 1).bit_length()


def _rounding_condition(column: Sequence[Number]) -> str | None:
    """Only sizes of both kinds tell ⌈log₂ n⌉ from ⌈log₂(n + 1)⌉."""
    kinds = {x == 2 ** ceil_log2(x) for x in column}
    return None if len(kinds) > 1 else "is a power of two" if True in kinds else "is not a power of two"


@dataclass(frozen=True)
class _Shape:
    text: str
    value: Callable[[Number], Number]
    oddness: int
    """0 for the size itself and 1 for a power. Of two formulas that fit, the less odd is preferred."""
    least: float = -LARGEST_SIZE
    exponential: bool = False
    rounding: int | None = None
    """What it adds to the size before it takes the logarithm, if it does."""

    def suits(self, column: Sequence[Number]) -> bool:
        if self.exponential and not all(isinstance(x, int) and x < 64 for x in column):
            return False
        if self.rounding and min(column) >= 1 and _rounding_condition(column):
            return False
        return self.least <= min(column) <= max(column) <= LARGEST_SIZE


def _with_logarithm(text: str, value: Callable[[Number, int], Number], oddness: int) -> Iterator[_Shape]:
    """Rounded both ways: ⌈log₂(n + 1)⌉ is ⌊log₂ n⌋ + 1."""
    plain, shifted = (text.replace("L", logarithm) for logarithm in ("⌈log₂ {0}⌉", "⌈log₂({0} + 1)⌉"))
    yield _Shape(plain, lambda x: value(x, ceil_log2(x)), oddness, least=1, rounding=0)
    yield _Shape(shifted, lambda x: value(x, ceil_log2(x + 1)), oddness + 1, least=0, rounding=1)


PLAIN, SQUARE = _Shape("{0}", lambda x: x, 0), _Shape("{0}²", lambda x: x**2, 1)
POWERS = (PLAIN, SQUARE, _Shape("{0}³", lambda x: x**3, 1), _Shape("{0}⁴", lambda x: x**4, 1))
LOGARITHMS = tuple(_with_logarithm("L", lambda x, log: log, 2))
FLAG = _Shape("[{0}]", lambda x: x, 1)
SHAPES = (
    _Shape("3^{0}", lambda x: 3 ** int(x), 4, 0, exponential=True),
    _Shape("{0}·2^{0}", lambda x: x * 2 ** int(x), 4, 0, exponential=True),
    _Shape("2^{0}", lambda x: 2 ** int(x), 3, 0, exponential=True),
    *POWERS[:0:-1],
    *_with_logarithm("{0}L", lambda x, log: x * log, 3),
    PLAIN,
    *_with_logarithm("L²", lambda x, log: log**2, 3),
    *LOGARITHMS,
    FLAG,
)
"""In the order in which formulas are written."""


@dataclass(frozen=True, order=True)
class _Factor:
    position: int
    """Of its variable, among all of them."""
    rank: int
    name: str = field(compare=False)
    values: tuple[Number, ...] = field(compare=False)

    @property
    def shape(self) -> _Shape:
        return SHAPES[self.rank]


_Term = tuple[_Factor, ...]
"""A product; the empty one is the constant."""
_Formula = list[tuple[Fraction, _Term]]


class FormulaFinder:
    """Formulas for any counts of the same runs.

    `sizes` change apart from each other, and `followers` with them. A flag is 0 or 1 in each run.
    """

    def __init__(
        self, sizes: Columns, followers: Columns | None = None, flags: Columns | None = None
    ) -> None:
        self._followers, self._flags = list(followers or {}), list(flags or {})
        columns = {**sizes, **(followers or {}), **(flags or {})}
        cases = list(zip(*columns.values(), strict=True))
        places = {case: place for place, case in enumerate(dict.fromkeys(cases))}
        self._case_of_run = [places[case] for case in cases]
        self._columns = {name: [_exact(case[at]) for case in places] for at, name in enumerate(columns)}
        self._sizes = {name: [case[at] for case in places] for at, name in enumerate(sizes)}
        self._lines = {name: lines_along(name, self._sizes) for name in sizes}
        self._factors: dict[tuple[str, _Shape], _Factor] = {}
        greatest = {name: max(column) for name, column in sizes.items()}
        self._fitted = [
            case for case in range(len(places)) if all(self._sizes[n][case] < greatest[n] for n in sizes)
        ]

    def find(self, counts: Sequence[int]) -> Fit | None:
        """The simplest formula that the runs could have refuted and did not, or None."""
        by_case = dict(zip(self._case_of_run, counts, strict=True))
        if any(by_case[case] != count for case, count in zip(self._case_of_run, counts, strict=True)):
            return None  # the same sizes gave different counts
        if len(by_case) > 1 and len(set(counts)) == 1:
            return Fit(str(counts[0]), exact=True)
        target = list(by_case.values())
        # A follower is let in only if those before it do not suffice, or SAT would take `checked + 2`.
        for known in range(len(self._followers) + 1):
            choices = [self._fewest_shapes(name, self._followers[:known], target) for name in self._sizes]
            found = (self._combine(choice, target) for choice in islice(product(*choices), MOST_FORMULAS))
            spaced = any(len(name) > 1 for name in (*self._sizes, *self._followers[:known]))
            if formulas := sorted(filter(None, found), key=_oddness):
                best, *rivals = dict.fromkeys(_write(formula, spaced) for formula in formulas)
                return Fit(best, exact=True, rivals=tuple(rivals), conditions=self._conditions(formulas[0]))
        return None

    def _conditions(self, formula: _Formula) -> tuple[str, ...]:
        rounded = {factor.name for _, term in formula for factor in term if factor.shape.rounding is not None}
        found = {
            name: _rounding_condition(column) for name, column in self._columns.items() if name in rounded
        }
        return tuple(f"{name} {condition}" for name, condition in found.items() if condition)

    def _factor(self, name: str, shape: _Shape) -> _Factor:
        if (name, shape) not in self._factors:
            values = tuple(map(shape.value, self._columns[name]))
            position = list(self._columns).index(name)
            self._factors[name, shape] = _Factor(position, SHAPES.index(shape), name, values)
        return self._factors[name, shape]

    def _candidates(self, size: str, followers: Sequence[str]) -> Iterator[_Term]:
        """The terms that may describe the count along one size."""

        def factors(name: str, shapes: Iterable[_Shape]) -> list[_Factor]:
            return [self._factor(name, shape) for shape in shapes if shape.suits(self._columns[name])]

        yield from ((factor,) for factor in factors(size, SHAPES[:-1]))
        for name in followers:
            column = self._columns[name]
            if any(len({column[case] for case in line}) > 2 for line in self._lines[size]):
                yield from ((factor,) for factor in factors(name, (PLAIN, SQUARE, LOGARITHMS[0])))
                for factor in factors(size, (PLAIN, LOGARITHMS[0])):
                    yield factor, self._factor(name, PLAIN)
        yield from ((self._factor(name, FLAG),) for name in self._flags)

    def _fewest_shapes(self, size: str, followers: Sequence[str], target: list[int]) -> list[list[_Term]]:
        """Every smallest choice of terms that, with a constant, fits each line along this size."""
        lines = self._lines[size]
        if all(len({target[case] for case in line}) == 1 for line in lines):
            return [[]] * (len(lines[0]) > 1)
        terms = list(self._candidates(size, followers))
        screened = [spread(line, SCREENED_RUNS) for line in spread(lines, SCREENED_LINES)]
        for length in range(1, min(MOST_SHAPES, len(lines[0]) - 2) + 1):
            if comb(len(terms), length) > MOST_CHOICES:
                break
            choices = np.array(list(combinations(range(len(terms)), length)), int).reshape(-1, length)
            for line in screened:
                if len(line) > length + 1 and len(choices):
                    choices = choices[_nearly_fit(terms, choices, line, target)]
            chosen = ([terms[index] for index in choice] for choice in choices)
            fitting = [
                each for each in chosen if all(_solve([(), *each], line, line, target) for line in lines)
            ]
            if fitting:
                fitting.sort(key=lambda each: sum(f.shape.oddness for term in each for f in term))
                # A rival counts whether or not it could have been refuted.
                return fitting if self._is_tested(size, fitting[0], target) else []
        return []

    def _is_tested(self, size: str, terms: Sequence[_Term], target: list[int]) -> bool:
        """Whether the runs could have refuted these terms: p free numbers fit any p sizes."""
        factors = [factor for term in terms for factor in term]
        own = [term[0].shape for term in terms if len(term) == 1 and term[0].name == size]
        # Two sizes at which every term has the same value test nothing more than one does.
        columns = [factor.values for factor in factors]
        columns += [tuple(self._columns[size])] * any(factor.shape is FLAG for factor in factors)
        line = max(self._lines[size], key=lambda line: len({target[case] for case in line}))
        spare = len({tuple(column[case] for column in columns) for case in line}) - len(terms) - 1
        if len(set(self._sizes[size])) < len(own) + 2:
            return False
        if len(terms) == 1 or (len(terms) == 2 and set(own) == {PLAIN, SQUARE}):
            return spare >= SPARE_IF_SIMPLE
        # Staircases that partly cancel can follow almost any small counts for a while.
        roundings = {factor.shape.rounding for factor in factors} - {None}
        solutions = (_solve([*terms, ()], each, each, target)[:-1] for each in self._lines[size])
        cancels = len(roundings) > 1 or (roundings and any(min(each) < 0 < max(each) for each in solutions))
        return spare >= (SPARE_IF_CANCELLING if cancels else SPARE)

    def _combine(self, choice: Sequence[Sequence[_Term]], target: list[int]) -> _Formula | None:
        """The sum of products of one term for each size that gives every count, if there is one."""
        products = (
            tuple(sorted(set(sum(each, ())))) for each in product(*([(), *terms] for terms in choice))
        )
        terms = sorted(dict.fromkeys(products), key=len)
        coefficients = _solve(terms, self._fitted, range(len(target)), target)
        if not coefficients or any(each.denominator > GREATEST_DENOMINATOR for each in coefficients):
            return None
        formula = [(each, term) for each, term in zip(coefficients, terms, strict=True) if each]
        return sorted(formula, key=lambda part: _place(part[1]))


def _exact(number: float) -> Number:
    return int(number) if float(number).is_integer() else Fraction(repr(float(number)))


def _value(term: _Term, case: int) -> Number:
    return prod(factor.values[case] for factor in term)


def _nearly_fit(
    terms: Sequence[_Term], choices: np.ndarray, line: list[int], target: list[int]
) -> np.ndarray:
    """Which choices of terms fit the line but for rounding. This spares most exact arithmetic."""
    table = np.array([[float(_value(term, case)) for case in line] for term in (*terms, ())])
    table /= np.abs(table).max(axis=1, keepdims=True).clip(min=1e-300)
    with_constant = np.column_stack([choices, np.full(len(choices), len(terms))])
    bases = np.linalg.qr(table[with_constant].transpose(0, 2, 1)).Q
    counts = np.array([float(target[case]) for case in line])
    errors = np.einsum("crt,ct->cr", bases, counts @ bases) - counts
    return np.abs(errors).max(axis=1) <= 1e-10 * np.abs(counts).max()


def _solve(
    terms: Sequence[_Term], fitted: Iterable[int], tested: Iterable[int], target: list[int]
) -> list[Fraction]:
    """The coefficients that the fitted cases give, 0 where they give none; [] if a tested case differs."""
    pivots: dict[int, list[Fraction]] = {}
    for case in fitted:
        row = [Fraction(x) for x in (*(_value(term, case) for term in terms), target[case])]
        for column, pivot in pivots.items():
            row = _eliminate(row, pivot, column)
        if (first := next((column for column in range(len(terms)) if row[column]), None)) is not None:
            row = [x / row[first] for x in row]
            pivots = {column: _eliminate(pivot, row, first) for column, pivot in pivots.items()} | {
                first: row
            }
        elif row[-1]:
            return []
        if len(pivots) == len(terms):
            break
    coefficients = [pivots[column][-1] if column in pivots else Fraction(0) for column in range(len(terms))]
    scale = prod({each.denominator for each in coefficients})  # whole numbers are many times faster
    whole = [(int(each * scale), term) for each, term in zip(coefficients, terms, strict=True) if each]
    if all(sum(each * _value(term, case) for each, term in whole) == scale * target[case] for case in tested):
        return coefficients
    return []


def _eliminate(row: list[Fraction], pivot: list[Fraction], column: int) -> list[Fraction]:
    return [x - row[column] * y for x, y in zip(row, pivot, strict=True)] if row[column] else row


def _place(term: _Term) -> tuple[object, ...]:
    """Each variable's own terms and then its products; then the constant, and last the flags."""
    is_flagged = any(factor.shape is FLAG for factor in term)
    return is_flagged, not term, term[0].position if term else 0, len(term), term


def _oddness(formula: _Formula) -> tuple[int, ...]:
    return (
        sum(factor.shape.oddness for factor in {factor for _, term in formula for factor in term}),
        len(formula),
        sum(coefficient < 0 for coefficient, _ in formula),
    )


def _write(formula: _Formula, spaced: bool) -> str:
    text = ""
    for coefficient, term in formula:
        size = abs(coefficient.numerator)
        written = "" if size == 1 and term else str(size)
        for factor in term:
            part = factor.shape.text.format(factor.name)
            if written and (part[0].isdigit() or "^" in written):
                written += "·"
            elif written and spaced and part[0] not in "⌈[":
                written += " "
            written += part
        below = f"/{coefficient.denominator}" if coefficient.denominator > 1 else ""
        text += f" {'-' if coefficient < 0 else '+'} {written}{below}"
    return text[3:] if text[1] == "+" else "-" + text[3:]
