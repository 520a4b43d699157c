"""Orders, cycles and paths in a directed graph whose nodes are numbers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

Successors = Sequence[Collection[int]]

MOST_EDGES_FOR_A_LOOP = 5_000_000


def before_any_cycle(successors: Successors) -> list[int]:
    """The nodes that no cycle leads to, each before its successors. They are all, if there is no cycle."""
    entering = [0] * len(successors)
    for target in chain.from_iterable(successors):
        entering[target] += 1
    order = [node for node, edges in enumerate(entering) if not edges]
    for node in order:
        for target in successors[node]:
            entering[target] -= 1
            if not entering[target]:
                order.append(target)
    return order


def ancestors(successors: Successors, targets: Iterable[int]) -> set[int]:
    """The targets, and the nodes that lead to one."""
    found = set(pending := list(targets))
    before = defaultdict(list)
    for node, following in enumerate(successors if found else ()):
        for target in following:
            before[target].append(node)
    for node in pending:
        fresh = [earlier for earlier in before[node] if earlier not in found]
        found.update(fresh)
        pending += fresh
    return found


def shortest_path(successors: Successors, target: int) -> list[int]:
    return _way_back(first_arrivals(successors), target)


def first_arrivals(successors: Successors) -> dict[int, tuple[int, int]]:
    """For each node that node 0 leads to, nearest first: its distance, and its predecessor on the way."""
    arrivals, pending = {0: (0, -1)}, [0]
    for node in pending:
        for target in successors[node]:
            if target not in arrivals:
                arrivals[target] = arrivals[node][0] + 1, node
                pending.append(target)
    return arrivals


def shortest_loop(successors: Successors) -> tuple[list[int], list[int]] | None:
    """A path from node 0, and a cycle from its last node, with the fewest steps in all.

    In a very large graph it is the best that a bounded search finds.
    """
    if len(before_any_cycle(successors)) == len(successors):
        return None
    component, arrivals = _strong_components(successors), first_arrivals(successors)
    best: list[int] = []
    fewest, edges = len(successors) + 1, 0
    for start, (distance, _) in arrivals.items():
        if distance + 1 >= fewest or (best and edges > MOST_EDGES_FOR_A_LOOP):
            break
        way, pending = {start: (distance, -1)}, [start]
        for node in pending:
            steps, edges = way[node][0] + 1, edges + len(successors[node])
            if steps >= fewest:
                break
            if start in successors[node]:
                best, fewest = _way_back(way, node), steps
                break
            fresh = [one for one in successors[node] if component[one] == component[start] and one not in way]
            way.update(dict.fromkeys(fresh, (steps, node)))
            pending += fresh
    return (_way_back(arrivals, best[0]), best) if best else None


def _way_back(arrivals: dict[int, tuple[int, int]], node: int) -> list[int]:
    path = []
    while node >= 0:
        path.append(node)
        node = arrivals[node][1]
    return path[::-1]


def _strong_components(successors: Successors) -> list[int]:
    import numpy as np
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components

    targets = np.fromiter(chain.from_iterable(successors), np.int32)
    starts = np.cumsum([0, *map(len, successors)])
    graph = csr_matrix((np.ones(len(targets)), targets, starts), shape=(len(successors),) * 2)
    labels: list[int] = connected_components(graph, connection="strong")[1].tolist()
    return labels
