"""What steps that the plain matcher chose cost, by the account that the engine keeps of its own."""

from collections.abc import Mapping

from psystem.model.model import Model
from psystem.model.syntax import PHASE_COSTS
from psystem.reference.selection import Chosen
from psystem.reference.tissue import Tissue

CostName = tuple[str, str | None]
"""One of COSTS, and its phase if it has one."""
PEAKS = ("peak_cells", "peak_objects")
HIGHEST = ("max_reads", "max_writes", *PEAKS)
"""Over several steps these are the greatest, and the other costs are the sum."""


def step_cost(chosen: Chosen) -> dict[str, int]:
    """Each of PHASE_COSTS, for these applications of one step."""
    if not chosen:
        return dict.fromkeys(PHASE_COSTS, 0)
    reads, writes = zip(*(instance.cost for instance, _ in chosen), strict=True)
    counts = [count for _, count in chosen]
    return {
        "steps": 1,
        "charged_depth": (max(*reads, *writes, 2) - 1).bit_length(),
        "applications": sum(counts),
        "reads": sum(map(int.__mul__, reads, counts)),
        "writes": sum(map(int.__mul__, writes, counts)),
        "max_reads": max(reads),
        "max_writes": max(writes),
    }


def size_of(tissue: Tissue) -> dict[str, int]:
    """Each of PEAKS, for one configuration."""
    objects = sum(sum(contents.objects.values()) for contents in tissue.cells.values())
    return {"peak_cells": len(tissue.cells) - 1, "peak_objects": objects}


class CostAccount:
    """Follows some costs along a computation, as a tuple of their values. Each stops at its ceiling."""

    def __init__(self, model: Model, ceilings: Mapping[CostName, float]) -> None:
        self.names, self._ceilings = sorted(ceilings, key=str), ceilings
        phases = {phase for name, phase in self.names if name not in PEAKS and (name != "steps" or phase)}
        self.rules = {
            number for number, rule in enumerate(model.rules) if None in phases or rule.phase in phases
        }
        """Those whose applications the values depend on."""

    def start(self, tissue: Tissue) -> tuple[int, ...]:
        return tuple([size_of(tissue).get(name, 0) for name, _ in self.names])

    def after(self, values: tuple[int, ...], chosen: Chosen, tissue: Tissue) -> tuple[int, ...]:
        """`tissue` is the step's result. `chosen` needs to hold only the applications of `rules`."""
        following = []
        for (name, phase), value in zip(self.names, values, strict=True):
            if name in PEAKS:
                more = size_of(tissue)[name]
            elif (name, phase) == ("steps", None):
                more = 1
            else:
                more = step_cost(tuple([pair for pair in chosen if phase in (None, pair[0].rule.phase)]))[
                    name
                ]
            total = max(value, more) if name in HIGHEST else value + more
            following.append(int(min(total, self._ceilings[name, phase])))
        return tuple(following)
