"""Values and ground terms: objects, labels and channel states."""

from typing import NamedTuple

Value = float | tuple[float, ...]
"""A field: a number (never NaN or -0.0) or a vector of numbers."""

MAX_COUNT = 2**63 - 2
MAX_COMPUTED_COUNT = 2**53

LARGEST_NUMBER_HINT = "Numbers go up to about 1.8e308; the limit is fixed."
VECTOR_HINT = (
    "A vector has + - == != and dot with one of the same length, * and / by a number, "
    "norm, len, and indices as in p[1]."
)

bare_tuple = tuple.__new__
"""`bare_tuple(Term, (name, fields))` makes a named tuple in half the time that its constructor takes."""


class Head(NamedTuple):
    """What terms of one shape share."""

    name: str
    arity: int


class Term(NamedTuple):
    """`name(field, ...)`. A bare integer label is a name made of digits."""

    name: str
    fields: tuple[Value, ...] = ()

    @property
    def head(self) -> Head:
        return Head(self.name, len(self.fields))

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(format_value, self.fields))})" if self.fields else self.name


Multiset = dict[Term, int]

ENVIRONMENT = Term("env")


def format_value(value: Value) -> str:
    """A value as rule files write it: whole numbers have no point."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(format_value, value))}]"
    return repr(float(value)).removesuffix(".0")


def format_multiset(objects: Multiset) -> str:
    """A multiset as rule files write it, in a fixed order."""
    written = (f"{term}^{count}" if count != 1 else str(term) for term, count in in_order(objects))
    return " ".join(written) or "λ"


def term_order(term: Term) -> tuple[str, list[tuple[bool, Value]]]:
    """A sort key: by name, then by fields, numbers before vectors."""
    return term.name, [(isinstance(field, tuple), field) for field in term.fields]


def in_order(objects: Multiset) -> list[tuple[Term, int]]:
    return sorted(objects.items(), key=lambda item: term_order(item[0]))
