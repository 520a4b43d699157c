"""Corners that random systems seldom reach. The engine and the enumerator must agree on each."""

import pytest

from tests.semantics.checks import ERROR, Oracle, check_run, check_samples
from tests.semantics.models import loaded, model_text

HUGE = 10**18


def cells(**contents):
    return {
        "cells": [{"label": label, "objects": objects} for label, objects in contents.items()],
        "output": "env",
    }


def dissolve(home, heir=None):
    return {"in": home, "dissolve": "d -> e"} | ({"into": heir} if heir else {})


def with_environment(**environment):
    return {"environment": environment}


def fetch(objects, **keys):
    return {"from": "1", "to": "env", "antiport": objects, **keys}


LEGAL = {
    "fields that wait for each other": model_text(
        "a(1, 3) b(2, 2) b(2, 5)", "a(x, y + 1) b(y, x + 1) -> c(x, y)"
    ),
    "a count that another term binds": model_text("a(1)^5 a(2) n(2)", "a(x)^k n(k) -> c(x) n(k)"),
    "a count that its own term binds": model_text("a(1) a(2) a(3)^7", "a(x)^x -> c(x)"),
    "a variable of an absent term": model_text("n(0)^2 a(1) a(2)", "a(x)^k n(k) -> c"),
    "an absent term needs no object": model_text("n(0)", "n(k) a(_)^k -> c"),
    "an absent promoter needs none": model_text(
        "n", {"evolve": "n -> c b(x)^i", "with": "a(x)^i", "for": "i in 0..1"}
    ),
    "an empty each needs none": model_text("n(0)", "n(m) each(d(j, x) for j in 1..m) -> c"),
    "an absent term's variable under flat": model_text("n(0)^3 a(1) a(2)", "a(x)^k n(k) -> c", mode="flat"),
    "a variable bound by an absent and a present term": model_text("n(0) b(4)", "a(x)^k n(k) b(x) -> c(x)"),
    "a range that a variable ends": model_text(
        "n(2) n(0) d(1, 5) d(2, 6)", "n(m) each(d(j, v[j]) for j in 1..m) -> s(sum(v[j] for j in 1..m))"
    ),
    "slots with two indices": model_text(
        "each(d(i, j, i * j) for i in 1..2, j in 1..2)",
        "each(d(i, j, v[i][j]) for i in 1..2, j in i..2) -> s(v[1][2])",
    ),
    "slots that are read twice": model_text(
        "d(1, 5) d(2, 6) e(1, 5) e(2, 6)", "each(d(j, v[j]) e(j, v[j]) for j in 1..2) -> s(v[2])"
    ),
    "a variable shared by all slots": model_text(
        "d(1, 5) d(2, 5) d(1, 6) d(2, 7)", "each(d(j, x) for j in 1..2) -> s(x)"
    ),
    "slots that move unchanged": model_text(
        "d(1, 5) d(2, 6)", {"from": "1", "to": "env", "symport": "each(d(j, _) for j in 1..2)"}
    ),
    "one object in two slots": model_text("a^5", "each(a for j in 1..2) a -> b"),
    "an index that hides a param": model_text(
        "a(1) a(2) a(3)", {"evolve": "a(n) -> b(n)", "for": "n in 1..2"}, extra={"params": {"n": 3}}
    ),
    "an index against a fraction and a vector": model_text(
        "a(1.5) a([1]) a(2) a(inf)", {"evolve": "a(i) -> b", "for": "i in 1..3"}
    ),
    "an unused index under flat": model_text("a^5", {"evolve": "a -> b", "for": "i in 1..3"}, mode="flat"),
    "a pair under flat": model_text("a(1)^3 a(2)^3", "a(x) a(y) -> b(x, y)", mode="flat"),
    "promoters under flat": model_text("a^5 p(1) p(2)", {"evolve": "a -> b", "with": "p(x)"}, mode="flat"),
    "unnamed promoters under flat": model_text(
        "a^5 p(1) p(2)", {"evolve": "a -> b", "with": "p(_)"}, mode="flat"
    ),
    "an unnamed pair under flat": model_text("a(1)^3 a(2)^3", "a(_) a(_) -> b", mode="flat"),
    "promoters add up": model_text("a p(1) p(2)^2", {"evolve": "a -> b(x, y)", "with": "p(x) p(y)"}),
    "a free variable twice in an inhibitor": model_text(
        "a z(1, 2)", {"evolve": "a -> b", "unless": "z(y, y)"}
    ),
    "an inhibitor's count is of one object": model_text(
        "a z(1) z(2)", {"evolve": "a -> b", "unless": "z(_)^2"}
    ),
    "an inhibitor that fails, but no instance": model_text(
        "b p(2) r(0)",
        {"evolve": "b p(2) p(_) -> λ", "unless": "r(1 // 0)"},
        {"evolve": "b p(x) p(_) -> λ", "unless": "r(0)^(x / 4)"},
        "r(0) -> r(1)",
    ),
    "slots whose values change until the guard holds": model_text(
        "go d(1, 0) d(2, 0)",
        {"evolve": "d(1, x) -> d(1, x + 1)", "when": "x < 1"},
        {"evolve": "go -> done", "with": "each(d(j, v[j]) for j in 1..2)", "when": "v[1] == 1"},
    ),
    "minus zero": model_text("a(0) b(0)", "a(x) b(-x) -> c(-x, x * -1, [-x])", "c(0, 0, [0]) -> d"),
    "a let that is never needed": model_text(
        "a(0)", {"evolve": "a(x) -> b(q if x else 0)", "let": {"q": "1 / x"}}
    ),
    "a product that is absent": model_text("a(0)", "a(x) -> b(1 / x)^x"),
    "a huge count": model_text(f"a^{HUGE} b^{HUGE - 7}", "a^3 b^2 -> c", "c -> λ"),
    "a huge count under weak priority": model_text(
        f"a^{HUGE}", "a^7 -> b", "a -> c", priorities="r1 > r2", priority="weak"
    ),
    "a huge count against a division": model_text(f"a^{HUGE}", "a -> b", {"divide": "a -> c | d"}),
    "a counted object binds an unlimited one": model_text(
        "k^3", fetch("k / a(x) b(x)"), extra=with_environment(unlimited="a(1) b(2)", objects="b(1) a(2) a(3)")
    ),
    "unlimited objects bind nothing": model_text(
        "k^2", fetch("k / a(x)"), extra=with_environment(unlimited="a(1)", objects="a(2)")
    ),
    "unlimited promoters and inhibitors": model_text(
        "",
        {"from": "env", "to": "1", "symport": "a", "with": "u(1)^5"},
        {"from": "env", "to": "1", "symport": "b", "unless": "u(_)^5"},
        extra=with_environment(unlimited="u(1)", objects="a b"),
    ),
    "a separation by whole terms": model_text("s a(1) a(2) b", {"separate": "s", "first": "a(1) b"}),
    "products are separated too": model_text(
        "s a", {"separate": "s", "first": "b"}, "a -> b c", division="after-evolution"
    ),
    "an heir that dissolves too": model_text(
        "", dissolve("x", "y"), dissolve("y", "z"), extra=cells(x="d a", y="d b", z="c")
    ),
    "an heir that is relabelled": model_text(
        "", dissolve("x", "y"), {"in": "y", "relabel": "b -> c", "into": "x"}, extra=cells(x="d a", y="b")
    ),
    "a dissolving cell still receives": model_text(
        "",
        dissolve("x"),
        {"from": "y", "to": "x", "symport": "b u"},
        extra=cells(x="d u", y="b u") | with_environment(unlimited="u"),
    ),
    "an outranked rule against an unranked one": model_text(
        "",
        {"in": "y", "evolve": "b -> c"},
        {"from": "x", "to": "y", "symport": "a"},
        {"in": "x", "evolve": "a -> d"},
        priorities="r1 > r2",
        priority="weak",
        extra=cells(x="a", y=""),
    ),
    "a contest after many quiet steps": model_text(
        "a t(0)",
        {"evolve": "t(n) -> t(n + 1) b^(n % 150 == 149)"},
        "a -> a",
        "a b -> a c",
    ),
}
FAILING = {
    "a product needs the variable of an absent term": model_text("n(0) a(1)", "a(x)^k n(k) -> c(x)"),
    "the same with a written zero": model_text("n", "n a(x)^0 -> c(x)"),
    "no heir": model_text(
        "", dissolve("x", "y"), {"in": "z", "relabel": "q -> q", "into": "y"}, extra=cells(x="d", z="")
    ),
    "two heirs": model_text(
        "",
        dissolve("x", "y"),
        extra={"cells": [{"label": label, "objects": "d"} for label in "xyy"], "output": "x"},
    ),
    "a cycle of heirs": model_text("", dissolve("x", "y"), dissolve("y", "x"), extra=cells(x="d", y="d")),
    "an heir that divides": model_text(
        "", dissolve("x", "y"), {"in": "y", "divide": "a -> b | c"}, extra=cells(x="d", y="a")
    ),
    "an instance without end": model_text("n(0)", {"evolve": "a^k -> b", "with": "n(k)"}),
    "a count that overflows": model_text(f"a^{HUGE}", "a -> a^10"),
    "a fusion that overflows": model_text(
        "", dissolve("x", "y"), extra=cells(x=f"d a^{5 * HUGE}", y=f"a^{5 * HUGE}")
    ),
    "a weight of zero": model_text("a(0)", {"evolve": "a(x) -> b", "weight": "x"}),
    "a fractional count": model_text("a(1.5)", "a(x) -> b^x"),
    "an error rule that takes nothing": model_text("a", {"evolve": "λ -> λ", "with": "a", "error": "no"}),
}


@pytest.mark.parametrize("name", LEGAL)
def test_legal(name):
    model = loaded(LEGAL[name])
    oracle = Oracle(model)
    assert ERROR not in oracle.successors(oracle.initial)
    assert check_run(model, 0, 3) > 0
    check_samples(model, range(149, 152) if "quiet" in name else range(1))


def test_a_seed_gives_one_computation_while_bags_swell_and_shrink():
    rules = [{"relabel": f"λ -> {made}", "into": "1"} for made in ("each(p(k) for k in 0..32)", "p(35)")]
    model = loaded(model_text("p(33) a^40 c z(6)", *rules, {"evolve": "p(x) -> λ", "with": "z(t)"}))
    assert [check_run(model, seed, 20) for seed in range(4)] == [20] * 4


@pytest.mark.parametrize("name", FAILING)
def test_failing(cli, rule_file, name):
    oracle = Oracle(loaded(FAILING[name]))
    assert list(oracle.successors(oracle.initial)) == [ERROR]
    assert cli("run", rule_file(FAILING[name]), "--max-steps", 1).status == 2
