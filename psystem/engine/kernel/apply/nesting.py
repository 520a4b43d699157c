"""Change the tree of cells: create a child, hand on those of a dissolving cell, and copy a subtree."""

from psystem.engine.kernel.apply.contents import copy_contents, restamp_cell
from psystem.engine.kernel.apply.delivery import deliver
from psystem.engine.kernel.apply.journal import record_change
from psystem.engine.kernel.apply.labels import set_label, set_parent
from psystem.engine.kernel.codes import CellChange, Fault
from psystem.engine.kernel.layout import Cell, Engine, Fate, Kind, Lane, Product
from psystem.engine.kernel.support.buffers import clear, extend, is_empty, length_of, pop
from psystem.engine.kernel.support.faults import fail
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.tissue.bags import first_row, next_row
from psystem.engine.kernel.tissue.cells import bag_in_slot, cell_of_label, new_cell, parent_of
from psystem.engine.kernel.tissue.stamps import restamp_rest
from psystem.engine.native.machine import compiled, inlined
from psystem.engine.native.pointers import Buffer, Words

LISTED_CHILD = 3  # words: its id, the child, and where it is to go


@inlined
def next_product(product: Product) -> Product:
    return Product(product.fields + product.kind.arity)


@inlined
def change_of(cell: Cell) -> int:
    return cell.fate.change if cell.fate else CellChange.NONE


@compiled
def give_marks(lane: Lane, cell: Cell) -> None:
    for number in range(lane.engine.mark_count):
        deliver(lane, cell, Kind(lane.engine.marks[number]), 1, lane.key)


@compiled
def _new_child(lane: Lane, parent: Cell, label: Kind, fields: Words) -> Cell:
    engine = lane.engine
    if engine.cells >= engine.max_cells:
        fail(lane, Fault.TOO_MANY_CELLS, engine.cells + 1)
    cell = new_cell(lane, engine.next_cell)
    engine.next_cell, engine.cells = engine.next_cell + 1, engine.cells + 1
    set_label(lane, cell, label, fields)
    set_parent(lane, cell, parent)
    return cell


@compiled
def create_cells(lane: Lane, fate: Fate) -> None:
    """The first of its products is the label."""
    label, lane.serial = Product(fate.products), fate.serial
    for _ in range(fate.times):
        cell, product = _new_child(lane, fate.cell, label.kind, label.fields), next_product(label)
        give_marks(lane, cell)
        while Words(product) < Words(fate) + fate.length:
            deliver(lane, cell, product.kind, product.count, product.fields)
            record_change(lane, cell, product.kind, product.count, product.fields)
            product = next_product(product)


@compiled
def _list_children(lane: Lane, cell: Cell, target: Cell, children: Buffer) -> None:
    """In order of id, since where rows lie must not change a run."""
    start = length_of(children)
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if not (bag and bag.kind.is_child):
            continue
        row = first_row(lane, bag, 0, bag.kind.arity)
        while row:
            entry, child = extend(lane, children, LISTED_CHILD), cell_of_label(bag, row, bag.kind.arity)
            entry[0], entry[1], entry[2] = -child.id, child.address, target.address
            row = next_row(lane, bag, row, 0, bag.kind.arity)
    sort_records(lane, children.start + start, children.end, LISTED_CHILD)


@compiled
def _surviving_ancestor(lane: Lane, fate: Fate) -> Cell:
    """It is noted in the fates on the way, so that a chain of them is walked once."""
    ancestor = fate.cell
    while change_of(ancestor) == CellChange.DISSOLVE:
        ancestor = ancestor.fate.guardian or parent_of(lane, ancestor)
    cell = fate.cell
    while cell != ancestor and not cell.fate.guardian:
        cell.fate.guardian, cell = ancestor, parent_of(lane, cell)
    return ancestor


@compiled
def _refresh(lane: Lane, cell: Cell) -> None:
    """It has another parent."""
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if bag and bag.kind.readers & cell.label.bit:
            restamp_rest(lane, bag)


@compiled
def hand_on_children(lane: Lane, fate: Fate) -> None:
    children = lane.engine.children
    _list_children(lane, fate.cell, _surviving_ancestor(lane, fate), children)
    while not is_empty(children):
        parent, child, _ = Cell(pop(children)), Cell(pop(children)), pop(children)
        set_parent(lane, child, parent)
        if not child.fate:
            _refresh(lane, child)


@compiled
def _copy_subtree(lane: Lane, fate: Fate) -> None:
    children, lane.serial = lane.engine.children, fate.serial
    _list_children(lane, fate.cell, fate.partner, children)
    while not is_empty(children):
        parent, child, _ = Cell(pop(children)), Cell(pop(children)), pop(children)
        copy = _new_child(lane, parent, child.label, child.fields)
        copy.fate = fate
        copy_contents(lane, child, copy)
        restamp_cell(lane, copy)
        _list_children(lane, child, copy, children)


@compiled
def _has_children(cell: Cell) -> bool:
    for slot in range(cell.slot_mask + 1):
        if bag_in_slot(cell, slot) and bag_in_slot(cell, slot).kind.is_child and bag_in_slot(cell, slot).live:
            return True
    return False


@compiled
def copy_subtrees(lane: Lane, engine: Engine) -> None:
    """For the cells that have divided: inner ones first, so that outer ones copy both their daughters."""
    order = lane.lottery.spare
    clear(lane, order)
    for offset in range(0, length_of(engine.fates), 2):
        fate = Fate(engine.fates.start[offset + 1])
        if fate.change == CellChange.DIVIDE and _has_children(fate.cell):
            entry, cell = extend(lane, order, 3), fate.cell
            entry[0], entry[1], entry[2] = 0, cell.id, fate.address
            while cell != engine.environment:
                entry[0], cell = entry[0] - 1, parent_of(lane, cell)
    sort_records(lane, order.start, order.end, 3)
    for offset in range(0, length_of(order), 3):
        _copy_subtree(lane, Fate(order.start[offset + 2]))
    clear(lane, engine.children)
