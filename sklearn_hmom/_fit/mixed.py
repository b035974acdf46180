"""Fit topics that documents mix, as in latent Dirichlet allocation."""

import numpy as np

from .._model.admixture import Admixture
from .._model.centers import Centers
from .._model.mixture import estimate_mixture
from .._model.topic_model import TopicModel
from .._model.tree import build_tree
from .._moments.flat import moment_topics
from .._moments.grow import Limits
from .._refine.agglomerate import agglomerate
from .._refine.assign import sizes_and_labels
from .._refine.reassign import Partition
from .._refine.variational import refine_topics
from .flat import flat_fit_of
from .training import Fit, Training


def fit_mixed_flat(training: Training, n_components: int, alpha0: float, refine: bool) -> Fit:
    """Decompose the corrected moments, then improve the topics by variational EM."""
    corpus, (scheme, seed, _) = training.corpus, training.method
    topics = moment_topics(corpus, n_components, scheme, seed, alpha0=alpha0)
    if refine:
        topics = refine_topics(corpus, Admixture(topics, alpha0)).topics
    return flat_fit_of(training, topics, alpha0)


def fit_mixed_tree(training: Training, limits: Limits, alpha0: float, refine: bool) -> Fit:
    """Fit flat topics, and merge them into a tree by their words."""
    flat = fit_mixed_flat(training, limits.n_leaves, alpha0, refine).model
    settings, topics = training.method.settings, flat.topics
    partition = Partition(Centers(flat.statistics, 1.0), np.eye(flat.n_clusters))
    partition, split_nodes = agglomerate(
        partition, limits.max_depth, settings.tree_evenness, settings.min_confusion
    )
    topics = estimate_mixture(partition.statistics)
    assigner = Admixture(topics, alpha0)
    _, labels = sizes_and_labels(training.corpus, assigner.labels, flat.n_clusters)
    tree = build_tree(split_nodes, np.bincount(labels, minlength=flat.n_clusters), topics.counts)
    return Fit(TopicModel(flat.vocabulary, partition.statistics, topics, assigner, tree), labels)
