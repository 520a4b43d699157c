import csv
import json
from pathlib import Path

import numpy as np
import pytest

from kstdpc_model.cli import reproduce
from kstdpc_model.metrics import Agreement, agreement
from kstdpc_model.reproduction import methods
from kstdpc_model.reproduction.datasets import BENCHMARKS, find_dataset
from kstdpc_model.reproduction.experiment import Outcome, Results, Trial
from kstdpc_model.reproduction.methods import METHODS, PEAK_K, QUICK, READINGS, RIVALS, Grid, Search
from kstdpc_model.reproduction.paper import findings
from kstdpc_model.samples import sample
from tests.conftest import ROOT

PAGE = "Above\n<!-- tables by kstdpc reproduce -->\nstale\n<!-- end of the tables -->\nBelow\n"


@pytest.fixture
def stand_in(kstdpc):
    """Generated points with the name and the shape of Seeds."""
    Path("data").mkdir()
    np.savetxt("data/seeds_dataset.txt", np.column_stack(sample(points=210, dimensions=7)), "%g", "\t")


def test_the_experiment_writes_tables_runs_and_figures(kstdpc, stand_in, monkeypatch):
    few = Grid((8,), ())
    monkeypatch.setattr(reproduce, "QUICK", Search("small", few, few))
    monkeypatch.setattr(methods, "SPECTRAL_NEIGHBOURS", few)
    monkeypatch.setattr(methods, "DBSCAN_RADII", 2)
    Path("page.md").write_text(PAGE)
    status, out, err = kstdpc("reproduce", "data", "--jobs", 1, "--page", "page.md", "--json")
    assert (status, "Spiral is left out" in err) == (0, True)
    runs = json.loads(out)
    assert [run["method"] for run in runs if run["setting"] == "default"] == [
        method.key for method in METHODS
    ]
    assert all((run["steps"] is None) == (run["method"] in ("dbscan", "spectral")) for run in runs)
    with Path("reproduction/runs.csv").open() as file:
        assert [float(row["nmi"]) for row in csv.DictReader(file)] == [run["nmi"] for run in runs]
    tables = Path("reproduction/tables.md").read_text(encoding="utf-8")
    assert Path("page.md").read_text(encoding="utf-8") == f"Above\n{tables}Below\n"
    assert "**not reproduced**" in tables  # no method can beat another on these blobs
    assert Path("reproduction/seeds.png").read_bytes().startswith(b"\x89PNG")


def test_a_new_page_gets_the_tables_and_says_how_points_were_assigned(kstdpc, stand_in):
    assert kstdpc("reproduce", "data", "--methods", "kstdpc_all", "-j", 1, "--page", "new.md").status == 0
    assert Path("new.md").read_bytes() == Path("reproduction/tables.md").read_bytes()
    assert "assigns points through denser ones" in Path("new.md").read_text(encoding="utf-8")


def test_what_cannot_work_is_refused_before_any_run(kstdpc, stand_in):
    Path("runs.csv").write_text("mine")
    assert "runs.csv is not a folder" in kstdpc("reproduce", "data", "-o", "runs.csv").err
    assert "there is no folder absent" in kstdpc("reproduce", "data", "--page", "absent/page.md").err
    assert "already holds a runs.csv" in kstdpc("reproduce", "data", "-o", ".").err
    assert "no place for the tables" in kstdpc("reproduce", "data", "--page", "runs.csv").err
    Path("data/seeds_dataset.txt").write_text("1,2\n3,4\n")
    assert "does not have 210 rows" in kstdpc("reproduce", "data").err
    assert Path("runs.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "ours", "rival", "verdicts"),
    [
        ("Spiral", (1, 1), 0.5, ["reproduced"]),
        ("Spiral", (0.997, 0.98), 0.5, ["**not reproduced**"]),
        ("Banknotes", (0.98, 0.9), 0.5, ["**not reproduced**: higher here", "reproduced"]),
        ("Banknotes", (0.8434, 0.726), 0.9, ["reproduced", "**not reproduced**"]),
        ("Seeds", (0.9, 0.7), 0.8, ["**in accuracy only**"]),
    ],
)
def test_verdicts_follow_the_scores(name, ours, rival, verdicts):
    benchmark = next(each for each in BENCHMARKS if each.name == name)
    scores = {READINGS[0]: (0.1, 0.1), READINGS[1]: ours} | dict.fromkeys(RIVALS, (rival, rival))
    outcomes = [
        Outcome(Trial(benchmark, method, {}, None, None), None, Agreement(*pair, 0), None)
        for method, pair in scores.items()
    ]
    assert [
        found.verdict for found in findings(Results({benchmark: None}, METHODS, QUICK, outcomes, []))
    ] == verdicts


@pytest.mark.parametrize("benchmark", BENCHMARKS, ids=lambda benchmark: benchmark.key)
def test_clean_and_downloaded_folders_give_the_same_data(datasets, benchmark):
    clean, downloaded = (find_dataset(datasets / name, benchmark) for name in ("paper", "as-downloaded"))
    np.testing.assert_allclose(clean.values, downloaded.values)
    assert clean.labels.tolist() == downloaded.labels.tolist()


@pytest.mark.parametrize(
    ("name", "reading", "words"),
    [
        ("D31", 1, "D31 is not reproduced, at {:.2f}"),
        ("Compound", 0, "Compound is not ideal, at {:.2f}"),
        ("Breast Cancer", 1, "Breast Cancer has {:.2f} and {:.2f}"),
        ("Banknotes", 0, "Banknotes is higher here, at {:.2f} and {:.2f}"),
    ],
)
def test_the_manual_has_todays_scores(datasets, name, reading, words):
    benchmark = next(each for each in BENCHMARKS if each.name == name)
    dataset = find_dataset(datasets / "paper", benchmark)
    labels, _ = READINGS[reading].label(dataset.values, benchmark.classes, {"k": PEAK_K[name][reading]})
    manual = " ".join((ROOT / "docs" / "paper.md").read_text(encoding="utf-8").split())
    assert words.format(*agreement(dataset.labels, labels)) in manual
