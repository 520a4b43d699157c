"""The one reader of datasets: a file, an array or a DataFrame -> finite numbers, and what was left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from psystem.data.formats import read_file, table_from_python
from psystem.data.names import label_rank
from psystem.data.roles import (
    NONE,
    ColumnKey,
    Roles,
    assign_roles,
    describe_left_out,
    find_column,
    likely_classes,
    likely_ids,
    list_titles,
    no_such_column,
)
from psystem.data.scaling import Scaling, choose_scaling, scaled
from psystem.data.table import Column, Table
from psystem.errors import DataError
from psystem.text.wording import counted


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    values: np.ndarray
    """Rows by features: finite float64."""
    labels: np.ndarray | None
    """The true class of each row of `values`, as text; empty where it is unknown."""
    kept: np.ndarray
    """For each row of `values`, its row in `table`, from 0."""
    table: Table
    roles: Roles
    notes: tuple[str, ...]
    unscaled: np.ndarray
    """`values` in the columns' own units."""
    scaling: Scaling

    @property
    def columns(self) -> tuple[str, ...]:
        """The features' names; an unnamed one goes by its position."""
        return tuple(column.title for column in self.roles.features)

    def describe(self) -> str:
        """One line: the columns used, those left out, and what was done to the values."""
        rows, width = self.values.shape
        parts = [counted(rows, "row")]
        parts.append(f"using column{'s' * (width != 1)} {list_titles(self.roles.features)}")
        if self.roles.left_out:
            parts.append(f"left out {describe_left_out(self.roles.left_out)}")
        return "; ".join([*parts, *self.notes])

    def __repr__(self) -> str:
        return f"<Dataset: {self.describe()}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype, copy=copy)


def read_dataset(
    source: Any,
    labels: str | int | PathLike[str] | None = None,
    ignore: Sequence[ColumnKey] = (),
    missing: str | None = None,
    scale: str | None = None,
    *,
    columns: Sequence[ColumnKey] = (),
    sheet: str | int | None = None,
    header: bool | None = None,
    ask_about_ids: bool = False,
) -> Dataset:
    """Read a path, an array or a data frame. A Dataset is read again only if options are given.

    `labels` is a column (a name, a position from 1, `first` or `last`), `none`, or a file of labels.
    `ignore` lists columns; `none` keeps those that would be left out for their name or their looks.
    `columns` lists the features. Every column of an array is one unless an option says otherwise.
    `missing` is `drop` or `median`, and `scale` is `auto`, `none`, `range`, `minmax` or `zscore`.
    With `ask_about_ids`, a feature that may hold ids is refused, and not only pointed out.
    """
    ignore, columns = ([keys] if isinstance(keys, str | int) else list(keys) for keys in (ignore, columns))
    if isinstance(source, Dataset) and (labels, missing, scale) == (None,) * 3 and not (ignore or columns):
        return source
    table = read_table(source, sheet, header)
    column = None if labels is None or isinstance(labels, PathLike) else find_column(table, labels)
    classes = read_labels(labels, table, "--labels") if labels not in (None, NONE) and not column else None
    roles = assign_roles(table, column, ignore, columns, find_labels=labels is None)
    if roles.labels:
        classes = roles.labels.categories()
    is_guessed = not (table.is_array or columns)
    ids = likely_ids(roles.features) if is_guessed and NONE not in ignore else None
    if ids and ask_about_ids:
        raise DataError(
            f"{table.source}: column {ids.title} looks like ids, which would decide the distances",
            hint=f"Give --ignore {ids.position} to leave it out, or --ignore none if it is a feature.",
        )
    values, kept, notes = _complete(table, roles.features, missing)
    if is_guessed and labels is None and classes is None and (suspect := likely_classes(roles)):
        notes.append(f"if column {suspect.title} holds classes, give --labels {suspect.position}")
    if ids:
        notes.append(f"if column {ids.title} numbers the rows, give --ignore {ids.position}")
    scaling = choose_scaling(values, [column.name for column in roles.features], scale)
    if scaling.method != "none":
        notes.append(f"scaled by {scaling.method}")
    classes = None if classes is None else classes[kept]
    features = scaled(values, scaling.method) + 0.0  # -0 becomes 0
    return Dataset(features, classes, kept, table, roles, (*table.notes, *notes), values, scaling)


def read_table(source: Any, sheet: str | int | None = None, header: bool | None = None) -> Table:
    if isinstance(source, Dataset | Table):
        return source.table if isinstance(source, Dataset) else source
    is_path = isinstance(source, str | PathLike)
    table = read_file(Path(source), sheet, header) if is_path else table_from_python(source)
    if not len(table):
        raise DataError(f"{table.source} has no rows of data")
    return table


def read_labels(path: Any, table: Table, option: str) -> np.ndarray:
    """A class for each row of the table, from a file of one column, or with a column named as labels."""
    if not Path(str(path)).exists():
        raise no_such_column(table, path, option, "a file, first, last, none")
    file = read_table(str(path))
    named = [column for column in file.columns if label_rank(column.name) is not None]
    if len(file.columns) > 1 and not named:
        raise DataError(
            f"{file.source} has {len(file.columns)} columns",
            hint="A file of labels has one column, or one named `label`.",
        )
    classes = (named or file.columns)[-1].categories()
    if len(classes) == len(table) + 1 and not file.has_header and classes[0] not in classes[1:]:
        classes = classes[1:]  # a header above text labels looks like one of them
    if len(classes) != len(table):
        raise DataError(
            f"{file.source} has {len(classes):,} labels, but {table.source} has {len(table):,} rows"
        )
    return classes


def _complete(
    table: Table, features: list[Column], missing: str | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The features with no gap left, the rows kept, and a note of what it took."""
    if missing not in (None, "drop", "median"):
        raise DataError(f"missing must be drop or median, not {missing!r}")
    values = np.column_stack([column.numbers for column in features])
    gaps = ~np.isfinite(values)
    rows, count = np.arange(len(values)), int(gaps.sum())
    if not count:
        return values, rows, []
    if missing is None:
        row, index = np.argwhere(gaps)[0]
        fault = "infinite" if np.isinf(values[row, index]) else "missing"
        written = features[index].cell(row) if features[index].written else str(values[row, index])
        raise DataError(
            f"{table.place(row, features[index])}: the value is {fault}"
            + (f" ({written.replace('nan', 'NaN')})" if written else "")
            + (f", and so {'are' if count > 2 else 'is'} {count - 1:,} more" if count > 1 else ""),
            hint="Give --missing drop to leave such rows out, or --missing median to fill the gaps.",
        )
    rows = rows if missing == "median" else rows[~gaps.any(axis=1)]
    if not len(rows) or gaps.all(axis=0).any():
        worst = features[gaps.sum(axis=0).argmax()]
        raise DataError(
            f"{table.source}: every row has a missing value",
            hint=f"Column {worst.title} has the most: leave it out with --ignore {worst.position}.",
        )
    if missing == "drop":
        dropped = len(values) - len(rows)
        return values[rows], rows, [f"dropped {counted(dropped, 'row')} with missing values"]
    medians = np.nanmedian(np.where(gaps, np.nan, values), axis=0)
    note = f"filled {counted(count, 'missing value')} with the column's median"
    return np.where(gaps, medians, values), rows, [note]
