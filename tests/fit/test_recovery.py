"""Planted models are recovered, and real text is clustered."""

import numpy as np
import pytest
from models import PAPER, assert_sound, each_model
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import BisectingKMeans
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.model_selection import GridSearchCV

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering
from sklearn_hmom.datasets import load_scipy_docs, make_lda, make_nested_topics, make_single_topic


def matched(model, corpus):
    """Return the order of the model's topics that matches the planted ones, and both errors."""
    distances = cdist(corpus.components, model.components_, "cityblock")
    planted, order = linear_sum_assignment(distances)
    weight_error = np.abs(model.weights_[order] - corpus.weights).max()
    return order, distances[planted, order].mean(), weight_error


@each_model("tree", "flat", "paper-flat")
def test_error_shrinks_as_documents_grow_even_when_topics_overlap(make):
    errors = []
    for n_documents in (1000, 64_000):
        corpus = make_single_topic(
            n_documents,
            n_words=50,
            n_topics=4,
            document_length=10,
            topic_concentration=1,
            random_state=1,
        )
        errors.append(matched(make(4).fit(corpus.data), corpus)[1:])
    assert errors[1][0] < min(errors[0][0] / 5, 0.02)
    assert errors[1][1] < 0.006


@pytest.mark.parametrize(("settings", "floor"), [({"max_depth": 3, **PAPER}, 0.98), ({}, 0.98)])
def test_the_papers_experiment(settings, floor):
    scores = []
    for seed in range(10):
        corpus = make_nested_topics(random_state=seed)
        model = HierarchicalMoMClustering(8, **settings).fit(corpus.data)
        scores.append(adjusted_rand_score(corpus.target, model.labels_))
        assert adjusted_rand_score(corpus.target < 4, model.cut(2).labels_) == 1
    assert np.mean(scores) > floor


@pytest.mark.parametrize("n_topics", [12, 40])
def test_many_components_are_found_through_probes(n_topics):
    corpus = make_single_topic(100 * n_topics, n_words=400, n_topics=n_topics, random_state=0)
    model = SIDIWO(n_topics, refine=False).fit(corpus.data)
    assert adjusted_rand_score(corpus.target, model.labels_) > 0.99
    assert matched(model, corpus)[1] < 0.25


def test_a_small_topic_survives_beside_a_large_sibling_in_a_sparse_vocabulary():
    rng = np.random.default_rng(0)
    topics = [1 / (np.arange(5000) + 30)]
    for _ in range(2):
        topics = [topic * rng.lognormal(0, 0.55, 5000) for topic in topics for _ in range(2)]
    target = np.repeat(np.arange(4), [2000, 250, 1000, 200])
    X = rng.multinomial(60, (topics / np.sum(topics, axis=1)[:, None])[target])
    labels = HierarchicalMoMClustering(4).fit_predict(sparse.csr_array(X))
    assert adjusted_rand_score(target, labels) > 0.95


@pytest.mark.parametrize("n_topics", [4, 10])
def test_lda_recovers_topics_and_proportions(n_topics):
    corpus = make_lda(3000, n_topics=n_topics, document_length=80, random_state=0)
    moments = SIDIWO(n_topics, alpha0=1.0, refine=False).fit(corpus.data)
    model = SIDIWO(n_topics, alpha0=1.0).fit(corpus.data)
    assert_sound(model, corpus.data)
    order, error, weight_error = matched(model, corpus)
    assert error < matched(moments, corpus)[1] < 0.12
    assert error < matched(SIDIWO(n_topics).fit(corpus.data), corpus)[1] / 3
    assert weight_error < 0.02
    assert np.abs(model.transform(corpus.data)[:, order] - corpus.theta).mean() < 0.03


@pytest.mark.parametrize("n_topics", [1, 2, 5, 12])
def test_auto_finds_the_planted_number(n_topics):
    X = make_single_topic(1500, n_topics=n_topics, topic_concentration=1, random_state=0).data
    assert HierarchicalMoMClustering("auto").fit(X).n_clusters_ == n_topics


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "parameter", "generate"),
    [
        (HierarchicalMoMClustering(), "n_clusters", make_single_topic),
        (SIDIWO(), "n_components", make_single_topic),
        (SIDIWO(alpha0=1.0), "n_components", make_lda),
    ],
)
def test_grid_search_finds_the_planted_number(model, parameter, generate):
    X = generate(900, n_topics=4, topic_concentration=0.5, random_state=0).data
    search = GridSearchCV(model, {parameter: [12, 2, 4, 1]}, cv=2, error_score="raise").fit(X)
    assert search.best_params_ == {parameter: 4}


def test_score_is_the_gain_over_one_topic():
    corpus = make_single_topic(300, n_words=30, topic_concentration=1, random_state=0)
    X = corpus.data.toarray()
    model, single = (HierarchicalMoMClustering(k).fit(X) for k in (5, 1))
    mixture = np.log(np.exp(X @ np.log(model.components_.T)) @ model.weights_)
    expected = mixture - X @ np.log(single.components_[0])
    np.testing.assert_allclose(model.score_samples(X), expected, atol=1e-9)
    assert model.score(X) == pytest.approx(expected.mean())
    assert single.score(X) == pytest.approx(0, abs=1e-9)


def test_defaults_beat_the_paper_and_bisecting_kmeans_on_real_text():
    docs = load_scipy_docs()
    X = CountVectorizer(stop_words="english", min_df=2, max_df=0.5).fit_transform(docs.data)
    tfidf = TfidfTransformer().fit_transform(X)

    def quality(model, data):
        found = (model.set_params(random_state=seed).fit_predict(data) for seed in range(4))
        return np.mean([normalized_mutual_info_score(docs.target, labels) for labels in found])

    rival = max(
        quality(HierarchicalMoMClustering(8, **PAPER), X),
        quality(BisectingKMeans(8), tfidf),
    )
    assert quality(HierarchicalMoMClustering(8), X) > rival
    assert quality(HierarchicalMoMClustering(8), tfidf) > rival
    assert quality(SIDIWO(8), X) > rival
