import sys

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

from sklearn_hmom import (
    SIDIWO,
    HierarchicalMoMClustering,
    TextVectorizer,
    TopicClassifier,
    TopicTree,
    document_info,
    export_text,
    top_words,
    topic_info,
    typical_documents,
)
from sklearn_hmom.datasets import make_nested_topics


def test_a_row_per_cluster(news, words, with_tree):
    named = with_tree(news, names=(None, None, "Space", None, None), ids=np.array([0, 4, 7]))
    assert topic_info(named, n_words=2, feature_names=words).to_dict("list") == {
        "blank": [0, 0, 0],
        "cluster": [0, 1, 2],
        "id": [0, 4, 7],
        "name": [None, None, "Space"],
        "size": [1200, 30, 20],
        "share": [0.96, 0.024, 0.016],
        "words": ["puck, ice", "bat, pitch", "orbit, moon"],
        "path": ["team > puck", "team > bat", "Space"],
    }


def test_typical_documents_come_with_their_text_where_there_is_one(news, texts):
    table = topic_info(news, np.eye(8)[[6, 2]])
    assert table["row"].tolist() == [1, pd.NA, 0]
    assert "document" not in table
    pipe = make_pipeline(TextVectorizer(), SIDIWO(2)).fit(texts)
    expected = [texts[row] for (row,) in typical_documents(pipe, texts, 1)]
    for X in iter(texts), pd.DataFrame({"text": texts}, index=range(20, 0, -1)):
        assert topic_info(pipe, X)["document"].tolist() == expected


@pytest.mark.parametrize(
    "model",
    [HierarchicalMoMClustering(4), HierarchicalMoMClustering(4, refine=False), SIDIWO(4, alpha0=1)],
)
def test_a_row_per_document_agrees_with_the_model(model):
    X = make_nested_topics(80, document_length=20, random_state=0).data.toarray()
    clusters, probabilities = model.fit(X).predict(X), model.transform(X)
    table = document_info(model.set_output(transform="pandas"), X, leaf_names={1: "one"})
    assert list(table) == ["cluster", "id", "name", "probability", "runner_up", "outlier_score"]
    assert_array_equal(table["cluster"], clusters)
    assert table["name"].tolist() == ["one" if cluster == 1 else None for cluster in clusters]
    assert_allclose(table["probability"], probabilities[np.arange(80), clusters])
    assert_allclose(table["outlier_score"], model.outlier_scores(X))
    probabilities[np.arange(80), clusters] = -1
    assert table["runner_up"].tolist() == [[0, "one", 2, 3][c] for c in probabilities.argmax(1)]
    lazy = document_info(model, da.from_array(X, chunks=30), n_words=2)
    pd.testing.assert_frame_equal(lazy, document_info(model, X, n_words=2))


def test_the_runner_up_survives_underflow_and_one_cluster_has_none(news):
    X = [[0, 0, 0, 0, 10**5, 0, 10**4, 0]]
    assert document_info(news, X)[["cluster", "runner_up"]].values.tolist() == [[1, 2]]
    assert document_info(news.cut(1), X, n_words=1)[["runner_up", "words"]].values.tolist() == [
        [None, ""]
    ]


def test_reasons_are_the_documents_words_that_favor_it_over_the_runner_up(news, words):
    X = [[0, 2, 3, 1, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 1, 3]]
    table = document_info(news, X, n_words=2, feature_names=words)
    assert table["words"].tolist() == ["puck, ice", "", "moon, orbit"]
    words[2] = "landmarkvectorizer0"
    assert document_info(news, X, n_words=1, feature_names=words)["words"][0] == "ice"


def test_a_classifier_gives_its_own_prediction_not_its_leafs_class(texts):
    y = np.arange(60) % 3
    moods = [
        f"{text} {['awful', 'lovely', 'dull'][c]}" for text, c in zip(texts * 3, y, strict=True)
    ]
    pipe = make_pipeline(TextVectorizer(), TopicClassifier()).fit(moods, y)
    table, probabilities = document_info(pipe, moods), pipe.predict_proba(moods)
    assert_array_equal(table["name"], y)
    assert_allclose(table["probability"], probabilities.max(axis=1))
    assert_array_equal(table["runner_up"], np.argsort(-probabilities, kind="stable")[:, 1])
    named = document_info(pipe, moods, leaf_names={0: "first"})
    assert_array_equal(named["name"], y)
    assert_array_equal(named["leaf_name"] == "first", named["cluster"] == 0)
    reasons = document_info(pipe, moods, n_words=1)["words"]
    assert reasons.tolist() == [text.split()[-1] for text in moods]


@pytest.mark.parametrize("model", [HierarchicalMoMClustering(2), SIDIWO(2)])
@pytest.mark.parametrize(
    ("weights", "sizes"),
    [
        ([1] * 12 + [50] * 8, [12, 400]),
        ([1] * 12 + [0.55] * 8, [4.4, 12]),
        ([0] * 2 + [1] * 17 + [0], [7, 10]),
    ],
)
def test_sizes_follow_sample_weight(texts, model, weights, sizes):
    model.fit(TextVectorizer().fit_transform(texts), sample_weight=weights)
    table = topic_info(model).sort_values("size")
    assert_allclose(table["size"], sizes)
    assert_allclose(table["share"], np.divide(sizes, sum(sizes)))
    assert all(f"({size})" in export_text(model) for size in [*sizes, sum(sizes)])


def test_a_model_without_other_counts_empty_documents_apart(texts):
    pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit([*texts, "", None])
    assert np.bincount(pipe[1].labels_).tolist() == [14, 8]
    for table in topic_info(pipe), topic_info(pipe, [*texts, "", None]):
        assert table[["size", "share", "blank"]].values.tolist() == [[12, 0.6, 2], [8, 0.4, 0]]


def test_sizes_can_describe_x_and_examples_can_be_several(news):
    X = np.eye(8)[[6, 2, 7, 6]]
    table = topic_info(news, X, counts="X", n_examples=2)
    assert table[["size", "share"]].values.tolist() == [[1, 0.25], [0, 0], [3, 0.75]]
    assert table[["row", "row_2"]].fillna(-1).values.tolist() == [[1, -1], [-1, -1], [0, 2]]
    assert topic_info(news, X, counts="X", n_examples=0).equals(table.iloc[:, :-2])
    with pytest.raises(ValueError, match='counts="X" needs X'):
        topic_info(news, counts="X")


def test_words_stand_alone_where_top_words_leave_out_what_the_sibling_has(plant):
    counts = [[100, 30, 0, 0], [100, 0, 30, 0], [0, 0, 0, 2000]]
    model = plant([0, 1], counts, [100, 100, 2000], usage=counts)
    options = {"feature_names": ["refund", "late", "denied", "pin"]}
    assert top_words(model, 1, **options)[0] == ["late"]
    assert topic_info(model, n_words=2, **options)["words"][0] == "refund, late"


def test_a_path_has_two_groups_at_most_and_prefers_those_that_a_user_named(balanced):
    model = balanced(64)
    groups = {node: f"n{node}" for node in range(63)}
    assert topic_info(model.rename({0: "a"}, nodes=groups))["path"][0] == "n3 > n15 > a"
    assert topic_info(model.rename({0: "a"}, nodes={1: "top"}))["path"][0].startswith("top > x")
    long = model.rename({0: "a"}, nodes=groups | {15: "n" * 60})
    assert topic_info(long)["path"][0] == "n3 > a"
    assert set(topic_info(model)["path"].str.count(">")) == {2}


def test_an_edited_tree_is_reported_by_its_present_numbers():
    X = make_nested_topics(random_state=0).data
    model = HierarchicalMoMClustering(5).fit(X).rename({4: "last"})
    model = model.split(0, X).merge([1, 3]).drop(2, X)
    clusters, rows = topic_info(model, X), document_info(model, X)
    assert clusters["id"].tolist() == [0, 1, 4, 5]
    assert clusters["name"].tolist() == [None, None, "last", None]
    assert clusters["size"].tolist() == np.bincount(rows["cluster"]).tolist()
    assert rows["id"].tolist() == model.cluster_ids_[rows["cluster"]].tolist()
    assert rows["cluster"][clusters["row"]].tolist() == [0, 1, 2, 3]


def test_sizes_and_words_cover_every_batch(texts):
    pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    later = [f"{text} comet" for text in texts[12:]]
    pipe[-1].partial_fit(pipe[0].partial_fit(later).transform(later))
    clusters = topic_info(pipe).sort_values("size")
    assert clusters["size"].tolist() == [12, 16]
    assert ["comet" in words for words in clusters["words"]] == [False, True]


def test_documents_keep_their_index(texts):
    pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    column = pd.Series(texts, index=list("ab") * 10, name="text")
    for X in column, column.to_frame():
        table = document_info(pipe, X)
        assert table.index.equals(column.index)
        assert_array_equal(table["cluster"], pipe.predict(texts))


def test_pandas_is_optional(news, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"topic_info needs pandas\. Run `pip install pandas`"):
        topic_info(news)


def test_a_function_word_is_a_reason_only_where_it_decides():
    by_class = {
        "late": ["parcel is late", "box is late", "order is late"],
        "paid": ["invoice paid", "fee paid", "rent paid"],
        "unpaid": ["invoice not paid", "fee not paid", "rent not paid"],
    }
    texts, y = np.ravel(list(by_class.values())).tolist(), np.repeat(list(by_class), 3)
    pipe = make_pipeline(TextVectorizer(), TopicClassifier()).fit(texts, y)
    reasons = document_info(pipe, ["parcel is late", "fee not paid", "is", ""], n_words=3)["words"]
    assert reasons.tolist() == ["late", "not", "is", ""]


def test_a_blank_document_has_no_runner_up(texts):
    table = document_info(TopicTree(2).fit(texts), ["goal team", "", None])
    assert table["runner_up"].isna().tolist() == [False, True, True]
