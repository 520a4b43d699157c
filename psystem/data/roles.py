"""Which columns are features, which holds the true labels, and why the others are left out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from psystem.data.names import (
    GROUPING,
    UNUSED,
    hints_at_ids,
    is_axis_name,
    is_date_name,
    is_id_name,
    is_index_name,
    is_unused_name,
    label_rank,
    normalised,
)
from psystem.data.table import Column, Table
from psystem.errors import DataError
from psystem.text.wording import shortened

ColumnKey = str | int | Column

NONE = "none"
TEXT, GROUPS = "text", "named as labels"
MOST_CLASSES = 100
DECORATED_NUMBER = re.compile(r"[^\w#]{0,3}\d[\d.,\s]*(\W{0,2}|\s[^\W\d]{1,4})|[A-Z]{3} \d[\d.,]*")
DOTTED_DATE = re.compile(r"\d{1,4}\.\d\d?\.\d{1,4}\.?")


class Roles(NamedTuple):
    features: list[Column]
    labels: Column | None
    left_out: dict[Column, str]
    """Each other column, with the reason."""


def find_column(table: Table, key: ColumnKey) -> Column | None:
    """The column of that name, else that position (from 1), `first` or `last`."""
    if isinstance(key, Column):
        return key
    key = str(key).strip()
    for matches in (
        lambda column: column.name == key,
        lambda column: normalised(column.name).casefold() == normalised(key).casefold(),
        lambda column: str(column.position) == key,
    ):
        if key and (found := next(filter(matches, table.columns), None)):
            return found
    return {"first": table.columns[0], "last": table.columns[-1]}.get(key)


def no_such_column(table: Table, key: ColumnKey, option: str, others: str) -> DataError:
    return DataError(
        f"{table.source} has no column {str(key)!r}",
        hint=f"{option} takes {others} or one of the columns: {list_titles(table.columns)}.",
    )


def list_titles(columns: Sequence[Column]) -> str:
    titles = [column.title for column in columns]
    return ", ".join(titles if len(titles) <= 12 else [*titles[:8], "…", titles[-1]])


def assign_roles(
    table: Table,
    labels: Column | None,
    ignore: Sequence[ColumnKey],
    columns: Sequence[ColumnKey],
    find_labels: bool,
) -> Roles:
    """An unnamed column that may not be a feature is refused until an option settles it."""
    keep_all = NONE in ignore and not find_column(table, NONE)
    ignored = _find_columns(table, [key for key in ignore if key != NONE or not keep_all], "--ignore")
    left_out = dict.fromkeys(ignored, "ignored")
    chosen = [column for column in _find_columns(table, columns, "--columns") if column not in left_out]
    taken = {*left_out, *chosen, labels}
    free = [column for column in table.columns if column not in taken]
    if labels and labels in chosen:
        raise DataError(f"{table.source}: column {labels.title} cannot be both a feature and the labels")
    if find_labels and not table.is_array:
        labels = _find_labels(free)
    for column in free:
        if column is not labels and (
            reason := "not chosen" if columns else _not_a_feature(table, column, keep_all)
        ):
            left_out[column] = reason
    for column in chosen:
        _refuse_text(table, column)
    if labels:
        left_out[labels] = "labels"
    features = chosen or [column for column in free if column not in left_out]
    if not features:
        raise DataError(
            f"{table.source} has no column of numbers to use",
            hint=f"Left out: {describe_left_out(left_out)}.",
        )
    if not (table.is_array or table.has_header or chosen) and len(table.columns) >= 3:
        _refuse_doubtful(table, features, ask_labels=find_labels, ask_ids=not keep_all)
    return Roles(features, labels, left_out)


def likely_classes(roles: Roles) -> Column | None:
    """A last or first feature of few whole numbers among fractions, or the only text whose values repeat."""
    features = roles.features
    if len(features[0].numbers) < 20:
        return None
    if len(features) >= 3 and 2 * sum(map(_is_whole, features)) <= len(features):
        for column in filter(_looks_like_classes, (features[-1], features[0])):
            return column
    texts = [
        column for column, reason in roles.left_out.items() if reason in (TEXT, GROUPS) and _repeats(column)
    ]
    return texts[0] if len(texts) == 1 else None


def likely_ids(features: list[Column]) -> Column | None:
    """A feature of distinct whole numbers that has a name like `customerid`, or only counts the rows."""
    if len(features) < 2 or len(features[0].numbers) < 10:
        return None
    for column in features:
        if not _is_mostly_distinct(column) or is_axis_name(column.name):
            continue
        is_sorted_key = (
            column.position == 1 and (np.diff(column.numbers) > 0).all() and not all(map(_is_whole, features))
        )
        if hints_at_ids(column.name) or _counts_rows(column) or is_sorted_key:
            return column
    return None


def describe_left_out(left_out: dict[Column, str]) -> str:
    groups: dict[str, list[Column]] = {}
    for column in sorted(left_out, key=lambda column: column.position):
        groups.setdefault(left_out[column], []).append(column)
    return ", ".join(f"{list_titles(columns)} ({reason})" for reason, columns in groups.items())


def _find_columns(table: Table, keys: Sequence[ColumnKey], option: str) -> list[Column]:
    """A key may also be a list `a,b` or a range `a..d`."""
    columns = []
    for key in keys:
        if column := find_column(table, key):
            columns.append(column)
        elif "," in str(key):
            columns += _find_columns(table, str(key).split(","), option)
        elif len(ends := str(key).split("..")) == 2:
            low, *_, high = sorted(
                column.position for end in ends for column in _find_columns(table, [end], option)
            )
            columns += [column for column in table.columns if low <= column.position <= high]
        else:
            raise no_such_column(table, key, option, "first, last" + ", none" * (option == "--ignore"))
    return list(dict.fromkeys(columns))


def _label_rank(column: Column, among: Sequence[Column]) -> int | None:
    """None also for a `target` that is a graph's node or a measurement."""
    rank = label_rank(column.name)
    if rank is None:
        return None
    if column.name.lower() == "target" and any(other.name.lower() == "source" for other in among):
        return None
    is_continuous = not (column.is_text.any() or column.categorical or _is_whole(column) or _repeats(column))
    return None if is_continuous and column.is_numeric else rank


def _find_labels(columns: list[Column]) -> Column | None:
    ranks = {column: _label_rank(column, columns) for column in columns}
    plain = [
        (rank, column.position, column)
        for column, rank in ranks.items()
        if rank is not None and rank < GROUPING and (len(column.numbers) < 20 or _has_classes(column))
    ]
    return min(plain)[2] if plain else None


def _has_classes(column: Column) -> bool:
    """Not if it gives nearly every row a name or number of its own."""
    return len(set(column.categories())) < 0.8 * len(column.numbers)


def _repeats(column: Column) -> bool:
    return 2 <= len(set(column.categories()) - {""}) <= (len(column.numbers) + 1) // 2


def _not_a_feature(table: Table, column: Column, keep_all: bool) -> str | None:
    if not (keep_all or table.is_array):
        if _label_rank(column, table.columns) is not None:
            return GROUPS
        if is_unused_name(column.name):
            return UNUSED
        unnamed_first = table.has_header and not column.name and column.position == 1
        if unnamed_first and (column.is_text.any() or _is_whole(column)):
            return "row index"
        if is_date_name(column.name):
            return "dates"
        is_text = column.is_text.any() or column.categorical
        if is_id_name(column.name) and (is_text or _is_whole(column)):
            return "ids"
        if is_index_name(column.name) and (is_text or _is_mostly_distinct(column)):
            return "ids"
    if not column.is_text.any() and np.isnan(column.numbers).all():
        return "empty" if column.written and not "".join(column.written).strip() else None
    meant_as_numbers = table.is_array or column.is_numeric or _is_decorated(column)
    if meant_as_numbers and (table.is_array or not column.categorical):
        _refuse_text(table, column)
        return None
    return TEXT if column.is_text.any() else "stored as text"


def _refuse_text(table: Table, column: Column) -> None:
    if column.is_text.any():
        row = int(column.is_text.argmax())
        raise DataError(
            f"{table.place(row, column)}: {shortened(column.cell(row))!r} is not a number",
            hint="Write a plain number, or ? if it is missing; "
            f"or leave the column out with --ignore {column.position}.",
        )


def _is_decorated(column: Column) -> bool:
    """Whether the column holds measurements with a unit or a sign, such as `45%`, `$5` or `12 kg`."""
    cells = [column.cell(row) for row in np.flatnonzero(column.is_text)[:20]]
    return all(map(DECORATED_NUMBER.fullmatch, cells)) and not all(map(DOTTED_DATE.fullmatch, cells))


def _is_whole(column: Column) -> bool:
    present = column.numbers[~np.isnan(column.numbers)]
    return column.is_numeric and bool((present == np.floor(present)).all())


def _count_distinct(column: Column) -> int:
    return int(np.count_nonzero(np.diff(np.sort(column.numbers)) > 0)) + 1


def _is_mostly_distinct(column: Column) -> bool:
    return _is_whole(column) and _count_distinct(column) >= 0.8 * len(column.numbers)


def _looks_like_classes(column: Column) -> bool:
    most = min(MOST_CLASSES, (len(column.numbers) + 1) // 2)
    return _is_whole(column) and 2 <= _count_distinct(column) <= most


def _counts_rows(column: Column) -> bool:
    return _is_whole(column) and bool((np.diff(np.sort(column.numbers)) == 1).all())


def _looks_like_ids(column: Column, others: list[Column]) -> bool:
    if len(column.numbers) < 3 or not _is_mostly_distinct(column):
        return False
    return _counts_rows(column) or not all(
        map(_is_mostly_distinct, others[:2])
    )  # else whole-number coordinates


def _refuse_doubtful(table: Table, features: list[Column], ask_labels: bool, ask_ids: bool) -> None:
    first, last = table.columns[0], table.columns[-1]
    others = [column for column in features if column is not first]
    doubts, fixes = [], []
    if ask_ids and first in features and _looks_like_ids(first, others):
        doubts.append(f"its first column ({first.title}) looks like ids")
        fixes.append(
            f"Give --ignore {first.title} to leave that column out, or --ignore none if it is a feature."
        )
    if ask_labels and last in features and _looks_like_classes(last):
        doubts.append(f"its last column ({last.title}) looks like class numbers")
        fixes.append(
            "Give --labels last if they are the true classes, or --labels none if they are a feature."
        )
    if doubts:
        raise DataError(f"{table.source} has no header, and {' and '.join(doubts)}", hint="\n".join(fixes))
