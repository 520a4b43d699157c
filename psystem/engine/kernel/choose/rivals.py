"""Find which instances have a rival in this step. One that has none takes all it can, with no draw.

The others are grouped by the cell in which they compete, and each group has a lottery of its own. Those that
compete in two cells tie the groups of both to one lottery for the rest of the step.
"""

from psystem.engine.kernel.choose.lottery import enter_contenders, hold_lottery
from psystem.engine.kernel.choose.sampling import is_thinned
from psystem.engine.kernel.choose.shortcuts import drop_claims, settle_single_token
from psystem.engine.kernel.choose.stocks import may_split, needs
from psystem.engine.kernel.codes import CellChange, Need
from psystem.engine.kernel.layout import Cell, Contender, Engine, Instance, Kind, Lane, Search, Take
from psystem.engine.kernel.match.offers import end_of_takes, first_take, warm_takes
from psystem.engine.kernel.support.buffers import (
    batch_at,
    batch_count,
    clear,
    clear_queue,
    enqueue,
    is_worth_warming,
    length_of,
    push,
)
from psystem.engine.kernel.support.threads import run_stage
from psystem.engine.kernel.tissue.rows import CLAIMED, CONTESTED
from psystem.engine.native.machine import (
    address_of,
    atomic_or,
    atomic_swap,
    compiled,
    inlined,
    likely,
    prefetch,
)
from psystem.engine.native.pointers import Words, each, size_of


@compiled
def _warm_claims(start: Words, end: Words) -> None:
    while start < end:
        warm_takes(Instance(start))
        start += Instance(start).length


@compiled
def claim_rows(lane: Lane, start: Words, end: Words) -> None:
    """For the instances between these. A row that is claimed twice is contested."""
    is_shared, count = lane.engine.is_shared, 0
    if is_shared:  # an atomic write waits for its line, and nothing overlaps with that
        _warm_claims(start, end)
    while start < end:
        instance = Instance(start)
        start += instance.length
        if not likely(instance.times > 0):
            continue
        count += 1
        take = first_take(instance)
        while Words(take) < start:
            row, header = take.row, take.row.header
            if take.amount and not header & CONTESTED:
                if is_shared and not header & CLAIMED:
                    header = atomic_or(row, CLAIMED) & CLAIMED
                elif not header & CLAIMED:
                    row.header = header | CLAIMED
                if header & CLAIMED:
                    row.header |= CLAIMED | CONTESTED  # no other thread can now write anything else
                    lane.has_rivals = 1
            take += 1
        if not likely(instance.rule.change == CellChange.NONE):
            lane.has_rivals = 1
            if instance.rule.change >= CellChange.DIVIDE:
                instance.home.splitting = lane.engine.clock
    lane.instance_count += count


@compiled
def claim_all_rows(lane: Lane, engine: Engine) -> None:
    for number in range(batch_count(lane.instances)):
        claim_rows(lane, batch_at(lane.instances, number).start, batch_at(lane.instances, number).end)


@compiled
def drop_all_claims(lane: Lane) -> None:
    for number in range(batch_count(lane.instances)):
        for instance in each(Instance, batch_at(lane.instances, number)):
            drop_claims(instance)


@compiled
def mark_searches(lane: Lane, engine: Engine) -> None:
    """A search might take its anchor, and any row of its other kinds. All that takes one has a rival."""
    for search in each(Search, lane.searches):
        if not search.is_dropped:
            rule, lane.has_rivals = search.trigger.rule, 1
            for number in range(rule.taken_kind_count):
                if number == search.trigger.taken:
                    search.row.header |= CLAIMED | CONTESTED
                elif rule.is_local:
                    Kind(rule.taken_kinds[number]).sampled_locally = engine.clock
                else:
                    Kind(rule.taken_kinds[number]).sampled_anywhere = engine.clock
            if rule.change >= CellChange.DIVIDE:
                (search.home or engine.world).splitting = engine.clock
            if rule.is_local:
                search.home.sampled = engine.clock
            else:
                engine.is_entangled = 1


@inlined
def _is_contested(take: Take, clock: int, has_searches: int) -> bool:
    if take.amount == 0 or take.row.header & CONTESTED or not has_searches:
        return take.amount != 0 and take.row.header & CONTESTED != 0
    kind = take.bag.kind
    return kind.sampled_anywhere == clock or (kind.sampled_locally == clock and take.cell.sampled == clock)


@inlined
def _joined(engine: Engine, first: Cell, cell: Cell) -> Cell:
    """The cell whose group an instance goes in, given that it competes in both."""
    if first and first != cell:
        first.entangled = cell.entangled = engine.clock
    return first or cell


@inlined
def _contested_cell(engine: Engine, instance: Instance) -> Cell:
    rule, home, cell, clock = instance.rule, instance.home, Cell(0), engine.clock
    take, end = first_take(instance), end_of_takes(instance)
    while take < end:
        if _is_contested(take, clock, engine.has_searches):
            cell = _joined(engine, cell, take.cell)
        take += 1
    if needs(rule.other_needs, Need.UNSPLIT) and may_split(engine, instance.other):
        cell = _joined(engine, cell, instance.other)
    is_ranked = engine.has_weak_priority and (rule.outranks or (rule.higher_count != 0 and bool(cell)))
    is_split = needs(rule.home_needs, Need.UNSPLIT) and may_split(engine, home)
    if rule.change or is_ranked or is_split or is_thinned(engine.mode):
        cell = _joined(engine, cell, home)
    return cell


@inlined
def _add_contender(lane: Lane, cell: Cell, instance: Instance, search: Search) -> None:
    contender = Contender(enqueue(lane, lane.contenders, size_of(Contender)))
    contender.instance, contender.search = instance, search
    contender.next = Contender(atomic_swap(cell.contenders, contender.address))
    if not contender.next:
        push(lane, lane.contested_cells, cell.address)


@compiled
def _group_rivals(lane: Lane, engine: Engine) -> None:
    for number in range(batch_count(lane.instances)):
        batch = batch_at(lane.instances, number)
        if is_worth_warming(lane, batch.start, batch.end):
            for instance in each(Instance, batch):
                warm_takes(instance)
                prefetch(instance.home)
        for instance in each(Instance, batch):
            cell = _contested_cell(engine, instance) if instance.times > 0 else Cell(0)
            if cell:
                _add_contender(lane, cell, instance, Search(0))
    for search in each(Search, lane.searches):
        if not search.is_dropped:
            _add_contender(lane, search.home or engine.world, Instance(0), search)


@compiled
def _settle_cells(lane: Lane, engine: Engine) -> None:
    for number in range(length_of(lane.contested_cells)):
        cell = Cell(lane.contested_cells.start[number])
        first, cell.contenders[0] = Contender(cell.contenders[0]), 0
        if engine.is_entangled or cell.entangled == engine.clock:
            push(lane, lane.entangled, first.address)
        elif first.instance and not first.next:
            drop_claims(first.instance)
        elif engine.has_weak_priority or engine.splits_last or not settle_single_token(lane, first):
            lane.lottery.cell = cell
            enter_contenders(lane, first)
            hold_lottery(lane)
    clear(lane, lane.contested_cells)


@compiled
def settle_rivals(engine: Engine) -> None:
    first, lanes = engine.lanes, engine.matching_lanes
    run_stage(engine, address_of(_group_rivals), lanes)
    run_stage(engine, address_of(_settle_cells), lanes)
    first.lottery.cell, has_entangled = Cell(0), False
    for number in range(lanes):
        entangled = (first + number).entangled
        for position in range(length_of(entangled)):
            enter_contenders(first, Contender(entangled.start[position]))
            has_entangled = True
        clear(first, entangled)
    if has_entangled:
        hold_lottery(first)
    for number in range(lanes):
        clear_queue(first + number, (first + number).contenders)
