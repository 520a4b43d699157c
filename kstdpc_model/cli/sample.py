"""`kstdpc sample`"""

import argparse
from pathlib import Path

from psystem.cli.options import at_least
from psystem.cli.outputs import check_output, holds_something, would_replace
from psystem.files import save


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shape", nargs="?", choices=("blobs", "rings", "spirals"), default="blobs")
    for name, default, least in (
        ("points", 300, 1),
        ("clusters", 3, 1),
        ("dimensions", 2, 2),
        ("seed", 0, 0),
    ):
        parser.add_argument(
            f"--{name}", type=at_least(least), default=default, metavar="N", help="default: %(default)s"
        )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="a CSV file (default: standard output)"
    )
    parser.add_argument("--force", action="store_true", help="replace a file that holds something else")


def execute(args: argparse.Namespace) -> int:
    from kstdpc_model.samples import sample

    check_output(args.output, (".csv", ".txt"))
    points, labels = sample(args.shape, args.points, args.clusters, args.dimensions, args.seed)
    header = [*(f"x{index + 1}" for index in range(args.dimensions)), "label"]
    rows = ([*point, label] for point, label in zip(points.tolist(), labels.tolist(), strict=True))
    text = "".join(",".join(map(str, row)) + "\n" for row in (header, *rows))
    if args.output is None:
        print(text, end="")
    elif holds_something(args.output) and not args.force and args.output.read_bytes() != text.encode():
        raise would_replace(args.output)
    else:
        save(args.output, text.encode())
    return 0
