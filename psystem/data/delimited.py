"""Text tables: CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from psystem.data.layout import SAMPLE_ROWS, Row, table_from_rows, usual_width
from psystem.data.numbers import is_number
from psystem.data.table import Table
from psystem.errors import DataError


def read_delimited(text: str, source: str, header: bool | None) -> Table:
    top = islice(io.StringIO(text[: 2**22]), SAMPLE_ROWS)
    sample = [line for line in top if re.search(r"\d", line) and not line.startswith("# ")][
        -SAMPLE_ROWS // 2 :
    ]
    separator = _find_separator(sample)
    first_line = text[: 2**22].lstrip().partition("\n")[0]
    if separator in ";|" and _is_list_in_csv(first_line, sample, separator):
        separator = ","
    if separator == " ":
        text = re.sub(r"(?m)^(?:[#%] +)|^ +| +$", _keep_comment, text.replace("\t", " "))
    rows = _split(text, separator, source)
    if separator == "\t" and _has_uneven_tabs(text):
        rows = ((line, [cell for cell in cells if cell]) for line, cells in rows)
    table = table_from_rows(rows, source, separator == ";", header)
    if separator == "," and sample and "," not in first_line and _could_be_one_column(table):
        raise DataError(
            f"{source}: {sample[-1].strip()!r} could be two numbers, or one with a decimal comma",
            hint="Name both columns in the first line, or write decimal points.",
        )
    return table


def _keep_comment(match: re.Match[str]) -> str:
    """A comment's mark stays with its first word, so that it is not taken for a column."""
    return "#\u00a0" if match[0].strip() else ""


def _split(text: str, separator: str, source: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise DataError(
                    f"{source}: a quotation mark makes one cell of the lines {line} to {reader.line_num}",
                    hint='Delete it, or put the cell in quotes with its own doubled, as in """big".',
                )
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{source}: line {line}: {error}", hint="Is a quotation mark left open?") from None
    if line > 2 and cells and "\n" in cells[-1] and text.count('"') % 2:
        raise DataError(f"{source}: a quotation mark is left open before {cells[-1][:30]!r}")


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines holds just the separators, and some numbers, of that many rows."""
    return any(
        0 < cell.count(separator) == cell.count("\n") * (len(cells) - 1)
        and any(map(is_number, cell.replace("\n", separator).split(separator)))
        for cell in cells
    )


def _find_separator(lines: list[str]) -> str:
    """The rarest mark that most lines have. (csv.Sniffer takes decimal commas for separators.)"""
    for separator in "\t;|,":
        rows = [re.sub('"[^"]*"', _quoted_field, line).rstrip("\n").split(separator) for line in lines]
        if 2 * sum(len(cells) > 1 for cells in rows) <= len(lines):
            continue
        if not any(is_number(cell) for cells in rows for cell in cells):
            continue
        spaced = sum(any(map(_is_several_numbers, cells)) for cells in rows)
        return " " if separator in "\t," and 2 * spaced > len(rows) else separator
    return " " if any(is_number(word.strip('"')) for line in lines for word in line.split()) else ","


def _is_list_in_csv(header: str, lines: list[str], mark: str) -> bool:
    """Whether the mark only parts the items of one cell, as in `0.5,1.5,3;7` under `x,y,tags`."""
    if mark in header or any(line.count(",") != header.count(",") for line in lines):
        return False
    return any("," in cell and not is_number(cell) for cell in lines[-1].split(mark))


def _quoted_field(match: re.Match[str]) -> str:
    return "0" if is_number(match[0][1:-1]) else "text"


def _is_several_numbers(cell: str) -> bool:
    words = [word for word in cell.split(" ") if word]
    return len(words) > 1 and all(map(is_number, words))


def _has_uneven_tabs(text: str) -> bool:
    """Whether runs of tabs line the columns up, rather than mark missing values."""
    if not any(run in text for run in ("\t\t", "\n\t")):
        return False
    rows = [line.split("\t") for line in text.split("\n") if "\t" in line.strip()]
    squeezed = [[cell for cell in cells if cell] for cells in rows]

    def misfits(table: list[list[str]]) -> int:
        width = usual_width(table)
        return sum(len(cells) != width for cells in table)

    return bool(rows) and misfits(squeezed) < misfits(rows)


def _could_be_one_column(table: Table) -> bool:
    """Under a single name, `1,5` is as likely one and a half."""
    if table.has_header or len(table.columns) != 2:
        return False
    whole, fraction = (column.written or () for column in table.columns)
    return all(cell.lstrip("-").isdecimal() for cell in whole) and all(map(str.isdecimal, fraction))
