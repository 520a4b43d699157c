"""A row's header: its count, its stamp and two marks, in one word.

The *stamp* is the clock when the row last gained copies, or was put up to be matched again. A header with no
count is a hole. One whose count does not fit points to a Box that has the count and the stamp.
"""

from psystem.engine.kernel.layout import Box, Lane, Row
from psystem.engine.kernel.support.memory import allocate, free
from psystem.engine.native.machine import compiled, inlined, likely, operation
from psystem.engine.native.pointers import Words, size_of

CLAIMED, CONTESTED, BOXED = 1, 2, 4
MARKS = CLAIMED | CONTESTED
COUNT_SHIFT, STAMP_SHIFT = 3, 22  # which leaves room for 2 * 10^12 steps
LARGEST_PLAIN = (1 << (STAMP_SHIFT - COUNT_SHIFT)) - 1


@inlined
def box_of(row: Row) -> Box:
    return Box(row.header & ~(BOXED | MARKS))


@inlined
def is_live(row: Row) -> bool:
    return row.header & (LARGEST_PLAIN << COUNT_SHIFT | BOXED) != 0


@inlined
def count_of(row: Row) -> int:
    return row.header >> COUNT_SHIFT & LARGEST_PLAIN if likely(not row.header & BOXED) else box_of(row).count


@operation
def stamp_of(row: Row) -> int:
    return row.header >> STAMP_SHIFT if likely(not row.header & BOXED) else box_of(row).stamp


@compiled
def _set_large(lane: Lane, row: Row, count: int, stamp: int) -> None:
    if count <= LARGEST_PLAIN:
        free(lane, Words(box_of(row)))
        row.header = stamp << STAMP_SHIFT | count << COUNT_SHIFT
        return
    box = box_of(row) if row.header & BOXED else Box(allocate(lane, size_of(Box)))
    box.count, box.stamp = count, stamp
    row.header = box.address | BOXED


@inlined
def set_header(lane: Lane, row: Row, count: int, stamp: int) -> None:
    """It loses its marks."""
    if likely((count <= LARGEST_PLAIN) & (not row.header & BOXED)):
        row.header = stamp << STAMP_SHIFT | count << COUNT_SHIFT
    else:
        _set_large(lane, row, count, stamp)
