"""A whole model -> the start of the heap."""

from collections import defaultdict
from typing import NamedTuple

from psystem.engine.compiler.goals import Surroundings, is_environment
from psystem.engine.compiler.image import Image
from psystem.engine.compiler.kinds import Kinds
from psystem.engine.compiler.names import Names
from psystem.engine.compiler.plans import RulePlans
from psystem.engine.compiler.triggers import Cue, file_plans
from psystem.engine.layout import UNLIMITED, Effect, Gate, Mode, Phase, Row, Rule, Top
from psystem.engine.records import Snapshot
from psystem.language.evaluation.evaluator import Evaluator
from psystem.model import model as language
from psystem.model.priorities import outranked_by
from psystem.model.terms import Head, in_order


class CompiledRule(NamedTuple):
    record: int
    reads: int
    """By each application, apart from what varies."""
    writes: int


class Program:
    def __init__(self, model: language.Model, start: Snapshot) -> None:
        self.model = model
        self.image = Image(start.vectors)
        self.kinds = Kinds(self.image, model, start)
        phases = dict.fromkeys(rule.phase for rule in model.rules)
        self.phases = {phase: self.image.reserve(Phase.LENGTH) for phase in phases}
        surroundings, evaluator = Surroundings(model, self.kinds), Evaluator(model.params)
        rules = [
            RulePlans(number, Names(rule, model.params, evaluator), surroundings)
            for number, rule in enumerate(model.rules)
        ]
        self.rules = [CompiledRule(plans.record, plans.reads, plans.writes) for plans in rules]
        live = [plans for plans in rules if not plans.switched_off]
        splitting = {plans.rule.home.head for plans in live if plans.rule.splits}
        for plans in rules:
            self._describe(plans, splitting)
        self._rank(live)

        cues: dict[int, list[Cue]] = defaultdict(list)
        new_labels = splitting | {label.head for plans in live for label in plans.rule.into}
        for plans in live:
            for kind, cue in plans.cues(new_labels):
                cues[kind].append(cue)
        file_plans(self.kinds, cues)
        for (source, target), number in surroundings.channels.items():
            fields = map(self.image.word, (*source.fields, *target.fields, number))
            self.kinds.stage(self.kinds.link(source.head, target.head), list(fields))

        words = self.image.words
        words[Top.MODE] = getattr(Mode, model.semantics.mode.upper())
        words[Top.POOL] = Row.FREE
        words[Top.ENDLESS_ROW + Row.COUNT] = words[Top.ENDLESS_ROW + Row.FREE] = UNLIMITED

    def _describe(self, plans: RulePlans, splitting: set[Head]) -> None:
        rule, record, words = plans.rule, plans.record, self.image.words
        words[record + Rule.READS] = min(plans.reads, UNLIMITED)
        words[record + Rule.WRITES] = min(plans.writes, UNLIMITED)
        words[record + Rule.PHASE] = self.phases[rule.phase]
        words[record + Rule.VARIABLE_COUNT] = len(rule.variables)
        words[record + Rule.GATES] = self._gates(rule, splitting)
        for side, label in enumerate(rule.labels):
            if is_environment(label.head):
                words[record + Rule.HOME + side] = self.kinds.environment
        if rule.changes_cell:
            words[record + Rule.EFFECT] = getattr(Effect, rule.kind.upper())
        if rule.kind == "separate":
            words[record + Rule.FIRST] = self._separation(rule.first)

    def _gates(self, rule: language.Rule, splitting: set[Head]) -> int:
        semantics = self.model.semantics
        alongside = rule.splits or (rule.kind == "evolve" and semantics.division == "after-evolution")
        return (
            (not alongside and rule.home.head in splitting) << Gate.HOME_ROOM
            | (rule.other is not None and rule.other.head in splitting) << Gate.OTHER_ROOM
            | rule.splits << Gate.ALL_ROOM
            | rule.changes_cell << Gate.CHANGE
            | (semantics.mode != "maximal") << Gate.MODE
        )

    def _separation(self, first: language.ObjectSet) -> int:
        members = dict.fromkeys(first.heads, 1)
        for term, _ in in_order(dict.fromkeys(first.terms, 1)):
            if term.head not in members:
                members[term.head] = self.kinds.in_world(len(term.fields))
            if members[term.head] != 1:
                self.kinds.stage(members[term.head], list(map(self.image.word, term.fields)))
        return self.image.table([members.get(head, 0) for head in self.kinds.object_heads])

    def _rank(self, rules: list[RulePlans]) -> None:
        """Strong priorities become probes. Weak ones, and `communication-first`, become stages."""
        semantics, words = self.model.semantics, self.image.words
        above, weak = outranked_by(self.model.priorities), semantics.priority == "weak"
        namesakes: dict[tuple[str, Head], list[RulePlans]] = defaultdict(list)
        for plans in rules if above else ():
            namesakes[plans.rule.name, plans.rule.home.head].append(plans)
        lower: dict[int, list[int]] = defaultdict(list)
        for plans in rules:
            names = sorted(above.get(plans.rule.name, ()))
            higher = [other for name in names for other in namesakes[name, plans.rule.home.head]]
            last = plans.rule.splits and semantics.division == "communication-first"
            words[plans.record + Rule.ROUGH_STAGE] = stage = last * (len(rules) + len(above) + 1)
            words[plans.record + Rule.STAGE] = stage = stage + weak * len(names)
            words[Top.STAGED] |= stage > 0
            if weak:
                for other in higher:
                    lower[other.record].append(plans.record)
            else:
                plans.higher = higher
        words[Top.WEAK] = int(weak and bool(above))
        for record, records in lower.items():
            words[record + Rule.LOWER] = first = self.image.table(records)
            words[record + Rule.LOWER_END] = first + len(records)
