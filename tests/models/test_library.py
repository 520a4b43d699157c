"""Each shipped model that is not about density peaks, against a direct computation."""

import json
import os
import random
import subprocess
import sys
from itertools import combinations, product
from math import ceil, log2

import numpy as np
import pytest

import psystem
from psystem.language.shipped import shipped_models
from psystem.model.terms import format_multiset
from tests.conftest import ROOT


def finished(name, data=None, seed=0, **params):
    run = psystem.load(name, data, params).run(seed)
    claims = run.to_dict()["claims"]
    assert run.halted and claims and all(claim["holds"] for claim in claims)
    return run


def output(run):
    return [format_multiset(cell.objects) for cell in run.output]


def test_sat_equals_the_truth_table(tmp_path):
    draw, path, answers = random.Random(0), tmp_path / "formula.cnf", []
    for seed in range(60):
        n, m = draw.randint(1, 5), draw.randint(1, 7)
        literals = [*range(1, n + 1), *range(-n, 0)]
        clauses = [draw.choices(literals, k=draw.choice([1, 1, 2, 4])) for _ in range(m)]
        clauses[0] += [clauses[0][0] * draw.choice([1, -1])]  # a repeated literal, or x or not x
        path.write_text(f"p cnf {n} {m}\n" + "".join(f"{' '.join(map(str, c))} 0\n" for c in clauses))
        answer = any(
            all(any(values[abs(i) - 1] == (i > 0) for i in clause) for clause in clauses)
            for values in product([False, True], repeat=n)
        )
        run = finished("sat", path, seed)
        assert output(run) == ["yes" if answer else "no"]
        assert run.steps == 3 * n + n * m + 2 * m + (3 if answer else 4)
        assert len(run.configuration.cells) == 2**n + 1
        answers.append(answer)
    assert 10 < sum(answers) < 50


@pytest.mark.parametrize(
    ("table", "answer"), [([[1, 1], [0, 0]], "no"), ([[2, 2, 2]] * 3, "yes"), ([[1] * 3] * 4, "yes")]
)
def test_sat_on_an_empty_clause_and_on_full_ones(table, answer):
    assert output(finished("sat", np.array(table))) == [answer]


def test_sat_refuses_a_table_that_is_no_formula():
    with pytest.raises(psystem.PSystemError, match="holds only 1"):
        finished("sat", np.array([[1, 3]]))


def test_colouring_equals_a_search_of_all_colourings():
    draw, answers = random.Random(0), []
    for seed in range(40):
        n = draw.randint(2, 5)
        pairs = list(combinations(range(1, n + 1), 2))
        edges = [draw.sample(pair, 2) for pair in draw.sample(pairs, max(1, len(pairs) - draw.randint(0, 2)))]
        edges += draw.choice([[], [], [], edges[:1], [[n, n]]])  # an edge twice, or a loop
        answer = any(all(c[i - 1] != c[j - 1] for i, j in edges) for c in product(range(3), repeat=n))
        run, m = finished("colouring", np.array(edges), seed, n=n), len(edges)
        assert output(run) == ["yes" if answer else "no"]
        assert run.steps == 2 * n + m + ceil(log2(m)) + (11 if answer else 12)
        answers.append(answer)
    assert 8 < sum(answers) < 32


@pytest.mark.parametrize(("graph", "n", "answer"), [("k4", 4, "no"), ("wheel", 5, "yes")])
def test_colouring_on_the_examples(graph, n, answer):
    assert output(finished("colouring", ROOT / "examples" / f"{graph}.csv", n=n)) == [answer]


@pytest.mark.parametrize("edges", [[[1, 4]], [[0, 1]], [[1.5, 2]]])
def test_colouring_refuses_an_unknown_vertex(edges):
    with pytest.raises(psystem.PSystemError, match="whole numbers from 1 to n"):
        finished("colouring", np.array(edges), n=3)


def test_the_generator_makes_equal_numbers_of_any_size():
    halting = psystem.load("generator").explore(depth=12).to_dict()["halting"]
    made = {result["steps"]: result["configuration"]["cells"][0]["objects"] for result in halting}
    assert made == {3 * n: dict.fromkeys("abc", n) for n in range(1, 5)}
    assert len({finished("generator", seed=seed).steps for seed in range(20)}) > 1


@pytest.mark.parametrize(("x", "y"), [(0, 3), (3, 0), (1, 1), (6, 7)])
def test_the_register_machine_multiplies(x, y):
    registers = {term.fields[0]: n for _, term, n in finished("register_machine", x=x, y=y).objects("unit")}
    assert registers == {register: value for register, value in {2: y, 3: x * y}.items() if value}


def test_the_register_machine_runs_another_program():
    run = finished("register_machine", x=4, y=5, action=[-1, 2], then=[2, 1], otherwise=[0, 0])
    assert output(run) == ["at(0) unit(2)^9"]


@pytest.mark.parametrize("seed", range(8))
def test_dbscan_equals_scikit_learn(seed):
    from sklearn.cluster import DBSCAN

    points = np.random.default_rng(seed).integers(
        0, 14, (60, 2)
    )  # with duplicates, and distances of just eps
    min_points = 1 + seed % 6
    expected = DBSCAN(eps=2, min_samples=min_points).fit(points)
    run = finished("dbscan", points, seed, eps=2, min_points=min_points)
    rows = {
        name: sorted(term.fields for _, term, _ in run.objects(name)) for name in ("member", "noise", "core")
    }
    numbers = sorted({cluster for _, cluster in rows["member"]})
    labels = {i: numbers.index(cluster) for i, cluster in rows["member"]} | {i: -1 for (i,) in rows["noise"]}
    assert [labels[i] for i in range(1, 61)] == expected.labels_.tolist()
    assert [i - 1 for (i,) in rows["core"]] == expected.core_sample_indices_.tolist()


def test_the_teaching_models():
    assert output(finished("exchange")) == ["loaf^3"]
    assert output(finished("exchange", coins=100, loaves=4)) == ["loaf^4"]
    assert [output(finished("sum", n=n)) for n in (1, 5, 100)] == [
        ["number(1)"],
        ["number(15)"],
        ["number(5050)"],
    ]
    assert len(set(output(finished("subsets", n=4)))) == 16


def test_every_model_is_listed_and_one_that_needs_nothing_runs(cli):
    listed, table = json.loads(cli("models", "--json").out), cli("models").out
    assert [model["name"] for model in listed] == list(shipped_models())
    for model in listed:
        assert model["description"] and f"{model['name']} " in table
        needs = model["needs_data"] or model["required_params"]
        assert cli("run", model["name"]).status == (2 if needs else 0)
    assert "Needs --data FILE -p n=VALUE" in table


def test_a_printed_model_runs_from_a_copy(cli, rule_file):
    assert "number(5050)" in cli("run", rule_file(cli("models", "sum").out)).out
    assert "Did you mean sat?" in cli("models", "satt").err


def test_a_printed_model_is_utf8_whatever_the_code_page():
    script = "from psystem.cli.main import main; main(['models', 'sat'])"
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True).stdout
    assert printed.decode().splitlines() == shipped_models()["sat"].read_text("utf-8").splitlines()
