"""Which of a step's instances compete: for an object, a channel or a cell."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from psystem.reference.effort import Meter
from psystem.reference.instance import Instance, Weight
from psystem.reference.selection import Conditions, Resource, capacity
from psystem.reference.tissue import Tissue


class Candidate(NamedTuple):
    """An instance, which also stands for the others of its rule that need and do exactly the same."""

    instance: Instance
    most: int
    """How often it could apply on its own."""
    shares: dict[Resource, int]
    """What one application uses of the resources that may run out."""
    weight: Weight
    """Of all the instances that it stands for."""
    identities: list[Hashable]
    """Theirs. The same set marks its counterpart in a cell that is alike."""


class Supplies:
    """The objects that some instances take."""

    def __init__(self, instances: list[Instance], conditions: Conditions) -> None:
        places: dict[Resource, int] = {}
        self._takers = [
            (
                conditions.applies_once(one),
                [(places.setdefault(key, len(places)), share) for key, share in one.takes.items()],
            )
            for one in instances
            if one.takes
        ]
        self._objects = [(cell, term) for _, cell, term in places]

    def usable(self, tissue: Tissue) -> tuple[int, ...]:
        """How many there are of each, up to what the instances could take. Nothing else bears on a step."""
        cells = tissue.cells
        held = [cells[cell].objects[term] for cell, term in self._objects]
        wanted = [0] * len(held)
        for once, shares in self._takers:
            most = 1 if once else min([held[place] // share for place, share in shares])
            for place, share in shares:
                wanted[place] += most * share
        return tuple(map(min, held, wanted))


def candidates_of(
    instances: Iterable[Instance], tissue: Tissue, conditions: Conditions, meter: Meter
) -> list[Candidate]:
    distinct: dict[Hashable, Candidate] = {}
    wanted: dict[Resource, int] = defaultdict(int)
    for instance in instances:
        meter.spend(3 + len(instance.effect) // 2)
        demands = conditions.demands(instance)
        key = instance.number, instance.cells, frozenset(demands.items()), frozenset(instance.effect.items())
        if twin := distinct.get(key):  # `a(x) a(y)` matches each pair twice
            distinct[key] = twin._replace(weight=twin.weight + instance.weight)
            twin.identities.append(instance.identity)
            continue
        limits = (capacity(tissue, used) // share for used, share in demands.items() if used[0] != "cell")
        most = min(limits, default=1)  # an instance that nothing bounds is a fault
        if conditions.greedy and instance.fault:  # one application decides the step
            most = 1
        distinct[key] = Candidate(instance, most, demands, instance.weight, [instance.identity])
        for resource, share in demands.items():
            wanted[resource] += most * share
    scarce = {resource for resource, total in wanted.items() if total > capacity(tissue, resource)}
    return [
        Candidate(
            instance,
            most,
            {key: share for key, share in demands.items() if key in scarce},
            weight,
            identities,
        )
        for instance, most, demands, weight, identities in distinct.values()
    ]


def tied_groups(
    candidates: list[Candidate], ties: Callable[[Candidate], Iterable[Hashable]]
) -> list[list[Candidate]]:
    """The connected components, where two candidates are joined if they have a tie in common."""
    ties_at = [list(ties(candidate)) for candidate in candidates]
    tied = defaultdict(list)
    for position, own in enumerate(ties_at):
        for tie in own:
            tied[tie].append(position)
    groups, unplaced = [], set(range(len(candidates)))
    for first in range(len(candidates)):
        if first in unplaced:
            unplaced.remove(first)
            group = [first]
            for position in group:
                for tie in ties_at[position]:
                    joined = unplaced.intersection(tied.pop(tie, ()))
                    unplaced -= joined
                    group += joined
            groups.append([candidates[position] for position in sorted(group)])
    return groups


def bonds(candidate: Candidate, conditions: Conditions) -> Iterator[Hashable]:
    """What makes its count depend on those of others: a scarce resource, a weak priority, or an idle home."""
    yield from candidate.shares
    instance = candidate.instance
    if conditions.mode == "minimal" or (conditions.weak and instance.number in conditions.ranked):
        yield instance.home


def group_key(group: list[Candidate], tissue: Tissue) -> Hashable:
    """Equal for groups that fill in the same ways: the same instances, limits, and likeness of cells."""
    limits = [
        (one.instance, one.most, one.weight, *[(used, capacity(tissue, used)) for used in one.shares])
        for one in group
    ]
    return tuple(limits), tissue.likeness({cell for one in group for cell in one.instance.cells})
