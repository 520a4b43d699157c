"""Move a bag's rows into the form that suits them, when it has outgrown the one it has or thinned out."""

from psystem.engine.kernel.layout import VERSION_BITS, Bag, Extras, Lane, Row
from psystem.engine.kernel.support.memory import allocate, allocate_zeros, copy_words, free
from psystem.engine.kernel.tissue.bags import FEW_ROWS, first_row, next_row
from psystem.engine.kernel.tissue.indexes import drop_indexes
from psystem.engine.kernel.tissue.places import SPREAD, copy_fields, field, is_spread, later_fields
from psystem.engine.kernel.tissue.rows import is_live
from psystem.engine.native.machine import as_float, as_word, compiled, inlined, truncated
from psystem.engine.native.pointers import Words

PLACES_PER_ROW = 8  # at most, when a bag is spread
NEVER_THIN = 24  # places
LARGEST_SPREAD_KEY = 2.0**29


@inlined
def is_thin(bag: Bag, live: int) -> bool:
    return bag.capacity > NEVER_THIN and bag.capacity > (32 if is_spread(bag) else 4) * live


@compiled
def _adopt(lane: Lane, bag: Bag, rows: Words, size: int, capacity: int, hole: int) -> None:
    drop_indexes(lane, bag)
    if bag.extras and not (bag.extras.pools or bag.extras.copies):  # or each change would look at it
        free(lane, Words(bag.extras))
        bag.extras = Extras(0)
    if bag.rows != bag.room:
        free(lane, bag.rows)
    bag.rows, bag.size, bag.capacity, bag.hole = rows, size, capacity, hole
    bag.version = (bag.version + 1) & ((1 << VERSION_BITS) - 1)


@compiled
def pack(lane: Lane, bag: Bag) -> None:
    arity, capacity = bag.kind.arity, bag.live + bag.live // 2 + 1
    rows = allocate(lane, capacity * (1 + arity))
    row, target = first_row(lane, bag, 0, arity), rows
    while row:
        Row(target).header = row.header
        copy_fields(Row(target).stored, bag, row)
        row, target = next_row(lane, bag, row, 0, arity), target + (1 + arity)
    _adopt(lane, bag, rows, bag.live, capacity, 0)


@inlined
def _can_be_position(value: float) -> bool:
    return abs(value) < LARGEST_SPREAD_KEY and as_word(float(truncated(value))) == as_word(value)


@compiled
def _spread(lane: Lane, bag: Bag, new: float) -> bool:
    """With a vacancy for that first field. False if the fields are not distinct, close, whole numbers."""
    kind, arity, low, high = bag.kind, bag.kind.arity, new, new
    row = first_row(lane, bag, 0, arity)
    while row:
        value = as_float(field(bag, row, 0, arity))
        if not _can_be_position(value):
            return False
        low, high, row = min(low, value), max(high, value), next_row(lane, bag, row, 0, arity)
    if not (_can_be_position(new) and high - low >= bag.live):
        return False
    # Bags of one kind often come to hold the same keys. Threads may race here, which only changes a size.
    kind.lowest, kind.highest = min(kind.lowest, low), max(kind.highest, high)
    least, most, spare = min(kind.lowest, low), max(kind.highest, high), (high - low) / 2
    is_a_gain = not is_spread(bag) or most - least >= 1.25 * bag.capacity
    if is_a_gain and most - least <= PLACES_PER_ROW * bag.live:
        low, high = least, most
    elif high - low <= PLACES_PER_ROW * bag.live:
        # Both ends get spare places, or rows that come at each in turn would each cost a copy.
        before = spare * (0.75 if new == low else 0.25)
        low, high = max(low - before, 0.0) if low >= 0.0 else low - before, high + spare - before
    else:
        return False
    lowest = int(low)
    size = int(high) - lowest + 1
    rows = allocate_zeros(lane, size * arity)
    row = first_row(lane, bag, 0, arity)
    while row:
        position = int(as_float(field(bag, row, 0, arity))) - lowest
        target = Row(rows + position * arity)
        if is_live(target) or position == int(new) - lowest:
            free(lane, rows)
            return False
        target.header = row.header
        copy_words(target.stored, later_fields(bag, row) + 1, arity - 1)
        row = next_row(lane, bag, row, 0, arity)
    _adopt(lane, bag, rows, size, size, SPREAD)
    bag.lowest = lowest
    return True


@compiled
def make_room(lane: Lane, bag: Bag, fields: Words) -> None:
    """For a new row with these fields."""
    if bag.live < FEW_ROWS or not _spread(lane, bag, as_float(fields[0])):
        pack(lane, bag)
