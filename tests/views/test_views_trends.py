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
from sklearn.pipeline import make_pipeline

from sklearn_hmom import (
    HierarchicalMoMClustering,
    TextVectorizer,
    TopicTrendsDisplay,
    export_html,
    topic_info,
    topic_trends,
)
from sklearn_hmom._views.changes import FALSE_ALARMS, Sample, upper_tail
from sklearn_hmom._views.trend_chart import COLORS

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


def sample_of(counts, *, are_periods=True):
    counts = np.array(counts, dtype=float)
    totals, ones = counts.sum(axis=1, keepdims=True), np.ones((len(counts), 1))
    return Sample(counts, totals, np.broadcast_to(totals, counts.shape), ones, ones, are_periods)


def changes_of(counts, **options):
    return sample_of(counts, **options).changes(np.shape(counts)[1])


def distinct(X, rng):
    """Make each row differ from the others, in a word that tells no cluster."""
    return X + np.outer(rng.random(len(X)) / 100, np.eye(8)[0])


def has_any(table):
    return (table["change"] + table["trend"]).ne("").any()


THEMES = ["parcel late courier", "parcel lost missing", "card declined pay"]  # those of `grouped`


def tickets(counts):
    """Return distinct texts and their months, given the counts by month and by one of THEMES."""
    X, dates = documents(counts)
    texts = np.array(THEMES)[X.argmax(axis=1) // 2 - 1]
    return [f"{text} case{row}" for row, text in enumerate(texts)], list(dates)


@pytest.fixture
def tree(grouped):
    return grouped()


def column(table, name, values="count"):
    return table.loc[table["name"] == name, values].tolist()


def test_the_table_has_every_period_and_cluster(news):
    X, dates = documents([[60, 30, 10], [0, 0, 0], [20, 30, 50]])
    table = topic_trends(news, X, dates, leaf_names=["hockey", None, "space"])
    assert " ".join(table) == "group cluster id name count share change trend words blank"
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
        STAMPS,
        pd.Categorical(STAMPS),
        [" 2024-01-31T23:30:00.5Z", "2024-04", "2024-01-01"],
    ],
)
def test_dates_of_every_kind_count_by_their_own_clock(news, by):
    table = topic_trends(news, ROWS, by, freq="MS")
    assert table["count"].tolist() == [1, 0, 1, *[0] * 6, 0, 1, 0]
    assert topic_trends(news, ROWS, by)["group"].dtype.name.startswith(("datetime", "period"))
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


def test_segments_are_compared_with_each_other(news):
    X, dates = documents([[60, 30, 10], [20, 30, 50]])
    table = topic_trends(news, X, np.array(["east", "west"])[dates.month - 1])
    assert table["group"].unique().tolist() == ["east", "west"]
    assert table["change"].tolist() == ["up", "", "down", "down", "", "up"]
    sizes = pd.Categorical(["small", "large", "small"], ["small", "medium", "large"])
    assert topic_trends(news, ROWS, sizes)["group"][::3].tolist() == ["small", "medium", "large"]


@pytest.mark.parametrize(
    ("by", "freq", "message"),
    [
        (["2024-01-02", "03/04/2024", ""], "MS", r"'03/04/2024', which is not an ISO.*format="),
        (["2024-02-30"] * 3, "MS", "not an ISO date"),
        ([2020, 2021, 2022], "YS", "periods need dates"),
        ([20240131] * 3, None, "periods need dates"),
        (["2024-01-02", "2024-01-03", "unknown"], None, "'unknown', which is not an ISO"),
        (DATES, pd.DateOffset(months=1, days=2), "is not valid"),
        (None, None, "by is None"),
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
    ratios = upper_tail(found, *map(np.array, (5000, 500, 400))) / exact
    assert 1 - 1e-9 < ratios.min() < ratios.max() < 1.1


@pytest.mark.parametrize("are_periods", [True, False])
def test_chance_alone_seldom_flags_any_cell_of_a_large_table(are_periods):
    tables = np.random.default_rng(0).multinomial(4000, [1 / 40] * 40, size=(300, 60))
    samples = [sample_of(counts, are_periods=are_periods) for counts in tables]
    alarms = [sample.changes(40).any() or sample.drifts(40).any() for sample in samples]
    assert 0 < np.mean(alarms) < 1.3 * FALSE_ALARMS


def test_later_periods_never_change_earlier_flags():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(500, rng.dirichlet([20] * 10, size=60))
    whole = changes_of(counts)
    assert 0.02 < np.mean(whole != 0) < 0.5
    for n in range(1, 60):
        assert_array_equal(changes_of(counts[:n]), whole[:n])


@pytest.mark.parametrize(
    "text",
    [
        *[
            "31/03/2024",
            "3/31/24",
            "31.03.2024",
            "31.03.24",
            "31-Mar-24",
            "Mar-24",
            "03/2024",
            "2024年3月31日",
        ],
        *["31 M\xe4rz 2024", "March 31, 2024", "March 2024", "Sun Mar 31 09:30:00 +0000 2024"],
    ],
)
def test_other_spellings_of_dates_are_no_segments_unless_categorical(news, text):
    with pytest.raises(ValueError, match=r"not an ISO date.*category"):
        topic_trends(news, ROWS, [text] * 3)
    assert topic_trends(news, ROWS, pd.Categorical([text] * 3))["group"][0] == text


@pytest.mark.parametrize(
    "value", ["18-24", "2.10.3", "2024", 2024, "2023-24", "May", "Market 5", "Q1 2024"]
)
def test_segments_with_numbers_are_no_dates(news, value):
    assert topic_trends(news, ROWS, [value] * 3)["group"].tolist() == [value] * 3


@pytest.mark.parametrize("freq", [None, "MS"])
@pytest.mark.parametrize("strays", [["1970-01-01"], ["1900-01-01", "1970-01-01", "2099-12-01"]])
def test_stray_dates_keep_their_periods_and_change_no_others(news, strays, freq):
    X, dates = documents([[60, 30, 10], [0, 0, 0], [60, 30, 10], [20, 30, 50]])
    X, dates = np.vstack([X, ROWS[: len(strays)]]), dates.append(pd.to_datetime(strays))
    table = topic_trends(news, X, dates, freq=freq)
    assert (len(table), table["count"].sum()) == (3 * (4 + len(strays)), len(X))
    assert table.loc[table["change"] == "up", "group"].tolist() == [pd.Timestamp("2024-04-01")]


@pytest.mark.parametrize("freq", ["5h", "D", "W", "MS"])
@pytest.mark.parametrize(
    ("zone", "first"),
    [("Africa/Cairo", "2024-04-26 05:00"), ("America/Havana", "2024-11-03 12:00")],
)
def test_a_day_may_have_no_midnight_or_two(news, zone, first, freq):
    dates = pd.date_range(first, periods=9, freq="7h", tz="UTC").tz_convert(zone)
    table = topic_trends(news, ROWS[[0] * 9], dates, freq=freq)
    assert (table["count"].sum(), table["group"].dt.tz) == (9, dates.tz)
    if freq == "D":
        assert table["count"][::3].tolist() == np.unique(dates.day, return_counts=True)[1].tolist()


def test_a_date_offset_names_calendar_periods(news):
    expected = topic_trends(news, ROWS, DATES, freq="2MS")
    assert topic_trends(news, ROWS, DATES, freq=pd.DateOffset(months=2)).equals(expected)


def test_arrow_columns_count_by_their_own_clock(news):
    pa = pytest.importorskip("pyarrow")
    zoned, days = pa.array(ZONED), pa.array(DATES.dt.date)
    in_pandas = [pd.Series(each, dtype=pd.ArrowDtype(each.type)) for each in (zoned, days)]
    for by in zoned, pa.chunked_array([zoned]), days, pa.array(STAMPS), *in_pandas:
        counts = topic_trends(news, ROWS, by, freq="MS")["count"]
        assert counts.tolist() == [1, 0, 1, *[0] * 6, 0, 1, 0]


@pytest.mark.parametrize("container", [list, pl.Series])
def test_large_ids_with_a_gap_stay_apart(news, container):
    with pytest.warns(UserWarning, match="no segment"):
        table = topic_trends(news, ROWS, container([2**60 + 1, 2**60 + 2, None]))
    assert table["group"][::3].tolist() == [2**60 + 1, 2**60 + 2]


def test_a_polars_enum_keeps_its_order(news):
    sizes = pl.Series(["small", "large", "small"], dtype=pl.Enum(["small", "large"]))
    assert topic_trends(news, ROWS, sizes)["group"][::3].tolist() == ["small", "large"]


@pytest.mark.parametrize("position", [0, 1, 2, 5])
@pytest.mark.parametrize("burst", [[900, 1100], [9000, 1900]])
def test_months_after_a_burst_are_ordinary_and_it_is_no_drift(position, burst):
    counts = [[100, 1900]] * 6
    counts[position] = burst
    assert not changes_of(counts)[max(position, 1) + 1 :].any()
    assert changes_of(counts)[max(position, 1), 0] == (1 if position else -1)
    assert not sample_of(counts).drifts(2).any()


def test_a_lasting_step_is_flagged_until_it_is_usual():
    assert changes_of([[100, 1900]] * 4 + [[300, 1700]] * 6)[4:, 0].tolist() == [1, 1, 1, 0, 0, 0]


def test_a_slow_drift_is_found_nine_times_in_ten():
    rng, shares = np.random.default_rng(0), np.linspace(0.1, 0.03, 20)[:, None]
    tables = rng.multinomial(200, np.c_[shares, np.tile((1 - shares) / 39, 39)], size=(200, 20))
    assert np.mean([sample_of(counts).drifts(40)[0] == -1 for counts in tables]) >= 0.9


def test_a_drift_reaches_the_table_and_the_plot(news):
    X, dates = documents([[30 - 2 * month, 100, 70 + 2 * month] for month in range(12)])
    table = topic_trends(news, X, dates)
    assert table["trend"][::3].tolist() == ["falling"] * 12
    assert set(topic_trends(news, X, dates.month)["trend"]) == {""}
    ax = TopicTrendsDisplay.from_estimator(news, X, dates).ax_
    assert "falling from 14.0% to 5.0%" in [text.get_text()[2:] for text in ax.texts]
    assert "for 2024-01 to 2024-03 and for 2024-10 to 2024-12" in ax.get_xlabel()


@pytest.mark.parametrize("kind", ["all", "uneven", "one month", "weights", "weights of a theme"])
@pytest.mark.parametrize("are_periods", [True, False])
def test_duplicates_and_weights_raise_no_false_flags(news, kind, are_periods):
    rng, n_flagged = np.random.default_rng(0), 0
    for _ in range(15):
        X, dates = documents(rng.multinomial(200, [0.6, 0.3, 0.1], size=6))
        weights = {"weights": rng.lognormal(size=1200), "weights of a theme": 1 + 20 * X[:, 6]}
        copies = {
            "all": 7,
            "uneven": rng.geometric(0.2, 1200),
            "one month": 1 + 9 * (dates.month == 4),
        }
        rows = np.arange(1200).repeat(copies.get(kind, 1))
        by = dates if are_periods else dates.month
        X = distinct(X, rng)[rows]
        n_flagged += has_any(topic_trends(news, X, by[rows], sample_weight=weights.get(kind)))
    assert n_flagged <= 2


@pytest.mark.parametrize("copies", [1, 3])
def test_a_flood_of_one_complaint_is_flagged_and_named(tree, copies):
    texts, dates = tickets([[60, 30, 10]] * 3)
    texts, dates = texts + ["Card declined at Tesco, pay failed"] * 30, dates + dates[-1:] * 30
    table = topic_trends(tree, texts * copies, dates * copies)
    assert column(table, "Cards", "change") == ["", "", "up"]
    assert "tesco" in column(table, "Cards", "words")[2]


def test_stock_answers_that_recur_are_no_duplicates(news):
    X, dates = documents([[600, 300, 100], [600, 300, 100], [500, 300, 200]])
    X[:, 0] = np.arange(len(X)) % 10 / 100
    assert topic_trends(news, X, dates)["change"].tolist()[6:] == ["down", "", "up"]
    assert topic_trends(news, X, dates.month)["change"].tolist()[6:] == ["down", "", "up"]


def test_weights_reach_counts_and_shares_and_their_scale_no_test(news):
    X, dates = documents([[60, 30, 10], [58, 30, 12], [20, 30, 50]])
    plain = topic_trends(news, X, dates)
    for scale in 1e-6, 1e6:
        table = topic_trends(news, X, dates, sample_weight=np.full(300, scale))
        assert_allclose(table["count"], plain["count"] * scale)
        assert table["change"].equals(plain["change"])
    table = topic_trends(news, X, dates, sample_weight=(1 + X[:, 6] / 2) * (dates.month != 2))
    assert_allclose(table["share"][:6], [60 / 105, 30 / 105, 15 / 105, *[np.nan] * 3])


def test_words_tell_what_happened_even_if_the_model_lacks_them(tree):
    texts, dates = tickets([[60, 30, 10], [60, 30, 10], [60, 30, 50]])
    for row in range(len(texts) - 30, len(texts)):
        texts[row] += " in <b>Grafton</b>, call 07700900123 or me@example.com" + " Okonkwo" * (
            row % 20 == 0
        )
    table = topic_trends(tree, texts, dates)
    words = column(table, "Cards", "words")[2].split(", ")
    assert "grafton" in words[:2]
    assert set(words) <= {"grafton", "call", "card", "declined", "pay"}
    assert table["words"].ne("").equals(table["change"] == "up")


def test_categories_add_up_their_themes_and_other_is_last(tree):
    texts, dates = tickets([[60, 30, 10], [30, 20, 50]])
    themes = topic_trends(tree, texts, dates)
    assert (column(themes, "Lost", "category"), themes["name"][3]) == (["Delivery"] * 2, "Other")
    table = topic_trends(tree, texts, dates, level="category")
    assert table["id"][:3].tolist() == topic_info(tree, level="category")["id"].tolist()
    assert (column(table, "Delivery"), column(table, "Money", "change")) == ([90, 50], ["", "up"])
    ax = TopicTrendsDisplay.from_estimator(tree, texts, dates, level="category").ax_
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Money", "Delivery", "Other"]


@pytest.mark.parametrize("kind", ["with Other", "without", "pipeline"])
def test_blanks_change_no_share_or_flag(tree, grouped, kind):
    texts, dates = tickets([[60, 30, 10], [30, 20, 50]])
    pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(3))
    model = (
        tree
        if kind == "with Other"
        else grouped(other=None)
        if kind == "without"
        else pipe.fit(texts)
    )
    plain = topic_trends(model, texts, dates)
    texts, dates = texts + ["", None, " "] * 200, dates + dates[-1:] * 600
    table = topic_trends(model, texts, dates)
    assert table.drop(columns=["count", "blank"]).equals(plain.drop(columns=["count", "blank"]))
    assert table["blank"].sum() == 600
    assert (table["count"] - plain["count"]).tolist() == (
        600 * (table["name"] == "Other") * (table["blank"] > 0)
    ).tolist()
    assert (
        "in no share: 600"
        in TopicTrendsDisplay.from_estimator(model, texts, dates).ax_.get_xlabel()
    )


def test_only_blanks_give_no_shares(tree):
    table = topic_trends(tree, [""] * 3, DATES)
    assert (table["share"].isna().all(), table["blank"].sum()) == (True, 3)
    TopicTrendsDisplay.from_estimator(tree, [""] * 3, DATES).figure_.draw_without_rendering()


def test_passages_count_a_document_once_for_each_theme_and_category(grouped):
    tree = grouped(passages=True)
    texts = ["Parcel late. Courier late. Parcel lost, missing. Card declined.", "Card declined."]
    assert sorted(topic_trends(tree, texts, ["all"] * 2)["share"]) == [0, 0.5, 0.5, 1]
    assert column(topic_trends(tree, texts, ["all"] * 2, level="category"), "Delivery") == [1]
    assert (
        "over 100%" in TopicTrendsDisplay.from_estimator(tree, texts, ["all"] * 2).ax_.get_xlabel()
    )


def test_the_page_has_the_tables_counts_and_flags(news):
    X, dates = documents([[60, 30, 10], [50, 30, 10], [20, 30, 50]])
    page = export_html(news, X, by=dates, documents=[""] * len(X))
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    nodes = {node["title"]: node for node in data["nodes"]}
    assert (nodes["node 1"]["counts"], nodes["node 1"]["size"]) == ([90, 80, 50], 220)
    (change,) = nodes["cluster 2"]["changes"]
    assert change == {"group": 2, "sign": 1, "usual": 20 / 190, "words": ["x6"], "quote": 240}
    assert nodes["cluster 1"]["changes"] == nodes["node 0"]["changes"] == []


def test_the_plot_puts_changes_first_and_keeps_names_as_text(news, words):
    X, dates = documents([[500, 90, 10], [500, 20, 80]])
    options = {"leaf_names": ["$x^$ & co", None, "space"], "feature_names": words}
    ax = TopicTrendsDisplay.from_estimator(news, X, dates, **options).ax_
    ax.figure.savefig(io.BytesIO())
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert (sorted(labels[:2]), labels[2]) == (["bat, pitch, team", "space"], "$x^$ & co")
    note = ax.texts[labels.index("space")]
    assert note.get_text()[2:] == "2024-02: 13.3%, against 1.7% before (orbit)"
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


def test_weeks_say_which_day_names_them(news):
    ax = TopicTrendsDisplay.from_estimator(news, ROWS, DATES, freq="W").ax_
    assert "last day" in ax.get_xlabel()
    assert "last day" in export_html(news, ROWS, by=DATES, freq="W", documents=STAMPS)


def test_the_plot_draws_into_given_axes(news):
    ax = plt.figure(layout="constrained").add_subplot()
    display = TopicTrendsDisplay.from_estimator(news, ROWS, DATES, ax=ax)
    assert (display.ax_, display.figure_, len(ax.texts)) == (ax, ax.figure, 3)
