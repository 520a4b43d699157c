"""The operators and functions of the language. A failure gives poison.

Vectors and poison are NaNs, so one test of a result for NaN finds every case that is not plain numbers.
"""

import math

import numpy as np

from psystem.engine.kernel.codes import EMPTY, POISON_TAG, TRUE, Fault
from psystem.engine.kernel.layout import Lane
from psystem.engine.kernel.support.faults import fail, fail_on, poison
from psystem.engine.kernel.tissue.vectors import (
    checked,
    is_vector,
    misuse,
    scaled_vector,
    vector_sum,
    vectors_equal,
)
from psystem.engine.native.machine import as_float, as_word, compiled, inlined, likely, operation, quotient
from psystem.engine.records import VECTOR_TAG

MINUS_ONE = -0x4010 << 48


@operation
def copy(word: int) -> int:
    return word


@operation
def is_number(value: int) -> bool:
    return likely(value < VECTOR_TAG)


@operation
def is_value(value: int) -> bool:
    return value < POISON_TAG


@inlined
def _are_numbers(left: int, right: int) -> bool:
    return likely((left < VECTOR_TAG) & (right < VECTOR_TAG))


@inlined
def is_whole(number: float) -> bool:
    return abs(number) <= 2.0**53 and np.floor(number) == number


@operation
def not_a_number(value: int, site: int) -> int:
    """What comes of a vector or of poison where a number is needed."""
    return value if value >= POISON_TAG else poison(Fault.NEEDS_NUMBER, site)


@inlined
def _not_numbers(left: int, right: int, site: int) -> int:
    return not_a_number(left if left >= POISON_TAG else right, site)


@operation
def add(lane: Lane, left: int, right: int, site: int) -> int:
    result = as_float(left) + as_float(right)
    return as_word(result) if likely(result == result) else vector_sum(lane, left, right, 1.0, site)


@operation
def subtract(lane: Lane, left: int, right: int, site: int) -> int:
    result = as_float(left) - as_float(right)
    return as_word(result) if likely(result == result) else vector_sum(lane, left, right, -1.0, site)


@operation
def multiply(lane: Lane, left: int, right: int, site: int) -> int:
    result = as_float(left) * as_float(right)
    if likely(result == result):
        return as_word(result + 0.0)
    if left < VECTOR_TAG:
        left, right = right, left
    return scaled_vector(lane, left, right, TRUE, site)


@operation
def divide(lane: Lane, left: int, right: int, site: int) -> int:
    if not _are_numbers(left, right):
        return scaled_vector(lane, left, TRUE, right, site)
    return checked(as_float(left) / as_float(right), site) if right else poison(Fault.ZERO_DIVISION, site)


@operation
def negate(lane: Lane, value: int, site: int) -> int:
    return multiply(lane, value, MINUS_ONE, site)


@compiled
def _any_division(left: int, right: int, for_remainder: bool, site: int) -> int:
    if not _are_numbers(left, right):
        return _not_numbers(left, right, site)
    if right == 0:
        return poison(Fault.ZERO_DIVISION, site)
    x, y = as_float(left), as_float(right)
    return checked(x % y if for_remainder else x // y, site)


@inlined
def _division(left: int, right: int, for_remainder: bool, site: int) -> int:
    x, y = as_float(left), as_float(right)
    if likely(x >= 0.0 and y > 0.0 and is_whole(x) and is_whole(y)):  # far faster than fmod
        whole = quotient(int(x), int(y))
        return as_word(float(int(x) - whole * int(y) if for_remainder else whole))
    return _any_division(left, right, for_remainder, site)


@operation
def floor_divide(left: int, right: int, site: int) -> int:
    return _division(left, right, False, site)


@operation
def modulo(left: int, right: int, site: int) -> int:
    return _division(left, right, True, site)


@operation
def power(left: int, right: int, site: int) -> int:
    if not _are_numbers(left, right):
        return _not_numbers(left, right, site)
    x, y = as_float(left), as_float(right)
    if x == 0.0 and y < 0.0:
        return poison(Fault.ZERO_DIVISION, site)
    result = x**y
    if math.isinf(result) and not math.isinf(x) and not math.isinf(y):
        return poison(Fault.TOO_LARGE, site)
    return checked(result, site)


@operation
def equal(left: int, right: int) -> int:
    return TRUE * (left == right) if _are_numbers(left, right) else vectors_equal(left, right)


@operation
def unequal(left: int, right: int) -> int:
    result = equal(left, right)
    return result if result >= POISON_TAG else TRUE ^ result


@operation
def less(left: int, right: int, site: int) -> int:
    x, y = as_float(left), as_float(right)
    return TRUE * (x < y) if likely((x == x) & (y == y)) else _not_numbers(left, right, site)


@operation
def at_most(left: int, right: int, site: int) -> int:
    x, y = as_float(left), as_float(right)
    return TRUE * (x <= y) if likely((x == x) & (y == y)) else _not_numbers(left, right, site)


@operation
def minimum(left: int, right: int, site: int) -> int:
    x, y = as_float(left), as_float(right)
    return as_word(y if y < x else x) if likely((x == x) & (y == y)) else _not_numbers(left, right, site)


@operation
def maximum(left: int, right: int, site: int) -> int:
    x, y = as_float(left), as_float(right)
    return as_word(y if y > x else x) if likely((x == x) & (y == y)) else _not_numbers(left, right, site)


@operation
def truth(value: int, site: int) -> int:
    """1 or 0."""
    return TRUE * (value != 0) if is_number(value) else not_a_number(value, site)


@inlined
def _of_number(value: int, result: float, site: int) -> int:
    return checked(result, site) if is_number(value) else not_a_number(value, site)


@operation
def absolute(value: int, site: int) -> int:
    return _of_number(value, abs(as_float(value)), site)


@operation
def floor(value: int, site: int) -> int:
    return _of_number(value, np.floor(as_float(value)), site)


@operation
def ceil(value: int, site: int) -> int:
    return _of_number(value, np.ceil(as_float(value)), site)


@operation
def sqrt(value: int, site: int) -> int:
    return _of_number(value, math.sqrt(as_float(value)), site)


@operation
def exp(value: int, site: int) -> int:
    result = math.exp(as_float(value))
    if math.isinf(result) and not math.isinf(as_float(value)):
        return poison(Fault.TOO_LARGE, site)
    return _of_number(value, result, site)


@operation
def log(value: int, site: int) -> int:
    return (
        poison(Fault.BAD_LOGARITHM, site)
        if value <= 0
        else _of_number(value, math.log(as_float(value)), site)
    )


@operation
def log2(value: int, site: int) -> int:
    return (
        poison(Fault.BAD_LOGARITHM, site) if value <= 0 else _of_number(value, np.log2(as_float(value)), site)
    )


@operation
def add_item(lane: Lane, total: int, item: int, site: int) -> int:
    """A first item that is a vector is copied, since its own site will make another."""
    if likely(total != EMPTY):
        return add(lane, total, item, site)
    return scaled_vector(lane, item, TRUE, TRUE, site) if is_vector(item) else item


@operation
def add_truth(count: int, item: int) -> int:
    """The count is an integer, or else the first poison."""
    return count + (item != 0) if likely(max(count, item) < POISON_TAG) else first_problem(count, item)


@operation
def as_sum_of_truths(count: int) -> int:
    return as_number(count) if likely(count < POISON_TAG) else count


@operation
def least_item(least: int, item: int, site: int) -> int:
    return minimum(item if least == EMPTY else least, item, site)


@operation
def greatest_item(greatest: int, item: int, site: int) -> int:
    return maximum(item if greatest == EMPTY else greatest, item, site)


@operation
def or_if_empty(total: int, otherwise: int) -> int:
    return otherwise if total == EMPTY else total


@operation
def either(value: int, otherwise: int) -> int:
    """The value, unless it is poison."""
    return value if value < POISON_TAG else otherwise


@operation
def first_problem(earlier: int, value: int) -> int:
    """Whichever is poison, or else 0."""
    if earlier >= POISON_TAG:
        return earlier
    return value if value >= POISON_TAG else 0


@operation
def unless_failed(problem: int, value: int) -> int:
    return problem or value


@operation
def holds(lane: Lane, value: int, site: int) -> bool:
    """For a condition that is needed now."""
    if not is_number(value):
        fail_on(lane, value, Fault.NEEDS_NUMBER, site)
    return value != 0


@operation
def as_number(count: int) -> int:
    return as_word(float(count))


@operation
def as_count(lane: Lane, value: int, site: int) -> int:
    if not likely(value >= 0 and is_whole(as_float(value))):
        fail_on(lane, value, Fault.BAD_COUNT, site)
    return int(as_float(value))


@operation
def as_weight(value: int, site: int) -> int:
    return value if likely(0.0 < as_float(value) < math.inf) else misuse(value, 0, Fault.BAD_WEIGHT, site)


@operation
def range_length(lane: Lane, low: int, high: int, site: int) -> int:
    if not likely(is_whole(as_float(low)) and is_whole(as_float(high))):
        fail_on(lane, max(low, high), Fault.BAD_RANGE, site)
    return max(int(as_float(high)) - int(as_float(low)) + 1, 0)


@operation
def limit_range(lane: Lane, length: int, site: int) -> None:
    if not likely(length <= lane.engine.max_range):
        fail(lane, Fault.LONG_RANGE, site)


@operation
def index_at(low: int, turn: int) -> int:
    """Turns count from 1."""
    return as_word(float(int(as_float(low)) + turn - 1))


@operation
def next_turn(turn: int, length: int) -> int:
    return turn + 1 if turn < length else 0


@operation
def is_within(value: int, low: int, high: int) -> bool:
    return as_float(low) <= as_float(value) <= as_float(high) and is_whole(as_float(value))
