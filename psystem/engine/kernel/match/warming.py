"""Fetch ahead what the plans of a batch of fresh rows will look up, so that cache misses overlap.

Each pass over the batch fetches one `link` of the way from a cell to a row: 0 a slot, 1 a bag and 2 the row.
"""

from psystem.engine.kernel.layout import Bag, Cell, Engine, Fresh, Row, Trigger
from psystem.engine.kernel.tissue.bags import spread_row
from psystem.engine.kernel.tissue.cells import NO_KEY, bag_in_slot, bag_of, cell_of_label, warm, warm_bag
from psystem.engine.kernel.tissue.places import field, is_spread, row_at
from psystem.engine.kernel.tissue.stamps import is_listed_again
from psystem.engine.native.machine import compiled, inlined, prefetch


@inlined
def _is_busy(engine: Engine, trigger: Trigger) -> bool:
    return bool(trigger) and trigger.rule.last_step == engine.step


@inlined
def _warm_next_to(cell: Cell, bag: Bag, row: Row, ahead: Trigger, link: int) -> None:
    is_keyed = link == 2 and ahead.ahead_field >= 0
    warm(cell, ahead.ahead, field(bag, row, ahead.ahead_field, bag.kind.arity) if is_keyed else NO_KEY, link)


@inlined
def _warm_own_cells(fresh: Fresh, end: Fresh, engine: Engine, link: int) -> bool:
    is_needed = False
    while fresh < end:
        bag, ahead = fresh.bag, fresh.bag.kind.fresh.ahead
        if _is_busy(engine, ahead) and not is_listed_again(fresh):
            _warm_next_to(bag.cell, bag, row_at(bag, fresh.position, bag.kind.arity), ahead, link)
            is_needed = True
        fresh += 1
    return is_needed


@inlined
def _named_cell(engine: Engine, fresh: Fresh, trigger: Trigger) -> Cell:
    """The one whose label has a field of the row, if it is quickly found."""
    bag, labels = fresh.bag, bag_of(engine.world, trigger.across_label)
    if is_listed_again(fresh) or not (labels and is_spread(labels)):
        return Cell(0)
    key = field(bag, row_at(bag, fresh.position, bag.kind.arity), trigger.across_field, bag.kind.arity)
    label = spread_row(labels, key, labels.kind.arity)
    return cell_of_label(labels, label, labels.kind.arity) if label else Cell(0)


@inlined
def _warm_other_cells(fresh: Fresh, end: Fresh, engine: Engine, link: int) -> bool:
    """Another core may have written them last. Their tables of bags seldom change, so are at hand."""
    is_needed = False
    while fresh < end:
        trigger = fresh.bag.kind.fresh.crossing
        cell = _named_cell(engine, fresh, trigger) if _is_busy(engine, trigger) else Cell(0)
        if cell and cell.present & trigger.across.bit:
            bag, ahead = bag_in_slot(cell, trigger.across.number & cell.slot_mask), trigger.across.fresh.ahead
            if link == 1:
                warm_bag(bag)
                prefetch(bag.room + trigger.across.arity)
            if _is_busy(engine, ahead) and (link == 1 or (bag and bag.kind == trigger.across and bag.live)):
                _warm_next_to(cell, bag, Row(bag.rows if link == 2 else bag.room), ahead, link)
                is_needed = True
        fresh += 1
    return is_needed


@compiled
def warm_fresh_rows(first: Fresh, end: Fresh, engine: Engine) -> None:
    for number in range(end - first):
        warm_bag((first + number).bag)
    for number in range(end - first):
        bag = (first + number).bag
        prefetch(row_at(bag, (first + number).position, bag.kind.arity))
        prefetch(bag.cell.fields)
    if _warm_own_cells(first, end, engine, 0):
        _warm_own_cells(first, end, engine, 1)
        _warm_own_cells(first, end, engine, 2)
    if engine.is_shared and _warm_other_cells(first, end, engine, 1):
        _warm_other_cells(first, end, engine, 2)
