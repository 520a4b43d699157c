"""What `psystem verify` prints."""

from psystem.analysis.audit.verify import Verification
from psystem.text.display import printable
from psystem.text.wording import counted, listing
from psystem.trace.stepset import format_span

ENDINGS = {
    "halted": "The run halts after step {}, as the trace says.",
    "stopped": "The run was stopped after step {}, and could go on.",
    "error": "The run ended in an error after step {}. The error itself was not checked.",
    "interrupted": "The run was interrupted after step {}.",
    "unfinished": "The trace breaks off after step {}.",
}


def format_verdict(verdict: Verification) -> str:
    if not verdict.ok:
        return printable(f"Wrong at step {verdict.step}: {verdict.problem}.")
    demand = " and maximal" if verdict.mode == "maximal" else f" in the mode {verdict.mode}"
    work = f"{counted(verdict.checked, 'step')} and {counted(verdict.applications, 'application')}"
    lines = [f"Checked {work}: every step is legal{demand}." if verdict.checked else "No step was checked."]
    if verdict.unchecked:
        spans = listing(map(format_span, verdict.unchecked))
        lines.append(f"NOT checked, since the trace did not keep them: steps {spans}.")
        lines.append("The configurations that follow those were taken on trust.")
    return "\n".join([*lines, ENDINGS[verdict.ending].format(f"{verdict.steps:,}")])
