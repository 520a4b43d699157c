"""`psystem export`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from psystem.cli.options import add_model_options, model_from
from psystem.cli.outputs import check_output, files_of, refuse_to_replace
from psystem.files import save
from psystem.garbage import collector_paused
from psystem.view.export.dot import to_dot
from psystem.view.export.latex import to_latex
from psystem.view.export.rule_file import to_yaml

FORMATS = {"yaml": to_yaml, "latex": to_latex, "dot": to_dot}


def configure(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument(
        "--to",
        required=True,
        choices=FORMATS,
        help="a rule file, a document for pdflatex, or a Graphviz graph",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def execute(args: Namespace) -> int:
    model = model_from(args, partial=True)
    check_output(args.output, inputs=[*files_of(model), args.data])
    refuse_to_replace(args.output, args.force)
    with collector_paused():
        content = FORMATS[args.to](model).encode()  # UTF-8, whatever the terminal's encoding
    if args.output:
        save(args.output, content)
    else:
        sys.stdout.buffer.write(content)
    return 0
