"""Pools: the rows of one bag or of the whole tissue, grouped by a key, for picking one at random.

Members are in an order that depends on what they are, not on where they lie, so threads cannot change a
draw. A row that goes is not looked for: its member is found to be stale when it is next picked.
"""

import math

from psystem.engine.kernel.layout import Bag, Cell, Entry, Group, Kind, Lane, Member, Plan, Pool, Row, Source
from psystem.engine.kernel.support.buffers import AHEAD, cut_to, discard, extend, is_empty, length_of
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import allocate_zeros, copy_words, free
from psystem.engine.kernel.support.plans import run_plan
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.support.tables import look_up, mix, place
from psystem.engine.kernel.tissue.bags import first_row, next_row
from psystem.engine.kernel.tissue.cells import NO_KEY, bag_of, parent_of, row_stamped, warm
from psystem.engine.kernel.tissue.indexes import extras_of
from psystem.engine.kernel.tissue.places import fields_of
from psystem.engine.kernel.tissue.rows import stamp_of
from psystem.engine.kernel.tissue.vectors import mix_value
from psystem.engine.native.machine import (
    as_float,
    as_word,
    bit_length,
    compiled,
    inlined,
    likely,
    operation,
    prefetch,
    quotient,
)
from psystem.engine.native.pointers import Buffer, Words, each, size_of

LEAST_ALLOWANCE = 64


@operation
def mix_cell(code: int, cell: Cell) -> int:
    return mix(code, cell.id)


@compiled
def mix_values(code: int, values: Words, count: int) -> int:
    for position in range(count):
        code = mix_value(code, values[position])
    return code


@inlined
def mix_masked(code: int, values: Words, mask: int) -> int:
    while mask:
        if mask & 1:
            code = mix_value(code, values[0])
        mask, values = mask >> 1, values + 1
    return code


@compiled
def row_code(cell: Cell, kind: Kind, fields: Words) -> int:
    """Tells it from the other rows of its kind, in any run."""
    if kind.is_label:
        return mix_cell(0, Cell(fields[kind.arity - 1]))
    return mix_values(mix_cell(0, cell), fields, kind.arity)


@inlined
def member_words(pool: Pool) -> int:
    return size_of(Member) + pool.kind.arity


@inlined
def member_at(group: Group, position: int) -> Member:
    return Member(group.members.start + position * member_words(group.pool))


@inlined
def is_current(lane: Lane, pool: Pool, member: Member) -> bool:
    """If so, `member.row` is its row."""
    if not likely(member.seen == lane.engine.clock):
        holder = lane.engine.world if pool.kind.is_label else member.cell
        member.row, member.seen = Row(0), lane.engine.clock
        if not pool.label or member.cell.label == pool.label:
            member.row = row_stamped(lane, holder, pool.kind, member.fields, member.stamp)
    return bool(member.row) and stamp_of(member.row) == member.stamp


@inlined
def aside_code(pool: Pool, cell: Cell, fields: Words, stamp: int) -> int:
    """Under which a row is filed while it waits for a higher rule to end. It then gets a new stamp."""
    return mix(mix(mix(pool.rank, pool.kind.address), stamp), row_code(cell, pool.kind, fields))


@inlined
def is_in_play(lane: Lane, pool: Pool, member: Member) -> bool:
    if not is_current(lane, pool, member):
        return False
    return likely(not pool.rank) or not look_up(
        lane.engine.waiting, aside_code(pool, member.cell, member.fields, member.stamp)
    )


@inlined
def warm_members(lane: Lane, pool: Pool, member: Member, left: int) -> None:
    """For a loop at this member, with so many left: fetch what `is_current` will read of later ones."""
    if left > 3 * AHEAD:
        stride = AHEAD * member_words(pool)
        far, middle = Member(Words(member) + 3 * stride), Member(Words(member) + stride)
        if far.seen == lane.engine.clock:
            prefetch(far.row)
        else:
            prefetch(far.cell)
            prefetch(far.cell.fields)
        if middle.seen != lane.engine.clock and middle.cell.label:
            warm(middle.cell, pool.kind, NO_KEY, 1)


@compiled
def _add_member(lane: Lane, pool: Pool, cell: Cell, fields: Words, stamp: int) -> Member:
    member = Member(extend(lane, pool.pending, member_words(pool)))
    member.stamp, member.seen = stamp, 0
    member.cell = Cell(fields[pool.kind.arity - 1]) if pool.kind.is_label else cell
    copy_words(member.fields, fields, pool.kind.arity)
    return member


@compiled
def _add_bag(lane: Lane, pool: Pool, bag: Bag) -> None:
    row = first_row(lane, bag, 0, pool.kind.arity)
    while row:
        member = _add_member(lane, pool, bag.cell, fields_of(lane, bag, row), stamp_of(row))
        member.row, member.seen = row, lane.engine.clock
        row = next_row(lane, bag, row, 0, pool.kind.arity)
    pool.allowance += 2 * bag.live


@compiled
def _new_pool(lane: Lane, source: Source, kind: Kind, label: Kind, bag: Bag) -> Pool:
    pool, engine = Pool(allocate_zeros(lane, size_of(Pool) + 2 * kind.arity)), lane.engine
    pool.source, pool.kind, pool.label, pool.allowance = source, kind, label, LEAST_ALLOWANCE
    for position in range(kind.arity):
        pool.bounds[2 * position], pool.bounds[2 * position + 1] = as_word(math.inf), as_word(-math.inf)
    if bag:
        extras = extras_of(lane, bag)
        pool.next, extras.pools = extras.pools, pool
        _add_bag(lane, pool, bag)
        return pool
    pool.next, kind.pools = kind.pools, pool
    pool.allowance += engine.cells
    spend(lane, engine.cells)
    for slab in each(Buffer, engine.cell_slabs):
        for offset in range(0, length_of(slab), engine.cell_words):
            cell = Cell(slab.start + offset)
            if cell.label == label and bag_of(cell, kind):
                _add_bag(lane, pool, bag_of(cell, kind))
    return pool


@operation
def set_computed_key(lane: Lane, code: int) -> None:
    lane.computed_key = code


@inlined
def _computed_key(lane: Lane, plan: Plan, member: Member) -> int:
    cell = lane.cell
    lane.cell, lane.fields, lane.registers = member.cell, member.fields, lane.key_registers
    run_plan(lane, plan)
    lane.cell, lane.registers = cell, lane.plan_registers
    return lane.computed_key


@inlined
def resize_group(group: Group, size: int) -> None:
    pool = group.pool
    pool.size_counts[bit_length(group.size)] -= 1
    pool.size_counts[bit_length(size)] += 1
    group.size, pool.widest = size, max(pool.widest, size)


@inlined
def _narrow(lane: Lane, pool: Pool) -> None:
    """Lower `widest`, before any group shrinks in this round, or the order of searches would change it."""
    while pool.round != lane.sampling.round and pool.widest and not pool.size_counts[bit_length(pool.widest)]:
        pool.widest = (1 << (bit_length(pool.widest) - 1)) - 1
    pool.round = lane.sampling.round


@compiled
def _file_member(lane: Lane, pool: Pool, member: Member) -> None:
    source, words = pool.source, member_words(pool)
    code = mix_cell(0, parent_of(lane, member.cell)) if source.by_parent else 0
    code = (
        mix_cell(0, member.cell)
        if source.by_cell
        else mix_masked(code, member.cell.fields, source.label_fields)
    )
    code = mix_masked(code, member.fields, source.fields)
    if source.key_plan:
        code = mix(code, _computed_key(lane, source.key_plan, member))
    entry = place(lane, pool.groups, code)
    if not entry.value:
        entry.value = allocate_zeros(lane, size_of(Group)).address
    group = Group(entry.value)
    group.pool = pool
    cut_to(group.members, group.size * words)
    copy_words(extend(lane, group.members, words), Words(member), words)
    resize_group(group, group.size + 1)
    for position in range(pool.kind.arity):
        value, bounds = as_float(member.fields[position]), pool.bounds + 2 * position
        bounds[0] = as_word(min(as_float(bounds[0]), value if value == value else -math.inf))
        bounds[1] = as_word(max(as_float(bounds[1]), value if value == value else math.inf))


@compiled
def _order_members(lane: Lane, keys: Words, end: Words) -> None:
    """Each is its stamp, its cell's id and its address. Going through them by cell spares the cache."""
    sort_records(lane, keys, end, 3)
    while keys < end:
        first, stamp, cell = keys, keys[0], keys[1]
        while keys < end and keys[0] == stamp and keys[1] == cell:
            keys[1], keys = Member(keys[2]).code, keys + 3
        sort_records(lane, first, keys, 3)


@compiled
def _file_pending(lane: Lane, pool: Pool) -> None:
    words, start = member_words(pool), pool.pending.start
    count, kept = quotient(length_of(pool.pending), words), 0
    spend(lane, count)
    order = Buffer(allocate_zeros(lane, size_of(Buffer)))
    keys = extend(lane, order, 3 * count)
    for number in range(count):
        member = Member(start + number * words)
        warm_members(lane, pool, member, count - number)
        if is_in_play(lane, pool, member):
            member.code = row_code(member.cell, pool.kind, member.fields)
            keys[kept], keys[kept + 1], keys[kept + 2] = member.stamp, member.cell.id, member.address
            kept += 3
    _order_members(lane, keys, keys + kept)
    for offset in range(0, kept, 3):
        _file_member(lane, pool, Member(keys[offset + 2]))
    discard(lane, order)
    free(lane, Words(order))
    discard(lane, pool.pending)


@compiled
def ready_pool(lane: Lane, source: Source, kind: Kind, label: Kind, bag: Bag) -> Pool:
    """That of the bag or, without one, that of all the cells with this kind of label."""
    pool, rank = kind.pools, lane.rule.name if source.picks_lower_home else 0
    if bag:
        pool = bag.extras.pools if bag.extras else Pool(0)
    while pool and (pool.source != source or pool.label != label or pool.rank != rank):
        pool = pool.next
    if not pool:
        pool = _new_pool(lane, source, kind, label, bag)
        pool.rank = rank
    if not is_empty(pool.pending):
        _file_pending(lane, pool)
    _narrow(lane, pool)
    return pool


@compiled
def free_pool(lane: Lane, pool: Pool) -> Pool:
    """Gives the next in its list."""
    following = pool.next
    for entry in each(Entry, pool.groups.entries):
        if entry.value:
            discard(lane, Group(entry.value).members)
            free(lane, Words(entry.value))
    discard(lane, pool.groups.entries)
    discard(lane, pool.pending)
    free(lane, Words(pool))
    return following


@compiled
def add_to_pools(lane: Lane, pool: Pool, cell: Cell, fields: Words) -> Pool:
    """Add a fresh row to a list of pools, and give the list without those no longer worth keeping."""
    kept = Pool(0)
    while pool:
        if not pool.label or pool.label == cell.label:
            pool.allowance -= 1
            _add_member(lane, pool, cell, fields, lane.engine.clock)
        if pool.allowance < 0:
            pool = free_pool(lane, pool)
        else:
            following = pool.next
            pool.next, kept, pool = kept, pool, following
    return kept
