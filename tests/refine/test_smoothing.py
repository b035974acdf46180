"""Independent draws get the plain likelihood, and bursty ones heavy smoothing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from refining import centers_of, prose, sample_of, tree
from scipy import sparse

from sklearn_hmom._model.statistics import Statistics
from sklearn_hmom._refine.weights import choose_odds, measure_misfit
from sklearn_hmom.datasets import make_single_topic

PLANTED = make_single_topic(1000, n_words=600, n_topics=4, topic_concentration=1, random_state=0)


def test_misfit_tells_independent_draws_from_bursts_and_from_titles():
    X, target = prose()
    assert measure_misfit(sample_of(PLANTED.data).whole, PLANTED.target) < 0.15
    assert measure_misfit(sample_of(X).whole, target) == 1
    assert measure_misfit(sample_of(PLANTED.data.sign()).whole, PLANTED.target) == 1


@pytest.mark.parametrize(("misfit", "odds"), [(0, 0.04), (0.5, 0.2), (1, 1)])
def test_odds_follow_the_formula(misfit, odds):
    usage = Statistics(sparse.csr_array([[97.0, 1, 0], [1, 99, 2]]), np.array([97.0, 99]))
    assert choose_odds(usage, misfit, (4, 100), 9) == pytest.approx(odds)
    assert choose_odds(usage, misfit, (4, 100), 0.03) == 0.03


def test_a_fit_smooths_text_heavily_and_planted_topics_lightly():
    planted, text = (centers_of(tree(4).fit(X)) for X in (PLANTED.data, prose()[0]))
    assert planted.odds < 0.1 < 1 < text.odds
    assert_allclose(planted.emphasis.weights, 1, atol=0.25)
    assert planted.emphasis.power > 0.95
