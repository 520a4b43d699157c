"""The exact chance of each next configuration, under the law of choice."""

from collections.abc import Hashable
from fractions import Fraction

from psystem.errors import LimitError, RunError
from psystem.model.configuration import Configuration
from psystem.model.model import Model
from psystem.reference.drawing import Chances, Drawing
from psystem.reference.effort import BudgetSpent, Meter
from psystem.reference.enumerator import Enumerator
from psystem.reference.instance import Effect, Instance
from psystem.reference.rivalry import bonds, candidates_of, tied_groups
from psystem.reference.selection import Chosen, Conditions
from psystem.reference.tissue import Pool, Tissue
from psystem.reference.transition import add_effects, apply

EFFORT = 2_000_000
"""In the Meter's units: a few seconds."""

Steps = dict[Hashable, tuple[Chosen, Effect, Fraction]]
"""For each effect: one step that has it, and the chance of all that do."""


def next_step_chances(
    model: Model, configuration: Configuration, *, by_id: bool = False, effort: int = EFFORT
) -> list[tuple[Configuration | str, Fraction]]:
    """Each configuration that can follow, or the message of a fault, with its chance. The likeliest is first.

    The list is empty if the system has halted. Configurations that differ only in their cells' ids are one
    entry, unless `by_id`. Raises LimitError if there is too much to enumerate within `effort`.
    """
    meter, pool = Meter(), Pool()
    meter.allow(effort)
    enumerator, tissue = Enumerator(model, meter), Tissue.of(configuration, pool)
    results: dict[Hashable, tuple[Configuration | str, Fraction]] = {}
    try:
        steps = _steps(enumerator.enabled(tissue), tissue, enumerator.conditions, meter)
        for _, effect, chance in steps.values():
            meter.spend(5 + len(tissue.cells) + len(effect))
            key: Hashable
            result: Configuration | str
            try:
                after = apply(model, tissue, effect, pool)
                key = (frozenset(after.cells.items()), after.states) if by_id else after.shape()
                result = after.configuration(configuration.channels)
            except RunError as error:
                key = result = error.message
            result, earlier = results.get(key, (result, Fraction(0)))
            results[key] = result, earlier + chance
    except BudgetSpent:
        raise LimitError("the next step can be drawn in too many ways to give each its chance") from None
    return sorted(results.values(), key=lambda entry: -entry[1])


def _steps(instances: list[Instance], tissue: Tissue, conditions: Conditions, meter: Meter) -> Steps:
    steps: Steps = {}

    def add(chosen: Chosen, effect: Effect, chance: Fraction) -> None:
        meter.spend(4 + len(effect) // 2)
        key = bool(chosen), frozenset(effect.items())
        chosen, effect, earlier = steps.get(key, (chosen, effect, Fraction(0)))
        steps[key] = chosen, effect, earlier + chance

    add((), {}, Fraction(1))
    if conditions.mode != "sequential":
        for group in tied_groups(
            candidates_of(instances, tissue, conditions, meter), lambda one: bonds(one, conditions)
        ):
            ways: Chances
            if len(group) == 1 and conditions.greedy:
                ways = {(group[0].most,): Fraction(1)}
            else:
                ways = Drawing(group, tissue, conditions, meter).chances()
            before, steps = steps, {}
            for counts, chance in ways.items():
                more = tuple((one.instance, count) for one, count in zip(group, counts, strict=True) if count)
                for chosen, effect, earlier in before.values():
                    add(chosen + more, add_effects(more, effect), earlier * chance)
    if nothing := steps.pop((False, frozenset()), None):
        total = sum(instance.weight for instance in instances)
        for instance in instances:
            add(((instance, 1),), instance.effect, nothing[2] * instance.weight / total)
    return steps
