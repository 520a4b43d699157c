"""The computation graph in NetworkX."""

import networkx as nx

from psystem.analysis.exploration.counterexample import count_rules
from psystem.analysis.exploration.search import Search
from psystem.garbage import collector_paused
from psystem.reference.instance import format_application
from psystem.text.display import printable


@collector_paused()
def computation_graph(search: Search) -> nx.DiGraph:
    model = search.stepper.model
    graph = nx.DiGraph(name=printable(model.name))
    for number, node in enumerate(search.nodes):
        graph.add_node(
            number,
            configuration=node.bundle.one_line(model),
            step=node.step,
            halting=node.halting,
            finished=node.finished,
            bundle=bool(node.bundle.loose),
            error=printable(node.error or ""),
            **({"error_chance": node.error_chance} if node.error and node.weighed else {}),
        )
    for number, node in enumerate(search.nodes):
        tissue = node.bundle.tissue
        for target, move in search.moves_to(number).items():
            names = (
                name + (f" × {count}" if count > 1 else "")
                for name, count in count_rules(move.chosen).items()
            )
            lines = (
                printable(format_application(tissue, instance, count)) for instance, count in move.chosen
            )
            graph.add_edge(
                number,
                target,
                rules=printable(", ".join(names)),
                applications="\n".join(lines),
                **({"chance": node.successors[target]} if node.weighed else {}),
            )
    return graph
