"""The result of a computation: what its output cells hold, whatever their ids."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from psystem.model.configuration import multiset_to_dict
from psystem.model.terms import Multiset, Term, format_multiset, term_order

Result = frozenset[tuple[tuple[Term, frozenset[tuple[Term, int]]], int]]
"""Each label and multiset, with how many cells have them."""


def result_of(cells: Iterable[tuple[Term, Multiset]]) -> Result:
    return frozenset(Counter((label, frozenset(objects.items())) for label, objects in cells).items())


def result_cells(result: Result) -> list[tuple[Term, Multiset, int]]:
    """In a fixed order."""
    cells = [(label, dict(objects), copies) for (label, objects), copies in result]
    return sorted(cells, key=lambda cell: (term_order(cell[0]), format_multiset(cell[1])))


def result_to_list(result: Result) -> list[dict[str, Any]]:
    """In the form of a run's `output`."""
    return [
        {"label": str(label), "objects": multiset_to_dict(objects)}
        for label, objects, copies in result_cells(result)
        for _ in range(copies)
    ]
