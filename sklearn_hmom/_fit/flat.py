"""Fit flat topics with one topic to a document, as the defaults do."""

from functools import partial

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._model.mixture import Mixture, estimate_mixture
from .._moments.flat import moment_topics
from .._refine.assign import assign, mend
from .._refine.em import unmix
from .._refine.reassign import Partition
from .._utils.typing import Ints
from .search import consolidate, on_whole_corpus
from .start import cleaned_sample, with_one_word_clusters
from .training import Fit, Method, Training, fit_of

MAX_EXTRA_COMPONENTS = 32  # joint diagonalization is cubic in the number of components


def fit_flat(training: Training, n_clusters: int) -> Fit:
    """Find the clusters on a sample, order them by size, assign every document."""
    corpus = training.corpus
    search = partial(_find_clusters, n_clusters=n_clusters, method=training.method)
    partition = training.on_sample(search, n_clusters)
    partition = on_whole_corpus(training, partition, n_clusters)
    while True:
        partition = partition.take(np.argsort(-partition.statistics.sizes, kind="stable"))
        assigned = assign(corpus, partition.centers.labels, partition.n_clusters)
        if (mended := mend(partition, assigned)) is None:
            break
        partition = mended
    topics = unmix(corpus, estimate_mixture(assigned.statistics), partition)
    return fit_of(training, assigned, topics, partition.centers)


def _find_clusters(sample: Sample, n_clusters: int, method: Method) -> Partition:
    """Decompose the moments into too many topics, then reassign and merge in turns."""
    scheme, seed, settings, _ = method
    n_at_first = min(settings.overgrowth * n_clusters, n_clusters + MAX_EXTRA_COMPONENTS)
    cleaned = cleaned_sample(sample, method)
    corpus = cleaned.start_corpus()
    topics = moment_topics(corpus, n_at_first, scheme, seed, rough=True)
    labels = with_one_word_clusters(cleaned, corpus.per_row(_nearest_topics, topics), n_at_first)
    return consolidate(cleaned, labels, n_clusters, 0.0, settings)


def _nearest_topics(block: Block, topics: Mixture) -> Ints:
    """Assign without the weights, which moments estimate poorly on real text."""
    labels: Ints = topics.log_ratios(block).argmax(axis=1)
    return labels
