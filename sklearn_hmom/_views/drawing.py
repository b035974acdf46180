"""Draw a laid-out tree. It imports matplotlib, so it is imported on first use."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, get_font
from matplotlib.patches import FancyBboxPatch
from matplotlib.textpath import TextToPath

from .._utils.typing import Floats
from .._utils.warning import warn
from .layout import (
    BAR,
    INNER_FONT,
    MARGIN,
    PADDING,
    ROW,
    TIP_FONT,
    Layout,
    branch_colors,
    inner_lines,
    inner_weight,
    lay_out,
    tip_name,
    tip_number,
    tip_words,
)
from .outline import Entry

POINTS_PER_INCH = 72
MAX_SIDE, MAX_AREA = 200.0, 3000.0  # of a new figure, in inches and square inches
MIN_FONT = 2.0
INNER_LINE = 1.2 * INNER_FONT
THINNEST, THICKEST = 0.9, 9.0
MIN_CONTRAST = 0.4  # between the brightness of text and that of its background
HINTING = 1.04  # on a screen, text can come out this much wider than its outlines


def draw_tree(outline: list[Entry], notes: list[str], ax: Axes | None) -> Axes:
    """Draw into `ax`, or into a new figure that is sized to the tree."""
    texts = (text for entry in outline for text in _texts(entry))
    families = font_families([*texts, *notes])
    layout = lay_out(outline, notes, cache(partial(_width, TextToPath(), families)))
    ax = _new_axes(layout) if ax is None else ax
    ax.set(xlim=(0, layout.width), ylim=(layout.height, 0))
    ax.set_axis_off()
    room = np.array(ax.bbox.size) * POINTS_PER_INCH / ax.figure.dpi
    scale = float(min(1.0, room[0] / layout.width, room[1] / layout.height))

    colors = branch_colors(outline)
    drawing = _Drawing(ax, outline, layout, colors, scale, families, *paper_and_ink(ax))
    drawing.add_branches()
    drawing.add_bars()
    if scale * INNER_FONT >= MIN_FONT:
        for position, entry in enumerate(outline):
            (drawing.label_tip if entry.is_tip else drawing.label_inner)(position)
        drawing.add_notes(notes)
    return ax


def _new_axes(layout: Layout) -> Axes:
    width, height = layout.width / POINTS_PER_INCH, layout.height / POINTS_PER_INCH
    shrink = min(1, MAX_SIDE / max(width, height), math.sqrt(MAX_AREA / (width * height)))
    figure = plt.figure(figsize=(shrink * width, shrink * height), layout="none")
    return figure.add_axes((0, 0, 1, 1))


def _texts(entry: Entry) -> list[str]:
    return [tip_name(entry), tip_words(entry)] if entry.is_tip else inner_lines(entry)


def _width(ruler: TextToPath, families: list[str], text: str, size: float, weight: str) -> float:
    font = FontProperties(family=families, size=size, weight=weight)
    return HINTING * ruler.get_text_width_height_descent(text, font, ismath=False)[0]


def paper_and_ink(ax: Axes) -> tuple[Floats, Floats]:
    """Return the color behind the drawing, and one for text that can be read on it.

    Axes that are switched off paint no background, so it is the figure's. Behind a transparent
    figure is presumably whatever suits the configured text.
    """
    ink = np.array(to_rgb(plt.rcParams["text.color"]))
    paper = np.full(3, float(ink.mean() < 0.5))
    for figure in dict.fromkeys([ax.figure.figure, ax.figure]):  # the second may be a subfigure
        *color, opacity = to_rgba(figure.get_facecolor())
        paper += opacity * (np.array(color) - paper)
    if abs(ink.mean() - paper.mean()) < MIN_CONTRAST:
        ink = np.full(3, float(paper.mean() < 0.5))
    return paper, ink


@dataclass(frozen=True)
class _Drawing:
    ax: Axes
    outline: list[Entry]
    layout: Layout
    colors: list[str]
    scale: float  # of fonts and lines, when the axes are smaller than the layout
    families: list[str]
    paper: Floats
    ink: Floats

    def add_branches(self) -> None:
        """Join each node to its parent by a curve whose thickness shows the node's size."""
        left, right, y = self.layout.left, self.layout.right, self.layout.y
        columns = sorted(set(left))
        along = np.linspace(0, 1, 24)
        # A cubic Bézier curve that leaves and arrives level.
        across = 1.5 * along * (1 - along) + along**3
        down = along**2 * (3 - 2 * along)
        curves, thicknesses = [], []
        for position, entry in enumerate(self.outline[1:], start=1):
            start, bend_end = right[entry.parent], columns[entry.depth]
            xs = np.append(start + (bend_end - start) * across, left[position])
            ys = np.append(y[entry.parent] + (y[position] - y[entry.parent]) * down, y[position])
            curves.append(np.column_stack([xs, ys]))
            thicknesses.append(THINNEST + THICKEST * entry.size / self.outline[0].size)
        colors = [self._tint(color, 0.65) for color in self.colors[1:]]
        widths = [self.scale * thickness for thickness in thicknesses]
        self.ax.add_collection(LineCollection(curves, colors=colors, linewidths=widths, zorder=1))

    def add_bars(self) -> None:
        tips = [position for position, entry in enumerate(self.outline) if entry.is_tip]
        largest = max(self.outline[position].size for position in tips)
        corners = np.array([[0, -1], [1, -1], [1, 1], [0, 1]])
        bars = [
            corners * [BAR * self.outline[position].size / largest, ROW / 5]
            + [self.layout.bars, self.layout.y[position]]
            for position in tips
        ]
        colors = [self._tint(self.colors[position], 0.65) for position in tips]
        self.ax.add_collection(PolyCollection(bars, facecolors=colors, edgecolors="none"))

    def add_notes(self, notes: list[str]) -> None:
        for row, note in enumerate(reversed(notes)):
            y = self.layout.height - MARGIN - (row + 0.5) * ROW
            self._write(MARGIN, y, note, INNER_FONT, alpha=0.7)

    def label_inner(self, position: int) -> None:
        lines, color = inner_lines(self.outline[position]), self.colors[position]
        height = INNER_LINE * len(lines) + 1.5 * PADDING
        middle = self._box(position, height, self._tint(color, 0.1), self._tint(color, 0.65))
        top = self.layout.y[position] - INNER_LINE * (len(lines) - 1) / 2
        style = {"ha": "center", "weight": inner_weight(self.outline[position])}
        for number, line in enumerate(lines):
            self._write(middle, top + number * INNER_LINE, line, INNER_FONT, **style)

    def label_tip(self, position: int) -> None:
        entry, color, layout = self.outline[position], self.colors[position], self.layout
        middle, y = self._box(position, TIP_FONT + PADDING, color, color), layout.y[position]
        self._write(middle, y, tip_number(entry), INNER_FONT, ha="center", c="white", weight="bold")
        self._write(layout.sizes_end, y, entry.size_text, INNER_FONT, ha="right", alpha=0.7)
        self._write(layout.names, y, tip_name(entry), TIP_FONT, c=color, weight="bold")
        self._write(layout.words, y, tip_words(entry), TIP_FONT)

    def _box(self, position: int, height: float, face: Any, edge: Any) -> float:
        """Draw a node's rounded box, and return the x of its middle."""
        left, right = self.layout.left[position], self.layout.right[position]
        corner = left, self.layout.y[position] - height / 2
        style = {"facecolor": face, "edgecolor": edge, "linewidth": 0.8 * self.scale, "zorder": 2}
        shape = f"round,pad=0,rounding_size={PADDING}"
        self.ax.add_artist(FancyBboxPatch(corner, right - left, height, shape, **style))
        return (left + right) / 2

    def _write(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        if text:
            # Words are the user's: "$" must start no formula, and "_" must not reach TeX.
            style |= {"parse_math": False, "usetex": False, "family": self.families}
            style.setdefault("c", self.ink)
            self.ax.text(x, y, text, fontsize=size * self.scale, va="center_baseline", **style)

    def _tint(self, color: str, strength: float) -> Floats:
        """Blend with the background, which unlike transparency hides what lies behind."""
        blend: Floats = self.paper + strength * (np.array(to_rgb(color)) - self.paper)
        return blend


def font_families(texts: Iterable[str]) -> list[str]:
    """Return the configured families, followed by those that the texts need."""
    families = list(rcParams["font.family"])
    missing = {character for text in texts for character in text if character.isprintable()}
    for family in families:
        missing -= _drawn_by(findfont(FontProperties(family=[family])), missing)
    if missing:
        _add_new_fonts()
        fonts = sorted(filter(_is_usable, fontManager.ttflist), key=_plainest_first)
        drawn = {font.name: _drawn_by(font.fname, missing) for font in reversed(fonts)}
        names = [font.name for font in fonts]
        while missing:
            best = max(names, key=lambda name: len(drawn[name] & missing))
            if not drawn[best] & missing:
                _warn(missing)
                break
            families.append(best)
            missing -= drawn[best]
    return families


def _drawn_by(path: str, characters: set[str]) -> set[str]:
    try:
        font = get_font(path)
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}


def _add_new_fonts() -> None:
    """Register the fonts that were installed after matplotlib cached its list."""
    known = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        with suppress(OSError, RuntimeError):  # a bitmap font, or a damaged one
            fontManager.addfont(path)


def _is_usable(font: FontEntry) -> bool:
    """Exclude italics, and the Last Resort font, which has a placeholder for every character."""
    return font.style == "normal" and "lastresort" not in font.name.lower().replace(" ", "")


def _plainest_first(font: FontEntry) -> tuple[bool, bool, bool, str]:
    is_regular = font.weight in (400, "normal", "regular")
    return not is_regular, "Sans" not in font.name, "Mono" in font.name, font.name


def _warn(missing: set[str]) -> None:
    warn(
        f"No installed font has the characters {''.join(sorted(missing)[:8])!r}, so they draw as "
        "boxes. Install a Noto font for their script, from fonts.google.com/noto or with "
        "`apt install fonts-noto-cjk fonts-noto-core`, and plot again; or use export_html.",
    )
