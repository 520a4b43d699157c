"""Run the plans that a row sets off.

A rule has a plan for each term that a row can stand for. The row is then the *anchor* of the instances that
the plan finds. Each instance is found once: from its row with the latest stamp, and of those from the first.
"""

from psystem.engine.kernel.codes import Event, Mode, Revisit
from psystem.engine.kernel.layout import (
    Bag,
    Cell,
    Change,
    Group,
    Kind,
    Lane,
    Plan,
    Postponed,
    Row,
    Search,
    Trigger,
    Triggers,
)
from psystem.engine.kernel.match.searching import may_have_older, rows_in
from psystem.engine.kernel.support.buffers import clear, cut_to, extend, length_of
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.support.plans import run_plan
from psystem.engine.kernel.support.tables import look_up, mix, place
from psystem.engine.kernel.tissue.cells import bag_of
from psystem.engine.kernel.tissue.places import field, fields_of
from psystem.engine.kernel.tissue.pools import add_to_pools, row_code
from psystem.engine.kernel.tissue.rows import stamp_of
from psystem.engine.native.machine import compiled, inlined, likely, low_product, wrapped_sum
from psystem.engine.native.pointers import Words, size_of

FEW_TO_PAIR = 2
FILING_BASE = 0x2545F4914F6CDD1D
ANY_LABEL = -1  # in place of the mask of a label's fields


@inlined
def match_anchor(lane: Lane, trigger: Trigger, cell: Cell, bag: Bag, row: Row) -> Plan:
    """Add its instances to the lane's offers; or, if they are too many, give the plan that samples them."""
    offered, parked = length_of(lane.offers), length_of(lane.parkings)
    lane.rule, lane.cell, lane.bag, lane.row = trigger.rule, cell, bag, row
    lane.trigger, plan = trigger, trigger.plan
    while True:
        run_plan(lane, plan)
        plan = lane.next_plan
        if likely(not plan):
            is_revisited = trigger.rule.revisits == Revisit.ALWAYS and length_of(lane.offers) != offered
            if is_revisited and not trigger.rule.higher_count:
                cut_to(lane.parkings, parked)
            return plan
        lane.next_plan = Plan(0)
        cut_to(lane.offers, offered)
        cut_to(lane.parkings, parked)
        if lane.gave_up:
            return plan


@compiled
def add_search(lane: Lane, trigger: Trigger, plan: Plan, bag: Bag, row: Row) -> Search:
    search, rule = Search(extend(lane, lane.searches, size_of(Search))), trigger.rule
    search.trigger, search.plan, search.bag, search.row = trigger, plan, bag, row
    search.home = bag.cell if rule.is_local and not bag.kind.is_label else Cell(0)
    code = mix(mix(mix(lane.engine.seed, lane.engine.clock), rule.number), trigger.goal)
    search.random[0] = mix(code, row_code(bag.cell, bag.kind, fields_of(lane, bag, row)))
    search.candidates = search.rate = search.draws.reach = 0.0
    search.draws.count = search.has_offered = search.is_dropped = 0
    search.group = Group(0)
    return search


@compiled
def _postpone(lane: Lane, trigger: Trigger, bag: Bag, row: Row) -> bool:
    """If the rule may pair off a whole bag in this cell."""
    paired = bag_of(bag.cell, Kind(trigger.rule.taken_kinds[0]))
    is_promoted = rows_in(bag_of(bag.cell, trigger.rule.pair_promoter)) > 0
    if not is_promoted or rows_in(paired) <= min(FEW_TO_PAIR, lane.engine.most_to_list):
        return False
    postponed = Postponed(extend(lane, lane.postponed, size_of(Postponed)))
    postponed.trigger, postponed.bag, postponed.row, postponed.paired = trigger, bag, row, paired
    return True


@inlined
def _try(lane: Lane, trigger: Trigger, cell: Cell, bag: Bag, row: Row) -> None:
    if (trigger.label != cell.label and trigger.label) or trigger.needs & ~cell.present:
        return
    if trigger.field >= 0:
        wanted = trigger.value if trigger.label_field < 0 else cell.fields[trigger.label_field]
        if (field(bag, row, trigger.field, bag.kind.arity) if bag else lane.fields[trigger.field]) != wanted:
            return
    if lane.engine.is_new and trigger.goal:
        return
    if trigger.partner:
        older = bag_of(cell, trigger.partner)
        if not (older and may_have_older(older, stamp_of(row))):
            return
    if not likely(not trigger.rule.pair_plan) and _postpone(lane, trigger, bag, row):
        return
    plan = trigger.plan
    if likely(lane.engine.mode != Mode.SEQUENTIAL) or not bag:
        plan = match_anchor(lane, trigger, cell, bag, row)
    if not likely(not plan):
        add_search(lane, trigger, plan, bag, row)


@inlined
def _fold(code: int, words: Words, mask: int) -> int:
    """`compiler/triggers.py` computes the same from a term's constants."""
    while mask:
        if mask & 1:
            code = wrapped_sum(low_product(code, FILING_BASE), words[0] ^ words[0] >> 32)
        mask, words = mask >> 1, words + 1
    return code


@compiled
def file_triggers(lane: Lane, triggers: Triggers) -> None:
    for number in range(triggers.count):
        trigger = triggers.first + number
        entry = place(lane, lane.engine.filed, mix(triggers.address, trigger.code))
        trigger.next, entry.value = Trigger(entry.value), trigger.address


@inlined
def filing_code(triggers: Triggers, number: int, cell: Cell, fields: Words) -> int:
    """For that one of the pairs of masks."""
    label_mask = triggers.masks[2 * number + 1]
    label = cell.label.number if label_mask != ANY_LABEL else 0
    code = _fold(label * triggers.mask_count + number, fields, triggers.masks[2 * number])
    return mix(triggers.address, _fold(code, cell.fields, max(label_mask, 0)))


@compiled
def _try_filed(lane: Lane, triggers: Triggers, cell: Cell, bag: Bag, row: Row) -> None:
    for number in range(triggers.mask_count):
        fields = fields_of(lane, bag, row) if bag else lane.fields
        trigger = Trigger(look_up(lane.engine.filed, filing_code(triggers, number, cell, fields)))
        while trigger:
            _try(lane, trigger, cell, bag, row)
            trigger = trigger.next


@inlined
def run_triggers(lane: Lane, triggers: Triggers, cell: Cell, bag: Bag, row: Row) -> None:
    if not likely(triggers.mask_count == 0):
        _try_filed(lane, triggers, cell, bag, row)
        return
    trigger, end = triggers.first, triggers.first + triggers.count
    while trigger < end:
        _try(lane, trigger, cell, bag, row)
        trigger += 1


@compiled
def _follow_change(lane: Lane, change: Change) -> None:
    kind = change.kind
    if change.event == Event.RESTAMP:
        kind.pools = add_to_pools(lane, kind.pools, change.cell, change.fields)
    elif change.cell.label:
        triggers = kind.departed if change.event == Event.DEPARTURE else kind.arrived
        lane.fields = change.fields
        run_triggers(lane, triggers, change.cell, Bag(0), Row(0))


@compiled
def follow_changes(lane: Lane, holder: Lane) -> None:
    """Waking a row may add to the first lane's changes, so that one must come last."""
    done, copy = 0, lane.lottery.spare
    while done < length_of(holder.changes):
        length = Change(holder.changes.start + done).length
        cut_to(copy, 0)
        copy_words(extend(lane, copy, length), holder.changes.start + done, length)
        _follow_change(lane, Change(copy.start))
        done += length
    clear(holder, holder.changes)
