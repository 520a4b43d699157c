"""Every computation of a model, up to a depth and a budget."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from psystem.analysis.exploration.configuration_sets import Bundler
from psystem.analysis.exploration.search import Search, count_rules
from psystem.errors import PSystemError
from psystem.language.evaluation.evaluator import Evaluator
from psystem.limits import Limits
from psystem.model.configuration import Configuration
from psystem.model.model import Model
from psystem.reference.effort import BudgetSpent
from psystem.reference.enumerator import Enumerator
from psystem.reference.tissue import Tissue
from psystem.run.results import Result, result_of, result_to_list

if TYPE_CHECKING:
    import networkx

DEFAULT_DEPTH = 1000
DEFAULT_BUDGET = 150_000
BUNDLE_ABOVE = 100
"""Results of one step, above which cells that keep to themselves are followed as a bundle."""


class Exploration:
    """The computation graph, and what it tells. Its nodes are numbered in the order found, from 0."""

    def __init__(self, search: Search) -> None:
        self._search, self.model, self.nodes = search, search.bundler.model, search.nodes
        self.depth, self.budget = search.depth, search.budget
        self.closed = all(node.finished for node in self.nodes)
        """Whether every reachable configuration was seen."""
        self.stopped: Literal["budget", "depth"] | None = (
            "budget" if search.out_of_budget else None if self.closed else "depth"
        )

    def configuration(self, node: int) -> Configuration:
        """Of a node that is not a bundle."""
        return self._plain(self.nodes[node].bundle.tissue)

    @cached_property
    def successors(self) -> list[Configuration]:
        """Those after one step, up to the budget."""
        bundler, found = self._search.bundler, {}
        self._search.allow(1)
        tissues = (
            one for node in self.nodes[0].successors for one in bundler.members(self.nodes[node].bundle)
        )
        with suppress(BudgetSpent):
            for tissue in islice(tissues, self.budget):
                found[tissue.shape()] = self._plain(tissue)
        return list(found.values())

    @cached_property
    def halting(self) -> dict[int, list[int]]:
        """For each halting node, every number of steps that reaches it, up to the depth and the budget."""
        steps = {number: [node.step] for number, node in enumerate(self.nodes) if node.halting}

        self._search.allow(1)
        useful, frontier, room = self._ancestors(set(steps)), {0}, self.budget
        with suppress(BudgetSpent):
            for step in range(1, self.depth + 1):
                onward = [self.nodes[number].successors for number in frontier]
                self._search.meter.spend(1 + sum(map(len, onward)) // 64)
                frontier = useful.intersection(set().union(*onward))
                again = [number for number in frontier if number in steps and steps[number][-1] < step]
                if not frontier or (room := room - len(again)) < 0:
                    break
                for number in again:
                    steps[number].append(step)
        return steps

    @cached_property
    def results(self) -> dict[Result, list[int]]:
        """The halting nodes that give each output, the nearest first."""
        evaluator, results = Evaluator(self.model.params), defaultdict(list)
        is_output = cache(lambda label: evaluator.match(self.model.output, label) is not None)
        for number, node in enumerate(self.nodes):
            if node.halting:
                cells = node.bundle.tissue.cells.values()
                results[result_of((one.label, one.objects) for one in cells if is_output(one.label))].append(
                    number
                )
        return dict(results)

    @property
    def confluent(self) -> Literal["yes", "no", "unknown"]:
        """Whether all the computations that halt give the same output."""
        return "no" if len(self.results) > 1 else "yes" if self.closed else "unknown"

    @cached_property
    def errors(self) -> dict[str, int]:
        """Each error that some computation stops with, and the earliest step at which one does."""
        return {node.error: node.step + 1 for node in reversed(self.nodes) if node.error}

    @cached_property
    def _order(self) -> tuple[list[int], list[int]]:
        """The nodes, successors first, or else a cycle."""
        sorter = TopologicalSorter({number: node.successors for number, node in enumerate(self.nodes)})
        try:
            return list(sorter.static_order()), []
        except CycleError as error:
            return [], error.args[1][:0:-1]

    @cached_property
    def cycle(self) -> list[int]:
        """The nodes of one cycle, from the one nearest the start. With one, some computation never halts."""
        nodes = self._order[1]
        first = nodes.index(min(nodes)) if nodes else 0
        return nodes[first:] + nodes[:first]

    @cached_property
    def complete(self) -> bool:
        """Whether every computation ends within the depth."""
        longest: dict[int, int] = {}
        for number in self._order[0]:
            node = self.nodes[number]
            longest[number] = max((longest[after] + 1 for after in node.successors), default=bool(node.error))
        return self.closed and not self.cycle and longest[0] <= self.depth

    @cached_property
    def witnesses(self) -> list[list[dict[str, int]]]:
        """Two computations with different outputs, as the rules applied in each step; else nothing."""
        ends = [nodes[0] for nodes in islice(self.results.values(), 2)] if self.confluent == "no" else []
        return [[dict(count_rules(chosen)) for _, chosen in self._search.computation(end)] for end in ends]

    def write_witnesses(self, folder: str | Path) -> list[Path]:
        """Traces of two computations with different outputs; none unless `confluent` is "no"."""
        if self.confluent != "no":
            return []
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = [Path(folder, f"witness-{number}.trace") for number in (1, 2)]
        for path, nodes in zip(paths, self.results.values(), strict=False):
            self.write_trace(nodes[0], path)
        return paths

    def write_trace(self, node: int, path: str | Path) -> None:
        """A trace of a shortest computation that reaches a node which is not a bundle."""
        from psystem.analysis.exploration.witness import write_steps

        if node not in range(len(self.nodes)):
            raise PSystemError(f"There is no node {node!r}: the nodes are 0 to {len(self.nodes) - 1}.")
        if self.nodes[node].bundle.loose:
            raise PSystemError(
                f"Node {node} is a bundle of configurations, so no one computation reaches it."
            )
        write_steps(path, self.model, self._search.computation(node), self.nodes[node].halting)

    def graph(self) -> "networkx.DiGraph":
        """The nodes, and an edge for each step, with attributes that are plain text and numbers."""
        from psystem.analysis.exploration.graph import computation_graph

        return computation_graph(self.model, self.nodes)

    def to_dict(self) -> dict[str, Any]:
        halting: list[dict[str, Any]] = []
        for node, steps in self.halting.items():
            configuration = self.configuration(node).to_dict()
            halting += ({"steps": step, "configuration": configuration} for step in steps)
        return {
            "successors": [configuration.to_dict() for configuration in self.successors],
            "halting": sorted(halting, key=lambda entry: entry["steps"]),
            "complete": self.complete,
            "stopped": self.stopped,
            "depth": self.depth,
            "budget": self.budget,
            "nodes": len(self.nodes),
            "bundles": sum(bool(node.bundle.loose) for node in self.nodes),
            "confluent": self.confluent,
            "results": [
                {"output": result_to_list(result), "steps": self.steps_to(nodes)}
                for result, nodes in self.results.items()
            ],
            "witnesses": self.witnesses,
            "cycle": {"from_step": self.nodes[self.cycle[0]].step, "length": len(self.cycle)}
            if self.cycle
            else None,
            "errors": [{"step": step, "message": message} for message, step in self.errors.items()],
        }

    def steps_to(self, nodes: list[int]) -> list[int]:
        """The step counts of the computations that halt in any of these nodes."""
        return sorted({step for node in nodes for step in self.halting[node]})

    def __repr__(self) -> str:
        return f"<Exploration of {self.model.name}: {len(self.nodes):,} nodes, confluent: {self.confluent}>"

    def _plain(self, tissue: Tissue) -> Configuration:
        return tissue.configuration(self.model.initial.channels)

    def _ancestors(self, targets: set[int]) -> set[int]:
        before = defaultdict(list)
        for number, node in enumerate(self.nodes if targets else ()):
            for after in node.successors:
                before[after].append(number)
        pending = list(targets)
        while pending:
            fresh = [number for number in before[pending.pop()] if number not in targets]
            targets.update(fresh)
            pending += fresh
        return targets


def explore(
    model: Model,
    depth: int | None = None,
    budget: int | None = None,
    *,
    bundle_above: int | None = BUNDLE_ABOVE,
    limits: Limits = Limits(),
    progress: Callable[[int], None] | None = None,
) -> Exploration:
    """Follow every computation for `depth` steps, keeping at most `budget` nodes.

    Configurations that differ only in their cells' ids are one node. With `bundle_above=None`, every node is
    a single configuration. `progress` is told the number of nodes now and then.
    """
    depth, budget = DEFAULT_DEPTH if depth is None else depth, DEFAULT_BUDGET if budget is None else budget
    for name, value, least in (("depth", depth, 0), ("budget", budget, 1)):
        if not isinstance(value, Integral) or value < least:
            raise PSystemError(f"The {name} must be a whole number, {least} or more, not {value!r}.")
    search = Search(Bundler(Enumerator(model), bundle_above), int(depth), int(budget))
    search.run(limits, progress)
    return Exploration(search)
