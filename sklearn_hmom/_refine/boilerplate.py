"""Find footers, signatures and templates: runs of words that occur in the same documents."""

import numpy as np

from .._data.block import presence
from .._numeric.sparse import per_entry, row_sums, sum_by_label
from .._utils.typing import Floats, Ints, Sparse

MIN_RUN = 4  # words; most names and set phrases are shorter
# A shorter run than this may be the core of a tight topic. It is a footer only if it is a small
# part of its documents, or is in a large part of the corpus.
SURE_RUN, SMALL_PART, LARGE_PART = 8, 0.25, 0.1
MIN_DOCUMENTS = 5  # fewer cannot hold a cluster
MANY_DOCUMENTS = 30  # a run in this many is worth a closer look as soon as two words agree
MIN_AGREEMENT = 0.8  # the share of their documents that the words of a run have in common
MAX_REPEATS = 1.5  # per document; a topic's words that are never missing are also repeated
SKETCH = 4  # documents by which words are first compared


def boilerplate_weights(counts: Sparse) -> Floats:
    """Return word weights under which a whole run counts as one word. Rows are in random order.

    A word that is also used outside a run keeps that share of its weight.
    """
    by_word = counts.T.tocsr()
    n_documents = np.diff(by_word.indptr)
    is_single = row_sums(by_word, by_word.data) < MAX_REPEATS * n_documents
    candidates = np.flatnonzero(is_single & (n_documents >= MIN_DOCUMENTS))
    n_needed = np.where(n_documents[candidates] >= MANY_DOCUMENTS, 2, MIN_RUN)

    weights = np.ones(counts.shape[1])
    # The first few documents of a word are a random sample of them, and so are the last few.
    for starts in (by_word.indptr[candidates], by_word.indptr[candidates + 1] - SKETCH):
        sketches = by_word.indices[starts[:, None] + np.arange(SKETCH)]
        words, runs = _same_sketch(candidates, sketches, n_needed)
        if not len(words):
            continue
        hits = sum_by_label(presence(by_word[words]), runs, np.ones(len(runs)), runs.max() + 1)
        hits.data = 1.0 * (hits.data >= MIN_AGREEMENT * per_entry(hits, np.bincount(runs)))
        hits.eliminate_zeros()
        covered, remaining = _remaining_weights(hits, counts, n_documents)
        np.minimum.at(weights, covered, remaining)
    return weights


def _same_sketch(words: Ints, sketches: Ints, n_needed: Ints) -> tuple[Ints, Ints]:
    """Return the words that share their sketch with enough others, and a number for each sketch."""
    keys = sketches @ np.sqrt([2, 3, 5, 7])
    _, sketch, n_words = np.unique(keys, return_inverse=True, return_counts=True)
    is_shared = n_words[sketch] >= n_needed
    is_shared &= np.bincount(sketch, is_shared)[sketch] > 1
    return words[is_shared], np.unique(sketch[is_shared], return_inverse=True)[1]


def _remaining_weights(carriers: Sparse, counts: Sparse, n_documents: Ints) -> tuple[Ints, Floats]:
    """Given the documents that carry each supposed run, return its words and what they keep."""
    uses = carriers @ presence(counts)
    n_carriers = np.diff(carriers.indptr)
    is_member = uses.data >= MIN_AGREEMENT * per_entry(uses, n_carriers)
    inside = uses.data / n_documents[uses.indices]
    n_own = row_sums(uses, 1.0 * (is_member & (inside >= MIN_AGREEMENT)))
    shares = n_carriers / counts.shape[0]
    is_small = n_own * n_carriers <= SMALL_PART * row_sums(uses, uses.data)
    needed = np.where(is_small | (shares >= LARGE_PART), MIN_RUN, SURE_RUN)
    # If the documents' other words are mostly theirs alone too, the run is part of a topic.
    others = uses.data * ~is_member
    is_topical = row_sums(uses, others * inside) >= (1 + shares) / 2 * row_sums(uses, others)
    chosen = is_member & per_entry(uses, (n_own >= needed) & ~is_topical)
    length = per_entry(uses, row_sums(uses, inside * is_member))
    return uses.indices[chosen], 1 - inside[chosen] * (1 - 1 / length[chosen])
