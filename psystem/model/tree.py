"""Walking the syntax tree."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from psystem.model import syntax
from psystem.model.model import CellFamily, CellState, Model, Rule
from psystem.model.syntax import Counted, Each, Expression, Index, Name, Node, Number, Pattern, Range, Terms

MAX_DEPTH = 150
"""Every later stage recurses on the tree, so no tree may be deeper than this."""

ONLY_NUMBERS = frozenset([Number])
CHILDREN: dict[type, Callable[[Any], tuple[Node | None, ...]]] = {
    syntax.Vector: lambda node: node.items,
    syntax.Index: lambda node: (node.base, node.index),
    syntax.Unary: lambda node: (node.operand,),
    syntax.Binary: lambda node: (node.left, node.right),
    syntax.Conditional: lambda node: (node.then, node.condition, node.otherwise),
    syntax.Call: lambda node: node.arguments,
    syntax.Range: lambda node: (node.low, node.high, node.condition),
    syntax.Reduction: lambda node: (node.body, *node.ranges),
    syntax.Count: lambda node: (node.objects, node.label),
    syntax.Pattern: lambda node: node.fields,
    syntax.Counted: lambda node: (node.pattern, node.count),
    syntax.Each: lambda node: node.terms + node.ranges,
}


def children(node: Node) -> list[Node]:
    parts = CHILDREN.get(type(node))
    return [part for part in parts(node) if part is not None] if parts else []


def walk(nodes: Node | Iterable[Node]) -> Iterator[Node]:
    """The nodes and all below them, in the order written."""
    pending = [nodes] if isinstance(nodes, Node) else list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        pending += children(node)[::-1]


def names_in(nodes: Node | Iterable[Node]) -> set[str]:
    return {node.name for node in walk(nodes) if isinstance(node, Name)}


def fresh_names(stems: Sequence[str], taken: Container[str]) -> Iterator[str]:
    """The stems that are not taken, and then the same with ever more primes."""
    names = (stem + "'" * primes for primes in count() for stem in stems)
    return (name for name in names if name not in taken)


def slot_of(expression: Expression) -> tuple[Expression, list[Expression]]:
    """`v[i][j]` as v and [i, j]."""
    indices: list[Expression] = []
    while isinstance(expression, Index):
        indices.insert(0, expression.index)
        expression = expression.base
    return expression, indices


def conjuncts(condition: Expression | None) -> Iterator[Expression]:
    if isinstance(condition, syntax.Binary) and condition.operator == "and":
        yield from conjuncts(condition.left)
        yield from conjuncts(condition.right)
    elif condition is not None:
        yield condition


def any_of(tests: Sequence[Expression]) -> Expression:
    """As a balanced tree, which stays shallow."""
    half = (len(tests) + 1) // 2
    return syntax.Binary("or", any_of(tests[:half]), any_of(tests[half:])) if tests[1:] else tests[0]


def counted_in(terms: Terms) -> list[Counted]:
    """The terms, with every `each` opened."""
    return [term for item in terms for term in (item.terms if isinstance(item, Each) else (item,))]


def is_ground(item: Pattern | Counted | Each) -> bool:
    """Whether it holds nothing but written numbers."""
    if isinstance(item, Counted):
        if item.count is not None and type(item.count) is not Number:
            return False
        item = item.pattern
    return isinstance(item, Pattern) and ONLY_NUMBERS.issuperset(map(type, item.fields))


def object_terms(rule: Rule) -> Terms:
    """All that a rule takes, tests and makes."""
    terms = rule.takes + rule.takes_other + rule.promoters + rule.inhibitors + rule.makes + rule.makes_other
    if rule.parent or rule.children or rule.creates:
        for relative in rule.relatives:
            terms += relative.takes + relative.promoters + relative.makes
        for cell in rule.creates:
            terms += cell.objects
    return terms + rule.sends


def cell_states(rule: Rule) -> list[CellState]:
    """What it wants of the states of its home and its relatives."""
    return [state for state in (rule.cell_state, *(relative.state for relative in rule.relatives)) if state]


def labels_and_states(rule: Rule) -> tuple[Pattern, ...]:
    patterns = rule.labels + rule.into + (rule.state or ())
    if rule.cell_state or rule.parent or rule.children or rule.creates:
        found = [relative.label for relative in rule.relatives]
        found += [pattern for state in cell_states(rule) for pattern in (state.before, *state.after)]
        found += [pattern for cell in rule.creates for pattern in (cell.label, cell.state)]
        patterns += tuple(filter(None, found))
    return patterns


def all_families(families: Iterable[CellFamily]) -> Iterator[tuple[CellFamily, tuple[Range, ...]]]:
    """Each family before those inside it, with its own ranges after those of the families around it."""
    pending: list[tuple[Iterator[CellFamily], tuple[Range, ...]]] = [(iter(families), ())]
    while pending:
        siblings, outer = pending.pop()
        for family in siblings:
            yield family, outer + family.ranges
            if family.children:
                pending += [(siblings, outer), (iter(family.children), outer + family.ranges)]
                break


def is_nested(model: Model) -> bool:
    """Whether a cell may ever lie in another."""
    declared = any(family.children or family.parent for family in model.cells)
    return declared or bool(model.initial.parents) or any(rule.creates for rule in model.rules)


def rule_parts(rule: Rule) -> list[Node]:
    """Every tree that is written in a rule."""
    expressions = (*rule.ranges, rule.guard, rule.weight, *(value for _, value in rule.lets))
    return [*object_terms(rule), *labels_and_states(rule), *filter(None, expressions)]


def is_ground_rule(rule: Rule) -> bool:
    """Whether it has no name to evaluate or bind, like nearly every rule of a generated file."""
    if rule.ranges or rule.lets or rule.guard or rule.weight:
        return False
    for item in object_terms(rule):
        if (type(item) is not Counted or item.count or item.pattern.fields) and not is_ground(item):
            return False
    return all(is_ground(label) for label in labels_and_states(rule) if label.fields)
