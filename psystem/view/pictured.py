"""What makes a notebook show a picture or a page. Drawing is imported only when a notebook asks for it."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from html import escape
from typing import Any

from psystem.model.configuration import Configuration
from psystem.model.model import Model

MAX_PICTURED = 500_000
"""Cells and distinct objects in them. Beyond this, a notebook shows only the text."""
MAX_FRAMED_BYTES = 3_000_000
"""Of a page in a notebook, which is saved with it."""


def preformatted(text: str) -> str:
    return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(text)}</pre>'  # `$` is not mathematics


def folded(summary: str, html: str) -> str:
    return f"<details><summary>{summary}</summary>{html}</details>"


def framed(page: str, title: str) -> str:
    """A whole page, whose scripts and styles are kept apart from the notebook's."""
    return (
        f'<iframe title="{title}" sandbox="allow-scripts allow-downloads" srcdoc="{escape(page)}"'
        ' style="width:100%;height:720px;border:1px solid #dde1e7;border-radius:6px"></iframe>'
    )


@dataclass(frozen=True, repr=False, eq=False)
class PicturedConfiguration(Configuration):
    """Equal to the plain configuration that it is made of."""

    model: Model | None = field(default=None, kw_only=True)

    @classmethod
    def of(cls, configuration: Configuration, model: Model | None = None) -> PicturedConfiguration:
        return cls(*_parts(configuration), model=model)

    def _repr_svg_(self) -> str | None:
        from psystem.view.picture.drawing import draw_tissue

        size = len(self.environment) + sum(1 + len(cell.objects) for cell in self.cells)
        return draw_tissue(self, self.model) if size <= MAX_PICTURED else None

    def _repr_html_(self) -> str:
        picture, table = self._repr_svg_(), super()._repr_html_()
        return picture + folded("As a table", table) if picture else table

    def __eq__(self, other: object) -> bool:
        return _parts(self) == _parts(other) if isinstance(other, Configuration) else NotImplemented

    def __reduce__(self) -> tuple[type[Configuration], tuple[Any, ...]]:
        return Configuration, _parts(self)  # without the model and its data


def _parts(configuration: Configuration) -> tuple[Any, ...]:
    return tuple(getattr(configuration, part.name) for part in fields(Configuration))
