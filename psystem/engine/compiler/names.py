"""What the names in one rule's expressions stand for."""

from collections.abc import Iterable, Mapping

from psystem.errors import PSystemError
from psystem.language.evaluation.evaluator import Evaluator
from psystem.model.model import Param, Rule
from psystem.model.record import record
from psystem.model.syntax import (
    Count,
    Counted,
    Each,
    Expression,
    Name,
    Node,
    Number,
    Reduction,
    Wildcard,
)
from psystem.model.tree import children, slot_of

NO_NAMES: frozenset[str] = frozenset()
THE_HOME = "the home"
"""What a `count` needs besides its variables. It is known once the home is."""


@record
class RuleConstant(Number):
    """A number in a field of rules that share their plans. `value` is its place among their constants."""


class Names:
    def __init__(self, rule: Rule, params: Mapping[str, Param], evaluator: Evaluator) -> None:
        self.rule = rule
        self.lets = dict(rule.lets)
        self.params = params
        self.evaluator = Evaluator(params, rule.lets) if rule.lets else evaluator
        self._mentioned: dict[int, tuple[Node, frozenset[str]]] = {}
        self._loops: dict[int, tuple[Node, bool]] = {}
        self._fixed = params.keys() - rule.variables if rule.variables else params.keys()

    def mentioned(self, node: Node) -> frozenset[str]:
        """The names that a node needs from outside it, seen through `let`."""
        if type(node) is Number:
            return NO_NAMES
        if id(node) not in self._mentioned:
            if isinstance(node, Name):
                names = (
                    self.mentioned(self.lets[node.name]) if node.name in self.lets else frozenset([node.name])
                )
            elif isinstance(node, Count):
                names = frozenset([THE_HOME]).union(*map(self.mentioned, children(node)))
            elif isinstance(node, Each | Reduction):
                names = NO_NAMES.union(
                    *map(self.mentioned, node.terms if isinstance(node, Each) else [node.body])
                )
                for each in reversed(node.ranges):
                    names |= self.mentioned(each.condition) if each.condition else NO_NAMES
                    names = names - {each.index} | self.mentioned(each.low) | self.mentioned(each.high)
            else:
                names = NO_NAMES.union(*map(self.mentioned, children(node)))
            self._mentioned[id(node)] = node, names
        return self._mentioned[id(node)][1]

    def free(self, node: Node, indices: Iterable[str] = ()) -> frozenset[str]:
        """Those that are not params. An index of an enclosing range hides a param."""
        names = self.mentioned(node)
        if not names:
            return names
        return frozenset([name for name in names if name not in self._fixed or name in indices])

    def constant(self, expression: Expression, indices: Iterable[str] = ()) -> Param | None:
        """Its value if the params settle it. One that fails is left to fail in the step that needs it."""
        if type(expression) is Number:
            return expression.value + 0.0
        if isinstance(expression, RuleConstant | Wildcard) or self.free(expression, indices):
            return None
        try:
            return self.evaluator.value(expression)
        except PSystemError:
            return None

    def count(self, term: Counted, indices: Iterable[str] = ()) -> int | None:
        if term.count is None:
            return 1
        if self.free(term.count, indices):
            return None
        try:
            return self.evaluator.count(term)
        except PSystemError:
            return None

    def slots(self, each: Each) -> int | None:
        """How many times `each` repeats its terms, if the params settle it."""
        total, indices = 1, [part.index for part in each.ranges]
        for part in each.ranges:
            low, high = self.constant(part.low, indices), self.constant(part.high, indices)
            if part.condition or not (isinstance(low, float) and isinstance(high, float)):
                return None
            if not (low.is_integer() and high.is_integer()):
                return None
            total *= max(int(high) - int(low) + 1, 0)
        return total

    def wide_slot(self, expression: Expression) -> tuple[str, list[Expression]] | None:
        """For `v[i][j]` with a wide variable v: its name, and the indices."""
        base, indices = slot_of(expression)
        return (
            (base.name, indices) if isinstance(base, Name) and base.name in self.rule.wide_variables else None
        )

    def has_loop(self, node: Node) -> bool:
        """A loop may be long, or stop the run, so it is never evaluated ahead of need."""
        if id(node) not in self._loops:
            parts = (
                [self.lets[node.name]]
                if isinstance(node, Name) and node.name in self.lets
                else children(node)
            )
            self._loops[id(node)] = node, isinstance(node, Reduction) or any(map(self.has_loop, parts))
        return self._loops[id(node)][1]

    def bare(self, fields: Iterable[Expression]) -> set[str]:
        """The variables and indices that stand alone in these fields."""
        return {
            field.name for field in fields if isinstance(field, Name) and field.name in self.rule.variables
        }
