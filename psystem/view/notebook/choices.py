"""The steps that a run can take next, as a table with a picture of what each leads to."""

from collections.abc import Sequence
from functools import cached_property
from html import escape

from psystem.reference.instance import format_application
from psystem.run.choices import MOST_SHOWN, Choice
from psystem.text.display import printable
from psystem.text.wording import counted
from psystem.view.notebook.configuration import PicturedConfiguration
from psystem.view.notebook.markup import NOT_MATHEMATICS

MOST_ROWS = 12
LARGEST_DENOMINATOR = 1000
STYLE = 'style="text-align:left;vertical-align:middle;padding:4px 1ex"'


class PicturedChoice(Choice):
    @cached_property
    def configuration(self) -> PicturedConfiguration | None:
        plain = super().configuration
        return PicturedConfiguration.of(plain, self.model) if plain else None

    def _repr_html_(self) -> str:
        return _table([], [_entries(self)])


class Choices(list[Choice]):
    """Each is shown with its index, which `step` takes too."""

    def __init__(self, choices: Sequence[Choice] = ()) -> None:
        super().__init__(PicturedChoice(each.model, each.before, each.successor) for each in choices)

    def _repr_html_(self) -> str:
        if not self:
            return "<p>There is no step to choose: the run has halted.</p>"
        rows = [[str(index), *_entries(choice)] for index, choice in enumerate(self[:MOST_ROWS])]
        rest = self[MOST_ROWS:]
        chance = sum(choice.chance for choice in rest)
        note = f"<p>Not shown: {counted(len(rest), 'choice')}, with a chance of {chance:.4g} in all.</p>"
        return _table(["choice"], rows) + (note if rest else "")


def _entries(choice: Choice) -> list[str]:
    chosen, exact = choice.successor.chosen, choice.exact_chance
    lines = [format_application(choice.before, *pair) for pair in chosen[:MOST_SHOWN]]
    if len(chosen) > MOST_SHOWN:
        lines.append(f"and {len(chosen) - MOST_SHOWN:,} more")
    after = choice.configuration
    picture = PicturedConfiguration.of(after, choice.model)._repr_svg_() if after else None
    return [
        f"<b>{choice.chance:.4g}</b>"
        + (f"<br>{exact}" if 1 < exact.denominator <= LARGEST_DENOMINATOR else ""),
        "<br>".join(escape(printable(line)) for line in lines),
        picture or escape(printable(f"an error: {choice.error}")),
    ]


def _table(headings: list[str], rows: list[list[str]]) -> str:
    head = "".join(f"<th {STYLE}>{each}</th>" for each in (*headings, "chance", "applies", "leads to"))
    body = "".join(f"<tr>{''.join(f'<td {STYLE}>{entry}</td>' for entry in row)}</tr>" for row in rows)
    return f"<table {NOT_MATHEMATICS}><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
