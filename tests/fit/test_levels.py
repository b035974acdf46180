"""Themes and their categories."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from refining import fitted, prose
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import TextVectorizer, TopicTree
from sklearn_hmom._fit import auto
from sklearn_hmom._fit.coarse import categories_of, mean_size
from sklearn_hmom.datasets import make_single_topic, make_survey, make_tickets


def nested(themes_per_subject, own_share=0.25):
    """Return bursty texts, their themes and their subjects. Most words tell only the subject."""
    rng, n_words = np.random.default_rng(0), 1500
    subjects = np.repeat(np.arange(len(themes_per_subject)), themes_per_subject)
    shared = rng.dirichlet(np.full(n_words, 0.03), len(themes_per_subject))
    own = rng.dirichlet(np.full(n_words, 0.01), len(subjects))
    topics = (1 - own_share) * shared[subjects] + own_share * own
    themes = np.arange(60 * len(subjects)) % len(subjects)
    X = [rng.multinomial(40, rng.dirichlet(40 * topics[theme] + 1e-3)) for theme in themes]
    return np.array(X), themes, subjects[themes]


@pytest.mark.parametrize("n_clusters", [None, 20])
def test_themes_are_the_finer_level_and_categories_the_coarser(n_clusters):
    X, themes, subjects = nested([5] * 4, own_share=0.4)
    fit = fitted(X, n_clusters, two_levels=True)
    assert adjusted_rand_score(themes, fit.labels) > 0.75
    assert adjusted_rand_score(subjects, fit.categories[fit.labels]) > 0.9


def test_one_level_is_the_coarser():
    X, _, subjects = nested([5] * 4)
    fit = fitted(X, None)
    assert fit.categories is None
    assert adjusted_rand_score(subjects, fit.labels) > 0.99


@pytest.mark.parametrize("n_subjects", [3, 8])
def test_the_number_of_categories_follows_the_subjects(n_subjects):
    X, _, _ = nested([24 // n_subjects] * n_subjects)
    assert fitted(X, 24, two_levels=True).categories.max() + 1 == pytest.approx(n_subjects, abs=1)


def test_a_subject_that_dominates_is_one_category_and_small_ones_get_their_own():
    X, _, subjects = nested([9, 1, 1, 1])
    fit = fitted(X, 12, two_levels=True)
    assert adjusted_rand_score(subjects, fit.categories[fit.labels]) > 0.95


@pytest.mark.parametrize("n_topics", [1, 2, 3, 7])
def test_few_planted_themes_are_found_exactly(n_topics):
    X = make_single_topic(600, n_topics=n_topics, document_length=20, random_state=0).data
    fit = fitted(X, None, two_levels=True)
    assert fit.model.n_clusters == n_topics
    assert len(set(fit.categories)) == fit.categories.max() + 1 >= min(n_topics, 3)
    assert fitted(prose(n_topics=n_topics)[0], None, two_levels=True).model.n_clusters == n_topics


def test_few_words_give_no_finer_level(monkeypatch):
    X = TextVectorizer().fit_transform(make_tickets(1500).data)
    assert fitted(X, None, two_levels=True).model.n_clusters == pytest.approx(10, abs=1)
    monkeypatch.setattr(auto, "FEW_WORDS", 1)
    assert fitted(X, None, two_levels=True).model.n_clusters > 15


def test_a_slight_change_of_a_flat_score_hardly_moves_the_mean_size():
    assert mean_size({8: 1.01, 16: 1, 32: 1}) == pytest.approx(16, abs=0.5)
    assert mean_size({8: 1, 16: 1, 32: 1.01}) == pytest.approx(16, abs=0.6)
    assert mean_size({8: 0.5, 16: 0.5, 32: 1}) == pytest.approx(32, abs=2.5)


def test_a_category_that_wins_no_leaf_gets_the_closest_one():
    votes = np.array([[9.0, 0, 1], [5, 1, 4], [1, 9, 0], [8, 1, 1]])
    assert_array_equal(categories_of(votes), [0, 2, 1, 0])
    assert_array_equal(categories_of(votes[[0, 2]]), [0, 1])


def test_sizes_that_tie_give_the_fewest_themes(monkeypatch):
    texts = make_survey().data  # twelve subjects, each in a few phrasings
    assert 12 <= TopicTree().fit(texts).n_clusters_ - 1 <= 14
    monkeypatch.setattr(auto, "TIE", 0)
    assert TopicTree().fit(texts).n_clusters_ - 1 > 14
