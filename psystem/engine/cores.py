"""How many threads a run should use just now. More than there are free cores is slower than one."""

import time

WINDOW = 0.08
"""Seconds between verdicts. Windows counts a thread's time in ticks of 0.016."""
MOST_LOST = 0.25
SHORTEST_REST, LONGEST_REST = 0.1, 2.0


class CoreWatch:
    """Halves the threads when the leading one loses time, and tries more again after a rest that grows."""

    def __init__(self, threads: int) -> None:
        self._most = self._threads = threads
        self._rest, self._rest_ends = SHORTEST_REST, 0.0
        self.start_window()

    def start_window(self) -> None:
        """In the leading thread."""
        self._began, self._worked, self._waited = time.monotonic(), time.thread_time(), 0.0

    def threads(self, waited: float) -> int:
        """`waited` is how long the leader has stood waiting for stalled threads, since it last asked."""
        now = time.monotonic()
        span, self._waited = now - self._began, self._waited + waited
        if span < WINDOW:
            return self._threads
        lost = span - (time.thread_time() - self._worked) + self._waited
        if self._threads > 1 and lost > MOST_LOST * span:
            self._threads, self._rest_ends = self._threads // 2, now + self._rest
            self._rest = min(3 * self._rest, LONGEST_REST)
        elif self._threads == self._most:
            self._rest = SHORTEST_REST
        elif now >= self._rest_ends:
            self._threads = min(2 * self._threads, self._most)
        self.start_window()
        return self._threads
