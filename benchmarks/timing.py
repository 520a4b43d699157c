"""Time whole processes."""

import os
import platform
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from psystem.engine.native.library import processor
from psystem.text.display import markdown_row, markdown_table

SCRIPTS = Path(sys.executable).parent
LONG_ENOUGH = 10.0  # seconds, from which a job is not repeated


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Failed(Exception):
    """A command ran out of time, or ended with an error."""


def _once(command: Sequence[str | Path], timeout: float, folder: Path | None) -> Timing:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=err, cwd=folder)
        alarm = threading.Timer(timeout, process.kill)
        alarm.start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        alarm.cancel()
        out.seek(0)
        err.seek(0)
        if seconds >= timeout:
            raise Failed(f"not finished in {timeout:.0f} s")
        if process.returncode:
            raise Failed(f"{shlex.join(map(str, command))} failed: {err.read()[-300:]}")
        return Timing(seconds, usage.ru_maxrss * 1024 / 1e6, out.read())


def measure(
    commands: Sequence[Sequence[str | Path]],
    repeats: int = 3,
    timeout: float = 600,
    folder: Path | None = None,
) -> Timing:
    """The median of the commands' total wall time, with their peak memory and the last one's output."""
    runs: list[Timing] = []
    while len(runs) < repeats and not (runs and runs[0].seconds > LONG_ENOUGH):
        parts = [_once(command, timeout, folder) for command in commands]
        runs.append(
            Timing(
                sum(part.seconds for part in parts), max(part.megabytes for part in parts), parts[-1].output
            )
        )
    return sorted(runs)[len(runs) // 2]


def hardware() -> str:
    memory = psutil.virtual_memory().total / 1e9
    software = f"{platform.system()}, Python {platform.python_version()}"
    return f"{os.cpu_count()} cores ({processor()[0]}), {memory:.0f} GB, {software}"


def print_row(*cells: object) -> None:
    print(markdown_row(cells), flush=True)


def print_header(*names: str) -> None:
    print(markdown_table(names), flush=True)
