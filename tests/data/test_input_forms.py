"""The same counts give the same answer in every container, and bad values a clear error."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from models import each_model
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from sklearn_hmom import HierarchicalMoMClustering
from sklearn_hmom.datasets import make_single_topic

COUNTS = make_single_topic(45, n_words=25, n_topics=3, random_state=0).data.toarray()


def untidy(X, kind=sparse.csr_matrix, index=np.int32, dtype=float):
    """Store each count as two entries, in descending columns, beside explicit zeros."""
    data = np.hstack([X // 2, X - X // 2])[:, ::-1].astype(dtype)
    columns = np.tile(np.arange(X.shape[1])[::-1], 2 * len(X))
    matrix = kind((data.ravel(), columns, np.arange(len(X) + 1) * data.shape[1]), shape=X.shape)
    matrix.indices, matrix.indptr = matrix.indices.astype(index), matrix.indptr.astype(index)
    return matrix


def read_only(X):
    for array in (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,):
        array.flags.writeable = False
    return X


FORMS = {
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "object": lambda X: X.astype(object),
    "read-only": lambda X: read_only(X.astype(float)),
    "pandas": pd.DataFrame,
    "nullable pandas": lambda X: pd.DataFrame(X).astype("Int64"),
    "sparse pandas": lambda X: pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(X)),
    "sparse float pandas": lambda X: pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(X * 1.0)),
    "sparse pandas of ones": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(int, 1)),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
    "untidy": untidy,
    "untidy read-only": lambda X: read_only(untidy(X)),
    "untidy 64-bit": lambda X: untidy(X, sparse.csr_array, np.int64, np.int16),
    "untidy coo": lambda X: untidy(X, dtype=int).tocoo(),
    "untidy csc": lambda X: untidy(X.T).T,
}
for dtype in ("uint8", "int8", "int64", "uint64", "float16", "float32"):
    FORMS[dtype] = lambda X, dtype=dtype: X.astype(dtype)
for layout in ("csr", "csc", "coo", "bsr", "dia", "dok", "lil"):
    for kind in ("matrix", "array"):
        FORMS[f"{layout}_{kind}"] = getattr(sparse, f"{layout}_{kind}")


@pytest.fixture(scope="module", params=[True, False], ids=["refined", "plain"])
def reference(request):
    return HierarchicalMoMClustering(3, refine=request.param).fit(COUNTS)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_model_and_is_left_unchanged(reference, form):
    X = FORMS[form](COUNTS)
    before = copy.deepcopy(X)
    model = HierarchicalMoMClustering(3, refine=reference.refine).fit(X)
    assert_array_equal(model.labels_, reference.labels_)
    assert_allclose(model.components_, reference.components_, rtol=1e-12)
    assert_allclose(model.transform(X), reference.transform(COUNTS), rtol=1e-8)
    if sparse.issparse(X) and X.format in ("csr", "csc", "coo"):
        for name in ("data", "row", "col") if X.format == "coo" else ("data", "indices", "indptr"):
            assert_array_equal(getattr(X, name), getattr(before, name))
    elif isinstance(X, np.ndarray):
        assert_array_equal(X, before)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_array, pd.DataFrame])
def test_booleans_are_counts_of_one(form):
    expected = HierarchicalMoMClustering(3).fit(np.sign(COUNTS))
    assert_allclose(
        HierarchicalMoMClustering(3).fit(form(COUNTS > 0)).components_, expected.components_
    )


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_repeated_small_integers_add_without_overflow(layout):
    large = COUNTS * (250 // COUNTS.max())
    X = untidy(large, dtype=np.int8).asformat(layout)
    expected = HierarchicalMoMClustering(3).fit(large)
    assert_allclose(HierarchicalMoMClustering(3).fit(X).components_, expected.components_)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.coo_array])
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (-1, "Negative values.*LandmarkVectorizer"),
        (np.nan, "NaN. Replace"),
        (np.inf, "infinity. Replace"),
        (-np.inf, "infinity. Replace"),
        (1e200, "Divide it by a constant"),
    ],
)
def test_bad_values_are_refused_and_leave_the_model_as_it_was(form, value, message):
    X = COUNTS.astype(float)
    X[-1, -1] = value
    model = HierarchicalMoMClustering(3).fit(COUNTS[:, 1:])
    with pytest.raises(ValueError, match=message):
        model.fit(form(X))
    assert_array_equal(model.predict(COUNTS[:, 1:]), model.labels_)
    with pytest.raises(ValueError, match=message):
        model.predict(form(X[:, 1:]))


TEXTS = ["the cat sat on the mat", "dogs bark at night", "cats purr"]


@pytest.mark.parametrize(
    "X",
    [
        TEXTS,
        TEXTS[0],
        np.array(TEXTS),
        pd.Series(TEXTS),
        pd.DataFrame({"text": TEXTS}),
        pl.Series(TEXTS),
        [text.split() for text in TEXTS],
    ],
    ids=lambda X: type(X).__name__,
)
def test_raw_text_points_to_a_vectorizer(X):
    with pytest.raises(ValueError, match=r"holds text.*TextVectorizer"):
        HierarchicalMoMClustering(2).fit(X)


def test_signed_hashing_names_the_option():
    with pytest.raises(ValueError, match="alternate_sign=False"):
        HierarchicalMoMClustering(2).fit(HashingVectorizer().transform(TEXTS))


@each_model()
def test_a_wrong_width_names_the_vectorizer(make):
    with pytest.raises(ValueError, match=r"24 features.*expecting 25.*vectorizer"):
        make(3).fit(COUNTS).predict(COUNTS[:, 1:])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones(3), "one weight per row"),
        (-np.ones(45), "negative"),
        (np.full(45, np.nan), "NaN"),
        (np.zeros(45), "weight is zero"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        HierarchicalMoMClustering(3).fit(COUNTS, sample_weight=weights)
