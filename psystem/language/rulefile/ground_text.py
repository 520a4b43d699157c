"""A short way through text that holds only ground terms, as nearly all of a generated rule file does."""

import re
from collections.abc import Callable
from typing import Any

from psystem.errors import Span
from psystem.language.notation.parser import Parser
from psystem.language.rulefile.document import Scalar
from psystem.model.syntax import Counted, Number, Pattern, Terms

INTEGER = "[0-9]{1,15}"
TERM = rf"(?!each\()([A-Za-z][A-Za-z0-9_]*)(?:\(({INTEGER}(?:, ?{INTEGER})*)\))?(?:\^({INTEGER}))?"
PIECE = re.compile(rf"{TERM}|->|[/|λ]")
PIECES = re.compile(rf"(?:(?:{PIECE.pattern})(?: +|\Z))+")
MARKS = frozenset(("->", "/", "|"))


class GroundTerms:
    """Gives what Parser would, or None to leave the text to it.

    Equal terms share one node, whose span is that of the first.
    """

    def __init__(self) -> None:
        self.terms: dict[str, Counted] = {}
        self.numbers: dict[str, Number] = {}
        self.labels: dict[str, Pattern] = {}
        self.readers: dict[Callable[[Parser], Any], Callable[[Scalar], Any]] = {
            Parser.sides: self.sides,
            Parser.multiset: self.multiset,
            Parser.label: self.label,
        }

    def sides(self, scalar: Scalar) -> tuple[str, list[Terms]] | None:
        if scalar.end - scalar.start != len(scalar.text) or not PIECES.fullmatch(scalar.text):
            return None
        marks, parts, terms = [], [], list[Counted]()
        for found in PIECE.finditer(scalar.text):
            piece = found[0]
            if piece in MARKS:
                marks.append(piece)
                parts.append(tuple(terms))
                terms.clear()
            elif piece != "λ":
                terms.append(self.terms.get(piece) or self._counted(found, scalar))
        return " ".join(marks), [*parts, tuple(terms)]

    def multiset(self, scalar: Scalar) -> Terms | None:
        sides = self.sides(scalar)
        return sides[1][0] if sides and not sides[0] else None

    def label(self, scalar: Scalar) -> Pattern | None:
        text = scalar.text
        if text not in self.labels:
            found = PIECE.fullmatch(text)
            if found and found[1] not in (None, "env") and not found[3]:
                self.labels[text] = self._pattern(found, scalar.span)
            elif text.isascii() and text.isdigit() and text != "0" and len(text) < 16:
                self.labels[text] = Pattern(text, span=scalar.span)
        return self.labels.get(text)

    def _counted(self, found: re.Match[str], scalar: Scalar) -> Counted:
        span = Span(scalar.source, scalar.start + found.start(), scalar.start + found.end())
        count = self._number(found[3]) if found[3] else None
        counted = self.terms[found[0]] = Counted(self._pattern(found, span), count, span=span)
        return counted

    def _pattern(self, found: re.Match[str], span: Span) -> Pattern:
        fields = tuple(map(self._number, found[2].split(","))) if found[2] else ()
        return Pattern(found[1], fields, span=span)

    def _number(self, digits: str) -> Number:
        return self.numbers.get(digits) or self.numbers.setdefault(digits, Number(int(digits)))
