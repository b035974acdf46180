"""Move documents between clusters, each judged with itself left out of its own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.block import Block
from .._model.centers import Centers, background_of, smoothing_of
from .._model.emphasis import Emphasis
from .._model.statistics import Statistics
from .._numeric.judge import ClusterWords, Judge
from .._numeric.sparse import divide, total_by_label
from .._utils.typing import Floats, Ints
from .cleaning import Cleaned


class Reading(NamedTuple):
    """How a round of reassignment scores documents. The fields are those of `Centers`."""

    emphasis: Emphasis
    odds: float
    least_tempering: float


class Partition(NamedTuple):
    """What is known of a set of clusters, without their documents."""

    centers: Centers
    overlap: Floats  # [a, b]: the probability that the documents of a give to b, and back

    @property
    def statistics(self) -> Statistics:
        return self.centers.statistics

    @property
    def n_clusters(self) -> int:
        return len(self.overlap)

    def take(self, clusters: Ints) -> "Partition":
        """Return these clusters only, in the order given."""
        centers = replace(self.centers, statistics=self.statistics.take(clusters))
        return Partition(centers, self.overlap[np.ix_(clusters, clusters)])


def reassign(
    cleaned: Cleaned,
    labels: Ints,
    reading: Reading,
    n_needed: int,
    min_size: float,
    *,
    n_passes: int,
    contrast: float,
    leave_out: bool = True,
    damp: bool = True,
) -> tuple[Ints, Partition]:
    """Improve a partition. Clusters may vanish, as long as `n_needed` of `min_size` remain."""
    corpus, sizes = cleaned.sample.corpus, cleaned.sample.weights
    emphasis, odds, least_tempering = reading
    block, n_clusters = emphasis.apply(cleaned.block), int(labels.max()) + 1
    values = block.damped if damp else block.counts
    words = ClusterWords(values, block.weights, labels, n_clusters)
    background = background_of(words.totals(), len(cleaned.words))
    shares = cleaned.shares * leave_out

    sharpness = 1.0
    for passes_left in reversed(range(n_passes)):
        judge = Judge(words, smoothing_of(words.masses, odds), background, shares)
        if passes_left:
            parts, lead = corpus.sum(_choose, judge)
            sharpness = contrast * block.weights.sum() / max(lead, 1e-9)
        else:
            tempering = np.maximum(sharpness, divide(least_tempering, block.damping))
            parts, overlap = corpus.sum(_choose_and_compare, judge, tempering)
        labels = _spare(labels, np.concatenate(parts), sizes, n_needed, min_size)
        words.move(labels)

    statistics = Statistics(words.counts(), total_by_label(labels, sizes, n_clusters))
    centers = Centers(statistics, odds, sharpness, least_tempering, emphasis)
    remaining, labels = np.unique(labels, return_inverse=True)
    return labels, Partition(centers, overlap + overlap.T).take(remaining)


def _choose(block: Block, judge: Judge) -> tuple[list[Ints], float]:
    """Return the best clusters, and their total lead over the average cluster."""
    verdict = judge.choose(block.rows)
    return [verdict.best], float(judge.words.weights[block.rows] @ verdict.leads)


def _choose_and_compare(block: Block, judge: Judge, tempering: Floats) -> tuple[list[Ints], Floats]:
    """Return the best clusters, and the probability that their documents give to each other."""
    verdict = judge.choose(block.rows, tempering[block.rows])
    assert verdict.overlap is not None
    return [verdict.best], verdict.overlap


def _spare(old: Ints, new: Ints, weights: Floats, n_needed: int, min_size: float) -> Ints:
    """Undo moves out of the clusters that would fail, if too few others would be left."""
    n_clusters = int(old.max()) + 1
    while True:
        sizes = total_by_label(new, weights, n_clusters)
        failing = (sizes == 0) | (sizes < min_size)
        leaving = failing[old] & (new != old)
        if np.count_nonzero(~failing) >= n_needed or not leaving.any():
            return new
        new = np.where(leaving, old, new)
