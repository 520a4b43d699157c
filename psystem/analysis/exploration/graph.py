"""The computation graph in NetworkX."""

from collections.abc import Sequence

import networkx as nx

from psystem.analysis.exploration.configuration_sets import Bundle
from psystem.analysis.exploration.search import Node
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.model import Model
from psystem.model.terms import format_multiset
from psystem.text.display import printable


def computation_graph(model: Model, nodes: Sequence[Node]) -> nx.DiGraph:
    graph = nx.DiGraph(name=printable(model.name))
    for number, node in enumerate(nodes):
        graph.add_node(
            number,
            configuration=one_line(model, node.bundle),
            step=node.step,
            halting=node.halting,
            finished=node.finished,
            bundle=bool(node.bundle.loose),
            error=printable(node.error or ""),
        )
    for number, node in enumerate(nodes):
        for target, counts in node.successors.items():
            names = (name + (f" × {count}" if count > 1 else "") for name, count in counts)
            graph.add_edge(number, target, rules=printable(", ".join(names)))
    return graph


def one_line(model: Model, bundle: Bundle) -> str:
    """`[a b]1 [c]2`, as papers write cells; `|` parts the alternatives of a loose cell."""
    cells = {cell: (contents,) for cell, contents in bundle.tissue.cells.items()} | bundle.loose
    parts = [
        "|".join(f"[{format_multiset(one.objects)}]{one.label}" for one in alternatives)
        for cell, alternatives in sorted(cells.items())
        if cell != ENVIRONMENT_ID or alternatives[0].objects
    ]
    channels = zip(model.initial.channels, bundle.tissue.states, strict=True)
    parts += [f"({ends.source}, {state}, {ends.target})" for ends, state in channels if state is not None]
    return " ".join(parts)
