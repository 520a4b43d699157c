"""The law of choice, followed down every branch for one group of competing instances.

Start with no applications. Of the instances that can still be added, draw one at random, in proportion to
its weight, and add one application of it. Repeat until none can be added.
"""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from math import comb

from psystem.reference.effort import Meter
from psystem.reference.rivalry import Candidate
from psystem.reference.selection import Conditions, capacity
from psystem.reference.tissue import Tissue

Counts = tuple[int, ...]
"""How many applications each candidate of the group has."""
Chances = dict[Counts, Fraction]


class Drawing:
    def __init__(self, group: list[Candidate], tissue: Tissue, conditions: Conditions, meter: Meter) -> None:
        self._group, self._conditions, self._meter = group, conditions, meter
        self._capacity = {resource: capacity(tissue, resource) for one in group for resource in one.shares}

    def chances(self) -> Chances:
        """Of each way that the group can end up. Under `asynchronous`, that may be with no application."""
        mode = self._conditions.mode
        start = tuple(0 if one.shares or self._conditions.weak else one.most for one in self._group)
        chances = self._draw({start: Fraction(1)}, self._open)
        if mode in ("minimal", "asynchronous"):
            chances = self._thin(chances)
        return self._draw(chances, self._open_in_idle_homes) if mode == "minimal" else chances

    def _draw(self, pending: Chances, open_after: Callable[[Counts], list[int]]) -> Chances:
        ended: Chances = defaultdict(Fraction)
        while pending:
            following: Chances = defaultdict(Fraction)
            for counts, chance in pending.items():
                positions = open_after(counts)
                self._meter.spend((1 + len(positions)) * (3 + len(counts) // 8 + _size(chance)))
                if not positions:
                    ended[counts] += chance
                    continue
                each = chance / sum(self._group[position].weight for position in positions)
                for position in positions:
                    more = (*counts[:position], counts[position] + 1, *counts[position + 1 :])
                    following[more] += each * self._group[position].weight
            pending = following
        return ended

    def _thin(self, chances: Chances) -> Chances:
        """Keep each application with chance ½."""
        for position in range(len(self._group)):
            thinned: Chances = defaultdict(Fraction)
            for counts, chance in chances.items():
                drawn = counts[position]
                self._meter.spend((drawn + 1) * (3 + len(counts) // 8 + drawn // 64 + _size(chance)))
                for kept in range(drawn + 1):
                    fewer = (*counts[:position], kept, *counts[position + 1 :])
                    thinned[fewer] += chance * Fraction(comb(drawn, kept), 2**drawn)
            chances = thinned
        return chances

    def _addable(self, counts: Counts) -> list[int]:
        left = dict(self._capacity)
        for candidate, count in zip(self._group, counts, strict=True):
            for resource, share in candidate.shares.items():
                left[resource] -= share * count
        return [
            position
            for position, (_, most, shares, _) in enumerate(self._group)
            if counts[position] < most and all(share <= left[resource] for resource, share in shares.items())
        ]

    def _open(self, counts: Counts) -> list[int]:
        addable = {position: self._group[position].instance for position in self._addable(counts)}
        return [
            position
            for position, is_open in zip(addable, self._conditions.are_open(addable.values()), strict=True)
            if is_open
        ]

    def _open_in_idle_homes(self, counts: Counts) -> list[int]:
        busy = {one.instance.home for one, count in zip(self._group, counts, strict=True) if count}
        return [at for at in self._addable(counts) if self._group[at].instance.home not in busy]


def _size(chance: Fraction) -> int:
    """What arithmetic on it costs, beyond that on a small fraction."""
    return chance.denominator.bit_length() // 256
