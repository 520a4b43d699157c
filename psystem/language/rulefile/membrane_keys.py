"""The keys of a rule that concern its cell's state, its parent, its children and its synapses."""

from dataclasses import replace
from typing import Any

from psystem.errors import ModelError
from psystem.language.notation.parser import Parser
from psystem.language.rulefile.document import Item, List, Scalar
from psystem.language.rulefile.entries import Entry, as_words, is_blank
from psystem.model.model import CellState, NewCell, Relative, Rule
from psystem.model.syntax import Pattern, Terms
from psystem.model.terms import ENVIRONMENT
from psystem.text.wording import shortened

RELATIVE_KEYS = ("label", "state", "with", "evolve")
NEW_CELL_KEYS = ("label", "state", "objects")


def with_membrane_keys(rule: Rule, entry: Entry) -> Rule:
    """`rule` has the two sides of `send_in` or `send_out` as if it evolved them."""
    more: dict[str, Any] = {}
    if "state" in entry and rule.other is None:
        more["cell_state"] = _cell_state(entry, rule.splits)
    if "parent" in entry:
        more["parent"] = _parent(entry)
    if "children" in entry:
        more["children"] = tuple(map(_child, entry.entries("children", "a child", RELATIVE_KEYS)))
    if "create" in entry:
        more["creates"] = tuple(map(_new_cell, entry.entries("create", "a new cell", NEW_CELL_KEYS)))
    if "dissolves" in entry:
        more["dissolves"] = entry.flag("dissolves")
    if "send" in entry:
        more["sends"] = entry.parsed("send", Parser.multiset)
    if "once" in entry:
        more["once"] = _names(entry)
    if "send_in" in entry:
        parent = more.get("parent", Relative())
        more |= {"takes": (), "parent": replace(parent, takes=rule.takes + parent.takes)}
    if "send_out" in entry:
        parent = more.get("parent", Relative())
        more |= {"makes": (), "parent": replace(parent, makes=rule.makes + parent.makes)}
    return replace(rule, **more)


def _cell_state(entry: Entry, splits: bool = False) -> CellState:
    before, *after = entry.parsed("state", Parser.state_change)
    if len(after) > 1 and not splits:
        hint = "Write state: s -> t. Only divide and separate give a state to each of two daughters."
        raise ModelError("this gives one cell two new states", entry.values["state"].span, hint)
    return CellState(before, tuple(after))


def _evolution(entry: Entry, key: str) -> tuple[Terms, Terms]:
    if key not in entry:
        return (), ()
    is_label = key == "parent" and entry.words(key).isalnum()
    marks, parts = ("", []) if is_label else entry.parsed(key, Parser.sides)
    if marks != "->":
        found = f"has the marks {shortened(marks)}" if marks else "lacks ->"
        hint = f"Write {key}: u -> v. The empty multiset is λ."
        if key == "parent":
            hint += " To name the parent, write parent: {label: h}."
        raise ModelError(f"this {found}", entry.values[key].span, hint)
    return parts[0], parts[1]


def _relative(entry: Entry, label: Pattern | None) -> Relative:
    promoters = entry.optional("with", Parser.multiset) or ()
    state = _cell_state(entry) if "state" in entry else None
    return Relative(label, *_evolution(entry, "evolve"), promoters, state)


def _parent(entry: Entry) -> Relative:
    if isinstance(entry.values["parent"], Scalar):
        return Relative(None, *_evolution(entry, "parent"))
    section = entry.section("parent", RELATIVE_KEYS)
    label = section.optional("label", Parser.label)
    if label and label.name == ENVIRONMENT.name and "state" in section:
        hint = "Take out the state, or name a cell."
        raise ModelError("the environment has no state", section.values["state"].span, hint)
    return _relative(section, label)


def _inner_label(entry: Entry) -> Pattern:
    label = entry.parsed("label", Parser.label)
    if label.name == ENVIRONMENT.name:
        message = "env and 0 are the environment's label, and it lies in no cell"
        raise ModelError(message, entry.values["label"].span, "Choose another label.")
    return label


def _child(entry: Entry) -> Relative:
    return _relative(entry, _inner_label(entry))


def _new_cell(entry: Entry) -> NewCell:
    objects = entry.optional("objects", Parser.multiset) or ()
    return NewCell(_inner_label(entry), objects, entry.optional("state", Parser.cell_state))


def _names(entry: Entry) -> tuple[str, ...]:
    listed = entry.values["once"]
    items: list[Item] = listed.items if isinstance(listed, List) else [listed]
    for item in items:
        if is_blank(item):
            raise ModelError("once has no name", entry.keys["once"].span, "Write once: NAME.")
        if as_words(item, "this name").lower() in ("true", "false"):
            hint = (
                "Write once: NAME. The rules that share a name share one application in each cell and step."
            )
            raise ModelError("once takes a name", item.span, hint)
    return tuple(dict.fromkeys(as_words(item, "this name") for item in items))
