"""What could ever be where, ignoring counts, guards and time. What it does not find can never happen."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from psystem.language.evaluation.known_instances import Preview, Sketch
from psystem.model.model import Model, Rule
from psystem.model.syntax import Counted, Pattern, Terms
from psystem.model.terms import ENVIRONMENT, Term
from psystem.model.tree import counted_in, is_ground

Place = Hashable
"""The cells of one label, or of all labels of one shape; or one of the three below."""
LABELS, STATES, ANYWHERE = "labels", "states", "anywhere"

Fact = tuple[str, int, int, object]
"""A term of this name and arity has this value at this position. A value of None may be any."""


class Need(NamedTuple):
    """Something that must be at a place for a rule to apply."""

    place: Place
    sketch: Sketch
    pattern: Pattern
    label: Pattern | None = None
    """The label of the cell, if it is an object."""


def _facts(sketch: Sketch | Term) -> list[Fact]:
    name, fields = sketch
    if not fields:
        return [(name, 0, -1, None)]
    arity = len(fields)
    return [
        (name, arity, -1, None),
        *[(name, arity, position, value) for position, value in enumerate(fields)],
    ]


class Reach:
    """Rules are woken as their needs are met, so the time is linear in the size of the model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._known: dict[Place, set[Fact]] = defaultdict(set)
        self._heirs: dict[Place, set[Place]] = defaultdict(set)
        self._waiting: dict[tuple[Place, Fact], list[int]] = defaultdict(list)
        self._shapes = {label.head for label in self._labels() if not is_ground(label)}
        self._ready = list(range(len(model.rules)))[::-1]
        self._previews = [Preview.of(rule, model.params) for rule in model.rules]
        self.unmet: dict[int, Need] = {}
        """For the position of each rule that can never apply, the first thing that it lacks."""
        self._start()
        self._settle()

    def has(self, place: Place, sketch: Sketch) -> bool:
        return not self._lacking(place, sketch)

    def shapes(self, place: Place) -> set[tuple[str, int]]:
        """The names and arities of the terms that may be at a place."""
        return {fact[:2] for fact in self._known[place]}

    def _labels(self) -> Iterator[Pattern]:
        yield from (family.label for family in self.model.cells)
        for rule in self.model.rules:
            yield from (*rule.labels, *rule.into)

    def _place(self, label: Sketch | Term) -> Place:
        shape = label.name, len(label.fields)
        return shape if label.fields and shape in self._shapes else label

    def _start(self) -> None:
        model, plain = self.model, Preview(self.model.params, ())
        self._hold(ENVIRONMENT, _sketches(model.environment + model.unlimited.written, plain))
        self._hold(ENVIRONMENT, [*model.initial.environment, *model.unlimited.terms])
        for family in model.cells:
            preview = Preview(model.params, family.ranges)
            self._hold(preview.sketch(family.label), _sketches(family.objects, preview))
        for cell in () if model.cells else model.initial.cells:
            self._hold(cell.label, cell.objects)
        for channel in model.channels or ():
            if channel.state:
                self._add(STATES, _facts(Preview(model.params, channel.ranges).sketch(channel.state)))

    def _hold(self, label: Sketch | Term, objects: Iterable[Sketch | Term]) -> None:
        self._add(LABELS, _facts(label))
        self._put(self._place(label), objects)

    def _put(self, place: Place, objects: Iterable[Sketch | Term]) -> None:
        if facts := [fact for sketch in objects for fact in _facts(sketch)]:
            self._add(place, facts)
            self._known[ANYWHERE].update(facts)

    def _add(self, place: Place, facts: Iterable[Fact]) -> None:
        pending = [(place, facts)]
        while pending:
            place, facts = pending.pop()
            known = self._known[place]
            if new := [fact for fact in facts if fact not in known]:
                known.update(new)
                for fact in new:
                    self._ready += self._waiting.pop((place, fact), ())
                pending += [(heir, new) for heir in self._heirs.get(place, ())]

    def _lacking(self, place: Place, sketch: Sketch) -> tuple[Fact, ...]:
        """Facts of which one would have to be known; none if the term may be there."""
        known = self._known[place]
        shape, *fields = _facts(sketch)
        if shape not in known:
            return (shape,)
        for fact in fields:
            if fact[3] is not None and fact not in known and (anything := (*fact[:3], None)) not in known:
                return fact, anything
        return ()

    def _settle(self) -> None:
        applied = set()
        while self._ready:
            position = self._ready.pop()
            if position in applied:
                continue
            rule, preview = self.model.rules[position], self._previews[position]
            for need in self._needs(rule, preview):
                if lacking := self._lacking(need.place, need.sketch):
                    self.unmet[position] = need
                    for fact in lacking:
                        self._waiting[need.place, fact].append(position)
                    break
            else:
                applied.add(position)
                self.unmet.pop(position, None)
                self._apply(rule, preview)

    def _needs(self, rule: Rule, preview: Preview) -> Iterator[Need]:
        for label, terms in zip(rule.labels, (rule.takes + rule.promoters, rule.takes_other), strict=False):
            sketch = preview.sketch(label)
            yield Need(LABELS, sketch, label)
            for item in terms:
                if isinstance(item, Counted) and (item.count is None or preview.value(item.count)):
                    yield Need(self._place(sketch), preview.sketch(item.pattern), item.pattern, label)
        if rule.state:
            yield Need(STATES, preview.sketch(rule.state[0]), rule.state[0])

    def _apply(self, rule: Rule, preview: Preview) -> None:
        home = self._place(preview.sketch(rule.home))
        heirs: list[Sketch | Term] = [preview.sketch(label) for label in rule.into]
        if rule.kind == "dissolve":
            heirs = heirs or [ENVIRONMENT]
        elif heirs:
            self._add(LABELS, [fact for label in heirs for fact in _facts(label)])
        for heir in map(self._place, heirs):
            if heir not in self._heirs[home]:
                self._heirs[home].add(heir)
                self._add(heir, list(self._known[home]))
        other = self._place(preview.sketch(rule.other)) if rule.other else home
        self._put(home, _sketches(rule.makes, preview))
        self._put(other, _sketches(rule.makes_other, preview))
        if rule.state:
            self._add(STATES, _facts(preview.sketch(rule.state[1])))


def _sketches(terms: Terms, preview: Preview) -> list[Sketch]:
    """An index of an `each` may hide a param, so the fields inside one count as unknown."""
    return [
        preview.sketch(counted.pattern) if counted is item else _open_sketch(counted.pattern)
        for item in terms
        for counted in counted_in((item,))
    ]


def _open_sketch(pattern: Pattern) -> Sketch:
    return Sketch(pattern.name, (None,) * len(pattern.fields))
