"""What the kernel asks of Python while it runs: memory, plans, and threads."""

import ctypes
import mmap
import os
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from psystem.engine.compiler.catalogue import Catalogue
from psystem.engine.compiler.writer import word_of
from psystem.engine.cores import CoreWatch
from psystem.engine.helpers import Helpers
from psystem.engine.kernel import entries
from psystem.engine.kernel.codes import Request
from psystem.engine.kernel.layout import Engine, Lane
from psystem.engine.native.arrays import LentBuffer, WordArray
from psystem.engine.native.library import library
from psystem.engine.native.pointers import Words
from psystem.limits import MEMORY_SHARE, available_memory

CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)
SMALLEST_CHUNK, LARGEST_CHUNK, HUGE_PAGE = 1 << 17, 1 << 26, 1 << 21  # bytes
SURELY_AVAILABLE = 1 << 24
PRIVATE = {"flags": mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS} if hasattr(mmap, "MAP_PRIVATE") else {}

yield_core = getattr(os, "sched_yield", partial(time.sleep, 0))


class Chunks:
    """The memory of one run, within its limit. It goes back to the system with this object."""

    def __init__(self, limit: int | None) -> None:
        self._limit, self._mappings, self.size = limit, dict[int, mmap.mmap](), 0
        self.is_for_reading = False
        """Copies on their way to Python do not count towards the limit."""

    def limit_for(self, wanted: float) -> int:
        """Finding the default takes longer than a small run does, so it waits until that much is wanted."""
        if self._limit is None and wanted > SURELY_AVAILABLE:
            self._limit = self.size + int(available_memory() * MEMORY_SHARE)
        return self._limit or SURELY_AVAILABLE

    def map(self, least: int) -> int:
        """The address of a chunk whose first word is its size, or 0. They grow as the run does."""
        size = max(least, min(max(self.size // 2, SMALLEST_CHUNK), LARGEST_CHUNK))
        size += -size % (HUGE_PAGE if size >= HUGE_PAGE else mmap.PAGESIZE)
        room = size if self.is_for_reading else self.limit_for(self.size + size) - self.size
        size = min(size, room - room % mmap.PAGESIZE)
        if size < least:
            return 0
        try:
            mapping = mmap.mmap(-1, size, **PRIVATE)
        except (OSError, OverflowError):
            return 0
        if size >= HUGE_PAGE:
            with suppress(AttributeError, OSError):  # only Linux has huge pages
                mapping.madvise(mmap.MADV_HUGEPAGE)
        address = ctypes.addressof(ctypes.c_char.from_buffer(mapping))
        self._mappings[address], self.size = mapping, self.size + size
        Words(address)[0] = size
        return address

    def unmap(self, address: int) -> None:
        self.size -= len(self._mappings.pop(address))

    def save(self) -> dict[int, mmap.mmap]:
        """The present chunks, which then stay mapped for `restore`."""
        return dict(self._mappings)

    def restore(self, mappings: dict[int, mmap.mmap]) -> None:
        self._mappings, self.size = dict(mappings), sum(map(len, mappings.values()))


class Host:
    def __init__(self, engine: Engine, catalogue: Catalogue, chunks: Chunks) -> None:
        self.error: BaseException | None = None
        """What a request ended with."""
        self._catalogue, self.chunks = catalogue, chunks
        self.cores, self.helpers = CoreWatch(engine.lane_count), Helpers(engine)
        answer = weakref.WeakMethod(self._answer)  # so that a run is freed as soon as it is dropped
        self._callback = CALLBACK(lambda *words: answer()(*words))  # type: ignore[misc]
        engine.host = ctypes.cast(self._callback, ctypes.c_void_p).value or 0

    def _answer(self, request: int, lane: int, argument: int) -> int:
        try:
            match request:
                case Request.MAP:
                    return self.chunks.map(argument)
                case Request.UNMAP:
                    self.chunks.unmap(argument)
                case Request.WRITE_PLAN:
                    with self._catalogue.lock:
                        self._catalogue.intern_vector = lambda vector: store_vectors(
                            Lane(lane), [vector], True
                        )[0]
                        self._catalogue.write(argument)
                case Request.COMPILE_PLAN:
                    with self._catalogue.lock:
                        self._catalogue.compile(argument)
                case Request.REWRITE_PLANS:
                    with self._catalogue.lock:
                        self._catalogue.forget_trusting_plans()
                case Request.WAKE_THREADS:
                    self.helpers.wake(argument)
                case Request.COUNT_CORES:
                    return self.cores.threads(argument / 1e9)
                case Request.YIELD:
                    yield_core()
                    return time.monotonic_ns()
        except BaseException as error:  # it cannot pass through the kernel
            self.error = error
            return -1
        return 0


def store_vectors(lane: Lane, vectors: Sequence[tuple[float, ...]], are_constants: bool) -> list[int]:
    """Gives their words."""
    starts, words = [], list[int]()
    for vector in vectors:
        starts.append(len(words))
        words += [len(vector), *map(word_of, vector)]
    staged = WordArray(words)
    lent = LentBuffer(staged.start.address, len(words))
    if library().call(entries.load_vectors, lane, lent.buffer, are_constants) is None:
        raise MemoryError
    return [staged.words[start] for start in starts]
