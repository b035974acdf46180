"""Choose the number of mixed topics by the likelihood of held-out documents."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._model.admixture import Admixture
from .._model.emphasis import Emphasis
from .._moments.grow import Limits
from .._refine.merge import Merger
from .._refine.variational import run_em
from .._utils.typing import Floats
from .auto import N_FOLDS
from .mixed import as_partition, check_size, weighted_admixture
from .settings import Settings
from .training import Training
from .tree import fit_tree

SHRINKAGE = 0.95  # the share of topics kept from one size tried to the next; at least one goes
PATIENCE = 3  # sizes tried below the best one so far


def choose_n_topics(training: Training, n_clusters: int, alpha0: float) -> int:
    """Return how many topics the documents mix, given how many clusters they form.

    Clusters overcount topics, since each common blend of topics makes a cluster of its own.
    """
    check_size(training, n_clusters)
    if n_clusters == 1:
        return 1
    clusters = fit_tree(training, Limits(n_clusters)).model
    start = weighted_admixture(clusters.topics, alpha0, clusters.word_weights)
    search = partial(_merge_while_it_pays, model=start, settings=training.method.settings)
    return training.on_sample(search, n_clusters)


def _merge_while_it_pays(sample: Sample, model: Admixture, settings: Settings) -> int:
    """Fit ever fewer topics to three quarters of the sample, and score the other quarter."""
    held_out = np.arange(len(sample.weights)) % N_FOLDS == 1
    if np.count_nonzero(held_out) < 2:
        return 1
    training, test = (sample.subset(np.flatnonzero(rows)) for rows in (~held_out, held_out))
    gains: dict[int, float] = {}
    while True:
        estimate, n_topics = run_em(training, model, n_rounds=1), model.shape[0]
        gains[n_topics] = test.corpus.sum(_gain, _on_seen_words(estimate.model))
        price = settings.cluster_price * max(*gains.values(), 0)
        best = max(sorted(gains), key=lambda size: gains[size] - price * size)
        if n_topics == 1 or sum(size < best for size in gains) == PATIENCE:
            return best
        partition = as_partition(estimate, estimate.model.topics.weights)
        merger = Merger(partition, settings.merge_evenness, settings.min_confusion)
        merger.merge_down(int(SHRINKAGE * n_topics), 0.0, strict=False)
        model = estimate.grouped(np.unique(merger.group, return_inverse=True)[1]).model


def _on_seen_words(model: Admixture) -> Admixture:
    """Ignore the words that only held-out documents have."""
    weights: Floats = np.sign(model.topics.background)
    if model.emphasis is not None:
        weights *= model.emphasis.weights
    return replace(model, emphasis=Emphasis(weights))


def _gain(block: Block, model: Admixture) -> float:
    counts = model.read(block)
    return float(block.weights @ model.bounds(counts, model.posteriors(counts)))
