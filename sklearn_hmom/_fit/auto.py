"""Choose the number of clusters by the likelihood of held-out documents.

The rounds of one search pass through ever fewer clusters. Each number k gets the score

    held-out gain over one topic / (1 + ln k)

Naming one of k clusters takes ln k nats, and in text any clusters gain about in proportion to that.
So the best k is the one that gains most for each nat. See docs/method.md.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._data.block import Block
from .._model.mixture import Mixture, estimate_mixture
from .._model.statistics import Statistics
from .._refine.nuisances import Cleaned
from .._refine.reassign import Round
from .._utils.typing import Bools, Floats, Ints
from .options import FitOptions
from .search import MAX_CLUSTERS, first_labels, merged, rounds

FIRST_START = 96  # clusters; a search that picks over a third of its start is repeated
AUTO_SAMPLE_CLUSTERS = FIRST_START // 3  # the sample is drawn as for this many
GROWTH = 4  # of the start, from one search to the next
MIN_START_SIZE = 3  # documents per cluster
# A search reads this many non-zeros, or this many rows per cluster of its start if those are more.
ENTRIES, ROWS_PER_CLUSTER = 500_000, 40
N_LEADERS = 2  # the best sizes so far, on both sides of which further ones are tried
N_FOLDS = 6
ENOUGH_HELD_OUT = 200  # documents; a smaller sample is held out fold after fold
# From this misfit on, the documents count as text. At none they follow the model, the gain itself
# peaks at the true number, and the divisor is taken to a power that only breaks near-ties.
TEXT_MISFIT, LEAST_POWER = 0.25, 0.05


class Choice(NamedTuple):
    """The best number of clusters, and where the search for them can go on from."""

    n_clusters: int
    scores: dict[int, float]  # for each number tried; 0 if its gain may be chance
    labels: Ints  # of all documents, in somewhat more clusters


def choose_n_clusters(cleaned: Cleaned, options: FitOptions) -> Choice:
    """Search on most of a sample, and score each number of clusters on the rest."""
    n_rows, least = len(cleaned.block.weights), options.least_clusters
    if n_rows < 2 * N_FOLDS:
        return Choice(least, {}, first_labels(cleaned, least, options))
    most = min(max(n_rows // MIN_START_SIZE, least), MAX_CLUSTERS)
    start, scores = max(FIRST_START, 4 * least), dict[int, float]()
    while True:
        start = min(start, most)
        ladders = list(_ladders(cleaned, start, max(least, 2), options))
        scores |= _scores(ladders, least)
        best = max(sorted(scores), key=scores.__getitem__)
        if 3 * best <= start or start == most:
            break
        start, least = GROWTH * start, start // 4
    above = ladders[0].round_above(best / options.settings.shrinkage**0.5).partition
    labels = above.centers.labels(cleaned.block)
    for cluster in np.flatnonzero(above.is_theme):
        labels[cleaned.themes == above.themes[cluster]] = cluster
    return Choice(best, dict(sorted(scores.items())), labels)


class Ladder:
    """The rounds of one search, and the documents that it held out."""

    def __init__(self, training: Cleaned, test: Block, rounds: list[Round], options: FitOptions):
        self.training, self.test, self.rounds, self.options = training, test, rounds, options
        self.sizes = [each.partition.n_clusters for each in rounds]
        self.textness = min((1 - rounds[0].partition.centers.independence) / TEXT_MISFIT, 1)

    def round_above(self, size: float) -> Round:
        """Return the coarsest round with at least this many clusters, or else the finest."""
        return self.rounds[max(sum(each >= size for each in self.sizes) - 1, 0)]

    def gains(self, size: int) -> Floats:
        """Return each held-out document's gain. A size between two rounds is reached by merging."""
        found, settings = self.round_above(size), self.options.settings
        partition = found.partition
        centers, statistics, block = partition.centers, partition.statistics, self.training.block
        assert centers.emphasis is not None
        size = min(size, partition.n_clusters - len(found.claims))
        if partition.n_clusters > size:
            statistics = statistics.grouped(merged(found, size, settings))
        n_tokens = block.weights @ (block.counts @ centers.emphasis.weights)
        counts = statistics.counts * (n_tokens / statistics.masses.sum())
        topics = estimate_mixture(Statistics(counts, statistics.sizes))
        # In text, topics are half background and a word counts once, or any cluster would gain
        # from a burst of one word.
        topics = replace(topics, smoothing=topics.smoothing + self.textness * topics.masses)
        emphasis = replace(centers.emphasis, power=1 - self.textness)
        documents = self.training.sample.corpus.dividing(self.test).map(emphasis.apply)
        return documents.per_row(_damped_scores, topics)


def _damped_scores(block: Block, topics: Mixture) -> Floats:
    return topics.scores(block) * block.damping


def _ladders(cleaned: Cleaned, start: int, least: int, options: FitOptions) -> Iterator[Ladder]:
    """Search from `start` clusters down to `least`, once for each fold that is needed."""
    n_rows = len(cleaned.block.weights)
    n_read = max(ENTRIES * n_rows / cleaned.block.counts.nnz, ROWS_PER_CLUSTER * start)
    is_read: Bools = np.arange(n_rows) < n_read  # the rows are in random order
    is_example = np.isin(np.arange(n_rows), cleaned.examples)
    folds = np.arange(n_rows) % N_FOLDS
    for fold in range(min(N_FOLDS, -(-ENOUGH_HELD_OUT * N_FOLDS // n_rows))):
        is_tested = is_read & (folds == fold) & ~is_example
        training = cleaned.take(np.flatnonzero(is_read & ~is_tested | is_example))
        labels = first_labels(training, start / options.settings.overgrowth, options)
        found = list(rounds(training, labels, least, 0.0, options.settings))
        yield Ladder(training, cleaned.block.take(is_tested), found, options)


def _scores(ladders: list[Ladder], least: int) -> dict[int, float]:
    """Score the size of each round, and then close in on the best by bisection."""
    weights = np.concatenate([ladder.test.weights for ladder in ladders])
    power = max(np.mean([ladder.textness for ladder in ladders]), LEAST_POWER)

    def score(size: int) -> float:
        if size == 1 or not len(weights):
            return 0.0
        gains = np.concatenate([ladder.gains(size) for ladder in ladders])
        gain = np.average(gains, weights=weights)
        error = np.linalg.norm(weights * (gains - gain)) / weights.sum()
        return float(gain / (1 + np.log(size)) ** power) if gain > 2 * error else 0.0

    scores: dict[int, float] = {}
    untried = {least, *(size for size in ladders[0].sizes if size > least)}
    while untried:
        scores |= {size: score(size) for size in untried}
        leaders = sorted(scores, key=lambda size: (-scores[size], size))[:N_LEADERS]
        gaps = (pair for pair in pairwise(sorted(scores)) if set(pair) & set(leaders))
        untried = {sum(pair) // 2 for pair in gaps} - scores.keys()
    return scores
