"""Count applications, reads, writes, steps and depth. Each lane keeps its own totals."""

from psystem.engine.kernel.codes import UNLIMITED
from psystem.engine.kernel.layout import Engine, Instance, Lane, Phase, Rule
from psystem.engine.kernel.support.buffers import cut_to, extend, length_of
from psystem.engine.kernel.support.tables import add_to_total
from psystem.engine.native.machine import (
    bit_length,
    high_product,
    inlined,
    low_product,
    operation,
    unsigned_less,
)


@inlined
def count_application(lane: Lane, instance: Instance) -> None:
    rule = instance.rule
    tally = lane.tallies + rule.number
    if tally.last_step != lane.engine.step + 1:
        tally.last_step, tally.widest = lane.engine.step + 1, max(rule.reads, rule.writes)
        extend(lane, lane.applied_rules, 1)[0] = rule.address
    add_to_total(tally.applications, instance.times, 0)


@operation
def count_size(lane: Lane, reads: int, writes: int) -> None:
    """The reads and writes that vary between the running rule's applications."""
    rule, times = lane.rule, lane.instance.times
    tally = lane.tallies + rule.number
    add_to_total(tally.reads, low_product(reads, times), high_product(reads, times))
    add_to_total(tally.writes, low_product(writes, times), high_product(writes, times))
    tally.max_reads, tally.max_writes = max(tally.max_reads, reads), max(tally.max_writes, writes)
    reads, writes = min(reads, UNLIMITED - rule.reads), min(writes, UNLIMITED - rule.writes)
    tally.widest = max(tally.widest, max(rule.reads + reads, rule.writes + writes))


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
        depth = bit_length(max((lane.tallies + rule.number).widest, 2) - 1)
        rule.steps += rule.last_step != engine.step
        rule.last_step = engine.step
        _charge(rule.phase, engine.step, depth)
        _charge(engine.all_phases, engine.step, depth)
    cut_to(lane.applied_rules, 0)
    add_to_total(engine.objects, lane.objects.low, lane.objects.high)
    engine.rows += lane.rows
    engine.taken_rows += lane.taken_rows
    engine.new_vectors += lane.new_vectors
    lane.objects.low = lane.objects.high = lane.rows = lane.taken_rows = lane.new_vectors = 0


@inlined
def note_peaks(engine: Engine) -> None:
    now, peak = engine.objects, engine.peak_objects
    engine.peak_cells = max(engine.peak_cells, engine.cells)
    if now.high + unsigned_less(peak.low, now.low) > peak.high:
        peak.low, peak.high = now.low, now.high
