"""Choose the number of clusters by the likelihood of held-out documents."""

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._data.vocabulary import Vocabulary
from .._model.mixture import Mixture, estimate_mixture
from .._model.statistics import Statistics
from .._refine.merge import Merger
from .._utils.typing import Floats
from .search import cleaned_sample, moment_leaves, rounds
from .training import Method

MAX_AUTO_CLUSTERS = 128
HELD_OUT_EVERY = 4


def choose_n_clusters(sample: Sample, method: Method) -> int:
    """Cluster three quarters of the sample at every size, and score the other quarter."""
    settings = method.settings
    held_out = np.arange(len(sample.weights)) % HELD_OUT_EVERY == 1
    if np.count_nonzero(held_out) < 2:
        return 1
    training, test = (sample.subset(np.flatnonzero(rows)) for rows in (~held_out, held_out))
    cleaned = cleaned_sample(training, method)
    known = Vocabulary(cleaned.words, sample.n_words, has_counts=True)

    gains: dict[int, float] = {1: 0.0}
    labels = moment_leaves(cleaned, MAX_AUTO_CLUSTERS, method)
    for partition in rounds(cleaned, labels, 2, 0.0, settings):
        tokens = cleaned.block.weights @ partition.centers.read(cleaned.block).lengths
        counts, sizes = partition.statistics.counts, partition.statistics.sizes
        statistics = Statistics(counts * (tokens / counts.sum()), sizes)
        documents = test.corpus.map(known.encode).map(partition.centers.read).cache()
        merger = Merger(partition, settings.merge_evenness, settings.min_confusion)
        # Each round of reassignment speaks for the sizes down to the next round's.
        while merger.n_alive > max(settings.shrinkage * len(sizes) - 1, 1):
            groups = np.unique(merger.group, return_inverse=True)[1]
            topics = estimate_mixture(statistics.grouped(groups))
            scores = documents.per_row(_damped_scores, topics)
            gain = float(test.weights @ scores)
            chance = 2 * np.linalg.norm(test.weights * (scores - gain / test.weights.sum()))
            if gain > chance:
                gains[merger.n_alive] = max(gain, gains.get(merger.n_alive, 0))
            merger.merge(*merger.best_pair())
    price = settings.cluster_price * max(gains.values())
    return max(sorted(gains), key=lambda size: gains[size] - price * size)


def _damped_scores(block: Block, topics: Mixture) -> Floats:
    return topics.scores(block) * block.damping
