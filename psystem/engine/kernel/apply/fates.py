"""Create, relabel, dissolve and split cells, in that order, at the end of a step."""

from psystem.engine.kernel.apply.contents import copy_contents, move_contents, restamp_cell
from psystem.engine.kernel.apply.delivery import deliver
from psystem.engine.kernel.apply.journal import record_change
from psystem.engine.kernel.apply.labels import record_parent, remove_label, set_label, set_parent
from psystem.engine.kernel.apply.nesting import (
    change_of,
    copy_subtrees,
    create_cells,
    hand_on_children,
    next_product,
)
from psystem.engine.kernel.codes import KEYED_FIELDS, CellChange, Fault, Mode
from psystem.engine.kernel.layout import Cell, Engine, Fate, Lane, Product, Row
from psystem.engine.kernel.match.searching import plus
from psystem.engine.kernel.support.buffers import clear, extend, length_of, push
from psystem.engine.kernel.support.faults import fail
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.support.threads import run_stage
from psystem.engine.kernel.tissue.bags import first_row, next_row
from psystem.engine.kernel.tissue.cells import bag_of, cell_of_label, new_cell, parent_of, retire_cell
from psystem.engine.kernel.tissue.places import fields_of
from psystem.engine.kernel.tissue.vectors import same_words
from psystem.engine.native.machine import address_of, atomic_add, compiled, inlined, publish
from psystem.engine.native.pointers import Words, each

FATES_AT_A_TIME = 16
CREATION = 3  # words in Engine.creations: the home's id, a code, and the Fate


@inlined
def _fate_count(engine: Engine) -> int:
    return length_of(engine.fates) >> 1


@inlined
def _fate_at(engine: Engine, number: int) -> Fate:
    """`engine.fates` has pairs: a cell's id, and its fate."""
    return Fate(engine.fates.start[2 * number + 1])


@compiled
def _refuse(lane: Lane, fate: Fate, fault: int) -> None:
    lane.rule, lane.cell, lane.row = fate.rule, fate.cell, Row(0)
    fail(lane, fault, 0)


@compiled
def _heir_of(lane: Lane, fate: Fate) -> Cell:
    if fate.products == Words(fate) + fate.length:
        return parent_of(lane, fate.cell) if lane.engine.parent_kind else lane.engine.environment
    label, heir = Product(fate.products), Cell(0)
    if label.kind == lane.engine.environment.label:
        return lane.engine.environment
    bag, arity = bag_of(lane.engine.world, label.kind), label.kind.arity
    mask = (1 << min(arity - 1, KEYED_FIELDS)) - 1
    copy_words(lane.key, label.fields, arity)
    row = first_row(lane, bag, mask, arity) if bag else Row(0)
    while row:
        if same_words(fields_of(lane, bag, row), label.fields, arity - 1):
            if heir:
                _refuse(lane, fate, Fault.SEVERAL_HEIRS)
            heir = cell_of_label(bag, row, arity)
        row = next_row(lane, bag, row, mask, arity)
    if not heir:
        _refuse(lane, fate, Fault.NO_HEIR)
    if change_of(heir) >= CellChange.DIVIDE:
        _refuse(lane, fate, Fault.HEIR_SPLITS)
    return heir


@compiled
def _follow_heirs(lane: Lane, fate: Fate) -> None:
    """Make the partner of this fate, and of those on the way, the cell that the contents end in."""
    heir, hops = fate.partner, 0
    while change_of(heir) == CellChange.DISSOLVE:
        heir, hops = heir.fate.partner, hops + 1
        if hops > _fate_count(lane.engine):
            _refuse(lane, fate, Fault.HEIR_CYCLE)
    while fate.partner != heir:
        following, fate.partner = fate.partner.fate, heir
        fate = following


@inlined
def _precedence(fate: Fate) -> int:
    """Of the fates that one cell may be given: a `dissolve` rule's, then that of a δ, then a new label."""
    return 2 * fate.change + int(fate.rule.change != CellChange.NONE)


@compiled
def _gather_fates(lane: Lane, engine: Engine) -> int:
    """Gives the change in the number of cells, apart from those to be created or copied."""
    for number in range(engine.matching_lanes):
        for fate in each(Fate, (lane + number).fates):
            if fate.change == CellChange.CREATE:
                entry = extend(lane, engine.creations, CREATION)
                entry[0], entry[1], entry[2] = fate.cell.id, fate.code, fate.address
            elif not fate.cell.fate:
                pair, fate.cell.fate = extend(lane, engine.fates, 2), fate
                pair[0], pair[1] = fate.cell.id, fate.address
            elif _precedence(fate) > _precedence(fate.cell.fate):
                fate.cell.fate = fate
    change = 0
    for number in range(_fate_count(engine)):
        fate = _fate_at(engine, number).cell.fate
        engine.fates.start[2 * number + 1] = fate.address
        change += int(fate.change >= CellChange.DIVIDE) - int(fate.change == CellChange.DISSOLVE)
    # In order of the cells, so that new ids depend neither on the seed nor on threads
    sort_records(lane, engine.fates.start, engine.fates.end, 2)
    sort_records(lane, engine.creations.start, engine.creations.end, CREATION)
    return change


@compiled
def prepare_fates(lane: Lane, engine: Engine) -> None:
    """Find each fate's partner. What can go wrong does so here, before the configuration changes."""
    cells = with_created = engine.cells + _gather_fates(lane, engine)
    for offset in range(0, length_of(engine.creations), CREATION):
        with_created = plus(with_created, Fate(engine.creations.start[offset + 2]).times)
    if with_created > engine.max_cells:
        fail(lane, Fault.TOO_MANY_CELLS, with_created)
    for number in range(_fate_count(engine)):
        fate = _fate_at(engine, number)
        if fate.change == CellChange.DISSOLVE:
            fate.partner = _heir_of(lane, fate)
    for number in range(_fate_count(engine)):
        if _fate_at(engine, number).change == CellChange.DISSOLVE:
            _follow_heirs(lane, _fate_at(engine, number))
    for number in range(_fate_count(engine)):
        fate = _fate_at(engine, number)
        if fate.change >= CellChange.DIVIDE:
            fate.partner = new_cell(lane, engine.next_cell)
            fate.partner.fate = fate
            engine.next_cell += 1
        if engine.recording and fate.partner and fate.rule.change:
            fate.rule.journal.start[fate.journal_place] = fate.partner.id
    engine.cells = cells


@compiled
def _set_labels(lane: Lane, fate: Fate) -> None:
    cell, product, has_named = fate.cell, Product(fate.products), False
    while Words(product) < Words(fate) + fate.length:
        if product.kind.is_label:
            set_label(lane, fate.partner if product.cell else cell, product.kind, product.fields)
            has_named = True
        product = next_product(product)
    if not has_named:
        set_label(lane, cell, cell.label, cell.fields)
        if fate.partner:
            set_label(lane, fate.partner, cell.label, cell.fields)
    if fate.partner and lane.engine.parent_kind:
        set_parent(lane, fate.partner, parent_of(lane, cell))


@compiled
def _dissolve(lane: Lane, fate: Fate) -> None:
    engine = lane.engine
    move_contents(lane, fate)
    if engine.parent_kind:
        hand_on_children(lane, fate)
        record_parent(lane, fate.cell, -1)
    remove_label(lane, fate.cell)
    retire_cell(lane, fate.cell)
    if engine.mode == Mode.SEQUENTIAL:
        push(lane, engine.touched, fate.partner.address)


@compiled
def _share_contents(lane: Lane, fate: Fate) -> None:
    cell, product, lane.serial = fate.cell, Product(fate.products), fate.serial
    if fate.change == CellChange.SEPARATE:
        move_contents(lane, fate)
    elif fate.change == CellChange.DIVIDE:
        copy_contents(lane, cell, fate.partner)
    while Words(product) < Words(fate) + fate.length:
        if not product.kind.is_label:
            heir = fate.partner if product.cell else cell
            deliver(lane, heir, product.kind, product.count, product.fields)
            record_change(lane, heir, product.kind, product.count, product.fields)
        product = next_product(product)
    restamp_cell(lane, cell)
    if fate.partner:
        restamp_cell(lane, fate.partner)


@compiled
def _share_all_contents(lane: Lane, engine: Engine) -> None:
    start = atomic_add(engine.next_task, FATES_AT_A_TIME)
    while start < _fate_count(engine):
        for number in range(start, min(start + FATES_AT_A_TIME, _fate_count(engine))):
            if _fate_at(engine, number).change != CellChange.DISSOLVE:
                _share_contents(lane, _fate_at(engine, number))
        start = atomic_add(engine.next_task, FATES_AT_A_TIME)


@compiled
def meet_fates(lane: Lane, engine: Engine) -> None:
    for offset in range(0, length_of(engine.creations), CREATION):
        create_cells(lane, Fate(engine.creations.start[offset + 2]))
    for number in range(_fate_count(engine)):
        fate = _fate_at(engine, number)
        lane.serial = fate.serial
        if fate.change == CellChange.DISSOLVE:
            _dissolve(lane, fate)
        else:
            _set_labels(lane, fate)
    publish(engine.next_task, 0)
    run_stage(engine, address_of(_share_all_contents), engine.owners)
    if engine.parent_kind:
        copy_subtrees(lane, engine)
    clear(lane, engine.fates)
    clear(lane, engine.creations)
    for number in range(engine.matching_lanes):
        clear(lane, (lane + number).fates)
