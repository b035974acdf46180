"""Move documents between clusters, each judged with itself left out of its own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._model.centers import Centers, background_of, smoothing_of
from .._model.emphasis import Emphasis
from .._model.statistics import Statistics
from .._numeric.judge import ClusterWords, Judge
from .._numeric.rows import damped_singles
from .._numeric.sparse import divide, total_by_label
from .._utils.typing import Floats, Ints, Sparse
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
    memberships: Sparse | None = None  # [a, c]: the documents of a in each coarser cluster c

    @property
    def statistics(self) -> Statistics:
        return self.centers.statistics

    @property
    def n_clusters(self) -> int:
        return len(self.overlap)

    def take(self, clusters: Ints) -> "Partition":
        """Return these clusters only, in the order given."""
        centers = replace(self.centers, statistics=self.statistics.take(clusters))
        memberships = None if self.memberships is None else self.memberships[clusters]
        return Partition(centers, self.overlap[np.ix_(clusters, clusters)], memberships)


class Round(NamedTuple):
    """What a round of reassignment ends with."""

    labels: Ints
    partition: Partition
    fits: Floats  # the nats per word that each document gains from its cluster's other ones


def reassign(
    cleaned: Cleaned,
    labels: Ints,
    reading: Reading,
    n_needed: int,
    min_size: float,
    *,
    n_passes: int,
    contrast: float,
    border: float = np.inf,
    size_power: float = 0.5,
    leave_out: bool = True,
    damp: bool = True,
) -> Round:
    """Improve a partition. Clusters may vanish, as long as `n_needed` of `min_size` remain.

    The first and last pass judge every document. Those between judge only the ones that have just
    moved, or whose margin over the next cluster is within the share `border` of their lead.
    """
    sizes = cleaned.sample.weights
    emphasis, odds, least_tempering = reading
    block, n_clusters = cleaned.block, int(labels.max()) + 1
    values, lengths = damped_singles(block.counts, emphasis.weights, emphasis.power)
    if not damp:
        values = emphasis.apply(block).counts
    words = ClusterWords(values, block.weights, labels, n_clusters)
    background = background_of(words.totals(), len(cleaned.words))
    shares = cleaned.shares * leave_out

    rows: Ints
    everyone = rows = np.arange(len(labels), dtype=np.intc)
    leads, margins, sharpness = np.zeros(len(labels)), np.zeros(len(labels)), 1.0
    for passes_left in reversed(range(n_passes)):
        judge = Judge(words, smoothing_of(words.masses, odds, size_power), background, shares)
        if passes_left:
            best, _, leads[rows], margins[rows], _ = judge.choose(rows)
            sharpness = contrast * block.weights.sum() / max(block.weights @ leads, 1e-9)
        else:
            tempering = np.maximum(sharpness, least_tempering * np.sqrt(lengths))
            best, tops, _, _, overlap = judge.choose(rows := everyone, tempering)
        chosen = labels.copy()
        chosen[rows] = best
        chosen = _spare(labels, chosen, sizes, n_needed, min_size)
        rows = np.flatnonzero((margins / border <= leads) | (chosen != labels))
        words.move(labels := chosen)

    assert overlap is not None
    statistics = Statistics(words.counts(), total_by_label(labels, sizes, n_clusters))
    centers = Centers(statistics, odds, sharpness, least_tempering, emphasis)
    partition = Partition(centers, overlap + overlap.T)
    remaining, labels = np.unique(labels, return_inverse=True)
    if len(remaining) < n_clusters:
        partition = partition.take(remaining)
    return Round(labels, partition, divide(tops, words.lengths))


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
