"""`psystem verify`."""

from argparse import ArgumentParser, Namespace

from psystem.analysis.audit.verify import verify
from psystem.cli.options import add_limit_options, limits_from, print_json
from psystem.cli.progress import progress_line
from psystem.trace.reader import open_trace
from psystem.view.terminal.verify import format_verdict


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", help="a file made by `psystem run --trace`")
    parser.add_argument("--json", action="store_true", help="print one JSON value")
    add_limit_options(parser)


def execute(args: Namespace) -> int:
    with open_trace(args.trace) as trace, progress_line() as progress:
        verdict = verify(trace, limits_from(args), progress)
    if args.json:
        print_json(verdict.to_dict())
    else:
        print(format_verdict(verdict))
    return 0 if verdict.ok else 1
