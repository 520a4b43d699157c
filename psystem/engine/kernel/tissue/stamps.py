"""Stamp rows as fresh. Matching starts from fresh rows only, so this is also how a row is matched again."""

from psystem.engine.kernel.codes import Event
from psystem.engine.kernel.layout import Bag, Change, Fresh, Lane, Row
from psystem.engine.kernel.support.buffers import enqueue, extend
from psystem.engine.kernel.tissue.places import copy_fields, fields_of, position_of, row_at
from psystem.engine.kernel.tissue.pools import add_to_pools
from psystem.engine.kernel.tissue.rows import count_of, is_live, set_header, stamp_of
from psystem.engine.native.machine import compiled, inlined, likely
from psystem.engine.native.pointers import size_of


@compiled
def note_change(lane: Lane, event: int, bag: Bag, row: Row) -> None:
    """For what only one thread may do: wake waiting rules, and keep up the pools of the whole tissue."""
    length = size_of(Change) + bag.kind.arity
    change = Change(extend(lane, lane.changes, length))
    change.length, change.event, change.cell, change.kind = length, event, bag.cell, bag.kind
    copy_fields(change.fields, bag, row)


@inlined
def _list_row(lane: Lane, bag: Bag, position: int) -> None:
    fresh = Fresh(enqueue(lane, lane.fresh, size_of(Fresh)))
    fresh.bag, fresh.position, fresh.version = bag, position, bag.version


@inlined
def is_listed_again(fresh: Fresh) -> bool:
    return fresh.version != fresh.bag.version


@compiled
def _note_for_pools(lane: Lane, bag: Bag, row: Row) -> None:
    if bag.kind.pools:
        note_change(lane, Event.RESTAMP, bag, row)
    if bag.extras and bag.extras.pools:
        bag.extras.pools = add_to_pools(lane, bag.extras.pools, bag.cell, fields_of(lane, bag, row))


@inlined
def note_fresh(lane: Lane, bag: Bag, row: Row, position: int) -> None:
    """For a row that has just got this clock's stamp. A cell with a fate is stamped whole after it."""
    if likely(not bag.cell.fate):
        if bag.cell.present & bag.kind.fresh.partners:
            _list_row(lane, bag, position)
        if bag.kind.pools or (bag.extras and bag.extras.pools):
            _note_for_pools(lane, bag, row)


@compiled
def restamp(lane: Lane, bag: Bag, row: Row) -> None:
    if stamp_of(row) != lane.engine.clock:
        set_header(lane, row, count_of(row), lane.engine.clock)
        note_fresh(lane, bag, row, position_of(bag, row, bag.kind.arity))


@compiled
def restamp_rest(lane: Lane, bag: Bag) -> None:
    """The rows that are not fresh already."""
    for position in range(bag.size):
        if is_live(row_at(bag, position, bag.kind.arity)):
            restamp(lane, bag, row_at(bag, position, bag.kind.arity))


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
    if bag.cell.present & bag.kind.fresh.partners and not bag.cell.fate:
        for position in range(bag.size):
            row = row_at(bag, position, bag.kind.arity)
            if is_live(row) and stamp_of(row) == lane.engine.clock:
                _list_row(lane, bag, position)
