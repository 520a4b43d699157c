"""Join a page's data with the markup, style and scripts in assets/, as one file that needs no network."""

import html
from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from psystem.text.display import printable

SIGNATURE = b'<meta name="generator" content="psystem view">'
SHARED_SCRIPTS = (
    *("inflate", "unpack", "markup", "run"),
    *("lettering", "figure", "axis", "arrows", "tissue"),
    *("panels", "chooser", "keys", "viewer"),
)


def scripts_for(content: Mapping[str, Any]) -> list[str]:
    """Those that draw membranes or neurons, for a page that has them."""
    nested = ["nesting", "membranes"] * content["isNested"]
    spiking = ["wiring", "neurons", "raster"] * ("wiring" in content)
    return ["diagram", "shelves", "grid", *nested, *spiking] if nested or spiking else []


def fill_template(title: str, scripts: Sequence[str], data: str) -> str:
    """`scripts` are the page's own, of which the last opens it. `data` is a Packer's text."""
    return Template(_asset("page.html")).substitute(
        title=html.escape(printable(title)),
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in (*SHARED_SCRIPTS, *scripts)),
        data=data,
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
