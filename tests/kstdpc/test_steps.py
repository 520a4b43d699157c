"""The shape and the cost of the KST-DPC models."""

from math import log2

import numpy as np
import pytest

import psystem
from tests.kstdpc import direct
from tests.kstdpc.simulated import assert_same, blobs, clustering, failed_claims, phase_steps, simulate


def test_it_starts_with_a_cell_for_each_point_and_an_empty_hub():
    cells = psystem.load("kstdpc", blobs(5)).model.initial.cells
    assert [str(cell.label) for cell in cells] == [*(f"point({i})" for i in range(1, 6)), "hub"]
    assert not cells[-1].objects


def test_after_n_steps_each_cell_holds_its_row():
    run = psystem.load("kstdpc", np.array([[0.0], [1], [3], [7]])).run(max_steps=4)
    row = sorted(term.fields for cell, term, _ in run.objects("d") if cell == 2)
    assert row == [(1, 1), (2, 0), (3, 2), (4, 6)]


@pytest.mark.parametrize("density", ["all", "neighbours"])
@pytest.mark.parametrize(
    ("n", "k", "clusters"), [(32, 1, 1), (32, 8, 31), (32, 31, 4), (33, 6, 5), (100, 9, 3)]
)
def test_the_tuned_model_keeps_its_claims(n, k, clusters, density):
    params = {"k": k, "clusters": clusters, "density": density}
    nearest = simulate("kstdpc", blobs(n), assign="nearest", **params)
    listed = {"distances": n, "density": 1, "entropy": k, "delta": n, "gamma": 1, "assign": 1}
    assert phase_steps(nearest).items() >= listed.items()
    assert failed_claims(nearest) == []
    denser = simulate("kstdpc", blobs(n), **params)
    assert failed_claims(denser) == []
    assert not any("Assignment" in claim["says"] for claim in denser.to_dict()["claims"])


def test_the_papers_system_is_one_short_file_of_its_kinds_of_rule():
    model = psystem.load("kstdpc_paper", blobs(5)).model
    assert (len(model.sources), len(model.initial.cells), model.params["assign"]) == (1, 6, "nearest")
    assert not model.initial.cells[-1].objects
    assert len(model.rules) <= 25
    assert {rule.kind for rule in model.rules} == {"evolve", "symport", "antiport", "divide"}


@pytest.mark.parametrize("density", ["all", "neighbours"])
@pytest.mark.parametrize(("n", "k", "clusters"), [(2, 1, 1), (20, 19, 7), (33, 6, 32)])
def test_the_papers_system_meets_the_stated_counts(n, k, clusters, density):
    run = simulate("kstdpc_paper", blobs(n), k=k, clusters=clusters, density=density)
    assert phase_steps(run).items() >= {"step3_density": 1, "step5_gamma": 1, "step8_assign": 1}.items()
    assert failed_claims(run) == []


@pytest.mark.parametrize("k", [1, 2, 16, 31])
def test_the_total_holds_on_a_long_chain_of_parents(k):
    run = simulate("kstdpc", 1.2 ** np.arange(32), k=k, clusters=1, density="neighbours")
    assert run.steps <= 2 * 32 + k + 32 * log2(32) + 3


def test_the_work_stays_quadratic_with_many_neighbours():
    n = 200
    assert simulate("kstdpc", np.arange(n) ** 1.1, k=50).to_dict()["applications"] < 4 * n * n


@pytest.mark.parametrize("density", ["all", "neighbours"])
@pytest.mark.parametrize("assign", ["denser", "nearest"])
@pytest.mark.parametrize(("n", "k", "clusters"), [(2, 1, 1), (33, 32, 1), (64, 1, 60), (50, 6, 4)])
def test_the_logarithmic_model_is_bounded_and_keeps_its_claims(n, k, clusters, density, assign):
    run = simulate("kstdpc_log", blobs(n), k=k, clusters=clusters, density=density, assign=assign)
    assert failed_claims(run) == []
    assert max(run.to_dict()["max_reads"], run.to_dict()["max_writes"]) <= 8


def test_pointer_jumping_crosses_a_long_chain_in_logarithmic_time():
    points, params = 1.05 ** np.arange(128), {"k": 2, "clusters": 1, "density": "neighbours"}
    assert phase_steps(simulate("kstdpc", points, **params))["assign"] > 120
    assert phase_steps(simulate("kstdpc_log", points, **params))["assign"] <= 2 * log2(128) + 4


def test_many_neighbours_and_clusters_take_at_most_twice_the_steps():
    few = simulate("kstdpc_log", blobs(512), k=8, clusters=4)
    many = simulate("kstdpc_log", blobs(512), k=256, clusters=128)
    assert many.steps <= 2 * few.steps
    assert many.to_dict()["model_class"] == "bounded"
    assert_same(clustering(many), direct.kstdpc(blobs(512), 256, 128))


@pytest.mark.parametrize("k", [1, 4, 5])
def test_rows_that_repeat_with_the_lanes_still_give_the_nearest(k):
    """Each lane then lies within one cluster, so the radius keeps out few points."""
    points = blobs(64, groups=1) + 50 * (np.arange(64) % 4)[:, None]
    params = {"k": k, "clusters": 4, "density": "neighbours"}
    assert_same(clustering(simulate("kstdpc_log", points, **params)), direct.kstdpc(points, **params))


def test_eight_times_the_points_take_less_than_1_6_times_the_steps():
    small, large = (simulate("kstdpc_log", blobs(n), k=8, clusters=4).steps for n in (128, 1024))
    assert large < 1.6 * small
