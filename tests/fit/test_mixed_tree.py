"""The tree of mixed topics keeps the promises of every other model."""

import copy
import pickle
import warnings

import dask.array as da
import numpy as np
import pytest
import skops.io
from models import assert_sound, assert_valid_tree
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from sklearn_hmom import (
    SIDIWO,
    HierarchicalMoMClustering,
    TopicLabelEstimator,
    document_info,
    export_html,
    export_text,
    top_words,
    topic_info,
    typical_documents,
)
from sklearn_hmom._data import corpus
from sklearn_hmom.datasets import make_lda, make_single_topic

CORPUS = make_lda(400, n_topics=6, random_state=0)
X = CORPUS.data
with_and_without_em = pytest.mark.parametrize("refine", [True, False])


def tree(n_clusters=6, alpha0=1.0, **more):
    return HierarchicalMoMClustering(n_clusters, alpha0=alpha0, **more)


@pytest.fixture(scope="module")
def model():
    return tree().fit(X)


def assert_same(found, expected):
    assert_array_equal(found.predict(X), expected.predict(X))
    assert_array_equal(found.tree_.parent, expected.tree_.parent)
    assert_allclose(found.components_, expected.components_, atol=1e-7)
    assert_allclose(found.transform(X), expected.transform(X), atol=1e-5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_check_estimator():
    assert {result["status"] for result in check_estimator(tree(3))} == {"passed"}


def test_order_threads_chunks_and_weights_do_not_matter(monkeypatch):
    rng = np.random.default_rng(0)
    weights = rng.integers(0, 4, 400)
    expected = tree().fit(X[rng.permutation(np.arange(400).repeat(weights))])
    chunks = da.from_array(X, chunks=((150, 50, 200), -1), asarray=False)
    assert_same(tree().fit(chunks, sample_weight=weights), expected)
    monkeypatch.setattr(corpus, "MAX_BLOCK_ENTRIES", 3000)
    assert_same(tree(n_jobs=3).fit(X, sample_weight=weights), expected)


def test_flat_topics_are_the_leaves_by_weight(model):
    order = np.argsort(-model.weights_)
    assert_allclose(SIDIWO(6, alpha0=1.0).fit(X).components_, model.components_[order])


def test_an_inner_node_is_the_sum_of_its_leaves(model):
    assert_sound(model, X)
    assert_valid_tree(model)
    topics = model._model.topics
    words = model.components_ * (topics.masses + topics.smoothing)[:, None]
    assert words.sum() == pytest.approx(X.sum())
    for size in range(1, 6):
        coarse = model.cut(size)
        members = np.zeros((6, size))
        members[model.labels_, coarse.labels_] = 1
        assert_valid_tree(coarse)
        assert_allclose(coarse.transform(X), model.transform(X) @ members)
        assert_allclose(coarse.weights_, model.weights_ @ members)
        sums = members.T @ words
        assert_allclose(coarse.components_, sums / sums.sum(axis=1, keepdims=True), atol=1e-12)


def test_merge_rename_views_and_saving(model):
    edited = model.merge([0, 5]).rename({0: "Joined"})
    theta = model.transform(X)
    assert_allclose(edited.transform(X), np.c_[theta[:, 0] + theta[:, 5], theta[:, 1:5]])
    assert "Joined" in export_text(edited)
    assert "Joined" in export_html(edited)
    assert topic_info(edited, X)["size"].sum() == 400
    assert_allclose(document_info(model, X)["probability"], theta.max(axis=1))
    assert theta[[rows[0] for rows in typical_documents(model, X)], range(6)].min() > 0.8
    for loaded in (
        pickle.loads(pickle.dumps(edited)),
        copy.deepcopy(edited),
        skops.io.loads(skops.io.dumps(edited), trusted=[HierarchicalMoMClustering]),
    ):
        assert_array_equal(loaded.transform(X), edited.transform(X))
        assert top_words(loaded) == top_words(edited)


def test_proportions_suit_the_label_estimator(model):
    classes = CORPUS.theta.reshape(400, 3, 2).sum(axis=2).argmax(axis=1)
    y, theta = np.where(np.arange(400) < 40, classes, -1), model.transform(X)
    assert TopicLabelEstimator(unlabeled=-1).fit(theta, y).score(theta, classes) > 0.9


def test_edits_that_move_documents_are_refused(model):
    for fitted in model, model.cut(3), model.merge([0, 5]):
        for edit in fitted.split, fitted.drop:
            with pytest.raises(ValueError, match="does not apply to mixed topics"):
                edit(0, X)
        assert not hasattr(fitted, "partial_fit")


@with_and_without_em
def test_max_depth_is_honored(refine):
    shallow = tree(max_depth=2, refine=refine).fit(X)
    assert (shallow.n_clusters_, shallow.tree_.depth.max()) == (4, 2)


@with_and_without_em
@pytest.mark.parametrize(("least", "most_leaves"), [(70, 5), (150, 2), (500, 1)])
def test_min_cluster_size_counts_main_topics(refine, least, most_leaves):
    with pytest.warns(ConvergenceWarning, match="of the 6 clusters"):
        fitted = tree(min_cluster_size=least, refine=refine).fit(X)
    assert_sound(fitted, X)
    assert_valid_tree(fitted)
    assert most_leaves / 2 <= fitted.n_clusters_ <= most_leaves
    assert np.bincount(fitted.labels_).min() >= min(least, 400)


def test_a_topic_that_is_never_the_main_one_stays_flat_but_gets_no_leaf():
    rng = np.random.default_rng(0)
    theta = rng.dirichlet([0.45, 0.45, 0.1], 3000)
    topics = np.kron(np.eye(3), np.full(10, 0.1))
    data = rng.multinomial(200, theta[theta[:, 2] < 0.25] @ topics)
    flat = SIDIWO(3, alpha0=1.0).fit(data)
    assert set(flat.labels_) == {0, 1}
    assert {int(word[1:]) // 10 for word in top_words(flat, 5)[2]} == {2}
    assert topic_info(flat, data)["size"].tolist()[2] == 0
    with pytest.warns(ConvergenceWarning, match="Found 2 of the 3"):
        assert_valid_tree(tree(3).fit(data))


@pytest.mark.parametrize("length", [2, 4])
def test_documents_too_short_to_show_a_mixture_still_fit(length):
    short = make_single_topic(
        900, n_topics=3, document_length=length, topic_concentration=0.02, random_state=0
    )
    data = sparse.vstack([short.data, sparse.csr_matrix((2, short.data.shape[1]))])
    fitted = tree(3).fit(data)
    assert_sound(fitted, data)
    assert adjusted_rand_score(short.target, fitted.labels_[:-2]) > 0.8
    assert_allclose(fitted.transform(data[-1:])[0], fitted.weights_)


def test_small_random_matrices_always_fit():
    rng = np.random.default_rng(0)
    for _ in range(50):
        data = rng.poisson(rng.choice([0.3, 1, 5]), rng.integers(1, 12, 2)) * rng.choice([1, 0.37])
        data[0, 0] += 1
        weights = np.r_[1, rng.integers(0, 3, data.shape[1] - 1)]
        fitted = tree(
            ["auto", 1, 2, 6][rng.integers(4)],
            rng.choice([1e-6, 1, 1e3]),
            refine=rng.random() < 0.7,
            word_weights=["auto", weights][rng.integers(2)],
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted.fit(data)
        assert_sound(fitted, data)
        assert_valid_tree(fitted)


@pytest.mark.parametrize("alpha0", [-0.1, np.nan, np.inf, True, None, "1"])
def test_a_bad_alpha0_is_named(alpha0):
    with pytest.raises((TypeError, ValueError), match=r"alpha0=.*finite number >= 0"):
        tree(alpha0=alpha0).fit(X)


def test_too_many_topics_are_refused_with_a_remedy():
    with pytest.raises(ValueError, match=r"at most 500 topics.*alpha0=0"):
        tree(501).fit(sparse.eye_array(600))
    with pytest.raises(ValueError, match=r"exceed the limit.*min_df"):
        tree(500).fit(sparse.eye_array(2**19))
