"""LandmarkVectorizer as a scikit-learn estimator: what it takes, and what it refuses."""

import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from types import SimpleNamespace

import dask
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_union
from sklearn.utils import estimator_checks

from sklearn_hmom import HierarchicalMoMClustering, LandmarkVectorizer, TextVectorizer
from sklearn_hmom._vectorizers import encoders, sampling, vectors

VECTORS = np.random.default_rng(0).integers(-100, 100, (150, 24)).astype(float)
TEXTS = [f"text {row}" for row in range(len(VECTORS))]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(vectors, "BLOCK_ROWS", 32)
    monkeypatch.setattr(encoders, "BLOCK_ROWS", 32)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 60)


def encode(texts):
    return VECTORS[[int(text.split()[1]) for text in texts]]


def counts(X, encoder=None):
    return LandmarkVectorizer(encoder).fit_transform(X).toarray()


def test_check_estimator():
    results = estimator_checks.check_estimator(LandmarkVectorizer())
    assert len(results) >= 40
    assert {result["status"] for result in results} == {"passed"}


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_checks_of_feature_names(check):
    check("LandmarkVectorizer", LandmarkVectorizer())


@pytest.mark.parametrize(
    "holder",
    [
        *(lambda X, t=t: X.astype(t) for t in (np.float16, np.float32, np.int8, object)),
        np.asfortranarray,
        np.ndarray.tolist,
        iter,
        pd.DataFrame,
        lambda X: pd.Series(list(X), index=range(len(X), 0, -1)),
        lambda X: pd.DataFrame({"vector": X.tolist()}),
        pl.DataFrame,
        pl.Series,
        lambda X: pl.Series(X.tolist()),
        lambda X: pl.DataFrame({"vector": X}),
        lambda X: pl.DataFrame({"vector": X.tolist()}),
    ],
)
def test_every_form_gives_the_same_counts(holder):
    expected, vectorizer = counts(VECTORS), LandmarkVectorizer()
    assert_array_equal(vectorizer.fit_transform(holder(VECTORS)).toarray(), expected)
    assert_array_equal(vectorizer.transform(holder(VECTORS)).toarray(), expected)
    assert vectorizer.n_features_in_ == VECTORS.shape[1]


def test_order_and_copies_change_nothing():
    rows = np.random.default_rng(0).permutation(np.r_[: len(VECTORS), [7] * 200])
    assert_array_equal(counts(VECTORS[rows]), counts(VECTORS)[rows])


def test_the_input_is_left_alone():
    X = VECTORS.copy()
    X.flags.writeable = False
    assert counts(X).any(axis=1).all()


@pytest.mark.parametrize("chunks", [(20, 24), ((100, 0, 50), (10, 14))])
def test_dask_arrays_give_the_same_counts_lazily(chunks):
    vectorizer = LandmarkVectorizer()
    lazy = vectorizer.fit_transform(da.from_array(VECTORS, chunks))
    with pytest.raises(ValueError, match="expecting 24"):
        vectorizer.transform(da.ones((5, 3)))
    vectorizer.fit(VECTORS[:9])
    assert isinstance(lazy, da.Array)
    assert_array_equal(lazy.compute().toarray(), counts(VECTORS))
    labels = HierarchicalMoMClustering(2).fit_predict(lazy.persist())
    assert_array_equal(labels, HierarchicalMoMClustering(2).fit_predict(counts(VECTORS)))


def test_dask_arrays_of_unknown_length_or_of_texts():
    X = da.from_array(VECTORS, (40, 24))
    unknown = LandmarkVectorizer().fit_transform(X[X[:, 0] < 1000])
    texts = LandmarkVectorizer(encode).fit_transform(da.from_array(np.array(TEXTS), 40))
    for lazy in unknown, texts:
        assert_array_equal(lazy.compute().toarray(), counts(VECTORS))


@pytest.mark.skipif(dask.__version__ < "2025", reason="its query planning lacks map_blocks")
def test_dask_query_planning():
    code = """
import dask
import dask.array as da, numpy as np
from sklearn_hmom import LandmarkVectorizer
vectors = np.random.default_rng(0).normal(size=(60, 20))
expected = LandmarkVectorizer().fit_transform(vectors)
encode = lambda texts: vectors[list(map(int, texts))]
texts = np.arange(60).astype(str).astype(object)
for encoder, X in (None, da.from_array(vectors, (25, 12))), (encode, da.from_array(texts, 25)):
    lazy = LandmarkVectorizer(encoder).fit_transform(X)
    assert lazy.shape == expected.shape and (lazy.compute() != expected).nnz == 0
"""
    environment = os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def with_cell(cell, row=40):
    cells = VECTORS.tolist()
    cells[row] = cell
    return cells


@pytest.mark.parametrize("method", ["fit", "fit_transform", "transform"])
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.array(with_cell([np.nan] * 24)), "NaN or infinity. Drop"),
        (np.array(with_cell([-np.inf] * 24)), "NaN or infinity. Drop"),
        (VECTORS * 1e200, "Divide it"),
        (pd.Series(with_cell(None)), "Row 40 of X has no vector. Drop"),
        (pd.DataFrame({"vector": with_cell(np.nan, 0)}), "Row 0 of X has no vector"),
        (pl.Series(with_cell(None)), "Drop"),
        (pl.Series(with_cell(None), dtype=pl.Array(pl.Float64, 24)), "Drop"),
        (with_cell([1.0], 32), "row 32 has 1 values.*same encoder"),
        (pd.Series(with_cell([1.0])), "row 40 has 1 values"),
        (TEXTS, "encoder="),
        (TEXTS[0], "encoder="),
        (np.array(TEXTS), "encoder="),
        (pd.DataFrame({"text": TEXTS}), "encoder="),
        (pl.Series(TEXTS), "encoder="),
        (pd.Series([None, *TEXTS]), "encoder="),
        (VECTORS[0], "Reshape"),
        (None, "a vector per row"),
    ],
)
def test_bad_vectors_name_the_remedy_and_change_nothing(method, X, message):
    vectorizer = LandmarkVectorizer().fit(VECTORS)
    with pytest.raises(ValueError, match=message):
        getattr(vectorizer, method)(X)
    assert_array_equal(vectorizer.transform(VECTORS).toarray(), counts(VECTORS))


def test_no_rows_and_a_changed_dimension():
    vectorizer = LandmarkVectorizer()
    with pytest.raises(ValueError, match="0 rows"):
        vectorizer.fit([])
    with pytest.raises(NotFittedError):
        vectorizer.transform(VECTORS)
    assert vectorizer.fit(VECTORS).transform([]).shape == (0, counts(VECTORS).shape[1])
    with pytest.raises(ValueError, match=r"5 features.*encoder that made"):
        vectorizer.transform(pd.Series(list(VECTORS[:, :5])))


class Model:
    """Like a SentenceTransformer: callable for another purpose, and here impossible to copy."""

    def __init__(self):
        self.lock, self.seen = threading.Lock(), []

    def __call__(self, features):
        raise AssertionError

    def encode(self, texts):
        self.seen += texts
        return encode(texts)


@pytest.mark.parametrize("holder", [list, iter, pd.Series, lambda t: pl.DataFrame({"text": t})])
def test_each_text_is_encoded_once(holder):
    model = Model()
    X = clone(LandmarkVectorizer(model)).fit_transform(holder(TEXTS))
    assert_array_equal(X.toarray(), counts(VECTORS))
    assert sorted(model.seen) == sorted(TEXTS)


@pytest.mark.parametrize("batch_size", [1, 7, 32, 1000])
def test_requests_hold_distinct_texts_whatever_their_order(batch_size):
    def requests(texts):
        sent = []
        vectorizer = LandmarkVectorizer(
            lambda batch: sent.append(batch) or encode(batch), batch_size=batch_size
        )
        return sent, vectorizer.fit_transform(texts).toarray()

    rows = np.random.default_rng(0).permutation(np.r_[:150, [7] * 40])
    sent, X = requests([*np.array(TEXTS)[rows], "", None, " \n"])
    assert sent == [TEXTS[start : start + batch_size] for start in range(0, 150, batch_size)][::-1]
    assert {type(text) for batch in sent for text in batch} == {str}
    assert_array_equal(X[:-3], counts(VECTORS)[rows])


@pytest.mark.parametrize("batch_size", [0, 2.5, None])
def test_a_bad_batch_size(batch_size):
    with pytest.raises(ValueError, match=r"batch_size=.*integer >= 1"):
        LandmarkVectorizer(encode, batch_size=batch_size).fit(TEXTS)


def test_an_encoder_may_reuse_its_buffer():
    buffer = np.empty((10, 24))

    def into_buffer(texts):
        buffer[:] = encode(texts)
        return buffer

    X = LandmarkVectorizer(into_buffer, batch_size=10).fit_transform(TEXTS)
    assert_array_equal(X.toarray(), counts(VECTORS))


class Borrowed(Model):
    """Fails if two threads are in it, as a Hugging Face tokenizer does. Its answer is lazy."""

    def encode(self, texts):
        assert self.lock.acquire(blocking=False), "Already borrowed"
        time.sleep(0.002)
        yield from encode(texts)
        self.lock.release()


def test_vectorizers_that_share_a_model_take_turns():
    model = Borrowed()
    first = LandmarkVectorizer(model)
    with ThreadPoolExecutor(3) as pool:
        vectorizers = first, clone(first), LandmarkVectorizer(model.encode)
        for X in pool.map(lambda vectorizer: vectorizer.fit_transform(TEXTS), vectorizers):
            assert_array_equal(X.toarray(), counts(VECTORS))


def test_blank_texts_have_no_landmarks():
    with pytest.raises(ValueError, match="only blank texts"):
        counts(["", None], encode)
    assert LandmarkVectorizer(encode).fit(TEXTS).transform([" ", None]).getnnz(1).tolist() == [0, 0]
    assert counts([*TEXTS, None, " "], encode).any(axis=1).tolist() == [True] * 150 + [False] * 2


def test_the_encoder_gets_what_a_reader_sees():
    model = Model()
    marked_up = ["<style>p {top: 0}</style><p>text&nbsp;1</p>", "text 2\ud83d", "<p></p>"]
    X = counts([*TEXTS, *marked_up], model)
    assert set(model.seen) == {*TEXTS, "text\xa01"}
    assert_array_equal(X[-2], X[2])
    assert not X[-1].any()


@pytest.fixture
def loaded_names(monkeypatch):
    """Stand in for sentence-transformers, and list the models that it is asked for."""
    names = []

    def load(name):
        if name == "misspelled":
            raise OSError("no such repository")
        names.append(name)
        return SimpleNamespace(encode=lambda texts, show_progress_bar: encode(texts))

    library = SimpleNamespace(SentenceTransformer=load)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    encoders._named_model.cache_clear()
    return names


def test_a_named_encoder_is_loaded_once_when_needed_and_saved_as_its_name(loaded_names):
    vectorizer = LandmarkVectorizer().fit(VECTORS).set_params(encoder="mini")
    assert vectorizer.transform([""]).nnz == 0
    assert loaded_names == []
    with ThreadPoolExecutor(3) as pool:
        for X in pool.map(lambda _: through_skops(vectorizer).transform(TEXTS), range(3)):
            assert_array_equal(X.toarray(), counts(VECTORS))
    assert loaded_names == ["mini"]
    assert through_skops(vectorizer).encoder == "mini"


def test_a_named_encoder_that_cannot_be_loaded(loaded_names, monkeypatch):
    with pytest.raises(OSError, match=r"Check its spelling.*no such repository"):
        counts(TEXTS, "misspelled")
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ImportError, match="pip install sentence-transformers"):
        counts(TEXTS, "mini")


def test_an_encoder_can_be_set_after_fitting_on_vectors():
    vectorizer = LandmarkVectorizer().fit(VECTORS).set_params(encoder=encode)
    assert_array_equal(vectorizer.transform(TEXTS).toarray(), counts(VECTORS))


@pytest.mark.parametrize(
    ("encoder", "X", "message"),
    [
        (" ", TEXTS, "a loaded model"),
        (Model, TEXTS, "a loaded model"),
        (3, TEXTS, "a loaded model"),
        (lambda texts: encode(texts)[1:], TEXTS, r"\(21, 24\) for 22 texts.*one row per string"),
        (lambda texts: encode(texts)[:, 0], TEXTS, "one row per string"),
        (lambda texts: sparse.csr_array(encode(texts)), TEXTS, "csr_array.*dense"),
        (lambda texts: [[1.0] * row for row in range(len(texts))], TEXTS, "several lengths"),
        (lambda texts: np.ones((len(texts), len(texts))), TEXTS, "same encoder"),
        (lambda texts: encode(texts) * np.nan, TEXTS, "encoder's output contains NaN"),
        (encode, TEXTS[0], r"\[text\]"),
        (encode, VECTORS, "encoder=None"),
        (encode, pd.Series(list(VECTORS)), "encoder=None"),
    ],
)
def test_bad_encoders_name_the_remedy(encoder, X, message):
    with pytest.raises(ValueError, match=message):
        LandmarkVectorizer(encoder).fit(X)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("column", [1, [1]])
def test_columns_of_a_table_match_a_union_on_texts(frame, column):
    table = frame({"text": TEXTS, "vector": VECTORS.tolist()})
    both = make_column_transformer((TextVectorizer(), 0), (LandmarkVectorizer(), column))
    union = make_union(TextVectorizer(), LandmarkVectorizer(encode))
    X = sparse.csr_array(both.fit_transform(table))
    assert_array_equal(X.toarray(), union.fit_transform(TEXTS).toarray())
    assert_array_equal(both.get_feature_names_out(), union.get_feature_names_out())


def through_skops(model):
    saved = skops.io.dumps(model)
    untrusted = skops.io.get_untrusted_types(data=saved)
    assert untrusted == ["sklearn_hmom._vectorizers.landmarks.LandmarkVectorizer"]
    return skops.io.loads(saved, trusted=untrusted)


@pytest.mark.parametrize("save", [deepcopy, lambda v: pickle.loads(pickle.dumps(v)), through_skops])
def test_saving(save):
    loaded = save(LandmarkVectorizer().fit(VECTORS))
    assert_array_equal(loaded.transform(VECTORS).toarray(), counts(VECTORS))
