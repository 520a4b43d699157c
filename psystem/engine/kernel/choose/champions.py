"""Of a token's instances, only the one whose clock rings first can apply. The others are dropped at once.

That *champion* gets the sum of their weights, which is the rate of the first ring among them.
"""

from psystem.engine.kernel.choose.entrants import step_code
from psystem.engine.kernel.codes import UNLIMITED
from psystem.engine.kernel.layout import Instance, Lane, Row, Rule
from psystem.engine.kernel.match.offers import instance_code
from psystem.engine.kernel.support.buffers import cut_to, length_of
from psystem.engine.kernel.support.memory import copy_words
from psystem.engine.kernel.tissue.rows import count_of
from psystem.engine.native.machine import compiled, inlined, operation
from psystem.engine.native.pointers import Words


@inlined
def forget_champion(lane: Lane) -> None:
    """Before each fresh row. Anchors that are put off are never lone tokens."""
    lane.champion.token = Row(0)


@operation
def offered_so_far(lane: Lane) -> int:
    return length_of(lane.offers)


@inlined
def _is_ordinary(rule: Rule) -> bool:
    """It has no priority, leaves its cell as it is, and needs no second look at its anchor."""
    return not rule.name | rule.change | rule.revisits


@inlined
def _meets_champion(lane: Lane, earlier: int) -> bool:
    """Whether the last of the earlier offers is the token's, and whatever blocks it blocks this rule too."""
    champion = lane.champion
    if champion.token != lane.row or champion.end != earlier or not _is_ordinary(lane.rule):
        return False
    return Instance(lane.offers.start + champion.start).rule.home_needs == lane.rule.home_needs


@compiled
def _put_earliest_first(lane: Lane, first: Instance) -> None:
    """Of the offers from this one on."""
    code = ~step_code(lane)  # its own clock must be a fresh draw
    instance, winner, least, weight = first, first, UNLIMITED, 0.0
    while Words(instance) < lane.offers.end:
        time = instance_code(code, instance)
        if time <= least:
            winner, least = instance, time
        instance, weight = Instance(Words(instance) + instance.length), weight + instance.weight
    copy_words(Words(first), Words(winner), winner.length if winner != first else 0)
    first.weight = weight


@operation
def keep_earliest(lane: Lane, earlier: int) -> None:
    """For the instances that follow the earlier offers."""
    if earlier == length_of(lane.offers) or lane.bag.live > 1 or count_of(lane.row) > 1:
        return
    champion = lane.champion
    if not _meets_champion(lane, earlier):
        champion.start = earlier
    first = Instance(lane.offers.start + champion.start)
    if Words(first) + first.length < lane.offers.end:
        _put_earliest_first(lane, first)
    champion.token = lane.row if _is_ordinary(lane.rule) else Row(0)
    champion.end = champion.start + first.length
    cut_to(lane.offers, champion.end)
