"""Steps that a chunk passes over. It holds what they changed in all, but not their applications."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from psystem.engine.records import Journal, Words
from psystem.trace.steps import DELTA, OWNER, SERIAL, STEP, column, kept_rows
from psystem.trace.tables import cut_into_blocks, join, split, sum_equal_rows

Span = tuple[int, int]
"""A first and a last step."""


def outside(gaps: Sequence[Span], first: int, last: int) -> Iterator[Span]:
    """The runs of steps from first to last that are in none of the gaps, which must be in order."""
    for start, end in gaps:
        if first <= min(start - 1, last):
            yield first, min(start - 1, last)
        first = max(first, end + 1)
    if first <= last:
        yield first, last


def with_gaps(journal: Journal, gaps: Sequence[Span]) -> Journal:
    """Without the gaps' applications, and with each gap's changes added up in its last step.

    Labels stay as they came, since even a cell that is gone again has used up an id.
    """
    starts, ends = np.array([(0, -1), *gaps], np.int64).T

    def end_of_gap(steps: Words) -> Words:
        """Before the step itself, if that is in no gap."""
        return ends[starts.searchsorted(steps, "right") - 1]

    def added_up(pool: Words) -> Words:
        key, rows = pool[0], pool[1:]
        end = end_of_gap(rows[STEP])
        passed = rows[STEP] <= end
        if not passed.any():
            return pool
        rows[STEP, passed], rows[SERIAL, passed] = end[passed], 0
        columns = [each[passed] for each in (key, rows[STEP], rows[OWNER], *rows[DELTA + 1 :])]
        some, sums = sum_equal_rows(columns, rows[DELTA, passed])
        totals = np.flatnonzero(passed)[some]
        rows[DELTA, totals], passed[totals] = sums, False
        return pool.compress(~passed, axis=1)

    steps = column(journal.applications.values(), STEP)
    sorts = [sort for sort in journal.changes if sort.role != "label"]
    pools = join(cut_into_blocks({key: journal.changes[sort] for key, sort in enumerate(sorts)}))
    changes = {sort: table for sort, table in journal.changes.items() if sort.role == "label"}
    changes |= {sorts[key]: table for key, table in split(map(added_up, pools)).items()}
    applications = kept_rows(journal.applications, steps > end_of_gap(steps))
    return replace(journal, applications=applications, changes=changes)
