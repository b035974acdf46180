"""Compiled splits against the NumPy ones, and splitting on a sample."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom._data.block import Block
from sklearn_hmom._data.corpus import LocalCorpus
from sklearn_hmom._moments.frontier import LevelByLevel, NodeByNode, open_root
from sklearn_hmom._moments.grow import Limits, grow
from sklearn_hmom._moments.products import Scheme
from sklearn_hmom._moments.split import Splitting
from sklearn_hmom._numeric.compiled import available_builds, using
from sklearn_hmom.datasets import make_single_topic


def corpus_of(X, weights):
    X, middle = sparse.csr_array(X, dtype=float), len(weights) // 3
    halves = Block(X[:middle], weights[:middle]), Block(X[middle:], weights[middle:], middle)
    return LocalCorpus(blocks=halves)


@pytest.mark.parametrize("build", available_builds()[:-1])
@given(
    seed=st.integers(0, 10**6),
    scheme=st.builds(Scheme, st.booleans(), st.booleans()),
    n_passes=st.sampled_from([0, 3]),
    length=st.sampled_from([3, 9, 60]),
    max_rows=st.sampled_from([np.inf, 90]),
)
def test_compiled_splits_equal_the_numpy_ones(build, seed, scheme, n_passes, length, max_rows):
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(25, 0.3), 6)
    X = rng.multinomial(rng.integers(length, size=400), topics[rng.integers(6, size=400)])
    corpus = corpus_of(X, rng.uniform(0.5, 3, 400) * (rng.random(400) < 0.9))
    splitting = Splitting(scheme, n_passes, rng.standard_normal(25), max_rows)
    with using(build):
        compiled = open_root(corpus, splitting)
    with using("numpy"):
        oracle = open_root(corpus, splitting)
    assert (type(compiled), type(oracle)) == (NodeByNode, LevelByLevel)

    for _ in range(2):
        expected = oracle.split()
        for found, value in zip(compiled.split(), expected, strict=True):
            assert_allclose(found, value, rtol=1e-8)
        for node in np.flatnonzero(expected[0]):
            for found, value in zip(compiled.rule(node), oracle.rule(node), strict=True):
                assert_allclose(found, value, atol=1e-5)
        is_open = (expected[0] > 0) & (expected[1] > 50)
        if not is_open.any():
            break
        compiled.descend(is_open)
        oracle.descend(is_open)


@pytest.mark.parametrize("build", available_builds())
def test_a_sample_decides_the_moments_and_every_document_is_counted(build):
    planted = make_single_topic(3000, n_topics=2, n_words=3000, random_state=0)
    corpus = corpus_of(planted.data, np.ones(3000))
    noise = np.random.default_rng(0).standard_normal(3000)
    with using(build):
        sampled, whole = (
            open_root(corpus, Splitting(Scheme(True, True), 0, noise, n)) for n in (50, np.inf)
        )
        assert_allclose(np.sort(sampled.split()[1], axis=0), np.sort(whole.split()[1], axis=0))
        assert np.count_nonzero(sampled.rule(0)[1]) < 0.8 * np.count_nonzero(whole.rule(0)[1])


@pytest.mark.parametrize("build", available_builds())
def test_documents_descend_to_the_leaves_that_they_were_grown_in(build):
    planted = make_single_topic(500, n_topics=6, random_state=0)
    corpus = corpus_of(planted.data, np.ones(500))
    with using(build):
        router = grow(corpus, planted.data.shape[1], Limits(6), Scheme(True, True), 3, 0)
        labels = corpus.per_row(router.labels)
    assert adjusted_rand_score(planted.target, labels) > 0.99
    with using("numpy"):
        assert_array_equal(corpus.per_row(router.labels), labels)
