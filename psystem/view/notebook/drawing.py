"""A still picture of a tissue, as plain SVG. Unlike the viewer's, it needs no script to run."""

import re
from html import escape
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from psystem.model.configuration import Configuration
from psystem.model.model import Model
from psystem.text.display import wrap
from psystem.text.wording import counted
from psystem.view.notebook.boxes import Box, boxes_of, lines_of
from psystem.view.page.layout import lay_out

Pair = NDArray[np.float64]

FONT_SIZE, LETTER_WIDTH, LINE_HEIGHT = 13, 7.85, 18  # of a monospaced font, whose widths can be counted
LETTERS_IN_LINE, MOST_LINES = 26, 5
PADDING, MARGIN = np.array([24, 16]), 12
INK, FAINT, LINE, CELL = "#1c2330", "#5c6675", "#b4bbc6", "#0061a8"


def draw_tissue(configuration: Configuration, model: Model | None = None) -> str:
    """The model adds its unlimited objects and, if it declares no channels, those that its rules imply."""
    boxes = boxes_of(configuration, model)
    lines = lines_of(boxes, configuration, model)
    has_environment = boxes[0].objects or len(boxes) == 1 or any(0 in pair for pair in lines)
    texts = {number: _text_lines(box) for number, box in enumerate(boxes) if number or has_environment}
    sizes = {
        number: np.array([max(8, *map(_letters, text)) * LETTER_WIDTH, len(text) * LINE_HEIGHT]) + PADDING
        for number, text in texts.items()
    }
    centres = _centres(sizes, lines)
    low = np.min([centres[number] - size / 2 for number, size in sizes.items()], axis=0) - MARGIN
    width, height = (
        np.max([centres[number] + size / 2 for number, size in sizes.items()], axis=0) + MARGIN - low
    )
    centres = {number: centre - low for number, centre in centres.items()}

    parts = [f'<rect width="{width:.0f}" height="{height:.0f}" rx="6" fill="white"/>']
    for one, other in lines:
        (x1, y1), (x2, y2) = centres[one], centres[other]
        parts.append(f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{LINE}" stroke-width="1.3"/>')
    parts += [_box(boxes[number], text, centres[number], sizes[number]) for number, text in texts.items()]
    for (one, other), state in lines.items():
        if state:
            parts.append(_state(state, _between(centres[one], sizes[one], centres[other], sizes[other])))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}"'
        f' viewBox="0 0 {width:.0f} {height:.0f}" style="max-width:100%;height:auto" role="img"'
        f' aria-label="A tissue of {counted(len(configuration.cells), "cell")}" font-size="{FONT_SIZE}"'
        f' font-family="monospace">{"".join(parts)}</svg>'
    )


def _clipped(words: str) -> str:
    """A count is never cut short, since that would make it another number."""
    term, sign, count = words.partition("^")
    return (term if len(term) <= LETTERS_IN_LINE else f"{term[: LETTERS_IN_LINE - 1]}…") + sign + count


def _text_lines(box: Box) -> list[str]:
    """The label and the remark, then the objects."""
    words = [_clipped(word).replace(" ", "\N{NBSP}") for word in box.objects] or ["λ"]
    lines = list(wrap(words, LETTERS_IN_LINE))
    if len(lines) > MOST_LINES:
        rest = sum(len(line.split(" ")) for line in lines[MOST_LINES - 1 :])
        lines[MOST_LINES - 1 :] = [f"+{rest:,} more"]
    return [_clipped(str(box.label)), *filter(None, [box.remark]), *lines]


def _letters(line: str) -> float:
    return len(line) - sum(1 + len(count) / 4 for count in re.findall(r"\^(\d+|∞)", line))


def _centres(sizes: dict[int, Pair], lines: dict[tuple[int, int], str]) -> dict[int, Pair]:
    """The viewer's layout, stretched until no two boxes are too near for a line or a state between them."""
    families = {number: number for number in sizes}  # each its own, so that none is drawn as a ring
    places = lay_out(families, {}, dict.fromkeys(lines, 1))
    longest_state = max((len(_clipped(state)) for state in lines.values()), default=0)
    gap = np.array([44 + longest_state * LETTER_WIDTH, 50 if longest_state else 36]) if lines else 20
    unit = np.mean(list(sizes.values()), axis=0) + gap
    stretches = (
        1 / (np.abs(places[one] - places[other]) * unit / ((sizes[one] + sizes[other]) / 2 + gap)).max()
        for one, other in combinations(sizes, 2)
    )
    stretch = max(stretches, default=1)
    return {number: place * unit * stretch for number, place in places.items()}


def _between(one: Pair, one_size: Pair, other: Pair, other_size: Pair) -> Pair:
    """The middle of the part of their line that neither box covers."""
    start, end = (1 / (2 * np.abs(other - one) / size).max() for size in (one_size, other_size))
    return one + (other - one) * (start + 1 - end) / 2


def _rectangle(centre: Pair, size: Pair, style: str) -> str:
    (x, y), (width, height) = centre - size / 2, size
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {style}/>'


def _text(line: str, x: float, y: float, style: str) -> str:
    """Centred on x, with each count as in `a^3` raised."""
    raised = rf'<tspan dy="-5" font-size="{0.75 * FONT_SIZE}">\1</tspan><tspan dy="5">\2</tspan>'
    markup = re.sub(r"\^(\d+|∞)([^^]*)", raised, escape(line).replace(" ", "\N{NBSP}"))
    return f'<text x="{x - _letters(line) * LETTER_WIDTH / 2:.1f}" y="{y:.1f}" {style}>{markup}</text>'


def _box(box: Box, lines: list[str], centre: Pair, size: Pair) -> str:
    style = f'rx="14" fill="#eef5fb" stroke="{CELL}" stroke-width="1.4"'
    if box.ids == [0]:
        style = f'rx="3" fill="white" stroke="{FAINT}" stroke-dasharray="5 3"'
    shifts = (6, 3, 0) if len(box.ids) > 1 else (0,)
    parts = [_rectangle(centre + np.array([shift, -shift]), size, style) for shift in shifts]
    headings = [f'fill="{CELL}" font-weight="bold"', *[f'fill="{FAINT}"'] * bool(box.remark)]
    top = centre[1] - (len(lines) - 1) * LINE_HEIGHT / 2 + 4
    for row, line in enumerate(lines):
        style = headings[row] if row < len(headings) else f'fill="{INK}"'
        parts.append(_text(line, centre[0], top + row * LINE_HEIGHT, style))
    return "".join(parts)


def _state(state: str, centre: Pair) -> str:
    size = np.array([len(_clipped(state)) * LETTER_WIDTH + 14, 20])
    chip = _rectangle(centre, size, f'rx="10" fill="white" stroke="{LINE}"')
    return chip + _text(_clipped(state), centre[0], centre[1] + 4, f'fill="{INK}" font-style="italic"')
