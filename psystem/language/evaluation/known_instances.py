"""What can be told of a rule's instances before any object is matched."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from psystem.errors import PSystemError
from psystem.language.evaluation.closures import Bindings, at_most
from psystem.language.evaluation.evaluator import NO_BINDINGS, Evaluator
from psystem.limits import Limits
from psystem.model.model import Param, Rule
from psystem.model.syntax import Expression, Name, Number, Pattern, Range
from psystem.model.terms import Term, Value, bare_tuple
from psystem.model.tree import conjuncts

SAMPLE = 2000
"""How many values of a family's indices are tried; the engine meets the others when it runs."""
EFFORT = Limits(expansion=100_000)


class Sketch(NamedTuple):
    """A term with None for each field that depends on the instance."""

    name: str
    fields: tuple[Value | None, ...]

    def fits(self, term: Term) -> bool:
        if self.name != term.name or len(self.fields) != len(term.fields):
            return False
        return all(wanted in (None, found) for wanted, found in zip(self.fields, term.fields, strict=True))


class Preview:
    """Evaluates as much of a rule, or of any family, as the params decide."""

    def __init__(
        self,
        params: Mapping[str, Param],
        ranges: tuple[Range, ...],
        lets: Iterable[tuple[str, Expression]] = (),
    ) -> None:
        self.params, self.ranges, self.lets = params, ranges, lets

    @classmethod
    def of(cls, rule: Rule, params: Mapping[str, Param]) -> "Preview":
        return cls(params, rule.ranges, rule.lets)

    @cached_property
    def evaluator(self) -> Evaluator:
        hidden = {item.index for item in self.ranges}
        params = {name: value for name, value in self.params.items() if name not in hidden}
        evaluator = Evaluator(params, self.lets, limits=EFFORT)
        evaluator.spent = 0
        return evaluator

    def is_empty(self) -> bool:
        return bool(self.ranges) and not any(True for _ in self._sample())

    def allowed(self, guard: Expression | None) -> Iterator[Bindings]:
        """The members tried for which the guard is not surely false."""
        return (
            member for member in self._sample() if member is not None and not self._is_false(guard, member)
        )

    def is_true(self, guard: Expression | None, bindings: Bindings) -> bool:
        """Whether the guard holds for this member, whatever is matched."""
        try:
            return guard is None or self.evaluator.truth(guard, bindings)
        except PSystemError:
            return False

    def is_ruled_out(self, guard: Expression | None) -> bool:
        """Whether the guard is false for every member, whatever is matched."""
        if self._is_false(guard, NO_BINDINGS):
            return True
        members = self._sample()
        return bool(self.ranges) and all(
            member is not None and self._is_false(guard, member) for member in members
        )

    def sketch(self, pattern: Pattern) -> Sketch:
        return bare_tuple(Sketch, (pattern.name, tuple(map(self.value, pattern.fields))))

    def value(self, expression: Expression) -> Value | None:
        """None unless it is the same for every instance."""
        if type(expression) is Number:
            return expression.value + 0.0
        if type(expression) is Name and expression.name not in self.params and not self.lets:
            return None
        try:
            return self.evaluator.field(expression)
        except PSystemError:
            return None

    def _is_false(self, guard: Expression | None, bindings: Bindings) -> bool:
        for test in conjuncts(guard):
            with suppress(PSystemError):  # it depends on the configuration
                if not self.evaluator.truth(test, bindings):
                    return True
        return False

    def _sample(self) -> Iterator[Bindings | None]:
        """The first members of the family, then None if there may be more."""
        try:
            yield from self.evaluator.walk(self.ranges, NO_BINDINGS, at_most(SAMPLE))
        except PSystemError:  # or it depends on a param that has no value, or the engine will report it
            yield None
