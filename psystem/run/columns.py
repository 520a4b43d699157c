"""Grouping and adding the rows of a few equally long columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from psystem.engine.records import Words
from psystem.trace.tables import run_starts


def number_rows(columns: Sequence[Words], length: int) -> tuple[Words, Words]:
    """For each row, its number among the sorted distinct rows; and where each of those first occurs."""
    if not (length and len(columns)):
        return np.zeros(length, np.int64), np.zeros(min(length, 1), np.int64)
    order = np.lexsort(columns[::-1])
    starts = run_starts([column[order] for column in columns])
    numbers = np.empty(length, np.int64)
    numbers[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=length))
    return numbers, order[starts]


def net(columns: Sequence[Words], amounts: Any) -> tuple[list[Words], Any]:
    """The distinct rows in order, with the sums of their amounts, but for those whose sum is 0.

    The sums are Python's integers if 64 bits might not hold them all added up.
    """
    if amounts.dtype != object and np.abs(amounts).sum(dtype=np.float64) > 2**62:
        amounts = amounts.astype(object)
    numbers, firsts = number_rows(columns, len(amounts))
    sums = np.zeros(len(firsts), amounts.dtype)
    np.add.at(sums, numbers, amounts)
    return [column[firsts[sums != 0]] for column in columns], sums[sums != 0]
