"""Save a plot with the mark by which a later one knows that it may replace it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from psystem.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGNATURE = "Drawn by the kstdpc command"


def save_plot(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, metadata={"Creator": SIGNATURE})
