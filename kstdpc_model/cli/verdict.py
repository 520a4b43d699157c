"""`kstdpc verdict`."""

import argparse
from functools import partial
from pathlib import Path

from psystem.cli.options import add_parallel_options
from psystem.cli.outputs import check_output, refuse_to_replace
from psystem.cli.sweep import run_with_progress
from psystem.files import save


def sizes(text: str) -> list[int]:
    return [int(size) for size in text.split(",")]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PAGE.md", help="write the page here, not to the screen"
    )
    parser.add_argument(
        "--sizes", type=sizes, metavar="N,...", help="numbers of points (default: 32 to 2048)"
    )
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="holds Spiral, Jain, Aggregation and D31, for the accuracies (default: generated spirals)",
    )
    parser.add_argument("--force", action="store_true", help="replace a file that holds something else")
    add_parallel_options(parser)


def execute(args: argparse.Namespace) -> int:
    from kstdpc_model.verdict.page import TITLE, write_page
    from kstdpc_model.verdict.scores import find_cases, measure_scores
    from kstdpc_model.verdict.steps import SIZES, measure_steps

    path = args.output
    check_output(path)
    refuse_to_replace(path, args.force, TITLE.encode())
    cases, run = find_cases(args.data), partial(run_with_progress, args=args)
    page = write_page(measure_steps(args.sizes or SIZES, run), [measure_scores(case, run) for case in cases])
    if path:
        save(path, page.encode())
    else:
        print(page, end="")
    return 0
