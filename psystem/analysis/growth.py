"""Name how a count grows, when no formula gives it exactly and the runs leave no doubt.

Along each size, with the others fixed, the count is fitted as a·f + b·g + c, where g grows more slowly than
f. A curve is judged only on predictions: each size is left out in turn. A growth f is named if its curve is
close, its own term accounts for the last rise, and no other growth comes near it.
"""

from collections.abc import Callable, Iterator, Sequence
from math import gcd, lgamma
from typing import NamedTuple

import numpy as np

from psystem.analysis.fit import Columns, Fit, lines_along, spread

LEAST_SIZES = 6
LEAST_RANGE = 16
"""How many times the least size the greatest must be, for any growth but an exponential."""
STEEP = 4.5
"""A count is called exponential only once it rises faster than this power of the size."""
MOST_LINES, MOST_SIZES = 8, 40
CLOSE = 0.1
"""The greatest error of a growth that is named."""
MARGIN = 3
"""How many times greater the error of every other growth must be."""
LEADING = 0.3
"""A term leads if it accounts for its curve's last rise to within this fraction."""
OVERSHOOT = 0.03
"""The term that is named may exceed that rise by only this fraction: n - 9 log n passes for n log n for a
while."""
EXACT = 1e-7
ROUNDING = 0.5
"""Counts move in whole steps, so a smaller error than this part of one is luck."""


class _Growth(NamedTuple):
    text: str | None
    """None for one that is never named. It is there so that its neighbours are not named in its place."""
    curve: Callable[[np.ndarray], np.ndarray]
    reach: float = 0
    """The sizes must get this far for it to be named."""


def _power(text: str | None, power: float, logarithms: int = 0) -> _Growth:
    return _Growth(text, lambda x: x**power * np.log2(x) ** logarithms)


POLYNOMIAL = (
    _Growth(None, lambda x: -1 / x),
    _Growth(None, lambda x: np.log2(1 + np.log2(x))),
    _power("log {0}", 0, 1),
    _power("log² {0}", 0, 2)._replace(reach=4096),  # at smaller sizes a term in √n hides beneath it
    _power(None, 0, 3),
    _power("√{0}", 0.5),
    _power(None, 0.75),
    _power("{0}", 1),
    _power("{0} log {0}", 1, 1),
    _power(None, 1, 2),
    _power("{0}√{0}", 1.5),
    _power("{0}²", 2),
    _power("{0}² log {0}", 2, 1),
    _power(None, 2.5),
    _power("{0}³", 3),
    _power(None, 3, 1),
    _power("{0}⁴", 4),
    _power(None, 5),
    _power(None, 6),
)
"""From the slowest to the fastest."""
EXPONENTIAL, FACTORIAL = len(POLYNOMIAL), len(POLYNOMIAL) + 1
TEXTS = (*(growth.text for growth in POLYNOMIAL), "an exponential in {0}", None)
EXPONENTS = np.arange(3, 45, 0.2)
"""An exponential rises by e to one of these powers over all the sizes."""


def find_growth(counts: Sequence[int], sizes: Columns) -> Fit | None:
    """The growth of the greatest count at each setting, in each size on which it depends; or None."""
    worst: dict[tuple[float, ...], int] = {}
    for case, count in zip(zip(*sizes.values(), strict=True), counts, strict=True):
        worst[case] = max(count, worst.get(case, 0))
    cases = dict(zip(sizes, zip(*worst, strict=True), strict=True))
    heights = np.array(list(worst.values()), float)
    found = {}
    for name, column in cases.items():
        lines = lines_along(name, cases)
        if len(lines[0]) == 1 or any(np.ptp(heights[line]) for line in lines):
            found[name] = _growth_along(np.array(column, float), heights, lines)
    named = {name: growth for name, growth in found.items() if growth}
    if not named:
        return None
    parts = [
        text.format(name)
        + (f" for fixed {' and '.join(n for n in found if n != name)}" if len(found) > 1 else "")
        for name, (text, _) in named.items()
    ]
    unnamed = [f"; no fit in {name}" for name in found if name not in named]
    return Fit(", and like ".join(parts) + "".join(unnamed), False, max(error for _, error in named.values()))


def _growth_along(sizes: np.ndarray, heights: np.ndarray, lines: list[list[int]]) -> tuple[str, float] | None:
    lines = [[run for run in line if 1 <= sizes[run] < 1e30] for line in lines]
    lines = [_thin(line, sizes) for line in lines if len(line) >= LEAST_SIZES and np.ptp(heights[line])]
    if not lines:
        return None
    lines = spread(lines, MOST_LINES)
    every = np.concatenate([sizes[line] for line in lines])
    judged = [_judge(sizes[line], heights[line]) for line in lines]
    growths = judged[0].growths
    errors = np.sqrt(np.mean([line.errors**2 for line in judged], axis=0))
    shares = np.array([line.shares for line in judged])
    leads = (np.abs(shares - 1) <= LEADING).any(axis=0) & (shares >= -LEADING).all(axis=0)
    may_be_named = leads & (shares.min(axis=0) <= 1 + OVERSHOOT)
    if not may_be_named.any():
        return None
    best = int(np.where(may_be_named, errors, np.inf).argmin())
    others = growths != growths[best]
    if errors[best] > CLOSE or (errors[others & leads] < MARGIN * errors[best]).any():
        return None
    # A growth that does not lead yet may still fit one line far better: it will lead at greater sizes.
    if any(MARGIN * line.errors[others].min() < line.errors[~others].min() for line in judged):
        return None
    faster = growths > growths[best]
    for x, rest in _remainders(sizes, heights, lines):
        left = _judge(x, rest).errors
        if faster.any() and MARGIN * left[faster].min() < left[~faster].min():
            return None
    if growths[best] == EXPONENTIAL:
        is_shown = any(_last_power(sizes[line], heights[line]) > STEEP for line in lines)
    else:
        gaps = np.diff(np.log2(np.unique(every)))  # one that is half of the range could hide any bend
        is_shown = bool(every.max() >= LEAST_RANGE * every.min() and gaps.max() < gaps.sum() / 2)
    text = TEXTS[growths[best]]
    if growths[best] < EXPONENTIAL and every.max() < POLYNOMIAL[growths[best]].reach:
        return None
    return (text, float(errors[best])) if text and is_shown else None


def _thin(line: list[int], sizes: np.ndarray) -> list[int]:
    """Of a long line, sizes at even ratios and at even distances."""
    if len(line) <= MOST_SIZES:
        return line
    x = sizes[line]
    places = np.searchsorted(x, np.geomspace(x[0], x[-1], MOST_SIZES // 2)[:-1])
    return [line[place] for place in sorted({*places, *spread(range(len(line)), MOST_SIZES // 2)})]


def _remainders(
    sizes: np.ndarray, heights: np.ndarray, lines: list[list[int]]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The first line less a multiple of another. That uncovers a small term, such as the n of k³ log n +
    n."""
    first = lines[0]
    for line in (lines[len(lines) // 2], lines[-1]):
        if np.array_equal(sizes[first], sizes[line]):
            one, other = (heights[each] - heights[each[0]] for each in (first, line))
            early = np.flatnonzero(other)[0]
            rest = np.round(one - other * (one[early] / other[early]))
            if rest[-1]:
                yield sizes[line], rest * np.sign(rest[-1])


def _last_power(x: np.ndarray, y: np.ndarray) -> float:
    """The power of the size that gives the last rise."""
    before, last = (y[-2:] - y.min()).clip(min=1)
    return float(np.log(last / before) / np.log(x[-1] / x[-2]))


class _Judged(NamedTuple):
    """For each curve, on one line."""

    growths: np.ndarray
    errors: np.ndarray
    shares: np.ndarray
    """Of the curve's last rise, that the leading term accounts for."""


def _curves(x: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each growth with each slower term, and with none. The exponentials come last, a few for each base."""
    none = np.zeros_like(x)
    shapes = [growth.curve(x) for growth in POLYNOMIAL]
    slower = [shape for shape, growth in zip(shapes, POLYNOMIAL, strict=True) if growth.text]
    for index, shape in enumerate(shapes):
        below = sum(growth.text is not None for growth in POLYNOMIAL[:index])
        yield from ((index, shape, lower) for lower in (none, *slower[:below]))
    for logarithms in (np.array([lgamma(size + 1) for size in x]), x * np.log(x)):  # n! and n^n
        yield from ((FACTORIAL, np.exp(logarithms - logarithms[-1]), lower) for lower in (none, x))
    for exponent in EXPONENTS:
        shape = np.exp(exponent * (x - x[-1]) / np.ptp(x))
        yield from ((EXPONENTIAL, shape, lower) for lower in (none, x, x * x))
        yield EXPONENTIAL, x * shape, none


def _judge(x: np.ndarray, y: np.ndarray) -> _Judged:
    growths, leaders, lowers = map(np.array, zip(*_curves(x), strict=True))
    # Errors are relative to the rise so far, or a large constant would make any curve look close.
    rise = y - y.min()
    weights = 1 / (rise + max(rise[rise > 0].min(), 0.02 * rise.max()))
    tables = np.stack([leaders, lowers, np.ones_like(leaders)], axis=2) * weights[:, None]
    scales = np.abs(tables).max(axis=1, keepdims=True).clip(min=1e-300)
    inverses = np.linalg.pinv(tables / scales)
    coefficients = inverses @ (y * weights) / scales[:, 0]
    residuals = np.einsum("crt,ct->cr", tables, coefficients) - y * weights
    leverages = np.einsum("crt,ctr->cr", tables / scales, inverses)
    left_out = residuals / (1 - leverages).clip(min=1e-9)  # what refitting without that size would give
    errors = np.sqrt(np.mean(left_out**2 + (ROUNDING * gcd(*map(int, rise)) * weights) ** 2, axis=1))
    errors[np.abs(left_out).max(axis=1) < EXACT] = EXACT  # hitting every count is no luck
    rises = (tables[:, -1] / weights[-1] - tables[:, -2] / weights[-2]) * coefficients
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = rises[:, 0] / np.abs(rises.sum(axis=1))
    # Each line has its own base, as in k^n.
    bases = np.flatnonzero(growths == EXPONENTIAL).reshape(len(EXPONENTS), -1)
    kept = [*range(bases[0, 0]), *(each[errors[each].argmin()] for each in bases.T)]
    return _Judged(growths[kept], errors[kept], np.nan_to_num(shares[kept], nan=0, posinf=0, neginf=0))
