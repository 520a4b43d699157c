"""Record a step in the columns of `records.Journal`, with one buffer for each rule and each kind."""

from psystem.engine.kernel.codes import POISON_TAG
from psystem.engine.kernel.layout import Cell, Instance, Kind, Lane
from psystem.engine.kernel.match.offers import end_of_takes, first_take
from psystem.engine.kernel.support.buffers import extend, is_empty, push
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.tissue.places import fields_of
from psystem.engine.native.machine import compiled, inlined
from psystem.engine.native.pointers import Buffer, Words
from psystem.engine.records import NO_CELL


@inlined
def _new_row(lane: Lane, journal: Buffer, cell: Cell, rest: int) -> Words:
    engine = lane.engine
    if is_empty(journal):
        push(lane, engine.journals, journal.address)
    engine.journal_words += 3 + rest
    row = extend(lane, journal, 3 + rest)
    row[0], row[1], row[2] = engine.step + 1, lane.serial, cell.id
    return row + 3


@compiled
def record_change(lane: Lane, cell: Cell, kind: Kind, change: int, fields: Words) -> None:
    if lane.engine.recording:
        row = _new_row(lane, kind.journal, cell, 1 + kind.arity)
        row[0] = change
        copy_words(row + 1, fields, kind.arity)


@compiled
def record_application(lane: Lane, instance: Instance) -> int:
    """Gives the place in its rule's journal where it names the other cell."""
    rule = instance.rule
    lane.serial += 1
    row = _new_row(lane, rule.journal, instance.home, 2 + rule.variables)
    row[0], row[1] = instance.other.id if instance.other else NO_CELL, instance.times
    for position in range(rule.variables):
        row[2 + position] = instance.variables[position] if instance.variables[position] < POISON_TAG else 0
    take, end = first_take(instance), end_of_takes(instance)
    while take < end:
        if take.amount:
            fields = fields_of(lane, take.bag, take.row)
            record_change(lane, take.cell, take.bag.kind, -take.amount * instance.times, fields)
        take += 1
    return row - rule.journal.start
