"""An exploration that a notebook shows as its page."""

from functools import cached_property

from psystem.analysis.exploration.explore import Exploration
from psystem.errors import LimitError
from psystem.model.configuration import Configuration
from psystem.view.notebook.configuration import PicturedConfiguration
from psystem.view.notebook.markup import MAX_FRAMED_BYTES, folded, framed, preformatted


class PicturedExploration(Exploration):
    def __init__(self, exploration: Exploration) -> None:
        vars(self).update(vars(exploration))

    def configuration(self, node: int) -> PicturedConfiguration:
        return PicturedConfiguration.of(super().configuration(node), self.model)

    @cached_property
    def successors(self) -> list[Configuration]:
        return [PicturedConfiguration.of(each, self.model) for each in super().successors]

    def _repr_html_(self) -> str:
        from psystem.view.page.exploration import make_exploration_page
        from psystem.view.terminal.exploration import format_exploration

        report = preformatted(format_exploration(self))
        try:
            page = make_exploration_page(self, MAX_FRAMED_BYTES)
        except LimitError as error:
            return report + preformatted(error.message)
        return framed(page, "The computation graph") + folded("The report", report)
