"""The errors that a user can cause, and the source positions they point to."""

import re
from typing import NamedTuple

_ENDLESS_WORD = r"\b(\w{57})\w{200,}"  # longer than a file's name can be, so a path stays whole


class Source(NamedTuple):
    """The text of one rule file."""

    path: str
    text: str


class Span(NamedTuple):
    """A range of characters in a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def annotate(self, message: str) -> str:
        """The message behind file, line and column, over the line with a caret."""
        line = self.source.text[self.start - self.column + 1 :].partition("\n")[0].replace("\t", " ")
        first = max(0, self.column - 100)  # a generated file may have enormous lines
        caret = " " * (self.column - 1 - first) + "^"
        place = f"{self.source.path}:{self.line}:{self.column}"
        return f"{place}: {message}\n  {line[first : first + 160]}\n  {caret}"


class PSystemError(Exception):
    """The base of every error that the user can cause."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message, span, hint)
        self.message, self.span, self.hint = message, span, hint

    def __str__(self) -> str:
        text = self.span.annotate(self.message) if self.span else self.message
        return re.sub(_ENDLESS_WORD, r"\1...", f"{text}\n{self.hint}" if self.hint else text)


class ModelError(PSystemError):
    """A mistake in a rule file or in its params."""


class DataError(PSystemError, ValueError):
    """A dataset that cannot be read, or cannot be used."""


class RunError(PSystemError):
    """A step that cannot be taken: an expression fails, or an `error` rule applies."""


class LimitError(PSystemError):
    """A safety limit was reached."""


class TraceError(PSystemError):
    """A file that is not a readable trace, or a question that a trace cannot answer."""
