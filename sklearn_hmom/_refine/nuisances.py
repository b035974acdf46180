"""Discount what would mislead a search: copies, boilerplate and the words of a single document."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._data.block import Block, presence
from .._data.corpus import Corpus
from .._data.sample import NO_THEME, Sample
from .._data.vocabulary import Vocabulary
from .._model.centers import Centers
from .._model.statistics import Statistics
from .._numeric.rows import row_minima
from .._numeric.sharing import at_once
from .._numeric.sparse import (
    per_entry,
    row_sums,
    rows_by_column,
    sum_by_label,
    total_by_label,
    with_values,
)
from .._utils.typing import Bools, Floats, Ints, Sparse
from .answers import is_stock, stock_answers

# Copies:
MIN_WORDS = 4  # shorter documents agree by chance: they are like answers, not like copies
MIN_LIKENESS = 0.8  # the share of their words, by rarity, that near-copies have in common
N_TRIES = 2  # each finds a pair of likeness s with chance s²; `row_minima` is built for two
# Boilerplate, which is a run of words that occur in the same documents:
MIN_RUN = 4  # words; most names and set phrases are shorter
# A shorter run than this may be the core of a tight topic. It is a footer only if it is a small
# part of its documents, or is in a large part of the corpus.
SURE_RUN, SMALL_PART, LARGE_PART = 8, 0.25, 0.1
MIN_DOCUMENTS = 5  # fewer cannot hold a cluster
MANY_DOCUMENTS = 30  # a run in this many is worth a closer look as soon as two words agree
MIN_AGREEMENT = 0.8  # the share of their documents that the words of a run have in common
MAX_REPEATS = 1.5  # per document; a topic's words that are never missing are also repeated
SKETCH = 4  # documents by which words are first compared


class Cleaned(NamedTuple):
    """A sample as the search reads it."""

    sample: Sample  # every word and full weights, for the rows that have a word of weight
    block: Block  # those rows over `words`, with copies discounted
    words: Ints  # the sample's words that have weight
    word_weights: Floats  # theirs, as far as they are known without clusters
    learns_weights: bool
    themes: Ints  # the given theme that each row is an example of, or NO_THEME
    hints: Ints  # the theme whose keywords it holds, or NO_THEME

    @property
    def examples(self) -> Ints:
        return np.flatnonzero(self.themes != NO_THEME)

    @property
    def answers(self) -> Ints:
        """Each row's stock answer. Its copies may differ in lone words, such as a serial number."""
        return stock_answers(self.block.counts, self.sample.weights * self.sample.unit)

    def take(self, rows: Ints) -> "Cleaned":
        """Return these rows only, over the same words."""
        sample, block = self.sample.subset(rows), self.block.take(rows)
        return self._replace(
            sample=sample, block=block, themes=self.themes[rows], hints=self.hints[rows]
        )

    def start_corpus(self) -> Corpus:
        """Return the documents for the moments, which need whole counts: footers are cut off."""
        corpus, is_kept = self.sample.corpus.dividing(self.block), self.word_weights >= 0.5
        if self.learns_weights and not is_kept.all():
            return corpus.map(_without_footers, is_kept).cache()
        return corpus

    def restore(self, centers: Centers) -> Centers:
        """Return centers over all of the sample's words, and in the corpus's unit of weight."""
        assert centers.emphasis is not None
        unit, n_words = self.sample.unit, self.sample.n_words
        counts, weights = centers.statistics.counts, np.zeros(n_words)
        parts = counts.data * unit, self.words.astype(np.int32).take(counts.indices), counts.indptr
        counts = sparse.csr_array(parts, shape=(counts.shape[0], n_words))
        weights[self.words] = centers.emphasis.weights
        statistics = Statistics(counts, centers.statistics.sizes * unit)
        emphasis = replace(centers.emphasis, weights=weights)
        return replace(centers, statistics=statistics, emphasis=emphasis)


def clean(sample: Sample, word_weights: Floats | None, seed: int, max_length: float) -> Cleaned:
    """Prepare a sample under the user's word weights, or under those that it suggests itself."""
    block = sample.whole
    words = np.flatnonzero(_shared_words(sample) if word_weights is None else word_weights)
    block = Vocabulary(words, sample.n_words, has_counts=True).encode(block)
    if not block.counts.nnz:
        raise ValueError(
            "word_weights is 0 for every word of the sample that clusters are searched on. Give "
            "more words a positive weight, or fit on the documents that have such words."
        )
    if not (block.lengths > 0).all():
        rows = np.flatnonzero(block.lengths > 0)
        sample, block = sample.subset(rows), block.take(rows)

    given = None if word_weights is None else word_weights[words]
    weights, row_weights = nuisance_weights(block, seed, given)
    # Damping leaves a document the root of its length, so this caps its mass.
    excess = np.maximum(block.lengths / (max_length * np.median(block.lengths)), 1)
    block = replace(block, weights=row_weights / np.sqrt(excess))
    themes = np.full(len(row_weights), NO_THEME)
    return Cleaned(sample, block, words, weights, word_weights is None, themes, themes)


def nuisance_weights(block: Block, seed: int, given: Floats | None = None) -> list[Floats]:
    """Return word weights that discount boilerplate, unless `given`, and row weights for copies."""
    return at_once(
        lambda: boilerplate_weights(block.counts) if given is None else given,
        lambda: discounted_weights(block, np.random.default_rng(seed)),
    )


def _without_footers(block: Block, is_kept: Bools) -> Block:
    """Drop the other words, except from documents that have nothing else."""
    counts = block.counts
    has_no_other = per_entry(counts, counts @ is_kept == 0)
    kept = with_values(counts, counts.data * (is_kept[counts.indices] | has_no_other)).copy()
    kept.eliminate_zeros()
    return block.with_counts(kept)


def _shared_words(sample: Sample) -> Bools:
    """Find the words of two documents or a stock answer, and of documents with no such word."""
    counts, weights = sample.whole.counts, sample.weights * sample.unit
    is_shared = rows_by_column(counts) >= 2
    is_shared[counts[is_stock(weights, np.arange(len(weights)))].indices] = True
    is_shared[counts[counts @ is_shared == 0].indices] = True
    return is_shared


def discounted_weights(block: Block, rng: np.random.Generator) -> Floats:
    """Return weights under which exact copies count once, and m near-copies 1 + log(m) times."""
    is_long = np.diff(block.counts.indptr) >= MIN_WORDS
    groups = copy_groups(block.counts, np.flatnonzero(is_long), rng)
    once = np.minimum(block.weights, 1)
    copies = np.maximum(total_by_label(groups, once), 1)[groups]
    weights: Floats = np.where(is_long, once * (1 + np.log(copies)) / copies, block.weights)
    return weights


def copy_groups(counts: Sparse, rows: Ints, rng: np.random.Generator) -> Ints:
    """Number the documents so that near-copies among `rows` share a number. No row is empty.

    Candidates come from MinHash: two documents have the same first word, in an order drawn by
    rarity, with a chance equal to their likeness.
    """
    n_rows, n_words = counts.shape
    rarity = np.log((n_rows + 1) / np.maximum(rows_by_column(counts), 1))
    draws = (rng.exponential(size=(2 * N_TRIES, n_words)) / rarity).astype(np.float32)
    links = []
    for keys in row_minima(counts, draws.T).view(np.uint64)[rows].T:
        buckets = np.unique(keys, return_inverse=True)[1]
        firsts = np.full(len(rows), n_rows)
        np.minimum.at(firsts, buckets, rows)
        links.append(np.array([rows, firsts[buckets]])[:, rows != firsts[buckets]])
    a, b = _alike(counts, np.hstack(links), rarity).astype(np.int32)
    graph = sparse.csr_array((np.ones(len(a)), (a, b)), shape=(n_rows, n_rows))
    groups: Ints = connected_components(graph, directed=False)[1]
    return groups


def _alike(counts: Sparse, pairs: Ints, rarity: Floats) -> Ints:
    """Keep the pairs of rows with a high Jaccard index, in which words are weighted by rarity."""
    uses = presence(counts)
    sizes = uses @ rarity
    # Most pairs differ too much in size alone.
    pairs = pairs[:, sizes[pairs].min(axis=0) >= MIN_LIKENESS * sizes[pairs].max(axis=0)]
    shared = uses[pairs[0]].multiply(uses[pairs[1]]) @ rarity
    return pairs[:, shared / (sizes[pairs].sum(axis=0) - shared) > MIN_LIKENESS]


def boilerplate_weights(counts: Sparse) -> Floats:
    """Return word weights under which a whole run counts as one word. Rows are in random order.

    A word that is also used outside a run keeps that share of its weight.
    """
    by_word = counts.T.tocsr()
    n_documents = np.diff(by_word.indptr)
    is_single = row_sums(by_word, by_word.data) < MAX_REPEATS * n_documents
    candidates = np.flatnonzero(is_single & (n_documents >= MIN_DOCUMENTS))
    n_needed = np.where(n_documents[candidates] >= MANY_DOCUMENTS, 2, MIN_RUN)

    weights, present = np.ones(counts.shape[1]), presence(counts)
    # The first few documents of a word are a random sample of them, and so are the last few.
    for starts in (by_word.indptr[candidates], by_word.indptr[candidates + 1] - SKETCH):
        sketches = by_word.indices[starts[:, None] + np.arange(SKETCH)]
        words, runs = _same_sketch(candidates, sketches, n_needed)
        if not len(words):
            continue
        hits = sum_by_label(presence(by_word[words]), runs, np.ones(len(runs)), runs.max() + 1)
        hits.data = 1.0 * (hits.data >= MIN_AGREEMENT * per_entry(hits, np.bincount(runs)))
        hits.eliminate_zeros()
        covered, remaining = _remaining_weights(hits, present, n_documents)
        np.minimum.at(weights, covered, remaining)
    return weights


def _same_sketch(words: Ints, sketches: Ints, n_needed: Ints) -> tuple[Ints, Ints]:
    """Return the words that share their sketch with enough others, and a number for each sketch."""
    keys = sketches @ np.sqrt([2, 3, 5, 7])
    _, sketch, n_words = np.unique(keys, return_inverse=True, return_counts=True)
    is_shared = n_words[sketch] >= n_needed
    is_shared &= np.bincount(sketch, is_shared)[sketch] > 1
    return words[is_shared], np.unique(sketch[is_shared], return_inverse=True)[1]


def _remaining_weights(carriers: Sparse, present: Sparse, n_documents: Ints) -> tuple[Ints, Floats]:
    """Given the documents that carry each supposed run, return its words and what they keep."""
    uses = carriers @ present
    n_carriers = np.diff(carriers.indptr)
    is_member = uses.data >= MIN_AGREEMENT * per_entry(uses, n_carriers)
    inside = uses.data / n_documents[uses.indices]
    n_own = row_sums(uses, 1.0 * (is_member & (inside >= MIN_AGREEMENT)))
    shares = n_carriers / present.shape[0]
    is_small = n_own * n_carriers <= SMALL_PART * row_sums(uses, uses.data)
    needed = np.where(is_small | (shares >= LARGE_PART), MIN_RUN, SURE_RUN)
    # If the documents' other words are mostly theirs alone too, the run is part of a topic.
    others = uses.data * ~is_member
    is_topical = row_sums(uses, others * inside) >= (1 + shares) / 2 * row_sums(uses, others)
    chosen = is_member & per_entry(uses, (n_own >= needed) & ~is_topical)
    length = per_entry(uses, row_sums(uses, inside * is_member))
    return uses.indices[chosen], 1 - inside[chosen] * (1 - 1 / length[chosen])
