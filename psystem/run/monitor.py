"""Judges a claim on one computation, while it runs."""

from collections.abc import Callable
from functools import cache
from typing import Self

import numpy as np

from psystem.engine.counters import Counters, RuleCount
from psystem.engine.records import Journal, Words
from psystem.language.evaluation.claims import ClaimEvaluator
from psystem.language.evaluation.operations import EvaluationError
from psystem.model.model import Claim, Model
from psystem.run.columns import net, number_rows
from psystem.run.costs import Spending
from psystem.run.counts import Changes, ReadCells
from psystem.run.observation import Observation
from psystem.trace.reader import Trace
from psystem.trace.steps import activity

MOST_WORDS_TO_COMPARE = 4_000_000


class Monitor:
    """For `always` or `eventually`. It evaluates the claim only where what that mentions has changed."""

    def __init__(
        self, claim: Claim, model: Model, step: int, cells: ReadCells, spending: Callable[[], Spending]
    ) -> None:
        self.claim, self._model, self._evaluator = claim, model, ClaimEvaluator(model)
        self._seen = Observation(claim, model, cells, spending)
        self.step_by_step = any(name not in ("steps", "applications") for name, _ in self._seen.costs)
        """Whether it needs costs that a journal does not give, so that each journal must be of one step."""
        self.decided_at: int | None = None
        """The first step at which `always` was false, or `eventually` true."""
        self._has_gap, self._followed = step > 0, step
        self._error: EvaluationError | None = None
        self._judge(step)

    @property
    def watching(self) -> bool:
        return self.decided_at is None and self._error is None

    def holds(self, steps: int, halted: bool) -> bool | None:
        """None if the run so far, or the part of it that was seen, does not decide it."""
        if self._error:
            raise self._error
        if self.decided_at is not None:
            return self.claim.kind == "eventually"
        return (
            self.claim.kind == "always" if halted and self._followed == steps and not self._has_gap else None
        )

    def from_start(self, trace: Trace) -> Self:
        """One that has followed the trace up to this one's step, if the trace tells all that it needs."""
        if self.step_by_step or trace.recorded != [(1, self._followed)]:
            return self
        model = self._model
        nothing = Spending(model, 0, Counters([RuleCount(0, 0, 0, 0, 0, 0)] * len(model.rules), {}, 0, 0, 0))

        def at(step: int) -> ReadCells:
            return lambda cells, names: trace.snapshot(
                step,
                cells=cells,
                sorts=[sort for sort in trace.sorts if sort.role == "label" or sort.name in names],
            )

        monitor = type(self)(self.claim, model, 0, at(0), lambda: nothing)
        for journal in trace.journals():
            if monitor.watching:
                monitor.follow(journal, at(journal.last), lambda: nothing)
        return monitor

    def follow(self, journal: Journal, cells: ReadCells, spending: Callable[[], Spending]) -> None:
        """`cells` and `spending` tell of the journal's end."""
        if journal.first != self._followed + 1:  # an error or Ctrl-C cut the last one short
            self._seen = Observation(self.claim, self._model, cells, spending)
            self._has_gap, self._followed = True, journal.last
            self._judge(journal.last)
            return
        changes = self._seen.counts.changes(journal.changes, cells)
        if self.step_by_step:
            self._add_and_judge(changes, judge=False)
            self._seen.read_costs(spending)
            self._judge(journal.last)
        else:
            self._add_and_judge(changes + self._cost_changes(journal))
        self._followed = journal.last

    def _cost_changes(self, journal: Journal) -> list[Changes]:
        """A cost's total has a number below 0."""
        changes, applied = [], cache(lambda: activity(journal))
        for number, (name, phase) in enumerate(self._seen.costs):
            steps, rules, amounts = applied()
            chosen = np.array([phase in (None, rule.phase) for rule in self._model.rules])[rules]
            steps, amounts = steps[chosen], amounts[chosen]
            if name == "steps":
                steps = np.unique(steps)
                amounts = np.ones_like(steps)
            changes.append(Changes(steps, np.full(len(steps), ~number), amounts))
        return changes

    def _add_and_judge(self, changes: list[Changes], judge: bool = True) -> None:
        if not changes:
            return
        steps, totals, amounts = map(np.concatenate, zip(*changes, strict=True))
        (steps, totals), amounts = net([steps, totals], amounts)
        stops = _steps_with_new_totals(steps, totals, amounts) if judge else steps[:0]
        (stretches, totals), amounts = net([np.searchsorted(stops, steps), totals], amounts)
        ends = np.searchsorted(stretches, np.arange(len(stops) + 1), "right").tolist()
        rows, names, done = (
            list(zip(totals.tolist(), amounts.tolist(), strict=True)),
            list(self._seen.costs),
            0,
        )
        for step, end in zip([*stops.tolist(), None], ends, strict=True):
            for total, amount in rows[done:end]:
                if total < 0:
                    self._seen.costs[names[~total]] += amount
                else:
                    self._seen.counts.add(total, amount)
            done = end
            if step is not None and not self._judge(step):
                return

    def _judge(self, step: int) -> bool:
        """Whether it is still to be watched."""
        try:
            if self._evaluator.holds(self.claim, self._seen) == (self.claim.kind == "eventually"):
                self.decided_at = step
        except EvaluationError as error:  # the run goes on, and this is raised when its claims are read
            self._error = error
        return self.watching


def _steps_with_new_totals(steps: Words, totals: Words, amounts: Words) -> Words:
    """The steps that change a total, without those that bring back earlier totals if that is cheap to see."""
    (changing, rows), (used, columns) = (np.unique(each, return_inverse=True) for each in (steps, totals))
    if (
        amounts.dtype == object
        or len(changing) * len(used) > MOST_WORDS_TO_COMPARE
        or len(used) > len(changing)
    ):
        return changing
    table = np.zeros((len(used), len(changing)), np.int64)
    table[columns, rows] = amounts
    return changing[np.sort(number_rows(list(table.cumsum(axis=1)), len(changing))[1])]
