"""The choice of the number of clusters. Planted numbers are in test_recovery.py."""

import numpy as np
import pytest
from refining import prose
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import HierarchicalMoMClustering as Tree
from sklearn_hmom import TextVectorizer
from sklearn_hmom._fit import auto, ladder, search
from sklearn_hmom._refine.reassign import reassign
from sklearn_hmom.datasets import make_single_topic, make_tickets


def test_the_scores_peak_at_the_number_chosen_and_include_its_neighbors():
    X = make_single_topic(600, n_topics=7, document_length=20, random_state=0).data
    scores = Tree("auto").fit(X).auto_scores_
    assert max(scores, key=scores.get) == 7
    assert {1, 6, 8} <= scores.keys()
    assert list(scores) == sorted(scores)
    assert Tree(7).fit(X).auto_scores_ == {}


def test_the_search_starts_again_higher_if_there_are_many_topics(monkeypatch):
    monkeypatch.setattr(auto, "FIRST_START", 96)
    n_topics, rng = 140, np.random.default_rng(0)
    topics = np.arange(n_topics * 24) % n_topics
    X = np.repeat(np.eye(n_topics)[topics], 8, axis=1) * rng.poisson(2, (len(topics), 8 * n_topics))
    model = Tree("auto").fit(X)
    assert model.n_clusters_ == n_topics > auto.FIRST_START
    assert adjusted_rand_score(topics, model.labels_) > 0.99


def test_text_gets_its_themes_and_not_every_phrase_that_recurs(monkeypatch):
    tickets = make_tickets(1500)
    X = TextVectorizer().fit_transform(tickets.data)
    assert Tree("auto").fit(X).n_clusters_ == pytest.approx(len(tickets.target_names), abs=1)
    monkeypatch.setattr(ladder, "TEXT_MISFIT", 1e9)  # the plain gain, as if this were not text
    assert Tree("auto").fit(X).n_clusters_ > 20


def test_forty_long_documents_are_enough():
    corpus = make_single_topic(40, n_words=500, n_topics=3, document_length=200, random_state=0)
    assert adjusted_rand_score(corpus.target, Tree("auto").fit_predict(corpus.data)) == 1


def test_choosing_and_guidance_each_search_more_thoroughly(monkeypatch):
    corpus, calls = make_single_topic(2000, n_words=200, n_topics=30, random_state=0), []

    def recorded(*args, **options):
        calls.append(options["n_passes"])
        return reassign(*args, **options)

    def passes(n_clusters, y=None):
        calls.clear()
        Tree(n_clusters, guided=y is not None).fit(corpus.data, y)
        return calls.copy()

    monkeypatch.setattr(search, "reassign", recorded)
    plain = passes(8)
    assert passes("auto")[0] > plain[0]
    assert len(passes(8, np.where(np.arange(2000) < 3, 0, -1))) > len(plain)


def test_a_gain_within_its_standard_error_is_no_reason_to_split(monkeypatch):
    def n_split():
        corpora = (prose(40, n_topics=1, seed=seed)[0][:, :600] for seed in range(8))
        return sum(Tree("auto").fit(X).n_clusters_ > 1 for X in corpora)

    assert n_split() <= 1
    monkeypatch.setattr(ladder, "MIN_ERRORS", 0)
    assert n_split() >= 4


def test_a_gain_that_shuffled_words_share_is_no_reason_to_split(monkeypatch):
    frequencies = 1 / np.arange(1, 3001)
    X = np.random.default_rng(0).multinomial(10, frequencies / frequencies.sum(), 3000)
    assert Tree("auto").fit(X).n_clusters_ == 1
    monkeypatch.setattr(ladder, "ENOUGH_TO_SHUFFLE", np.inf)
    assert Tree("auto").fit(X).n_clusters_ > 1


def articles(seed):
    """Thirty texts on three topics, most of whose words are too rare to be in three of them."""
    rng, frequencies = np.random.default_rng(seed), 1 / np.arange(20, 20_020)
    topics = frequencies * rng.gamma(0.7, size=(3, len(frequencies)))
    return rng.multinomial(150, (topics / topics.sum(axis=1, keepdims=True))[np.arange(30) % 3])


def test_thirty_articles_get_clusters():
    assert all(2 <= Tree("auto").fit(articles(seed)).n_clusters_ <= 6 for seed in range(4))
