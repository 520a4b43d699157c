"""Put the fault that stopped the kernel into words."""

from psystem.engine.compiler.image import Site
from psystem.engine.compiler.program import Program
from psystem.engine.layout import DRAFT_TAG, Cell, Fault, Rule, Top
from psystem.engine.loading import WORD_BYTES, memory_error
from psystem.engine.reading import read_vectors
from psystem.engine.records import VECTOR_TAG, Words, decode_rows
from psystem.errors import LimitError, RunError
from psystem.model.terms import MAX_COUNT, Term, format_value
from psystem.text.wording import shortened

VECTOR_HINT = "Vectors have only +, -, ==, != and dot with a vector of the same length, norm, and p[1]."
PROBLEMS: dict[int, tuple[str, str | None]] = {
    Fault.ZERO_DIVISION: ("divides by zero", None),
    Fault.NOT_A_NUMBER: ("computes something that is not a number", None),
    Fault.TOO_LARGE: (
        "computes a number that is too large",
        "Numbers go up to about 1.8e308; the limit is fixed.",
    ),
    Fault.BAD_LOGARITHM: ("takes the logarithm of a number that is not above 0", None),
    Fault.BAD_INDEX: (
        "uses an index that has no value",
        "Indices are whole numbers, and a vector's start at 1.",
    ),
    Fault.NEEDS_NUMBER: ("has a vector where it needs a number", VECTOR_HINT),
    Fault.NEEDS_VECTORS: ("needs two vectors of one length", VECTOR_HINT),
    Fault.EMPTY_RANGE: ("takes the min or max of an empty range", None),
    Fault.NO_VALUE: ("uses a variable that has no value", "The terms that would bind it have a count of 0."),
    Fault.BAD_RANGE: ("has a range whose ends are not whole numbers", None),
    Fault.LONG_RANGE: ("would go through too long a range", "Raise the limit with --max-expansion."),
    Fault.BAD_COUNT: ("computes a count that is not a whole number from 0 to 2^53", None),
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


def _values(heap: Words, words: list[int]) -> tuple:
    row = heap[words].reshape(1, -1)
    return decode_rows(row, read_vectors(heap, 0) if (row >= VECTOR_TAG).any() else ())[0]


def _place(heap: Words, program: Program, cell: int) -> str:
    step = f"in step {heap[Top.STEP] + 1}"
    if cell == Top.WORLD:
        return step
    if cell == program.kinds.environment:
        return f"{step}, in the environment"
    sort = program.kinds.sorts[int(heap[cell + Cell.LABEL])]
    label = Term(sort.name, _values(heap, list(range(cell + Cell.FIELDS, cell + Cell.FIELDS + sort.arity))))
    return f"{step}, in cell {label}"


def describe_fault(heap: Words, program: Program) -> Exception:
    fault, at, cell = (int(heap[field]) for field in (Top.FAULT, Top.FAULT_SITE, Top.FAULT_CELL))
    step = heap[Top.STEP] + 1
    if fault == Fault.NONE:
        return IndexError("the kernel failed a bounds check")
    if fault == Fault.ABANDONED:
        return RunError(f"Step {step} was interrupted part of the way, so this run cannot go on.")
    if fault == Fault.OUT_OF_MEMORY:
        return memory_error(len(heap) * WORD_BYTES, f"Step {step} needs more")
    if fault == Fault.TOO_MANY_CELLS:
        return LimitError(
            f"Step {step} would bring the cells to {at:,}, past the limit of {heap[Top.MAX_CELLS]:,}.",
            hint="If the division is meant to go on so far, raise the limit with --max-cells.",
        )
    if fault == Fault.OVERFLOW:
        return LimitError(
            f"The count of {program.kinds.sorts[at].name} overflows {_place(heap, program, cell)}.",
            hint=f"Counts are exact up to {MAX_COUNT:,}. "
            "No option lifts that; --max-steps stops the run before it.",
        )
    records = [rule.record for rule in program.rules]
    site = program.image.sites.get(at) or Site(records.index(at), None, (), False)
    rule = program.model.rules[site.rule]
    place = _place(heap, program, int(heap[records[site.rule] + Rule.HOME]) if site.home_known else cell)
    shown = {name: register for name, register in site.registers if name.isidentifier() and name[0] != "_"}
    shown = {name: register for name, register in shown.items() if heap[register] < DRAFT_TAG}
    values = zip(shown, _values(heap, list(shown.values())), strict=True)
    if shown:
        place += ", with " + ", ".join(f"{name} = {shortened(format_value(value))}" for name, value in values)
    if rule.error is not None and fault in (Fault.REFUSED, Fault.UNBOUNDED):
        return RunError(rule.error, hint=f'(Rule "{rule.name}" applied {place}.)')
    problem, hint = PROBLEMS[fault]
    error = LimitError if fault == Fault.LONG_RANGE else RunError
    return error(f'rule "{rule.name}" {problem} {place}', site.span or rule.span, hint)
