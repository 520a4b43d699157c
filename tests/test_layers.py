"""Imports go one way, and the simulator knows nothing of clustering."""

import ast
import subprocess
import sys
from itertools import permutations

from tests.conftest import ROOT

LAYERS = [
    "errors",
    "files",
    "garbage",
    "limits",
    "text",
    "model",
    "language",
    "data",
    "reference",
    "engine",
    "trace",
    "run",
    "analysis",
    "view",
    "api",
    "__init__",
    "cli",
]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_a_folder_imports_only_from_those_before_it():
    backwards = []
    for path in (ROOT / "psystem").rglob("*.py"):
        own = LAYERS.index(path.relative_to(ROOT / "psystem").parts[0].removesuffix(".py"))
        for name in imported_by(path):
            package, layer, *_ = [*name.split("."), None]
            if package == "kstdpc_model" or (package == "psystem" and layer not in LAYERS[: own + 1]):
                backwards.append(f"{path.relative_to(ROOT)}: {name}")
    assert backwards == []


def test_the_two_statements_of_the_semantics_share_no_code():
    for own, other in permutations(["reference", "engine"]):
        names = [name for path in (ROOT / "psystem" / own).rglob("*.py") for name in imported_by(path)]
        assert names and not [name for name in names if name.startswith(f"psystem.{other}")]


def test_a_run_waits_for_no_heavy_library():
    script = "import sys; from psystem.cli.main import main; main(['run', 'sum']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "psystem.engine.simulator" in loaded.split()
    assert not {"numba", "scipy", "sklearn", "matplotlib", "networkx", "joblib"} & set(loaded.split())


def test_the_entries_import_the_whole_kernel():
    """Or the build would lack some operations, and would number the others differently from a run."""
    code = "import sys, psystem.engine.kernel.entries; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    files = (ROOT / "psystem" / "engine" / "kernel").rglob("[a-z]*.py")
    assert {".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files} <= set(loaded.split())
