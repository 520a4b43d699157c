"""Many tables at once. Those of one width are pooled, so that 100,000 small ones cost no more than one.

A pool is held by column, and its column 0 is the key of the table that each row belongs to.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psystem.engine.records import Words
from psystem.trace.blocks import MAX_WORDS

ROWS_TO_STAND_ALONE = 2048
ROWS_IN_BLOCK = 2**15


def cut_into_blocks(tables: Mapping[int, Words]) -> Iterator[Words]:
    """Pools no larger than a block. A large table has blocks of its own, so that it can be read alone."""
    groups: dict[tuple[int, int], list[int]] = defaultdict(list)
    for key in sorted(tables):
        rows, width = tables[key].shape
        groups[width, key if rows >= ROWS_TO_STAND_ALONE else -1].append(key)
    for keys in groups.values():
        pooled = np.concatenate([tables[key] for key in keys]) if len(keys) > 1 else tables[keys[0]]
        yield from keyed_blocks(np.repeat(keys, [len(tables[key]) for key in keys]), pooled)


def keyed_blocks(keys: Words, table: Words) -> Iterator[Words]:
    width = table.shape[1] + 1
    most = max(1, min(ROWS_IN_BLOCK, MAX_WORDS // width))
    for start in range(0, len(table), most):
        rows = table[start : start + most]
        block = np.empty((width, len(rows)), np.int64)
        block[0], block[1:] = keys[start : start + most], rows.T
        yield block


def join(pools: Iterable[Words]) -> list[Words]:
    """One pool for each width."""
    by_width = defaultdict(list)
    for pool in pools:
        if pool.size:
            by_width[len(pool)].append(pool)
    return [np.concatenate(pools, axis=1) for pools in by_width.values()]


def split(pools: Iterable[Words]) -> dict[int, Words]:
    """The tables by key, each with its rows in the order they came."""
    tables = {}
    for pool in join(pools):
        if (pool[0, 1:] < pool[0, :-1]).any():
            pool = pool.take(np.argsort(pool[0], kind="stable"), axis=1)
        starts = run_starts(pool[:1]).tolist()
        rows = np.ascontiguousarray(pool[1:].T)
        for key, start, end in zip(pool[0, starts].tolist(), starts, [*starts[1:], None], strict=True):
            tables[key] = rows[start:end]
    return dict(sorted(tables.items()))


def run_starts(columns: Iterable[Words]) -> NDArray[np.intp]:
    """Where each run of equal rows starts. There must be a row."""
    differs = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return np.flatnonzero(np.concatenate([[True], differs]))


def ranks(columns: Iterable[Words]) -> NDArray[np.intp]:
    """Each row's place in its run of equal rows, from 0."""
    columns = list(columns)
    starts, rows = run_starts(columns), len(columns[0])
    return np.arange(rows) - np.repeat(starts, np.diff(starts, append=rows))


def fingerprints(columns: Iterable[Words]) -> Words:
    """A well-mixed 64-bit hash of each row."""
    mixed = np.ones(1, np.uint64)
    for column in columns:
        mixed = mixed * np.uint64(0x9E3779B97F4A7C15) + column.view(np.uint64)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            mixed ^= mixed >> np.uint64(31)
            mixed *= np.uint64(multiplier)
    return (mixed ^ mixed >> np.uint64(31)).view(np.int64)


def sum_equal_rows(
    columns: Sequence[Words], counts: NDArray[Any], in_order: bool = False
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The index of one row from each set of equal rows, and the sum of their counts, unless that is 0.

    There must be a row. To have them `in_order` is slower.
    """
    order, starts = _group_by_sorting(columns) if in_order else _group_by_hash(columns)
    sums = np.add.reduceat(counts[order], starts)
    return order[starts[sums != 0]], sums[sums != 0]


def _group_by_sorting(columns: Sequence[Words]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """An order that puts equal rows together, and where in it each run of them starts."""
    order = np.lexsort(columns[::-1])
    return order, run_starts(column[order] for column in columns)


def _group_by_hash(columns: Sequence[Words]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    hashes = fingerprints(columns)
    order = np.argsort(hashes)
    starts = run_starts(column[order] for column in columns)
    collided = len(starts) != len(run_starts([hashes[order]]))
    return _group_by_sorting(columns) if collided else (order, starts)


def add_up(pool: Words) -> Words:
    """Columns: key, owner, count, fields. Equal terms of one owner become one row, or none if they cancel."""
    rows, counts = sum_equal_rows([pool[0], pool[1], *pool[3:]], pool[2])
    total = pool.take(rows, axis=1)
    total[2] = counts
    return total
