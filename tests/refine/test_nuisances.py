"""Copies, footers and strays take no leaf. Each test also fits without its step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from refining import centers_of, prose, tree, without
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom._data.block import Block
from sklearn_hmom._refine.nuisances import boilerplate_weights, discounted_weights

X, TARGET = prose(length=40)


def agreement(data, *ignored, **settings):
    with without(*ignored):
        return adjusted_rand_score(TARGET, tree(4, **settings).fit_predict(data)[: len(X)])


def with_footer(share=0.3):
    has_footer = np.random.default_rng(0).random(len(X)) < share
    return np.hstack([X, np.outer(has_footer, np.ones(40, dtype=int))]), has_footer


def with_near_copies(n_copies=150):
    edits = np.eye(X.shape[1], dtype=int)[np.random.default_rng(0).permutation(600)[:n_copies]]
    return np.vstack([X, X[0] + edits])


def test_a_footer_counts_as_one_word_and_a_word_inside_it_keeps_its_other_uses():
    data, has_footer = with_footer()
    others = data[~has_footer, 5].astype(bool).sum()
    data[has_footer, 5] += 1
    data[:, 6] = np.arange(len(data)) % 3 == 0
    weights = boilerplate_weights(sparse.csr_array(data, dtype=float))
    assert_allclose(weights[-40:], 1 / 40, rtol=0.25)
    assert weights[5] == pytest.approx(others / (others + has_footer.sum()), abs=0.03)
    assert weights[6] == 1


def test_a_footer_of_few_words_of_its_own_is_found_despite_their_other_uses():
    rng = np.random.default_rng(0)
    has_footer = rng.random((len(X), 1)) < 0.2
    data = np.hstack([X, has_footer | (rng.random((len(X), 5)) < 0.02)])
    for _ in range(5):
        weights = boilerplate_weights(sparse.csr_array(rng.permutation(data), dtype=float))
        assert weights[-5:].max() < 0.4


def test_a_run_in_documents_that_share_their_other_words_too_is_a_topic():
    data, has_footer = with_footer()
    apart = np.hstack([X * has_footer[:, None], X * ~has_footer[:, None], data[:, -40:]])
    assert boilerplate_weights(sparse.csr_array(apart, dtype=float))[-40:].min() == 1


def test_a_short_phrase_is_no_footer():
    data = with_footer()[0][:, :-37]
    assert boilerplate_weights(sparse.csr_array(data, dtype=float))[-3:].min() == 1


def test_a_footer_takes_no_leaf():
    data = with_footer()[0]
    assert agreement(data, "boilerplate") < 0.7 < 0.9 < agreement(data)


def test_copies_count_once_near_copies_by_their_logarithm_and_short_answers_in_full():
    counts = sparse.csr_array(np.vstack([with_near_copies(19), np.eye(X.shape[1])[:1]]))
    weights = np.ones(counts.shape[0])
    weights[[1, -1]] = 30
    found = discounted_weights(Block(counts, weights), np.random.default_rng(0))
    assert found[0] + found[len(X) : -1].sum() == pytest.approx(1 + np.log(20), abs=1)
    assert found[1] == 1
    assert_allclose(found[2 : len(X)], 1)
    assert found[-1] == 30


@pytest.mark.parametrize("data", [with_near_copies(), np.vstack([X, X[[0] * 150]])])
def test_copies_take_no_leaf_and_still_count_in_the_weights(data):
    assert agreement(data, "copies", "boilerplate") < 0.8 < 0.9 < agreement(data)
    model = tree(4).fit(data)
    assert_allclose(model.weights_, np.bincount(model.labels_) / len(data), atol=0.01)


def test_a_few_junk_documents_take_no_leaf():
    junk = np.random.default_rng(0).poisson(1, (5, 100))
    data = sparse.block_diag([X, sparse.coo_array(junk)], format="csr")
    assert agreement(data, stray_documents=0) < 0.8 < 0.9 < agreement(data)


def test_a_huge_document_adds_no_more_than_twice_the_median_mass():
    data = np.vstack([X, 400 * X[0, ::-1]])

    def mass_added(**settings):
        model = tree(4, count_power=1, **settings).set_params(word_weights=None)
        after, before = (centers_of(model.fit(rows)).statistics.masses for rows in (data, X))
        return (after.sum() - before.sum()) / np.sqrt(X[0].sum())

    assert mass_added() == pytest.approx(2, rel=0.01)
    assert mass_added(max_length=np.inf) == pytest.approx(20, rel=0.01)
