"""Fit a topic tree: by default, and as the paper does."""

from functools import partial

import numpy as np

from .._data.sample import Sample
from .._model.assigners import Assigner, Descent
from .._model.mixture import Mixture, estimate_mixture
from .._model.tree import build_tree
from .._moments.grow import Limits, grow
from .._refine.agglomerate import agglomerate
from .._refine.assign import Assignment, assign, mend
from .._refine.em import unmix
from .._refine.reassign import Partition
from .._utils.typing import Ints
from .search import MAX_CLUSTERS, cleaned_sample, consolidate, moment_leaves, on_whole_corpus
from .training import Fit, Method, Training, fit_of


def fit_tree(training: Training, limits: Limits) -> Fit:
    """The default: find the leaves on a sample, merge them into a tree, assign every document."""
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
    topics = unmix(corpus, estimate_mixture(assigned.statistics), partition.overlap)
    return _as_tree(training, split_nodes, assigned, topics, partition.centers)


def find_leaves(sample: Sample, n_clusters: int, min_size: float, method: Method) -> Partition:
    """Split too finely by moments, then reassign and merge in turns."""
    n_at_first = min(method.settings.overgrowth * n_clusters, MAX_CLUSTERS)
    cleaned = cleaned_sample(sample, method)
    labels = moment_leaves(cleaned, n_at_first, method)
    return consolidate(cleaned, labels, n_clusters, min_size / sample.unit, method.settings)


def fit_paper_tree(training: Training, limits: Limits) -> Fit:
    """The paper: split the whole corpus by moments, and assign by descending those splits."""
    corpus, survey, (scheme, seed, *_) = training.corpus, training.survey, training.method
    router = grow(corpus, len(survey.vocabulary.words), limits, scheme, 0, seed)
    assigned = assign(corpus, router.labels, len(router.split_nodes) + 1, damp=scheme.balanced)
    topics = estimate_mixture(assigned.statistics)
    return _as_tree(training, router.split_nodes, assigned, topics, Descent(router, topics))


def _as_tree(
    training: Training, split_nodes: Ints, assigned: Assignment, topics: Mixture, assigner: Assigner
) -> Fit:
    n_rows = np.bincount(assigned.labels, minlength=len(split_nodes) + 1)
    tree = build_tree(split_nodes, n_rows, topics.counts)
    return fit_of(training, assigned, topics, assigner, tree)
