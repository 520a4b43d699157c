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
from psystem.engine.native.machine import inlined, operation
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


@operation
def keep_earliest(lane: Lane, earlier: int) -> None:
    """For the instances that follow the earlier offers. Each has a weight of 1."""
    champion, instance = lane.champion, Instance(lane.offers.start + earlier)
    if Words(instance) == lane.offers.end or lane.bag.live > 1 or count_of(lane.row) > 1:
        return
    is_met = _meets_champion(lane, earlier)
    if not is_met:
        champion.start, champion.time = earlier, UNLIMITED
    winner = Instance(lane.offers.start + champion.start)
    weight, code = winner.weight if is_met else 0.0, ~step_code(lane)  # its own clock must be a fresh draw
    while Words(instance) < lane.offers.end:
        time = instance_code(code, instance)
        if time <= champion.time:
            winner, champion.time = instance, time
        instance, weight = Instance(Words(instance) + instance.length), weight + 1.0
    winner.weight, champion.end = weight, champion.start + winner.length
    champion.token = lane.row if _is_ordinary(lane.rule) else Row(0)
    copy_words(lane.offers.start + champion.start, Words(winner), winner.length)
    cut_to(lane.offers, champion.end)
