"""The options of every command that reads a dataset."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psystem.data.reader import Dataset
    from psystem.data.table import Table

HEADERS = {"yes": True, "no": False}


def add_data_options(parser: argparse.ArgumentParser, scale: str = "none") -> None:
    group = parser.add_argument_group("reading the dataset", "A COLUMN is a name, or a position from 1.")
    group.add_argument("--labels", metavar="COLUMN|last|none|FILE", help="where the true classes are")
    group.add_argument(
        "--columns", metavar="COLUMN,...", action="append", default=[], help="the features; A..B is a range"
    )
    group.add_argument(
        "--ignore",
        metavar="COLUMN,...",
        action="append",
        default=[],
        help="columns that are not features; `none` keeps those that look like ids",
    )
    group.add_argument(
        "--missing",
        choices=("drop", "median"),
        help="drop rows with a missing value, or fill in the column's median (default: refuse them)",
    )
    group.add_argument(
        "--scale",
        choices=("auto", "none", "range", "minmax", "zscore"),
        default=scale,
        type=lambda name: name.replace("-", ""),
        help="divide each feature by its range without outliers, bring it into [0, 1], or to mean 0 and "
        "deviation 1; auto takes range if the units seem to differ (default: %(default)s)",
    )
    group.add_argument("--sheet", metavar="NAME", help="a workbook's sheet, by name or position from 1")
    group.add_argument("--header", choices=HEADERS, help="whether a first row of numbers names the columns")


def table_from(source: str | Path | Table, args: argparse.Namespace) -> Table:
    from psystem.data.reader import read_table

    return read_table(source, args.sheet, HEADERS.get(args.header))


def dataset_from(
    source: str | Path | Table, args: argparse.Namespace, ask_about_ids: bool = False
) -> Dataset:
    from psystem.data.reader import read_dataset

    table = table_from(source, args)
    return read_dataset(
        table,
        args.labels,
        args.ignore,
        args.missing,
        args.scale,
        columns=args.columns,
        ask_about_ids=ask_about_ids,
    )
