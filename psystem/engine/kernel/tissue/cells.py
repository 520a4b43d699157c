"""Cells, and the table in which each finds its bags. It has room only for the kinds that the cell holds.

A cell's record is never freed, only reused, so a stale mention of it does no harm.
"""

from psystem.engine.kernel.layout import CACHE_LINE, FIRST_SLOTS, Bag, Cell, Fate, Kind, Lane, Row
from psystem.engine.kernel.support.buffers import extend
from psystem.engine.kernel.support.memory import allocate_zeros, free
from psystem.engine.kernel.tissue.bags import find_row, new_bag
from psystem.engine.kernel.tissue.indexes import drop_indexes, warm_bucket
from psystem.engine.kernel.tissue.places import is_spread, later_fields, row_at, spread_position
from psystem.engine.kernel.tissue.rows import stamp_of
from psystem.engine.kernel.tissue.vectors import ADDRESS
from psystem.engine.native.machine import (
    bit_length,
    compiled,
    inlined,
    likely,
    operation,
    prefetch,
    shifted_down,
    zero_block,
)
from psystem.engine.native.pointers import Buffer, Words, size_of

FEW_SLOTS = 8
NO_KEY = -1  # no value has this word
TAG_SHIFT, TAG = 48, 0x7FFF  # a slot has the low bits of the kind's number above the bag's address
LARGEST_SLAB = 4096  # cells


@compiled
def new_cell(lane: Lane, number: int) -> Cell:
    """Empty and unlabelled, with that id."""
    engine, cell = lane.engine, lane.engine.spare_cells
    if cell:
        engine.spare_cells = Cell(cell.fate)
        zero_block(Words(cell), engine.cell_words)
    else:
        slab = Buffer(engine.cell_slabs.end) + -1
        if not engine.cell_slabs.end or slab.end == slab.limit:
            words = min(max(engine.cells, 8), LARGEST_SLAB) * engine.cell_words
            start = allocate_zeros(lane, words + CACHE_LINE)
            start += -(start.address >> 3) & (CACHE_LINE - 1)
            slab = Buffer(extend(lane, engine.cell_slabs, size_of(Buffer)))
            slab.start, slab.end, slab.limit = start, start, start + words
        cell = Cell(slab.end)
        slab.end += engine.cell_words
    cell.slots, cell.slot_mask, cell.id = cell.first_slots, FIRST_SLOTS - 1, number
    return cell


@inlined
def bag_in_slot(cell: Cell, slot: int) -> Bag:
    return Bag(cell.slots[slot] & ADDRESS)


@inlined
def _slot_for(cell: Cell, kind: Kind) -> int:
    """The one that has its bag, or the vacant one where that belongs."""
    slot = kind.number & cell.slot_mask
    while cell.slots[slot]:
        tag = shifted_down(cell.slots[slot], TAG_SHIFT)
        if likely(tag == kind.number & TAG and bag_in_slot(cell, slot).kind == kind):
            break
        slot = (slot + 1) & cell.slot_mask
    return slot


@inlined
def filed_bag(cell: Cell, kind: Kind) -> Bag:
    bag = bag_in_slot(cell, kind.number & cell.slot_mask)
    return bag if likely(not bag or bag.kind == kind) else bag_in_slot(cell, _slot_for(cell, kind))


@operation
def bag_of(cell: Cell, kind: Kind) -> Bag:
    """It may be missing or empty if the cell holds no such object."""
    return filed_bag(cell, kind) if cell.present & kind.bit else Bag(0)


@inlined
def warm(cell: Cell, kind: Kind, first_field: int, link: int) -> None:
    """Start fetching a link on the way to a row with this first field: the slot, the bag or the row.

    A loop over a batch for each link waits for many misses of the cache at once.
    """
    if link == 0:
        prefetch(cell.slots + (kind.number & cell.slot_mask))
    elif link == 1:
        warm_bag(bag_in_slot(cell, kind.number & cell.slot_mask))
    else:
        _warm_row(cell, kind, first_field)


@inlined
def warm_bag(bag: Bag) -> None:
    prefetch(bag)
    prefetch(bag.room)


@inlined
def _warm_row(cell: Cell, kind: Kind, first_field: int) -> None:
    bag = filed_bag(cell, kind)
    if bag and not is_spread(bag) and bag.extras:
        if bag.extras.indexes and first_field != NO_KEY:
            warm_bucket(bag.extras.indexes, first_field)
        prefetch(row_at(bag, bag.hole - 1 if bag.hole else bag.size, kind.arity))
    elif bag:
        position = spread_position(bag, first_field) if is_spread(bag) and first_field != NO_KEY else 0
        prefetch(row_at(bag, position, kind.arity))
        prefetch(Words(row_at(bag, position + 1, kind.arity)) + -1)


@compiled
def free_bag(lane: Lane, bag: Bag) -> None:
    """An empty one, which has no pools."""
    drop_indexes(lane, bag)
    if bag.extras:
        free(lane, Words(bag.extras))
    if bag.rows != bag.room:
        free(lane, bag.rows)
    free(lane, Words(bag))


@inlined
def _file_bag(cell: Cell, bag: Bag) -> None:
    cell.slots[_slot_for(cell, bag.kind)] = (bag.kind.number & TAG) << TAG_SHIFT | bag.address
    cell.slots_used += 1


@compiled
def _refile_bags(lane: Lane, cell: Cell, kept: int) -> None:
    """Free the empty ones, and give the others a table with room for so many more, and some to spare."""
    old, size = cell.slots, cell.slot_mask + 1
    for slot in range(size):
        kept += old[slot] != 0 and bag_in_slot(cell, slot).live != 0
    slots = max(1 << bit_length(2 * kept + kept // 2), FIRST_SLOTS)
    cell.slots, cell.slot_mask, cell.slots_used = allocate_zeros(lane, slots), slots - 1, 0
    cell.present = 0
    for slot in range(size):
        bag = Bag(old[slot] & ADDRESS)
        if bag and bag.live:
            _file_bag(cell, bag)
            cell.present |= bag.kind.bit
        elif bag:
            free_bag(lane, bag)
    if old != cell.first_slots:
        free(lane, old)


@inlined
def reserve_slots(lane: Lane, cell: Cell, count: int) -> None:
    if 2 * (cell.slots_used + count) > cell.slot_mask + 3:
        _refile_bags(lane, cell, count)


@compiled
def add_bag(lane: Lane, cell: Cell, kind: Kind, capacity: int, row_words: int) -> Bag:
    reserve_slots(lane, cell, 1)
    bag = new_bag(lane, cell, kind, capacity, row_words)
    _file_bag(cell, bag)
    return bag


@inlined
def bag_to_fill(lane: Lane, cell: Cell, kind: Kind) -> Bag:
    bag = filed_bag(cell, kind)
    return bag if likely(bool(bag)) else add_bag(lane, cell, kind, 1, 1 + kind.arity)


@compiled
def _recount_present(cell: Cell) -> None:
    cell.present = 0
    for slot in range(cell.slot_mask + 1):
        if cell.slots[slot] and bag_in_slot(cell, slot).live:
            cell.present |= bag_in_slot(cell, slot).kind.bit


@inlined
def note_absent(lane: Lane, cell: Cell, kind: Kind) -> None:
    """A bit that is left on only costs a look into the table."""
    if cell == lane.engine.world:
        return
    if not lane.engine.kinds_share_bits:
        cell.present &= ~kind.bit
    elif cell.slot_mask < FEW_SLOTS:
        _recount_present(cell)


@compiled
def retire_cell(lane: Lane, cell: Cell) -> None:
    """An empty one."""
    for slot in range(cell.slot_mask + 1):
        if cell.slots[slot]:
            free_bag(lane, bag_in_slot(cell, slot))
    if cell.slots != cell.first_slots:
        free(lane, cell.slots)
    cell.present, cell.label, cell.fate = 0, Kind(0), Fate(lane.engine.spare_cells)
    lane.engine.spare_cells = cell


@compiled
def row_in(lane: Lane, cell: Cell, kind: Kind, fields: Words) -> Row:
    bag = bag_of(cell, kind)
    return find_row(lane, bag, fields, kind.arity, False) if bag else Row(0)


@inlined
def row_stamped(lane: Lane, cell: Cell, kind: Kind, fields: Words, stamp: int) -> Row:
    """The row that was noted with this stamp, unless it has gone or been stamped again since."""
    row = row_in(lane, cell, kind, fields)
    return row if row and stamp_of(row) == stamp else Row(0)


@inlined
def parent_word(lane: Lane, cell: Cell) -> Words:
    return Words(cell) + (lane.engine.cell_words - 1)


@operation
def parent_of(lane: Lane, cell: Cell) -> Cell:
    """Only where cells nest. That of a cell at the top is the environment."""
    return Cell(parent_word(lane, cell)[0])


@operation
def cell_of_label(bag: Bag, row: Row, arity: int) -> Cell:
    return Cell(later_fields(bag, row)[arity - 1])
