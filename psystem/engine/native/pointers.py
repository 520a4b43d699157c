"""Typed addresses, which mean the same to the kernel and to ordinary Python.

A record is declared like a dataclass. `Bag(address)` is the bag at that address, and is false at 0.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast

WORD_BYTES = 8
Half = int
"""A field of 32 bits."""

SCALARS: dict[str, Any] = {"int": ctypes.c_int64, "Half": ctypes.c_int32, "float": ctypes.c_double}
POINTERS: dict[str, Any] = {}


class Pointer:
    __slots__ = ("address",)

    def __init__(self, at: int | Pointer) -> None:
        self.address: int = at.address if isinstance(at, Pointer) else at

    def __init_subclass__(cls) -> None:
        POINTERS[cls.__name__] = cls

    def __bool__(self) -> bool:
        return self.address != 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pointer) and self.address == other.address

    def __hash__(self) -> int:
        return self.address

    def __lt__(self, other: Self) -> bool:
        return self.address < other.address


class Words(Pointer):
    """Points into an array of 64-bit words. As in C, adding 1 moves it on by one."""

    def __getitem__(self, index: int) -> int:
        return ctypes.c_int64.from_address((self + index).address).value

    def __setitem__(self, index: int, word: int) -> None:
        ctypes.c_int64.from_address((self + index).address).value = word

    def __add__(self, count: int) -> Words:
        return Words(self.address + count * WORD_BYTES)

    def __sub__(self, start: Words) -> int:
        return (self.address - start.address) // WORD_BYTES


class Halves(Pointer):
    """Points into an array of 32-bit numbers, in the kernel only."""

    def __getitem__(self, index: int) -> int:
        raise NotImplementedError

    def __setitem__(self, index: int, number: int) -> None:
        raise NotImplementedError

    def __add__(self, count: int) -> Halves:
        raise NotImplementedError


def inline(words: int | None = None) -> Any:
    """Marks a field that lies in the record itself: another record, or so many words. 0 ends a record."""
    return Field("", 0, True, words)


class Field(NamedTuple):
    type: str
    offset: int
    """In bytes."""
    is_inline: bool
    words: int | None = None

    def _place(self, record: Record) -> Any:
        return SCALARS.get(self.type, ctypes.c_int64).from_address(record.address + self.offset)

    def __get__(self, record: Record, owner: object) -> Any:
        if self.is_inline:
            return POINTERS[self.type](record.address + self.offset)
        value = self._place(record).value
        return value if self.type in SCALARS else POINTERS[self.type](value)

    def __set__(self, record: Record, value: Any) -> None:
        self._place(record).value = value.address if isinstance(value, Pointer) else value


class Record(Pointer):
    """With `apart`, its memory is promised to be touched through its own fields only, which LLVM exploits."""

    FIELDS: ClassVar[dict[str, Field]]
    WORDS: ClassVar[int]
    APART: ClassVar[bool]

    def __init_subclass__(cls, apart: bool = False) -> None:
        super().__init_subclass__()
        cls.FIELDS, cls.APART, end = {}, apart, 0
        for name, kind in cls.__annotations__.items():
            marker = cls.__dict__.get(name)
            size = 4 if kind == "Half" else WORD_BYTES
            offset = end + -end % size
            if marker is not None:
                size *= size_of(POINTERS[kind]) if marker.words is None else marker.words
            cls.FIELDS[name] = Field(kind, offset, marker is not None)
            setattr(cls, name, cls.FIELDS[name])
            end = offset + size
        cls.WORDS = -(-end // WORD_BYTES)

    def __add__(self, count: int) -> Self:
        """The record so many places on, in an array of them."""
        return type(self)(self.address + count * self.WORDS * WORD_BYTES)

    def __sub__(self, start: Self) -> int:
        return (self.address - start.address) // (self.WORDS * WORD_BYTES)


R = TypeVar("R", bound=Record)
T = TypeVar("T", bound=type)


class Buffer(Record, apart=True):
    """A growing list of words."""

    start: Words
    end: Words
    limit: Words


def size_of(record: type[Record]) -> int:
    """In words."""
    return record.WORDS


def each(record: type[R], buffer: Buffer) -> Iterator[R]:
    """The records that a buffer holds at the call. One with a field `length` takes that many words."""
    at = buffer.start
    while at < buffer.end:
        yield record(at)
        at += getattr(record(at), "length", record.WORDS)


def numbered(names: T) -> T:
    """An enumeration from 0. Numba takes a module's attributes as constants, so the result is a module."""
    module = ModuleType(names.__name__, names.__doc__)
    vars(module).update({name: number for number, name in enumerate(names.__annotations__)})
    return cast(T, module)
