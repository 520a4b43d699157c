"""How a model's results and step counts vary with the seed."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from psystem.errors import LimitError, PSystemError, RunError
from psystem.limits import Limits
from psystem.model.model import Model
from psystem.run.results import Result, result_of, result_to_list
from psystem.run.run import Run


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

    def to_dict(self) -> dict[str, Any]:
        return {
            "runs": self.runs,
            "halted": self.halted,
            "output": None if self.result is None else result_to_list(self.result),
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
    """For each claim, the seeds of the halted runs in which it failed."""

    @property
    def steps(self) -> Counter[int]:
        """Of the runs that halted."""
        total: Counter[int] = Counter()
        for outcome in self.outcomes:
            total.update(outcome.steps if outcome.halted else ())
        return total

    def to_dict(self) -> dict[str, Any]:
        return {
            "runs": len(self.seeds),
            "seed": self.seeds.start,
            "halted": self.steps.total(),
            "steps": _histogram(self.steps),
            "results": [outcome.to_dict() for outcome in self.outcomes],
            "claims": [
                {"says": says, "failures": len(seeds), "first_seed": min(seeds, default=None)}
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
) -> Distribution:
    """Run with the seeds from `seed` on. An error is one more outcome, unless every run ends in one."""
    if runs < 1:
        raise PSystemError(f"The number of runs must be at least 1, not {runs}.")
    seeds = range(seed, seed + runs)
    errors: list[RunError] = []
    outcomes: dict[tuple[bool, Result | None, str | None], Outcome] = {}
    claims: dict[str, list[int]] = {}
    for done, one in enumerate(seeds):
        run, result, message = Run(model, one, limits), None, None
        try:
            run.advance(max_steps, None if progress is None else partial(_report, progress, done))
            result = result_of(model, ((cell.label, cell.objects) for cell in run.output))
        except LimitError as error:
            raise LimitError(f"Seed {one}: {error.message}", error.span, error.hint) from None
        except RunError as error:
            errors, message = errors or [error], error.message
        halted = run.halted and message is None
        outcome = outcomes.setdefault((halted, result, message), Outcome(halted, result, one, message))
        outcome.steps[run.steps] += 1
        for says, holds in run.claims if halted else ():
            claims.setdefault(says, []).extend([] if holds else [one])
    if all(outcome.error for outcome in outcomes.values()):
        raise errors[0]
    return Distribution(model, seeds, sorted(outcomes.values(), key=lambda outcome: -outcome.runs), claims)


def _report(progress: Callable[[int], None], done: int, _steps: int) -> None:
    progress(done)


def _histogram(steps: Counter[int]) -> list[dict[str, int]]:
    return [{"steps": count, "runs": runs} for count, runs in sorted(steps.items())]
