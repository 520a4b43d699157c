"""Write a trace of a computation that is given as plain configurations and applications."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from psystem.engine.records import Journal, Role, Snapshot, Sort, Words, encode_rows
from psystem.model.configuration import ENVIRONMENT_ID, Configuration
from psystem.model.model import Model
from psystem.model.terms import Term
from psystem.trace.steps import Application, Change
from psystem.trace.writer import TraceWriter

Numbers = dict[tuple[float, ...], int]


def write_computation(
    path: str | Path, model: Model, steps: Iterable[tuple[Sequence[Application], Configuration]], halted: bool
) -> None:
    """Each item is a step's applications and the configuration after it.

    What differs between two configurations beyond the applications' own changes (labels, copies, moves) is
    booked to the application that changes that cell.
    """
    before, start = model.initial, Snapshot.of(model.initial)
    numbers = {vector: number for number, vector in enumerate(start.vectors)}
    applications: dict[int, list[Any]] = defaultdict(list)
    changes: dict[Sort, list[Any]] = defaultdict(list)
    step = 0
    for step, (applied, after) in enumerate(steps, 1):
        booked = [(serial, change) for serial, each in enumerate(applied) for change in each.changes]
        booked += [(cause(model, applied, change), change) for change in unexplained(before, applied, after)]
        for serial, each in enumerate(applied):
            values = [each.bindings[name] for name in model.rules[each.rule].variables]
            applications[each.rule].append(((step, serial, each.home, each.other, each.count), values))
        for serial, (role, owner, term, delta) in booked:
            changes[Sort(role, *term.head)].append(((step, serial, owner, delta), term.fields))
        before = after
    applied_tables = {rule: table_of(rows, numbers) for rule, rows in applications.items()}
    changed_tables = {sort: table_of(rows, numbers) for sort, rows in changes.items()}
    writer = TraceWriter.create(path, model, None, start)
    if step:
        writer.add_journal(Journal(1, step, applied_tables, changed_tables, list(numbers)))
    writer.close("halted" if halted else "stopped")


def table_of(rows: list[Any], numbers: Numbers) -> Words:
    integers, values = zip(*rows, strict=True)
    return np.column_stack([np.array(integers, np.int64), encode_rows(values, numbers)])


def contents(configuration: Configuration) -> Counter[tuple[Role, int, Term]]:
    held: Counter[tuple[Role, int, Term]] = Counter()
    for term, count in configuration.environment.items():
        held["object", ENVIRONMENT_ID, term] = count
    for cell in configuration.cells:
        held["label", cell.id, cell.label] = 1
        for term, count in cell.objects.items():
            held["object", cell.id, term] = count
    for number, channel in enumerate(configuration.channels):
        if channel.state is not None:
            held["state", number, channel.state] = 1
    return held


def unexplained(before: Configuration, applied: Sequence[Application], after: Configuration) -> list[Change]:
    difference = contents(after)
    difference.subtract(contents(before))
    for each in applied:
        for role, owner, term, delta in each.changes:
            difference[role, owner, term] -= delta
    return [Change(*place, delta) for place, delta in difference.items() if delta]


def cause(model: Model, applied: Sequence[Application], change: Change) -> int:
    """The serial of the likeliest application."""

    def fit(serial: int) -> tuple[bool, ...]:
        each, rule = applied[serial], model.rules[applied[serial].rule]
        if change.role == "state":
            return (rule.state is not None,)
        involved = change.owner in (each.home, each.other)
        return involved and rule.changes_cell, rule.kind == "dissolve", involved, change.owner == each.home

    return max(range(len(applied)), key=fit)
