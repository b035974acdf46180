import importlib
import sys

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.font_manager import findSystemFonts, fontManager
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_hmom import SIDIWO, TopicTreeDisplay

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def labels(display):
    return [text.get_text() for text in display.ax_.texts]


def assert_legible(display):
    """Every label lies inside the axes, clear of the others."""
    display.figure_.canvas.draw()
    boxes = [text.get_window_extent() for text in display.ax_.texts]
    left, bottom, right, top = np.array([box.extents for box in boxes]).T
    bounds = display.ax_.bbox
    assert bounds.x0 <= left.min() < right.max() <= bounds.x1
    assert bounds.y0 <= bottom.min() < top.max() <= bounds.y1
    # Boxes include some leading, and are rounded to pixels.
    before = (right[:, None] <= left) | (top[:, None] - 1 <= bottom)
    assert np.array_equal(before | before.T, ~np.eye(len(boxes), dtype=bool))


def test_words_sizes_and_names_stand_in_their_leafs_row(news, words):
    display = TopicTreeDisplay.from_estimator(
        news, n_words=2, feature_names=words, leaf_names=["hockey", None, "space"]
    )
    height = {text.get_text(): text.get_position()[1] for text in display.ax_.texts}
    assert height["0"] == height["1,200"] == height["hockey"] == height["puck, ice"]
    assert height["2"] == height["20"] == height["space"] == height["orbit, moon"]
    assert height["0"] < height["team"] < height["puck"] < height["bat, pitch"] < height["2"]
    branches, bars = display.ax_.collections
    assert len(branches.get_segments()) == 4
    lengths = np.array([path.get_extents().width for path in bars.get_paths()])
    np.testing.assert_allclose(lengths / lengths[2], [60, 1.5, 1])


@pytest.mark.parametrize("n_leaves", [1, 2, 8, 50])
def test_labels_never_collide(balanced, n_leaves):
    names = [f"{'W' * (column % 17)}{column}" for column in range(6 * n_leaves)]
    display = TopicTreeDisplay.from_estimator(
        balanced(n_leaves), n_words=3, feature_names=names, leaf_names=names[::6]
    )
    assert min(text.get_fontsize() for text in display.ax_.texts) == pytest.approx(8)
    assert_legible(display)


def test_the_drawing_shrinks_to_given_axes_and_can_be_repeated(balanced):
    figure, (ax, other) = plt.subplots(2, figsize=(5, 5), dpi=200)
    display = TopicTreeDisplay.from_estimator(balanced(8), ax=ax)
    assert (display.ax_, display.figure_) == (ax, figure)
    assert_legible(display)
    assert not other.texts
    assert labels(display) == labels(display.plot(other))
    assert display.ax_ is other


def test_a_depth_limit_says_what_it_hides(news, words):
    shown = labels(
        TopicTreeDisplay.from_estimator(news, n_words=1, max_depth=1, feature_names=words)
    )
    assert shown == ["1,250", "documents", "…", "1,230", "2 clusters", "team", "2", "20", "orbit"]


def test_inner_nodes_show_their_names(news, with_tree):
    named = with_tree(news, names=("All news", "Sport on ice and on grass, " * 3, None, None, None))
    display = TopicTreeDisplay.from_estimator(named)
    assert labels(display)[:5] == [
        "1,250",
        "All news",
        "Sport on ice",
        "and on grass,",
        "Sport on ice…",
    ]
    assert_legible(display)
    folded = TopicTreeDisplay.from_estimator(named, max_depth=1)
    assert "Sport on ice and on grass, Sport on ice and on … (2 clusters)" in labels(folded)


def test_each_category_has_a_color_and_notes_stand_below(grouped):
    display = TopicTreeDisplay.from_estimator(grouped(n_blank=7, passages=True))
    color = {text.get_text(): str(text.get_color()) for text in display.ax_.texts}
    assert color["Late"] == color["Lost"]
    assert len({color["Late"], color["Cards"], color["Other"]}) == 3
    assert {"Delivery", "Money", "Blank documents, in Other: 7"} <= set(color)
    assert_legible(display)


def test_flat_topics_are_drawn(texts):
    display = TopicTreeDisplay.from_estimator(make_pipeline(CountVectorizer(), SIDIWO()).fit(texts))
    assert {"20", "12", "8"} <= set(labels(display))
    assert_legible(display)


def test_words_are_not_formulas(news, words):
    words[1:4] = [r"$\oops{$", "$xyz", "a\nb$"]
    with matplotlib.rc_context({"text.usetex": True}):
        display = TopicTreeDisplay.from_estimator(
            news, n_words=2, feature_names=words, leaf_names=[None, r"$\oops$", "x" * 999]
        )
    assert {r"$\oops{$", r"$xyz, a\nb$", r"$\oops$", "x" * 47 + "…"} <= set(labels(display))
    assert_legible(display)


@pytest.mark.parametrize(
    ("style", "is_dark"),
    [
        ({"axes.facecolor": "none"}, False),
        ({"axes.facecolor": "black"}, False),
        ({"axes.facecolor": "none", "figure.facecolor": "none"}, False),
        ({"figure.facecolor": "none", "text.color": "white"}, True),
        ({"figure.facecolor": "black"}, True),
    ],
)
def test_words_stand_out_from_their_boxes_on_any_background(news, style, is_dark):
    with matplotlib.rc_context(style):
        ax = TopicTreeDisplay.from_estimator(news).ax_
    ink, box = np.mean(to_rgb(ax.texts[0].get_color())), np.mean(ax.patches[0].get_facecolor()[:3])
    assert (ink, round(box)) == (is_dark, not is_dark)


def test_an_installed_font_supplies_missing_characters(news, words):
    if not any("CJK" in path for path in findSystemFonts()):
        pytest.skip("Needs a Noto CJK font.")
    words[6:] = ["月球", "ロケット"]
    display = TopicTreeDisplay.from_estimator(news, feature_names=words, leaf_names={2: "우주"})
    assert_legible(display)  # a missing glyph would warn
    assert len(display.ax_.texts[0].get_fontfamily()) > 1


@pytest.mark.filterwarnings("ignore:Glyph")
def test_without_a_font_a_warning_says_how_to_get_one(news, monkeypatch):
    own = [font for font in fontManager.ttflist if matplotlib.get_data_path() in font.fname]
    monkeypatch.setattr(fontManager, "ttflist", own)
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    with pytest.warns(UserWarning, match="No installed font has the characters '月'.*fonts-noto"):
        TopicTreeDisplay.from_estimator(news, leaf_names={2: "月"})


def test_a_very_deep_tree_draws_on_a_bounded_figure(deep):
    display = TopicTreeDisplay.from_estimator(deep, n_words=1)
    assert np.prod(display.figure_.get_size_inches()) == pytest.approx(3000, abs=1)
    display.figure_.set_dpi(10)
    display.figure_.canvas.draw()
    assert len(display.ax_.collections[0].get_segments()) == 2200


def test_matplotlib_is_optional(monkeypatch):
    # Import the package afresh, as on a machine without matplotlib.
    for name in list(sys.modules):
        if name.startswith("matplotlib"):
            monkeypatch.setitem(sys.modules, name, None)
        elif name.startswith("sklearn_hmom"):
            monkeypatch.delitem(sys.modules, name)
    package = importlib.import_module("sklearn_hmom")
    model = package.SIDIWO(1).fit([[2, 1], [1, 2]])
    assert "cluster 0" in package.export_text(model)
    assert "cluster 0" in package.export_html(model)
    with pytest.raises(ImportError, match=r"needs matplotlib\. Run `pip install matplotlib`"):
        package.TopicTreeDisplay.from_estimator(model)
