"""Rules that join any two objects with the same key, as `a(k, x) a(k, y)` does in a tournament or a sum.

If nothing else wants the rows, the law comes down to drawing pairs from each key's rows until one is left. So
a bag with many fresh rows is paired off as a whole. Otherwise its rows are matched one by one after all.
"""

from psystem.engine.kernel.choose.entrants import step_code
from psystem.engine.kernel.choose.stocks import may_split
from psystem.engine.kernel.layout import Bag, Engine, Instance, Lane, Pairing, Postponed, Row, Rule
from psystem.engine.kernel.match.triggers import add_search, match_anchor
from psystem.engine.kernel.support.buffers import clear, discard, extend, length_of, seal
from psystem.engine.kernel.support.chance import below
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import NEARLY_FULL
from psystem.engine.kernel.support.plans import run_plan
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.support.tables import clear_table, mix, place
from psystem.engine.kernel.support.threads import run_stage
from psystem.engine.kernel.tissue.bags import first_row, next_row
from psystem.engine.kernel.tissue.places import fields_of
from psystem.engine.kernel.tissue.pools import mix_cell, mix_masked, mix_values
from psystem.engine.kernel.tissue.rows import CLAIMED, count_of
from psystem.engine.native.machine import (
    address_of,
    atomic_add,
    compiled,
    inlined,
    operation,
    publish,
    zero_block,
)
from psystem.engine.native.pointers import Words, each, size_of

ROWS_FOR_FRESH_ROW, COPIES_FOR_ROW = 8, 16  # at most, or pairing off would cost more than matching
KEY, CODE, ROW, ENTRY = 0, 1, 2, 3  # in Pairing.rows


@operation
def partner_row(lane: Lane) -> Row:
    return lane.partner


@inlined
def _next_pairing(engine: Engine) -> Pairing:
    pairing = Pairing(engine.pairings.start) + atomic_add(engine.next_task, 1)
    return pairing if Words(pairing) < engine.pairings.end else Pairing(0)


@compiled
def _order_rows(lane: Lane, pairing: Pairing) -> None:
    bag, copies, most = pairing.bag, 0, COPIES_FOR_ROW * pairing.bag.live
    spend(lane, bag.live)
    entry, row = extend(lane, pairing.rows, ENTRY * bag.live), first_row(lane, bag, 0, bag.kind.arity)
    while row:
        fields = fields_of(lane, bag, row)
        entry[KEY], entry[ROW] = mix_masked(0, fields, pairing.rule.pair_key), row.address
        entry[CODE] = mix_values(0, fields, bag.kind.arity)
        copies += min(count_of(row), most + 1)
        entry, row = entry + ENTRY, next_row(lane, bag, row, 0, bag.kind.arity)
    pairing.is_whole, pairing.has_pair = copies <= most, copies > bag.live
    sort_records(lane, pairing.rows.start, pairing.rows.end, ENTRY)
    for offset in range(ENTRY, length_of(pairing.rows), ENTRY):
        pairing.has_pair |= pairing.rows.start[offset + KEY] == pairing.rows.start[offset - ENTRY + KEY]


@compiled
def _order_all_rows(lane: Lane, engine: Engine) -> None:
    pairing = _next_pairing(engine)
    while pairing:
        if pairing.rule and ROWS_FOR_FRESH_ROW * pairing.fresh_rows >= pairing.bag.live:
            _order_rows(lane, pairing)
        pairing = _next_pairing(engine)


@compiled
def gather_pairings(engine: Engine) -> None:
    """One for each bag whose fresh rows matching has put off."""
    first, bag, offset = engine.lanes, Bag(0), 0
    for number in range(engine.matching_lanes):
        for postponed in each(Postponed, (first + number).postponed):
            if postponed.paired != bag:
                bag = postponed.paired
                entry = place(first, engine.paired_bags, mix(0, bag.address))
                if not entry.value:
                    entry.value = length_of(engine.pairings) + 1
                    added = Pairing(extend(first, engine.pairings, size_of(Pairing)))
                    zero_block(Words(added), size_of(Pairing))
                    added.bag, added.rule = bag, postponed.trigger.rule
                offset = entry.value - 1
            postponed.pairing, pairing = offset, Pairing(engine.pairings.start + offset)
            pairing.fresh_rows += int(postponed.trigger.goal == 0) if postponed.bag == bag else bag.live
            if pairing.rule != postponed.trigger.rule:
                pairing.rule = Rule(0)
    clear_table(first, engine.paired_bags)
    publish(engine.next_task, 0)
    run_stage(engine, address_of(_order_all_rows), engine.matching_lanes)


@compiled
def match_postponed(lane: Lane, engine: Engine) -> None:
    """The rows of the bags that are not paired off whole, unless that has been done."""
    for postponed in each(Postponed, lane.postponed):
        bag, trigger = postponed.bag, postponed.trigger
        if bag and not Pairing(engine.pairings.start + postponed.pairing).is_whole:
            postponed.bag, plan = Bag(0), match_anchor(lane, trigger, bag.cell, bag, postponed.row)
            if plan:
                add_search(lane, trigger, plan, bag, postponed.row)


@compiled
def find_disturbed(engine: Engine) -> bool:
    """Once all else has made its claims. True if some bag has a rival, and so is no longer whole."""
    has_disturbed = False
    for pairing in each(Pairing, engine.pairings):
        if pairing.is_whole and pairing.has_pair:
            kind, cell, clock = pairing.bag.kind, pairing.bag.cell, engine.clock
            has_rival = may_split(engine, cell) or kind.sampled_anywhere == clock
            has_rival |= kind.sampled_locally == clock and cell.sampled == clock
            for offset in range(0, length_of(pairing.rows), ENTRY):
                has_rival |= Row(pairing.rows.start[offset + ROW]).header & CLAIMED != 0
            pairing.is_whole, has_disturbed = not has_rival, has_disturbed or has_rival
    return has_disturbed


@inlined
def _apply_to(lane: Lane, rule: Rule, row: Row, partner: Row) -> None:
    offered, lane.row, lane.partner = length_of(lane.offers), row, partner
    run_plan(lane, rule.pair_plan)
    if length_of(lane.offers) > offered:
        Instance(lane.offers.start + offered).times = 1
        lane.instance_count += 1
    if length_of(lane.offers) >= NEARLY_FULL:
        seal(lane, lane.instances, 0)


@compiled
def _pair_off(lane: Lane, rule: Rule, rows: Words, count: int, stream: Words) -> None:
    """The rows of one key. In place of its code, each has the copies that are left of it."""
    while count > 1 or (count == 1 and rows[CODE] > 1):
        one, other = rows + ENTRY * below(stream, count), rows + ENTRY * below(stream, count)
        if one == other and one[CODE] < 2:
            continue
        _apply_to(lane, rule, Row(one[ROW]), Row(other[ROW]))
        one[CODE] -= 1
        other[CODE] -= 1
        if one < other:  # the later goes first, so that the other stays where it is
            one, other = other, one
        for entry in (one, other):
            if entry[CODE] == 0 and entry < rows + ENTRY * count:
                count -= 1
                entry[CODE], entry[ROW] = rows[ENTRY * count + CODE], rows[ENTRY * count + ROW]


@compiled
def _pair_off_all(lane: Lane, engine: Engine) -> None:
    pairing = _next_pairing(engine)
    while pairing:
        rule, bag = pairing.rule, pairing.bag
        lane.rule, lane.cell, lane.bag = rule, bag.cell, bag
        pairing.random[0] = mix_cell(mix(step_code(lane), bag.kind.number), bag.cell)
        first = entry = pairing.rows.start
        while pairing.is_whole and pairing.has_pair and entry < pairing.rows.end:
            entry[CODE], entry = count_of(Row(entry[ROW])), entry + ENTRY
            if entry == pairing.rows.end or entry[KEY] != first[KEY]:
                _pair_off(lane, rule, first, (entry - first) // ENTRY, pairing.random)
                first = entry
        pairing = _next_pairing(engine)


@compiled
def forget_pairings(engine: Engine) -> None:
    for pairing in each(Pairing, engine.pairings):
        discard(engine.lanes, pairing.rows)
    clear(engine.lanes, engine.pairings)
    for number in range(engine.matching_lanes):
        clear(engine.lanes, (engine.lanes + number).postponed)


@compiled
def pair_off(engine: Engine) -> None:
    publish(engine.next_task, 0)
    run_stage(engine, address_of(_pair_off_all), engine.matching_lanes)
    forget_pairings(engine)
