"""Settle one interval of time, given how often each entrant's clock rings in it.

If there is enough for every ring, their order does not matter, and all apply. The entrants for which there is
not are settled again in each half of the interval. A stock only runs out once, so few halves have any.
"""

from psystem.engine.kernel.codes import UNLIMITED, Standing
from psystem.engine.kernel.layout import Cell, Claim, Entrant, Lane, Rank, Rings, Rule, Stock
from psystem.engine.kernel.support.buffers import (
    clear,
    enqueue,
    extend,
    is_empty,
    length_of,
    pop,
    push,
)
from psystem.engine.kernel.support.chance import binomial
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.tables import look_up, mix, place
from psystem.engine.native.machine import compiled, inlined, quotient, zero_block
from psystem.engine.native.pointers import Words, each, size_of


@inlined
def affordable(entrant: Entrant) -> int:
    times = UNLIMITED
    for claim in each(Claim, entrant.claims):
        if claim.amount == 1:
            times = min(times, claim.stock.free)
        elif claim.amount:
            times = min(times, quotient(claim.stock.free, claim.amount))
        elif claim.stock.free == 0:
            times = 0
    return times


@inlined
def _share(claim: Claim, times: int) -> int:
    return claim.amount * times if claim.amount else 1


@inlined
def add_demand(entrant: Entrant, epoch: int) -> None:
    for claim in each(Claim, entrant.claims):
        stock = claim.stock
        before = stock.demand if stock.epoch == epoch else 0
        stock.demand, stock.epoch = before + min(_share(claim, entrant.wants), UNLIMITED - before), epoch


@inlined
def is_scarce(stock: Stock, epoch: int) -> bool:
    return stock.demand > stock.free or stock.timed == epoch


@inlined
def is_sure(entrant: Entrant, epoch: int) -> bool:
    sure = True
    for claim in each(Claim, entrant.claims):
        sure &= not is_scarce(claim.stock, epoch)
    return sure


@compiled
def apply_times(lane: Lane, entrant: Entrant, times: int) -> None:
    if times:
        lane.lottery.has_applied = 1
        entrant.times += times
        for claim in each(Claim, entrant.claims):
            claim.stock.free -= _share(claim, times)
            claim.stock.demand -= _share(claim, times)


@inlined
def rank_of(lane: Lane, name: int, home: Cell) -> Rank:
    return Rank(look_up(lane.lottery.ranks, mix(home.address, name)))


@compiled
def rank_to_join(lane: Lane, rule: Rule, home: Cell) -> Rank:
    entry = place(lane, lane.lottery.ranks, mix(home.address, rule.name))
    if not entry.value:
        entry.value = enqueue(lane, lane.lottery.records, size_of(Rank)).address
        zero_block(Words(entry.value), size_of(Rank))
    return Rank(entry.value)


@inlined
def add_to_rank(lane: Lane, entrant: Entrant) -> None:
    rank = rank_to_join(lane, entrant.instance.rule, entrant.instance.home)
    entrant.next_namesake, rank.first = rank.first, entrant


@compiled
def is_closed(lane: Lane, rule: Rule, home: Cell) -> bool:
    """Under weak priority: whether a higher instance can still be added."""
    for number in range(rule.higher_count):
        rank = rank_of(lane, rule.higher[number], home)
        while rank and rank.first and affordable(rank.first) == 0:
            rank.first = rank.first.next_namesake
        if rank and rank.first:
            return True
    return False


@inlined
def _lasts(entrant: Entrant, epoch: int) -> bool:
    lasts = True
    for claim in each(Claim, entrant.claims):
        stock = claim.stock
        lasts &= stock.free - (stock.demand if stock.epoch == epoch else 0) >= max(claim.amount, 1)
    return lasts


@compiled
def one_lasts(rank: Rank, epoch: int) -> bool:
    """Whether one of them can still be added after the interval. If not, their stocks are timed."""
    if not rank or rank.doomed == epoch:
        return False
    previous, entrant = Entrant(0), rank.first
    while entrant and not _lasts(entrant, epoch):
        if previous and affordable(entrant) == 0:
            previous.next_namesake = entrant.next_namesake
        else:
            previous = entrant
        entrant = entrant.next_namesake
    if entrant and previous:
        previous.next_namesake, entrant.next_namesake, rank.first = entrant.next_namesake, rank.first, entrant
    if entrant:
        return True
    rank.doomed, entrant = epoch, rank.first
    while entrant:
        for claim in each(Claim, entrant.claims):
            claim.stock.timed = epoch
        entrant = entrant.next_namesake
    return False


@compiled
def _find_those_that_may_open(lane: Lane, first: Rings, end: Rings) -> None:
    """What they would take may in turn open others."""
    epoch, has_changed = lane.lottery.epoch, True
    while has_changed:
        rings, has_changed = first, False
        while rings < end:
            entrant, rings = rings.entrant, rings + 1
            if entrant.standing == Standing.CLOSED:
                rule, stays_closed = entrant.instance.rule, False
                for number in range(rule.higher_count):
                    rank = rank_of(lane, rule.higher[number], entrant.instance.home)
                    stays_closed = stays_closed or one_lasts(rank, epoch)
                if not stays_closed:
                    entrant.standing, has_changed = Standing.OPENING, True
                    add_demand(entrant, epoch)


@compiled
def _apply_the_sure(lane: Lane, start: int) -> None:
    """For the rings from that offset on. Those that are left must be settled in halves."""
    lottery, has_closed = lane.lottery, False
    lottery.epoch += 1
    first = kept = rings = Rings(lottery.rings.start + start)
    while Words(rings) < lottery.rings.end:
        entrant = rings.entrant
        entrant.wants = min(rings.count, affordable(entrant)) if rings.count else 0
        if entrant.wants:
            instance, entrant.standing = entrant.instance, Standing.OPEN
            if lottery.ranks.used and is_closed(lane, instance.rule, instance.home):
                entrant.standing, has_closed = Standing.CLOSED, True
            else:
                add_demand(entrant, lottery.epoch)
            kept.entrant, kept.count, kept = entrant, rings.count, kept + 1
        rings += 1
    end, kept, rings = kept, first, first
    spend(lane, 4 * (end - first))
    if has_closed:
        _find_those_that_may_open(lane, first, end)
    while rings < end:
        entrant = rings.entrant
        if entrant.standing == Standing.OPEN and is_sure(entrant, lottery.epoch):
            apply_times(lane, entrant, entrant.wants)
        elif entrant.standing != Standing.CLOSED:
            kept.entrant, kept.count, kept = entrant, rings.count, kept + 1
        rings += 1
    lottery.rings.end = Words(kept)


@compiled
def settle(lane: Lane) -> None:
    lottery = lane.lottery
    push(lane, lottery.intervals, 0)
    while not is_empty(lottery.intervals):
        start = pop(lottery.intervals)
        _apply_the_sure(lane, start)
        middle = length_of(lottery.rings)
        if middle > start:
            earlier = Rings(extend(lane, lottery.rings, middle - start))
            for offset in range(start, middle, size_of(Rings)):
                later = Rings(lottery.rings.start + offset)
                earlier.entrant, earlier.count = (
                    later.entrant,
                    binomial(later.entrant.random, later.count, 0.5),
                )
                later.count -= earlier.count
                earlier += 1
            push(lane, lottery.intervals, start)
            push(lane, lottery.intervals, middle)
    clear(lane, lottery.rings)
