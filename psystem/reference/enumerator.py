"""Every step that a tissue can take.

Instances that compete for nothing are settled at once. The others fall into groups that do not affect each
other, and a step is one way to fill each group. Steps come lazily, since there may be no end to them.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from copy import copy
from itertools import chain, islice, tee

from psystem.model.model import Model
from psystem.reference.effort import Meter
from psystem.reference.filling import depth_first, fillings
from psystem.reference.instance import Effect, Instance
from psystem.reference.matcher import REMEMBERED
from psystem.reference.remembering import RememberingMatcher
from psystem.reference.rivalry import Candidate, bonds, candidates_of, group_key, tied_groups
from psystem.reference.selection import Chosen, Conditions
from psystem.reference.tissue import Tissue
from psystem.reference.transition import add_effects

Step = tuple[Chosen, Effect]
FEW_WAYS = 16


class Enumerator:
    def __init__(self, model: Model, meter: Meter | None = None, costed: Container[int] = ()) -> None:
        self.model, self.meter = model, meter or Meter()
        self.matcher = RememberingMatcher(model, self.meter, costed)
        self.conditions = Conditions(model)
        self._known_ways: dict[Hashable, list[Chosen]] = {}

    def enabled(self, tissue: Tissue) -> list[Instance]:
        """The instances that a step may use. There are none exactly when the tissue has halted."""
        instances = self.matcher.all_instances(tissue)
        if self.conditions.weak or not self.model.priorities:
            return instances
        present = defaultdict(set)
        for instance in instances:
            present[instance.home].add(instance.number)
        higher = self.conditions.higher
        return [found for found in instances if higher[found.number].isdisjoint(present[found.home])]

    def steps(self, tissue: Tissue, instances: list[Instance]) -> Iterator[Step]:
        """The steps made of these enabled instances: at least one for each result, up to the cells' ids."""
        if self.conditions.mode == "sequential":
            yield from ((((instance, 1),), instance.effect) for instance in instances)
            return
        greedy = self.conditions.greedy
        candidates = candidates_of(instances, tissue, self.conditions, self.meter)
        candidates = [one._replace(most=1) if one.instance.fault else one for one in candidates]
        settled = tuple((one.instance, one.most) for one in candidates if greedy and not one.shares)
        groups = self._groups(tissue, [one for one in candidates if one.shares or not greedy])
        ways = [self._ways(tissue, group) for group in groups]
        seen: set[Hashable] = set()

        def extend(level: int, step: Step) -> Iterator[Step]:
            for more in copy(ways[level]):
                chosen, effect = step[0] + more, add_effects(more, step[1])
                self.meter.spend(3 + len(effect) // 2 + len(chosen) // 16)
                if (key := (level, bool(chosen), frozenset(effect.items()))) not in seen:
                    seen.add(key)
                    yield chosen, effect

        nothing: Step = (), {}
        base = add_effects(settled)
        for chosen, effect in depth_first(nothing, len(ways), extend):
            self.meter.spend(len(base) // 4)
            if settled or chosen:
                yield settled + chosen, add_effects(chosen, base) if base else effect

    def _ways(self, tissue: Tissue, group: list[Candidate]) -> Iterable[Chosen]:
        """The group's fillings. Each copy of the result starts from the first, and computes none twice."""
        key = group_key(group, tissue)
        if key in self._known_ways:
            return self._known_ways[key]
        ways = fillings(group, tissue, self.conditions, self.meter)
        first = list(islice(ways, FEW_WAYS))
        if len(first) == FEW_WAYS:
            return tee(chain(first, ways), 1)[0]
        if len(self._known_ways) > REMEMBERED:
            self._known_ways.clear()
        self._known_ways[key] = first
        return first

    def _groups(self, tissue: Tissue, candidates: list[Candidate]) -> list[list[Candidate]]:
        """Candidates joined by their bonds, or by cells that are alike."""
        cells = {cell for candidate in candidates for cell in candidate.instance.cells}
        alike = set(chain.from_iterable(tissue.likeness(cells)))

        def ties(candidate: Candidate) -> Iterator[Hashable]:
            yield from bonds(candidate, self.conditions)
            yield from (tissue.cells[cell] for cell in candidate.instance.cells if cell in alike)

        return tied_groups(candidates, ties)
