"""Survey a corpus, and draw the sample that clusters are searched on.

Rows are chosen and ordered by a hash of their contents, so neither the order of the input, nor
its chunks, nor weights in place of repeats can change the search.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._numeric.rows import taken_rows
from .._numeric.sparse import row_sums, total_by_label
from .._utils.typing import Floats, Ints, Keys, Sparse
from .block import Block
from .corpus import Corpus, LocalCorpus, Result
from .vocabulary import UsedColumns, Vocabulary

SAMPLE_ENTRIES = 2**21
SAMPLE_ROWS_PER_CLUSTER = 500
NO_THEME = -1
GROWTH = 8  # a sample this many times too small is drawn again, this many times larger


class Survey(NamedTuple):
    """What one pass tells about the rows that have words and a positive weight."""

    vocabulary: Vocabulary
    n_rows: int
    n_entries: int
    weight: float
    n_blank: int  # rows with a positive weight and no word

    def sample_size(self, n_clusters: int) -> float:
        """How many rows a search for this many clusters reads."""
        return max(
            SAMPLE_ENTRIES * self.n_rows / self.n_entries, SAMPLE_ROWS_PER_CLUSTER * n_clusters
        )


def survey_corpus(corpus: Corpus) -> Survey:
    """Check every value and find the words in use."""
    used, n_fractional, n_rows, n_entries, weight, n_blank = corpus.sum(_survey_block)
    if not n_entries:
        raise ValueError(
            "X holds no words: every row is all zeros or has weight 0. Check the vectorizer's "
            "stop_words, min_df and max_df, and sample_weight."
        )
    vocabulary = Vocabulary(used.words, used.n_features, not n_fractional)
    return Survey(vocabulary, n_rows, n_entries, weight, n_blank)


def _survey_block(block: Block) -> tuple[UsedColumns, bool, int, int, float, int]:
    visible = (block.weights > 0) & (np.diff(block.counts.indptr) > 0)
    counts = (block if block.weights.all() else block.take(visible)).counts
    used = UsedColumns.of(counts)
    fractional = bool((counts.data != np.rint(counts.data)).any())
    n_rows, weight = int(visible.sum()), float(block.weights[visible].sum())
    n_blank = int(np.count_nonzero(block.weights)) - n_rows
    return used, fractional, n_rows, counts.nnz, weight, n_blank


class Sample(NamedTuple):
    """Distinct documents in a canonical order, weighted so that the typical one has weight 1."""

    corpus: LocalCorpus
    whole: Block  # of which the corpus's blocks are views
    unit: float  # the weight in the whole corpus that a weight of 1 here stands for
    themes: Ints | None = None  # in a guided fit, each row's theme or NO_THEME

    @property
    def weights(self) -> Floats:
        return self.whole.weights

    @property
    def n_words(self) -> int:
        return int(self.whole.counts.shape[1])

    def subset(self, rows: Ints) -> "Sample":
        """Return the sample of the given rows."""
        block = Block(taken_rows([self.whole.counts], rows), self.weights[rows])
        themes = None if self.themes is None else self.themes[rows]
        return Sample(self.corpus.dividing(block), block, self.unit, themes)


def search_sample(
    corpus: Corpus, survey: Survey, size: float, seed: int, search: Callable[[Sample], Result]
) -> Result:
    """Call `search` on about `size` rows of the corpus, in the process where they are gathered."""
    keys = np.random.default_rng(seed).uniform(1, 2, len(survey.vocabulary.words))
    enough = max(size / GROWTH, 1)
    while True:
        rate = size / survey.weight if size < survey.n_rows else None
        drawn = corpus.map(_draw, keys, rate, survey.vocabulary.has_counts)
        results: list[Result]
        results = drawn.gather(_search_if_enough, search, enough if rate else 0)
        if results:
            return results[0]
        # Many copies, or a few heavy rows, have left too few distinct documents.
        size *= GROWTH


class _Drawn(NamedTuple):
    counts: Sparse
    rows: Ints  # of `counts`, each with its weight and hash
    weights: Floats
    hashes: NDArray[np.uint64]


def _distinct(parts: Sequence[_Drawn]) -> _Drawn:
    """Sort by hash, and replace copies of a row by one that has their total weight."""
    matrices, rows, weights, hashes = zip(*parts, strict=True)
    starts = np.cumsum([0, *(matrix.shape[0] for matrix in matrices[:-1])])
    stacked_rows = np.concatenate([part + start for part, start in zip(rows, starts, strict=True)])
    kept, first, copy_of = np.unique(np.concatenate(hashes), return_index=True, return_inverse=True)
    totals = total_by_label(copy_of, np.concatenate(weights))
    return _Drawn(taken_rows(matrices, stacked_rows[first]), np.arange(len(kept)), totals, kept)


def _draw(block: Block, keys: Floats, rate: float | None, has_counts: bool) -> _Drawn:
    """Keep each row with chance `rate` times its weight, and make up for it in the weight."""
    # Fractions are hashed in single precision, so that rounding errors do not reorder the rows.
    values = block.counts if has_counts else block.counts.astype(np.float32)
    hashes = scramble((values @ keys).view(np.uint64))
    chance = np.sign(block.weights) if rate is None else np.minimum(rate * block.weights, 1)
    rows = np.flatnonzero((hashes / 2.0**64 < chance) & (np.diff(block.counts.indptr) > 0))
    drawn = _Drawn(block.counts, rows, block.weights[rows] / chance[rows], hashes[rows])
    # Where nearly all of a block is wanted, copying the rest out is not worth the time.
    return drawn if rate is None and 2 * len(rows) > len(hashes) else _distinct([drawn])


def row_keys(counts: Sparse) -> Keys:
    """Hash rows as `read_rows` gives them. Saved classifiers rely on this formula."""
    columns = scramble(counts.indices.astype(np.uint64))
    return row_sums(counts, scramble(counts.data.view(np.uint64) + columns))


def scramble(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Spread every bit over the whole word, one to one."""
    for _ in range(3):
        bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return bits


def _search_if_enough(
    drawn: LocalCorpus, search: Callable[[Sample], Result], enough: float
) -> list[Result]:
    sample = _join(drawn, enough)
    return [] if sample is None else [search(sample)]


def _join(drawn: LocalCorpus, enough: float) -> Sample | None:
    counts, _, weights, _ = _distinct(drawn.cache().blocks)
    if len(weights) < enough:
        return None
    unit = float(np.median(weights))
    whole = Block(counts, weights / unit)
    return Sample(drawn.dividing(whole), whole, unit)
