"""A model inside another kind of document, where a parser's complaint would point away from the cause."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from psystem.errors import ModelError, Source, Span
from psystem.language.sources import is_plingua

WRAPPINGS = (
    (
        r"\A\s*(?:```|~~~)|^(?:```|~~~)",
        "this line is a Markdown code fence",
        "Keep only the lines between the two fences.",
    ),
    (r"\A\{\\rtf", "this file is rich text (RTF)", "Save it as plain text."),
    (r"\A\s*<(?i:!doctype html|html)", "this file is a web page", "Download the raw file, not its page."),
    (r"\A%PDF", "this file is a PDF", "Copy the model's text into a plain text file."),
    (
        r"\A\s*\d+[ \t.:].*\n\s*\d+\b.*\n\s*\d+\b",
        "these lines start with the line numbers of a listing",
        "Take the numbers out.",
    ),
)
PLINGUA_IN_YAML = (
    r"^(?:[^#:\n]*\*/)?[ \t]*@model\s*<",
    "this is P-Lingua, not YAML",
    "Give the file a name that ends in .pli.",
)
YAML_IN_PLINGUA = (r"^(?:cells|rules):", "this is YAML, not P-Lingua", "End the file's name in .yaml.")


@contextmanager
def blaming_the_wrapping(source: Source) -> Iterator[None]:
    """If the source's syntax cannot be read, and it bears one of the marks above, say that instead."""
    try:
        yield
    except ModelError:
        other_language = YAML_IN_PLINGUA if is_plingua(source.path) else PLINGUA_IN_YAML
        for mark, message, hint in (*WRAPPINGS, other_language):
            if found := re.search(mark, source.text, re.MULTILINE):
                start = found.end() - len(found[0].lstrip())
                raise ModelError(message, Span(source, start, found.end()), hint) from None
        raise
