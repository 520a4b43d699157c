"""The start of the heap as it is being written: records, registers and instructions."""

import struct
from typing import NamedTuple

from psystem.engine.instructions import Op
from psystem.engine.layout import Top
from psystem.engine.records import VECTOR_TAG, Vectors
from psystem.errors import Span
from psystem.model.terms import Value

DATA_CHUNK = 256


class Site(NamedTuple):
    """What an error at an instruction should say."""

    rule: int
    span: Span | None
    registers: tuple[tuple[str, int], ...]
    """The names that have values there."""
    home_known: bool


class Image:
    def __init__(self, vectors: Vectors) -> None:
        self.words = [0] * Top.LENGTH
        self.vectors = {vector: number for number, vector in enumerate(vectors)}
        self.sites: dict[int, Site] = {}
        self._registers: dict[int, int] = {}
        self._data = self._data_end = 0

    @property
    def here(self) -> int:
        return len(self.words)

    def emit(self, *words: int) -> int:
        """Add an instruction, and give its address."""
        address = len(self.words)
        self.words += words
        return address

    def reserve(self, length: int = 1) -> int:
        """Zeroed words, out of the way of the instructions being written."""
        if self._data + length > self._data_end:
            self._data = self.here + 2
            self._data_end = self._data + max(length, DATA_CHUNK)
            self.words += [Op.JUMP, self._data_end] + [0] * (self._data_end - self._data)
        self._data += length
        return self._data - length

    def table(self, words: list[int]) -> int:
        address = self.reserve(len(words))
        self.words[address : address + len(words)] = words
        return address

    def holding(self, word: int) -> int:
        """A register that always holds this word."""
        if word not in self._registers:
            self._registers[word] = self.table([word])
        return self._registers[word]

    def word(self, value: Value) -> int:
        if isinstance(value, tuple):
            return VECTOR_TAG + self.vectors.setdefault(value, len(self.vectors))
        return struct.unpack("q", struct.pack("d", value + 0.0))[0]

    def constant(self, value: Value) -> int:
        return self.holding(self.word(value))
