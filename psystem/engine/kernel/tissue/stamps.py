"""Stamp rows as fresh. Matching starts from fresh rows only, so this is also how a row is matched again."""

from psystem.engine.kernel.codes import Event
from psystem.engine.kernel.layout import VERSION_BITS, Bag, Change, Fresh, Lane, Row
from psystem.engine.kernel.support.buffers import batch_at, batch_count, enqueue, extend, length_of
from psystem.engine.kernel.support.memory import allocate, allocate_zeros, copy_words, free
from psystem.engine.kernel.tissue.indexes import position_of, row_at
from psystem.engine.kernel.tissue.pools import add_to_pools
from psystem.engine.kernel.tissue.rows import count_of, is_live, set_header, stamp_of
from psystem.engine.native.machine import bit_length, compiled, inlined, likely
from psystem.engine.native.pointers import Words, each, size_of

ID_BITS = (1 << (31 - VERSION_BITS)) - 1


@compiled
def note_change(lane: Lane, event: int, bag: Bag, row: Row) -> None:
    """For what only one thread may do: wake waiting rules, and keep up the pools of the whole tissue."""
    length = size_of(Change) + bag.kind.arity
    change = Change(extend(lane, lane.changes, length))
    change.length, change.event, change.cell, change.kind = length, event, bag.cell, bag.kind
    copy_words(change.row.fields, row.fields, bag.kind.arity)


@inlined
def _list_row(lane: Lane, bag: Bag, position: int) -> None:
    fresh = Fresh(enqueue(lane, lane.fresh, size_of(Fresh)))
    fresh.bag, fresh.position, fresh.mark = (
        bag,
        position,
        (bag.cell.id & ID_BITS) << VERSION_BITS | bag.version,
    )


@inlined
def is_listed_again(fresh: Fresh) -> bool:
    return fresh.mark & ((1 << VERSION_BITS) - 1) != fresh.bag.version


@compiled
def sort_fresh(lane: Lane) -> None:
    """Roughly by cell, unless they are already, so that the next step goes through memory in order."""
    queue, count, descents, last = lane.fresh, 0, 0, 0
    for number in range(batch_count(queue)):
        for fresh in each(Fresh, batch_at(queue, number)):
            count, descents, last = (
                count + 1,
                descents + (fresh.mark >> VERSION_BITS < last),
                fresh.mark >> VERSION_BITS,
            )
    if 16 * descents < count:
        return
    shift = VERSION_BITS + max(bit_length(min(lane.engine.next_cell, ID_BITS)) - bit_length(count) + 1, 0)
    buckets = (min(lane.engine.next_cell, ID_BITS) << VERSION_BITS >> shift) + 1
    starts, ordered = allocate_zeros(lane, buckets + 1), Fresh(allocate(lane, count * size_of(Fresh)))
    for number in range(batch_count(queue)):
        for fresh in each(Fresh, batch_at(queue, number)):
            starts[(fresh.mark >> shift) + 1] += 1
    for bucket in range(buckets):
        starts[bucket + 1] += starts[bucket]
    for number in range(batch_count(queue)):
        for fresh in each(Fresh, batch_at(queue, number)):
            copy_words(Words(ordered + starts[fresh.mark >> shift]), Words(fresh), size_of(Fresh))
            starts[fresh.mark >> shift] += 1
    source = Words(ordered)
    for number in range(batch_count(queue)):
        copy_words(batch_at(queue, number).start, source, length_of(batch_at(queue, number)))
        source += length_of(batch_at(queue, number))
    free(lane, starts)
    free(lane, Words(ordered))


@compiled
def _note_for_pools(lane: Lane, bag: Bag, row: Row) -> None:
    if bag.kind.pools:
        note_change(lane, Event.RESTAMP, bag, row)
    if bag.extras and bag.extras.pools:
        bag.extras.pools = add_to_pools(lane, bag.extras.pools, bag.cell, row)


@inlined
def note_fresh(lane: Lane, bag: Bag, row: Row, position: int) -> None:
    """For a row that has just got this clock's stamp. A cell with a fate is stamped whole after it."""
    if likely(not bag.cell.fate):
        if bag.kind.fresh.count:
            _list_row(lane, bag, position)
        if bag.kind.pools or (bag.extras and bag.extras.pools):
            _note_for_pools(lane, bag, row)


@compiled
def restamp(lane: Lane, bag: Bag, row: Row) -> None:
    if stamp_of(row) != lane.engine.clock:
        set_header(lane, row, count_of(row), lane.engine.clock)
        note_fresh(lane, bag, row, position_of(bag, row, bag.kind.arity))


@compiled
def restamp_all(lane: Lane, bag: Bag) -> None:
    """For a bag none of whose rows is listed as fresh."""
    bag.oldest = lane.engine.clock
    for position in range(bag.size):
        row = row_at(bag, position, bag.kind.arity)
        if is_live(row):
            set_header(lane, row, count_of(row), bag.oldest)
            note_fresh(lane, bag, row, position)


@compiled
def list_again(lane: Lane, bag: Bag) -> None:
    """After its rows have moved."""
    if bag.kind.fresh.count and not bag.cell.fate:
        for position in range(bag.size):
            row = row_at(bag, position, bag.kind.arity)
            if is_live(row) and stamp_of(row) == lane.engine.clock:
                _list_row(lane, bag, position)
