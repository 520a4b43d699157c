from itertools import product
from math import ceil, isqrt, log2

import numpy as np
import pytest

from psystem.analysis.fit import Fit
from psystem.analysis.formula import FormulaFinder
from psystem.analysis.growth import find_growth
from tests.sweep.random_counts import judge_random_count

SIZES = [5, 12, 16, 33, 70, 150, 300]
WIDE = [2**power for power in range(4, 13)]


def exact_formula(counts, sizes, flags=None, followers=None):
    return FormulaFinder(sizes, followers, flags).find(counts)


def on_grid(count, ns, ks):
    n, k = zip(*product(ns, ks), strict=True)
    return list(map(count, n, k)), {"n": n, "k": k}


@pytest.mark.parametrize(
    ("formula", "count"),
    [
        ("7", lambda n: 7),
        ("n", lambda n: n),
        ("2n - 1", lambda n: 2 * n - 1),
        ("-n + 400", lambda n: 400 - n),
        ("n²/2 + n/2", lambda n: n * (n + 1) // 2),
        ("n³/3 + n²/2 + n/6", lambda n: sum(i * i for i in range(n + 1))),
        ("⌈log₂ n⌉ + 2", lambda n: ceil(log2(n)) + 2),
        ("⌈log₂(n + 1)⌉ - 1", lambda n: n.bit_length() - 1),
        ("3n⌈log₂ n⌉ + n", lambda n: 3 * n * ceil(log2(n)) + n),
        ("⌈log₂ n⌉²/2 + ⌈log₂ n⌉/2 + 1", lambda n: sum(range(ceil(log2(n)) + 1)) + 1),
    ],
)
def test_exact_formulas_in_one_variable(formula, count):
    assert exact_formula([count(n) for n in SIZES], {"n": SIZES}) == Fit(formula, exact=True)


def test_exponential():
    sizes = [1, 2, 3, 5, 8]
    assert exact_formula([3 * 2**n - 1 for n in sizes], {"n": sizes}).text == "3·2^n - 1"


@pytest.mark.parametrize(
    ("ns", "ms"), [([2, 3, 4], [1, 2, 3]), ([2, 4, 8], [3, 5, 6]), (range(1, 9), range(1, 9))]
)
def test_products_of_two_variables(ns, ms):
    n, m = zip(*product(ns, ms), strict=True)
    counts = [3 * a + a * b + 2 * b + 3 for a, b in zip(n, m, strict=True)]
    assert exact_formula(counts, {"n": n, "m": m}).text == "3n + nm + 2m + 3"


@pytest.mark.parametrize(
    ("formula", "count"),
    [
        ("2^n·k + 4", lambda n, k: 2**n * k + 4),
        ("3^n + 2k²", lambda n, k: 3**n + 2 * k * k),
        ("n² + 3⌈log₂ n⌉k", lambda n, k: n * n + 3 * k * ceil(log2(n))),
        ("n·2^n·⌈log₂ k⌉", lambda n, k: n * 2**n * ceil(log2(k))),
    ],
)
def test_products_of_any_shapes(formula, count):
    assert exact_formula(*on_grid(count, [2, 3, 5, 8, 13, 40], [1, 2, 3, 7, 20])) == Fit(formula, exact=True)


def test_a_derived_param_is_used_only_if_the_sizes_do_not_suffice():
    third, twice = [n // 3 for n in SIZES], [2 * n for n in SIZES]
    followers = {"m": twice, "k": third}
    assert exact_formula(twice, {"n": SIZES}, followers=followers).text == "2n"
    assert (
        exact_formula([n * (n // 3) + 1 for n in SIZES], {"n": SIZES}, followers=followers).text == "nk + 1"
    )


def test_formulas_that_the_sizes_cannot_tell_apart_are_both_given():
    assert exact_formula([1, 2, 3], {"n": [1, 2, 3]}) == Fit("n", True, rivals=("⌈log₂ n⌉ + 1",))


def test_a_formula_says_if_no_run_showed_how_to_round():
    between, at = (exact_formula([2, 3, 4, 7], {"n": n}) for n in ([3, 5, 12, 100], [4, 8, 16, 128]))
    assert between == Fit("⌈log₂ n⌉", True, conditions=("n is not a power of two",))
    assert at == Fit("⌈log₂ n⌉", True, conditions=("n is a power of two",))


def test_staircases_that_cancel_need_more_sizes():
    small = range(1, 7)
    assert exact_formula(*on_grid(lambda n, k: 4 * n**3 + isqrt(n) * (k - 1), small, small)) is None


def test_a_formula_must_predict_the_greatest_size():
    assert exact_formula([3, 3, 3, 3, 4], {"n": [5, 6, 7, 8, 9]}) is None


def test_an_outcome_can_be_a_term():
    n, no = [1, 2, 3, 4, 5, 6], [0, 1, 1, 0, 1, 0]
    counts = [2 * a + 3 + b for a, b in zip(n, no, strict=True)]
    assert exact_formula(counts, {"n": n}, {"no": no}).text == "2n + 3 + [no]"


def test_long_names_are_spaced():
    coins, loaves = zip(*product([1, 2, 3], [1, 2, 3]), strict=True)
    counts = [2 * a * b + 3 * b for a, b in zip(coins, loaves, strict=True)]
    assert exact_formula(counts, {"coins": coins, "loaves": loaves}).text == "2 coins loaves + 3 loaves"


def test_a_formula_needs_a_run_that_could_have_refuted_it():
    assert exact_formula([5], {"n": [3]}) is None
    assert exact_formula([5, 9], {"n": [3, 4]}) is None
    assert exact_formula([5, 9, 5, 9], {"n": [3, 4, 3, 4]}) is None
    assert exact_formula([5, 9, 13], {"n": [3, 4, 5]}).text == "4n - 7"


def test_a_second_variable_does_not_vouch_for_a_curve_in_the_first():
    n, k = zip(*product([1, 2, 3], [1, 2, 3, 4]), strict=True)
    assert (
        exact_formula([{1: 10, 2: 47, 3: 59}[a] + b for a, b in zip(n, k, strict=True)], {"n": n, "k": k})
        is None
    )


def test_one_count_off_by_one_spoils_a_formula():
    counts = [10**6 * n * n for n in SIZES]
    counts[3] += 1
    assert exact_formula(counts, {"n": SIZES}) is None


def test_counts_that_depend_on_the_seed_have_no_formula():
    assert exact_formula([1, 2, 3, 1, 2, 4], {"n": [1, 2, 3, 1, 2, 3]}) is None


def test_noise_is_seldom_given_a_formula():
    rng, sizes = np.random.default_rng(0), [32, 64, 128, 256, 512]
    found = [exact_formula(rng.integers(10, 60, 5).tolist(), {"n": sizes}) for _ in range(100)]
    assert sum(fit is not None for fit in found) <= 2


@pytest.mark.parametrize(
    ("growth", "count"),
    [
        ("log n", lambda n: 90 * log2(n) + 20),
        ("log² n", lambda n: 30 * log2(n) ** 2 + 5),
        ("n", lambda n: 4 * n + 100),
        ("n log n", lambda n: 2 * n * log2(n)),
        ("n²", lambda n: n * n / 3 + 40),
    ],
)
def test_growth_through_noise(growth, count):
    noise = np.random.default_rng(1).normal(1, 0.01, len(WIDE))
    fit = find_growth([round(count(n) * error) for n, error in zip(WIDE, noise, strict=True)], {"n": WIDE})
    assert (fit.text, fit.exact) == (growth, False)
    assert fit.error < 0.02


def test_growth_follows_the_worst_case_and_needs_six_sizes():
    worst = [n * n // 7 for n in WIDE]
    assert find_growth([1] * len(WIDE) + worst, {"m": WIDE * 2}).text == "m²"
    assert find_growth(worst[:5], {"m": WIDE[:5]}) is None


def test_growth_is_named_in_each_size():
    fit = find_growth(*on_grid(lambda n, k: n * n // 7 * int(9 * log2(k)), WIDE, WIDE))
    assert fit.text == "n² for fixed k, and like log k for fixed n"


def test_an_exponential_is_not_taken_for_the_growth_in_a_size_with_more_values():
    fit = find_growth(*on_grid(lambda n, k: int(1.7**n) + k % 3, range(8, 20, 2), range(1, 20)))
    assert fit.text == "an exponential in n for fixed k; no fit in k"


def test_an_exponential_may_have_another_size_as_its_base():
    assert find_growth(*on_grid(lambda n, k: k**n, range(1, 9), range(2, 6))).text.startswith(
        "an exponential in n"
    )


def test_what_outruns_every_exponential_is_not_called_one():
    assert find_growth([n**n for n in range(1, 12)], {"n": range(1, 12)}) is None


def test_thousands_of_sizes():
    assert find_growth([n * n // 7 for n in range(1, 9000)], {"n": range(1, 9000)}).text == "n²"


def test_huge_sizes_overflow_nothing():
    sizes = [1e-300, 1, 1e6, 1e20, 1e60, 1e90]
    assert exact_formula([1, 2, 4, 5, 5, 9], {"n": sizes}) is None


def test_a_square_root_does_not_hide_beneath_a_squared_logarithm():
    sizes = [2**power for power in range(2, 9)]
    assert find_growth([8 * ceil(log2(n)) ** 2 + isqrt(n) for n in sizes], {"n": sizes}) is None


def test_a_large_constant_hides_no_growth():
    assert find_growth([10**6 + 5 * n // 7 for n in WIDE], {"n": WIDE}).text == "n"


@pytest.mark.parametrize(
    "count",
    [
        lambda n: 500 + n * n % 7,
        lambda n: n**6 // 7,
        lambda n: min(n, 300),
        lambda n: int(n**0.75),
        lambda n: 10**6 // n,
        lambda n: 1000 * n + n * n // 20,
    ],
    ids=["noise", "steep", "levels off", "between two growths", "falls", "a faster term lies in wait"],
)
def test_no_growth_is_guessed(count):
    assert find_growth(list(map(count, WIDE)), {"n": WIDE}) is None


def test_random_counts_in_two_params_are_never_misnamed():
    outcomes = [judge_random_count(np.random.default_rng(seed)) for seed in range(60)]
    assert set(outcomes) == {"formula", "growth", "no fit"}
    assert min(outcomes.count("formula"), outcomes.count("growth")) >= 8
