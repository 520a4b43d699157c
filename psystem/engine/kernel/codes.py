"""The enumerations and special words that the kernel and its compiler share."""

from psystem.engine.native.pointers import numbered
from psystem.engine.records import VECTOR_TAG

UNLIMITED = 2**63 - 1  # the count of an object that the environment has without end

# A value is a float64's bits, or else a NaN that holds one of these tags.
DRAFT_TAG = VECTOR_TAG + (1 << 48)  # a computed vector that no object holds yet, plus its address
POISON_TAG = VECTOR_TAG + (2 << 48)  # a failed expression, plus 256 * site + Fault
EMPTY = -1  # a sum, min or max that has had no item yet
TRUE = 0x3FF0 << 48

OUT_OF_PLAY = -1  # in Instance.times: it does not apply, and its anchor is not revisited
KEYED_FIELDS = 62  # a mask has a bit for each of these; later fields are compared, but not hashed
LARGEST_TAME = 2.0**31


@numbered
class Mode:
    MAXIMAL: int
    FLAT: int
    MINIMAL: int
    SEQUENTIAL: int
    ASYNCHRONOUS: int


@numbered
class CellChange:
    NONE: int
    CREATE: int
    RELABEL: int
    DISSOLVE: int
    DIVIDE: int
    SEPARATE: int


@numbered
class Need:
    """What an instance needs of a cell besides objects, as numbers of bits."""

    UNSPLIT: int  # no other application splits it
    ALONE: int  # it splits, so no other application may use it
    UNCHANGED: int  # no other application splits, dissolves or relabels it
    HOME: int  # under `minimal`, an idle home is what lets an instance be added


@numbered
class Revisit:
    """Whether an anchor that had an instance is matched again in the next step, though no row is fresh."""

    NEVER: int
    UNLESS_SPENT: int  # an instance that has lost one of its rows only comes back with a fresh one
    ALWAYS: int  # some terms anchor no match


@numbered
class Heed:
    """Why it matters that rows of some kind come or go, as numbers of bits."""

    AWAITED: int  # some anchor is parked
    COUNTED: int  # some rule reads their number


@numbered
class Event:
    DEPARTURE: int
    ARRIVAL: int
    RESTAMP: int


@numbered
class Way:
    """How a sampling plan is run."""

    MEASURE: int  # bound the number of its instances
    DRAW: int  # try one candidate
    LIST: int
    PROBE: int  # list up to the first


@numbered
class Scope:
    """Which instances are open in one part of a lottery."""

    ALL: int
    NO_SPLITS: int
    SPLITS: int
    IDLE_HOMES: int
    ONE: int


@numbered
class Standing:
    """Whether weak priority lets an entrant apply during an interval."""

    OPEN: int
    CLOSED: int
    OPENING: int


@numbered
class Request:
    """What the kernel asks of Python."""

    MAP: int
    UNMAP: int
    WRITE_PLAN: int
    COMPILE_PLAN: int
    REWRITE_PLANS: int
    WAKE_THREADS: int
    COUNT_CORES: int
    YIELD: int


@numbered
class Stop:
    NO: int
    AFTER_STEP: int
    NOW: int


@numbered
class Fault:
    NONE: int
    ZERO_DIVISION: int
    NOT_A_NUMBER: int
    TOO_LARGE: int
    BAD_LOGARITHM: int
    BAD_INDEX: int
    NEEDS_NUMBER: int
    NEEDS_VECTORS: int
    EMPTY_RANGE: int
    NO_VALUE: int
    BAD_RANGE: int
    LONG_RANGE: int
    BAD_COUNT: int
    BAD_WEIGHT: int
    AMBIGUOUS_SLOT: int
    UNBOUNDED: int
    NO_CHANNEL: int
    REFUSED: int
    NO_HEIR: int
    SEVERAL_HEIRS: int
    HEIR_SPLITS: int
    HEIR_CYCLE: int
    OVERFLOW: int
    TOO_MANY_CELLS: int
    TOO_MUCH_WORK: int
    OUT_OF_MEMORY: int
    ABANDONED: int
    IN_PYTHON: int
