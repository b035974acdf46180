"""Every form of the LDA kernels against plain dense arithmetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import digamma, softmax

from sklearn_hmom._numeric.compiled import available_builds, using
from sklearn_hmom._numeric.dirichlet import (
    allot_words,
    entry_likelihoods,
    geometric_means,
    update_posteriors,
)
from sklearn_hmom._numeric.sparse import padded_zeros

COMPILED = available_builds()[:-1]
every_build = pytest.mark.parametrize("build", available_builds())


def problem(seed, n_rows, n_words, k):
    """Documents, some empty, with a table and posteriors."""
    rng = np.random.default_rng(seed)
    dense = rng.poisson(rng.choice([0, 0.2, 2], (n_rows, 1)), (n_rows, n_words)) / 2
    table = padded_zeros(n_words, k, np.float64)
    table[:, :k] = rng.lognormal(0, 2, (n_words, k))
    return sparse.csr_array(dense), table, rng.lognormal(0, 1, (n_rows, k))


problems = st.builds(problem, st.integers(0, 10**6), *(st.integers(1, n) for n in (20, 30, 45)))


def allotted(X, table, logs):
    """Return each document's count of each word from each topic."""
    shares = softmax(logs[:, None] + np.log(table[:, : logs.shape[1]]), axis=2)
    return X.toarray()[:, :, None] * shares


@every_build
@given(problems)
def test_posteriors_follow_the_variational_update(build, case):
    X, table, start = case
    prior, expected, kept = start[0] / 5, start, start.copy()
    for logarithm in np.log, np.log, digamma, digamma, digamma:
        expected = prior + allotted(X, table, logarithm(expected)).sum(axis=1)
    with using(build):
        assert_allclose(update_posteriors(X, table, prior, start, 2, 3), expected, rtol=1e-10)
    assert_array_equal(start, kept)


@every_build
@given(problems)
def test_likelihoods_and_allotted_words(build, case):
    X, table, theta = case
    weights = theta[:, 0] * 3
    expected = np.tensordot(weights, allotted(X, table, np.log(theta)), 1)
    with using(build):
        assert_allclose(allot_words(X, table, theta, weights), expected, rtol=1e-12)
        found = entry_likelihoods(X, table, theta)
    assert_allclose(found, (theta @ table[:, : theta.shape[1]].T)[X.nonzero()], rtol=1e-12)


@every_build
def test_geometric_means_at_every_magnitude(build):
    values = np.r_[np.geomspace(1e-200, 1e60, 500), np.geomspace(1e-3, 1e3, 500)]
    pairs = np.column_stack([np.r_[values, values], np.r_[values, values * 3]])
    gaps = np.maximum(np.subtract(*digamma(pairs).T), -200)
    with using(build):
        found = geometric_means(pairs)
    assert_allclose(found[:, 0], np.exp(gaps), rtol=1e-11)
    assert_array_equal(found[:, 1], 1)


@pytest.mark.parametrize("build", COMPILED)
def test_arrays_of_the_wrong_shape_are_refused(build):
    X, table, theta = problem(0, 6, 9, 3)
    calls = [
        lambda: update_posteriors(X, table[:-1], theta[0], theta, 1, 1),
        lambda: update_posteriors(X, table, theta[0], theta[:-1], 1, 1),
        lambda: entry_likelihoods(X, table[:, :3], theta),
        lambda: entry_likelihoods(X, table, np.ones((6, 9))),
        lambda: allot_words(X, table, theta, np.ones(5)),
    ]
    for call in calls:
        with using(build), pytest.raises(ValueError, match=r"kernel was given|padded_zeros"):
            call()
