"""Anchors that wait: for an inhibitor to go, a wide or optional term to come, or a higher rule to end.

Each is filed under a code for what it waits for. When that happens, its row is stamped as fresh again.
"""

from psystem.engine.kernel.codes import Heed
from psystem.engine.kernel.layout import Anchor, Bag, Cell, Entry, Kind, Lane, Parking, Row, Rule, Trigger
from psystem.engine.kernel.support.buffers import clear, extend
from psystem.engine.kernel.support.memory import allocate_zeros, free
from psystem.engine.kernel.support.tables import look_up, mix, place
from psystem.engine.kernel.tissue.cells import bag_of, row_stamped
from psystem.engine.kernel.tissue.places import copy_fields
from psystem.engine.kernel.tissue.rows import CLAIMED, stamp_of
from psystem.engine.kernel.tissue.stamps import restamp
from psystem.engine.native.machine import compiled, inlined, operation
from psystem.engine.native.pointers import Words, each, size_of

LEAST_ALLOWANCE = 1024


@operation
def condition_code(lane: Lane, condition: int, cell: Cell) -> int:
    """The start of the code for one of the running rule's conditions."""
    return mix(mix(lane.rule.address, condition), cell.address)


@operation
def await_absence(kind: Kind) -> None:
    if not kind.on_departure >> Heed.AWAITED & 1:
        kind.on_departure |= 1 << Heed.AWAITED


@operation
def park(lane: Lane, code: int, awaited: Kind) -> None:
    parking = Parking(extend(lane, lane.parkings, size_of(Parking)))
    parking.code, parking.awaited, parking.bag, parking.row = code, awaited, lane.bag, lane.row


@operation
def is_awaited(lane: Lane, code: int) -> bool:
    return look_up(lane.engine.waiting, code) != 0


@compiled
def new_anchor(lane: Lane, bag: Bag, row: Row, trigger: Trigger) -> Anchor:
    anchor = Anchor(allocate_zeros(lane, size_of(Anchor) + bag.kind.arity))
    anchor.trigger, anchor.cell, anchor.kind, anchor.stamp = trigger, bag.cell, bag.kind, stamp_of(row)
    copy_fields(anchor.fields, bag, row)
    return anchor


@inlined
def row_of(lane: Lane, anchor: Anchor) -> Row:
    if anchor.trigger and anchor.trigger.label and anchor.trigger.label != anchor.cell.label:
        return Row(0)
    return row_stamped(lane, anchor.cell, anchor.kind, anchor.fields, anchor.stamp)


@compiled
def file_anchor(lane: Lane, code: int, anchor: Anchor) -> None:
    entry = place(lane, lane.engine.waiting, code)
    anchor.next, entry.value = Anchor(entry.value), anchor.address
    lane.engine.anchor_allowance -= 1


@inlined
def first_filed(lane: Lane, code: int) -> Anchor:
    """The head of the code's list, which is the latest to be filed, if any."""
    return Anchor(look_up(lane.engine.waiting, code))


@compiled
def unfile_anchor(lane: Lane, code: int) -> Anchor:
    anchor = first_filed(lane, code)
    if anchor:
        place(lane, lane.engine.waiting, code).value = anchor.next.address
    return anchor


@compiled
def file_parkings(lane: Lane, holder: Lane) -> None:
    for parking in each(Parking, holder.parkings):
        if parking.awaited:
            parking.awaited.on_arrival |= 1 << Heed.AWAITED
        file_anchor(lane, parking.code, new_anchor(lane, parking.bag, parking.row, Trigger(0)))
    clear(holder, holder.parkings)


@compiled
def release_anchors(lane: Lane, code: int) -> bool:
    """False if none of them was still there."""
    anchor, has_restamped = unfile_anchor(lane, code), False
    while anchor:
        row = row_of(lane, anchor)
        if row:
            restamp(lane, bag_of(anchor.cell, anchor.kind), row)
            has_restamped = True
        free(lane, Words(anchor))
        anchor = unfile_anchor(lane, code)
    return has_restamped


@operation
def release(lane: Lane, code: int) -> None:
    release_anchors(lane, code)


@compiled
def _without_stale(lane: Lane, anchor: Anchor) -> Anchor:
    """The list without rows that have gone, or that it has twice. It keeps its order."""
    first = last = Anchor(0)
    while anchor:
        following, row = anchor.next, row_of(lane, anchor) if anchor.kind else Row(0)
        if anchor.kind and (not row or row.header & CLAIMED):
            free(lane, Words(anchor))
        else:
            lane.engine.anchor_allowance += 1
            if row and not anchor.trigger:
                row.header |= CLAIMED
            if last:
                last.next = anchor
            first, last, anchor.next = first or anchor, anchor, Anchor(0)
        anchor = following
    anchor = first
    while anchor:
        if anchor.kind and not anchor.trigger:
            row_of(lane, anchor).header &= ~CLAIMED
        anchor = anchor.next
    return first


@compiled
def forget_stale_anchors(lane: Lane) -> None:
    """Next time comes when as many more have been filed as are left, and one more for each row."""
    lane.engine.anchor_allowance = LEAST_ALLOWANCE
    for entry in each(Entry, lane.engine.waiting.entries):
        entry.value = _without_stale(lane, Anchor(entry.value)).address


@compiled
def new_note(lane: Lane, rule: Rule, cell: Cell) -> Anchor:
    """An anchor with no row, which only says that this rule has some waiting in this cell."""
    note = Anchor(allocate_zeros(lane, size_of(Anchor)))
    note.rule, note.cell = rule, cell
    return note
