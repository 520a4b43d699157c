"""The models that come with the package."""

import os
from pathlib import Path

from psystem.errors import ModelError
from psystem.text.wording import choices

PACKAGE = Path(__file__).parent.parent
FOLDERS = (PACKAGE / "configs", PACKAGE.parent / "configs")  # in a wheel; in a checkout
SCHEMA = Path(__file__).with_name("rule-file.schema.json")


def shipped_folder() -> Path:
    return FOLDERS[0] if FOLDERS[0].is_dir() else FOLDERS[1]


def shipped_models() -> dict[str, Path]:
    """Their paths by name, in alphabetical order."""
    return dict(sorted((path.stem, path) for path in shipped_folder().glob("*.yaml")))


def find_rules(rules: str | Path) -> Path:
    """The file that a path or a shipped name stands for. A file of that name comes first."""
    name = str(rules)
    if os.path.exists(name) and not os.path.isdir(name):
        return Path(name)
    shipped = shipped_models()
    if name in shipped:
        return shipped[name]
    problem = "is a folder, not a rule file" if os.path.isdir(name) else "is no file and no shipped model"
    raise ModelError(f"{name} {problem}.", hint=choices(Path(name).stem, shipped, "shipped models"))
