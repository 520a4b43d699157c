"""Run one model with many seeds: here while that is quick, and otherwise on every core or on a cluster."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from psystem.analysis.parallel import Failure, run_all, shared_limits
from psystem.engine.simulator import Simulator
from psystem.errors import LimitError, PSystemError, RunError, Source
from psystem.language.loader import load_model
from psystem.limits import Limits, usable_cores
from psystem.model.model import Model
from psystem.run.results import Result
from psystem.run.run import Run, Verdict

MOST_BYTES_TO_RESTART = 2**25
"""A restartable simulator keeps a copy of what it loaded."""
TRIAL_SECONDS = 0.5
"""For so long the runs are made here, to learn their pace."""
SECONDS_WORTH_WORKERS = 3.0
BATCHES_FOR_WORKER = 4
BATCHES_FOR_CLUSTER = 256


class Ending(NamedTuple):
    """Of the run with one seed."""

    steps: int
    halted: bool
    result: Result | None
    error: RunError | None
    verdicts: list[Verdict]


class _TooSlow(Exception):
    pass


def endings(
    model: Model,
    seeds: range,
    max_steps: int | None,
    limits: Limits,
    progress: Callable[[int], None],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Ending]:
    """In the order of the seeds, and the same wherever they are run. `progress` is told how many are done."""
    width, done, began = jobs or usable_cores(), 0, time.monotonic()

    def report(may_leave: bool, _steps: int) -> None:
        progress(done)
        seconds, left = time.monotonic() - began, len(seeds) - done
        is_slow = seconds > TRIAL_SECONDS and seconds * left > SECONDS_WORTH_WORKERS * done
        if may_leave and is_slow and left > 1:
            raise _TooSlow

    def here(may_leave: bool) -> Iterator[Ending]:
        nonlocal done
        for ending in _in_turn(model, seeds[done:], max_steps, limits, partial(report, may_leave)):
            done += 1
            yield ending

    if scheduler is None:
        with suppress(_TooSlow):
            yield from here(may_leave=width > 1)
            return
        size = min(2 * done, (len(seeds) - done) // (BATCHES_FOR_WORKER * width))
    else:
        size = len(seeds) // BATCHES_FOR_CLUSTER
    given = {name: value for name, value in model.params.items() if name not in model.param_expressions}
    work = partial(_batch, model.sources, model.data, given, max_steps, limits)
    try:
        for ending in _spread(work, seeds[done:], max(1, size), jobs, scheduler):
            done += 1
            progress(done)
            yield ending
        return
    except LimitError:
        if scheduler is not None:
            raise
    yield from here(may_leave=False)  # with all of the memory, it may not reach the limit


def _in_turn(
    model: Model,
    seeds: range,
    max_steps: int | None,
    limits: Limits,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Ending]:
    kept, is_small = None, False
    for seed in seeds:
        try:
            if kept:
                kept.record = False
                kept.restart(seed)
            simulator = kept or Simulator(model, seed, limits=limits, restartable=is_small)
            kept, is_small = simulator if is_small else None, simulator.memory <= MOST_BYTES_TO_RESTART
            ending = _finish(Run(model, seed, limits, simulator), max_steps, progress)
        except LimitError as error:
            raise LimitError(f"Seed {seed}: {error.message}", error.span, error.hint) from None
        del simulator  # or two large ones would be held at once
        yield ending


def _finish(run: Run, max_steps: int | None, progress: Callable[[int], None] | None) -> Ending:
    try:
        run.advance(max_steps, progress)
        result, error = run.result, None
    except RunError as failure:
        result, error = None, RunError(*failure.args)  # the traceback would keep the simulator
    return Ending(run.steps, run.halted and error is None, result, error, run.claims)


Batch = tuple[list[Ending], LimitError | None]
"""The runs up to the first that reached a limit."""


def _batch(
    sources: Sequence[Source],
    data: Any,
    params: Mapping[str, Any],
    max_steps: int | None,
    limits: Limits,
    seeds: range,
) -> Batch:
    limits, finished = shared_limits(limits), []
    try:
        model = load_model(sources[0].path, data, params, limits, sources=sources)
        for ending in _in_turn(model, seeds, max_steps, limits):
            finished.append(ending)
    except LimitError as error:  # raised, it would be heard of only after every other batch
        return finished, LimitError(*error.args)
    return finished, None


def _spread(
    work: Callable[[range], Batch], seeds: range, size: int, jobs: int | None, scheduler: str | None
) -> Iterator[Ending]:
    batches = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    results = run_all(work, batches, jobs=jobs, scheduler=scheduler)
    early: dict[int, Batch | Failure] = {}
    try:
        for number, batch in enumerate(batches):
            while number not in early:
                early.update([next(results)])
            if isinstance(result := early.pop(number), Failure):
                kind = LimitError if result.at_limit else PSystemError
                raise kind(f"Seeds {batch[0]}..{batch[-1]}: {result.message}")
            finished, limit = result
            yield from finished
            if limit:
                raise limit
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib's, that tasks were cancelled
            results.close()
