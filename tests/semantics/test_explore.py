import json

import networkx as nx
import pytest

import psystem
from psystem.analysis.audit.verify import verify
from psystem.analysis.exploration.explore import explore
from psystem.limits import Limits
from tests.conftest import ROOT
from tests.semantics.models import model_text

RACE = model_text("a", "a -> b", "a -> c", "c -> d")
COINS = """
format: 1
cells:
  - label: purse(i)
    for: i in 1..12
    objects: coin
output: purse(_)
rules:
  - in: purse(_)
    evolve: coin -> heads
  - in: purse(_)
    evolve: coin -> tails
  - in: purse(_)
    evolve: heads -> done
  - in: purse(i)
    evolve: tails -> done^(i < 12) odd^(i == 12)
"""


@pytest.fixture
def explored(rule_file):
    return lambda text, **options: explore(psystem.load(rule_file(text)).model, **options)


def test_two_outputs_come_with_witnesses_that_verify(cli, rule_file, tmp_path):
    result = cli("explore", rule_file(RACE), "--witnesses", tmp_path / "found")
    assert "Confluent: no (there are 2 different outputs)." in result.out
    ends = []
    for path in sorted((tmp_path / "found").iterdir()):
        assert cli("verify", path).status == 0
        ends.append(json.loads(cli("show", path, "--json").out)["cells"][0]["objects"])
    assert ends == [{"b": 1}, {"d": 1}]


def test_json_has_the_results_and_the_witnesses(explored):
    found = explored(RACE).to_dict()
    assert [(each["output"][0]["objects"], each["steps"]) for each in found["results"]] == [
        ({"b": 1}, [1]),
        ({"d": 1}, [2]),
    ]
    assert found["witnesses"] == [[{"r1": 1}], [{"r2": 1}, {"r3": 1}]]


def test_a_confluent_system_writes_no_witness(cli, rule_file, tmp_path):
    result = cli(
        "explore", rule_file(model_text("a", "a -> b", "a -> c", "b -> c")), "--witnesses", tmp_path / "w"
    )
    assert "Confluent: yes" in result.out
    assert not (tmp_path / "w").exists()


def test_a_cycle_gives_every_step_count(explored):
    found = explored(model_text("s", "s -> a", "a -> b", "b -> c", "c -> a", "a -> end"), depth=9).to_dict()
    assert [entry["steps"] for entry in found["halting"]] == [2, 5, 8]
    assert found["cycle"] == {"from_step": 1, "length": 3}
    assert (found["complete"], found["confluent"], found["stopped"]) == (False, "yes", None)


def test_a_long_way_round_makes_it_incomplete(explored):
    text = model_text("a", "a -> b", "a -> c", "a -> d", "b -> c", "c -> d")
    assert [explored(text, depth=depth).complete for depth in (2, 3)] == [False, True]


def test_it_says_when_it_stops_at_the_depth(cli, rule_file):
    result = cli("explore", rule_file(model_text("a", "a -> a b")), "--depth", 5)
    assert "Stopped at depth 5" in result.out
    assert "Confluent: unknown" in result.out


def test_a_huge_count_is_one_choice(explored):
    found = explored(
        model_text("a^1000000000000000001", "a^2 -> b", "a -> c", priorities="r1 > r2", priority="weak")
    )
    assert found.to_dict()["halting"][0]["configuration"]["cells"][0]["objects"] == {"b": 5 * 10**17, "c": 1}
    assert found.complete


@pytest.mark.parametrize(
    "text",
    [
        model_text("a^1000000000000000000", "a -> b", "a -> c"),
        model_text("each(a(i) for i in 1..40)", "a(x) a(y) -> b(x * y)"),
    ],
)
def test_one_endless_step_stops_at_the_budget_and_still_finds_witnesses(cli, rule_file, text):
    result = cli("explore", rule_file(text), "--budget", 50)
    assert "Stopped at the budget, 50 configurations, with choices in step 1 untried." in result.out
    assert "Confluent: no (there are at least 49 different outputs)." in result.out


@pytest.mark.parametrize(
    "text",
    [
        model_text("a^1000000000000000000", "a -> b", "a -> b"),
        model_text("each(a(i) for i in 1..300)", "a(x) a(y) a(z) a(w) -> b"),
    ],
)
def test_endless_work_on_few_configurations_stops_too(explored, text):
    found = explored(text, budget=10)
    assert (found.stopped, found.complete, found.confluent) == ("budget", False, "unknown")


def test_it_keeps_to_the_memory_limit(rule_file):
    model = psystem.load(rule_file(model_text("each(a(i) for i in 1..300)", "a(x) a(y) a(z) -> b"))).model
    with pytest.raises(psystem.PSystemError, match="--max-memory"):
        explore(model, limits=Limits(memory=1))


def test_equal_cells_are_not_told_apart(explored):
    text = """
format: 1
cells:
  - label: hub
    objects: a^8
  - label: spoke
    for: i in 1..40
rules:
  - from: hub
    to: spoke
    symport: a
"""
    assert len(explored(text, budget=100).successors) == 22  # the partitions of 8


def test_choices_that_add_up_alike_are_merged_as_they_are_made(explored):
    found = explored(model_text("each(a(i) for i in 1..40)", "a(_) -> x", "a(_) -> y"), budget=100)
    assert (len(found.successors), found.complete) == (41, True)


def test_independent_cells_are_bundled_and_witnesses_pass_through(explored, tmp_path):
    found = explored(COINS)
    assert [node.bundle.size() for node in found.nodes] == [1, 4096, 1, 1]
    assert (found.confluent, found.complete, len(found.successors)) == ("no", True, 4096)
    ends = set()
    for path in found.write_witnesses(tmp_path):
        with psystem.open_trace(path) as trace:
            assert trace.halted and verify(trace).ok
            ends.update(map(str, trace.configuration().cells[-1].objects))
    assert ends == {"done", "odd"}


def test_bundles_can_be_turned_off(cli, rule_file):
    found = json.loads(cli("explore", rule_file(COINS), "--no-bundles", "--budget", 200, "--json").out)
    assert (found["bundles"], found["stopped"]) == (0, "budget")


def test_sat_gives_one_answer_however_it_chooses():
    found = psystem.load("sat", ROOT / "examples" / "satisfiable.cnf").explore().to_dict()
    assert (found["confluent"], found["complete"]) == ("yes", True)
    output = [{"label": "env", "objects": {"yes": 1}}]
    assert found["results"] == [{"output": output, "answer": {"yes": 1}, "steps": [32], "chance": 1}]


def test_an_error_on_one_path_does_not_hide_the_others(cli, rule_file):
    result = cli("explore", rule_file(model_text("a(0)", "a(x) -> b(1 / x)", "a(x) -> c")))
    assert 'Error: a computation stops in step 1: rule "r1" with x = 0' in result.out
    assert "1: c" in result.out


def test_the_graph(explored):
    graph = explored(RACE).graph()
    named = nx.relabel_nodes(graph, dict(graph.nodes.data("configuration")))
    assert list(named.edges.data("rules")) == [
        ("[a]1", "[b]1", "r1"),
        ("[a]1", "[c]1", "r2"),
        ("[c]1", "[d]1", "r3"),
    ]
    assert [name for name, halting in named.nodes.data("halting") if halting] == ["[b]1", "[d]1"]


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        (".graphml", nx.read_graphml),
        (".gexf", nx.read_gexf),
        (".gml", nx.read_gml),
        (".json", lambda path: nx.adjacency_graph(json.loads(path.read_text()))),
    ],
)
def test_graph_files_read_back_with_awkward_names(cli, rule_file, tmp_path, suffix, read):
    path = tmp_path / f"graph{suffix}"
    assert cli("explore", rule_file(RACE.replace("r3", """'<é> & "b"'""")), "--graph", path).status == 0
    assert [rules for *_, rules in read(path).edges.data("rules")] == ["r1", "r2", '<é> & "b"']


def test_a_graph_replaces_no_file_unasked(cli, rule_file, tmp_path):
    path = tmp_path / "graph.dot"
    path.write_text("mine")
    assert cli("explore", rule_file(RACE), "--graph", path).status == 2
    assert path.read_text() == "mine"
    assert cli("explore", rule_file(RACE), "--graph", path, "--force").status == 0
    assert '2 -> 3 [label=" r3 "];' in path.read_text()
    assert ".graphml" in cli("explore", rule_file(RACE), "--graph", tmp_path / "graph.png").err


@pytest.mark.parametrize("options", [{"depth": -1}, {"depth": 1.5}, {"budget": 0}])
def test_bad_bounds_are_refused(explored, options):
    with pytest.raises(psystem.PSystemError, match="must be a whole number"):
        explored(RACE, **options)


@pytest.mark.parametrize("node", [-1, 99])
def test_a_trace_needs_a_node_that_exists(explored, tmp_path, node):
    with pytest.raises(psystem.PSystemError, match="no node"):
        explored(RACE).write_trace(node, tmp_path / "none.trace")
