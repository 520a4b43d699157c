from dataclasses import replace

import numpy as np
import pytest

from kstdpc_model.cli.main import main
from kstdpc_model.metrics import agreement
from kstdpc_model.verdict.page import MET, MISSED, WIDE, standing, write_page
from kstdpc_model.verdict.scores import BEST_SETTINGS, enclosed_points, find_cases, measure_scores
from kstdpc_model.verdict.steps import ASSUMED, LITERAL, STATED, least_steps, measure_steps
from tests.conftest import ROOT
from tests.kstdpc import direct

MANUAL = " ".join((ROOT / "docs" / "paper.md").read_text(encoding="utf-8").split())


def run(sweep):
    sweep.run(jobs=1)


@pytest.fixture(scope="module")
def steps():
    return measure_steps([32, 64], run)


def test_each_stated_count_gets_its_verdict(steps):
    assert [standing(steps, count) for count in STATED] == [WIDE, MET, WIDE]
    assert all(map(steps.meets, ASSUMED))


def test_a_count_that_one_run_exceeds_is_not_met(steps):
    first, *others = steps.varied[LITERAL]
    slower = replace(first, claimed=first.claimed | {STATED[1].name: 0})
    changed = replace(steps, varied=steps.varied | {LITERAL: [slower, *others]})
    assert standing(changed, STATED[1]) == MISSED
    assert "does not meet" in write_page(changed, [measure_scores(find_cases(None)[0], run)])


def test_the_manual_has_todays_finding(steps, datasets):
    spiral, jain, aggregation = scores = [
        measure_scores(case, run) for case in find_cases(datasets / "paper")[:3]
    ]
    assert f"scores {spiral.nearest.accuracy:.2f} on Spiral" in MANUAL
    assert "takes {}, {} and {} steps".format(*(each.denser.assignment_steps for each in scores)) in MANUAL
    assert f"Spiral has {spiral.enclosed} such points" in MANUAL
    assert (jain.enclosed > 0, aggregation.enclosed) == (True, 0)
    page = " ".join(write_page(steps, scores).split())
    assert "misses that here on Spiral, Jain and Aggregation" in page
    assert "reaches it on Spiral, Jain and Aggregation" in page


def test_no_other_setting_serves_the_nearest_centre_better_on_spiral(datasets):
    case = find_cases(datasets / "paper")[0]

    def accuracy(density, k):
        return agreement(case.truth, direct.kstdpc(case.points, k, 3, density, "nearest").labels).accuracy

    others = [accuracy(density, k) for density in ("all", "neighbours") for k in range(1, 250, 16)]
    assert max(others) <= accuracy(*BEST_SETTINGS["Spiral"]["nearest"])


def test_points_within_the_hull_of_another_class_are_counted():
    points = np.array([[0, 0], [4, 0], [0, 4], [1, 1], [9, 1], [9, 2]], float)
    assert enclosed_points(points, np.array([0, 0, 0, 1, 1, 1])) == 1


def test_a_class_on_one_line_encloses_nothing():
    points = np.array([[0, 0], [4, 0], [0, 4], [1, 1], [5, 5], [9, 9]], float)
    assert enclosed_points(points, np.array([0, 0, 0, 1, 1, 1])) == 1


def test_the_lower_bound():
    assert [least_steps(n, 5) for n in (2, 5, 6, 125, 126)] == [1, 1, 2, 3, 4]


def test_it_replaces_its_own_page_and_no_other(cli, tmp_path):
    page = tmp_path / "page.md"
    command = "verdict", "--sizes", 32, "-j", 1, "-o", page
    page.write_text("my notes")
    assert (cli(*command, entry=main).status, page.read_text()) == (2, "my notes")
    page.write_text("# The verdict on the paper's steps\n\nout of date")
    assert cli(*command, entry=main).status == 0
    assert "say nothing of the paper's scores" in " ".join(page.read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    ("args", "words"),
    [("--sizes 8,64", "at least 32"), ("--data absent", "no folder"), ("--data .", "does not hold Spiral")],
)
def test_what_cannot_work_is_refused(cli, tmp_path, monkeypatch, args, words):
    monkeypatch.chdir(tmp_path)
    result = cli("verdict", *args.split(), entry=main)
    assert (result.status, words in result.err) == (2, True)
