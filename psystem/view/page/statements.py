"""What the objects that a `view` entry names say about points, and from when to when."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from psystem.engine.records import Sort, decode_rows
from psystem.language.evaluation.evaluator import Evaluator
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.model import PointView
from psystem.model.syntax import Pattern
from psystem.model.terms import ENVIRONMENT, Term, Value
from psystem.view.page.counted_rows import CountedRows, RowBuffer
from psystem.view.page.timeline import Timeline

MAX_CHANGES = 150_000

Changes = dict[int, list[tuple[Sort, int, Term, int]]]
"""By step: the sort, owner, term and change in count."""


class Statement(NamedTuple):
    owner: int
    point: Value
    at: Value | None
    group: Value | None
    link: Value | None
    mark: bool


class Event(NamedTuple):
    step: int
    begins: bool
    statement: Statement


def read_changes(view: PointView, timeline: Timeline) -> Changes | None:
    """The net changes, from stop to stop, of the terms that the entry may match. None if too many."""
    sorts = [Sort("object", *view.object.head)] + ([Sort("label", *view.cell.head)] if view.cell else [])
    buffers: dict[Sort, RowBuffer] = defaultdict(RowBuffer)
    tables: dict[Sort, CountedRows] = {}
    for journal in timeline.journals((), sorts):
        for sort, table in journal.changes.items():
            keys = np.column_stack([timeline.stops(table[:, 0]), table[:, 2], table[:, 4:]])
            buffers[sort].add(CountedRows(keys, table[:, 3]))
            tables[sort] = buffers[sort].net()
        if sum(len(rows.counts) for rows in tables.values()) > MAX_CHANGES:
            return None
    changes: Changes = defaultdict(list)
    for sort, (keys, counts) in tables.items():
        steps, owners = timeline.steps[keys[:, 0]].tolist(), keys[:, 1].tolist()
        fields = decode_rows(keys[:, 2:], timeline.trace.vectors)
        for step, owner, values, count in zip(steps, owners, fields, counts.tolist(), strict=True):
            changes[step].append((sort, owner, Term(sort.name, values), count))
    return changes


def events_of(view: PointView, changes: Changes, evaluator: Evaluator) -> Iterator[Event]:
    labels = {ENVIRONMENT_ID: ENVIRONMENT}
    held: dict[int, dict[Term, int]] = defaultdict(dict)
    standing: dict[tuple[int, Term], Statement] = {}
    for step in sorted(changes):
        touched: dict[tuple[int, Term], None] = {}
        for sort, owner, term, count in changes[step]:
            if sort.role == "object":
                held[owner][term] = held[owner].get(term, 0) + count
                touched[owner, term] = None
                continue
            if count > 0:
                labels[owner] = term
            elif labels.get(owner) == term:
                del labels[owner]
            touched |= dict.fromkeys((owner, term) for term in held[owner])
        for owner, term in touched:
            if not held[owner][term]:
                del held[owner][term]
            old = standing.pop((owner, term), None)
            new = _state(view, owner, labels.get(owner), term, evaluator) if term in held[owner] else None
            if new:
                standing[owner, term] = new
            if old != new:
                yield from (Event(step, said is new, said) for said in (old, new) if said)


def _state(
    view: PointView, owner: int, label: Term | None, term: Term, evaluator: Evaluator
) -> Statement | None:
    if view.cell is None:
        bindings = evaluator.match(view.object, term)
    elif label is None:
        return None
    else:
        # As one term, so that either pattern may use what the other binds.
        both = Pattern(f"{view.cell.name} {view.object.name}", view.cell.fields + view.object.fields)
        bindings = evaluator.match(both, Term(f"{label.name} {term.name}", label.fields + term.fields))
    if bindings is None:
        return None
    expressions = view.at, view.group, view.link
    at, group, link = (evaluator.field(said, bindings) if said else None for said in expressions)
    return Statement(owner, evaluator.field(view.point, bindings), at, group, link, view.mark)
