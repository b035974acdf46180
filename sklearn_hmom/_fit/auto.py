"""Choose the number of clusters, or of mixed topics, by the likelihood of held-out documents."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._data.vocabulary import Vocabulary
from .._model.admixture import Admixture
from .._model.centers import Emphasis
from .._model.mixture import Mixture, estimate_mixture
from .._model.statistics import Statistics
from .._moments.grow import Limits
from .._refine.merge import Merger
from .._refine.nuisances import clean
from .._refine.variational import run_em
from .._utils.typing import Bools, Floats
from .mixed import as_partition, check_size, weighted_admixture
from .options import FitOptions, Settings, Training
from .search import rounds
from .tree import fit_tree, moment_leaves

MAX_AUTO_CLUSTERS = 128
N_FOLDS = 4
ENOUGH_HELD_OUT = 250  # documents; a smaller sample is held out fold after fold
START_SIZE = 3  # documents per cluster, at the finest
# For mixed topics:
SHRINKAGE = 0.95  # the share of topics kept from one size tried to the next; at least one goes
PATIENCE = 3  # sizes tried below the best one so far


def choose_n_clusters(training: Training) -> int:
    """Return the number of clusters, or with `alpha0` above 0 that of the topics they mix."""
    options = training.options
    search = partial(_best_size, options=options)
    n_clusters = training.on_sample(search, MAX_AUTO_CLUSTERS // options.settings.overgrowth)
    return _choose_n_topics(training, n_clusters) if options.alpha0 else n_clusters


def _best_size(sample: Sample, options: FitOptions) -> int:
    """Cluster three quarters of the sample at every size, and score the other quarter."""
    if options.word_weights is not None:
        sample = sample.subset(np.flatnonzero(sample.whole.counts @ options.word_weights))
    folds = np.arange(len(sample.weights)) % N_FOLDS
    if len(folds) < 2 * N_FOLDS:
        return 1
    n_folds = min(N_FOLDS, -(-ENOUGH_HELD_OUT * N_FOLDS // len(folds)))
    by_fold = [_best_scores(sample, folds == fold, options) for fold in range(n_folds)]
    weights = np.concatenate([sample.weights[folds == fold] for fold in range(n_folds)])

    gains = {1: 0.0}
    for size in sorted(set.intersection(*map(set, by_fold))):
        scores = np.concatenate([fold[size] for fold in by_fold])
        gain = float(weights @ scores)
        if gain > 2 * np.linalg.norm(weights * (scores - gain / weights.sum())):  # beyond chance
            gains[size] = gain
    price = options.settings.cluster_price * max(gains.values())
    return max(gains, key=lambda size: gains[size] - price * size)


def _best_scores(sample: Sample, held_out: Bools, options: FitOptions) -> dict[int, Floats]:
    """Return the held-out documents' gains, for each number of clusters of the others."""
    training, test = (sample.subset(np.flatnonzero(rows)) for rows in (~held_out, held_out))
    best: dict[int, Floats] = {}
    for size, scores in _scores_by_size(training, test, options):
        if size not in best or test.weights @ scores > test.weights @ best[size]:
            best[size] = scores
    return best


def _scores_by_size(
    training: Sample, test: Sample, options: FitOptions
) -> Iterator[tuple[int, Floats]]:
    settings = options.settings
    cleaned = clean(training, options.word_weights, options.seed, settings.max_length)
    known = Vocabulary(cleaned.words, training.n_words, has_counts=True)
    n_at_first = min(MAX_AUTO_CLUSTERS, max(len(training.weights) // START_SIZE, 2))
    labels = moment_leaves(cleaned, n_at_first, options)
    for _, partition, _ in rounds(cleaned, labels, 2, 0.0, settings):
        centers = partition.centers
        n_tokens = cleaned.block.weights @ centers.read(cleaned.block).lengths
        counts, sizes = centers.statistics.counts, centers.statistics.sizes
        statistics = Statistics(counts * (n_tokens / counts.sum()), sizes)
        # In text a word counts once, or any cluster would gain from a burst that it shares.
        assert centers.emphasis is not None
        reading = replace(centers.emphasis, power=centers.independence)
        documents = test.corpus.map(known.encode).map(reading.apply).cache()
        merger = Merger(partition, settings.merge_evenness, settings.min_confusion)
        # Each round of reassignment speaks for the sizes down to the next round's.
        while merger.n_alive > max(settings.shrinkage * len(sizes) - 1, 1):
            groups = np.unique(merger.group, return_inverse=True)[1]
            topics = estimate_mixture(statistics.grouped(groups))
            # Text is not drawn from one topic, so its topics are taken as part background.
            background = (1 - centers.independence) * topics.masses
            topics = replace(topics, smoothing=topics.smoothing + background)
            yield merger.n_alive, documents.per_row(_damped_scores, topics)
            merger.merge(*merger.best_pair())


def _damped_scores(block: Block, topics: Mixture) -> Floats:
    return topics.scores(block) * block.damping


def _choose_n_topics(training: Training, n_clusters: int) -> int:
    """Return how many topics the documents mix, given how many clusters they form.

    Clusters overcount topics, since each common blend of topics makes a cluster of its own.
    """
    check_size(training, n_clusters)
    if n_clusters == 1:
        return 1
    clusters = fit_tree(training, Limits(n_clusters)).model
    start = weighted_admixture(clusters.topics, training.options.alpha0, clusters.word_weights)
    search = partial(_merge_while_it_pays, model=start, settings=training.options.settings)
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
