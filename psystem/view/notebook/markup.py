"""Pieces of HTML for a notebook's output."""

from html import escape

NOT_MATHEMATICS = 'class="tex2jax_ignore mathjax_ignore"'  # a `$` in a name stays one
MAX_FRAMED_BYTES = 3_000_000
"""Of a page in a notebook, which is saved with it."""


def preformatted(text: str) -> str:
    return f"<pre {NOT_MATHEMATICS}>{escape(text)}</pre>"


def folded(summary: str, html: str) -> str:
    return f"<details><summary>{summary}</summary>{html}</details>"


def framed(page: str, title: str) -> str:
    """A whole page, whose scripts and styles are kept apart from the notebook's."""
    return (
        f'<iframe title="{title}" sandbox="allow-scripts allow-downloads" srcdoc="{escape(page)}"'
        ' style="box-sizing:border-box;width:100%;height:740px;border:1px solid #dde1e7"></iframe>'
    )
