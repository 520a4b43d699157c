"""How many lanes a stage is worth, and which lane owns which cells while a step is applied.

Cells are shared out in *districts*. A lane does all for one of them while it is in the cache.
"""

from psystem.engine.kernel.codes import Request
from psystem.engine.kernel.layout import MOST_DISTRICTS, Engine, Mailbox, Tally
from psystem.engine.kernel.support.buffers import (
    batch_at,
    batch_count,
    clear,
    clear_queue,
    enqueue,
    extend,
    length_of,
)
from psystem.engine.kernel.support.faults import ask_host
from psystem.engine.kernel.support.memory import allocate_zeros, copy_words, free
from psystem.engine.native.machine import bit_length, compiled, inlined, likely
from psystem.engine.native.pointers import WORD_BYTES, Words, size_of

RUNS_FOR_DISTRICT = 4  # of neighbouring cells
INSTANCES_FOR_DISTRICT = 512  # whose rows stay in the cache
ITEMS_BETWEEN_REVIEWS = 100_000


@compiled
def open_lane(engine: Engine, number: int) -> None:
    lane = engine.lanes + number
    lane.engine, lane.number, lane.offers, lane.sampling.round = engine, number, lane.instances.open, number
    lane.registers = lane.plan_registers
    lane.key = allocate_zeros(lane, 2 * engine.longest_key + 16) + 8  # away from other lanes' words
    lane.row_fields = lane.key + engine.longest_key
    lane.tallies = Tally(allocate_zeros(lane, engine.rule_count * size_of(Tally)))
    lane.mailboxes = Mailbox(allocate_zeros(lane, engine.mailbox_count * size_of(Mailbox)))
    engine.open_lanes = number + 1


@inlined
def is_too_few_to_share(engine: Engine, items: int) -> bool:
    return likely(items < 2 * engine.parallel_from)


@inlined
def lanes_for(engine: Engine, items: int) -> int:
    if is_too_few_to_share(engine, items) or engine.recording:
        return 1
    engine.items, engine.items_to_review = items, engine.items_to_review - items
    if engine.items_to_review < 0 and engine.lane_count > 1:
        engine.usable_lanes = ask_host(engine.lanes, Request.COUNT_CORES, engine.time_stalled)
        engine.items_to_review, engine.time_stalled = ITEMS_BETWEEN_REVIEWS, 0
    lanes = min(items // engine.parallel_from, engine.usable_lanes)
    while engine.open_lanes < lanes:
        open_lane(engine, engine.open_lanes)
    return lanes


@compiled
def _gather_in_first_lane(engine: Engine) -> None:
    """Only one lane may keep the journal, but this step was selected before one was asked for."""
    first = engine.lanes
    for number in range(1, engine.matching_lanes):
        lane = first + number
        for position in range(batch_count(lane.instances)):
            batch = batch_at(lane.instances, position)
            copy_words(enqueue(first, first.instances, length_of(batch)), batch.start, length_of(batch))
        copy_words(
            extend(first, first.searches, length_of(lane.searches)),
            lane.searches.start,
            length_of(lane.searches),
        )
        clear_queue(lane, lane.instances)
        clear(lane, lane.searches)
    engine.matching_lanes = 1


@compiled
def _add_mailboxes(engine: Engine) -> None:
    for number in range(engine.open_lanes):
        lane = engine.lanes + number
        mailboxes = allocate_zeros(lane, MOST_DISTRICTS * size_of(Mailbox))
        copy_words(mailboxes, Words(lane.mailboxes), engine.mailbox_count * size_of(Mailbox))
        free(lane, Words(lane.mailboxes))
        lane.mailboxes = Mailbox(mailboxes)
    engine.mailbox_count = MOST_DISTRICTS


@compiled
def draw_districts(engine: Engine) -> None:
    """Cells that are neighbours in memory mostly go together. A journal needs its applications in order."""
    owners = lanes_for(engine, engine.instances)
    if engine.recording and engine.matching_lanes > 1:
        _gather_in_first_lane(engine)
    for_owner = min(engine.instances // INSTANCES_FOR_DISTRICT, engine.cells, MOST_DISTRICTS) // owners
    districts = 1 if engine.recording else owners << bit_length(for_owner >> 1)
    if districts > engine.mailbox_count:
        _add_mailboxes(engine)
    run = max(engine.cells // (RUNS_FOR_DISTRICT * districts), 1) * engine.cell_words * WORD_BYTES
    engine.district_shift = bit_length(run) - 1
    for slot in range(MOST_DISTRICTS if districts != engine.districts else 0):
        engine.district_of[slot] = slot % districts
    engine.owners, engine.districts = owners, districts
