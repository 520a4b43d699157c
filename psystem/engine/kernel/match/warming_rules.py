"""Fetch ahead the rules that a batch of fresh rows sets off, in a model with more rules than the cache holds.

That is how P-Lingua and WebSnapse write a large system: each cell has a label and rules of its own.
"""

from psystem.engine.kernel.layout import Fresh, Lane, Trigger
from psystem.engine.kernel.match.triggers import filing_code
from psystem.engine.kernel.support.buffers import cut_to, extend, length_of, warm_record
from psystem.engine.kernel.support.tables import warm_values
from psystem.engine.kernel.tissue.cells import NO_KEY, warm
from psystem.engine.kernel.tissue.places import fields_of, row_at
from psystem.engine.kernel.tissue.stamps import is_listed_again
from psystem.engine.native.machine import compiled, inlined, prefetch
from psystem.engine.native.pointers import Words

MOST_FOR_A_ROW = 8


@inlined
def _list_codes(lane: Lane, fresh: Fresh) -> None:
    """Under which its triggers are filed."""
    bag, triggers = fresh.bag, fresh.bag.kind.fresh
    for number in range(triggers.mask_count if not is_listed_again(fresh) else 0):
        fields = fields_of(lane, bag, row_at(bag, fresh.position, bag.kind.arity))
        extend(lane, lane.warmed, 1)[0] = filing_code(triggers, number, bag.cell, fields)


@inlined
def _list_chains(lane: Lane, most: int) -> None:
    """Follow all the chains a trigger at a time, so that the misses overlap."""
    number = 0
    while number < length_of(lane.warmed):
        trigger = Trigger(lane.warmed.start[number])
        warm_record(Words(trigger.rule))
        prefetch(trigger.across_label)
        if trigger.next and length_of(lane.warmed) < most:
            warm_record(Words(trigger.next))
            extend(lane, lane.warmed, 1)[0] = trigger.next.address
        number += 1


@compiled
def warm_triggers(lane: Lane, first: Fresh, end: Fresh) -> None:
    warmed, world = lane.warmed, lane.engine.world
    cut_to(warmed, 0)
    for number in range(end - first):
        _list_codes(lane, first + number)
    warm_values(lane.engine.filed, warmed)
    _list_chains(lane, MOST_FOR_A_ROW * length_of(warmed))
    for link in range(2):
        for number in range(length_of(warmed)):
            trigger = Trigger(warmed.start[number])
            prefetch(trigger.rule.constants)
            if trigger.across_label:
                warm(world, trigger.across_label, NO_KEY, link)
