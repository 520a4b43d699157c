"""Each neuron's own rules as a textbook writes them, E/a^c → a^p; d, with its values filled in."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

from psystem.errors import PSystemError
from psystem.language.evaluation.closures import Bindings
from psystem.language.evaluation.evaluator import Evaluator
from psystem.model.model import Model, Rule
from psystem.model.syntax import Binary, Count, Counted, Expression, Number, Unary, Wildcard
from psystem.model.terms import Head, Term
from psystem.model.tree import conjuncts, names_in, rule_parts, walk
from psystem.view.export.neuron_form import Firing, NeuronForm, beyond_exactness
from psystem.view.export.regular import plain_firing, written_condition
from psystem.view.page.cargo import EFFORT, evaluated

MOST_LISTED = 200_000
"""Rules of all the neurons together."""


class NeuronRule(NamedTuple):
    label: Term
    numbers: range
    """Of the model's rules that spell it out."""
    member: tuple[tuple[str, float], ...]
    """The indices of its `for` that the label leaves open, with their values."""
    text: str


def neuron_rules(model: Model, labels: Collection[Term]) -> Iterator[NeuronRule]:
    """Those that only pass the time are left out, and any that is not a spiking rule is given by its name."""
    by_head: dict[Head, list[Term]] = defaultdict(list)
    for label in labels:
        by_head[label.head].append(label)
    left, plain = MOST_LISTED, Evaluator(model.params, (), model.data, EFFORT)
    for numbers, entry in NeuronForm(model.rules).numbered(model.rules):
        rule = entry.rule if isinstance(entry, Firing) else entry
        if rule.error:
            continue
        evaluator = Evaluator(model.params, rule.lets, model.data, EFFORT) if rule.lets else plain
        indices = [each.index for each in rule.ranges if each.index not in names_in(rule.home)]
        # Thousands of neurons mostly share a text, so it is written once for the values that it mentions.
        mentioned = names_in(part for part in rule_parts(model.rules[numbers[0]]) if part is not rule.home)
        texts: dict[tuple[object, ...], str] = {}
        with suppress(PSystemError):
            for label, bindings in _homes(rule, evaluator, by_head[rule.home.head]):
                if (left := left - 1) < 0:
                    return
                if label not in labels:
                    continue
                values = tuple(map(bindings.get, mentioned))
                if values not in texts:
                    texts[values] = _text(entry, evaluator, bindings)
                if texts[values]:
                    member = tuple((index, float(bindings[index])) for index in indices)
                    yield NeuronRule(label, numbers, member, texts[values])


def _homes(rule: Rule, evaluator: Evaluator, labels: list[Term]) -> Iterator[tuple[Term, Bindings]]:
    unbound = names_in(rule.home) - evaluator.params.keys() - {each.index for each in rule.ranges}
    is_known = not unbound and Wildcard not in map(type, rule.home.fields)
    for scope in evaluator.expand(rule.ranges, {}):
        if is_known:
            yield evaluator.term(rule.home, scope), scope
            continue
        for label in labels:
            if (bindings := evaluator.match(rule.home, label, scope)) is not None:
                yield label, bindings


def _text(entry: Rule | Firing, evaluator: Evaluator, bindings: Bindings) -> str:
    """Empty if the guard rules it out for these values."""
    rule, delay = entry if isinstance(entry, Firing) else (entry, None)
    is_exact, guard = beyond_exactness(rule) if isinstance(entry, Firing) else (False, rule.guard)
    filled = partial(_filled, evaluator=evaluator, bindings=bindings)
    tests = []
    for test in conjuncts(guard):
        try:
            if not evaluator.truth(test, bindings):
                return ""
        except PSystemError:  # it depends on what the neuron holds
            tests.append(filled(test))
    if not isinstance(entry, Firing) or rule.promoters or rule.inhibitors:
        return rule.name
    guard, condition = reduce(partial(Binary, "and"), tests) if tests else None, ""
    if not is_exact:
        takes = tuple(
            replace(item, count=filled(item.count)) if isinstance(item, Counted) and item.count else item
            for item in rule.takes
        )
        condition, guard = written_condition(replace(rule, takes=takes, guard=guard))
    taken, sent = (
        " ".join(filter(None, (evaluated(item, evaluator, bindings) for item in terms))) or "λ"
        for terms in (rule.takes, rule.sends)
    )
    return plain_firing(condition, guard, taken, sent, delay and filled(delay))


def _filled(expression: Expression, evaluator: Evaluator, bindings: Bindings) -> Expression:
    """With a number for each part whose value is known."""
    if not isinstance(expression, Number) and Count not in map(type, walk(expression)):
        with suppress(PSystemError):
            value = evaluator.field(expression, bindings)
            if not isinstance(value, tuple):
                return Number(value if value % 1 else int(value))
    match expression:
        case Binary(operator, left, right):
            return Binary(operator, _filled(left, evaluator, bindings), _filled(right, evaluator, bindings))
        case Unary(operator, operand):
            return Unary(operator, _filled(operand, evaluator, bindings))
    return expression
