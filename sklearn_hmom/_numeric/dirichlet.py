"""Variational inference for documents that mix topics.

A table has a row for each word and a column for each topic, and comes from `padded_zeros`. Its
entries are positive, and proportional within a row to the word's probabilities. Posteriors are the
parameters of a Dirichlet distribution for each document.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.special import digamma

from .._utils.typing import Floats, Sparse
from .compiled import kernel
from .sparse import per_entry, with_values

CHUNK_VALUES = 2**19  # entries times topics; small enough to stay in the processor's cache
LEAST_EXPONENT = -200.0  # keeps products clear of subnormal numbers, which are slow


@kernel
def update_posteriors(
    counts: Sparse, table: Floats, prior: Floats, start: Floats, n_plain: int, n_geometric: int
) -> Floats:
    """Improve the posteriors `start`: by their plain means first, then by their geometric ones."""
    table = np.ascontiguousarray(table[:, : len(prior)])
    posteriors = np.array(start, dtype=np.float64)
    for rows in _chunks(counts, len(prior)):
        chunk = counts[rows]
        by_entry = table.take(chunk.indices, axis=0)
        shares = with_values(chunk, np.empty(chunk.nnz))
        for step in range(n_plain + n_geometric):
            theta = posteriors[rows] if step < n_plain else geometric_means(posteriors[rows])
            np.divide(chunk.data, _dots(chunk, theta, by_entry), out=shares.data)
            posteriors[rows] = prior + theta * (shares @ table)
    return posteriors


@kernel
def geometric_means(posteriors: Floats) -> Floats:
    """Return exp E[log θ], scaled to a largest value of 1 per document."""
    logs = digamma(posteriors)
    theta: Floats = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), LEAST_EXPONENT))
    return theta


@kernel
def entry_likelihoods(counts: Sparse, table: Floats, theta: Floats) -> Floats:
    """Return Σ_t theta[document, t] * table[word, t] for every stored entry."""
    table = np.ascontiguousarray(table[:, : theta.shape[1]])
    chunks = ((counts[rows], theta[rows]) for rows in _chunks(counts, theta.shape[1]))
    parts = [_dots(chunk, part, table.take(chunk.indices, axis=0)) for chunk, part in chunks]
    return np.concatenate([np.empty(0), *parts])


@kernel
def allot_words(counts: Sparse, table: Floats, theta: Floats, weights: Floats) -> Floats:
    """Share each count among the topics as theta * table; return (n_words, n_topics) sums."""
    shares = with_values(counts, counts.data / entry_likelihoods(counts, table, theta))
    totals: Floats = table[:, : theta.shape[1]] * (shares.T @ (theta * weights[:, None]))
    return totals


def _dots(counts: Sparse, theta: Floats, by_entry: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->i", per_entry(counts, theta), by_entry)
    return dots


def _chunks(counts: Sparse, n_topics: int) -> Iterator[slice]:
    marks = np.arange(0, counts.nnz, max(CHUNK_VALUES // n_topics, 1))
    bounds = np.unique([0, *counts.indptr.searchsorted(marks), counts.shape[0]])
    return (slice(*ends) for ends in pairwise(bounds))
