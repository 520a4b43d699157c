"""One entry of `rules` -> a Rule whose names are not yet checked."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, get_args

from psystem.errors import ModelError
from psystem.language.notation.parser import Parser
from psystem.language.rulefile import yaml_advice
from psystem.language.rulefile.entries import Entry, Part, parse_item
from psystem.model.model import ObjectSet, Rule, RuleKind
from psystem.model.syntax import Pattern, Terms
from psystem.text.wording import listing, shortened


class Form(NamedTuple):
    """How one kind of rule is written."""

    left: str
    """The marks on its left side."""
    whole: str
    """The marks when it has a right side too."""
    example: str
    keys: tuple[str, ...]
    into: int = 0
    """How many labels `into` gives."""
    more: tuple[str, ...] = ()
    """Its keys for nested and spiking systems."""


CHANNEL_KEYS = ("from", "to", "state")
CELL_KEYS = ("state", "parent", "children", "create", "send")
EVOLVING_KEYS = (*CELL_KEYS, "dissolves", "delay")
FORMS: dict[str, Form] = {
    "evolve": Form("", "->", "u -> v", ("in",), 0, EVOLVING_KEYS),
    "relabel": Form("", "->", "u -> v", ("in", "into"), 1, CELL_KEYS),
    "symport": Form("", "->", "u, or symport: u -> v", CHANNEL_KEYS),
    "antiport": Form("/", "/ -> /", "u / v, or antiport: u / v -> u2 / v2", CHANNEL_KEYS),
    "divide": Form("", "-> |", "u -> v | w", ("in", "into"), 2, CELL_KEYS),
    "separate": Form(
        "", "", "u, with the first daughter's objects under first", ("in", "first", "into"), 2, CELL_KEYS
    ),
    "dissolve": Form("", "->", "u -> v", ("in", "into"), 1, CELL_KEYS),
    "send_in": Form("", "->", "u, or send_in: u -> v", ("in",), 0, EVOLVING_KEYS),
    "send_out": Form("", "->", "u, or send_out: u -> v", ("in",), 0, EVOLVING_KEYS),
    "spike": Form("", "->", "a^2 -> a", ("in",), 0, ("match", "delay")),
}
KINDS: dict[str, RuleKind] = {kind: kind for kind in get_args(RuleKind)}
"""The forms that are not among these are short for evolve rules."""
COMMON_KEYS = ("name", "phase", "for", "let", "when", "with", "unless", "weight", "error", "once")
RULE_KEYS = dict.fromkeys(
    [*FORMS, "in", "from", "to", "into", "first", *COMMON_KEYS, *EVOLVING_KEYS, "match"]
)
KEYS_OF_KIND = {kind: frozenset((kind, *form.keys, *form.more, *COMMON_KEYS)) for kind, form in FORMS.items()}
MEMBRANE_KEYS = frozenset((*CELL_KEYS, "dissolves", "once", "send_in", "send_out"))
CLAUSES: dict[str, tuple[str, Part[Any]]] = {
    "with": ("promoters", Parser.multiset),
    "unless": ("inhibitors", Parser.multiset),
    "when": ("guard", Parser.expression),
    "weight": ("weight", Parser.expression),
    "for": ("ranges", Parser.ranges),
}
"""For each of these keys: the field of Rule that it gives, and its part of the grammar."""


def read_rules(entries: Iterable[Entry], as_neuron: Callable[[Rule, Entry], list[Rule]]) -> tuple[Rule, ...]:
    kinds: dict[tuple[str, ...], str] = {}  # a long file has few different lists of keys
    rules = []
    for number, entry in enumerate(entries, 1):
        if "spike" in entry.values:
            from psystem.language.rulefile.neuron_keys import with_textbook_keys

            entry = with_textbook_keys(entry)
        keys = tuple(entry.values)
        rule = _rule(entry, kinds.get(keys) or kinds.setdefault(keys, _kind(entry)), number)
        if "spike" in entry.values or "delay" in entry.values:
            rules += as_neuron(rule, entry)
        else:
            rules.append(rule)
    return tuple(rules)


def _rule(entry: Entry, kind: str, number: int) -> Rule:
    values = entry.values
    communicates = kind in ("symport", "antiport")
    takes, takes_other, makes, makes_other, rewrites = _action(entry, kind)
    more: dict[str, Any] = {}
    is_plain = True
    for key in values:
        if key in CLAUSES:
            field, part = CLAUSES[key]
            more[field] = entry.parsed(key, part)
        elif key in ("phase", "error"):
            more[key] = entry.words(key)
        elif key == "state" and communicates:
            more[key] = entry.parsed(key, Parser.transition)
        elif key in MEMBRANE_KEYS:
            is_plain = False
        elif key == "let":
            lets = entry.section("let", None).definitions()
            more["lets"] = tuple([(name, parse_item(value, name, Parser.expression)) for name, value in lets])
    if kind == "separate":
        more["first"] = ObjectSet(written=entry.parsed("first", Parser.object_set))
    rule = Rule(
        entry.words("name") if "name" in values else f"rule {number}",
        KINDS.get(kind, "evolve"),
        entry.parsed("from" if communicates else "in", Parser.label),
        entry.parsed("to", Parser.label) if communicates else None,
        takes,
        takes_other,
        makes,
        makes_other,
        rewrites,
        _into(entry, kind) if "into" in values or kind == "relabel" else (),
        span=entry.item.span,
        **more,
    )
    if is_plain:
        return rule
    from psystem.language.rulefile.membrane_keys import with_membrane_keys  # a tissue does not wait for it

    return with_membrane_keys(rule, entry)


def _kind(entry: Entry) -> str:
    kinds = [kind for kind in FORMS if kind in entry.values]
    if not kinds:
        raise ModelError("this rule does nothing", entry.item.span, f"Give it one of {listing(FORMS, 'or')}.")
    kind = kinds[0]
    if len(kinds) > 1:
        hint = "A rule is of one kind. Start another rule with `- `."
        raise ModelError(f"this rule has both {kind} and {kinds[1]}", entry.keys[kinds[1]].span, hint)
    for key in entry.keys:
        if key not in KEYS_OF_KIND[kind]:
            keys = FORMS[kind].keys + COMMON_KEYS + FORMS[kind].more
            hint = f"The keys that go with {kind} are {listing(keys)}."
            raise ModelError(f"{key} does not go with {kind}", entry.keys[key].span, hint)
    return kind


def _action(entry: Entry, kind: str) -> tuple[Terms, Terms, Terms, Terms, bool]:
    """What it takes at home and in the other cell, what it makes in each, and whether it rewrites."""
    form = FORMS[kind]
    marks, parts = entry.parsed(kind, Parser.sides)
    if marks == form.whole:
        if kind == "antiport":
            return parts[0], parts[1], parts[3], parts[2], True
        takes, first, second = (*parts, (), ())[:3]
        return (takes, (), (), first, True) if kind == "symport" else (takes, (), first, second, True)
    if marks == form.left and kind in ("symport", "antiport"):
        sent, received = (*parts, ())[:2]
        return sent, received, received, sent, False
    if marks == form.left and kind in ("send_in", "send_out"):
        return parts[0], (), parts[0], (), True
    if marks == form.left and "error" in entry:
        return parts[0], (), (), (), True
    span = entry.values[kind].span
    hint = f"Write {kind}: {form.example}. The empty multiset is λ."
    if yaml_advice.is_before_comment(span):
        hint += f"\n{yaml_advice.COMMENT}"
    found = f"has the marks {shortened(marks)}" if marks else f"lacks {form.left or form.whole}"
    raise ModelError(f"this {kind} rule {found}", span, hint)


def _into(entry: Entry, kind: str) -> tuple[Pattern, ...]:
    labels = entry.parsed("into", Parser.labels)
    if len(labels) != FORMS[kind].into:
        wanted, example = ("one label", "g") if FORMS[kind].into == 1 else ("two labels", "g | h")
        raise ModelError(f"{kind} goes into {wanted}", entry.values["into"].span, f"Write into: {example}.")
    return labels
