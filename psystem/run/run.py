"""A run: one computation of a model, with its results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from psystem.engine.records import Snapshot, Sort, decode_rows
from psystem.engine.simulator import Simulator
from psystem.errors import LimitError, PSystemError
from psystem.language.checks.params import param_to_json
from psystem.language.evaluation.claims import claim_applies, claim_holds
from psystem.language.evaluation.evaluator import Evaluator
from psystem.limits import STEP_LIMITS, Limits
from psystem.model.configuration import ENVIRONMENT_ID, Cell, Configuration, multiset_to_dict
from psystem.model.model import Model
from psystem.model.terms import ENVIRONMENT, Term, term_order
from psystem.run.costs import Costs

if TYPE_CHECKING:
    from pathlib import Path

    from psystem.trace.recorder import Listener, Recorder

Progress = Callable[[int], None]


class Verdict(NamedTuple):
    says: str
    holds: bool | None
    """None until the run has halted: a claim is about the whole computation."""


class Run:
    def __init__(
        self,
        model: Model,
        seed: int = 0,
        limits: Limits = Limits(),
        simulator: Simulator | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self.model, self.seed, self.recorder = model, seed, recorder
        self.simulator = simulator or Simulator(model, seed, limits=limits)
        self._results: dict[str, tuple[int, Any]] = {}

    @property
    def steps(self) -> int:
        return self.simulator.steps

    @property
    def halted(self) -> bool:
        return self.simulator.halted

    def record(
        self, path: str | Path | None, keep: str | None = None, listener: Listener | None = None
    ) -> None:
        """Before the first step: write the steps to a trace, or hand them to a listener, or both."""
        from psystem.trace.recorder import Recorder

        self.recorder = Recorder.create(path, self.model, self.seed, self.simulator, keep, listener)

    def advance(self, max_steps: int | None = None, progress: Progress | None = None) -> None:
        """Go on until it halts, or has taken `max_steps` in all. Without that, a default limit applies."""
        if max_steps is not None and max_steps < 0:
            raise PSystemError(f"The number of steps cannot be negative, but it is {max_steps}.")
        try:
            while not self.halted and (max_steps is None or self.steps < max_steps):
                last = self._next_default_stop() if max_steps is None else max_steps
                (self.recorder or self.simulator).advance(last - self.steps, progress)
                if progress:
                    progress(self.steps)
        except BaseException as error:
            if self.recorder:
                self.recorder.finish(error)
            raise
        if self.recorder:
            self.recorder.finish()

    def _next_default_stop(self) -> int:
        if not any(self.steps >= steps and self.simulator.work >= work for steps, work in STEP_LIMITS):
            marks = sorted(steps for steps, _ in STEP_LIMITS)
            stride = max([marks[0], *(mark for mark in marks if mark <= self.steps)])
            return self.steps - self.steps % stride + stride
        raise LimitError(
            f"The system has not halted after {self.steps:,} steps, the default step limit for it.",
            hint="Say how many steps to take with --max-steps (max_steps in Python).",
        )

    def step(self) -> bool:
        """Take one step. False if there was none to take."""
        if self.halted:
            return False
        self.advance(self.steps + 1)
        return True

    def _current(self, name: str, compute: Callable[[], Any]) -> Any:
        if self._results.get(name, (None,))[0] != self.steps:
            self._results[name] = self.steps, compute()
        return self._results[name][1]

    def snapshot(self) -> Snapshot:
        return self.simulator.snapshot()

    @property
    def configuration(self) -> Configuration:
        return self._current("configuration", lambda: self.snapshot().configuration())

    @property
    def costs(self) -> Costs:
        return self._current("costs", lambda: Costs.of(self.model, self.steps, self.simulator.counters()))

    @property
    def output(self) -> list[Cell]:
        """The cells that the model names as its output, in order of label."""
        return self._current("output", self._read_output)

    def _read_output(self) -> list[Cell]:
        configuration = self.output_snapshot().configuration()
        if self.model.output.head == ENVIRONMENT.head:
            return [Cell(ENVIRONMENT_ID, ENVIRONMENT, configuration.environment)]
        return sorted(configuration.cells, key=lambda cell: term_order(cell.label))

    def output_snapshot(self) -> Snapshot:
        """The same as tables, which is far cheaper when there are many cells."""
        return self._current("output snapshot", lambda: self.simulator.snapshot(self._output_ids()))

    def _output_ids(self) -> list[int]:
        pattern = self.model.output
        if pattern.head == ENVIRONMENT.head:
            return [ENVIRONMENT_ID]
        labels, evaluator = self.simulator.snapshot(names=()), Evaluator(self.model.params)
        table = labels.tables.get(Sort("label", *pattern.head))
        if table is None:
            return []
        is_output = cache(lambda fields: evaluator.match(pattern, Term(pattern.name, fields)) is not None)
        return list(compress(table[:, 0].tolist(), map(is_output, decode_rows(table[:, 2:], labels.vectors))))

    def objects(self, name: str) -> list[tuple[int, Term, int]]:
        """Every object of that name, as (cell id, object, count), without building the rest."""
        snapshot = self.simulator.snapshot(names=[name])
        return [
            (cell, Term(name, fields), count)
            for sort, table in snapshot.tables.items()
            if sort.role == "object"
            for (cell, count), fields in zip(
                table[:, :2].tolist(), decode_rows(table[:, 2:], snapshot.vectors), strict=True
            )
        ]

    @property
    def claims(self) -> list[Verdict]:
        params, phase_steps = (
            self.model.params,
            {name: cost.steps for name, cost in self.costs.phases.items()},
        )
        return [
            Verdict(claim.says, claim_holds(claim, params, self.steps, phase_steps) if self.halted else None)
            for claim in self.model.claims
            if claim_applies(claim, params)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "halted": self.halted,
            "seed": self.seed,
            "params": {name: param_to_json(value) for name, value in self.model.params.items()},
            "semantics": asdict(self.model.semantics),
            **self.costs.to_dict(),
            "claims": [verdict._asdict() for verdict in self.claims],
            "output": [
                {"label": str(cell.label), "objects": multiset_to_dict(cell.objects)} for cell in self.output
            ],
        }
