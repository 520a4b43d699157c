"""What matching a rule gives: an instance, or an obstacle to one."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

from psystem.language.evaluation.closures import Bindings
from psystem.language.evaluation.evaluator import Evaluator
from psystem.language.evaluation.operations import EvaluationError
from psystem.language.notation.expression_parser import ANONYMOUS
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.model import ObjectSet, Rule
from psystem.model.overview import shorten
from psystem.model.syntax import Node
from psystem.model.terms import Term, format_value
from psystem.reference.tissue import Tissue

Effect = dict[tuple[str, int, Any], int]
"""What applications do. Effects add up, and have five kinds of key:

    ("object", cell, term)              the change in its count
    ("state", channel, term)            the new state
    ("change", cell, CellChange)        what becomes of the cell at the end of the step
    ("fault", cell, message)            the run stops with this error
    ("cost", rule, (reads, writes))     only of the rules whose costs tell two steps apart
"""


Weight = int | Fraction
Kind = Literal["label", "range", "object", "promoter", "partner", "channel", "state", "inhibitor", "guard"]


class CellChange(NamedTuple):
    """A relabelling, division, separation or dissolution."""

    rule: int
    labels: tuple[Term, ...]
    """The rule's `into`."""
    products: tuple[tuple[tuple[Term, int], ...], ...] = ()
    """Of a split: what each daughter gets."""


class Obstacle(NamedTuple):
    """Why some values of a rule's variables give no instance."""

    kind: Kind
    cell: int
    bindings: Bindings
    progress: int
    """How many of the rule's conditions held before this one."""
    node: Node | None = None
    """The pattern, range or guard that failed."""
    term: Term | None = None
    """The object or the state in question."""
    needs: int = 1
    has: int = 0


@dataclass(eq=False)
class Instance:
    """A rule, with cells and values for which it could apply on its own."""

    number: int
    """The rule's index in the model."""
    rule: Rule
    home: int
    other: int | None
    channel: int | None
    """The index of its channel, if that has a state."""
    bindings: Bindings
    identity: Hashable
    """Its rule, named values and objects taken, which tell it from the other instances in the same cells."""
    weight: Weight
    takes: Effect
    """Counted objects only."""
    problem: str | None
    """An error that matching met. It stops the run only if the instance is chosen."""
    evaluator: Evaluator
    unlimited: ObjectSet
    copies_read: int
    """Taken or used as promoters, unlimited ones too."""
    costed: bool = False
    """Whether its effect includes its cost."""

    def __post_init__(self) -> None:
        self.cells: tuple[int, ...] = (self.home,) if self.other is None else (self.home, self.other)
        self._effect: Effect | None = None

    @property
    def effect(self) -> Effect:
        """Of one application."""
        if self._effect is None:
            self._effect = self._changes_or_fault()
        return self._effect

    @property
    def fault(self) -> str | None:
        for role, _, message in self.effect:
            return str(message) if role == "fault" else None
        return None

    @cached_property
    def cost(self) -> tuple[int, int]:
        """The objects that one application reads, and those that it writes."""
        rule, evaluator, bindings = self.rule, self.evaluator, self.bindings
        inhibitors = sum(1 for _ in evaluator.flatten(rule.inhibitors, bindings))
        made = (evaluator.multiset(terms, bindings) for terms in (rule.makes, rule.makes_other))
        return self.copies_read + inhibitors, sum(sum(objects.values()) for objects in made)

    def _changes_or_fault(self) -> Effect:
        problem = self.problem or self.rule.error
        if problem is None:
            try:
                return self._changes()
            except EvaluationError as error:
                problem = error.message
        values = f" with {values}" if (values := format_bindings(self.rule, self.bindings)) else ""
        return {("fault", self.home, f'rule "{self.rule.name}"{values}: {problem}'): 1}

    def _changes(self) -> Effect:
        rule, evaluator, bindings = self.rule, self.evaluator, self.bindings
        effect = {key: -count for key, count in self.takes.items()}
        made = [
            evaluator.multiset(terms, bindings) if terms else {} for terms in (rule.makes, rule.makes_other)
        ]
        if rule.changes_cell:
            labels = tuple(evaluator.term(label, bindings) for label in rule.into)
            products = tuple(tuple(objects.items()) for objects in made) if rule.splits else ()
            effect["change", self.home, CellChange(self.number, labels, products)] = 1
        for cell, objects in zip(() if rule.splits else self.cells, made, strict=False):
            for term, count in objects.items():
                if cell != ENVIRONMENT_ID or term not in self.unlimited:
                    effect["object", cell, term] = effect.get(("object", cell, term), 0) + count
        if rule.state and self.channel is not None:
            effect["state", self.channel, evaluator.term(rule.state[1], bindings)] = 1
        if self.costed:
            effect["cost", self.number, self.cost] = 1
        return {key: amount for key, amount in effect.items() if amount}


def named_values(rule: Rule, bindings: Bindings) -> dict[str, str]:
    """The variables that have a name and a value, as rule files write them."""
    names = (name for name in rule.variables if name in bindings and not ANONYMOUS.fullmatch(name))
    return {name: format_value(bindings[name]) for name in names}


def format_bindings(rule: Rule, bindings: Bindings) -> str:
    return ", ".join(f"{name} = {shorten(value)}" for name, value in named_values(rule, bindings).items())


def format_application(tissue: Tissue, instance: Instance, count: int) -> str:
    """`buy × 3: buyer #1 with baker #2, where x = 2`."""
    cells = [
        f"{tissue.cells[cell].label} #{cell}" if cell != ENVIRONMENT_ID else "env" for cell in instance.cells
    ]
    values = format_bindings(instance.rule, instance.bindings)
    place = (" with " if instance.rule.kind == "antiport" else " to ").join(cells)
    return f"{instance.rule.name} × {count}: {place}" + (f", where {values}" if values else "")
