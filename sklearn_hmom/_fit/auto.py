"""Choose the number of clusters by the likelihood of held-out documents.

The rounds of one search pass through ever fewer clusters. Each number k gets the score

    held-out gain over one topic / (1 + ln k)

Naming one of k clusters takes ln k nats, and in text any clusters gain about in proportion to that.
So the best k is the one that gains most for each nat. Themes, which have categories above them, are
finer: they pay only the root of that divisor. See docs/method.md.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._data.block import Block
from .._model.centers import Emphasis
from .._model.mixture import Mixture, estimate_mixture
from .._model.statistics import Statistics
from .._numeric.sparse import rows_by_column, with_values
from .._refine.answers import MIN_SHARE, NO_ANSWER
from .._refine.nuisances import Cleaned
from .._refine.reassign import Round
from .._utils.typing import Bools, Floats, Ints
from .options import FitOptions
from .search import MAX_CLUSTERS, first_labels, merged, rounds

FIRST_START = 192  # clusters; a search that picks over half of its start is repeated
AUTO_SAMPLE_CLUSTERS = 32  # the sample is drawn as for this many
GROWTH = 4  # of the start, from one search to the next
MIN_START_SIZE = 3  # documents per cluster
# A search reads this many non-zeros, or this many rows per cluster of its start if those are more.
ENTRIES, ROWS_PER_CLUSTER = 500_000, 20
N_LEADERS = 2  # the best sizes so far, on both sides of which further ones are tried
N_FOLDS = 6
ENOUGH_HELD_OUT = 200  # documents; a smaller sample is held out fold after fold
# A gain may be chance if it is under this many standard errors. In text it may also be if it is
# under this many nats, which any clusters earn by making up for misjudged word frequencies.
MIN_ERRORS, MIN_TEXT_GAIN = 2.0, 0.03
# From this misfit on, the documents count as text. At none they follow the model, the gain itself
# peaks at the true number, and the divisor is taken to a power that only breaks near-ties.
TEXT_MISFIT, LEAST_POWER = 0.25, 0.05
# For themes: the power of the divisor, and that of the scores by which sizes are averaged.
THEME_POWER, SHARPNESS = 0.5, 20
WORDS_PER_THEME = 20  # with fewer words in use, finer clusters tell apart only ways to say a thing
MIN_FURTHER_GAIN = 1.05  # of themes over the best single level, which is otherwise taken
ROOTS, M = 3, 1


class Choice(NamedTuple):
    """The best number of clusters, and where the search for them can go on from."""

    n_clusters: int
    scores: dict[int, float]  # for each number tried; 0 if its gain may be chance
    labels: Ints  # of all documents, in somewhat more clusters


def choose_n_clusters(cleaned: Cleaned, options: FitOptions) -> Choice:
    """Search on most of a sample, and score each number of clusters on the rest."""
    n_rows, least = len(cleaned.block.weights), options.least_clusters
    answers = cleaned.answers
    has_others = np.average(answers == NO_ANSWER, weights=cleaned.sample.weights) >= MIN_SHARE
    n_needed = max(least, int(answers.max() + 1 + has_others))
    if n_rows < 2 * N_FOLDS:
        return Choice(n_needed, {}, first_labels(cleaned, n_needed, options))
    most = min(max(n_rows // MIN_START_SIZE, least), MAX_CLUSTERS)
    start, scores = max(min(FIRST_START, round(ROOTS * n_rows**0.5)), 4 * least), dict[int, float]()
    while True:
        start = min(start, most)
        curve = Curve(list(_ladders(cleaned, start, max(least, 2), options)), least)
        if not options.two_levels:
            curve.close_in()
        scores |= curve.scores()
        best = max(sorted(scores), key=scores.__getitem__)
        if 1.5 * best <= start or start == most:
            break
        start, least = GROWTH * start, start // 4
    if options.two_levels and scores[best]:
        best = _n_themes(curve, len(cleaned.words))
        scores |= curve.scores()
    scores = dict(sorted(scores.items()))
    if best < n_needed:
        return Choice(n_needed, scores, first_labels(cleaned, n_needed, options))
    above = curve.ladders[0].round_above(best / options.settings.shrinkage**0.5).partition
    labels = above.centers.labels(cleaned.block)
    for cluster in np.flatnonzero(above.is_theme):
        labels[cleaned.themes == above.themes[cluster]] = cluster
    return Choice(best, scores, labels)


def _n_themes(curve: "Curve", n_words: int) -> int:
    """Return the size of the finer of two levels."""
    size = min(curve.mean_size(THEME_POWER), n_words / WORDS_PER_THEME)
    if size < 2 * curve.best:
        curve.close_in()
    is_finer = size > curve.best and curve.gain_at(size) > MIN_FURTHER_GAIN * curve.gain_at(
        curve.best
    )
    return round(size) if is_finer else curve.best


class Ladder:
    """The rounds of one search, and the documents that it held out."""

    def __init__(self, training: Cleaned, test: Block, rounds: list[Round], options: FitOptions):
        self.training, self.test, self.rounds, self.options = training, test, rounds, options
        self.sizes = [each.partition.n_clusters for each in rounds]
        self.textness = min((1 - rounds[0].partition.centers.independence) / TEXT_MISFIT, 1)
        self.is_known = rows_by_column(training.block.counts) > 1

    def round_above(self, size: float) -> Round:
        """Return the coarsest round with at least this many clusters, or else the finest."""
        return self.rounds[max(sum(each >= size for each in self.sizes) - 1, 0)]

    def gains(self, size: int) -> Floats:
        """Return each held-out document's gain. A size between two rounds is reached by merging."""
        found, block = self.round_above(size), self.training.block
        statistics, emphasis = found.partition.statistics, found.partition.centers.emphasis
        assert emphasis is not None
        size = min(size, found.partition.n_clusters - len(found.claims))
        if found.partition.n_clusters > size:
            statistics = statistics.grouped(merged(found, size, self.options.settings))
        # As in a fit, a word needs two documents. The held-out ones have no say in that.
        emphasis = Emphasis(emphasis.weights * self.is_known, 1 - self.textness)
        counts = statistics.counts
        counts = with_values(counts, counts.data * self.is_known.take(counts.indices)).copy()
        counts.eliminate_zeros()
        if not counts.nnz:
            return np.zeros(len(self.test.weights))
        counts.data *= block.weights @ (block.counts @ emphasis.weights) / counts.data.sum()
        statistics = Statistics(counts, statistics.sizes)
        topics = estimate_mixture(statistics.take(np.flatnonzero(statistics.masses)))
        # In text, a word counts once and topics are half background, or any cluster would gain
        # from a burst of one word. The noisy topics of a few documents need more background.
        odds = M * self.textness * max(ENOUGH_HELD_OUT / len(block.weights), 1) ** 0.5
        topics = replace(topics, smoothing=topics.smoothing + odds * topics.masses)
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


class Curve:
    """The held-out gain of each round's size and of any tried later; 0 if it may be chance."""

    def __init__(self, ladders: list[Ladder], least: int) -> None:
        self.ladders, self.weights = (
            ladders,
            np.concatenate([each.test.weights for each in ladders]),
        )
        self.textness = float(np.mean([ladder.textness for ladder in ladders]))
        sizes = {least, *(size for size in ladders[0].sizes if size > least)}
        self.gains = {size: self._gain(size) for size in sizes}

    def scores(self, power: float = 1.0) -> dict[int, float]:
        """Return the gains over (1 + ln size) ** power, from the smallest size up."""
        power *= max(self.textness, LEAST_POWER)
        sizes = sorted(self.gains)
        return {size: float(self.gains[size] / (1 + np.log(size)) ** power) for size in sizes}

    @property
    def best(self) -> int:
        scores = self.scores()
        return max(scores, key=scores.__getitem__)

    def close_in(self) -> None:
        """Try sizes around the best ones, by bisection."""
        while True:
            scores = self.scores()
            leaders = sorted(scores, key=lambda size: -scores[size])[:N_LEADERS]
            gaps = (pair for pair in pairwise(scores) if set(pair) & set(leaders))
            if not (untried := {sum(pair) // 2 for pair in gaps} - scores.keys()):
                return
            self.gains |= {size: self._gain(size) for size in untried}

    def gain_at(self, size: float) -> float:
        sizes, gains = zip(*sorted(self.gains.items()), strict=True)
        return float(np.interp(np.log(size), np.log(sizes), gains))

    def mean_size(self, power: float) -> float:
        """Average ln(size), weighted by a high power of the score.

        The score of text is so flat that a few more rows would move its peak far.
        """
        sizes, scores = zip(*self.scores(power).items(), strict=True)
        grid = np.linspace(0, np.log(sizes[-1]), 100)
        heights = np.interp(grid, np.log(sizes), scores, left=0) / max(scores)
        return float(np.exp(np.average(grid, weights=heights**SHARPNESS)))

    def _gain(self, size: int) -> float:
        if size == 1 or not len(self.weights):
            return 0.0
        gains = np.concatenate([ladder.gains(size) for ladder in self.ladders])
        gain = float(np.average(gains, weights=self.weights))
        error = np.linalg.norm(self.weights * (gains - gain)) / self.weights.sum()
        return gain if gain > max(MIN_ERRORS * error, MIN_TEXT_GAIN * self.textness) else 0.0
