"""Variational EM for the topics of latent Dirichlet allocation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.block import Block
from .._data.corpus import Corpus
from .._data.sample import Sample
from .._model.admixture import Admixture, proportions
from .._model.mixture import Mixture
from .._numeric.sparse import as_sparse
from .._utils.typing import Floats, Ints, Sparse

# A topic that a document's kept posterior has shut out cannot return. A second round, which starts
# from nearly final topics, lets it; a third gains nothing.
N_ROUNDS = 2
MAX_PASSES = 50  # in a round
# Steps on each document's posterior in a pass. It is kept between passes, so few are needed.
N_STEPS = 2
# Taken from every count and given to the background, which smooths the topics and keeps them
# sparse. More would fill the gaps of sparse topics with the words of the others.
DISCOUNT = 0.25
# A round ends when a pass moves the counts by less than this share of their sampling variance.
# From there on EM fits noise: the likelihood of new documents no longer rises.
SETTLED = 0.003
LEAST_WEIGHT = 1e-10  # of a topic that no document uses, whose prior would underflow


class Estimate(NamedTuple):
    """A model, and how its topics meet in the documents that it was fitted to."""

    model: Admixture
    overlap: Floats  # [a, b]: the sum over documents of the share of a times the share of b

    def grouped(self, groups: Ints) -> "Estimate":
        """Return the estimate in which the topics of each group are one."""
        members = np.eye(groups.max() + 1)[groups]
        model = replace(self.model, topics=self.model.topics.grouped(groups))
        return Estimate(model, members.T @ self.overlap @ members)


def run_em(sample: Sample, model: Admixture, n_rounds: int = N_ROUNDS) -> Estimate:
    """Improve the topics until they settle, in rounds that each infer the documents afresh."""
    documents = sample.corpus.map(_with_read_counts, model).cache()
    for rounds_done in range(n_rounds):
        posteriors = documents.per_row(_first_posteriors, model)
        roots = np.zeros(model.shape[::-1])
        for done in range(MAX_PASSES):
            sample.corpus.report("labeling", (rounds_done + 1 - 0.8**done) / n_rounds)
            counts, parts = documents.sum(_expectations, model, posteriors)
            posteriors = np.concatenate(parts)
            sizes = sample.weights @ proportions(posteriors)
            model = replace(model, topics=discounted(counts, sizes, DISCOUNT))
            before, roots = roots, np.sqrt(counts)
            # The root of a count has variance 1/4, whatever its size.
            if ((roots - before) ** 2).sum() < SETTLED * model.topics.counts.nnz / 4:
                break
    theta = proportions(posteriors)
    return Estimate(model, (theta.T * sample.weights) @ theta)


def _with_read_counts(block: Block, model: Admixture) -> tuple[Block, Sparse]:
    return block, model.read(block)


def _first_posteriors(documents: tuple[Block, Sparse], model: Admixture) -> Floats:
    return model.posteriors(documents[1])


def _expectations(
    documents: tuple[Block, Sparse], model: Admixture, posteriors: Floats
) -> tuple[Floats, list[Floats]]:
    block, read = documents
    updated = model.updated(read, posteriors[block.rows], N_STEPS)
    return model.allot(block, updated), [updated]


def recount(corpus: Corpus, model: Admixture, unit: float) -> Admixture:
    """Take one pass of EM over a whole corpus, in which a typical document weighs `unit`."""
    counts, sizes = corpus.sum(_counts_and_sizes, model)
    return replace(model, topics=discounted(counts, sizes, DISCOUNT * unit))


def _counts_and_sizes(block: Block, model: Admixture) -> tuple[Floats, Floats]:
    posteriors = model.posteriors(model.read(block))
    sizes = (block.weights * (block.lengths > 0)) @ proportions(posteriors)
    return model.allot(block, posteriors), sizes


def overlap_of(block: Block, model: Admixture) -> Floats:
    """Return `Estimate.overlap` for these documents."""
    theta = model.probabilities(block)
    overlap: Floats = (theta.T * (block.weights * (block.lengths > 0))) @ theta
    return overlap


def discounted(counts: Floats, sizes: Floats, discount: float) -> Mixture:
    """Return the topics of (n_words, n_topics) counts, smoothed by absolute discounting."""
    # Even the faintest topic keeps its likeliest words.
    taken = np.minimum(counts, np.minimum(discount, counts.max(axis=0) / 2))
    kept = as_sparse(np.ascontiguousarray((counts - taken).T))
    totals = counts.sum(axis=1)
    sizes = sizes + LEAST_WEIGHT * sizes.sum()
    return Mixture(kept, taken.sum(axis=0), totals / totals.sum(), sizes / sizes.sum())
