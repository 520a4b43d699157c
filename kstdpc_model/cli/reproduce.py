"""`kstdpc reproduce`"""

import argparse
import csv
import sys
from collections.abc import Sequence
from pathlib import Path

from kstdpc_model.reproduction import report
from kstdpc_model.reproduction.datasets import BENCHMARKS, Benchmark, find_dataset, require_folder
from kstdpc_model.reproduction.experiment import Results, run_experiment
from kstdpc_model.reproduction.methods import FULL, METHODS, QUICK
from psystem.cli.options import at_least, print_json
from psystem.cli.outputs import check_folder, check_output, holds_something
from psystem.data.reader import Dataset
from psystem.errors import DataError, PSystemError
from psystem.files import replacing, save

BEGIN, END = "<!-- tables by kstdpc reproduce -->\n", "<!-- end of the tables -->\n"
RECORD_FIELDS = ("dataset", "method", "setting", "accuracy", "nmi", "ari", "clusters", "steps", "error")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="holds the datasets, clean or as downloaded"
    )
    grids = parser.add_mutually_exclusive_group()
    grids.add_argument("--quick", action="store_true", help="try a few settings of each method (the default)")
    grids.add_argument(
        "--full", action="store_true", help="try every k up to 249: 20 times the rule-file runs"
    )
    for name, choices in (("datasets", BENCHMARKS), ("methods", METHODS)):
        keys = [choice.key for choice in choices]
        parser.add_argument(
            f"--{name}", nargs="+", choices=keys, metavar="NAME", help=f"of {', '.join(keys)}"
        )
    parser.add_argument(
        "-j", "--jobs", type=at_least(1), metavar="N", help="runs at once (default: one for each core)"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("reproduction"),
        metavar="FOLDER",
        help="for the tables, every run's scores and the figures (default: %(default)s)",
    )
    parser.add_argument(
        "--page", type=Path, metavar="FILE", help="also put the tables in this Markdown page, or renew them"
    )
    parser.add_argument("--json", action="store_true", help="print every run's scores as JSON")


def execute(args: argparse.Namespace) -> int:
    datasets = _find_datasets(args.folder, args.datasets)
    if args.page:
        check_output(args.page)
        _around_tables(args.page)
    _prepare_folder(args.output)
    methods = [method for method in METHODS if not args.methods or method.key in args.methods]
    results = run_experiment(datasets, methods, FULL if args.full else QUICK, args.jobs, _show_progress)
    if not results.outcomes:
        raise PSystemError(f"every run failed; the first with:\n{results.failures[0][1]}")
    _save(results, args.output, args.page)
    if args.json:
        print_json(report.records(results))
    else:
        print(report.overview(results), end="")
    failed = f" {len(results.failures)} runs failed; tables.md says why." if results.failures else ""
    print(f"Wrote the tables, the runs and the figures to {args.output}.{failed}", file=sys.stderr)
    return 0


def _find_datasets(folder: Path, keys: Sequence[str] | None) -> dict[Benchmark, Dataset]:
    require_folder(folder)
    datasets, absent = {}, []
    for benchmark in BENCHMARKS:
        if not keys or benchmark.key in keys:
            try:
                datasets[benchmark] = find_dataset(folder, benchmark)
            except DataError as error:
                absent.append(f"{benchmark.name} is left out: {error.message}")
    if not datasets or (keys and absent):
        raise DataError(f"{folder} does not hold the paper's datasets", hint="\n".join(absent))
    found = [f"{benchmark.name}: {dataset.table.source}" for benchmark, dataset in datasets.items()]
    print(*found, *absent, sep="\n", file=sys.stderr)
    return datasets


def _prepare_folder(folder: Path) -> None:
    """A folder is ours if its tables.md is; in any other, no file may be replaced."""
    check_folder(folder)
    tables = folder / "tables.md"
    names = ["tables.md", "runs.csv", *(f"{benchmark.key}.png" for benchmark in BENCHMARKS)]
    is_ours = holds_something(tables) and tables.read_bytes().startswith(BEGIN.strip().encode())
    if not is_ours and (taken := [name for name in names if holds_something(folder / name)]):
        raise PSystemError(f"{folder} already holds a {taken[0]}", hint="Name another folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)


def _around_tables(page: Path) -> tuple[bytes, bytes]:
    """What a page has before its tables, and after."""
    if not holds_something(page):
        return b"", b"\n"
    before, _, rest = page.read_bytes().partition(BEGIN.strip().encode())
    _, end, after = rest.partition(END.strip().encode())
    if not end:
        raise PSystemError(
            f"{page} has no place for the tables", hint=f"Add these lines:\n{BEGIN}{END.strip()}"
        )
    return before, after


def _save(results: Results, folder: Path, page: Path | None) -> None:
    tables = f"{BEGIN}\n{report.full_report(results)}\n{END}".encode()
    save(folder / "tables.md", tables)
    with replacing(folder / "runs.csv") as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, RECORD_FIELDS)
        writer.writeheader()
        writer.writerows(report.records(results))
    if page:
        before, after = _around_tables(page)
        save(page, before + tables.rstrip() + after)
    for benchmark in results.datasets:
        report.save_figure(results, benchmark, folder / f"{benchmark.key}.png")


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        print(f"\r{done:,} of {total:,} runs, the longest first", end="\n" * (done == total), file=sys.stderr)
    elif done == 1 or 10 * done // total > 10 * (done - 1) // total:
        print(f"{done:,} of {total:,} runs, the longest first", file=sys.stderr)
