"""Memory that Python owns and the kernel reads."""

import ctypes
from array import array
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from psystem.engine.native.pointers import POINTERS, WORD_BYTES, Buffer, Record, Words

R = TypeVar("R", bound=Record)
CODES = {"Half": "i", "float": "d"}
ALIGNMENT = 64


class RecordArray(Generic[R]):
    """Zeroed records, side by side."""

    def __init__(self, record: type[R], count: int) -> None:
        self._record, self._size = record, record.WORDS * WORD_BYTES
        self._memory = ctypes.create_string_buffer(count * self._size + ALIGNMENT)
        self._skipped = -ctypes.addressof(self._memory) % ALIGNMENT
        start = ctypes.addressof(self._memory) + self._skipped
        self.addresses = range(start, start + count * self._size, self._size)

    def __getitem__(self, number: int) -> R:
        return self._record(self.addresses.start + number * self._size)

    @property
    def memory(self) -> memoryview:
        return memoryview(self._memory).cast("B")

    def number_at(self, address: int) -> int:
        return (address - self.addresses.start) // self._size

    def _column(self, name: str) -> Any:
        """The name may go into a record that lies inline, as `fresh.count` does."""
        record, offset = self._record, 0
        for part in name.split("."):
            field = record.FIELDS[part]
            record, offset = POINTERS.get(field.type, record), offset + field.offset
        records: Any = self.memory[self._skipped : self._skipped + len(self.addresses) * self._size]
        items = records.cast(CODES.get(field.type, "q"))
        return items[offset // items.itemsize :: self._size // items.itemsize]

    def set(self, **columns: Iterable[float]) -> None:
        """Each field gets a value for every record."""
        for name, values in columns.items() if self.addresses else ():
            column = self._column(name)
            column[:] = array(column.format, values)

    def get(self, name: str) -> list[int]:
        return self._column(name).tolist() if self.addresses else []


class WordArray:
    def __init__(self, words: Iterable[int]) -> None:
        self.words = array("q", words)
        self.start = Words(self.words.buffer_info()[0])


class LentBuffer:
    """An array of words that someone else owns, as a Buffer for the kernel."""

    def __init__(self, address: int, length: int) -> None:
        self._record = RecordArray(Buffer, 1)
        self.buffer = self._record[0]
        self.buffer.start, self.buffer.end = Words(address), Words(address) + length
