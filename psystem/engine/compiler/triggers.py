"""File the plans under the kinds whose rows set them off."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from psystem.engine.compiler.goals import Goal, Use, label_key
from psystem.engine.compiler.kinds import EVERY_BIT, WORLD_LABEL, Kinds
from psystem.engine.compiler.names import RuleConstant
from psystem.engine.compiler.patterns import mask_of
from psystem.engine.compiler.shape import Shape
from psystem.engine.compiler.sides import ANY_LABEL, OTHER, WORLD
from psystem.engine.compiler.writer import word_of
from psystem.engine.kernel.codes import KEYED_FIELDS
from psystem.engine.kernel.layout import Kind, Trigger, Triggers
from psystem.engine.kernel.match import triggers
from psystem.engine.native.arrays import RecordArray, WordArray
from psystem.model.syntax import Expression, Name

FEW_TO_FETCH = 8  # terms of a rule
FEW_TRIGGERS = 12  # so few are tried one by one


class Cue(NamedTuple):
    """A Trigger's fields; then the constant fields of the row and of its label, and their words."""

    label: int
    needs: int
    field: int
    label_field: int
    value: int
    rule: int
    plan: int
    goal: int
    taken: int
    partner: int
    ahead: int
    ahead_field: int
    across_label: int
    across: int
    across_field: int
    masks: tuple[int, int]
    constants: list[int]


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
    held = shape.held_anchors(anchor.side)[:FEW_TO_FETCH]
    others = [goal for goal in held if goal.kind != anchor.kind] if anchor in held else []
    for other in others:
        if other.fields and isinstance(other.fields[0], Name) and other.fields[0] in anchor.fields:
            return shape.places[other.kind], anchor.fields.index(other.fields[0])
    return shape.places[others[0].kind] if others else None, -1


def _looked_up_across(shape: Shape, anchor: Goal) -> tuple[int | None, int | None, int]:
    """The places of the other cell's label and of a kind there, and the anchor's field that names it."""
    if shape.rule.other is None or anchor.side == WORLD or anchor.use is Use.LABEL:
        return None, None, 0
    label, held = shape.labels[OTHER - anchor.side], shape.held_anchors(OTHER - anchor.side)
    if not (held and label.fields and isinstance(label.fields[0], Name) and label.fields[0] in anchor.fields):
        return shape.places[label_key(label)], None, 0
    return shape.places[label_key(label)], shape.places[held[0].kind], anchor.fields.index(label.fields[0])


class Filing:
    def __init__(self, kinds: Kinds, rules: range) -> None:
        self._kinds, self._rules = kinds, rules
        self._cues: dict[str, dict[int, list[Cue]]] = defaultdict(lambda: defaultdict(list))

    def add(self, shape: Shape, goal: Goal, plan: int, constants: list[list[int]]) -> None:
        """For each of the shape's rules, given their constants."""
        event = "fresh" if goal.is_plain else "departed" if goal.use is Use.INHIBIT else "arrived"
        label = None if goal.side == WORLD or goal.use is Use.LABEL else shape.labels[goal.side]
        label_fields = label.fields if label else ()
        in_row, in_label = (
            _fixed_fields(shape, () if goal.each else goal.fields),
            _fixed_fields(shape, label_fields),
        )
        masks, fixed = (
            (mask_of(list(in_row)), triggers.ANY_LABEL if label == ANY_LABEL else mask_of(list(in_label))),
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
        label_place = shape.places[label_key(label)] if label and label != ANY_LABEL else None
        unplaced = 0 if label else self._kinds.addresses[WORLD_LABEL]
        ahead, ahead_field = _looked_up_next(shape, goal)
        across_label, across, across_field = _looked_up_across(shape, goal)
        partner, taken = shape.partner_of(goal), shape.taken.index(goal) if goal in shape.taken else -1
        cues, bits, rules = self._cues[event], self._kinds.bits, self._rules
        for member, values in zip(shape.members, constants, strict=True):
            words = [one if isinstance(one, int) else values[int(one.value)] for one in fixed]
            needs = 0
            for other in needed:
                needs |= bits[member.kinds[other]]
            cue = Cue(
                unplaced if label_place is None else values[label_place],
                needs,
                field,
                label_field,
                words[0] if in_row else 0,
                rules[member.number],
                plan,
                number,
                taken,
                values[shape.places[partner.kind]] if partner else 0,
                0 if ahead is None else values[ahead],
                ahead_field,
                0 if across_label is None else values[across_label],
                0 if across is None else values[across],
                across_field,
                masks,
                words,
            )
            cues[values[place]].append(cue)

    def _code(self, cue: Cue, masks: dict[tuple[int, int], int]) -> int:
        label = self._kinds.records.number_at(cue.label) if cue.label else 0
        code = label * len(masks) + masks[cue.masks]
        for word in cue.constants:
            code = (code * triggers.FILING_BASE + (word ^ word >> 32)) % 2**64
        return code - (code >> 63 << 64)

    def write(self) -> list[object]:
        """Gives the arrays, which must be kept."""
        records = RecordArray(
            Trigger, sum(len(cues) for by_kind in self._cues.values() for cues in by_kind.values())
        )
        kept: list[object] = [records]
        ordered: list[Cue] = []
        codes: list[int] = []
        for event, by_kind in self._cues.items():
            columns = {name: [0] * len(self._kinds.keys) for name in Triggers.FIELDS}
            firsts, counts, aheads = columns["first"], columns["count"], columns["ahead"]
            for kind, cues in by_kind.items():
                number = self._kinds.records.number_at(kind)
                firsts[number], counts[number] = records.addresses[len(ordered)], len(cues)
                for partner in {cue.partner for cue in cues}:
                    columns["partners"][number] |= Kind(partner).bit if partner else EVERY_BIT
                if len(cues) > FEW_TRIGGERS:
                    masks = {
                        pair: place for place, pair in enumerate(dict.fromkeys(cue.masks for cue in cues))
                    }
                    kept.append(array := WordArray(mask for pair in masks for mask in pair))
                    columns["masks"][number], columns["mask_count"][number] = array.start.address, len(masks)
                    codes += [self._code(cue, masks) for cue in cues]
                    ordered += cues
                    continue
                for cue in cues:
                    if cue.ahead and not aheads[number]:
                        aheads[number] = records.addresses[len(ordered)]
                    if cue.across and not columns["crossing"][number]:
                        columns["crossing"][number] = records.addresses[len(ordered)]
                    ordered.append(cue)
                    codes.append(0)
            self._kinds.records.set(**{f"{event}.{name}": values for name, values in columns.items()})
        written = zip(Cue._fields[:-2], zip(*ordered, strict=True), strict=False)
        records.set(code=codes, **dict(written))
        return kept
