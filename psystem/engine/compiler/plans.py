"""Compile one rule: a plan for each way it can become applicable, and a probe if it outranks others."""

from collections.abc import Iterator
from functools import cached_property

from psystem.engine.compiler.effects import Effects, fixed_size, read_terms
from psystem.engine.compiler.expressions import Expressions
from psystem.engine.compiler.goals import HOME, WORLD, Goal, Surroundings, Use, is_environment, is_needed
from psystem.engine.compiler.matching import Matcher, Variant
from psystem.engine.compiler.names import Names, conjuncts
from psystem.engine.compiler.scanning import Scanner
from psystem.engine.compiler.triggers import Cue
from psystem.engine.instructions import Op
from psystem.engine.layout import Cell, Kind, Plan, Row, Rule
from psystem.model.syntax import Expression, Name
from psystem.model.terms import Head


class RulePlans:
    def __init__(self, number: int, names: Names, surroundings: Surroundings) -> None:
        self.number, self.names, self.rule = number, names, names.rule
        self.surroundings, self.kinds, self.image = surroundings, surroundings.kinds, surroundings.kinds.image
        self.record = self.image.reserve(Rule.VARIABLES + len(self.rule.variables))
        self.goals = surroundings.goals(names)
        self.reads, self._varying_reads = fixed_size(names, read_terms(names))
        self.writes, self._varying_writes = fixed_size(names, self.rule.makes + self.rule.makes_other)
        self.switched_off = any(names.constant(part) == 0.0 for part in conjuncts(self.rule.guard))
        self.higher: list[RulePlans] = []
        """The rules that outrank it strongly."""
        self._needed = [goal for goal in self.goals if is_needed(goal, names)]

    def cues(self, new_labels: set[Head]) -> Iterator[tuple[int, Cue]]:
        """Each plan, with the kind that sets it off."""
        words = self.image.words
        for goal in self.goals:
            if goal.use is Use.LOOK or goal.endless:
                continue
            if goal.use is Use.INHIBIT:
                words[goal.kind + Kind.INHIBITS] = 1
            if goal.use is Use.INHIBIT or not goal.is_plain:
                words[goal.kind + Kind.HAUNTS] = 1
            fields = (goal if goal.is_plain else goal.outline(self.names, set())).fields
            yield goal.kind, self._cue(self._plan(goal.kind, goal), goal.side, fields)
        for side, label in enumerate(self.rule.labels):
            # A new cell's objects are all seeds; only a cell that needs none must be announced.
            unannounced = label.head in new_labels and all(goal.side != side for goal in self._needed)
            if not is_environment(label.head) and (unannounced or not self._needed):
                kind = self.kinds.born(label.head)
                words[kind + Kind.HAUNTS] = 1
                yield kind, self._cue(self._plan(kind, side), side, ())

    def needs(self, side: int) -> int:
        bits = 0
        for goal in self._needed:
            if goal.side == side:
                bits |= self.image.words[goal.kind + Kind.BIT]
        return bits

    def _cue(self, plan: int, side: int, fields: tuple[Expression, ...]) -> Cue:
        sources = [(Row.FIELDS + position, field) for position, field in enumerate(fields)]
        label_kind, test = 0, (0, 0)
        if side != WORLD:
            label = self.rule.labels[side]
            label_kind = self.kinds.label(label.head)
            sources += [(-Cell.FIELDS - position, field) for position, field in enumerate(label.fields)]
            for source, field in sources[: len(fields)]:
                if isinstance(field, Name) and field in label.fields:
                    test = source, -Cell.FIELDS - label.fields.index(field)
        values = [(source, self._fixed_word(field)) for source, field in sources]
        constants = tuple([(source, word) for source, word in values if word is not None])
        if constants and constants[0][0] > 0:
            test = constants[0][0], self.image.holding(constants[0][1])
        return Cue(plan, label_kind, self.needs(side), constants, test)

    def _fixed_word(self, field: Expression) -> int | None:
        value = self.names.constant(field)
        return None if value is None or isinstance(value, str) else self.image.word(value)

    def _matcher(self, fail: int, looking: bool, variant: Variant | None = None) -> Matcher:
        code = Expressions(self.image, self.names, self.number)
        return Matcher(Scanner(code, self.record, fail, looking), self.kinds, self.goals, variant)

    def _plan(self, kind: int, seed: Goal | int, variant: Variant | None = None) -> int:
        probes = [(higher.record, higher.needs(HOME), higher.probe) for higher in self.higher]
        matcher = self._matcher(self.image.holding(Op.DONE), looking=False, variant=variant)
        side = seed.side if isinstance(seed, Goal) else seed
        takes_seed = isinstance(seed, Goal) and seed.is_plain and seed.use is Use.TAKE
        others = [goal.kind for goal in self._needed if goal.side == side and goal is not seed]
        slots = [self.image.words[other + Kind.SLOT] for other in others] + [0, 0]
        plan = self.image.emit(self.record, kind, int(takes_seed), *slots[:2])
        if isinstance(seed, Goal):
            matcher.start_from(seed)
        else:
            matcher.start_from_cell(seed)
        matcher.finish()
        for probe in probes:
            self.image.emit(Op.PROBE, matcher.home_fail, self.record + Rule.HOME, *probe)
        booking = matcher.book(Op.BOOK, Use.TAKE)
        effects = Effects(matcher.scanner, self.surroundings)
        if self.surroundings.has_channels and self.rule.other and not self.rule.state:
            effects.require_channel()
        effects.make()
        effects.tally(self._varying_reads, self._varying_writes)
        self.image.emit(Op.APPLIED, booking)
        for pointer, alternative in matcher.alternatives:
            self.image.words[pointer] = self._plan(kind, seed, alternative) + Plan.CODE
        return plan

    @cached_property
    def probe(self) -> int:
        """Code that says whether the rule could apply on its own in the cell in its HOME register."""
        matcher = self._matcher(self.image.emit(Op.PROBED, 1), looking=True)
        start = self.image.here
        matcher.read_label(HOME)
        matcher.finish()
        self.image.emit(Op.PROBED, 2)
        return start
