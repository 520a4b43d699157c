"""Files and Python objects of each supported kind -> a Table."""

import gzip
import io
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from psystem.data.arff import read_arff
from psystem.data.delimited import read_delimited
from psystem.data.dimacs import read_cnf
from psystem.data.numbers import PLAIN, read_numbers
from psystem.data.table import Column, Table, Typed, declare_text
from psystem.data.workbook import read_workbook
from psystem.errors import DataError, LimitError
from psystem.limits import available_memory

SMALL_FILE = 2**22
MEMORY_PER_BYTE = 25
WORKBOOKS = (".xlsx", ".xlsm")
UNSUPPORTED = (".xls", ".ods", ".numbers", ".parquet", ".mat", ".npz", ".pkl", ".json", ".jsonl", ".zip")


def read_file(path: Path, sheet: str | int | None = None, header: bool | None = None) -> Table:
    source = str(path)
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in UNSUPPORTED:
        raise DataError(
            f"{source}: {kind} files cannot be read", hint="Save the table as CSV, .xlsx or .npy."
        )
    if sheet is not None and kind not in WORKBOOKS:
        raise DataError(f"{source} is not a workbook, so it has no sheets", hint="Leave out --sheet.")
    content = _read_bytes(path)
    if kind == ".npy":
        return _read_npy(content, source)
    if kind in WORKBOOKS:
        return read_workbook(content, source, sheet, header)
    is_formula = kind in (".cnf", ".dimacs") or re.search(rb"(?m)^p cnf ", content[:10_000])
    try:
        text = io.StringIO(content.decode("utf-8-sig"), newline=None).read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        hint = (
            "Save it as UTF-8, comments included."
            if is_formula or kind == ".arff"
            else 'Save it as "CSV UTF-8".'
        )
        raise DataError(f"{source} is not UTF-8 text, from line {line}", hint=hint) from None
    if is_formula:
        formula = read_cnf(text, source)
        return _table_from_array(formula, source, [f"x{index + 1}" for index in range(formula.shape[1])])
    return read_arff(text, source) if kind == ".arff" else read_delimited(text, source, header)


def _read_bytes(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(SMALL_FILE)
            if len(content) == SMALL_FILE:
                room = available_memory() // (3 if ".npy" in path.suffixes else MEMORY_PER_BYTE)
                content += file.read(room)
                if file.read(1):
                    raise LimitError(
                        f"{path} holds over {len(content) >> 20:,} MB, too much to read into this memory",
                        hint="Use fewer rows, or save the numbers as .npy, which takes far less.",
                    )
            return content
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _read_npy(content: bytes, source: str) -> Table:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # a damaged header fails in many ways
        raise DataError(f"{source} is not a NumPy array of numbers: {error}") from None
    return _table_from_array(array, source)


def table_from_python(data: Any) -> Table:
    table = _table_from_frame(data) if hasattr(data, "columns") else _table_from_array(data, "the data")
    return replace(table, is_array=not table.has_header)


def table_from_array(array: np.ndarray, names: Sequence[str]) -> Table:
    """Every column is a feature, whatever its name."""
    return replace(_table_from_array(array, "the data", list(names)), is_array=True)


def _table_from_array(data: Any, source: str, names: list[str] | None = None) -> Table:
    try:
        array = np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else np.asarray(data)
    except ValueError:
        raise DataError(f"the rows of {source} differ in length") from None
    if array.dtype.names and array.ndim == 1:
        fields = enumerate(array.dtype.names, 1)
        return Table(source, [_column(position, name, array[name]) for position, name in fields])
    if array.ndim not in (1, 2) or not array.size:
        raise DataError(f"{source} must be a table of rows and columns, but its shape is {array.shape}")
    by_column = array.reshape(len(array), -1).T
    named = zip(names or [""] * len(by_column), by_column, strict=True)
    return Table(source, [_column(position, *column) for position, column in enumerate(named, 1)])


def _table_from_frame(frame: Any) -> Table:
    """A pandas DataFrame without its index, a Polars frame or an Arrow table."""
    if hasattr(frame, "items"):  # pandas, whose names may repeat
        named = frame.items()
    else:
        named = ((name, frame[name]) for name in getattr(frame, "column_names", frame.columns))
    columns = []
    for position, (name, series) in enumerate(named, 1):
        dtype = getattr(series, "dtype", None)
        is_nullable = getattr(dtype, "kind", "O") in "biuf"
        values = series.to_numpy(float, na_value=np.nan) if is_nullable else np.asarray(series)
        column = _column(position, name if isinstance(name, str) else "", values)
        columns.append(replace(column, categorical=str(dtype) == "category"))
    return Table("the data", declare_text(columns))


def _column(position: int, name: str, values: np.ndarray) -> Column:
    if values.dtype.kind in "biuf" and values.ndim == 1:
        return Column(position, name, values.astype(float), np.zeros(len(values), bool))
    written = ["" if str(value) in ("nan", "<NA>", "NaT") else Typed.cell(value) for value in values]
    return Column(position, name, *read_numbers(written, PLAIN), written)
