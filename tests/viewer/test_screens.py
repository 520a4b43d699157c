"""What is on the screen at once, on a laptop and on a phone, and what a saved figure holds."""

import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

import psystem
from psystem.view.page.document import make_page
from tests.conftest import ROOT
from tests.viewer.conftest import BAKERY, MEMBRANES, NEURONS, chosen, in_chromium_only, saved

BOXES = "(elements) => elements.map((each) => each.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def clustering(tmp_path_factory):
    """A page with points, and with more rules than fit under them."""
    path = tmp_path_factory.mktemp("clustering") / "run.trace"
    points = np.loadtxt(ROOT / "examples" / "blobs.csv", delimiter=",", skiprows=1, usecols=(0, 1))[::5]
    psystem.load("kstdpc", points, {"k": 3, "clusters": 3}).run(trace=path)
    with psystem.open_trace(path) as trace:
        return make_page(trace).html


def boxes(tab, selector):
    return tab.locator(selector).evaluate_all(BOXES)


def is_uncovered(tab, selector):
    """Whether a pointer at its top and at its bottom would be on it, or else on its drawing."""
    return tab.locator(selector).evaluate("""(element) => {
      const {left, right, top, bottom} = element.getBoundingClientRect();
      const at = (y) => document.elementFromPoint((left + right) / 2, y);
      return [top + 5, bottom - 5].every((y) => (element.ownerSVGElement ?? element).contains(at(y)));
    }""")


def test_a_laptop_shows_the_points_with_the_rows_that_apply(tab, show, clustering):
    tab.set_viewport_size({"width": 1280, "height": 800})
    show(clustering)
    for keys in (["End"], ["Home", "ArrowRight"]):
        for key in keys:
            tab.keyboard.press(key)
        rule = tab.evaluate("viewer.moment.applied[0].table.rule.name")
        assert is_uncovered(tab, f'#activity text:text-is("{rule}")')
        assert is_uncovered(tab, "#axis") and is_uncovered(tab, "#points .figure")


def test_a_phone_shows_the_cell_that_is_tapped_and_the_control_that_has_the_focus(tab, show, clustering):
    tab.set_viewport_size({"width": 390, "height": 700})
    show(clustering, "step=1")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    tab.locator("#tissue text", has_text="hub").click()
    assert chosen(tab).startswith("hub")
    assert is_uncovered(tab, "#chooser") and is_uncovered(tab, "#contents")

    tab.evaluate("scrollTo(0, scrollY + byId('zoom-in').getBoundingClientRect().top - 20)")
    assert not is_uncovered(tab, "#zoom-in")
    tab.evaluate("byId('link').focus()")
    tab.keyboard.press("Tab")
    assert tab.evaluate("document.activeElement.id") == "zoom-in" and is_uncovered(tab, "#zoom-in")


@pytest.mark.parametrize("width", [390, 700])
@in_chromium_only
def test_no_labels_of_the_chart_overprint(tab, show, clustering, width):
    tab.set_viewport_size({"width": width, "height": 700})
    show(clustering)
    for rows in ("rules", "phases"):
        tab.select_option("#rows", rows)
        labels = boxes(tab, "#activity text")
        assert len(labels) > 10
        for one, other in combinations(labels, 2):
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            assert across <= 0 or abs(one["top"] - other["top"]) > 9


@in_chromium_only
def test_a_saved_chart_has_the_step_marker_and_its_axis_on_top(tab, show, clustering):
    show(clustering, "step=999")
    picture = ElementTree.fromstring(saved(tab, "activity", "SVG")[1])
    (chart,), (cursor,) = boxes(tab, "#activity svg"), boxes(tab, "#cursor")
    left = float(picture.find("*[@id='step-marker']").get("d")[1:].split()[0])
    assert left == pytest.approx(cursor["left"] - chart["left"], abs=1)
    assert tab.get_attribute("#axis", "transform") != "translate(0 0)"
    assert picture.find("*[@id='axis']").get("transform") is None


@in_chromium_only
@pytest.mark.parametrize("inner", ["", "cells: [{label: d}]"], ids=["tissue", "nested"])
def test_a_long_name_is_not_cut_in_the_middle_of_a_letter(tab, visit, record, inner):
    name = "𝑎" * 40
    rules = f"rules: [{{name: {name}, in: c, evolve: a -> {name}b}}]"
    visit(record(f"cells: [{{label: c, objects: a, {inner}}}]\n{rules}"), "step=1")
    assert f"{name[:11]}…" in ElementTree.fromstring(saved(tab, "tissue", "SVG")[1]).itertext()
    assert saved(tab, "tissue", "PNG")[1].startswith(b"\x89PNG")


@pytest.mark.parametrize(("rules", "step"), [(BAKERY, 2), (MEMBRANES, 3), (NEURONS, 1)])
def test_cairo_draws_a_saved_figure_as_the_browser_does(tab, visit, record, rules, step):
    cairosvg = pytest.importorskip("cairosvg")
    visit(record(rules, max_steps=9), f"step={step}")
    name, png = saved(tab, "tissue", "PNG")
    assert name == f"tissue-step-{step}.png"
    theirs = cairosvg.svg2png(saved(tab, "tissue", "SVG")[1], scale=3)
    browser, cairo = (1 - imread(io.BytesIO(image))[..., :3].mean(axis=2) for image in (png, theirs))
    (figure,) = boxes(tab, "#tissue svg")
    for box in boxes(tab, "#tissue text"):
        top, left = (round(3 * (box[side] - figure[side])) for side in ("top", "left"))
        place = np.s_[top : top + round(3 * box["height"]), left : left + round(3 * box["width"])]
        assert cairo[place].sum() == pytest.approx(browser[place].sum(), rel=0.35)
    assert cairo.sum() == pytest.approx(browser.sum(), rel=0.1)
