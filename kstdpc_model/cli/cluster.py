"""`kstdpc cluster`"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from math import floor, log10
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kstdpc_model.cli.models import add_clustering_options, cluster_from
from kstdpc_model.cli.pictures import SIGNATURE, save_plot
from psystem.cli.data_options import add_data_options, dataset_from
from psystem.cli.options import at_least, print_json
from psystem.cli.outputs import check_output, check_plot, holds_something, would_replace
from psystem.errors import DataError
from psystem.garbage import collector_paused
from psystem.text.display import right_aligned
from psystem.text.wording import counted

if TYPE_CHECKING:
    import numpy as np

    from kstdpc_model.clustering import Clustering
    from psystem.data.reader import Dataset

MOST_SIZES = 40
MOST_MEANS = 8


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="a table: CSV, TSV, ARFF, .xlsx, .npy, gzipped"
    )
    parser.add_argument("--clusters", type=at_least(1), metavar="N", help="default: chosen, and reported")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="save the rows with their clusters: .csv, .tsv or .xlsx",
    )
    parser.add_argument(
        "--force", action="store_true", help="let -o and --plot replace a file that holds something else"
    )
    parser.add_argument(
        "--plot",
        type=Path,
        nargs="?",
        const=Path("clusters.png"),
        metavar="FILE",
        help="draw the clusters, decision graph and silhouettes: .png, .svg or .pdf (default: %(const)s)",
    )
    parser.add_argument("--json", action="store_true", help="print the labels and the metrics as JSON")
    add_clustering_options(parser)
    add_data_options(parser, scale="auto")


def execute(args: argparse.Namespace) -> int:
    import numpy as np

    from kstdpc_model import quality, rows
    from kstdpc_model.metrics import NOISE

    _check_outputs(args)
    dataset = dataset_from(args.data, args, ask_about_ids=True)
    result = cluster_from(dataset, args.clusters, args)
    if args.output:
        rows.save_rows(dataset, result.labels, args.output)
    with collector_paused():  # on small data, this is mostly the import of SciPy
        silhouettes = quality.sampled_silhouettes(dataset.values, result.labels)
        measures = quality.overall(result.labels, silhouettes, dataset.labels)
    if args.plot:
        from kstdpc_model.plots import clustering_figure

        title = f"{args.data.name}: {result.describe()}"
        save_plot(clustering_figure(dataset, result, silhouettes, title), args.plot)

    pipes_rows = not (args.json or args.output or sys.stdout.isatty())
    sizes = np.bincount(result.labels[result.labels != NOISE]).tolist()
    noise = len(result.labels) - sum(sizes)
    means = quality.means(dataset.unscaled, result.labels).tolist()
    if args.json:
        report = _to_dict(dataset, result, rows.labels_by_row(dataset, result.labels), measures)
        print_json(report | {"sizes": sizes, "means": means, "noise": noise})
    elif pipes_rows:
        rows.write_text(dataset, result.labels, sys.stdout)
    lines = [
        f"Data:    {dataset.describe()}",
        *([f"Units:   {dataset.scaling.reason}"] if dataset.scaling.reason else []),
        f"Model:   {result.describe()}",
        f"Sizes:   {' '.join(map(str, sizes[:MOST_SIZES]))}{' …' * (len(sizes) > MOST_SIZES)}"
        + f", and {counted(noise, 'row')} of noise" * (noise > 0),
        f"Quality: {quality.describe_overall(measures)}",
        *_means_table(dataset.columns, sizes, means),
        *(f"Wrote {path}" for path in (args.output, args.plot) if path),
    ]
    if not (args.json or args.output or pipes_rows):
        lines.append("Give -o FILE to save the rows with their clusters.")
    print(*lines, sep="\n", file=sys.stderr if args.json or pipes_rows else sys.stdout)
    return 0


def _means_table(columns: Sequence[str], sizes: list[int], means: list[list[float]]) -> list[str]:
    """In the columns' own units, each to the digits that its greatest mean needs."""
    table = [["cluster", "size", *columns[:MOST_MEANS]]]
    by_column = [
        _to_four_digits(column) for column in list(zip(*means[:MOST_SIZES], strict=True))[:MOST_MEANS]
    ]
    table += [
        [str(label), f"{sizes[label]:,}", *row] for label, row in enumerate(zip(*by_column, strict=True))
    ]
    lines = ["  ".join(row) for row in right_aligned(table)]
    if len(columns) > MOST_MEANS or len(sizes) > MOST_SIZES:
        lines.append("--json gives the means of every cluster and column.")
    return [f"{'Means:' * (index == 0):9}{line}" for index, line in enumerate(lines)]


def _to_four_digits(numbers: Sequence[float]) -> list[str]:
    """Four digits of the greatest, or more if the numbers would then look alike."""
    greatest = max(map(abs, numbers))
    if not 1e-4 < greatest < 1e15:
        return [f"{number:.4g}" for number in numbers]
    differing = min(greatest, 100 * (max(numbers) - min(numbers)) or greatest)
    decimals = min(8, max(0, 3 - floor(log10(differing))))
    return [f"{number:z,.{decimals}f}" for number in numbers]


def _check_outputs(args: argparse.Namespace) -> None:
    inputs = (args.data, args.labels, args.model)
    check_output(args.output, (".csv", ".tsv", ".txt", ".xlsx"), inputs)
    check_plot(args.plot, args.force, SIGNATURE, inputs)
    if (
        args.output
        and holds_something(args.output)
        and not args.force
        and not _is_earlier_output(args.output)
    ):
        raise would_replace(args.output)


def _is_earlier_output(path: Path) -> bool:
    from kstdpc_model.rows import CLUSTER_COLUMN
    from psystem.data.reader import read_table

    try:
        table = read_table(path)
    except DataError:
        return False
    last = table.columns[-1]
    as_written = last.name.islower() and not last.is_text.any() and not table.notes  # no title or other sheet
    return as_written and bool(CLUSTER_COLUMN.fullmatch(last.name))


def _to_dict(
    dataset: Dataset, result: Clustering, labels: np.ndarray, measures: dict[str, Any]
) -> dict[str, Any]:
    return {
        "labels": labels.tolist(),
        "centres": dataset.kept[result.centres].tolist(),
        "steps": result.steps,
        "metrics": measures,
        "model": result.model,
        "k": result.k,
        "clusters": len(result.centres),
        "chosen": list(result.chosen),
        "columns": list(dataset.columns),
        "scale": dataset.scaling.method,
    }
