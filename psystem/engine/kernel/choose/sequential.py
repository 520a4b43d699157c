"""The mode `sequential`: one application in a step, drawn from all the instances there are.

An anchor is picked from the agenda in proportion to its bound and matched again. The part of the bound that
it no longer fills is a failed draw.
"""

from psystem.engine.kernel.choose.agenda import bound_at, instances_of, lower_bound, pick_place, put_on_agenda
from psystem.engine.kernel.choose.priorities import HELD, NOTES, code_for, hold, release_noted, take_notes
from psystem.engine.kernel.choose.sampling import copy_draws, run_search
from psystem.engine.kernel.choose.witnesses import (
    WITNESSES,
    file_witness,
    has_few_homes,
    has_witness_above,
    note_homeless,
)
from psystem.engine.kernel.codes import Way
from psystem.engine.kernel.layout import (
    Anchor,
    Bag,
    Cell,
    Engine,
    Instance,
    Lane,
    Pool,
    Row,
    Rule,
    Search,
    Trigger,
)
from psystem.engine.kernel.match.offers import instance_code
from psystem.engine.kernel.match.waiting import file_anchor, is_awaited, new_anchor, row_of
from psystem.engine.kernel.support.buffers import clear, cut_to, extend, is_empty, length_of, push
from psystem.engine.kernel.support.chance import uniform
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import copy_words, free
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.support.tables import warm_entry
from psystem.engine.kernel.tissue.cells import bag_of
from psystem.engine.kernel.tissue.pools import aside_code
from psystem.engine.native.machine import compiled, inlined, prefetch
from psystem.engine.native.pointers import Words, each

WORK_OF_A_PICK = 16
REFUSALS_FOR_A_CHECK = 4
OPEN, REFUSED, WAITING = 0, 1, 2


@compiled
def _order_offers(lane: Lane) -> int:
    """Sort them by what they are, since where rows lie must not change a draw. Gives their number."""
    order = lane.lottery.spare
    cut_to(order, 0)
    for instance in each(Instance, lane.offers):
        pair = extend(lane, order, 2)
        pair[0], pair[1] = instance_code(0, instance), Words(instance) - lane.offers.start
    sort_records(lane, order.start, order.end, 2)
    return length_of(order) >> 1


@inlined
def _offer_at(lane: Lane, number: int) -> Instance:
    return Instance(lane.offers.start + lane.lottery.spare.start[2 * number + 1])


@compiled
def _standing_of(lane: Lane, rule: Rule, home: Cell, bag: Bag, row: Row) -> int:
    """Of the row's instances in that home. Outranked ones wait, or else stay on the agenda to be refused.

    A home that waits on a rule that reads other cells is checked in every step, so one more only starts to
    once the refusals in this step have cost well over what those checks do.
    """
    engine = lane.engine
    if not (rule.higher_count and has_witness_above(lane, rule, home)):
        return OPEN
    if not (rule.higher_are_local or is_awaited(lane, code_for(HELD, rule.name, home))):
        if engine.refusals <= REFUSALS_FOR_A_CHECK * engine.homes_checked + engine.most_to_list // 8:
            engine.refusals += 1
            return REFUSED
        engine.homes_checked += 1
    hold(lane, rule, home, bag, row, home if rule.higher_are_local else Cell(0))
    return WAITING


@inlined
def _standing_of_anchor(lane: Lane, anchor: Anchor, home: Cell) -> int:
    if not anchor.trigger.rule.higher_count:
        return OPEN
    return _standing_of(
        lane, anchor.trigger.rule, home, bag_of(anchor.cell, anchor.kind), row_of(lane, anchor)
    )


@compiled
def _standing_of_draw(lane: Lane, drawn: Instance) -> int:
    """Its anchor has other homes, so the row that came with this one waits, and leaves its pool."""
    rule, home, pool, row = drawn.rule, drawn.home, lane.sampling.home_pool, lane.sampling.home_row
    if not pool:
        return REFUSED if has_witness_above(lane, rule, home) else OPEN
    bag = bag_of(lane.engine.world if pool.kind.is_label else home, pool.kind)
    standing = _standing_of(lane, rule, home, bag, row)
    if standing == WAITING:
        aside = new_anchor(lane, bag, row, Trigger(0))
        file_anchor(lane, aside_code(pool, home, aside.fields, aside.stamp), aside)
    return standing


@compiled
def _draw_from_search(lane: Lane, anchor: Anchor, search: Search, rest: float) -> float:
    rate, home, standing = search.rate, search.home, OPEN
    lane.sampling.home_pool = Pool(0)
    if rest < rate:
        run_search(lane, search, Way.DRAW)
    count, reach = anchor.draws.count, anchor.draws.reach
    copy_draws(anchor.draws, search.draws)
    if home:
        standing = _standing_of_anchor(lane, anchor, home)
    elif not is_empty(lane.offers):
        standing = _standing_of_draw(lane, Instance(lane.offers.start))
    if standing != OPEN:
        cut_to(lane.offers, 0)
    if standing == WAITING:  # the draw has made the next ones cheaper, so it was not in vain
        anchor.draws.count, anchor.draws.reach = count, reach
    return 0.0 if home and standing == WAITING else rate


@compiled
def _add_anchor(lane: Lane, anchor: Anchor) -> None:
    rule, searched = anchor.trigger.rule, length_of(lane.searches)
    search, bound, home = instances_of(lane, anchor), 0.0, Cell(0)
    if search and rule.outranks and not search.home and (not rule.home_kind or has_few_homes(lane, search)):
        run_search(lane, search, Way.LIST)
    elif search:
        bound = search.rate
        if rule.outranks and search.home:
            file_witness(lane, anchor, search.home)
        elif rule.outranks:
            note_homeless(lane, rule)
    for number in range(_order_offers(lane)):
        instance = _offer_at(lane, number)
        bound += instance.weight
        if rule.outranks and instance.home != home:
            home = instance.home
            file_witness(lane, anchor, home)
    cut_to(lane.offers, 0)
    cut_to(lane.searches, searched)
    if bound == 0.0:
        free(lane, Words(anchor))
    else:
        put_on_agenda(lane, lane.engine, anchor, bound)


@compiled
def add_to_agenda(lane: Lane, engine: Engine) -> None:
    """The anchors that matching has listed as searches. Going through them by cell spares the cache."""
    order = engine.new_anchors
    for listed in each(Search, lane.searches):
        keys = extend(lane, order, 3)
        keys[0], keys[1] = listed.bag.cell.id, listed.random[0]
        keys[2] = new_anchor(lane, listed.bag, listed.row, listed.trigger).address
    clear(lane, lane.searches)
    sort_records(lane, order.start, order.end, 3)
    for offset in range(2, length_of(order), 3):
        _add_anchor(lane, Anchor(order.start[offset]))
    clear(lane, order)


@compiled
def _release_watchers(lane: Lane, watched: Cell) -> bool:
    notes = note = take_notes(lane, watched)
    while note:
        lane.engine.homes_checked += not watched
        note.stamp, note = int(not has_witness_above(lane, note.rule, note.cell)), note.next
    return release_noted(lane, notes, watched)


@compiled
def release_unblocked_anchors(lane: Lane, engine: Engine) -> bool:
    """A rule that reads one cell can only lose its instances when that cell changes."""
    engine.homes_checked = engine.refusals = 0
    has_released = _release_watchers(lane, Cell(0))
    for number in range(length_of(engine.touched)):
        has_released |= _release_watchers(lane, Cell(engine.touched.start[number]))
    return has_released


@compiled
def _draw_from(lane: Lane, anchor: Anchor, bound: float) -> float:
    """Gives the anchor's new bound. If the draw succeeds, its instance is the lane's only offer."""
    rest = uniform(lane.engine.stream) * bound
    search = instances_of(lane, anchor)
    if search and search.rate <= bound:
        return _draw_from_search(lane, anchor, search, rest)
    if search:
        run_search(lane, search, Way.LIST)
    chosen, weights, length = -1, 0.0, 0
    for number in range(_order_offers(lane)):
        standing = _standing_of_anchor(lane, anchor, _offer_at(lane, number).home)
        if standing != WAITING:
            before, weights = weights, weights + _offer_at(lane, number).weight
            if standing == OPEN and before <= rest < weights:
                chosen = number
    if chosen >= 0:
        length = _offer_at(lane, chosen).length
        copy_words(lane.offers.start, Words(_offer_at(lane, chosen)), length)
    cut_to(lane.offers, length)
    return weights


@inlined
def _warm_priorities(engine: Engine, rule: Rule, cell: Cell) -> None:
    """The entries that this step and the next will look up, if the cell is the home. Each is a miss."""
    warm_entry(engine.waiting, code_for(NOTES, 0, cell))
    warm_entry(engine.waiting, code_for(HELD, rule.name, cell))
    warm_entry(engine.waiting, code_for(WITNESSES, rule.name, cell))
    for number in range(rule.higher_count):
        warm_entry(engine.waiting, code_for(WITNESSES, rule.higher[number], cell))


@compiled
def draw_one(lane: Lane, engine: Engine) -> None:
    cut_to(engine.touched, 0)
    while is_empty(lane.offers) and not is_empty(engine.agenda) and engine.agenda_tree.start[1]:
        spend(lane, WORK_OF_A_PICK)
        place = pick_place(engine, engine.stream)
        anchor = Anchor(engine.agenda.start[place])
        prefetch(anchor.cell)
        prefetch(anchor.cell.fields)
        if engine.has_strong_priority:
            _warm_priorities(engine, anchor.trigger.rule, anchor.cell)
        lower_bound(lane, engine, place, _draw_from(lane, anchor, bound_at(engine, place)))
        cut_to(lane.searches, 0)
    if not is_empty(lane.offers):
        instance, lane.instance_count = Instance(lane.offers.start), 1
        push(lane, engine.touched, instance.home.address)
        push(lane, engine.touched, (instance.other or instance.home).address)
