"""The first steps of a search: clean the sample, and propose too many clusters."""

import numpy as np

from .._data.sample import Sample
from .._moments.grow import Limits, grow
from .._numeric.sparse import total_by_label
from .._refine.cleaning import Cleaned, clean
from .._utils.typing import Ints
from .training import Method


def cleaned_sample(sample: Sample, method: Method) -> Cleaned:
    """Set aside copies, footers and the words of a single document."""
    settings = method.settings
    return clean(
        sample,
        method.word_weights,
        method.seed,
        lone_words=settings.lone_words,
        boilerplate=settings.boilerplate,
        copies=settings.copies,
        max_length=settings.max_length,
    )


def moment_leaves(cleaned: Cleaned, n_leaves: int, method: Method) -> Ints:
    """Return each document's leaf in a tree of two-way splits."""
    settings, n_words = method.settings, len(cleaned.words)
    if not settings.start_from_moments:
        return np.random.default_rng(method.seed).integers(n_leaves, size=len(cleaned.shares))
    corpus, limits = cleaned.start_corpus(), Limits(n_leaves)
    rows_per_entry = len(cleaned.shares) / cleaned.block.counts.nnz
    max_rows = max(settings.split_entries * rows_per_entry, settings.split_rows)
    router = grow(
        corpus, n_words, limits, method.scheme, settings.n_split_passes, method.seed, max_rows
    )
    return with_one_word_clusters(cleaned, corpus.per_row(router.labels), n_leaves)


def with_one_word_clusters(cleaned: Cleaned, labels: Ints, n_wanted: int) -> Ints:
    """Give the commonest one-word documents clusters, since the moments see only pairs of words."""
    counts, weights = cleaned.block.counts, cleaned.block.weights
    rows = np.flatnonzero(np.diff(counts.indptr) == 1)
    word = np.unique(counts.indices[counts.indptr[rows]], return_inverse=True)[1]
    sizes = total_by_label(word, weights[rows])
    n_large = int((sizes >= weights.sum() / n_wanted).sum())
    rank = np.argsort(np.argsort(-sizes, kind="stable"))[word]
    chosen = rank < max(n_large, n_wanted - len(np.unique(labels)))
    labels = labels.copy()
    labels[rows[chosen]] = labels.max() + 1 + rank[chosen]
    return labels
