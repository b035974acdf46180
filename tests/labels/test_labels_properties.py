"""What must not change the answer."""

import numpy as np
import scipy.sparse as sp
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_hmom import TopicLabelEstimator
from sklearn_hmom.datasets import make_topic_labels


@st.composite
def problems(draw):
    """A fitted model that predicts several classes, its data, and a generator."""
    rng = np.random.default_rng(seed := draw(st.integers(0, 2**31)))
    method = draw(st.sampled_from(["mle", "moments", "counts", "threshold"]))
    planted = make_topic_labels(
        2000 if method == "threshold" else draw(st.integers(40, 150)),
        n_topics=draw(st.integers(4, 8)),
        n_null_topics=draw(st.integers(0, 1)),
        concentration=draw(st.floats(0.02, 0.3)),
        noise=draw(st.floats(0, 0.2)),
        random_state=seed,
    )
    theta = np.where(planted.data < 1e-3, 0, planted.data)
    model = TopicLabelEstimator(method, margin=0.25, unlabeled=-1, null_label=planted.null_label)
    assume(len(set(model.fit(theta, planted.target).predict(theta))) > 1)
    return model, theta, planted.target, rng


def refit(model, *data):
    return TopicLabelEstimator(**model.get_params()).fit(*data)


def assert_same(found, expected, topics=slice(None)):
    assert_array_equal(found.topic_labels_, expected.topic_labels_[topics])
    assert_allclose(found.label_matrix_, expected.label_matrix_[:, topics], atol=1e-8)
    assert_allclose(found.topic_counts_, expected.topic_counts_[topics])


@given(problems())
def test_order_of_rows_and_topics(problem):
    model, theta, y, rng = problem
    rows, topics = map(rng.permutation, theta.shape)
    assert_same(refit(model, theta[rows][:, topics], y[rows]), model, topics)


@given(problems())
def test_weights_are_repeats(problem):
    model, theta, y, rng = problem
    weights = rng.integers(4, size=len(y))
    repeated = refit(model, theta.repeat(weights, axis=0), y.repeat(weights))
    assert_same(refit(model, theta, y, weights), repeated)


@given(problems())
def test_sparse_storage_and_scale_of_rows(problem):
    model, theta, y, rng = problem
    scaled = sp.csr_array(theta * rng.lognormal(0, 5, (len(y), 1)))
    assert_same(refit(model, scaled, y), model)


@given(problems())
def test_unlabeled_and_weightless_rows(problem):
    model, theta, y, rng = problem
    more_theta = np.r_[rng.random((20, theta.shape[1])), theta]
    more_y, weights = np.r_[[-1, 99] * 10, y], np.r_[[1, 0] * 10, np.ones(len(y))]
    assert_same(refit(model, more_theta, more_y, weights), model)


@given(problems())
def test_probabilities_sum_to_one_in_any_batch(problem):
    model, theta, _, rng = problem
    probabilities = model.predict_proba(theta)
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    row = [rng.integers(len(theta))]
    assert_allclose(model.predict_proba(theta[row]), probabilities[row])


def test_order_of_rows_in_classes_large_enough_to_be_sampled():
    planted = make_topic_labels(6000, n_topics=40, noise=0.3, concentration=0.3)
    theta, y, rng = planted.data, planted.target, np.random.default_rng(0)
    theta[::3] = np.eye(40)[planted.topic_feedback[::3]]
    rows, weights = rng.permutation(6000), rng.random(6000)
    model = TopicLabelEstimator().fit(theta, y, weights)
    assert_same(refit(model, theta[rows], y[rows], weights[rows]), model)
    assert_same(refit(model, sp.csr_array(theta[rows]), y[rows], weights[rows]), model)
