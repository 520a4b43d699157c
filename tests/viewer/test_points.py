"""The `view` entries of a rule file."""

import numpy as np
import pytest

from psystem.view.page import statements
from psystem.view.page.points import axes_of
from tests.conftest import ROOT
from tests.viewer.conftest import in_chromium_only

READ_POINTS = """(step) => {
  viewer.go(step);
  const {groups} = viewer.run.points;
  return Object.fromEntries(viewer.figures[1].points.map((point) => [point.name, [
    groups[point.group] ?? null, point.links.map((other) => other.name),
    point.lastLink?.name ?? null, point.marks]]));
}"""

STAGES = """
format: 1
cells:
  - label: dot(i)
    for: i in 1..2
    objects: here([i, i * i])
rules:
  - in: dot(i)
    evolve: here(p) -> friend(3 - i) token
  - in: dot(1)
    relabel: friend(j) -> λ
    into: done(7)
view:
  - cell: dot(i)
    object: here(p)
    point: i
    at: p
  - cell: dot(i)
    object: friend(j)
    point: i
    link: j
  - cell: done(c)
    object: token
    point: 1
    group: c
    mark: true
"""

WALK = """
format: 1
cells:
  - label: 1
    objects: x(0)
rules:
  - in: 1
    evolve: x(t) -> x(t + 1)
view:
  - object: x(t)
    point: 1
    at: t
"""


@in_chromium_only
def test_positions_last_and_a_new_label_counts(tab, visit, record):
    visit(record(STAGES))
    assert [tab.evaluate(READ_POINTS, step) for step in (2, 1, 0)] == [
        {"1": ["7", [], "2", 1], "2": [None, ["1"], None, 0]},
        {"1": [None, ["2"], None, 0], "2": [None, ["1"], None, 0]},
        {"1": [None, [], None, 0], "2": [None, [], None, 0]},
    ]


@in_chromium_only
def test_kstdpc_ends_with_its_clusters_and_centres(tab, visit, record):
    points = np.loadtxt(ROOT / "examples" / "blobs.csv", delimiter=",", skiprows=1, usecols=(0, 1))[::3]
    trace = record("kstdpc", points, {"k": 3, "clusters": 3})
    assert visit(trace) == ""
    shown = tab.evaluate(READ_POINTS, trace.steps)
    found = {
        name: {
            f"{term.fields[0]:g}": f"{cell.label.fields[0]:g}"
            for cell in trace.configuration().cells
            for term in cell.objects
            if term.name == name and cell.label.name == "cluster"
        }
        for name in ("member", "centre")
    }
    assert {name: said[0] for name, said in shown.items()} == found["member"]
    assert {name: said[0] for name, said in shown.items() if said[3]} == found["centre"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("link: j", "link: j / 0", "entry for friend(j) is not drawn: "),
        ("at: p", "at: '[1, inf if i == 1 else 0]'", "1 of the points' positions are too far away"),
        ("at: p", "group: i", "no `view` entry gives one a position"),
    ],
)
@in_chromium_only
def test_what_cannot_be_drawn_is_said(tab, visit, record, old, new, said):
    visit(record(STAGES.replace(old, new)))
    assert said in tab.inner_text("#omissions")


@in_chromium_only
def test_a_point_that_moves_too_often_is_updated_less_often(tab, visit, record, monkeypatch):
    monkeypatch.setattr(statements, "MAX_CHANGES", 50)
    trace = record(WALK, max_steps=100)
    assert "only every 10 steps" in visit(trace, "step=35")
    assert tab.evaluate("viewer.figures[1].points[0].position") == 3


def test_many_dimensions_are_projected_on_their_principal_components():
    plane = np.array([[-3, -1], [-3, 1], [3, -1], [3, 1]])
    positions = plane @ np.array([[0.6, 0, 0.8, 0], [0, 1, 0, 0]]) + 5
    axes = axes_of(map(tuple, positions), [0, 1, 2, 3])
    first, second, *_ = axes
    assert (first, second) == ("principal component 1 (90%)", "principal component 2 (10%)")
    assert np.column_stack([axes[first], axes[second]]) == pytest.approx(plane)
    assert axes["coordinate 4"].tolist() == [5, 5, 5, 5]


def test_one_dimension_is_spread_by_the_order_of_the_points():
    axes = axes_of([2.5, (7.0,)], [0, 1])
    assert {name: values.tolist() for name, values in axes.items()} == {
        "coordinate 1": [2.5, 7],
        "order of the points": [1, 2],
    }
