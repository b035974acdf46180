"""TextVectorizer on Dask collections."""

import dask
import dask.array as da
import dask.bag as db
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, TopicTree

RNG = np.random.default_rng(0)
TEXTS = [
    " ".join(["the", *(f"t{row % 3}w{word}" for word in RNG.geometric(0.2, 8))])
    for row in range(90)
]
TEXTS[20:40] = [None] * 20  # a whole partition with no words
TEXTS[-1] = "<p>The Café 退款</p>"


def series(texts):
    pytest.importorskip("pyarrow", exc_type=ImportError)
    import dask.dataframe as dd

    whole = dd.from_pandas(pd.Series(texts, name="text"), chunksize=10)
    return dd.concat([whole.head(0, compute=False), whole])  # with an empty partition


def array(texts):
    return da.from_array(np.array(texts, dtype=object), chunks=10)


def assert_same(lazy, expected):
    assert isinstance(lazy, da.Array)
    X = lazy.compute(scheduler="sync")
    assert (sparse.issparse(X), X.format, lazy.dtype) == (True, "csr", expected.dtype)
    assert_array_equal(X.toarray(), expected.toarray())


@pytest.mark.parametrize(
    "holder",
    [
        series,
        lambda texts: series(texts).to_frame(),
        array,
        lambda texts: array(texts)[:, None],
        lambda texts: db.from_sequence(texts, partition_size=10).map(lambda text: text),
    ],
)
def test_any_collection_gives_the_counts_of_a_list(holder):
    vectorizer, expected = TextVectorizer(), TextVectorizer().fit_transform(TEXTS)
    X = vectorizer.fit_transform(holder(TEXTS))
    assert X.shape == expected.shape
    assert_same(X, expected)
    assert_same(vectorizer.transform(holder(TEXTS)), expected)


@pytest.mark.parametrize(
    "options",
    [
        {"min_df": 3, "max_df": 0.5},
        {"min_df": 0.1, "ngram_range": (1, 2), "stop_words": ["the"]},
        {"max_features": 7, "binary": True, "dtype": np.float32},
        {"max_features": 7, "max_df": 0.5, "tokenizer": str.split},
        {"vocabulary": ["café", "t0w1"]},
    ],
    ids=str,
)
def test_limits_hold_for_the_whole_corpus(options):
    on_dask, in_memory = TextVectorizer(**options), TextVectorizer(**options)
    assert_same(on_dask.fit_transform(array(TEXTS[:50])), in_memory.fit_transform(TEXTS[:50]))
    on_dask.partial_fit(array(TEXTS[50:]))
    assert on_dask.vocabulary_ == in_memory.partial_fit(TEXTS[50:]).vocabulary_
    assert on_dask._too_common == in_memory._too_common


def test_transform_is_lazy_and_keeps_the_words_that_it_had():
    vectorizer, read = TextVectorizer().fit(TEXTS[:10]), []
    watched = array(TEXTS).map_blocks(lambda x: read.append(x) or x, meta=np.array([], object))
    lazy, expected = vectorizer.transform(watched), vectorizer.transform(TEXTS)
    assert not read
    vectorizer.partial_fit(TEXTS)
    assert_same(lazy, expected)


@pytest.mark.parametrize("method", ["fit", "transform"])
def test_several_columns_are_refused(method):
    with pytest.raises(ValueError, match="Select that column"):
        getattr(TextVectorizer().fit(TEXTS), method)(da.zeros((4, 2)))


def test_a_topic_tree_with_an_encoder():
    def encode(texts):
        return [[text.count(letter) for letter in "aeioustn"] for text in texts]

    tree = TopicTree(3, encoder=encode).fit(array(TEXTS))
    assert_array_equal(tree.predict(array(TEXTS)).compute(), tree.predict(TEXTS))


def test_array_query_planning_is_refused():
    texts = array(TEXTS)
    with dask.config.set({"array.query-planning": True}), pytest.raises(ValueError, match="Turn"):
        TextVectorizer().fit(texts)


def test_a_pipeline_and_a_topic_tree_on_a_cluster():
    pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(3))
    expected, texts = clone(pipe).fit(TEXTS), series(TEXTS).repartition(npartitions=3)
    options = {"processes": False, "host": "127.0.0.1", "protocol": "tcp://"}  # which serializes
    with LocalCluster(n_workers=2, dashboard_address=None, **options) as cluster, Client(cluster):
        labels = pipe.fit(texts).predict(texts).compute()
        tree = TopicTree(3).fit(texts)
        names = tree.cluster_names_[tree.predict(texts).compute()]
    in_memory = TopicTree(3).fit(TEXTS)
    assert_array_equal(names, in_memory.cluster_names_[in_memory.labels_])
    assert pipe[0].vocabulary_ == expected[0].vocabulary_
    assert_array_equal(labels, expected[-1].labels_)
