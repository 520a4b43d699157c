"""Run a stage of a step on several lanes at once.

Lanes are claimed, not assigned, so a thread that is asleep or off its core holds up no stage.
"""

from psystem.engine.kernel.codes import Fault, Request
from psystem.engine.kernel.layout import Counter, Engine, Lane
from psystem.engine.kernel.support.faults import ask_host, fail
from psystem.engine.native.machine import (
    acquire,
    atomic_add,
    atomic_swap,
    attempt,
    compiled,
    inlined,
    publish,
    relax,
    unwind,
)

SPINS_BEFORE_YIELDING = 1 << 11
SPINS_BEFORE_SLEEPING = 1 << 15  # about a millisecond
# A stage that keeps its leader waiting so many nanoseconds has probably lost a core to another process.
PATIENCE, PATIENCE_FOR_ITEM = 1_000_000, 1000


@inlined
def _wait_a_little(lane: Lane, spins: int) -> int:
    """Now and then it lets other threads have the core, and then gives the time in nanoseconds."""
    relax()
    return ask_host(lane, Request.YIELD, 0) if spins % SPINS_BEFORE_YIELDING == 0 else 0


@compiled
def lock(lane: Lane, word: Counter) -> None:
    spins = 0
    while acquire(word) or atomic_swap(word, 1):
        if acquire(lane.engine.failed):  # its holder may never come back
            fail(lane, Fault.ABANDONED, 0)
        spins += 1
        _wait_a_little(lane, spins)


@inlined
def unlock(word: Counter) -> None:
    publish(word, 0)


@compiled
def _work_on_lanes(engine: Engine, first: int) -> None:
    for offset in range(engine.lane_count):
        lane = engine.lanes + (first + offset) % engine.lane_count
        if acquire(lane.pending) and atomic_swap(lane.pending, 0):
            if not attempt(engine.stage, lane, engine):
                publish(engine.failed, 1)
            atomic_add(engine.finished, 1)


@compiled
def _share_stage(engine: Engine, stage: int, lanes: int) -> None:
    engine.stage, engine.is_shared, compilations = stage, 1, engine.compilations
    publish(engine.finished, 0)
    for number in range(lanes):
        publish((engine.lanes + number).pending, 1)
    atomic_add(engine.round, 1)
    if acquire(engine.awake) < lanes - 1:
        ask_host(engine.lanes, Request.WAKE_THREADS, lanes - 1)
    _work_on_lanes(engine, 0)
    spins = first_time = time = 0
    while acquire(engine.finished) < lanes:
        spins += 1
        time = _wait_a_little(engine.lanes, spins) or time
        first_time = first_time or time
    if (
        time - first_time > PATIENCE + PATIENCE_FOR_ITEM * engine.items
        and compilations == engine.compilations
    ):
        engine.time_stalled += time - first_time
    engine.is_shared = 0
    if acquire(engine.failed):
        unwind()


@inlined
def run_stage(engine: Engine, stage: int, lanes: int) -> None:
    """Call the function at that address with each of the first so many lanes, and with the engine."""
    if lanes > 1:
        _share_stage(engine, stage, lanes)
    elif not attempt(stage, engine.lanes, engine):
        unwind()


@compiled
def help_out(engine: Engine, thread: int) -> None:
    """What the other threads run. It returns when there has been nothing to do for a while."""
    seen, spins = -1, 0
    atomic_add(engine.awake, 1)
    while spins < SPINS_BEFORE_SLEEPING and not acquire(engine.dismissed) and thread < engine.usable_lanes:
        spins += 1
        relax()
        if acquire(engine.round) != seen:
            seen, spins = acquire(engine.round), 0
            _work_on_lanes(engine, thread)
    atomic_add(engine.awake, -1)
