"""The verdict's measurements as a page of tables. docs/paper.md has the arguments behind them."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from kstdpc_model.verdict.scores import BEST_SETTINGS, Score, Scores
from kstdpc_model.verdict.steps import (
    ASSIGNMENTS,
    ASSUMED,
    BOUNDED,
    CLUSTERS,
    DENSER,
    FIXED_K,
    K_PERCENT,
    LITERAL,
    MODELS,
    SHARE_K,
    STATED,
    VARIED,
    Count,
    StepMeasurements,
    least_steps,
    sequential_operations,
    widest_read,
    width,
)
from psystem.analysis.sweep import TOTAL
from psystem.text.display import markdown_table
from psystem.text.wording import listing

TITLE = "# The verdict on the paper's steps"
MET, WIDE, MISSED = "met", "met, by a wide rule", "**not met**"


def write_page(steps: StepMeasurements, scores: Sequence[Scores]) -> str:
    sections = [
        [TITLE, _text(_SOURCE)],
        _finding(steps, scores),
        _stated(steps),
        _assumed(steps),
        _totals(steps),
        _work(steps),
        _method(steps, scores),
    ]
    return "\n\n".join(block for section in sections for block in section) + "\n"


def standing(steps: StepMeasurements, count: Count) -> str:
    return MISSED if not steps.meets(count) else WIDE if steps.is_wide(count) else MET


_SOURCE = """The paper is Z. Jiang, X. Liu and M. Sun, "A Density Peak Clustering Algorithm Based on the
    K-Nearest Shannon Entropy and Tissue-Like P System", 2019. The copy used here has its prose, but not its
    formulas, tables or figures. So the method is reconstructed, and all the rules are this
    project's own. A count is *met* if these rules achieve it. Nothing here tests the authors' own rules or
    program."""


def _finding(steps: StepMeasurements, scores: Sequence[Scores]) -> Iterator[str]:
    yield "## The finding"
    met = "meets" if all(map(steps.meets, STATED)) else "does not meet"
    yield f"As reconstructed, Algorithm 1 {met} the three step counts that the prose states."
    if _are_the_papers(scores):
        missed = [each.name for each in scores if not each.nearest.is_perfect]
        reached = [each.name for each in scores if each.denser.is_perfect]
        yield _text(
            f"""The paper reports an accuracy of 1.00 on these datasets. Algorithm 1, which assigns to the
            nearest centre, misses that here on {_names(missed)}. A variant, in which each point joins the
            cluster of its nearest denser point, reaches it on {_names(reached)}."""
        )
    else:
        yield "Without `--data`, these accuracies say nothing of the paper's scores."
    columns = ("accuracy", "steps to assign", "all steps", "density, k")
    yield markdown_table(
        ["data", "assignment", *columns],
        (
            [each.name, name, *_score_cells(score)]
            for each in scores
            for name, score in (("nearest centre", each.nearest), ("denser points", each.denser))
        ),
    )
    enclosed = [f"{each.enclosed:,} in {each.name}" for each in scores if each.enclosed]
    yield _text(
        f"""Points within the convex hull of another class: {_names(enclosed)}. Where there is one, no choice
        of one centre for each class gets every point right by the nearest centre."""
    )


def _score_cells(score: Score) -> list[object]:
    return [f"{score.accuracy:.4f}", score.assignment_steps, score.steps, "{}, {}".format(*score.setting)]


def _stated(steps: StepMeasurements) -> Iterator[str]:
    yield "## The stated counts"
    yield _text(
        f"""`{LITERAL}` is Algorithm 1 as rules. A rule is *wide* if the number of objects that one
        application reads grows with n, k or the clusters."""
    )
    rows = []
    for count in STATED:
        trials = steps.of(count.model)
        rows.append(
            [count.work, count.steps, *(t.counts[count.name] for t in trials), standing(steps, count)]
        )
        rows.append(
            ["… objects read at once", "", *(widest_read(trial, count.phase) for trial in trials), ""]
        )
    yield markdown_table(["steps for", "stated", *_header(steps), "verdict"], rows)


def _assumed(steps: StepMeasurements) -> Iterator[str]:
    yield "## The assumed counts"
    yield _text(
        """These stand in for the four lost counts, and are not taken from the paper. The rules of `kstdpc`
        were written to meet them, which shows only that they can be achieved."""
    )
    yield markdown_table(
        ["steps for", "assumed", *_header(steps), "achieved"],
        (
            [
                count.work,
                count.steps,
                *(trial.counts[count.name] for trial in steps.of(count.model)),
                "yes" if steps.meets(count) else "no",
            ]
            for count in ASSUMED
        ),
    )


def _totals(steps: StepMeasurements) -> Iterator[str]:
    reads = steps.bounded_width
    yield "## The measured totals"
    yield _text(
        f"""These count every step. `{LITERAL}` and `kstdpc` have wide rules, but no application in
        `{BOUNDED}` read or wrote more than {reads} objects. The lower bound is the least number of steps in
        which such applications can compute one value from all n points."""
    )
    for heading, k in ((f"k = {FIXED_K}", FIXED_K), (f"k = {K_PERCENT}% of n", SHARE_K)):
        runs = {
            f"`{model}`, {assign}": steps.of(model, assign, k) for model in MODELS for assign in ASSIGNMENTS
        }
        rows = [[name, *(t.counts[TOTAL] for t in trials)] for name, trials in runs.items()]
        rows.append([f"lower bound for {reads} objects", *(least_steps(n, reads) for n in steps.sizes)])
        yield markdown_table([heading, *_header(steps)], rows)


def _work(steps: StepMeasurements) -> Iterator[str]:
    yield "## Work"
    yield _text(
        f"""Fewer steps do not mean less work. The first row is an estimate for a sequential program, 3n(n −
        1) + nk + n⌈log₂ n⌉ + 2n: for each pair a distance and a comparison for δ, for each entry of the
        matrix an addition for the density and a comparison for the neighbours, then the entropy, the sort, γ
        and the labels. The other rows are measured, with k = {FIXED_K} and assignment through denser
        points."""
    )
    rows: list[list[object]] = [
        ["sequential operations", *(sequential_operations(n, FIXED_K) for n in steps.sizes)]
    ]
    for model in MODELS:
        trials = steps.of(model, DENSER)
        reports = [trial.report for trial in trials]
        rows += [
            [f"`{model}`: applications", *(report["applications"] for report in reports)],
            ["… objects read", *(report["reads"] for report in reports)],
            ["… widest application", *map(width, trials)],
            ["… charged depth", *(report["charged_depth"] for report in reports)],
            ["… most objects at once", *(report["peak_objects"] for report in reports)],
        ]
    yield markdown_table(["", *_header(steps)], rows)
    yield "The charged depth makes each step cost ⌈log₂⌉ of its widest application."


def _method(steps: StepMeasurements, scores: Sequence[Scores]) -> Iterator[str]:
    yield "## How it is measured"
    varied = ", ".join(f"{name} = {' and '.join(map(str, values))}" for name, values in VARIED.items())
    yield _text(
        f"""The figures are counts, not times. The tables by n use {CLUSTERS} generated Gaussian blobs in two
        dimensions, {CLUSTERS} clusters and `density=all`, with k = {FIXED_K} and the nearest centre unless
        they say otherwise. The verdicts also cover the runs with k = {K_PERCENT}% of n, and
        {len(steps.varied[LITERAL])} runs at n = {steps.sizes[0]} with {varied}."""
    )
    yield f"The accuracies come from `{LITERAL}`, given unscaled data and the true number of clusters."
    if _are_the_papers(scores):
        yield _text(
            """Each assignment runs at its own best setting, found by a direct computation over both densities
            and every k up to 249 (59 on D31)."""
        )


def _are_the_papers(scores: Sequence[Scores]) -> bool:
    return all(each.name in BEST_SETTINGS for each in scores)


def _header(steps: StepMeasurements) -> list[object]:
    return [f"n = {steps.sizes[0]:,}", *steps.sizes[1:]]


def _names(names: Sequence[str]) -> str:
    return listing(names) if names else "none"


def _text(words: str) -> str:
    return fill(" ".join(words.split()), 120, break_on_hyphens=False)
