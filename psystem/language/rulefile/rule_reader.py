"""One entry of `rules` -> a Rule whose names are not yet checked."""

from typing import NamedTuple

from psystem.errors import ModelError
from psystem.language.notation.parser import Parser
from psystem.language.rulefile import yaml_advice
from psystem.language.rulefile.entries import Entry, parse_item
from psystem.model.model import ObjectSet, Rule, RuleKind
from psystem.model.syntax import Pattern, Terms
from psystem.model.terms import ENVIRONMENT
from psystem.text.wording import listing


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


CHANNEL_KEYS = ("from", "to", "state")
FORMS: dict[RuleKind, Form] = {
    "evolve": Form("", "->", "u -> v", ("in",)),
    "relabel": Form("", "->", "u -> v", ("in", "into"), 1),
    "symport": Form("", "->", "u, or symport: u -> v", CHANNEL_KEYS),
    "antiport": Form("/", "/ -> /", "u / v, or antiport: u / v -> u2 / v2", CHANNEL_KEYS),
    "divide": Form("", "-> |", "u -> v | w", ("in", "into"), 2),
    "separate": Form("", "", "u, with the first daughter's objects under first", ("in", "first", "into"), 2),
    "dissolve": Form("", "->", "u -> v", ("in", "into"), 1),
}
COMMON_KEYS = ("name", "phase", "for", "let", "when", "with", "unless", "weight", "error")
RULE_KEYS = dict.fromkeys([*FORMS, "in", "from", "to", "into", "first", "state", *COMMON_KEYS])
KEYS_OF_KIND = {kind: frozenset((kind, *form.keys, *COMMON_KEYS)) for kind, form in FORMS.items()}
NO_OBJECTS = ObjectSet()


def read_rule(entry: Entry, number: int) -> Rule:
    kind = _kind(entry)
    communicates = kind in ("symport", "antiport")
    takes, takes_other, makes, makes_other, rewrites = _action(entry, kind)
    lets = entry.section("let", None).definitions() if "let" in entry else ()
    return Rule(
        entry.optional_words("name") or f"rule {number}",
        kind,
        home=entry.parsed("from" if communicates else "in", Parser.label),
        other=entry.parsed("to", Parser.label) if communicates else None,
        takes=takes,
        takes_other=takes_other,
        makes=makes,
        makes_other=makes_other,
        rewrites=rewrites,
        into=_into(entry, kind),
        first=ObjectSet(written=entry.parsed("first", Parser.object_set))
        if kind == "separate"
        else NO_OBJECTS,
        state=entry.optional("state", Parser.transition),
        promoters=entry.optional("with", Parser.multiset) or (),
        inhibitors=entry.optional("unless", Parser.multiset) or (),
        guard=entry.expression("when"),
        weight=entry.expression("weight"),
        lets=tuple([(name, parse_item(value, name, Parser.expression)) for name, value in lets]),
        ranges=entry.optional("for", Parser.ranges) or (),
        phase=entry.optional_words("phase"),
        error=entry.optional_words("error"),
        span=entry.item.span,
    )


def _kind(entry: Entry) -> RuleKind:
    kinds = [kind for kind in FORMS if kind in entry.values]
    if not kinds:
        raise ModelError("this rule does nothing", entry.item.span, f"Give it one of {listing(FORMS, 'or')}.")
    kind = kinds[0]
    if len(kinds) > 1:
        hint = "A rule is of one kind. Start another rule with `- `."
        raise ModelError(f"this rule has both {kind} and {kinds[1]}", entry.keys[kinds[1]].span, hint)
    for key in entry.keys:
        if key not in KEYS_OF_KIND[kind]:
            hint = f"The keys that go with {kind} are {listing(FORMS[kind].keys + COMMON_KEYS)}."
            raise ModelError(f"{key} does not go with {kind}", entry.keys[key].span, hint)
    return kind


def _action(entry: Entry, kind: RuleKind) -> tuple[Terms, Terms, Terms, Terms, bool]:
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
    if marks == form.left and "error" in entry:
        return parts[0], (), (), (), True
    span = entry.values[kind].span
    hint = f"Write {kind}: {form.example}. The empty multiset is λ."
    if yaml_advice.is_before_comment(span):
        hint += f"\n{yaml_advice.COMMENT}"
    found = f"has the marks {marks}" if marks else f"lacks {form.left or form.whole}"
    raise ModelError(f"this {kind} rule {found}", span, hint)


def _into(entry: Entry, kind: RuleKind) -> tuple[Pattern, ...]:
    if "into" not in entry and kind != "relabel":
        return ()
    labels = entry.parsed("into", Parser.labels)
    if len(labels) != FORMS[kind].into:
        wanted, example = ("one label", "g") if FORMS[kind].into == 1 else ("two labels", "g | h")
        raise ModelError(f"{kind} goes into {wanted}", entry.values["into"].span, f"Write into: {example}.")
    return () if kind == "dissolve" and labels[0].name == ENVIRONMENT.name else labels
