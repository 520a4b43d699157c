"""The breadth-first search that builds a model's computation graph."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from psystem.analysis.exploration.configuration_sets import Bundle, Bundler, Move
from psystem.errors import LimitError, RunError
from psystem.limits import Limits, available_memory
from psystem.reference.effort import BudgetSpent
from psystem.reference.selection import Chosen
from psystem.reference.tissue import Tissue
from psystem.text.wording import counted

WORK_PER_CONFIGURATION = 200
LEAST_WORK = 300_000
MEMORY_SHARE = 0.6
"""Of what is available. The report needs room too."""

RuleCounts = tuple[tuple[str, int], ...]
"""Rules by name, each with its number of applications."""


@dataclass(slots=True)
class Node:
    bundle: Bundle
    step: int
    """The fewest steps that reach it."""
    parent: int | None = None
    apart: tuple[int, ...] = ()
    """Of the move from its parent."""
    successors: dict[int, RuleCounts] = field(default_factory=dict)
    error: str | None = None
    """The first error that a step from here stops with."""
    halting: bool = False
    finished: bool = False
    """Whether all its successors are known."""


class Search:
    """Node 0 is the initial configuration. `budget` bounds both the nodes and the work."""

    def __init__(self, bundler: Bundler, depth: int, budget: int) -> None:
        self.bundler, self.depth, self.budget = bundler, depth, budget
        self.meter = bundler.enumerator.meter
        self.nodes = [Node(Bundle(Tissue.of(bundler.model.initial, bundler.pool), {}), 0)]
        self.out_of_budget = False
        self._numbers: dict[Hashable, int] = {self.nodes[0].bundle.shape(): 0}
        self._rule_counts: dict[RuleCounts, RuleCounts] = {}

    def run(self, limits: Limits, progress: Callable[[int], None] | None) -> None:
        import psutil

        process = psutil.Process()
        ceiling = process.memory_info().rss + (limits.memory or available_memory() * MEMORY_SHARE)

        def watch() -> None:
            if progress:
                progress(len(self.nodes))
            if process.memory_info().rss > ceiling:
                found = counted(len(self.nodes), "configuration")
                message = f"The exploration has outgrown its memory after {found}."
                raise LimitError(message, hint="Lower --budget or --depth, or raise --max-memory.")

        self.meter.watch = watch
        self.allow(1)
        for number, node in enumerate(self.nodes):
            try:
                self._visit(number, node)
            except BudgetSpent:
                if self.out_of_budget:
                    break
                self.out_of_budget = True
                self.allow(0.1)  # to see which of the configurations in hand have halted
        self.meter.watch = None

    def allow(self, share: float) -> None:
        """Start again with that share of the budget's work."""
        self.meter.allow(share * max(self.budget * WORK_PER_CONFIGURATION, LEAST_WORK))

    def _visit(self, number: int, node: Node) -> None:
        instances = self.bundler.enumerator.enabled(node.bundle.tissue)
        if not instances and not node.bundle.loose:
            node.halting = node.finished = True
        elif node.step < self.depth and not self.out_of_budget:
            for move in self.bundler.moves(node.bundle, instances):
                self._follow(number, node, move)
            node.finished = True

    def _follow(self, number: int, node: Node, move: Move) -> None:
        if isinstance(move.result, RunError):
            node.error = node.error or move.result.message
            return
        shape = move.result.shape()
        if shape not in self._numbers:
            if len(self.nodes) >= self.budget:
                raise BudgetSpent
            self._numbers[shape] = len(self.nodes)
            self.nodes.append(Node(move.result, node.step + 1, number, move.apart))
        if (target := self._numbers[shape]) not in node.successors:
            counts = count_rules(move.chosen)
            node.successors[target] = self._rule_counts.setdefault(counts, counts)

    def computation(self, number: int) -> list[tuple[Tissue, Chosen]]:
        """A shortest computation to a node that is not a bundle: each step, and where it starts."""
        self.allow(float("inf"))
        steps, node = [], self.nodes[number]
        target = node.bundle.tissue
        while node.parent is not None:
            node, apart = self.nodes[node.parent], node.apart
            target, chosen = self.bundler.step_to(node.bundle, apart, target)
            steps.append((target, chosen))
        return steps[::-1]


def count_rules(chosen: Chosen) -> RuleCounts:
    counts: dict[str, int] = {}
    for instance, count in chosen:
        counts[instance.rule.name] = counts.get(instance.rule.name, 0) + count
    return tuple(counts.items())
