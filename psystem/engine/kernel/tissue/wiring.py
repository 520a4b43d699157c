"""Find a cell's synapses, which are filed under its label."""

from psystem.engine.kernel.layout import Cell, Engine, Instance, Kind, Lane, Synapse
from psystem.engine.kernel.support.buffers import cut_to, extend, has_many_rules, length_of, warm_record
from psystem.engine.kernel.support.tables import look_up, mix, warm_values
from psystem.engine.kernel.tissue.cells import NO_KEY, warm
from psystem.engine.kernel.tissue.pools import mix_values
from psystem.engine.native.machine import compiled, inlined, prefetch
from psystem.engine.native.pointers import Buffer, Words, each

MOST_FOR_A_CELL = 8  # to fetch ahead


@inlined
def source_code(label: Kind, fields: Words) -> int:
    return mix_values(mix(0, label.address), fields, label.arity - 1)


@inlined
def first_synapse(engine: Engine, cell: Cell) -> Synapse:
    return Synapse(look_up(engine.synapses, source_code(cell.label, cell.fields)))


@compiled
def warm_synapses(lane: Lane, instances: Buffer) -> None:
    """Those of their homes, and the labels that they lead to."""
    warmed, number = lane.warmed, 0
    cut_to(warmed, 0)
    for instance in each(Instance, instances):
        prefetch(instance.home.fields)
    for instance in each(Instance, instances):
        prefetch(instance.home.label)
    for instance in each(Instance, instances):
        extend(lane, warmed, 1)[0] = source_code(instance.home.label, instance.home.fields)
    warm_values(lane.engine.synapses, warmed)
    most = MOST_FOR_A_CELL * length_of(warmed)
    while number < length_of(warmed):
        synapse, number = Synapse(warmed.start[number]), number + 1
        prefetch(synapse.target)
        if synapse.next and length_of(warmed) < most:
            warm_record(Words(synapse.next))
            extend(lane, warmed, 1)[0] = synapse.next.address
    for link in range(2 if has_many_rules(lane.engine) else 0):
        for number in range(length_of(warmed)):
            warm(lane.engine.world, Synapse(warmed.start[number]).target, NO_KEY, link)
