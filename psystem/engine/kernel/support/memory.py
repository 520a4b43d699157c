"""Blocks of words, cut from chunks that Python maps as they are needed.

A block's header has its size. Free neighbours merge, so bags that all grow at once reuse each other's space.
Each lane keeps some small blocks to itself, and as many batches as it has used, and so seldom takes the lock.
"""

from psystem.engine.kernel.codes import Fault, Request
from psystem.engine.kernel.layout import FREE_BINS, SIZE_CLASSES, Engine, Lane
from psystem.engine.kernel.support.faults import ask_host, fail
from psystem.engine.kernel.support.threads import lock, unlock
from psystem.engine.native.machine import CHECKED, bit_length, compiled, inlined, unwind, zero_block
from psystem.engine.native.pointers import WORD_BYTES, Words

FREE, AFTER_FREE, STARTS_CHUNK, FLAG_BITS = 1, 2, 4, 3
NEXT, PREVIOUS, SMALLEST = 1, 2, 4  # in a free block, whose last word repeats its size
LARGEST_SMALL = 2 * (SIZE_CLASSES - 2)
BATCH = 1024  # words; the one large size that lanes keep
BATCH_BLOCK = BATCH + 4
NEARLY_FULL = BATCH - BATCH // 8
MOST_SPARE_WORDS = 1 << 13
CANARY = 0x5AFE5AFE5AFE5AFE
RUBBISH = -0x2152411021524111


@inlined
def copy_words(target: Words, source: Words, count: int) -> None:
    """For a few. The target may overlap the source from below."""
    offset = 0
    while offset < count:
        target[offset] = source[offset]
        offset += 1


@inlined
def swap_words(first: Words, second: Words, count: int) -> None:
    for offset in range(count):
        first[offset], second[offset] = second[offset], first[offset]


@compiled
def _spoil(target: Words, count: int) -> None:
    for offset in range(count):
        target[offset] = RUBBISH


@inlined
def _size(block: Words) -> int:
    return block[0] >> FLAG_BITS


@inlined
def _bin(size: int) -> int:
    """Four to each power of two."""
    power = bit_length(size) - 1
    return 4 * power + (size >> (power - 2) & 3)


@compiled
def _enlist(engine: Engine, block: Words, size: int, flags: int) -> None:
    head = engine.free_bins + _bin(size)
    block[0], block[size - 1] = size << FLAG_BITS | FREE | flags, size
    block[size] |= AFTER_FREE
    block[NEXT], block[PREVIOUS] = head[0], (head + -NEXT).address
    if head[0]:
        Words(head[0])[PREVIOUS] = block.address
    head[0] = block.address


@inlined
def _delist(block: Words) -> None:
    Words(block[PREVIOUS])[NEXT] = block[NEXT]
    if block[NEXT]:
        Words(block[NEXT])[PREVIOUS] = block[PREVIOUS]


@compiled
def _unmap_free_chunks(lane: Lane) -> None:
    for number in range(_bin(BATCH), FREE_BINS):
        block = Words(lane.engine.free_bins[number])
        while block:
            chunk, block = block, Words(block[NEXT])
            if chunk[0] & STARTS_CHUNK and _size(chunk + _size(chunk)) == 0:
                _delist(chunk)
                ask_host(lane, Request.UNMAP, chunk.address)


@compiled
def _free_block(engine: Engine, size: int) -> Words:
    number = _bin(size)
    block = Words(engine.free_bins[number])
    while (not block or _size(block) < size) and number + 1 < FREE_BINS:
        number += 1
        block = Words(engine.free_bins[number])
    return block


@compiled
def _cut(lane: Lane, size: int) -> Words:
    """The caller holds the lock."""
    engine, block = lane.engine, _free_block(lane.engine, size)
    if not block:
        _release_spares(engine, _spares(lane, BATCH_BLOCK), 0)
        block = _free_block(engine, size)
    if not block:
        _unmap_free_chunks(lane)
        block = Words(ask_host(lane, Request.MAP, (size + 1) * WORD_BYTES))  # it starts with its size
        if not block:
            unlock(engine.memory_lock)
            fail(lane, Fault.OUT_OF_MEMORY, 0)
        _enlist(engine, block, block[0] // WORD_BYTES - 1, STARTS_CHUNK)  # a header of size 0 ends it
    _delist(block)
    whole, flags = _size(block), block[0] & STARTS_CHUNK
    if whole - size < SMALLEST:
        size = whole
        block[size] &= ~AFTER_FREE
    else:
        _enlist(engine, block + size, whole - size, 0)
    block[0] = size << FLAG_BITS | flags
    return block


@compiled
def _merge_back(engine: Engine, block: Words) -> None:
    size = _size(block)
    if block[size] & FREE:
        _delist(block + size)
        size += _size(block + size)
    if block[0] & AFTER_FREE:
        size += block[-1]
        block += -block[-1]
        _delist(block)
    _enlist(engine, block, size, block[0] & STARTS_CHUNK)


@inlined
def _spares(lane: Lane, size: int) -> Words:
    """The lane's list of blocks of that size, and its length; or nothing."""
    if size <= LARGEST_SMALL:
        return lane.spare_blocks + (size & ~1)
    return lane.spare_blocks + 2 * (SIZE_CLASSES - 1) if size == BATCH_BLOCK else Words(0)


@inlined
def _keep(spares: Words, block: Words) -> None:
    block[NEXT], spares[0] = spares[0], block.address
    spares[1] += 1


@compiled
def _release_spares(engine: Engine, spares: Words, to_keep: int) -> None:
    while spares[1] > to_keep:
        block = Words(spares[0])
        spares[0] = block[NEXT]
        spares[1] -= 1
        _merge_back(engine, block)


@compiled
def _new_block(lane: Lane, size: int, spares: Words) -> Words:
    """Small ones are cut a run at a time, and handed out in order of address."""
    count = max(min(lane.engine.rows, BATCH // 2) // size, 1) if spares else 1
    lock(lane, lane.engine.memory_lock)
    if size <= LARGEST_SMALL:  # they may fill the old chunks, and a small block would keep a large one mapped
        _release_spares(lane.engine, _spares(lane, BATCH_BLOCK), 0)
    first = _cut(lane, size * count)
    end = _size(first)
    for number in range(count - 1, 0, -1):
        first[number * size] = (end - number * size) << FLAG_BITS
        _keep(spares, first + number * size)
        end = number * size
    first[0] = end << FLAG_BITS | first[0] & STARTS_CHUNK
    unlock(lane.engine.memory_lock)
    return first


@compiled
def allocate(lane: Lane, words: int) -> Words:
    """They hold rubbish."""
    size = BATCH_BLOCK if words == BATCH else max((words + 2 * CHECKED + 2) & ~1, SMALLEST)
    spares = _spares(lane, size)
    lane.batches_out += words == BATCH
    if spares and spares[0]:
        block = Words(spares[0])
        spares[0] = block[NEXT]
        spares[1] -= 1
    else:
        block = _new_block(lane, size, spares)
    if CHECKED:
        _spoil(block + 1, words)
        block[1 + words], block[_size(block) - 1] = CANARY, words
    return block + 1


@compiled
def allocate_zeros(lane: Lane, words: int) -> Words:
    start = allocate(lane, words)
    zero_block(start, words)
    return start


@compiled
def free(lane: Lane, start: Words) -> None:
    block = start + -1
    size = _size(block)
    if CHECKED:
        if not 0 <= block[size - 1] < size or start[block[size - 1]] != CANARY:
            unwind()
        _spoil(start, size - 1)
    spares = _spares(lane, size)
    if size == BATCH_BLOCK and lane.batches_out:  # another core would have to fetch it from this one's cache
        lane.batches_out -= 1
        _keep(spares, block)
        return
    if size <= LARGEST_SMALL and spares[1] * size < MOST_SPARE_WORDS:
        _keep(spares, block)
        return
    lock(lane, lane.engine.memory_lock)
    _merge_back(lane.engine, block)
    if size <= LARGEST_SMALL:
        _release_spares(lane.engine, spares, MOST_SPARE_WORDS // 2 // size)
    unlock(lane.engine.memory_lock)


@compiled
def give_back_memory(lane: Lane) -> None:
    """Between steps. One spare block would keep its whole chunk mapped."""
    engine = lane.engine
    lock(lane, engine.memory_lock)
    for number in range(engine.lane_count):
        for size_class in range(SIZE_CLASSES):
            _release_spares(engine, (engine.lanes + number).spare_blocks + 2 * size_class, 0)
    _unmap_free_chunks(lane)
    unlock(engine.memory_lock)
