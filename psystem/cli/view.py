"""`psystem view`."""

import sys
import webbrowser
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from psystem.cli.options import add_limit_options, limits_from
from psystem.cli.outputs import check_output, refuse_to_replace
from psystem.files import save
from psystem.text.display import printable
from psystem.trace.reader import open_trace
from psystem.trace.stepset import StepSet
from psystem.view.page.document import MAX_BYTES, make_page
from psystem.view.page.template import SIGNATURE


def megabytes(text: str) -> int:
    if not 0 < float(text) <= 200:  # a browser cannot hold a much longer string
        raise ArgumentTypeError("a page's size is above 0 and at most 200 MB")
    return round(float(text) * 1e6)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", help="a file made by `psystem run --trace`")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PAGE.html", help="default: the trace's name, ending in .html"
    )
    parser.add_argument("--force", action="store_true", help="replace a file that is not such a page")
    parser.add_argument("--open", action="store_true", help="open the page in your browser")
    detail = parser.add_argument_group("for runs too large to show in full")
    detail.add_argument("--steps", metavar="STEPS", help="only these steps: 10..20,50,90..")
    detail.add_argument(
        "--cell", action="append", metavar="LABEL", help="show these cells in full first: out, 'point(7)'"
    )
    detail.add_argument("--id", action="append", dest="cell", type=int, metavar="ID", help="the same, by id")
    detail.add_argument(
        "--max-size", type=megabytes, default=MAX_BYTES, metavar="MB", help=f"default: {MAX_BYTES / 1e6:g}"
    )
    add_limit_options(parser)


def execute(args: Namespace) -> int:
    with open_trace(args.trace) as trace:
        path = args.output or trace.path.with_suffix(".html")
        check_output(path, inputs=[trace.path])
        refuse_to_replace(path, args.force, SIGNATURE)
        page = make_page(trace, StepSet.parse(args.steps), args.cell, args.max_size, limits_from(args))
    save(path, page.html)
    for words, command in page.omissions:
        print(printable(f"{words}\n  {command}"), file=sys.stderr)
    print(path)
    if args.open and not webbrowser.open(path.resolve().as_uri()):
        print("No browser could be started; open the page yourself.", file=sys.stderr)
    return 0
