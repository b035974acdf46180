"""Damaged sparse matrices, blurred counts, and columns that training never used."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_hmom import HierarchicalMoMClustering, TopicLabelEstimator
from sklearn_hmom._data.block import Block
from sklearn_hmom._data.validation import read_rows
from sklearn_hmom._data.vocabulary import UsedColumns, Vocabulary
from sklearn_hmom._numeric.compiled import available_builds, using
from sklearn_hmom.datasets import make_single_topic

X = make_single_topic(60, n_topics=2, random_state=0).data
every_build = pytest.mark.parametrize("build", available_builds())


@pytest.mark.parametrize("layout", ["csr", "csc", "bsr"])
@pytest.mark.parametrize(
    ("part", "place", "value"),
    [
        ("indices", 5, 10**6),
        ("indices", 5, -1),
        ("indptr", 0, 1),
        ("indptr", 3, -7),
        ("indptr", 3, 10**6),
        ("indptr", -1, 10**6),
    ],
)
def test_damaged_index_arrays_are_refused(layout, part, place, value):
    fitted, damaged = HierarchicalMoMClustering(2).fit(X), X.asformat(layout).copy()
    getattr(damaged, part)[place] = value
    calls = fitted.predict, fitted.fit, lambda X: TopicLabelEstimator().fit(X, np.arange(60) % 2)
    for call in calls:
        with pytest.raises(ValueError, match=f"damaged sparse matrix: its {part}"):
            call(damaged)


def test_arrays_of_the_wrong_length_and_damaged_coordinates_are_refused():
    short_data, short_ends, outside = X.copy(), X.copy(), X.tocoo(copy=True)
    short_data.data, short_ends.indptr, outside.row[0] = X.data[:-1], X.indptr[:-1], 60
    for damaged in short_data, short_ends, outside:
        with pytest.raises(ValueError, match="damaged sparse matrix"):
            HierarchicalMoMClustering(2).fit(damaged)


@every_build
@given(st.integers(0, 10**6), st.sampled_from([1, 7, 256, 257, 70_000, 2**31 - 1, 2**40]))
def test_rows_are_sorted_summed_and_rid_of_zeros(build, seed, width):
    rng = np.random.default_rng(seed)
    ends = np.cumsum([0, *rng.choice([0, 1, 9, 96, 97, 400], 8)])
    columns = rng.choice(rng.integers(width, size=300), ends[-1])
    raw = sparse.csr_array((rng.integers(3, size=ends[-1]) / 2, columns, ends), (8, width))
    expected = raw[2:7].copy()
    expected.sum_duplicates()
    expected.eliminate_zeros()
    with using(build):
        found = read_rows(raw, slice(2, 7))
    for part in ("data", "indices", "indptr"):
        assert_array_equal(getattr(found, part), getattr(expected, part))
    assert_array_equal(raw.indices, columns)


@every_build
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rounding_noise_is_removed_and_true_fractions_stay(build, dtype, form):
    counts = np.arange(1, 200, dtype=dtype)[None]
    blurred = counts * dtype(0.1) / dtype(0.7) * dtype(7)
    fractions = np.array([[1e-20, 0.5, 1.001, 2.9999, 1e25]], dtype=dtype)
    assert (blurred != counts).any()
    with using(build):
        assert_array_equal(read_rows(form(blurred), slice(0, 1)).toarray(), counts)
        assert_array_equal(read_rows(form(fractions), slice(0, 1)).toarray(), fractions)


@every_build
@pytest.mark.parametrize("spacing", [1, 2**20, 2**40])
def test_unknown_words_are_dropped_at_any_width(build, spacing):
    dense = np.random.default_rng(0).poisson(1, (9, 8)).astype(float)
    narrow = sparse.csr_array(dense)
    columns, width = narrow.indices.astype(np.int64) * spacing, 8 * spacing
    wide = sparse.csr_array((narrow.data, columns, narrow.indptr), (9, width))
    used = UsedColumns.of(wide[:1]) + UsedColumns.of(wide[1:2])
    assert_array_equal(used.words, np.flatnonzero(dense[:2].any(axis=0)) * spacing)
    vocabulary = Vocabulary(np.array([1, 2, 5]) * spacing, width, has_counts=True)
    with using(build):
        encoded = vocabulary.encode(Block(wide, np.ones(9)))
    assert_array_equal(encoded.counts.toarray(), dense[:, [1, 2, 5]])


def test_mostly_blank_rows_warn_in_fitting_and_predicting():
    padded = sparse.hstack([X, sparse.csr_array((60, 1))], format="csr")
    blank = sparse.vstack([padded, sparse.csr_array((61, padded.shape[1]))], format="csr")
    with pytest.warns(UserWarning, match="61 of the 121 rows"):
        HierarchicalMoMClustering(2).fit(blank)
    model = HierarchicalMoMClustering(2).fit(blank, sample_weight=np.arange(121) < 120)
    unknown = np.tile(np.eye(padded.shape[1])[-1], (20, 1))
    for answer in model.predict, model.transform:
        answer(unknown[:19])
        with pytest.warns(UserWarning, match="20 of the 20 rows.*TextVectorizer"):
            answer(unknown)
