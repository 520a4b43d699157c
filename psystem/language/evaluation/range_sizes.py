"""How many values ranges take, told from their ends, so that a huge family is refused before it is made."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from psystem.language.evaluation.closures import Bindings, Compiler
from psystem.language.evaluation.operations import EvaluationError
from psystem.model.syntax import Range
from psystem.model.tree import names_in

EFFORT = 100_000
"""Values of outer indices to try, where inner ranges depend on them."""


def least_size(ranges: Sequence[Range], compiler: Compiler) -> int:
    """A lower bound on the values that the last range takes in all, before its condition.

    It is exact unless the ranges use an unknown name, take more than EFFORT to count, or pass the limit.
    """
    total = 0
    with suppress(EvaluationError):
        repeats = [
            item.condition is None and not compiler.lets and item.index not in names_in(ranges[level + 1 :])
            for level, item in enumerate(ranges)
        ]
        for tried, size in enumerate(_sizes(ranges, repeats, compiler, {})):
            total += size
            if total > compiler.limits.expansion or tried == EFFORT:
                break
    return total


def _sizes(
    ranges: Sequence[Range], repeats: list[bool], compiler: Compiler, bindings: Bindings
) -> Iterator[int]:
    """`repeats` tells for each range whether those inside it are the same for all of its values."""
    if not ranges:
        yield 1
        return
    first = ranges[0]
    values = compiler.bounds(first, bindings)
    if len(ranges) == 1 or not values or len(values) > compiler.limits.expansion:
        yield len(values)
    elif repeats[0]:
        yield from (len(values) * size for size in _sizes(ranges[1:], repeats[1:], compiler, bindings))
    else:
        for value in values:
            scope = {**bindings, first.index: float(value)}
            if first.condition is None or compiler.condition(first.condition)(scope):
                yield from _sizes(ranges[1:], repeats[1:], compiler, scope)
            else:
                yield 0
