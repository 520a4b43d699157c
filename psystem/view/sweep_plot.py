"""A sweep's counts against its sizes, measured beside claimed: one panel for each count."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil, log, sqrt
from pathlib import Path
from textwrap import fill
from typing import Any

from psystem.analysis.series import Series, count_names, split_into_series
from psystem.analysis.sweep import Trial
from psystem.errors import PSystemError
from psystem.files import replacing
from psystem.view.terminal.sweep import format_setting

SIGNATURE = "Drawn by psystem sweep"
MOST_PANELS = 36
MOST_IN_LEGEND = 10
TITLE_WIDTH, AXIS_CHARACTERS = 40, 32
LOGARITHMIC_FROM = 8
"""An axis is logarithmic when its greatest value is this many times its least."""
SETTINGS: Any = {"text.parse_math": False, "svg.hashsalt": "sweep", "font.size": 9}

Line = list[tuple[float, Trial]]


def plot_sweep(trials: Sequence[Trial], title: str, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    every = [series for series in split_into_series(trials) if series.size]
    if not every:
        raise PSystemError("there is nothing to plot", hint="A plot needs halted runs at two sizes or more.")
    size = str(every[0].size)
    lines = _lines([series for series in every if size in series.variables], size)
    names = count_names([trial for series in every for trial in series.trials])[:MOST_PANELS]
    across = ceil(sqrt(len(names)))
    down = ceil(len(names) / across)
    with rc_context(SETTINGS):
        figure = Figure(figsize=(max(3.1 * across, 6), 2.4 * down + 0.9), layout="constrained")
        for place, name in enumerate(names, 1):
            axes = figure.add_subplot(down, across, place, xlabel=size)
            _draw(axes, name, list(lines.values()))
            axes.set_title(f"{name}\n{fill(_settled_formula(name, every), TITLE_WIDTH)}", fontsize=9)
        keys = [
            Line2D([], [], color=f"C{index}", marker="o", markersize=4, label=label or "measured")
            for index, label in enumerate(list(lines)[:MOST_IN_LEGEND])
        ]
        keys.append(
            Line2D([], [], color="gray", linestyle="--", marker="s", fillstyle="none", label="claimed")
        )
        figure.legend(
            handles=keys, loc="outside lower center", ncols=min(len(keys), across + 2), frameon=False
        )
        figure.suptitle(title)
        undated = {"Date": None} if path.suffix.lower() == ".svg" else {}
        with replacing(path) as draft:
            figure.savefig(draft, dpi=130, metadata={"Creator": SIGNATURE, **undated})


def _settled_formula(name: str, every: Sequence[Series]) -> str:
    """The exact formula that all the series share, if the runs leave no doubt of it; or nothing."""
    fits = [series.fits.get(name) for series in every]
    texts = {
        ", where ".join([fit.text, *fit.conditions]) if fit and fit.exact and not fit.rivals else ""
        for fit in fits
    }
    return texts.pop() if len(texts) == 1 and not any(series.narrow for series in every) else ""


def _lines(every: Sequence[Series], size: str) -> dict[str, Line]:
    """The runs that differ only in size and seed."""
    lines = defaultdict(list)
    for series in every:
        for run, trial in enumerate(series.trials):
            others = {name: f"{series.variables[name][run]:g}" for name in series.sizes if name != size}
            lines[format_setting({**series.options, **others})].append((series.variables[size][run], trial))
    return {label: sorted(line, key=lambda point: point[0]) for label, line in lines.items()}


def _draw(axes: Any, name: str, lines: Sequence[Line]) -> None:
    from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator

    heights: list[float] = []
    for index, line in enumerate(lines):
        measured = [(x, trial.counts.get(name, 0)) for x, trial in line]
        claimed = [(x, trial.claimed[name]) for x, trial in line if name in trial.claimed]
        heights += [y for _, y in measured + claimed]
        colour = f"C{index}"
        axes.plot(*zip(*measured, strict=True), "o", color=colour, markersize=4)
        axes.plot(*zip(*dict(sorted(measured)).items(), strict=True), color=colour)  # through the worst case
        if claimed:
            points = zip(*dict(sorted(claimed)).items(), strict=True)
            axes.plot(*points, "s--", color=colour, fillstyle="none", markersize=8, linewidth=1, alpha=0.7)
    sizes = sorted({x for line in lines for x, _ in line})
    if _spans_much(sizes):
        axes.set_xscale("log")
    axes.set_xticks(ticks := _ticks(sizes), [f"{x:g}" for x in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    if _spans_much(heights):
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter("")
        if max(heights) < 200 * min(heights):
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        axes.set_ylim(min(0, *heights), 1.12 * max(1, *heights))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)


def _ticks(sizes: Sequence[float]) -> list[float]:
    """Those of the sorted sizes whose labels have room on the axis."""
    places = list(map(log, sizes)) if _spans_much(sizes) else sizes
    room = (places[-1] - places[0]) * (1 + len(f"{sizes[-1]:g}")) / AXIS_CHARACTERS
    kept: dict[float, float] = {}
    for place, size in zip(places, sizes, strict=True):
        if not kept or place - next(reversed(kept)) >= room:
            kept[place] = size
    return list(kept.values())


def _spans_much(values: Sequence[float]) -> bool:
    return 0 < LOGARITHMIC_FROM * min(values) <= max(values)
