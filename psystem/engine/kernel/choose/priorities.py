"""Strong priority: an instance is off while a higher rule has one in the same home.

Any instance that could apply is found in this step's matching, unless it is itself held off. So no search is
needed to tell. The anchors of outranked instances wait, and cost nothing until their home has no higher one.
"""

from psystem.engine.kernel.choose.sampling import has_instance, start_round
from psystem.engine.kernel.codes import OUT_OF_PLAY
from psystem.engine.kernel.layout import (
    Anchor,
    Bag,
    Cell,
    Engine,
    Instance,
    Lane,
    Pairing,
    Row,
    Rule,
    Search,
    Trigger,
)
from psystem.engine.kernel.match.offers import first_take
from psystem.engine.kernel.match.waiting import (
    file_anchor,
    is_awaited,
    new_anchor,
    new_note,
    release_anchors,
    unfile_anchor,
)
from psystem.engine.kernel.support.buffers import batch_at, batch_count, length_of, push
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import free
from psystem.engine.kernel.support.tables import clear_table, look_up, mix, place
from psystem.engine.native.machine import compiled, inlined
from psystem.engine.native.pointers import Words, each

HELD, NOTES, OFFERED, FIRST_SEARCH = 1, 2, 3, 4  # what a code is about


@inlined
def code_for(topic: int, name: int, home: Cell) -> int:
    return mix(mix(topic, name), home.address)


@compiled
def hold(lane: Lane, rule: Rule, home: Cell, bag: Bag, row: Row, watched: Cell) -> None:
    """Let an outranked anchor wait. A note says so, among those for the cell `watched`, or for none."""
    code = code_for(HELD, rule.name, home)
    if not is_awaited(lane, code):
        file_anchor(lane, code_for(NOTES, 0, watched), new_note(lane, rule, home))
    file_anchor(lane, code, new_anchor(lane, bag, row, Trigger(0)))


@compiled
def take_notes(lane: Lane, watched: Cell) -> Anchor:
    """As a list, without those whose anchors have all gone."""
    notes, note = Anchor(0), unfile_anchor(lane, code_for(NOTES, 0, watched))
    while note:
        spend(lane, 1)
        if is_awaited(lane, code_for(HELD, note.rule.name, note.cell)):
            note.next, notes = notes, note
        else:
            free(lane, Words(note))
        note = unfile_anchor(lane, code_for(NOTES, 0, watched))
    return notes


@compiled
def release_noted(lane: Lane, notes: Anchor, watched: Cell) -> bool:
    """Release the anchors of the notes whose `stamp` is set, and file the other notes again.

    A rule stays held while a higher one is being released, since that may hold it off again. True if any was.
    """
    note, has_released = notes, False
    while note:
        for number in range(note.rule.higher_count):
            if is_awaited(lane, code_for(HELD, note.rule.higher[number], note.cell)):
                note.stamp = 0
        note = note.next
    while notes:
        note, notes = notes, notes.next
        if note.stamp:
            release_anchors(lane, code_for(HELD, note.rule.name, note.cell))
            free(lane, Words(note))
            has_released = True
        else:
            file_anchor(lane, code_for(NOTES, 0, watched), note)
    return has_released


@compiled
def _is_outranked(engine: Engine, rule: Rule, home: Cell) -> bool:
    for number in range(rule.higher_count):
        if look_up(engine.offered, code_for(OFFERED, rule.higher[number], home)):
            return True
    return False


@compiled
def _note_searches(engine: Engine, phase: int) -> None:
    """Phase 0 finds the search of each name and home with the least code, 1 tries it, and 2 the others.

    The first usually answers for all, and which are tried then does not depend on their order.
    """
    lane = engine.lanes
    for number in range(engine.matching_lanes):
        for search in each(Search, (lane + number).searches):
            rule = search.trigger.rule
            if search.is_dropped or not rule.outranks:
                continue
            if 0 < look_up(engine.offered, code_for(OFFERED, rule.name, search.home)) < phase + 1:
                continue
            first = place(lane, engine.offered, code_for(FIRST_SEARCH, rule.name, search.home))
            if phase == 0:
                if not first.value or search.random[0] < Search(first.value).random[0]:
                    first.value = search.address
            elif (first.value == search.address) == (phase == 1):
                if has_instance(lane, search):
                    place(lane, engine.offered, code_for(OFFERED, rule.name, search.home)).value = phase + 1
                else:
                    search.is_dropped = 1


@compiled
def note_ranks(lane: Lane, start: Words, end: Words) -> None:
    """Of the new instances between these, while they are in the cache."""
    rule, home = Rule(0), Cell(0)
    while start < end:
        instance = Instance(start)
        if instance.rule.outranks and (instance.rule != rule or instance.home != home):
            rule, home = instance.rule, instance.home
            push(lane, lane.higher, code_for(OFFERED, rule.name, home))
        lane.has_lower |= instance.rule.higher_count
        start += instance.length


@compiled
def note_higher_instances(engine: Engine) -> None:
    lane = engine.lanes
    clear_table(lane, engine.offered)
    for number in range(engine.matching_lanes):
        codes = (lane + number).higher
        for position in range(length_of(codes)):
            place(lane, engine.offered, codes.start[position]).value = 1
    for pairing in each(Pairing, engine.pairings):
        if pairing.is_whole and pairing.has_pair and pairing.rule.outranks:
            place(lane, engine.offered, code_for(OFFERED, pairing.rule.name, pairing.bag.cell)).value = 1
    if engine.has_searches:
        start_round(lane)
        for phase in range(3):
            _note_searches(engine, phase)


@compiled
def release_unblocked(engine: Engine) -> bool:
    """True if the step must be matched again."""
    notes = note = take_notes(engine.lanes, Cell(0))
    while note:
        note.stamp, note = int(not _is_outranked(engine, note.rule, note.cell)), note.next
    return release_noted(engine.lanes, notes, Cell(0))


@compiled
def hold_outranked(engine: Engine) -> None:
    lane = engine.lanes
    for number in range(engine.matching_lanes):
        holder = lane + number
        for batch in range(batch_count(holder.instances) if holder.has_lower else 0):
            for instance in each(Instance, batch_at(holder.instances, batch)):
                if instance.rule.higher_count and _is_outranked(engine, instance.rule, instance.home):
                    instance.times, anchor = OUT_OF_PLAY, first_take(instance)
                    hold(lane, instance.rule, instance.home, anchor.bag, anchor.row, Cell(0))
        for search in each(Search, holder.searches):
            rule = search.trigger.rule
            if not search.is_dropped and rule.higher_count and _is_outranked(engine, rule, search.home):
                search.is_dropped = 1
                hold(lane, rule, search.home, search.bag, search.row, Cell(0))
