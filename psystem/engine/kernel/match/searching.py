"""The operations with which a plan looks at the configuration."""

from psystem.engine.kernel.codes import UNLIMITED, Fault
from psystem.engine.kernel.layout import Bag, Cell, Kind, Lane, Plan, Row, Table
from psystem.engine.kernel.support.buffers import extend, length_of, scratch
from psystem.engine.kernel.support.faults import poison
from psystem.engine.kernel.support.tables import clear_table, look_up, place
from psystem.engine.kernel.support.threads import lock, unlock
from psystem.engine.kernel.tissue.arithmetic import is_whole
from psystem.engine.kernel.tissue.bags import FEW_ROWS, first_row, has_key, next_row
from psystem.engine.kernel.tissue.indexes import extras_of, lock_of
from psystem.engine.kernel.tissue.places import fields_of, is_spread
from psystem.engine.kernel.tissue.rows import count_of, stamp_of
from psystem.engine.native.machine import as_float, as_word, compiled, likely, operation, unsigned_less

NEVER_CROWDED = 3


@operation
def anchor_cell(lane: Lane) -> Cell:
    return lane.cell


@operation
def anchor_bag(lane: Lane) -> Bag:
    return lane.bag


@operation
def anchor_row(lane: Lane) -> Row:
    return lane.row


@operation
def rule_constant(lane: Lane, number: int) -> int:
    return lane.rule.constants[number]


@operation
def given_field(lane: Lane, position: int) -> int:
    return lane.fields[position]


@operation
def label_field(cell: Cell, position: int) -> int:
    return cell.fields[position]


@operation
def same(left: int, right: int) -> bool:
    return left == right


@operation
def differ_cells(left: Cell, right: Cell) -> bool:
    return left != right


@operation
def same_cells(left: Cell, right: Cell) -> bool:
    return left == right


@operation
def has_label(cell: Cell, label: Kind) -> bool:
    return cell.label == label


@operation
def id_of(cell: Cell) -> int:
    """As a value."""
    return as_word(float(cell.id))


@operation
def address_of_cell(cell: Cell) -> int:
    return cell.address


@operation
def plus_copies(count: int, row: Row) -> int:
    return plus(count, count_of(row))


@compiled
def _add_up(lane: Lane, bag: Bag) -> int:
    copies, row = 0, first_row(lane, bag, 0, bag.kind.arity)
    while row:
        copies, row = plus_copies(copies, row), next_row(lane, bag, row, 0, bag.kind.arity)
    if bag.size > FEW_ROWS and copies < UNLIMITED:
        lock(lane, lock_of(lane, bag))
        extras_of(lane, bag).copies = copies
        unlock(lock_of(lane, bag))
    return copies


@operation
def copies_in(lane: Lane, bag: Bag) -> int:
    """A large bag keeps the sum, and delivery keeps that up."""
    return bag.extras.copies if bag.extras and bag.extras.copies else _add_up(lane, bag)


@operation
def plus(count: int, more: int) -> int:
    return count + min(more, UNLIMITED - count)


@operation
def has_copies(row: Row, amount: int) -> bool:
    return count_of(row) >= amount


@operation
def is_counted(row: Row) -> bool:
    return count_of(row) != UNLIMITED


@operation
def is_older(row: Row, stamp: int) -> bool:
    return stamp_of(row) < stamp


@operation
def no_newer_than(lane: Lane, stamp: int) -> int:
    """The limit for `is_older`, under `sequential`."""
    return UNLIMITED if lane.takes_any_age else stamp + 1


@operation
def may_have_older(bag: Bag, stamp: int) -> bool:
    return bag.oldest < stamp


@operation
def rows_in(bag: Bag) -> int:
    return bag.live if bag else 0


@operation
def is_not_much_larger(size: int, other: int, factor: int) -> bool:
    return size <= FEW_ROWS + factor * other


@operation
def paths_through(lane: Lane, paths: int, choices: int) -> int:
    """So many paths, each with so many choices; or 0 if that is too many to list."""
    most = lane.engine.most_to_list
    if choices > min(NEVER_CROWDED, most) and (choices > most or paths * choices > most):
        return 0
    return min(paths * max(choices, 1), most)


@operation
def with_peers(lane: Lane, paths: int, peers: int) -> int:
    """When so many other anchors will have the same choices."""
    return min(paths * max(peers, 1), lane.engine.most_to_list)


@operation
def are_many(lane: Lane, paths: int) -> bool:
    return paths > NEVER_CROWDED or paths >= lane.engine.most_to_list


@operation
def is_at_least(count: int, least: int) -> bool:
    return count >= least


@compiled
def count_keyed(lane: Lane, bag: Bag, mask: int, enough: int) -> int:
    """The rows with the lane's key, up to `enough`."""
    count, row = 0, first_row(lane, bag, mask, bag.kind.arity)
    while row and count < enough:
        count += has_key(fields_of(lane, bag, row), mask, lane.key)
        row = next_row(lane, bag, row, mask, bag.kind.arity)
    return count


@operation
def paths_through_bag(lane: Lane, paths: int, bag: Bag, mask: int) -> int:
    """The answer must not depend on the bag's form, or threads could change a run."""
    most = lane.engine.most_to_list
    if bag.live == 1:
        return min(paths, most)
    if mask == 0 or paths * bag.live <= most:
        return paths_through(lane, paths, bag.live)
    if mask & 1 and is_spread(bag):
        return paths
    return paths_through(lane, paths, count_keyed(lane, bag, mask, max(most // paths, NEVER_CROWDED) + 1))


@operation
def start_over(lane: Lane, plan: Plan) -> None:
    """What this plan has offered is withdrawn once it returns."""
    lane.next_plan, lane.gave_up = plan, 0


@operation
def give_up(lane: Lane, sampling_plan: Plan) -> None:
    lane.next_plan, lane.gave_up = sampling_plan, 1


@operation
def clear_list(lane: Lane, site: int) -> None:
    values = scratch(lane, site).entries
    values.end = values.start


@operation
def push_slot(lane: Lane, site: int, value: int) -> None:
    """For a wide variable whose index just counts."""
    extend(lane, scratch(lane, site).entries, 1)[0] = value


@operation
def push_column(lane: Lane, site: int, row: Row, length: int, arity: int, position: int) -> None:
    """The same for that field of so many adjacent rows of a spread bag. It is not the first."""
    values = extend(lane, scratch(lane, site).entries, length)
    for offset in range(length):
        values[offset] = row.stored[offset * arity + position - 1]


@operation
def slot_in_turn(lane: Lane, site: int, turn: int, reader: int) -> int:
    """Turns count from 1. The list was cleared, so its site has a buffer."""
    values = (Table(lane.scratch.start) + site).entries
    if likely(unsigned_less(turn - 1, length_of(values))):
        return values.start[turn - 1]
    return poison(Fault.BAD_INDEX, reader)


@operation
def pick_slot(lane: Lane, site: int, index: int, first_index: int, reader: int) -> int:
    offset = as_float(index) - as_float(first_index)
    return slot_in_turn(lane, site, int(offset) + 1 if is_whole(offset) else 0, reader)


@operation
def clear_slots(lane: Lane, site: int) -> None:
    clear_table(lane, scratch(lane, site))


@operation
def store_slot(lane: Lane, site: int, code: int, value: int) -> bool:
    """For any other, under the code of its indices. False if it has another value there."""
    entry = place(lane, scratch(lane, site), code)
    if not entry.value:
        entry.value = ~value
    return entry.value == ~value


@operation
def load_slot(lane: Lane, site: int, code: int, reader: int) -> int:
    stored = look_up(scratch(lane, site), code)
    return ~stored if stored else poison(Fault.BAD_INDEX, reader)
