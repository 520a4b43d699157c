"""How many lanes a stage is worth, and which lane owns which cells while a step is applied."""

from psystem.engine.kernel.layout import OWNER_SLOTS, Engine, Mailbox, Tally
from psystem.engine.kernel.support.buffers import (
    batch_at,
    batch_count,
    clear,
    clear_queue,
    enqueue,
    extend,
    length_of,
)
from psystem.engine.kernel.support.memory import allocate_zeros, copy_words
from psystem.engine.native.machine import bit_length, compiled, inlined, likely
from psystem.engine.native.pointers import WORD_BYTES, size_of

RUNS_FOR_OWNER = 8  # of neighbouring cells


@compiled
def open_lane(engine: Engine, number: int) -> None:
    lane = engine.lanes + number
    lane.engine, lane.number, lane.offers, lane.sampling.round = engine, number, lane.instances.open, number
    lane.registers = lane.plan_registers
    lane.key = allocate_zeros(lane, engine.longest_key + 16) + 8  # away from other lanes' words
    lane.tallies = Tally(allocate_zeros(lane, engine.rule_count * size_of(Tally)))
    lane.mailboxes = Mailbox(allocate_zeros(lane, engine.lane_count * size_of(Mailbox)))
    engine.open_lanes = number + 1


@inlined
def lanes_for(engine: Engine, items: int) -> int:
    if likely(items < 2 * engine.parallel_from) or engine.recording:
        return 1
    engine.items, engine.solo_items = items, max(engine.solo_items - items, 0)
    if engine.solo_items:
        return 1
    lanes = min(items // engine.parallel_from, engine.lane_count)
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


@inlined
def assign_owners(engine: Engine) -> None:
    """Cells that are neighbours in memory mostly go together."""
    owners = lanes_for(engine, engine.instances)
    if engine.recording and engine.matching_lanes > 1:
        _gather_in_first_lane(engine)
    if owners > 1:
        run = max(engine.cells // (RUNS_FOR_OWNER * owners), 1) * engine.cell_words * WORD_BYTES
        engine.owner_shift = bit_length(run) - 1
        for slot in range(OWNER_SLOTS if owners != engine.owners else 0):
            engine.owner_of[slot] = slot % owners
    engine.owners = owners
