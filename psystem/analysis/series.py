"""What the runs of a sweep add up to: a formula or a growth for each count, and a verdict on each claim."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from psystem.analysis.fit import Fit, lines_along
from psystem.analysis.formula import FormulaFinder, ceil_log2
from psystem.analysis.growth import find_growth
from psystem.analysis.sweep import COLUMNS, DATA, ROWS, SEED, TOTAL, Setting, Trial

LEAST_VALUES = 3
"""Of a size. Two say nothing of the shape between them."""
MOST_OUTCOMES = 4
"""Names of output objects that may enter a formula, as `[no]` does for SAT."""


class ClaimRecord(NamedTuple):
    """One claim over all the runs in which it was decided."""

    says: str
    held: list[Trial]
    failed: list[Trial]


@dataclass(frozen=True)
class Series:
    """Halted runs that differ in sizes only, so that one formula may describe them all."""

    options: Setting
    """The swept values that they share, such as assign=nearest."""
    trials: list[Trial]

    @cached_property
    def variables(self) -> dict[str, list[float]]:
        """The numbers that differ between the runs: params, and a sample's size if no param tells it."""
        first = self.trials[0]
        names = sorted(first.report["params"], key=lambda name: name not in first.data_sizes)
        found = {name: [trial.report["params"].get(name) for trial in self.trials] for name in names}
        for name in (COLUMNS, ROWS):
            if name in first.over and (column := [t.over[name] for t in self.trials]) not in found.values():
                found = {name: column, **found}
        return {
            name: column for name, column in found.items() if _is_numeric(column) and len(set(column)) > 1
        }

    @cached_property
    def swept(self) -> list[str]:
        """The variables that were set directly. The others follow from them, or from the data."""
        names = []
        for name in self.trials[0].over:
            column = [trial.over[name] for trial in self.trials]
            if name in (ROWS, COLUMNS):
                names += [other for other, values in self.variables.items() if values == column][:1]
            elif name in self.variables:
                names.append(name)
        return names

    @cached_property
    def sizes(self) -> dict[str, list[float]]:
        """The variables that change apart from each other: those swept, and any that differ where they do
        not."""
        names = list(self.swept)
        for name in self.variables:
            if name not in names and len(self._cases([*names, name])) > len(self._cases(names)):
                names.append(name)
        return {name: column for name, column in self.variables.items() if name in names}

    @cached_property
    def followers(self) -> dict[str, list[float]]:
        """The variables that change with the sizes, such as a param derived from them."""
        return {name: column for name, column in self.variables.items() if name not in self.sizes}

    @cached_property
    def size(self) -> str | None:
        """The size to plot against: the first with the most values."""
        return max(self.sizes, key=lambda name: len(set(self.sizes[name])), default=None)

    @cached_property
    def narrow(self) -> list[str]:
        """The sizes whose values lie so close that a logarithm would pass for a constant."""
        return [
            name
            for name, column in self.sizes.items()
            if min(column) >= 1
            and any(ceil_log2(min(column) + up) == ceil_log2(max(column) + up) for up in (0, 1))
        ]

    @cached_property
    def counts(self) -> dict[str, list[int]]:
        each = [trial.counts for trial in self.trials]
        return {name: [counts.get(name, 0) for counts in each] for name in count_names(self.trials)}

    @cached_property
    def fits(self) -> dict[str, Fit]:
        """A count that has neither a formula nor a growth is left out."""
        if not self.size:
            return {}
        finder = self._formula_finder()
        fits = {
            name: finder.find(each) or find_growth(each, self.sizes) for name, each in self.counts.items()
        }
        return {name: fit for name, fit in fits.items() if fit}

    def _formula_finder(self) -> FormulaFinder:
        cases = dict(zip(self.sizes, zip(*self._cases(list(self.sizes)), strict=True), strict=True))
        if all(len(lines_along(name, cases)[0]) >= LEAST_VALUES for name in cases):
            return FormulaFinder(self.sizes, self.followers, self._outcomes)
        # Scattered sizes, as of a few files: none can be watched while the others stand still.
        first, *others = self.sizes.items()
        return FormulaFinder(dict([first]), dict(others) | self.followers, self._outcomes)

    def _cases(self, names: Sequence[str]) -> set[tuple[float, ...]]:
        return {tuple(self.variables[name][run] for name in names) for run in range(len(self.trials))}

    @cached_property
    def _outcomes(self) -> dict[str, list[float]]:
        """For each object without fields that only some runs put out, whether each run did."""
        outputs = [
            {name for cell in trial.report["output"] for name in cell["objects"] if "(" not in name}
            for trial in self.trials
        ]
        names = sorted(set.union(*outputs) - set.intersection(*outputs))
        if len(names) > MOST_OUTCOMES:
            return {}
        flags: dict[str, list[float]] = {}
        for name in names:
            column = [float(name in output) for output in outputs]
            if column not in flags.values() and [1 - each for each in column] not in flags.values():
                flags[name] = column  # [yes] would say nothing that [no] does not
        return flags


def split_into_series(trials: Sequence[Trial]) -> list[Series]:
    halted = [trial for trial in trials if trial.halted]
    names = [name for name in (halted[0].over if halted else ()) if name not in (DATA, SEED)]
    options = [name for name in names if not _is_numeric([trial.over[name] for trial in halted])]
    values = {name: len({trial.over[name] for trial in halted}) for name in names if name not in options}
    if max(values.values(), default=0) >= LEAST_VALUES:
        options = [name for name in names if name in options or 1 < values[name] < LEAST_VALUES]
    groups = defaultdict(list)
    for trial in halted:
        groups[tuple(trial.over[name] for name in options)].append(trial)
    return [Series(dict(zip(options, shared, strict=True)), group) for shared, group in groups.items()]


def tally_claims(trials: Sequence[Trial]) -> list[ClaimRecord]:
    tallies: dict[str, ClaimRecord] = {}
    for trial in trials:
        for says, holds in trial.verdicts:
            tally = tallies.setdefault(says, ClaimRecord(says, [], []))
            (tally.held if holds else tally.failed).append(trial)
    return list(tallies.values())


def count_names(trials: Sequence[Trial]) -> list[str]:
    """The counts, but for phases that never ran; the applications come last."""
    listed = dict.fromkeys(name for trial in trials for name in trial.counts)
    names = [name for name in listed if name == TOTAL or any(trial.counts.get(name) for trial in trials)]
    return sorted(names, key=lambda name: name == "applications")


def sweep_to_list(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Each run's JSON, with the fits of its series."""
    fits: dict[int, Mapping[str, Any]] = {}
    for series in split_into_series(trials):
        written = {name: fit.to_dict() for name, fit in series.fits.items()}
        fits |= dict.fromkeys(map(id, series.trials), written)
    return [{**trial.to_dict(), "fits": fits.get(id(trial), {})} for trial in trials]


def _is_numeric(column: Sequence[Any]) -> bool:
    return all(isinstance(value, int | float) and abs(value) < 1e100 for value in column)
