"""`psystem explore`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from psystem.analysis.exploration.explore import BUNDLE_ABOVE, DEFAULT_BUDGET, DEFAULT_DEPTH, explore
from psystem.cli.options import add_model_options, at_least, limits_from, model_from, print_json
from psystem.cli.outputs import check_folder, check_output, files_of, refuse_to_replace
from psystem.cli.progress import progress_line
from psystem.view.terminal.exploration import format_exploration, graph_writer


def configure(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("--depth", metavar="N", type=at_least(0), help=f"steps to follow ({DEFAULT_DEPTH:,})")
    parser.add_argument(
        "--budget",
        metavar="N",
        type=at_least(1),
        help=f"configurations to keep; it bounds the work too ({DEFAULT_BUDGET:,})",
    )
    parser.add_argument(
        "--no-bundles",
        action="store_true",
        help="keep each configuration apart, however many independent cells make",
    )
    parser.add_argument(
        "--witnesses", metavar="FOLDER", type=Path, help="if outputs differ, write two traces that show it"
    )
    parser.add_argument(
        "--graph",
        metavar="FILE",
        type=Path,
        help="write the computation graph: .graphml, .gexf, .gml, .json or .dot",
    )
    parser.add_argument("--force", action="store_true", help="replace the graph's file if it exists")
    parser.add_argument("--json", action="store_true", help="print one JSON value")


def execute(args: Namespace) -> int:
    model = model_from(args)
    write_graph = args.graph and graph_writer(args.graph)
    check_output(args.graph, inputs=[*files_of(model), args.data])
    refuse_to_replace(args.graph, args.force)
    check_folder(args.witnesses)
    with progress_line("configuration") as progress:
        bundle_above = None if args.no_bundles else BUNDLE_ABOVE
        exploration = explore(
            model,
            args.depth,
            args.budget,
            bundle_above=bundle_above,
            limits=limits_from(args),
            progress=progress,
        )
    if args.json:
        print_json(exploration.to_dict())
    else:
        print(format_exploration(exploration))
    if args.graph:
        write_graph(exploration.graph(), args.graph)
    if args.witnesses:
        paths = " and ".join(map(str, exploration.write_witnesses(args.witnesses)))
        print(
            f"Wrote {paths}." if paths else "No two outputs differ, so no witness was written.",
            file=sys.stderr,
        )
    elif exploration.confluent == "no" and not args.json:
        print("\n--witnesses FOLDER writes both as traces.")
    return 0
