"""The verdict on the paper's count of steps: the sweeps that measure it, and the page that reports it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, log2
from textwrap import fill

from kstdpc_model.samples import sample
from psystem.analysis.series import split_into_series
from psystem.analysis.sweep import TOTAL, Sweep, Trial, comparisons, phase_count
from psystem.errors import PSystemError
from psystem.language.notation.printer import format_expression
from psystem.model.model import Model
from psystem.view.terminal.sweep import format_setting, short_name

TITLE = "# The verdict on the paper's steps"
SIZES = (32, 64, 128, 256, 512, 1024, 2048, 3100)
LEAST_SIZE = 32
K, CLUSTERS = 8, 4
ASSIGNMENTS = ("denser", "nearest")
VARIED = {"k": (1, 16), "clusters": (2, 16), "density": ("all", "neighbours")}
"""Tried at the least size, because a claim such as `k steps` says nothing while k stands still."""

HOLDS, WIDE, FAILS = "holds", "holds only with a wide rule", "**fails**"
UNCOUNTED = "not counted by the paper"


@dataclass(frozen=True)
class Measurements:
    model: Model
    paper: list[Trial]
    varied: list[Trial]
    logarithmic: list[Trial]


@dataclass(frozen=True)
class Finding:
    count: str
    assign: str | None
    """None when the assignment makes no difference."""
    claim: str
    standing: str
    steps: list[int]
    verdict: str

    @property
    def name(self) -> str:
        name = "total" if self.count == TOTAL else f"`{short_name(self.count)}`"
        return f"{name} ({self.assign})" if self.assign else name


def measure(sizes: Sequence[int], run: Callable[[Sweep], object]) -> Measurements:
    """`run` takes a sweep to its end."""
    if not sizes or min(sizes) < LEAST_SIZE:
        raise PSystemError(
            f"every size must be at least {LEAST_SIZE}: the paper's bound means little below that"
        )
    data = {str(n): sample("blobs", n, CLUSTERS)[0] for n in sorted(sizes)}
    over, params = {"data": list(data), "assign": ASSIGNMENTS}, {"k": K, "clusters": CLUSTERS}
    sweeps = [
        Sweep("kstdpc", over, data, params),
        Sweep("kstdpc", {**VARIED, "assign": ASSIGNMENTS}, data[str(min(sizes))]),
        Sweep("kstdpc_log", over, data, params),
    ]
    for sweep in sweeps:
        run(sweep)
        for trial in sweep.trials:
            if trial.error:
                raise PSystemError(
                    f"{sweep.model.name} failed at {format_setting(trial.over)}: {trial.error}",
                    hint="Choose smaller sizes with --sizes.",
                )
    return Measurements(sweeps[0].model, *(sweep.trials for sweep in sweeps))


def findings(measured: Measurements) -> list[Finding]:
    """The model's claims in their order, then the phases that none of them counts, and last the total."""
    claims = [(claim, *pair) for claim in measured.model.claims for pair in comparisons(claim.holds)]
    counts = [count for _, count, _ in claims] + [phase_count(name) for name in _phases(measured.paper)]
    found = []
    for count in sorted(dict.fromkeys(counts), key=lambda count: count == TOTAL):
        rows = {}
        for assign in ASSIGNMENTS:
            trials = _with(assign, measured.paper + measured.varied)
            steps = [trial.counts.get(count, 0) for trial in _with(assign, measured.paper)]
            rows[assign] = ("", "", steps, UNCOUNTED)
            for claim, claimed_count, bound in claims:
                if claimed_count == count and any(claim.says in dict(trial.verdicts) for trial in trials):
                    standing = claim.says.rpartition("(")[2].rstrip(").")
                    rows[assign] = (
                        format_expression(bound),
                        standing,
                        steps,
                        _verdict(claim.says, count, trials),
                    )
        if rows[ASSIGNMENTS[0]] == rows[ASSIGNMENTS[1]]:
            found.append(Finding(count, None, *rows[ASSIGNMENTS[0]]))
        else:
            found += [Finding(count, assign, *row) for assign, row in rows.items() if any(row[2])]
    return found


def _verdict(says: str, count: str, trials: Sequence[Trial]) -> str:
    if not all(dict(trial.verdicts)[says] for trial in trials):
        return FAILS
    reads = {name: [_widest(trial, name) for trial in trials] for name in _phases(trials)}
    wide = [name for name in reads if len(set(reads[name])) > 1 and count in (TOTAL, phase_count(name))]
    for trial in trials:
        hidden = sum(ceil(log2(max(_widest(trial, name), 2))) - 1 for name in wide)
        if trial.counts[count] + hidden > trial.claimed[count]:
            return WIDE
    return HOLDS


def sequential_operations(n: int) -> int:
    """Counted as the page explains under Work."""
    return 3 * n * (n - 1) + n * K + n * ceil(log2(n)) + 2 * n


def write_page(measured: Measurements) -> str:
    return "\n\n".join(_blocks(measured)) + "\n"


def _blocks(measured: Measurements) -> Iterator[str]:
    found = findings(measured)
    paper, logarithmic = _with("denser", measured.paper), _with("denser", measured.logarithmic)
    sizes = [int(trial.report["params"]["n"]) for trial in paper]
    header = [f"n = {sizes[0]:,}", *sizes[1:]]
    bounds = [int(trial.claimed[TOTAL]) for trial in paper]
    yield TITLE
    yield _text(
        f"""`kstdpc verdict -o docs/verdict.md` runs the models and writes this page. The data is
        {CLUSTERS} generated Gaussian blobs in two dimensions, with k = {K}, {CLUSTERS} clusters and
        `density=all`. The figures are counts, not times. [KST-DPC](kstdpc.md) describes the models,
        and what *reconstructed* means."""
    )
    yield "## In short"
    by_verdict = {
        verdict: [f.name for f in found if f.verdict == verdict]
        for verdict in (HOLDS, WIDE, FAILS, UNCOUNTED)
    }
    yield _table(
        ["verdict", "phases"], ([verdict, ", ".join(names)] for verdict, names in by_verdict.items() if names)
    )
    fewest = logarithmic[-1].counts[TOTAL]
    yield _text(
        f"""At n = {sizes[-1]:,} the paper's bound is {bounds[-1]:,} steps. `kstdpc` takes
        {paper[-1].counts[TOTAL]:,}, and `kstdpc_log`, in which no application reads or writes more than
        {max(map(_width, measured.logarithmic))} objects, takes {fewest:,}:
        {bounds[-1] / fewest:.0f} times fewer than the bound."""
    )
    yield "## Each claim"
    yield _table(
        ["phase", "claimed steps", "standing", *header, "verdict"],
        ([f.name, f.claim and f"`{f.claim}`", f.standing, *f.steps, f.verdict] for f in found),
    )
    varied = ", ".join(f"{name} = {' and '.join(map(str, values))}" for name, values in VARIED.items())
    yield _text(
        f"""`denser` and `nearest` are the two values of `assign`. The claims for `sort` and the total are
        upper bounds. Phases overlap, so they do not add up to the total. The verdicts also cover
        {len(measured.varied)} runs at n = {sizes[0]} with {varied}."""
    )
    yield _text(
        """A rule is *wide* if the number of objects that one application reads grows with n, k or the
        clusters. A claim holds only with a wide rule if it would fail were that application, reading r
        objects, replaced by a tree of ⌈log₂ r⌉ steps."""
    )
    yield "## The logarithmic model"
    totals = [
        [
            f"`{model}` ({assign})",
            *(trial.counts[TOTAL] for trial in _with(assign, trials)),
            _growth(assign, trials),
        ]
        for model, trials in (("kstdpc", measured.paper), ("kstdpc_log", measured.logarithmic))
        for assign in ASSIGNMENTS
    ]
    yield _table(["steps", *header, "best fit"], [["the paper's bound", *bounds, ""], *totals])
    yield "A fit describes these sizes: it is evidence, not proof."
    yield "## Work"
    yield _text(
        """Fewer steps do not mean less work. A sequential program needs about 3n(n − 1) + nk + n⌈log₂ n⌉ + 2n
        operations: for each pair a distance and a comparison for δ, for each entry of the matrix an addition
        for s and a comparison for the neighbours, then the entropy, the sort, γ and the labels. That row is
        this formula. The others are measured, with `assign=denser`."""
    )
    yield _table(["", *header], _work(sizes, {"kstdpc": paper, "kstdpc_log": logarithmic}))
    yield _text(
        """The charged depth makes each step cost ⌈log₂⌉ of its widest application. Any number of applications
        may read one promoter in the same step, and both models use that to tell all points a sum at once."""
    )


def _work(sizes: Sequence[int], models: dict[str, list[Trial]]) -> Iterator[list[str | int]]:
    operations = [sequential_operations(n) for n in sizes]
    yield ["sequential operations", *operations]
    for model, trials in models.items():
        reports = [trial.report for trial in trials]
        ratios = (f"{r['applications'] / count:.2f}" for r, count in zip(reports, operations, strict=True))
        yield [f"`{model}`: applications", *(report["applications"] for report in reports)]
        yield ["… for each sequential operation", *ratios]
        yield ["… objects read", *(report["reads"] for report in reports)]
        yield ["… widest application", *map(_width, trials)]
        yield ["… charged depth", *(report["charged_depth"] for report in reports)]
        yield ["… most objects at once", *(report["peak_objects"] for report in reports)]


def _with(assign: str, trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.over["assign"] == assign]


def _phases(trials: Iterable[Trial]) -> list[str]:
    return list(dict.fromkeys(name for trial in trials for name in trial.report["phases"]))


def _widest(trial: Trial, phase: str) -> int:
    return trial.report["phases"].get(phase, {}).get("max_reads", 0)


def _width(trial: Trial) -> int:
    return max(trial.report["max_reads"], trial.report["max_writes"])


def _growth(assign: str, trials: Sequence[Trial]) -> str:
    return str(split_into_series(_with(assign, trials))[0].fits.get(TOTAL, ""))


def _text(words: str) -> str:
    return fill(" ".join(words.split()), 110, break_on_hyphens=False)


def _table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
