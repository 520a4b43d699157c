"""How a model's results and step counts vary with the seed."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from math import sqrt
from statistics import NormalDist
from typing import Any

from psystem.analysis.seeds import endings
from psystem.errors import PSystemError, RunError
from psystem.limits import Limits
from psystem.model.model import Model
from psystem.run.results import Result

CONFIDENCE = 0.95
DEVIATIONS = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
FEWEST_RUNS_FOR_A_MEAN = 30


def chance_interval(hits: int, runs: int) -> tuple[float, float]:
    """Wilson's confidence interval for the chance of what happened in that many of the runs."""
    middle = (hits + DEVIATIONS**2 / 2) / (runs + DEVIATIONS**2)
    half = DEVIATIONS * sqrt(hits * (runs - hits) / runs + DEVIATIONS**2 / 4) / (runs + DEVIATIONS**2)
    return middle - half if hits else 0.0, middle + half if hits < runs else 1.0


@dataclass
class Outcome:
    """The runs that ended in one way."""

    halted: bool
    result: Result | None
    """None for runs that stopped with an error."""
    seed: int
    """The first that ends so."""
    error: str | None = None
    steps: Counter[int] = field(default_factory=Counter)
    """How many runs took each number of steps."""

    @property
    def runs(self) -> int:
        return self.steps.total()

    def to_dict(self, all_runs: int) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "share": self.runs / all_runs,
            "interval": list(chance_interval(self.runs, all_runs)),
            "halted": self.halted,
            **(self.result.to_dict() if self.result else {"output": None}),
            "error": self.error,
            "first_seed": self.seed,
            "steps": _histogram(self.steps),
        }


@dataclass(frozen=True)
class Distribution:
    model: Model
    seeds: range
    outcomes: list[Outcome]
    """The most frequent first."""
    claims: dict[str, list[int]]
    """For each claim, the seeds of the runs in which it failed."""
    judged: Counter[str]
    """In how many runs each was decided."""

    @property
    def steps(self) -> Counter[int]:
        """Of the runs that halted."""
        total: Counter[int] = Counter()
        for outcome in self.outcomes:
            total.update(outcome.steps if outcome.halted else ())
        return total

    @property
    def mean_steps(self) -> float | None:
        steps = self.steps
        return sum(count * runs for count, runs in steps.items()) / steps.total() if steps else None

    @property
    def mean_steps_interval(self) -> tuple[float, float] | None:
        """By the normal approximation, so only for enough runs."""
        steps, mean = self.steps, self.mean_steps
        if mean is None or (halted := steps.total()) < FEWEST_RUNS_FOR_A_MEAN:
            return None
        variance = sum((count - mean) ** 2 * runs for count, runs in steps.items()) / (halted - 1)
        half = DEVIATIONS * sqrt(variance / halted)
        return mean - half, mean + half

    def to_dict(self) -> dict[str, Any]:
        return {
            "runs": len(self.seeds),
            "seed": self.seeds.start,
            "halted": self.steps.total(),
            "steps": _histogram(self.steps),
            "confidence": CONFIDENCE,
            "mean_steps": self.mean_steps,
            "mean_steps_interval": self.mean_steps_interval,
            "results": [outcome.to_dict(len(self.seeds)) for outcome in self.outcomes],
            "claims": [
                {
                    "says": says,
                    "judged": self.judged[says],
                    "failures": len(seeds),
                    "first_seed": min(seeds, default=None),
                }
                for says, seeds in self.claims.items()
            ],
        }


def distribution(
    model: Model,
    runs: int,
    seed: int = 0,
    max_steps: int | None = None,
    limits: Limits = Limits(),
    progress: Callable[[int], None] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Distribution:
    """Run with the seeds from `seed` on. An error is one more outcome, unless every run ends in one.

    After Ctrl-C, it gives the runs up to the first that was not finished.
    """
    if runs < 1:
        raise PSystemError(f"The number of runs must be at least 1, not {runs}.")
    seeds = range(seed, seed + runs)
    errors: list[RunError] = []
    outcomes: dict[tuple[bool, Result | None, str | None], Outcome] = {}
    claims: dict[str, list[int]] = {}
    judged: Counter[str] = Counter()
    done = 0
    results = endings(model, seeds, max_steps, limits, progress or (lambda _: None), jobs, scheduler)
    try:
        for one, (steps, halted, result, error, verdicts) in enumerate(results, seed):
            message = error.message if error else None
            errors = errors or ([error] if error else [])
            outcome = outcomes.setdefault((halted, result, message), Outcome(halted, result, one, message))
            outcome.steps[steps], done = outcome.steps[steps] + 1, done + 1
            for says, holds in verdicts:
                claims.setdefault(says, []).extend([one] if holds is False else [])
                judged[says] += holds is not None
    except KeyboardInterrupt:
        if not done:
            raise
    if all(outcome.error for outcome in outcomes.values()):
        raise errors[0]
    ordered = sorted(
        (outcome for outcome in outcomes.values() if outcome.runs), key=lambda outcome: -outcome.runs
    )
    return Distribution(model, seeds[:done], ordered, claims, judged)


def _histogram(steps: Counter[int]) -> list[dict[str, int]]:
    return [{"steps": count, "runs": runs} for count, runs in sorted(steps.items())]
