"""Give every sort of object, label and state its Kind record, and lay out a cell."""

from collections.abc import Iterable, Sequence

from psystem.engine.compiler.image import Image
from psystem.engine.layout import Cell, Kind, Product, Top
from psystem.engine.records import Snapshot, Sort
from psystem.model.model import Model
from psystem.model.syntax import Pattern
from psystem.model.terms import ENVIRONMENT, Head, Term
from psystem.model.tree import counted_in, object_terms

PRESENCE_BITS = 63


class Kinds:
    def __init__(self, image: Image, model: Model, start: Snapshot) -> None:
        self.image = image
        self.sorts: dict[int, Sort] = {}
        """By address: the kinds that a configuration shows."""
        self.staged: list[int] = []
        """Products that fill the engine's own bags at the start."""
        self._by_sort: dict[tuple[str, str, int], int] = {}
        self._links: dict[tuple[Head, Head], int] = {}

        labels = [label.head for rule in model.rules for label in (*rule.labels, *rule.into)]
        labels += [sort.head for sort in start.tables if sort.role == "label"]
        first_slot = Cell.FIELDS + max((head.arity for head in labels), default=0)
        heads = [term.pattern.head for rule in model.rules for term in counted_in(object_terms(rule))]
        heads += [sort.head for sort in start.tables if sort.role == "object"]
        self.object_heads = list(
            dict.fromkeys([*heads, *sorted({term.head for term in model.unlimited.terms})])
        )
        self.cell_length = first_slot + len(self.object_heads)
        self._lay_out_objects(first_slot, model.unlimited.heads)

        self.environment = image.reserve(self.cell_length)
        image.words[self.environment + Cell.LABEL] = self.label(ENVIRONMENT.head)
        image.words[Top.ENVIRONMENT] = self.environment
        image.words[Top.CELL_LENGTH] = self.cell_length

    def _lay_out_objects(self, first_slot: int, endless: Iterable[Head]) -> None:
        words = self.image.words
        kind = words[Top.OBJECT_KINDS] = self.image.reserve(Kind.LENGTH * len(self.object_heads))
        for number, head in enumerate(self.object_heads):
            words[kind + Kind.ARITY] = head.arity
            words[kind + Kind.SLOT] = first_slot + number
            words[kind + Kind.BIT] = 1 << number if number < PRESENCE_BITS else 0
            words[kind + Kind.WEIGHT] = 1
            words[kind + Kind.ENDLESS] = int(head in endless)
            self._name(kind, Sort("object", *head))
            kind += Kind.LENGTH
        words[Top.OBJECT_KINDS_END] = kind

    def _name(self, kind: int, sort: Sort) -> None:
        self.sorts[kind] = sort
        self._by_sort[sort] = kind

    def in_world(self, arity: int) -> int:
        """A new kind, of which the world holds the only bag."""
        kind = self.image.reserve(Kind.LENGTH + 1)
        self.image.words[kind + Kind.ARITY] = arity
        self.image.words[kind + Kind.SLOT] = kind + Kind.LENGTH - Top.WORLD
        return kind

    def stage(self, kind: int, fields: Sequence[int]) -> None:
        entry = [0] * Product.FIELDS
        entry[Product.CELL], entry[Product.KIND], entry[Product.COUNT] = Top.WORLD, kind, 1
        self.staged += [*entry, *fields]

    def of(self, sort: Sort) -> int:
        """A label has the cell's address as a last field, and a state its channel's number as a first."""
        if sort not in self._by_sort:
            self._name(self.in_world(sort.arity + 1), sort)
        return self._by_sort[sort]

    def object(self, pattern: Pattern | Term) -> int:
        return self._by_sort["object", pattern.name, len(pattern.fields)]

    def label(self, head: Head) -> int:
        return self.of(Sort("label", *head))

    def state(self, head: Head) -> int:
        return self.of(Sort("state", *head))

    def link(self, source: Head, target: Head) -> int:
        """Fields: those of the two labels, then the channel's number, or -1 if it has no state."""
        if (source, target) not in self._links:
            self._links[source, target] = self.in_world(source.arity + target.arity + 1)
        return self._links[source, target]

    def born(self, head: Head) -> int:
        pointer = self.label(head) + Kind.BORN
        if not self.image.words[pointer]:
            kind = self.image.reserve(Kind.LENGTH)
            self.image.words[kind + Kind.SLOT] = Cell.NO_BAG
            self.image.words[pointer] = kind
        return self.image.words[pointer]
