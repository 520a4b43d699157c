"""Where a Markov chain that starts in state 0 ends, and after how many steps."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

Chain = Sequence[Mapping[int, float]]
"""For each state, the chance of each next. A state with none is an end, and every state leads to one."""

TOLERANCE = 1e-10
"""For the error in all the chances together."""
FEW_STATES = 3000
"""They are factorised at once. With more, the factors may be dense, so iteration is tried first."""
MOST_ELIMINATION_WORK = 20_000_000


class Arrival(NamedTuple):
    chance: float
    steps: float
    """The sum, over the ways to arrive, of each one's chance times its steps."""


def absorption(states: Chain, order: list[int]) -> dict[int, Arrival] | None:
    """For each end. `order` has the states that no cycle leads to, each before its successors.

    None if the equations are too ill-conditioned for SciPy, and too large for elimination.
    """
    if len(order) == len(states):
        return _in_order(states, order)
    return _by_linear_algebra(states) or _by_elimination(states)


def _in_order(states: Chain, order: list[int]) -> dict[int, Arrival]:
    chances, steps = [0.0] * len(states), [0.0] * len(states)
    chances[0] = 1.0
    for state in order:
        reached, later = chances[state], steps[state] + chances[state]
        for target, chance in states[state].items():
            chances[target] += reached * chance
            steps[target] += later * chance
    return {state: Arrival(chances[state], steps[state]) for state in order if not states[state]}


def _by_linear_algebra(states: Chain) -> dict[int, Arrival] | None:
    """The expected visits v solve (I - P)ᵀv = start. Solving again from v weighs each by its time."""
    import numpy as np
    from scipy.sparse import csc_matrix, diags

    starts = np.cumsum([0, *map(len, states)])
    targets = np.fromiter(chain.from_iterable(states), np.int32)
    values = np.fromiter(chain.from_iterable(state.values() for state in states), float)
    flows = csc_matrix((values, targets, starts), shape=(len(states),) * 2)
    flows -= diags(flows.diagonal())
    is_end = starts[1:] == starts[:-1]
    # The chance of leaving is summed, since 1 less the chance of staying would lose a small one.
    matrix = (diags(np.asarray(flows.sum(axis=0)).ravel() + is_end) - flows).tocsc()

    def is_accurate(solution: Any, given: Any, tolerance: float) -> bool:
        """Mass that is misplaced can end anywhere, so the residual bounds the error at the ends."""
        rounding = np.finfo(float).eps * (matrix.diagonal() @ np.abs(solution))
        return bool(np.abs(matrix @ solution - given).sum() + rounding <= tolerance * given.sum())

    start = np.zeros(len(states))
    start[0] = 1
    with np.errstate(all="ignore"):
        for solve in _solvers(matrix):
            if is_accurate(visits := solve(start), start, TOLERANCE):
                visits = visits.clip(0)
                waits = np.where(is_end, 0, visits)
                if is_accurate(timed := solve(waits), waits, 10 * TOLERANCE):
                    ends = np.flatnonzero(is_end).tolist()
                    return {end: Arrival(float(visits[end]), max(float(timed[end]), 0)) for end in ends}
    return None


def _solvers(matrix: Any) -> Iterator[Callable[[Any], Any]]:
    from scipy.sparse.linalg import lgmres, splu

    if matrix.shape[0] > FEW_STATES:
        yield lambda given: lgmres(matrix, given, rtol=1e-14, maxiter=12)[0]
    try:
        yield splu(matrix).solve
    except (RuntimeError, MemoryError):  # singular in floating point, or too dense
        return


def _by_elimination(states: Chain) -> dict[int, Arrival] | None:
    """Take states out one by one, and join their neighbours. It never subtracts, so no digit is lost."""
    source = len(states)
    onward = [{target: (chance, chance) for target, chance in state.items()} for state in states]
    onward.append({0: (1.0, 0.0)})
    before: dict[int, set[int]] = defaultdict(set)
    for state, edges in enumerate(onward):
        for target in edges:
            before[target].add(state)
    pending = sorted((len(before[state]) * len(edges), state) for state, edges in enumerate(states) if edges)
    work = 0
    while pending:
        cost, state = heapq.heappop(pending)
        edges = onward[state]
        if (now := len(before[state]) * len(edges)) > cost:
            heapq.heappush(pending, (now, state))
            continue
        _, loop_steps = edges.pop(state, (0.0, 0.0))
        leaving, work = math.fsum(chance for chance, _ in edges.values()), work + now
        if not leaving or work > MOST_ELIMINATION_WORK:
            return None
        for target, (chance, steps) in edges.items():
            edges[target] = chance / leaving, (steps + chance * loop_steps / leaving) / leaving
            before[target].discard(state)
        for earlier in before.pop(state) - {state}:
            reached, taken = onward[earlier].pop(state)
            for target, (chance, steps) in edges.items():
                old_chance, old_steps = onward[earlier].get(target, (0.0, 0.0))
                onward[earlier][target] = (
                    old_chance + reached * chance,
                    old_steps + taken * chance + reached * steps,
                )
                before[target].add(earlier)
    ends = (state for state, edges in enumerate(states) if not edges)
    return {end: Arrival(*onward[source].get(end, (0.0, 0.0))) for end in ends}
