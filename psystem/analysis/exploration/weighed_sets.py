"""Bundles that know the chance of each alternative.

Two ways to one bundle may give its alternatives different chances, and a cycle may never repeat them. So the
search for what is possible does without them, and a second search follows them.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import count

from psystem.analysis.exploration.configuration_sets import (
    Alternatives,
    ConfigurationSet,
    Move,
    SetStepper,
    on_its_own,
    without_cells,
)
from psystem.errors import RunError
from psystem.reference.tissue import Contents, Tissue

Odds = Mapping[int, Mapping[Contents, float]]


class WeighingStepper(SetStepper):
    def _moves_apart(self, bundle: ConfigurationSet, apart: dict[int, Alternatives]) -> Iterator[Move]:
        odds: dict[int, dict[Contents, float]] = {}
        unfailing = 1.0
        for cell, alternatives in apart.items():
            after: dict[Contents, float] = defaultdict(float)
            for contents, earlier in (bundle.odds.get(cell) or {alternatives[0]: 1.0}).items():
                for result, _, _, chance in self._likely_or_rest(on_its_own(bundle.tissue, cell, contents)):
                    if isinstance(result, RunError):
                        yield Move(result, chance=unfailing * earlier * (chance or 0))
                    else:
                        after[result.tissue.cells[cell]] += earlier * (chance or 0)
            if not (total := sum(after.values())):
                return
            odds[cell], unfailing = (
                {one: chance / total for one, chance in after.items() if chance},
                unfailing * total,
            )
        for result, _, _, chance in self._likely_or_rest(without_cells(bundle.tissue, tuple(apart))):
            chance = unfailing * (chance or 0)
            if isinstance(result, RunError):
                yield Move(result, chance=chance)
                continue
            for cell, after in odds.items():
                result = result.narrowed(cell, tuple(after))
            yield from (
                Move(part, chance=chance * share) for part, share in self._weighed_parts(result, odds)
            )

    def _likely_or_rest(self, tissue: Tissue) -> list[Move]:
        if not (instances := self.enumerator.enabled(tissue)):
            return [Move(ConfigurationSet(tissue), chance=1.0)]
        return self.likely_moves(tissue, self.law.steps(tissue, instances, self.enumerator.meter))

    def _weighed_parts(self, whole: ConfigurationSet, odds: Odds) -> Iterator[tuple[ConfigurationSet, float]]:
        """The largest is divided first, so that parts of one shape meet before they are divided again."""
        shares: dict[Hashable, float] = {}
        pending: list[tuple[int, int, Hashable, ConfigurationSet]] = []
        serials = count()

        def add(part: ConfigurationSet, before: Odds, share: float) -> None:
            self.enumerator.meter.spend(
                3 + len(part.tissue.cells) // 4 + 2 * sum(map(len, part.loose.values()))
            )
            totals = {
                cell: sum(chances[one] for one in part.loose.get(cell) or (part.tissue.cells[cell],))
                for cell, chances in before.items()
            }
            part = part._replace(
                odds={
                    cell: {one: before[cell][one] / totals[cell] for one in some}
                    for cell, some in part.loose.items()
                }
            )
            if (shape := part.shape()) not in shares:
                heapq.heappush(pending, (-part.size(), next(serials), shape, part))
            shares[shape] = shares.get(shape, 0) + share * math.prod(totals.values())

        add(whole, odds, 1.0)
        while pending:
            *_, shape, bundle = heapq.heappop(pending)
            if bundle.loose and (parts := self._parts(bundle)):
                for part in parts:
                    add(part, bundle.odds, shares[shape])
            else:
                yield bundle, shares[shape]
