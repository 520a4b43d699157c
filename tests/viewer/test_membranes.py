"""Membranes inside one another, on the page."""

import io
import json
import random

import pytest
from matplotlib.image import imread

import psystem
from psystem.errors import PSystemError
from psystem.view.page.document import make_page
from psystem.view.page.exploration import make_exploration_page
from tests.conftest import ROOT
from tests.semantics.nested_systems import nested_system
from tests.semantics.systems import OPTIONS
from tests.viewer.conftest import MARKUP, MEMBRANES, chosen, drawn, in_chromium_only

pytestmark = in_chromium_only

# For each cell that has a box: the smallest box around it, found from the places alone, and its charge.
DRAWN_TREE = """(stop) => {
  viewer.go(stop ?? viewer.moment.stop);
  const spots = [...viewer.tissue.spots.values()].filter((spot) => spot.node && spot.cells);
  const holds = (a, b) => Math.abs(a.x - b.x) + b.w < a.w && Math.abs(a.y - b.y) + b.h < a.h;
  const meet = (a, b) => Math.abs(a.x - b.x) < a.w + b.w && Math.abs(a.y - b.y) < a.h + b.h;
  if (spots.some((a) => spots.some((b) => a !== b && meet(a, b) && !holds(a, b) && !holds(b, a))))
    throw new Error("Two membranes cross.");
  return spots.filter(({node}) => node.names.after).flatMap((spot) => {
    const [around] = spots.filter((other) => holds(other, spot)).sort((a, b) => a.w - b.w);
    return spot.cells.map(({region, state}) => [region.id, around?.region.id ?? 0, state.after ?? null]);
  });
}"""

CHAIN = """
cells:
  - {label: m(1), objects: a}
  - {label: m(i), for: i in 2..200, parent: m(i - 1)}
rules:
  - {in: m(_), send_in: a}
"""

SIBLINGS = """
cells:
  - label: skin
    objects: food^300
    cells:
      - {label: m(i), for: i in 1..1000, state: 0, objects: x(i)}
rules:
  - {in: m(_), state: 0 -> +, send_in: food}
"""


def drawn_tree(tab, stop=None):
    return {tuple(cell) for cell in tab.evaluate(DRAWN_TREE, stop)}


def true_tree(configuration):
    cells = configuration.to_dict()["cells"]
    return {(cell["id"], cell.get("parent", 0), cell.get("state")) for cell in cells}


@pytest.mark.parametrize("width", [1280, 390])
def test_every_membrane_lies_in_its_parent_with_its_charge(tab, visit, record, width):
    tab.set_viewport_size({"width": width, "height": 800})
    for trace in (record(MEMBRANES), record(ROOT / "configs" / "fibonacci.yaml", params={"n": 6})):
        visit(trace)
        for step in range(trace.steps + 1):
            assert drawn_tree(tab, step) == true_tree(trace.configuration(step))


def test_no_membrane_of_a_random_system_is_misplaced(tab, visit, record):
    chance, checked = random.Random(1), 0
    while checked < 50:
        document = nested_system(chance, chance.choice(OPTIONS))
        try:
            trace = record(json.dumps(document, indent=1, ensure_ascii=False), max_steps=3)
        except PSystemError:
            continue
        if any(trace.configuration(step).parents for step in range(trace.steps + 1)):
            visit(trace)
            for step in range(trace.steps + 1):
                cells = drawn_tree(tab, step)
                assert cells <= true_tree(trace.configuration(step))
                checked += len(cells)


def test_a_step_shows_what_crossed_divided_dissolved_and_was_created(tab, visit, record):
    trace = record(MEMBRANES)
    for step, words in [
        (1, {"meal", "0 → +"}),
        (2, {"divides", "new, from id 2", "copied", "dissolves", "+ → −"}),
        (3, {"created", "yes", "− → 0"}),
    ]:
        visit(trace, f"step={step}")
        assert words <= set(drawn(tab, "tissue"))


def test_an_exploration_draws_the_same_membranes(tab, show, record):
    trace = record(MEMBRANES)
    show(make_exploration_page(psystem.load(MEMBRANES).explore()).encode())
    for step in range(1, trace.steps + 1):
        tab.keyboard.press("1")
        assert drawn_tree(tab) == true_tree(trace.configuration(step))


def test_a_deep_chain_is_drawn_around_the_chosen_cell(tab, visit, record):
    visit(record(CHAIN), "step=149&cell=150")
    cells = sorted(cell for cell, _, _ in drawn_tree(tab))
    assert 150 in cells and cells == list(range(cells[0], cells[-1] + 1))
    words = drawn(tab, "tissue")
    assert f"Within {cells[0] - 1} more membranes" in words
    assert f"m({cells[-1] + 1}), {199 - cells[-1]} inside" in words


def test_a_thousand_siblings_are_all_counted_and_any_can_be_clicked(tab, visit, record):
    visit(record(SIBLINGS), "step=1")
    positive = sum(state == "+" for _, _, state in drawn_tree(tab))
    assert f"{300 - positive} more labelled m(_), state +" in drawn(tab, "tissue")
    x, y, cell = tab.evaluate("""() => {
      const {targets, view} = viewer.tissue;
      const {x, y, region} = targets.at(-1);
      return [view.x + x * view.scale, view.y + y * view.scale, region.id];
    }""")
    tab.click("#tissue svg", position={"x": x, "y": y})
    assert chosen(tab) == f"m({cell - 1}) (id {cell})"
    assert cell in {each for each, _, _ in drawn_tree(tab)}


def test_long_names_keep_their_fields_and_counts_and_markup_stays_text(tab, visit, record):
    name = "a_name_that_goes_on_and_on_and_on"
    inner = {"label": f"{name}(7)", "objects": f"{name}^123456789012 x"}
    rule = {"name": MARKUP, "in": f"{name}(_)", "send_out": "x"}
    visit(
        record(json.dumps({"cells": [{"label": 1, "cells": [inner]}], "rules": [rule]}, indent=1)), "step=1"
    )
    words = drawn(tab, "tissue")
    assert {"a_name_that…d_on(7)", "a_name_that…d_on123456789012"} <= set(words)
    assert words[-1].startswith("</script><img") and tab.locator("img").count() == 0


def test_a_channel_between_inner_cells_strikes_out_no_words(tab, visit, record):
    cells = "[{label: a, objects: x}, {label: b, objects: between}, {label: c, objects: y}]"
    tab.set_viewport_size({"width": 1800, "height": 600})
    visit(record(f"cells: [{{label: skin, cells: {cells}}}]\nchannels: [{{from: a, to: c}}]\nrules: []"))
    words = tab.locator("#tissue text", has_text="between")
    line, box = tab.locator("#tissue path[stroke='#b4bbc6']").bounding_box(), words.bounding_box()
    assert line["x"] < box["x"] < line["x"] + line["width"] and 0 < line["y"] - box["y"] < box["height"]
    crossed = words.screenshot()
    tab.evaluate("document.querySelector(`#tissue path[stroke='#b4bbc6']`).remove()")
    struck, clear = (imread(io.BytesIO(image)) for image in (crossed, words.screenshot()))
    assert abs(struck - clear)[:, 2:-2].max() < 0.05


def test_a_tissue_carries_no_script_for_membranes_or_neurons(browser, bakery, record):
    assert b"class Diagram" in make_page(record(MEMBRANES)).html
    assert b"class Diagram" not in make_page(bakery).html
