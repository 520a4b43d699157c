"""Neurons, synapses and the spike raster, on the page."""

import pytest

import psystem
from psystem.view.page.document import make_page
from psystem.view.page.exploration import make_exploration_page
from psystem.view.page.neuron_rules import neuron_rules
from tests.conftest import ROOT
from tests.viewer.conftest import NEURONS, chosen, drawn, in_chromium_only

SORTER = ROOT / "configs" / "spike_sort.yaml"
RASTER = """() => Object.fromEntries(
  viewer.figures[1].plot.rows.map(({name, spikes}) => [name, spikes.map(Number)]))"""
PLACES = "() => [...viewer.tissue.spots.values()].map(({x, y}) => [x, y])"

RING = """
cells:
  - {label: n(i), for: i in 1..500, objects: a^(i % 5 == 0)}
synapses:
  - {from: n(i), to: n(i % 500 + 1), for: i in 1..500}
rules:
  - {in: n(_), spike: a -> a}
"""


def applied(tab):
    rules = tab.locator("#tissue text:has(tspan[font-weight=bold][font-size='13'])").all_text_contents()
    return [rule.replace("\N{NBSP}", " ") for rule in rules]


@pytest.mark.parametrize(
    ("rule", "texts"),
    [
        ("spike: a^2 -> λ", ["a^2 → λ"]),
        ("spike: a(aa)*/a -> a^2;3", ["a(aa)^* / a → a^2; 3"]),
        ("spike: a -> a, match: a^3(a^5)* | a^4(a^3)*", ["(a^3(a^5)^* ∪ a^4(a^3)^*) / a → a"]),
        ("spike: a -> a, when: count(a) % n == 1", ["a(a^3)^* / a → a"]),
        ("spike: a^n -> a, delay: n - 1", ["a^3 → a; 2"]),
        ("spike: a^c -> a, for: c in 1..n, when: c != i", ["a → a", "a^3 → a"]),
        ("spike: a -> a, when: count(a) > count(b)", ["a^* / a → a if count(a) > count(b)"]),
        ("evolve: b -> c, name: other", ["other"]),
    ],
)
def test_a_rule_reads_as_in_a_textbook(rule, texts):
    text = f"params: {{n: 3}}\ncells: [{{label: h(2)}}]\nrules: [{{in: h(i), {rule}}}]"
    model = psystem.loads(text).model
    assert [each.text for each in neuron_rules(model, [model.initial.cells[0].label])] == texts


@in_chromium_only
def test_a_step_shows_closing_losses_weights_and_the_rules_applied(tab, visit, record):
    trace = record(NEURONS, max_steps=12)
    visit(trace, "step=1")
    assert {"opens in 2", "×2", "input: in", "output: out"} <= set(drawn(tab, "tissue"))
    assert applied(tab) == ["a → a; 2"]
    tab.keyboard.press("ArrowRight")
    assert {"opens in 1", "a lost", "a ×2"} <= set(drawn(tab, "tissue"))
    assert applied(tab) == ["a+ / a → a"]


@in_chromium_only
def test_the_raster_has_the_trains_of_a_trace_and_of_an_exploration(tab, visit, show, record):
    trace = record(NEURONS, max_steps=10)
    visit(trace)
    rows = tab.evaluate(RASTER)
    assert rows["in"] == [1, 0, 1, 1, 0, 0, 1, 0, 0, 0]
    assert rows["output: out"] == rows["3"] == trace.spike_counts()["out"]
    assert rows["2"][:3] == [0, 0, 1]
    show(make_exploration_page(psystem.load(NEURONS).explore(depth=10)).encode())
    for _ in range(10):
        tab.keyboard.press("1")
    assert tab.evaluate(RASTER) == rows


@in_chromium_only
def test_spikes_of_steps_that_were_not_kept_are_marked_as_a_sum(tab, show, tmp_path):
    psystem.load(NEURONS).run(max_steps=12, trace=tmp_path / "part.trace", trace_steps="9..10")
    with psystem.open_trace(tmp_path / "part.trace") as trace:
        show(make_page(trace).html, "step=8")
        total = f"Σ{sum(trace.spike_counts()['out'][:8])}"
    assert total in drawn(tab, "tissue") and total in drawn(tab, "raster")


@in_chromium_only
def test_a_sorter_is_in_layers_and_marks_one_member_of_a_rule(tab, visit, record):
    visit(record(SORTER), "step=2")
    places = tab.evaluate(PLACES)
    layers = [{y for _, y in places[first : first + 4]} for first in (0, 4, 8)]
    assert list(map(len, layers)) == [1, 1, 1] and min(layers[0]) < min(layers[1]) < min(layers[2])
    assert applied(tab) == ["a+ / a → a"] * 3 + ["a4 → a"] * 4


@in_chromium_only
def test_of_many_neurons_the_chosen_one_is_drawn_with_its_neighbours(tab, visit, record):
    visit(record(RING, max_steps=10), "step=2&cell=251")
    assert {"100 of 500 fire", "n(250)", "n(251)", "n(252)"} <= set(drawn(tab, "tissue"))
    assert tab.evaluate(RASTER) == {"500 neurons": [100] * 10, "n(251)": [0, 1, 0, 0, 0] * 2}
    x, y = tab.evaluate("""() => {
      const {axis: {left, width}, top} = viewer.figures[1].plot;
      return [left + 0.65 * width, top + 2];
    }""")
    tab.click("#raster svg", position={"x": x, "y": y})
    assert tab.input_value("#step") == "7" and chosen(tab) != "n(251) (id 251)"
