"""Move documents between clusters, each judged with itself left out of its own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from .._data.block import Block
from .._data.sample import Sample
from .._model.centers import Centers
from .._model.statistics import Statistics
from .._numeric.sparse import (
    as_sparse,
    divide,
    per_entry,
    row_sums,
    sum_by_label,
    total_by_label,
    word_totals,
)
from .._utils.typing import Floats, Ints, MatrixLike
from .smoothing import choose_odds, own_share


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
    sample: Sample,
    labels: Ints,
    n_needed: int,
    min_size: float,
    *,
    n_passes: int,
    leave_out: bool,
    odds_per_novelty: tuple[float, float],
    contrast: float,
) -> tuple[Ints, Partition]:
    """Improve a partition. Clusters may vanish, as long as `n_needed` of `min_size` remain."""
    labels = np.unique(labels, return_inverse=True)[1]
    n_clusters = int(labels.max()) + 1
    corpus, weights = sample.corpus, sample.weights

    statistics, sharpness = summarize(sample, labels, n_clusters), 1.0
    odds = choose_odds(corpus, labels, statistics, odds_per_novelty)
    for passes_left in reversed(range(n_passes)):
        judge = Judge(Centers(statistics, odds, sharpness), leave_out)
        if passes_left:
            parts, lead = corpus.sum(judge.choose, labels)
            sharpness = contrast * weights.sum() / max(lead, 1e-9)
        else:
            parts, overlap = corpus.sum(judge.choose_and_compare, labels)
        labels = _spare(labels, np.concatenate(parts), weights, n_needed, min_size)
        statistics = summarize(sample, labels, n_clusters)

    partition = Partition(Centers(statistics, odds, sharpness), overlap + overlap.T)
    remaining, labels = np.unique(labels, return_inverse=True)
    return labels, partition.take(remaining)


def summarize(sample: Sample, labels: Ints, n_clusters: int) -> Statistics:
    """Return each cluster's damped word counts and weight."""
    counts = as_sparse(sample.corpus.sum(_count_words, labels, n_clusters))
    return Statistics(counts, total_by_label(labels, sample.weights, n_clusters))


def _count_words(block: Block, labels: Ints, n_clusters: int) -> MatrixLike:
    return word_totals(block.counts, labels[block.rows], block.weights * block.damping, n_clusters)


class Judge:
    """Scores documents against every center, in single precision."""

    def __init__(self, centers: Centers, leave_out: bool = True) -> None:
        self.centers, self.leave_out = centers, leave_out
        self.mixture = mixture = centers.mixture
        self.logs = mixture.log_table(np.float32)
        self.rarity = (1 / mixture.background).astype(np.float32)

    def choose(self, block: Block, labels: Ints) -> tuple[list[Ints], float]:
        """Return the best clusters, and their total lead over the average cluster."""
        scores, best = self.score(block, labels)
        leads = scores[np.arange(len(best)), best] - scores.mean(axis=1)
        return [best], float(block.weights @ leads)

    def choose_and_compare(self, block: Block, labels: Ints) -> tuple[list[Ints], Floats]:
        """Return the best clusters, and the probability that their documents give to each other."""
        scores, best = self.score(block, labels)
        scores *= divide(self.centers.tempering(block), block.damping)[:, None]
        probabilities = softmax(scores, axis=1)
        return [best], sum_by_label(probabilities, best, block.weights, scores.shape[1])

    def score(self, block: Block, labels: Ints) -> tuple[Floats, Ints]:
        X, own = block.damped, labels[block.rows]
        masses, smoothing = self.mixture.masses, self.mixture.smoothing
        mass = block.lengths * block.damping
        scores = self.logs.product(X)
        scores -= np.outer(mass.astype(np.float32), np.log1p(masses / smoothing).astype(np.float32))

        # Left in, a document's own rare words would hold it wherever it is.
        others = np.exp(self.logs.lookup(per_entry(X, own), X.indices))
        per_count = per_entry(X, divide(1.0, smoothing).astype(np.float32)[own])
        others -= self.leave_out * own_share(block) * per_count * self.rarity.take(X.indices)
        mass_of_others = np.maximum(masses[own] - np.minimum(block.weights, 1) * mass, 0)
        word_terms = row_sums(X, X.data * np.log(np.maximum(others, 1)))
        own_score = word_terms - mass * np.log1p(mass_of_others / smoothing[own])
        scores[np.arange(len(own)), own] = own_score

        if not masses.all():
            scores[:, masses == 0] = scores.min(axis=1, keepdims=True) - 1
        return scores, scores.argmax(axis=1)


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
