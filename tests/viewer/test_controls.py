"""The page as a user works it."""

import json
from xml.etree import ElementTree

import pytest

from benchmarks.page import measure_page
from psystem.errors import RunError
from psystem.trace.reader import open_trace
from tests.viewer.conftest import BAKERY, MARKUP, chosen, drawn, in_chromium_only, rows, saved

CLOCK = "format: 1\ncells:\n  - label: 1\n    objects: a\nrules:\n  - in: 1\n    evolve: a -> a\n"


def test_a_step_shows_contents_states_cargo_and_source(tab, visit, bakery):
    visit(bakery, "step=2&cell=1")
    assert rows(tab) == [["flour", "6", "−2", "", "4"], ["miller – baker", "open", "shut"]]
    assert {"miller", "flour4", "open → shut", "flour2", "env"} <= set(drawn(tab, "tissue"))
    assert "symport: flour^2\nstate: open -> shut" in tab.inner_text("#applications")
    assert {"milling", "deliver", "refund", "never applied"} <= set(drawn(tab, "activity"))


def test_keys_move_and_the_link_reopens_the_place(tab, visit, bakery):
    visit(bakery)
    for key, step in [("ArrowLeft", 0), ("End", bakery.steps), ("Home", 0), ("ArrowRight", 1), ("]", 1)]:
        tab.keyboard.press(key)
        assert tab.input_value("#step") == str(step)
    tab.wait_for_url("**#step=1&cell=2")
    tab.reload()
    tab.wait_for_selector("#tissue svg")
    assert (tab.input_value("#step"), chosen(tab)) == ("1", "baker (id 2)")
    tab.keyboard.press("]")
    tab.keyboard.press("n")
    assert tab.input_value("#step") == "4"  # the first sale


@in_chromium_only
def test_a_link_to_nowhere_opens_the_nearest_place(tab, visit, bakery):
    visit(bakery, "step=999&cell=<b>")
    assert (tab.input_value("#step"), tab.input_value("#chooser")) == (str(bakery.steps), "1")
    assert tab.locator("#remark p").all_inner_texts() == [
        "The page has no cell with that id, so it shows miller (id 1).",
        f"The page does not stop at that step, so it shows step {bakery.steps}.",
    ]
    tab.keyboard.press("Home")
    assert tab.inner_text("#remark") == ""


@in_chromium_only
def test_play_runs_to_the_end_and_stops(tab, visit, bakery):
    visit(bakery)
    tab.select_option("#speed", "100")
    tab.click("#play")
    tab.wait_for_selector("#play:text('Play')")
    assert tab.input_value("#step") == str(bakery.steps)


def test_the_slider_the_chart_and_the_tissue_answer_the_pointer(tab, visit, bakery):
    visit(bakery)
    tab.fill("#slider", "3")
    assert tab.inner_text("#applied-title") == "Rules applied in step 3"
    tab.locator("#tissue text", has_text="shop").click()
    assert chosen(tab) == "shop (id 3)"
    tab.locator("#activity text").get_by_text("5", exact=True).click()
    assert tab.input_value("#step") == "5"


@in_chromium_only
def test_a_division_is_drawn_and_told(tab, visit, record):
    visit(record("subsets", params={"n": 2}), "step=1&cell=2")
    assert "divides" in drawn(tab, "tissue")
    assert tab.inner_text("#story").startswith("Made in step 1 from id 1. Splits off id 4.")
    tab.get_by_role("button", name="id 4").click()
    assert tab.inner_text("#story").startswith("Does not exist yet. Made in step 2 from id 2.")


@in_chromium_only
def test_a_long_list_says_how_much_more_there_is(tab, visit, record):
    visit(record("format: 1\ncells:\n  - label: 1\n    objects: each(a(i / 3) for i in 1..100)\nrules: []\n"))
    tab.get_by_role("button", name="40 more…").click()
    assert len(rows(tab)) == 100
    tab.fill("#filter", "a(33.")
    assert rows(tab) == [["a(33.33)", "1", "", "", "1"]]
    tab.check("#digits")
    assert rows(tab)[0][0] == f"a({100 / 3})"


@in_chromium_only
def test_a_failed_run_shows_its_error(tab, visit, record, tmp_path):
    with pytest.raises(RunError):
        record(BAKERY.read_text() + "  - in: shop\n    evolve: loaf -> λ\n    error: The loaf is burnt.\n")
    with open_trace(tmp_path / "run0.trace") as trace:
        visit(trace)
    assert "The loaf is burnt." in tab.inner_text("#ending")


@in_chromium_only
def test_markup_in_a_rule_file_stays_text(tab, visit, record):
    quoted = json.dumps(MARKUP)
    text = f"""
format: 1  # {MARKUP}
name: {quoted}
description: {quoted}
params:
  word: plain
cells:
  - label: constructor
    objects: toString
rules:
  - name: {quoted}
    phase: {quoted}
    in: constructor  # {MARKUP}
    evolve: toString -> b
"""
    visit(record(text, params={"word": "<b>x</b>"}), "step=1")
    assert tab.title() == tab.inner_text("#name") == tab.inner_text("#description") == MARKUP
    assert "word = <b>x</b>" in tab.inner_text("#facts")
    assert tab.inner_text("#applications").count(MARKUP) == 2  # the heading and the comment
    assert tab.locator("img, b").count() == 0 and tab.locator("script").count() == 2
    for figure in ("tissue", "activity"):
        assert "</script>" in "".join(ElementTree.fromstring(saved(tab, figure, "SVG")[1]).itertext())


def test_a_control_that_was_clicked_leaves_the_keys_to_the_page(tab, visit, bakery):
    visit(bakery)
    tab.focus("#chooser")
    tab.select_option("#chooser", "2")
    for key, step in [("ArrowRight", 1), ("End", bakery.steps)]:
        tab.keyboard.press(key)
        assert (tab.input_value("#step"), tab.input_value("#chooser")) == (str(step), "2")
    for control in ("#back", "#digits"):
        tab.keyboard.press("Home")
        tab.click(control)
        for words in ("Pause", "Play"):
            tab.keyboard.press("Space")
            assert tab.inner_text("#play") == words
    assert tab.is_checked("#digits")


def test_space_presses_a_control_that_was_reached_with_tab(tab, visit, bakery):
    visit(bakery)
    tab.focus("#filter")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Space")
    assert tab.is_checked("#digits") and tab.inner_text("#play") == "Play"
    tab.focus("#earlier")
    tab.keyboard.press("Shift+Tab")
    tab.keyboard.press("End")
    assert (tab.input_value("#step"), tab.input_value("#chooser")) == (str(bakery.steps), "1")


def test_a_step_can_be_typed_during_play(tab, visit, record):
    visit(record(CLOCK, max_steps=3000))
    tab.click("#play")
    tab.click("#step")
    tab.keyboard.press("ControlOrMeta+a")
    tab.keyboard.type("2345", delay=60)
    tab.keyboard.press("Enter")
    assert tab.inner_text("#applied-title") == "Rules applied in step 2,345"
    tab.keyboard.press("ArrowRight")
    assert tab.input_value("#step") == "2346"


@in_chromium_only
def test_the_filter_ignores_spaces_and_knows_wildcards(tab, visit, record):
    objects = "neg(1, 3) neg(1, 31) neg(2, 3) neg([1, 2], 3) x(1 / 3)"
    visit(record(f"format: 1\ncells:\n  - label: 1\n    objects: {objects}\nrules: []\n"))
    for typed, found in {
        "neg(1,3)": {"neg(1, 3)"},
        " neg( 1 , 3": {"neg(1, 3)", "neg(1, 31)"},
        "neg(_,3)": {"neg(1, 3)", "neg(2, 3)", "neg([1, 2], 3)"},
        "[1,": {"neg([1, 2], 3)"},
        "0.333333": {"x(0.3333)"},
        ".*": set(),
    }.items():
        tab.fill("#filter", typed)
        assert {row[0] for row in rows(tab)} == found


@in_chromium_only
def test_the_benchmark_measures_a_page(browser, cli, bakery):
    page = bakery.path.with_suffix(".html")
    cli("view", bakery.path)
    figures = measure_page(page, browser, moves=2)
    assert figures.megabytes == page.stat().st_size / 1e6
    assert 0 < figures.median_step_ms <= figures.slowest_step_ms
