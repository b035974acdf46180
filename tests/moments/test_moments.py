"""The implicit moments against an oracle that enumerates word pairs and triples."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_hmom import SIDIWO, sidiwo
from sklearn_hmom._data.block import Block
from sklearn_hmom._moments.decompose import lda_slices, whiten
from sklearn_hmom._moments.products import (
    Scheme,
    first_moment,
    pair_product,
    probe_slices,
    probe_sums,
    totals,
    weigh,
    word_slices,
)

N_WORDS = 4


def enumerate_moment(X, weights, order, balanced):
    """Count every ordered tuple of distinct positions in every document."""
    moment = np.zeros((X.shape[1],) * order)
    for row, weight in zip(X, weights, strict=True):
        tuples = list(permutations(np.repeat(np.arange(len(row)), row), order))
        for words in tuples:
            moment[words] += weight / len(tuples) if balanced else weight
    return moment


def moment_block(X, weights, balanced, has_counts=True):
    return weigh(Block(sparse.csr_array(X, dtype=float), weights), Scheme(balanced, has_counts))


def slices_by_word(block, whitener):
    size = whitener.shape[1]
    units = np.eye(size**2).reshape(-1, size, size)
    entries = word_slices(block, whitener.T, (units + units.swapaxes(1, 2)) / 2)
    return entries.T.reshape(-1, size, size)


def slices_by_probe(block, whitener, probes):
    return probe_slices(probe_sums(block, whitener, probes), whitener, probes)


corpora = st.integers(1, 6).flatmap(
    lambda n: st.tuples(
        arrays(np.int64, (n, N_WORDS), elements=st.integers(0, 3), fill=st.nothing()),
        arrays(float, n, elements=st.sampled_from([0, 0.5, 1, 3])),
    )
)


@given(corpora, st.booleans())
def test_first_two_moments_match_enumeration(corpus, balanced):
    block = moment_block(*corpus, balanced)
    expected = [enumerate_moment(*corpus, order, balanced) for order in (1, 2, 3)]
    m1, self_pairs = first_moment(block)
    assert_allclose(m1, expected[0], atol=1e-12)
    m2 = pair_product(block, np.eye(N_WORDS)) - np.diag(self_pairs)
    assert_allclose(m2, expected[1], atol=1e-12)
    assert_allclose(totals(block), [moment.sum() for moment in expected])


@given(corpora, st.booleans(), st.integers(1, 3), st.integers(0, 99))
def test_whitened_slices_match_enumeration(corpus, balanced, size, seed):
    whitener, probes = np.random.default_rng(seed).standard_normal((2, N_WORDS, size))
    block = moment_block(*corpus, balanced)
    expected = whitener.T @ enumerate_moment(*corpus, 3, balanced) @ whitener
    assert_allclose(slices_by_word(block, whitener), expected, atol=1e-9)
    along_probes = np.einsum("rp,rab->pab", probes, expected)
    assert_allclose(slices_by_probe(block, whitener, probes), along_probes, atol=1e-9)


def test_fractions_get_plain_moments():
    rng = np.random.default_rng(0)
    X, whitener = rng.random((5, N_WORDS)), rng.standard_normal((N_WORDS, 2))
    block = moment_block(X, np.ones(5), balanced=False, has_counts=False)
    assert not first_moment(block)[1].any()
    expected = whitener.T @ np.einsum("na,nb,nc->abc", X, X, X) @ whitener
    assert_allclose(slices_by_word(block, whitener), expected)
    assert_allclose(slices_by_probe(block, whitener, np.eye(N_WORDS)), expected)


@pytest.fixture(scope="module")
def short_documents():
    rng = np.random.default_rng(0)
    topics = np.array([[6, 2, 1, 1, 1], [1, 1, 6, 2, 1], [1, 1, 1, 2, 6]]) / 11
    X = rng.multinomial(rng.integers(1, 8, 900), topics[rng.integers(3, size=900)])
    moments = [enumerate_moment(X, np.ones(len(X)), order, False) for order in (1, 2, 3)]
    return X, [moment / moment.sum() for moment in moments]


@pytest.mark.parametrize("a", [0.1, 1.0, 5.0])
def test_lda_slices_match_the_dense_correction(short_documents, a):
    X, (m1, m2, m3) = short_documents
    beside = np.einsum("ab,c->abc", m2, m1)
    placements = beside + beside.transpose(0, 2, 1) + beside.transpose(2, 1, 0)
    cube = np.einsum("a,b,c->abc", m1, m1, m1)
    corrected = m3 - a / (a + 2) * placements + 2 * a**2 / ((a + 1) * (a + 2)) * cube

    basis, whitener = whiten(*np.linalg.eigh(m2 - a / (a + 1) * np.outer(m1, m1)), 3)
    block = moment_block(X, np.ones(len(X)), balanced=False)
    raw = slices_by_word(block, whitener) / totals(block)[2]
    implicit = lda_slices(raw, m1, basis, m1 @ whitener, a)
    assert_allclose(implicit, whitener.T @ corrected @ whitener, atol=1e-10)


@pytest.mark.parametrize("alpha0", [0.0, 0.2])
@pytest.mark.parametrize("size", [2, 3])
def test_the_paper_setting_is_sidiwo_on_pooled_moments(short_documents, size, alpha0):
    X, moments = short_documents
    components, weights = sidiwo(*moments, size, alpha0=alpha0)
    components = np.maximum(components, 0)
    model = SIDIWO(size, weighting="pooled", refine=False, alpha0=alpha0).fit(X)
    assert_allclose(model.weights_, weights / weights.sum(), atol=1e-5)
    assert_allclose(model.components_, components / components.sum(axis=1)[:, None], atol=1e-3)
