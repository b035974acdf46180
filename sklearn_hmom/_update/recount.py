"""Bring the words and sizes of clusters up to date, after documents have come, gone or moved."""

from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from .._data.block import Block, has_blanks
from .._data.corpus import Corpus, LocalCorpus
from .._fit.options import Fit
from .._model.mixture import estimate_mixture
from .._model.statistics import Statistics
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, with_values
from .._refine.assign import Assignment, assign
from .._utils.typing import Floats, Ints

ROUNDING = 1e-6  # a count below this share of what it was is 0


class Sums(NamedTuple):
    """What some documents add to each cluster."""

    statistics: Statistics
    usage: Statistics


def sums_of(block: Block, n_clusters: int) -> Sums:
    """Sum documents into the clusters in which they are placed."""
    found = assign(LocalCorpus(blocks=[block]), attrgetter("placed"), n_clusters)
    return Sums(found.statistics, found.usage)


def recounted(
    model: TopicModel,
    found: Assignment | Sums,
    combine: Callable[[Statistics, Statistics], Statistics],
) -> TopicModel:
    """Replace each of the model's sums by `combine` of it and the same sum over other documents."""
    statistics = for_topics = combine(model.statistics, found.statistics)
    if model.is_em_corrected:
        sizes = model.topics.weights * model.statistics.sizes.sum()
        for_topics = combine(Statistics(model.topics.counts, sizes), found.statistics)
    usage = model.usage and combine(model.usage, found.usage)
    return replace(model, statistics=statistics, topics=estimate_mixture(for_topics), usage=usage)


def transferred(model: TopicModel, left: Sums, came: Sums) -> TopicModel:
    """Take some documents out of their clusters, and add others.

    A cluster loses the share of a word's count that it loses of the word's documents.
    """
    usage = model.document_counts
    lost = left.usage.counts.multiply(with_values(usage.counts, divide(1.0, usage.counts.data)))
    kept = 1 - divide(left.usage.sizes, usage.sizes)

    def combine(old: Statistics, added: Statistics) -> Statistics:
        counts = old.counts - old.counts.multiply(lost)
        counts = counts.multiply(counts > ROUNDING * old.counts).sorted_indices()
        remaining = Statistics(counts, old.sizes * kept).scaled((kept > ROUNDING) * 1.0)
        return remaining + added

    return recounted(model, came, combine)


def forgetting(model: TopicModel, sizes: Floats) -> TopicModel:
    """Make room in each cluster for documents of this weight, by shrinking the earlier ones."""
    usage = model.document_counts
    kept = np.maximum(1 - divide(sizes, usage.sizes), 0)
    # A word goes where less than half of a document would be left of its users.
    is_used = usage.scaled(kept).counts >= usage.one_document / 2
    kept *= is_used.sum(axis=1) > 0

    def shrunk(old: Statistics) -> Statistics:
        return Statistics(old.counts.multiply(is_used).sorted_indices(), old.sizes).scaled(kept)

    return replace(
        model, statistics=shrunk(model.statistics), usage=shrunk(usage), is_em_corrected=False
    )


def labeling(model: TopicModel, corpus: Corpus) -> Fit:
    """Return an edited model with the labels of X. Its empty rows stay where these put them."""
    model = model.with_blanks_in_largest()
    labels = corpus.map(model.vocabulary.encode).per_row(model.assigner.labels)
    return Fit(replace(model, has_blanks=model.has_blanks or corpus.sum(has_blanks)), labels)


def apportion(total: int, votes: Ints) -> Ints:
    """Return whole numbers in proportion to the votes, which add up to the total."""
    seats: Ints = np.diff(votes.cumsum() * total // max(votes.sum(), 1), prepend=0)
    return seats
