"""A tissue that changes in place, with its indexes, so that a step costs only what it changes."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from typing import cast

from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.model import Model
from psystem.model.terms import ENVIRONMENT, Head, Multiset, Term, Value
from psystem.reference.instance import Effect
from psystem.reference.selection import Selection
from psystem.reference.tissue import Contents, Scene, Tissue

Amounts = dict[tuple[str, int, Term], int]
"""By role, owner and term."""
Positions = tuple[int, ...]
CellIndex = dict[tuple[Value, ...], dict[int, int]]
"""By the values at some positions: the cells that have such a term, and how many different ones."""


class LiveContents(Contents):
    __slots__ = ()

    def add(self, term: Term, amount: int) -> int:
        """1 if the term is new, -1 if it is gone, and otherwise 0."""
        before = self.objects.get(term, 0)
        self.objects[term] = before + amount
        if not before + amount:
            del self.objects[term]
        elif before:
            return 0
        for positions, index in (self._indexes or {}).get(term.head, {}).items():
            values = tuple([term.fields[position] for position in positions])
            if not before:
                index.setdefault(values, {})[term] = None
            elif len(index[values]) > 1:
                del index[values][term]
            else:
                del index[values]
        return -1 if before else 1


class LiveScene(Scene):
    def __init__(self, tissue: Tissue, channels: dict[tuple[Term, Term], int]) -> None:
        cells: dict[int, Contents] = {
            cell: LiveContents(one.label, dict(one.objects)) for cell, one in tissue.cells.items()
        }
        self._states = list(tissue.states)
        super().__init__(Tissue(cells, cast(tuple[Term | None, ...], self._states), tissue.next_id), channels)
        self._indexes: dict[tuple[Head, Head | None], dict[Positions, CellIndex]] = {}
        """By the shape of the cells' label, and of their objects; with None, of the labels themselves."""

    def find(self, head: Head, known: dict[int, Value]) -> Collection[int]:
        return self._cells_with(head, None, known)

    def holders(
        self, label: Head, head: Head, known: dict[int, Value], fewer_than: int
    ) -> Collection[int] | None:
        cells = self._cells_with(label, head, known)
        return cells if len(cells) < fewer_than else None

    def excerpt(self, model: Model, effect: Effect) -> Tissue:
        """As much of the tissue as it takes to apply the effect, without the channels' states."""
        terms: dict[int, list[Term]] = defaultdict(list, {ENVIRONMENT_ID: []})
        heirs, moving = set(), []
        for role, cell, what in effect:
            if role == "object":
                terms[cell].append(what)
            elif role == "change":
                kind = model.rules[what.rule].kind
                terms[cell] += self.cells[cell].objects if kind != "relabel" else ()
                if kind == "dissolve":
                    heirs.add(what.labels[0] if what.labels else ENVIRONMENT)
                    moving.append(cell)
        passed_on = {term for cell in moving for term in terms[cell]}
        for label in heirs:
            for cell in self.find(label.head, dict(enumerate(label.fields))):
                held = self.cells[cell].objects
                terms[cell] += held if len(held) < len(passed_on) else passed_on
        return Tissue({cell: self._part(cell, some) for cell, some in terms.items()}, (), self.tissue.next_id)

    def change(self, changes: Amounts, next_id: int) -> None:
        cells, labels = cast(dict[int, LiveContents], self.cells), {}
        for (role, owner, term), amount in changes.items():
            if role == "label" and (amount > 0 or owner not in labels):
                labels[owner] = term if amount > 0 else None
            elif role == "state" and amount > 0:
                self._states[owner] = term
        for cell, label in labels.items():
            if label is not None:
                self._relabel(cell, label)
        for (role, owner, term), amount in changes.items():
            if role == "object" and (arrived := cells[owner].add(term, amount)) and self._indexes:
                self._enter(owner, (cells[owner].label.head, term.head), term, arrived)
        for cell, label in labels.items():
            if label is None:
                gone = cells.pop(cell).label
                self._enter(cell, (gone.head, None), gone, -1)
        self.tissue = self.tissue._replace(next_id=next_id)

    def _relabel(self, cell: int, label: Term) -> None:
        """A cell that is not there is made."""
        if contents := self.cells.get(cell):
            old, contents.label = contents.label, label
            self._enter(cell, (old.head, None), old, -1)
            for label_head, head in self._indexes if old.head != label.head else ():
                for term in contents.find(head, {}) if head and label_head in (old.head, label.head) else ():
                    self._enter(cell, (label_head, head), term, 1 if label_head == label.head else -1)
        else:
            self.cells[cell] = LiveContents(label, {})
        self._enter(cell, (label.head, None), label, 1)

    def _part(self, cell: int, terms: Iterable[Term]) -> Contents:
        held = self.cells[cell].objects
        objects: Multiset = {term: held[term] for term in terms if term in held}
        return Contents(self.cells[cell].label, objects)

    def _cells_with(self, label: Head, head: Head | None, known: dict[int, Value]) -> Collection[int]:
        indexes, positions = self._indexes.setdefault((label, head), {}), tuple(known)
        if positions not in indexes:
            index = indexes[positions] = {}
            for cell in self.find(label, {}) if head or positions else self.cells:
                contents = self.cells[cell]
                for term in (
                    contents.find(head, {}) if head else [contents.label] * (contents.label.head == label)
                ):
                    _count(index, positions, cell, term, 1)
        return indexes[positions].get(tuple(known.values()), ())

    def _enter(self, cell: int, shapes: tuple[Head, Head | None], term: Term, amount: int) -> None:
        for positions, index in self._indexes.get(shapes, {}).items():
            _count(index, positions, cell, term, amount)


class LeftoverScene(Scene):
    """A scene in which only what a whole step leaves can be taken."""

    def __init__(self, scene: LiveScene, selection: Selection) -> None:
        super().__init__(scene.tissue, scene.channels)
        self._scene, self._selection = scene, selection
        self._takeable: dict[Hashable, list[Term]] = {}
        self._holders: dict[Hashable, list[int]] = {}

    def find(self, head: Head, known: dict[int, Value]) -> Collection[int]:
        return self._scene.find(head, known)

    def takeable(self, cell: int, head: Head, known: dict[int, Value]) -> Collection[Term]:
        if (key := (cell, head, *known.items())) not in self._takeable:
            terms = self.cells[cell].find(head, known)
            self._takeable[key] = [
                term for term in terms if self._selection.may_be_open(("object", cell, term))
            ]
        return self._takeable[key]

    def holders(
        self, label: Head, head: Head, known: dict[int, Value], fewer_than: int
    ) -> Collection[int] | None:
        if (key := (label, head, *known.items())) not in self._holders:
            if (cells := self._scene.holders(label, head, known, fewer_than + 1)) is None:
                return None
            self._holders[key] = [cell for cell in cells if self.takeable(cell, head, known)]
        return self._holders[key] if len(self._holders[key]) < fewer_than else None


def _count(index: CellIndex, positions: Positions, cell: int, term: Term, amount: int) -> None:
    values = tuple([term.fields[position] for position in positions])
    cells = index.setdefault(values, {})
    cells[cell] = cells.get(cell, 0) + amount
    if not cells[cell]:
        del cells[cell]
        if not cells:
            del index[values]
