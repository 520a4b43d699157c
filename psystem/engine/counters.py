"""The kernel's cost counters, as plain numbers."""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from psystem.engine.compiler.program import Program
from psystem.engine.kernel.codes import UNLIMITED
from psystem.engine.kernel.layout import Counts, Engine, Lane, Tally, Total
from psystem.engine.native.pointers import WORD_BYTES


class RuleCount(NamedTuple):
    steps: int
    applications: int
    reads: int
    writes: int
    max_reads: int
    max_writes: int


class Counters(NamedTuple):
    rules: list[RuleCount]
    phases: dict[str, tuple[int, int]]
    """Steps, and charged depth. They are in order of their first steps."""
    depth: int
    peak_cells: int
    peak_objects: int

    def after(self, earlier: dict[str, Any]) -> "Counters":
        """These counts, following on from earlier ones that were saved as JSON."""
        rules = [
            RuleCount(
                *(a + b for a, b in zip(now[:4], before[:4], strict=True)), *map(max, now[4:], before[4:])
            )
            for now, before in zip(self.rules, earlier["rules"], strict=True)
        ]
        phases = {name: (0, 0) for name, (steps, _) in earlier["phases"].items() if steps}
        for name, (steps, depth) in self.phases.items():
            phases[name] = steps + earlier["phases"][name][0], depth + earlier["phases"][name][1]
        peaks = max(self.peak_cells, earlier["peak_cells"]), max(self.peak_objects, earlier["peak_objects"])
        return Counters(rules, phases, self.depth + earlier["depth"], *peaks)


def _whole(total: Total) -> int:
    return total.low % 2**64 + (total.high << 64)


def _tallies(lane: Lane, rules: int) -> list[list[int]]:
    words = (ctypes.c_uint64 * (rules * Tally.WORDS)).from_address(lane.tallies.address)
    return np.frombuffer(memoryview(words), np.uint64).reshape(rules, Tally.WORDS)[:, : Counts.WORDS].tolist()


def read_counters(engine: Engine, program: Program) -> Counters:
    count, rules = len(program.model.rules), []
    lanes = [_tallies(engine.lanes + number, count) for number in range(engine.open_lanes if count else 0)]
    places = [Counts.FIELDS[name].offset // WORD_BYTES for name in RuleCount._fields[1:]]
    for number, steps in enumerate(program.rules.get("steps")):
        if not steps:
            rules.append(RuleCount(0, 0, 0, 0, 0, 0))
            continue
        (reads, _), (writes, _) = program.shape_of[number].sizes
        tallies = [lane[number] for lane in lanes]
        applications, more_reads, more_writes = (
            sum([tally[place] + (tally[place + 1] << 64) for tally in tallies]) for place in places[:3]
        )
        most_reads, most_writes = (max([tally[place] for tally in tallies]) for place in places[3:])
        rules.append(
            RuleCount(
                steps,
                applications,
                applications * reads + more_reads,
                applications * writes + more_writes,
                reads + most_reads,
                writes + most_writes,
            )
        )
    named = [(name, phase) for name, phase in program.phases.items() if name]
    named.sort(key=lambda pair: pair[1].first_step or UNLIMITED)
    phases = {name: (phase.steps, phase.depth) for name, phase in named}
    return Counters(rules, phases, engine.all_phases.depth, engine.peak_cells, _whole(engine.peak_objects))
