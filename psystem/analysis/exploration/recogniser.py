"""A recogniser: every computation halts with the same one answer, given in its last step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from psystem.analysis.exploration.counterexample import Counterexample
from psystem.analysis.exploration.output import Output
from psystem.analysis.exploration.search import Search
from psystem.model.overview import shorten
from psystem.model.terms import format_multiset
from psystem.run.results import Result


@dataclass(frozen=True)
class Recognition:
    verdict: Literal["yes", "no", "unknown"]
    reason: str
    counterexample: Counterexample | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "recogniser": self.verdict,
            "recogniser_reason": self.reason,
            "recogniser_counterexample": self.counterexample and self.counterexample.to_dict(),
        }


def recognise(
    search: Search, output: Output, results: Mapping[Result, list[int]], cycle: list[int]
) -> Recognition:
    """A "no" is certain even if the search stopped early."""
    if flaw := next(_flaws(search, output), None):
        return Recognition("no", *flaw)
    if cycle:
        loop = Counterexample.looping(search, search.path_to(cycle[0]), cycle)
        is_plain = not any(search.nodes[number].bundle.loose for number in cycle)
        return Recognition("no", "a computation never halts", loop if is_plain else None)
    answers = [shorten(format_multiset(result.answer or {})) for result in results]
    if len(answers) > 1:
        return Recognition("no", f"one computation answers {answers[0]}, and another {answers[1]}")
    if not search.closed:
        return Recognition("unknown", "not every computation was followed")
    return Recognition("yes", f"every computation halts, and answers {answers[0]} in its last step")


def _flaws(search: Search, output: Output) -> Iterator[tuple[str, Counterexample]]:
    for number, node in enumerate(search.nodes):
        answer = output.answer(node.bundle.any_member())
        goes_on = node.successors or node.error or node.bundle.loose
        if node.halting and sum(answer.values()) != 1:
            what = f"several answers, {shorten(format_multiset(answer))}" if answer else "no answer"
            reason = f"a computation halts after step {node.step:,} with {what}"
        elif answer and not number:
            reason = "an answer is in the output from the start"
        elif answer and goes_on:
            reason = f"a computation has an answer after step {node.step:,}, and goes on"
        elif node.error:
            yield "a computation stops with an error", Counterexample(search, search.path_to(number), "fails")
            continue
        else:
            continue
        yield reason, Counterexample.ending_in(search, search.path_to(number))
