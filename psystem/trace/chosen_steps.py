"""Steps that the plain matcher found, as the records of a trace."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from psystem.engine.records import NO_CELL
from psystem.model.configuration import Configuration
from psystem.model.model import Model
from psystem.reference.instance import Instance
from psystem.reference.selection import Chosen
from psystem.reference.tissue import Scene, Tissue
from psystem.reference.transition import add_effects, apply, last_heir
from psystem.trace.steps import Application, Change
from psystem.trace.witness import write_computation


def write_steps(path: str | Path, model: Model, steps: Iterable[tuple[Tissue, Chosen]], halted: bool) -> None:
    """Each step comes with the tissue that it starts from."""

    def records() -> Iterator[tuple[list[Application], Configuration]]:
        for tissue, chosen in steps:
            after = apply(model, tissue, add_effects(chosen))
            yield applications(model, tissue, chosen), after.configuration(model.initial.channels)

    write_computation(path, model, records(), halted)


def applications(model: Model, tissue: Tissue, chosen: Chosen, succeeds: bool = True) -> list[Application]:
    """A step that stops with an error changes nothing, and has no daughters or heirs."""
    others = (
        other_cells(model, tissue, chosen) if succeeds else [_partner(instance) for instance, _ in chosen]
    )
    return [
        Application(
            instance.number,
            instance.rule.name,
            instance.home,
            other,
            count,
            {name: instance.bindings.get(name, 0.0) for name in instance.rule.variables},
            tuple(own_changes(tissue, instance, count) if succeeds else ()),
        )
        for (instance, count), other in zip(chosen, others, strict=True)
    ]


def other_cells(model: Model, tissue: Tissue, chosen: Chosen) -> list[int]:
    """What a trace records for each instance: the `to` cell, the second daughter, the heir or NO_CELL."""
    parents = sorted(instance.home for instance, _ in chosen if instance.rule.splits)
    daughters = {parent: daughter for daughter, parent in enumerate(parents, tissue.next_id)}

    changing = (instance for instance, _ in chosen if instance.rule.changes_cell)
    changes = {
        cell: change for instance in changing for role, cell, change in instance.effect if role == "change"
    }
    scene = Scene(tissue, {})

    def other(instance: Instance) -> int:
        if instance.rule.kind == "dissolve":
            return last_heir(model, scene, changes, instance.home)
        if instance.rule.splits:
            return daughters[instance.home]
        return _partner(instance)

    return [other(instance) for instance, _ in chosen]


def own_changes(tissue: Tissue, instance: Instance, count: int) -> Iterator[Change]:
    """What the applications take and make, without what follows from a change to the cell."""
    for (_, cell, term), taken in instance.takes.items():
        yield Change("object", cell, term, -taken * count)
    for key in instance.effect | instance.takes:
        role, owner, term = key
        if role == "state":
            yield Change("state", owner, tissue.states[owner] or term, -1)
            yield Change("state", owner, term, 1)
        elif role == "object" and (made := instance.effect.get(key, 0) + instance.takes.get(key, 0)):
            yield Change("object", owner, term, made * count)


def _partner(instance: Instance) -> int:
    return NO_CELL if instance.other is None else instance.other
