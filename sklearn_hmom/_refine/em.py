"""Expectation-maximization on a mixture, from the topics of hard clusters."""

import numpy as np

from .._data.block import Block
from .._data.corpus import Corpus
from .._model.mixture import Mixture, estimate_mixture
from .._model.statistics import Statistics
from .._numeric.sparse import as_sparse, with_values, word_totals
from .._utils.typing import Floats, MatrixLike
from .reassign import Partition

MAX_EM_PASSES = 30
NEGLIGIBLE_PROBABILITY = 1e-4  # dropping these keeps the topics' counts sparse


def unmix(corpus: Corpus, topics: Mixture, partition: Partition) -> Mixture:
    """Remove the bias that hard labels give to overlapping topics, by EM on the mixture.

    A step is taken only if it stands out from the sampling noise of the counts. So the topics
    converge as the corpus grows, and otherwise stay the plain counts of their clusters.
    """
    if not partition.centers.least_tempering:  # text is too far from the model for EM to help
        return topics
    noise = topics.counts.nnz / 4
    in_doubt = 1 - partition.overlap.trace() / partition.overlap.sum()
    if topics.masses.sum() * in_doubt**2 < noise:  # too little could move to be worth a pass
        return topics
    for _ in range(MAX_EM_PASSES):
        corpus.report("labelling", 0.5)
        counts, sizes = corpus.sum(_expected_counts, topics)
        counts = counts * (topics.masses.sum() / counts.sum())
        step, both = counts - topics.counts, counts + topics.counts
        chi_square = 2 * step.multiply(step).multiply(with_values(both, 1 / both.data)).sum()
        if chi_square < noise or not sizes.all():
            break
        topics = estimate_mixture(Statistics(counts, sizes))
    return topics


def _expected_counts(block: Block, topics: Mixture) -> tuple[MatrixLike, Floats]:
    posterior = topics.probabilities(block)
    posterior[posterior < NEGLIGIBLE_PROBABILITY] = 0
    posterior *= (block.weights * (block.lengths > 0) / posterior.sum(axis=1))[:, None]
    sizes = posterior.sum(axis=0)
    posterior *= block.damping[:, None]
    # Nearly all of the mass is on each document's likeliest topic, which has a faster product.
    likeliest = np.arange(len(posterior)), posterior.argmax(axis=1)
    counts = word_totals(block.counts, likeliest[1], posterior[likeliest], len(sizes))
    posterior[likeliest] = 0
    return counts + as_sparse(posterior).T.tocsr() @ block.counts, sizes
