"""Run a plan. Python writes it when it is first needed, and compiles it once it has run long enough."""

from psystem.engine.kernel.codes import UNLIMITED, Request
from psystem.engine.kernel.layout import Lane, Plan
from psystem.engine.kernel.support.buffers import extend, length_of
from psystem.engine.kernel.support.faults import ask_host
from psystem.engine.native.machine import attempt, compiled, inlined, likely, unwind
from psystem.engine.native.pointers import Words


@compiled
def interpret_code(lane: Lane, code: Words, registers: Words) -> int:
    """`native/assembly.py` generates the body, from the list of operations."""
    raise NotImplementedError


@compiled
def _interpret(lane: Lane, plan: Plan) -> None:
    if not plan.code:
        ask_host(lane, Request.WRITE_PLAN, plan.number)
    if plan.registers > length_of(lane.registers):
        extend(lane, lane.registers, plan.registers)
    instructions = interpret_code(lane, plan.code, lane.registers.start)
    plan.fuse -= instructions
    if plan.fuse < 0:
        plan.fuse = UNLIMITED
        lane.engine.compilations += 1
        ask_host(lane, Request.COMPILE_PLAN, plan.number)


@inlined
def run_plan(lane: Lane, plan: Plan) -> None:
    if not likely(plan.machine_code != 0):
        _interpret(lane, plan)
    elif not likely(attempt(plan.machine_code, lane, plan.code)):
        unwind()
