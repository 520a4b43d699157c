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
    unlink_everywhere,
)
from psystem.engine.kernel.tissue.places import (
    is_spread,
    later_fields,
    position_of,
    row_after,
    row_at,
    spread_field,
    spread_position,
)
from psystem.engine.kernel.tissue.rows import STAMP_SHIFT, is_live
from psystem.engine.kernel.tissue.vectors import same_words
from psystem.engine.native.machine import (
    compiled,
    inlined,
    likely,
    operation,
    unsigned_less,
)
from psystem.engine.native.pointers import Words, size_of

FEW_ROWS = 8  # so few are searched without an index
NOWHERE = -1


@compiled
def new_bag(lane: Lane, cell: Cell, kind: Kind, capacity: int, row_words: int) -> Bag:
    bag = Bag(allocate(lane, size_of(Bag) + capacity * row_words))
    bag.rows, bag.kind, bag.cell, bag.capacity = bag.room, kind, cell, capacity
    bag.extras = Extras(0)
    bag.oldest = bag.size = bag.live = bag.hole = bag.lowest = bag.version = 0
    return bag


@inlined
def _has_place_for(bag: Bag, first_field: int) -> bool:
    """A spread one."""
    position = spread_position(bag, first_field)
    return likely(unsigned_less(position, bag.size)) and likely(spread_field(bag, position) == first_field)


@inlined
def spread_row(bag: Bag, first_field: int, arity: int) -> Row:
    if not _has_place_for(bag, first_field):
        return Row(0)
    row = row_at(bag, spread_position(bag, first_field), arity)
    return row if is_live(row) else Row(0)


@inlined
def first_live(bag: Bag, row: Row, end: int, arity: int) -> Row:
    """From that row on, and before that position."""
    while row < row_at(bag, end, arity):
        if likely(is_live(row)):
            return row
        row = row_after(bag, row, arity)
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
    if mask & 1 and is_spread(bag):
        return spread_row(bag, lane.key[0], arity)
    if mask == 0 or likely(bag.size <= FEW_ROWS):
        return first_live(bag, Row(bag.rows), bag.size, arity)
    return _first_by_index(lane, bag, mask)


@operation
def next_row(lane: Lane, bag: Bag, row: Row, mask: int, arity: int) -> Row:
    if mask & 1 and is_spread(bag):
        return Row(0)
    if mask == 0 or likely(bag.size <= FEW_ROWS):
        return first_live(bag, row_after(bag, row, arity), bag.size, arity)
    return _next_by_index(lane, bag, row, mask)


@operation
def has_first_key(bag: Bag, row: Row, key: int) -> bool:
    """For a row that was found by its first field."""
    return is_spread(bag) or row.stored[0] == key


@operation
def run_of_rows(bag: Bag, low: int, length: int, arity: int) -> Row:
    """The first of so many adjacent rows whose first fields count up from `low`, if the bag has them so."""
    if not (bag and is_spread(bag) and _has_place_for(bag, low)):
        return Row(0)
    start = spread_position(bag, low)
    if not 0 < length <= bag.size - start:
        return Row(0)
    for position in range(start, start + length):
        if not likely(is_live(row_at(bag, position, arity))):
            return Row(0)
    return row_at(bag, start, arity)


@inlined
def has_key(fields: Words, mask: int, key: Words) -> bool:
    position = 0
    while mask >> position and (not mask >> position & 1 or fields[position] == key[position]):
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
    while row and not same_words(row.stored, fields, arity):
        row, walked = next_in_chain(bag, index, row, arity), walked + 1
    if walked > FEW_ROWS and not full:
        if is_only_user:
            drop_indexes(lane, bag)  # a search that wants one of them builds it again
        index_on(lane, bag, every_field)
    return row


@inlined
def find_row(lane: Lane, bag: Bag, fields: Words, arity: int, is_only_user: bool) -> Row:
    if is_spread(bag):
        row = spread_row(bag, fields[0], arity)
        return row if row and same_words(row.stored, fields + 1, arity - 1) else Row(0)
    if bag.size > FEW_ROWS:
        return _find_by_index(lane, bag, fields, is_only_user)
    row, end = Row(bag.rows), row_at(bag, bag.size, arity)
    while row < end:
        if same_words(row.stored, fields, arity) and is_live(row):
            return row
        row = row_after(bag, row, arity)
    return Row(0)


@inlined
def take_vacancy(bag: Bag, fields: Words, arity: int) -> int:
    """A position for a new row, or NOWHERE if the bag must be reshaped first."""
    if is_spread(bag):
        position = spread_position(bag, fields[0])
        is_vacant = _has_place_for(bag, fields[0]) and not is_live(row_at(bag, position, arity))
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
    copy_words(later_fields(bag, row), fields, arity)
    row.header = 0  # last: it lies where a spread bag's first field would
    bag.live += 1
    if bag.extras:
        link_everywhere(bag, position, fields)
    return row


@inlined
def vacate(bag: Bag, row: Row) -> None:
    """Leave a hole, for a row whose count has become 0. No other row moves."""
    if bag.extras:
        unlink_everywhere(bag, row)
    bag.live -= 1
    if is_spread(bag):
        return
    if bag.live == 0:
        bag.size = bag.hole = 0
    else:
        row.header = bag.hole << STAMP_SHIFT
        bag.hole = position_of(bag, row, bag.kind.arity) + 1
