"""What a picture shows: a box for each cell, or for many together, and the lines between the boxes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

from psystem.language.evaluation.known_instances import Sketch
from psystem.language.notation.printer import format_terms
from psystem.model.cell_tree import CellTree
from psystem.model.configuration import Cell, Configuration
from psystem.model.model import Model
from psystem.model.terms import Head, Multiset, Term, in_order
from psystem.text.wording import counted
from psystem.view.export.label_graph import (
    MOST_SEPARATE,
    OUTSIDE,
    LabelGraph,
    LabelNode,
    communication_edges,
    many,
)
from psystem.view.page.cargo import brief

MOST_BOXES = 24
MOST_LEVELS = 8
MOST_OBJECTS = 12
"""A box with more distinct objects counts those that share a shape together."""


class Box(NamedTuple):
    label: LabelNode
    ids: Sequence[int]
    objects: list[str]
    remark: str = ""
    state: Term | None = None
    parent: int = 0
    """The number of the box that it lies in."""
    is_exact: bool = True
    """False if it stands for cells that differ. What lies in those is only counted."""
    rules: Sequence[str] = ()


def boxes_of(configuration: Configuration, model: Model | None) -> list[Box]:
    """The environment's comes first, whether or not it is worth drawing, and each before those inside it."""
    endless = [f"{format_terms((item,))}^∞" for item in model.unlimited.written] if model else []
    boxes = [Box(OUTSIDE, [0], _written(configuration.environment) + endless)]
    by_id, states = {cell.id: cell for cell in configuration.cells}, configuration.states

    def own_kind(cell: int) -> Hashable:
        return by_id[cell].label, states.get(cell), frozenset(by_id[cell].objects.items())

    tree, levels = CellTree(by_id, configuration.parents, own_kind), [0]
    for number, box in enumerate(boxes):  # which grows
        if not box.is_exact:
            continue
        inner, room = tree.children.get(box.ids[0], []), MOST_BOXES + 1 - len(boxes)
        if inner and (room < 1 or levels[number] == MOST_LEVELS):
            boxes[number] = _with_hidden(box, len(tree.inside(box.ids[:1])))
            continue
        families: dict[Head, list[Cell]] = defaultdict(list)
        for cell in inner:
            families[by_id[cell].label.head].append(by_id[cell])
        found = [box for cells in families.values() for box in _family_boxes(cells, tree, states)]
        if len(found) > room:
            rest = [cell for box in found[room - 1 :] for cell in box.ids]
            remark = counted(len(rest), "cell")
            found[room - 1 :] = [Box(LabelNode("others"), rest, ["…"], remark, is_exact=False)]
        for each in found:
            hidden = 0 if each.is_exact else len(tree.inside(each.ids))
            boxes.append(_with_hidden(each, hidden)._replace(parent=number))
            levels.append(levels[number] + 1)
    return boxes


def _with_hidden(box: Box, cells: int) -> Box:
    remark = "; ".join(filter(None, [box.remark, f"{counted(cells, 'cell')} inside"]))
    return box._replace(remark=remark) if cells else box


def _family_boxes(cells: list[Cell], tree: CellTree, states: Mapping[int, Term]) -> Iterator[Box]:
    """Equal cells share a box. So do all those whose labels have one shape, if there are many kinds."""
    alike: dict[int, list[Cell]] = defaultdict(list)
    for cell in cells:
        alike[tree.kind(cell.id)].append(cell)
        if len(alike) > MOST_SEPARATE:
            yield _summed_box(cells)
            return
    bearers = Counter(cell.label for cell in cells)
    shared = frozenset.intersection(*(frozenset(same[0].objects.items()) for same in alike.values()))
    for same in alike.values():
        (first, label, objects), ids = same[0], [cell.id for cell in same]
        remark = f"{len(ids):,} cells, each" if ids[1:] else f"id {first}" * (bearers[label] > 1)
        # What tells the cells apart comes first, since the rest may not fit.
        written = _written(dict(objects.items() - shared)) + _written(dict(shared))
        yield Box(LabelNode(*label), ids, written, remark, states.get(first))


def _summed_box(cells: list[Cell]) -> Box:
    totals: Counter[Head] = Counter()
    for cell in cells:
        for term, count in cell.objects.items():
            totals[term.head] += count
    objects = [_by_shape(head, count) for head, count in sorted(totals.items())]
    remark = f"{len(cells):,} cells, in all"
    return Box(many(cells[0].label.head), [cell.id for cell in cells], objects, remark, is_exact=False)


def _written(objects: Multiset) -> list[str]:
    by_head: dict[Head, Multiset] = defaultdict(dict)
    for term, count in objects.items():
        by_head[term.head][term] = count
    words = []
    for head, terms in sorted(by_head.items()):
        if len(objects) > MOST_OBJECTS and len(terms) > 2:
            words.append(_by_shape(head, sum(terms.values())))
        else:
            words += [brief(term, count) for term, count in in_order(terms)]
    return words


def _by_shape(head: Head, count: int) -> str:
    return f"{many(head)}^{count}".removesuffix("^1")


def bearers_among(boxes: list[Box]) -> Callable[[Term | LabelNode], list[int]]:
    """Gives the numbers of the boxes that stand for a label."""
    by_head: dict[Head, list[int]] = defaultdict(list)
    for number, box in enumerate(boxes):
        by_head[box.label.head].append(number)

    @cache
    def bearers(label: Term | LabelNode) -> list[int]:
        return [number for number in by_head[label.head] if boxes[number].label.fits(Sketch(*label))]

    return bearers


def lines_of(
    boxes: list[Box], configuration: Configuration, model: Model | None
) -> dict[tuple[int, int], str]:
    """Pairs of boxes, with their channels' states. If none is declared, the pairs that a rule may join."""
    bearers = bearers_among(boxes)
    channels: list[tuple[Term | LabelNode, Term | LabelNode, Term | None]] = list(configuration.channels)
    if model and model.channels is None:
        cells = tuple(cell._replace(objects={}) for cell in configuration.cells)
        graph = LabelGraph(replace(model, initial=Configuration(cells, {})))
        channels = [(*ends, None) for ends, _, _ in communication_edges(graph)]
    states: dict[tuple[int, int], set[Term | None]] = defaultdict(set)
    for source, target, state in channels:
        for one, other in product(bearers(source), bearers(target)):
            # Two cells that share a membrane need no line between them.
            if one != other and not 0 < min(one, other) == boxes[max(one, other)].parent:
                states[min(one, other), max(one, other)].add(state)
    return {
        pair: " | ".join(sorted(brief(state) for state in found if state)) for pair, found in states.items()
    }
