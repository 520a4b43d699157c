"""A short way through text that holds only ground terms, as nearly all of a generated rule file does."""

import re
from collections.abc import Callable
from typing import Any

from psystem.errors import Source, Span
from psystem.language.notation.parser import Parser
from psystem.language.rulefile.document import Scalar
from psystem.model.syntax import Counted, Number, Pattern, Terms
from psystem.model.terms import bare_tuple

INTEGER = "[0-9]{1,15}"
TERM = re.compile(
    rf"(?!each\()([A-Za-z][A-Za-z0-9_]*)(?:\(({INTEGER}(?:, ?{INTEGER})*)\))?(?:\^({INTEGER}))?"
)
PIECE = re.compile("(?:, |[^ ])+")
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
        text, known = scalar.text, self.terms
        if scalar.end - scalar.start != len(text) or not text:
            return None
        marks: list[str] = []
        parts: list[Terms] = []
        terms: list[Counted] = []
        end = 0
        for piece in PIECE.findall(text) if "," in text else text.split():
            end = text.index(piece, end) + len(piece)
            if piece in known:
                terms.append(known[piece])
            elif piece in MARKS:
                marks.append(piece)
                parts.append(tuple(terms))
                terms.clear()
            elif found := TERM.fullmatch(piece):
                terms.append(self._counted(found, scalar.source, scalar.start + end))
            elif piece != "λ":
                return None
        parts.append(tuple(terms))
        return " ".join(marks), parts

    def multiset(self, scalar: Scalar) -> Terms | None:
        sides = self.sides(scalar)
        return sides[1][0] if sides and not sides[0] else None

    def label(self, scalar: Scalar) -> Pattern | None:
        text = scalar.text
        if text not in self.labels:
            found = TERM.fullmatch(text)
            if found and found[1] != "env" and not found[3]:
                self.labels[text] = Pattern(
                    found[1], self._numbers(found[2]) if found[2] else (), span=scalar.span
                )
            elif text.isascii() and text.isdigit() and text != "0" and len(text) < 16:
                self.labels[text] = Pattern(text, span=scalar.span)
        return self.labels.get(text)

    def _counted(self, found: re.Match[str], source: Source, end: int) -> Counted:
        piece, (name, fields, count) = found.string, found.groups()
        span = bare_tuple(Span, (source, end - len(piece), end))
        pattern = Pattern(name, self._numbers(fields) if fields else (), span=span)
        counted = self.terms[piece] = Counted(pattern, self._number(count) if count else None, span=span)
        return counted

    def _numbers(self, fields: str) -> tuple[Number, ...]:
        return tuple(map(self._number, fields.split(",")))

    def _number(self, digits: str) -> Number:
        return self.numbers.get(digits) or self.numbers.setdefault(digits, Number(int(digits)))
