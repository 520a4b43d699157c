"""Seeded families of datasets for the quality benchmark. The class -1 is noise."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import pdist

Labelled = tuple[np.ndarray, np.ndarray]

BLOBS: dict[str, Callable[[Generator, int, int], np.ndarray]] = {
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "ellipse": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
    "uniform box": lambda rng, n, d: rng.random((n, d)) * rng.uniform(1, 3, d),
    "skewed": lambda rng, n, d: (
        rng.lognormal(0, 0.6, (n, d)) if rng.integers(2) else rng.gamma(1.5, size=(n, d))
    ),
}


def blob_shape(rng: Generator) -> tuple[int, int]:
    """From 100 to 5,000 rows, evenly on a log scale, and from 1 to 10 columns."""
    return int(100 * 50 ** rng.random()), int(rng.choice([1, 2, 2, 2, 3, 5, 10]))


def _centres(rng: Generator, columns: int, apart: float) -> Labelled:
    """For each of 300 to 1,200 rows, one of 2 to 6 centres that lie at least so far apart; and which."""
    tries = rng.normal(size=(10, rng.integers(2, 7), columns))
    centres = max(tries, key=lambda each: pdist(each).min() / pdist(each).max())
    classes = rng.integers(len(centres), size=rng.integers(300, 1200))
    return centres[classes] * apart / pdist(centres).min(), classes


def _round(rng: Generator, columns: int, apart: float) -> Labelled:
    centres, classes = _centres(rng, columns, apart)
    return centres + rng.normal(size=centres.shape), classes


def _rounded(rng: Generator) -> Labelled:
    points, classes = _round(rng, 2, 7)
    points[:, 0] = points[:, 0].round()
    return points, classes


def _noisy(rng: Generator) -> Labelled:
    points, classes = _round(rng, 2, 7)
    noise = rng.uniform(points.min(axis=0) - 4, points.max(axis=0) + 4, (len(points) // 4, 2))
    return np.vstack([points, noise]), np.append(classes, [-1] * len(noise))


def _skewed(rng: Generator) -> Labelled:
    centres, classes = _centres(rng, int(rng.choice([2, 4])), 7)
    return centres + rng.exponential(size=centres.shape), classes


def _boxes(rng: Generator) -> Labelled:
    centres, classes = _centres(rng, int(rng.choice([2, 3])), 1.8)
    return centres + rng.random(centres.shape), classes


def _waves(rng: Generator) -> Labelled:
    classes = rng.integers(rng.integers(2, 5), size=1200)
    along = rng.uniform(0, 10, len(classes))
    return np.column_stack([along, np.sin(along) + 2 * classes]) + rng.normal(
        0, 0.15, (len(classes), 2)
    ), classes


def _tilted(rng: Generator) -> Labelled:
    centres, classes = _centres(rng, 6, 7)
    shapes = rng.normal(size=(classes.max() + 1, 6, 6)) / np.sqrt(6)
    return centres + np.einsum("ij,ijk->ik", rng.normal(size=centres.shape), shapes[classes]), classes


def _counts(rng: Generator) -> Labelled:
    centres, classes = _centres(rng, 8, 3)
    return rng.poisson((centres - centres.min(axis=0) + 1) ** 2).astype(float), classes


def _answers(rng: Generator) -> Labelled:
    centres, classes = _centres(rng, 24, 1)
    return ((centres > 0) ^ (rng.random(centres.shape) < 0.1)).astype(float), classes


FAMILIES: dict[str, Callable[[Generator], Labelled]] = {
    "round, 16 to 64 columns": lambda rng: _round(rng, int(rng.choice([16, 32, 64])), 4),
    "one column rounded": _rounded,
    "20% uniform noise": _noisy,
    "skewed clusters": _skewed,
    "uniform boxes": _boxes,
    "parallel waves": _waves,
    "tilted ellipsoids": _tilted,
    "Poisson counts": _counts,
    "yes-or-no answers": _answers,
}
