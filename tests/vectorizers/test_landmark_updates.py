"""LandmarkVectorizer.partial_fit: where it adds landmarks, and what it leaves alone."""

import pickle
from copy import copy

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import HierarchicalMoMClustering, LandmarkVectorizer
from sklearn_hmom._vectorizers import placement


def themes(numbers, n_rows, seed, width=64):
    """Return vectors of these themes in turn, and the theme of each."""
    y = np.resize(numbers, n_rows)
    centers = np.random.default_rng(0).standard_normal((12, width))
    return centers[y] + 0.5 * np.random.default_rng(seed).standard_normal((n_rows, width)), y


OLD, _ = themes(range(4), 400, seed=1)
MIXED, MIXED_THEMES = themes(range(7), 420, seed=2)
LATER, _ = themes(range(7, 12), 100, seed=3)


@pytest.fixture
def vectorizer():
    return LandmarkVectorizer().fit(OLD)


def width(vectorizer):
    return len(vectorizer.get_feature_names_out())


def test_the_first_call_is_a_fit(vectorizer):
    assert (
        LandmarkVectorizer().partial_fit(OLD).transform(OLD) != vectorizer.transform(OLD)
    ).nnz == 0


def test_earlier_columns_never_change(vectorizer):
    everything = np.r_[OLD, MIXED, LATER, np.zeros((1, 64))]
    for batch in MIXED, LATER:
        before = vectorizer.transform(everything).toarray()
        vectorizer = pickle.loads(pickle.dumps(vectorizer.partial_fit(batch)))
        after = vectorizer.transform(everything).toarray()
        assert after.shape[1] == width(vectorizer) > before.shape[1]
        assert_array_equal(after[:, : before.shape[1]], before)
        assert not after[-1].any()


def test_only_the_new_themes_count_the_new_landmarks(vectorizer):
    n_old = width(vectorizer)
    added = vectorizer.partial_fit(MIXED).transform(MIXED).toarray()[:, n_old:]
    assert added.shape[1] == 180 // 3
    assert_array_equal(np.unique(added[MIXED_THEMES < 4].sum(axis=1)), [0])
    assert np.median(added[MIXED_THEMES >= 4].sum(axis=1)) == 7


@pytest.mark.parametrize(
    "batch",
    [
        OLD,
        themes(range(4), 5000, seed=4)[0],
        themes([2], 400, seed=4)[0],
        np.r_[OLD[:200], np.random.default_rng(5).standard_normal((8, 64))],
        LATER[:1].repeat(50, axis=0),
        np.zeros((20, 64)),
        [],
    ],
    ids=["seen", "large", "surge", "outliers", "copies", "zeros", "empty"],
)
def test_nothing_new_adds_nothing(vectorizer, batch):
    assert width(vectorizer) == width(vectorizer.partial_fit(batch))


def test_a_theme_gets_landmarks_once(vectorizer):
    again, _ = themes(range(7), 420, seed=6)
    assert width(vectorizer.partial_fit(MIXED)) == width(vectorizer.partial_fit(again))


@pytest.mark.parametrize("n_features", [2, 5])
def test_positions_get_landmarks_only_in_new_places(n_features):
    X, y = make_blobs(4000, centers=12 * np.eye(5)[:3, :n_features], random_state=0)
    is_early = (np.arange(4000) < 1500) & (y < 2)
    vectorizer = LandmarkVectorizer().fit(X[is_early])
    n_old = width(vectorizer)
    for known in X[~is_early & (y < 2)], X[~is_early & (y == 0)]:
        assert width(vectorizer.partial_fit(known)) == n_old
    added = vectorizer.partial_fit(X[~is_early]).transform(X)[:, n_old:]
    assert np.mean((added.getnnz(axis=1) > 0) == (y == 2)) > 0.99


def test_order_and_chunks_change_nothing(vectorizer):
    expected = copy(vectorizer).partial_fit(MIXED).transform(MIXED)
    for batch in MIXED[::-1], da.from_array(MIXED, (100, 64)):
        assert (copy(vectorizer).partial_fit(batch).transform(MIXED) != expected).nnz == 0


def test_growth_has_a_limit(vectorizer, monkeypatch):
    monkeypatch.setattr(placement, "MAX_ADDED", 2)
    n_old = width(vectorizer)
    vectorizer.partial_fit(MIXED)
    with pytest.warns(UserWarning, match="the limit.*Fit again"):
        vectorizer.partial_fit(LATER)
    assert vectorizer.transform(MIXED).shape[1] == n_old + 2


def test_another_width_is_refused(vectorizer):
    with pytest.raises(ValueError, match="expecting 64"):
        vectorizer.partial_fit(MIXED[:, :20])


def test_a_tree_opens_a_cluster_for_a_new_theme(vectorizer):
    tree = HierarchicalMoMClustering(4).fit(vectorizer.transform(OLD))
    batch, y = themes(range(5), 300, seed=7)
    tree.partial_fit(vectorizer.partial_fit(batch).transform(batch), grow=True)
    assert adjusted_rand_score(y, tree.labels_) > 0.98
