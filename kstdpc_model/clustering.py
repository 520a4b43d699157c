"""Run a clustering rule file on the engine, and read the result from its last configuration.

Such a file has the param `clusters`, and usually `k`. At the halt its output cells `cluster(c)` hold
`member(i)` for each of their points and one `centre(i)`; `score(i, rho, delta, gamma)` lies in any cell.
A cell `cluster(0)` with no centre holds the noise.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kstdpc_model import DEFAULT_MODEL
from kstdpc_model.metrics import NOISE
from psystem.engine.records import VECTOR_TAG, Snapshot, Sort
from psystem.errors import LimitError, ModelError
from psystem.language.loader import load_model
from psystem.limits import Limits
from psystem.run.run import Run

CHOSEN_BY_RULES = 0
"""The value of `clusters` that has a model such as the default one choose the number."""


@dataclass(frozen=True, eq=False)
class Clustering:
    labels: np.ndarray
    """Each point's cluster, from 0, or NOISE."""
    centres: np.ndarray
    """Each cluster's centre, as a row from 0."""
    rho: np.ndarray
    delta: np.ndarray
    gamma: np.ndarray
    steps: int
    model: str
    params: dict[str, Any]
    chosen: dict[str, str]
    """For `k` and `clusters`, if they were not given: what chose them."""

    @property
    def k(self) -> int | None:
        return int(self.params["k"]) if "k" in self.params else None

    def describe(self) -> str:
        """One line: the model, k and the number of clusters, what chose them, and the steps."""
        settings = {"k": self.k, "clusters": len(self.centres)}
        parts = [
            f"{name} = {value}" + (f" (chosen by {self.chosen[name]})" if name in self.chosen else "")
            for name, value in settings.items()
            if value is not None
        ]
        return f"{self.model}; {'; '.join(parts)}; {self.steps:,} steps"


def cluster(
    points: np.ndarray,
    clusters: int | None = None,
    k: int | None = None,
    model: str | Path = DEFAULT_MODEL,
    params: Mapping[str, Any] | None = None,
    limits: Limits = Limits(),
    advance: Callable[[Run], object] = Run.advance,
    noise: bool = False,
) -> Clustering:
    """Cluster the rows of a 2-D array. `advance` takes a run to its halt, and may show its progress."""
    given: dict[str, Any] = {
        name: value
        for name, value in (("k", k), ("clusters", clusters), ("noise", 1 if noise else None))
        if value is not None
    }
    if twice := given.keys() & (params or {}):
        raise ModelError(f"{min(twice)} is given twice: by its own option, and as a param")
    given |= params or {}
    try:
        run = _start(model, points, given, limits)  # first, so that data too large for it is refused at once
        chosen = {"k": "the rule file"} if "k" in run.model.params and "k" not in given else {}
        if run.model.params["clusters"] == CHOSEN_BY_RULES:
            chosen["clusters"] = "the rules"
        elif "clusters" not in given:
            chosen["clusters"] = f"the rules of {DEFAULT_MODEL}"
            given["clusters"] = len(cluster(points, CHOSEN_BY_RULES, limits=limits, advance=advance).centres)
            run = _start(model, points, given, limits)
        advance(run)
    except LimitError as error:
        if model == DEFAULT_MODEL:
            raise
        advice = (
            f"The default model, {DEFAULT_MODEL}, keeps only each point's neighbours, and needs far less."
        )
        raise LimitError(error.message, error.span, "\n".join(filter(None, [error.hint, advice]))) from None
    if not run.halted:
        raise LimitError(f"{model} has not halted after {run.steps:,} steps", hint="Raise --max-steps.")
    labels, centres = _read_clusters(run, len(points), model)
    rho, delta, gamma = _read_scores(run, len(points), model)
    return Clustering(
        labels, centres, rho, delta, gamma, run.steps, str(model), dict(run.model.params), chosen
    )


def _start(model: str | Path, points: np.ndarray, params: Mapping[str, Any], limits: Limits) -> Run:
    loaded = load_model(model, points, params, limits)
    if loaded.output.head != ("cluster", 1) or "clusters" not in loaded.params:
        raise _not_a_clustering(model, "the param `clusters` and `output: cluster(_)`")
    return Run(loaded, limits=limits)


def _read_clusters(run: Run, size: int, model: str | Path) -> tuple[np.ndarray, np.ndarray]:
    snapshot = run.output_snapshot()
    cells, numbers = _numbers(snapshot, Sort("label", "cluster", 1))
    (homes, members), (centred, centres) = (
        _numbers(snapshot, Sort("object", name, 1)) for name in ("member", "centre")
    )
    if not _numbers_the_rows(members[:, 0], size) or not np.isin(homes, cells).all():
        raise _not_a_clustering(model, "one member(i) for each point in the cells cluster(c) at the halt")
    is_cluster = (numbers[:, 0] != 0) | np.isin(cells, centred)
    clusters = cells[is_cluster][np.lexsort((cells[is_cluster], numbers[is_cluster, 0]))]
    label_of_cell = np.full(snapshot.next_cell, NOISE)
    label_of_cell[clusters] = np.arange(len(clusters))
    labels = label_of_cell[homes][np.argsort(members[:, 0])]
    rows = centres[np.argsort(label_of_cell[centred]), 0] - 1
    is_among_rows = np.isin(centres, members).all() and np.array_equal(np.sort(centred), np.sort(clusters))
    if not (is_among_rows and np.array_equal(labels[rows.astype(np.intp)], np.arange(len(clusters)))):
        raise _not_a_clustering(model, "one centre(i) among the members of each cluster(c)")
    return labels, rows.astype(np.intp)


def _read_scores(run: Run, size: int, model: str | Path) -> np.ndarray:
    _, scores = _numbers(run.simulator.snapshot(names=["score"]), Sort("object", "score", 4))
    if not _numbers_the_rows(scores[:, 0], size):
        raise _not_a_clustering(model, "one score(i, rho, delta, gamma) for each point at the halt")
    return scores[np.argsort(scores[:, 0]), 1:].T


def _numbers(snapshot: Snapshot, sort: Sort) -> tuple[np.ndarray, np.ndarray]:
    """The cells and the fields of the terms of one sort, without those that hold a vector."""
    table = snapshot.tables.get(sort, np.empty((0, 2 + sort.arity), np.int64))
    table = table[(table[:, 2:] < VECTOR_TAG).all(axis=1)]
    return table[:, 0], np.ascontiguousarray(table[:, 2:]).view(np.float64)


def _numbers_the_rows(numbers: np.ndarray, size: int) -> bool:
    return np.array_equal(np.sort(numbers), np.arange(1, size + 1))


def _not_a_clustering(model: str | Path, expected: str) -> ModelError:
    return ModelError(f"{model} is not a clustering rule file: that needs {expected}")
