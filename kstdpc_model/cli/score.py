"""`kstdpc score`"""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kstdpc_model.cli.models import add_clustering_options, cluster_from
from kstdpc_model.cli.pictures import SIGNATURE, save_plot
from psystem.cli.data_options import add_data_options, dataset_from, table_from
from psystem.cli.options import print_json
from psystem.cli.outputs import check_plot
from psystem.errors import DataError
from psystem.text.display import Display

if TYPE_CHECKING:
    import numpy as np

    from psystem.data.reader import Dataset

MOST_LISTED = 30


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="a table, such as one that `cluster -o` wrote"
    )
    parser.add_argument(
        "--predicted",
        metavar="COLUMN|FILE",
        help="the labelling to measure (default: the column `cluster`, or else the true classes)",
    )
    parser.add_argument(
        "--scan",
        type=_counts,
        metavar="A..B",
        help="also cluster into A to B clusters, and compare silhouettes",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the results: .png, .svg or .pdf")
    parser.add_argument(
        "--force", action="store_true", help="let --plot replace a file that holds something else"
    )
    parser.add_argument(
        "--json", action="store_true", help="print everything as JSON, each row's silhouette too"
    )
    add_data_options(parser, scale="auto")
    add_clustering_options(parser)


def _counts(text: str) -> range:
    ends = re.fullmatch(r"(\d+)\.\.(\d+)", text)
    if not ends or not 2 <= int(ends[1]) <= int(ends[2]):
        raise argparse.ArgumentTypeError(f"must be a range from 2 or more, such as 2..10, not {text!r}")
    return range(int(ends[1]), int(ends[2]) + 1)


def execute(args: argparse.Namespace) -> int:
    from kstdpc_model import metrics

    check_plot(args.plot, args.force, SIGNATURE, (args.data,))
    dataset, predicted = _read(args)
    labels, truth = (dataset.labels, None) if predicted is None else (predicted, dataset.labels)
    if labels is None and not args.scan:
        raise DataError(
            f"{args.data} has no labelling to measure",
            hint="Name one with --predicted, or compare numbers of clusters with --scan 2..10.",
        )
    if args.scan and args.scan[-1] > len(dataset.values):
        raise DataError(f"--scan cannot go past {len(dataset.values):,}, the number of rows")
    silhouettes = None if labels is None else metrics.silhouettes(dataset.values, labels)
    report = {} if labels is None or silhouettes is None else _measure(dataset, labels, truth, silhouettes)
    if args.scan:
        report["scan"] = metrics.silhouette_scan(
            dataset.values, lambda count: cluster_from(dataset, count, args).labels, args.scan
        )
    if args.plot:
        from kstdpc_model.plots import score_figure

        figure = score_figure(dataset, labels, silhouettes, report.get("scan"), args.data.name)
        save_plot(figure, args.plot)
    if args.json:
        print_json(report)
        return 0
    print(f"Data:    {dataset.describe()}")
    if dataset.scaling.reason and dataset.scaling.method != "none":
        print(f"Units:   {dataset.scaling.reason}")
    if labels is not None:
        _print_measures(report, "the true classes" if predicted is None else "the predicted labels")
    if args.scan:
        _print_scan(report["scan"], args.model)
    return 0


def _read(args: argparse.Namespace) -> tuple[Dataset, np.ndarray | None]:
    """The dataset without the predicted labels, and those."""
    from kstdpc_model.rows import CLUSTER_COLUMN
    from psystem.data.reader import read_labels
    from psystem.data.roles import find_column

    table = table_from(args.data, args)
    truth = args.labels and find_column(table, args.labels)
    if args.predicted is None:
        named = (
            each for each in table.columns[::-1] if CLUSTER_COLUMN.fullmatch(each.name) and each is not truth
        )
        column = next(named, None)
    else:
        column = find_column(table, args.predicted)
    predicted = column.categories() if column else None
    if args.predicted and not column:
        predicted = read_labels(args.predicted, table, "--predicted")
    options = argparse.Namespace(**vars(args) | {"ignore": [*args.ignore, *([column] if column else [])]})
    dataset = dataset_from(table, options, ask_about_ids=True)
    return dataset, None if predicted is None else predicted[dataset.kept]


def _measure(
    dataset: Dataset, labels: np.ndarray, truth: np.ndarray | None, silhouettes: np.ndarray
) -> dict[str, Any]:
    import numpy as np

    from kstdpc_model import quality
    from kstdpc_model.metrics import is_noise

    by_row, measured = np.full(len(dataset.table), None), ~np.isnan(silhouettes)
    by_row[dataset.kept[measured]] = silhouettes[measured]
    return {
        "metrics": quality.overall(labels, silhouettes, truth),
        "unclustered": int(is_noise(labels).sum()),
        "clusters": quality.within_clusters(dataset.values, labels, silhouettes),
        "linkages": quality.between_clusters(dataset.values, labels),
        "silhouettes": by_row.tolist(),
        "negative": dataset.kept[silhouettes < 0].tolist(),
    }


def _print_measures(report: dict[str, Any], subject: str) -> None:
    from kstdpc_model.quality import MOST_LINKED, describe_overall

    unclustered = f"; rows in no cluster: {report['unclustered']:,}" if report["unclustered"] else ""
    print(f"Scored:  {subject}{unclustered}\nQuality: {describe_overall(report['metrics'])}")
    within = [
        [each["cluster"], each["size"], each["silhouette"], *each["diameters"].values()]
        for each in report["clusters"]
    ]
    header = ("cluster", "size", "silhouette", "complete", "average", "centroid")
    _print_table("Clusters and their diameters", header, within)
    if report["linkages"] is None:
        print(f"\nLinkages are given for at most {MOST_LINKED} clusters.")
    elif pairs := sorted(report["linkages"], key=lambda pair: pair["single"]):
        kinds = ("single", "complete", "average", "centroid", "ward")
        between = ([*pair["clusters"], *(pair[kind] for kind in kinds)] for pair in pairs[:MOST_LISTED])
        cut = f" ({MOST_LISTED} of {len(pairs):,}; --json has all)" if len(pairs) > MOST_LISTED else ""
        _print_table(f"Linkages, the nearest pair first{cut}", ("from", "to", *kinds), between)
    negative = [str(row + 1) for row in report["negative"]]
    listed = " ".join(negative[:MOST_LISTED]) or "none"
    more = f" and {len(negative) - MOST_LISTED:,} more" if len(negative) > MOST_LISTED else ""
    print(f"\nRows with a negative silhouette: {listed}{more}")


def _print_scan(scan: dict[int, float | None], model: str) -> None:
    best = max(scan, key=lambda count: scan[count] or 0)
    rows = ([count, value, "best" * (count == best)] for count, value in scan.items())
    _print_table(f"Silhouette scan with {model}", ("clusters", "silhouette", ""), rows)


def _print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n{Display(title, header, [list(map(_written, row)) for row in rows], indent=' ')}")


def _written(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 0.01 <= abs(value) < 1e7 else f"{value:.3e}"
    return "-" if value is None else str(value)
