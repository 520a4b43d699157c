"""The priority order among rules."""

from collections.abc import Iterable
from graphlib import TopologicalSorter

Pairs = Iterable[tuple[str, str]]
"""(higher, lower) names."""


def directly_above(priorities: Pairs) -> dict[str, list[str]]:
    above: dict[str, list[str]] = {}
    for higher, lower in priorities:
        above.setdefault(lower, []).append(higher)
    return above


def outranked_by(priorities: Pairs) -> dict[str, frozenset[str]]:
    """For each name that has a rule above it, all the names above it."""
    above = directly_above(priorities)
    closure: dict[str, frozenset[str]] = {}
    for name in TopologicalSorter(above).static_order():
        if name in above:
            closure[name] = frozenset(above[name]).union(*(closure.get(higher, ()) for higher in above[name]))
    return closure
