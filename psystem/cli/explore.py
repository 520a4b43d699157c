"""`psystem explore`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from psystem.analysis.exploration.explore import (
    BUNDLE_ABOVE,
    DEFAULT_BUDGET,
    DEFAULT_DEPTH,
    Exploration,
    explore,
)
from psystem.cli.options import add_model_options, at_least, limits_from, model_from, print_json
from psystem.cli.outputs import check_folder, check_output, files_of, refuse_to_replace
from psystem.cli.progress import progress_line
from psystem.errors import PSystemError
from psystem.files import replacing, save
from psystem.text.wording import listing
from psystem.view.page.template import SIGNATURE
from psystem.view.terminal.exploration import format_claims, format_exploration
from psystem.view.terminal.graph_files import graph_writer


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
        "--check", action="store_true", help="judge the claims in every computation; exit 1 if one fails"
    )
    parser.add_argument(
        "--witnesses",
        metavar="FOLDER",
        type=Path,
        help="write traces of differing outputs, and of counterexamples",
    )
    parser.add_argument(
        "--graph",
        metavar="FILE",
        type=Path,
        help="write the computation graph: .graphml, .gexf, .gml, .json or .dot",
    )
    parser.add_argument(
        "--page", metavar="FILE", type=Path, help="write a web page in which to click through the branches"
    )
    parser.add_argument("--force", action="store_true", help="replace the graph's or the page's file")
    parser.add_argument("--json", action="store_true", help="print one JSON value")


def execute(args: Namespace) -> int:
    model = model_from(args)
    if args.check and not model.claims:
        raise PSystemError(
            "--check has nothing to check: this model makes no claims", hint="Add `claims` to it."
        )
    write_graph = args.graph and graph_writer(args.graph)
    for path, signature in ((args.graph, None), (args.page, SIGNATURE)):
        check_output(path, inputs=[*files_of(model), args.data])
        refuse_to_replace(path, args.force, signature)
    if args.graph and args.page and args.graph.resolve() == args.page.resolve():
        raise PSystemError(f"--graph and --page both name {args.page}", hint="Give each its own file.")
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
        report = exploration.to_dict(args.check) if args.json else format_exploration(exploration)
        judgements = exploration.claims if args.check else []
    if args.json:
        print_json(report)
    else:
        print(report, *([format_claims(judgements)] if args.check else []), sep="\n\n")
    if args.graph:
        with replacing(args.graph) as draft:
            write_graph(exploration.graph(), draft)
    if args.page:
        from psystem.view.page.exploration import make_exploration_page

        save(args.page, make_exploration_page(exploration).encode())
        print(f"Wrote {args.page}.", file=sys.stderr)
    _offer_traces(args, exploration)
    verdicts = {judgement.verdict for judgement in judgements}
    return 1 if "fails" in verdicts else 2 if "unknown" in verdicts else 0


def _offer_traces(args: Namespace, exploration: Exploration) -> None:
    if args.witnesses:
        paths = exploration.write_witnesses(args.witnesses)
        paths += exploration.write_counterexamples(args.witnesses, args.check)
        nothing = "No two outputs differ and nothing fails, so no witness was written."
        print(f"Wrote {listing(map(str, paths))}." if paths else nothing, file=sys.stderr)
    elif not args.json:
        findings = [exploration.recogniser, *(exploration.claims if args.check else [])]
        if any(finding and finding.counterexample for finding in findings):
            print("\n--witnesses FOLDER writes these computations as traces.")
        elif exploration.confluent == "no":
            print("\n--witnesses FOLDER writes both as traces.")
