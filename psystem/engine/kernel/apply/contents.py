"""Copy or move all that a cell holds, as it divides, separates or dissolves."""

from psystem.engine.kernel.apply.costs import count_objects
from psystem.engine.kernel.apply.delivery import deliver, remove, shrink_thin_bags
from psystem.engine.kernel.apply.journal import record_change
from psystem.engine.kernel.codes import CellChange
from psystem.engine.kernel.layout import Bag, Cell, Fate, Kind, Lane, Rule
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.support.tables import look_up, mix
from psystem.engine.kernel.tissue.cells import add_bag, bag_in_slot, reserve_slots
from psystem.engine.kernel.tissue.places import SPREAD, copy_fields, fields_of, is_spread, row_at, row_words
from psystem.engine.kernel.tissue.pools import mix_values
from psystem.engine.kernel.tissue.rows import count_of, is_live, set_header
from psystem.engine.kernel.tissue.stamps import restamp_all
from psystem.engine.native.machine import compiled, inlined


@inlined
def first_code(rule: Rule, kind: Kind) -> int:
    """What a separation gives its first daughter is filed under this, or under this mixed with its fields."""
    return mix(rule.address, kind.address)


@compiled
def move_contents(lane: Lane, fate: Fate) -> None:
    """To the heir or the second daughter. The cell's state and marks are lost, or go to both daughters."""
    cell, filed, dissolves = fate.cell, lane.engine.filed, fate.change == CellChange.DISSOLVE
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if not bag or bag.kind.is_child or look_up(filed, first_code(fate.rule, bag.kind)):
            continue
        kind, code, fields = bag.kind, first_code(fate.rule, bag.kind), lane.key
        for position in range(bag.size):
            row = row_at(bag, position, kind.arity)
            copy_fields(fields, bag, row)
            if is_live(row) and not (kind.arity and look_up(filed, mix_values(code, fields, kind.arity))):
                count, leaves = count_of(row), kind.is_object or dissolves
                if leaves:
                    record_change(lane, cell, kind, -count, fields)
                if (kind.is_object or not dissolves) and deliver(lane, fate.partner, kind, count, fields):
                    record_change(lane, fate.partner, kind, count, fields)
                if leaves:
                    remove(lane, cell, bag, row, count)
    shrink_thin_bags(lane)


@compiled
def _copy_bag(lane: Lane, bag: Bag, daughter: Cell) -> None:
    kind, keeps_places = bag.kind, is_spread(bag)
    words = row_words(bag, kind.arity)
    copy = add_bag(lane, daughter, kind, bag.size if keeps_places else bag.live, words)
    copy.live, copy.lowest, copy.hole = bag.live, bag.lowest, SPREAD if keeps_places else 0
    for position in range(bag.size):
        row, target = row_at(bag, position, kind.arity), row_at(copy, copy.size, kind.arity)
        if is_live(row):
            target.header = 0
            set_header(lane, target, count_of(row), lane.engine.clock)
            copy_words(target.stored, row.stored, words - 1)
            count_objects(lane, count_of(row) * kind.is_object)
            if lane.engine.recording:
                record_change(lane, daughter, kind, count_of(row), fields_of(lane, bag, row))
        elif keeps_places:
            target.header = 0
        copy.size += is_live(row) or keeps_places
    daughter.present |= kind.bit
    lane.rows += bag.live


@compiled
def copy_contents(lane: Lane, cell: Cell, copy: Cell) -> None:
    """Without its children. The copy must have a fate until it is restamped."""
    reserve_slots(lane, copy, cell.slots_used)
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if bag and bag.live and not bag.kind.is_child:
            _copy_bag(lane, bag, copy)


@compiled
def restamp_cell(lane: Lane, cell: Cell) -> None:
    """It has met its fate."""
    cell.fate = Fate(0)
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if bag and bag.kind.readers & cell.label.bit:
            restamp_all(lane, bag)
