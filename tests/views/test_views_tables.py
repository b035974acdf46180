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
    document_info,
    topic_info,
    typical_documents,
)
from sklearn_hmom.datasets import make_nested_topics


def test_a_row_per_cluster(news, words, with_tree):
    named = with_tree(news, names=(None, None, "Space", None, None), ids=np.array([0, 4, 7]))
    assert topic_info(named, n_words=2, feature_names=words).to_dict("list") == {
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
    assert list(table) == ["cluster", "name", "probability", "outlier_score"]
    assert_array_equal(table["cluster"], clusters)
    assert table["name"].tolist() == ["one" if cluster == 1 else None for cluster in clusters]
    assert_allclose(table["probability"], probabilities[np.arange(80), clusters])
    assert_allclose(table["outlier_score"], model.outlier_scores(X))
    lazy = document_info(model, da.from_array(X, chunks=30), leaf_names={1: "one"})
    pd.testing.assert_frame_equal(lazy, table)


def test_an_edited_tree_is_reported_by_its_present_numbers():
    X = make_nested_topics(random_state=0).data
    model = HierarchicalMoMClustering(5).fit(X).rename({4: "last"})
    model = model.split(0, X).merge([1, 3]).drop(2, X)
    clusters, rows = topic_info(model, X), document_info(model, X)
    assert clusters["id"].tolist() == [0, 1, 4, 5]
    assert clusters["name"].tolist() == [None, None, "last", None]
    assert clusters["size"].tolist() == np.bincount(rows["cluster"]).tolist()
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
