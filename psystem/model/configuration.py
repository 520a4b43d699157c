"""A configuration: what every cell, the environment and every channel hold between two steps."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from psystem.model.cell_tree import children_of
from psystem.model.overview import overview
from psystem.model.terms import Multiset, Term, in_order
from psystem.text.display import Display

ENVIRONMENT_ID = 0


class Cell(NamedTuple):
    """Ids count from 1. When a cell splits, the first daughter keeps its id and the second gets a new one."""

    id: int
    label: Term
    objects: Multiset


class Channel(NamedTuple):
    source: Term
    target: Term
    state: Term | None


def multiset_to_dict(objects: Multiset) -> dict[str, int]:
    return {str(term): count for term, count in in_order(objects)}


@dataclass(frozen=True, repr=False)
class Configuration:
    """Cells are in order of id, channels as declared. Multisets may be shared: do not change them."""

    cells: tuple[Cell, ...]
    environment: Multiset
    """The counted objects only."""
    channels: tuple[Channel, ...] = ()
    parents: Mapping[int, int] = field(default_factory=dict)
    """By id, for the cells that lie in another."""
    states: Mapping[int, Term] = field(default_factory=dict)
    """By id, for the cells that have a state, such as a charge."""

    def show(self, full: bool = False) -> Display:
        """A table of the cells. A large configuration is cut short, unless `full`."""
        return overview(self.cells, self.environment, self.channels, "", full, self.parents, self.states)

    def __repr__(self) -> str:
        return repr(self.show())

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    def _cell_to_dict(self, cell: Cell) -> dict[str, Any]:
        entry = {"id": cell.id, "label": str(cell.label), "objects": multiset_to_dict(cell.objects)}
        if cell.id in self.parents:
            entry["parent"] = self.parents[cell.id]
        if cell.id in self.states:
            entry["state"] = str(self.states[cell.id])
        return entry

    def to_dict(self) -> dict[str, Any]:
        return {
            "cells": list(map(self._cell_to_dict, self.cells)),
            "environment": multiset_to_dict(self.environment),
            "channels": [
                {"from": str(source), "to": str(target), "state": str(state)}
                for source, target, state in self.channels
                if state is not None
            ],
        }


def cells_by_parent(configuration: Configuration) -> defaultdict[int, list[Cell]]:
    """By the parent's id. A cell whose parent is not in the configuration lies in the environment."""
    cells = {cell.id: cell for cell in configuration.cells}
    children = children_of(cells, configuration.parents)
    return defaultdict(list, {parent: [cells[child] for child in ids] for parent, ids in children.items()})
