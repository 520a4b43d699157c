"""`psystem models`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from psystem.cli.needs import needed_options, required_params
from psystem.cli.options import print_json
from psystem.errors import ModelError
from psystem.language.loader import load_model
from psystem.language.shipped import shipped_models
from psystem.text.display import Display, Entry
from psystem.text.wording import choices


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="print this model's rule file, to read or to copy"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON value")


def execute(args: Namespace) -> int:
    shipped = shipped_models()
    if args.name and args.name not in shipped:
        raise ModelError(
            f"No shipped model is named {args.name}.", hint=choices(args.name, shipped, "models")
        )
    if args.name and not args.json:
        print(shipped[args.name].read_text(encoding="utf-8"), end="")
    elif args.name:
        print_json(_summary(shipped[args.name]))
    elif args.json:
        print_json(list(map(_summary, shipped.values())))
    else:
        print(repr(_table(shipped)))
    return 0


def _summary(path: Path) -> dict[str, Any]:
    model = load_model(path, partial=True)
    return {
        "name": path.stem,
        "description": model.description,
        "needs_data": "data" in model.missing,
        "required_params": required_params(model),
        "claims": [claim.says for claim in model.claims],
        "path": str(path),
    }


def _table(shipped: Mapping[str, Path]) -> Display:
    rows: list[list[Entry]] = []
    for name, path in shipped.items():
        model = load_model(path, partial=True)
        rows.append([name, model.description.split()])
        if needs := needed_options(model):
            rows.append(["", ["Needs", *needs]])
    notes = ["", "`psystem run NAME` runs one, and `psystem models NAME` prints its rule file."]
    return Display(rows=rows, notes=notes)
