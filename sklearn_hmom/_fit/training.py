"""What every recipe starts from, and what it returns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._data.corpus import Corpus, Result
from .._data.sample import Sample, Survey, search_sample, survey_corpus
from .._model.assigners import Assigner
from .._model.mixture import Mixture
from .._model.topic_model import TopicModel
from .._model.tree import build_tree
from .._moments.products import Scheme
from .._refine.assign import Assignment
from .._utils.typing import Floats, Ints
from .settings import Settings


class Method(NamedTuple):
    """How to fit. It holds no documents, so it can travel to a Dask worker."""

    scheme: Scheme
    seed: int
    settings: Settings
    word_weights: Floats | None  # the user's, by word in use; None to learn them


class Training(NamedTuple):
    """A checked corpus over the words in use, and the method to fit it with."""

    corpus: Corpus
    survey: Survey
    method: Method

    @property
    def word_weights(self) -> Floats | None:
        return self.method.word_weights

    def on_sample(self, search: Callable[[Sample], Result], n_clusters: int) -> Result:
        """Call `search` on a sample that is large enough for `n_clusters`."""
        size = self.survey.sample_size(n_clusters)
        return search_sample(self.corpus, self.survey, size, self.method.seed, search)

    def sampled_share(self, n_clusters: int) -> float:
        """The share of the rows that `on_sample` reads."""
        return min(self.survey.sample_size(n_clusters) / self.survey.n_rows, 1)


class Fit(NamedTuple):
    """A model, and the cluster that it gives each training document."""

    model: TopicModel
    labels: Ints


def fit_of(
    training: Training,
    assigned: Assignment,
    topics: Mixture,
    assigner: Assigner,
    split_nodes: Ints | None = None,
) -> Fit:
    """Gather the parts of a model: a tree if there are `split_nodes`, and else flat topics."""
    tree = None
    if split_nodes is not None:
        n_rows = np.bincount(assigned.labels, minlength=len(split_nodes) + 1)
        tree = build_tree(split_nodes, n_rows, topics.counts)
    emphasis = getattr(assigner, "emphasis", None)
    weights = None if emphasis is None else emphasis.weights
    vocabulary, (labels, statistics, usage, _) = training.survey.vocabulary, assigned
    return Fit(TopicModel(vocabulary, statistics, topics, assigner, tree, weights, usage), labels)


def prepare(
    corpus: Corpus,
    *,
    balanced: bool,
    seed: int,
    settings: Settings,
    column_weights: Floats | None,
    cache: bool,
) -> Training:
    """Check every value, and narrow the corpus to the words in use."""
    corpus.report("reading", 0)
    corpus = corpus.cache() if cache else corpus
    survey = survey_corpus(corpus)
    corpus = corpus.map(survey.vocabulary.encode)
    word_weights = None if column_weights is None else column_weights[survey.vocabulary.words]
    if word_weights is not None and not word_weights.any():
        raise ValueError(
            'word_weights is 0 for every word of X. Give some a positive weight, or pass "auto".'
        )
    method = Method(Scheme(balanced, survey.vocabulary.has_counts), seed, settings, word_weights)
    return Training(corpus.cache() if cache else corpus, survey, method)
