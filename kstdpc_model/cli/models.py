"""The options that choose a clustering rule file, and its run with progress shown."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from kstdpc_model import DEFAULT_MODEL
from psystem.cli.options import add_limit_options, add_param_option, at_least, limits_from, params_from
from psystem.cli.progress import progress_line

if TYPE_CHECKING:
    from kstdpc_model.clustering import Clustering
    from psystem.data.reader import Dataset
    from psystem.run.run import Run


def add_clustering_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        metavar="NAME",
        help="%(default)s (the default), kstdpc_paper, kstdpc, kstdpc_log, dpc_knn, dpc, or a rule file",
    )
    group.add_argument(
        "--k", type=at_least(1), metavar="N", help="neighbours (default: chosen, and reported)"
    )
    group.add_argument("--noise", action="store_true", help="label points that are in no cluster -1")
    group.add_argument("--max-steps", type=at_least(1), metavar="N", help="lift the default step limit")
    add_param_option(parser)
    add_limit_options(parser)


def cluster_from(dataset: Dataset, clusters: int | None, args: argparse.Namespace) -> Clustering:
    from kstdpc_model.clustering import cluster

    def advance(run: Run) -> None:
        with progress_line(f"{run.model.name}: step") as progress:
            run.advance(args.max_steps, progress)

    return cluster(
        dataset.values,
        clusters,
        args.k,
        args.model,
        params_from(args),
        limits_from(args),
        advance,
        args.noise,
    )
