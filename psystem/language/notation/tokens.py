"""A piece of a rule file, cut into tokens that know where they stand."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from psystem.errors import ModelError, Source, Span
from psystem.model.terms import bare_tuple
from psystem.text.wording import shortened

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ"
NAME = rf"[^\W\d{SUPERSCRIPTS}](?:[^\W{SUPERSCRIPTS}]|[\u0300-\u036f])*['’′]*"
TOKEN = re.compile(
    rf"""(?P<name>{NAME})
    |(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<text>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)
    |[-−–—][>→]|\.\.|\*\*|//|[<>=!]=|[^\s\u200b\ufeff]""",
    re.VERBOSE,
)
SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "×": "*", "∗": "*"}
SPELLINGS |= dict.fromkeys(["→", "⟶", *(dash + tip for dash in "-−–—" for tip in ">→")], "->")
LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
NAME_SPELLINGS = LIGATURES | str.maketrans("’′", "''")
"""A name that was copied from a PDF is the name that it looks like."""
END = "end"

ADVICE = {
    "^": "In an expression, write a power as x ** 2. After an object, ^ gives its count.",
    "=": "Compare with ==. Write a range as i in 1..n.",
    "&": "Write and.",
    "!": "Write not, or != for unequal.",
    "#": "Write λ, or nothing at all, for the empty multiset.",
    "{": "Write indices in round brackets, as in a(i, j).",
    "–": "This is a dash; write - or ->.",
    **dict.fromkeys("\"'“‘", "This quote is never closed."),
    **dict.fromkeys(SUPERSCRIPTS, "Write a count with ^, as in a^2."),
}


class Snippet(NamedTuple):
    """Text to parse, with the place in the source of each character and of the end."""

    text: str
    source: Source
    places: Sequence[int]

    @classmethod
    def of(cls, text: str, origin: str) -> "Snippet":
        """Text that is in no file; `origin` stands for the path in messages."""
        return cls(text, Source(origin, text), range(len(text) + 1))


class Token(NamedTuple):
    kind: str
    """`name`, `number`, `text`, `end`, or the symbol itself."""
    text: str
    start: int
    end: int


def _respelled(token: Token) -> Token:
    kind, word, start, end = token
    word = word.translate(NAME_SPELLINGS) if kind == "name" else SPELLINGS.get(word, word)
    return Token(SPELLINGS.get(kind, kind), unicodedata.normalize("NFC", word), start, end)


def tokenize(text: str) -> list[Token]:
    tokens = [
        bare_tuple(Token, (found.lastgroup or found[0], found[0], found.start(), found.end()))
        for found in TOKEN.finditer(text)
    ]
    if not text.isascii():
        tokens = list(map(_respelled, tokens))
    tokens.append(bare_tuple(Token, (END, "", len(text), len(text))))
    return tokens


class Cursor:
    """Reads the tokens of a snippet from left to right."""

    def __init__(self, snippet: Snippet) -> None:
        self.snippet = snippet
        self.tokens = tokenize(snippet.text)
        self.position = 0
        self.token = self.tokens[0]

    def advance(self) -> Token:
        """Pass the current token, which must not be the end."""
        token = self.token
        self.position += 1
        self.token = self.tokens[self.position]
        return token

    def accept(self, text: str) -> bool:
        if self.token.text != text:
            return False
        self.advance()
        return True

    def expect(self, text: str, hint: str | None = None) -> None:
        if not self.accept(text):
            raise self.unexpected(f'"{text}"', hint)

    def span_from(self, first: Token) -> Span:
        """From a token to the last one passed."""
        _, source, places = self.snippet
        return bare_tuple(
            Span, (source, places[first.start], places[self.tokens[self.position - 1].end - 1] + 1)
        )

    def error(self, message: str, first: Token, hint: str | None = None) -> ModelError:
        _, source, places = self.snippet
        return ModelError(message, Span(source, places[first.start], places[first.end]), hint)

    def unexpected(self, wanted: str, hint: str | None = None) -> ModelError:
        token = self.token
        found = "nothing" if token.kind == END else f'"{shortened(token.text)}"'
        if not token.text.isprintable():
            found = ascii(shortened(token.text))
        return self.error(f"expected {wanted}, but found {found}", token, ADVICE.get(token.kind, hint))
