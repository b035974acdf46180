"""Fit as the paper does: by the moments of the whole corpus, with no refinement."""

from dataclasses import replace

import numpy as np

from .._model.centers import Emphasis
from .._model.mixture import Mixture, estimate_mixture
from .._model.routing import Descent, Routing
from .._model.statistics import Statistics
from .._model.topic_model import TopicModel
from .._moments.flat import moment_topics
from .._moments.grow import Limits, grow
from .._refine.assign import assign, sizes_and_labels
from .options import Fit, Training, fit_of


def fit_paper_tree(training: Training, limits: Limits) -> Fit:
    """Split in two again and again, and assign by descending those splits."""
    emphasis, (corpus, survey, options, _) = _weighted(training)
    router = grow(corpus, len(survey.vocabulary.words), limits, options.scheme, 0, options.seed)
    choose = router.labels if emphasis is None else lambda b: router.labels(emphasis.apply(b))
    n_leaves = len(router.split_nodes) + 1
    assigned = assign(training.corpus, choose, n_leaves, damp=options.scheme.balanced)
    topics = estimate_mixture(assigned.statistics)
    routing = Routing.of(Descent(router, topics), emphasis)
    weights = None if emphasis is None else emphasis.weights
    return fit_of(training, assigned, topics, routing, weights, router.split_nodes)


def fit_paper_flat(training: Training, n_components: int) -> Fit:
    """Decompose the moments once, and order the topics from the heaviest down."""
    emphasis, (corpus, survey, options, _) = _weighted(training)
    topics = moment_topics(corpus, n_components, options.scheme, options.seed)
    if emphasis is not None:
        return _whole_topics(training, topics, emphasis)
    order = np.argsort(-topics.weights.round(12), kind="stable")
    for _ in range(2):
        topics = topics.take(order)
        sizes, labels = sizes_and_labels(corpus, topics.labels, len(order))
        # Topics that win no document go last, which keeps the labels free of gaps.
        order = np.argsort(sizes == 0, kind="stable")
        if (np.diff(order) > 0).all():
            break
    statistics = Statistics(topics.counts, topics.weights * survey.weight)
    return Fit(TopicModel(survey.vocabulary, statistics, topics, Routing.of(topics)), labels)


def _weighted(training: Training) -> tuple[Emphasis | None, Training]:
    """Multiply the counts by the user's word weights, if those differ at all."""
    corpus, survey, options, _ = training
    weights = options.word_weights
    if weights is None or (weights == weights[0]).all():
        return None, training
    emphasis = Emphasis(weights)
    has_counts = options.scheme.has_counts and bool(np.isin(weights, [0, 1]).all())
    options = replace(options, scheme=options.scheme._replace(has_counts=has_counts))
    return emphasis, Training(corpus.map(emphasis.apply), survey, options)


def _whole_topics(training: Training, weighted: Mixture, emphasis: Emphasis) -> Fit:
    """Assign by topics of weighted words, and describe each cluster by all of its words."""
    weighted = replace(weighted, background=np.where(emphasis.weights, weighted.background, 1))
    while True:
        routing = Routing.of(weighted, emphasis)
        assigned = assign(training.corpus, routing.labels, weighted.shape[0])
        if assigned.statistics.sizes.all():
            topics = estimate_mixture(assigned.statistics)
            return fit_of(training, assigned, topics, routing, emphasis.weights)
        weighted = weighted.take(np.flatnonzero(assigned.statistics.sizes))
