"""`sidiwo` on exact moments: the paper's lemma and theorem."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sklearn_hmom import sidiwo


def planted(n_topics, seed=0, n_words=20):
    rng = np.random.default_rng(seed)
    weights = np.sort(rng.dirichlet(np.full(n_topics, 5.0)))[::-1]
    return rng.dirichlet(np.ones(n_words), n_topics), weights


def single_topic_moments(M, w):
    return w @ M, (M.T * w) @ M, np.einsum("k,ka,kb,kc->abc", w, M, M, M)


def lda_moments(M, alpha):
    """Push the Dirichlet's own moments through the topics."""
    total, same = alpha.sum(), np.eye(len(alpha))
    second = alpha[:, None] * (alpha + same) / (total * (total + 1))
    third = second[:, :, None] * (alpha + same[:, None, :] + same[None, :, :]) / (total + 2)
    m3 = np.einsum("ijk,ia,jb,kc->abc", third, M, M, M, optimize=True)
    return alpha / total @ M, M.T @ second @ M, m3


@given(st.integers(1, 10), st.integers(0, 10**6))
def test_exact_moments_give_back_the_model(n_topics, seed):
    M, w = planted(n_topics, seed)
    components, weights = sidiwo(*single_topic_moments(M, w), n_topics)
    assert_allclose(components, M, atol=1e-8)
    assert_allclose(weights, w, atol=1e-8)


@given(st.integers(1, 8), st.sampled_from([0.01, 1.0, 20.0]), st.integers(0, 10**6))
def test_exact_lda_moments_give_back_topics_and_dirichlet_weights(n_topics, alpha0, seed):
    M, w = planted(n_topics, seed)
    components, weights = sidiwo(*lda_moments(M, alpha0 * w), n_topics, alpha0=alpha0)
    assert_allclose(components, M, atol=1e-8)
    assert_allclose(weights, w, atol=1e-8)


def test_components_need_not_be_distributions():
    M, w = np.random.default_rng(0).standard_normal((3, 6)), np.array([0.5, 0.3, 0.2])
    assert_allclose(sidiwo(*single_topic_moments(M, w), 3)[0], M, atol=1e-8)


@pytest.mark.parametrize("size", [2, 4])
def test_pseudo_centres_lie_in_the_best_fit_subspace_of_the_weighted_topics(size):
    M, w = planted(8)
    components, _ = sidiwo(*single_topic_moments(M, w), size)

    def distance_from_best_fit(rows):
        subspace = np.linalg.svd(rows)[2][:size]
        return np.abs(components - components @ subspace.T @ subspace).max()

    assert distance_from_best_fit(M * np.sqrt(w)[:, None]) < 1e-12
    assert distance_from_best_fit(M) > 1e-3
    assert np.abs(components[:, None] - M).max(axis=2).min() > 1e-3


def test_orthogonal_topics_give_the_top_ones_by_weight_times_squared_norm():
    owner = np.repeat([0, 1, 2], [10, 2, 1])
    M = (owner == np.arange(3)[:, None]) / np.bincount(owner)[:, None]
    components, weights = sidiwo(*single_topic_moments(M, np.array([0.5, 0.3, 0.2])), 2)
    assert_allclose(components, M[1:], atol=1e-12)
    assert_allclose(weights, [0.3, 0.2])


def nudged(moment, *where):
    moment = moment.copy()
    moment[where] += 0.01
    return moment


M1, M2, M3 = single_topic_moments(*planted(3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((M2, M2, M3, 2), "M1 has shape"),
        ((M1, M2[:5], M3, 2), "M2 has shape"),
        ((M1, M2, M2, 2), "M3 has shape"),
        ((M1, nudged(M2, 0, 1), M3, 2), "M2 is not symmetric"),
        ((M1, M2, nudged(M3, 0, 0, 1), 2), "M3 is not symmetric"),
        ((M1, M2, nudged(M3, 1, 0, 0), 2), "M3 is not symmetric"),
        ((M1, M2 * np.nan, M3, 2), "M2 contains NaN"),
        ((M1, M2, M3, 4), "too low a rank: 3 positive"),
        ((M1, -M2 - np.eye(20), M3, 1), "too low a rank: 0 positive"),
        ((0 * M1, M2, M3, 2), "raw, not centred"),
        ((M1, M2, M3, 0), "n_components=0"),
    ],
)
def test_bad_moments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        sidiwo(*arguments)


@pytest.mark.parametrize("alpha0", [-1, np.nan, np.inf, "1"])
def test_bad_alpha0_is_named(alpha0):
    with pytest.raises(ValueError, match=r"alpha0=.*finite number >= 0"):
        sidiwo(M1, M2, M3, 2, alpha0=alpha0)
