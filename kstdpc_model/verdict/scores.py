"""The accuracy and the steps of the two assignments, on data for which the paper reports 1.00."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kstdpc_model.metrics import agreement
from kstdpc_model.reproduction.datasets import BENCHMARKS, find_dataset, require_folder
from kstdpc_model.reproduction.paper import TOLERANCE
from kstdpc_model.samples import sample
from kstdpc_model.verdict.steps import DENSER, LITERAL, NEAREST, Runner, finish
from psystem.analysis.sweep import TOTAL, Sweep, Trial, phase_count
from psystem.errors import DataError

Setting = tuple[str, int]
"""The density and k."""

BEST_SETTINGS: dict[str, dict[str, Setting]] = {
    "Spiral": {NEAREST: ("neighbours", 34), DENSER: ("all", 2)},
    "Jain": {NEAREST: ("neighbours", 9), DENSER: ("all", 2)},
    "Aggregation": {NEAREST: ("neighbours", 22), DENSER: ("neighbours", 21)},
    "D31": {NEAREST: ("neighbours", 54), DENSER: ("neighbours", 28)},
}
"""Where a direct computation peaks, over both densities and every k up to 249 (up to 59 on D31)."""
DEFAULT_SETTINGS = dict.fromkeys((NEAREST, DENSER), ("all", 7))
"""For the generated spirals: the model's defaults at their size."""


class Case(NamedTuple):
    name: str
    points: np.ndarray
    truth: np.ndarray
    settings: Mapping[str, Setting]


class Score(NamedTuple):
    setting: Setting
    accuracy: float
    assignment_steps: int
    steps: int

    @property
    def is_perfect(self) -> bool:
        """To the two decimals in which the paper gives it."""
        return self.accuracy >= 1 - TOLERANCE


class Scores(NamedTuple):
    name: str
    nearest: Score
    denser: Score
    enclosed: int


def find_cases(folder: Path | None) -> list[Case]:
    """The paper's four datasets from the folder; without one, generated spirals."""
    if folder is None:
        return [Case("generated spirals", *sample("spirals", 312, 3), DEFAULT_SETTINGS)]
    require_folder(folder)
    cases = []
    for name, settings in BEST_SETTINGS.items():
        try:
            dataset = find_dataset(folder, next(each for each in BENCHMARKS if each.name == name))
        except DataError as error:
            raise DataError(f"{folder} does not hold {name}: {error.message}") from None
        cases.append(Case(name, dataset.values, np.asarray(dataset.labels, str), settings))
    return cases


def measure_scores(case: Case, run: Runner) -> Scores:
    scores = []
    for assign in (NEAREST, DENSER):
        density, k = case.settings[assign]
        params = {"density": density, "k": k, "clusters": len(set(case.truth))}
        [trial] = finish(Sweep(LITERAL, {"assign": [assign]}, case.points, params), run)
        accuracy = agreement(case.truth, _labels(trial, len(case.points))).accuracy
        counts = trial.counts
        scores.append(Score((density, k), accuracy, counts[phase_count("step8_assign")], counts[TOTAL]))
    return Scores(case.name, scores[0], scores[1], enclosed_points(case.points, case.truth))


def enclosed_points(points: np.ndarray, truth: np.ndarray) -> int:
    """Those in the convex hull of another class. If there is one, no centres give the classes by nearness."""
    from scipy.spatial import Delaunay, QhullError

    enclosed = np.zeros(len(points), bool)
    for each in set(truth):
        with suppress(QhullError):  # a class on one line encloses no area
            enclosed |= (Delaunay(points[truth == each]).find_simplex(points) >= 0) & (truth != each)
    return int(enclosed.sum())


def _labels(trial: Trial, size: int) -> list[int]:
    members = [cell["objects"] for cell in trial.report["output"]]
    return [next(c for c, held in enumerate(members) if f"member({row + 1})" in held) for row in range(size)]
