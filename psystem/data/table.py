"""A table as the user's file has it, before any column is given a part."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from psystem.model.terms import format_value
from psystem.text.display import printable
from psystem.text.wording import shortened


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
    """Declared to hold categories, even if they are written as numbers."""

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
            cells = map(self.cell, range(len(self.numbers)))
            return np.array(["" if cell in ("?", "NA") else cell for cell in cells], object)
        values, which = np.unique(self.numbers, return_inverse=True)
        return np.array(["" if np.isnan(value) else format_value(value) for value in values], object)[which]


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
