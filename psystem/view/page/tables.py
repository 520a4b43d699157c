"""A census as the columns that assets/run.js reads."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from psystem.engine.records import NO_CELL, Sort, decode_rows
from psystem.model.configuration import ENVIRONMENT_ID
from psystem.model.terms import ENVIRONMENT, Term
from psystem.trace.tables import run_starts
from psystem.view.page.activity import Census
from psystem.view.page.layout import lay_out
from psystem.view.page.ledger import Ledger, Rows
from psystem.view.page.packing import Packer
from psystem.view.page.roster import shape

MAX_EDGES = 1_500
PLACES = 10_000  # parts of the picture's half width


def _filled(book: dict[Any, Ledger]) -> Iterator[tuple[Any, Rows]]:
    for key in sorted(book):
        if book[key].words and len((rows := book[key].net()).counts):
            yield key, rows


def term_tables(census: Census, packer: Packer) -> Iterator[dict[str, Any]]:
    """Each distinct term of an owner stands once, and has `lengths` rows of stop and change in count."""
    for book, apart in ((census.terms, True), (census.totals, False)):
        for sort, (keys, counts) in _filled(book):
            stop = 1 + (sort.arity if apart else 0)
            starts = run_starts(keys.T[:stop])
            yield {
                "role": sort.role,
                "name": sort.name if apart else shape(sort),
                "owners": packer.integers(keys[starts, 0]),
                "fields": packer.fields(keys[starts, 1:stop]),
                "lengths": packer.integers(np.diff(starts, append=len(keys))),
                "stops": packer.integers(keys[:, stop]),
                "counts": packer.counts(counts),
            }


def application_tables(census: Census, packer: Packer) -> Iterator[dict[str, Any]]:
    for book in (census.instances, census.traffic):
        for rule, (keys, counts) in _filled(book):
            stops, homes, others = map(packer.integers, keys.T[:3])
            yield {
                "rule": rule,
                "stops": stops,
                "homes": homes,
                "others": others,
                "fields": packer.fields(keys[:, 3:]),
                "counts": packer.counts(counts),
            }


def graph(census: Census, packer: Packer, with_environment: bool) -> dict[str, Any]:
    """The nodes with their places, and the pairs that ever communicate."""
    roster = census.roster
    edges = _communication(census)
    families = {cell: int(roster.family[cell]) for cell in roster.shown.tolist()}
    families |= {group.node: group.node for group in roster.groups()}
    nodes = np.array(sorted(families))
    mothers = np.where(nodes > 0, roster.nodes(roster.mother[np.maximum(nodes, 0)]), NO_CELL)

    declared = Counter(_declared(census))
    holds_objects = any(
        (keys[:, 0] == ENVIRONMENT_ID).any()
        for sort, ledger in census.terms.items()
        if sort.role == "object"
        for keys, _ in ledger.batches
    )
    joined = any(ENVIRONMENT_ID in pair for pair in (*edges, *declared))
    if not (with_environment or holds_objects or joined or len(families) == 1):
        mothers, nodes = mothers[nodes != ENVIRONMENT_ID], nodes[nodes != ENVIRONMENT_ID]
    descent = {
        node: mother
        for node, mother in zip(nodes.tolist(), mothers.tolist(), strict=True)
        if 0 < mother < node
    }
    places = lay_out({node: families[node] for node in nodes.tolist()}, descent, edges + declared)
    x, y = np.round(np.array([places[node] for node in nodes.tolist()]).T * PLACES)
    ends = np.array(list(edges) if len(edges) <= MAX_EDGES else [], np.int64).reshape(-1, 2).T
    return {
        "nodes": {
            "ids": packer.integers(nodes),
            "x": packer.integers(x),
            "y": packer.integers(y),
            "families": packer.integers([families[node] for node in nodes.tolist()]),
            "mothers": packer.integers(mothers),
        },
        "edges": {
            "from": packer.integers(ends[0]),
            "to": packer.integers(ends[1]),
            "tooMany": len(edges) > MAX_EDGES,
        },
    }


def _communication(census: Census) -> Counter[tuple[int, int]]:
    """For each two nodes, about how often anything passes between them."""
    pairs = Ledger()
    for book in (census.instances, census.traffic):
        for rule, ledger in book.items():
            if census.timeline.trace.rules[rule].kind in ("symport", "antiport"):
                for keys, _ in ledger.batches:
                    pairs.add(Rows(np.sort(keys[:, 1:3]), np.ones(len(keys), np.int64)).net())
    if not pairs.words:
        return Counter()
    keys, counts = pairs.net()
    return Counter(dict(zip(map(tuple, keys.tolist()), counts.tolist(), strict=True)))


def _declared(census: Census) -> Iterator[tuple[int, int]]:
    """For each channel, the first cells that ever bear its two labels."""
    trace = census.timeline.trace
    bearers = {ENVIRONMENT: int(census.roster.nodes(np.array(ENVIRONMENT_ID)))}
    labels: dict[Sort, Ledger] = {sort: rows for sort, rows in census.terms.items() if sort.role == "label"}
    for sort, (keys, _) in _filled(labels if census.channels else {}):
        for owner, fields in zip(keys[:, 0].tolist(), decode_rows(keys[:, 1:-2], trace.vectors), strict=True):
            bearers.setdefault(Term(sort.name, fields), owner)
    for source, target in trace.channels[: census.channels]:
        if source in bearers and target in bearers:
            yield bearers[source], bearers[target]
