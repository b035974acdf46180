"""Score documents against clusters, each with itself left out of its own, in single precision.

A cluster's word distribution is (counts + smoothing * background) / (mass + smoothing), and a
score is the log-likelihood ratio to the background.
"""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from .._utils.typing import Floats, Ints, Sparse
from .compiled import kernel
from .sharing import in_parts, share_work
from .sparse import (
    divide,
    padded_zeros,
    per_entry,
    row_sums,
    sum_by_label,
    total_by_label,
    transposed_sparse,
    with_values,
)

DENSE_CELLS = 2**22  # a table up to this size is dense, as is one of a few cells per entry
DENSE_CELLS_PER_ENTRY = 8
PART_PRODUCTS = 2**21  # entries times clusters that are worth a thread
OWN_PRODUCTS = 24  # what leaving an entry out of its own cluster costs, in that unit
PART_SCORES = 2**22  # rows times clusters that are held at once
RESIDUE = 1e-4  # what is left of a count, as a share of the amount taken from it, is rounding


class ClusterWords:
    """The weighted word counts of each cluster, kept up to date as documents move.

    `by_word` has a row per word. It is dense and padded where that is small, and else CSR.
    The documents' indices must be sorted, since threads divide each row between them. `lengths`
    are their sums.
    """

    def __init__(
        self, documents: Sparse, weights: Floats, labels: Ints, n_clusters: int, lengths: Floats
    ) -> None:
        self.documents = with_values(documents, documents.data.astype(np.float32, copy=False))
        self.lengths, self.row_masses = lengths, weights * lengths
        self.weights, self.labels, self.n_clusters = weights, labels.astype(np.intc), n_clusters
        self.masses = total_by_label(labels, self.row_masses, n_clusters)
        n_words = documents.shape[1]
        self.by_word: Any
        if n_clusters * n_words <= max(DENSE_CELLS, DENSE_CELLS_PER_ENTRY * documents.nnz):
            self.by_word = padded_zeros(n_words, n_clusters, np.float32)
            self.spare = padded_zeros(n_words, n_clusters, np.float32)  # for the current `Judge`
            self._update(None, documents.nnz)
        else:
            self.by_word = self._recount()

    def move(self, labels: Ints) -> None:
        """Give the documents these labels. A dense table pays only for those that change."""
        old, self.labels = self.labels, labels.astype(np.intc)
        self.masses = total_by_label(labels, self.row_masses, self.n_clusters)
        if sparse.issparse(self.by_word):
            self.by_word = self._recount()
        else:
            n_moved = int(np.count_nonzero(old != self.labels))
            self._update(old, 2 * self.documents.nnz * n_moved // len(old))

    def counts(self) -> Sparse:
        """Return the counts as a CSR array with a row per cluster."""
        if sparse.issparse(self.by_word):
            return self.by_word.T.tocsr().astype(np.float64)
        return transposed_sparse(self.by_word, self.n_clusters)

    def totals(self) -> Floats:
        """Return each word's count over all clusters."""
        ones = np.ones(self.by_word.shape[1], np.float32)
        return np.asarray(self.by_word @ ones, dtype=np.float64)

    def _update(self, old: Ints | None, n_changes: int) -> None:
        work = partial(_move, self.by_word, self.documents, self.weights, old, self.labels)
        in_parts(work, len(self.by_word), n_changes)

    def _recount(self) -> Sparse:
        weights = self.weights.astype(np.float32)
        return sum_by_label(self.documents, self.labels, weights, self.n_clusters).T.tocsr()


class Verdict(NamedTuple):
    """What `Judge.choose` finds. Clusters with no words are out of the running."""

    best: Ints
    tops: Floats  # the best score
    leads: Floats  # the best score less the mean score
    margins: Floats  # the best score less the second best
    overlap: Floats | None  # [a, b]: the weighted probability of b, over the rows best in a


class Judge:
    """Scores the documents of `words`, until they move or get another judge.

    `shares` is the weight with which each document is taken out of its own cluster.
    """

    def __init__(
        self, words: ClusterWords, smoothing: Floats, background: Floats, shares: Floats
    ) -> None:
        self.words, self.shares, self.masses = words, shares, words.masses
        # By cluster, and padded like a table: 1 / smoothing, what each word costs, 1 if not empty.
        k = len(smoothing)
        self.per_count, self.costs, self.running = padded_zeros(3, k, np.float32)
        self.per_count[:k], self.running[:k] = divide(1.0, smoothing), self.masses > 0
        self.costs[:k] = np.log1p(self.masses * self.per_count[:k])
        self.rarity = (1 / background).astype(np.float32)
        counts = words.by_word
        if sparse.issparse(counts):
            pseudo = per_entry(counts, self.rarity) * self.per_count.take(counts.indices)
            self.logs = with_values(counts, np.log(1 + counts.data * pseudo))
        else:
            self.logs = words.spare
            work = partial(_fill_logs, self.logs, counts, self.per_count, self.rarity)
            in_parts(work, len(counts), counts.size // 2)

    def choose(self, rows: slice | Ints, tempering: Floats | None = None) -> Verdict:
        """Judge some rows. With a factor on the scores of each, find the overlap too."""
        rows = np.arange(len(self.shares), dtype=np.intc)[rows]
        # The parts depend on the data alone, since the overlap is summed over them.
        n_scores = len(rows) * len(self.masses)
        n_entries = len(rows) * self.words.documents.nnz // len(self.shares)
        n_products = n_entries * (len(self.masses) + OWN_PRODUCTS)
        for_threads = 2 ** min((n_products // PART_PRODUCTS).bit_length(), 3)
        n_parts = max(for_threads, n_scores // PART_SCORES + 1)

        best, figures = np.empty(len(rows), np.intp), np.empty((3, len(rows)), np.float32)
        work = partial(_choose, self, rows, tempering, best, figures)
        bounds = [len(rows) * part // n_parts for part in range(n_parts + 1)]
        overlap = None
        for part in share_work(lambda ends: work(*ends), list(pairwise(bounds))):
            overlap = part if overlap is None or part is None else overlap + part
        tops, leads, margins = figures
        return Verdict(best, tops, leads, margins, overlap)


@kernel
def _move(
    by_word: Floats,
    documents: Sparse,
    weights: Floats,
    old: Ints | None,
    new: Ints,
    start: int,
    stop: int,
) -> None:
    """For a range of words, add each document to its new cluster and take it from any old one."""
    moving = slice(None) if old is None else np.flatnonzero(old != new)
    documents, weights = documents[moving][:, start:stop], weights[moving]
    by_word, width = by_word[start:stop], by_word.shape[1]
    added = sum_by_label(documents, new[moving], weights, width).tocoo()
    by_word[added.col, added.row] += added.data
    if old is not None:
        taken = sum_by_label(documents, old[moving], weights, width).tocoo()
        left = by_word[taken.col, taken.row] - taken.data
        by_word[taken.col, taken.row] = np.where(left > RESIDUE * taken.data, left, 0)


@kernel
def _fill_logs(
    logs: Floats, counts: Floats, per_count: Floats, rarity: Floats, start: int, stop: int
) -> None:
    """Write log(1 + count / pseudo-count) for a range of words."""
    logs, counts, rarity = logs[start:stop], counts[start:stop], rarity[start:stop]
    np.multiply(counts, per_count, out=logs)
    logs *= rarity[:, None]
    logs += 1
    np.log(logs, out=logs)


@kernel
def _choose(
    judge: Judge,
    rows: Ints,
    tempering: Floats | None,
    best: Ints,
    figures: Floats,
    start: int,
    stop: int,
) -> Floats | None:
    """Write a part of `best`, and of the tops, leads and margins, and return its overlap."""
    words, masses, per_count, rows = judge.words, judge.masses, judge.per_count, rows[start:stop]
    X, own, shares = words.documents[rows], words.labels[rows], judge.shares[rows]
    lengths, each = words.lengths[rows], np.arange(len(rows))
    product = X @ judge.logs
    scores = product.toarray() if sparse.issparse(product) else product[:, : len(masses)]
    scores -= np.outer(lengths.astype(np.float32), judge.costs[: len(masses)])

    # Left in, a document's own rare words would hold it wherever it is.
    counts = np.ravel(words.by_word[X.indices, per_entry(X, own)]) if X.nnz else X.data
    others = np.maximum(counts - X.data * per_entry(X, shares.astype(np.float32)), 0)
    others *= per_entry(X, per_count[own]) * judge.rarity.take(X.indices)
    mass_of_others = np.maximum(masses[own] - shares * lengths, 0)
    word_terms = row_sums(X, X.data * np.log(1 + others))
    scores[each, own] = word_terms - lengths * np.log1p(mass_of_others * per_count[own])

    means = scores @ ((masses > 0) / np.count_nonzero(masses)).astype(np.float32)
    scores[:, masses == 0] = -1e30
    best[start:stop] = winners = scores.argmax(axis=1)
    top, overlap = scores[each, winners], None
    if tempering is not None:
        logits = (scores - top[:, None]) * tempering[start:stop, None]
        probabilities = softmax(np.where(masses > 0, logits, -np.inf), axis=1)
        overlap = sum_by_label(probabilities, winners, words.weights[rows], len(masses))
    scores[each, winners] = -1e30
    figures[:, start:stop] = top, top - means, top - scores.max(axis=1)
    return overlap
