"""Mixed topics: what they recover, and each step that gets them there."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering, top_words
from sklearn_hmom._data import sample
from sklearn_hmom._fit import mixed
from sklearn_hmom._model.admixture import Admixture
from sklearn_hmom._model.routing import Routing
from sklearn_hmom._numeric.dirichlet import allot_words, geometric_means
from sklearn_hmom._refine import variational
from sklearn_hmom.datasets import make_lda

CORPUS = make_lda(800, n_topics=4, random_state=0)
both_estimators = pytest.mark.parametrize("make", [SIDIWO, HierarchicalMoMClustering])


def matched(found, truth):
    """Return the topic that stands for each planted one, and their mean L1 distance."""
    distances = cdist(truth, found, "cityblock")
    rows, order = linear_sum_assignment(distances)
    return order, distances[rows, order].mean()


def error_on(corpus, alpha0=1.0):
    model = SIDIWO(len(corpus.weights), alpha0=alpha0).fit(corpus.data)
    return matched(model.components_, corpus.components)[1]


@pytest.fixture(scope="module")
def nested():
    """Eight topics from three rounds of halving, and documents that mix them independently."""
    rng, topics = np.random.default_rng(1), [1 / (np.arange(400) + 20.0)]
    for _ in range(3):
        topics = [topic * rng.lognormal(0, 0.9, 400) for topic in topics for _ in range(2)]
    topics, theta = normalize(topics, "l1"), rng.dirichlet(np.full(8, 1 / 8), 3000)
    return sparse.csr_array(rng.multinomial(100, theta @ topics)), topics, theta


@pytest.mark.parametrize("refine", [True, False])
def test_the_tree_recovers_nested_topics_and_proportions_at_every_cut(nested, refine):
    X, topics, theta = nested
    model = HierarchicalMoMClustering(8, alpha0=1.0, refine=refine).fit(X)
    order, error = matched(model.components_, topics)
    assert error < 0.13
    assert np.abs(model.transform(X)[:, order] - theta).sum(axis=1).mean() < 0.3

    halves = model.cut(2)
    first, second = order[0] // 4, order[4] // 4
    assert_array_equal(order // 4, np.repeat([first, second], 4))
    assert np.abs(halves.transform(X)[:, first] - theta[:, :4].sum(axis=1)).mean() < 0.05
    assert_allclose(halves.components_[first], topics[:4].mean(axis=0), atol=0.003)


def test_topics_that_meet_in_documents_are_siblings():
    rng = np.random.default_rng(0)
    topics = np.kron(np.eye(4), np.full(20, 1 / 20))  # no two are closer than any others
    for pairs in [[0, 1], [2, 3]], [[0, 2], [1, 3]], [[0, 3], [1, 2]]:
        mixes = topics[np.repeat(pairs, 150, axis=0)]
        X = rng.multinomial(60, np.einsum("dt,dtw->dw", rng.dirichlet([0.3, 0.3], 300), mixes))
        halves = HierarchicalMoMClustering(4, alpha0=1.0).fit(X).cut(2)
        assert adjusted_rand_score(np.repeat([0, 1], 150), halves.labels_) == 1


def test_em_goes_on_while_it_pays(monkeypatch):
    corpus = make_lda(1500, n_topics=5, document_length=100, alpha0=5, random_state=0)
    settled = error_on(corpus, 5)
    monkeypatch.setattr(variational, "MAX_PASSES", 3)
    assert settled < 0.1 < 0.15 < error_on(corpus, 5)


def test_em_stops_once_the_topics_have_settled(monkeypatch):
    passes, discounted = [], variational.discounted
    monkeypatch.setattr(variational, "discounted", lambda *a: passes.append(1) or discounted(*a))
    assert error_on(CORPUS) < 0.1
    assert 4 < len(passes) < variational.MAX_PASSES


def test_a_second_round_lets_topics_back_into_documents(monkeypatch):
    corpus = make_lda(2000, n_words=1000, n_topics=20, random_state=0)
    two_rounds = error_on(corpus)
    monkeypatch.setattr(mixed, "run_em", lambda *given: variational.run_em(*given, n_rounds=1))
    assert two_rounds < 0.97 * error_on(corpus)


def test_discounting_moves_half_a_count_of_each_word_to_the_background():
    counts = np.array([[6.0, 0.2], [0.3, 0.1], [1.7, 0.0]])
    topics = variational.discounted(counts, np.array([3.0, 1.0]), 0.5)
    assert_allclose(topics.counts.toarray(), [[5.5, 0, 1.2], [0.1, 0, 0]])
    assert topics.counts.nnz == 3
    assert_allclose(topics.smoothing, [1.3, 0.2])
    assert_allclose(topics.background, np.array([6.2, 0.4, 1.7]) / 8.3)
    assert_allclose(topics.weights, [0.75, 0.25])


def test_discounting_keeps_fitted_topics_sparse():
    counts = SIDIWO(4, alpha0=1.0).fit(CORPUS.data)._model.topics.counts
    assert counts.nnz < 0.6 * np.prod(counts.shape)


def test_documents_beyond_the_sample_go_into_the_topics(monkeypatch):
    corpus = make_lda(4000, n_words=600, n_topics=3, random_state=0)
    whole = error_on(corpus)
    monkeypatch.setattr(sample, "SAMPLE_ENTRIES", 15_000)
    monkeypatch.setattr(sample, "SAMPLE_ROWS_PER_CLUSTER", 1)
    assert error_on(corpus) < 1.5 * whole
    monkeypatch.setattr(mixed, "N_PASSES_BEYOND_SAMPLE", 1)
    assert error_on(corpus) > 1.8 * whole


@pytest.fixture(scope="module")
def with_function_words():
    """CORPUS, and ten more words that each document uses heavily and in its own way."""
    rng = np.random.default_rng(0)
    habits = rng.multinomial(150, rng.dirichlet(np.full(10, 0.7), 800))
    return np.hstack([CORPUS.data.toarray(), habits])


@both_estimators
def test_learned_weights_keep_function_words_out_of_the_proportions(make, with_function_words):
    def proportion_error(model):
        theta = model.transform(with_function_words)
        return matched(theta.T, CORPUS.theta.T)[1] / 800

    model = make(4, alpha0=1.0).fit(with_function_words)
    plain = make(4, alpha0=1.0, word_weights=None).fit(with_function_words)
    assert proportion_error(model) < 0.05 < 0.1 < proportion_error(plain)
    assert model.word_weights_[200:].max() < 0.1
    assert all(int(word[1:]) < 200 for words in top_words(model, 5) for word in words)
    assert_allclose(model.components_[:, 200:].sum(axis=1), 150 / 200, atol=0.05)


@both_estimators
@pytest.mark.parametrize("refine", [True, False])
def test_given_weights_count_whatever_their_scale(make, refine):
    X, weights = CORPUS.data.toarray(), np.arange(200) % 3
    model = make(4, alpha0=1.0, refine=refine, word_weights=weights).fit(X)
    scaled = make(4, alpha0=1.0, refine=refine, word_weights=weights * 64).fit(X)
    assert_array_equal(model.word_weights_, weights * X.any(axis=0))
    assert_allclose(model.transform(X + 5 * (weights == 0)), model.transform(X))
    assert np.abs(scaled.transform(X) - model.transform(X)).mean() < 1e-3
    assert matched(model.components_, CORPUS.components)[1] < 0.13


def test_words_of_weight_zero_take_no_share_of_a_topic():
    """A topic that is mostly such words must not seem to explain the other words badly."""
    topics = normalize([[1, 1, 0, 0, 18], [1, 1, 2, 2, 0]], "l1")
    mixture = variational.discounted(topics.T * 1e6, np.ones(2), 0.5)
    model = mixed.weighted_admixture(mixture, 1.0, np.array([1.0, 1, 1, 1, 0]))
    posteriors = model.posteriors(sparse.csr_array([[20.0, 20, 0, 0, 0]]))
    assert posteriors[0, 0] > 39


def test_the_score_is_of_all_words_whatever_their_weights(with_function_words):
    model = SIDIWO(4, alpha0=1.0).fit(with_function_words)
    weighted = model.score_samples(with_function_words)
    model._model = replace(
        model._model, assigner=Routing.of(replace(model._model.admixture, emphasis=None))
    )
    assert_array_equal(model.score_samples(with_function_words), weighted)


@pytest.mark.parametrize("n_topics", [1, 2, 4])
def test_auto_counts_topics_and_not_their_blends(n_topics):
    X = make_lda(1000, n_words=500, n_topics=n_topics, random_state=0).data
    assert HierarchicalMoMClustering("auto", alpha0=1.0).fit(X).n_clusters_ == n_topics


def test_words_are_shared_by_mean_proportions_which_keeps_sparse_topics_sharp(monkeypatch):
    corpus = make_lda(1500, n_words=1000, n_topics=8, document_length=100, random_state=0)
    by_means = error_on(corpus)

    def by_geometric_means(model, block, posteriors):
        return allot_words(block.counts, model._ratios, geometric_means(posteriors), block.weights)

    monkeypatch.setattr(Admixture, "allot", by_geometric_means)
    assert by_means < 0.985 * error_on(corpus)
