"""The *agenda* of the mode `sequential`: every anchor that may still have an instance, and a bound for each.

The bound is on their weights' sum. Newer rows are anchors of their own, so an anchor's instances only become
fewer.
"""

from psystem.engine.kernel.choose.sampling import copy_draws, is_worth_listing, run_search, start_round
from psystem.engine.kernel.codes import Way
from psystem.engine.kernel.layout import Anchor, Engine, Lane, Search
from psystem.engine.kernel.match.triggers import add_search, match_anchor
from psystem.engine.kernel.match.waiting import row_of
from psystem.engine.kernel.support.buffers import extend, is_empty, length_of, pop, push
from psystem.engine.kernel.support.chance import random_word, uniform
from psystem.engine.kernel.support.memory import copy_words, free
from psystem.engine.kernel.tissue.cells import bag_of
from psystem.engine.native.machine import as_float, as_word, compiled, inlined, zero_block
from psystem.engine.native.pointers import Words


@compiled
def _set_bound(engine: Engine, place: int, bound: float) -> None:
    """The bounds are the leaves of a tree, in which node n holds the sum of nodes 2n and 2n + 1."""
    tree, node = engine.agenda_tree.start, length_of(engine.agenda) + place
    tree[node] = as_word(bound)
    while node > 1:
        node >>= 1
        tree[node] = as_word(as_float(tree[2 * node]) + as_float(tree[2 * node + 1]))


@compiled
def _double_agenda(lane: Lane, engine: Engine) -> None:
    old = length_of(engine.agenda)
    size = max(2 * old, 2)
    zero_block(extend(lane, engine.agenda, size - old), size - old)
    zero_block(extend(lane, engine.agenda_tree, 2 * (size - old)), 2 * (size - old))
    tree = engine.agenda_tree.start
    copy_words(tree + size, tree + old, old)
    for node in range(size - 1, 0, -1):
        tree[node] = as_word(as_float(tree[2 * node]) + as_float(tree[2 * node + 1]))
    for place in range(size - 1, old - 1, -1):
        push(lane, engine.agenda_vacancies, place)


@inlined
def pick_place(engine: Engine, stream: Words) -> int:
    tree, node = engine.agenda_tree.start, 1
    rest = uniform(stream) * as_float(tree[1])
    while node < length_of(engine.agenda):
        node *= 2
        if rest >= as_float(tree[node]) and tree[node + 1]:
            rest -= as_float(tree[node])
            node += 1
    return node - length_of(engine.agenda)


@inlined
def put_on_agenda(lane: Lane, engine: Engine, anchor: Anchor, bound: float) -> None:
    if is_empty(engine.agenda_vacancies):
        _double_agenda(lane, engine)
    place = pop(engine.agenda_vacancies)
    engine.agenda.start[place] = anchor.address
    _set_bound(engine, place, bound)


@inlined
def bound_at(engine: Engine, place: int) -> float:
    return as_float(engine.agenda_tree.start[length_of(engine.agenda) + place])


@inlined
def lower_bound(lane: Lane, engine: Engine, place: int, bound: float) -> None:
    """At 0, the anchor leaves the agenda."""
    if bound != bound_at(engine, place):
        _set_bound(engine, place, bound)
    if bound == 0.0:
        free(lane, Words(engine.agenda.start[place]))
        push(lane, engine.agenda_vacancies, place)


@compiled
def instances_of(lane: Lane, anchor: Anchor) -> Search:
    """Add its instances to the offers, or else give a measured search. That is the last of the lane's."""
    row = row_of(lane, anchor)
    if not row:
        return Search(0)
    bag = bag_of(anchor.cell, anchor.kind)
    plan = match_anchor(lane, anchor.trigger, anchor.cell, bag, row)
    if not plan:
        return Search(0)
    search = add_search(lane, anchor.trigger, plan, bag, row)
    search.random[0] = random_word(lane.engine.stream)
    copy_draws(search.draws, anchor.draws)
    start_round(lane)
    run_search(lane, search, Way.MEASURE)
    if is_worth_listing(lane, search):
        run_search(lane, search, Way.LIST)
        return Search(0)
    return search
