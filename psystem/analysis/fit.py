"""What a sweep says of one count, and the runs from which it can be told."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Columns = Mapping[str, Sequence[float]]
"""A value in each run, by name."""


@dataclass(frozen=True)
class Fit:
    text: str
    exact: bool
    error: float = 0.0
    """Of a growth: the root mean square of its relative errors, each at a size that it was not fitted to."""
    rivals: tuple[str, ...] = ()
    """Of a formula: others that give every count too, so that these sizes cannot tell which is right."""
    conditions: tuple[str, ...] = ()
    """Of a formula: what was true in every run, and decides how its logarithms are rounded."""

    def __str__(self) -> str:
        return self.text if self.exact else f"grows like {self.text} (off by {self.error:.0%})"

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value != ()}


def lines_along(name: str, sizes: Columns) -> list[list[int]]:
    """The runs, grouped so that of all the sizes only this one changes. The longest lines come first."""
    lines = defaultdict(list)
    for run in sorted(range(len(sizes[name])), key=sizes[name].__getitem__):
        lines[tuple(column[run] for other, column in sizes.items() if other != name)].append(run)
    return sorted((lines[key] for key in sorted(lines)), key=len, reverse=True)


def spread(items: Sequence[Any], most: int) -> list[Any]:
    """At most that many items at even distances, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[place * (len(items) - 1) // (most - 1)] for place in range(most)]
