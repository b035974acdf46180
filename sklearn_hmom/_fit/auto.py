"""Choose the number of clusters by the likelihood of held-out documents."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._data.vocabulary import Vocabulary
from .._model.mixture import Mixture, estimate_mixture
from .._model.statistics import Statistics
from .._refine.merge import Merger
from .._utils.typing import Bools, Floats
from .search import rounds
from .start import cleaned_sample, moment_leaves
from .training import Method

MAX_AUTO_CLUSTERS = 128
N_FOLDS = 4
ENOUGH_HELD_OUT = 250  # documents; a smaller sample is held out fold after fold
START_SIZE = 3  # documents per cluster, at the finest


def choose_n_clusters(sample: Sample, method: Method) -> int:
    """Cluster three quarters of the sample at every size, and score the other quarter."""
    if method.word_weights is not None:
        sample = sample.subset(np.flatnonzero(sample.whole.counts @ method.word_weights))
    folds = np.arange(len(sample.weights)) % N_FOLDS
    if len(folds) < 2 * N_FOLDS:
        return 1
    n_folds = min(N_FOLDS, -(-ENOUGH_HELD_OUT * N_FOLDS // len(folds)))
    by_fold = [_best_scores(sample, folds == fold, method) for fold in range(n_folds)]
    weights = np.concatenate([sample.weights[folds == fold] for fold in range(n_folds)])

    gains = {1: 0.0}
    for size in sorted(set.intersection(*map(set, by_fold))):
        scores = np.concatenate([fold[size] for fold in by_fold])
        gain = float(weights @ scores)
        if gain > 2 * np.linalg.norm(weights * (scores - gain / weights.sum())):  # beyond chance
            gains[size] = gain
    price = method.settings.cluster_price * max(gains.values())
    return max(gains, key=lambda size: gains[size] - price * size)


def _best_scores(sample: Sample, held_out: Bools, method: Method) -> dict[int, Floats]:
    """Return the held-out documents' gains, for each number of clusters of the others."""
    training, test = (sample.subset(np.flatnonzero(rows)) for rows in (~held_out, held_out))
    best: dict[int, Floats] = {}
    for size, scores in _scores_by_size(training, test, method):
        if size not in best or test.weights @ scores > test.weights @ best[size]:
            best[size] = scores
    return best


def _scores_by_size(training: Sample, test: Sample, method: Method) -> Iterator[tuple[int, Floats]]:
    settings = method.settings
    cleaned = cleaned_sample(training, method)
    known = Vocabulary(cleaned.words, training.n_words, has_counts=True)
    n_at_first = min(MAX_AUTO_CLUSTERS, max(len(training.weights) // START_SIZE, 2))
    labels = moment_leaves(cleaned, n_at_first, method)
    for _, partition, _ in rounds(cleaned, labels, 2, 0.0, settings):
        centers = partition.centers
        n_tokens = cleaned.block.weights @ centers.read(cleaned.block).lengths
        counts, sizes = centers.statistics.counts, centers.statistics.sizes
        statistics = Statistics(counts * (n_tokens / counts.sum()), sizes)
        # In text a word counts once, or any cluster would gain from a burst that it shares.
        assert centers.emphasis is not None
        reading = replace(centers.emphasis, power=centers.least_tempering)
        documents = test.corpus.map(known.encode).map(reading.apply).cache()
        merger = Merger(partition, settings.merge_evenness, settings.min_confusion)
        # Each round of reassignment speaks for the sizes down to the next round's.
        while merger.n_alive > max(settings.shrinkage * len(sizes) - 1, 1):
            groups = np.unique(merger.group, return_inverse=True)[1]
            topics = estimate_mixture(statistics.grouped(groups))
            # Text is not drawn from one topic, so its topics are taken as part background.
            background = (1 - centers.least_tempering) * topics.masses
            topics = replace(topics, smoothing=topics.smoothing + background)
            yield merger.n_alive, documents.per_row(_damped_scores, topics)
            merger.merge(*merger.best_pair())


def _damped_scores(block: Block, topics: Mixture) -> Floats:
    return topics.scores(block) * block.damping
