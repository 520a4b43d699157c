"""Buffers, which move as they grow, and queues, which do not."""

from psystem.engine.kernel.layout import CACHE_LINE, Engine, Lane, Queue, Table
from psystem.engine.kernel.support.memory import BATCH, allocate, free
from psystem.engine.native.machine import (
    compiled,
    copy_block,
    inlined,
    likely,
    prefetch,
    quotient,
    zero_block,
)
from psystem.engine.native.pointers import Buffer, Words, size_of

AHEAD = 4  # records between fetching and using
WARMED_FROM = 32  # words
ROWS_IN_CACHE, RULES_IN_CACHE = 2000, 1000


@inlined
def length_of(buffer: Buffer) -> int:
    return buffer.end - buffer.start


@inlined
def is_empty(buffer: Buffer) -> bool:
    return buffer.end == buffer.start


@compiled
def _grow(lane: Lane, buffer: Buffer, extra: int) -> None:
    used = length_of(buffer)
    length = max(used + extra, used + used // 2)
    start = allocate(lane, length)
    copy_block(start, buffer.start, used)
    if buffer.start:
        free(lane, buffer.start)
    buffer.start, buffer.end, buffer.limit = start, start + used, start + length


@inlined
def extend(lane: Lane, buffer: Buffer, count: int) -> Words:
    """Add that many words, and give the first."""
    if not likely(not buffer.limit < buffer.end + count):
        _grow(lane, buffer, count)
    added = buffer.end
    buffer.end = added + count
    return added


@compiled
def push(lane: Lane, buffer: Buffer, word: int) -> None:
    extend(lane, buffer, 1)[0] = word


@inlined
def pop(buffer: Buffer) -> int:
    buffer.end += -1
    return buffer.end[0]


@inlined
def cut_to(buffer: Buffer, length: int) -> None:
    buffer.end = buffer.start + length


@compiled
def discard(lane: Lane, buffer: Buffer) -> None:
    if buffer.start:
        free(lane, buffer.start)
    buffer.start = buffer.end = buffer.limit = Words(0)


@inlined
def clear(lane: Lane, buffer: Buffer) -> None:
    """Empty it, and give up its memory if that is much."""
    buffer.end = buffer.start
    if not likely(buffer.limit - buffer.start <= 16 * BATCH):
        discard(lane, buffer)


@compiled
def _add_scratch(lane: Lane, number: int) -> None:
    missing = (number + 1) * size_of(Table) - length_of(lane.scratch)
    zero_block(extend(lane, lane.scratch, missing), missing)


@inlined
def scratch(lane: Lane, number: int) -> Table:
    """A site's table, or in its `entries` its buffer. It moves when a higher site first asks for one."""
    if not likely(number * size_of(Table) < length_of(lane.scratch)):
        _add_scratch(lane, number)
    return Table(lane.scratch.start) + number


@compiled
def seal(lane: Lane, queue: Queue, room: int) -> None:
    """Start a new batch, with room for so many words."""
    if not is_empty(queue.open):
        batch = Buffer(extend(lane, queue.sealed, size_of(Buffer)))
        batch.start, batch.end, batch.limit = queue.open.start, queue.open.end, queue.open.limit
    elif queue.open.start:
        free(lane, queue.open.start)
    length = max(room, BATCH)
    queue.open.start = queue.open.end = allocate(lane, length)
    queue.open.limit = queue.open.start + length


@inlined
def enqueue(lane: Lane, queue: Queue, count: int) -> Words:
    if not likely(not queue.open.limit < queue.open.end + count):
        seal(lane, queue, count)
    added = queue.open.end
    queue.open.end = added + count
    return added


@inlined
def is_worth_warming(lane: Lane, start: Words, end: Words) -> bool:
    """Whether the rows that these records name are many, and unlikely to be in the cache."""
    return end - start >= WARMED_FROM and lane.engine.rows >= ROWS_IN_CACHE


@inlined
def has_many_rules(engine: Engine) -> bool:
    return not likely(engine.rule_count <= RULES_IN_CACHE)


@inlined
def warm_record(start: Words) -> None:
    """Its first 17 words, wherever in a cache line they begin."""
    prefetch(start)
    prefetch(start + CACHE_LINE)
    prefetch(start + 2 * CACHE_LINE)


@inlined
def batch_count(queue: Queue) -> int:
    return quotient(length_of(queue.sealed), size_of(Buffer)) + 1


@inlined
def batch_at(queue: Queue, number: int) -> Buffer:
    batch = Buffer(queue.sealed.start) + number
    return batch if Words(batch) < queue.sealed.end else queue.open


@inlined
def words_in(queue: Queue) -> int:
    """Roughly."""
    return length_of(queue.sealed) * (BATCH // size_of(Buffer)) + length_of(queue.open)


@inlined
def first_batch(queue: Queue) -> Buffer:
    """Nothing, if the queue is empty."""
    if likely(is_empty(queue.sealed)):
        return Buffer(0) if is_empty(queue.open) else queue.open
    return Buffer(queue.sealed.start)


@inlined
def next_batch(queue: Queue, batch: Buffer) -> Buffer:
    if batch == queue.open:
        return Buffer(0)
    return batch + 1 if Words(batch + 1) < queue.sealed.end else queue.open


@compiled
def _discard_batch(lane: Lane, queue: Queue, batch: Buffer) -> Buffer:
    following = next_batch(queue, batch)
    discard(lane, batch)  # even the last, which would keep the newest and largest chunk mapped
    if not following:
        discard(lane, queue.sealed)
    return following


@inlined
def finish_batch(lane: Lane, queue: Queue, batch: Buffer) -> Buffer:
    """Gives the next, when a queue is read for the last time."""
    if not likely(is_empty(queue.sealed)):
        return _discard_batch(lane, queue, batch)
    clear(lane, batch)
    return Buffer(0)


@inlined
def clear_queue(lane: Lane, queue: Queue) -> None:
    batch = first_batch(queue)
    while batch:
        batch = finish_batch(lane, queue, batch)
