"""What is known of one shape of rule before any plan for it is written."""

from collections import defaultdict
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from psystem.engine.compiler.goals import (
    CHANNEL,
    PRESENCE,
    PULSE,
    Goal,
    KindKey,
    Use,
    goals_of,
    is_put_off,
    label_key,
    object_key,
)
from psystem.engine.compiler.names import Names, RuleConstant
from psystem.engine.compiler.shapes import Member, template
from psystem.engine.compiler.sides import (
    ANY_LABEL,
    HOME,
    OTHER,
    address_variable,
    child_sides,
    is_environment,
    sides_of,
)
from psystem.engine.kernel.codes import Need, Revisit
from psystem.engine.kernel.layout import Take
from psystem.language.evaluation.evaluator import Evaluator
from psystem.model.model import Model, Rule, child_variable
from psystem.model.syntax import Count, Counted, Each, Expression, Name, Terms, Wildcard
from psystem.model.terms import Head
from psystem.model.tree import conjuncts, is_ground_rule, rule_parts, walk


class Inhibition(NamedTuple):
    """Inhibitors whose fields depend on the same expressions. An anchor waits until none of them blocks."""

    goals: list[Goal]
    inputs: list[Expression]


class Setting(NamedTuple):
    """What a shape depends on in the rest of the model."""

    evaluator: Evaluator
    splitting: set[Head]
    """The labels of the cells that may split."""
    partly_endless: set[Head]
    """The objects of which the environment has some without end."""
    outranked: Container[str]


def counted_kinds(rule: Rule) -> set[KindKey]:
    """The objects that it reads the number of."""
    nodes = () if is_ground_rule(rule) else walk(rule_parts(rule))
    return {object_key(node.objects) for node in nodes if isinstance(node, Count) and node.objects}


class Shape:
    def __init__(self, model: Model, members: list[Member], setting: Setting) -> None:
        self.model, self.members, self.is_shared = model, members, len(members) > 1
        rule = model.rules[members[0].number]
        self.counted = counted_kinds(rule)
        marks = [PULSE] * bool(self.counted) + [PRESENCE] * (bool(rule.relatives) or is_put_off(rule, model))
        for member in members if marks else ():
            member.kinds.extend(marks)
        self.places = {key: place for place, key in enumerate(members[0].kinds)}
        """Of each kind among the members' constants, which their numbers follow."""
        self.rule = rule = template(rule, len(self.places)) if self.is_shared else rule
        self.names = Names(rule, model.params, setting.evaluator)
        self.is_off = any(self.names.constant(part) == 0.0 for part in conjuncts(rule.guard))
        self.sides = sides_of(rule)
        self.labels = [side.label for side in self.sides]
        self.goals = goals_of(self.names, model, setting.partly_endless, self.sides, bool(self.counted))
        self.anchors = [goal for goal in self.goals if goal.is_plain and goal.use is not Use.LINK]
        """In the order that decides which of several equally fresh rows finds an instance."""
        self.anchors.sort(key=lambda goal: goal.side != HOME)
        self.irregular = [goal for goal in self.goals if not goal.is_plain and goal.use is not Use.INHIBIT]
        unnamed = [name for goal in self.goals for name in sorted(goal.unnamed)]
        self.named = [name for name in rule.variables if name not in unnamed]
        self.variables = [*self.named, *unnamed, *[CHANNEL] * bool(rule.state)]
        self.variables += map(address_variable, child_sides(rule))
        self.matched_fields = [field for goal in self.anchors for field in goal.fields]
        self.matched_fields += [field for label in self.labels for field in label.fields]
        self.always_bound = self.names.bare(self.matched_fields)
        self.always_bound.update(map(child_variable, range(len(rule.children))))
        """The variables that have a value in every instance, since a row has it."""
        self.revisits = self._revisits()
        may_be_held = rule.name in setting.outranked and model.semantics.priority == "strong"
        self.keeps_anchor = bool(self.revisits) or may_be_held
        self.is_outranked_in_sequence = may_be_held and model.semantics.mode == "sequential"
        self.needs = [self._needs(side, setting.splitting) for side in (HOME, OTHER)]
        self.needs += [0] * len(rule.children)
        self.awaited: dict[Goal, list[tuple[int, ...]]] = defaultdict(list)
        """For the goals that anchors wait for: by which of its fields, in the plans written so far."""

    def _revisits(self) -> int:
        """After a maximal step, a split may be left that other work kept off.

        Terms that are not plain may also come later. Revisiting is cheaper than waiting for them.
        """
        mode, bound = self.model.semantics.mode, self.always_bound
        if mode == "sequential":
            return Revisit.NEVER
        if self.rule.wide_variables or any(
            not goal.endless and (goal.use is Use.TAKE or self.names.bare(goal.fields) - bound - goal.unnamed)
            for goal in self.irregular
        ):
            return Revisit.ALWAYS
        return Revisit.UNLESS_SPENT if mode != "maximal" or self.rule.splits else Revisit.NEVER

    def _needs(self, side: int, splitting: set[Head]) -> int:
        rule, semantics = self.rule, self.model.semantics
        if side == OTHER:
            return (rule.other is not None and rule.other.head in splitting) << Need.UNSPLIT
        evolves = rule.kind == "evolve" and not rule.dissolves
        alongside = rule.splits or (evolves and semantics.division == "after-evolution")
        return (
            (not alongside and rule.home.head in splitting) << Need.UNSPLIT
            | rule.splits << Need.ALONE
            | (rule.changes_cell and not rule.splits) << Need.UNCHANGED
            | (semantics.mode in ("minimal", "asynchronous")) << Need.HOME
        )

    @property
    def is_local(self) -> bool:
        other = self.rule.other
        is_alone = other is None or is_environment(other)
        return is_alone and all(goal.side == HOME or goal.endless for goal in self.goals)

    @property
    def is_only_looked_up(self) -> bool:
        """Whether an anchor has nothing to choose among, and nothing to wait for."""
        return self.is_local and not self.variables and all(goal.is_plain for goal in self.goals)

    @property
    def label_kinds(self) -> list[tuple[KindKey, tuple[Expression, ...]]]:
        """With their fields."""
        return [(label_key(label), label.fields) for label in self.labels if label != ANY_LABEL]

    @cached_property
    def taken(self) -> list[Goal]:
        return [goal for goal in self.goals if goal.use is Use.TAKE and not goal.endless]

    def take_offsets(self) -> dict[Goal, int]:
        """Where an instance has the Take for each plain goal, unless they are sorted."""
        plain = [goal for goal in self.taken if goal.is_plain]
        first = len(self.variables) + Take.WORDS * self.keeps_anchor
        return {goal: first + Take.WORDS * position for position, goal in enumerate(plain)}

    def held_anchors(self, side: int) -> list[Goal]:
        """Those whose rows that side's cell holds."""
        return [goal for goal in self.anchors if goal.side == side and goal.use is not Use.LABEL]

    def partner_of(self, anchor: Goal) -> Goal | None:
        """An earlier anchor in the same cell. Unless that has an old row, this one finds nothing."""
        held = self.held_anchors(anchor.side)
        return held[0] if anchor in held[1:] else None

    def needed_kinds(self, side: int) -> list[KindKey]:
        """The objects without which there is no instance and, as they are anchors, nothing to wait for."""
        return [goal.kind for goal in self.held_anchors(side)]

    @cached_property
    def computes_fields(self) -> bool:
        """Whether a plan might work out a variable from a field."""
        return any(
            (not isinstance(field, Name) or field.name in self.names.lets) and self.names.free(field)
            for field in self.matched_fields
        )

    def is_input(self, field: Expression) -> bool:
        """Whether an inhibitor's field has a value that the instance gives it, or that fails to evaluate."""
        if free := self.names.free(field):
            return free <= {*self.rule.variables, *self.rule.wide_variables}
        return not isinstance(field, Wildcard | RuleConstant) and self.names.constant(field) is None

    @cached_property
    def inhibitions(self) -> list[Inhibition]:
        """An inhibitor with a count or a range to compute is in none."""
        groups: dict[frozenset[Expression], Inhibition] = {}
        for goal in self.goals:
            if goal.use is Use.INHIBIT and goal.each is None and goal.count is not None:
                others = [
                    field for field in goal.fields if not self.is_input(field) and self.names.free(field)
                ]
                if all(isinstance(field, Name) and field.name not in self.names.lets for field in others):
                    inputs = list(dict.fromkeys(filter(self.is_input, goal.fields)))
                    groups.setdefault(frozenset(inputs), Inhibition([], inputs)).goals.append(goal)
        return list(groups.values())

    @cached_property
    def sizes(self) -> tuple[tuple[int, Terms], tuple[int, Terms]]:
        """For an application's reads and its writes: how many the params settle, and the other terms."""
        rule = self.rule
        # An inhibitor is one read, whatever its count.
        tests = [
            Each(tuple(Counted(term.pattern) for term in item.terms), item.ranges)
            if isinstance(item, Each)
            else Counted(item.pattern)
            for item in rule.inhibitors
        ]
        reads = (*(term for side in self.sides for term in side.takes + side.promoters), *tests)
        writes = rule.makes + rule.makes_other + rule.sends
        writes += tuple(term for part in rule.relatives for term in part.makes)
        writes += tuple(term for cell in rule.creates for term in cell.objects)
        return self._fixed_size(reads), self._fixed_size(writes)

    def _fixed_size(self, terms: Terms) -> tuple[int, Terms]:
        total, varying = 0, []
        for item in terms:
            if isinstance(item, Each):
                indices = [part.index for part in item.ranges]
                repeats, counts = (
                    self.names.slots(item),
                    [self.names.count(term, indices) for term in item.terms],
                )
            else:
                repeats, counts = 1, [self.names.count(item)]
            if repeats is None or None in counts:
                varying.append(item)
            else:
                total += repeats * sum(filter(None, counts))
        return total, tuple(varying)
