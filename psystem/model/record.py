"""Dataclasses that are cheap to define and to make."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

Record = TypeVar("Record")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[Record]) -> type[Record]:
    """A dataclass with slots that compares and hashes by value.

    Only the type checker keeps it frozen. With `frozen=True`, a rule takes five times as long to make, and
    every command waits while six methods of each class are compiled.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works one out from the signature
    made: Any = dataclass(cls, slots=True, eq=False, repr=False)
    value = attrgetter("__class__", *(entry.name for entry in fields(made) if entry.compare))
    made.__eq__ = lambda self, other: value(self) == value(other) if type(other) is made else NotImplemented
    made.__hash__ = lambda self: hash(value(self))
    made.__repr__ = _shown
    return made


def _shown(self: Any) -> str:
    shown = (f"{entry.name}={getattr(self, entry.name)!r}" for entry in fields(self) if entry.repr)
    return f"{type(self).__name__}({', '.join(shown)})"
