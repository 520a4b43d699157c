"""The threads that help the leading one with large steps."""

import threading
from contextlib import suppress
from queue import SimpleQueue

from psystem.engine.kernel import entries
from psystem.engine.kernel.layout import Engine
from psystem.engine.native.library import library


class Helpers:
    """An idle one sleeps, and does not end: starting a thread holds up a step for half a millisecond."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._threads: list[tuple[threading.Thread, SimpleQueue[bool]]] = []

    def _help(self, number: int, calls: SimpleQueue[bool]) -> None:
        while calls.get():
            library().call(entries.help_out, self._engine, number)

    def wake(self, count: int) -> None:
        with suppress(RuntimeError):  # the system has no thread to spare, and the others do its share
            for number in range(len(self._threads) + 1, count + 1):
                calls = SimpleQueue[bool]()
                thread = threading.Thread(target=self._help, args=(number, calls), daemon=True)
                thread.start()
                self._threads.append((thread, calls))
        for _, calls in self._threads[:count]:
            if calls.empty():
                calls.put(True)

    def dismiss(self) -> None:
        self._engine.dismissed.value = 1
        for _, calls in self._threads:
            calls.put(False)
        while self._threads:
            self._threads.pop()[0].join()
        self._engine.dismissed.value = 0
