"""Divide, separate, dissolve and relabel cells, at the end of a step.

A cell's label is also a row in the world's bag for that kind of label, with the cell's address as a last
field, so that plans look cells up as they do objects.
"""

from psystem.engine.kernel.apply.costs import count_objects
from psystem.engine.kernel.apply.delivery import deliver, remove, shrink_thin_bags
from psystem.engine.kernel.apply.journal import record_change
from psystem.engine.kernel.codes import KEYED_FIELDS, CellChange, Fault, Mode
from psystem.engine.kernel.layout import Bag, Cell, Engine, Fate, Kind, Lane, Product, Row, Rule
from psystem.engine.kernel.support.buffers import clear, extend, length_of, push
from psystem.engine.kernel.support.faults import fail
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.support.tables import look_up, mix, sort_records
from psystem.engine.kernel.support.threads import run_stage
from psystem.engine.kernel.tissue.bags import SPREAD, first_row, next_row
from psystem.engine.kernel.tissue.cells import (
    add_bag,
    bag_in_slot,
    bag_of,
    cell_of_label,
    new_cell,
    reserve_slots,
    retire_cell,
    row_in,
)
from psystem.engine.kernel.tissue.indexes import row_at
from psystem.engine.kernel.tissue.pools import mix_values
from psystem.engine.kernel.tissue.rows import count_of, is_live, set_header
from psystem.engine.kernel.tissue.stamps import restamp, restamp_all
from psystem.engine.kernel.tissue.vectors import same_words
from psystem.engine.native.machine import address_of, atomic_add, compiled, inlined, publish
from psystem.engine.native.pointers import Words, each

FATES_AT_A_TIME = 16


@inlined
def _fate_count(engine: Engine) -> int:
    return length_of(engine.fates) >> 1


@inlined
def _fate_at(engine: Engine, number: int) -> Fate:
    """`engine.fates` has pairs: a cell's id, and its fate."""
    return Fate(engine.fates.start[2 * number + 1])


@inlined
def _change_of(cell: Cell) -> int:
    return cell.fate.rule.change if cell.fate else CellChange.NONE


@compiled
def _refuse(lane: Lane, fate: Fate, fault: int) -> None:
    lane.rule, lane.cell, lane.row = fate.rule, fate.cell, Row(0)
    fail(lane, fault, 0)


@compiled
def _named_heir(lane: Lane, fate: Fate) -> Cell:
    if fate.products == Words(fate) + fate.length:
        return lane.engine.environment
    label, heir = Product(fate.products), Cell(0)
    bag, arity = bag_of(lane.engine.world, label.kind), label.kind.arity
    mask = (1 << min(arity - 1, KEYED_FIELDS)) - 1
    copy_words(lane.key, label.fields, arity)
    row = first_row(lane, bag, mask, arity) if bag else Row(0)
    while row:
        if same_words(row.fields, label.fields, arity - 1):
            if heir:
                _refuse(lane, fate, Fault.SEVERAL_HEIRS)
            heir = cell_of_label(row, arity)
        row = next_row(lane, bag, row, mask, arity)
    if not heir:
        _refuse(lane, fate, Fault.NO_HEIR)
    return heir


@compiled
def _follow_heirs(lane: Lane, fate: Fate) -> None:
    """Make the partner of this fate, and of those on the way, the cell that the contents end in."""
    heir, hops = fate.partner, 0
    while _change_of(heir) == CellChange.DISSOLVE:
        heir, hops = heir.fate.partner, hops + 1
        if hops > _fate_count(lane.engine):
            _refuse(lane, fate, Fault.HEIR_CYCLE)
    if _change_of(heir) >= CellChange.DIVIDE:
        _refuse(lane, fate, Fault.HEIR_SPLITS)
    while fate.partner != heir:
        following, fate.partner = fate.partner.fate, heir
        fate = following


@compiled
def prepare_fates(lane: Lane, engine: Engine) -> None:
    """Find each fate's partner. What can go wrong does so here, before the configuration changes."""
    cells = engine.cells
    for number in range(engine.matching_lanes):
        for fate in each(Fate, (lane + number).fates):
            pair, fate.cell.fate = extend(lane, engine.fates, 2), fate
            pair[0], pair[1] = fate.cell.id, fate.address
            cells += int(fate.rule.change >= CellChange.DIVIDE) - int(fate.rule.change == CellChange.DISSOLVE)
    if cells > engine.max_cells:
        fail(lane, Fault.TOO_MANY_CELLS, cells)
    sort_records(engine.fates.start, engine.fates.end, 2)  # so that new ids do not depend on the seed
    for number in range(_fate_count(engine)):
        fate = _fate_at(engine, number)
        if fate.rule.change == CellChange.DISSOLVE:
            fate.partner = _named_heir(lane, fate)
    for number in range(_fate_count(engine)):
        if _fate_at(engine, number).rule.change == CellChange.DISSOLVE:
            _follow_heirs(lane, _fate_at(engine, number))
    for number in range(_fate_count(engine)):
        fate = _fate_at(engine, number)
        if fate.rule.change >= CellChange.DIVIDE:
            fate.partner = new_cell(lane, engine.next_cell)
            fate.partner.fate = fate
            engine.next_cell += 1
        if engine.recording and fate.partner:
            fate.rule.journal.start[fate.journal_place] = fate.partner.id
    engine.cells = cells


@inlined
def _label_row_fields(lane: Lane, cell: Cell) -> Words:
    copy_words(lane.key, cell.fields, cell.label.arity - 1)
    lane.key[cell.label.arity - 1] = cell.address
    return lane.key


@compiled
def _remove_label(lane: Lane, cell: Cell) -> None:
    world, fields = lane.engine.world, _label_row_fields(lane, cell)
    record_change(lane, cell, cell.label, -1, fields)
    remove(lane, world, bag_of(world, cell.label), row_in(lane, world, cell.label, fields), 1)
    shrink_thin_bags(lane)


@compiled
def set_label(lane: Lane, cell: Cell, label: Kind, fields: Words) -> None:
    """Its row is fresh afterwards, even if the label is the same."""
    world = lane.engine.world
    if cell.label == label and same_words(cell.fields, fields, label.arity - 1):
        restamp(lane, bag_of(world, label), row_in(lane, world, label, _label_row_fields(lane, cell)))
        return
    if cell.label:
        _remove_label(lane, cell)
    cell.label = label
    copy_words(cell.fields, fields, label.arity - 1)
    record_change(lane, cell, label, 1, _label_row_fields(lane, cell))
    deliver(lane, world, label, 1, lane.key)


@inlined
def _next_product(product: Product) -> Product:
    return Product(product.fields + product.kind.arity)


@compiled
def _set_labels(lane: Lane, fate: Fate) -> None:
    cell, product, has_named = fate.cell, Product(fate.products), False
    while Words(product) < Words(fate) + fate.length:
        if product.kind.is_label:
            set_label(lane, fate.partner if product.cell else cell, product.kind, product.fields)
            has_named = True
        product = _next_product(product)
    if not has_named:
        set_label(lane, cell, cell.label, cell.fields)
        if fate.partner:
            set_label(lane, fate.partner, cell.label, cell.fields)


@inlined
def first_code(rule: Rule, kind: Kind) -> int:
    """What a separation gives its first daughter is filed under this, or under this mixed with its fields."""
    return mix(rule.address, kind.address)


@compiled
def _move_contents(lane: Lane, fate: Fate) -> None:
    cell, filed = fate.cell, lane.engine.filed
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if not bag or look_up(filed, first_code(fate.rule, bag.kind)):
            continue
        kind, code = bag.kind, first_code(fate.rule, bag.kind)
        for position in range(bag.size):
            row = row_at(bag, position, kind.arity)
            if is_live(row) and not (kind.arity and look_up(filed, mix_values(code, row.fields, kind.arity))):
                count = count_of(row)
                record_change(lane, cell, kind, -count, row.fields)
                if deliver(lane, fate.partner, kind, count, row.fields):
                    record_change(lane, fate.partner, kind, count, row.fields)
                remove(lane, cell, bag, row, count)
    shrink_thin_bags(lane)


@compiled
def _copy_bag(lane: Lane, bag: Bag, daughter: Cell) -> None:
    kind, keeps_places = bag.kind, bag.hole == SPREAD
    copy = add_bag(lane, daughter, kind, bag.size if keeps_places else bag.live)
    for position in range(bag.size):
        row, target = row_at(bag, position, kind.arity), row_at(copy, copy.size, kind.arity)
        if is_live(row):
            target.header = 0
            set_header(lane, target, count_of(row), lane.engine.clock)
            copy_words(target.fields, row.fields, kind.arity)
            count_objects(lane, count_of(row))
            if lane.engine.recording:
                record_change(lane, daughter, kind, count_of(row), row.fields)
        elif keeps_places:
            target.header = 0
        copy.size += is_live(row) or keeps_places
    copy.live, copy.lowest, copy.hole = bag.live, bag.lowest, SPREAD if keeps_places else 0
    daughter.present |= kind.bit
    lane.rows += bag.live


@compiled
def _restamp_cell(lane: Lane, cell: Cell) -> None:
    cell.fate = Fate(0)
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if bag and bag.kind.readers & cell.label.bit:
            restamp_all(lane, bag)


@compiled
def _share_contents(lane: Lane, fate: Fate) -> None:
    cell, product, lane.serial = fate.cell, Product(fate.products), fate.serial
    if fate.rule.change == CellChange.SEPARATE:
        _move_contents(lane, fate)
    elif fate.rule.change == CellChange.DIVIDE:
        reserve_slots(lane, fate.partner, cell.slots_used)
        for slot in range(cell.slot_mask + 1):
            if bag_in_slot(cell, slot) and bag_in_slot(cell, slot).live:
                _copy_bag(lane, bag_in_slot(cell, slot), fate.partner)
    while Words(product) < Words(fate) + fate.length:
        if product.kind.is_object:
            heir = fate.partner if product.cell else cell
            deliver(lane, heir, product.kind, product.count, product.fields)
            record_change(lane, heir, product.kind, product.count, product.fields)
        product = _next_product(product)
    _restamp_cell(lane, cell)
    if fate.partner:
        _restamp_cell(lane, fate.partner)


@compiled
def _share_all_contents(lane: Lane, engine: Engine) -> None:
    start = atomic_add(engine.next_task, FATES_AT_A_TIME)
    while start < _fate_count(engine):
        for number in range(start, min(start + FATES_AT_A_TIME, _fate_count(engine))):
            if _fate_at(engine, number).rule.change != CellChange.DISSOLVE:
                _share_contents(lane, _fate_at(engine, number))
        start = atomic_add(engine.next_task, FATES_AT_A_TIME)


@compiled
def meet_fates(lane: Lane, engine: Engine) -> None:
    for number in range(_fate_count(engine)):
        fate = _fate_at(engine, number)
        lane.serial = fate.serial
        if fate.rule.change != CellChange.DISSOLVE:
            _set_labels(lane, fate)
            continue
        _move_contents(lane, fate)
        _remove_label(lane, fate.cell)
        retire_cell(lane, fate.cell)
        if engine.mode == Mode.SEQUENTIAL:
            push(lane, engine.touched, fate.partner.address)
    publish(engine.next_task, 0)
    run_stage(engine, address_of(_share_all_contents), engine.owners)
    clear(lane, engine.fates)
    for number in range(engine.matching_lanes):
        clear(lane, (lane + number).fates)
