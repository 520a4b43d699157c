"""What Python calls: load a configuration, take steps, and read the configuration back."""

from psystem.engine.kernel.apply.contents import first_code
from psystem.engine.kernel.apply.costs import add_up_lane, note_peaks
from psystem.engine.kernel.apply.delivery import deliver_batch
from psystem.engine.kernel.apply.labels import set_label, set_parent
from psystem.engine.kernel.apply.nesting import give_marks
from psystem.engine.kernel.apply.synapses import load_synapses
from psystem.engine.kernel.codes import UNLIMITED
from psystem.engine.kernel.lanes import open_lane
from psystem.engine.kernel.layout import VECTOR_SHARDS, Cell, Engine, Kind, Lane, Product, Rule, VectorShard
from psystem.engine.kernel.match.searching import id_of
from psystem.engine.kernel.match.triggers import file_triggers
from psystem.engine.kernel.steps import advance
from psystem.engine.kernel.support.buffers import discard, extend, is_empty, length_of, push
from psystem.engine.kernel.support.memory import allocate_zeros, copy_words
from psystem.engine.kernel.support.tables import place
from psystem.engine.kernel.support.threads import help_out
from psystem.engine.kernel.tissue.bags import first_row, next_row
from psystem.engine.kernel.tissue.cells import bag_in_slot, new_cell, parent_of
from psystem.engine.kernel.tissue.places import fields_of
from psystem.engine.kernel.tissue.pools import mix_values
from psystem.engine.kernel.tissue.rows import count_of
from psystem.engine.kernel.tissue.vectors import FOR_EVER, store_vector, vector_at
from psystem.engine.native.machine import compiled, inlined
from psystem.engine.native.pointers import Buffer, Words, each, size_of


@compiled
def start_engine(engine: Engine, world_label: Kind, environment_label: Kind) -> None:
    open_lane(engine, 0)
    lane = engine.lanes
    engine.vector_shards = VectorShard(allocate_zeros(lane, VECTOR_SHARDS * size_of(VectorShard)))
    engine.world, engine.environment = new_cell(lane, -1), new_cell(lane, 0)
    engine.world.label, engine.environment.label = world_label, environment_label
    give_marks(lane, engine.environment)


@compiled
def load_triggers(lane: Lane, kinds: Kind, count: int) -> None:
    for number in range(count):
        kind = kinds + number
        for triggers in (kind.fresh, kind.departed, kind.arrived):
            if triggers.mask_count:
                file_triggers(lane, triggers)


@compiled
def load_vectors(lane: Lane, vectors: Buffer, are_constants: int) -> None:
    """Each is its size and its values. The size is replaced by the word for the vector."""
    at = vectors.start
    while at < vectors.end:
        size = at[0]
        at[0] = store_vector(lane, at + 1, size)
        if are_constants:
            vector_at(at[0]).mark = FOR_EVER
        at += 1 + size


@compiled
def load_cells(lane: Lane, labels: Buffer) -> None:
    """Each is a Product of its label, with its id as the count. `cell` is filled in."""
    label = Product(labels.start)
    while Words(label) < labels.end:
        label.cell = new_cell(lane, label.count)
        set_label(lane, label.cell, label.kind, label.fields)
        give_marks(lane, label.cell)
        lane.engine.cells += 1
        label = Product(label.fields + (label.kind.arity - 1))


@compiled
def load_parents(lane: Lane, pairs: Buffer) -> None:
    """Each cell, and its parent."""
    for offset in range(0, length_of(pairs), 2):
        set_parent(lane, Cell(pairs.start[offset]), Cell(pairs.start[offset + 1]))


@compiled
def load_objects(lane: Lane, products: Buffer) -> None:
    deliver_batch(lane, products, 0)
    add_up_lane(lane.engine, lane)
    note_peaks(lane.engine)


@compiled
def load_first(lane: Lane, rule: Rule, kind: Kind, fields: Words) -> None:
    """Have a separation give its first daughter this object or, without fields, all of its kind."""
    code = mix_values(first_code(rule, kind), fields, kind.arity if fields else 0)
    place(lane, lane.engine.filed, code).value = 1


@inlined
def _snapshot_row(lane: Lane, kinds: Buffer, kind: Kind, cell: Cell, count: int, fields: Words) -> None:
    if is_empty(kind.snapshot):
        push(lane, kinds, kind.snapshot.address)
    row = extend(lane, kind.snapshot, 2 + kind.arity - kind.is_label)
    row[0], row[1] = cell.id, count
    copy_words(row + 2, fields, kind.arity - kind.is_label)


@compiled
def _snapshot_cell(lane: Lane, kinds: Buffer, cell: Cell) -> None:
    if cell.id > 0:
        _snapshot_row(lane, kinds, cell.label, cell, 1, cell.fields)
        if lane.engine.parent_kind and parent_of(lane, cell).id:
            lane.key[0] = id_of(parent_of(lane, cell))
            _snapshot_row(lane, kinds, lane.engine.parent_kind, cell, 1, lane.key)
    for slot in range(cell.slot_mask + 1):
        bag = bag_in_slot(cell, slot)
        if not (bag and bag.kind.wanted):
            continue
        row = first_row(lane, bag, 0, bag.kind.arity)
        while row:
            if count_of(row) != UNLIMITED:
                _snapshot_row(lane, kinds, bag.kind, cell, count_of(row), fields_of(lane, bag, row))
            row = next_row(lane, bag, row, 0, bag.kind.arity)


@compiled
def take_snapshot(lane: Lane, ids: Buffer, kinds: Buffer) -> None:
    """Fill the `snapshot` of the wanted kinds, and list those that are not empty.

    If `ids` is given, it has in ascending order those of the only cells to read.
    """
    for slab in each(Buffer, lane.engine.cell_slabs):
        for offset in range(0, length_of(slab), lane.engine.cell_words):
            cell, low, high = Cell(slab.start + offset), 0, length_of(ids) if ids else 0
            while low < high:
                if ids.start[(low + high) >> 1] < cell.id:
                    low = ((low + high) >> 1) + 1
                else:
                    high = (low + high) >> 1
            if cell.label and (not ids or (low < length_of(ids) and ids.start[low] == cell.id)):
                _snapshot_cell(lane, kinds, cell)


@compiled
def drain(lane: Lane, buffers: Buffer, target: Words) -> int:
    """Move what some buffers hold to one array, each after its address and its length.

    With no array, it only gives the length that one needs.
    """
    total = 0
    for number in range(length_of(buffers)):
        buffer = Buffer(buffers.start[number])
        if target:
            target[total], target[total + 1] = buffers.start[number], length_of(buffer)
            copy_words(target + (total + 2), buffer.start, length_of(buffer))
        total += 2 + length_of(buffer)
        if target:
            discard(lane, buffer)
    if target:
        discard(lane, buffers)
    return total


ENTRIES = (
    start_engine,
    load_triggers,
    load_vectors,
    load_cells,
    load_parents,
    load_synapses,
    load_objects,
    load_first,
    advance,
    help_out,
    take_snapshot,
    drain,
    fields_of,
)
