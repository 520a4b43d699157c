"""How the kernel stops: it leaves a Fault in its lane, and `engine/faults.py` puts that into words."""

from psystem.engine.kernel.codes import POISON_TAG, Fault, Stop
from psystem.engine.kernel.layout import Lane
from psystem.engine.native.machine import acquire, atomic_add, call_c, compiled, likely, operation, unwind

MOST_FUEL = 1 << 16


@operation
def fail(lane: Lane, fault: int, detail: int) -> None:
    """For a fault in a rule, the detail is the site that has it, or 0."""
    lane.fault = fault
    lane.fault_detail = detail
    unwind()


@operation
def poison(fault: int, site: int) -> int:
    """The value of a failed expression. It stops the run only when it is needed."""
    return POISON_TAG + 256 * site + fault


@compiled
def fail_on(lane: Lane, value: int, fault: int, site: int) -> None:
    """Report a value that cannot be used: what poisoned it, or else this fault."""
    if value >= POISON_TAG:
        fail(lane, value & 255, (value - POISON_TAG) >> 8)
    fail(lane, fault, site)


@compiled
def ask_host(lane: Lane, request: int, argument: int) -> int:
    answer = call_c(lane.engine.host, request, lane.address, argument)
    if answer < 0:
        fail(lane, Fault.IN_PYTHON, 0)
    return answer


@compiled
def _refuel(lane: Lane) -> None:
    engine = lane.engine
    if acquire(engine.stop) == Stop.NOW or acquire(engine.failed):
        fail(lane, Fault.ABANDONED, 0)
    limit = engine.max_work + engine.work_for_row * engine.rows
    fuel = min(MOST_FUEL, limit >> 4)
    spent = fuel - lane.fuel
    lane.fuel = fuel
    if atomic_add(engine.work, spent) + spent > limit:
        fail(lane, Fault.TOO_MUCH_WORK, limit)


@operation
def spend(lane: Lane, work: int) -> None:
    """Count towards the limit on a step's work. It is also where Ctrl-C is heard."""
    lane.fuel -= work
    if not likely(lane.fuel >= 0):
        _refuel(lane)
