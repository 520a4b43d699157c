"""The files that `psystem explore` writes the computation graph to."""

import json
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from psystem.errors import PSystemError
from psystem.text.wording import listing

if TYPE_CHECKING:
    import networkx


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
    for source, target, edge in graph.edges.data():
        lines = textwrap.wrap(edge["rules"], 30) + [f"{edge.get('chance', 1):.3g}"] * (
            edge.get("chance", 1) < 1
        )
        yield f"{source} -> {target} [label={quoted([f' {line} ' for line in lines])}];"
    yield "}\n"
