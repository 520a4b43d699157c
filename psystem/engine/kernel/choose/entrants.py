"""Enter instances in a lottery, with a claim on all that they need."""

from psystem.engine.kernel.choose.settling import add_to_rank
from psystem.engine.kernel.choose.stocks import (
    WHOLE_CELL,
    needs,
    start_stock,
    stock_of,
    ticket,
    ticket_code,
    turn_code,
)
from psystem.engine.kernel.codes import Mode, Need, Scope
from psystem.engine.kernel.layout import Cell, Claim, Entrant, Instance, Lane, Stock
from psystem.engine.kernel.match.offers import end_of_takes, first_take, instance_code
from psystem.engine.kernel.support.buffers import enqueue, push
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.support.tables import mix
from psystem.engine.native.machine import compiled, inlined
from psystem.engine.native.pointers import Words, size_of

MOST_TICKETS = 6  # its own limit, three for its two cells, `flat`, and a turn


@inlined
def _add_claim(entrant: Entrant, stock: Stock, amount: int) -> None:
    claim = Claim(entrant.claims.end)
    claim.stock, claim.amount = stock, amount
    entrant.claims.end = Words(claim + 1)


@compiled
def _claim_cell(lane: Lane, entrant: Entrant, cell: Cell, bits: int) -> None:
    if needs(bits, Need.UNCHANGED):
        _add_claim(entrant, ticket(lane, ticket_code(cell, Need.UNCHANGED), 1), 1)
    if cell.splitting == lane.engine.clock and (needs(bits, Need.UNSPLIT) or needs(bits, Need.ALONE)):
        whole = ticket(lane, ticket_code(cell, Need.ALONE), WHOLE_CELL)
        _add_claim(entrant, whole, WHOLE_CELL if needs(bits, Need.ALONE) else 0)


@compiled
def claim_turn(lane: Lane, entrant: Entrant) -> None:
    _add_claim(entrant, ticket(lane, turn_code(lane, entrant.instance.home), 1), 1)


@inlined
def step_code(lane: Lane) -> int:
    """What every draw of this step is keyed by."""
    return mix(lane.engine.seed, lane.engine.clock)


@compiled
def enter(lane: Lane, instance: Instance, code: int) -> Entrant:
    """Its random numbers are keyed by the code."""
    lottery, rule, take, end = lane.lottery, instance.rule, first_take(instance), end_of_takes(instance)
    words = size_of(Entrant) + size_of(Claim) * (end - take + MOST_TICKETS)
    entrant = Entrant(enqueue(lane, lottery.records, words))
    entrant.instance, entrant.random[0], entrant.times, entrant.is_drawn = instance, code, 0, 0
    entrant.claims.start = entrant.claims.end = Words(entrant + 1)
    start_stock(entrant.own, instance.times)
    _add_claim(entrant, entrant.own, 1)
    while take < end:
        if take.amount and (not lottery.cell or take.cell == lottery.cell):
            _add_claim(entrant, stock_of(lane, take.row), take.amount)
        take += 1
    if rule.home_needs:
        _claim_cell(lane, entrant, instance.home, rule.home_needs)
    if rule.other_needs:
        _claim_cell(lane, entrant, instance.other, rule.other_needs)
    if rule.outranks and lane.engine.has_weak_priority:
        add_to_rank(lane, entrant)
    push(lane, lottery.entrants, entrant.address)
    return entrant


@compiled
def enter_drawn(lane: Lane, draft: Instance, code: int) -> Entrant:
    """For an instance that a search gave. It may come again, in which case it is entered again."""
    instance = Instance(enqueue(lane, lane.lottery.records, draft.length))
    copy_words(Words(instance), Words(draft), draft.length)
    entrant = enter(lane, instance, code)
    entrant.is_drawn = 1
    if lane.engine.mode == Mode.FLAT:
        _add_claim(entrant, ticket(lane, instance_code(0, instance), 1), 1)
    if lane.lottery.scope >= Scope.IDLE_HOMES:
        claim_turn(lane, entrant)
    return entrant
