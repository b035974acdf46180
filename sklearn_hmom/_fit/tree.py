"""Fit a topic tree, as the defaults do."""

from functools import partial

from .._data.sample import Sample
from .._model.mixture import estimate_mixture
from .._moments.grow import Limits
from .._refine.agglomerate import agglomerate
from .._refine.assign import assign, mend
from .._refine.em import unmix
from .._refine.reassign import Partition
from .search import MAX_CLUSTERS, coarse_memberships, last_round, on_whole_corpus
from .start import cleaned_sample, moment_leaves
from .training import Fit, Method, Training, fit_of


def fit_tree(training: Training, limits: Limits) -> Fit:
    """Find the leaves on a sample, merge them into a tree, assign every document."""
    n_clusters, max_depth, min_size = limits
    if n_clusters > MAX_CLUSTERS:
        raise ValueError(
            f"refine=True handles at most {MAX_CLUSTERS} clusters. Lower n_clusters, pass "
            "refine=False, or fit a second tree on each cluster's documents."
        )
    corpus, settings = training.corpus, training.method.settings
    search = partial(find_leaves, n_clusters=n_clusters, min_size=min_size, method=training.method)
    partition = training.on_sample(search, n_clusters)
    partition = on_whole_corpus(training, partition, n_clusters)
    while True:
        partition, split_nodes = agglomerate(
            partition, max_depth, settings.tree_evenness, settings.min_confusion
        )
        assigned = assign(corpus, partition.centers.labels, partition.n_clusters)
        if (mended := mend(partition, assigned, min_size)) is None:
            break
        partition = mended
    topics = unmix(corpus, estimate_mixture(assigned.statistics), partition)
    return fit_of(training, assigned, topics, partition.centers, split_nodes)


def find_leaves(sample: Sample, n_clusters: int, min_size: float, method: Method) -> Partition:
    """Split too finely by moments, then reassign and merge in turns."""
    n_at_first = min(method.settings.overgrowth * n_clusters, MAX_CLUSTERS)
    cleaned = cleaned_sample(sample, method)
    labels = moment_leaves(cleaned, n_at_first, method)
    labels, leaves, _ = last_round(
        cleaned, labels, n_clusters, min_size / sample.unit, method.settings
    )
    memberships = coarse_memberships(cleaned, labels, leaves, method.settings)
    return Partition(cleaned.restore(leaves.centers), leaves.overlap, memberships)
