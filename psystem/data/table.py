"""A table as the user's file has it, before any column is given a part."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Real

import numpy as np

from psystem.data.names import normalised
from psystem.model.terms import format_value
from psystem.text.display import printable
from psystem.text.wording import shortened


class Typed(str):
    """The text of a cell that holds a number, a date or the like, and so has no notation to guess."""

    value: object
    number: float | None

    @classmethod
    def cell(cls, value: object) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        cell = cls(value)
        cell.value = value
        cell.number = (
            float(value) if isinstance(value, Real | Decimal) and not isinstance(value, bool) else None
        )
        return cell


@dataclass(frozen=True, eq=False)
class Column:
    position: int
    """From 1."""
    name: str
    """Empty if the column has none."""
    numbers: np.ndarray
    """NaN where a cell is missing or is text."""
    is_text: np.ndarray
    written: Sequence[str] | None = None
    """The cells as the file spells them, if it spells them."""
    categorical: bool = False
    """Declared to hold categories or text, even if they are written as numbers."""

    @property
    def title(self) -> str:
        return printable(shortened(" ".join(self.name.split()))) or str(self.position)

    @property
    def is_numeric(self) -> bool:
        return not (self.categorical or self.is_text.all()) and not np.isnan(self.numbers).all()

    def cell(self, row: int) -> str:
        if self.written is not None:
            return self.written[row].strip()
        return "" if np.isnan(self.numbers[row]) else format_value(self.numbers[row])

    def categories(self) -> np.ndarray:
        """The cells as class names: `1.0` is `1`, and an unknown class is the empty text."""
        if self.is_text.any():
            cells = list(map(self.cell, range(len(self.numbers))))
            names = {cell: "" if cell == "?" else normalised(cell) for cell in set(cells)}
            return np.array([names[cell] for cell in cells], object)
        values, which = np.unique(self.numbers, return_inverse=True)
        return np.array(["" if np.isnan(value) else format_value(value) for value in values], object)[which]


def declare_text(columns: list[Column]) -> list[Column]:
    """Where some columns hold typed numbers, one that holds only text is text, whatever it spells."""
    typed = [
        column.written is None or any(getattr(cell, "number", None) is not None for cell in column.written)
        for column in columns
    ]
    if not any(typed):
        return columns
    return [
        column if is_typed or not "".join(column.written or ()) else replace(column, categorical=True)
        for column, is_typed in zip(columns, typed, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    """What to call it in a message."""
    columns: list[Column]
    lines: Sequence[int] | None = None
    """Each row's line in the file."""
    notes: list[str] = field(default_factory=list)
    """What was skipped on the way."""
    is_array: bool = False
    """A bare array from Python, all of whose columns are meant as features."""

    def __len__(self) -> int:
        return len(self.columns[0].numbers) if self.columns else 0

    @property
    def has_header(self) -> bool:
        return any(column.name for column in self.columns)

    def place(self, row: int, column: Column) -> str:
        line = f" (line {self.lines[row]})" if self.lines else ""
        return f"{self.source}: row {row + 1}{line}, column {column.title}"
