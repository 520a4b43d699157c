"""All the plans of one run. Each is written when the kernel first needs it, and compiled once it is hot."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from psystem.engine.compiler.effects import Effects
from psystem.engine.compiler.encoding import Encoding
from psystem.engine.compiler.goals import Goal, KindKey, Use
from psystem.engine.compiler.inhibitors import write_waking
from psystem.engine.compiler.kinds import Kinds
from psystem.engine.compiler.listing import Listing
from psystem.engine.compiler.pairing import Pair
from psystem.engine.compiler.patterns import Patterns
from psystem.engine.compiler.plan import Constant, Plan
from psystem.engine.compiler.sampling import Sampling, write_key
from psystem.engine.compiler.search import Step
from psystem.engine.compiler.shape import Shape
from psystem.engine.compiler.tokens import Tokens
from psystem.engine.kernel import layout
from psystem.engine.kernel.codes import KEYED_FIELDS
from psystem.engine.native.arrays import RecordArray, WordArray
from psystem.engine.native.library import library
from psystem.engine.native.pointers import Words
from psystem.errors import Span
from psystem.language.notation.printer import format_terms

if TYPE_CHECKING:
    from concurrent.futures import Future

FUSES = (100_000, 10_000_000)
"""Instructions that a plan is interpreted for before its machine code is looked for, and before it is made.

Each is about what the step that it leads to costs.
"""
SOONER_IN_BACKGROUND = 4
"""With a thread to spare, the run does not wait for the compiler."""
LONGEST_TO_COMPILE = 25_000  # words


@dataclass
class Entry:
    shape: Shape
    write: Callable[[], Plan]
    records: RecordArray[layout.Plan] = field(default_factory=lambda: RecordArray(layout.Plan, 1))
    encoding: Encoding | None = None
    words: WordArray | None = None
    fuses_burnt: int = 0


class Catalogue:
    def __init__(self, engine: layout.Engine, kinds: Kinds, shapes: list[Shape]) -> None:
        self.engine, self.kinds, self.tokens = engine, kinds, Tokens(shapes)
        self.spans: list[Span | None] = [None]
        """By site."""
        self.intern_vector: Callable[[tuple[float, ...]], int]
        """Set by whoever asks for a plan."""
        self.entries: list[Entry] = []
        self._plans: dict[Hashable, Constant] = {}
        self._sources: dict[Hashable, RecordArray[layout.Source]] = {}
        self._trusting: set[Shape] = set()
        """The shapes whose plans count on some field being tame."""
        self._tied_to_run: set[Shape] = set()
        """Those whose plans hold a vector of this run, or know of a field that it has made wild."""
        self.lock = threading.RLock()
        self._compiling: list[Future[None]] = []

    def _plan(self, shape: Shape, key: tuple[Any, ...], write: Callable[[str], Plan]) -> Constant:
        if (shape, *key) not in self._plans:
            entry = Entry(shape, lambda: write(self._title(shape, *key)))
            entry.records[0].number = len(self.entries)
            self.entries.append(entry)
            self._plans[shape, *key] = Constant(
                layout.Plan, entry.records[0].address, f"the plan to {key[0]}"
            )
        return self._plans[shape, *key]

    @staticmethod
    def _title(shape: Shape, job: str, goal: Any = None, *_: Any) -> str:
        anchor = f" from {goal.kind[1]}" if isinstance(goal, Goal) else ""
        if isinstance(goal, Goal) and goal.use is not Use.LABEL and not shape.is_shared:
            anchor = f" from {format_terms((goal.term,))}"
        return f'{job} "{shape.rule.name}"{anchor}'

    def listing(self, shape: Shape, anchor: Goal, preferred: Step | None = None) -> Constant:
        key = "match", anchor, preferred
        return self._plan(shape, key, lambda title: Listing(self, shape, title, anchor, preferred).write())

    def sampling(self, shape: Shape, anchor: Goal, preferred: Step | None) -> Constant:
        key = "sample", anchor, preferred
        return self._plan(shape, key, lambda title: Sampling(self, shape, title, anchor, preferred).write())

    def pair(self, shape: Shape) -> Constant:
        return self._plan(
            shape, ("pair",), lambda title: Pair(self, shape, title, shape.goals[0], None).write()
        )

    def effects(self, shape: Shape) -> Constant:
        return self._plan(shape, ("apply",), lambda title: Effects(self, shape, title).write())

    def waking(self, shape: Shape, goal: Goal) -> Constant:
        return self._plan(
            shape, ("wake", goal), lambda title: write_waking(Patterns(self, shape, title), goal)
        )

    def source(self, shape: Shape, key: tuple[Any, ...] | None, **values: int) -> Constant:
        """Plans that want the same of a pool share it."""
        if key:
            plan = self._plan(
                shape, ("key", key), lambda title: write_key(Patterns(self, shape, title), *key)
            )
            values["key_plan"] = plan.word
        records = self._sources.setdefault(tuple(values.items()), RecordArray(layout.Source, 1))
        for name, value in values.items():
            setattr(records[0], name, int(value))
        return Constant(layout.Source, records[0].address, "source")

    def note_awaited(self, shape: Shape, goal: Goal, positions: tuple[int, ...]) -> None:
        if positions not in shape.awaited[goal]:
            shape.awaited[goal].append(positions)
            self._forget(self.entries[layout.Plan(self.waking(shape, goal).word).number])

    def store_vector(self, shape: Shape, vector: tuple[float, ...]) -> int:
        self._tied_to_run.add(shape)
        return self.intern_vector(vector)

    def is_tame(self, shape: Shape, kind: KindKey, position: int) -> bool:
        self._trusting.add(shape)
        kinds = {member.kinds[shape.places[kind]] for member in shape.members}
        is_tame = position < KEYED_FIELDS and not any(
            self.kinds[key].wild[0] >> position & 1 for key in kinds
        )
        if not is_tame:
            self._tied_to_run.add(shape)
        return is_tame

    def forget_trusting_plans(self) -> None:
        """Some field is no longer tame."""
        self._forget_shapes(self._trusting)

    def forget_last_run(self) -> None:
        self._forget_shapes(self._tied_to_run)

    def _forget_shapes(self, shapes: set[Shape]) -> None:
        for entry in self.entries if shapes else ():
            if entry.shape in shapes:
                self._forget(entry)
        shapes.clear()

    @staticmethod
    def _forget(entry: Entry) -> None:
        entry.encoding, entry.records[0].machine_code, entry.records[0].code = None, 0, Words(0)

    def write(self, number: int) -> None:
        entry = self.entries[number]
        record = entry.records[0]
        if not record.code:
            entry.encoding, entry.fuses_burnt = Encoding(entry.write()), 0
            entry.words = WordArray(entry.encoding.words)
            record.registers, record.fuse = entry.encoding.plan.registers + 1, FUSES[0]
            record.code = entry.words.start + entry.encoding.start

    def compile(self, number: int) -> None:
        """Called each time that the plan's fuse burns out."""
        entry, in_background = self.entries[number], self.engine.lane_count > 1
        record, encoding = entry.records[0], entry.encoding
        if not encoding or len(encoding.words) > LONGEST_TO_COMPILE or entry.fuses_burnt == len(FUSES):
            return
        entry.fuses_burnt += 1
        is_hot = entry.fuses_burnt == len(FUSES)
        if not is_hot:
            record.fuse = FUSES[1] // (SOONER_IN_BACKGROUND if in_background else 1)
        self._compiling = [job for job in self._compiling if not job.done()]
        if in_background and (is_hot or self._compiling):  # even loading would wait for LLVM's one lock
            self._compiling.append(library().compiler.submit(self._install, entry, encoding, is_hot))
        else:
            self._install(entry, encoding, is_hot)

    def _install(self, entry: Entry, encoding: Encoding, or_compile: bool) -> None:
        address = library().plan_address(encoding.llvm_text, or_compile)
        with self.lock:
            if entry.encoding is encoding:
                entry.records[0].machine_code = address

    def stop_compiling(self) -> None:
        """Drop the plans that wait for the compiler. The one in hand is still cached."""
        for job in self._compiling:
            job.cancel()
        self._compiling.clear()
