"""Whether a step's applications can be put in an order that weak priority allows.

An instance may be added only while no higher one in its home cell can be. Adding an application never makes
room for another, so it is safe to add whichever has its turn, until none is left or none has.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from psystem.reference.instance import Instance
from psystem.reference.selection import Chosen, Conditions, Resource, Selection
from psystem.reference.tissue import Tissue

FindInstances = Callable[[int, int, Selection], Iterator[Instance]]
"""Those of a rule in a home cell. It may skip any that the selection, as it grows, leaves no objects for."""


class OutOfTurn(NamedTuple):
    lower: Instance
    higher: Instance
    """It could still be added whenever the lower one was."""


def out_of_turn(
    conditions: Conditions, tissue: Tissue, chosen: Chosen, find: FindInstances
) -> list[OutOfTurn]:
    """For each rule and home whose turn never comes, one of its instances; nothing if there is an order."""
    selection = Selection(conditions, tissue)
    splits_last = conditions.division == "communication-first"
    for splitting in (False, True):
        stage = [pair for pair in chosen if (splits_last and pair[0].rule.splits) == splitting]
        if stuck := _add_in_turn(conditions, selection, stage, find):
            return stuck
    return []


def _add_in_turn(
    conditions: Conditions, selection: Selection, chosen: list[tuple[Instance, int]], find: FindInstances
) -> list[OutOfTurn]:
    pending: dict[tuple[int, int], list[tuple[Instance, int]]] = defaultdict(list)
    for instance, count in chosen:
        pending[instance.number, instance.home].append((instance, count))

    def superiors(number: int, home: int) -> Iterator[Instance]:
        """Yields each instance for as long as it can be added."""
        for higher in chain.from_iterable(
            find(above, home, selection) for above in sorted(conditions.higher[number])
        ):
            while selection.lacks(higher) is None:
                yield higher

    searches = {place: superiors(*place) for place in pending}
    obstacles: dict[tuple[int, int], Instance] = {}
    waiting: dict[Resource, list[tuple[int, int]]] = defaultdict(list)
    ready = dict.fromkeys(pending)
    while ready:
        place, _ = ready.popitem()
        if higher := next(searches[place], None):
            obstacles[place] = higher
            for resource in conditions.demands(higher):
                waiting[resource].append(place)
            continue
        for instance, count in pending.pop(place):
            selection.add(instance, count)
            for resource in conditions.demands(instance):
                ready.update((woken, None) for woken in waiting.pop(resource, ()) if woken in pending)
    return [OutOfTurn(applied[0][0], obstacles[place]) for place, applied in pending.items()]
