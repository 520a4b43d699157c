"""Compare what the engine does over many seeds with exact chances. The seeds are fixed."""

import os
from collections import Counter

from scipy import stats

from psystem.engine.simulator import Simulator
from psystem.errors import PSystemError
from psystem.reference.tissue import Pool, Tissue

EXAMPLES = int(os.environ.get("EXAMPLES", 1))
UNLIKELY = 1e-5
FAULT = "a fault"


def outcomes(model, runs, steps, read):
    """What `read` makes of a Simulator after so many steps, for each seed."""
    simulator = Simulator(model, restartable=True)
    for seed in range(runs):
        simulator.restart(seed)
        try:
            simulator.advance(steps)
        except PSystemError:
            yield FAULT
        else:
            yield read(simulator)


def p_value(seen, chances):
    """Of Pearson's test, with the rare outcomes pooled. It is 0 if an impossible one was seen."""
    if not seen.keys() <= {outcome for outcome, chance in chances.items() if chance}:
        return 0.0
    total, bins = seen.total(), [[0, 0.0]]
    for outcome, chance in chances.items():
        if bins[-1][1] >= 8:
            bins.append([0, 0.0])
        bins[-1][0] += seen[outcome]
        bins[-1][1] += total * float(chance)
    if len(bins) > 1 and bins[-1][1] < 8:
        bins[-2:] = [[sum(pair) for pair in zip(*bins[-2:], strict=True)]]
    statistic = sum((count - expected) ** 2 / expected for count, expected in bins)
    return stats.chi2.sf(statistic, len(bins) - 1) if len(bins) > 1 else 1.0


def fit_of_step(model, chances, runs, step=1):
    """The p-value of the configurations after that step. `chances` are as from `next_step_chances`."""
    pool, expected = Pool(), Counter()

    def shape(configuration):
        return Tissue.of(configuration, pool).shape()

    for result, chance in chances:
        expected[FAULT if isinstance(result, str) else shape(result)] += chance
    seen = outcomes(model, runs, step, lambda simulator: shape(simulator.snapshot().configuration()))
    return p_value(Counter(seen), expected)


def fit_of_counts(counts, distribution):
    """The p-value of whole numbers against one of SciPy's discrete distributions."""
    low, high = (int(end) for end in distribution.ppf([1e-12, 1 - 1e-12]))
    return p_value(Counter(counts), {count: distribution.pmf(count) for count in range(low, high + 1)})
