"""A whole model -> the records of its kinds, rules and triggers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from operator import itemgetter
from typing import Any

from psystem.engine.compiler.catalogue import Catalogue
from psystem.engine.compiler.goals import PULSE, KindKey, Use, label_key, link_key
from psystem.engine.compiler.kinds import ANY_CHILD, ENVIRONMENT_LABEL, EVERY_BIT, WORLD_LABEL, Kinds
from psystem.engine.compiler.pairing import pair_key
from psystem.engine.compiler.shape import Setting, Shape
from psystem.engine.compiler.shapes import group_by_shape
from psystem.engine.compiler.sides import HOME, OTHER, WORLD
from psystem.engine.compiler.triggers import Filing
from psystem.engine.compiler.writer import word_of
from psystem.engine.kernel.codes import UNLIMITED, CellChange, Heed, Mode
from psystem.engine.kernel.layout import CACHE_LINE, Cell, Engine, Kind, Phase, Plan, Rule
from psystem.engine.native.arrays import RecordArray, WordArray
from psystem.engine.native.pointers import WORD_BYTES, Words
from psystem.engine.records import PARENT
from psystem.language.evaluation.evaluator import Evaluator
from psystem.model.model import CLOSED, Model
from psystem.model.priorities import outranked_by


class Program:
    def __init__(self, model: Model, engine: Engine, sorts: Iterable[KindKey]) -> None:
        """`sorts` are those of the configuration that it starts from."""
        self.model = model
        self._above = outranked_by(model.priorities)
        self.shapes = self._find_shapes()
        sorts = list(sorts)
        self.is_nested = PARENT in sorts or any(
            shape.rule.relatives or shape.rule.creates for shape in self.shapes
        )
        self.kinds = Kinds(self._kind_keys(sorts), model.unlimited.heads)
        self.catalogue = Catalogue(engine, self.kinds, self.shapes)
        names = dict.fromkeys(rule.phase for rule in model.rules)
        self.phase_records = RecordArray(Phase, len(names))
        self.phases = {name: self.phase_records[number] for number, name in enumerate(names)}
        self.rules = RecordArray(Rule, len(model.rules))
        shapes = {member.number: shape for shape in self.shapes for member in shape.members}
        self.shape_of = [shapes[number] for number in range(len(shapes))]
        self._kept: list[object] = []
        self._write_rules()
        if self._above:
            self._write_priorities(engine)

        semantics = model.semantics
        engine.mode, engine.rule_count = getattr(Mode, semantics.mode.upper()), len(model.rules)
        engine.has_weak_priority = bool(self._above) and semantics.priority == "weak"
        engine.has_strong_priority = bool(self._above) and semantics.priority == "strong"
        engine.splits_last = semantics.division == "communication-first"
        engine.kinds_share_bits, engine.longest_key = self.kinds.share_bits, self.kinds.longest
        self._write_cell_kinds(engine)
        words = (
            Cell.WORDS + self.is_nested + max(arity for role, _, arity in self.kinds.keys if role == "label")
        )
        engine.cell_words = words + -words % CACHE_LINE

    def _write_cell_kinds(self, engine: Engine) -> None:
        """What the kernel must know of parents, marks, counted objects and closed states."""
        kinds = self.kinds
        engine.parent_kind, engine.pulse = (Kind(kinds.addresses.get(key, 0)) for key in (PARENT, PULSE))
        marks = [address for key, address in kinds.addresses.items() if key[0] == "mark"]
        engine.marks, engine.mark_count = Words(self._lists([marks])[0]), len(marks)
        for key in set[KindKey]().union(*(shape.counted for shape in self.shapes)):
            kinds[key].on_arrival = kinds[key].on_departure = 1 << Heed.COUNTED
        for key in kinds.keys:
            if key[0] == "cell state" and key[1] == CLOSED:
                kinds[key].is_closed = 1
                engine.closed_bits |= kinds.bits[key]

    def _find_shapes(self) -> list[Shape]:
        model, unlimited = self.model, self.model.unlimited
        splitting = {rule.home.head for rule in model.rules if rule.splits}
        setting = Setting(
            Evaluator(model.params), splitting, {term.head for term in unlimited.terms}, self._above
        )
        traits: dict[KindKey, Any] = {("object", *head): "partly endless" for head in setting.partly_endless}
        traits |= {("object", *head): "endless" for head in unlimited.heads}
        traits |= {("label", *head): "splits" for head in splitting} | {ENVIRONMENT_LABEL: "outside"}
        groups = group_by_shape(model, traits, dict.fromkeys(self._above, True))
        return [Shape(model, members, setting) for members in groups]

    def _kind_keys(self, sorts: Iterable[KindKey]) -> Iterator[KindKey]:
        model = self.model
        yield from (key for shape in self.shapes for member in shape.members for key in member.kinds)
        yield from sorts
        yield from (key for shape in self.shapes for key in sorted(shape.counted))
        yield from (PARENT, ANY_CHILD) if self.is_nested else ()
        for label in dict.fromkeys(label for synapse in model.synapses for label in synapse[:2]):
            yield "label", label.name, len(label.fields)
        yield from sorted({("object", *term.head) for term in model.unlimited.terms})
        for ends in dict.fromkeys(
            (channel.source.head, channel.target.head) for channel in model.initial.channels
        ):
            yield from (link_key(*ends), link_key(*ends[::-1]))

    def keep(self, memory: object) -> None:
        """For as long as the kernel may read it."""
        self._kept.append(memory)

    def _lists(self, lists: list[list[int]]) -> list[int]:
        """Their addresses, once they are where the kernel can read them."""
        self.keep(array := WordArray(chain.from_iterable(lists)))
        starts = accumulate([WORD_BYTES * len(words) for words in lists], initial=array.start.address)
        return list(starts)[:-1]

    def _write_rules(self) -> None:
        rules, addresses = self.model.rules, self.kinds.addresses
        constants: list[list[int]] = [[]] * len(rules)
        taken = constants.copy()
        filing, readers = Filing(self.kinds, self.rules.addresses), defaultdict[KindKey, int](int)
        for shape in self.shapes:
            places = [shape.places[goal.kind] for goal in shape.taken]
            for number, kinds, numbers in shape.members:
                constants[number] = words = [*map(addresses.__getitem__, kinds), *map(word_of, numbers)]
                taken[number] = [words[place] for place in places]
            if not shape.is_off:
                self._file(shape, [constants[member.number] for member in shape.members], filing, readers)
        self.keep(filing.write())
        self.kinds.records.set(readers=[readers.get(key, 0) for key in self.kinds.keys])
        self.rules.set(
            number=range(len(rules)),
            constants=self._lists(constants),
            taken_kinds=self._lists(taken),
            taken_kind_count=map(len, taken),
            phase=[self.phases[rule.phase].address for rule in rules],
        )
        for shape in self.shapes:
            if (key := pair_key(shape)) is not None:
                rule = self.rules[shape.members[0].number]
                rule.pair_plan, rule.pair_key = Plan(self.catalogue.pair(shape).word), key
                rule.pair_promoter = self.kinds[shape.goals[-1].kind]
        shared = {shape: self._shared_fields(shape) for shape in self.shapes}
        by_rule = list(map(shared.__getitem__, self.shape_of))
        for name in by_rule[0] if by_rule else ():
            self.rules.set(**{name: map(itemgetter(name), by_rule)})

    def _shared_fields(self, shape: Shape) -> dict[str, int]:
        (reads, _), (writes, _) = shape.sizes
        return {
            "variables": len(shape.variables),
            "named_variables": len(shape.named),
            "effects": self.catalogue.effects(shape).word,
            "change": getattr(CellChange, shape.rule.kind.upper(), CellChange.NONE),
            "home_needs": shape.needs[HOME],
            "other_needs": shape.needs[OTHER],
            "revisits": shape.revisits,
            "is_local": shape.is_local,
            "reads": min(reads, UNLIMITED),
            "writes": min(writes, UNLIMITED),
            "size": min(max(reads, writes), UNLIMITED),
        }

    def _write_priorities(self, engine: Engine) -> None:
        rules, above = self.model.rules, self._above
        outranking = dict.fromkeys(higher for higher, _ in self.model.priorities)
        numbers = {name: number for number, name in enumerate(outranking | dict.fromkeys(above), 1)}
        lists = dict(
            zip(
                above,
                self._lists([sorted(map(numbers.__getitem__, one)) for one in above.values()]),
                strict=True,
            )
        )
        crossing = {rule.name for rule, shape in zip(rules, self.shape_of, strict=True) if not shape.is_local}
        if self.is_nested or self.model.synapses:  # an application may change cells other than its two
            crossing = set(outranking)
        self.rules.set(
            name=[numbers.get(rule.name, 0) for rule in rules],
            outranks=[rule.name in outranking for rule in rules],
            higher=[lists.get(rule.name, 0) for rule in rules],
            higher_count=[len(above.get(rule.name, ())) for rule in rules],
            higher_are_local=[crossing.isdisjoint(above.get(rule.name, ())) for rule in rules],
        )
        for shape in self.shapes:
            if shape.is_local or not shape.anchors or (first := shape.anchors[0]).side != HOME:
                continue
            for number, kinds, _ in shape.members:
                if rules[number].name in numbers:
                    holder = kinds[shape.places[label_key(shape.rule.home)]]
                    record, engine.has_ranked_crossing = self.rules[number], 1
                    record.home_kind = self.kinds[kinds[shape.places[first.kind]]]
                    record.home_label = self.kinds[WORLD_LABEL if first.use is Use.LABEL else holder]

    def _file(self, shape: Shape, constants: list[Any], filing: Filing, readers: dict[KindKey, int]) -> None:
        for goal in shape.goals:
            if goal.endless or goal.use is Use.LINK:
                continue
            plan = (
                self.catalogue.listing(shape, goal) if goal.is_plain else self.catalogue.waking(shape, goal)
            )
            filing.add(shape, goal, plan.word, constants)
            if goal.side != WORLD and goal.use not in (Use.LABEL, Use.INHIBIT):
                place, label_place = (
                    shape.places[goal.kind],
                    shape.places.get(label_key(shape.labels[goal.side])),
                )
                for member in shape.members:
                    bits = EVERY_BIT if label_place is None else self.kinds.bits[member.kinds[label_place]]
                    readers[member.kinds[place]] |= bits
        if shape.computes_fields:
            keys = [*(goal.kind for goal in shape.anchors), *(key for key, _ in shape.label_kinds)]
            for key in {member.kinds[shape.places[key]] for member in shape.members for key in keys}:
                self.kinds[key].is_watched = 1
