"""Checks a whole trace with the plain matcher. The engine takes no part."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from psystem.analysis.audit.legality import Referee, Violation, difference, name_of
from psystem.analysis.audit.live_scene import Amounts
from psystem.analysis.audit.reasons import describe
from psystem.engine.records import decode_rows
from psystem.errors import TraceError
from psystem.limits import Limits
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.terms import MAX_COUNT, Term
from psystem.reference.matcher import Matcher
from psystem.reference.tissue import Tissue
from psystem.run.columns import net
from psystem.trace.reader import BYTES_FOR_PLAIN_WORD, Trace, plain_configuration
from psystem.trace.steps import DELTA, OWNER
from psystem.trace.store import afford


@dataclass
class Verification:
    steps: int
    """In the run."""
    ending: str
    """As the trace gives it."""
    mode: str
    checked: int = 0
    """Steps that were found right."""
    applications: int = 0
    """In those steps."""
    unchecked: list[tuple[int, int]] = field(default_factory=list)
    """The first and last of each run of steps that the trace did not keep."""
    step: int | None = None
    """The first step that is wrong; 0 is the initial configuration."""
    problem: str | None = None

    @property
    def ok(self) -> bool:
        return self.problem is None

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, "complete": self.ok and not self.unchecked, **asdict(self)}


def verify(
    trace: Trace, limits: Limits = Limits(), progress: Callable[[int], None] | None = None
) -> Verification:
    """Stops at the first thing that is wrong. Past a gap, it takes the stored configuration on trust."""
    model = trace.model(limits)
    referee = Referee(Matcher(model), Tissue.of(model.initial), trace.follows_law)
    verdict = Verification(trace.steps, trace.ending, model.semantics.mode)
    runs = [(0, 0), *trace.recorded, (trace.steps + 1, 0)]
    verdict.unchecked = [
        (last + 1, first - 1) for (_, last), (first, _) in pairwise(runs) if first > last + 1
    ]
    step = 0
    try:
        for step in _checks(trace, referee, verdict):
            if progress:
                progress(step)
    except Violation as violation:
        verdict.step, verdict.problem = step, str(violation)
    except TraceError as error:
        verdict.step, verdict.problem = step, f"it cannot be read: {error.message}"
    return verdict


def _checks(trace: Trace, referee: Referee, verdict: Verification) -> Iterator[int]:
    """Yields each step's number before checking it."""
    reached, checkpoints = 0, set(trace.checkpoints)
    _compare(_stored(trace, 0), referee.tissue, "the initial configuration is not the model's")
    steps = trace.iter_steps()
    for first, last in trace.recorded:
        if reached != first - 1:
            yield first - 1
            _skip(trace, referee, reached, first - 1)
        for reached in range(first, last + 1):
            yield reached
            step = next(steps, None)
            applications = step.applications if step and step.number == reached else ()
            referee.check_step(applications)
            if reached in checkpoints:
                _compare(
                    _stored(trace, reached),
                    referee.tissue,
                    "the stored configuration does not follow from it",
                )
            verdict.checked += 1
            verdict.applications += sum(application.count for application in applications)
    yield trace.steps
    if trace.ending in ("halted", "stopped"):
        if reached != trace.steps:
            _skip(trace, referee, reached, trace.steps)
        tissue, instance = referee.tissue, referee.could_apply()
        if instance and trace.halted:
            raise Violation(
                f"the trace says that the run halted here, but {describe(tissue, instance)} could apply"
            )
        if not instance and not trace.halted:
            raise Violation("the trace says that the run could go on from here, but it has halted")


def _stored(trace: Trace, step: int) -> Tissue:
    snapshot = trace.snapshot(step)
    return Tissue.of(plain_configuration(snapshot))._replace(next_id=snapshot.next_cell)


def _skip(trace: Trace, referee: Referee, one: int, other: int) -> None:
    if not trace.leads(one, other):
        referee.skip(*_changes_between(trace, one, other))
        return
    tissue, sums = referee.tissue, Counter[tuple[str, int, Term]]()
    for journal in trace.changes(one, other):
        afford(BYTES_FOR_PLAIN_WORD * sum(table.size for table in journal.changes.values()))
        for sort, table in journal.changes.items():
            values = decode_rows(table[:, DELTA + 1 :], trace.vectors)
            for (owner, amount), some in zip(table[:, [OWNER, DELTA]].tolist(), values, strict=True):
                sums[sort.role, owner, Term(sort.name, some)] += amount
    changes = {key: amount for key, amount in sums.items() if amount}
    if not _can_take(tissue, changes):
        raise Violation("the changes of the steps that were not kept do not lead to a configuration")
    referee.skip(changes, max([tissue.next_id, *(owner + 1 for role, owner, _ in sums if role == "label")]))


def _can_take(tissue: Tissue, changes: Amounts) -> bool:
    """Whether only what is there is taken, and every object is left in a cell with one label."""
    cells, labels = tissue.cells, Counter[int]()
    for (role, owner, term), amount in changes.items():
        if role == "label":
            labels[owner] += amount
            is_borne = owner in cells and cells[owner].label == term
            if owner == ENVIRONMENT_ID or amount != (-1 if is_borne else 1):
                return False
    if any(amount + (owner in cells) not in (0, 1) for owner, amount in labels.items()):
        return False
    for (role, owner, term), amount in changes.items():
        if role == "object":
            left = amount + (cells[owner].objects.get(term, 0) if owner in cells else 0)
            if not 0 <= left <= MAX_COUNT * (labels[owner] + (owner in cells)):
                return False
    gone = (owner for owner, amount in labels.items() if amount < 0)
    return all(("object", owner, term) in changes for owner in gone for term in cells[owner].objects)


def _changes_between(trace: Trace, one: int, other: int) -> tuple[Amounts, int]:
    """From the configuration of one step to that of another; and the next cell's id there."""
    before, after = trace.snapshot(one), trace.snapshot(other)
    changes: Amounts = {}
    for sort in before.tables | after.tables:
        nothing = np.empty((0, 2 + sort.arity), np.int64)
        old, new = before.tables.get(sort, nothing), after.tables.get(sort, nothing)
        if not np.array_equal(old, new):
            rows = np.concatenate([old, new])
            (owners, *fields), amounts = net([rows[:, 0], *rows[:, 2:].T], np.append(-old[:, 1], new[:, 1]))
            afford(BYTES_FOR_PLAIN_WORD * len(owners) * (2 + sort.arity))
            values = decode_rows(
                np.array(fields, np.int64).reshape(sort.arity, len(owners)).T.copy(), trace.vectors
            )
            keys = (
                (sort.role, owner, Term(sort.name, some))
                for owner, some in zip(owners.tolist(), values, strict=True)
            )
            changes.update(zip(keys, amounts.tolist(), strict=True))
    return changes, after.next_cell


def _compare(stored: Tissue, expected: Tissue, problem: str) -> None:
    for key, excess in difference(expected, stored).items():
        raise Violation(f"{problem}: {abs(excess):,} too {'many' if excess > 0 else 'few'} of {name_of(key)}")
