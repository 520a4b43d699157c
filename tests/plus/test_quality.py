"""The quality benchmark, on a few of the public sets."""

import shutil
import subprocess
import sys

from tests.conftest import ROOT


def test_scores_a_folder_of_sets(datasets, tmp_path):
    for name in ("fcps-lsun", "sipu-jain", "sipu-r15"):
        for path in (datasets / "tuning").glob(name + ".*"):
            shutil.copy(path, tmp_path)
    command = [sys.executable, "-m", "benchmarks.quality", "sets", tmp_path]
    *_, count, _, given, chosen = subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout.split()
    assert count == "3"
    assert float(given) > 0.98
    assert float(chosen) > 0.98
