"""Weka's ARFF format. SciPy's reader has no string attributes, and gives no line for a bad value."""

import re
from collections.abc import Iterator
from dataclasses import replace

from psystem.data.layout import Row, fill_table
from psystem.data.table import Table
from psystem.errors import DataError
from psystem.text.wording import counted

QUOTED = r"""'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.*)", re.I)
TOKEN = re.compile(rf"""%.*|{QUOTED}|\{{[^{{}}]*\}}|,|['"]|[^\s,%]+""")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def read_arff(text: str, source: str) -> Table:
    marker = re.search(r"(?im)^[ \t]*@data[ \t]*(%.*)?$", text)
    if not marker:
        raise DataError(f"{source} has no @data line, which an ARFF file needs")
    head = text[: marker.end()].split("\n")
    attributes = [found for line in head if (found := ATTRIBUTE.match(line.strip()))]
    if not attributes:
        raise DataError(f"{source} has no @attribute line, which an ARFF file needs")
    weighted: list[int] = []
    rows = _rows(text[marker.end() :], len(head), source, weighted)
    table = fill_table(rows, [_unquoted(found[1]) for found in attributes], source)
    if weighted:
        table.notes.append(f"did not use the weight of {counted(len(weighted), 'row')}")
    numeric = [found[2].lower().startswith(("numeric", "real", "integer")) for found in attributes]
    columns = [replace(column, categorical=not numeric[column.position - 1]) for column in table.columns]
    return replace(table, columns=columns)


def _rows(body: str, first_line: int, source: str, weighted: list[int]) -> Iterator[Row]:
    for number, line in enumerate(body.split("\n"), first_line):
        tokens = [token for token in TOKEN.findall(line) if token[0] != "%"]
        if not tokens:
            continue
        if tokens[0][0] == "{":
            raise DataError(f"{source} is a sparse ARFF file", hint="Save it with every value written out.")
        if "'" in tokens or '"' in tokens:
            raise DataError(f"{source}: line {number}: a quotation mark is left open")
        if tokens[-1][0] == "{":
            weighted.append(number)
            tokens.pop()
        yield number, _cells(tokens)


def _cells(tokens: list[str]) -> list[str]:
    """Commas part the values, or blanks in a line that has no comma."""
    if "," not in tokens:
        return list(map(_unquoted, tokens))
    cells = [""]
    for token in tokens:
        if token == ",":
            cells.append("")
        else:
            cells[-1] += " " * bool(cells[-1]) + _unquoted(token)
    return cells


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), token[1:-1])
