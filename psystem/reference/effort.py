"""A bound on effort that does not depend on the machine's speed."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

WATCH_EVERY = 100_000


class BudgetSpent(Exception):
    """Raised by Meter.spend, and caught by whoever set the limit."""


class Meter:
    """Counts work in units of about two microseconds, and calls `watch` now and then."""

    def __init__(self) -> None:
        self.spent = 0
        self.watch: Callable[[], None] | None = None
        self.limit = math.inf
        self._next_watch = WATCH_EVERY

    def allow(self, units: float) -> None:
        """That much more from now on, whatever was allowed before."""
        self.limit = self.spent + units

    @contextmanager
    def at_most(self, units: int) -> Iterator[None]:
        """For one part of the work, within what is allowed for all."""
        limit, self.limit = self.limit, min(self.limit, self.spent + units)
        try:
            yield
        finally:
            self.limit = limit

    @contextmanager
    def unlimited(self) -> Iterator[None]:
        """For work that must not be broken off. It still counts as spent."""
        limit, self.limit = self.limit, math.inf
        try:
            yield
        finally:
            self.limit = limit

    def spend(self, units: int = 1) -> None:
        self.spent += units
        if self.spent > self.limit:
            raise BudgetSpent
        if self.spent > self._next_watch and self.watch:
            self._next_watch = self.spent + WATCH_EVERY
            self.watch()
