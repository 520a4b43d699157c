"""Searches: the instances of one anchor, when they are too many to list.

One clock rings for all the *candidates*. At a ring, each open term gets a row at random, and a candidate
that fails is ignored. Paths that had fewer choices than the bound allows for are thinned to match.
"""

import math

from psystem.engine.kernel.choose.stocks import has_free_copies, is_open
from psystem.engine.kernel.codes import Mode, Way
from psystem.engine.kernel.layout import (
    Bag,
    Cell,
    Draws,
    Group,
    Kind,
    Lane,
    Member,
    Pool,
    Row,
    Search,
    Source,
)
from psystem.engine.kernel.match.searching import count_keyed
from psystem.engine.kernel.support.buffers import clear, cut_to, length_of, push
from psystem.engine.kernel.support.chance import below, uniform
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import copy_words, swap_words
from psystem.engine.kernel.support.plans import run_plan
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.support.tables import look_up
from psystem.engine.kernel.tissue.bags import first_row, has_key, next_row
from psystem.engine.kernel.tissue.cells import warm_bag
from psystem.engine.kernel.tissue.places import copy_fields, fields_of
from psystem.engine.kernel.tissue.pools import (
    is_current,
    is_in_play,
    member_at,
    member_words,
    ready_pool,
    resize_group,
    warm_members,
)
from psystem.engine.kernel.tissue.rows import count_of
from psystem.engine.native.machine import as_float, compiled, inlined, likely, operation, prefetch
from psystem.engine.native.pointers import Words, size_of

FEW_CANDIDATES, FEW_DRAWS = 3, 8
WORK_OF_A_DRAW = 32
LISTED_FOR_A_DRAW = 8.0  # candidates that fail, in the same time as it or one that is an instance


@inlined
def is_thinned(mode: int) -> bool:
    """Whether applications that were chosen may be given back."""
    return mode == Mode.MINIMAL or mode == Mode.ASYNCHRONOUS


@inlined
def warm_anchors(later: Search, sooner: Search) -> None:
    """Start fetching what these searches will read: a link for each, as a loop comes nearer to them."""
    if later:
        prefetch(later.row)
        warm_bag(later.bag)
    if sooner:
        prefetch(sooner.bag.cell)
        prefetch(sooner.bag.cell.fields)


@inlined
def _count_draw(draws: Draws, reach: float) -> None:
    draws.count, draws.reach = draws.count + 1, draws.reach + reach
    if draws.count & (draws.count - 1) == 0:
        draws.reach, draws.mean_reach = 0.0, draws.reach / ((draws.count + 1) >> 1)


@inlined
def copy_draws(target: Draws, source: Draws) -> None:
    copy_words(Words(target), Words(source), size_of(Draws))


@compiled
def run_search(lane: Lane, search: Search, way: int) -> None:
    """Any instances go to the lane's offers."""
    sampling = lane.sampling
    sampling.way, sampling.search, sampling.has_found = way, search, 0
    sampling.reach = sampling.share = 1.0
    lane.rule, lane.cell, lane.bag, lane.row = search.trigger.rule, search.bag.cell, search.bag, search.row
    if way == Way.MEASURE:
        search.candidates = search.rate = 0.0
    run_plan(lane, search.plan)
    search.has_offered |= sampling.has_found
    if way == Way.DRAW:
        spend(lane, WORK_OF_A_DRAW)
        _count_draw(search.draws, sampling.reach * (LISTED_FOR_A_DRAW if sampling.has_found else 1.0))


@inlined
def measure_again(lane: Lane, search: Search) -> None:
    """During a lottery."""
    run_search(lane, search, Way.MEASURE)
    if lane.lottery.has_applied and (is_thinned(lane.engine.mode) or search.trigger.rule.change):
        search.has_offered = 1  # it might have, but for applications that do not use up what it needs


@inlined
def is_worth_listing(lane: Lane, search: Search) -> bool:
    """So it is, once the draws have cost as much as their reach suggests that listing would."""
    if search.candidates <= min(FEW_CANDIDATES, lane.engine.most_to_list) or not search.rate < math.inf:
        return True
    return (
        search.draws.count >= FEW_DRAWS and LISTED_FOR_A_DRAW * search.draws.count >= search.draws.mean_reach
    )


@inlined
def start_round(lane: Lane) -> None:
    lane.sampling.round += lane.engine.lane_count  # so no two lanes have the same


@compiled
def find_instance(lane: Lane, search: Search) -> bool:
    """Add one to the offers, if it has any. During a lottery, that one may no longer fit."""
    run_search(lane, search, Way.MEASURE)
    lane.sampling.has_found = 0
    while search.rate > 0.0 and not lane.sampling.has_found and not is_worth_listing(lane, search):
        run_search(lane, search, Way.DRAW)
    if search.rate > 0.0 and not lane.sampling.has_found:
        run_search(lane, search, Way.PROBE)
    return lane.sampling.has_found != 0


@inlined
def has_instance(lane: Lane, search: Search) -> bool:
    offered = length_of(lane.offers)
    has_found = find_instance(lane, search)
    cut_to(lane.offers, offered)
    return has_found


@inlined
def _is_available(lane: Lane, pool: Pool, member: Member) -> bool:
    source = pool.source
    if not (is_in_play(lane, pool, member) and is_open(lane, member.cell, source.needs)):
        return False
    return (
        has_free_copies(member.row, source.amount)
        if source.is_taken
        else count_of(member.row) >= source.amount
    )


@compiled
def _tidy(lane: Lane, group: Group) -> None:
    """Move the members that are of no more use in this step behind the others."""
    kept = 0
    spend(lane, group.size)
    for position in range(group.size):
        warm_members(lane, group.pool, member_at(group, position), group.size - position)
        if _is_available(lane, group.pool, member_at(group, position)):
            swap_words(
                Words(member_at(group, kept)), Words(member_at(group, position)), member_words(group.pool)
            )
            kept += 1
    is_in_lottery = lane.offers == lane.lottery.drafts  # before one, what a member lacks will not come back
    if kept < group.size and is_thinned(lane.engine.mode) and is_in_lottery:
        push(lane, lane.lottery.thinned, group.address)
    resize_group(group, kept)
    group.misses = 0


@compiled
def reopen_groups(lane: Lane) -> None:
    """Bring back those members, as what they lacked has been given back."""
    thinned = lane.lottery.thinned
    for number in range(length_of(thinned)):
        group = Group(thinned.start[number])
        words, size = member_words(group.pool), 0
        for offset in range(0, length_of(group.members), words):
            if is_current(lane, group.pool, Member(group.members.start + offset)):
                copy_words(Words(member_at(group, size)), group.members.start + offset, words)
                size += 1
        resize_group(group, size)
        cut_to(group.members, size * words)
        sort_records(lane, group.members.start, group.members.end, words)
    clear(lane, thinned)


@operation
def pool_of_bag(lane: Lane, source: Source, bag: Bag) -> Pool:
    return ready_pool(lane, source, bag.kind, Kind(0), bag) if bag and bag.live else Pool(0)


@operation
def pool_of_tissue(lane: Lane, source: Source, kind: Kind, label: Kind) -> Pool:
    return ready_pool(lane, source, kind, label, Bag(0))


@operation
def group_of(lane: Lane, pool: Pool, code: int) -> Group:
    group = Group(look_up(pool.groups, code) if pool else 0)
    lane.sampling.search.group = group
    if group and group.round != lane.sampling.round:
        group.round = lane.sampling.round
        if 4 * group.misses >= group.size:
            _tidy(lane, group)
    return group


@compiled
def _count_older(group: Group, stamp: int) -> int:
    low, high = 0, group.size if member_at(group, 0).stamp < stamp else 0
    while low < high:
        middle = (low + high) >> 1
        if member_at(group, middle).stamp < stamp:
            low = middle + 1
        else:
            high = middle
    return low


@operation
def members_before(group: Group, stamp: int) -> int:
    if not group:
        return 0
    if group.size == 0 or likely(member_at(group, group.size - 1).stamp < stamp):
        return group.size
    return _count_older(group, stamp)


@operation
def widest_group(pool: Pool) -> int:
    return pool.widest if pool else 0


@operation
def field_bound(pool: Pool, position: int, upper: int) -> int:
    return pool.bounds[2 * position + upper] if pool else 0


@operation
def first_pick(lane: Lane, choices: int) -> int:
    """Picks count from 1."""
    sampling = lane.sampling
    if sampling.way != Way.DRAW or choices <= 1:
        return min(choices, 1)
    sampling.reach *= choices
    return below(sampling.search.random, choices) + 1


@operation
def next_pick(lane: Lane, pick: int, choices: int) -> int:
    way = lane.sampling.way
    if pick == choices or not (way == Way.LIST or (way == Way.PROBE and not lane.sampling.has_found)):
        return 0
    spend(lane, 2)
    return pick + 1


@operation
def picked_member(lane: Lane, group: Group, pick: int) -> Member:
    member = member_at(group, pick - 1)
    if likely(_is_available(lane, group.pool, member)):
        return member
    group.misses += 1
    return Member(0)


@operation
def note_home_member(lane: Lane, group: Group, member: Member) -> None:
    lane.sampling.home_pool, lane.sampling.home_row = group.pool, member.row


@operation
def member_cell(member: Member) -> Cell:
    return member.cell


@operation
def member_field(member: Member, position: int) -> int:
    return member.fields[position]


@operation
def member_row(member: Member) -> Row:
    return member.row


@operation
def stands_for_its_like(lane: Lane, bag: Bag, row: Row, mask: int, sampled: int) -> bool:
    """Of rows that differ only outside the mask, one counts. A draw takes any, with a share of the chance."""
    copy_fields(lane.key, bag, row)
    if sampled and lane.sampling.way == Way.DRAW:
        lane.sampling.share /= count_keyed(lane, bag, mask, bag.live)
        return True
    first = first_row(lane, bag, mask, bag.kind.arity)
    while not has_key(fields_of(lane, bag, first), mask, lane.key):
        first = next_row(lane, bag, first, mask, bag.kind.arity)
    return first == row


@operation
def is_listing(lane: Lane) -> bool:
    return lane.sampling.way == Way.LIST


@operation
def goes_on(lane: Lane, choices: int) -> bool:
    """A measure does for as long as there is only one way."""
    return lane.sampling.way != Way.MEASURE or choices <= 1


@operation
def note_home(lane: Lane, home: Cell) -> None:
    if lane.sampling.way == Way.MEASURE:
        lane.sampling.search.home = home


@operation
def allow_for(lane: Lane, choices: int) -> None:
    """Poison is a bound that could not be found."""
    bound = as_float(choices)
    if lane.sampling.reach > 0.0:
        lane.sampling.reach = (
            0.0 if bound <= 0.0 else lane.sampling.reach * (bound if bound == bound else math.inf)
        )


@operation
def end_measure(lane: Lane, lightest: int, heaviest: int) -> None:
    """A weight that is not valid counts as 1."""
    search, weight = lane.sampling.search, as_float(heaviest)
    if not as_float(lightest) > 0.0:
        weight = max(weight, 1.0) if weight == weight else weight
    search.candidates = lane.sampling.reach
    search.rate = search.candidates * weight if weight == weight else math.inf
    if search.candidates == 0.0:
        search.rate = 0.0


@operation
def is_accepted(lane: Lane, weight: int) -> bool:
    """For a complete candidate."""
    sampling = lane.sampling
    if sampling.way == Way.MEASURE:
        end_measure(lane, weight, weight)
        return False
    rate = sampling.reach * sampling.share * as_float(weight)
    return sampling.way != Way.DRAW or uniform(sampling.search.random) * sampling.search.rate < rate


@operation
def note_found(lane: Lane) -> None:
    lane.sampling.has_found = 1
