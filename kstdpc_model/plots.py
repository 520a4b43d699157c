"""Pictures of a clustering. Figures are made without pyplot, so they need no display."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from kstdpc_model.clustering import Clustering
from kstdpc_model.metrics import mean_silhouette, members
from kstdpc_model.quality import means
from psystem.data.reader import Dataset

PANEL = 4.6
"""Inches."""
NOISE_COLOUR = (0.75, 0.75, 0.75, 1.0)
MOST_NAMED = 40
MOST_COLUMNS = 14
MOST_VECTOR_POINTS = 5000


def clustering_figure(dataset: Dataset, result: Clustering, silhouettes: np.ndarray, title: str) -> Figure:
    """The clusters, their silhouettes, the decision graph, the greatest γ, and the means of many columns."""
    has_means = len(dataset.columns) > 2
    figure, (clusters, profile, decision, ranking, *last_row) = panels(title, 2 + has_means, 2)
    draw_dataset(clusters, dataset, result.labels, result.centres)
    draw_decision_graph(decision, result)
    draw_ranking(ranking, result)
    draw_silhouettes(profile, silhouettes, result.labels)
    if has_means:
        for panel in last_row:
            panel.remove()
        draw_means(figure.add_subplot(3, 2, (5, 6)), dataset, result.labels)
    return figure


def score_figure(
    dataset: Dataset,
    labels: np.ndarray | None,
    silhouettes: np.ndarray | None,
    scan: Mapping[int, float | None] | None,
    title: str,
) -> Figure:
    """A labelling with its silhouettes, a silhouette scan, or both."""
    figure, axes = panels(title, 1, 2 * (labels is not None) + bool(scan))
    if labels is not None and silhouettes is not None:
        draw_dataset(axes[0], dataset, labels)
        draw_silhouettes(axes[1], silhouettes, labels)
    if scan:
        draw_scan(axes[-1], scan)
    return figure


def panels(title: str, rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(PANEL * columns, PANEL * rows), dpi=110, layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def draw_dataset(axes: Axes, dataset: Dataset, labels: np.ndarray, centres: np.ndarray | None = None) -> None:
    """Up to two columns are drawn in their own units; more, as they were clustered."""
    is_scaled, is_projected = dataset.scaling.method != "none", len(dataset.columns) > 2
    draw_clusters(
        axes, dataset.values if is_projected else dataset.unscaled, labels, dataset.columns, centres
    )
    if is_scaled and is_projected:
        axes.set_title(f"{axes.get_title()} (columns scaled)")
    elif is_scaled:
        axes.set_aspect("auto")


def draw_clusters(
    axes: Axes,
    points: np.ndarray,
    labels: np.ndarray,
    columns: Sequence[str],
    centres: np.ndarray | None = None,
) -> None:
    """Above two dimensions, the first two principal components; in one, the value against the row."""
    plane, names = _project(points, columns)
    _scatter(axes, plane, labels, centres)
    axes.set_xlabel(names[0], parse_math=False)
    axes.set_ylabel(names[1], parse_math=False)
    axes.set_title("Clusters" if centres is None else "Clusters and their centres")
    spans = np.ptp(plane, axis=0)
    if points.shape[1] > 1 and spans.max() < 20 * spans.min():
        axes.set_aspect("equal", adjustable="datalim")  # so that distances look as the model saw them


def draw_means(axes: Axes, dataset: Dataset, labels: np.ndarray) -> None:
    """A line for each cluster, across axes that run from each column's least value to its greatest."""
    least, greatest = dataset.unscaled.min(axis=0), dataset.unscaled.max(axis=0)
    heights = (means(dataset.unscaled, labels) - least) / np.where(greatest > least, greatest - least, 1)
    shown = np.sort(np.argsort(-heights.std(axis=0), kind="stable")[:MOST_COLUMNS])
    places = np.arange(len(shown))
    axes.vlines(places, 0, 1, color="0.8", linewidth=1)
    for label, (line, colour) in enumerate(zip(heights, _palette(len(heights)), strict=True)):
        axes.plot(places, line[shown], color=colour, marker="o", markersize=4, label=str(label))
    for place, column in enumerate(shown):
        axes.text(place, -0.02, f"{least[column]:.4g}", ha="center", va="top", fontsize=8)
        axes.text(place, 1.02, f"{greatest[column]:.4g}", ha="center", va="bottom", fontsize=8)
    names = [dataset.columns[column][:24] for column in shown]
    axes.set_xticks(places, names, parse_math=False, rotation=30, ha="right", rotation_mode="anchor")
    which = f", in the {len(shown)} columns where they differ most" * (len(shown) < len(least))
    axes.set(
        title=f"Means of the clusters{which}", yticks=[], ylim=(-0.1, 1.1), xlim=(-0.4, len(shown) - 0.6)
    )
    axes.spines[["left", "top", "right"]].set_visible(False)
    if len(heights) <= MOST_COLUMNS:
        axes.legend(title="cluster", loc="center left", bbox_to_anchor=(0.98, 0.5), frameon=False, fontsize=8)


def draw_decision_graph(axes: Axes, result: Clustering) -> None:
    _scatter(axes, np.column_stack([result.rho, result.delta]), result.labels, result.centres)
    axes.set(title="Decision graph", xlabel="density ρ", ylabel="distance δ to a denser point")
    if result.rho.max() > 100 * np.median(result.rho) and result.rho.min() > 0:
        axes.set_xscale("log")
    else:
        axes.locator_params(axis="x", nbins=5)


def draw_ranking(axes: Axes, result: Clustering) -> None:
    """The greatest γ in order: a gap after the last centre speaks for the number of clusters."""
    rows = np.argsort(-result.gamma, kind="stable")[: 2 * len(result.centres) + 20]
    rows = rows[(result.gamma[rows] > 0) | np.isin(rows, result.centres)]
    plane = np.column_stack([np.arange(1, len(rows) + 1), result.gamma[rows]])
    _scatter(axes, plane, result.labels[rows], np.flatnonzero(np.isin(rows, result.centres)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="Candidates for centre", xlabel="rank", ylabel="γ")
    axes.set_yscale("log" if (result.gamma[rows] > 0).all() else "linear")


def draw_silhouettes(axes: Axes, values: np.ndarray, labels: np.ndarray) -> None:
    mean = mean_silhouette(values)
    if mean is None:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "A silhouette needs two clusters.", ha="center", transform=axes.transAxes)
        return
    groups = members(labels)
    gap = max(1, int(np.isfinite(values).sum()) // (8 * len(groups)))
    top, middles = 0, []
    for rows, colour in zip(groups.values(), _palette(len(groups)), strict=True):
        widths = np.sort(values[rows][~np.isnan(values[rows])])[::-1]
        edges = top + np.arange(len(widths) + 1)
        axes.stairs(widths, edges, orientation="horizontal", fill=True, color=colour)
        middles.append(top + len(widths) / 2)
        top += len(widths) + gap
    every = -(-len(groups) // MOST_NAMED)
    names = [str(name)[:20] for name in groups]
    axes.set_yticks(middles[::every], names[::every], parse_math=False, fontsize=8)
    axes.axvline(mean, color="black", linestyle="--", linewidth=1)
    axes.set(title=f"Silhouettes (mean {mean:.3f}, dashed)", xlabel="silhouette", ylabel="cluster")
    axes.set(xlim=(min(-0.1, np.nanmin(values) - 0.05), 1), ylim=(top, -gap))


def draw_scan(axes: Axes, scan: Mapping[int, float | None]) -> None:
    axes.plot(list(scan), np.array(list(scan.values()), float), marker="o")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title="Silhouette scan", xlabel="number of clusters", ylabel="mean silhouette")


def _project(points: np.ndarray, columns: Sequence[str]) -> tuple[np.ndarray, Sequence[str]]:
    columns = [f"column {name}" if name.isdecimal() else name for name in columns]
    if points.shape[1] == 1:
        return np.column_stack([points, np.arange(1, len(points) + 1)]), [columns[0], "row"]
    if points.shape[1] == 2 or not np.ptp(points, axis=0).any():
        return points[:, :2], columns
    from sklearn.decomposition import PCA

    pca = PCA(2, random_state=0)
    plane = pca.fit_transform(points - points.mean(axis=0))
    shares = enumerate(pca.explained_variance_ratio_, 1)
    return plane, [f"principal component {index} ({share:.0%} of the variance)" for index, share in shares]


def _palette(count: int) -> np.ndarray:
    """No grey, which is for noise. Past 18 clusters the colours repeat."""
    shades = [shade for shade in (*range(0, 20, 2), *range(1, 20, 2)) if shade not in (14, 15)]
    return colormaps["tab20"](np.resize(shades, count))


def _scatter(axes: Axes, plane: np.ndarray, labels: np.ndarray, centres: np.ndarray | None) -> None:
    groups = members(labels)
    colours = np.tile(NOISE_COLOUR, (len(plane), 1))
    for rows, colour in zip(groups.values(), _palette(len(groups)), strict=True):
        colours[rows] = colour
    size = np.clip(8000 / len(plane), 1.5, 30)
    axes.scatter(
        plane[:, 0], plane[:, 1], s=size, c=colours, linewidths=0, rasterized=len(plane) > MOST_VECTOR_POINTS
    )
    if centres is None:
        return
    x, y = plane[centres].T
    axes.scatter(x, y, s=130, c=colours[centres], marker="*", edgecolors="black", linewidths=0.7)
    if len(centres) <= MOST_NAMED:
        halo = [withStroke(linewidth=2.5, foreground="white")]
        for centre in centres:
            axes.annotate(
                str(labels[centre]),
                tuple(plane[centre]),
                (5, 5),
                textcoords="offset points",
                fontsize=8,
                path_effects=halo,
            )
