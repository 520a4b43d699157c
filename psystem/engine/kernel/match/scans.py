"""One fresh promoter may let a whole large bag apply. Its plan then goes through the bag a *part* at a time.

Lanes share the parts. Together they find what one run of the plan would, so nothing else depends on this.
"""

from psystem.engine.kernel.layout import Bag, Engine, Lane, Row, Scan
from psystem.engine.kernel.support.buffers import extend
from psystem.engine.kernel.tissue.bags import first_live
from psystem.engine.kernel.tissue.places import row_after, row_at
from psystem.engine.native.machine import atomic_add, inlined, operation
from psystem.engine.native.pointers import size_of


@inlined
def _is_long(engine: Engine, bag: Bag) -> bool:
    """Over 2,048 rows, unless a test lowers `most_to_list`, which is also the size of a part."""
    return 8 * bag.live > engine.most_to_list * engine.most_to_list and engine.parts_abandoned != engine.clock


@operation
def first_row_of_part(lane: Lane, bag: Bag, arity: int) -> Row:
    """Outside any part it gives the bag's first row, or else puts a long scan off and gives none."""
    if not lane.part_end and _is_long(lane.engine, bag):
        scan = Scan(extend(lane, lane.scans, size_of(Scan)))
        scan.trigger, scan.bag, scan.row = lane.trigger, lane.bag, lane.row
        scan.size, scan.taken[0] = bag.size, 0
        return Row(0)
    return first_live(bag, row_at(bag, lane.part_start, arity), lane.part_end or bag.size, arity)


@operation
def next_row_of_part(lane: Lane, bag: Bag, row: Row, arity: int) -> Row:
    return first_live(bag, row_after(bag, row, arity), lane.part_end or bag.size, arity)


@operation
def leave_scan(lane: Lane) -> bool:
    """For another plan. From within a part that cannot be done, so all parts are abandoned."""
    if lane.part_end:
        lane.engine.parts_abandoned = lane.engine.clock
    return not lane.part_end


@inlined
def take_part(lane: Lane, engine: Engine, scan: Scan) -> bool:
    """False, and outside any part, once there is none left."""
    start = atomic_add(scan.taken, engine.most_to_list)
    is_left = start < scan.size and engine.parts_abandoned != engine.clock
    lane.part_start, lane.part_end = (
        (start, min(start + engine.most_to_list, scan.size)) if is_left else (0, 0)
    )
    return is_left
