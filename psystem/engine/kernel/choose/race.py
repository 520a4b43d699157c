"""The law of choice, ring by ring: the quickest way while no instance can apply more than a few times."""

import math

from psystem.engine.kernel.choose.entrants import apply_drawn_once, list_search, some_draft_fits
from psystem.engine.kernel.choose.sampling import (
    find_instance,
    is_worth_listing,
    measure_again,
    run_search,
    start_round,
    warm_anchors,
)
from psystem.engine.kernel.choose.settling import affordable, apply_times, is_closed, rank_of, rank_to_join
from psystem.engine.kernel.codes import Way
from psystem.engine.kernel.layout import Bag, Cell, Entrant, Group, Instance, Lane, Member, Ring, Rule, Search
from psystem.engine.kernel.support.buffers import AHEAD, clear, cut_to, extend, is_empty, length_of
from psystem.engine.kernel.support.chance import next_below, random_word, uniform
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import copy_words, swap_words
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.tissue.pools import member_at
from psystem.engine.native.machine import as_float, as_word, compiled, inlined, prefetch
from psystem.engine.native.pointers import Buffer, Words, each, size_of

FEW_TIMES = 8
MOST_IN_VAIN = 8  # rings of instances that weak priority holds off, for each clock


@inlined
def _add_ring(
    lane: Lane, rings: Buffer, stream: Words, now: float, rate: float, entrant: Entrant, search: Search
) -> None:
    ring = Ring(extend(lane, rings, size_of(Ring)))
    ring.time, ring.code = as_word(now - math.log(uniform(stream)) / rate), random_word(stream)
    ring.entrant, ring.search = entrant, search


@inlined
def _is_before(ring: Ring, other: Ring) -> bool:
    return ring.time < other.time or (ring.time == other.time and ring.code < other.code)


@compiled
def _ring_later(lane: Lane, stream: Words, now: float, rate: float, entrant: Entrant, search: Search) -> None:
    """Those rings are a heap."""
    later = lane.lottery.later_rings
    _add_ring(lane, later, stream, now, rate, entrant, search)
    heap, place = Ring(later.start), Ring(later.end) - Ring(later.start) - 1
    while place and _is_before(heap + place, heap + ((place - 1) >> 1)):
        swap_words(Words(heap + place), Words(heap + ((place - 1) >> 1)), size_of(Ring))
        place = (place - 1) >> 1


@compiled
def _drop_earliest(later: Buffer) -> None:
    later.end += -size_of(Ring)
    heap, count, place = Ring(later.start), Ring(later.end) - Ring(later.start), 0
    copy_words(later.start, later.end, size_of(Ring))
    while 2 * place + 1 < count:
        child = 2 * place + 1
        child += child + 1 < count and _is_before(heap + (child + 1), heap + child)
        if not _is_before(heap + child, heap + place):
            return
        swap_words(Words(heap + place), Words(heap + child), size_of(Ring))
        place = child


@compiled
def _can_still_give(lane: Lane, search: Search) -> bool:
    """Whether it has an instance that fits. Its plan alone cannot tell, as that checks a term at a time."""
    rate, drafted, can_give = search.rate, length_of(lane.lottery.drafts), False
    while not (can_give or search.is_listed) and find_instance(lane, search):
        can_give = some_draft_fits(lane, drafted)
        if not can_give and is_worth_listing(lane, search):
            run_search(lane, search, Way.LIST)
            can_give = some_draft_fits(lane, drafted)
            if can_give:
                lane.lottery.patience = 0  # or each lower ring might list it again
            break
    search.rate = rate  # at which its next ring was drawn
    return can_give


@compiled
def _is_held_off(lane: Lane, rule: Rule, home: Cell) -> bool:
    """Under weak priority: whether a higher instance can still be added, listed or not."""
    is_held = is_closed(lane, rule, home)
    for number in range(rule.higher_count):
        rank = rank_of(lane, rule.higher[number], home)
        while not is_held and rank and rank.searches:
            is_held = _can_still_give(lane, rank.searches)
            if not is_held:
                rank.searches = rank.searches.next_namesake
    lane.lottery.patience -= is_held
    return is_held


@inlined
def _may_apply(lane: Lane, instance: Instance) -> bool:
    return lane.lottery.ranks.used == 0 or not _is_held_off(lane, instance.rule, instance.home)


@compiled
def _rank_searches(lane: Lane, rings: Buffer) -> None:
    """In the order of their first rings, which no thread changes."""
    for ring in each(Ring, rings):
        search = ring.search
        if search and search.trigger.rule.outranks:
            rank = rank_to_join(lane, search.trigger.rule, search.home)
            search.next_namesake, rank.searches = rank.searches, search


@compiled
def _ring_search(lane: Lane, search: Search, now: float) -> bool:
    """False if it was listed, and that gave an instance that can apply many times."""
    lottery = lane.lottery
    run_search(lane, search, Way.DRAW)
    if not is_empty(lottery.drafts) and _may_apply(lane, Instance(lottery.drafts.start)):
        apply_drawn_once(lane, Instance(lottery.drafts.start), random_word(search.random))
    cut_to(lottery.drafts, 0)
    start_round(lane)
    measure_again(lane, search)
    if search.rate > 0.0 and is_worth_listing(lane, search):
        first = length_of(lottery.playing)
        list_search(lane, search)
        are_few = True
        for number in range(first, length_of(lottery.playing)):
            entrant = Entrant(lottery.playing.start[number])
            are_few &= affordable(entrant) <= FEW_TIMES
            _ring_later(lane, entrant.random, now, entrant.instance.weight, entrant, Search(0))
        return are_few
    search.is_listed = search.rate == 0.0  # it has nothing left to list
    if search.rate > 0.0:
        _ring_later(lane, search.random, now, search.rate, Entrant(0), search)
    return True


@inlined
def _likely_pick(search: Search) -> Member:
    group = search.group if search else Group(0)
    return member_at(group, next_below(search.random, group.size)) if group and group.size else Member(0)


@inlined
def _warm(ring: Ring) -> None:
    """Rings come in no order of memory, so what later ones will read is fetched, a link at a time."""
    far, middle, near = ring + 3 * AHEAD, (ring + 2 * AHEAD).search, (ring + AHEAD).search
    prefetch(far.entrant)
    prefetch(far.search)
    prefetch(Words(far.search) + (size_of(Search) - 1))
    warm_anchors(middle, near)
    prefetch(_likely_pick(middle))
    prefetch(_likely_pick(middle).fields)
    member = _likely_pick(near)
    if member:
        prefetch(member.cell)
        prefetch(member.cell.fields)
        prefetch(member.row)
        prefetch(Words(member.row) + -size_of(Bag))  # where a small bag starts


@compiled
def race(lane: Lane) -> None:
    """For those playing, and the measured searches. Clocks have no memory, so it may stop at any ring."""
    lottery, goes_on = lane.lottery, True
    first_rings, later = lottery.rings, lottery.later_rings
    for number in range(length_of(lottery.playing)):
        entrant = Entrant(lottery.playing.start[number])
        _add_ring(lane, first_rings, entrant.random, 0.0, entrant.instance.weight, entrant, Search(0))
    for number in range(length_of(lottery.searching)):
        search = Search(lottery.searching.start[number])
        _add_ring(lane, first_rings, search.random, 0.0, search.rate, Entrant(0), search)
    sort_records(lane, first_rings.start, first_rings.end, size_of(Ring))
    next_first, end = Ring(first_rings.start), Ring(first_rings.end)
    lottery.patience = MOST_IN_VAIN * (end - next_first)
    if lane.engine.has_weak_priority:
        _rank_searches(lane, first_rings)
    while goes_on and lottery.patience > 0 and (next_first < end or not is_empty(later)):
        spend(lane, 4)
        is_later = not is_empty(later) and (next_first == end or _is_before(Ring(later.start), next_first))
        ring = Ring(later.start) if is_later else next_first
        now, entrant, search = as_float(ring.time), ring.entrant, ring.search
        if is_later:
            _drop_earliest(later)
        else:
            next_first += 1
            if next_first + 3 * AHEAD < end:
                _warm(next_first)
        if search:
            goes_on = _ring_search(lane, search, now)
        elif affordable(entrant):
            apply_times(lane, entrant, int(_may_apply(lane, entrant.instance)))
            if affordable(entrant):
                _ring_later(lane, entrant.random, now, entrant.instance.weight, entrant, Search(0))
    clear(lane, first_rings)
    clear(lane, later)
