"""`psystem why`."""

from argparse import ArgumentParser, Namespace

from psystem.analysis.audit.why import why
from psystem.cli.options import add_limit_options, limits_from, print_json
from psystem.trace.reader import open_trace
from psystem.view.terminal.why import format_answer


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", help="a file made by `psystem run --trace`")
    parser.add_argument(
        "--step",
        type=int,
        metavar="N",
        help="steps count from 1 (default: the one that would follow the last)",
    )
    parser.add_argument(
        "--rule", metavar="NAME", help='its name, or "rule 3" if it has none (default: every rule)'
    )
    parser.add_argument(
        "--cell", action="append", metavar="LABEL", help="home cells by label: out, 'point(_)'"
    )
    parser.add_argument(
        "--id", action="append", dest="cell", type=int, metavar="ID", help="a home cell by its id"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON value")
    add_limit_options(parser)


def execute(args: Namespace) -> int:
    with open_trace(args.trace) as trace:
        answer = why(trace, args.step, args.rule, args.cell, limits_from(args))
    if args.json:
        print_json(answer.to_dict())
    else:
        print(format_answer(answer))
    return 0
