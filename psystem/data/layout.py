"""Rows of text cells -> a Table: find the header and the data among titles, comments and empty rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from psystem.data.names import is_id_name, is_index_name, label_rank
from psystem.data.numbers import COMMA, choose_notation, doubtful_thousands, is_number, is_word, read_numbers
from psystem.data.table import Column, Table
from psystem.errors import DataError
from psystem.text.wording import counted

Row = tuple[int, list[str]]
"""A line number and its cells."""

SAMPLE_ROWS = 100
SAMPLE_CELLS = 4000
MOST_LISTED = 8
YEARS = range(1800, 2101)
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.I)


def usual_width(rows: Sequence[list[str]]) -> int:
    """The commonest number of cells. A tie goes to the later rows, since titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def table_from_rows(
    rows: Iterable[Row], source: str, semicolons: bool = False, header: bool | None = None
) -> Table:
    """`header` says whether the first row of numbers names the columns. By default its looks decide."""
    empty: list[int] = []
    filled = _filled(rows, empty)
    top = list(islice(filled, SAMPLE_ROWS))
    if not top:
        raise DataError(f"{source} is empty")
    sample = [_uncommented(cells) for _, cells in top]
    plain = [cells for _, cells in top if not _is_comment(cells)] or sample
    width = usual_width(plain[len(plain) // 2 :])
    named, start = _find_header(sample, width, header, source)
    names = [name.strip() for name in sample[named]] if named is not None else []
    if len(names) == width - 1 and any(cells[-1].strip() for cells in sample[start:]):
        names.insert(0, "")  # as R writes its row names
    skipped = [line for index, (line, _) in enumerate(top[:start]) if index != named]
    if named is not None and any(names[width:]):
        width = len(names)
    starts_with_text = not any(is_number(cells[0]) for _, cells in top[start:] if not _is_comment(cells))
    comments: list[int] = []
    data = _without_comments(chain(top[start:], filled), width, starts_with_text, comments)
    table = fill_table(data, (names + [""] * width)[:width], source, semicolons)
    lines = table.lines or [0]
    for numbers, where in (
        (skipped, " above the data"),
        (comments, " (comments)"),
        ([line for line in empty if lines[0] < line < lines[-1]], " (empty)"),
    ):
        if numbers:
            table.notes.append(f"skipped {_list_lines(numbers)}{where}")
    return table


def _filled(rows: Iterable[Row], empty: list[int]) -> Iterator[Row]:
    for row in rows:
        if "".join(row[1]).strip():
            yield row
        else:
            empty.append(row[0])


def _without_comments(
    rows: Iterable[Row], width: int, starts_with_text: bool, comments: list[int]
) -> Iterator[Row]:
    """In a first column of text, `# 5` may well be a name: a row that has its numbers is data."""
    for line, cells in rows:
        is_marked = cells[0][:1] == "#" and (_is_comment(cells) or len(cells) == 1 < width)
        if is_marked and not (starts_with_text and len(cells) >= width and any(map(is_number, cells[1:]))):
            comments.append(line)
        else:
            yield line, cells


def _list_lines(lines: list[int]) -> str:
    more = f" and {len(lines) - MOST_LISTED:,} more" if len(lines) > MOST_LISTED else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:MOST_LISTED]))}{more}"


def fill_table(rows: Iterable[Row], names: list[str], source: str, semicolons: bool = False) -> Table:
    """The table of these data rows, each of which must have a cell for every name."""
    width = len(names)
    cells: list[str] = []
    lines: list[int] = []
    for line, row in rows:
        if len(row) != width:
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
        if notation is COMMA and not semicolons and (cell := doubtful_thousands(written[:SAMPLE_CELLS])):
            raise DataError(
                f"{source}: {cell!r} could be {cell} or {cell.replace('.', '')}, beside decimal commas",
                hint="Save all numbers with decimal points and no thousands separators.",
            )
        column = Column(index + 1, name, *read_numbers(written, notation), written)
        if name or any(map(str.strip, written)):
            columns.append(column)
    return Table(source, columns, lines)


def _is_comment(cells: list[str]) -> bool:
    return cells[0][:1] == "#" and cells[0][1:2].isspace()


def _uncommented(cells: list[str]) -> list[str]:
    """NumPy writes its header as a comment."""
    return [cells[0][2:], *cells[1:]] if _is_comment(cells) else cells


def _find_header(
    rows: list[list[str]], width: int, given: bool | None, source: str
) -> tuple[int | None, int]:
    """The index of the header, if there is one, and that of the first row of data."""
    body = [row for row in rows[len(rows) // 2 :] if len(row) == width][-20:]
    numeric = [
        index
        for index in range(width)
        if sum(is_number(row[index]) - is_word(row[index]) for row in body) > 0
    ]
    if not numeric:  # such as a file of class names
        looks_named = _has_known_name(rows[0]) or len(rows) == 1
        return (0, 1) if (looks_named if given is None else given) else (None, 0)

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
    # Group names above the header, and units below it, repeat themselves or leave gaps.
    headers = [(_header_merit(row, width), index) for index, row in enumerate(rows[:start]) if is_header(row)]
    header = max(headers)[1] if headers and given is not False else None
    if given is None and _counts_columns(rows[start:], source, header is None):
        return start, start + 1
    if given and header is None and start < len(rows):
        return start, start + 1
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
    return any(label_rank(cell) == 0 or is_id_name(cell) or is_index_name(cell) for cell in row)


def _header_merit(row: list[str], width: int) -> tuple[bool, bool, int]:
    names = {cell.strip() for cell in row if cell.strip()[:1] not in ("", "(", "[")}
    return len(row) == width, _has_known_name(row), len(names)


def _counts_columns(rows: list[list[str]], source: str, lacks_names: bool) -> bool:
    """Whether the first row numbers the columns, as pandas does (`,0,1,2`) or a table by year."""
    if len(rows) < 2:
        return False
    skip = 0 if is_number(rows[0][0]) else 1
    names, following = [name.strip() for name in rows[0][skip:]], [row[skip:] for row in rows[1:11]]
    if len(names) < 2 or not (_rises(names) or (_are_years(names) and len(set(names)) == len(names))):
        return False
    if rows[0][:2] == ["", "0"] and all(row[0].isdecimal() for row in rows[1:11]):
        return True
    if (
        lacks_names
        and _are_years(names)
        and not any(_are_years([cell]) for row in following[:3] for cell in row[:2])
    ):
        return True
    if not lacks_names or len(following) < 10 or not _rises(names):
        return False
    steps = {float(after) - float(before) for before, after in pairwise(names)}
    is_count = len(steps) == 1 and all(map(str.isdecimal, names))
    fractional = sum(
        all(is_number(cell) and re.search("[.,]", cell) for cell in column)
        for column in zip(*following, strict=False)
    )
    if is_count and fractional >= 2 and (names == ["0", "1"] or len(names) > 2):
        return True
    if len(names) >= (3 if is_count else 5) and not any(map(_rises, following)):
        raise DataError(
            f"{source}: the first row, {' | '.join(rows[0])[:60]!r}, could name the columns or be data",
            hint="Give --header yes or --header no.",
        )
    return False


def _rises(cells: list[str]) -> bool:
    plain = all(re.fullmatch(r"\s*[0-9]+(\.[0-9]+)?\s*", cell) for cell in cells)
    return plain and all(float(before) < float(after) for before, after in pairwise(cells))


def _are_years(cells: list[str]) -> bool:
    return all(len(cell.strip()) == 4 and cell.strip().isdecimal() and int(cell) in YEARS for cell in cells)
