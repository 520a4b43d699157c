"""For a rule at a step of a trace: its applications, or the reasons why there were none."""

from dataclasses import dataclass
from typing import Any

from psystem.analysis.audit.diagnosis import CellAnswer, Diagnosis, RuleAnswer
from psystem.errors import TraceError
from psystem.limits import Limits
from psystem.model.model import Model
from psystem.model.terms import Term
from psystem.text.wording import choices
from psystem.trace.query import CellChoice, Query
from psystem.trace.reader import Trace

WORK = 1_000_000
"""For one question, in the units of a Meter."""


@dataclass(frozen=True)
class Answer:
    model: Model
    step: int
    taken: bool
    """False for the step after the last."""
    labels: dict[int, Term]
    rules: list[RuleAnswer]

    def to_dict(self) -> dict[str, Any]:
        def cell(finding: CellAnswer) -> dict[str, Any]:
            return {
                "id": finding.cell,
                "label": str(finding.label),
                "applications": [each.to_dict() for each in finding.applications],
                "reasons": [reason.to_dict() for reason in finding.reasons],
                "more_reasons": finding.more,
                "exhaustive": finding.exhaustive,
            }

        rules = [
            {
                "rule": rule.name,
                "applications": rule.applications,
                "cells": list(map(cell, rule.findings)),
                "reason": rule.no_home and rule.no_home.to_dict(),
                "cells_not_examined": rule.unexamined,
            }
            for rule in self.rules
        ]
        return {"step": self.step, "taken": self.taken, "rules": rules}


def why(
    trace: Trace,
    step: int | None = None,
    rule: str | None = None,
    cell: CellChoice = None,
    limits: Limits = Limits(),
) -> Answer:
    """Step N leads from configuration N - 1 to N. By default it is the one after the last, and every rule.

    `cell` chooses home cells, by label pattern or by id.
    """
    model = trace.model(limits)
    names = list(dict.fromkeys(entry.name for entry in model.rules))
    if rule is not None and rule not in names:
        raise TraceError(f'There is no rule "{rule}".', hint=choices(rule, names, "rules"))
    step = trace.steps + 1 if step is None else step
    applications = () if step == trace.steps + 1 else trace.step(step).applications
    asked = names if rule is None else [rule]
    diagnosis = Diagnosis(trace, model, step, applications, asked)
    cells = list(diagnosis.tissue.cells)
    if not (query := Query(trace, cell)).any_cell:
        cells = [found for found in query.cells_between(step, step - 1) if found in diagnosis.tissue.cells]
        if not cells:
            hint = f"psystem show {trace.path} --step {step - 1} lists the cells."
            raise TraceError(f"There is no such cell at the start of step {step}.", hint=hint)
    labels = {found: contents.label for found, contents in diagnosis.tissue.cells.items()}
    answers = [diagnosis.answer(name, cells, max(WORK // len(asked), 1000), query.any_cell) for name in asked]
    return Answer(model, step, step <= trace.steps, labels, answers)
