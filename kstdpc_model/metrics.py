"""Measures of any labelling. Distances are Euclidean, and memory is linear in the number of points.

A point labelled NOISE is in no cluster: it has no silhouette, and counts as wrong in the accuracy.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from psystem.errors import DataError

NOISE = -1
LARGEST_VALUE = 1e150
BLOCK = 2**18
"""Distances held at once: few enough to stay in the processor's cache."""


class Agreement(NamedTuple):
    accuracy: float
    """The share of points right under the best one-to-one matching of clusters with classes."""
    nmi: float
    """Mutual information over the mean of the two entropies."""
    ari: float


class Diameters(NamedTuple):
    complete: float
    """The greatest distance."""
    average: float
    """The mean distance over pairs; 0 for a single point."""
    centroid: float
    """Twice the mean distance to the centroid."""


class Linkages(NamedTuple):
    single: float
    complete: float
    average: float
    centroid: float
    ward: float
    """|S||T| / (|S| + |T|) times the squared distance of the centroids."""


def agreement(truth: ArrayLike, labels: ArrayLike) -> Agreement:
    """How well labels match the true classes. A point whose class is the empty text is not scored."""
    truth, labels = _aligned(truth, labels)
    known = truth != ""
    if not known.any():
        raise DataError("no point has a true class")
    classes, clusters = _numbered(truth[known]), _numbered(labels[known])
    clustered = ~is_noise(labels[known])
    accuracy = _best_matching(classes[clustered], clusters[clustered]) / len(classes)
    sizes = np.bincount(classes), np.bincount(clusters), _contingency(classes, clusters)[2]
    if len(sizes[0]) == len(sizes[1]) == len(sizes[2]):  # the same partition
        return Agreement(accuracy, 1.0, 1.0)
    # Importing these two from scikit-learn would take longer than most runs.
    first, second, joint = (float(-(each / len(classes)) @ np.log(each / len(classes))) for each in sizes)
    in_class, in_cluster, in_both = (int(each @ (each - 1)) for each in sizes)
    pairs = len(classes) * (len(classes) - 1)
    by_chance = 2 * in_class * in_cluster
    return Agreement(
        accuracy,
        max(0.0, 2 * (first + second - joint) / (first + second)),
        (2 * in_both * pairs - by_chance) / ((in_class + in_cluster) * pairs - by_chance),
    )


def _numbered(values: np.ndarray) -> np.ndarray:
    """Equal values get equal numbers, from 0. Hashing text is far faster than sorting it."""
    if values.dtype.kind != "O":
        return np.unique(values, return_inverse=True)[1]
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(numbers.__getitem__, values), np.intp, len(values))


def _contingency(classes: np.ndarray, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of a class and a cluster that share points, and how many."""
    width = clusters.max() + 1
    pairs, counts = np.unique(classes * width + clusters, return_counts=True)
    return pairs // width, pairs % width, counts


def _best_matching(classes: np.ndarray, clusters: np.ndarray) -> int:
    """The most points that a one-to-one matching gets right. Sparse, as there may be n groups a side."""
    from scipy import sparse
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not len(classes):
        return 0
    # Counted here, since SciPy 1.13.0 does not add up repeated entries. Every class also gets a partner of
    # its own, worth 1, so that a full matching exists.
    rows, columns, counts = _contingency(classes, clusters)
    shared = sparse.csr_matrix((counts + 1.0, (rows, columns)))
    graph = sparse.hstack([shared, sparse.identity(shared.shape[0])], format="csr")
    return round(graph[min_weight_full_bipartite_matching(graph, maximize=True)].sum()) - shared.shape[0]


def is_noise(labels: np.ndarray) -> np.ndarray:
    return np.isin(labels, [NOISE] if labels.dtype.kind in "if" else [str(NOISE), ""])


def members(labels: ArrayLike) -> dict[Any, np.ndarray]:
    """Each cluster's rows, in order of label."""
    labels = np.asarray(labels)
    rows = np.flatnonzero(~is_noise(labels))
    rows = rows[np.argsort(labels[rows], kind="stable")]
    names, starts = np.unique(labels[rows], return_index=True)
    groups = dict(zip(names.tolist(), np.split(rows, starts[1:]), strict=False))
    if all(isinstance(name, str) and name.isdecimal() for name in groups):  # 2 comes before 10
        return {name: groups[name] for name in sorted(groups, key=int)}
    return groups


def diameters(cluster: ArrayLike) -> Diameters:
    """The diameters of one set of points."""
    points = _as_points(cluster)
    _, greatest, total = _distance_summary(points, points)
    pairs = len(points) * (len(points) - 1)
    radius = _distance_summary(points.mean(axis=0, keepdims=True), points)[2] / len(points)
    return Diameters(greatest, total / max(pairs, 1), 2 * radius)


def linkages(first: ArrayLike, second: ArrayLike) -> Linkages:
    """The distances between two sets of points."""
    first, second = _as_points(first), _as_points(second)
    least, greatest, total = _distance_summary(first, second)
    pairs = len(first) * len(second)
    apart = float(np.linalg.norm(first.mean(axis=0) - second.mean(axis=0)))
    return Linkages(least, greatest, total / pairs, apart, pairs / (len(first) + len(second)) * apart**2)


def silhouettes(points: ArrayLike, labels: ArrayLike, rows: ArrayLike | None = None) -> np.ndarray:
    """Each point's silhouette: 0 if it is alone in its cluster, NaN for noise or if there is one cluster.

    With `rows`, only those points get one, and the rest NaN. That, the wait for scikit-learn's import,
    and its loss of digits far from the origin are why this is not its `silhouette_samples`.
    """
    points, labels = _aligned(_as_points(points), labels)
    groups = list(members(labels).values())
    values = np.full(len(points), np.nan)
    if len(groups) < 2:
        return values
    order, sizes = np.concatenate(groups), np.array([len(group) for group in groups])
    own = np.repeat(np.arange(len(groups)), sizes)
    wanted = np.arange(len(order)) if rows is None else np.flatnonzero(np.isin(order, rows))
    for part, distances in _distance_blocks(points[order[wanted]], points[order]):
        home = own[wanted[part]]
        at_home = np.arange(len(home)), home
        sums = np.add.reduceat(distances, np.cumsum(sizes) - sizes, axis=1)
        inside = sums[at_home] / np.maximum(sizes[home] - 1, 1)
        sums[at_home] = np.inf
        outside = (sums / sizes).min(axis=1)
        scale = np.maximum(inside, outside)
        values[order[wanted[part]]] = (outside - inside) * (sizes[home] > 1) / np.where(scale > 0, scale, 1)
    return values


def mean_silhouette(values: np.ndarray) -> float | None:
    """The mean of what `silhouettes` gives, or None if no point has one."""
    return None if np.isnan(values).all() else float(np.nanmean(values))


def silhouette(points: ArrayLike, labels: ArrayLike) -> float | None:
    """The mean silhouette, or None with fewer than two clusters."""
    return mean_silhouette(silhouettes(points, labels))


def negative_silhouettes(points: ArrayLike, labels: ArrayLike) -> np.ndarray:
    """The rows, from 0, that are on average nearer to another cluster than to their own."""
    return np.flatnonzero(silhouettes(points, labels) < 0)


def silhouette_scan(
    points: ArrayLike, label: Callable[[int], ArrayLike], counts: Iterable[int]
) -> dict[int, float | None]:
    """The mean silhouette of `label(count)`, for each number of clusters."""
    return {count: silhouette(points, label(count)) for count in counts}


def _distance_blocks(first: np.ndarray, second: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    from scipy.spatial.distance import cdist

    height = max(1, BLOCK // len(second))
    for start in range(0, len(first), height):
        part = slice(start, start + height)
        yield part, cdist(first[part], second)


def _distance_summary(first: np.ndarray, second: np.ndarray) -> tuple[float, float, float]:
    """The least, the greatest and the sum of all distances from one set to another."""
    blocks = np.array(
        [(block.min(), block.max(), block.sum()) for _, block in _distance_blocks(first, second)]
    )
    return float(blocks[:, 0].min()), float(blocks[:, 1].max()), float(blocks[:, 2].sum())


def _as_points(points: ArrayLike) -> np.ndarray:
    array = np.asarray(points, float)
    if array.ndim not in (1, 2) or not array.size or not np.isfinite(array).all():
        raise DataError("points must be a table of finite numbers, with at least one row")
    if np.abs(array).max() > LARGEST_VALUE:
        raise DataError(
            "the values are so large that squared distances would overflow", hint="Scale the data."
        )
    return array.reshape(len(array), -1)


def _aligned(rows: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    rows, labels = np.asarray(rows), np.asarray(labels)
    if labels.shape != (len(rows),):
        raise DataError(f"there are {len(rows):,} points, but the labels have the shape {labels.shape}")
    return rows, labels
