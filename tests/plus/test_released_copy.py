"""A user's copy of kstdpc_plus.yaml from version 0.1.0 runs on today's parts, and gives the same labels.

Do not regenerate the files in released/.
"""

import json
from pathlib import Path

import pytest

from kstdpc_model.clustering import cluster
from kstdpc_model.samples import sample
from psystem.language.loader import load_model
from psystem.run.run import Run

RELEASED = Path(__file__).parent / "released"
COPY = RELEASED / "kstdpc_plus.yaml"
LABELS = json.loads((RELEASED / "labels.json").read_text())
SETS = {
    "one blob": sample("blobs", 120, 1)[0],
    "rounded": sample("blobs", 150, 4)[0].round(),
    "spirals": sample("spirals", 240)[0],
    "many columns": sample("blobs", 100, 5, 12)[0],
}


@pytest.mark.parametrize("clusters", [0, 4])
@pytest.mark.parametrize("name", SETS)
def test_gives_the_labels_that_it_gave(name, clusters):
    labels = cluster(SETS[name], clusters or None, model=COPY).labels
    assert labels.tolist() == [int(digit, 36) for digit in LABELS[f"{name}, clusters = {clusters}"]]


def test_its_params_and_claims_still_hold():
    run = Run(load_model(COPY, SETS["rounded"], {"votes": 3, "faint": 1, "plain": 1e6}))
    run.advance()
    assert [claim.holds for claim in run.claims] == [True] * 5
