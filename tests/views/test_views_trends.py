"""The trend table, how it reads `by`, its test of changes, and its plot."""

import datetime
import io
import json
import re

import dask.array as da
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import hypergeom

from sklearn_hmom import TopicTrendsDisplay, export_html, topic_trends
from sklearn_hmom._views.groups import Groups
from sklearn_hmom._views.trend_chart import COLORS
from sklearn_hmom._views.trends import FALSE_ALARMS, Trends, _upper_tail

ROWS = np.eye(8)[[2, 4, 6]]  # a document of each cluster of `news`
STAMPS = ["2024-01-31 23:30", "2024-04-01 00:30", "2024-01-01 00:00"]
DATES = pd.Series(pd.to_datetime(STAMPS))
ZONED = DATES.dt.tz_localize("Europe/Berlin")  # with two different offsets


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def documents(counts):
    """Return rows and their months, given the counts by month and cluster."""
    months, clusters = np.divmod(np.repeat(np.arange(np.size(counts)), np.ravel(counts)), 3)
    return ROWS[clusters], pd.date_range("2024-01-01", periods=len(counts), freq="MS")[months]


def trends_of(counts, *, are_periods=True):
    groups = Groups(pd.RangeIndex(len(counts)), [], np.array([]), are_periods)
    return Trends(groups, counts, counts.sum(axis=1, keepdims=True), counts.shape[1])


def test_the_table_has_every_period_and_cluster(news):
    X, dates = documents([[60, 30, 10], [0, 0, 0], [20, 30, 50]])
    table = topic_trends(news, X, dates, leaf_names=["hockey", None, "space"])
    assert list(table) == ["group", "cluster", "id", "name", "count", "share", "change"]
    assert table["group"].dt.month.tolist() == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert table["name"].tolist() == ["hockey", None, "space"] * 3
    assert table["count"].tolist() == [60, 30, 10, 0, 0, 0, 20, 30, 50]
    assert_allclose(table["share"], [0.6, 0.3, 0.1, *[np.nan] * 3, 0.2, 0.3, 0.5])
    assert table["change"].tolist() == [""] * 6 + ["down", "", "up"]
    assert topic_trends(news, da.from_array(X, 70), dates)["count"].equals(table["count"])


@pytest.mark.parametrize(
    "by",
    [
        DATES,
        DATES.to_numpy(),
        DATES.astype("datetime64[s]"),
        DATES.astype("category"),
        DATES.dt.date,
        DATES.dt.to_period("D"),
        list(DATES),
        ZONED,
        ZONED.astype(str),
        [datetime.datetime.fromisoformat(text) for text in ZONED.astype(str)],
        pl.Series(DATES.to_numpy()),
        pl.Series(DATES.to_numpy()).dt.date(),
        pl.Series(DATES.to_numpy()).dt.replace_time_zone("Asia/Tokyo"),
        pl.Series(STAMPS),
        pd.Categorical(STAMPS),
        [" 2024-01-31T23:30:00.5Z", "2024-04", "2024-01-01"],
    ],
)
def test_dates_of_every_kind_count_by_their_own_clock(news, by):
    table = topic_trends(news, ROWS, by, freq="MS")
    assert table["count"].tolist() == [1, 0, 1, *[0] * 6, 0, 1, 0]
    assert table["group"].dt.strftime("%m-%d %H").iloc[-1] == "04-01 00"


@pytest.mark.parametrize("freq", ["7h", "D", "10D", "B", "W", "2W-MON", "SMS", "ME", "QS", "YE"])
@pytest.mark.parametrize("zone", [None, "America/Santiago"])  # whose clocks change at midnight
def test_periods_are_those_of_resample(news, freq, zone):
    if zone and freq == "W" and pd.__version__.startswith("2."):
        pytest.skip("this pandas cannot resample to a week that starts at a missing midnight")
    hours = np.random.default_rng(0).integers(24 * 400, size=300)
    dates = pd.to_datetime(hours, unit="h", origin="2023-02-03", utc=True).tz_convert(zone)
    clusters = np.arange(300) % 3
    table = topic_trends(news, ROWS[clusters], dates, freq=freq)
    expected = pd.Series(clusters == 1, dates).resample(freq).sum()
    assert table["group"][1::3].tolist() == expected.index.tolist()
    assert table["count"][1::3].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("step", "n", "last_title"),
    [
        ("min", 600, "2020-01-01 09:00:00"),
        ("h", 200, "2020-01-09"),
        ("D", 60, "2020-03-01"),
        ("D", 400, "2021-02"),
        ("MS", 3, "2020-03"),
        ("MS", 100, "2028 Q2"),
        ("YS", 3, "2022"),
        ("D", 1, "2020-01-01"),
    ],
)
def test_the_period_suits_the_span_and_the_precision_of_the_dates(news, step, n, last_title):
    dates = pd.date_range("2020-01-01", periods=n, freq=step)
    display = TopicTrendsDisplay.from_estimator(news, ROWS[[0] * n], dates)
    assert display.ax_.get_xticklabels()[-1].get_text() == last_title


def test_periods_stay_periods_and_take_their_usual_letters(news):
    months = DATES.dt.to_period("M")
    table = topic_trends(news, ROWS, months)
    assert table["group"][::3].tolist() == list(pd.period_range("2024-01", "2024-04", freq="M"))
    assert table["count"].equals(topic_trends(news, ROWS, months, freq="M")["count"])


@pytest.mark.parametrize(
    ("by", "freq"),
    [
        (DATES.where([True, False, True]), None),
        (DATES.dt.to_period("M").where([True, False, True]), None),
        (["2024-01-02", " ", "2024-01-09"], "MS"),
        (["2024-01-02", None, "2024-01-09"], "MS"),
        (["a", "", "a"], None),
        ([7, np.nan, 7], None),
        (pl.Series(["a", None, "a"]), None),
    ],
)
def test_missing_values_are_counted_in_a_warning(news, by, freq):
    with pytest.warns(UserWarning, match="1 of 3 documents have no (date|segment)") as caught:
        table = topic_trends(news, ROWS, by, freq=freq)
    assert caught[0].filename == __file__
    assert table.groupby("cluster")["count"].sum().tolist() == [1, 0, 1]


def test_segments_are_compared_with_each_other_and_text_is_no_date_without_freq(news):
    X, dates = documents([[60, 30, 10], [20, 30, 50]])
    table = topic_trends(news, X, dates.astype(str))
    assert table["group"].unique().tolist() == ["2024-01-01", "2024-02-01"]
    assert table["change"].tolist() == ["up", "", "down", "down", "", "up"]
    sizes = pd.Categorical(["small", "large", "small"], ["small", "medium", "large"])
    assert topic_trends(news, ROWS, sizes)["group"][::3].tolist() == ["small", "medium", "large"]


@pytest.mark.parametrize(
    ("by", "freq", "message"),
    [
        (["2024-01-02", "03/04/2024", ""], "MS", r"'03/04/2024', which is not an ISO.*format="),
        (["2024-02-30"] * 3, "MS", "not an ISO date"),
        ([2020, 2021, 2022], "YS", "freq needs dates"),
        (DATES, "monthly", "freq='monthly' is not valid"),
        (DATES, "0D", "is not valid"),
        (DATES, "s", "about 7,8.*periods"),
        (DATES[:2].to_numpy(), None, "2 entries, but X has 3 rows"),
        (DATES[:2], None, "2 entries, but X has 3 rows"),
        (DATES[::-1], None, "different indexes"),
        ("date", None, "not a column"),
        (DATES.to_frame(), None, "not a column"),
        ([None] * 3, None, "no value"),
        ([""] * 3, None, "only blanks"),
        ([""] * 3, "D", "only blanks"),
    ],
)
def test_a_by_that_cannot_be_read_is_refused(news, by, freq, message):
    with pytest.raises(ValueError, match=message):
        topic_trends(news, pd.DataFrame(ROWS), by, freq=freq)


def test_the_tail_is_fishers_or_a_little_above():
    found = np.arange(60, 140)
    exact = hypergeom.sf(found - 1, 5000, 500, 400)
    ratios = _upper_tail(found, *map(np.array, (5000, 500, 400))) / exact
    assert 1 - 1e-9 < ratios.min() < ratios.max() < 1.1


@pytest.mark.parametrize("are_periods", [True, False])
def test_chance_alone_seldom_flags_any_cell_of_a_large_table(are_periods):
    tables = np.random.default_rng(0).multinomial(4000, [1 / 40] * 40, size=(300, 60))
    alarms = [trends_of(counts, are_periods=are_periods).changes.any() for counts in tables]
    assert 0 < np.mean(alarms) < 1.3 * FALSE_ALARMS


def test_later_periods_never_change_earlier_flags():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(500, rng.dirichlet([20] * 10, size=60))
    whole = trends_of(counts).changes
    assert 0.02 < np.mean(whole != 0) < 0.5
    for n in range(1, 60):
        assert_array_equal(trends_of(counts[:n]).changes, whole[:n])


def test_the_page_has_the_tables_counts_and_flags(news):
    X, dates = documents([[60, 30, 10], [50, 30, 10], [20, 30, 50]])
    page = export_html(news, X, by=dates, documents=[""] * len(X))
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    nodes = {node["title"]: node for node in data["nodes"]}
    assert (nodes["node 1"]["counts"], nodes["node 1"]["size"]) == ([90, 80, 50], 220)
    assert nodes["cluster 2"]["changes"] == [{"group": 2, "sign": 1, "usual": 20 / 190, "rank": 0}]
    assert nodes["cluster 1"]["changes"] == nodes["node 0"]["changes"] == []


def test_the_plot_puts_changes_first_and_keeps_names_as_text(news, words):
    X, dates = documents([[500, 90, 10], [500, 20, 80]])
    options = {"leaf_names": ["$x^$ & co", None, "space"], "feature_names": words}
    ax = TopicTrendsDisplay.from_estimator(news, X, dates, **options).ax_
    ax.figure.savefig(io.BytesIO())
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert (sorted(labels[:2]), labels[2]) == (["bat, pitch, team", "space"], "$x^$ & co")
    note = ax.texts[labels.index("space")]
    assert note.get_text()[2:] == "2024-02: 13.3%, against 1.7% before"
    assert to_hex(note.get_color()) == COLORS[1]
    assert "Pale" not in ax.get_xlabel()


def test_a_period_of_one_document_does_not_flatten_its_row(news):
    X, dates = documents([[0, 0, 1], [60, 30, 10], [60, 30, 10]])
    ax = TopicTrendsDisplay.from_estimator(news, X, dates).ax_
    _, pale, solid, _ = ax.collections
    assert "Pale bars" in ax.get_xlabel()
    heights = [np.ptp(bar.vertices[:, 1]) for bar in pale.get_paths() + solid.get_paths()]
    assert (len(pale.get_paths()), len(heights)) == (1, 7)
    assert_allclose(heights, heights[0])


@pytest.mark.parametrize("are_periods", [True, False])
def test_no_text_collides_or_leaves_a_plot_of_40_clusters(balanced, are_periods):
    rng = np.random.default_rng(0)
    X, months = np.eye(240)[rng.integers(240, size=3000)], rng.integers(60, size=3000)
    dates = pd.date_range("2020-01-01", periods=60, freq="MS")[months]
    by = dates if are_periods else [f"A long name of region {month % 20}" for month in months]
    ax = TopicTrendsDisplay.from_estimator(balanced(40), X, by).ax_
    ax.figure.draw_without_rendering()
    texts = [*ax.get_xticklabels(), *ax.get_yticklabels(), *ax.texts, ax.xaxis.label]
    boxes = [text.get_window_extent() for text in texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(ax.figure.bbox.count_contains(box.corners()) == 4 for box in boxes)
    if are_periods:
        ticks = [label.get_text() for label in ax.get_xticklabels()]
        assert sorted(set(ticks)) == [f"{year}-12" for year in range(2020, 2025)]


def test_the_plot_draws_into_given_axes(news):
    ax = plt.figure(layout="constrained").add_subplot()
    display = TopicTrendsDisplay.from_estimator(news, ROWS, DATES, ax=ax)
    assert (display.ax_, display.figure_, len(ax.texts)) == (ax, ax.figure, 3)
