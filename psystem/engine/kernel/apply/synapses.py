"""Send objects along all of a cell's synapses. They arrive last, when it is known which cells are closed."""

from psystem.engine.kernel.apply.effects import mailbox_of, multiplied, start_product
from psystem.engine.kernel.codes import KEYED_FIELDS
from psystem.engine.kernel.layout import Cell, Kind, Lane, Product, Spikes, Synapse
from psystem.engine.kernel.support.buffers import cut_to, enqueue, extend
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.support.tables import place
from psystem.engine.kernel.tissue.bags import first_row, next_row
from psystem.engine.kernel.tissue.cells import bag_of, cell_of_label
from psystem.engine.kernel.tissue.places import fields_of
from psystem.engine.kernel.tissue.vectors import same_words
from psystem.engine.kernel.tissue.wiring import first_synapse, source_code
from psystem.engine.native.machine import compiled, inlined, operation
from psystem.engine.native.pointers import Buffer, each, size_of


@compiled
def load_synapses(lane: Lane, synapses: Buffer) -> None:
    """They stay where they are. Each has its target's fields, and then its source's."""
    for synapse in each(Synapse, synapses):
        code = source_code(synapse.source, synapse.fields + (synapse.target.arity - 1))
        entry = place(lane, lane.engine.synapses, code)
        synapse.next, entry.value = Synapse(entry.value), synapse.address


@operation
def new_signal(lane: Lane, kind: Kind, amount: int, arity: int) -> Product:
    """What is to be sent, once its fields are set."""
    cut_to(lane.signal, 0)
    product = Product(extend(lane, lane.signal, size_of(Product) + arity))
    return start_product(lane, product, Cell(0), kind, amount)


@inlined
def _post(lane: Lane, cell: Cell, signal: Product, count: int) -> None:
    signals, arity = mailbox_of(lane, cell).signals, signal.kind.arity
    if lane.engine.recording:
        mark = Product(enqueue(lane, signals, size_of(Product)))
        mark.cell, mark.kind, mark.count = cell, Kind(0), lane.serial
    product = Product(enqueue(lane, signals, size_of(Product) + arity))
    product.cell, product.kind, product.count = cell, signal.kind, count
    copy_words(product.fields, signal.fields, arity)


@inlined
def _post_to_label(lane: Lane, synapse: Synapse, signal: Product, count: int) -> None:
    bag, arity = bag_of(lane.engine.world, synapse.target), synapse.target.arity
    if not bag:
        return
    mask = (1 << min(arity - 1, KEYED_FIELDS)) - 1
    copy_words(lane.key, synapse.fields, arity - 1)
    row = first_row(lane, bag, mask, arity)
    while row:
        spend(lane, 1)
        cell = cell_of_label(bag, row, arity)
        if cell != lane.instance.home and same_words(fields_of(lane, bag, row), synapse.fields, arity - 1):
            _post(lane, cell, signal, count)
        row = next_row(lane, bag, row, mask, arity)


@compiled
def _send(lane: Lane, signal: Product) -> None:
    engine = lane.engine
    synapse = first_synapse(engine, lane.instance.home)
    while synapse:
        count = multiplied(lane, signal.count, synapse.weight, signal.kind)
        if synapse.output < 0:
            _post_to_label(lane, synapse, signal, count)
        else:
            spikes = Spikes(extend(lane, lane.spikes, size_of(Spikes)))
            spikes.step, spikes.output, spikes.count = engine.step + 1, synapse.output, count
            if not signal.kind.endless:
                _post(lane, engine.environment, signal, count)
        synapse = synapse.next


@operation
def send(lane: Lane, signal: Product) -> None:
    _send(lane, signal)
