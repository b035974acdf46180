"""Find clusters in a sample: split too finely by moments, then reassign and merge in turns."""

from collections import deque
from collections.abc import Iterator

from .._data.block import Block
from .._data.sample import Sample
from .._model.mixture import Mixture
from .._moments.flat import moment_topics
from .._moments.grow import Limits, grow
from .._moments.products import Scheme
from .._refine.merge import merge_down
from .._refine.reassign import Clusters, reassign
from .._utils.typing import Ints

# Splitting finely finds small topics; merging then repairs the splits that cut through a topic.
OVERGROWTH = 3
MAX_CLUSTERS = 5000  # merging compares every pair
MAX_EXTRA_COMPONENTS = 32  # joint diagonalisation is cubic in the number of components
SHRINKAGE = 0.69  # reaches a third in three rounds


def search_tree(
    sample: Sample, n_clusters: int, min_size: float, scheme: Scheme, seed: int
) -> Clusters:
    """Start from the leaves of a tree of two-way splits."""
    labels = overgrown_labels(sample, min(OVERGROWTH * n_clusters, MAX_CLUSTERS), scheme, seed)
    return deque(consolidate(sample, labels, n_clusters, min_size / sample.unit), maxlen=1).pop()


def search_flat(sample: Sample, n_clusters: int, scheme: Scheme, seed: int) -> Clusters:
    """Start from the components of one many-way decomposition."""
    n_components = min(OVERGROWTH * n_clusters, n_clusters + MAX_EXTRA_COMPONENTS)
    topics = moment_topics(sample.corpus, n_components, scheme, seed, rough=True)
    labels = sample.corpus.per_row(_nearest_topics, topics)
    return deque(consolidate(sample, labels, n_clusters), maxlen=1).pop()


def overgrown_labels(sample: Sample, n_leaves: int, scheme: Scheme, seed: int) -> Ints:
    router = grow(sample.corpus, sample.n_words, Limits(n_leaves), scheme, True, seed)
    return sample.corpus.per_row(router.labels)


def consolidate(
    sample: Sample, labels: Ints, n_clusters: int, min_size: float = 0.0
) -> Iterator[Clusters]:
    """Yield ever fewer clusters, ending with at most `n_clusters`."""
    n_at_first = max(int(labels.max()) + 1, n_clusters + 1)
    while True:
        labels, clusters = reassign(sample, labels, n_clusters, min_size)
        yield clusters
        sizes = clusters.centers.sizes
        if len(sizes) == 1 or (len(sizes) <= n_clusters and sizes.min() >= min_size):
            return
        sample.corpus.report("refining", (n_at_first - len(sizes)) / (n_at_first - n_clusters))
        fewer = min(round(SHRINKAGE * len(sizes)), len(sizes) - 1)
        is_last = fewer * SHRINKAGE**0.5 <= n_clusters
        groups = merge_down(clusters, n_clusters if is_last else fewer, min_size, strict=is_last)
        labels = groups[labels]


def _nearest_topics(block: Block, topics: Mixture) -> Ints:
    """Assign without the weights, which moments estimate poorly on real text."""
    labels: Ints = topics.log_ratios(block).argmax(axis=1)
    return labels
