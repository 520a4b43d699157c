import numpy as np
import pytest

from tests.conftest import ROOT
from tests.models.test_library import finished


def direct(image, contrast):
    """Each pixel takes the least number among its like neighbours, until none changes."""
    numbers = np.arange(1, image.size + 1).reshape(image.shape)
    while True:
        before = numbers.copy()
        for shades, least in ((image, numbers), (image.T, numbers.T)):
            alike = np.abs(np.diff(shades, axis=0)) <= contrast
            np.minimum(least[1:], least[:-1].copy(), out=least[1:], where=alike)
            np.minimum(least[:-1], least[1:].copy(), out=least[:-1], where=alike)
        if (numbers == before).all():
            return numbers


def simulated(image, contrast, seed=0):
    run, regions = finished("segmentation", image, seed, contrast=contrast), np.zeros(image.shape, int)
    for _, term, _ in run.objects("region"):
        row, column, region = map(int, term.fields)
        regions[row - 1, column - 1] = region
    assert [count for *_, count in run.objects("regions")] == [len(np.unique(regions))]
    return regions, run.steps


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (7, 1), (5, 8), (23, 17)])
@pytest.mark.parametrize("contrast", [0, 1, 2])
def test_noise(shape, contrast):
    image = np.random.default_rng(contrast).integers(0, 5, shape).astype(float)
    assert (simulated(image, contrast, seed=contrast)[0] == direct(image, contrast)).all()


def test_a_large_image():
    rows, columns = np.mgrid[:256, :256]
    waves = np.sin(rows / 17) + np.cos(columns / 23) + np.sin(rows * columns / 4000)
    image = 40 * np.round(waves) + np.random.default_rng(0).integers(0, 12, waves.shape)
    regions, _ = simulated(image, 7)
    assert (regions == direct(image, 7)).all() and len(np.unique(regions)) > 20


def test_a_winding_region_takes_far_fewer_steps_than_its_length():
    image = np.zeros((41, 41))
    image[1::2], image[1::4, -1], image[3::4, 0] = 1, 0, 0
    regions, steps = simulated(image, 0)
    assert (regions[image == 0] == 1).all() and steps < 100 < (image == 0).sum() / 8


def test_the_example_has_a_ring_with_a_hole_and_a_box_on_a_slope():
    regions, _ = simulated(np.loadtxt(ROOT / "examples" / "shapes.csv", delimiter=","), 20)
    assert len(np.unique(regions)) == len({regions[0, 0], regions[7, 3], regions[7, 6], regions[7, 17]}) == 4
