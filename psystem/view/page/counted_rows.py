"""CountedRows of whole numbers, each with a count, that are added up exactly."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from psystem.engine.records import Words
from psystem.trace.tables import sum_equal_rows


class CountedRows(NamedTuple):
    keys: Words
    counts: NDArray[Any]
    """int64, or Python's integers where a sum might not fit."""

    def where(self, mask: NDArray[np.bool_]) -> "CountedRows":
        return self if mask.all() else CountedRows(self.keys[mask], self.counts[mask])

    def net(self) -> "CountedRows":
        """In order of key, one row for each, without those that add up to nothing."""
        if not len(self.counts):
            return self
        wide = magnitude(self.counts) >= 2.0**62
        counts = self.counts.astype(object) if wide else self.counts
        rows, sums = sum_equal_rows(list(self.keys.T), counts, in_order=True)
        return CountedRows(self.keys[rows], sums)


def magnitude(counts: NDArray[Any]) -> float:
    """A bound on every sum of some of the counts."""
    return float(np.abs(counts.astype(np.float64)).sum())


class RowBuffer:
    """Rows that arrive in batches, and are added up only when that is asked for."""

    def __init__(self) -> None:
        self.batches: list[CountedRows] = []
        self.words = 0

    def add(self, rows: CountedRows) -> None:
        if len(rows.counts):
            self.batches.append(rows)
            self.words += rows.keys.size + len(rows.counts)

    def drain(self) -> Iterator[CountedRows]:
        """Give up the batches one by one. Those added meanwhile stay."""
        batches, self.batches, self.words = self.batches, [], 0
        while batches:
            yield batches.pop()

    def net(self) -> CountedRows:
        """All the rows added up, of which there must be some."""
        keys, counts = zip(*self.drain(), strict=True)
        rows = CountedRows(np.concatenate(keys), np.concatenate(counts)).net()
        self.add(rows)
        return rows
