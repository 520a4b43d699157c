"""The page of an exploration."""

import json
import random
from collections import Counter

import pytest

import psystem
from psystem.errors import LimitError, PSystemError
from psystem.reference.chances import next_step_chances
from psystem.view.page import branching, exploration
from psystem.view.page.exploration import make_exploration_page
from tests.conftest import ROOT
from tests.semantics.systems import OPTIONS, random_system
from tests.viewer.conftest import MARKUP, drawn, in_chromium_only, rows

RUIN = (ROOT / "tests" / "viewer" / "ruin.yaml").read_text("utf-8")

# Takes the given branches, each modulo their number, and reads the page before and after each.
WALK = """(picks) => {
  viewer.rewind();
  const read = () => {
    const {run, moment, node} = viewer;
    const held = (owner, parts) => run.entries(parts, moment.stop).filter((entry) => entry.after)
      .map((entry) => [entry.table.role, owner, run.termText(entry, true), Number(entry.after)]);
    return {
      chances: node.branches?.map((branch) => branch.chance),
      held: [
        ...run.order.flatMap(({id, object, label}) => held(id, [...object, ...label])),
        ...run.channels.flatMap((channel, index) => held(index, channel.state)),
      ],
    };
  };
  const stops = [read()];
  for (const pick of picks) {
    const open = viewer.node.branches?.filter((branch) => branch.target) ?? [];
    if (!open.length) break;
    viewer.take(open[pick % open.length]);
    stops.push(read());
  }
  return stops;
}"""

TWINS = """
format: 1
cells:
  - label: twin
    objects: a
  - label: twin
    objects: b
rules:
  - in: twin
    evolve: a -> b
  - in: twin
    evolve: b -> a
"""

BUDDING = """
format: 1
cells:
  - label: mother
    objects: a
rules:
  - in: mother
    divide: a -> b | c
    into: mother | bud
  - in: mother
    evolve: b -> a
  - in: bud
    dissolve: c -> λ
    into: mother
"""


@pytest.fixture
def explore(show):
    def open_page(rules, link="", **options):
        system = psystem.loads(rules) if isinstance(rules, str) else rules
        show(make_exploration_page(system.explore(**options)).encode(), link)
        return system.model

    return open_page


def words(tab, selector):
    return [" ".join(text.split()) for text in tab.locator(selector).all_inner_texts()]


def facts(configuration):
    held = {("object", 0, str(term), count) for term, count in configuration.environment.items()}
    for cell in configuration.cells:
        held |= {("object", cell.id, str(term), count) for term, count in cell.objects.items()}
        held.add(("label", cell.id, str(cell.label), 1))
    states = (channel.state for channel in configuration.channels)
    return held | {("state", index, str(state), 1) for index, state in enumerate(states) if state}


def assert_is_a_computation(tab, model, picks):
    """Each configuration follows from the last, id for id, and the branches have the law's chances."""
    stops, now = tab.evaluate(WALK, picks), [model.initial]
    for stop in stops:
        configuration = next(each for each in now if facts(each) == set(map(tuple, stop["held"])))
        if stop["chances"] is not None:
            assert stop["chances"] == [float(chance) for _, chance in next_step_chances(model, configuration)]
        after = next_step_chances(model, configuration, by_id=True)
        now = [each for each, _ in after if not isinstance(each, str)]
    return len(stops) - 1


def test_the_branches_lead_to_the_results(tab, explore):
    explore(RUIN)
    assert words(tab, "#outcomes li") == ["gambler: coins(0) 70%", "gambler: coins(10) 30%"]
    assert "Expected steps of a computation that halts: 21." in tab.inner_text("#outcomes")
    assert {f"coins({k})" for k in range(11)} < set(drawn(tab, "graph"))
    assert sorted(text[2:] for text in words(tab, "#choices .branch")) == [
        "lose in gambler · k=3 → coins(2) 50% 1/2",
        "win in gambler · k=3 → coins(4) 50% 1/2",
    ]
    for left in (2, 1, 0):
        tab.locator("#choices .branch", has_text="lose").click()
        assert f"coins({left})" in drawn(tab, "tissue")
    assert words(tab, "#choices p") == [
        "Halted, with gambler: coins(0)",
        "The chance of the path so far is 12.5%.",
    ]
    assert rows(tab) == [["coins(0)", "0", "", "+1", "1"], ["coins(1)", "1", "−1", "", "0"]]


def test_the_graph_the_results_the_keys_and_the_link_all_steer(tab, explore):
    explore(RUIN)
    tab.locator("#graph text", has_text="coins(6)").click(force=True)
    assert tab.input_value("#step") == "3" and "coins(6)" in drawn(tab, "tissue")
    tab.get_by_role("button", name="gambler: coins(10)").click()
    assert tab.input_value("#step") == "7"
    tab.keyboard.press("ArrowLeft")
    taken = tab.inner_text("#choices .taken kbd")
    tab.keyboard.press("2" if taken == "1" else "1")
    assert tab.inner_text("#last") == "of 7" and "coins(8)" in drawn(tab, "tissue")
    tab.wait_for_url(f"**{tab.evaluate('viewer.link()')}")
    tab.reload()
    assert tab.input_value("#step") == "7" and "coins(8)" in drawn(tab, "tissue")
    explore(RUIN, "step=1&path=1.7.1")
    assert tab.inner_text("#remark") == "The link's path leaves this graph after step 1."


@in_chromium_only
def test_play_draws_by_the_chances_until_it_halts(tab, explore):
    explore(RUIN.replace("name: win", "name: win\n    weight: 3"))
    firsts = tab.evaluate(
        "Array.from({length: 4000}, () => drawBranch(viewer.node.branches).target.caption[0])"
    )
    assert Counter(firsts)["coins(4)"] == pytest.approx(3000, abs=170)  # six deviations
    tab.select_option("#speed", "1000")
    tab.click("#play")
    tab.wait_for_selector("#choices .halted")
    assert tab.inner_text("#play") == "Play"


@in_chromium_only
def test_a_step_that_fails_is_listed_and_cannot_be_taken(tab, explore):
    explore(RUIN.replace("name: lose", f"name: {json.dumps(MARKUP)}\n    error: {json.dumps(MARKUP)}"))
    tab.locator("#choices .branch", has_text="fails").click()
    assert MARKUP in tab.inner_text("#remark") and tab.input_value("#step") == "0"
    assert "stops with an error 99.2%" in words(tab, "#outcomes li")
    assert tab.locator("img").count() == 0


@in_chromium_only
def test_cells_keep_their_ids_though_the_graph_ignores_them(tab, explore):
    assert assert_is_a_computation(tab, explore(TWINS), [0, 0, 0]) == 3
    model = explore(psystem.load("subsets", params={"n": 3}))
    assert [assert_is_a_computation(tab, model, [first, 3, 0]) for first in range(3)] == [3, 3, 3]


@in_chromium_only
def test_a_cycle_may_make_more_cells_than_the_picture_has_places_for(tab, explore):
    explore(BUDDING, "step=9&path=" + ".".join("1" * 9))
    assert {"mother", "bud", "divides"} <= set(drawn(tab, "tissue"))


@in_chromium_only
def test_every_path_of_a_random_system_is_one_of_its_computations(tab, explore):
    chance, steps = random.Random(3), 0
    while steps < 20:
        document = random_system(chance, chance.choice(OPTIONS))
        try:
            model = explore(json.dumps(document, indent=1, ensure_ascii=False), depth=3, budget=60)
        except PSystemError:
            continue
        kinds = {rule.kind for rule in model.rules}
        # The plain matcher, given a configuration alone, would use a dissolved cell's id again.
        if not ("dissolve" in kinds and kinds & {"divide", "separate"}):
            steps += assert_is_a_computation(tab, model, [chance.randrange(99) for _ in range(3)])


@in_chromium_only
def test_a_large_graph_is_cut_short_but_leads_to_a_halt(tab, explore, monkeypatch):
    monkeypatch.setattr(branching, "MAX_NODES", 50)
    monkeypatch.setattr(branching, "MAX_BRANCHES", 20)
    explore(psystem.load("sum", params={"n": 8}))
    assert tab.evaluate("viewer.graph.nodes.length") <= 50
    assert "many steps from 1 configuration" in tab.inner_text("#omissions")
    assert tab.locator("#choices .branch").count() == branching.FEW_BRANCHES
    tab.get_by_role("button", name="adder: number(36)").click()
    assert tab.input_value("#step") == "3"


@in_chromium_only
def test_steps_whose_chances_are_too_hard_are_shown_without_them(tab, explore, monkeypatch):
    monkeypatch.setattr(branching, "EFFORT", 3000)
    explore(psystem.load("sum", params={"n": 8}))
    assert set(words(tab, "#choices .chance")) == {"?"}
    tab.keyboard.press("r")
    assert tab.input_value("#step") == "1" and "so far" not in tab.inner_text("#choices")


@in_chromium_only
def test_what_lies_past_the_depth_is_not_called_halted(tab, explore):
    explore(psystem.load("generator"), depth=4)
    assert words(tab, "#outcomes li") == ["store: a b c ≥ 50%", "not followed to the end 50%"]
    assert "stopped at its depth" in tab.inner_text("#omissions")
    tab.evaluate("viewer.reach((node) => node.depth === 4)")
    assert words(tab, "#choices p")[0] == "The page does not hold the steps from here."


def test_the_page_keeps_to_its_size(monkeypatch):
    found = psystem.load("generator").explore(depth=300)
    whole = len(make_exploration_page(found).encode())
    assert len(make_exploration_page(found, whole - 1000).encode()) <= whole - 1000
    with pytest.raises(LimitError, match=r"does not fit in a page of 0\.01 MB"):
        make_exploration_page(found, 10_000)
    monkeypatch.setattr(exploration, "MAX_CELLS", 0)
    with pytest.raises(LimitError, match="at most 0 cells"):
        make_exploration_page(found)
