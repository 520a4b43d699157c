"""What `import psystem` offers."""

from __future__ import annotations

import html
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psystem.data.reader import read_dataset
from psystem.language.loader import load_model
from psystem.limits import Limits
from psystem.model.configuration import Configuration
from psystem.model.model import Model, Param
from psystem.run import run as analysis
from psystem.view.terminal.summary import describe_model, run_summary

if TYPE_CHECKING:
    from psystem.analysis.exploration.explore import Exploration
    from psystem.view.notebook import Trace


class Printable:
    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>'


class Run(analysis.Run, Printable):
    """One computation. It prints as `psystem run` does; `step()` and `advance()` take it further."""

    def __repr__(self) -> str:
        return run_summary(self)


class System(Printable):
    """A loaded rule file, ready to run any number of times."""

    def __init__(self, model: Model, limits: Limits = Limits()) -> None:
        self.model, self.limits = model, limits

    @property
    def params(self) -> Mapping[str, Param]:
        return self.model.params

    @property
    def initial(self) -> Configuration:
        return self.model.initial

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

        return explore(self.model, depth, budget, limits=self.limits)

    def __repr__(self) -> str:
        return "\n".join(filter(None, [describe_model(self.model), self.model.description]))


def load(
    rules: str | Path, data: Any = None, params: Mapping[str, Any] | None = None, limits: Limits = Limits()
) -> System:
    """`rules` is a path or a shipped model's name; `data` a path, a 2-D array or a DataFrame."""
    values = None if data is None else read_dataset(data).values
    return System(load_model(rules, values, params, limits), limits)


def open_trace(path: str | Path) -> Trace:
    """Open a trace file. Nothing is run, and no other file is read."""
    from psystem.view.notebook import Trace

    return Trace(path)
