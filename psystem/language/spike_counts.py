"""A regular expression over one letter -> the counts that it matches -> a guard on count(a)."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from psystem.errors import LimitError, ModelError, Span
from psystem.model.syntax import Binary, Count, Expression, Number, Pattern
from psystem.model.terms import MAX_COMPUTED_COUNT
from psystem.model.tree import any_of
from psystem.text.wording import shortened

LONGEST_EXPRESSION = 1000
MOST_PROGRESSIONS = 100
DEEPEST = 50
FORMS = "Write, say, a^3, a{3}, a{2,4}, a*, a(aa)+ or a | aaa. LaTeX's a^{3}, a^{+} and \\cup are read too."

_SIGNS = {
    **dict.fromkeys(("\\left", "\\right", "\\,", "\\ ", "\\cdot"), ""),
    **{"\\cup": "|", "\N{UNION}": "|", "\\ast": "*", "\N{ASTERISK OPERATOR}": "*", "(?:": "("},
    **dict.fromkeys(("\\lambda", "λ"), "()"),
}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_REPEAT = re.compile(r"\^\{([0-9]+|[*+])\}|\^([0-9]+|[*+])|(?:([*+?])|\{([0-9]+(?:,[0-9]*)?)\})\??(?![*+?{])")


class Progression(NamedTuple):
    """`first`, `first + period`, ... A period of 0 leaves only the first."""

    first: int
    period: int = 0

    def covers(self, other: "Progression") -> bool:
        if not self.period:
            return self == other
        beyond = other.first - self.first
        return beyond >= 0 and beyond % self.period == other.period % self.period == 0


Counts = tuple[Progression, ...]
_ZERO: Counts = (Progression(0),)


class _TooIntricate(Exception):
    pass


def regex_guard(text: str, letter: str = "a", span: Span | None = None) -> Expression:
    """True where the expression matches all the copies of the letter that the home holds."""
    count = Count(Pattern(letter), None)
    return any_of([_test(count, progression) for progression in matched_counts(text, letter, span)])


def matched_counts(text: str, letter: str = "a", span: Span | None = None) -> Counts:
    shown = f'the regular expression "{shortened(text)}"'
    if len(text) > LONGEST_EXPRESSION:
        message = f"{shown} is longer than {LONGEST_EXPRESSION:,} characters"
        raise LimitError(message, span, "Write a^5 for aaaaa. The limit is fixed.")
    try:
        return _counts(text, letter)
    except ValueError as error:
        raise ModelError(f"{shown} {error}", span, FORMS) from None
    except _TooIntricate:
        hint = f"It may nest {DEEPEST} deep, and come to {MOST_PROGRESSIONS} cases with numbers up to 2^53."
        raise LimitError(f"{shown} is too intricate", span, hint) from None


@lru_cache(maxsize=4096)
def _counts(text: str, letter: str) -> Counts:
    text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], text)
    text = "".join(text.split()).removeprefix("^").removesuffix("$")
    counts, end = _alternatives(text, 0, letter, 0)
    if end < len(text):
        raise ValueError("closes a bracket that it has not opened")
    return counts


def _alternatives(text: str, at: int, letter: str, depth: int) -> tuple[Counts, int]:
    if depth > DEEPEST:
        raise _TooIntricate
    earlier: Counts = ()
    counts = _ZERO
    while at < len(text) and text[at] != ")":
        if text[at] == "|":
            earlier, counts, at = _union(earlier + counts), _ZERO, at + 1
            continue
        if text[at] == "(":
            part, at = _alternatives(text, at + 1, letter, depth + 1)
            if at == len(text):
                raise ValueError("leaves a bracket open")
            at += 1
        elif text.startswith(letter, at):
            part, at = (Progression(1),), at + len(letter)
        else:
            raise ValueError(f"has {text[at]!r} where the spike {letter} or a bracket should be")
        while repeat := _REPEAT.match(text, at):
            part, at = _repeated(part, next(filter(None, repeat.groups()))), repeat.end()
        counts = _sum(counts, part)
    return _union(earlier + counts), at


def _repeated(counts: Counts, times: str) -> Counts:
    least, comma, most = {"*": "0,", "+": "1,", "?": "0,1"}.get(times, times).partition(",")
    if max(int(least), int(most or 0)) > MAX_COMPUTED_COUNT:
        raise _TooIntricate
    if most and int(most) < int(least):
        raise ValueError(f"repeats something from {least} to {most} times")
    needed = _power(counts, int(least))
    if not comma:
        return needed
    return _sum(needed, _power(_union(_ZERO + counts), int(most) - int(least)) if most else _star(counts))


def _power(counts: Counts, times: int) -> Counts:
    if times < 2:
        return counts if times else _ZERO
    half = _power(counts, times // 2)
    return _sum(_sum(half, half), counts if times % 2 else _ZERO)


def _star(counts: Counts) -> Counts:
    """Over one letter, (A|B)* is A*B*."""
    result = _ZERO
    for first, period in counts:
        result = _sum(result, _union(_ZERO + _sum((Progression(first, first),), (Progression(0, period),))))
    return result


def _sum(left: Counts, right: Counts) -> Counts:
    sums: set[Progression] = set()
    for one in left:
        for other in right:
            short, long = sorted((one.period, other.period))
            cases = short // gcd(short, long) if short else 1
            if cases > MOST_PROGRESSIONS or len(sums) > 10 * MOST_PROGRESSIONS:
                raise _TooIntricate
            sums.update(Progression(one.first + other.first + n * long, short or long) for n in range(cases))
    return _union(sums)


def _union(progressions: Iterable[Progression]) -> Counts:
    """Without those that another covers. A single count joins a progression that it could begin."""
    kept: list[Progression] = []
    for entry in sorted(set(progressions), key=lambda entry: (not entry.period, entry.period, entry.first)):
        if not any(other.covers(entry) for other in kept):
            kept.append(entry)
            if len(kept) > MOST_PROGRESSIONS or max(entry) > MAX_COMPUTED_COUNT:
                raise _TooIntricate
    singles = {first for first, period in kept if not period}
    extended = []
    for first, period in kept:
        while period and first - period in singles:
            first -= period
            singles.remove(first)
        extended += [Progression(first, period)] if period else []
    return tuple(sorted([*extended, *map(Progression, singles)]))


def _test(count: Count, progression: Progression) -> Expression:
    first, period = progression
    if period < 2:
        return Binary(">=" if period else "==", count, Number(first))
    in_step = Binary("==", Binary("%", count, Number(period)), Number(first % period))
    return in_step if first < period else Binary("and", Binary(">=", count, Number(first)), in_step)
