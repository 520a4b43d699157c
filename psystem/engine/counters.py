"""The kernel's cost counters, as plain numbers."""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from psystem.engine.compiler.program import Program
from psystem.engine.kernel.codes import UNLIMITED
from psystem.engine.kernel.layout import Counts, Engine, Tally, Total
from psystem.engine.native.pointers import WORD_BYTES
from psystem.garbage import collector_paused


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


def _counts(engine: Engine, rules: int) -> list[list[int]]:
    """For each of RuleCount's fields but the first, a list by rule of what the kernel has counted."""
    lanes = [engine.lanes + number for number in range(engine.open_lanes)]
    words = [
        memoryview((ctypes.c_uint64 * (rules * Tally.WORDS)).from_address(lane.tallies.address))
        for lane in lanes
    ]
    tallies = np.stack([np.frombuffer(one, np.uint64).reshape(rules, Tally.WORDS) for one in words])
    columns = []
    for name, field in Counts.FIELDS.items():
        low = tallies[:, :, field.offset // WORD_BYTES]
        if name.startswith("max"):
            columns.append(low.max(axis=0).tolist())
        else:  # as Python's integers, which do not overflow
            high = tallies[:, :, field.offset // WORD_BYTES + 1]
            columns.append((low.astype(object) + (high.astype(object) << 64)).sum(axis=0).tolist())
    return columns


@collector_paused()
def read_counters(engine: Engine, program: Program) -> Counters:
    counted = zip(
        program.shape_of, program.rules.get("steps"), *_counts(engine, len(program.shape_of)), strict=True
    )
    rules = []
    for shape, steps, applications, more_reads, more_writes, most_reads, most_writes in counted:
        (reads, _), (writes, _) = shape.sizes if steps else ((0, ()), (0, ()))
        totals = applications * reads + more_reads, applications * writes + more_writes
        rules.append(RuleCount(steps, applications, *totals, reads + most_reads, writes + most_writes))
    named = [(name, phase) for name, phase in program.phases.items() if name]
    named.sort(key=lambda pair: pair[1].first_step or UNLIMITED)
    phases = {name: (phase.steps, phase.depth) for name, phase in named}
    return Counters(rules, phases, engine.all_phases.depth, engine.peak_cells, _whole(engine.peak_objects))
