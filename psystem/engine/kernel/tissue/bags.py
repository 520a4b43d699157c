"""Find, add and remove the rows of a bag."""

from psystem.engine.kernel.codes import KEYED_FIELDS
from psystem.engine.kernel.layout import Bag, Cell, Extras, Kind, Lane, Row
from psystem.engine.kernel.support.memory import allocate, copy_words
from psystem.engine.kernel.tissue.indexes import (
    drop_indexes,
    first_in_chain,
    index_on,
    link_everywhere,
    next_in_chain,
    position_of,
    row_at,
    unlink_everywhere,
)
from psystem.engine.kernel.tissue.rows import STAMP_SHIFT, is_live
from psystem.engine.kernel.tissue.vectors import same_words
from psystem.engine.native.machine import (
    as_float,
    as_word,
    compiled,
    inlined,
    likely,
    operation,
    truncated,
    unsigned_less,
    wrapped_sum,
)
from psystem.engine.native.pointers import Words, size_of

SPREAD = -1
FEW_ROWS = 8  # so few are searched without an index
NOWHERE = -1


@compiled
def new_bag(lane: Lane, cell: Cell, kind: Kind, capacity: int) -> Bag:
    bag = Bag(allocate(lane, size_of(Bag) + capacity * (1 + kind.arity)))
    bag.rows, bag.kind, bag.cell, bag.capacity = bag.room, kind, cell, capacity
    bag.extras = Extras(0)
    bag.oldest = bag.size = bag.live = bag.hole = bag.lowest = bag.version = 0
    return bag


@inlined
def spread_position(bag: Bag, first_field: int) -> int:
    """The only position in a spread bag where such a row can be. The bag may not reach that far."""
    return wrapped_sum(truncated(as_float(first_field)), -bag.lowest)


@inlined
def spread_row(bag: Bag, first_field: int, arity: int) -> Row:
    position = spread_position(bag, first_field)
    if likely(unsigned_less(position, bag.size)) and is_live(row_at(bag, position, arity)):
        return row_at(bag, position, arity)
    return Row(0)


@inlined
def first_live(row: Row, end: Row, arity: int) -> Row:
    while row < end:
        if likely(is_live(row)):
            return row
        row = Row(row.fields + arity)
    return Row(0)


@compiled
def _first_by_index(lane: Lane, bag: Bag, mask: int) -> Row:
    return first_in_chain(bag, index_on(lane, bag, mask), mask, lane.key, bag.kind.arity)


@compiled
def _next_by_index(lane: Lane, bag: Bag, row: Row, mask: int) -> Row:
    return next_in_chain(bag, index_on(lane, bag, mask), row, bag.kind.arity)


@operation
def set_key(lane: Lane, position: int, value: int) -> None:
    lane.key[position] = value


@operation
def first_row(lane: Lane, bag: Bag, mask: int, arity: int) -> Row:
    """The first of some rows that include all those with the lane's key in the mask's fields."""
    if mask & 1 and bag.hole == SPREAD:
        return spread_row(bag, lane.key[0], arity)
    if mask == 0 or likely(bag.size <= FEW_ROWS):
        return first_live(Row(bag.rows), row_at(bag, bag.size, arity), arity)
    return _first_by_index(lane, bag, mask)


@operation
def next_row(lane: Lane, bag: Bag, row: Row, mask: int, arity: int) -> Row:
    if mask & 1 and bag.hole == SPREAD:
        return Row(0)
    if mask == 0 or likely(bag.size <= FEW_ROWS):
        return first_live(Row(row.fields + arity), row_at(bag, bag.size, arity), arity)
    return _next_by_index(lane, bag, row, mask)


@operation
def run_of_rows(bag: Bag, low: int, length: int, arity: int) -> Row:
    """The first of so many adjacent rows whose first fields count up from `low`, if the bag has them so."""
    if not (bag and bag.hole == SPREAD and unsigned_less(spread_position(bag, low), bag.size)):
        return Row(0)
    row = first = row_at(bag, spread_position(bag, low), arity)
    if not 0 < length <= bag.size - spread_position(bag, low):
        return Row(0)
    for offset in range(length):
        if not likely(is_live(row) and row.fields[0] == as_word(as_float(low) + offset)):
            return Row(0)
        row = Row(row.fields + arity)
    return first


@inlined
def has_key(row: Row, mask: int, key: Words) -> bool:
    position = 0
    while mask >> position and (not mask >> position & 1 or row.fields[position] == key[position]):
        position += 1
    return mask >> position == 0


@compiled
def _find_by_index(lane: Lane, bag: Bag, fields: Words, is_only_user: bool) -> Row:
    """Any index will do, by default one on the first field. A long chain calls for a full one."""
    arity, walked = bag.kind.arity, 0
    index = bag.extras.indexes if bag.extras and bag.extras.indexes else index_on(lane, bag, 1)
    every_field = (1 << min(arity, KEYED_FIELDS)) - 1
    full = index
    while full and full.mask != every_field:
        full = full.next
    if full:
        index = full
    row = first_in_chain(bag, index, index.mask, fields, arity)
    while row and not same_words(row.fields, fields, arity):
        row, walked = next_in_chain(bag, index, row, arity), walked + 1
    if walked > FEW_ROWS and not full:
        if is_only_user:
            drop_indexes(lane, bag)  # a search that wants one of them builds it again
        index_on(lane, bag, every_field)
    return row


@inlined
def find_row(lane: Lane, bag: Bag, fields: Words, arity: int, is_only_user: bool) -> Row:
    if bag.hole == SPREAD:
        row = spread_row(bag, fields[0], arity)
        return row if row and same_words(row.fields, fields, arity) else Row(0)
    if bag.size > FEW_ROWS:
        return _find_by_index(lane, bag, fields, is_only_user)
    row, end = Row(bag.rows), row_at(bag, bag.size, arity)
    while row < end:
        if same_words(row.fields, fields, arity) and is_live(row):
            return row
        row = Row(row.fields + arity)
    return Row(0)


@inlined
def take_vacancy(bag: Bag, fields: Words, arity: int) -> int:
    """A position for a new row, or NOWHERE if the bag must be reshaped first."""
    if bag.hole == SPREAD:
        position = spread_position(bag, fields[0])
        is_vacant = unsigned_less(position, bag.size) and not is_live(row_at(bag, position, arity))
        return position if is_vacant else NOWHERE
    if bag.hole:
        position = bag.hole - 1
        bag.hole = row_at(bag, position, arity).header >> STAMP_SHIFT
        return position
    if bag.size == bag.capacity:
        return NOWHERE
    bag.size += 1
    return bag.size - 1


@inlined
def occupy(bag: Bag, position: int, fields: Words, arity: int) -> Row:
    """The caller must give the row a count."""
    row = row_at(bag, position, arity)
    row.header = 0
    copy_words(row.fields, fields, arity)
    bag.live += 1
    if bag.extras:
        link_everywhere(bag, position, row)
    return row


@inlined
def vacate(bag: Bag, row: Row) -> None:
    """Leave a hole, for a row whose count has become 0. No other row moves."""
    if bag.extras:
        unlink_everywhere(bag, row)
    bag.live -= 1
    if bag.hole == SPREAD:
        return
    if bag.live == 0:
        bag.size = bag.hole = 0
    else:
        row.header = bag.hole << STAMP_SHIFT
        bag.hole = position_of(bag, row, bag.kind.arity) + 1
