"""What a chosen multiset of instances does to a tissue."""

from collections import Counter
from collections.abc import Callable, Iterable

from psystem.errors import RunError
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.model import Model
from psystem.model.terms import ENVIRONMENT, MAX_COUNT, Multiset, Term, bare_tuple
from psystem.reference.instance import CellChange, Effect, Instance
from psystem.reference.tissue import Contents, Scene, Tissue

MakeContents = Callable[[Term, Multiset], Contents]


def add_effects(chosen: Iterable[tuple[Instance, int]], base: Effect | None = None) -> Effect:
    """The effect of applying each instance that many times, on top of `base`."""
    total = dict(base or ())
    for instance, count in chosen:
        for change, amount in instance.effect.items():
            if summed := total.pop(change, 0) + amount * count:
                total[change] = summed
    return total


class Transition:
    """An effect, sorted by what it bears on, so that it is cheap to apply to many tissues."""

    __slots__ = ("_cell_changes", "_fault", "_objects", "_states")

    def __init__(self, effect: Effect) -> None:
        self._objects: dict[int, list[tuple[Term, int]]] = {}
        self._states: dict[int, Term] = {}
        self._cell_changes: dict[int, CellChange] = {}
        self._fault: str | None = None
        for (role, owner, what), amount in effect.items():
            if role == "object":
                self._objects.setdefault(owner, []).append((what, amount))
            elif role == "state":
                self._states[owner] = what
            elif role == "change":
                self._cell_changes[owner] = what
            elif role == "fault":
                self._fault = self._fault or what

    def apply(self, model: Model, tissue: Tissue, make: MakeContents = Contents) -> Tissue:
        """The next tissue: objects and states first, and last the cells' own changes. Raises RunError."""
        if self._fault:
            raise RunError(self._fault)
        cells, states, next_id = tissue
        changed = {
            cell: (cells[cell].label, _add(cells[cell].objects.copy(), amounts))
            for cell, amounts in self._objects.items()
        }
        cells = cells.copy()
        if self._states:
            states = tuple([self._states.get(channel, state) for channel, state in enumerate(states)])
        if self._cell_changes:
            next_id = self._change_cells(model, tissue, cells, changed)
        for cell, (label, objects) in changed.items():
            if objects and max(objects.values()) > MAX_COUNT:
                term, count = Counter(objects).most_common(1)[0]
                raise RunError(f"cell {label} would hold {count} of {term}, more than a count can hold")
            cells[cell] = make(label, objects)
        return bare_tuple(Tissue, (cells, states, next_id))

    def _change_cells(
        self,
        model: Model,
        tissue: Tissue,
        cells: dict[int, Contents],
        changed: dict[int, tuple[Term, Multiset]],
    ) -> int:
        """Relabel and split in `changed`, and take dissolved cells out of `cells`. Returns the next id."""

        def edit(cell: int) -> tuple[Term, Multiset]:
            if cell not in changed:
                changed[cell] = tissue.cells[cell].label, tissue.cells[cell].objects.copy()
            return changed[cell]

        next_id, scene = tissue.next_id, Scene(tissue, {})
        for cell, change in sorted(self._cell_changes.items()):
            rule, (label, objects) = model.rules[change.rule], edit(cell)
            if rule.kind == "relabel":
                changed[cell] = change.labels[0] if change.labels else label, objects
            elif rule.kind == "dissolve":
                heir = last_heir(model, scene, self._cell_changes, cell)
                absorbed = model.unlimited if heir == ENVIRONMENT_ID else ()
                _add(edit(heir)[1], [item for item in objects.items() if item[0] not in absorbed])
                del changed[cell], cells[cell]
            else:
                daughters = objects, dict(objects)
                if rule.kind == "separate":
                    daughters = (
                        {term: count for term, count in objects.items() if term in rule.first},
                        {term: count for term, count in objects.items() if term not in rule.first},
                    )
                changed[cell], changed[next_id] = zip(
                    change.labels or (label, label), map(_add, daughters, change.products), strict=True
                )
                next_id += 1
        return next_id


def apply(model: Model, tissue: Tissue, effect: Effect, make: MakeContents = Contents) -> Tissue:
    return Transition(effect).apply(model, tissue, make)


def last_heir(model: Model, scene: Scene, changes: dict[int, CellChange], cell: int) -> int:
    """Where the contents of a dissolving cell end up: they follow an heir that dissolves too."""
    passed = set()
    while cell in changes and (rule := model.rules[changes[cell].rule]).kind == "dissolve":
        passed.add(cell)
        label = changes[cell].labels[0] if changes[cell].labels else ENVIRONMENT
        found = list(scene.find(label.head, dict(enumerate(label.fields))))
        if len(found) != 1:
            problem = f"{len(found)} cells are labelled {label}"
        elif found[0] in passed:
            problem = "its heirs form a cycle"
        elif found[0] in changes and model.rules[changes[found[0]].rule].splits:
            problem = "its heir splits in the same step"
        else:
            cell = found[0]
            continue
        raise RunError(f'rule "{rule.name}" dissolves {scene.tissue.name(cell)}, but {problem}')
    return cell


def _add(objects: Multiset, amounts: Iterable[tuple[Term, int]]) -> Multiset:
    for term, amount in amounts:
        if count := objects.get(term, 0) + amount:
            objects[term] = count
        else:
            del objects[term]
    return objects
