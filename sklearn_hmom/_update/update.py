"""Add a batch of documents to a fitted tree. See docs/method-updates.md.

Centers and topics are sums over documents, so an update adds the batch to them:

1. Append the batch's new words to the vocabulary.
2. For each stage of the routing, reassign the documents that reach it among its centers, and add
   them to those. In the first stage, a new theme gets a center of its own.
3. Assign the batch with the new routing, and add it to the topics and the tree.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.block import Block, has_blanks, has_words, presence
from .._data.corpus import Corpus
from .._data.sample import NO_THEME, Sample, survey_corpus
from .._data.vocabulary import Vocabulary
from .._fit.options import Fit, FitOptions, Training
from .._fit.search import learned_weights
from .._model.centers import Centers
from .._model.mixture import estimate_mixture
from .._model.routing import DROPPED, Routing, Stage
from .._model.statistics import Statistics
from .._model.topic_model import TopicModel
from .._model.tree import Tree, measured
from .._numeric.sparse import divide, per_entry, total_by_label, with_values
from .._refine.assign import Assignment, assign, center_sums, sum_into_centers
from .._refine.nuisances import nuisance_weights
from .._refine.reassign import reassign_batch
from .._refine.weights import usage_of
from .._utils.typing import Floats, Ints
from .columns import check_columns_in_place
from .themes import ThemeSplitter, find_themes, with_new_leaves

# Each update multiplies the old counts by max(n_old / (n_old + n_batch), LEAST_KEPT), since poorer
# centers assigned them. The floor keeps old assignments stable.
LEAST_KEPT = 0.8
# A batch of over this share of the old documents is first reassigned with the old counts at this
# weight, so that it can find borders of its own.
LOOSENED = 0.2
# A new center starts at this weight, or it would draw in the borders of its neighbors.
NEW_CENTER = 0.5


def update(
    model: TopicModel, corpus: Corpus, n_features: int, options: FitOptions, *, grow: bool
) -> Fit:
    """Return the model with the batch added. With `grow`, new themes get clusters."""
    corpus.report("reading", 0)
    model = replace(model, has_blanks=model.has_blanks or bool(corpus.sum(has_blanks)))
    if not corpus.sum(has_words):
        model = replace(model, vocabulary=replace(model.vocabulary, n_features=n_features))
        return Fit(model, corpus.map(model.vocabulary.encode).per_row(model.assigner.labels))
    survey, known = survey_corpus(corpus), model.vocabulary
    if n_features > known.n_features:
        check_columns_in_place(model, corpus, n_features)
    words = np.union1d(known.words, survey.vocabulary.words)
    vocabulary = Vocabulary(words, n_features, known.has_counts)
    positions, options = words.searchsorted(known.words), options.over(vocabulary)
    corpus = corpus.map(vocabulary.encode).cache_if_small()

    routing = model.assigner.widened(positions, words)
    usage = model.document_counts.widened(positions, len(words))
    for number in range(len(routing.stages)):
        corpus.report("refining", number / len(routing.stages))
        visitors = corpus
        if number:
            visitors = corpus.map(_visitors, routing, number).cache()
            if not visitors.sum(has_words):
                continue
            survey = survey_corpus(visitors)
        step = StageUpdate(routing, number, usage, options, grow and not number)
        routing = step.run(Training(visitors, survey._replace(vocabulary=vocabulary), options))
    routing, found = _assign_batch(corpus, routing, model.n_clusters)

    def with_batch(earlier: Statistics) -> Statistics:
        return earlier.widened(positions, len(words)).padded(routing.shape[0]) + found.statistics

    statistics = for_topics = with_batch(model.statistics)
    if model.is_em_corrected:
        sizes = model.topics.weights * model.statistics.sizes.sum()
        for_topics = with_batch(Statistics(model.topics.counts, sizes))
    updated = replace(
        model,
        vocabulary=vocabulary,
        statistics=statistics,
        topics=estimate_mixture(for_topics),
        assigner=routing,
        word_weights=_centers_of(routing.stages[0]).word_weights,
        usage=None if model.usage is None else usage.padded(routing.shape[0]) + found.usage,
    )
    assert model.tree is not None
    updated = replace(updated, tree=_grown(model.tree, updated, found.labels))
    return Fit(updated.with_blanks_in_largest(), found.labels)


@dataclass(frozen=True)
class StageUpdate:
    """Adds a batch to the centers of one stage. It holds no documents, so Dask can ship it."""

    routing: Routing
    number: int  # of the stage
    usage: Statistics  # of the earlier documents, in all clusters
    options: FitOptions
    grow: bool

    def run(self, batch: Training) -> Routing:
        """Return the routing after the stage has taken in the documents that reach it."""
        n_centers = self._centers.shape[0]
        earlier, added = batch.on_sample(self._assign_sample, n_centers)
        if batch.sampled_share(n_centers) < 1:
            provisional = replace(earlier, statistics=earlier.statistics + added)
            whole = sum_into_centers(batch.corpus, provisional, provisional.emphasis)
            if (earlier.statistics.sizes + whole.sizes).all():  # else a new center would be empty
                added = whole
        factors = np.where(np.arange(len(added.sizes)) < n_centers, 1, NEW_CENTER)
        counts = with_values(added.counts, added.counts.data * per_entry(added.counts, factors))
        statistics = earlier.statistics + replace(added, counts=counts)
        return self._routing_with(replace(earlier, statistics=statistics))

    def _assign_sample(self, sample: Sample) -> tuple[Centers, Statistics]:
        """Return the earlier centers, ready to be added to, and what the sample adds."""
        block, unit = sample.whole, sample.unit
        boilerplate, row_weights = nuisance_weights(block, self.options.seed)
        block = replace(block, weights=row_weights)
        # A dropped center goes on learning, which keeps its documents from changing the others.
        stage = self.routing.stages[self.number]
        labels = stage.answers(block)
        clusters = stage.targets[labels]
        goes_on = np.flatnonzero(clusters < 0)
        clusters[goes_on] = self.routing.labels(block.take(goes_on))

        themes = self._themes(sample, block, clusters, boilerplate)
        movable = themes == NO_THEME
        labels = np.where(movable, labels, self._centers.shape[0] + themes)
        clusters = np.where(movable, clusters, len(self.usage.sizes) + themes)

        centers = self._faded(block, unit, boilerplate * self._informative(block, unit, clusters))
        centers = replace(centers, statistics=centers.statistics.padded(int(labels.max()) + 1))
        n_passes = self.options.settings.n_passes
        if unit * block.weights.sum() > LOOSENED * centers.statistics.sizes.sum():
            labels = reassign_batch(block, labels, centers, unit / LOOSENED, movable, n_passes)
        labels = reassign_batch(block, labels, centers, unit, movable, n_passes)
        counts, sizes = center_sums(centers.read(block), labels, centers.shape[0])
        return centers, Statistics(counts, sizes) * unit

    def _themes(self, sample: Sample, block: Block, clusters: Ints, boilerplate: Floats) -> Ints:
        """Return each document's new theme, or NO_THEME."""
        if not self.grow:
            return np.full(len(clusters), NO_THEME)
        unit = sample.unit
        centers = self._faded(block, unit, boilerplate)
        centers = replace(centers, statistics=centers.statistics * (1 / unit))
        usage, min_size = self.usage * (1 / unit), max(self.options.min_size, 1) / unit
        themes = find_themes(block, clusters, centers, usage, min_size)
        splitter = ThemeSplitter(usage, centers.word_weights, self.options, min_size)
        return splitter.split(themes, sample)

    @cached_property
    def _centers(self) -> Centers:
        """The stage's centers over all words. The words that it did not read have weight 0."""
        stage, n_words = self.routing.stages[self.number], self.routing.shape[1]
        centers, words = _centers_of(stage), stage.vocabulary.words
        emphasis = centers.emphasis
        if emphasis is not None:
            emphasis = replace(emphasis, weights=total_by_label(words, emphasis.weights, n_words))
        statistics = centers.statistics.widened(words, n_words)
        return replace(centers, statistics=statistics, emphasis=emphasis)

    def _routing_with(self, centers: Centers) -> Routing:
        """Return the routing in which the stage has these centers. New ones get new clusters."""
        targets = self.routing.stages[self.number].targets
        n_clusters, n_words = self.routing.shape
        words = np.arange(n_words)
        if self.number and centers.emphasis is not None:  # a split keeps only the words it reads
            words = np.flatnonzero(centers.emphasis.weights)
            statistics = replace(centers.statistics, counts=centers.statistics.counts[:, words])
            emphasis = replace(centers.emphasis, weights=centers.emphasis.weights[words])
            centers = replace(centers, statistics=statistics, emphasis=emphasis)
        targets = np.append(targets, n_clusters + np.arange(centers.shape[0] - len(targets)))
        stage = Stage(Vocabulary(words, n_words, has_counts=True), centers, targets)
        return self.routing.with_stage(self.number, stage)

    def _of_stage(self, usage: Statistics) -> Statistics:
        return usage.take(self.routing.clusters_after(self.number)) if self.number else usage

    def _informative(self, block: Block, unit: float, clusters: Ints) -> Floats:
        """Return the word weights that a fit would learn from the old documents and the batch."""
        usage = (self.usage * (1 / unit)).padded(int(clusters.max()) + 1)
        usage += usage_of(block, clusters, len(usage.sizes))
        weights = learned_weights(self._of_stage(usage), self.options.settings)
        return weights ** (1 - self._centers.independence)

    def _faded(self, block: Block, unit: float, suggested: Floats) -> Centers:
        """Return the earlier centers, faded, and rescaled to the new word weights."""
        centers, statistics = self._centers, self._centers.statistics
        n_earlier = statistics.sizes.sum()
        kept = max(n_earlier / (n_earlier + unit * block.weights.sum()), LEAST_KEPT)
        factors, emphasis = np.full(centers.shape[1], kept), centers.emphasis
        if emphasis is not None:
            weights = self._word_weights(emphasis.weights, block, unit, suggested)
            factors *= divide(weights, emphasis.weights)
            emphasis = replace(emphasis, weights=weights)
        counts = statistics.counts
        counts = with_values(counts, counts.data * factors.take(counts.indices))
        return replace(centers, statistics=Statistics(counts, statistics.sizes), emphasis=emphasis)

    def _word_weights(self, old: Floats, block: Block, unit: float, suggested: Floats) -> Floats:
        """Move each weight toward the suggested one, by the batch's share of the word's uses."""
        n_rows = np.bincount(block.counts.indices, minlength=len(old))
        if self.options.word_weights is not None:
            return np.where((old == 0) & (n_rows > 0), self.options.word_weights, old)
        before = self._of_stage(self.usage).counts.sum(axis=0)
        now = unit * block.weights @ presence(block.counts)
        # As in a fit, a word has no weight until a second document uses it.
        shares = np.where(old > 0, divide(now, before + now), n_rows + (before > 0) > 1)
        weights: Floats = old + shares * (suggested - old)
        return weights


def _centers_of(stage: Stage) -> Centers:
    assert isinstance(stage.assigner, Centers), "see TopicModel.is_additive"
    return stage.assigner


def _visitors(block: Block, routing: Routing, number: int) -> Block:
    return block.take(routing.reaches(block, number))


def _assign_batch(corpus: Corpus, routing: Routing, n_old: int) -> tuple[Routing, Assignment]:
    """Assign the batch, and drop any new cluster that gets none of it."""
    while True:
        found = assign(corpus, routing.labels, routing.shape[0])
        is_kept = (found.statistics.sizes > 0) | (np.arange(routing.shape[0]) < n_old)
        if is_kept.all():
            return routing, found
        routing = routing.redirected(np.where(is_kept, is_kept.cumsum() - 1, DROPPED))


def _grown(tree: Tree, updated: TopicModel, labels: Ints) -> Tree:
    """Return the tree with the batch's rows, and with a leaf for each new cluster."""
    n_old, n_rows = len(tree.leaves), np.bincount(labels, minlength=updated.n_clusters)
    n_rows[:n_old] += tree.n_node_samples[tree.leaves]
    if updated.n_clusters > n_old:
        tree = with_new_leaves(tree, updated.document_counts, updated.word_weights)
    tree = measured(tree, n_rows, updated.topics.counts)
    return replace(tree, new_ids=tuple(tree.ids[n_old:].tolist()))
