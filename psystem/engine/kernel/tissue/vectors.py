"""Vectors. Those that objects hold are stored once, so equal values are equal words."""

import math

from psystem.engine.kernel.codes import DRAFT_TAG, POISON_TAG, TRUE, UNLIMITED, Fault
from psystem.engine.kernel.layout import VECTOR_SHARDS, Entry, Lane, Vector
from psystem.engine.kernel.support.buffers import extend, length_of, scratch
from psystem.engine.kernel.support.faults import fail_on, poison
from psystem.engine.kernel.support.memory import allocate, copy_words, free
from psystem.engine.kernel.support.tables import mix, place
from psystem.engine.kernel.support.threads import lock, unlock
from psystem.engine.native.machine import (
    as_float,
    as_word,
    compiled,
    inlined,
    likely,
    operation,
    unsigned_less,
)
from psystem.engine.native.pointers import Words, each, size_of
from psystem.engine.records import VECTOR_TAG

ADDRESS = (1 << 48) - 1
FOR_EVER = UNLIMITED  # the mark of a vector that a plan holds


@inlined
def same_words(first: Words, second: Words, count: int) -> bool:
    offset = 0
    while offset < count:
        if first[offset] != second[offset]:
            return False
        offset += 1
    return True


@inlined
def is_vector(value: int) -> bool:
    return VECTOR_TAG <= value < POISON_TAG


@inlined
def vector_at(value: int) -> Vector:
    return Vector(value & ADDRESS)


@compiled
def _content_code(values: Words, size: int) -> int:
    code = size
    for offset in range(size):
        code = mix(code, values[offset])
    return code


@operation
def mix_value(code: int, value: int) -> int:
    """By what the value is, and not by where it lies, which differs from run to run."""
    if likely(value < VECTOR_TAG):
        return mix(code, value)
    vector = vector_at(value)
    if value < DRAFT_TAG:
        return mix(code, vector.code)
    return mix(code, _content_code(vector.values, vector.size) if value < POISON_TAG else POISON_TAG)


@compiled
def store_vector(lane: Lane, values: Words, size: int) -> int:
    code = _content_code(values, size)
    shard = lane.engine.vector_shards + (code >> 1 & (VECTOR_SHARDS - 1))
    lock(lane, shard.lock)
    entry = place(lane, shard.table, code)
    vector = Vector(entry.value)
    while vector and not (vector.size == size and same_words(vector.values, values, size)):
        vector = vector.next
    if not vector:
        vector = Vector(allocate(lane, size_of(Vector) + size))
        vector.size, vector.code, vector.mark, vector.next = size, code, 0, Vector(entry.value)
        copy_words(vector.values, values, size)
        entry.value = vector.address
        lane.new_vectors += size_of(Vector) + size
    unlock(shard.lock)
    return VECTOR_TAG + vector.address


@compiled
def free_unmarked_vectors(lane: Lane, mark: int) -> int:
    """Gives the words that the others take."""
    words = 0
    for number in range(VECTOR_SHARDS):
        for entry in each(Entry, (lane.engine.vector_shards + number).table.entries):
            vector, entry.value = Vector(entry.value), 0
            while vector:
                following = vector.next
                if vector.mark >= mark:
                    vector.next, entry.value = Vector(entry.value), vector.address
                    words += size_of(Vector) + vector.size
                else:
                    free(lane, Words(vector))
                vector = following
    return words


@operation
def comparable(lane: Lane, value: int) -> int:
    """The word that an object would hold for this value. Poison stays, and equals no field."""
    if likely(value < DRAFT_TAG) or value >= POISON_TAG:
        return value
    return store_vector(lane, vector_at(value).values, vector_at(value).size)


@operation
def storable(lane: Lane, value: int) -> int:
    if not likely(value < POISON_TAG):
        fail_on(lane, value, Fault.NONE, 0)
    return comparable(lane, value)


@inlined
def _draft(lane: Lane, site: int, size: int) -> Vector:
    """Each site has one buffer for its result, which keeps what it held."""
    buffer = scratch(lane, site).entries
    if not likely(size_of(Vector) + size <= length_of(buffer)):
        extend(lane, buffer, size_of(Vector) + 2 * size - length_of(buffer))
    vector = Vector(buffer.start)
    vector.size = size
    return vector


@operation
def empty_vector(lane: Lane, site: int) -> int:
    return DRAFT_TAG + _draft(lane, site, 0).address


@operation
def append_item(lane: Lane, vector: int, item: int, site: int) -> int:
    """The site is that of the empty vector."""
    if vector >= POISON_TAG:
        return vector
    if item >= VECTOR_TAG:
        return item if item >= POISON_TAG else poison(Fault.NEEDS_NUMBER, site)
    longer = _draft(lane, site, vector_at(vector).size + 1)
    longer.values[longer.size - 1] = item
    return DRAFT_TAG + longer.address


@operation
def unless_empty(vector: int, site: int) -> int:
    return vector if vector >= POISON_TAG or vector_at(vector).size else poison(Fault.EMPTY_RANGE, site)


@compiled
def misuse(left: int, right: int, fault: int, site: int) -> int:
    """The result of an operation that has none: an operand's poison, or else this fault."""
    if left >= POISON_TAG:
        return left
    return right if right >= POISON_TAG else poison(fault, site)


@inlined
def are_alike(left: int, right: int) -> bool:
    return is_vector(left) and is_vector(right) and vector_at(left).size == vector_at(right).size


@compiled
def vector_sum(lane: Lane, left: int, right: int, sign: float, site: int) -> int:
    """Either may be the site's own last result."""
    if not are_alike(left, right):
        numbers = max(left, right) < VECTOR_TAG
        return misuse(left, right, Fault.NOT_A_NUMBER if numbers else Fault.NEEDS_VECTORS, site)
    first, second = vector_at(left), vector_at(right)
    result = _draft(lane, site, first.size)
    for offset in range(first.size):
        value = as_float(first.values[offset]) + sign * as_float(second.values[offset])
        if value != value:
            return poison(Fault.NOT_A_NUMBER, site)
        result.values[offset] = as_word(value)
    return DRAFT_TAG + result.address


@compiled
def scaled_vector(lane: Lane, vector: int, factor: int, divisor: int, site: int) -> int:
    if not is_vector(vector) or max(factor, divisor) >= VECTOR_TAG:
        numbers = max(vector, max(factor, divisor)) < VECTOR_TAG
        return misuse(
            vector, max(factor, divisor), Fault.NOT_A_NUMBER if numbers else Fault.NEEDS_NUMBER, site
        )
    if divisor == 0:
        return poison(Fault.ZERO_DIVISION, site)
    source = vector_at(vector)
    result = _draft(lane, site, source.size)
    for offset in range(source.size):
        value = as_float(source.values[offset]) * as_float(factor) / as_float(divisor) + 0.0
        if value != value:
            return poison(Fault.NOT_A_NUMBER, site)
        result.values[offset] = as_word(value)
    return DRAFT_TAG + result.address


@compiled
def vectors_equal(left: int, right: int) -> int:
    if max(left, right) >= POISON_TAG:
        return misuse(left, right, Fault.NONE, 0)
    alike = are_alike(left, right)
    return TRUE * (
        alike and same_words(vector_at(left).values, vector_at(right).values, vector_at(left).size)
    )


@inlined
def _sum_of_products(left: int, right: int, of_differences: bool) -> float:
    first, second, total = vector_at(left), vector_at(right), 0.0
    for offset in range(first.size):
        x, y = as_float(first.values[offset]), as_float(second.values[offset])
        total += (x - y) * (x - y) if of_differences else x * y
    return total


@inlined
def checked(result: float, site: int) -> int:
    return as_word(result + 0.0) if likely(result == result) else poison(Fault.NOT_A_NUMBER, site)


@operation
def dot(left: int, right: int, site: int) -> int:
    if likely(are_alike(left, right)):
        return checked(_sum_of_products(left, right, False), site)
    return misuse(left, right, Fault.NEEDS_VECTORS, site)


@operation
def distance(left: int, right: int, site: int) -> int:
    """norm(left - right), with no vector in between."""
    if likely(are_alike(left, right)):
        return checked(math.sqrt(_sum_of_products(left, right, True)), site)
    if max(left, right) < VECTOR_TAG:
        return checked(abs(as_float(left) - as_float(right)), site)
    return misuse(left, right, Fault.NEEDS_VECTORS, site)


@operation
def norm(value: int, site: int) -> int:
    if is_vector(value):
        return checked(math.sqrt(_sum_of_products(value, value, False)), site)
    return value if value >= POISON_TAG else as_word(abs(as_float(value)))


@operation
def vector_length(value: int, site: int) -> int:
    if is_vector(value):
        return as_word(float(vector_at(value).size))
    return misuse(value, 0, Fault.NEEDS_VECTORS, site)


@operation
def item_in_turn(value: int, low: int, turn: int, site: int) -> int:
    """`item`, at a loop's index. That is known to be whole."""
    position = int(as_float(low)) + turn - 2  # turns and items both count from 1
    if likely(is_vector(value) and unsigned_less(position, vector_at(value).size)):
        return vector_at(value).values[position]
    return misuse(value, 0, Fault.BAD_INDEX, site)


@operation
def item(value: int, index: int, site: int) -> int:
    position = as_float(index)
    if likely(is_vector(value) and 1.0 <= position <= vector_at(value).size and position == int(position)):
        return vector_at(value).values[int(position) - 1]
    return misuse(value, index, Fault.BAD_INDEX, site)
