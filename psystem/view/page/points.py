"""The points of a run: their positions on some axes, and when each gets a group, a link or a mark."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from psystem.errors import PSystemError
from psystem.language.evaluation.evaluator import Evaluator
from psystem.language.notation.printer import format_pattern
from psystem.model.model import PointView
from psystem.model.terms import Value, format_value
from psystem.view.page.grouping import Grouping
from psystem.view.page.packing import Packer
from psystem.view.page.statements import MAX_CHANGES, Event, events_of, read_changes
from psystem.view.page.timeline import Timeline

Key = TypeVar("Key", bound=Hashable)

MAX_AXES = 12
FURTHEST = 1e150  # so that squares stay finite
RESOLUTION = 1e6  # positions are only drawn, so they are kept to this part of an axis


@dataclass
class Points:
    events: list[Event] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, views: Iterable[PointView], timeline: Timeline) -> "Points":
        points = cls()
        for view in views:
            points._read_entry(view, timeline, Evaluator(timeline.trace.params))
        points.events.sort(key=lambda event: (event.step, event.begins))
        positions = {said.at for _, _, said in points.events if said.at is not None}
        if far := {at for at in positions if np.abs(at).max(initial=0) > FURTHEST}:
            points.omissions.append(f"{len(far):,} of the points' positions are too far away to draw.")
            points.events = [event for event in points.events if event.statement.at not in far]
        if points.events and positions == far:
            points.omissions.append("No points are drawn, since no `view` entry gives one a position (`at`).")
        return points

    def _read_entry(self, view: PointView, timeline: Timeline, evaluator: Evaluator) -> None:
        entry = f"The `view` entry for {format_pattern(view.object)}"
        for coarser in timeline.ever_coarser():
            if (changes := read_changes(view, coarser)) is not None:
                break
        else:
            self.omissions.append(f"{entry} is not drawn: it names over {MAX_CHANGES:,} objects.")
            return
        try:
            self.events += list(events_of(view, changes, evaluator))
        except PSystemError as error:
            self.omissions.append(f"{entry} is not drawn: {error.message}.")
            return
        if coarser is not timeline:
            self.omissions.append(f"{entry} is brought up to date only every {coarser.stride:,} steps.")

    def pack(self, packer: Packer, timeline: Timeline, grouping: Grouping) -> dict[str, Any] | None:
        statements = [event.statement for event in self.events]
        placed = _numbered((said.point, said.at, said.owner) for said in statements if said.at is not None)
        if not placed:
            return None
        points = _numbered(
            name for said in statements for name in (said.point, said.link) if name is not None
        )
        distinct = {said.group for said in statements if said.group is not None}
        groups = _numbered(sorted(distinct, key=lambda group: (isinstance(group, tuple), group)))
        rows: dict[str, list[tuple[int, ...]]] = {"at": [], "group": [], "link": [], "mark": []}
        for step, begins, (owner, point, at, group, link, mark) in self.events:
            values = {
                "at": placed[point, at, owner] if begins and at is not None else None,
                "group": groups[group] if begins and group is not None else None,
                "link": None if link is None else points[link],
                "mark": 0 if mark else None,
            }
            for kind, value in values.items():
                if value is not None:
                    rows[kind].append((step, points[point], value, begins))
        events = {}
        for kind, found in rows.items():
            steps, *others = np.array(found, np.int64).reshape(-1, 4).T
            columns = map(packer.integers, (timeline.stops(steps), *others))
            events[kind] = dict(zip(("stops", "subjects", "values", "signs"), columns, strict=True))
        names, positions, owners = zip(*placed, strict=True)
        return {
            "names": list(map(format_value, points)),
            "groups": list(map(format_value, groups)),
            "owners": packer.integers(grouping.regions(np.array(owners))),
            "axes": [
                _pack_axis(name, values, packer)
                for name, values in axes_of(positions, [points[name] for name in names]).items()
            ],
            "events": events,
        }


def _numbered(keys: Iterable[Key]) -> dict[Key, int]:
    return {key: number for number, key in enumerate(dict.fromkeys(keys))}


def axes_of(positions: Iterable[Value], order: list[int]) -> dict[str, NDArray[np.float64]]:
    """Axes by name; the first two are shown at first. A short position is filled up with zeros."""
    vectors = [np.atleast_1d(position) for position in positions]
    matrix = np.zeros((len(vectors), max(1, *map(len, vectors))))
    for row, vector in zip(matrix, vectors, strict=True):
        row[: len(vector)] = vector
    given = {f"coordinate {number}": values for number, values in enumerate(matrix.T[:MAX_AXES], 1)}
    if len(given) == 1:
        return given | {"order of the points": np.array(order) + 1.0}
    centred = matrix - matrix.mean(axis=0)
    left, weights, right = np.linalg.svd(centred, full_matrices=False)
    if len(given) == 2 or not (weights**2).sum():
        return given
    shares = weights**2 / (weights**2).sum()
    signs = np.sign(right[np.arange(len(right)), np.abs(right).argmax(axis=1)])  # the same on every machine
    components = enumerate(zip(shares[:3], (left * weights * signs).T, strict=False), 1)
    return {
        f"principal component {number} ({share:.0%})": axis for number, (share, axis) in components
    } | given


def _pack_axis(name: str, values: NDArray[np.float64], packer: Packer) -> dict[str, Any]:
    low, high = values.min(), values.max()
    if low == high:
        low, high = low - max(1, abs(low)), high + max(1, abs(high))
    parts = np.round((values - low) / (high - low) * RESOLUTION)
    return {
        "name": name,
        "low": low,
        "high": high,
        "unit": (high - low) / RESOLUTION,
        "parts": packer.integers(parts),
    }
