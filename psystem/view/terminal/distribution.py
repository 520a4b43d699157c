"""What `psystem run --runs` prints."""

from collections import Counter
from statistics import fmean, median_low

from psystem.analysis.distribution import Distribution, Outcome
from psystem.model.overview import MOST_ROWS
from psystem.text.display import Display, Entry
from psystem.text.wording import counted
from psystem.trace.stepset import format_span
from psystem.view.terminal.results import format_numbers, result_words

MOST_BARS = 12
BAR_WIDTH = 40


def format_distribution(distribution: Distribution) -> str:
    seeds, outcomes, steps = distribution.seeds, distribution.outcomes, distribution.steps
    span = f"seeds {seeds[0]}..{seeds[-1]}" if len(seeds) > 1 else f"seed {seeds[0]}"
    title = (
        f"{distribution.model.name}: {counted(len(seeds), 'run')} ({span}), of which {steps.total():,} halted"
    )
    rows = [_row(outcome, len(seeds)) for outcome in outcomes[:MOST_ROWS]]
    notes = []
    if hidden := outcomes[MOST_ROWS:]:
        runs = counted(sum(outcome.runs for outcome in hidden), "run")
        notes.append(f"Not shown: {counted(len(hidden), 'rarer result')}, from {runs}. --json has them all.")
    if len(outcomes) > 1:
        notes.append("The shares tell how this simulator chooses; the model only says what is possible.")
    displays = [Display(title, ["runs", "share", "steps", "first seed", "output"], rows, notes)]
    if len(steps) > 1:
        displays.append(_histogram(steps))
    if distribution.claims:
        verdicts = [
            [
                f"fails in {counted(len(failed), 'run')}, first with seed {failed[0]}" if failed else "holds",
                says,
            ]
            for says, failed in distribution.claims.items()
        ]
        displays.append(Display("Claims, in the runs that halted", (), verdicts))
    return "\n\n".join(map(repr, displays))


def _row(outcome: Outcome, runs: int) -> list[Entry]:
    if outcome.result is None:
        words = f"error: {outcome.error}".split()
    else:
        words = ["(not halted)"] * (not outcome.halted) + result_words(outcome.result)
    steps = format_numbers(sorted(outcome.steps))
    return [f"{outcome.runs:,}", f"{outcome.runs / runs:.1%}", steps, str(outcome.seed), words]


def _histogram(steps: Counter[int]) -> Display:
    least, most = min(steps), max(steps)
    width = (most - least) // MOST_BARS + 1
    bars: Counter[int] = Counter()
    for count, runs in steps.items():
        bars[(count - least) // width] += runs
    rows = []
    for bar in range(max(bars) + 1):
        first, length = least + bar * width, -(-BAR_WIDTH * bars[bar] // max(bars.values()))
        rows.append([format_span((first, first + width - 1)), f"{bars[bar]:,}", "#" * length])
    median, mean = median_low(steps.elements()), fmean(steps.elements())
    title = f"Steps to halt: {least} to {most}, median {median}, mean {mean:.1f}"
    return Display(title, ["steps", "runs", ""], rows)
