"""One recorded step, laid over the configuration that it started from."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from psystem.analysis.audit.reasons import Reason, explain_obstacle
from psystem.model.terms import Term
from psystem.reference.instance import Instance
from psystem.reference.matcher import Matcher
from psystem.reference.precedence import OutOfTurn, out_of_turn
from psystem.reference.selection import Chosen, Conditions, Selection
from psystem.reference.tissue import Scene
from psystem.trace.steps import Application

FindOne = Callable[[int, int], Instance | None]
"""Some instance of a rule in a home cell."""


class RecordedStep:
    """`selection` starts empty; the caller adds the recorded applications that it needs."""

    def __init__(
        self, matcher: Matcher, conditions: Conditions, scene: Scene, find_one: FindOne | None = None
    ) -> None:
        self.matcher, self.conditions, self.scene, self.tissue = matcher, conditions, scene, scene.tissue
        self.selection = Selection(conditions, self.tissue)
        self._find_one = find_one or cache(
            lambda number, home: next(matcher.instances(scene, number, home), None)
        )

    def instance_of(self, application: Application) -> Instance | Reason:
        """The instance that a record names, or why there is none."""
        number, home = application.rule, application.home
        other = application.other if self.matcher.model.rules[number].other else None
        for cell in (home, other):
            if cell is not None and cell not in self.tissue.cells:
                return Reason("cell", f"there is no cell #{cell}")
        attempts = list(self.matcher.attempts(self.scene, number, home, other, application.bindings))
        instances = [found for found in attempts if isinstance(found, Instance)]
        if len(instances) > 1:  # the record does not say which objects filled a wide rule's slots
            taken = {(role, owner, term) for role, owner, term, delta in application.changes if delta < 0}
            made = {(role, owner, term) for role, owner, term, delta in application.changes}
            return max(instances, key=lambda one: (taken.issuperset(one.takes), made.issuperset(one.effect)))
        if instances:
            return instances[0]
        obstacles = [found for found in attempts if not isinstance(found, Instance)]
        furthest = max(obstacles, key=lambda obstacle: obstacle.progress)
        return explain_obstacle(self.tissue, self.matcher.binder(number), home, furthest)

    def outranking(self, number: int, home: int) -> Instance | None:
        """An instance that turns the rule off in that cell, under strong priority."""
        higher = () if self.conditions.weak else sorted(self.conditions.higher[number])
        return next(filter(None, (self._find_one(above, home) for above in higher)), None)

    def out_of_turn(self, chosen: Chosen) -> list[OutOfTurn]:
        """The applications of a whole step that weak priority leaves no turn for."""
        if not self.conditions.weak:
            return []

        def find(number: int, home: int, selection: Selection) -> Iterator[Instance]:
            return self.matcher.unlike_instances(
                self.scene, number, home, lambda cell, term: selection.left(("object", cell, term))
            )

        return out_of_turn(self.conditions, self.tissue, chosen, find)

    def left_out(self) -> Iterator[Instance]:
        """Instances that the mode demands be added. They are sought among the leftovers only."""
        for home, contents in self.tissue.cells.items():
            for number in self.matcher.rules_at(contents) if self.selection.is_owed(home) else ():
                supply = partial(self.leftovers, number, home)
                for instance in self.matcher.unlike_instances(self.scene, number, home, supply):
                    if self.outranking(number, home):
                        break
                    if self.selection.has_room_for(instance):
                        yield instance

    def leftovers(self, number: int, home: int, cell: int, term: Term) -> int:
        return self.selection.open_to(("object", cell, term), number, home)
