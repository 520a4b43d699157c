"""What `psystem explore` prints, and the files that it writes the graph to."""

import json
import math
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from psystem.analysis.exploration.explore import Exploration
from psystem.errors import PSystemError
from psystem.language.notation.printer import format_pattern
from psystem.model.overview import MOST_ROWS, overview
from psystem.text.display import Display, Entry
from psystem.text.wording import counted, listing
from psystem.view.terminal.results import format_numbers, result_words
from psystem.view.terminal.steps import format_totals

if TYPE_CHECKING:
    import networkx

MOST_STEPS = 8
MOST_ERRORS = 5
MOST_CONFIGURATIONS = 4


def format_exploration(exploration: Exploration) -> str:
    displays = [Display(_title(exploration), notes=list(_verdicts(exploration)))]
    if exploration.results:
        displays.append(_results(exploration))
    displays += _witnesses(exploration) if exploration.witnesses else _halting(exploration)
    return "\n\n".join(map(repr, displays))


def _title(exploration: Exploration) -> str:
    nodes = exploration.nodes
    sizes = [node.bundle.size() for node in nodes if node.bundle.loose]
    seen = counted(len(nodes) - len(sizes), "configuration")
    if sizes:
        most = f"{max(sizes):,}" if max(sizes) < 10**15 else f"about 10^{math.log10(max(sizes)):.0f}"
        seen += f", and {counted(len(sizes), 'bundle')} of up to {most} each"
    return f"{exploration.model.name}: {seen}"


def _verdicts(exploration: Exploration) -> Iterator[str]:
    depth, nodes = exploration.depth, exploration.nodes
    if exploration.stopped == "budget":
        step = min(node.step for node in nodes if not node.finished) + 1
        spent = "" if len(nodes) == exploration.budget else "the work that goes with "
        budget = counted(exploration.budget, "configuration")
        yield f"Stopped at the budget, {spent}{budget}, with choices in step {step:,} untried."
        yield "Raise --budget, or sample the computations with `psystem run --runs N`."
    elif exploration.complete:
        yield "Every computation ends, and all were followed."
    elif exploration.closed:
        yield f"Every configuration was seen. Step counts are listed up to the depth, {depth:,}."
    else:
        yield f"Stopped at depth {depth:,}: some computations go on. Raise --depth to follow them."
    if cycle := exploration.cycle:
        start, length = nodes[cycle[0]].step, counted(len(cycle), "step")
        yield f"Cycle: a computation can repeat a loop of {length} for ever, from step {start:,}."
    for message, step in sorted(exploration.errors.items(), key=lambda item: item[1])[:MOST_ERRORS]:
        yield f"Error: a computation stops in step {step:,}: {message}"
    if (hidden := len(exploration.errors) - MOST_ERRORS) > 0:
        yield f"Not shown: {counted(hidden, 'more error')}."
    results = len(exploration.results)
    because = {
        "no": f"there are {'' if exploration.closed else 'at least '}{results:,} different outputs",
        "yes": "every computation that halts gives the same output"
        if results
        else "but no computation halts",
        "unknown": "one output so far" if results else "no computation has halted so far",
    }
    yield f"Confluent: {exploration.confluent} ({because[exploration.confluent]})."


def _results(exploration: Exploration) -> Display:
    results = list(exploration.results.items())
    rows: list[list[Entry]] = [
        [format_numbers(exploration.steps_to(nodes)), f"{len(nodes):,}", result_words(result)]
        for result, nodes in results[:MOST_ROWS]
    ]
    hidden = len(results) - len(rows)
    notes = [f"Not shown: {counted(hidden, 'more output')}. --json has them all."] if hidden else []
    return Display("", ["steps", "halting configurations", "output"], rows, notes)


def _witnesses(exploration: Exploration) -> Iterator[Display]:
    """From the step at which the two part."""
    shared = [one == other for one, other in zip(*exploration.witnesses, strict=False)]
    start = shared.index(False) if False in shared else 0
    for number, (steps, result) in enumerate(
        zip(exploration.witnesses, exploration.results, strict=False), 1
    ):
        shown = list(enumerate(steps, 1))[start : start + MOST_STEPS]
        rows: list[list[Entry]] = [[f"step {step}", format_totals(rules, False)] for step, rules in shown]
        if hidden := len(steps) - start - len(shown):
            rows.append(["...", counted(hidden, "more step")])
        before = f", after {counted(start, 'step')} with the same rules" if start else ""
        yield Display(
            f"Witness {number}{before}", (), [*rows, ["halts with", result_words(result)]], indent=" "
        )


def _halting(exploration: Exploration) -> Iterator[Display]:
    """Where the output says nothing, as in a model that names none, the configurations do."""
    if any(objects for result in exploration.results for (_, objects), _ in result):
        return
    halting = list(exploration.halting.items())
    for node, steps in halting[:MOST_CONFIGURATIONS]:
        end = exploration.configuration(node)
        yield overview(end.cells, end.environment, end.channels, f"Halts at step {format_numbers(steps)}")
    if len(halting) > 1:
        hidden = len(halting) - MOST_CONFIGURATIONS
        notes = [f"Not shown: {counted(hidden, 'more halting configuration')}."] if hidden > 0 else []
        output = format_pattern(exploration.model.output)
        yield Display(
            notes=[*notes, f"The output, {output}, is empty in all of them. Name a cell under `output:`."]
        )


def graph_writer(path: Path) -> Callable[["networkx.DiGraph", Path], object]:
    import networkx as nx

    writers: dict[str, Callable[[nx.DiGraph, Path], object]] = {
        ".graphml": nx.write_graphml,
        ".gexf": nx.write_gexf,
        ".gml": nx.write_gml,
        ".json": lambda graph, path: path.write_text(json.dumps(nx.adjacency_data(graph)), encoding="utf-8"),
        ".dot": lambda graph, path: path.write_text("\n".join(_dot_lines(graph)), encoding="utf-8"),
    }
    if path.suffix.lower() not in writers:
        raise PSystemError(
            f"The name of a graph's file must end in {listing(writers, 'or')}, but this is {path}."
        )
    return writers[path.suffix.lower()]


def _dot_lines(graph: "networkx.DiGraph") -> Iterator[str]:
    """NetworkX cannot write DOT without a further package."""
    from psystem.view.export.dot import quoted

    yield 'digraph {\nnode [shape=box, style=rounded, fontname="Helvetica"];'
    yield 'edge [fontname="Helvetica", fontsize=10];'
    for number, node in graph.nodes.items():
        style = ", peripheries=2" * node["halting"] + ', style="rounded,dashed"' * (not node["finished"])
        style += ", color=red" * bool(node["error"])
        yield f"{number} [label={quoted(textwrap.wrap(node['configuration'], 40, max_lines=12))}{style}];"
    for source, target, rules in graph.edges.data("rules"):
        yield f"{source} -> {target} [label={quoted([f' {line} ' for line in textwrap.wrap(rules, 30)])}];"
    yield "}\n"
