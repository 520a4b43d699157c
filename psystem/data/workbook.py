"""Excel workbooks: choose the sheet, and keep each cell's type."""

import io
import warnings
from dataclasses import replace
from typing import Any

from psystem.data.layout import table_from_rows
from psystem.data.table import Table, Typed, declare_text
from psystem.errors import DataError
from psystem.text.wording import listing


def read_workbook(content: bytes, source: str, sheet: str | int | None, header: bool | None) -> Table:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
            for each in sheets:
                each.reset_dimensions()  # some programs write them wrongly
            chosen = _only_sheet(sheets, source) if sheet is None else _named_sheet(sheets, sheet, source)
            rows = list(chosen.values)
    except DataError:
        raise
    except Exception as error:  # from zipfile, the XML parser or openpyxl
        raise DataError(f"{source} is not a readable Excel workbook: {error}") from None
    width = max(map(len, rows), default=0)
    cells = ([*map(Typed.cell, row), *[""] * (width - len(row))] for row in rows)
    table = table_from_rows(enumerate(cells, 1), source, header=header)
    if len(sheets) > 1:
        table.notes.append(f"read only the sheet {chosen.title!r}")
    return replace(table, columns=declare_text(table.columns))


def _only_sheet(sheets: list[Any], source: str) -> Any:
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    filled = [
        sheet
        for sheet in visible
        if any(type(value) in (int, float) for row in sheet.values for value in row)
    ]
    if len(filled) > 1:
        raise DataError(
            f"{source} has numbers in {len(filled)} sheets",
            hint=f"Give --sheet with one of {_titles(filled)}.",
        )
    return (filled or visible)[0]


def _named_sheet(sheets: list[Any], key: str | int, source: str) -> Any:
    by_key = {str(position): sheet for position, sheet in enumerate(sheets, 1)}
    if isinstance(key, str):
        by_key |= {sheet.title.casefold(): sheet for sheet in sheets}
    if (sheet := by_key.get(str(key).casefold())) is None:
        raise DataError(f"{source} has no sheet {key!r}", hint=f"--sheet takes {_titles(sheets)}.")
    return sheet


def _titles(sheets: list[Any]) -> str:
    return listing((repr(sheet.title) for sheet in sheets), "or")
