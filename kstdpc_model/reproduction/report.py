"""The experiment's results as Markdown tables, records and figures."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kstdpc_model.reproduction.datasets import Benchmark
from kstdpc_model.reproduction.experiment import Outcome, Results
from kstdpc_model.reproduction.methods import (
    DBSCAN_MIN_SAMPLES,
    DBSCAN_RADII,
    READINGS,
    RIVALS,
    SPECTRAL_NEIGHBOURS,
    Method,
)
from kstdpc_model.reproduction.paper import findings
from psystem.files import replacing
from psystem.text.display import markdown_row

NO_RESULT = "–"
CAVEAT = (
    "KST-DPC is reconstructed from the paper's prose. Here it assigns points through denser ones, where the\n"
    "paper's Algorithm 1 assigns them to the nearest centre; `kstdpc verdict` compares the two."
)


def records(results: Results) -> list[dict[str, Any]]:
    """One for each run."""
    measured = [
        (outcome.trial, outcome.scores._asdict() | {"clusters": outcome.clusters, "steps": outcome.steps})
        for outcome in results.outcomes
    ]
    failed = [(trial, {"error": message}) for trial, message in results.failures]
    return [
        {"dataset": trial.benchmark.key, "method": trial.method.key, "setting": trial.setting_text} | values
        for trial, values in measured + failed
    ]


def overview(results: Results) -> str:
    sections = [
        "## The paper's results",
        CAVEAT,
        _table(("dataset", "the paper", "measured", "verdict"), findings(results)),
        "## Accuracy at the best setting",
        _accuracy_table(results, results.best),
        "## Accuracy at the default setting",
        _accuracy_table(results, results.default),
    ]
    return "\n\n".join(sections) + "\n"


def full_report(results: Results) -> str:
    sections = ["## The settings searched", _search_table(results), "## Each dataset"]
    for benchmark, dataset in results.datasets.items():
        shape = f"{len(dataset.values):,} rows, {benchmark.features} features, {benchmark.classes} classes."
        sections += [f"### {benchmark.name}", shape, _dataset_table(results, benchmark)]
    if results.failures:
        causes = Counter(
            (trial.benchmark.name, trial.method.name, message.partition("\n")[0].rpartition(": ")[2])
            for trial, message in results.failures
        )
        rows = ((*cause, count) for cause, count in causes.items())
        sections += ["## Runs that failed", _table(("dataset", "method", "cause", "runs"), rows)]
    return overview(results) + "\n" + "\n\n".join(sections) + "\n"


def save_figure(results: Results, benchmark: Benchmark, path: Path) -> None:
    """The paper's four panels: its method and its three rivals, each at its best."""
    from kstdpc_model.plots import draw_clusters, panels

    dataset = results.datasets[benchmark]
    figure, axes = panels(f"{benchmark.name} (data: {benchmark.credit})", 2, 2)
    for panel, methods in zip(axes, [READINGS, *([rival] for rival in RIVALS)], strict=True):
        if best := results.best(benchmark, *methods):
            draw_clusters(panel, dataset.values, best.labels, dataset.columns)
            scores = (
                f"accuracy {best.scores.accuracy:.4f}, NMI {best.scores.nmi:.4f}, {best.clusters} clusters"
            )
            panel.set_title(f"{best.trial.method.name} ({best.trial.setting_text})\n{scores}", fontsize=10)
        else:
            panel.set_axis_off()
    with replacing(path) as draft:
        figure.savefig(draft)


def _accuracy_table(results: Results, pick: Callable[[Benchmark, Method], Outcome | None]) -> str:
    picked = [[pick(benchmark, method) for method in results.methods] for benchmark in results.datasets]
    scores = np.array([[outcome.scores.accuracy if outcome else np.nan for outcome in row] for row in picked])
    names = [*(benchmark.name for benchmark in results.datasets), "mean"]
    rows = (
        [name, *(NO_RESULT if np.isnan(score) else f"{score:.4f}" for score in row)]
        for name, row in zip(names, [*scores, scores.mean(axis=0)], strict=True)
    )
    return _table(["dataset", *(method.name for method in results.methods)], rows)


def _dataset_table(results: Results, benchmark: Benchmark) -> str:
    def cells(outcome: Outcome | None) -> list[object]:
        if outcome is None:
            return [NO_RESULT] * 4
        steps = f"{outcome.steps:,}" if outcome.steps else NO_RESULT
        return [f"{outcome.scores.accuracy:.4f}", f"{outcome.scores.nmi:.4f}", outcome.clusters, steps]

    rows = []
    for method in results.methods:
        best = results.best(benchmark, method)
        setting = best.trial.setting_text if best else NO_RESULT
        rows.append([method.name, setting, *cells(best), *cells(results.default(benchmark, method))])
    measures = ("NMI", "clusters", "steps")
    return _table(("method", "best setting", "accuracy", *measures, "default accuracy", *measures), rows)


def _search_table(results: Results) -> str:
    search = results.search
    least = ", ".join(map(str, DBSCAN_MIN_SAMPLES))
    rows = [
        ("KST-DPC, DPC-KNN", f"k: {search.k}; and the k at which the full grid peaks"),
        ("DPC", f"percent: {search.percent}"),
        ("DBSCAN", f"min_samples: {least}; for each, {DBSCAN_RADII} values of eps"),
        ("Spectral", f"n_neighbors: {SPECTRAL_NEIGHBOURS}"),
    ]
    return _table(("method", f"the {search.name} grid, besides the default"), rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Markdown whose columns also line up in a terminal."""
    cells = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(markdown_row(map(str.ljust, row, widths)) for row in cells)
