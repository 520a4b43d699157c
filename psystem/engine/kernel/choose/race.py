"""The law of choice, ring by ring: the quickest way while no instance can apply more than a few times."""

import math

from psystem.engine.kernel.choose.entrants import apply_drawn_once, list_search
from psystem.engine.kernel.choose.sampling import is_worth_listing, measure_again, run_search, start_round
from psystem.engine.kernel.choose.settling import affordable, apply_times
from psystem.engine.kernel.codes import Way
from psystem.engine.kernel.layout import Entrant, Instance, Lane, Ring, Search
from psystem.engine.kernel.support.buffers import clear, cut_to, extend, is_empty, length_of
from psystem.engine.kernel.support.chance import random_word, uniform
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.support.tables import sort_records, swap_words
from psystem.engine.native.machine import as_float, as_word, compiled, inlined, prefetch
from psystem.engine.native.pointers import Buffer, Words, size_of

FEW_TIMES = 8
AHEAD = 8  # rings between fetching and using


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
def _ring_search(lane: Lane, search: Search, now: float) -> bool:
    """False if it was listed, and that gave an instance that can apply many times."""
    lottery = lane.lottery
    run_search(lane, search, Way.DRAW)
    if not is_empty(lottery.drafts):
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
    sort_records(first_rings.start, first_rings.end, size_of(Ring))
    next_first, end = Ring(first_rings.start), Ring(first_rings.end)
    while goes_on and (next_first < end or not is_empty(later)):
        spend(lane, 4)
        is_later = not is_empty(later) and (next_first == end or _is_before(Ring(later.start), next_first))
        ring = Ring(later.start) if is_later else next_first
        now, entrant, search = as_float(ring.time), ring.entrant, ring.search
        if is_later:
            _drop_earliest(later)
        else:
            next_first += 1
            if next_first + 2 * AHEAD < end:
                prefetch((next_first + 2 * AHEAD).search)
                prefetch((next_first + 2 * AHEAD).entrant)
                if (next_first + AHEAD).search:
                    prefetch((next_first + AHEAD).search.row)
        if search:
            goes_on = _ring_search(lane, search, now)
        elif affordable(entrant):
            apply_times(lane, entrant, 1)
            if affordable(entrant):
                _ring_later(lane, entrant.random, now, entrant.instance.weight, entrant, Search(0))
    clear(lane, first_rings)
    clear(lane, later)
