"""What a run cost, in total and by phase."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from psystem.engine.counters import Counters, RuleCount
from psystem.garbage import collector_paused
from psystem.model.model import Model
from psystem.model.syntax import PHASE_COSTS
from psystem.run.hidden_work import InitialSize, ModelClass, initial_size, model_class


@dataclass(frozen=True)
class Cost:
    steps: int
    charged_depth: int
    """Each step costs the ceiling of log2 of its widest application, and at least 1."""
    applications: int
    reads: int
    writes: int
    max_reads: int
    max_writes: int
    widest_rule: str | None


def _cost(steps: int, depth: int, rules: Sequence[tuple[str, RuleCount]]) -> Cost:
    applied = [(name, count) for name, count in rules if count.steps]
    widest = max(applied, key=lambda rule: max(rule[1].max_reads, rule[1].max_writes), default=(None,))
    return Cost(
        steps,
        depth,
        sum(count.applications for _, count in applied),
        sum(count.reads for _, count in applied),
        sum(count.writes for _, count in applied),
        max((count.max_reads for _, count in applied), default=0),
        max((count.max_writes for _, count in applied), default=0),
        widest[0],
    )


class Spending(NamedTuple):
    """A run's counters, read one cost at a time."""

    model: Model
    steps: int
    counters: Counters

    def cost(self, phase: str | None) -> Cost:
        """Of one phase, or with None of the whole run."""
        counted = zip(self.model.rules, self.counters.rules, strict=True)
        rules = [(rule.name, count) for rule, count in counted if phase in (None, rule.phase)]
        steps, depth = self.counters.phases.get(phase, (0, 0)) if phase else (self.steps, self.counters.depth)
        return _cost(steps, depth, rules)

    def value(self, name: str, phase: str | None) -> int:
        """One of the COSTS that a claim may use."""
        value: int = getattr(self.cost(phase) if name in PHASE_COSTS else self.counters, name)
        return value


@dataclass(frozen=True)
class Costs:
    total: Cost
    phases: dict[str, Cost]
    """In order of their first steps; phases may overlap in time."""
    rules: dict[str, int]
    """Applications, by the rules' names."""
    peak_cells: int
    peak_objects: int
    initial: InitialSize
    model_class: ModelClass

    @classmethod
    @collector_paused()
    def of(cls, model: Model, steps: int, counters: Counters) -> "Costs":
        named = [(rule.name, count) for rule, count in zip(model.rules, counters.rules, strict=True)]
        by_phase, applications = defaultdict(list), dict.fromkeys((name for name, _ in named), 0)
        for rule, (name, count) in zip(model.rules, named, strict=True):
            by_phase[rule.phase].append((name, count))
            applications[name] += count.applications
        return cls(
            _cost(steps, counters.depth, named),
            {phase: _cost(*times, by_phase[phase]) for phase, times in counters.phases.items()},
            applications,
            counters.peak_cells,
            counters.peak_objects,
            initial_size(model),
            model_class(model),
        )

    @property
    def never_applied(self) -> list[str]:
        return [name for name, applications in self.rules.items() if not applications]

    def to_dict(self) -> dict[str, Any]:
        return {
            **asdict(self.total),
            "peak_cells": self.peak_cells,
            "peak_objects": self.peak_objects,
            "initial": self.initial._asdict(),
            "model_class": self.model_class,
            "phases": {phase: asdict(cost) for phase, cost in self.phases.items()},
            "never_applied": self.never_applied,
        }
