"""Nested cells as the rows of an outline. Siblings that are alike, with all that lies in them, share one."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from psystem.model.cell_tree import TOP, CellTree


class TreeRow(NamedTuple):
    ids: Sequence[int]
    """None of them, in a row that counts cells which are left out."""
    depth: int
    hidden: int = 0


def tree_rows(
    kinds: Mapping[int, Hashable],
    families: Mapping[int, Hashable],
    parents: Mapping[int, int],
    most: int | None,
) -> Iterator[TreeRow]:
    """At most `most` rows of cells, for which the families of siblings take turns."""
    tree = CellTree(kinds, parents, kinds.__getitem__)
    children, sizes = tree.children, dict.fromkeys(kinds, 1)
    for cell in reversed(tree.inside([TOP])):
        sizes[cell] += sum(sizes[child] for child in children.get(cell, ()))

    inside: dict[int, list[list[int]]] = {}
    """For each row that is shown, by its first cell: the rows that could lie in it."""
    queue: list[tuple[int, int, int, list[int]]] = [(0, 0, 0, [TOP])]
    tiebreak = count()
    while queue and (most is None or len(inside) <= most):
        turn, depth, _, ids = heapq.heappop(queue)
        groups = defaultdict(list)
        for child in sorted(child for cell in ids for child in children.get(cell, ())):
            groups[tree.kind(child), None if ids != [TOP] else parents.get(child)].append(child)
        inside[ids[0]] = list(groups.values())
        turns: Counter[Hashable] = Counter()
        for group in groups.values():
            heapq.heappush(queue, (turn + turns[families[group[0]]], depth + 1, next(tiebreak), group))
            turns[families[group[0]]] += 1

    waiting = [TreeRow([TOP], -1)]
    while waiting:
        row = waiting.pop()
        if row.depth >= 0:
            yield row
        if row.ids:
            rows = inside[row.ids[0]]
            if hidden := sum(sizes[cell] for ids in rows if ids[0] not in inside for cell in ids):
                waiting.append(TreeRow((), row.depth + 1, hidden))
            waiting += (TreeRow(ids, row.depth + 1) for ids in reversed(rows) if ids[0] in inside)
