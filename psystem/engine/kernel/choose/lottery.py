"""The law of choice, for instances that compete.

Drawing one open instance at a time, in proportion to its weight, is the same as giving each a Poisson clock
with its weight as the rate, and adding an application whenever a clock rings and its instance fits. Small
counts go ring by ring, in `race.py`. For large ones time is cut into slices: the rings of a slice are
counted, and `settling.py` finds which of them apply.

Every random number is keyed by an instance or an anchor, so no order of any list changes the outcome.
"""

import math

from psystem.engine.kernel.choose.entrants import claim_turn, enter, keep_drawn, list_search, step_code
from psystem.engine.kernel.choose.race import FEW_TIMES, race
from psystem.engine.kernel.choose.sampling import (
    is_thinned,
    is_worth_listing,
    measure_again,
    reopen_groups,
    run_search,
    start_round,
    warm_anchors,
)
from psystem.engine.kernel.choose.settling import (
    add_demand,
    affordable,
    apply_times,
    is_closed,
    one_lasts,
    rank_of,
    settle,
)
from psystem.engine.kernel.choose.shortcuts import drop_claims, settle_plain_contests
from psystem.engine.kernel.choose.stocks import return_stocks, ticket, turn_code
from psystem.engine.kernel.codes import OUT_OF_PLAY, CellChange, Mode, Revisit, Scope, Way
from psystem.engine.kernel.layout import Claim, Contender, Entrant, Instance, Lane, Rings, Rule, Search, Stock
from psystem.engine.kernel.match.offers import instance_code
from psystem.engine.kernel.support.buffers import (
    AHEAD,
    clear,
    clear_queue,
    cut_to,
    extend,
    is_empty,
    length_of,
    push,
)
from psystem.engine.kernel.support.chance import binomial, poisson, random_word
from psystem.engine.kernel.support.tables import clear_table
from psystem.engine.kernel.tissue.rows import MARKS
from psystem.engine.native.machine import compiled, inlined
from psystem.engine.native.pointers import each, size_of

MOST_RINGS = 2.0**61
RATE_UNITS = 1024.0  # rates are added up as whole numbers, which gives one sum in any order


@inlined
def _add_rings(lane: Lane, entrant: Entrant, count: int) -> None:
    if count:
        rings = Rings(extend(lane, lane.lottery.rings, size_of(Rings)))
        rings.entrant, rings.count = entrant, count


@compiled
def _draw(lane: Lane, search: Search, rings: int) -> None:
    drafts = lane.lottery.drafts
    run_search(lane, search, Way.DRAW)
    if not is_empty(drafts):
        _add_rings(lane, enter(lane, Instance(drafts.start), random_word(search.random), True), rings)
        cut_to(drafts, 0)


@inlined
def _blocks_others(lane: Lane, search: Search) -> bool:
    return lane.engine.has_weak_priority != 0 and search.trigger.rule.outranks != 0


@compiled
def _measure_searches(lane: Lane) -> float:
    """Keep those that are still to be sampled, and give the sum of their rates, or a little more."""
    lottery, kept, top = lane.lottery, 0, 0.0
    searching = lottery.searching.start
    start_round(lane)
    for number in range(length_of(lottery.searching)):
        search = Search(searching[number])
        if number + 2 * AHEAD < length_of(lottery.searching):
            warm_anchors(Search(searching[number + 2 * AHEAD]), Search(searching[number + AHEAD]))
        if search.is_listed:
            continue
        measure_again(lane, search)
        if search.rate == 0.0:
            continue
        if is_worth_listing(lane, search) or (_blocks_others(lane, search) and not search.home):
            list_search(lane, search)
        else:
            searching[kept], kept, top = search.address, kept + 1, max(top, search.rate)
    cut_to(lottery.searching, kept)
    units = 0
    for number in range(kept):
        units += math.ceil(RATE_UNITS * (Search(searching[number]).rate / top))
    return top * (units / RATE_UNITS)


@compiled
def _list_doubtful_blockers(lane: Lane) -> None:
    """Under weak priority, a higher search is listed unless an instance of its name lasts the whole slice."""
    lottery, kept = lane.lottery, 0
    searching, count = lottery.searching.start, length_of(lottery.searching)
    for number in range(count):
        if _blocks_others(lane, Search(searching[number])):
            _draw(lane, Search(searching[number]), 0)
    lottery.epoch += 1
    for rings in each(Rings, lottery.rings):
        rings.entrant.wants = min(rings.count, affordable(rings.entrant))
        add_demand(rings.entrant, lottery.epoch)
    for number in range(count):
        search = Search(searching[number])
        if _blocks_others(lane, search) and not one_lasts(
            rank_of(lane, search.trigger.rule.name, search.home), lottery.epoch
        ):
            search.rate = 0.0
    for number in range(count):
        if Search(searching[number]).rate == 0.0:
            list_search(lane, Search(searching[number]))
        else:
            searching[kept], kept = searching[number], kept + 1
    cut_to(lottery.searching, kept)


@compiled
def _ring(lane: Lane, span: float) -> None:
    lottery = lane.lottery
    for number in range(length_of(lottery.playing)):
        entrant = Entrant(lottery.playing.start[number])
        _add_rings(lane, entrant, poisson(entrant.random, entrant.instance.weight * span))
    for number in range(length_of(lottery.searching)):
        search = Search(lottery.searching.start[number])
        for _ in range(poisson(search.random, search.rate * span)):
            _draw(lane, search, 1)
    if lane.engine.has_weak_priority and not is_empty(lottery.searching):
        _list_doubtful_blockers(lane)
    settle(lane)


@inlined
def _is_in_scope(rule: Rule, scope: int) -> bool:
    if scope == Scope.NO_SPLITS or scope == Scope.SPLITS:
        return (rule.change >= CellChange.DIVIDE) == (scope == Scope.SPLITS)
    return True


@compiled
def _open_scope(lane: Lane, scope: int) -> None:
    lottery = lane.lottery
    lottery.scope = scope
    for number in range(length_of(lottery.entrants)):
        entrant = Entrant(lottery.entrants.start[number])
        if not entrant.is_drawn and _is_in_scope(entrant.instance.rule, scope):
            push(lane, lottery.playing, entrant.address)
            if scope >= Scope.IDLE_HOMES:
                claim_turn(lane, entrant)
    for number in range(length_of(lottery.searches)):
        search = Search(lottery.searches.start[number])
        if _is_in_scope(search.trigger.rule, scope):
            search.draws.count, search.draws.reach, search.is_listed = 0, 0.0, 0
            push(lane, lottery.searching, search.address)


@inlined
def _draws_in_slice(entrants: int, searches: int, is_ranked: bool) -> float:
    """Enough to pay for the slice; but under weak priority so few that some higher instance outlasts it."""
    return searches / 4.0 + math.sqrt(entrants) if is_ranked else float(entrants + searches)


@compiled
def _play(lane: Lane, scope: int) -> None:
    """Until no instance in the scope can be added."""
    lottery, span, may_be_plain, may_race_ranked = lane.lottery, 0.0, True, scope == Scope.ALL
    _open_scope(lane, scope)
    while True:
        rate = _measure_searches(lane) if not is_empty(lottery.searching) else 0.0
        kept, most, soonest, longest = 0, 0, math.inf, math.inf
        for number in range(length_of(lottery.playing)):
            entrant = Entrant(lottery.playing.start[number])
            instance, times = entrant.instance, affordable(entrant)
            if times:
                lottery.playing.start[kept], kept, most = entrant.address, kept + 1, max(most, times)
                if not (lottery.ranks.used and is_closed(lane, instance.rule, instance.home)):
                    soonest, longest = (
                        min(soonest, times / instance.weight),
                        min(longest, MOST_RINGS / instance.weight),
                    )
        cut_to(lottery.playing, kept)
        if rate == 0.0 and not kept:
            return
        is_ranked = lane.engine.has_weak_priority != 0
        if rate == 0.0 and may_be_plain and not (is_ranked and lottery.ranks.used):
            may_be_plain = False
            settle_plain_contests(lane)
        elif most <= FEW_TIMES and (not is_ranked or (may_race_ranked and rate > 0.0)):
            may_race_ranked = False  # it only stops early for what slices do better
            race(lane)
        elif rate > 0.0:
            _ring(lane, min(_draws_in_slice(kept, length_of(lottery.searching), is_ranked) / rate, longest))
        else:
            span = min(max(2.0 * span, soonest), longest)
            _ring(lane, span)


@compiled
def _thin(lane: Lane) -> None:
    """Keep each application with chance one half, and then draw on as far as the mode demands."""
    lottery = lane.lottery
    lottery.scope = Scope.IDLE_HOMES if lane.engine.mode == Mode.MINIMAL else Scope.ONE
    for number in range(length_of(lottery.stocks)):
        stock = Stock(lottery.stocks.start[number])
        stock.free = stock.count
    for number in range(length_of(lottery.entrants)):
        entrant = Entrant(lottery.entrants.start[number])
        kept = binomial(entrant.random, entrant.times, 0.5)
        entrant.times, entrant.own.free = 0, entrant.own.count
        if kept:
            apply_times(lane, entrant, kept)
            ticket(lane, turn_code(lane, entrant.instance.home), 1).free = 0
    reopen_groups(lane)
    _play(lane, lottery.scope)
    reopen_groups(lane)


@compiled
def enter_contenders(lane: Lane, contender: Contender) -> None:
    code = step_code(lane)
    while contender:
        if contender.instance:
            enter(lane, contender.instance, instance_code(code, contender.instance), False)
        else:
            push(lane, lane.lottery.searches, contender.search.address)
        contender = contender.next


@inlined
def _lacks_a_row(entrant: Entrant) -> bool:
    lacks = False
    for claim in each(Claim, entrant.claims):
        lacks |= bool(claim.stock.row) and claim.stock.free < claim.amount
    return lacks


@compiled
def hold_lottery(lane: Lane) -> None:
    """For those that were entered. It leaves each instance with its number of applications."""
    lottery, engine = lane.lottery, lane.engine
    lane.offers, lottery.has_applied = lottery.drafts, 0
    if engine.splits_last:
        _play(lane, Scope.NO_SPLITS)
    _play(lane, Scope.SPLITS if engine.splits_last else Scope.ALL)
    if is_thinned(engine.mode):
        _thin(lane)
    return_stocks(lane)
    for number in range(length_of(lottery.entrants)):
        entrant = Entrant(lottery.entrants.start[number])
        instance = entrant.instance
        instance.times = entrant.times
        if not entrant.times and instance.rule.revisits == Revisit.UNLESS_SPENT and _lacks_a_row(entrant):
            instance.times = OUT_OF_PLAY
        if not entrant.is_drawn:
            drop_claims(instance)
        elif entrant.times:
            keep_drawn(lane, instance, entrant.times)
    for number in range(length_of(lottery.searches)):
        search = Search(lottery.searches.start[number])
        if search.trigger.taken >= 0:
            search.row.header &= ~MARKS
    lane.offers, lottery.scope = lane.instances.open, Scope.ALL
    clear(lane, lottery.entrants)
    clear(lane, lottery.searches)
    clear(lane, lottery.playing)
    clear(lane, lottery.searching)
    clear_table(lane, lottery.ranks)
    clear_queue(lane, lottery.records)
