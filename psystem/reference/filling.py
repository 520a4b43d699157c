"""The ways to give a count to each of some competing instances, found by backtracking."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import TypeVar

from psystem.reference.effort import Meter
from psystem.reference.instance import Instance
from psystem.reference.precedence import out_of_turn
from psystem.reference.rivalry import Candidate
from psystem.reference.selection import Chosen, Conditions, Resource, Selection, capacity
from psystem.reference.tissue import Tissue

Branch = TypeVar("Branch")
Mirror = list[tuple[int, int]]
"""The pairs of positions that trade places when two equal cells do, in order."""


def depth_first(
    root: Branch, depth: int, children: Callable[[int, Branch], Iterator[Branch]]
) -> Iterator[Branch]:
    """The nodes at that depth of a tree, which may be deeper than Python's recursion allows."""
    path = [iter([root])]
    while path:
        for node in path[-1]:
            if len(path) > depth:
                yield node
            else:
                path.append(children(len(path) - 1, node))
                break
        else:
            path.pop()


def fillings(
    group: list[Candidate], tissue: Tissue, conditions: Conditions, meter: Meter
) -> Iterator[Chosen]:
    """The choices that overdraw nothing, and leave out nothing that the mode demands."""

    def rank(candidate: Candidate) -> tuple[bool, int, int]:
        instance = candidate.instance  # whatever gives way to an instance comes after it
        return instance.rule.splits, instance.home, len(conditions.higher[instance.number])

    group = sorted(group, key=rank)
    users: dict[Resource, list[int]] = defaultdict(list)
    for position, candidate in enumerate(group):
        for resource in candidate.shares:
            users[resource].append(position)
    left = {resource: capacity(tissue, resource) for resource in users}
    counts = [0] * len(group)
    greedy = conditions.greedy
    mirrors = _mirrors(group, tissue)

    def giving_way(position: int, resource: Resource) -> list[int]:
        meter.spend(len(users[resource]) // 8)
        number, home = group[position].instance.number, group[position].instance.home
        return [
            rival for rival in users[resource] if conditions.gives_way(group[rival].instance, number, home)
        ]

    def could_add(position: int) -> bool:
        _, most, shares, *_ = group[position]
        for resource, share in shares.items():
            rivals = giving_way(position, resource) if conditions.evicts else ()
            if (
                left[resource] + sum(counts[rival] * group[rival].shares[resource] for rival in rivals)
                < share
            ):
                return False
        return counts[position] < most

    def room(position: int) -> int:
        _, most, shares, *_ = group[position]
        return min([most, *(left[resource] // share for resource, share in shares.items())])

    def give(position: int, count: int) -> None:
        for resource, share in group[position].shares.items():
            left[resource] -= share * (count - counts[position])
        counts[position] = count

    def fewest(position: int) -> int:
        """With fewer, the instances after this one could not use up anything that it needs."""
        _, least, shares, *_ = group[position]
        for resource, share in shares.items():
            meter.spend(len(users[resource]))
            later = {rival for rival in users[resource] if rival > position}
            later.difference_update(giving_way(position, resource) if conditions.evicts else ())
            spare = left[resource] - sum(room(rival) * group[rival].shares[resource] for rival in later)
            least = min(least, counts[position] + spare // share)
        return least

    due = defaultdict(list)  # an instance is judged as soon as all its rivals have their counts
    for position, candidate in enumerate(group if greedy else ()):
        due[max((users[resource][-1] for resource in candidate.shares), default=position)].append(position)

    def choose(position: int, chosen: Chosen) -> Iterator[Chosen]:
        most = room(position)
        for mirror in mirrors.get(position, ()):
            most = min(most, _mirrored(mirror, counts, position, most))
        options: Iterable[int] = range(most, -1, -1)
        if greedy and most > 1:  # a single application may shut out a rival, so none is a case apart
            none = [0] if fewest(position) <= 0 else []
            give(position, 1)
            options = chain(range(most, max(fewest(position), 1) - 1, -1), none)
        for count in options:
            meter.spend(1 + len(due[position]) // 2)
            give(position, count)
            if not any(map(could_add, due[position])):
                yield (*chosen, (group[position].instance, count)) if count else chosen
        give(position, 0)

    def unfinished(number: int, home: int, _: Selection) -> Iterator[Instance]:
        """A fault that is chosen stops the run, whatever follows it."""
        meter.spend(1 + len(group) // 8)
        instances = (one.instance for at, one in enumerate(group) if not (one.instance.fault and counts[at]))
        return (instance for instance in instances if (instance.number, instance.home) == (number, home))

    nothing: Chosen = ()
    for chosen in depth_first(nothing, len(group), choose):
        if conditions.mode == "minimal":
            busy = {instance.home for instance, _ in chosen}
            if any(could_add(at) for at, one in enumerate(group) if one.instance.home not in busy):
                continue
        if not (conditions.weak and out_of_turn(conditions, tissue, chosen, unfinished)):
            yield chosen


def _mirrors(group: list[Candidate], tissue: Tissue) -> dict[int, list[Mirror]]:
    """The swaps of neighbours among equal cells, under each position that is the later one of a pair."""
    positions = defaultdict(list)
    for position, candidate in enumerate(group):
        for cell in candidate.instance.cells:
            positions[cell].append(position)
    mirrors: dict[int, list[Mirror]] = defaultdict(list)
    if not (alike := tissue.likeness(positions)):
        return mirrors
    place = {(one.instance.cells, frozenset(one.identities)): position for position, one in enumerate(group)}
    for one, other in (pair for cells in alike for pair in pairwise(cells)):
        swap, mirror = {one: other, other: one}, []
        for position in sorted({*positions[one], *positions[other]}):
            instance, *_, identities = group[position]
            image = place[tuple(swap.get(cell, cell) for cell in instance.cells), frozenset(identities)]
            if position < image:
                mirror.append((position, image))
                mirrors[image].append(mirror)
    return mirrors


def _mirrored(mirror: Mirror, counts: list[int], position: int, otherwise: int) -> int:
    """A bound on a count. Of two choices that differ by the swap, only the greater as a list is kept."""
    for first, second in mirror:
        if second == position:
            return counts[first]
        if second > position or counts[first] != counts[second]:
            break
    return otherwise
