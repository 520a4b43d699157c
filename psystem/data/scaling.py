"""Bring columns to one scale, so that no unit decides the distances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from psystem.data.names import name_coordinates
from psystem.errors import DataError

METHODS = ("auto", "none", "range", "minmax", "zscore")
UNEQUAL_RANGES = 7
"""Columns whose ranges differ by more than this factor are taken to be in different units."""
UNEQUAL_COORDINATES = 50
"""The same for columns that are named like coordinates, which may well lie in a long strip."""


class Scaling(NamedTuple):
    method: str
    """The one applied: never `auto`."""
    reason: str | None = None
    """In words, if it was chosen."""


def choose_scaling(values: np.ndarray, names: Sequence[str], asked: str | None) -> Scaling:
    method = (asked or "none").replace("-", "")
    if method not in METHODS:
        raise DataError(f"scale must be one of {', '.join(METHODS)}, not {asked!r}")
    if method != "auto":
        return Scaling(method)
    ranges = _usual_ranges(values / 2)
    ranges = ranges[ranges > 0]
    if len(ranges) < 2:
        return Scaling("none", "not scaled, as no two columns vary")
    ratio = float(ranges.max()) / float(ranges.min())
    factor = f"{ratio:,.1f}" if ratio < 1e6 else f"{ratio:.1e}"
    if ratio > (UNEQUAL_COORDINATES if name_coordinates(names) else UNEQUAL_RANGES):
        reason = f"each column is divided by its range, as the ranges differ by a factor of {factor}"
        return Scaling("range", f"{reason}; --scale none keeps the numbers")
    like = "are like coordinates in one unit" if ratio > UNEQUAL_RANGES else "have similar ranges"
    return Scaling("none", f"not scaled, as the columns {like}; --scale range evens them out")


def scaled(values: np.ndarray, method: str) -> np.ndarray:
    """A constant column becomes zeros. (Importing scikit-learn's scalers takes longer than most runs.)"""
    if method == "none":
        return values
    halves = values / 2  # so that no difference overflows
    if method == "range":
        ranges = _usual_ranges(halves)
        return (halves - np.median(halves, axis=0)) / np.where(ranges > 0, ranges, 1)
    halves -= halves.min(axis=0)
    spread = halves.max(axis=0)
    unit = halves / np.where(spread > 0, spread, 1)
    return (
        unit if method == "minmax" else (unit - unit.mean(axis=0)) / np.where(spread > 0, unit.std(axis=0), 1)
    )


def _usual_ranges(values: np.ndarray) -> np.ndarray:
    """Each column's range without its far outliers, one of which would otherwise flatten the rest."""
    ordered = np.sort(values, axis=0)
    tail = len(values) // 20 + (len(values) >= 10)
    low, high = ordered[tail], ordered[-1 - tail]
    is_usual = ((low - ordered) / 5 <= high - low) & ((ordered - high) / 5 <= high - low) | (low == high)
    return ordered.max(axis=0, where=is_usual, initial=-np.inf) - ordered.min(
        axis=0, where=is_usual, initial=np.inf
    )
