"""Steps in words: which rules applied where, and what each application took and made."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TextIO

import numpy as np

from psystem.engine.records import NO_CELL, Journal, Snapshot, Vectors, Words, decode_rows
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.model import Model
from psystem.model.overview import object_words, shorten
from psystem.model.terms import ENVIRONMENT, Term, format_value
from psystem.text.display import Display, Entry
from psystem.text.wording import counted
from psystem.trace.steps import (
    HOME,
    STEP,
    Application,
    Change,
    Rules,
    Step,
    activity,
    column,
    narrow,
    steps_of,
)
from psystem.trace.tables import ranks

MOST_APPLICATIONS = 12
"""Shown for one step. Each rule that applied gets a share of them."""
MOST_RULES = 20
LINKS = {"symport": "to", "antiport": "with", "divide": "makes", "separate": "makes", "dissolve": "into"}


class Labels:
    """The cells' labels, kept up with the steps that are shown."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._labels = {ENVIRONMENT_ID: ENVIRONMENT}
        self._pending: list[tuple[int, int, Term]] = []
        for sort, table in snapshot.tables.items():
            if sort.role == "label":
                terms = self._terms(sort.name, table[:, 2:], snapshot.vectors)
                self._labels.update(zip(table[:, 0].tolist(), terms, strict=True))

    @staticmethod
    def _terms(name: str, fields: Words, vectors: Vectors) -> Iterator[Term]:
        return (Term(name, values) for values in decode_rows(fields, vectors))

    def follow(self, journal: Journal) -> None:
        for sort, table in journal.changes.items():
            if sort.role == "label":
                given = table[table[:, 3] > 0]
                terms = self._terms(sort.name, given[:, 4:], journal.vectors)
                self._pending += zip(given[:, 0].tolist(), given[:, 2].tolist(), terms, strict=True)
        self._pending.sort(key=lambda entry: -entry[0])

    def go_to(self, step: int) -> None:
        """The labels that the cells have when the step starts."""
        while self._pending and self._pending[-1][0] < step:
            _, cell, self._labels[cell] = self._pending.pop()

    def name(self, cell: int) -> str:
        if cell == ENVIRONMENT_ID:
            return str(ENVIRONMENT)
        return f"{self._labels[cell]} #{cell}" if cell in self._labels else f"#{cell}"


def merged(applications: Iterable[Application]) -> list[Application]:
    """One entry for each instance."""
    instances = defaultdict(list)
    for each in applications:
        instances[each.rule, each.home, each.other, *each.bindings.values()].append(each)
    return [
        same[0]._replace(
            count=sum(each.count for each in same),
            changes=tuple(change for each in same for change in each.changes),
        )
        for same in instances.values()
    ]


def totals_by_step(journal: Journal, rules: Rules) -> Iterator[tuple[int, Counter[str]]]:
    """Each step's applications, by the name of the rule."""
    rows = zip(*(entries.tolist() for entries in activity(journal)), strict=True)
    for step, group in groupby(rows, lambda row: row[0]):
        totals: Counter[str] = Counter()
        for _, rule, count in group:
            totals[rules[rule].name] += count
        yield step, totals


def first_applications(journal: Journal) -> Journal:
    """A few applications of each of the first rules in each step, those in the lowest cells."""
    tables = journal.applications.values()
    steps = column(tables, STEP)
    rules = np.repeat(np.array(list(journal.applications), np.int64), list(map(len, tables)))
    order = np.lexsort([column(tables, HOME), rules, steps])
    steps, keep = steps[order], np.zeros(len(steps), bool)
    in_rule = ranks([steps, rules[order]])
    of_rule = np.cumsum(in_rule == 0) - 1
    rule_in_step = ranks([steps[in_rule == 0]])[of_rule]
    ends = np.searchsorted(steps, steps, "right") - 1
    share = np.maximum(1, MOST_APPLICATIONS // (rule_in_step[ends] + 1))
    few = ranks([steps])[ends] < MOST_APPLICATIONS
    keep[order] = few | ((in_rule < share) & (rule_in_step < MOST_RULES))
    return journal if keep.all() else narrow(journal, keep, slice(0))


def format_totals(totals: Mapping[str, int], full: bool) -> list[str]:
    names = list(totals) if full else list(totals)[:MOST_RULES]
    words = [f"{name} × {totals[name]:,}," for name in names]
    if len(names) < len(totals):
        words.append(f"and {counted(len(totals) - len(names), 'more rule')}")
    return [*words[:-1], words[-1].removesuffix(",")]


class StepWriter:
    """Turns journals into displays, one for each step. The journals must follow the snapshot in order."""

    def __init__(self, rules: Rules, start: Snapshot, full: bool = False) -> None:
        self.rules, self.full = rules, full
        self.labels, self.channels = Labels(start), start.channels

    def displays(self, journal: Journal) -> Iterator[tuple[int, Display]]:
        if journal.applications:
            shown = steps_of(journal if self.full else first_applications(journal), self.rules)
            for step, (_, totals) in zip(shown, totals_by_step(journal, self.rules), strict=True):
                yield step.number, self.display(step, totals)

    def display(self, step: Step, totals: Counter[str]) -> Display:
        """`totals` count all the step's applications, of which `step` may have only some."""
        self.labels.go_to(step.number)
        rows: list[Sequence[Entry]] = []
        left_out = totals.copy()
        for application in merged(step.applications):
            rows += [[self.heading(application)], *self.change_rows(application)]
            left_out[application.name] -= application.count
        if left_out := +left_out:
            rows.append([["Not shown:", *format_totals(left_out, self.full)]])
        return Display(f"Step {step.number}: {counted(totals.total(), 'application')}", (), rows, indent="  ")

    def heading(self, application: Application) -> list[str]:
        times = f" × {application.count:,}" if application.count != 1 else ""
        words = [f"{application.name}{times}:", self.labels.name(application.home)]
        if application.other != NO_CELL:
            words += [
                LINKS.get(self.rules[application.rule].kind, "and"),
                self.labels.name(application.other),
            ]
        values = [
            f"{name} = {format_value(value) if self.full else shorten(format_value(value))}"
            for name, value in application.bindings.items()
            if not (name[:1] == "_" and name[1:].isdigit())
        ]
        if values:
            words += [f"{words.pop()},", "where", *(f"{value}," for value in values[:-1]), values[-1]]
        return words

    def change_rows(self, application: Application) -> Iterator[Sequence[Entry]]:
        def place(change: Change) -> tuple[Any, ...]:
            return (
                change.role == "state",
                change.owner != application.home,
                change.owner,
                change.role == "object",
            )

        for _, group in groupby(sorted(application.changes, key=place), place):
            changes = list(group)
            role, owner = changes[0][:2]
            taken: Counter[Term] = Counter()
            made: Counter[Term] = Counter()
            for change in changes:
                (made if change.delta > 0 else taken)[change.term] += abs(change.delta)
            if self.rules[application.rule].kind == "dissolve":  # its products only pass through the cell
                taken, made = taken - made, made - taken
            if role == "state":
                yield ["channel {} - {}".format(*self.channels[owner]), "state", transition(taken, made)]
            elif role == "label":
                yield [self.labels.name(owner), "label", transition(taken, made)]
            else:
                for verb, objects in (("loses", taken), ("gains", made)):
                    if objects:
                        yield [self.labels.name(owner), verb, object_words(objects, self.full)]


def transition(old: Iterable[Term], new: Iterable[Term]) -> str:
    before, after = (" ".join(map(str, terms)) for terms in (old, new))
    return f"{before} -> {after or '(the cell is gone)'}" if before else after


class StepPrinter:
    """Prints a run's steps as a Recorder passes them on."""

    def __init__(self, model: Model, file: TextIO) -> None:
        self._rules, self._file = model.rules, file
        self._vectors: list[tuple[float, ...]] = []

    def __call__(self, journal: Journal, before: Snapshot | None) -> None:
        if before is not None:
            self._writer = StepWriter(self._rules, before)
        self._vectors += journal.vectors
        journal = replace(journal, vectors=self._vectors)
        self._writer.labels.follow(journal)
        for _, display in self._writer.displays(journal):
            print(display, file=self._file)
        self._file.flush()
