"""The plans that the engine would run for a model's rules."""

from psystem.engine.compiler.plan import Plan
from psystem.engine.host import store_vectors
from psystem.engine.loading import load
from psystem.engine.records import Snapshot
from psystem.engine.simulator import Core
from psystem.limits import Limits
from psystem.model.model import Model


def plans_of(model: Model, name: str | None = None) -> list[Plan]:
    """Those of the rules with that name, or of all, as they are written for the initial configuration."""
    start = Snapshot.of(model.initial)
    core = Core(model, start, Limits())
    load(core.engine, core.program, start, core.call)
    catalogue = core.program.catalogue
    catalogue.intern_vector = lambda vector: store_vectors(core.engine.lanes, [vector], True)[0]
    shapes = {
        shape
        for rule, shape in zip(model.rules, core.program.shape_of, strict=True)
        if name in (None, rule.name)
    }
    for entry in catalogue.entries:  # writing one may add others, and changes those that wake its anchors
        if entry.shape in shapes:
            entry.write()
    return [entry.write() for entry in catalogue.entries if entry.shape in shapes]
