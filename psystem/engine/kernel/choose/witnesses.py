"""Priorities under `sequential`: whether a higher rule has an instance in some home.

Each anchor of a higher rule is filed as a *witness* for its homes, and is dropped when it fails. One with too
many homes to list only leaves a note. A home that runs out of witnesses then calls on its own rows, with
partners of any age.
"""

from psystem.engine.kernel.apply.labels import label_row
from psystem.engine.kernel.choose.agenda import instances_of
from psystem.engine.kernel.choose.priorities import code_for
from psystem.engine.kernel.choose.sampling import has_instance, run_search
from psystem.engine.kernel.codes import Way
from psystem.engine.kernel.layout import Anchor, Bag, Cell, Instance, Lane, Row, Rule, Search, Trigger
from psystem.engine.kernel.match.waiting import (
    file_anchor,
    first_filed,
    new_anchor,
    new_note,
    row_of,
    unfile_anchor,
)
from psystem.engine.kernel.support.buffers import cut_to, extend, length_of
from psystem.engine.kernel.support.faults import spend
from psystem.engine.kernel.support.memory import free
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.tissue.bags import first_row, next_row
from psystem.engine.kernel.tissue.cells import bag_of
from psystem.engine.kernel.tissue.places import fields_of
from psystem.engine.kernel.tissue.pools import row_code
from psystem.engine.native.machine import compiled, inlined
from psystem.engine.native.pointers import Words

WITNESSES, HOMELESS, CALLED_ON = 5, 6, 7  # topics for `code_for`
ROWS_FOR_A_HOME = 16.0  # that can be called on in the time that it takes to list and file it


@compiled
def file_witness(lane: Lane, anchor: Anchor, home: Cell) -> None:
    witness = new_anchor(lane, bag_of(anchor.cell, anchor.kind), row_of(lane, anchor), anchor.trigger)
    file_anchor(lane, code_for(WITNESSES, anchor.trigger.rule.name, home), witness)


@inlined
def has_few_homes(lane: Lane, search: Search) -> bool:
    """So few that listing them costs less than calling on the rows of one is likely to."""
    return ROWS_FOR_A_HOME * search.candidates * search.candidates <= lane.engine.rows


@compiled
def note_homeless(lane: Lane, rule: Rule) -> None:
    """The rule has a new anchor that is filed for none of its homes."""
    if not rule.last_homeless:
        note = new_note(lane, rule, Cell(0))
        note.trigger = rule.home_kind.fresh.first
        while note.trigger.rule != rule or note.trigger.goal:
            note.trigger += 1
        file_anchor(lane, code_for(HOMELESS, rule.name, Cell(0)), note)
    rule.last_homeless = lane.engine.clock


@inlined
def _file_own_row(lane: Lane, trigger: Trigger, home: Cell, bag: Bag, row: Row) -> None:
    witness = new_anchor(lane, bag, row, trigger)
    witness.takes_any_age = 1
    file_anchor(lane, code_for(WITNESSES, trigger.rule.name, home), witness)


@compiled
def _call_on_rows(lane: Lane, trigger: Trigger, home: Cell) -> None:
    """In order of what they are, since trying a witness uses random numbers."""
    kind = trigger.rule.home_kind
    if kind == home.label:
        _file_own_row(lane, trigger, home, bag_of(lane.engine.world, kind), label_row(lane, home))
    bag = bag_of(home, kind)
    if not bag or home.label != trigger.rule.home_label:
        return
    order, row = lane.engine.called_rows, first_row(lane, bag, 0, kind.arity)
    spend(lane, bag.live)
    cut_to(order, 0)
    while row:
        pair = extend(lane, order, 2)
        pair[0], pair[1] = row_code(home, kind, fields_of(lane, bag, row)), row.address
        row = next_row(lane, bag, row, 0, kind.arity)
    sort_records(lane, order.start, order.end, 2)
    for offset in range(1, length_of(order), 2):
        _file_own_row(lane, trigger, home, bag, Row(order.start[offset]))


@compiled
def _call_on_home(lane: Lane, name: int, home: Cell) -> None:
    """For each rule of that name that has had a homeless anchor since it last did."""
    homeless = first_filed(lane, code_for(HOMELESS, name, Cell(0)))
    while homeless:
        rule = homeless.rule
        code = code_for(CALLED_ON, rule.number, home)
        if not first_filed(lane, code):
            file_anchor(lane, code, new_note(lane, rule, home))
        if first_filed(lane, code).stamp != rule.last_homeless:
            first_filed(lane, code).stamp = rule.last_homeless
            _call_on_rows(lane, homeless.trigger, home)
        homeless = homeless.next


@compiled
def _has_instance_in(lane: Lane, witness: Anchor, home: Cell) -> bool:
    offered, searched = length_of(lane.offers), length_of(lane.searches)
    lane.takes_any_age = witness.takes_any_age
    search = instances_of(lane, witness)
    found = bool(search) and search.home == home and has_instance(lane, search)
    if search and not search.home:
        run_search(lane, search, Way.LIST)
    lane.takes_any_age = 0
    instance = Instance(lane.offers.start + offered)
    while Words(instance) < lane.offers.end:
        found |= instance.home == home
        instance = Instance(Words(instance) + instance.length)
    cut_to(lane.offers, offered)
    cut_to(lane.searches, searched)
    return found


@compiled
def _has_witness(lane: Lane, name: int, home: Cell) -> bool:
    code = code_for(WITNESSES, name, home)
    while first_filed(lane, code):
        if _has_instance_in(lane, first_filed(lane, code), home):
            return True
        free(lane, Words(unfile_anchor(lane, code)))
    return False


@compiled
def has_witness_above(lane: Lane, rule: Rule, home: Cell) -> bool:
    for number in range(rule.higher_count):
        if _has_witness(lane, rule.higher[number], home):
            return True
        if lane.engine.has_ranked_crossing:
            _call_on_home(lane, rule.higher[number], home)
            if _has_witness(lane, rule.higher[number], home):
                return True
    return False
