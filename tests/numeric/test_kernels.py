"""Every form of each kernel against plain dense arithmetic."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax

from sklearn_hmom._numeric import judge, sharing
from sklearn_hmom._numeric.compiled import available_builds, using
from sklearn_hmom._numeric.information import repeats, total_information
from sklearn_hmom._numeric.judge import ClusterWords, Judge
from sklearn_hmom._numeric.rows import damped_singles, reweighted, row_minima, taken_rows
from sklearn_hmom._numeric.sparse import (
    add_sparse,
    as_sparse,
    column_sums,
    gram_product,
    gram_products,
    padded_zeros,
    row_products,
    row_sums,
    rows_by_column,
    table_product,
    transposed_sparse,
    without_gaps,
    word_totals,
    word_uses,
)
from sklearn_hmom._numeric.word_table import WordTable

COMPILED = available_builds()[:-1]
every_build = pytest.mark.parametrize("build", available_builds())


@st.composite
def partitions(draw):
    """Documents, some empty, with weights and labels; some clusters are empty too."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_rows, n_words, k = (draw(st.integers(1, most)) for most in (60, 40, 70))
    dense = rng.poisson(rng.choice([0, 0.2, 2], (n_rows, 1)), (n_rows, n_words)) / 2
    dense[0, 0] += 1
    X = sparse.csr_array(dense)
    index = draw(st.sampled_from([np.int32, np.int64]))
    X.indices, X.indptr = X.indices.astype(index), X.indptr.astype(index)
    return X, rng.uniform(0.2, 3, n_rows), rng.integers(k, size=n_rows), k


def dense_totals(X, weights, labels, k):
    return (np.eye(k)[labels].T * weights) @ X.toarray()


def cluster_words(X, weights, labels, k):
    return ClusterWords(X, weights, labels, k, X.sum(axis=1, dtype=float))


@every_build
@given(partitions())
def test_word_totals(build, partition):
    X, weights, labels, k = partition
    with using(build):
        for labeling, n in (labels, k), (labels % 2, 2):
            totals = word_totals(X, labeling, weights, n)
            assert_allclose(totals.toarray(), dense_totals(X, weights, labeling, n))
            assert totals.data.all()
            uses = word_uses(X, labeling, weights, n)
            assert_allclose(uses.toarray(), dense_totals(X.sign(), weights, labeling, n))
        total = add_sparse([X, -3 * X, as_sparse(X.toarray()[::-1].astype(np.float32))])
    assert_array_equal(total.toarray(), X.toarray()[::-1] - 2 * X.toarray())


@every_build
@given(partitions(), st.sampled_from([1, 0.5, 0.7]))
def test_work_on_rows(build, partition, power):
    X, _, labels, k = partition
    X, rng = X * 20, np.random.default_rng(k)
    dense, rows = X.toarray(), labels % X.shape[0]
    weights, table = rng.integers(3, size=X.shape[1]) / 3, rng.random((X.shape[1], 4), np.float32)
    huge = X.indices.astype(np.uint64) + np.uint64(2**55 + 1)
    with using(build):
        assert_allclose(row_sums(X, X.data), dense.sum(axis=1))
        assert row_sums(X, huge).sum() == huge.sum()
        assert_allclose(reweighted(X, weights, power).toarray(), dense**power * weights)
        assert reweighted(X, weights, power).data.all()
        damped, lengths = damped_singles(X, weights, power)
        assert_allclose(lengths, dense**power @ weights)
        assert_allclose(damped.toarray() * np.sqrt(lengths)[:, None], dense**power * weights, 1e-6)
        assert_allclose(row_sums(damped, damped.data), np.sqrt(lengths), rtol=1e-6)
        assert_allclose(column_sums(X, X.data), dense.sum(axis=0))
        assert_array_equal(rows_by_column(X[1:]), (dense[1:] > 0).sum(axis=0))
        assert_array_equal(taken_rows([X[:3], X[3:3], X[3:]], rows).toarray(), dense[rows])
        minima = np.where(dense[:, :, None] > 0, table, np.inf).min(axis=1)
        assert_array_equal(row_minima(X, table), minima)


@every_build
@given(partitions())
def test_threads_change_no_bit(build, partition):
    X, weights, labels, k = partition

    def results():
        words = cluster_words(damped_singles(X, X[:1].sum(axis=0), 0.7)[0], *rest)
        words.move(labels[::-1])
        judged = Judge(words, np.ones(k), np.ones(X.shape[1]), weights)
        matrices = words.counts(), word_totals(X, labels, weights, k), taken_rows([X], labels * 0)
        return *judged.choose(slice(None), weights), *(matrix.toarray() for matrix in matrices)

    rest = weights, labels, k
    with using(build), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "MIN_PART", 1)
        patch.setattr(judge, "PART_PRODUCTS", 100)
        alone = results()
        with sharing.threads(3):
            for found, expected in zip(results(), alone, strict=True):
                assert_array_equal(found, expected)


@every_build
@given(partitions())
def test_table_product(build, partition):
    X, table = partition[0], dense_totals(*partition)
    with using(build):
        assert_allclose(WordTable(sparse.csr_array(table)).product(X), X @ table.T, rtol=1e-14)


@every_build
@given(partitions())
def test_a_leader_is_ahead_by_at_least_its_margin_and_hardly_more(build, partition):
    X, table, k = partition[0] / 3, dense_totals(*partition), partition[3]
    costs = np.random.default_rng(k).random(k)
    with using(build):
        best, margins = WordTable(sparse.csr_array(table)).leaders(X, costs)
    scores, each = X @ table.T - np.outer(X.sum(axis=1), costs), np.arange(len(best))
    top, slack = scores[each, best], 1e-4 * (np.abs(scores).max() + X.sum())
    scores[each, best] = -np.inf
    assert (margins <= top - scores.max(axis=1)).all()
    assert_allclose(margins, top - scores.max(axis=1), atol=slack)
    assert (margins > -slack).all()


@every_build
@given(partitions())
def test_information_predicts_each_use_from_the_others(build, partition):
    uses, priors = partition[0], partition[1] / partition[1].sum()
    with using(build):
        nats, n_documents = total_information(uses, priors)
    assert_allclose(n_documents, uses.sum(axis=0))
    for found, column in zip(nats, uses.toarray().T, strict=True):
        expected, own = 0, np.minimum(column, 1)
        for cluster in np.flatnonzero(column):
            others = column + own.sum() * priors
            others[cluster] -= own[cluster]
            expected += column[cluster] * np.log(others[cluster] / others.sum() / priors[cluster])
        assert found == pytest.approx(expected, abs=1e-9)


@every_build
@given(partitions())
def test_repeats_leave_each_document_out_of_its_cluster(build, partition):
    X, shares, labels, k = partition
    dense, own, rarity = X.toarray(), shares / 2, np.random.default_rng(k).random(X.shape[1])
    others = dense_totals(*partition)[labels] - own[:, None] * dense
    terms = np.stack([dense * np.maximum(dense - 1, 0), dense * others], axis=1)
    with using(build):
        found = repeats(X, labels, shares, own, rarity)
    assert_allclose(found, terms @ np.column_stack([np.ones_like(rarity), rarity]))


@every_build
@given(partitions())
def test_a_table_is_transposed_a_few_columns_at_a_time(build, partition):
    totals = dense_totals(*partition).astype(np.float32)
    table = padded_zeros(*totals.T.shape, np.float32)
    table[:, : len(totals)] = totals.T
    with using(build), pytest.MonkeyPatch.context() as patch:
        patch.setattr("sklearn_hmom._numeric.sparse.MAX_COPIED_CELLS", 1)
        assert_array_equal(transposed_sparse(table, len(totals)).toarray(), totals)


def test_labels_without_gaps_keep_their_order():
    assert without_gaps(np.array([7, 2, 2, 9, 7])).tolist() == [1, 0, 0, 2, 1]


@every_build
def test_a_verdict_does_not_depend_on_the_rows_that_are_judged_with_it(build):
    rng = np.random.default_rng(0)
    shares = rng.choice([0, 0.002, 0.1, 1], (50, 1))  # some rows are longer than a whole batch
    X = sparse.csr_array(1.0 * (rng.random((50, 3000)) < shares))
    ones, labels = np.ones(50), np.arange(50) % 5
    with using(build):
        judged = Judge(cluster_words(X, ones, labels, 5), ones[:5], np.full(3000, 1 / 3000), ones)
        alone = [np.ravel(judged.choose(np.array([row]))[:4]) for row in range(50)]
        assert_allclose(np.transpose(judged.choose(slice(None))[:4]), alone, atol=1e-3)


@every_build
@given(partitions())
def test_gram_products(build, partition):
    X, weights, vectors = *partition[:2], dense_totals(*partition).T
    dense = X.toarray()
    expected = (dense.T * weights) @ dense @ vectors
    with using(build):
        assert_allclose(gram_products(X, weights, vectors), expected)
        assert_allclose(gram_product(X, weights, vectors[:, -1]), expected[:, -1])
        assert_allclose(row_products(X), dense @ dense.T)


@every_build
@pytest.mark.parametrize("is_dense", [True, False])
@given(partitions())
def test_judge_leaves_each_document_out_after_moves(build, is_dense, partition):
    X, weights, labels, k = partition
    rng, dense = np.random.default_rng(k), X.toarray()
    smoothing, background = rng.uniform(1, 9, k), rng.dirichlet(np.full(X.shape[1], 5))
    shares, tempering = np.minimum(weights, 1), rng.uniform(0, 2, len(labels))
    rows = np.flatnonzero(rng.random(len(labels)) < 0.8)
    with using(build), pytest.MonkeyPatch.context() as patch:
        patch.setattr(judge, "DENSE_CELLS", 2**22 * is_dense)
        patch.setattr(judge, "DENSE_CELLS_PER_ENTRY", 0)
        words = cluster_words(X, weights, np.where(shares < 1, labels, labels[::-1]), k)
        words.move(labels)
        verdict = Judge(words, smoothing, background, shares).choose(rows, tempering[rows])
        found = words.counts()

    counts = dense_totals(*partition)
    assert_allclose(found.toarray(), counts, rtol=1e-4)
    overlap = np.zeros((k, k))
    for row, best, top, lead, margin in zip(rows, *verdict[:4], strict=True):
        others = counts + np.outer(smoothing, background)
        others[labels[row]] -= shares[row] * dense[row]
        scores = np.log(others / others.sum(axis=1, keepdims=True) / background) @ dense[row]
        running = counts.any(axis=1)
        ranked = np.sort(scores[running])
        assert running[best]
        assert_allclose([scores[best], top, lead + ranked.mean()], ranked[-1], atol=2e-3)
        assert margin > 1e20 if len(ranked) == 1 else abs(ranked[-1] - ranked[-2] - margin) < 2e-3
        overlap[best, running] += weights[row] * softmax(scores[running] * tempering[row])
    assert_allclose(verdict.overlap, overlap, rtol=1e-3, atol=1e-3)


@pytest.mark.skipif(len(COMPILED) < 2, reason="needs both compiled builds")
@given(partitions())
def test_compiled_builds_agree_to_the_bit(partition):
    X, weights, _, k = partition
    verdicts = []
    for build in COMPILED:
        with using(build):
            judged = Judge(cluster_words(*partition), np.ones(k), np.ones(X.shape[1]), weights)
            verdicts.append(judged.choose(slice(None), weights))
    for first, second in zip(*verdicts, strict=True):
        assert_array_equal(first, second)


@pytest.mark.parametrize("build", COMPILED)
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("part", "place", "value"),
    [("indices", 1, 3), ("indices", 0, -1), ("indptr", 1, 9), ("indptr", 3, 4), ("indptr", 0, -1)],
)
def test_kernels_refuse_broken_matrices(build, index, part, place, value):
    X = sparse.csr_array(np.eye(3))
    X.indices, X.indptr = X.indices.astype(index), X.indptr.astype(index)
    getattr(X, part)[place] = value
    with using(build), pytest.raises(ValueError, match="A kernel was given"):
        table_product(X, padded_zeros(3, 2, float), 2)


@pytest.mark.parametrize("build", COMPILED)
def test_kernels_refuse_labels_and_tables_that_do_not_fit(build):
    X = sparse.csr_array(np.ones((3, 3)))
    with using(build):
        for label in (2, -1, 2**32):
            with pytest.raises(ValueError, match="index"):
                word_totals(X, np.array([0, 1, label]), np.ones(3), 2)
        with pytest.raises(ValueError, match="16 values where it needs 24"):
            table_product(X, padded_zeros(2, 2, float), 2)
