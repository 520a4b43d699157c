"""One computation of a model on the compiled kernel."""

import hashlib
import threading
import weakref
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from typing import Any

from psystem.engine.compiler.program import Program
from psystem.engine.counters import Counters, read_counters
from psystem.engine.faults import describe_fault, memory_error
from psystem.engine.host import Chunks, Host
from psystem.engine.kernel import entries
from psystem.engine.kernel.codes import UNLIMITED, Stop
from psystem.engine.kernel.layout import Engine, Lane
from psystem.engine.latch import Latch
from psystem.engine.loading import load
from psystem.engine.native.arrays import RecordArray
from psystem.engine.native.library import library
from psystem.engine.native.pointers import Pointer
from psystem.engine.reading import Reader
from psystem.engine.records import Journal, Snapshot, Vectors
from psystem.engine.synapses import outputs_of, spike_trains
from psystem.errors import RunError
from psystem.garbage import collector_paused
from psystem.limits import DEFAULT_WORK, WORK_FOR_OBJECT, Limits, usable_cores
from psystem.model.model import Model

OBJECT_BYTES = 16  # a row of a matrix
MOST_THREADS = 256
PARALLEL_FROM = 256
"""Fresh rows, or instances, for each thread. Less is quicker on one."""
MOST_TO_LIST = 128
"""Partial matches from one anchor. Beyond that, its instances are sampled."""
TICK = 0.1  # seconds between reports of progress
TICKS_PER_JOURNAL = 5
PATIENCE = 0.5  # seconds for the step under way to end after Ctrl-C


class Core:
    """An engine with all the memory that it points to."""

    def __init__(self, model: Model, start: Snapshot, limits: Limits) -> None:
        most = 1 if model.semantics.mode == "sequential" else MOST_THREADS
        threads = min(limits.threads or usable_cores(), most)
        self._records = RecordArray(Engine, 1), RecordArray(Lane, threads)
        self.engine = engine = self._records[0][0]
        engine.lanes, engine.lane_count, engine.parallel_from = self._records[1][0], threads, PARALLEL_FROM
        engine.most_to_list, engine.usable_lanes = MOST_TO_LIST, threads
        engine.fresh_lanes = engine.owners = engine.districts = engine.mailbox_count = 1
        engine.is_new = engine.is_consistent = 1
        engine.max_cells, engine.max_range = min(limits.cells, UNLIMITED), min(limits.expansion, UNLIMITED)
        engine.max_work = min(limits.work or DEFAULT_WORK, UNLIMITED // 2)
        engine.work_for_row = 0 if limits.work else WORK_FOR_OBJECT
        engine.step, engine.clock, engine.next_cell = start.step, 1, start.next_cell
        self.chunks = Chunks(limits.memory)
        need = (model.peak_objects or 0) * OBJECT_BYTES
        if need > self.chunks.limit_for(need):
            problem = f"This input is too large: the model's {model.peak_objects:,.0f} objects need more"
            raise memory_error(self.chunks.limit_for(need), problem)
        self.program = Program(model, engine, start.tables)
        self.host = Host(engine, self.program.catalogue, self.chunks)
        weakref.finalize(self, self.program.catalogue.stop_compiling)

    def save(self) -> Callable[[], None]:
        """Gives a function that puts every byte back as it is now."""
        program, mappings = self.program, self.chunks.save()
        arrays: list[RecordArray[Any]] = [
            *self._records,
            program.kinds.records,
            program.rules,
            program.phase_records,
        ]
        memories: list[Any] = [*mappings.values(), *(array.memory for array in arrays)]
        saved = [(memory, bytes(memory)) for memory in memories]

        def restore() -> None:
            self.chunks.restore(mappings)
            for memory, content in saved:
                memory[:] = content
            program.catalogue.forget_last_run()

        return restore

    def read(self, entry: Callable[..., Any], *arguments: int | Pointer) -> int:
        self.chunks.is_for_reading = True
        try:
            return self.call(entry, *arguments)
        finally:
            self.chunks.is_for_reading = False

    def call(self, entry: Callable[..., Any], *arguments: int | Pointer) -> int:
        result = library().call(entry, *arguments)
        if result is None:
            self.host.helpers.dismiss()
            if self.host.error is not None and not isinstance(self.host.error, MemoryError):
                raise self.host.error
            raise describe_fault(self.engine, self.program, self.chunks.limit_for(UNLIMITED))
        return result


class Simulator:
    """One seed gives one computation, however it is cut into advances, recorded, or shared among threads."""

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
        restartable: bool = False,
    ) -> None:
        self.model, self.record = model, record
        start = start or Snapshot.of(model.initial)
        self._channels, self._earlier = start.channels, tally
        self._outputs, self._first_step = outputs_of(model), start.step
        self._core = core = Core(model, start, limits)
        self._engine, self._first_vectors = core.engine, start.vectors
        load(core.engine, core.program, start, core.call)
        core.engine.is_loaded = 1
        self._restore = core.save() if restartable else None
        self._begin(seed)

    def _begin(self, seed: int) -> None:
        engine, core = self._engine, self._core
        digest = hashlib.blake2b(f"{seed} {engine.step}".encode(), digest_size=8).digest()
        engine.seed = engine.stream[0] = int.from_bytes(digest, "little", signed=True)
        self._reader = Reader(engine, core.program, core.read, self._first_vectors)
        self._journalled_vectors, self._journalled_step = 0, engine.step
        self._error: BaseException | None = None
        self.advance(0)

    def restart(self, seed: int) -> None:
        """As a new Simulator with that seed, but much sooner. It must have been made `restartable`."""
        assert self._restore
        self._restore()
        self._begin(seed)

    @property
    def steps(self) -> int:
        return self._engine.step

    @property
    def halted(self) -> bool:
        return bool(self._engine.halted)

    @property
    def work(self) -> int:
        """How many distinct objects the applications have taken, whatever their counts."""
        return self._engine.taken_rows

    @property
    def effort(self) -> int:
        """The rows, candidates and values of ranges gone through so far, as `Limits.work` counts them."""
        engine = self._engine
        unspent = sum((engine.lanes + number).fuel for number in range(engine.open_lanes))
        return engine.earlier_work + engine.work.value - unspent

    @property
    def memory(self) -> int:
        """The bytes that the kernel holds now."""
        return self._core.chunks.size

    def advance(self, steps: int | None, progress: Callable[[int], None] | None = None) -> None:
        """Take up to that many steps, or with None go on to the halt.

        While recording, it returns early once the journal is large or half a second old.
        """
        last_step = UNLIMITED if steps is None else min(self.steps + steps, UNLIMITED)
        try:
            if self._error is None:
                self._engine.recording, self._engine.stop.value = self.record, Stop.NO
                self._run_kernel(last_step, progress)
        finally:
            if not self.record:
                self._journalled_step = self.steps
        # The kernel selects a step ahead. A fault there waits until that step is asked for.
        if self._error is not None and (self.steps < last_step or not self._engine.is_consistent):
            raise self._error

    def _run_kernel(self, last_step: int, progress: Callable[[int], None] | None) -> None:
        """The kernel runs in a thread, so that this one can report progress and hear Ctrl-C."""
        engine, finished = self._engine, Latch()
        turn = threading.Lock()  # Ctrl-C may come before the thread has begun, which then must not

        def work() -> None:
            if not turn.acquire(blocking=False):
                return
            try:
                self._core.host.cores.start_window()
                self._core.call(entries.advance, engine, last_step)
                self._core.host.helpers.dismiss()
                if engine.halted and not self._restore:
                    self._core.program.catalogue.stop_compiling()
            except BaseException as error:
                self._error = error
            finished.set()

        try:
            threading.Thread(target=work, daemon=True).start()
            ticks = 0
            while not finished.wait(TICK):
                ticks += 1
                if self.record and ticks >= TICKS_PER_JOURNAL:
                    engine.stop.value = Stop.AFTER_STEP
                if progress:
                    progress(self.steps)
        except BaseException:
            if not turn.acquire(blocking=False):
                self._stop_kernel(finished)
            raise

    def _stop_kernel(self, finished: Latch) -> None:
        """Nothing may be read while it runs, so a further Ctrl-C only hurries it."""
        self._engine.stop.value = Stop.AFTER_STEP
        with suppress(KeyboardInterrupt):
            finished.wait(PATIENCE)
        while not finished.is_set:
            self._engine.stop.value = Stop.NOW
            with suppress(KeyboardInterrupt):
                finished.wait(TICK)

    def number_vectors(self, vectors: Vectors) -> None:
        """Before anything is read: give these vectors the first numbers, as a trace of this run does."""
        self._reader.number_vectors(vectors)

    def snapshot(self, cells: Iterable[int] | None = None, names: Container[str] | None = None) -> Snapshot:
        """The configuration now; if given, only the cells with these ids and the objects with these names."""
        if not self._engine.is_consistent:
            raise RunError(f"Step {self.steps + 1} failed half-way, so there is no configuration to show.")
        tables = self._reader.tables(cells, names)
        return Snapshot(self.steps, tables, self._reader.vectors, self._channels, self._engine.next_cell)

    def take_journal(self) -> Journal:
        """The steps recorded since the last call. Take it before advancing without recording."""
        applications, changes = self._reader.journals()
        vectors = self._reader.vectors[self._journalled_vectors :]
        journal = Journal(self._journalled_step + 1, self.steps, applications, changes, vectors)
        self._journalled_vectors, self._journalled_step = len(self._reader.vectors), self.steps
        return journal

    def spike_trains(self, last: int | None = None) -> dict[str, list[int]]:
        """For each output, what it gave in each step that this Simulator took, or in the last so many."""
        first = self._first_step if last is None else max(self.steps - last, self._first_step)
        return spike_trains(self._engine, self._outputs, first)

    def counters(self) -> Counters:
        counters = read_counters(self._engine, self._core.program)
        return counters.after(self._earlier) if self._earlier else counters

    def tally(self) -> dict[str, Any]:
        """The counters for JSON, which a Simulator that starts from here takes back."""
        return self.counters()._asdict()
