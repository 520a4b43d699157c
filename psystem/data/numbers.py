"""Numbers as people write them: decimal points or commas, grouped digits, and marks for a missing value."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from psystem.data.table import Typed
from psystem.errors import DataError

MISSING = frozenset(("", "?", "-", "--", ".", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing"))
AS_NAN = {spelling: "nan" for mark in MISSING for spelling in (mark, mark.upper())}
GAPS = " \u00a0\u202f'’"


class Notation(NamedTuple):
    """One way to write a number."""

    decimal: str
    pattern: re.Pattern[str]
    plain: dict[int, str | None]
    """Translates a match into what `float` reads."""

    def read(self, cell: str) -> float | None:
        """The cell's number, NaN if it is marked as missing, or None if it is text."""
        cell = cell.strip().replace("−", "-")
        if self.pattern.fullmatch(cell):
            return float(cell.translate(self.plain))
        return np.nan if cell.lower() in MISSING else None


def _notation(decimal: str, grouping: str) -> Notation:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{grouping}]\d{{3}})+)"
    pattern = re.compile(
        rf"[+-]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|(?a:inf|infinity))", re.I
    )
    return Notation(decimal, pattern, str.maketrans({**dict.fromkeys(grouping), decimal: "."}))


PLAIN = _notation(".", GAPS)
POINT = _notation(".", "," + GAPS)
COMMA = _notation(",", "." + GAPS)


def is_number(cell: str) -> bool:
    cell = cell.strip().replace("−", "-")
    return bool(POINT.pattern.fullmatch(cell) or COMMA.pattern.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not is_number(cell) and cell.strip().lower() not in MISSING


def choose_notation(cells: Iterable[str], semicolons: bool, source: str) -> Notation:
    """The notation that a table's cells show. `1,234` alone shows none, unless semicolons part the fields."""
    marked = (cell for cell in cells if ("," in cell or "." in cell) and type(cell) is not Typed)
    readings = [(cell, POINT.read(cell), COMMA.read(cell)) for cell in marked]
    points = sum(point is not None and comma is None for _, point, comma in readings)
    commas = sum(comma is not None and point is None for _, point, comma in readings)
    if points or commas:
        return COMMA if commas > points else POINT
    for cell, point, comma in readings:
        if "," in cell and point is not None:
            if semicolons:
                return COMMA
            raise DataError(
                f"{source}: {cell.strip()!r} could be {point:g} or {comma:g}",
                hint="Save the numbers with decimal points and no thousands separators.",
            )
    return PLAIN


def doubtful_thousands(cells: Sequence[str]) -> str | None:
    """A cell such as `1.234` in a column of numbers that shows no decimal comma of its own."""
    texts = [cell for cell in cells if type(cell) is not Typed]
    if any("," in cell or cell.count(".") > 1 or is_word(cell) for cell in texts):
        return None
    return next(
        (cell.strip() for cell in texts if "." in cell and COMMA.read(cell) not in (None, np.nan)), None
    )


def read_numbers(cells: Sequence[str], notation: Notation) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number (NaN where it has none), and which cells are text."""
    if Typed in set(map(type, cells)):
        return _as_arrays([cell.number if isinstance(cell, Typed) else notation.read(cell) for cell in cells])
    joined = "\0".join(cells)
    # `float` is far faster than the pattern, but it takes 1_0 for 10, and every point for a decimal one.
    if "_" not in joined and (notation.decimal == "." or "." not in joined):
        plain = cells if notation.decimal == "." else (cell.replace(",", ".") for cell in cells)
        with suppress(ValueError):
            numbers = np.fromiter(map(float, map(AS_NAN.get, cells, plain)), float, len(cells))
            return numbers, np.zeros(len(cells), bool)
    known = {cell: notation.read(cell) for cell in set(cells)}
    return _as_arrays([known[cell] for cell in cells])


def _as_arrays(readings: list[float | None]) -> tuple[np.ndarray, np.ndarray]:
    return np.array(readings, float), np.array([reading is None for reading in readings], bool)
