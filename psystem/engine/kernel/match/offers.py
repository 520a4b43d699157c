"""The operations with which a plan writes down an instance that it has found."""

from psystem.engine.kernel.codes import POISON_TAG, UNLIMITED, Fault
from psystem.engine.kernel.layout import Bag, Cell, Instance, Lane, Row, Take
from psystem.engine.kernel.support.buffers import extend, length_of, scratch
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.support.tables import mix
from psystem.engine.kernel.tissue.rows import count_of
from psystem.engine.kernel.tissue.vectors import mix_value
from psystem.engine.native.machine import (
    as_float,
    compiled,
    inlined,
    likely,
    low_product,
    operation,
    prefetch_to_write,
    quotient,
    wrapped_sum,
)
from psystem.engine.native.pointers import Words, size_of

WORK_OF_AN_OFFER = 8
RULE_FACTOR = 0x2545F4914F6CDD1D  # odd, and with no pattern


@inlined
def first_take(instance: Instance) -> Take:
    return Take(instance.variables + instance.rule.variables)


@inlined
def end_of_takes(instance: Instance) -> Take:
    return Take(Words(instance) + instance.length)


@inlined
def warm_takes(instance: Instance) -> None:
    take, end = first_take(instance), end_of_takes(instance)
    while take < end:
        prefetch_to_write(take.row)
        take += 1


@inlined
def instance_code(code: int, instance: Instance) -> int:
    """Tells it from all others, in any run."""
    other = instance.other.id if instance.other else 0
    code = mix(wrapped_sum(low_product(instance.rule.number, RULE_FACTOR), code), instance.home.id)
    if other:
        code = mix(code, other)
    for position in range(instance.rule.named_variables):
        code = mix_value(code, instance.variables[position])
    return code


@operation
def new_instance(lane: Lane, home: Cell, other: Cell, words: int) -> Instance:
    """With room for so many words of variables and Takes."""
    instance = Instance(extend(lane, lane.offers, size_of(Instance) + words))
    instance.length, instance.rule = size_of(Instance) + words, lane.rule
    instance.home, instance.other = home, other
    return instance


@operation
def set_variable(instance: Instance, position: int, value: int) -> None:
    instance.variables[position] = value


@operation
def set_take(instance: Instance, offset: int, cell: Cell, bag: Bag, row: Row, amount: int) -> None:
    take = Take(instance.variables + offset)
    take.row, take.bag, take.cell, take.amount = row, bag, cell, amount


@operation
def afforded(times: int, row: Row, amount: int) -> int:
    return min(times, quotient(count_of(row), amount))


@operation
def list_take(lane: Lane, site: int, cell: Cell, bag: Bag, row: Row, amount: int) -> None:
    """For a term whose number of rows varies. Unlimited objects are never taken."""
    if count_of(row) != UNLIMITED:
        take = Take(extend(lane, scratch(lane, site).entries, size_of(Take)))
        take.row, take.bag, take.cell, take.amount = row, bag, cell, amount


@operation
def append_list(lane: Lane, target: int, site: int) -> None:
    length = length_of(scratch(lane, site).entries)
    added = extend(lane, scratch(lane, target).entries, length)
    copy_words(added, scratch(lane, site).entries.start, length)


@operation
def add_listed_takes(lane: Lane, instance: Instance, site: int) -> Instance:
    """The instance may move."""
    takes = scratch(lane, site).entries
    length = instance.length
    added = extend(lane, lane.offers, length_of(takes))
    copy_words(added, takes.start, length_of(takes))
    instance = Instance(added + -length)
    instance.length = length + length_of(takes)
    return instance


@compiled
def _times_afforded(lane: Lane, take: Take, end: Take, may_overlap: int) -> int:
    """What several terms want of one row is moved to one of its Takes."""
    if may_overlap:
        sort_records(lane, Words(take), Words(end), size_of(Take))
    times = UNLIMITED
    while take < end:
        following = take + 1
        if may_overlap and following < end and following.row == take.row:
            following.amount, take.amount = take.amount + min(following.amount, UNLIMITED - take.amount), 0
        else:
            times = afforded(times, take.row, take.amount)
        take = following
    return times


@operation
def list_fits(lane: Lane, site: int) -> bool:
    """Whether there is enough for all these promoters together."""
    takes = scratch(lane, site).entries
    return _times_afforded(lane, Take(takes.start), Take(takes.end), 1) > 0


@operation
def times_afforded(lane: Lane, instance: Instance, offset: int, may_overlap: int) -> int:
    """By its Takes from that offset on. With 0, the instance is withdrawn."""
    times = _times_afforded(lane, Take(instance.variables + offset), end_of_takes(instance), may_overlap)
    if not times:
        lane.offers.end = Words(instance)
    return times


@operation
def offer(lane: Lane, instance: Instance, times: int, only_once: int, weight: int, problem: int) -> None:
    spend(lane, WORK_OF_AN_OFFER)
    if only_once:
        times = 1
    elif not likely(times != UNLIMITED):
        times, problem = 1, problem or POISON_TAG + Fault.UNBOUNDED
    instance.times, instance.weight, instance.problem = times, as_float(weight), problem
