"""The steps of the three KST-DPC models on generated data of growing size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, log2
from typing import Any, NamedTuple

from kstdpc_model.samples import sample
from psystem.analysis.sweep import Sweep, Trial, phase_count
from psystem.errors import PSystemError
from psystem.view.terminal.sweep import format_setting

LITERAL, TUNED, BOUNDED = MODELS = ("kstdpc_paper", "kstdpc", "kstdpc_log")
NEAREST, DENSER = ASSIGNMENTS = ("nearest", "denser")
SIZES = (32, 64, 128, 256, 512, 1024, 2048)
LEAST_SIZE = 32
CLUSTERS = 4
FIXED_K, K_PERCENT = 8, 5
SHARE_K = f"ceil(n * {K_PERCENT} / 100)"
VARIED = {"k": (1, 16), "clusters": (2, 16), "density": ("all", "neighbours")}
"""Tried at the least size, because a count says nothing of a param that stands still."""

Runner = Callable[[Sweep], object]
"""Takes a sweep to its end."""


class Count(NamedTuple):
    """One term of the sum in the paper's section 3.3."""

    work: str
    model: str
    phase: str
    steps: str

    @property
    def name(self) -> str:
        return phase_count(self.phase)


STATED = (
    Count("the densities", LITERAL, "step3_density", "1"),
    Count("γ", LITERAL, "step5_gamma", "1"),
    Count("the final clustering", LITERAL, "step8_assign", "1"),
)
ASSUMED = (
    Count("the distance matrix", TUNED, "distances", "n"),
    Count("the final density", TUNED, "entropy", "k"),
    Count("δ", TUNED, "delta", "n"),
    Count("sorting", TUNED, "sort", "at most n log₂ n"),
)


@dataclass(frozen=True)
class StepMeasurements:
    sizes: list[int]
    by_size: dict[str, list[Trial]]
    varied: dict[str, list[Trial]]
    """By model, at the least size."""

    def of(self, model: str, assign: str = NEAREST, k: int | str = FIXED_K) -> list[Trial]:
        """One run for each size."""
        return [t for t in self.by_size[model] if (t.over["assign"], t.over["k"]) == (assign, k)]

    def with_nearest(self, model: str) -> list[Trial]:
        return [t for t in self.by_size[model] + self.varied[model] if t.over["assign"] == NEAREST]

    def meets(self, count: Count) -> bool:
        """Whether every run kept to what the model's claims allow this count."""
        return all(t.counts[count.name] <= t.claimed[count.name] for t in self.with_nearest(count.model))

    def is_wide(self, count: Count) -> bool:
        """Whether the objects that one application reads changed with n, k or the clusters."""
        return len({widest_read(trial, count.phase) for trial in self.with_nearest(count.model)}) > 1

    @property
    def bounded_width(self) -> int:
        return max(map(width, self.by_size[BOUNDED] + self.varied[BOUNDED]))


def measure_steps(sizes: Sequence[int], run: Runner) -> StepMeasurements:
    if not sizes or min(sizes) < LEAST_SIZE:
        raise PSystemError(f"every size must be at least {LEAST_SIZE}, to leave room for k and the clusters")
    sizes = sorted(set(sizes))
    data = {str(n): sample("blobs", n, CLUSTERS)[0] for n in sizes}
    over: dict[str, Sequence[Any]] = {"k": (FIXED_K, SHARE_K), "assign": ASSIGNMENTS, "data": list(data)}
    varied: dict[str, Sequence[Any]] = {**VARIED, "assign": [NEAREST]}
    return StepMeasurements(
        sizes,
        {model: finish(Sweep(model, over, data, {"clusters": CLUSTERS}), run) for model in MODELS},
        {model: finish(Sweep(model, varied, data[str(sizes[0])]), run) for model in MODELS},
    )


def finish(sweep: Sweep, run: Runner) -> list[Trial]:
    run(sweep)
    for trial in sweep.trials:
        if trial.error:
            raise PSystemError(
                f"{sweep.model.name} failed at {format_setting(trial.over)}: {trial.error}",
                hint="Smaller --sizes need less memory, and so does leaving out --data.",
            )
    return sweep.trials


def width(trial: Trial) -> int:
    """The most objects that one application read or wrote."""
    return max(trial.report["max_reads"], trial.report["max_writes"])


def widest_read(trial: Trial, phase: str) -> int:
    return trial.report["phases"][phase]["max_reads"]


def least_steps(inputs: int, reads: int) -> int:
    """For one number to depend on all the inputs, if an application reads at most that many objects."""
    return next(steps for steps in range(inputs) if reads**steps >= inputs)


def sequential_operations(n: int, k: int) -> int:
    """Counted as the page explains under Work."""
    return 3 * n * (n - 1) + n * k + n * ceil(log2(n)) + 2 * n
