"""Where a bag's rows lie, and how to read their fields.

A spread bag does not store its rows' first fields, since their positions give them.
"""

from psystem.engine.kernel.layout import Bag, Lane, Row
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.native.machine import (
    as_float,
    as_word,
    inlined,
    operation,
    quotient,
    truncated,
    wrapped_sum,
)
from psystem.engine.native.pointers import Words

SPREAD = -1


@inlined
def is_spread(bag: Bag) -> bool:
    return bag.hole == SPREAD


@inlined
def row_words(bag: Bag, arity: int) -> int:
    return 1 + arity - is_spread(bag)


@inlined
def row_at(bag: Bag, position: int, arity: int) -> Row:
    return Row(bag.rows + position * row_words(bag, arity))


@inlined
def row_after(bag: Bag, row: Row, arity: int) -> Row:
    return Row(Words(row) + row_words(bag, arity))


@inlined
def position_of(bag: Bag, row: Row, arity: int) -> int:
    return quotient(Words(row) - bag.rows, row_words(bag, arity))


@inlined
def spread_position(bag: Bag, first_field: int) -> int:
    """The only position in a spread bag where such a row can be. The bag may not reach that far."""
    return wrapped_sum(truncated(as_float(first_field)), -bag.lowest)


@inlined
def spread_field(bag: Bag, position: int) -> int:
    """The first field of the row at that position in a spread bag."""
    return as_word(float(bag.lowest + position))


@inlined
def later_fields(bag: Bag, row: Row) -> Words:
    """All the row's fields by position, except that the first must not be read."""
    return row.stored + -int(is_spread(bag))


@operation
def field(bag: Bag, row: Row, position: int, arity: int) -> int:
    if position == 0 and is_spread(bag):
        return spread_field(bag, quotient(Words(row) - bag.rows, arity))
    return later_fields(bag, row)[position]


@inlined
def copy_fields(target: Words, bag: Bag, row: Row) -> None:
    arity = bag.kind.arity
    copy_words(target, later_fields(bag, row), arity)
    if is_spread(bag):
        target[0] = field(bag, row, 0, arity)


@inlined
def fields_of(lane: Lane, bag: Bag, row: Row) -> Words:
    """They may be a copy, which lasts until the lane's next call."""
    if not is_spread(bag):
        return row.stored
    copy_fields(lane.row_fields, bag, row)
    return lane.row_fields
