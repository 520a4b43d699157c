"""Save a plot, over no file but an earlier plot of ours."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from psystem.cli.outputs import PICTURES, check_output, holds_something, would_replace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGNATURE = "Drawn by the kstdpc command"


def check_plot(path: Path | None, force: bool, inputs: Iterable[object]) -> None:
    check_output(path, PICTURES, inputs)
    if path and not force and holds_something(path) and SIGNATURE.encode() not in path.read_bytes():
        raise would_replace(path)


def save_plot(figure: Figure, path: Path) -> None:
    figure.savefig(path, metadata={"Creator": SIGNATURE})
