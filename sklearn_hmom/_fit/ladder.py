"""Measure how much each number of clusters gains on held-out documents.

The rounds of one search pass through ever fewer clusters, like the rungs of a ladder.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from .._data.block import Block
from .._model.centers import Emphasis
from .._model.mixture import Mixture, estimate_mixture
from .._model.statistics import Statistics
from .._numeric.sparse import rows_by_column, with_values
from .._refine.nuisances import Cleaned
from .._refine.reassign import Round
from .._utils.typing import Bools, Floats
from .options import FitOptions
from .search import first_labels, merged, rounds

# A search reads this many non-zeros, or this many rows per cluster of its start if those are more.
ENTRIES, ROWS_PER_CLUSTER = 250_000, 10
N_FOLDS = 6
ENOUGH_HELD_OUT = 400  # documents; a smaller sample is held out fold after fold
MIN_ERRORS = 2.0  # a gain under this many standard errors may be chance
ENOUGH_TO_SHUFFLE = 8  # fewer documents still show their topics when they trade words
# From this misfit on, the documents count as text. At none they follow the model, the gain itself
# peaks at the true number, and the divisor is taken to a power that only breaks near-ties.
TEXT_MISFIT, LEAST_POWER = 0.25, 0.05
TEXT_ODDS = 2.0  # of background in a topic of text. With less, a few documents never show a gain
N_LEADERS = 2  # the best sizes so far, on both sides of which further ones are tried


def rows_to_read(cleaned: Cleaned) -> float:
    """Return how many rows are enough for a search whose start is not too fine for them."""
    n_rows, n_entries = len(cleaned.block.weights), cleaned.block.counts.nnz
    return float(n_rows * min(ENTRIES / n_entries, 1))


class Ladder:
    """One search, from `start` clusters down to `least`, and the documents that it held out."""

    def __init__(self, training: Cleaned, test: Block, start: int, least: int, options: FitOptions):
        self.training, self.test, self.settings = training, test, options.settings
        labels = first_labels(training, start / self.settings.overgrowth, options)
        self.rounds = list(rounds(training, labels, max(least, 2), 0.0, self.settings))
        self.sizes = [each.partition.n_clusters for each in self.rounds]
        self.textness = min((1 - self.rounds[0].partition.centers.independence) / TEXT_MISFIT, 1)
        # As in a fit, a word needs two documents. The held-out ones have no say in that.
        self.is_known = rows_by_column(training.block.counts) > 1

    def round_above(self, size: float) -> Round:
        """Return the coarsest round with at least this many clusters, or else the finest."""
        return self.rounds[max(sum(each >= size for each in self.sizes) - 1, 0)]

    def gains(self, size: int, documents: Block) -> Floats:
        """Return each document's gain over one topic. Merging reaches a size between two rounds."""
        found, block = self.round_above(size), self.training.block
        statistics, emphasis = found.partition.statistics, found.partition.centers.emphasis
        assert emphasis is not None
        size = min(size, found.partition.n_clusters - len(found.claims))
        if found.partition.n_clusters > size:
            statistics = statistics.grouped(merged(found, size, self.settings))
        # In text, a word counts once and topics are mostly background, or any cluster would gain
        # from a burst of one word.
        emphasis = Emphasis(emphasis.weights * self.is_known, 1 - self.textness)
        counts = (
            Emphasis(1.0 * self.is_known).apply(Block(statistics.counts, statistics.sizes)).counts
        )
        if not counts.nnz:
            return np.zeros(len(documents.weights))
        n_tokens = block.weights @ (block.counts @ emphasis.weights)
        counts = with_values(counts, counts.data * (n_tokens / counts.data.sum()))
        statistics = Statistics(counts, statistics.sizes)
        topics = estimate_mixture(statistics.take(np.flatnonzero(statistics.masses)))
        smoothing = topics.smoothing + TEXT_ODDS * self.textness * topics.masses
        read = self.training.sample.corpus.dividing(documents).map(emphasis.apply)
        return read.per_row(_damped_scores, replace(topics, smoothing=smoothing))


def _damped_scores(block: Block, topics: Mixture) -> Floats:
    return topics.scores(block) * block.damping


class Curve:
    """The held-out gain of each round's size and of any tried later; 0 if it may be chance."""

    def __init__(self, cleaned: Cleaned, start: int, least: int, options: FitOptions) -> None:
        n_rows = len(cleaned.block.weights)
        n_read = max(rows_to_read(cleaned), ROWS_PER_CLUSTER * start)
        is_read: Bools = np.arange(n_rows) < n_read  # the rows are in random order
        is_example = np.isin(np.arange(n_rows), cleaned.examples)
        self.ladders = []
        for fold in range(min(N_FOLDS, -(-ENOUGH_HELD_OUT * N_FOLDS // n_rows))):
            is_tested = is_read & (np.arange(n_rows) % N_FOLDS == fold) & ~is_example
            training = cleaned.take(np.flatnonzero(is_read & ~is_tested | is_example))
            self.ladders.append(
                Ladder(training, cleaned.block.take(is_tested), start, least, options)
            )
        self.tests = [ladder.test for ladder in self.ladders]
        self.power = max(float(np.mean([each.textness for each in self.ladders])), LEAST_POWER)
        sizes = {least, *(size for size in self.ladders[0].sizes if size > least)}
        self.gains = {size: self._significant_gain(size) for size in sizes}
        if self.gains[self.best] and not self._beats_shuffled_words(self.best):
            self.gains = dict.fromkeys(sizes, 0.0)

    @property
    def scores(self) -> dict[int, float]:
        """The gain per nat that it takes to name a cluster, from the smallest size up."""
        gains = sorted(self.gains.items())
        return {size: float(gain / (1 + np.log(size)) ** self.power) for size, gain in gains}

    @property
    def best(self) -> int:
        scores = self.scores
        return max(scores, key=scores.__getitem__)

    def close_in(self) -> None:
        """Try sizes around the best ones, by bisection."""
        while any((scores := self.scores).values()):
            leaders = sorted(scores, key=lambda size: -scores[size])[:N_LEADERS]
            gaps = (pair for pair in pairwise(scores) if set(pair) & set(leaders))
            if not (untried := {sum(pair) // 2 for pair in gaps} - scores.keys()):
                return
            self.gains |= {size: self._significant_gain(size) for size in untried}

    def _significant_gain(self, size: int) -> float:
        gain, error = self._gain(size, self.tests)
        return gain if gain > MIN_ERRORS * error else 0.0

    def _beats_shuffled_words(self, size: int) -> bool:
        """Any clusters gain a little by making up for errors in the overall word frequencies.

        They do so just as well after the documents have traded their words at random.
        """
        if len(self.tests[0].weights) < ENOUGH_TO_SHUFFLE:
            return True
        gain, error = self._gain(size, self.tests)
        chance, its_error = self._gain(size, list(map(_shuffled, self.tests)))
        return bool(gain - chance > MIN_ERRORS * np.hypot(error, its_error))

    def _gain(self, size: int, tests: list[Block]) -> tuple[float, float]:
        """Return the mean gain of each ladder on its test, and the standard error of that."""
        weights = np.concatenate([test.weights for test in tests])
        if size == 1 or not len(weights):
            return 0.0, 0.0
        pairs = zip(self.ladders, tests, strict=True)
        gains = np.concatenate([ladder.gains(size, test) for ladder, test in pairs])
        gain = float(np.average(gains, weights=weights))
        return gain, float(np.linalg.norm(weights * (gains - gain)) / weights.sum())


def _shuffled(block: Block) -> Block:
    counts, order = block.counts, np.random.default_rng(0).permutation(block.counts.nnz)
    parts = counts.data[order], counts.indices[order], counts.indptr.copy()
    shuffled = sparse.csr_array(parts, shape=counts.shape)
    shuffled.sum_duplicates()
    return block.with_counts(shuffled)
