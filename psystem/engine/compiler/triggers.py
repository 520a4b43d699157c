"""File the plans under the kinds whose rows set them off."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from psystem.engine.compiler.goals import WORLD, Goal, KindKey, Use, label_key
from psystem.engine.compiler.kinds import WORLD_LABEL, Kinds
from psystem.engine.compiler.names import RuleConstant
from psystem.engine.compiler.patterns import mask_of
from psystem.engine.compiler.shape import Shape
from psystem.engine.compiler.writer import word_of
from psystem.engine.kernel.codes import KEYED_FIELDS
from psystem.engine.kernel.layout import Trigger
from psystem.engine.kernel.match.triggers import FILING_BASE
from psystem.engine.native.arrays import RecordArray, WordArray
from psystem.model.syntax import Expression, Name

FEW_TRIGGERS = 12  # so few are tried one by one


class Cue(NamedTuple):
    """A Trigger's fields, but for its code."""

    label: int
    needs: int
    field: int
    label_field: int
    value: int
    rule: int
    plan: int
    goal: int
    ahead: int
    ahead_field: int


class Constants(NamedTuple):
    """What a row and its cell's label must hold."""

    masks: tuple[int, int]
    words: list[int]


def _fixed_fields(shape: Shape, fields: Sequence[Expression]) -> dict[int, int | RuleConstant]:
    """By position: a number's word, or its place among the rule's constants."""
    fixed: dict[int, int | RuleConstant] = {}
    for position, field in enumerate(fields[:KEYED_FIELDS]):
        value = shape.names.constant(field)
        if isinstance(field, RuleConstant):
            fixed[position] = field
        elif isinstance(value, float):
            fixed[position] = word_of(value)
    return fixed


def _looked_up_next(shape: Shape, anchor: Goal) -> tuple[int | None, int]:
    """The place of another kind in the anchor's cell, and the anchor's field that is its first, or -1."""
    others = [goal for goal in shape.anchors if goal.side == anchor.side and goal.use is not Use.LABEL]
    others = [goal for goal in others if goal.kind != anchor.kind and anchor in others]
    for other in others:
        if other.fields and isinstance(other.fields[0], Name) and other.fields[0] in anchor.fields:
            return shape.places[other.kind], anchor.fields.index(other.fields[0])
    return shape.places[others[0].kind] if others else None, -1


class Filing:
    def __init__(self, kinds: Kinds, rules: range) -> None:
        self._kinds, self._rules = kinds, rules
        self._cues: dict[tuple[KindKey, str], list[tuple[Cue, Constants]]] = defaultdict(list)

    def add(self, shape: Shape, goal: Goal, plan: int, constants: list[list[int]]) -> None:
        """For each of the shape's rules, given their constants."""
        event = "fresh" if goal.is_plain else "departed" if goal.use is Use.INHIBIT else "arrived"
        label = None if goal.side == WORLD or goal.use is Use.LABEL else shape.rule.labels[goal.side]
        label_fields = label.fields if label else ()
        in_row, in_label = (
            _fixed_fields(shape, () if goal.each else goal.fields),
            _fixed_fields(shape, label_fields),
        )
        masks, fixed = (
            (mask_of(list(in_row)), mask_of(list(in_label))),
            [*in_row.values(), *in_label.values()],
        )
        field, label_field = next(iter(in_row), -1), -1
        for position, one in enumerate(goal.fields if goal.is_plain and not in_row else ()):
            if isinstance(one, Name) and one in label_fields:
                field, label_field = position, label_fields.index(one)
        needed = (
            [shape.places[kind] for kind in shape.needed_kinds(goal.side)] if label and goal.is_plain else []
        )
        number, place = shape.anchors.index(goal) if goal.is_plain else 0, shape.places[goal.kind]
        label_place, world = (
            shape.places[label_key(label)] if label else None,
            self._kinds.addresses[WORLD_LABEL],
        )
        ahead, ahead_field = _looked_up_next(shape, goal)
        for member, values in zip(shape.members, constants, strict=True):
            words = [one if isinstance(one, int) else values[int(one.value)] for one in fixed]
            needs = 0
            for other in needed:
                needs |= self._kinds.bits[member.kinds[other]]
            label_kind = world if label_place is None else values[label_place]
            value = words[0] if in_row else 0
            cue = Cue(
                label_kind,
                needs,
                field,
                label_field,
                value,
                self._rules[member.number],
                plan,
                number,
                values[ahead] if ahead is not None else 0,
                ahead_field,
            )
            self._cues[member.kinds[place], event].append((cue, Constants(masks, words)))

    def _coded(
        self, cues: list[tuple[Cue, Constants]], masks: dict[tuple[int, int], int]
    ) -> Iterator[tuple[int, ...]]:
        for cue, constants in cues:
            code = self._kinds.records.number_at(cue.label) * len(masks) + masks[constants.masks]
            for word in constants.words:
                code = (code * FILING_BASE + (word ^ word >> 32)) % 2**64
            yield *cue, code - (code >> 63 << 64)

    def write(self) -> list[object]:
        """Gives the arrays, which must be kept."""
        records = RecordArray(Trigger, sum(map(len, self._cues.values())))
        kept: list[object] = [records]
        rows: list[tuple[int, ...]] = []
        for (key, event), cues in self._cues.items():
            triggers = getattr(self._kinds[key], event)
            triggers.first, triggers.count = records.addresses[len(rows)], len(cues)
            if len(cues) <= FEW_TRIGGERS:
                looking = (number for number, (cue, _) in enumerate(cues, len(rows)) if cue.ahead)
                triggers.ahead = next((records.addresses[number] for number in looking), 0)
                rows += [(*cue, 0) for cue, _ in cues]
                continue
            masks = {pair: number for number, pair in enumerate(dict.fromkeys(one.masks for _, one in cues))}
            kept.append(array := WordArray(mask for pair in masks for mask in pair))
            triggers.masks, triggers.mask_count = array.start, len(masks)
            rows += self._coded(cues, masks)
        records.set(**dict(zip([*Cue._fields, "code"], zip(*rows, strict=True), strict=False)))
        return kept
