"""The verdict as a page: what the paper states, what is assumed here, and what was measured."""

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
from psystem.text.wording import counted, listing

TITLE = "# The verdict on the paper's steps"
MET, WIDE, MISSED = "met", "met, by a wide rule", "**not met**"


def write_page(steps: StepMeasurements, scores: Sequence[Scores]) -> str:
    sections = [
        [TITLE, _text(_SOURCE)],
        _finding(steps, scores),
        _statements(),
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
    formulas, tables or figures. So the method is [reconstructed](kstdpc.md), and all the rules are this
    project's own. A count is *met* if these rules achieve it. Nothing here tests the authors' own rules or
    program."""


def _finding(steps: StepMeasurements, scores: Sequence[Scores]) -> Iterator[str]:
    yield "## The finding"
    met = "meets" if all(map(steps.meets, STATED)) else "does not meet"
    first = scores[0]
    if not _are_the_papers(scores):
        yield _text(
            f"""**Algorithm 1 {met} the three step counts that the prose states.** On {first.name}, its
            assignment to the nearest centre takes {counted(first.nearest.assignment_steps, "step")} and
            scores {first.nearest.accuracy:.2f}. A variant that assigns through denser points scores
            {first.denser.accuracy:.2f}, and takes {counted(first.denser.assignment_steps, "step")}."""
        )
    else:
        missed = [each.name for each in scores if not each.nearest.is_perfect]
        cured = [each for each in scores if each.denser.is_perfect and each.name in missed]
        costs = _names([f"{each.denser.assignment_steps:,}" for each in cured])
        yield _text(
            f"""**As reconstructed, Algorithm 1 {met} the three step counts that the prose states, but here it
            misses the reported accuracy of 1.00 on {_names(missed)}.** Its assignment to the nearest centre
            takes {counted(first.nearest.assignment_steps, "step")}, and scores {first.nearest.accuracy:.2f}
            on {first.name}. **A variant that assigns through denser points reaches 1.00 on
            {_names([each.name for each in cured])}, but its assignment takes {costs} steps.** In the variant,
            each point joins the cluster of its nearest denser point."""
        )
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
        f"""The scores rest on the reconstruction, but one argument does not. The points nearest to one
        centre, by Euclidean distance, lie in a convex region. So no choice of centres, one for each class,
        gets every point right if a point lies within the convex hull of another class. There are such points:
        {_names(enclosed)}."""
    )


def _score_cells(score: Score) -> list[object]:
    return [f"{score.accuracy:.4f}", score.assignment_steps, score.steps, "{}, {}".format(*score.setting)]


def _statements() -> Iterator[str]:
    yield "## What the paper states"
    statements = [
        ("3.2; Algorithm 1, Step 8", "Each point that is not a centre goes to the nearest centre."),
        (
            "3.3",
            "Generating the densities (not the final density) takes 1 step, as does the final clustering.",
        ),
        ("3.3", "One more quantity takes 1 step. Its symbol is lost; by its place in the list it is γ."),
        ("3.3", "Four other counts and the total are given as formulas, which this copy has lost."),
        ("3.3", "The total time complexity is lower than that of DPC-KNN."),
        ("4.2", "The number of neighbours, k here, is a percentage of the points, tuned for each dataset."),
        ("4.2", f"Accuracy and NMI are 1.00 on {listing(list(BEST_SETTINGS))}."),
    ]
    yield markdown_table(["section", "statement"], statements)
    yield _text(
        """The prose does not say that KST-DPC assigns through denser points, and gives no step count for
        that. Section 4.2 mentions that in DPC a denser point's wrong cluster can pass to other points, to
        explain the errors of other methods. Section 3.3 names no separate count for finding the neighbours,
        normalising or dividing. The prose of section 2.2 has each evolution, send-in, send-out and division
        rule rewrite or move one object (the formal forms are lost), and does not say how one step gathers the
        distances that a density needs."""
    )


def _stated(steps: StepMeasurements) -> Iterator[str]:
    yield "## The stated counts"
    yield _text(
        f"""`{LITERAL}` is Algorithm 1 as rules, with [some additions](kstdpc.md#what-had-to-be-added) to the
        kinds that the paper describes. A rule is *wide* if the number of objects that one application reads
        grows with n, k or the clusters."""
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
    yield _text(
        """The first count is read as that of the local density, before it is normalised. As reconstructed,
        that adds n distances, or k with `density=neighbours`, so one step needs a wide rule. The rule that
        assigns here reads a distance to every centre. Each of the three steps starts with its inputs in
        place: finding the neighbours, scaling ρ and δ, and telling every cell the centres take steps of their
        own, which the totals below include."""
    )


def _assumed(steps: StepMeasurements) -> Iterator[str]:
    yield "## The assumed counts"
    yield _text(
        """These stand in for the four lost counts, and are not taken from the paper; that the third concerns
        δ is also inferred from its place. The rules of `kstdpc` were written to meet them, which shows only
        that they can be achieved. The paper's total, and its comparison with DPC-KNN, cannot be checked from
        the prose."""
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
        f"""These count every step. `{LITERAL}` and `kstdpc` have wide rules. `{BOUNDED}` is this project's
        design for few steps, and no application in it read or wrote more than {reads} objects. By their
        construction, for a fixed number of clusters:"""
    )
    yield markdown_table(
        ["model", "fixed k", "k a share of n"],
        [
            (f"`{LITERAL}`", "Θ(n)", "Θ(n)"),
            ("`kstdpc`", "Θ(n)", "O(n log n)"),
            (f"`{BOUNDED}`", "Θ(log n)", "O(log² n)"),
        ],
    )
    for heading, k in ((f"k = {FIXED_K}", FIXED_K), (f"k = {K_PERCENT}% of n", SHARE_K)):
        runs = {
            f"`{model}`, {assign}": steps.of(model, assign, k) for model in MODELS for assign in ASSIGNMENTS
        }
        rows = [[name, *(t.counts[TOTAL] for t in trials)] for name, trials in runs.items()]
        rows.append([f"lower bound for {reads} objects", *(least_steps(n, reads) for n in steps.sizes)])
        yield markdown_table([heading, *_header(steps)], rows)
    yield _text(
        f"""**The lower bound.** Let each initial object hold at most one point, and let numbers pass only
        through the fields of objects. If an application reads at most w objects, then after t steps a field
        has been computed from at most wᵗ points. A normalised density, as reconstructed, depends on all n, so
        it needs ⌈log n / log w⌉ steps. For a fixed k and number of clusters, `{BOUNDED}` is within a constant
        factor of that, though a large one."""
    )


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
    yield _text(
        """The charged depth makes each step cost ⌈log₂⌉ of its widest application. Any number of applications
        may read one promoter in the same step, and all three models use that."""
    )


def _method(steps: StepMeasurements, scores: Sequence[Scores]) -> Iterator[str]:
    yield "## How it is measured"
    varied = ", ".join(f"{name} = {' and '.join(map(str, values))}" for name, values in VARIED.items())
    yield _text(
        f"""`kstdpc verdict --data FOLDER -o docs/verdict.md` runs the models and writes this page. The
        figures are counts, not times. The tables by n use {CLUSTERS} generated Gaussian blobs in two
        dimensions, {CLUSTERS} clusters and `density=all`, with k = {FIXED_K} and the nearest centre unless
        they say otherwise. The verdicts also cover the runs with k = {K_PERCENT}% of n, and
        {len(steps.varied[LITERAL])} runs at n = {steps.sizes[0]} with {varied}."""
    )
    if _are_the_papers(scores):
        yield _text(
            f"""The accuracies come from `{LITERAL}`, given unscaled data and the true number of clusters.
            That is set apart from k, though the paper writes K for both. Each assignment runs at its own best
            setting, found by a direct computation over both densities and every k up to 249 (59 on D31).
            [Reproduction](reproduction.md) credits the datasets, says how to lay out FOLDER, and has the
            paper's other results."""
        )
    else:
        yield _text(
            f"""Without `--data`, the accuracies come from `{LITERAL}` on generated spirals, and say nothing
            of the paper's scores."""
        )


def _are_the_papers(scores: Sequence[Scores]) -> bool:
    return all(each.name in BEST_SETTINGS for each in scores)


def _header(steps: StepMeasurements) -> list[object]:
    return [f"n = {steps.sizes[0]:,}", *steps.sizes[1:]]


def _names(names: Sequence[str]) -> str:
    return listing(names) if names else "none"


def _text(words: str) -> str:
    return fill(" ".join(words.split()), 120, break_on_hyphens=False)
