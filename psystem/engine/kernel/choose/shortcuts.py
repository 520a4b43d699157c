"""Contests whose outcome has a closed form, so that no clock has to ring."""

import math

from psystem.engine.kernel.choose.entrants import step_code
from psystem.engine.kernel.choose.settling import add_demand, affordable, apply_times, is_scarce, is_sure
from psystem.engine.kernel.codes import OUT_OF_PLAY, Revisit
from psystem.engine.kernel.layout import Claim, Contender, Entrant, Instance, Lane, Row, Stock
from psystem.engine.kernel.match.offers import end_of_takes, first_take, instance_code, warm_takes
from psystem.engine.kernel.support.buffers import cut_to, extend, length_of
from psystem.engine.kernel.support.chance import as_fraction, binomial
from psystem.engine.kernel.support.sorting import sort_records
from psystem.engine.kernel.tissue.rows import CONTESTED, MARKS, count_of
from psystem.engine.native.machine import as_float, as_word, compiled, inlined, quotient
from psystem.engine.native.pointers import each

MOST_TAKES_TO_TRY = 4


@inlined
def drop_claims(instance: Instance) -> None:
    take, end = first_take(instance), end_of_takes(instance)
    while take < end:
        if take.amount:
            take.row.header &= ~MARKS
        take += 1


@inlined
def _takes_most_of(instance: Instance, row: Row) -> bool:
    take, end = first_take(instance), end_of_takes(instance)
    while take < end and not (take.row == row and take.amount):
        take += 1
    return take < end and take.amount > count_of(row) >> 1


@compiled
def _pick_one(lane: Lane, contender: Contender, row: Row) -> bool:
    """If each takes most of this row, only the one whose clock rings first applies."""
    first, has_weights = contender, False
    while contender:
        if not contender.instance or not _takes_most_of(contender.instance, row):
            return False
        warm_takes(contender.instance)
        has_weights |= contender.instance.weight != first.instance.weight
        contender = contender.next
    contender, winner, earliest, code = first, first.instance, math.inf, step_code(lane)
    while contender:
        instance, contender = contender.instance, contender.next
        time = as_fraction(instance_code(code, instance))
        if has_weights:
            time = math.log(-math.log(time)) - math.log(instance.weight)
        if time < earliest:
            winner, earliest = instance, time
        instance.times = OUT_OF_PLAY if instance.rule.revisits == Revisit.UNLESS_SPENT else 0
        drop_claims(instance)
    winner.times = 1
    return True


@compiled
def settle_single_token(lane: Lane, contenders: Contender) -> bool:
    """False if the contest is not of that kind."""
    if not contenders.instance:
        return False
    take, end = first_take(contenders.instance), end_of_takes(contenders.instance)
    if end - take <= MOST_TAKES_TO_TRY:
        while take < end:
            if take.amount and take.row.header & CONTESTED and _pick_one(lane, contenders, take.row):
                return True
            take += 1
    return False


@compiled
def _share_out(lane: Lane, stock: Stock) -> None:
    """A multinomial, drawn in the order of the rivals' codes."""
    order, entrant = lane.lottery.spare, stock.rivals
    cut_to(order, 0)
    while entrant:
        record = extend(lane, order, 3)
        record[0], record[1], record[2] = entrant.random[0], 0, entrant.address
        entrant = entrant.next_rival
    sort_records(lane, order.start, order.end, 3)
    weights = 0.0
    for offset in range(length_of(order) - 3, -1, -3):
        weights += Entrant(order.start[offset + 2]).instance.weight
        order.start[offset + 1] = as_word(weights)
    left = quotient(stock.free, stock.rival_amount)
    for offset in range(0, length_of(order), 3):
        entrant = Entrant(order.start[offset + 2])
        times = binomial(entrant.random, left, entrant.instance.weight / as_float(order.start[offset + 1]))
        apply_times(lane, entrant, times)
        left -= times


@inlined
def _note_rival(entrant: Entrant, epoch: int) -> None:
    scarce, is_plain = 0, True
    for claim in each(Claim, entrant.claims):
        if is_scarce(claim.stock, epoch):
            scarce += 1
            is_plain &= claim.amount != 0 and entrant.wants == quotient(
                claim.stock.free, max(claim.amount, 1)
            )
    for claim in each(Claim, entrant.claims):
        stock = claim.stock
        if is_scarce(stock, epoch):
            if scarce == 1 and is_plain and (stock.rival_amount == 0 or stock.rival_amount == claim.amount):
                entrant.next_rival, stock.rivals, stock.rival_amount = stock.rivals, entrant, claim.amount
            else:
                stock.rival_amount = -1


@compiled
def settle_plain_contests(lane: Lane) -> None:
    """Entrants with enough of everything take all they can, and rivals for only one stock share it out."""
    lottery = lane.lottery
    lottery.epoch += 1
    playing, count, epoch = lottery.playing.start, length_of(lottery.playing), lottery.epoch
    for number in range(count):
        entrant = Entrant(playing[number])
        entrant.wants = affordable(entrant)
        add_demand(entrant, epoch)
        for claim in each(Claim, entrant.claims):
            claim.stock.rivals, claim.stock.rival_amount = Entrant(0), 0
    for number in range(count):
        entrant = Entrant(playing[number])
        if is_sure(entrant, epoch):
            apply_times(lane, entrant, entrant.wants)
        else:
            _note_rival(entrant, epoch)
    for number in range(count):
        for claim in each(Claim, Entrant(playing[number]).claims):
            if claim.stock.rival_amount > 0:
                _share_out(lane, claim.stock)
                claim.stock.rival_amount = 0
