"""Run one model at every combination of some params, sizes of the dataset and seeds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from psystem.analysis.parallel import Failure, run_all, shared_limits
from psystem.errors import DataError, LimitError, PSystemError, Source
from psystem.language.evaluation.claims import claim_applies, steps_evaluator
from psystem.language.evaluation.operations import EvaluationError
from psystem.language.loader import load_model
from psystem.limits import Limits
from psystem.model.model import Model
from psystem.model.spike_trains import SpikeTrains
from psystem.model.syntax import Binary, Call, Expression, Name, Text
from psystem.model.tree import conjuncts, names_in
from psystem.run.run import Run

Setting = Mapping[str, int | float | str]
"""A value for each name that is swept."""

SEED, DATA, ROWS, COLUMNS = "seed", "data", "rows", "columns"
TOTAL = "steps"
MOST_RUNS = 100_000


def phase_count(phase: str) -> str:
    """The name of a phase's count, as claims write it."""
    return f"{TOTAL}({phase})"


@dataclass(frozen=True)
class Trial:
    """One run of a sweep."""

    over: Setting
    report: dict[str, Any] = field(default_factory=dict)
    """The run's JSON; empty if it failed."""
    claimed: dict[str, float] = field(default_factory=dict)
    """What the claims compare each count with."""
    error: str | None = None
    data_sizes: tuple[str, ...] = ()
    """The params that measure the dataset, as `n: rows(data)` does."""

    @property
    def halted(self) -> bool:
        return self.report.get("halted", False)

    @property
    def spike_trains(self) -> SpikeTrains:
        return self.report.get("spike_trains", {})

    @cached_property
    def counts(self) -> dict[str, int]:
        """The steps, in total and by phase, and the applications."""
        if self.error:
            return {}
        phases = {phase_count(name): phase["steps"] for name, phase in self.report["phases"].items()}
        return {TOTAL: self.report["steps"], **phases, "applications": self.report["applications"]}

    @property
    def verdicts(self) -> list[tuple[str, bool]]:
        """Each claim that the run decided, and whether it holds. One that was cut short decides few."""
        claims = self.report.get("claims", ())
        return [(claim["says"], claim["holds"]) for claim in claims if claim["holds"] is not None]

    def to_dict(self) -> dict[str, Any]:
        outcome = {"error": self.error} if self.error else {**self.report, "claimed": self.claimed}
        return {"over": dict(self.over), **outcome}


@dataclass(frozen=True)
class _Task:
    """All that a worker needs, since it may have none of the files."""

    over: Setting
    rules: str | Path
    data: np.ndarray | None
    params: Mapping[str, Any]
    seed: int

    def load(self, limits: Limits, sources: Sequence[Source] | None = None) -> Model:
        data, params = self.data, {**self.params, **self.over}
        for name in (SEED, DATA):
            if name in self.over:
                del params[name]
        if data is not None:
            if ROWS in self.over:  # one order for each seed, so a larger sample holds the smaller ones
                data = data[
                    np.sort(np.random.default_rng(self.seed).permutation(len(data))[: params.pop(ROWS)])
                ]
            data = np.array(data[:, : params.pop(COLUMNS) if COLUMNS in self.over else None])
        return load_model(self.rules, data, params, limits, sources=sources)


class Sweep:
    """`over` gives the values of each name: a param, `seed`, or with a dataset `rows` and `columns`.

    `data` is what `psystem.load` takes, or a mapping of such datasets for `over["data"]` to choose from.
    """

    def __init__(
        self,
        rules: str | Path,
        over: Mapping[str, Sequence[Any]],
        data: Any = None,
        params: Mapping[str, Any] | None = None,
        seed: int = 0,
        limits: Limits = Limits(),
    ) -> None:
        self.over = {name: list(dict.fromkeys(map(_plain, values))) for name, values in over.items()}
        self.limits = limits
        self._check(params or {})
        for each in self.over.get(SEED, [seed]):
            if not isinstance(each, int) or each < 0:
                raise PSystemError(f"a seed is a whole number, 0 or more, not {each}")
        tables, self._tasks = _tables(data, self.over.get(DATA)), []
        for values in product(*self.over.values()):
            setting = dict(zip(self.over, values, strict=True))
            table = tables.get(setting.get(DATA))
            if table is not None:
                _check_sample(setting, table.shape)
            self._tasks.append(_Task(setting, rules, table, params or {}, setting.get(SEED, seed)))
        self.model = self._first_model()
        """As loaded for the first setting that it accepts."""
        self._finished: dict[int, Trial] = {}

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def trials(self) -> list[Trial]:
        """Those that have finished, in the order of `over`."""
        return [self._finished[index] for index in sorted(self._finished)]

    def run(
        self,
        max_steps: int | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> list[Trial]:
        """`progress` is told how many runs have finished. After an interruption, `trials` has those."""
        measure = partial(_measure, sources=self.model.sources, limits=self.limits, max_steps=max_steps)
        for index, result in run_all(measure, self._tasks, jobs=jobs, scheduler=scheduler):
            if isinstance(result, Failure):
                result = Trial(self._tasks[index].over, error=result.message)
            self._finished[index] = result
            if progress:
                progress(len(self._finished))
        return self.trials

    def _check(self, params: Mapping[str, Any]) -> None:
        for name, values in self.over.items():
            if name in params:
                raise PSystemError(f"{name} is both swept and set", hint=f"Leave out -p {name}=...")
            if not values:
                raise PSystemError(f"there are no values of {name} to sweep over")
        if (runs := prod(map(len, self.over.values()))) > MOST_RUNS:
            raise too_many_runs(runs)

    def _first_model(self) -> Model:
        """A mistake that spoils every run is reported once, before any starts."""
        refusals = []
        for task in self._tasks:
            try:
                return task.load(self.limits)
            except PSystemError as error:
                refusals.append(error)
        if self._tasks[0].data is None and (ROWS in self.over or COLUMNS in self.over):
            hint = "To sweep over the rows or columns of a dataset, give it with --data FILE."
            raise PSystemError(refusals[0].message, refusals[0].span, hint)
        raise refusals[0]


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's, so that `np.arange` may give the values; and a vector as a tuple."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value


def _tables(data: Any, names: Sequence[Any] | None) -> dict[Any, np.ndarray]:
    """The datasets by the names that are swept; a single one under None."""
    if data is None and names is None:
        return {}
    from psystem.data.reader import read_dataset

    if not isinstance(data, Mapping) and names is None:
        return {None: read_dataset(data).values}
    if not (isinstance(data, Mapping) and names and set(names) <= data.keys()):
        raise PSystemError('over["data"] lists names, and `data` must map each of them to a dataset')
    return {name: read_dataset(data[name]).values for name in names}


def too_many_runs(runs: int) -> LimitError:
    return LimitError(
        f"this sweep has {runs:,} runs; the most is {MOST_RUNS:,}", hint="Split it into several."
    )


def _check_sample(setting: Setting, shape: tuple[int, ...]) -> None:
    for name, most in zip((ROWS, COLUMNS), shape, strict=True):
        wanted = setting.get(name, most)
        if name in setting and not (isinstance(wanted, int) and 1 <= wanted <= most):
            raise DataError(
                f"cannot take {wanted} {name} of {setting.get(DATA, 'the dataset')}, which has {most:,}",
                hint=f"Give whole numbers from 1 to {most}.",
            )


def _measure(task: _Task, sources: Sequence[Source], limits: Limits, max_steps: int | None) -> Trial:
    limits = shared_limits(limits)
    model = task.load(limits, sources)
    run = Run(model, task.seed, limits)
    run.advance(max_steps)
    report = run.to_dict()
    sizes = tuple(name for name, value in model.param_expressions.items() if DATA in names_in(value))
    return Trial(task.over, report, dict(_claimed(model, report)), data_sizes=sizes)


def _claimed(model: Model, report: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    phases = {name: phase["steps"] for name, phase in report["phases"].items()}
    evaluator = steps_evaluator(model, report["steps"], phases)
    for claim in model.claims:
        if claim_applies(claim, model.params):
            for count, bound in comparisons(claim.holds):
                try:
                    value = evaluator.value(bound)
                except EvaluationError:  # behind an `and` that the claim itself never got past
                    continue
                if isinstance(value, int | float) and np.isfinite(value):
                    yield count, value


def comparisons(claim: Expression) -> Iterator[tuple[str, Expression]]:
    """Each count that the claim equates with something or bounds from above, and that something."""
    for part in conjuncts(claim):
        match part:
            case Binary("==" | "<=" | "<", count, bound) if name := _count_name(count):
                yield name, bound
            case Binary("==" | ">=" | ">", bound, count) if name := _count_name(count):
                yield name, bound


def _count_name(expression: Expression) -> str | None:
    match expression:
        case Name("steps"):
            return TOTAL
        case Call("steps", (Text(phase),)):
            return phase_count(phase)
    return None
