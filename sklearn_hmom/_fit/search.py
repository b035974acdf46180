"""The steps that the recipes share in searching a sample for clusters."""

from collections import deque
from collections.abc import Iterator

from .._data.sample import Sample
from .._moments.grow import Limits, grow
from .._refine.merge import Merger
from .._refine.reassign import Partition, reassign
from .._utils.typing import Ints
from .settings import Settings
from .training import Method

MAX_CLUSTERS = 5000  # merging compares every pair


def moment_leaves(sample: Sample, n_leaves: int, method: Method) -> Ints:
    """Return each document's leaf in a tree of two-way splits."""
    scheme, seed, settings = method
    limits = Limits(n_leaves)
    router = grow(sample.corpus, sample.n_words, limits, scheme, settings.n_split_passes, seed)
    return sample.corpus.per_row(router.labels)


def consolidate(
    sample: Sample, labels: Ints, n_clusters: int, min_size: float, settings: Settings
) -> Partition:
    """Reassign and merge in turns, until at most `n_clusters` are left."""
    return deque(rounds(sample, labels, n_clusters, min_size, settings), maxlen=1).pop()


def rounds(
    sample: Sample, labels: Ints, n_clusters: int, min_size: float, settings: Settings
) -> Iterator[Partition]:
    """Yield the partition after each round of reassignment; each has fewer clusters."""
    n_at_first = max(int(labels.max()) + 1, n_clusters + 1)
    while True:
        labels, partition = reassign(
            sample,
            labels,
            n_clusters,
            min_size,
            n_passes=settings.n_passes,
            leave_out=settings.leave_out,
            odds_per_novelty=settings.odds_per_novelty,
            contrast=settings.contrast,
        )
        yield partition
        n_now, smallest = partition.n_clusters, partition.statistics.sizes.min()
        if n_now == 1 or (n_now <= n_clusters and smallest >= min_size):
            return
        sample.corpus.report("refining", (n_at_first - n_now) / (n_at_first - n_clusters))
        n_next = min(round(settings.shrinkage * n_now), n_now - 1)
        is_last = n_next * settings.shrinkage**0.5 <= n_clusters
        merger = Merger(partition, settings.merge_evenness, settings.min_confusion)
        merger.merge_down(n_clusters if is_last else n_next, min_size, strict=is_last)
        labels = merger.group[labels]
