"""A fixed place for every node that ever exists, so that nothing jumps about as the steps go by."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

Places = dict[int, NDArray[np.float64]]

MANY = 12  # a larger family is drawn as a ring, unless it has a shape of its own
MAX_IN_GRID = 64
MAX_ON_ONE_RING = 480
MAX_FOR_SPRINGS = 300
INNER = 0.5  # the radius of what a ring surrounds


def lay_out(
    families: Mapping[int, int], mothers: Mapping[int, int], edges: Mapping[tuple[int, int], int]
) -> Places:
    """Places from -1 to 1 on both axes. `families` has every node; `edges` says how busy each pair is."""
    graph = nx.Graph()
    graph.add_nodes_from(_by_descent(sorted(families), mothers))
    graph.add_weighted_edges_from(
        ((*pair, busy) for pair, busy in edges.items() if pair[0] != pair[1]), "busy"
    )
    if not graph.number_of_edges() and len(graph) <= MAX_IN_GRID:
        return _grid(list(graph))
    return _arrange(graph, families, mothers)


def _by_descent(nodes: Sequence[int], mothers: Mapping[int, int]) -> list[int]:
    """Each cell, then its daughters from the youngest: this spreads every generation evenly over a ring."""
    daughters = defaultdict(list)
    for daughter in sorted(mothers):
        daughters[mothers[daughter]].append(daughter)
    order, waiting = [], [node for node in reversed(nodes) if node not in mothers]
    while waiting:
        order.append(waiting.pop())
        waiting += daughters[order[-1]]
    return order


def _arrange(graph: Any, families: Mapping[int, int], mothers: Mapping[int, int]) -> Places:
    family, size = Counter(families[node] for node in graph).most_common(1)[0]
    if size <= MANY:
        descent = [(mother, node) for node, mother in mothers.items() if node in graph and mother in graph]
        return _by_distance(graph, descent)
    members = [node for node in graph if families[node] == family]
    rest = graph.copy()
    rest.remove_nodes_from(members)
    others = _arrange(rest, families, mothers) if len(rest) else {}
    places = _own_shape(graph.subgraph(members), members)
    if places is None:
        if len(rest) > 2 and rest.number_of_edges() < len(rest) / 2:
            others = _rings(sorted(rest))
        return _rings(members) | {node: place * INNER for node, place in others.items()}
    if not others:
        return places
    beside = {node: place * [0.15, 0.6] + [0.85, 0] for node, place in others.items()}
    return beside | {node: place * 0.75 - [0.25, 0] for node, place in places.items()}


def _own_shape(graph: Any, members: Sequence[int]) -> Places | None:
    """Places for cells in a sparse network, such as a tree or a lattice, that is not mainly a chain."""
    if graph.number_of_edges() > 4 * len(members) or not nx.is_connected(graph):
        return None
    chain = sum(graph.edges[pair]["busy"] for pair in pairwise(members) if graph.has_edge(*pair))
    if chain >= 0.75 * graph.size("busy"):
        return None
    if len(graph) <= MAX_FOR_SPRINGS:
        return _by_distance(graph)
    places = _lying_flat(np.array(list(nx.spectral_layout(graph).values())))
    apart = len(np.unique(places.round(3), axis=0)) == len(places)  # a tree's leaves fall together
    return dict(zip(graph, places, strict=True)) if apart else None


def _by_distance(graph: Any, descent: Sequence[tuple[int, int]] = ()) -> Places:
    """Kamada and Kawai's layout. No two nodes are asked to be further apart than the square has room for."""
    if len(graph) == 1:
        return {node: np.zeros(2) for node in graph}
    joined = nx.Graph(graph)
    joined.add_edges_from(descent)
    paths = dict(nx.all_pairs_shortest_path_length(joined))
    furthest = max(max(lengths.values()) for lengths in paths.values())
    # The square root bends chains, and keeps the many partners of one cell apart.
    bend = np.sqrt if len(graph) <= 2 * MANY else float
    distances = {a: {b: bend(paths[a].get(b, furthest + 1)) for b in graph} for a in graph}
    # Classical scaling gives a start without folds; the small circle parts the nodes that it puts together.
    squares = np.array([list(row.values()) for row in distances.values()]) ** 2
    squares = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    weights, axes = np.linalg.eigh(-squares / 2)
    start = axes[:, -2:] * np.sqrt(np.abs(weights[-2:])) + _circle(len(graph), 0.1) / 5
    places = nx.kamada_kawai_layout(joined, distances, pos=dict(zip(graph, start, strict=True)))
    flat = _lying_flat(np.array(list(places.values())))
    return dict(zip(places, _apart(flat) if len(graph) <= 2 * MANY else flat, strict=True))


def _apart(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """Push apart the nodes that are nearer than most, such as two hubs of the same cells."""
    gaps = np.sort(np.linalg.norm(places[:, None] - places, axis=2))[:, 1]
    for _ in range(30):
        offsets = places[:, None] - places
        lengths = np.linalg.norm(offsets, axis=2, keepdims=True)
        lack = np.maximum(np.median(gaps) - lengths, 0)
        places = places + (offsets / np.maximum(lengths, 1e-9) * lack).sum(axis=1) / 4
        places /= np.abs(places).max()
    return places


def _lying_flat(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """With the long axis across, or else turned to take the least room; the first at top left."""
    places = places @ np.linalg.svd(places - places.mean(axis=0), full_matrices=False)[2].T
    angles = np.linspace(0, np.pi, 60, endpoint=False)
    turned = [places @ [[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]] for a in angles]
    rooms = np.array([np.ptp(points, axis=0) @ [1, 1.5] for points in turned]).round(3)
    best = turned[rooms.argmin() if np.ptp(places, axis=0).min() > 0.9 * np.ptp(places) else 0]
    best = best - (best.min(axis=0) + best.max(axis=0)) / 2
    return best / np.abs(best).max() * np.where(best[0] > 1e-6, -1, 1)


def _grid(nodes: Sequence[int]) -> Places:
    """Column by column, about twice as wide as high."""
    rows = max(1, round(np.sqrt(len(nodes) / 2)))
    places = np.column_stack(np.divmod(np.arange(len(nodes)), rows)).astype(float)
    places -= places.max(axis=0) / 2
    return dict(zip(nodes, places / max(places.max(), 0.5), strict=True))


def _circle(count: int, turn: float = 0.0) -> NDArray[np.float64]:
    """Clockwise from the top, on a screen."""
    angles = (np.arange(count) / count + turn) * 2 * np.pi
    return np.column_stack([np.sin(angles), -np.cos(angles)])


def _rings(members: Sequence[int]) -> Places:
    """Neighbours in the order stay close: they fill one spoke of the rings after another."""
    count = len(members)
    rings = 1 if count <= MAX_ON_ONE_RING else round(np.sqrt(count) / 4)
    spokes = -(-count // rings)
    spoke, ring = np.divmod(np.arange(count), rings)
    radii = np.exp(-ring * 2 * np.pi / spokes * 0.9)
    return dict(zip(members, _circle(spokes)[spoke] * radii[:, None], strict=True))
