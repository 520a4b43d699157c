"""Finding a cell: by a link, by the search box, and when it is in a group."""

import pytest

from psystem.view.page import grouping
from tests.viewer.conftest import chosen, drawn, in_chromium_only, rows

HIVE = """
format: 1
cells:
  - label: bee(i, 2 * i)
    for: i in 1..30
    objects: pollen(i)
  - label: larva
    objects: jelly
rules:
  - in: larva
    relabel: jelly -> λ
    into: queen(1)
"""


@pytest.fixture
def hive(record):
    return record(HIVE)


def found(tab, typed):
    tab.fill("#search", typed)
    return tab.locator("#matches li").all_inner_texts()


@in_chromium_only
def test_a_link_to_a_grouped_cell_opens_its_group_and_says_so(tab, visit, hive, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_CELLS", 4)
    visit(hive, "step=1&cell=20")
    assert chosen(tab) == "27 × bee(_, _)"
    assert rows(tab) == [["pollen(_)", "27", "", "", "27"]]
    assert "id 20 is in a group" in tab.inner_text("#remark")
    assert tab.inner_text("#remark code") == "psystem view run0.trace --id 20"
    tab.keyboard.press("Home")
    tab.wait_for_url("**#step=0&cell=20")


def test_the_search_box_finds_cells_by_id_and_by_any_label_that_they_bear(tab, visit, hive):
    visit(hive, "step=1")
    assert found(tab, "bee(7,14)") == found(tab, "id 7") == found(tab, "bee(_,14)") == ["bee(7, 14) (id 7)"]
    assert found(tab, "30") == ["bee(30, 60) (id 30)", "bee(15, 30) (id 15)"]
    assert found(tab, "larva") == ["larva: now queen(1) (id 31)"]
    assert found(tab, "bee")[-1] == "24 more…"
    assert found(tab, "wasp") == ["No cell has such an id or label."]
    tab.fill("#search", "")
    tab.keyboard.press("Escape")
    tab.keyboard.type("/12")
    tab.keyboard.press("Enter")
    assert chosen(tab) == "bee(12, 24) (id 12)"
    tab.keyboard.press("Home")
    assert tab.input_value("#step") == "0"


@in_chromium_only
def test_the_search_box_leads_to_the_group_of_a_cell(tab, visit, hive, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_CELLS", 4)
    visit(hive)
    assert found(tab, "#20") == ["id 20: in 27 × bee(_, _)"]
    assert found(tab, "bee(20, 40)") == ["bee(20, 40): in 27 × bee(_, _)"]
    monkeypatch.setattr(grouping, "MAX_RARE", 10)
    visit(hive)
    assert found(tab, "bee(20, 40)") == ["perhaps in 27 × bee(_, _)"]


@in_chromium_only
def test_a_grouped_cell_bears_its_present_label(tab, visit, hive, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_CELLS", 0)
    visit(hive, "cell=31")
    assert chosen(tab) == "larva"
    tab.keyboard.press("End")
    assert chosen(tab) == "queen(1)"
    assert "queen(1)" in drawn(tab, "tissue") and "larva" not in drawn(tab, "tissue")
