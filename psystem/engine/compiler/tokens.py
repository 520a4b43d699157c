"""Tell the anchors that are *tokens*: no rule takes the other objects of their instances without them."""

from collections.abc import Iterable
from functools import cached_property

from psystem.engine.compiler.goals import Goal, KindKey
from psystem.engine.compiler.shape import Shape
from psystem.engine.compiler.sides import HOME


class Tokens:
    def __init__(self, shapes: Iterable[Shape]) -> None:
        self._shapes = shapes

    @cached_property
    def _taken_with(self) -> dict[KindKey, set[KindKey]]:
        """For each kind: those of which any rule that takes it takes a copy from the same cell."""
        taken_with: dict[KindKey, set[KindKey]] = {}
        for shape in self._shapes:
            for goal in () if shape.is_off else shape.taken:
                places = [
                    shape.places[one.kind] for one in shape.taken if one.side == goal.side and one.is_plain
                ]
                for _, kinds, _ in shape.members:
                    others = {kinds[place] for place in places}
                    taken_with.setdefault(kinds[shape.places[goal.kind]], others).intersection_update(others)
        return taken_with

    def is_token(self, shape: Shape, anchor: Goal) -> bool:
        """If so, and its cell has only one copy of its kind, whatever blocks one instance blocks all."""
        token = shape.places[anchor.kind]
        return (
            anchor in shape.taken
            and shape.model.semantics.mode in ("maximal", "flat")
            and shape.rule.weight is None
            and not any(shape.needs[HOME + 1 :])
            and all(goal.side == HOME for goal in shape.taken)
            and all(
                kinds[token] in self._taken_with[kinds[shape.places[goal.kind]]]
                for goal in shape.taken
                for _, kinds, _ in shape.members
            )
        )
