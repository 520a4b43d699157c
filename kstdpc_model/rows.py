"""Write a user's table again, with each row's cluster in a last column."""

import csv
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TextIO

import numpy as np

from kstdpc_model.metrics import NOISE
from psystem.data.names import UNUSED
from psystem.data.reader import Dataset
from psystem.data.table import Column
from psystem.errors import DataError
from psystem.model.terms import format_value

CLUSTER_COLUMN = re.compile(r"cluster(_\d+)?", re.I)
PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
FORMULA_STARTS = tuple("=+-@")
SHEET_ROWS = 2**20


class Number(str):
    """A cell that a spreadsheet should take as a number."""


def labels_by_row(dataset: Dataset, labels: np.ndarray) -> np.ndarray:
    """A label for each row of the file: NOISE for one that was left out."""
    by_row = np.full(len(dataset.table), NOISE)
    by_row[dataset.kept] = labels
    return by_row


def labelled_rows(dataset: Dataset, labels: np.ndarray) -> Iterator[tuple[str, ...]]:
    columns = dataset.table.columns
    names = [column.name or _name_by_role(dataset, column) for column in columns]
    taken = {name.lower() for name in names}
    candidates = (f"cluster_{index}" if index > 1 else "cluster" for index in count(1))
    yield *names, next(name for name in candidates if name not in taken)
    yield from zip(*map(_cells, columns), map(Number, labels_by_row(dataset, labels).tolist()), strict=True)


def _name_by_role(dataset: Dataset, column: Column) -> str:
    """A name under which the column has the same part when the file is read again."""
    if column is dataset.roles.labels:
        return "label"
    return f"{UNUSED}_{column.position}" if column in dataset.roles.left_out else f"x{column.position}"


def _cells(column: Column) -> Iterator[str]:
    """Numbers keep their spelling, unless only this reader would understand it."""
    is_numeric = not column.is_text.any()
    for row, number in enumerate(column.numbers.tolist()):
        cell = column.cell(row)
        if not is_numeric or number != number:
            yield cell
        else:
            yield Number(
                cell if PLAIN_NUMBER.fullmatch(cell) and float(cell) == number else format_value(number)
            )


def write_text(rows: Iterator[tuple[str, ...]], file: TextIO, separator: str = ",") -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(map(_defused, row) for row in rows)


def _defused(cell: str) -> str:
    is_formula = not isinstance(cell, Number) and cell.startswith(FORMULA_STARTS) and cell.strip("-")
    return f"'{cell}" if is_formula else cell


def save_rows(dataset: Dataset, labels: np.ndarray, path: Path) -> None:
    rows = labelled_rows(dataset, labels)
    if path.suffix.lower() == ".xlsx":
        if len(dataset.table) >= SHEET_ROWS:
            raise DataError(f"{len(dataset.table):,} rows do not fit in a sheet", hint="Save them as .csv.")
        _save_workbook(rows, path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        write_text(rows, file, "\t" if path.suffix.lower() == ".tsv" else ",")


def _save_workbook(rows: Iterator[tuple[str, ...]], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("clusters")

    def typed(text: str) -> object:
        is_code = re.fullmatch(r"0\d+|\d{16,}", text)  # such an id would lose digits as a number
        if isinstance(text, Number) and not is_code and np.isfinite(float(text)):
            return float(text)
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", text))
        cell.data_type = "s"  # or `=...` would be a formula
        return cell if text else None

    for row in rows:
        sheet.append(list(map(typed, row)))
    book.save(path)
