"""Rules in the notation of papers, each under the name that its author gave it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from psystem.language.notation.expression_parser import ANONYMOUS
from psystem.language.notation.printer import format_expression, rule_entry
from psystem.model.model import Rule
from psystem.model.syntax import (
    Conditional,
    Counted,
    Expression,
    Name,
    Pattern,
    Range,
    Reduction,
    Terms,
    Wildcard,
)
from psystem.model.tree import is_ground_rule, names_in, rule_parts, walk
from psystem.view.export import tex_math as math
from psystem.view.export.tex_text import GREEK, tex_text

SYMBOL = re.compile(rf"([A-Za-z{GREEK}])(?:_?([0-9]+(?:[._,][0-9a-z]+)*[a-z]?)|_([a-z]))?('*)")
"""A name such as r2, R_1.3 or r4', which a paper would set as mathematics."""
LONGEST_FIELD = 24
LONGEST_LINE = 70
"""Characters of a rule's text past which its clauses start a new line."""
TITLES = ("name", "phase", "error")
NEW_LINE = r"\hfil\break "


class Mark(NamedTuple):
    """What stands before a rule."""

    tex: str
    is_words: bool = False


def _symbol(name: str) -> str | None:
    found = SYMBOL.fullmatch(name)
    if not found:
        return None
    letter, number, index, primes = found.groups()
    subscript = (number or index or "").replace("_", ",")
    return f"${math.name(letter)}{primes}" + f"_{{{subscript}}}" * bool(subscript) + "$"


def marks(rules: Sequence[Rule], are_named: bool) -> list[Mark]:
    """A rule without a name is r with its number, unless that is taken."""
    given = [rule.name if are_named and rule.name != f"rule {n}" else None for n, rule in enumerate(rules, 1)]
    symbols = {name: _symbol(name) for name in given if name}
    meanings = Counter(symbols.values())
    found = []
    for number, name in enumerate(given, 1):
        mark = symbols[name] if name else f"$r_{{{number}}}$"
        is_clear = meanings[mark] == bool(name)
        words = tex_text(name or f"rule {number}")
        found.append(Mark(mark) if mark and is_clear else Mark(f"\\emph{{{words}}}", is_words=True))
    return found


def notation(rules: Sequence[Rule]) -> Iterator[str]:
    """A sentence for each device that the rules use, and that a reader might not know."""
    nodes = [node for rule in rules if not is_ground_rule(rule) for node in walk(rule_parts(rule))]
    if any(len(rule.variables) > len(rule.ranges) or rule.wide_variables for rule in rules):
        yield "A rule stands for one rule for each value of its variables."
    if any(
        isinstance(node, Wildcard) or (isinstance(node, Name) and ANONYMOUS.fullmatch(node.name))
        for node in nodes
    ):
        yield r"An index $\ast$ is any value."
    if any(rule.promoters for rule in rules):
        yield r"In $r \mid p$, the promoter $p$ must be in the first cell of $r$, and is not used up."
    if any(rule.inhibitors for rule in rules):
        yield r"In $r \mid \neg q$, the inhibitor $q$ must not be in the first cell of $r$."
    if any(map(math.counts_a_truth, nodes)) or any(
        math.is_truth(value) for rule in rules for _, value in rule.lets
    ):
        yield "A condition in square brackets is 1 if it holds, and 0 if not."
    if any(rule.weight for rule in rules):
        yield "Where rules compete, each is drawn in proportion to its weight, which is 1 unless given."


def for_clause(ranges: tuple[Range, ...]) -> str:
    return f"for~${math.ranges(ranges)}$"


def statement(rule: Rule, primes: str, params: Collection[str]) -> str:
    """`primes` tell its two alphabets from those of other separation rules."""
    is_long = False
    if not is_ground_rule(rule):
        written = (str(text) for key, text in rule_entry(rule).items() if key not in TITLES)
        is_long, rule = sum(map(len, written)) > LONGEST_LINE, _with_short_fields(rule, params)
    context = [*map(math.item, rule.promoters), *(f"\\neg {math.item(entry)}" for entry in rule.inhibitors)]
    action = _action(rule, primes) + f" \\allowbreak\\mid {math.joined(context)}" * bool(context)
    conditions, definitions = list(_conditions(rule)), [_definition(*let) for let in rule.lets]
    clauses = conditions + [f"where~{math.joined(definitions, ', ')}"] * bool(definitions)
    text = f"${action}$" + ((f",{NEW_LINE}" if is_long else ", ") + ", ".join(clauses)) * bool(clauses)
    return text + (f"{NEW_LINE}stops the run: ``{tex_text(rule.error)}''" if rule.error else "")


def _conditions(rule: Rule) -> Iterator[str]:
    if rule.state and rule.rewrites:
        yield f"with the state ${math.term(rule.state[0])} \\to {math.term(rule.state[1])}$"
    if rule.kind == "dissolve":
        yield f"and the contents pass to ${math.label(rule.into[0]) if rule.into else 0}$"
    if rule.ranges:
        yield for_clause(rule.ranges)
    if rule.guard:
        yield f"if~${math.condition(rule.guard)}$"
    if rule.weight:
        yield f"with weight ${math.expression(rule.weight)}$"


def _definition(name: str, value: Expression) -> str:
    return f"${math.name(name)} = {math.by_cases(value)}$"


def _with_short_fields(rule: Rule, params: Collection[str]) -> Rule:
    """A long field cannot be read as a subscript, so it gets a letter, which is defined after the rule."""
    patterns = (node for node in walk(rule_parts(rule)) if isinstance(node, Pattern | Range))
    taken = {*params, *dict(rule.lets), *names_in(rule_parts(rule))}
    taken |= {node.name if isinstance(node, Pattern) else node.index for node in patterns}
    letters = (
        name for primes in count() for letter in "zyxwvut" if (name := letter + "'" * primes) not in taken
    )
    named: dict[Expression, str] = {}

    def field(old: Expression) -> Expression:
        is_short = len(format_expression(old)) <= LONGEST_FIELD
        if is_short and not any(isinstance(node, Conditional | Reduction) for node in walk(old)):
            return old
        return Name(named.get(old) or named.setdefault(old, next(letters)))

    def pattern(old: Pattern) -> Pattern:
        return replace(old, fields=tuple(map(field, old.fields)))

    def terms(old: Terms) -> Terms:
        return tuple(
            Counted(pattern(item.pattern), item.count and field(item.count))
            if isinstance(item, Counted)
            else item
            for item in old
        )

    sides = ("takes", "takes_other", "makes", "makes_other", "promoters", "inhibitors")
    changes: dict[str, Any] = {side: terms(getattr(rule, side)) for side in sides}
    rule = replace(
        rule,
        home=pattern(rule.home),
        other=rule.other and pattern(rule.other),
        into=tuple(map(pattern, rule.into)),
        **changes,
    )
    return replace(rule, lets=(*((name, value) for value, name in named.items()), *rule.lets))


def _cell(contents: str, label: Pattern) -> str:
    inside = "" if contents == math.EMPTY else contents + r"\,"
    return f"[\\,{inside}]_{{{math.label(label)}}}"


def _side_by_side(parts: Iterable[str]) -> str:
    return (r"\," + math.RELUCTANT_BREAK).join(parts)


def _action(rule: Rule, primes: str) -> str:
    takes, takes_other, makes, makes_other = map(
        math.multiset, (rule.takes, rule.takes_other, rule.makes, rule.makes_other)
    )
    home, other = rule.home, rule.other
    if other and not rule.rewrites:
        parts = [f"{takes} \\mathbin{{/}} {takes_other}"]
        if rule.state:
            parts = [math.term(rule.state[0]), *parts, math.term(rule.state[1])]
        return "(" + math.joined([math.label(home), *parts, math.label(other)], math.COMMA + r"\, ") + ")"
    if rule.kind == "evolve":
        return _cell(f"{takes} \\to {makes}", home)
    left = [_cell(takes, home)]
    if other:
        left.append(_cell(takes_other, other))
        right = [_cell(makes, home), _cell(makes_other, other)]
    elif rule.kind == "dissolve":
        right = [makes] * bool(rule.makes) + [r"\delta "]
    else:
        products = [makes, makes_other] if rule.kind != "separate" else [f"\\Gamma{primes}_{n}" for n in "12"]
        right = list(map(_cell, products, rule.into or (home, home)))
    return f"{_side_by_side(left)} \\to\\allowbreak {_side_by_side(right)}"
