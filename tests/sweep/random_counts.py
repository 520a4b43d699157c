"""Random counts in two params, with their true growths, and a judge of what a sweep says of them."""

import re
from fractions import Fraction
from itertools import product
from math import ceil, floor, isqrt, log2

from psystem.analysis.formula import FormulaFinder
from psystem.analysis.growth import find_growth

EXPONENTIAL = "an exponential in {0}"
SHAPES = [
    ("1", lambda x: 1),
    ("log {0}", lambda x: ceil(log2(x))),
    ("log {0}", lambda x: floor(log2(x))),
    ("log {0}", lambda x: floor(5 * log2(x))),
    ("log² {0}", lambda x: ceil(log2(x)) ** 2),
    ("√{0}", isqrt),
    ("{0}", lambda x: x),
    ("{0}", lambda x: x),
    ("{0}", lambda x: 5 * x // 7),
    ("{0} log {0}", lambda x: x * ceil(log2(x))),
    ("{0} log {0}", lambda x: floor(x * log2(x))),
    ("{0} log² {0}", lambda x: floor(x * log2(x) ** 2)),
    ("{0}√{0}", lambda x: isqrt(x**3)),
    ("{0}²", lambda x: x * x),
    ("{0}²", lambda x: x * x // 7),
    ("{0}² log {0}", lambda x: x * x * ceil(log2(x))),
    ("{0}³", lambda x: x**3),
    (EXPONENTIAL, lambda x: floor(1.6**x)),
    (EXPONENTIAL, lambda x: 2**x),
    (EXPONENTIAL, lambda x: 3**x),
]
"""From the slowest to the fastest. About half are in no formula that a sweep can write."""
GRIDS = [
    (2, 5, 20, 100, 1000),
    (1, 2, 3, 4, 7, 8, 100),
    (4, 8, 16, 32, 64, 128, 256),
    (3, 10, 32, 100, 300, 1000, 3000, 10000),
    (10, 20, 30, 40, 50, 60, 70, 80),
    (2, 3, 5, 8, 12, 17, 23),
    tuple(range(1, 13)),
    tuple(range(1, 7)),
    (3, 5, 16, 100),
]
BETWEEN_POWERS, POWERS = (6, 25, 33, 50), (2, 16, 512)


def evaluate(formula, **sizes):
    text = re.sub(r"⌈log₂ ?([^⌉]*)⌉", r"L(\1)", formula)
    for written, meant in {"²": "**2", "³": "**3", "⁴": "**4", "^": "**", "·": "*"}.items():
        text = text.replace(written, meant)
    text = re.sub(r"(?<=[\dnk)])(?=[nkL])", "*", text)
    return eval(re.sub(r"/(\d)", r"*F(1, \1)", text), {"F": Fraction, "L": lambda x: ceil(log2(x))}, sizes)


def unseen_sizes(name, fit):
    if f"{name} is a power of two" in fit.conditions:
        return POWERS
    return BETWEEN_POWERS + POWERS * (f"{name} is not a power of two" not in fit.conditions)


def judge_random_count(rng):
    """What a sweep reports of a random count: `formula`, `growth`, `no fit`, or the words of a wrong fit."""
    grids = [GRIDS[index] for index in rng.integers(len(GRIDS), size=2)]
    usable = [[s for s in range(len(SHAPES)) if SHAPES[s][0] != EXPONENTIAL or max(g) < 30] for g in grids]
    terms = [
        (int(rng.integers(1, 10)), *(int(rng.choice(each)) * (rng.random() < 0.65) for each in usable))
        for _ in range(rng.integers(1, 4))
    ]
    constant = int(rng.integers(30))

    def count(n, k):
        return constant + sum(times * SHAPES[f][1](n) * SHAPES[g][1](k) for times, f, g in terms)

    cases = list(product(*grids))
    sizes, counts = dict(zip("nk", zip(*cases, strict=True), strict=True)), [count(*case) for case in cases]
    if fit := FormulaFinder(sizes).find(counts):
        unseen = list(product(*(unseen_sizes(name, fit) for name in sizes)))
        for text in (fit.text, *fit.rivals):
            if all(evaluate(text, n=n, k=k) == count(n, k) for n, k in unseen):
                return "formula"
    elif fit := find_growth(counts, sizes):
        true = {SHAPES[max(term[at] for term in terms)][0].format(name) for at, name in ((1, "n"), (2, "k"))}
        if {part.split(" for fixed")[0] for part in fit.text.split(";")[0].split(", and like ")} <= true:
            return "growth"
    else:
        return "no fit"
    return f"{fit} {fit.rivals} for {[(t, SHAPES[f][0], f, SHAPES[g][0], g) for t, f, g in terms]} on {grids}"
