"""Hash codes, a table keyed by them, and totals of 128 bits."""

from psystem.engine.kernel.layout import Entry, Lane, Table, Total
from psystem.engine.kernel.support.buffers import cut_to, discard, length_of, warm_record
from psystem.engine.kernel.support.memory import allocate_zeros, free
from psystem.engine.native.machine import (
    bit_length,
    compiled,
    high_product,
    inlined,
    low_product,
    operation,
    prefetch,
    shifted_down,
    unsigned_less,
    wrapped_sum,
    zero_block,
)
from psystem.engine.native.pointers import Buffer, Words, each, size_of

GOLDEN = 0x9E3779B97F4A7C15 - 2**64
SMALL_TABLE = 64  # words


@inlined
def scramble(word: int) -> int:
    """SplitMix64's finaliser (Steele, Lea and Flood, 2014; constants by Stafford)."""
    word = low_product(word ^ shifted_down(word, 30), 0xBF58476D1CE4E5B9 - 2**64)
    word = low_product(word ^ shifted_down(word, 27), 0x94D049BB133111EB - 2**64)
    return word ^ shifted_down(word, 31)


@operation
def mix(code: int, word: int) -> int:
    """The code of a sequence that goes on with this word."""
    return scramble(wrapped_sum(low_product(code, GOLDEN) ^ word, GOLDEN))


@inlined
def _entry(table: Table, code: int) -> Entry:
    """The one that has the code, or the vacant one where it belongs."""
    entries, size = Entry(table.entries.start), length_of(table.entries) >> 1
    position = high_product(code, size)
    while (entries + position).code != 0 and (entries + position).code != code:
        position = (position + 1) & (size - 1)
    return entries + position


@inlined
def warm_entry(table: Table, code: int) -> None:
    prefetch(Entry(table.entries.start) + high_product(code | 1, length_of(table.entries) >> 1))


@compiled
def look_up(table: Table, code: int) -> int:
    return _entry(table, code | 1).value if table.used else 0


@compiled
def warm_values(table: Table, codes: Buffer) -> None:
    """Replace the codes by the records that are filed under any of them, and start fetching those."""
    found = 0
    for number in range(length_of(codes) if table.used else 0):
        warm_entry(table, codes.start[number])
    for number in range(length_of(codes)):
        codes.start[found] = look_up(table, codes.start[number])
        warm_record(Words(codes.start[found]))
        found += codes.start[found] != 0
    cut_to(codes, found)


@compiled
def _rehash(lane: Lane, table: Table) -> None:
    old, end, used = table.entries.start, table.entries.end, 0
    for entry in each(Entry, table.entries):
        used += entry.value != 0
    length = size_of(Entry) << bit_length(3 * used + 3)
    table.entries.start = allocate_zeros(lane, length)
    table.entries.end = table.entries.limit = table.entries.start + length
    table.used, entry = used, Entry(old)
    while Words(entry) < end:
        if entry.value:
            moved = _entry(table, entry.code)
            moved.code, moved.value = entry.code, entry.value
        entry += 1
    if old:
        free(lane, old)


@compiled
def place(lane: Lane, table: Table, code: int) -> Entry:
    """The code's entry, which is good until the next is placed."""
    if 3 * table.used >= length_of(table.entries):
        _rehash(lane, table)
    entry = _entry(table, code | 1)
    if not entry.code:
        entry.code = code | 1
        table.used += 1
    return entry


@inlined
def clear_table(lane: Lane, table: Table) -> None:
    if table.used:
        table.used = 0
        if length_of(table.entries) > SMALL_TABLE:
            discard(lane, table.entries)
        zero_block(table.entries.start, length_of(table.entries))


@inlined
def add_to_total(total: Total, low: int, high: int) -> None:
    total.low = wrapped_sum(total.low, low)
    total.high += high + unsigned_less(total.low, low)
