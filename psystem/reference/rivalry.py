"""Which of a step's instances compete: for an object, a channel or a cell."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from psystem.reference.effort import Meter
from psystem.reference.instance import Instance
from psystem.reference.selection import Conditions, Resource, capacity
from psystem.reference.tissue import Tissue


class Candidate(NamedTuple):
    """An instance, which also stands for the others of its rule that need and do exactly the same."""

    instance: Instance
    most: int
    """How often it could apply on its own."""
    shares: dict[Resource, int]
    """What one application uses of the resources that may run out."""
    weight: Fraction
    """Of all the instances that it stands for."""


def candidates_of(
    instances: Iterable[Instance], tissue: Tissue, conditions: Conditions, meter: Meter
) -> list[Candidate]:
    distinct: dict[Hashable, Candidate] = {}
    wanted: dict[Resource, int] = defaultdict(int)
    for instance in instances:
        meter.spend(3 + len(instance.effect) // 2)
        demands = conditions.demands(instance)
        key = instance.number, instance.cells, frozenset(demands.items()), instance.outcome
        if twin := distinct.get(key):  # `a(x) a(y)` matches each pair twice
            distinct[key] = twin._replace(weight=twin.weight + instance.weight)
            continue
        limits = (capacity(tissue, used) // share for used, share in demands.items() if used[0] != "cell")
        most = min(limits, default=1)  # an instance that nothing bounds is a fault
        if conditions.greedy and instance.fault:  # one application decides the step
            most = 1
        distinct[key] = Candidate(instance, most, demands, instance.weight)
        for resource, share in demands.items():
            wanted[resource] += most * share
    scarce = {resource for resource, total in wanted.items() if total > capacity(tissue, resource)}
    return [
        Candidate(instance, most, {key: share for key, share in demands.items() if key in scarce}, weight)
        for instance, most, demands, weight in distinct.values()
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
