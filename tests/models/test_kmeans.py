from collections import Counter

import numpy as np
import pytest

import psystem
from tests.models.test_library import finished


def result(run):
    def fields(name):
        return [term.fields[-1] for term in sorted(term for _, term, _ in run.objects(name))]

    return np.array(fields("centre")), np.array(fields("member"), int) - 1, fields("inertia")[0]


def blobs(dimensions, k, size=12):
    draw = np.random.default_rng(dimensions)
    middles = 30 * np.arange(k)[:, None] + draw.normal(0, 3, (k, dimensions))
    return np.repeat(middles, size, axis=0) + draw.normal(size=(k * size, dimensions))


@pytest.mark.parametrize(("dimensions", "k"), [(1, 3), (2, 5), (3, 1), (20, 4)])
def test_it_finds_the_means_of_distant_groups(dimensions, k):
    points = blobs(dimensions, k)
    centres, labels, inertia = result(finished("kmeans", points, k=k))
    groups = points.reshape(k, -1, dimensions)
    assert np.allclose(centres[labels], np.repeat(groups.mean(axis=1), 12, axis=0))
    assert inertia == pytest.approx(((groups - groups.mean(axis=1, keepdims=True)) ** 2).sum())


@pytest.mark.parametrize("moves", [0, 2])
def test_the_result_is_consistent_on_points_with_no_groups(moves):
    points = np.random.default_rng(0).integers(0, 6, (40, 3)).astype(float)  # with ties and repeats
    centres, labels, inertia = result(finished("kmeans", points, k=6, islands=3, generations=4, moves=moves))
    squares = ((points[:, None] - centres) ** 2).sum(axis=2)
    assert np.allclose(squares[np.arange(40), labels], squares.min(axis=1))
    assert inertia == pytest.approx(squares.min(axis=1).sum())


def test_evolution_escapes_where_one_trial_is_stuck():
    points = blobs(2, 8, size=5)
    once, evolved = (
        [result(finished("kmeans", points, seed, k=8, islands=2, generations=g))[2] for seed in range(6)]
        for g in (1, 60)
    )
    assert max(evolved) < 150 and max(once) > 1000


def test_the_first_centres_are_drawn_uniformly():
    run = psystem.load("kmeans", np.arange(4.0)[:, None], {"k": 1, "islands": 2000}).run(max_steps=1)
    drawn = Counter(term.fields[1] for _, term, _ in run.objects("trial"))
    assert len(drawn) == 4 and all(400 < times < 600 for times in drawn.values())


def test_equal_points_and_more_centres_than_places():
    _, labels, inertia = result(finished("kmeans", np.ones((3, 2)), k=3, generations=2))
    assert inertia == 0 and set(labels) == {0}


def test_values_that_would_overflow_are_refused():
    with pytest.raises(psystem.PSystemError, match="would overflow"):
        finished("kmeans", np.array([[1e200], [0]]), k=1)
