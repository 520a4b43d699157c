"""Count applications, reads, writes, steps and depth. Each lane keeps its own totals."""

from psystem.engine.kernel.layout import Counts, Engine, Instance, Lane, Phase, Rule, Total
from psystem.engine.kernel.match.searching import plus
from psystem.engine.kernel.support.buffers import AHEAD, cut_to, extend, length_of, warm_record
from psystem.engine.kernel.support.tables import add_to_total
from psystem.engine.native.machine import (
    bit_length,
    high_product,
    inlined,
    likely,
    low_product,
    operation,
    unsigned_less,
)
from psystem.engine.native.pointers import Words


@inlined
def warm_tally(lane: Lane, rule: Rule) -> None:
    warm_record(Words(lane.tallies + rule.number))


@inlined
def count_application(lane: Lane, instance: Instance) -> None:
    tally = lane.tallies + instance.rule.number
    if tally.last_step != lane.engine.step + 1:
        tally.last_step = lane.engine.step + 1
        extend(lane, lane.applied_rules, 1)[0] = instance.rule.address
    add_to_total(tally.pending.applications, instance.times, 0)


@operation
def count_size(lane: Lane, reads: int, writes: int) -> None:
    """The reads and writes that vary between the running rule's applications."""
    counts, times = (lane.tallies + lane.rule.number).pending, lane.instance.times
    add_to_total(counts.reads, low_product(reads, times), high_product(reads, times))
    add_to_total(counts.writes, low_product(writes, times), high_product(writes, times))
    counts.max_reads, counts.max_writes = max(counts.max_reads, reads), max(counts.max_writes, writes)


@inlined
def _move_total(total: Total, part: Total) -> None:
    add_to_total(total, part.low, part.high)
    part.low = part.high = 0


@inlined
def _close_tally(rule: Rule, total: Counts, pending: Counts) -> int:
    """Gives the most that an application read or wrote in the step."""
    _move_total(total.applications, pending.applications)
    reads, writes = pending.max_reads, pending.max_writes
    if not reads | writes:
        return rule.size
    _move_total(total.reads, pending.reads)
    _move_total(total.writes, pending.writes)
    total.max_reads, total.max_writes = max(total.max_reads, reads), max(total.max_writes, writes)
    pending.max_reads = pending.max_writes = 0
    return max(plus(rule.reads, reads), plus(rule.writes, writes))


@inlined
def count_objects(lane: Lane, change: int) -> None:
    add_to_total(lane.objects, change, change >> 63)


@inlined
def _charge(phase: Phase, step: int, depth: int) -> None:
    if phase.last_step != step:
        phase.first_step = phase.first_step or step
        phase.last_step, phase.last_depth = step, 0
        phase.steps += 1
    if depth > phase.last_depth:
        phase.depth += depth - phase.last_depth
        phase.last_depth = depth


@inlined
def add_up_lane(engine: Engine, lane: Lane) -> None:
    """After a step."""
    for number in range(length_of(lane.applied_rules)):
        rule = Rule(lane.applied_rules.start[number])
        if not likely(number + 4 * AHEAD >= length_of(lane.applied_rules)):
            warm_record(Words(lane.applied_rules.start[number + 4 * AHEAD]))
            warm_tally(lane, Rule(lane.applied_rules.start[number + 2 * AHEAD]))
        tally = lane.tallies + rule.number
        depth = bit_length(max(_close_tally(rule, tally.total, tally.pending), 2) - 1)
        rule.steps += rule.last_step != engine.step
        rule.last_step = engine.step
        _charge(rule.phase, engine.step, depth)
        _charge(engine.all_phases, engine.step, depth)
    cut_to(lane.applied_rules, 0)
    _move_total(engine.objects, lane.objects)
    engine.rows += lane.rows
    engine.taken_rows += lane.taken_rows
    engine.new_vectors += lane.new_vectors
    lane.rows = lane.taken_rows = lane.new_vectors = 0


@inlined
def note_peaks(engine: Engine) -> None:
    now, peak = engine.objects, engine.peak_objects
    engine.peak_cells = max(engine.peak_cells, engine.cells)
    if now.high + unsigned_less(peak.low, now.low) > peak.high:
        peak.low, peak.high = now.low, now.high
