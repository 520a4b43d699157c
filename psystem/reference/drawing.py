"""The law of choice, followed down every branch for one group of competing instances.

Start with no applications. Of the instances that can still be added, draw one at random, in proportion to
its weight, and add one application of it. Repeat until none can be added.
"""

from collections import defaultdict
from fractions import Fraction
from itertools import accumulate, compress
from math import comb

from psystem.reference.effort import Meter
from psystem.reference.rivalry import Candidate
from psystem.reference.selection import Conditions, capacity
from psystem.reference.symmetry import Symmetry
from psystem.reference.tissue import Tissue

Counts = tuple[int, ...]
"""How many applications each candidate of the group has."""
Chances = dict[Counts, Fraction]


class Drawing:
    """With a `symmetry`, one of the counts that differ by a swap of alike cells has the chance of all."""

    def __init__(
        self,
        group: list[Candidate],
        tissue: Tissue,
        conditions: Conditions,
        meter: Meter,
        symmetry: Symmetry | None = None,
    ) -> None:
        self._group, self._conditions, self._meter = group, conditions, meter
        self._capacity = {resource: capacity(tissue, resource) for one in group for resource in one.shares}
        self._symmetry = symmetry

    def chances(self) -> Chances:
        """Of each way that the group can end up. Under `asynchronous`, that may be with no application."""
        mode = self._conditions.mode
        chances = self._maximal()
        if mode in ("minimal", "asynchronous"):
            chances = self._thin(chances)
        return self._draw(chances, in_idle_homes=True) if mode == "minimal" else chances

    def _maximal(self) -> Chances:
        group, conditions, shares = self._group, self._conditions, self._group[0].shares
        if not any(one.shares for one in group):
            return {tuple([one.most for one in group]): Fraction(1)}
        if not self._symmetry and all(one.shares == shares for one in group):
            draws = min(self._capacity[resource] // share for resource, share in shares.items())
            if all(conditions.are_open([one.instance for one in group])) and all(
                one.most >= draws for one in group
            ):
                return self._multinomial(draws)
        return self._draw(
            {tuple([0 if one.shares or conditions.weak else one.most for one in group]): Fraction(1)}
        )

    def _multinomial(self, draws: int) -> Chances:
        """All stay open to the last draw, so each in turn gets a binomial share of those that are left."""
        rivals = len(self._group)
        self._meter.spend(draws * rivals)  # refuses a huge count before anything is computed from it
        self._meter.spend(comb(draws + rivals - 1, draws) * (4 + rivals // 4 + draws // 32))
        chances: Chances = {}
        weights = [one.weight for one in self._group]
        shares = [
            Fraction(weight, rest)
            for weight, rest in zip(weights, reversed(list(accumulate(reversed(weights)))), strict=True)
        ]
        pending: list[tuple[Counts, int, Fraction]] = [((), draws, Fraction(1))]
        while pending:
            counts, left, chance = pending.pop()
            if not left or len(counts) == rivals - 1:
                chances[(*counts, left, *[0] * (rivals - len(counts) - 1))] = chance
                continue
            share = shares[len(counts)]
            chance *= (1 - share) ** left
            for count in range(left + 1):
                pending.append(((*counts, count), left - count, chance))
                chance *= share * (left - count) / ((1 - share) * (count + 1))
        return chances

    def _draw(self, pending: Chances, in_idle_homes: bool = False) -> Chances:
        ended: Chances = defaultdict(Fraction)
        while pending:
            following: Chances = defaultdict(Fraction)
            for counts, chance in pending.items():
                rooms = self._open(counts, in_idle_homes)
                self._meter.spend((2 + len(rooms)) * (3 + len(counts) // 4 + _size(chance)))
                if not rooms:
                    ended[counts] += chance
                    continue
                each = chance / sum(self._group[position].weight for position in rooms)
                for position, room in rooms.items():
                    added = room if len(rooms) == 1 and not in_idle_homes else 1  # it stays the only one
                    more = (*counts[:position], counts[position] + added, *counts[position + 1 :])
                    following[self._symmetry.sort(more) if self._symmetry else more] += (
                        each * self._group[position].weight
                    )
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

    def _open(self, counts: Counts, in_idle_homes: bool) -> dict[int, int]:
        """For each candidate that may be drawn next, how many more applications would fit."""
        left, busy = dict(self._capacity), set()
        for candidate, count in zip(self._group, counts, strict=True):
            if count:
                busy.add(candidate.instance.home)
                for resource, share in candidate.shares.items():
                    left[resource] -= share * count
        rooms = {
            position: room
            for position, (instance, most, shares, *_) in enumerate(self._group)
            if (
                room := min(
                    [most - counts[position], *[left[used] // share for used, share in shares.items()]]
                )
            )
            and not (in_idle_homes and instance.home in busy)
        }
        are_open = self._conditions.are_open([self._group[position].instance for position in rooms])
        return dict(compress(rooms.items(), are_open))


def _size(chance: Fraction) -> int:
    """What arithmetic on it costs, beyond that on a small fraction."""
    return chance.denominator.bit_length() // 256
