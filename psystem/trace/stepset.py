"""A choice of steps, as `--trace-steps` and `show --steps` take it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from psystem.errors import TraceError

NO_END = 2**62
ITEM = re.compile(
    r"(?P<first>\d{1,18})?(?P<dots>\s*\.\.\s*(?P<last>\d{1,18})?)?|every\s*(?P<every>\d{1,18})", re.ASCII
)


@dataclass(frozen=True)
class StepSet:
    ranges: tuple[range, ...] = (range(NO_END),)

    @classmethod
    def parse(cls, text: str | None) -> "StepSet":
        """Read `5`, `10..20`, `..20`, `90..`, `every 100`, several of them with commas, `all` or `none`."""
        if text is None or text.strip() == "all":
            return cls()
        return cls(() if text.strip() == "none" else tuple(map(parse_item, text.split(","))))

    def __contains__(self, step: int) -> bool:
        return any(step in steps for steps in self.ranges)

    def next_in(self, step: int) -> int:
        """The first chosen step from this one on, or NO_END."""
        starts = (max(steps.start, step + (steps.start - step) % steps.step) for steps in self.ranges)
        return min(
            (start for start, steps in zip(starts, self.ranges, strict=True) if start in steps),
            default=NO_END,
        )

    def next_out(self, step: int) -> int:
        """The first step from this one on that is not chosen."""
        while step in self:
            step = max(steps.stop if steps.step == 1 else step + 1 for steps in self.ranges if step in steps)
        return step

    def gaps(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """The first and last of each run of steps, within these, that are not chosen."""
        while (start := self.next_out(first)) <= last:
            first = self.next_in(start)
            yield start, min(first - 1, last)


def format_span(span: tuple[int, int]) -> str:
    """A first and a last number, as `parse_item` reads them."""
    first, last = span
    return str(first) if first == last else f"{first}..{last}"


def parse_item(text: str) -> range:
    found = ITEM.fullmatch(text.strip())
    if found and found["every"] and int(found["every"]):
        return range(0, NO_END, int(found["every"]))
    if found and (found["first"] or found["dots"]):
        first = int(found["first"] or 0)
        last = int(found["last"] or NO_END - 1) if found["dots"] else first
        if first <= last:
            return range(first, last + 1)
    raise TraceError(
        f"{text.strip()!r} is not a choice of steps.",
        hint="Write 5, 10..20, 90.. or 'every 100', or several of them with commas between; or none.",
    )
