"""How many values ranges take, told from their ends, so that a huge family is refused before it is made."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import prod

from psystem.language.evaluation.closures import Compiler, TooMuchEffortError, at_most
from psystem.language.evaluation.operations import EvaluationError
from psystem.model.syntax import Range
from psystem.model.tree import names_in

EFFORT = 100_000
"""Values of outer indices to try, where inner ranges depend on them."""


def least_size(ranges: Sequence[Range], compiler: Compiler) -> int:
    """A lower bound on the values that the last range takes in all, before its condition.

    It is exact unless the ranges use an unknown name, take more than EFFORT to count, or pass the limit.
    """
    if not ranges:
        return 1
    *outer, last = ranges
    most, effort = compiler.limits.expansion, at_most(EFFORT)
    repeats = {
        id(item): 1
        for level, item in enumerate(outer)
        if item.condition is None and not compiler.lets and item.index not in names_in(ranges[level + 1 :])
    }
    total = 0

    def meter(item: Range, values: range) -> Iterable[int]:
        """Where the ranges inside are the same for all of an index's values, one stands for them all."""
        nonlocal total
        if len(values) > most:
            total += len(values)
            return ()
        if id(item) not in repeats:
            return effort(item, values)
        repeats[id(item)] = len(values)
        return values[:1]

    with suppress(EvaluationError, TooMuchEffortError):
        for scope in compiler.walk(outer, {}, meter):
            total += len(compiler.bounds(last, scope)) * prod(repeats.values())
            if total > most:
                break
    return total
