"""`psystem show`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from psystem.errors import TraceError
from psystem.text.display import Display, printable
from psystem.trace.query import Query, descent
from psystem.trace.reader import open_trace
from psystem.trace.stepset import StepSet
from psystem.view.plain_json import snapshot_to_dict
from psystem.view.terminal import traces


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", help="a file made by `psystem run --trace`")
    when = parser.add_mutually_exclusive_group()
    when.add_argument(
        "--step", type=int, metavar="N", help="0 is the initial configuration (default: the last)"
    )
    when.add_argument(
        "--steps",
        nargs="?",
        const="all",
        metavar="STEPS",
        help="a table of the steps, or of some: 10..20,50,90..",
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--diff", action="store_true", help="what was taken and made, and by which rules")
    what.add_argument(
        "--history", action="store_true", help="all that happened to one cell and its ancestors"
    )
    what.add_argument("--info", action="store_true", help="the model, params and seed, and how the run ended")
    what.add_argument("--source", action="store_true", help="the rule files that the trace holds")
    filters = parser.add_argument_group("filters (each may be repeated)")
    filters.add_argument(
        "--cell", action="append", metavar="LABEL", help="cells by label: out, 'point(_)', env"
    )
    filters.add_argument(
        "--id", action="append", dest="cell", type=int, metavar="ID", help="a cell by its id"
    )
    filters.add_argument(
        "--object", action="append", metavar="NAME", help="objects by name or pattern: d, 'd(2, _)'"
    )
    parser.add_argument("--full", action="store_true", help="leave nothing out of the text")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON value, with nothing left out")
    form.add_argument("--jsonl", action="store_true", help="print one line of JSON for each step")


def execute(args: Namespace) -> int:
    with open_trace(args.trace) as trace:
        query = Query(trace, args.cell, args.object)
        if args.json or args.jsonl:
            print_as_json(query, args)
            for note in traces.unknown_names(query):
                print(printable(note), file=sys.stderr)
        else:
            for display in displays(query, args):
                if text := repr(display):
                    print(text)
    return 0


def chosen_steps(query: Query, args: Namespace) -> StepSet:
    """A single step that is not there is an error; so is a choice with no kept step in it."""
    trace = query.trace
    if args.step is not None or (args.diff and args.steps is None and not args.jsonl):
        step = trace.check_step(args.step)
        trace.check_kept(step)
        return StepSet.parse(str(step))
    steps = StepSet.parse(args.steps)
    if steps != StepSet() and not any(query.spans(steps)):
        raise TraceError(
            f"{trace.path} has none of those steps. The steps that it kept: {trace.describe_recorded()}."
        )
    return steps


def displays(query: Query, args: Namespace) -> Iterable[Display]:
    if args.info:
        return [traces.show_summary(query.trace)]
    if args.source:
        return traces.show_sources(query.trace)
    if args.history:
        return traces.show_history(query, chosen_steps(query, args), args.full)
    if args.diff:
        return traces.show_diffs(query, chosen_steps(query, args), args.full)
    if args.steps is not None:
        return traces.show_table(query, chosen_steps(query, args), args.full)
    return [traces.show_configuration(query, args.step, args.full)]


def print_as_json(query: Query, args: Namespace) -> None:
    if args.info or args.source:
        print(json.dumps(traces.summary_to_dict(query.trace)))
    elif args.jsonl:
        for step in step_values(query, args):
            print(json.dumps(step))
    elif args.history or args.steps is not None:
        print_list(step_values(query, args))
    elif args.diff:
        nothing = {"step": query.trace.check_step(args.step), "applications": []}
        print(json.dumps(next(step_values(query, args), nothing)))
    else:
        print(json.dumps(snapshot_to_dict(query.snapshot(args.step)[0])))


def step_values(query: Query, args: Namespace) -> Iterator[dict[str, Any]]:
    steps = chosen_steps(query, args)
    if args.history:
        spans = traces.history_spans(query, descent(query.trace, query.one_cell()), steps)
    elif args.diff:
        spans = ((query, *span) for span in query.spans(steps))
    else:
        totals = traces.step_totals(query, steps)
        return ({"step": step, "applications": sum(rules.values()), "rules": rules} for step, rules in totals)
    journals = (journal for part, first, last in spans for journal in part.journals(first, last))
    return (step.to_dict() for journal in journals for step in query.trace.steps_of(journal))


def print_list(values: Iterable[Any]) -> None:
    """A JSON list, written as it is read: a run's steps may not fit in memory."""
    print("[", end="")
    for number, value in enumerate(values):
        print(",\n" if number else "", json.dumps(value), sep="", end="")
    print("]")
