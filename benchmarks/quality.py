"""The adjusted Rand index (ARI) of a clustering rule file, with the number of clusters given and chosen.

    python -m benchmarks.quality sets FOLDER      NAME.data.gz with NAME.labels0.gz; label 0 is not scored
    python -m benchmarks.quality tables FILE...   those tables and scikit-learn's, beside k-means on z-scores
    python -m benchmarks.quality generated        seeded families of shapes, beside k-means
    python -m benchmarks.quality blobs            how often a single blob is one cluster

All run on the engine. `--scale auto` takes the numbers as `kstdpc cluster` does, and `none` as KSTDPC does.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks.families import BLOBS, FAMILIES, blob_shape
from kstdpc_model import DEFAULT_MODEL
from kstdpc_model.clustering import cluster
from psystem.data.reader import read_dataset
from psystem.data.scaling import METHODS, scaled

POINTS, LABELS = ".data.gz", ".labels0.gz"
UNSCORED = -1
Labelled = tuple[np.ndarray, np.ndarray]


def labelled_sets(folder: Path, scale: str) -> Iterator[tuple[str, list[Labelled]]]:
    for path in sorted(folder.glob("*" + POINTS)):
        name = path.name.removesuffix(POINTS)
        truth = np.loadtxt(path.with_name(name + LABELS), dtype=int) - 1
        yield name, [(read_dataset(np.loadtxt(path, ndmin=2), scale=scale).values, truth)]


def tables(paths: list[Path], scale: str) -> Iterator[tuple[str, list[Labelled]]]:
    """A file's classes are in the column named as labels, or else in its last."""
    for name in ("iris", "wine", "breast_cancer", "digits"):
        points, truth = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield f"sklearn-{name}", [(read_dataset(points, scale=scale).values, truth)]
    for path in paths:
        dataset = read_dataset(path, missing="drop", scale=scale)
        if dataset.labels is None:
            dataset = read_dataset(path, "last", missing="drop", scale=scale)
        yield path.stem, [(dataset.values, np.unique(np.asarray(dataset.labels), return_inverse=True)[1])]


def measure(points: np.ndarray, truth: np.ndarray, model: str, z_scores: bool) -> list[float]:
    """The true and the chosen number; then the ARI of k-means, and with the number given and chosen."""
    scored = truth != UNSCORED
    clusters = len(np.unique(truth[scored]))
    k_means = KMeans(clusters, n_init=10, random_state=0).fit_predict(
        scaled(points, "zscore") if z_scores else points
    )
    given, chosen = cluster(points, clusters, model=model), cluster(points, model=model)
    scores = (
        adjusted_rand_score(truth[scored], labels[scored])
        for labels in (k_means, given.labels, chosen.labels)
    )
    return [clusters, len(chosen.centres), *scores]


def print_scores(groups: Iterable[tuple[str, list[Labelled]]], model: str, z_scores: bool = False) -> None:
    print(f"{'set':<24} clusters   chosen  k-means ARI given ARI chosen")
    lines = []
    for name, sets in groups:
        lines.append(np.mean([measure(*each, model, z_scores) for each in sets], axis=0))
        print(f"{name:<24}", "{:8.3g} {:8.3g} {:8.3f} {:9.3f} {:10.3f}".format(*lines[-1]), flush=True)
    print(f"{f'mean of {len(lines)}':<42}", "{:8.3f} {:9.3f} {:10.3f}".format(*np.mean(lines, axis=0)[2:]))


def print_blobs(seeds: range, model: str) -> None:
    for name, blob in BLOBS.items():
        draws = (np.random.default_rng([seed, *name.encode()]) for seed in seeds)
        whole = sum(len(cluster(blob(rng, *blob_shape(rng)), model=model).centres) == 1 for rng in draws)
        print(f"{name:<24} one cluster in {whole} of {len(seeds)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("sets", "tables", "generated", "blobs"))
    parser.add_argument("paths", type=Path, nargs="*")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a rule file or a shipped name")
    parser.add_argument("--scale", choices=METHODS, help="default: none for sets, auto for tables")
    parser.add_argument("--seeds", type=int, help="sets in each family (default: 8, or 50 for blobs)")
    args = parser.parse_args()
    if args.what == "sets":
        if len(args.paths) != 1 or not any(args.paths[0].glob("*" + POINTS)):
            parser.error(f"sets takes one folder with files named *{POINTS}")
        print_scores(labelled_sets(args.paths[0], args.scale or "none"), args.model)
    elif args.what == "tables":
        print_scores(tables(args.paths, args.scale or "auto"), args.model, z_scores=True)
    elif args.what == "generated":
        seeds = range(args.seeds or 8)
        groups = (
            (name, [family(np.random.default_rng([seed, *name.encode()])) for seed in seeds])
            for name, family in FAMILIES.items()
        )
        print_scores(groups, args.model)
    else:
        print_blobs(range(args.seeds or 50), args.model)


if __name__ == "__main__":
    main()
