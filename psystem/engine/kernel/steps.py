"""A step: match, choose, apply.

The kernel always selects the next step before it returns, which is how it knows that a run has halted.
"""

from psystem.engine.kernel.apply.costs import add_up_lane, note_peaks
from psystem.engine.kernel.apply.delivery import read_mail, read_mail_of
from psystem.engine.kernel.apply.effects import post_effects
from psystem.engine.kernel.apply.fates import meet_fates, prepare_fates
from psystem.engine.kernel.choose.pairing import find_disturbed, forget_pairings, gather_pairings, pair_off
from psystem.engine.kernel.choose.priorities import hold_outranked, note_higher_instances, release_unblocked
from psystem.engine.kernel.choose.rivals import claim_all_rows, drop_all_claims, mark_searches, settle_rivals
from psystem.engine.kernel.choose.sampling import is_thinned
from psystem.engine.kernel.choose.sequential import add_to_agenda, draw_one, release_unblocked_anchors
from psystem.engine.kernel.codes import Mode, Request, Stop
from psystem.engine.kernel.lanes import draw_districts, is_too_few_to_share, lanes_for
from psystem.engine.kernel.layout import Engine, Fresh, Lane, Scan
from psystem.engine.kernel.match.homing import anchor_at_homes
from psystem.engine.kernel.match.matching import (
    match_fresh_rows,
    match_rest,
    match_rows_of,
    match_scans,
    screen_searches,
    start_matching,
)
from psystem.engine.kernel.match.triggers import follow_changes
from psystem.engine.kernel.match.waiting import file_parkings, forget_stale_anchors
from psystem.engine.kernel.support.buffers import (
    clear,
    clear_queue,
    is_empty,
    length_of,
    words_in,
)
from psystem.engine.kernel.support.faults import ask_host
from psystem.engine.kernel.support.memory import give_back_memory
from psystem.engine.kernel.support.threads import run_stage
from psystem.engine.kernel.tissue.garbage import collect_vectors
from psystem.engine.native.machine import acquire, address_of, compiled, inlined, likely, quotient
from psystem.engine.native.pointers import each, size_of

FULL_JOURNAL = 2_000_000  # words
STEPS_BETWEEN_GIVING_BACK = 256


@compiled
def _look_for_searches(engine: Engine) -> None:
    engine.has_searches = 0
    for number in range(engine.matching_lanes):
        engine.has_searches |= not is_empty((engine.lanes + number).searches)


@compiled
def _share_matching(engine: Engine) -> None:
    words = 0
    for number in range(engine.fresh_lanes):
        words += words_in((engine.lanes + number).fresh)
        (engine.lanes + number).next_chunk.value = 0
    engine.matching_lanes = lanes_for(engine, words // size_of(Fresh))
    run_stage(engine, address_of(match_fresh_rows), engine.matching_lanes)


@inlined
def _match(engine: Engine, is_small: bool) -> None:
    engine.claims_wait = engine.has_strong_priority | engine.has_ranked_crossing
    if is_small:
        engine.matching_lanes = 1
        match_rows_of(engine.lanes, engine, 1, 0)
    else:
        _share_matching(engine)
    engine.is_new = 0


@compiled
def _forget_matches(engine: Engine) -> None:
    for number in range(engine.matching_lanes):
        lane = engine.lanes + number
        clear_queue(lane, lane.instances)
        clear(lane, lane.searches)
        clear(lane, lane.parkings)
    forget_pairings(engine)


@compiled
def _finish_scans(engine: Engine) -> None:
    first, rows = engine.lanes, 0
    for number in range(engine.matching_lanes):
        for scan in each(Scan, (first + number).scans):
            rows += scan.size
    if not rows:
        return
    for number in range(engine.matching_lanes, lanes_for(engine, rows)):
        start_matching(first + number)
        engine.matching_lanes += 1
    run_stage(engine, address_of(match_scans), engine.matching_lanes)
    for number in range(engine.matching_lanes):
        clear(first, (first + number).scans)
    if engine.parts_abandoned == engine.clock:  # what the parts found is void
        for number in range(engine.matching_lanes):
            drop_all_claims(first + number)
        _forget_matches(engine)
        _match(engine, False)


@compiled
def _finish_matching(engine: Engine) -> None:
    _finish_scans(engine)
    has_postponed = False
    for number in range(engine.matching_lanes):
        has_postponed |= not is_empty((engine.lanes + number).postponed)
    if has_postponed:
        gather_pairings(engine)
        run_stage(engine, address_of(match_rest), engine.matching_lanes)
    _look_for_searches(engine)


@compiled
def _follow_all_changes(engine: Engine) -> None:
    for number in range(engine.fresh_lanes - 1, -1, -1):
        follow_changes(engine.lanes, engine.lanes + number)


@inlined
def _clear_fresh(engine: Engine) -> None:
    for number in range(engine.fresh_lanes):
        clear_queue(engine.lanes + number, (engine.lanes + number).fresh)
    engine.fresh_lanes = 1


@compiled
def _match_again(engine: Engine) -> None:
    """More rows have been stamped, so other anchors may find what was found."""
    _forget_matches(engine)
    _follow_all_changes(engine)
    _match(engine, False)
    _finish_matching(engine)


@compiled
def _screen(engine: Engine) -> None:
    if engine.has_ranked_crossing and anchor_at_homes(engine.lanes, engine):
        _match_again(engine)
    screen_searches(engine.lanes, engine)


@compiled
def _rank(engine: Engine) -> None:
    """Hold off what strong priority outranks, and release what it no longer does. The rest claim rows."""
    if engine.has_strong_priority:
        note_higher_instances(engine)
        while release_unblocked(engine):
            _match_again(engine)
            if engine.has_searches:
                _screen(engine)
            note_higher_instances(engine)
        hold_outranked(engine)
    engine.claims_wait = 0
    run_stage(engine, address_of(claim_all_rows), engine.matching_lanes)


@compiled
def _choose(engine: Engine) -> None:
    first = engine.lanes
    _finish_matching(engine)
    if engine.has_searches:
        _screen(engine)
    if engine.claims_wait:
        _rank(engine)
    engine.is_entangled = has_rivals = int(is_thinned(engine.mode))
    if engine.has_searches:
        run_stage(engine, address_of(mark_searches), engine.matching_lanes)
    if not is_empty(engine.pairings) and find_disturbed(engine):
        run_stage(engine, address_of(match_rest), engine.matching_lanes)
        _look_for_searches(engine)
        run_stage(engine, address_of(mark_searches), engine.matching_lanes)
    for number in range(engine.matching_lanes):
        has_rivals |= (first + number).has_rivals
    if has_rivals:
        settle_rivals(engine)
    if not is_empty(engine.pairings):
        pair_off(engine)


@compiled
def _select_one(engine: Engine) -> None:
    lane, has_fresh = engine.lanes, True
    while has_fresh:
        _match(engine, True)
        _clear_fresh(engine)
        add_to_agenda(lane, engine)
        engine.clock += 1  # what is released from here on is newer than all that is on the agenda
        has_fresh = engine.has_strong_priority != 0 and release_unblocked_anchors(lane, engine)
        _follow_all_changes(engine)
    draw_one(lane, engine)


@inlined
def _keep_house(engine: Engine) -> None:
    lane = engine.lanes
    engine.earlier_work += engine.work.value
    engine.work.value = 0
    if engine.has_turned_wild:
        engine.has_turned_wild = 0
        ask_host(lane, Request.REWRITE_PLANS, 0)
    if engine.fresh_lanes > 1 or not is_empty(lane.changes):
        _follow_all_changes(engine)
    if engine.anchor_allowance + engine.rows < 0:
        forget_stale_anchors(lane)
    if engine.new_vectors > engine.vector_allowance and not engine.journal_words:
        collect_vectors(lane, engine)
    if engine.step % STEPS_BETWEEN_GIVING_BACK == 0:
        give_back_memory(lane)


@compiled
def _end_selection(engine: Engine) -> None:
    first, engine.instances = engine.lanes, 0
    _clear_fresh(engine)
    for number in range(engine.matching_lanes):
        engine.instances += (first + number).instance_count
        if not is_empty((first + number).parkings):
            file_parkings(first, first + number)


@inlined
def _has_no_choice(engine: Engine, lane: Lane) -> bool:
    """After matching on that lane alone: each instance takes all it can, and no anchor waits."""
    has_lists = (
        length_of(lane.searches)
        | length_of(lane.postponed)
        | length_of(lane.scans)
        | length_of(lane.parkings)
    )
    return not (has_lists | lane.has_rivals | engine.claims_wait or is_thinned(engine.mode))


@inlined
def _select(engine: Engine) -> None:
    first = engine.lanes
    _keep_house(engine)
    if not likely(engine.mode != Mode.SEQUENTIAL):
        _select_one(engine)
        _end_selection(engine)
        return
    rows = quotient(words_in(first.fresh), size_of(Fresh))
    is_small = engine.fresh_lanes == 1 and is_too_few_to_share(engine, rows)
    _match(engine, is_small)
    if likely(is_small and _has_no_choice(engine, first)):
        clear_queue(first, first.fresh)
        engine.instances = first.instance_count
    else:
        _choose(engine)
        _end_selection(engine)


@inlined
def _apply(engine: Engine, is_small: bool) -> None:
    """It is inlined twice, so that a small step has no loop over lanes or districts."""
    first, has_fates = engine.lanes, False
    senders, owners = (1, 1) if is_small else (engine.matching_lanes, engine.owners)
    first.serial = 0
    run_stage(engine, address_of(post_effects), senders)
    for number in range(senders):
        has_fates |= not is_empty((first + number).fates)
    if has_fates:
        prepare_fates(first, engine)
    engine.is_selected = engine.is_consistent = 0
    engine.clock += 1
    engine.fresh_lanes = owners
    if is_small:
        read_mail_of(first, engine, 0, senders)
    else:
        run_stage(engine, address_of(read_mail), owners)
    if has_fates:
        meet_fates(first, engine)
    engine.step += 1
    for number in range(max(senders, owners)):
        add_up_lane(engine, first + number)
    note_peaks(engine)
    engine.is_consistent = 1


@compiled
def _apply_large(engine: Engine) -> None:
    draw_districts(engine)
    _apply(engine, False)


@compiled
def advance(engine: Engine, last_step: int) -> None:
    while True:
        if not engine.is_selected:
            _select(engine)
            engine.is_selected, engine.halted = 1, int(engine.instances == 0)
        if engine.halted:
            give_back_memory(engine.lanes)
            return
        if (
            engine.step >= last_step
            or acquire(engine.stop) != Stop.NO
            or engine.journal_words >= FULL_JOURNAL
        ):
            return
        if is_too_few_to_share(engine, engine.instances) and engine.districts * engine.matching_lanes == 1:
            _apply(engine, True)
        else:
            _apply_large(engine)
