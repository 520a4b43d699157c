"""What a chosen multiset of instances does to a tissue."""

from collections import Counter
from collections.abc import Callable, Iterable

from psystem.errors import RunError
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.model import Model
from psystem.model.terms import ENVIRONMENT, MAX_COUNT, Multiset, Term
from psystem.reference.instance import Effect, Fate, Instance
from psystem.reference.tissue import Contents, Scene, Tissue


def add_effects(chosen: Iterable[tuple[Instance, int]], base: Effect | None = None) -> Effect:
    """The effect of applying each instance that many times, on top of `base`."""
    total = dict(base or ())
    for instance, count in chosen:
        for change, amount in instance.effect.items():
            if summed := total.pop(change, 0) + amount * count:
                total[change] = summed
    return total


def apply(
    model: Model, tissue: Tissue, effect: Effect, make: Callable[[Term, Multiset], Contents] = Contents
) -> Tissue:
    """The next tissue: objects and states first, and last the cells' own changes. Raises RunError."""
    changed: dict[int, Multiset] = {}
    labels: dict[int, Term] = {}
    fates: dict[int, Fate] = {}
    states, next_id = tissue.states, tissue.next_id

    def objects_of(cell: int) -> Multiset:
        if cell not in changed:
            changed[cell], labels[cell] = dict(tissue.cells[cell].objects), tissue.cells[cell].label
        return changed[cell]

    for (role, owner, what), amount in effect.items():
        if role == "object":
            _add(objects_of(owner), what, amount)
        elif role == "state":
            states = (*states[:owner], what, *states[owner + 1 :])
        elif role == "fate":
            fates[owner] = what
        else:
            raise RunError(what)

    cells, scene = dict(tissue.cells), Scene(tissue, {})
    for cell, fate in sorted(fates.items()):
        rule, objects = model.rules[fate.rule], objects_of(cell)
        if rule.kind == "relabel":
            labels[cell] = fate.labels[0] if fate.labels else labels[cell]
        elif rule.kind == "dissolve":
            heir = last_heir(model, scene, fates, cell)
            for term, count in changed.pop(cell).items():
                if heir != ENVIRONMENT_ID or term not in model.unlimited:
                    _add(objects_of(heir), term, count)
            del cells[cell]
        else:
            first, second = objects, dict(objects)
            if rule.kind == "separate":
                first = {term: count for term, count in objects.items() if term in rule.first}
                second = {term: count for term, count in objects.items() if term not in rule.first}
            for daughter, products in zip((first, second), fate.products, strict=True):
                for term, count in products:
                    _add(daughter, term, count)
            changed[cell], changed[next_id] = first, second
            labels[cell], labels[next_id] = fate.labels or (labels[cell], labels[cell])
            next_id += 1

    for cell, objects in changed.items():
        if objects and max(objects.values()) > MAX_COUNT:
            term, count = Counter(objects).most_common(1)[0]
            raise RunError(f"cell {labels[cell]} would hold {count} of {term}, more than a count can hold")
        cells[cell] = make(labels[cell], objects)
    return Tissue(cells, states, next_id)


def last_heir(model: Model, scene: Scene, fates: dict[int, Fate], cell: int) -> int:
    """Where the contents of a dissolving cell end up: they follow an heir that dissolves too."""
    passed = set()
    while cell in fates and (rule := model.rules[fates[cell].rule]).kind == "dissolve":
        passed.add(cell)
        label = fates[cell].labels[0] if fates[cell].labels else ENVIRONMENT
        found = scene.find(label.head, dict(enumerate(label.fields)))
        if len(found) != 1:
            problem = f"{len(found)} cells are labelled {label}"
        elif found[0] in passed:
            problem = "its heirs form a cycle"
        elif found[0] in fates and model.rules[fates[found[0]].rule].splits:
            problem = "its heir splits in the same step"
        else:
            cell = found[0]
            continue
        raise RunError(f'rule "{rule.name}" dissolves {scene.tissue.name(cell)}, but {problem}')
    return cell


def _add(objects: Multiset, term: Term, amount: int) -> None:
    if count := objects.get(term, 0) + amount:
        objects[term] = count
    else:
        del objects[term]
