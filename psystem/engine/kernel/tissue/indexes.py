"""Hash indexes on a bag, each built when a search first wants it.

Whole numbers hash to themselves, so rows with neighbouring keys are near each other in the index too.
No index of a spread bag is on the first field.
"""

from psystem.engine.kernel.layout import BAG_LOCKS, Bag, Counter, Extras, Index, Lane, Row
from psystem.engine.kernel.support.memory import allocate_zeros, free
from psystem.engine.kernel.support.tables import scramble
from psystem.engine.kernel.support.threads import lock, unlock
from psystem.engine.kernel.tissue.places import later_fields, position_of, row_at
from psystem.engine.kernel.tissue.rows import is_live
from psystem.engine.native.machine import (
    acquire,
    as_float,
    as_word,
    bit_length,
    compiled,
    inlined,
    likely,
    low_product,
    prefetch,
    publish,
    truncated,
    wrapped_sum,
)
from psystem.engine.native.pointers import Words, size_of

EXTRAS_WORD = Bag.FIELDS["extras"].offset // 8


@inlined
def _hash_of(value: int) -> int:
    whole = truncated(as_float(value))
    return whole if as_word(float(whole)) == value else value


@inlined
def _bucket_of(index: Index, code: int) -> int:
    if code >> index.bits:
        code = wrapped_sum(code, scramble(code >> index.bits))
    return code & ((1 << index.bits) - 1)


@inlined
def _bucket(index: Index, mask: int, fields: Words) -> int:
    code = 0
    while mask:
        if mask & 1:
            code = wrapped_sum(low_product(code, 0x9E3779B1), _hash_of(fields[0]))
        mask, fields = mask >> 1, fields + 1
    return _bucket_of(index, code)


@inlined
def warm_bucket(index: Index, first_field: int) -> None:
    if index.mask == 1:
        prefetch(index.buckets + _bucket_of(index, _hash_of(first_field)))


@inlined
def first_in_chain(bag: Bag, index: Index, mask: int, fields: Words, arity: int) -> Row:
    link = index.buckets[_bucket(index, mask, fields)]
    return row_at(bag, link - 1, arity) if link else Row(0)


@inlined
def next_in_chain(bag: Bag, index: Index, row: Row, arity: int) -> Row:
    link = index.links[2 * position_of(bag, row, arity)]
    return row_at(bag, link - 1, arity) if link else Row(0)


@inlined
def _link(index: Index, position: int, fields: Words) -> None:
    bucket = _bucket(index, index.mask, fields)
    first = index.buckets[bucket]
    index.links[2 * position], index.links[2 * position + 1] = first, 0
    if first:
        index.links[2 * first - 1] = position + 1
    index.buckets[bucket] = position + 1


@compiled
def link_everywhere(bag: Bag, position: int, fields: Words) -> None:
    index = bag.extras.indexes
    while index:
        _link(index, position, fields)
        index = index.next


@compiled
def unlink_everywhere(bag: Bag, row: Row) -> None:
    index, position = bag.extras.indexes, position_of(bag, row, bag.kind.arity)
    while index:
        following, previous = index.links[2 * position], index.links[2 * position + 1]
        if previous:
            index.links[2 * previous - 2] = following
        else:
            index.buckets[_bucket(index, index.mask, later_fields(bag, row))] = following
        if following:
            index.links[2 * following - 1] = previous
        index = index.next


@inlined
def lock_of(lane: Lane, bag: Bag) -> Counter:
    """For adding to its extras while other threads read it."""
    return lane.engine.bag_locks + (scramble(bag.address) & (BAG_LOCKS - 1))


@inlined
def extras_of(lane: Lane, bag: Bag) -> Extras:
    if not bag.extras:
        publish(Words(bag) + EXTRAS_WORD, allocate_zeros(lane, size_of(Extras)).address)
    return bag.extras


@inlined
def _existing_index(bag: Bag, mask: int) -> Index:
    extras = Extras(acquire(Words(bag) + EXTRAS_WORD))
    index = Index(acquire(extras)) if extras else Index(0)
    while index and index.mask != mask:
        index = index.next
    return index


@compiled
def add_index(lane: Lane, bag: Bag, mask: int) -> Index:
    """For the bag's only user."""
    bits, arity, extras = bit_length(bag.capacity - 1), bag.kind.arity, extras_of(lane, bag)
    index = Index(allocate_zeros(lane, size_of(Index) + (1 << bits) // 2 + 1 + bag.capacity))
    index.next, index.mask, index.bits, index.links = extras.indexes, mask, bits, index.buckets + (1 << bits)
    for position in range(bag.size):
        if is_live(row_at(bag, position, arity)):
            _link(index, position, later_fields(bag, row_at(bag, position, arity)))
    publish(extras, index.address)
    return index


@compiled
def _add_shared_index(lane: Lane, bag: Bag, mask: int) -> Index:
    lock(lane, lock_of(lane, bag))
    index = _existing_index(bag, mask)
    if not index:
        index = add_index(lane, bag, mask)
    unlock(lock_of(lane, bag))
    return index


@inlined
def index_on(lane: Lane, bag: Bag, mask: int) -> Index:
    """Any number of threads may ask at once."""
    index = _existing_index(bag, mask)
    return index if likely(bool(index)) else _add_shared_index(lane, bag, mask)


@compiled
def drop_indexes(lane: Lane, bag: Bag) -> None:
    while bag.extras and bag.extras.indexes:
        index = bag.extras.indexes
        bag.extras.indexes = index.next
        free(lane, Words(index))
