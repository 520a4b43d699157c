"""Make a trace into one HTML file that needs no network."""

import html
from collections.abc import Collection
from importlib.resources import files
from string import Template
from typing import NamedTuple

from psystem.errors import LimitError, PSystemError, TraceError
from psystem.limits import Limits, available_memory
from psystem.model.model import Model
from psystem.text.display import printable
from psystem.trace.query import CellChoice, Query
from psystem.trace.reader import Trace
from psystem.trace.stepset import StepSet
from psystem.view.page import captions as words
from psystem.view.page import tables
from psystem.view.page.activity import Census
from psystem.view.page.packing import Packer
from psystem.view.page.points import Points
from psystem.view.page.roster import FIRST_GROUP, Roster
from psystem.view.page.timeline import Timeline

MAX_BYTES = 10_000_000
WORDS_FOR_A_BYTE = 6  # gathered for each byte of the page; this also bounds the browser's memory
BYTES_FOR_A_WORD = 32  # of this process's memory, while a word is sorted and packed
SIGNATURE = b'<meta name="generator" content="psystem view">'
SCRIPTS = ("unpack", "markup", "run", "figure", "arrows", "tissue", "points", "activity", "panels", "main")


class Page(NamedTuple):
    html: bytes
    omissions: list[words.Omission]


def make_page(
    trace: Trace,
    steps: StepSet | None = None,
    chosen: CellChoice = None,
    max_bytes: int = MAX_BYTES,
    limits: Limits = Limits(),
) -> Page:
    """As much detail as fits, for the chosen cells first. Cells are grouped before steps are."""
    try:
        model, omissions = trace.model(limits), []
    except PSystemError as error:  # the steps were recorded, so they can be shown without it
        model, omissions = None, [words.omitted_model(trace, error)]
    finest = Timeline.of(trace, steps or StepSet())
    query = Query(trace, chosen)
    cells = {cell for start, end in finest.runs for cell in query.cells_between(start + 1, end)}
    if chosen and not cells:
        raise TraceError(f"No cell in these steps of {trace.path} has such a label.")
    budget = min(max_bytes * WORDS_FOR_A_BYTE, (limits.memory or available_memory()) // BYTES_FOR_A_WORD)
    for timeline in finest.ever_coarser():
        census = _gather(timeline, cells, budget)
        points = Points.read(model.view if model else (), timeline) if census else None
        while census and points:
            page = _assemble(census, points, model, cells, omissions)
            if len(page.html) <= max_bytes:
                return page
            if not census.shrink(census.words * 0.9 * max_bytes / len(page.html)):
                break
    raise LimitError(
        f"Even a summary of {trace.path} does not fit in a page of {max_bytes / 1e6:g} MB.",
        hint="Raise --max-size, or choose fewer steps with --steps.",
    )


def _gather(timeline: Timeline, cells: Collection[int], budget: int) -> Census | None:
    """None if the groups alone are over the budget."""
    census = Census(timeline, Roster(timeline, cells))
    for journal in timeline.journals():
        census.add(journal)
        if census.words > budget:
            census.shrink(0.75 * budget)
            if census.words > budget:
                return None
    return census


def _assemble(
    census: Census, points: Points, model: Model | None, cells: Collection[int], omitted: list[words.Omission]
) -> Page:
    timeline, roster = census.timeline, census.roster
    trace = timeline.trace
    packer = Packer(trace.vectors)
    omissions = [*omitted, *words.omitted_steps(timeline), *words.omitted_cells(census)]
    omissions += [
        (f"{said} For the objects:", words.command(trace, "show", "--step N")) for said in points.omissions
    ]
    content = {
        **words.about_run(trace, model),
        "omissions": omissions,
        "rules": list(words.about_rules(trace, model)),
        "steps": packer.integers(timeline.steps),
        "stride": timeline.stride,
        "jumps": [stop for stop, step in enumerate(timeline.steps.tolist()) if step in timeline.jumps],
        "isWhole": timeline.runs == [(0, trace.steps)],
        "firstChoice": min(cells, default=None),
        "groups": [
            {"node": node, "name": name, "size": len(members), "isEnvironment": node == FIRST_GROUP}
            for node, name, members in roster.groups()
        ],
        "channels": [(str(source), str(target)) for source, target in trace.channels[: census.channels]],
        "tables": list(tables.term_tables(census, packer)),
        "applications": list(tables.application_tables(census, packer)),
        **tables.graph(census, packer, bool(model and model.unlimited.written)),
        "points": points.pack(packer, timeline, roster),
    }
    page = Template(_asset("page.html")).substitute(
        title=html.escape(printable(trace.name)),
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in SCRIPTS),
        data=packer.text(content),
    )
    return Page(page.encode(errors="replace"), omissions)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
