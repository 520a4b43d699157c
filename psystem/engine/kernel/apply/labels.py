"""Give a cell its label and its parent.

A cell's label is also a row in the world's bag for that kind of label, with the cell's address as a last
field, so that plans look cells up as they do objects. Where cells nest, its parent holds a second such row.
"""

from psystem.engine.kernel.apply.delivery import deliver, remove, shrink_thin_bags
from psystem.engine.kernel.apply.journal import record_change
from psystem.engine.kernel.layout import Cell, Kind, Lane, Row
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.tissue.cells import bag_of, parent_of, parent_word, row_in
from psystem.engine.kernel.tissue.stamps import restamp
from psystem.engine.kernel.tissue.vectors import same_words
from psystem.engine.native.machine import as_word, compiled, inlined
from psystem.engine.native.pointers import Words


@inlined
def _row_fields(lane: Lane, cell: Cell, kind: Kind) -> Words:
    copy_words(lane.key, cell.fields, kind.arity - 1)
    lane.key[kind.arity - 1] = cell.address
    return lane.key


@inlined
def label_row(lane: Lane, cell: Cell) -> Row:
    return row_in(lane, lane.engine.world, cell.label, _row_fields(lane, cell, cell.label))


@compiled
def _unlist(lane: Lane, holder: Cell, cell: Cell, kind: Kind) -> None:
    remove(lane, holder, bag_of(holder, kind), row_in(lane, holder, kind, _row_fields(lane, cell, kind)), 1)
    shrink_thin_bags(lane)


@inlined
def _list(lane: Lane, holder: Cell, cell: Cell, kind: Kind) -> None:
    deliver(lane, holder, kind, 1, _row_fields(lane, cell, kind))


@inlined
def _listing_parent(lane: Lane, cell: Cell) -> Cell:
    return parent_of(lane, cell) if lane.engine.parent_kind else Cell(0)


@compiled
def remove_label(lane: Lane, cell: Cell) -> None:
    record_change(lane, cell, cell.label, -1, _row_fields(lane, cell, cell.label))
    _unlist(lane, lane.engine.world, cell, cell.label)
    if _listing_parent(lane, cell):
        _unlist(lane, parent_of(lane, cell), cell, cell.label.as_child)


@compiled
def set_label(lane: Lane, cell: Cell, label: Kind, fields: Words) -> None:
    """Its row is fresh afterwards, even if the label is the same."""
    world = lane.engine.world
    if cell.label == label and same_words(cell.fields, fields, label.arity - 1):
        restamp(lane, bag_of(world, label), label_row(lane, cell))
        return
    if cell.label:
        remove_label(lane, cell)
    cell.label = label
    copy_words(cell.fields, fields, label.arity - 1)
    record_change(lane, cell, label, 1, _row_fields(lane, cell, label))
    _list(lane, world, cell, label)
    if _listing_parent(lane, cell):
        _list(lane, parent_of(lane, cell), cell, label.as_child)


@compiled
def record_parent(lane: Lane, cell: Cell, change: int) -> None:
    if parent_of(lane, cell) != lane.engine.environment:
        lane.key[0] = as_word(float(parent_of(lane, cell).id))
        record_change(lane, cell, lane.engine.parent_kind, change, lane.key)


@compiled
def set_parent(lane: Lane, cell: Cell, parent: Cell) -> None:
    """For a cell that has its label."""
    if parent_of(lane, cell):
        record_parent(lane, cell, -1)
        _unlist(lane, parent_of(lane, cell), cell, cell.label.as_child)
    parent_word(lane, cell)[0] = parent.address
    record_parent(lane, cell, 1)
    _list(lane, parent, cell, cell.label.as_child)
