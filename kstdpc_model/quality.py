"""The metrics of one labelling, gathered as the commands report them."""

from itertools import combinations
from typing import Any

import numpy as np

from kstdpc_model import metrics

SILHOUETTE_WORK = 10**9
"""Pairs times (features + 8) that a sampled silhouette may take: all pairs of 10,000 points in the plane."""
LEAST_SAMPLE = 1000
MOST_LINKED = 200
"""Clusters whose linkages are still listed pair by pair."""


def sampled_silhouettes(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Exact silhouettes, of a random sample of the points if those of all would outlast the clustering."""
    size = max(LEAST_SAMPLE, SILHOUETTE_WORK // (len(points) * (points.shape[1] + 8)))
    rows = np.random.default_rng(0).choice(len(points), size, replace=False) if size < len(points) else None
    return metrics.silhouettes(points, labels, rows)


def overall(labels: np.ndarray, silhouettes: np.ndarray, truth: np.ndarray | None) -> dict[str, Any]:
    """The silhouette, and the agreement with the true classes if any are known."""
    measures: dict[str, Any] = {"silhouette": metrics.mean_silhouette(silhouettes)}
    measured = int(np.count_nonzero(~np.isnan(silhouettes)))
    if 0 < measured < np.count_nonzero(~metrics.is_noise(labels)):
        measures["silhouette_sample"] = measured
    if truth is not None and (truth != "").any():
        measures |= metrics.agreement(truth, labels)._asdict()
    return measures


def describe_overall(measures: dict[str, Any]) -> str:
    silhouette = measures["silhouette"]
    text = "no silhouette without two clusters" if silhouette is None else f"silhouette {silhouette:.4f}"
    if "silhouette_sample" in measures:
        text += f" (over {measures['silhouette_sample']:,} random points)"
    if "accuracy" in measures:
        text += "; against the true labels, accuracy {accuracy:.4f}, NMI {nmi:.4f}, ARI {ari:.4f}".format(
            **measures
        )
    return text


def means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Clusters by columns, for labels that count from 0."""
    return np.array([(points[rows] / len(rows)).sum(axis=0) for rows in metrics.members(labels).values()])


def within_clusters(points: np.ndarray, labels: np.ndarray, silhouettes: np.ndarray) -> list[dict[str, Any]]:
    return [
        {
            "cluster": name,
            "size": len(rows),
            "silhouette": metrics.mean_silhouette(silhouettes[rows]),
            "diameters": metrics.diameters(points[rows])._asdict(),
        }
        for name, rows in metrics.members(labels).items()
    ]


def between_clusters(points: np.ndarray, labels: np.ndarray) -> list[dict[str, Any]] | None:
    """The linkages of every pair of clusters, or None if there are too many."""
    clusters = {name: points[rows] for name, rows in metrics.members(labels).items()}
    if len(clusters) > MOST_LINKED:
        return None
    return [
        {"clusters": [first, second], **metrics.linkages(clusters[first], clusters[second])._asdict()}
        for first, second in combinations(clusters, 2)
    ]
