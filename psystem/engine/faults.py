"""Put the fault that stopped the kernel into words."""

import struct

from psystem.engine.compiler.program import Program
from psystem.engine.kernel.codes import POISON_TAG, Fault
from psystem.engine.kernel.layout import Cell, Engine, Lane
from psystem.engine.kernel.tissue.places import fields_of
from psystem.engine.native.library import library
from psystem.engine.native.pointers import Words
from psystem.engine.reading import vector_of
from psystem.engine.records import VECTOR_TAG
from psystem.errors import LimitError, RunError
from psystem.model.terms import LARGEST_NUMBER_HINT, MAX_COUNT, VECTOR_HINT, Term, Value, format_value
from psystem.text.wording import shortened

PROBLEMS: dict[int, tuple[str, str | None]] = {
    Fault.ZERO_DIVISION: ("divides by zero", None),
    Fault.NOT_A_NUMBER: ("computes something that is not a number", None),
    Fault.TOO_LARGE: ("computes a number that is too large", LARGEST_NUMBER_HINT),
    Fault.BAD_LOGARITHM: ("takes the logarithm of a number that is not above 0", None),
    Fault.BAD_INDEX: (
        "uses an index that has no value",
        "Indices are whole numbers, and a vector's start at 1.",
    ),
    Fault.NEEDS_NUMBER: ("has a vector where it needs a number", VECTOR_HINT),
    Fault.NEEDS_VECTORS: ("needs two vectors of one length", VECTOR_HINT),
    Fault.EMPTY_RANGE: ("takes the min, the max or the vector of an empty range", None),
    Fault.NO_VALUE: ("uses a variable that has no value", "The terms that would bind it have a count of 0."),
    Fault.BAD_RANGE: ("has a range whose ends are not whole numbers", None),
    Fault.LONG_RANGE: ("would go through too long a range", "Raise the limit with --max-expansion."),
    Fault.BAD_COUNT: ("computes a count that is not a whole number from 0 to 2^53", None),
    Fault.BAD_WEIGHT: ("has a weight that is not a finite number above 0", None),
    Fault.AMBIGUOUS_SLOT: ("finds several different objects for one slot of an `each`", None),
    Fault.UNBOUNDED: ("could apply without end", "This instance takes no object that has a count."),
    Fault.NO_CHANNEL: (
        "communicates where there is no channel that it may use",
        "Declare the channel under `channels`; if it has a state, give the rule `state: s -> t`.",
    ),
    Fault.NO_HEIR: ("dissolves its cell, but no cell has the label in `into`", None),
    Fault.SEVERAL_HEIRS: ("dissolves its cell, but several cells have the label in `into`", None),
    Fault.HEIR_SPLITS: ("dissolves its cell into one that splits in the same step", None),
    Fault.HEIR_CYCLE: ("dissolves its cell into a cycle of cells that all dissolve", None),
}


def memory_error(limit: int, need: str = "The configuration needs more") -> LimitError:
    return LimitError(
        f"{need} than the {limit / 1e9:.3g} GB of memory that this run may take.",
        hint="Use a smaller input, or raise --max-memory (by default 80% of what is available).",
    )


def _value(word: int) -> Value:
    return vector_of(word) if word >= VECTOR_TAG else struct.unpack("d", struct.pack("q", word))[0]


def _term(name: str, fields: Words, arity: int) -> Term:
    return Term(name, tuple(_value(fields[position]) for position in range(arity)))


def _place(engine: Engine, program: Program, cell: Cell) -> str:
    step = f"in step {engine.step + 1}"
    if cell == engine.world or not cell.label:
        return step
    if cell == engine.environment:
        return f"{step}, in the environment"
    _, name, arity = program.kinds.key_at(cell.label.address)
    return f"{step}, in cell {_term(name, cell.fields, arity)}"


def _circumstances(engine: Engine, program: Program, lane: Lane) -> str:
    """The instance that was being applied, or else the object from which the rule was being matched."""
    if not lane.instance:
        role, name, arity = (
            program.kinds.key_at(lane.bag.kind.address) if lane.row and lane.bag else ("", "", 0)
        )
        place = _place(engine, program, lane.cell)
        if role != "object":
            return place
        fields = Words(library().call(fields_of, lane, lane.bag, lane.row) or 0)
        return f"{place}, for {shortened(str(_term(name, fields, arity)))}"
    shape = program.shape_of[lane.rule.number]
    words = {name: lane.instance.variables[position] for position, name in enumerate(shape.named)}
    values = [
        f"{name} = {shortened(format_value(_value(word)))}"
        for name, word in words.items()
        if name[0] != "_" and word < POISON_TAG
    ]
    return _place(engine, program, lane.instance.home) + (", with " + ", ".join(values) if values else "")


def _rule_fault(engine: Engine, program: Program, lane: Lane) -> Exception:
    rule, place = program.model.rules[lane.rule.number], _circumstances(engine, program, lane)
    if rule.error is not None and lane.fault in (Fault.REFUSED, Fault.UNBOUNDED):
        return RunError(rule.error, hint=f'(Rule "{rule.name}" applied {place}.)')
    problem, hint = PROBLEMS[lane.fault]
    error = LimitError if lane.fault == Fault.LONG_RANGE else RunError
    return error(
        f'rule "{rule.name}" {problem} {place}', program.catalogue.spans[lane.fault_detail] or rule.span, hint
    )


def describe_fault(engine: Engine, program: Program, memory: int) -> Exception:
    """Lanes that stopped because another had failed say ABANDONED."""
    lanes = [engine.lanes + number for number in range(engine.open_lanes)]
    lane = min(lanes, key=lambda lane: (lane.fault == Fault.NONE, lane.fault == Fault.ABANDONED))
    step, detail = engine.step + 1, lane.fault_detail
    match lane.fault:
        case Fault.NONE:
            return IndexError("the kernel failed one of its own bounds checks")
        case Fault.ABANDONED:
            return RunError(f"Step {step} was interrupted part of the way, so this run cannot go on.")
        case Fault.OUT_OF_MEMORY | Fault.IN_PYTHON:  # any other error in Python is raised as it is
            return (
                memory_error(memory, f"Step {step} needs more") if engine.is_loaded else memory_error(memory)
            )
        case Fault.TOO_MANY_CELLS:
            return LimitError(
                f"Step {step} would bring the cells to {detail:,}, past the limit of {engine.max_cells:,}.",
                hint="If the division is meant to go on so far, raise the limit with --max-cells.",
            )
        case Fault.TOO_MUCH_WORK:
            rule = program.model.rules[lane.rule.number]
            return LimitError(
                f'Step {step} passed the limit of {detail:,} on its work, in rule "{rule.name}".',
                rule.span,
                "A guard that rejects most combinations of many objects is the usual cause. "
                "Let the terms share a variable instead, or raise the limit with --max-work.",
            )
        case Fault.OVERFLOW:
            _, name, _ = program.kinds.keys[detail]
            return LimitError(
                f"The count of {name} overflows {_place(engine, program, lane.cell)}.",
                hint=f"Counts are exact up to {MAX_COUNT:,}. "
                "No option lifts that; --max-steps stops the run before it.",
            )
    return _rule_fault(engine, program, lane)
