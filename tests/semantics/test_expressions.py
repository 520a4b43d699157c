"""The engine computes what the plain evaluator does, to the last bit, and fails where it fails."""

from collections import Counter
from random import Random

import yaml

from psystem.engine.simulator import Simulator
from psystem.errors import RunError
from tests.semantics.checks import ERROR, Oracle
from tests.semantics.models import model_text
from tests.semantics.systems import load
from tests.semantics.test_random_systems import EXAMPLES

NUMBERS = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "-2.5",
    "0.1",
    "7",
    "1e300",
    "-1e300",
    "1e-300",
    "inf",
    "-inf",
    "2 ** 53",
    "709.9",
]
VECTORS = ["[0, 0]", "[1, 2.5]", "[-3, 0.1]", "[1e200, 1]", "[inf, 1]", "[1, 2, 3]"]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "<", "<=", "==", "!=", ">", ">=", "and", "or"]
FUNCTIONS = ["abs", "floor", "ceil", "sqrt", "exp", "log", "log2", "norm", "-", "not "]


def number(random, depth):
    if not depth:
        return random.choice(["x", "y", "z", f"({random.choice(NUMBERS)})"] + ["u"] * (random.random() < 0.1))
    one, other, third = (number(random, random.randrange(depth)) for _ in range(3))
    first, second = (vector(random, depth - 1) for _ in range(2))
    forms = [f"({one} {random.choice(OPERATORS)} {other})"] * 6 + [f"({random.choice(FUNCTIONS)}({one}))"] * 3
    forms += [f"({one} if {other} else {third})", f"{random.choice(['min', 'max'])}({one}, {other}, {third})"]
    forms += [
        f"norm({first} - {second})",
        f"dot({first}, {second})",
        f"({first} == {second})",
        f"{first}[{one}]",
    ]
    forms.append(
        f"{random.choice(['sum', 'min', 'max'])}({one} * k{depth} for k{depth} in 1..min({other}, 4))"
    )
    return random.choice(forms)


def vector(random, depth):
    if not depth:
        return random.choice("uv")
    one, other = vector(random, depth - 1), vector(random, 0)
    return random.choice(
        [f"({one} + {other})", f"({one} - {other})", f"(-{one})", f"[{number(random, 0)}, y]"]
    )


def test_random_expressions():
    results = Counter()
    for seed in range(200 * EXAMPLES):
        random = Random(seed)
        values = ", ".join([*random.choices(NUMBERS, k=3), *random.choices(VECTORS, k=2)])
        expression = random.choice([number, number, number, vector])(random, random.randint(1, 3))
        product = random.choice([f"b({expression})"] * 4 + [f"b^({expression})"])
        if model := load(yaml.safe_load(model_text(f"a({values})", f"a(x, y, z, u, v) -> {product}"))):
            oracle, simulator = Oracle(model), Simulator(model)
            try:
                simulator.advance(1)
                found = oracle.tissue(simulator).shape()
            except RunError:
                found = ERROR
            assert list(oracle.successors(oracle.initial)) == [found], f"{product} for {values}"
            results["error" if found == ERROR else "value"] += 1
    assert results["value"] >= 80 * EXAMPLES
    assert results["error"] >= 20 * EXAMPLES
