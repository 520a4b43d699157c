"""Where a model could hide work from the step count: in wide rules, and in its initial configuration."""

from collections.abc import Iterable
from dataclasses import fields
from operator import attrgetter
from typing import Literal, NamedTuple

from psystem.language.evaluation.closures import Bindings
from psystem.language.evaluation.evaluator import Evaluator
from psystem.language.evaluation.operations import ARITHMETIC
from psystem.language.spiking import ONE, TIME
from psystem.model.model import CLOSED, CellFamily, Model, Rule
from psystem.model.syntax import (
    Binary,
    Call,
    Conditional,
    Count,
    Each,
    Expression,
    Name,
    Node,
    Number,
    Range,
    Reduction,
    Unary,
    Wildcard,
)
from psystem.model.tree import (
    all_families,
    children,
    counted_in,
    is_ground_rule,
    object_terms,
    rule_parts,
    walk,
)

ModelClass = Literal["symbolic", "bounded", "wide"]
DelayedCounts = set[tuple[int, int]]
"""The fields of `closed` that say how many objects are to be sent: its number of fields, and a position."""
_SUBSTANCE = attrgetter(*(entry.name for entry in fields(Rule) if entry.name not in ("name", "home", "span")))


class InitialSize(NamedTuple):
    cells: int
    objects: int
    data_operations: int
    """At most this many operators and functions were applied to the data to build it."""


def _is_bounded(count: Expression | None, lets: dict[str, Expression]) -> bool:
    """Whether a count stays below some number, whatever the params and the data."""
    match count:
        case None | Number() | Unary("not"):
            return True
        case Name(name):
            return name in lets and _is_bounded(lets[name], lets)
        case Binary(operator, left, right):
            return operator not in ARITHMETIC or (_is_bounded(left, lets) and _is_bounded(right, lets))
        case Conditional(_, then, otherwise):
            return _is_bounded(then, lets) and _is_bounded(otherwise, lets)
        case Call("min", arguments):
            return any(_is_bounded(argument, lets) for argument in arguments)
    return False


def _delayed_counts(rules: Iterable[Rule]) -> DelayedCounts:
    """They are read off the rules that release what was delayed."""
    return {
        (len(state.before.fields), position)
        for rule in rules
        if (state := rule.cell_state) and state.before.name == CLOSED
        for position, field in enumerate(state.before.fields)
        if any(item.count == field for item in counted_in(rule.sends))
    }


def _is_wide(rule: Rule, delayed: DelayedCounts) -> bool:
    """Whether one application can read or write more objects as the input grows."""
    lets, state = dict(rule.lets), rule.cell_state
    counts = [None if isinstance(item, Each) else item.count or ONE for item in object_terms(rule)]
    if state and state.before.name in (CLOSED, TIME):  # it sends an input, or what a delayed rule left
        del counts[len(counts) - len(rule.sends) :]
    elif state:
        for held in (after.fields for after in state.after if after.name == CLOSED):
            counts += [field for position, field in enumerate(held) if (len(held), position) in delayed]
    return not all(count and _is_bounded(count, lets) for count in counts) or _counts_many(rule)


def _counts_many(rule: Rule) -> bool:
    """`count(a(_))` adds up any number of distinct objects."""
    nodes = () if is_ground_rule(rule) else walk(rule_parts(rule))
    patterns = (node.objects for node in nodes if isinstance(node, Count) and node.objects)
    return any(isinstance(field, Wildcard) for pattern in patterns for field in pattern.fields)


def _computes(rule: Rule) -> bool:
    """A `for` index computes nothing at run time: it only abbreviates a list of rules."""
    return len(rule.variables) > len(rule.ranges) + len(rule.children)


def model_class(model: Model) -> ModelClass:
    # Thousands of neurons may have rules that share all but their label.
    alike = {
        tuple(map(id, _SUBSTANCE(rule))) if rule.guard or rule.sends else id(rule): rule
        for rule in model.rules
        if rule.cell_state or not is_ground_rule(rule)
    }
    delayed = _delayed_counts(alike.values())
    if any(_is_wide(rule, delayed) for rule in alike.values()):
        return "wide"
    return "bounded" if any(map(_computes, model.rules)) else "symbolic"


def _reads_data(node: Node) -> bool:
    if isinstance(node, Call) and node.function in ("rows", "columns"):
        return False
    return node == Name("data") or any(map(_reads_data, children(node)))


def _works_on_data(node: Node) -> bool:
    return isinstance(node, Unary | Binary | Call | Reduction) and _reads_data(node)


def _hides_work(node: Node) -> bool:
    return _works_on_data(node) or any(map(_hides_work, children(node)))


def _operations(
    nodes: Iterable[Node], ranges: tuple[Range, ...], evaluator: Evaluator, scope: Bindings
) -> int:
    """Those in the nodes, for every value of the ranges, and in the ranges themselves."""
    working = [node for node in nodes if _hides_work(node)]
    if not working and not any(map(_hides_work, ranges)):
        return 0
    if ranges:
        first, rest = ranges[0], ranges[1:]
        total = _operations([first.low, first.high], (), evaluator, scope)
        for index in evaluator.bounds(first, scope):
            inner = {**scope, first.index: float(index)}
            total += _operations([first.condition] if first.condition else [], (), evaluator, inner)
            if first.condition is None or evaluator.truth(first.condition, inner):
                total += _operations(working, rest, evaluator, inner)
        return total
    total = 0
    for node in working:
        if isinstance(node, Each):
            total += _operations(node.terms, node.ranges, evaluator, scope)
        elif isinstance(node, Reduction):
            total += _operations([Unary("-", node.body)], node.ranges, evaluator, scope)  # one fold for each
        else:
            total += _works_on_data(node) + _operations(children(node), (), evaluator, scope)
    return total


def initial_size(model: Model) -> InitialSize:
    initial, operations = model.initial, 0
    if model.data is not None:
        evaluator = Evaluator(model.params, data=model.data)
        outside = CellFamily(model.output, model.environment + model.unlimited.written)
        for family, ranges in all_families((*model.cells, outside)):
            parts = [family.label, *family.objects, *filter(None, [family.state, family.parent])]
            operations += _operations(parts, ranges, evaluator, {})
        for synapses in model.synapse_families:
            ends = [synapses.source, synapses.target, *filter(None, [synapses.weight])]
            operations += _operations(ends, synapses.ranges, evaluator, {})
    objects = sum(initial.environment.values()) + sum(sum(cell.objects.values()) for cell in initial.cells)
    return InitialSize(len(initial.cells), objects, operations)
