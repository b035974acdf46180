"""Draw trends as a row of bars per theme. It imports matplotlib, so it is imported on first use."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex

from .._describe.listing import printable
from .._describe.words import is_said_by, shorten
from .drawing import MAX_SIDE, POINTS_PER_INCH, font_families, paper_and_ink
from .layout import MAX_NAME_LETTERS, MAX_TIP_LETTERS
from .trends import Trends

COLORS = {0: "#a9b1bd", 1: "#d9601a", -1: "#2f74c0"}  # by change; safe for color-blind readers
ARROWS = {1: "\N{BLACK UP-POINTING TRIANGLE}", -1: "\N{BLACK DOWN-POINTING TRIANGLE}"}
SLOPES = {1: "\N{NORTH EAST ARROW}", -1: "\N{SOUTH EAST ARROW}"}
NOTE_WORDS, NOTE_LETTERS = 3, 30  # of those special to a rise
FONT = 9.0
LETTER = 0.6  # the usual width of a letter, as a share of the font size
WIDTH, ROW_HEIGHT, MARGINS = 13.0, 0.34, 1.2  # of a new figure, in inches
AXES_SHARE = 0.775  # of their figure's width, that matplotlib gives axes before any layout
BAR_HEIGHT, BAR_WIDTH = 0.82, 0.84  # of a cell
MAX_PERIOD_TICKS, MAX_SEGMENT_TICKS = 7, 40
ROUND_STEPS = 1, 2, 3, 4, 6, 12, 24  # between ticks; each year or day then has the same ones


def draw_trends(
    trends: Trends, names: list[str], other: int | None, captions: list[str], ax: Axes | None
) -> Axes:
    """Draw the themes that changed on top, then those that drift, the rest by size, and Other."""
    latest: dict[int, int] = {}  # each flagged theme's foremost group
    for group, theme in trends.flagged():
        latest.setdefault(theme, group)
    by_size = np.lexsort((-trends.counts.sum(axis=0), trends.drifts == 0)).tolist()
    order = sorted(dict.fromkeys([*latest, *by_size]), key=lambda theme: theme == other)
    titles = [printable(shorten(title, MAX_TIP_LETTERS)) for title in trends.groups.titles]
    if ax is None:
        # The labels of segments may have to stand upright.
        upright = 0 if trends.groups.are_periods else LETTER * FONT * max(map(len, titles))
        margins = MARGINS + upright / POINTS_PER_INCH
        height = min(MAX_SIDE, margins + ROW_HEIGHT * max(len(order), 3))
        ax = plt.figure(figsize=(WIDTH, height), layout="constrained").add_subplot()
        font = min(FONT, 0.7 * POINTS_PER_INCH * height / len(order))
    else:
        font = min(FONT, 0.8 * POINTS_PER_INCH * ax.bbox.height / ax.figure.dpi / len(order))

    labels = [printable(shorten(names[theme], MAX_NAME_LETTERS)) for theme in order]
    notes = [_notes(trends, theme, names[theme], latest.get(theme), titles) for theme in order]
    ink = to_hex(tuple(paper_and_ink(ax)[1]))
    # Names are the user's: "$" must start no formula, and "_" must not reach TeX.
    style: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": font, "color": ink}
    style["family"] = font_families(
        [*labels, *(text for some in notes for text, _ in some), *titles]
    )

    _add_bars(ax, trends, order)
    ax.set(xlim=(-0.5, len(titles) - 0.5), ylim=(len(order) - 0.5, -0.5))
    ax.set_yticks(range(len(order)), labels, **style)
    sides = max(map(len, labels)) + max(len(text) for some in notes for text, _ in some)
    _label_groups(ax, titles, trends.groups.are_periods, sides, style)
    ax.tick_params(axis="y", length=0)
    ax.spines[:].set_visible(False)
    beside = ax.get_yaxis_transform()
    for row, some in enumerate(notes):
        for line, (text, sign) in enumerate(some):
            y = row + (line - (len(some) - 1) / 2) / 2
            size: dict[str, Any] = {"fontsize": font if len(some) == 1 else 0.9 * font}
            written = ax.text(1.01, y, text, va="center", transform=beside, **style | size)
            written.set_color(COLORS[sign] if sign else ink)
    _add_caption(ax, trends, captions, font, ink)
    return ax


def _add_bars(ax: Axes, trends: Trends, order: list[int]) -> None:
    """Scale each row to its own highest share. A flagged period is tinted, since it may be empty.

    Unless it is flagged, the share of a thin group is mostly noise: it is pale, and may be cut off.
    """
    shares, changes = np.nan_to_num(trends.shares[:, order]), trends.changes[:, order]
    is_pale = trends.is_thin[:, None] & (changes == 0)
    tops = np.where(is_pale, 0, shares).max(axis=0).clip(min=1 / (trends.n_documents.max() or 1))
    heights = (shares / tops).clip(max=1)
    corners = np.array([[-0.5, 0], [0.5, 0], [0.5, -1], [-0.5, -1]]) * [BAR_WIDTH, BAR_HEIGHT]
    tints = abs(changes) * trends.groups.are_periods
    for sizes, opacity in (tints, 0.15), (heights * is_pale, 0.3), (heights * ~is_pale, 1):
        groups, rows = np.nonzero(sizes)
        scales = np.column_stack([np.ones(len(rows)), sizes[groups, rows]])
        feet = np.column_stack([groups, rows + BAR_HEIGHT / 2])
        colors = [COLORS[change] for change in changes[groups, rows].tolist()]
        bars = list(feet[:, None] + scales[:, None] * corners)
        ax.add_collection(PolyCollection(bars, facecolors=colors, alpha=opacity, linewidths=0))
    floors = np.arange(len(order)) + BAR_HEIGHT / 2
    ax.hlines(floors, -0.5, len(shares) - 0.5, colors=COLORS[0], linewidths=0.4)


def _notes(
    trends: Trends, theme: int, name: str, group: int | None, titles: list[str]
) -> list[tuple[str, int]]:
    """Give a theme's foremost change and its drift, each with its sign, or else its whole share."""
    notes = []
    if group is not None:
        share, usual = trends.shares[group, theme], trends.usual_shares[group, theme]
        sign, where = (
            trends.changes[group, theme],
            "before" if trends.groups.are_periods else "elsewhere",
        )
        text = f"{ARROWS[sign]} {titles[group]}: {share:.1%}, against {usual:.1%} {where}"
        words = trends.special[group, theme].words if (group, theme) in trends.special else []
        if news := [word for word in words if not is_said_by(name, word)][:NOTE_WORDS]:
            text += f" ({printable(shorten(', '.join(news), NOTE_LETTERS))})"
        notes.append((text, sign))
    if sign := trends.drifts[theme]:
        first, last = (f"{trends.share_in(end, theme):.1%}" for end in trends.ends)
        notes.append(
            (f"{SLOPES[sign]} {'rising' if sign > 0 else 'falling'} from {first} to {last}", sign)
        )
    return notes or [(f"{trends.share_in(slice(None), theme):.1%} overall", 0)]


def _label_groups(
    ax: Axes, titles: list[str], are_periods: bool, sides: int, style: dict[str, Any]
) -> None:
    """Label evenly spaced groups, always with the last: on top, and periods below too."""
    step = math.ceil(len(titles) / (MAX_PERIOD_TICKS if are_periods else MAX_SEGMENT_TICKS))
    if are_periods:
        step = next((rounded for rounded in ROUND_STEPS if rounded >= step), step)
    ticks = range((len(titles) - 1) % step, len(titles), step)
    shown = [titles[tick] for tick in ticks]
    needed = len(shown) * (1 + max(map(len, shown))) * LETTER * style["fontsize"]
    # The names and figures at the sides, of so many letters, take their room first.
    width = ax.bbox.width / AXES_SHARE * POINTS_PER_INCH / ax.figure.dpi
    room = width - sides * LETTER * style["fontsize"]
    ax.tick_params(axis="x", top=True, labeltop=True, color=COLORS[0])
    ax.tick_params(axis="x", bottom=are_periods, labelbottom=are_periods)
    ax.set_xticks(ticks, shown, rotation=90 if needed > room else 0, **style)


def _add_caption(ax: Axes, trends: Trends, captions: list[str], font: float, ink: str) -> None:
    others = "the earlier periods" if trends.groups.are_periods else "the other segments"
    pale = " Pale bars rest on few documents." if trends.counts[trends.is_thin].any() else ""
    lines = [
        f"Share of the documents; each row has its own scale.{pale}",
        f"Orange is higher than in {others}, beyond chance, and blue is lower.",
    ]
    if trends.drifts.any():
        first, last = map(trends.title_of, trends.ends)
        lines.append(f"A rising or falling share is given for {first} and for {last}.")
    ax.set_xlabel(
        "\n".join(filter(None, [*lines, trends.groups.note, *captions])), fontsize=font, color=ink
    )
