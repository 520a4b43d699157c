"""Rules that differ only in their names and written numbers have one *shape*, and share its plans."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from psystem.engine.compiler.goals import KindKey, link_key, object_key
from psystem.engine.compiler.names import RuleConstant
from psystem.model.model import Model, Rule
from psystem.model.syntax import Counted, Number, Pattern, Terms

FEW_RULES = 8
"""So few keep plans of their own, which are a little faster."""
TERM_FIELDS = ("takes", "takes_other", "promoters", "inhibitors", "makes", "makes_other")


class Member(NamedTuple):
    number: int
    kinds: list[KindKey]
    """Those that it names, each once, in the same order for all the rules of a shape."""
    numbers: list[float]


def outline(number: int, rule: Rule, has_channels: bool) -> tuple[Hashable, Member]:
    """What is left of the rule without its kinds and its written fields, and those."""
    kinds: dict[KindKey, int] = {}
    numbers: list[float] = []
    parts: list[Any] = [
        rule.kind,
        rule.guard,
        rule.weight,
        rule.lets,
        rule.ranges,
        rule.variables,
        rule.error,
    ]

    def add(role: str, pattern: Pattern) -> None:
        parts.append(kinds.setdefault((role, pattern.name, len(pattern.fields)), len(kinds)))
        for field in pattern.fields:
            if type(field) is Number:
                numbers.append(field.value)
            parts.append(True if type(field) is Number else field)

    for terms in (
        rule.takes,
        rule.takes_other,
        rule.promoters,
        rule.inhibitors,
        rule.makes,
        rule.makes_other,
    ):
        for item in terms:
            if isinstance(item, Counted):
                add("object", item.pattern)
                parts.append(item.count)
                continue
            for term in item.terms:
                kinds.setdefault(object_key(term.pattern), len(kinds))
            parts.append(item)
        parts.append("and")
    for label in (*rule.labels, *rule.into):
        add("label", label)
    for state in rule.state or ():
        add("state", state)
    if has_channels and rule.other:
        kinds[link_key(rule.home.head, rule.other.head)] = len(kinds)
    return tuple(parts), Member(number, list(kinds), numbers)


def template(rule: Rule, first_place: int) -> Rule:
    """The rule with a RuleConstant for each number that `outline` takes out of it."""
    places = iter(range(first_place, 2**31))

    def pattern(one: Pattern) -> Pattern:
        fields = (RuleConstant(next(places)) if type(field) is Number else field for field in one.fields)
        return replace(one, fields=tuple(fields))

    def terms(items: Terms) -> Terms:
        return tuple(
            replace(one, pattern=pattern(one.pattern)) if isinstance(one, Counted) else one for one in items
        )

    changes: dict[str, Any] = {name: terms(getattr(rule, name)) for name in TERM_FIELDS}
    changes["home"], changes["other"] = pattern(rule.home), rule.other and pattern(rule.other)
    changes["into"] = tuple(map(pattern, rule.into))
    changes["state"] = rule.state and tuple(map(pattern, rule.state))
    return replace(rule, **changes)


def group_by_shape(model: Model, traits: dict[KindKey, Any], ranks: dict[str, Any]) -> Iterator[list[Member]]:
    """`traits` and `ranks` have what else about a kind, or about a rule's name, its plans depend on."""
    groups: dict[Hashable, list[Member]] = defaultdict(list)
    for number, rule in enumerate(model.rules):
        parts, member = outline(number, rule, model.channels is not None)
        groups[parts, ranks.get(rule.name), *map(traits.get, member.kinds)].append(member)
    for members in groups.values():
        yield from [members] if len(members) > FEW_RULES else ([member] for member in members)
