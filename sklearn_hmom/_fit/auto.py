"""Choose the number of clusters by the likelihood of held-out documents."""

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._data.vocabulary import Vocabulary
from .._model.mixture import Mixture, estimate_mixture
from .._moments.products import Scheme
from .._numeric.sparse import sum_by_label, total_by_label
from .._refine.merge import Merger
from .._utils.typing import Floats
from .search import SHRINKAGE, consolidate, overgrown_labels

MAX_AUTO_CLUSTERS = 128
HELD_OUT_EVERY = 4
# In real text every further split beats chance. To keep the tree readable, a cluster must also
# earn this share of all the likelihood that there is to gain.
PRICE = 1 / 200


def choose_n_clusters(sample: Sample, scheme: Scheme, seed: int) -> int:
    """Cluster three quarters of the sample at every size, and score the other quarter."""
    held_out = np.arange(len(sample.weights)) % HELD_OUT_EVERY == 1
    if np.count_nonzero(held_out) < 2:
        return 1
    training, test = (sample.subset(np.flatnonzero(rows)) for rows in (~held_out, held_out))
    tokens, damped = training.corpus.sum(_masses)

    gains: dict[int, float] = {1: 0.0}
    labels = overgrown_labels(training, MAX_AUTO_CLUSTERS, scheme, seed)
    for clusters in consolidate(training, labels, 2):
        counts, sizes = clusters.centers.counts, clusters.centers.sizes
        seen = Vocabulary(np.flatnonzero(counts.sum(axis=0)), sample.n_words, has_counts=True)
        counts = counts[:, seen.words] * (tokens / damped)
        documents = test.corpus.map(seen.encode).cache()
        merger = Merger(clusters)
        # Each round of reassignment speaks for the sizes down to the next round's.
        while merger.n_alive > max(SHRINKAGE * len(sizes) - 1, 1):
            groups = np.unique(merger.group, return_inverse=True)[1]
            merged = sum_by_label(counts, groups, np.ones(len(groups)), merger.n_alive)
            topics = estimate_mixture(merged, total_by_label(groups, sizes))
            scores = documents.per_row(_damped_scores, topics)
            gain = float(test.weights @ scores)
            chance = 2 * np.linalg.norm(test.weights * (scores - gain / test.weights.sum()))
            if gain > chance:
                gains[merger.n_alive] = max(gain, gains.get(merger.n_alive, 0))
            merger.merge(*merger.best_pair())
    price = PRICE * max(gains.values())
    return max(sorted(gains), key=lambda size: gains[size] - price * size)


def _masses(block: Block) -> tuple[float, float]:
    tokens = block.weights * block.lengths
    return float(tokens.sum()), float(tokens @ block.damping)


def _damped_scores(block: Block, topics: Mixture) -> Floats:
    return topics.scores(block) * block.damping
