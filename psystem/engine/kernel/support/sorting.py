"""Sort records of a few words by their first two. Most keys are hash codes, which a radix sort suits."""

from psystem.engine.kernel.layout import Lane
from psystem.engine.kernel.support.memory import allocate, copy_words, free, swap_words
from psystem.engine.native.machine import (
    bit_length,
    compiled,
    copy_block,
    inlined,
    quotient,
    shifted_down,
    wrapped_difference,
    zero_block,
)
from psystem.engine.native.pointers import Words

FEW_TO_SORT = 12
MOST_BITS = 11  # at a time, so that the buckets' ends stay in the cache


@compiled
def _distribute(lane: Lane, start: Words, end: Words, width: int, key: int) -> None:
    """By the leading bits in which that word differs, until only a few neighbours are out of order."""
    low = high = start[key]
    for offset in range(key, end - start, width):
        low, high = min(low, start[offset]), max(high, start[offset])
    if low == high:
        if key == 0:
            _distribute(lane, start, end, width, 1)
        return
    bits = min(bit_length(quotient(end - start, width)), MOST_BITS)
    shift = max(bit_length(wrapped_difference(high, low)) - bits, 0)
    places = allocate(lane, (1 << bits) + (end - start))
    copy, place = places + (1 << bits), 0
    zero_block(places, 1 << bits)
    copy_block(copy, start, end - start)
    for offset in range(key, end - start, width):
        places[shifted_down(wrapped_difference(copy[offset], low), shift)] += width
    for bucket in range(1 << bits):
        places[bucket], place = place, place + places[bucket]
    for offset in range(0, end - start, width):
        bucket = shifted_down(wrapped_difference(copy[offset + key], low), shift)
        copy_words(start + places[bucket], copy + offset, width)
        places[bucket] += width
    place = 0
    for bucket in range(1 << bits):
        if places[bucket] - place > FEW_TO_SORT * width:
            _distribute(lane, start + place, start + places[bucket], width, key)
        place = places[bucket]
    free(lane, places)


@inlined
def _precedes(record: Words, other: Words) -> bool:
    return (record[0] < other[0]) | ((record[0] == other[0]) & (record[1] < other[1]))


@compiled
def sort_records(lane: Lane, start: Words, end: Words, width: int) -> None:
    if end - start > FEW_TO_SORT * width:
        _distribute(lane, start, end, width, 0)
    record = start + width
    while record < end:
        at = record
        while start < at and _precedes(at, at + -width):
            swap_words(at, at + -width, width)
            at += -width
        record += width
