"""Set aside what would mislead a search: copies, footers, and words of a single document."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import Block
from .._data.corpus import Corpus
from .._data.sample import Sample
from .._data.vocabulary import Vocabulary
from .._model.centers import Centers
from .._model.statistics import Statistics
from .._numeric.sharing import at_once
from .._numeric.sparse import per_entry, with_values
from .._utils.typing import Bools, Floats, Ints, Sparse
from .boilerplate import boilerplate_weights
from .copies import discounted_weights


class Cleaned(NamedTuple):
    """A sample as the search reads it."""

    sample: Sample  # every word and full weights, for the rows that have a word of weight
    block: Block  # those rows over `words`, with copies discounted
    words: Ints  # the sample's words that have weight
    word_weights: Floats  # theirs, as far as they are known without clusters
    learns_weights: bool

    @property
    def shares(self) -> Floats:
        """The weight to leave out with each row. A short answer's repeats still support it."""
        return np.minimum(self.block.weights, 1)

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


def clean(
    sample: Sample,
    word_weights: Floats | None,
    seed: int,
    *,
    lone_words: bool = True,
    boilerplate: bool = True,
    copies: bool = True,
    max_length: float = np.inf,
) -> Cleaned:
    """Prepare a sample under the user's word weights, or under those that it suggests itself."""
    block = sample.whole
    if word_weights is None:
        is_read = _shared_words(block.counts, least=1 + lone_words)
    else:
        is_read = word_weights > 0
    words = np.flatnonzero(is_read)
    block = Vocabulary(words, sample.n_words, has_counts=True).encode(block)
    if not block.counts.nnz:
        raise ValueError(
            "word_weights is 0 for every word of the sample that clusters are searched on. Give "
            "more words a positive weight, or fit on the documents that have such words."
        )
    if not (block.lengths > 0).all():
        rows = np.flatnonzero(block.lengths > 0)
        sample, block = sample.subset(rows), block.take(rows)

    def weigh_words() -> Floats:
        if word_weights is not None:
            return word_weights[words]
        return boilerplate_weights(block.counts) if boilerplate else np.ones(len(words))

    def weigh_rows() -> Floats:
        return discounted_weights(block, np.random.default_rng(seed)) if copies else block.weights

    weights, row_weights = at_once(weigh_words, weigh_rows)
    # Damping leaves a document the root of its length, so this caps its mass.
    excess = np.maximum(block.lengths / (max_length * np.median(block.lengths)), 1)
    block = replace(block, weights=row_weights / np.sqrt(excess))
    return Cleaned(sample, block, words, weights, word_weights is None)


def _without_footers(block: Block, is_kept: Bools) -> Block:
    """Drop the other words, except from documents that have nothing else."""
    counts = block.counts
    has_no_other = per_entry(counts, counts @ is_kept == 0)
    kept = with_values(counts, counts.data * (is_kept[counts.indices] | has_no_other)).copy()
    kept.eliminate_zeros()
    return block.with_counts(kept)


def _shared_words(counts: Sparse, least: int) -> Bools:
    """Find the words of `least` documents or more, and those of documents that have no such."""
    is_shared = np.bincount(counts.indices, minlength=counts.shape[1]) >= least
    is_shared[counts[counts @ is_shared == 0].indices] = True
    return is_shared
