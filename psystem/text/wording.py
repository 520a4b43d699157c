"""Phrases that error messages share."""

from collections.abc import Iterable

MAX_LISTED = 30
MAX_QUOTED = 60
MAX_OFFERED = 200
"""A name that is offered must be typed, so it is whole unless it is absurdly long."""


def listing(words: Iterable[str], conjunction: str = "and") -> str:
    """`a, b and c`."""
    words = list(words)
    if len(words) > MAX_LISTED:
        words[MAX_LISTED:] = [f"{len(words) - MAX_LISTED:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: int, noun: str) -> str:
    """`1 rule`, `1,200 rules`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str) -> str:
    return text if len(text) <= MAX_QUOTED else text[: MAX_QUOTED - 3] + "..."


def nearest(word: str, known: Iterable[str]) -> str:
    """`Did you mean x? ` if one of the known words is close, and otherwise nothing."""
    from difflib import get_close_matches

    close = get_close_matches(shortened(word), list(known), n=1, cutoff=0.7)
    return f"Did you mean {close[0]}? " if close else ""


def choices(word: str, known: Iterable[str], plural: str) -> str:
    """Advice for a word that is not among the known ones."""
    known = [name if len(name) <= MAX_OFFERED else shortened(name) for name in known]
    if not known:
        return f"There are no {plural}."
    if len(known) == 1:
        return f"Did you mean {known[0]}? There are no other {plural}."
    return f"{nearest(word, known)}The {plural} are {listing(known)}."
