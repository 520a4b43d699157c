"""The KST-DPC models give the labels of the method."""

import json

import numpy as np
import pytest

from tests.kstdpc import direct
from tests.kstdpc.simulated import assert_same, blobs, clustering, simulate

every_model = pytest.mark.parametrize("model", ["kstdpc_paper", "kstdpc", "kstdpc_log"])
both_densities = pytest.mark.parametrize("density", ["all", "neighbours"])
both_assignments = pytest.mark.parametrize("assign", ["denser", "nearest"])

SQUARES = [[x + shift, y] for shift in (0, 10) for x in (0, 1) for y in (0, 1)]
LINE = np.array([0, 1, 3, 20, 21, 24])


def groups(labels):
    return sorted([row for row, label in enumerate(labels) if label == wanted] for wanted in set(labels))


@pytest.mark.parametrize("seed", [82, 136, 184])
def test_near_ties_in_density_follow_the_models_own_rounding(seed):
    """With k near n, many densities are equal in exact arithmetic."""
    points = np.random.default_rng(seed).normal(size=(10, 2))
    found = clustering(simulate("kstdpc", points, k=8, clusters=9))
    rho = found.scores[:, 0]
    np.testing.assert_allclose(rho, direct.kstdpc(points, 8, 9).scores[:, 0], rtol=1e-14)
    assert_same(found, direct.density_peaks(direct.distances(points), rho, 9, "denser", direct.scaled))


@pytest.mark.parametrize("index", range(20))
def test_the_papers_datasets(datasets, index):
    setting = json.loads((datasets / "expected.json").read_text())[index]
    table = np.genfromtxt(datasets / "paper" / f"{setting['dataset']}.csv", delimiter=",", skip_header=1)[
        :, :-1
    ]
    points = table[~np.isnan(table).any(axis=1)]
    params = {name: setting[name] for name in ("k", "clusters", "density")}
    assert clustering(simulate("kstdpc", points, **params)).labels == setting["labels"]
    if len(points) < 320:
        for model in ("kstdpc_paper", "kstdpc_log"):
            assert clustering(simulate(model, points, assign="denser", **params)).labels == setting["labels"]


@every_model
@both_densities
@both_assignments
def test_random_data_gives_the_direct_result(model, density, assign):
    rng = np.random.default_rng(0)
    for case, n in enumerate([3, 7, 16, 17, 64, 131]):
        points = blobs(n, case, dimensions=int(rng.integers(2, 5)))
        params = {"k": int(rng.integers(1, n)), "clusters": int(rng.integers(1, min(n, 9) + 1))}
        params |= {"density": density, "assign": assign}
        assert_same(clustering(simulate(model, points, seed=case, **params)), direct.kstdpc(points, **params))


@every_model
@both_densities
@both_assignments
def test_ties_and_duplicates_follow_the_tie_rules(model, density, assign):
    """Whole numbers on a line: every sum of distances is exact, so no tie hangs on rounding."""
    for case in range(4):
        points = np.random.default_rng(case).integers(0, 40, (70, 1)).astype(float)
        params = {"k": 1 + case % 2, "clusters": 2 + 2 * case, "density": density, "assign": assign}
        assert_same(clustering(simulate(model, points, **params)), direct.kstdpc(points, **params))


@every_model
@both_assignments
def test_the_seed_changes_nothing(model, assign):
    runs = [simulate(model, blobs(30), seed, k=5, clusters=3, assign=assign) for seed in range(3)]
    for run in runs[1:]:
        assert run.to_dict() | {"seed": 0} == runs[0].to_dict()
        assert np.array_equal(clustering(run).scores, clustering(runs[0]).scores)


@every_model
@both_densities
@pytest.mark.parametrize(
    "points",
    [[0, 0, 0, 0, 9, 9, 9, 9], SQUARES, LINE, LINE * 1e6, LINE * 1e140, LINE * 1e-130, [4, 7]],
    ids=["duplicates", "squares", "line", "millions", "huge", "tiny", "two points"],
)
def test_two_plain_groups(model, density, points):
    n = len(points)
    run = simulate(model, points, k=min(2, n - 1), clusters=2, density=density)
    assert groups(clustering(run).labels) == [list(range(n // 2)), list(range(n // 2, n))]


@every_model
@both_assignments
def test_one_cluster_and_a_cluster_for_every_point(model, assign):
    assert clustering(simulate(model, LINE, clusters=1, assign=assign)).labels == [0] * 6
    assert sorted(clustering(simulate(model, LINE, clusters=6, assign=assign)).labels) == list(range(6))


@every_model
@both_densities
def test_equal_points_are_one_cluster(model, density):
    found = clustering(simulate(model, [[2, 5]] * 5, clusters=1, density=density))
    assert (found.labels, found.centres) == ([0] * 5, [0])


@every_model
@pytest.mark.parametrize(
    ("column", "params", "words"),
    [
        ("0 1 3", ["k=3"], "k must be less than n"),
        ("0 1 3", ["k=0"], "at least 1"),
        ("0 1 3", ["k=1.5"], "whole number"),
        ("0 1 3", ["clusters=4"], "clusters must be"),
        ("0 1 3", ["clusters=0"], "clusters must be"),
        ("0 1 3", ["clusters=1.5"], "clusters must be"),
        ("0 1 3", ["density=neighbors"], "all or neighbours"),
        ("0 1 3", ["density=1"], "all or neighbours"),
        ("0 1 3", ["assign=closest"], "denser or nearest"),
        ("5", [], "at least two rows"),
        ("0 0 9 9", ["clusters=3"], "more clusters than distinct points"),
        ("7 7 7", [], "more clusters than distinct points"),
        ("0 1 nan 3", [], "missing"),
        ("0 1e200 3e200", [], "overflow"),
        ("0 1e-155 3e-155", [], "underflow"),
        ("0 1e-200 3e-200", [], "--scale"),
    ],
)
def test_what_cannot_be_clustered_is_refused(cli, tmp_path, model, column, params, words):
    data = tmp_path / "points.csv"
    data.write_text("\n".join(["x", *column.split()]))
    result = cli("run", model, "--data", data, *(word for param in params for word in ("-p", param)))
    assert result.status == 2
    assert words in result.err
