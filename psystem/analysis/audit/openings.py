"""Where a change may have made a new instance: the rule, the cells and the values to search from."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from psystem.language.evaluation.evaluator import written_count
from psystem.model.syntax import Binary, Counted, Each, Expression, Name, Number, Pattern
from psystem.model.terms import Head, Term, Value
from psystem.model.tree import counted_in
from psystem.reference.matcher import Matcher
from psystem.reference.tissue import Scene

Use = Literal["taken", "promoter", "inhibitor"]
Values = tuple[tuple[str, Value], ...]


class Opening(NamedTuple):
    """It stands for the instances of a rule that have these cells and values."""

    number: int
    home: int
    other: int | None = None
    values: Values = ()


class Reader(NamedTuple):
    """A term of a rule."""

    number: int
    pattern: Pattern
    at_home: bool
    each_indices: frozenset[str]


class Openings:
    """For some of a model's rules."""

    def __init__(self, matcher: Matcher, numbers: Collection[int]) -> None:
        self._matcher, self._numbers, self._rules = matcher, numbers, matcher.model.rules
        self._readers: dict[
            tuple[Use, Head, Head], dict[tuple[int, ...], dict[tuple[Value, ...], list[Reader]]]
        ] = {}
        """By use, label and object; then by the positions of the written numbers, and by those."""
        self._needing_nothing: dict[Head, list[int]] = defaultdict(list)
        """By their `to` label, the rules that may take nothing from there."""
        self._taken_from: set[Head] = set()
        self._with_state: dict[tuple[Head, Head], list[int]] = defaultdict(list)
        for number in numbers:
            self._add_rule(number)

    def of_object(self, scene: Scene, use: Use, cell: int, term: Term) -> Iterator[Opening]:
        """The instances that use this object in that way."""
        label = scene.cells[cell].label
        for positions, readers in self._readers.get((use, label.head, term.head), {}).items():
            for reader in readers.get(tuple([term.fields[position] for position in positions]), ()):
                values = self._values(reader.number, reader.pattern, term, reader.each_indices)
                if reader.at_home:
                    yield Opening(reader.number, cell, None, values)
                else:
                    yield from self._to(scene, reader.number, cell, values)

    def in_home(self, scene: Scene, cell: int) -> Iterator[Opening]:
        numbers = self._matcher.rules_at(scene.cells[cell]) if self._numbers else ()
        return (Opening(number, cell) for number in numbers if number in self._numbers)

    def of_new_label(self, scene: Scene, cell: int) -> Iterator[Opening]:
        """The instances that have this cell at either end."""
        yield from self.in_home(scene, cell)
        contents = scene.cells[cell]
        for number in self._needing_nothing.get(contents.label.head, ()):
            yield from self._to(scene, number, cell, ())
        for term in contents.objects if contents.label.head in self._taken_from else ():
            yield from (one for one in self.of_object(scene, "taken", cell, term) if one.other is not None)

    def of_channel(self, scene: Scene, channel: int) -> Iterator[Opening]:
        """The instances that use it."""
        source, target, _ = self._matcher.model.initial.channels[channel]
        for start, end in {(source, target), (target, source)}:
            partners = scene.find(end.head, dict(enumerate(end.fields)))
            other = next(iter(partners)) if len(partners) == 1 else None
            for number in self._with_state.get((start.head, end.head), ()):
                homes = scene.find(start.head, dict(enumerate(start.fields)))
                yield from (Opening(number, home, other) for home in homes)

    def _to(self, scene: Scene, number: int, other: int, values: Values) -> Iterator[Opening]:
        label = self._rules[number].other
        assert label is not None
        values += self._values(number, label, scene.cells[other].label, is_label=True)
        for home in self._matcher.binder(number).cells_for(scene, "takes", dict(values)):
            yield Opening(number, home, other, values)

    def _values(
        self,
        number: int,
        pattern: Pattern,
        term: Term,
        hidden: frozenset[str] = frozenset(),
        is_label: bool = False,
    ) -> Values:
        """What the variables must be for the pattern to be the term, as far as is plain from its fields."""
        if not pattern.fields:
            return ()
        binder, values = self._matcher.binder(number), []
        for field, value in zip(pattern.fields, term.fields, strict=True):
            if isinstance(field, Name):
                values.append((field.name, value))
            elif (shift := _shift(field)) and isinstance(value, float) and abs(value) < 2**52:
                # Only a whole number is sure to be the one solution, since a fraction's sum is rounded.
                is_whole = is_label or any(item.index == shift[0] for item in binder.rule.ranges)
                values += [(shift[0], value - shift[1])] * (is_whole and value.is_integer())
        return tuple([pair for pair in values if pair[0] in binder.sure_variables and pair[0] not in hidden])

    def _add_rule(self, number: int) -> None:
        rule = self._rules[number]
        sides: list[tuple[Use, Pattern, Iterable[Counted | Each]]] = [
            ("taken", rule.home, rule.takes),
            ("promoter", rule.home, rule.promoters),
            ("inhibitor", rule.home, rule.inhibitors),
        ]
        if rule.other:
            sides.append(("taken", rule.other, rule.takes_other))
            self._taken_from.update([rule.other.head] * bool(rule.takes_other))
            if not any(isinstance(item, Counted) and written_count(item) for item in rule.takes_other):
                self._needing_nothing[rule.other.head].append(number)
            if rule.state:
                self._with_state[rule.home.head, rule.other.head].append(number)
        for side, (use, label, terms) in enumerate(sides):
            for item in terms:
                indices = (
                    frozenset(each.index for each in item.ranges) if isinstance(item, Each) else frozenset()
                )
                for counted in counted_in((item,)):
                    fields = counted.pattern.fields
                    fixed = {
                        at: float(field.value) for at, field in enumerate(fields) if isinstance(field, Number)
                    }
                    readers = self._readers.setdefault((use, label.head, counted.pattern.head), {})
                    reader = Reader(number, counted.pattern, side < 3, indices)
                    readers.setdefault(tuple(fixed), {}).setdefault(tuple(fixed.values()), []).append(reader)


def _shift(field: Expression) -> tuple[str, float] | None:
    """`i + 1` as i and 1."""
    match field:
        case Binary("+" | "-" as sign, Name(name), Number(int(amount))) if amount < 2**32:
            return name, amount if sign == "+" else -amount
    return None
