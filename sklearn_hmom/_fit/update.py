"""Add a batch of documents to a fitted tree."""

from dataclasses import replace

import numpy as np

from .._data.block import Block
from .._data.corpus import Corpus
from .._data.sample import survey_corpus
from .._data.vocabulary import Vocabulary
from .._model.assigners import Assigner
from .._model.centers import Centers
from .._model.edited import DROPPED, Edited, as_edited
from .._model.mixture import estimate_mixture
from .._model.statistics import Statistics
from .._model.topic_model import TopicModel
from .._model.tree import Tree, measured
from .._moments.products import Scheme
from .._refine.assign import Assignment, assign
from .._utils.typing import Floats, Ints
from .edit import has_words
from .learn import Lesson
from .placement import with_new_leaves
from .settings import Settings
from .training import Fit, Method, Training


def can_update(model: TopicModel) -> bool:
    """Tell whether centers assign the documents. Nothing else is a sum over them."""
    return model.admixture is None and all(
        isinstance(stage.assigner, Centers) for stage in as_edited(model.assigner).stages
    )


def update(
    model: TopicModel,
    corpus: Corpus,
    *,
    n_features: int,
    balanced: bool,
    seed: int,
    settings: Settings,
    column_weights: Floats | None,
    min_theme_size: float | None,
    cache: bool,
) -> Fit:
    """Learn the batch's words, teach each stage the documents that reach it, and add up.

    With a `min_theme_size`, the first stage also gets a center for each new theme.
    """
    corpus.report("reading", 0)
    if not corpus.sum(has_words):
        model = replace(model, vocabulary=replace(model.vocabulary, n_features=n_features))
        return Fit(model, corpus.map(model.vocabulary.encode).per_row(model.assigner.labels))
    survey, known = survey_corpus(corpus), model.vocabulary
    words = np.union1d(known.words, survey.vocabulary.words)
    vocabulary = Vocabulary(words, n_features, known.has_counts)
    positions = words.searchsorted(known.words)
    word_weights = None if column_weights is None else column_weights[words]
    method = Method(Scheme(balanced, known.has_counts), seed, settings, word_weights)
    corpus = corpus.map(vocabulary.encode)
    corpus = corpus.cache() if cache else corpus

    edited = as_edited(model.assigner).widened(positions, len(words))
    usage = model.document_counts.widened(positions, len(words))
    for number in range(len(edited.stages)):
        corpus.report("refining", number / len(edited.stages))
        visitors = corpus
        if number:
            visitors = corpus.map(_visitors, edited, number).cache()
            if not visitors.sum(has_words):
                continue
            survey = survey_corpus(visitors)
        lesson = Lesson(edited, number, usage, method, None if number else min_theme_size)
        edited = lesson.taught(Training(visitors, survey._replace(vocabulary=vocabulary), method))
    assigner, found = _assign_all(corpus, edited, model.n_clusters)

    def with_batch(earlier: Statistics) -> Statistics:
        return earlier.widened(positions, len(words)).padded(assigner.shape[0]) + found.statistics

    # Where EM has corrected the topics, their counts are not the clusters' own.
    statistics = corrected = with_batch(model.statistics)
    if not np.array_equal(model.topics.counts.data, model.statistics.counts.data):
        sizes = model.topics.weights * model.statistics.sizes.sum()
        corrected = with_batch(Statistics(model.topics.counts, sizes))
    emphasis = getattr(edited.stages[0].assigner, "emphasis", None)
    updated = TopicModel(
        vocabulary,
        statistics,
        estimate_mixture(corrected),
        assigner,
        word_weights=None if emphasis is None else emphasis.weights,
        usage=None if model.usage is None else usage.padded(assigner.shape[0]) + found.usage,
    )
    assert model.tree is not None
    return Fit(replace(updated, tree=_grown(model.tree, updated, found.labels)), found.labels)


def _assign_all(corpus: Corpus, edited: Edited, n_old: int) -> tuple[Assigner, Assignment]:
    """Assign the batch, without any new cluster that would get none of it."""
    assigner = edited.simplified()
    found = assign(corpus, assigner.labels, assigner.shape[0])
    is_kept = (found.statistics.sizes > 0) | (np.arange(assigner.shape[0]) < n_old)
    if is_kept.all():
        return assigner, found
    return _assign_all(
        corpus, edited.redirected(np.where(is_kept, is_kept.cumsum() - 1, DROPPED)), n_old
    )


def _visitors(block: Block, edited: Edited, number: int) -> Block:
    return block.take(edited.reaches(block, number))


def _grown(tree: Tree, updated: TopicModel, labels: Ints) -> Tree:
    """Return the tree with the batch's rows, and with a leaf for each new cluster."""
    n_old, n_rows = len(tree.leaves), np.bincount(labels, minlength=updated.n_clusters)
    n_rows[:n_old] += tree.n_node_samples[tree.leaves]
    if updated.n_clusters > n_old:
        tree = with_new_leaves(tree, updated.document_counts, updated.word_weights)
    tree = measured(tree, n_rows, updated.topics.counts)
    return replace(tree, new_ids=tuple(tree.ids[n_old:].tolist()))
