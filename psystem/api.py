"""What `import psystem` offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psystem.data.reader import read_dataset
from psystem.language.loader import load_model, load_model_text
from psystem.limits import Limits
from psystem.model.model import Model, Param
from psystem.run import run as runs
from psystem.view.notebook.configuration import MAX_PICTURED, PicturedConfiguration
from psystem.view.notebook.markup import preformatted
from psystem.view.terminal.summary import describe_model, run_summary

if TYPE_CHECKING:
    from psystem.analysis.exploration.explore import Exploration
    from psystem.run.choices import Choice
    from psystem.view.notebook.trace import Trace


class Pictured(ABC):
    """A notebook shows it as a picture of the tissue, above its text."""

    @abstractmethod
    def _repr_svg_(self) -> str | None: ...

    def _repr_html_(self) -> str:
        return (self._repr_svg_() or "") + preformatted(repr(self))


class Run(runs.Run, Pictured):
    """One computation. It prints as `psystem run` does; `step()` and `advance()` take it further."""

    @property
    def configuration(self) -> PicturedConfiguration:
        plain = super().configuration
        return self._current("pictured", lambda: PicturedConfiguration.of(plain, self.model))

    def choices(self) -> list[Choice]:
        from psystem.view.notebook.choices import Choices

        return Choices(super().choices())

    def __repr__(self) -> str:
        return run_summary(self)

    def _repr_svg_(self) -> str | None:
        size = sum(map(len, self.snapshot().tables.values()))  # known before any of it is a Python object
        return self.configuration._repr_svg_() if size <= MAX_PICTURED else None


class System(Pictured):
    """A loaded rule file, ready to run any number of times."""

    def __init__(self, model: Model, limits: Limits = Limits()) -> None:
        self.model, self.limits = model, limits

    @property
    def params(self) -> Mapping[str, Param]:
        return self.model.params

    @property
    def initial(self) -> PicturedConfiguration:
        return PicturedConfiguration.of(self.model.initial, self.model)

    def run(
        self,
        seed: int = 0,
        max_steps: int | None = None,
        trace: str | Path | None = None,
        trace_steps: str | None = None,
    ) -> Run:
        """Run until it halts, or for `max_steps`; 0 gives a run to step through by hand."""
        run = Run(self.model, seed, self.limits)
        if trace is not None:
            run.record(trace, trace_steps)
        run.advance(max_steps)
        return run

    def explore(self, depth: int | None = None, budget: int | None = None) -> Exploration:
        """Follow every computation, for up to `depth` steps."""
        from psystem.analysis.exploration.explore import explore
        from psystem.view.notebook.exploration import PicturedExploration

        return PicturedExploration(explore(self.model, depth, budget, limits=self.limits))

    def __repr__(self) -> str:
        return "\n".join(filter(None, [describe_model(self.model), self.model.description]))

    def _repr_svg_(self) -> str | None:
        return self.initial._repr_svg_()


def load(
    rules: str | Path, data: Any = None, params: Mapping[str, Any] | None = None, limits: Limits = Limits()
) -> System:
    """`rules` is a path or a shipped model's name; `data` a path, a 2-D array or a DataFrame."""
    return System(load_model(rules, _values(data), params, limits), limits)


def loads(
    text: str,
    data: Any = None,
    params: Mapping[str, Any] | None = None,
    limits: Limits = Limits(),
    *,
    name: str = "<text>",
) -> System:
    """Load a rule file's text, as if from a file called `name` in the working folder: `x.pli` is P-Lingua."""
    return System(load_model_text(text, _values(data), params, limits, name=name), limits)


def _values(data: Any) -> Any:
    return None if data is None else read_dataset(data).values


def open_trace(path: str | Path) -> Trace:
    """Open a trace file. Nothing is run, and no other file is read."""
    from psystem.view.notebook.trace import Trace

    return Trace(path)
