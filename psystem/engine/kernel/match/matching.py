"""The first stage of a step: run the plans of all the fresh rows."""

from psystem.engine.kernel.choose.champions import forget_champion
from psystem.engine.kernel.choose.pairing import match_postponed
from psystem.engine.kernel.choose.priorities import note_ranks
from psystem.engine.kernel.choose.rivals import claim_rows
from psystem.engine.kernel.choose.sampling import (
    is_worth_listing,
    run_search,
    start_round,
    warm_anchors,
)
from psystem.engine.kernel.codes import Way
from psystem.engine.kernel.layout import Engine, Fresh, Lane, Queue, Scan, Search
from psystem.engine.kernel.match.scans import leave_scan, take_part
from psystem.engine.kernel.match.triggers import match_anchor, run_triggers
from psystem.engine.kernel.match.warming import warm_fresh_rows
from psystem.engine.kernel.match.warming_rules import warm_triggers
from psystem.engine.kernel.support.buffers import (
    AHEAD,
    batch_at,
    batch_count,
    cut_to,
    first_batch,
    has_many_rules,
    is_worth_warming,
    length_of,
    next_batch,
    seal,
)
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import BATCH, NEARLY_FULL
from psystem.engine.kernel.tissue.places import row_at
from psystem.engine.kernel.tissue.stamps import is_listed_again
from psystem.engine.native.machine import atomic_add, compiled, inlined, likely
from psystem.engine.native.pointers import Words, each

CHUNKS = 4  # of a batch of fresh rows: what a lane takes at a time
CHUNK = BATCH // CHUNKS


@inlined
def _claim_new(lane: Lane, engine: Engine) -> None:
    """Now, while the rows are in the cache; unless priorities have yet to tell which count."""
    batch = lane.instances.open
    if not engine.claims_wait:
        claim_rows(lane, batch.start + lane.claimed_words, batch.end)
    elif engine.has_strong_priority:
        note_ranks(lane, batch.start + lane.claimed_words, batch.end)
    lane.claimed_words = length_of(batch)


@compiled
def _end_batch(lane: Lane, engine: Engine) -> None:
    _claim_new(lane, engine)
    seal(lane, lane.instances, 0)
    lane.claimed_words = 0


@compiled
def _match_rows(lane: Lane, fresh: Fresh, end: Fresh) -> None:
    if is_worth_warming(lane, Words(fresh), Words(end)):
        warm_fresh_rows(fresh, end, lane.engine)
        if has_many_rules(lane.engine):
            warm_triggers(lane, fresh, end)
    spend(lane, end - fresh)
    while fresh < end:
        bag = fresh.bag
        if likely(not is_listed_again(fresh)):
            forget_champion(lane)
            run_triggers(lane, bag.kind.fresh, bag.cell, bag, row_at(bag, fresh.position, bag.kind.arity))
            if not likely(length_of(lane.offers) < NEARLY_FULL):
                _end_batch(lane, lane.engine)
        fresh += 1


@inlined
def _match_queue(lane: Lane, queue: Queue) -> None:
    batch = first_batch(queue)
    while batch:
        start = batch.start
        while start < batch.end:
            _match_rows(lane, Fresh(start), Fresh(start + min(CHUNK, batch.end - start)))
            start += CHUNK
        batch = next_batch(queue, batch)


@compiled
def _match_chunks(lane: Lane, holder: Lane) -> None:
    chunk = atomic_add(holder.next_chunk, 1)
    while chunk < CHUNKS * batch_count(holder.fresh):
        batch = batch_at(holder.fresh, chunk // CHUNKS)
        start = batch.start + min(chunk % CHUNKS * CHUNK, length_of(batch))
        _match_rows(lane, Fresh(start), Fresh(start + min(CHUNK, batch.end - start)))
        chunk = atomic_add(holder.next_chunk, 1)


@inlined
def start_matching(lane: Lane) -> None:
    lane.claimed_words = lane.instance_count = lane.has_rivals = lane.has_lower = 0
    cut_to(lane.higher, 0)


@inlined
def match_rows_of(lane: Lane, engine: Engine, holders: int, is_shared: int) -> None:
    """A lane starts with the rows that it delivered itself, and then helps the others."""
    start_matching(lane)
    for offset in range(holders):
        if is_shared:
            _match_chunks(lane, engine.lanes + (lane.number + offset) % holders)
        else:
            _match_queue(lane, (engine.lanes + offset).fresh)
    _claim_new(lane, engine)


@compiled
def match_fresh_rows(lane: Lane, engine: Engine) -> None:
    if not lane.instances.open.start:  # or it would grow by many small copies
        seal(lane, lane.instances, 0)
    match_rows_of(lane, engine, engine.fresh_lanes, engine.is_shared)


@compiled
def match_scans(lane: Lane, engine: Engine) -> None:
    for number in range(engine.matching_lanes):
        for scan in each(Scan, (engine.lanes + number).scans):
            while take_part(lane, engine, scan):
                if match_anchor(lane, scan.trigger, scan.bag.cell, scan.bag, scan.row):
                    leave_scan(lane)
                if length_of(lane.offers) >= NEARLY_FULL:
                    _end_batch(lane, engine)
    _claim_new(lane, engine)


@compiled
def match_rest(lane: Lane, engine: Engine) -> None:
    """The rows that were put off in vain."""
    match_postponed(lane, engine)
    _claim_new(lane, engine)


@compiled
def screen_searches(lane: Lane, engine: Engine) -> None:
    """One that crosses cells ties the whole step together, so drop the empty ones and list the small."""
    start_round(lane)
    for number in range(engine.matching_lanes):
        searches = (lane + number).searches
        for search in each(Search, searches):
            rule = search.trigger.rule
            if search + 2 * AHEAD < Search(searches.end):
                warm_anchors(search + 2 * AHEAD, search + AHEAD)
            if not search.home:
                run_search(lane, search, Way.MEASURE)
                is_ranked = engine.has_strong_priority and (rule.outranks or rule.higher_count)
                if search.rate > 0.0 and (is_worth_listing(lane, search) or (is_ranked and not search.home)):
                    run_search(lane, search, Way.LIST)
                    search.rate = 0.0
                search.is_dropped = search.rate == 0.0
                if length_of(lane.offers) >= NEARLY_FULL:
                    _end_batch(lane, engine)
    _claim_new(lane, engine)
