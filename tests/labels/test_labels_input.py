"""Containers, markers, degenerate data and errors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_hmom import TopicLabelEstimator, required_samples, suggest_documents
from sklearn_hmom.datasets import make_topic_labels

METHODS = ["mle", "moments", "counts", "threshold"]
PLANTED = make_topic_labels(80, n_topics=6)
COUNTS, Y = np.round(20 * PLANTED.data), PLANTED.target


def untidy(X):
    """A read-only CSR matrix with unsorted 64-bit indices, repeated entries and stored zeros."""
    n_rows, n_columns = X.shape
    halves = X[:, ::-1] // 2
    matrix = sp.csr_array(
        (
            np.c_[halves, X[:, ::-1] - halves].ravel().astype(np.int32),
            np.tile(np.arange(n_columns)[::-1], 2 * n_rows),
            np.arange(n_rows + 1) * 2 * n_columns,
        )
    )
    for array in matrix.data, matrix.indices, matrix.indptr:
        array.flags.writeable = False
    return matrix


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


CONTAINERS = {
    "list": np.ndarray.tolist,
    "read-only": read_only,
    "fortran": np.asfortranarray,
    "pandas": pd.DataFrame,
    "sparse pandas": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "pandas from sparse": lambda X: pd.DataFrame.sparse.from_spmatrix(sp.csr_array(X)),
    "polars": pl.DataFrame,
    "untidy": untidy,
    "uint8": lambda X: (12 * X).astype(np.uint8),
    "huge int64": lambda X: X.astype(np.int64) * 2**58,
    "float32": lambda X: X.astype(np.float32),
    **{
        f"{layout}_{kind}": getattr(sp, f"{layout}_{kind}")
        for layout in ("csr", "csc", "coo", "bsr", "lil", "dok", "dia")
        for kind in ("array", "matrix")
    },
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_answer(container):
    X = CONTAINERS[container](COUNTS)
    for method in METHODS:
        expected = TopicLabelEstimator(method).fit(COUNTS, Y, 20)
        model = TopicLabelEstimator(method).fit(X, Y, 20)
        assert_array_equal(model.topic_labels_, PLANTED.topic_labels)
        assert_allclose(model.predict_proba(X), expected.predict_proba(COUNTS), atol=1e-9)
        assert_allclose(model.coverage(X), expected.coverage(COUNTS))
    assert_array_equal(suggest_documents(X, 20), suggest_documents(COUNTS, 20))
    assert_allclose(required_samples(X, 3)[1], required_samples(COUNTS, 3)[1])


def test_booleans_count_as_ones():
    present = COUNTS > 3
    found, expected = (TopicLabelEstimator().fit(X, Y) for X in (present, present * 1.0))
    assert_allclose(found.label_matrix_, expected.label_matrix_)
    assert len(set(found.predict(present))) == 3


@pytest.mark.parametrize("container", [np.array, sp.csr_array, sp.csr_matrix])
def test_input_is_left_alone(container):
    X, y, weights = container(COUNTS), Y.copy(), np.ones(80)
    TopicLabelEstimator().fit(X, y, weights).predict(X)
    suggest_documents(X, 5, y=y, unlabeled=0)
    assert_array_equal(sp.csr_array(X).toarray(), COUNTS)
    assert_array_equal(y, Y)
    assert_array_equal(weights, 1)


@pytest.mark.parametrize(
    "container", [pd.DataFrame, sp.csr_matrix, sp.coo_array, untidy, lambda F: F.astype(bool)]
)
def test_feedback_as_indicator_equals_feedback_as_numbers(container):
    numbers = np.where(np.arange(80) % 2, PLANTED.topic_feedback, -1)
    indicator = container(np.equal.outer(numbers, np.arange(6)) * 1)
    expected = TopicLabelEstimator().fit(COUNTS, Y, topic_feedback=numbers)
    found = TopicLabelEstimator().fit(sp.csr_array(COUNTS), Y, topic_feedback=indicator)
    assert_allclose(found.label_matrix_, expected.label_matrix_)
    assert not np.allclose(found.topic_counts_, TopicLabelEstimator().fit(COUNTS, Y).topic_counts_)


@pytest.mark.parametrize(
    ("y", "unlabeled", "classes"),
    [
        ([3, -1, 5, -1], -1, [3, 5]),
        (np.array([3, 0, 5, 0], dtype=np.uint8), 0, [3, 5]),
        (np.array([3, np.nan, 5, np.nan]), np.nan, [3.0, 5.0]),
        ([3, None, 5, np.nan], np.nan, [3, 5]),
        ([False, None, True, None], np.nan, [False, True]),
        (["a", "", "b", ""], "", ["a", "b"]),
        (["a", -1, "b", -1], -1, ["a", "b"]),
        (np.array(["a", -1, "b", -1]), -1, ["a", "b"]),
        (["a", np.nan, "b", None], np.nan, ["a", "b"]),
        (pd.Series(["a", None, "b", None], index=[9, 8, 7, 6]), np.nan, ["a", "b"]),
        (pd.Series(["a", None, "b", None], dtype="string"), np.nan, ["a", "b"]),
        (pd.Series(["a", None, "b", None], dtype="string"), pd.NA, ["a", "b"]),
        (pd.Series(["a", None, "b", None], dtype="category"), np.nan, ["a", "b"]),
        (pd.Series([3, None, 5, None], dtype="Int64"), np.nan, [3, 5]),
        (pl.Series(["a", None, "b", None]), np.nan, ["a", "b"]),
    ],
)
def test_unlabeled_rows_are_left_out(y, unlabeled, classes):
    theta = np.eye(3)[[0, 2, 1, 1]]
    model = TopicLabelEstimator(unlabeled=unlabeled).fit(theta, y)
    assert list(model.classes_) == classes
    assert list(map(repr, model.topic_labels_)) == list(map(repr, [*classes, None]))
    assert model.score(theta, y) == 1
    assert model.score(theta[[0, 0, 0, 0]], y, [1, 9, 3, 9]) == 0.25
    assert_array_equal(suggest_documents(theta, 2, y=y, unlabeled=unlabeled), [1, 3])


@pytest.mark.parametrize(("marker", "others"), [(-1, [0, 1]), ("", ["a", "b"])])
def test_warns_of_an_undeclared_marker(marker, others):
    y = [*others, marker, marker, marker]
    with pytest.warns(UserWarning, match=f"pass unlabeled={marker!r}"):
        model = TopicLabelEstimator().fit(np.eye(5), y)
    assert marker in list(model.classes_)
    assert TopicLabelEstimator(null_label=marker).fit(np.eye(5), y).coverage(np.eye(5)).sum() == 2


@pytest.mark.parametrize("y", [[-1, -1, -1, -1, 1], [-1, -1, 0, 1, 1]])
def test_minus_one_can_be_an_ordinary_class(y):
    assert_array_equal(TopicLabelEstimator().fit(np.eye(5), y).predict(np.eye(5)), y)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("container", [np.array, sp.csr_array])
@pytest.mark.parametrize(
    ("theta", "y", "predicted"),
    [
        ([[1, 0], [0, 1], [0, 0]], "abb", "abb"),
        ([[1, 0], [0, 1], [0, 0]], "aac", "aaa"),
        ([[1, 0], [0, 1]], "aa", "aa"),
        ([[1, 0]] * 3 + [[0, 1]] * 3, "aabccd", "aaaccc"),
        ([[1, 0, 0], [0, 1, 1], [0, 1, 1]], "abb", "abb"),
        ([[1], [2], [3]], "abb", "bbb"),
        ([[1e-320, 0], [0, 1e300]], "ab", "ab"),
    ],
    ids=["empty row", "empty class", "one class", "many classes", "low rank", "one topic", "scale"],
)
def test_degenerate_data_fits(method, container, theta, y, predicted):
    model = TopicLabelEstimator(method).fit(container(theta), list(y), 100)
    assert "".join(model.predict(container(theta))) == predicted
    assert_allclose(model.predict_proba(container(theta)).sum(axis=1), 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("container", [np.zeros, sp.csr_array])
def test_only_empty_rows_give_the_class_prior(method, container):
    with pytest.warns(UserWarning, match="every topic without a label"):
        model = TopicLabelEstimator(method).fit(container((4, 2)), [0, 1, 1, 1])
    assert_allclose(model.predict_proba([[0, 0], [1, 2]]), [[0.25, 0.75]] * 2)


def test_wide_sparse_proportions_stay_sparse():
    y = np.arange(2000) % 2
    theta = sp.csr_array((np.ones(2000), (np.arange(2000), 500 * np.arange(2000))), (2000, 2**20))
    for method in "mle", "moments":
        model = TopicLabelEstimator(method).fit(theta[:200], y[:200])
        assert_array_equal(model.predict(theta[:200]), y[:200])
        assert_array_equal(model.coverage(theta), np.arange(2000) < 200)


def test_moments_refuse_too_many_topics():
    with pytest.raises(ValueError, match=r"up to 5000 topics.*method='mle'"):
        TopicLabelEstimator("moments").fit(np.ones((2, 5001)), [0, 1])


@pytest.mark.parametrize(
    "container", [list, tuple, np.array, pd.Series, pd.DataFrame, pl.Series, " ".join]
)
def test_text_points_to_a_vectorizer(container):
    texts = container(["one text", "another"])
    with pytest.raises(ValueError, match="CountVectorizer"):
        TopicLabelEstimator().fit(texts, [0, 1])
    with pytest.raises(ValueError, match="CountVectorizer"):
        suggest_documents(texts, 1)


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"X": -np.eye(2)}, "Negative values"),
        ({}, {"X": sp.csr_array(-np.eye(2))}, "Negative values"),
        ({}, {"X": [[np.nan, 1], [1, 0]]}, "NaN"),
        ({}, {"X": [[np.inf, 1], [1, 0]]}, "infinity"),
        ({}, {"X": [[1e308, 1e308], [1, 0]]}, "Scale X down"),
        ({}, {"y": [0.5, 1]}, "continuous"),
        ({}, {"y": [0, np.inf]}, "infinite"),
        ({}, {"y": ["a", None]}, "unlabeled=np.nan"),
        ({"unlabeled": -1}, {"y": [0, np.nan]}, "unlabeled=np.nan"),
        ({}, {"y": ["a", 1]}, "all strings or all numbers"),
        ({}, {"y": [0, 1, 1]}, "3 labels, but X has 2 rows"),
        ({}, {"y": np.eye(2)}, "1d array"),
        ({"unlabeled": -1}, {"y": [-1, -1]}, "no labeled row"),
        ({"unlabeled": 0}, {"sample_weight": [1, 0]}, "no labeled row"),
        ({}, {"sample_weight": [1, -1]}, "negative"),
        ({}, {"topic_feedback": [0]}, "topic_feedback has shape"),
        ({}, {"topic_feedback": np.ones((2, 3))}, "topic_feedback has shape"),
        ({}, {"topic_feedback": [0, 2]}, "out of range"),
        ({}, {"topic_feedback": [0, -2]}, "out of range"),
        ({}, {"topic_feedback": [0, 0.5]}, "out of range"),
        ({}, {"topic_feedback": [0, None]}, "out of range"),
        ({}, {"topic_feedback": ["a", "b"]}, "out of range"),
        ({}, {"topic_feedback": [True, False]}, "out of range"),
        ({}, {"topic_feedback": [[0, 2], [1, 0]]}, "other than 0 and 1"),
        ({"method": "em"}, {}, "method='em'"),
        ({"margin": 0.6}, {}, "margin=0.6"),
        ({"delta": 1}, {}, "delta=1"),
        ({"unlabeled": [-1]}, {}, "one string or number"),
        ({"unlabeled": -1, "null_label": -1}, {}, "cannot be told from"),
    ],
)
def test_bad_input_names_its_cause_and_keeps_the_old_fit(parameters, arguments, message):
    model = TopicLabelEstimator().fit(COUNTS, Y)
    before = model.predict_proba(COUNTS)
    with pytest.raises(ValueError, match=message):
        model.set_params(**parameters).fit(**{"X": np.eye(2), "y": [0, 1], **arguments})
    assert_array_equal(model.predict_proba(COUNTS), before)
