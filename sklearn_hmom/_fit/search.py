"""The rounds of a search: weigh the words, reassign the documents, merge some clusters."""

from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy import sparse

from .._model.centers import Emphasis
from .._model.statistics import Statistics
from .._refine.assign import recenter
from .._refine.merge import Merger
from .._refine.nuisances import Cleaned
from .._refine.reassign import Partition, Round, Scoring, reassign, with_misfit_cluster
from .._refine.weights import choose_odds, informative_weights, measure_misfit, usage_of
from .._utils.typing import Floats, Ints, Sparse
from .options import Settings, Training

MAX_CLUSTERS = 5000  # merging compares every pair


def last_round(
    cleaned: Cleaned, labels: Ints, n_clusters: int, min_size: float, settings: Settings
) -> Round:
    """Run all the `rounds`, and return what the last one found."""
    return deque(rounds(cleaned, labels, n_clusters, min_size, settings), maxlen=1).pop()


def rounds(
    cleaned: Cleaned, labels: Ints, n_clusters: int, min_size: float, settings: Settings
) -> Iterator[Round]:
    """Yield the clusters after each round of reassignment; each round has fewer."""
    n_at_first, misfit = max(int(labels.max()) + 1, n_clusters + 1), 0.0
    mean_size = cleaned.block.weights.sum() / n_clusters
    min_support = min(settings.stray_documents, settings.stray_share * mean_size)
    for number in count():
        labels = np.unique(labels, return_inverse=True)[1]
        if misfit < 1:  # coarser clusters never fit better
            misfit = measure_misfit(cleaned.sample, labels)
        is_fine = labels.max() >= 2 * n_clusters
        labels, partition, fits = reassign(
            cleaned,
            labels,
            choose_scoring(cleaned, labels, misfit, settings),
            n_clusters,
            min_size,
            n_passes=settings.n_passes,
            contrast=settings.contrast,
            border=settings.border,
            size_power=0.5 + is_fine * misfit * (settings.fine_size_power - 0.5),
        )
        yield Round(labels, partition, fits)
        n_now, smallest = partition.n_clusters, partition.statistics.sizes.min()
        if n_now == 1 or (n_now <= n_clusters and smallest >= min_size):
            return
        done = (n_at_first - n_now) / (n_at_first - n_clusters)
        cleaned.sample.corpus.report("refining", done)
        n_next = min(round(settings.shrinkage * n_now), n_now - 1)
        is_last = n_next * settings.shrinkage**0.5 <= n_clusters
        merger = Merger(partition, settings.merge_evenness, settings.min_confusion)
        merger.merge_down(n_clusters if is_last else n_next, min_size, min_support, strict=is_last)
        labels = merger.group[labels]
        if number == 0 and not is_last:
            labels = with_misfit_cluster(labels, fits, settings.misfit_share)


def coarse_memberships(
    cleaned: Cleaned, leaves: Ints, partition: Partition, settings: Settings
) -> Sparse:
    """Go on merging and reassigning down to two clusters, and count where each leaf's rows go.

    Merging alone cannot undo an early mistake; reassignment can, at every level.
    """
    centers, labels, n_leaves = partition.centers, leaves, partition.n_clusters
    assert centers.emphasis is not None
    scoring = Scoring(centers.emphasis, centers.odds, centers.independence)
    levels = [sparse.csr_array((n_leaves, 0))]
    while partition.n_clusters > 2:
        n_next = max(round(settings.coarse_shrinkage * partition.n_clusters), 2)
        merger = Merger(partition, settings.merge_evenness, settings.min_confusion)
        merger.merge_down(n_next, 0.0, settings.stray_documents, strict=False)
        labels = np.unique(merger.group, return_inverse=True)[1][labels]
        labels, partition, _ = reassign(
            cleaned,
            labels,
            scoring,
            n_next,
            0.0,
            n_passes=settings.n_coarse_passes,
            contrast=settings.contrast,
            border=settings.border,
        )
        levels.append(sparse.csr_array((cleaned.block.weights, (leaves, labels))))
    return sparse.hstack(levels, format="csr")


def choose_scoring(cleaned: Cleaned, labels: Ints, misfit: float, settings: Settings) -> Scoring:
    """Go from the plain likelihood, at no misfit, to roots, word weights and heavy smoothing."""
    usage = usage_of(cleaned.block, labels, int(labels.max()) + 1)
    weights = cleaned.word_weights
    if cleaned.learns_weights:
        weights = weights * learned_weights(usage, settings) ** misfit
    emphasis = Emphasis(weights, 1 + misfit * (settings.count_power - 1))
    odds = choose_odds(usage, misfit, settings.odds_per_novelty, settings.max_odds)
    return Scoring(emphasis, odds, independence=1 - misfit)


def learned_weights(usage: Statistics, settings: Settings) -> Floats:
    """Weigh the words of a text, given how many documents of each cluster use them."""
    return informative_weights(
        usage,
        common_share=settings.common_share,
        least_information=settings.least_information,
        boost=settings.boost,
    )


def on_whole_corpus(training: Training, partition: Partition, n_clusters: int) -> Partition:
    """Carry a partition over from the sample that was drawn for `n_clusters`."""
    share, emphasis = training.sampled_share(n_clusters), partition.centers.emphasis
    if share == 1 or emphasis is None:
        return partition
    weights = training.options.word_weights
    if weights is None:
        # Words that the sample had once or never are merely rare.
        is_read = emphasis.weights > 0
        weights = np.where(is_read, emphasis.weights, np.median(emphasis.weights[is_read]))
    return recenter(training.corpus, partition, Emphasis(weights, emphasis.power), share)
