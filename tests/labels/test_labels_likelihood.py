"""The default method against exhaustive search and plain EM."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_hmom import TopicLabelEstimator
from sklearn_hmom._labels.topic_map import (
    Evidence,
    _bound_gains,
    guess_from_ranks,
    improve_map,
    relaxed_label_matrix,
)
from sklearn_hmom.datasets import make_topic_labels


def support(maps, theta, y):
    """Each row's mass on topics of its own label, under each map."""
    return ((np.atleast_2d(maps)[:, None, :] == y[:, None]) * theta).sum(axis=2)


def as_evidence(planted):
    order = np.argsort(planted.target)
    return Evidence(planted.data[order], planted.target[order], np.ones(len(order)), 3)


def satisfiable_formula(n_variables, n_clauses, seed):
    """Documents that some map explains exactly when it satisfies a planted 3-SAT formula.

    Topic i is variable i and topic n_variables + i its negation; label 1 means true.
    """
    rng = np.random.default_rng(seed)
    assignment = rng.random(n_variables) < 0.5
    is_true, topics = np.r_[assignment, ~assignment], np.eye(2 * n_variables)
    clauses = []
    while len(clauses) < n_clauses:
        literals = rng.choice(n_variables, 3, replace=False) + n_variables * rng.integers(2, size=3)
        if is_true[literals].any():
            clauses.append(topics[literals].mean(axis=0))
    pairs = (topics[:n_variables] + topics[n_variables:]) / 2
    return np.r_[pairs, pairs, clauses], np.repeat([0, 1], [n_variables, n_variables + n_clauses])


@pytest.mark.parametrize(("n_documents", "least_exact"), [(30, 90), (60, 95)])
def test_usually_finds_the_exhaustive_optimum(n_documents, least_exact):
    all_maps = np.array(list(product(range(3), repeat=6)))
    n_exact = 0
    for seed in range(100):
        planted = make_topic_labels(n_documents, n_topics=6, concentration=0.3, random_state=seed)
        theta, y = planted.data, planted.target
        found = TopicLabelEstimator().fit(theta, y).topic_labels_
        best = all_maps[support(all_maps, theta, y).prod(axis=1).argmax()]
        n_exact += all(found == best)
    print(f"{n_documents} documents: exact in {n_exact} of 100")
    assert n_exact >= least_exact


@pytest.mark.parametrize(("n_variables", "least_solved"), [(5, 60), (10, 30), (20, 5)])
def test_solves_some_planted_3sat(n_variables, least_solved):
    n_solved = 0
    for seed in range(100):
        theta, y = satisfiable_formula(n_variables, 4 * n_variables, seed)
        is_explained = support(TopicLabelEstimator().fit(theta, y).topic_labels_, theta, y) > 0
        assert is_explained.mean() >= 0.9
        n_solved += is_explained.all()
    print(f"{n_variables} variables: solved {n_solved} of 100")
    assert n_solved >= least_solved


def test_relaxation_reaches_the_optimum_of_plain_em():
    evidence = as_evidence(make_topic_labels(300, concentration=0.5, noise=0.1))
    theta, y = evidence.theta, evidence.labels
    guess = expected = np.full((3, 10), 1 / 3)
    for _ in range(2000):
        causes = theta * expected[y]
        expected = np.eye(3)[y].T @ (causes / causes.sum(axis=1, keepdims=True)) + guess
        expected /= expected.sum(axis=0)
    assert expected.max(axis=0).min() > 0.5
    assert_allclose(relaxed_label_matrix(evidence, guess), expected, atol=0.01)


def test_single_moves_repair_a_map():
    planted = make_topic_labels(500)
    start = planted.topic_labels.copy()
    start[:3] = (start[:3] + 1) % 3
    assert_array_equal(improve_map(as_evidence(planted), start), planted.topic_labels)


@pytest.mark.parametrize("seed", range(5))
def test_no_move_gains_more_than_its_bound(seed):
    planted = make_topic_labels(80, concentration=1, noise=0.3, random_state=seed)
    evidence, start, floor = as_evidence(planted), np.roll(planted.topic_labels, 1), 0.05
    moves = [np.where(np.arange(10) == t, c, start) for t, c in product(range(10), range(3))]
    values = np.log(support([start, *moves], evidence.theta, evidence.labels) + floor).sum(axis=1)
    gains = (values[1:] - values[0]).reshape(10, 3).T
    _, slopes = evidence.log_likelihood(np.eye(3)[start].T + floor)
    assert gains.max() > 0
    assert (gains <= np.maximum(_bound_gains(evidence, start, slopes), 0) + 1e-12).all()


def test_one_contradicting_row_changes_no_label():
    theta, y = np.eye(2)[[0] * 6 + [1] * 5], [0] * 5 + [1] * 6
    model = TopicLabelEstimator().fit(theta, y)
    assert list(model.topic_labels_) == [0, 1]
    assert 0.75 < model.predict_proba([[1, 0]])[0, 0] < 0.9


def test_noise_does_not_hand_topics_to_a_small_class():
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2, 3], [10, 4, 2, 4])
    theta = rng.dirichlet(np.full(20, 0.3), 20_000)
    y = truth[rng.multinomial(1, theta).argmax(axis=1)]
    y[:6000] = rng.integers(4, size=6000)
    assert_array_equal(TopicLabelEstimator().fit(theta, y).topic_labels_, truth)


def test_the_guess_never_outvotes_a_majority():
    # Topic 0 is all of the rare class and little of the common one, which still leads there.
    model = TopicLabelEstimator().fit(
        np.eye(2)[[0, 0, 1]], ["rare", "common", "common"], [1, 2, 99]
    )
    assert model.predict([[1, 0]]) == model.topic_labels_[0] == "common"


def test_unseen_topic_leans_to_the_class_that_ranks_it_highly():
    theta = [[0.9, 0.03, 0.01, 0.06]] * 3 + [[0.03, 0.9, 0.06, 0.01]]
    model = TopicLabelEstimator().fit(theta, list("aaab"))
    assert list(model.topic_labels_) == ["a", "b", None, None]
    assert list(model.predict(np.eye(4))) == list("abba")
    assert_array_equal(model.coverage(np.eye(4)), [1, 1, 0, 0])


def test_guess_is_the_mean_reciprocal_rank_above_last_place():
    theta = np.array([[0.6, 0.3, 0.1, 0], [0.4, 0.4, 0.2, 0], [0, 0.1, 0.9, 0]])
    evidence = Evidence(theta, np.array([0, 0, 1]), np.array([3.0, 1, 5]), 2)
    votes = 1 / np.array([[1, 2, 3], [2, 2, 3], [4, 2, 1]]) - 1 / 4
    means = np.array([(3 * votes[0] + votes[1]) / 4, votes[2]])
    expected = np.c_[means / means.sum(axis=0), [0.3, 0.7]]
    assert_allclose(guess_from_ranks(evidence, np.array([0.3, 0.7])), expected)
