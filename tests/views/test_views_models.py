"""Every view on a TopicTree, and on classifiers with an unknown class or several labels."""

import json
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_hmom import (
    LandmarkVectorizer,
    TextVectorizer,
    TopicClassifier,
    TopicTree,
    TopicTreeDisplay,
    TopicTrendsDisplay,
    document_info,
    export_html,
    export_text,
    match_topics,
    suggest_names,
    top_words,
    topic_info,
    topic_trends,
    typical_documents,
)

SPORT, SPACE = {"goal", "match", "team"}, {"moon", "orbit", "rocket"}
REGIONS = ["north", "south"] * 10


def encode(texts):
    return CountVectorizer(vocabulary=sorted(SPORT | SPACE)).transform(texts).toarray() * 1.0


def table_of(texts):
    return pd.DataFrame({"vector": list(encode(texts)), "body": texts}, index=range(40, 20, -1))


def data_of(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page)[1])


@pytest.mark.parametrize(
    ("make", "encoder"),
    [
        (list, None),
        (list, encode),
        (lambda texts: table_of(texts)["body"], None),
        (table_of, None),
        (lambda texts: pl.DataFrame({"body": texts, "vector": encode(texts)}), None),
    ],
    ids=["texts", "encoder", "series", "pandas", "polars"],
)
def test_every_view_reads_a_topic_tree(texts, make, encoder):
    X = make(texts)
    tree = TopicTree(2, encoder=encoder).fit(X)
    sport, space = tree.labels_[[0, -1]]
    tree = tree.rename({sport: "Sport", space: "Space"})
    assert [set(words) for words in top_words(tree, nodes=["Sport"], n=3)] == [SPORT]
    assert set(re.findall(r"\w+", suggest_names(tree, X)[space])) <= SPACE
    assert typical_documents(tree, X, 1, nodes=["Space"])[0][0] >= 12
    assert "[Space] (8)" in export_text(tree)
    assert topic_info(tree, X, counts="X")["document"][space] in texts[12:]
    rows = document_info(tree, X, n_words=1)
    assert rows["name"].tolist() == ["Sport"] * 12 + ["Space"] * 8
    assert set(rows["words"].iloc[12:]) <= SPACE
    assert rows.index[0] == (40 if isinstance(X, pd.Series | pd.DataFrame) else 0)
    assert topic_trends(tree, X, REGIONS).groupby("name")["count"].sum().tolist() == [0, 8, 12]
    assert match_topics(tree, tree.merge([0, 1]), X)["relation"].tolist() == ["merged"] * 2
    assert set(data_of(export_html(tree, X, by=REGIONS))["excerpts"].values()) <= set(texts)
    assert "Space" in [text.get_text() for text in TopicTreeDisplay.from_estimator(tree).ax_.texts]
    ax = TopicTrendsDisplay.from_estimator(tree, X, REGIONS).ax_
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Sport", "Space", "Other"]
    plt.close("all")


def test_a_dask_series_keeps_its_index(texts):
    dd = pytest.importorskip("dask.dataframe")
    table = pd.DataFrame({"body": texts, "region": REGIONS}, index=range(100, 120))
    tree, lazy = TopicTree(2).fit(texts), dd.from_pandas(table, npartitions=2)
    assert document_info(tree, lazy["body"]).equals(document_info(tree, table["body"]))
    counts = topic_trends(tree, lazy["body"], lazy["region"])["count"]
    assert counts.equals(topic_trends(tree, texts, REGIONS)["count"])


def test_the_unknown_class_is_a_theme(texts):
    y = ["sport"] * 12 + ["space"] * 8
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unknown="other")).fit(texts, y)
    X = [texts[0], texts[-1], "taxes", "loans"]
    rows = document_info(pipe, X, n_words=1)
    assert rows["name"].tolist() == ["sport", "space", "other", "other"]
    assert (rows["words"][0] in SPORT, rows["words"][2]) == (True, "")
    table = topic_trends(pipe, X, ["all"] * 4)
    assert table[["name", "count"]].values.tolist() == [["other", 2], ["space", 1], ["sport", 1]]
    other, space, _ = data_of(export_html(pipe, X, by=["all"] * 4))["classes"]
    assert (other["size"], other["rows"], space["rows"]) == (2, [], [1])
    assert [item["size"] for item in data_of(export_html(pipe))["classes"]][1:] == [8, 12]


def test_several_labels_are_each_counted_and_described(texts):
    is_urgent = np.arange(80) % 3 == 0
    X = [
        f"{text} {'immediately' * urgent}"
        for text, urgent in zip(texts * 4, is_urgent.tolist(), strict=True)
    ]
    y = pd.DataFrame({"space": np.arange(80) % 20 >= 12, "urgent": is_urgent}).astype(int)
    pipe = make_pipeline(TextVectorizer(), TopicClassifier()).fit(X, y)
    assert_array_equal(pipe.predict(X), y)
    rows = document_info(pipe, X, n_words=1)
    assert rows.loc[[0, 1, 13], "name"].tolist() == ["urgent", None, "space"]
    assert sorted(rows["name"][12].split("; ")) == ["space", "urgent"]
    assert rows.loc[[0, 12], "runner_up"].tolist() == ["space", None]
    assert rows["words"][0] == "immediately"
    assert_allclose(rows["probability"], pipe.predict_proba(X).max(axis=1))
    assert_allclose(topic_trends(pipe, X, ["all"] * 80)["share"], y.mean())
    urgent = data_of(export_html(pipe, X, by=["all"] * 80))["classes"][1]
    assert (urgent["size"], urgent["words"][0]) == (27, "immediately")
    assert is_urgent[urgent["rows"]].tolist() == [True] * 3
    assert match_topics(pipe, pipe, X)["relation"].tolist() == ["same"] * 2
    assert topic_info(pipe)["size"].sum() == 80


def test_a_classifiers_reasons_are_never_landmarks(texts):
    table = table_of(texts)
    both = make_column_transformer((LandmarkVectorizer(), "vector"), (TextVectorizer(), "body"))
    pipe = make_pipeline(both, TopicClassifier()).fit(table, [0] * 12 + [1] * 8)
    rows = document_info(pipe, table, n_words=9)
    assert rows.index.equals(table.index)
    assert set(rows["words"].iloc[0].split(", ")) == SPORT
