"""A configuration in brief: equal cells as one row, a few objects of each name, and what was left out."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from psystem.model.terms import ENVIRONMENT, Multiset, Term, format_multiset, term_order
from psystem.text.display import Display, Entry
from psystem.text.wording import counted

Cells = Sequence[tuple[int, Term, Multiset]]
Channels = Sequence[tuple[Term, Term, Term | None]]


MOST_ROWS = 20
MOST_OBJECTS = 30
"""A cell with no more distinct objects than this is shown whole."""
FEWEST_OF_A_NAME = 3
MOST_CHARACTERS = 160


class Group(NamedTuple):
    """Cells with one label and the same contents."""

    ids: Sequence[int]
    label: Term
    objects: Multiset
    """At least the first MOST_OBJECTS of each name."""
    distinct: Mapping[str, int] | None = None
    """How many distinct objects of each name there are, if `objects` does not have them all."""


class Abridged(str):
    """Words that stand for more than they show."""


def shorten(text: str, ending: str = "") -> str:
    """Of a term or a vector, which may have thousands of values. The `ending` is always kept."""
    if len(text) <= MOST_CHARACTERS:
        return text + ending
    return Abridged(f"{text[:MOST_CHARACTERS].rpartition(' ')[0]} ...{text[-1]}{ending}")


def object_words(objects: Multiset, full: bool, distinct: Mapping[str, int] | None = None) -> list[str]:
    """The multiset as rule files write it, with a note in square brackets wherever objects are left out."""
    by_name = defaultdict(list)
    for term in objects:
        by_name[term.name].append(term)
    distinct = distinct or Counter(term.name for term in objects)
    whole = full or sum(distinct.values()) <= MOST_OBJECTS
    names = sorted(distinct) if full else heapq.nsmallest(MOST_OBJECTS, distinct)
    words = []
    for name in names:
        most = distinct[name] if whole else max(FEWEST_OF_A_NAME, MOST_OBJECTS // 2 // len(names))
        for term in heapq.nsmallest(most, by_name[name], key=term_order):
            count = f"^{objects[term]}" if objects[term] != 1 else ""
            words.append(f"{term}{count}" if full else shorten(str(term), count))
        if distinct[name] > most:
            words.append(Abridged(f"[{distinct[name] - most:,} more {name}]"))
    if len(names) < len(distinct):
        words.append(Abridged(f"[objects of {counted(len(distinct) - len(names), 'more name')}]"))
    return words or [format_multiset({})]


def format_ids(ids: Sequence[int], full: bool = False) -> str:
    if len(ids) > 2 and ids[-1] - ids[0] == len(ids) - 1:
        return f"{ids[0]}..{ids[-1]}"
    return ", ".join(map(str, ids if full or len(ids) <= 4 else [*ids[:3], "..."]))


def tabulate(title: str, groups: Sequence[Group], cells: int, channels: Channels, full: bool) -> Display:
    """`groups` are the rows, the environment's included; `cells` is how many cells there are in all."""
    grouped = any(len(group.ids) > 1 for group in groups)
    rows: list[Sequence[Entry]] = []
    for ids, label, objects, distinct in groups:
        times = [f"{len(ids):,}"] if grouped else []
        rows.append([format_ids(ids, full), *times, str(label), object_words(objects, full, distinct)])
    stated = [(source, target, state) for source, target, state in channels if state is not None]
    shown = stated if full else stated[:MOST_ROWS]
    notes = [f"channel {source} - {target}: {state}" for source, target, state in shown]
    hidden = cells - sum(len(group.ids) for group in groups if group.label != ENVIRONMENT)
    left_out = [
        counted(number, noun)
        for number, noun in ((hidden, "cell"), (len(stated) - len(shown), "channel"))
        if number
    ]
    if left_out:
        notes.append(f"Not shown: {' and '.join(left_out)}.")
    cut = bool(left_out) or any(isinstance(word, Abridged) for row in rows for word in row[-1])
    return Display(title, ["id", *["cells"] * grouped, "label", "objects"], rows, notes, is_cut_short=cut)


def overview(
    cells: Cells, environment: Multiset, channels: Channels, title: str = "", full: bool = False
) -> Display:
    """Of a configuration's parts. With `full`, equal cells are still one row, but nothing is left out."""
    ids: dict[tuple[Term, frozenset[tuple[Term, int]]], list[int]] = {}
    groups: list[Group] = []
    labels = set()
    for cell, label, objects in cells:
        room = full or len(groups) < MOST_ROWS
        if room or label in labels:
            key = label, frozenset(objects.items())
            if room and key not in ids:
                labels.add(label)
                groups.append(Group(ids.setdefault(key, []), label, objects))
            ids.get(key, []).append(cell)
    if environment:
        groups.append(Group([0], ENVIRONMENT, environment))
    return tabulate(title or counted(len(cells), "cell"), groups, len(cells), channels, full)
