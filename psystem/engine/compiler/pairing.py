"""Tell the rules whose bags can be paired off whole, and write the plan that makes a pair an instance."""

from psystem.engine.compiler import offering
from psystem.engine.compiler.goals import Goal, Use
from psystem.engine.compiler.patterns import Keys, mask_of
from psystem.engine.compiler.plan import Operand, Plan
from psystem.engine.compiler.search import Search
from psystem.engine.compiler.shape import Shape
from psystem.engine.kernel.choose.pairing import partner_row
from psystem.engine.kernel.codes import KEYED_FIELDS
from psystem.model.syntax import Range


def pair_key(shape: Shape) -> int | None:
    """The mask of the fields that its two objects share, if it takes any two such.

    It may ask for no more than one promoter, which has no fields.
    """
    rule, semantics = shape.rule, shape.model.semantics
    is_ranked = shape.keeps_anchor or semantics.priority == "weak"
    if rule.kind != "evolve" or semantics.mode != "maximal" or is_ranked or len(shape.goals) not in (2, 3):
        return None
    first, second, *others = shape.goals
    if shape.is_shared or any(goal.use is not Use.PROMOTE or goal.fields for goal in others):
        return None
    if (
        rule.guard
        or rule.weight
        or rule.ranges
        or rule.relatives
        or first.kind != second.kind
        or len(first.fields) > KEYED_FIELDS
    ):
        return None
    if shape.taken != [first, second] or not all(goal.is_plain and goal.count == 1 for goal in shape.goals):
        return None
    shared = [
        place
        for place, (one, other) in enumerate(zip(first.fields, second.fields, strict=True))
        if one == other
    ]
    fields = [
        *rule.home.fields,
        *first.fields,
        *(one for place, one in enumerate(second.fields) if place not in shared),
    ]
    are_free = len(shape.names.bare(fields)) == len(fields)
    return mask_of(shared) if are_free and len(shared) < len(first.fields) else None


class Pair(Search):
    def write(self) -> Plan:
        self.find_instances()
        offering.offer(self, offering.complete(self))
        return self.finish()

    def choose_row(self, goal: Goal, keys: Keys, is_projection: bool) -> Operand:
        row = self.call(partner_row)
        self.compare(self.fields_of(goal, row), keys, self.fail)
        return row

    def choose_index(self, part: Range) -> None:
        raise AssertionError("such a rule has no index")
