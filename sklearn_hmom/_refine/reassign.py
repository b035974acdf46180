"""Move documents between clusters, each scored with itself left out of its own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import Block
from .._data.sample import NO_THEME
from .._model.centers import Centers, Emphasis, background_of, smoothing_of
from .._model.statistics import Statistics
from .._numeric.judge import ClusterWords, Judge
from .._numeric.rows import damped_singles
from .._numeric.sparse import divide, row_sums, total_by_label
from .._utils.typing import Bools, Floats, Ints, Sparse
from .nuisances import Cleaned

NO_ROWS = np.arange(0)


class Scoring(NamedTuple):
    """How a round of reassignment scores documents. The fields are those of `Centers`."""

    emphasis: Emphasis
    odds: float
    independence: float


class Partition(NamedTuple):
    """What is known of a set of clusters, without their documents."""

    centers: Centers
    overlap: Floats  # [a, b]: the probability that the documents of a give to b, and back
    themes: Ints  # each cluster's given theme, or NO_THEME
    memberships: Sparse | None = None  # [a, c]: the documents of a in each coarser cluster c
    votes: Floats | None = None  # [a, c]: those in each category c, if categories are wanted

    @classmethod
    def of(cls, centers: Centers, overlap: Floats) -> "Partition":
        """Return clusters of which none has a given theme."""
        return cls(centers, overlap, np.full(len(overlap), NO_THEME))

    @property
    def statistics(self) -> Statistics:
        return self.centers.statistics

    @property
    def is_theme(self) -> Bools:
        is_theme: Bools = self.themes != NO_THEME
        return is_theme

    @property
    def n_clusters(self) -> int:
        return len(self.overlap)

    def take(self, clusters: Ints) -> "Partition":
        """Return these clusters only, in the order given."""
        centers = replace(self.centers, statistics=self.statistics.take(clusters))
        memberships = None if self.memberships is None else self.memberships[clusters]
        overlap = self.overlap[np.ix_(clusters, clusters)]
        votes = None if self.votes is None else self.votes[clusters]
        return Partition(centers, overlap, self.themes[clusters], memberships, votes)


class Round(NamedTuple):
    """What a round of reassignment ends with."""

    labels: Ints
    partition: Partition
    fits: Floats  # the nats per word that each document gains from its cluster's other ones
    claims: tuple[tuple[int, int], ...] = ()  # a theme's cluster, and another that is part of it


def reassign(
    cleaned: Cleaned,
    labels: Ints,
    scoring: Scoring,
    n_needed: int,
    min_size: float,
    *,
    n_passes: int,
    contrast: float,
    border: float = np.inf,
    size_power: float = 0.5,
    pinned: Ints = NO_ROWS,
) -> tuple[Round, Ints]:
    """Improve a partition. Clusters may vanish, as long as `n_needed` of `min_size` remain.

    The first and last pass score every document. Those between score only the ones that have just
    moved, or whose margin over the next cluster is within the share `border` of their lead.
    The `pinned` rows stay where they are; the clusters that they would choose are returned too.
    """
    sizes, (emphasis, odds, independence) = cleaned.sample.weights, scoring
    block, n_clusters = cleaned.block, int(labels.max()) + 1
    values, lengths = damped_singles(block.counts, emphasis.weights, emphasis.power)
    words = ClusterWords(values, block.weights, labels, n_clusters, np.sqrt(lengths))
    background = background_of(words.totals(), len(cleaned.words))

    rows: slice | Ints = slice(None)
    leads, margins, sharpness = np.zeros(len(labels)), np.zeros(len(labels)), 1.0
    earlier, passes_left = labels[:0], n_passes
    while (passes_left := passes_left - 1) >= 0:
        judge = _judge(words, odds, background, size_power)
        judge.shares[pinned] = block.weights[pinned]  # an example's extra weight is no evidence
        if passes_left:
            best, _, leads[rows], margins[rows], _ = judge.choose(rows)
            sharpness = contrast * block.weights.sum() / max(block.weights @ leads, 1e-9)
        else:
            tempering = np.maximum(sharpness, independence * words.lengths)
            best, tops, _, _, overlap = judge.choose(rows := slice(None), tempering)
        chosen = labels.copy()
        chosen[rows] = best
        chosen[pinned] = labels[pinned]
        chosen = _spare(labels, chosen, sizes, n_needed, min_size)
        if passes_left > 1:
            rows = np.flatnonzero((margins / border <= leads) | (chosen != labels))
        if passes_left > 2 and np.array_equal(chosen, earlier):
            passes_left = 2 - passes_left % 2  # labels alternate between two states; skip ahead
        earlier, labels = labels, chosen
        words.move(labels)

    assert overlap is not None
    statistics = Statistics(words.counts(), total_by_label(labels, sizes, n_clusters))
    centers = Centers(statistics, odds, sharpness, independence, emphasis)
    partition, is_left = Partition.of(centers, overlap + overlap.T), statistics.sizes > 0
    preferred = np.where(is_left[best[pinned]], best[pinned], labels[pinned])
    if not is_left.all():
        numbers, partition = np.cumsum(is_left) - 1, partition.take(np.flatnonzero(is_left))
        labels, preferred = numbers[labels], numbers[preferred]
    return Round(labels, partition, divide(tops, words.lengths)), preferred


def reassign_batch(
    block: Block, labels: Ints, centers: Centers, unit: float, movable: Bools, n_passes: int
) -> Ints:
    """Reassign a batch among fitted centers, each of which takes part as one pinned row.

    The batch's documents then support each other, which finds what the centers have yet to learn.
    A weight of 1 in the block stands for `unit` documents of the centers.
    """
    earlier = centers.statistics
    values, _ = damped_singles(centers.read(block).counts, np.ones(centers.shape[1]), power=1)
    free = np.flatnonzero(movable & (np.diff(values.indptr) > 0))
    if len(free) < 2:
        return labels
    totals = earlier.counts.sum(axis=0) / unit + block.weights @ values
    used = np.flatnonzero(np.bincount(values.indices))
    background = np.append(background_of(totals, int(np.count_nonzero(totals)))[used], 1)

    # The columns are the batch's words, and a last one for the centers' mass on all other words.
    shared, n_centers = earlier.counts[:, used], len(earlier.sizes)
    rest = sparse.csr_array(np.maximum(earlier.masses - shared.sum(axis=1), 0)[:, None])
    parts = [[values[:, used], sparse.csr_array((len(labels), 1))], [shared, rest]]
    rows = sparse.block_array(parts, format="csr", dtype=np.float32)
    rows.sort_indices()
    weights = np.append(block.weights, np.full(n_centers, 1 / unit))
    labels = np.append(labels, np.arange(n_centers))

    words = ClusterWords(rows, weights, labels, n_centers, row_sums(rows, rows.data).astype(float))
    for _ in range(n_passes):
        best = _judge(words, centers.odds, background).choose(free).best
        if np.array_equal(best, labels[free]):
            break
        labels[free] = best
        words.move(labels)
    return labels[:-n_centers]


def with_misfit_cluster(labels: Ints, fits: Floats, share: float, pinned: Ints) -> Ints:
    """Move the share of documents that fit worst to a new cluster.

    A topic too rare for the moments to see gathers there. If there is none, it is merged away.
    """
    labels, n_worst = labels.copy(), int(share * len(labels))
    worst = np.flatnonzero(fits <= np.partition(fits, n_worst)[n_worst])
    worst = worst[np.argsort(fits[worst], kind="stable")[:n_worst]]
    labels[np.setdiff1d(worst, pinned)] = labels.max() + 1
    return labels


def _judge(words: ClusterWords, odds: float, background: Floats, size_power: float = 0.5) -> Judge:
    """Return the scorer for one pass. It leaves out one copy of a row: its repeats support it."""
    smoothing = smoothing_of(words.masses, odds, size_power)
    return Judge(words, smoothing, background, np.minimum(words.weights, 1))


def _spare(old: Ints, new: Ints, weights: Floats, n_needed: int, min_size: float) -> Ints:
    """Undo moves out of clusters that would fall below `min_size`, if too few would be left."""
    n_clusters = int(old.max()) + 1
    while True:
        sizes = total_by_label(new, weights, n_clusters)
        failing = (sizes == 0) | (sizes < min_size)
        if np.count_nonzero(~failing) >= n_needed:
            return new
        if not (leaving := failing[old] & (new != old)).any():
            return new
        new = np.where(leaving, old, new)
