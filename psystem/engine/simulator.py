"""One computation of a model on the compiled kernel."""

import hashlib
import threading
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from typing import Any

from psystem.engine.compiler.program import Program
from psystem.engine.counters import Counters, read_counters
from psystem.engine.faults import describe_fault
from psystem.engine.instructions import Command
from psystem.engine.layout import UNLIMITED, Stop, Top
from psystem.engine.loading import load_heap, memory_error
from psystem.engine.native import kernel
from psystem.engine.reading import drain_journals, read_tables, read_vectors
from psystem.engine.records import Journal, Snapshot
from psystem.errors import RunError
from psystem.garbage import collector_paused
from psystem.limits import Limits, available_memory
from psystem.model.model import Model

OBJECT_BYTES = 48  # a row of two fields, and its share of a bag's spare room
MEMORY_SHARE = 0.8
TICK = 0.1  # seconds between reports of progress
TICKS_PER_JOURNAL = 5
PATIENCE = 0.5  # seconds for the step under way to end after Ctrl-C


class Simulator:
    """One seed gives one computation, however it is cut into advances, and whether or not it is recorded."""

    @collector_paused()
    def __init__(
        self,
        model: Model,
        seed: int = 0,
        *,
        start: Snapshot | None = None,
        record: bool = False,
        limits: Limits = Limits(),
        tally: dict[str, Any] | None = None,
    ) -> None:
        memory = limits.memory or int(available_memory() * MEMORY_SHARE)
        if (model.peak_objects or 0) * OBJECT_BYTES > memory:
            raise memory_error(
                memory, f"This input is too large: the model's {model.peak_objects:,.0f} objects need more"
            )
        self.model, self.record = model, record
        self._enter = kernel()
        start = start or Snapshot.of(model.initial)
        self._channels, self._earlier = start.channels, tally
        self._program = Program(model, start)
        self._heap = load_heap(self._program, start, memory)
        self._heap[Top.MAX_CELLS] = min(limits.cells, UNLIMITED)
        self._heap[Top.MAX_RANGE] = min(limits.expansion, UNLIMITED)
        digest = hashlib.blake2b(f"{seed} {start.step}".encode(), digest_size=8).digest()
        self._heap[Top.RANDOM_KEY] = int.from_bytes(digest, "little", signed=True)
        self._vectors: list[tuple[float, ...]] = []
        self._journalled_vectors, self._journalled_step = 0, start.step
        self._error: Exception | None = None
        if not self._enter(self._heap.ctypes.data, Command.LOAD, 0):
            raise describe_fault(self._heap, self._program)
        self.advance(0)

    @property
    def steps(self) -> int:
        return int(self._heap[Top.STEP])

    @property
    def halted(self) -> bool:
        return bool(self._heap[Top.HALTED])

    @property
    def work(self) -> int:
        """How many distinct objects the applications have taken, whatever their counts."""
        return int(self._heap[Top.TAKEN_ROWS])

    def advance(self, steps: int | None, progress: Callable[[int], None] | None = None) -> None:
        """Take up to that many steps, or with None go on to the halt.

        While recording, it returns early once the journal is large or half a second old.
        """
        last_step = UNLIMITED if steps is None else min(self.steps + steps, UNLIMITED)
        try:
            if self._error is None:
                self._heap[Top.RECORDING], self._heap[Top.STOP] = self.record, Stop.NO
                self._run_kernel(last_step, progress)
        finally:
            if not self.record:
                self._journalled_step = self.steps
        # The kernel selects a step ahead. A fault there waits until that step is asked for.
        if self._error is not None and (self.steps < last_step or not self._heap[Top.CONSISTENT]):
            raise self._error

    def _run_kernel(self, last_step: int, progress: Callable[[int], None] | None) -> None:
        """The kernel runs in a thread, so that this one can report progress and hear Ctrl-C."""
        heap, finished = self._heap, threading.Event()

        def work() -> None:
            try:
                if not self._enter(heap.ctypes.data, Command.ADVANCE, last_step):
                    self._error = describe_fault(heap, self._program)
            except Exception as error:
                self._error = error
            finished.set()

        threading.Thread(target=work, daemon=True).start()
        try:
            ticks = 0
            while not finished.wait(TICK):
                ticks += 1
                if self.record and ticks >= TICKS_PER_JOURNAL:
                    heap[Top.STOP] = Stop.AFTER_STEP
                if progress:
                    progress(self.steps)
        except BaseException:
            heap[Top.STOP] = Stop.AFTER_STEP
            if not finished.wait(PATIENCE):
                heap[Top.STOP] = Stop.NOW
                finished.wait()
            raise

    def _known_vectors(self) -> list[tuple[float, ...]]:
        self._vectors += read_vectors(self._heap, len(self._vectors))
        return self._vectors

    def snapshot(self, cells: Iterable[int] | None = None, names: Container[str] | None = None) -> Snapshot:
        """The configuration now; if given, only the cells with these ids and the objects with these names."""
        if not self._heap[Top.CONSISTENT]:
            raise RunError(f"Step {self.steps + 1} failed half-way, so there is no configuration to show.")
        tables = read_tables(self._heap, self._program, cells, names)
        next_cell = int(self._heap[Top.NEXT_CELL])
        return Snapshot(self.steps, tables, list(self._known_vectors()), self._channels, next_cell)

    @cached_property
    def _rule_numbers(self) -> dict[int, int]:
        return {rule.record: number for number, rule in enumerate(self._program.rules)}

    def take_journal(self) -> Journal:
        """The steps recorded since the last call. Take it before advancing without recording."""
        applications, changes = drain_journals(self._heap, self._program, self._rule_numbers)
        vectors = self._known_vectors()[self._journalled_vectors :]
        journal = Journal(self._journalled_step + 1, self.steps, applications, changes, vectors)
        self._journalled_vectors, self._journalled_step = len(self._vectors), self.steps
        return journal

    def counters(self) -> Counters:
        counters = read_counters(self._heap, self._program)
        return counters.after(self._earlier) if self._earlier else counters

    def tally(self) -> dict[str, Any]:
        """The counters for JSON, which a Simulator that starts from here takes back."""
        return self.counters()._asdict()
