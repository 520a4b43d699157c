"""Rows of text cells -> a Table: find the header and the data among titles, comments and empty rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise

from psystem.data.names import is_id_name, label_rank
from psystem.data.numbers import choose_notation, is_number, is_word, read_numbers
from psystem.data.table import Column, Table
from psystem.errors import DataError
from psystem.text.wording import counted

Row = tuple[int, list[str]]
"""A line number and its cells."""

SAMPLE_ROWS = 100
SAMPLE_CELLS = 4000
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.I)


def usual_width(rows: Sequence[list[str]]) -> int:
    """The commonest number of cells. A tie goes to the later rows, since titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def table_from_rows(rows: Iterable[Row], source: str, semicolons: bool = False) -> Table:
    filled = (row for row in rows if "".join(row[1]).strip())
    top = list(islice(filled, SAMPLE_ROWS))
    if not top:
        raise DataError(f"{source} is empty")
    sample = [_uncommented(cells) for _, cells in top]
    plain = [cells for _, cells in top if not _is_comment(cells)] or sample
    width = usual_width(plain[len(plain) // 2 :])
    header, start = _find_header(sample, width)
    names = [name.strip() for name in sample[header]] if header is not None else []
    if len(names) == width - 1 and any(cells[-1].strip() for cells in sample[start:]):
        names.insert(0, "")  # as R writes its row names
    skipped = [str(line) for index, (line, _) in enumerate(top[:start]) if index != header]
    if header is not None and any(names[width:]):
        width = len(names)
    table = fill_table(chain(top[start:], filled), (names + [""] * width)[:width], source, semicolons)
    if skipped:
        table.notes.append(f"skipped line{'s' * (len(skipped) > 1)} {', '.join(skipped)} above the data")
    return table


def fill_table(rows: Iterable[Row], names: list[str], source: str, semicolons: bool = False) -> Table:
    """The table of these data rows, each of which must have a cell for every name."""
    width = len(names)
    cells: list[str] = []
    lines: list[int] = []
    for line, row in rows:
        if len(row) != width or row[0][:1] == "#":
            if _is_comment(row) or (row[0][:1] == "#" and len(row) == 1 < width):
                continue
            if len(row) < width or "".join(row[width:]).strip():
                raise DataError(
                    f"{source}: row {len(lines) + 1} (line {line}) has {counted(len(row), 'value')}, "
                    f"where the table has {counted(width, 'column')}: {' | '.join(row)[:60]!r}",
                    hint="Give every row a value for each column, with ? for a missing one.",
                )
            row = row[:width]
        cells += row
        lines.append(line)
    if not lines:
        raise DataError(f"{source} has no rows of data")
    summary = next(filter(SUMMARY.fullmatch, cells[-width:]), None)
    if summary and width > 1 and cells.count(summary) == 1:
        raise DataError(f"{source}: line {lines[-1]} is a row of {summary!r}, not data", hint="Delete it.")
    stride = len(cells) // SAMPLE_CELLS * width + 1  # so that it visits every column in turn
    sample = cells[:SAMPLE_CELLS] + cells[SAMPLE_CELLS::stride]
    notation = choose_notation(sample, semicolons, source)
    columns = []
    for index, name in enumerate(names):
        written = cells[index::width]
        column = Column(index + 1, name, *read_numbers(written, notation), written)
        if name or any(map(str.strip, written)):
            columns.append(column)
    return Table(source, columns, lines)


def _is_comment(cells: list[str]) -> bool:
    return cells[0][:1] == "#" and cells[0][1:2].isspace()


def _uncommented(cells: list[str]) -> list[str]:
    """NumPy writes its header as a comment."""
    return [cells[0][2:], *cells[1:]] if _is_comment(cells) else cells


def _find_header(rows: list[list[str]], width: int) -> tuple[int | None, int]:
    """The index of the header, if there is one, and that of the first row of data."""
    body = [row for row in rows[len(rows) // 2 :] if len(row) == width][-20:]
    numeric = [
        index
        for index in range(width)
        if sum(is_number(row[index]) - is_word(row[index]) for row in body) > 0
    ]
    if not numeric:  # such as a file of class names
        return (0, 1) if _has_known_name(rows[0]) or len(rows) == 1 else (None, 0)

    def measurements(row: list[str]) -> list[str]:
        return [row[index] for index in numeric if index < len(row)]

    def is_data(row: list[str]) -> bool:
        if len(row) < width or _is_caption(row, width):
            return False
        if _has_known_name(row) and not any(map(_has_known_name, body)):
            return False
        cells = measurements(row)
        return any(map(is_number, cells)) and 2 * sum(map(is_word, cells)) <= len(cells)

    def is_header(row: list[str]) -> bool:
        fits = len(row) >= width - 1 and not "".join(row[width + 1 :]).strip()
        enough = sum(bool(cell.strip()) for cell in row) >= min(2, width - (not row[0]))
        return fits and enough and (any(map(is_word, measurements(row))) or _has_known_name(row))

    start = next((index for index, row in enumerate(rows) if is_data(row)), len(rows))
    if _counts_columns(rows[start:]):
        return start, start + 1
    # Group names above the header, and units below it, repeat themselves or leave gaps.
    headers = [(_header_merit(row, width), index) for index, row in enumerate(rows[:start]) if is_header(row)]
    header = max(headers)[1] if headers else None
    while start and start - 1 != header:  # faulty rows of data must not pass for titles
        row = rows[start - 1]
        if any(map(is_word, row if header is None else measurements(row))) and not is_number(row[0]):
            break
        start -= 1
    return header, start


def _is_caption(row: list[str], width: int) -> bool:
    """Such as `Rows:,150,,`, which a spreadsheet pads to the table's width."""
    return row[0].strip().endswith(":") or (width > 3 and is_word(row[0]) and not "".join(row[2:]).strip())


def _has_known_name(row: list[str]) -> bool:
    return any(label_rank(cell) == 0 or is_id_name(cell) for cell in row)


def _header_merit(row: list[str], width: int) -> tuple[bool, bool, int]:
    names = {cell.strip() for cell in row if cell.strip()[:1] not in ("", "(", "[")}
    return len(row) == width, _has_known_name(row), len(names)


def _counts_columns(rows: list[list[str]]) -> bool:
    """Whether the first row numbers the columns, as pandas does (`,0,1,2`) or a table by year."""
    if len(rows) < 2:
        return False
    first, following = rows[0], rows[1:11]
    skip = 0 if first[0].isdecimal() else 1
    names = first[skip:]
    if len(names) < 2 or not all(name.isdecimal() and len(name) <= 4 for name in names):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(names)}
    if len(steps) > 1 or min(steps) < 1 or (len(names) == 2 and steps != {1}):
        return False
    if first[:2] == ["", "0"] and all(row[0].isdecimal() for row in following):
        return True
    fractional = sum(
        all(is_number(cell) and re.search("[.,]", cell) for cell in column)
        for column in zip(*(row[skip:] for row in following), strict=False)
    )
    return len(following) == 10 and fractional >= 2 and (names[0] == "0" or len(names) > 2)
