"""A rule's left side as a list of things to find."""

from collections.abc import Set
from dataclasses import dataclass, replace
from enum import Enum, auto

from psystem.engine.compiler.kinds import Kinds
from psystem.engine.compiler.names import Names
from psystem.model.model import Model
from psystem.model.syntax import Counted, Each, Expression, Name, Number, Pattern, Terms, Wildcard
from psystem.model.terms import ENVIRONMENT, Head, Term

HOME, OTHER, WORLD = 0, 1, 2
"""Where a goal is looked for. The first two are also offsets from Rule.HOME."""

CHANNEL = Name("the channel")
STATELESS = -1.0


class Use(Enum):
    TAKE = auto()
    PROMOTE = auto()
    INHIBIT = auto()
    LOOK = auto()


@dataclass(eq=False, slots=True)
class Goal:
    side: int
    kind: int
    term: Counted
    use: Use
    count: int | None = 1
    """None if it depends on the instance."""
    each: Each | None = None
    endless: bool = False
    """The environment has every such object without end."""
    maybe_endless: bool = False

    @property
    def fields(self) -> tuple[Expression, ...]:
        return self.term.pattern.fields

    @property
    def is_plain(self) -> bool:
        """Every instance has one row for it, so a row can bind its variables."""
        return self.each is None and self.count is not None

    def outline(self, names: Names, known: Set[str]) -> "Goal":
        """As something to look at: only the fields that use known names and no index of its `each`."""
        indices = {part.index for part in self.each.ranges} if self.each else set()
        known = known - indices
        fields = tuple(field if names.free(field, indices) <= known else Wildcard() for field in self.fields)
        term = Counted(replace(self.term.pattern, fields=fields), span=self.term.span)
        return replace(self, term=term, use=Use.LOOK, count=1, each=None)


class Surroundings:
    """What goals need to know of the whole model."""

    def __init__(self, model: Model, kinds: Kinds) -> None:
        self.kinds = kinds
        self.endless = model.unlimited.heads
        self.maybe_endless = self.endless | {term.head for term in model.unlimited.terms}
        self.has_channels = model.channels is not None
        self.channels: dict[tuple[Term, Term], float] = {}
        for number, (source, target, state) in enumerate(model.initial.channels):
            self.channels[source, target] = self.channels[target, source] = (
                float(number) if state else STATELESS
            )

    def goals(self, names: Names) -> list[Goal]:
        rule = names.rule
        goals = self._terms(names, rule.takes, HOME, Use.TAKE)
        goals += self._terms(names, rule.takes_other, OTHER, Use.TAKE)
        goals += self._terms(names, rule.promoters, HOME, Use.PROMOTE)
        goals += self._terms(names, rule.inhibitors, HOME, Use.INHIBIT)
        if rule.state:
            channel = self.channel(names)
            state = Counted(replace(rule.state[0], fields=(channel, *rule.state[0].fields)))
            goals.append(Goal(WORLD, self.kinds.state(rule.state[0].head), state, Use.TAKE))
            if channel is CHANNEL:
                goals.append(self.link(names, CHANNEL))
        return goals

    def channel(self, names: Names) -> Expression:
        """The number of the rule's channel, which is a variable unless its labels are fixed."""
        ends = [Term(end.name, tuple(map(names.constant, end.fields))) for end in names.rule.labels]  # type: ignore[arg-type]
        number = self.channels.get((ends[0], ends[1]))
        return CHANNEL if number is None else Number(number)

    def link(self, names: Names, channel: Expression) -> Goal:
        home, other = names.rule.labels
        term = Counted(Pattern("link", (*home.fields, *other.fields, channel)))
        return Goal(WORLD, self.kinds.link(home.head, other.head), term, Use.LOOK)

    def _terms(self, names: Names, terms: Terms, side: int, use: Use) -> list[Goal]:
        goals = []
        for item in terms:
            each = item if isinstance(item, Each) else None
            indices = [part.index for part in each.ranges] if each else ()
            outside = is_environment(names.rule.labels[side].head)
            for term in item.terms if isinstance(item, Each) else (item,):
                goal = Goal(
                    side, self.kinds.object(term.pattern), term, use, names.count(term, indices), each
                )
                if outside:
                    goal.endless = term.pattern.head in self.endless
                    goal.maybe_endless = term.pattern.head in self.maybe_endless
                if goal.count != 0:
                    goals.append(goal)
        return goals


def is_environment(label: Head) -> bool:
    return label == (ENVIRONMENT.name, 0)


def is_needed(goal: Goal, names: Names) -> bool:
    """Whether every instance needs a counted object for this goal."""
    if goal.use in (Use.INHIBIT, Use.LOOK) or goal.maybe_endless or goal.count is None:
        return False
    return goal.each is None or bool(names.slots(goal.each))


def may_overlap(goals: list[Goal]) -> bool:
    """Whether one row could answer two of these terms, or two slots of one."""
    if len({(goal.side, goal.kind) for goal in goals}) < len(goals):
        return True
    return any(
        Name(part.index) not in goal.fields for goal in goals if goal.each for part in goal.each.ranges
    )
