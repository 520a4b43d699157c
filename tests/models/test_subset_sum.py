import random
from itertools import product

import pytest

import psystem
from tests.models.test_library import finished, output


def test_it_equals_a_search_of_all_subsets():
    draw, answers = random.Random(0), []
    for seed in range(40):
        weights = [draw.randint(0, 12) for _ in range(draw.randint(1, 6))]
        target = draw.randint(0, 25)
        answer = target in map(sum, product(*((0, weight) for weight in weights)))
        run = finished("subset_sum", seed=seed, weights=weights, target=target)
        assert output(run) == ["yes" if answer else "no"]
        assert run.steps == len(weights) + (5 if answer else 6)
        answers.append(answer)
    assert 10 < sum(answers) < 30


@pytest.mark.parametrize(("target", "answer"), [(10**15 + 7, "yes"), (10**15 + 6, "no")])
def test_large_weights_are_exact(target, answer):
    assert output(finished("subset_sum", weights=[10**15, 3, 4, 10**14], target=target)) == [answer]


@pytest.mark.parametrize("params", [{"weights": [1, -2]}, {"weights": [0.5]}, {"target": -1}])
def test_what_is_no_count_is_refused(params):
    with pytest.raises(psystem.PSystemError, match="whole number"):
        psystem.load("subset_sum", params=params)
