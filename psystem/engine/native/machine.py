"""What kernel code is written with: its decorators, and the machine operations that Python lacks.

The decorators only list functions. Numba is not imported until the kernel has to be compiled.
"""

import os
from bisect import bisect
from collections.abc import Callable
from typing import Any, TypeVar

from psystem.engine.native.pointers import Pointer

F = TypeVar("F", bound=Callable[..., Any])

CHECKED = os.environ.get("NUMBA_BOUNDSCHECK", "") not in ("", "0")
"""Whether to build a kernel that looks for its own faults in handling memory."""

FUNCTIONS: dict[Callable[..., Any], bool] = {}
"""Each with whether it is inlined."""
OPERATIONS: list[Callable[..., Any]] = []
"""In order of name, whatever the order of imports: an operation's place is its opcode."""


def symbol_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def compiled(function: F) -> F:
    FUNCTIONS[function] = False
    return function


def inlined(function: F) -> F:
    FUNCTIONS[function] = True
    return function


def operation(function: F) -> F:
    """An instruction for plans. The interpreter calls it, and a compiled plan inlines it."""
    OPERATIONS.insert(bisect(OPERATIONS, symbol_of(function), key=symbol_of), function)
    return inlined(function)


def as_float(word: int) -> float:
    """The same bits."""
    raise NotImplementedError


def as_word(number: float) -> int:
    """The same bits."""
    raise NotImplementedError


def truncated(number: float) -> int:
    """As `int`, but a number that has no such value gives some word, and the same one each time."""
    raise NotImplementedError


def bit_length(word: int) -> int:
    raise NotImplementedError


def bit_count(word: int) -> int:
    raise NotImplementedError


def wrapped_sum(left: int, right: int) -> int:
    """Numba's own + and * must not overflow."""
    raise NotImplementedError


def wrapped_difference(left: int, right: int) -> int:
    raise NotImplementedError


def low_product(left: int, right: int) -> int:
    raise NotImplementedError


def high_product(left: int, right: int) -> int:
    """The upper word of the unsigned product."""
    raise NotImplementedError


def quotient(left: int, right: int) -> int:
    """Unsigned, which is cheaper than Python's //."""
    raise NotImplementedError


def shifted_down(word: int, bits: int) -> int:
    """Unsigned >>."""
    raise NotImplementedError


def unsigned_less(left: int, right: int) -> bool:
    raise NotImplementedError


def likely(condition: bool) -> bool:
    raise NotImplementedError


def atomic_add(word: Pointer, amount: int) -> int:
    """Gives the old value, as the next two do."""
    raise NotImplementedError


def atomic_or(word: Pointer, bits: int) -> int:
    raise NotImplementedError


def atomic_swap(word: Pointer, value: int) -> int:
    raise NotImplementedError


def acquire(word: Pointer) -> int:
    """Read a word, and see all that its writer did before `publish`."""
    raise NotImplementedError


def publish(word: Pointer, value: int) -> None:
    raise NotImplementedError


def relax() -> None:
    """Tell the processor that this loop is waiting."""
    raise NotImplementedError


def copy_block(target: Pointer, source: Pointer, words: int) -> None:
    """They must not overlap."""
    raise NotImplementedError


def zero_block(target: Pointer, words: int) -> None:
    raise NotImplementedError


def prefetch(at: Pointer) -> None:
    """A hint, harmless at any address."""
    raise NotImplementedError


def prefetch_to_write(at: Pointer) -> None:
    """It also takes the line from other cores."""
    raise NotImplementedError


def call_c(function: int, first: int, second: int, third: int) -> int:
    """Call the C function at that address."""
    raise NotImplementedError


def unwind() -> None:
    """Leave every kernel function, as far as the nearest `attempt` or else Python."""
    raise NotImplementedError


def attempt(function: int, first: Pointer, second: Pointer) -> bool:
    """Call the kernel function at that address. False if it unwound."""
    raise NotImplementedError


def address_of(function: Callable[..., Any]) -> int:
    raise NotImplementedError
