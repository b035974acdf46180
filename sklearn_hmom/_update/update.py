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
from scipy import sparse

from .._data.block import Block, has_blanks, has_words, presence
from .._data.corpus import Corpus
from .._data.sample import Sample, survey_corpus
from .._data.vocabulary import Vocabulary
from .._fit.options import Fit, FitOptions, Training
from .._fit.search import cleaned_sample, first_labels, last_round, learned_weights, options_for
from .._model.centers import Centers
from .._model.routing import DROPPED, Routing, Stage
from .._model.statistics import Recent, Statistics, scaled_by_word
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, total_by_label
from .._refine.assign import assign, center_sums, sum_into_centers
from .._refine.nuisances import nuisance_weights
from .._refine.reassign import reassign_batch
from .._refine.weights import usage_of
from .._utils.typing import Bools, Floats, Ints
from .recount import recounted
from .shape import with_new_leaves
from .themes import Themes, ThemeSearch, carved

# Each update multiplies the old counts by max(n_old / (n_old + n_batch), LEAST_KEPT), since poorer
# centers assigned them. The floor keeps old assignments stable.
LEAST_KEPT = 0.8
# A batch of over this share of the old documents is first reassigned with the old counts at this
# weight, so that it can find borders of its own.
LOOSENED = 0.2
# A new center starts at as little as this weight, or it would draw in the borders of its neighbors.
# One of a few documents draws in nothing, and needs their full weight to hold its theme.
NEW_CENTER = 0.5
REPLACED = 0.125  # the share of a center that outlasts a refit, and holds documents on its borders
FRESH_SIZE = 20  # documents per center; a search of fewer knows less than the centers do
REFIT_PASSES = 12  # about as many as all the rounds of a fit make


def update(
    model: TopicModel,
    corpus: Corpus,
    n_features: int,
    options: FitOptions,
    *,
    grow: bool,
    replaces: bool = False,
) -> Fit:
    """Return the model with the batch added. With `grow`, new themes get clusters.

    If the batch `replaces` earlier documents, each center forgets as many as it gets.
    """
    corpus.report("reading", 0)
    model = replace(model, has_blanks=model.has_blanks or bool(corpus.sum(has_blanks)))
    if not corpus.sum(has_words):
        model = replace(model, vocabulary=replace(model.vocabulary, n_features=n_features))
        return Fit(model, corpus.map(model.vocabulary.encode).per_row(model.assigner.labels))
    survey = survey_corpus(corpus)
    model = model.widened(survey.vocabulary.words, n_features)
    vocabulary, options = model.vocabulary, options.over(model.vocabulary)
    corpus = corpus.map(vocabulary.encode).cache_if_small()

    routing, usage, recent, themes = model.assigner, model.document_counts, model.recent, None
    if grow and recent is None:
        recent = Recent.empty(len(routing.stages[0].targets), routing.shape[1])
    for number in range(len(routing.stages)):
        corpus.report("refining", number / len(routing.stages))
        visitors = corpus
        if number:
            visitors = corpus.map(_visitors, routing, number).cache()
            if not visitors.sum(has_words):
                continue
            survey = survey_corpus(visitors)
        step = StageUpdate(
            routing, number, usage, options, recent if grow and not number else None, replaces
        )
        batch = Training(visitors, survey._replace(vocabulary=vocabulary), options)
        routing, found = step.run(batch)
        themes = themes or found
    return _with_batch(model, routing, corpus, themes)


@dataclass(frozen=True)
class StageUpdate:
    """Adds a batch to the centers of one stage. It holds no documents, so Dask can ship it."""

    routing: Routing
    number: int  # of the stage
    usage: Statistics  # of the earlier documents, in all clusters
    options: FitOptions
    recent: Recent | None  # None to look for no new themes
    replaces: bool

    def run(self, batch: Training) -> tuple[Routing, Themes | None]:
        """Return the routing after the stage has taken in the documents that reach it."""
        n_centers = self._centers.shape[0]
        earlier, added, themes = batch.on_sample(self._assign_sample, n_centers)
        if batch.sampled_share(n_centers) < 1:
            provisional = replace(earlier, statistics=earlier.statistics + added)
            whole = sum_into_centers(batch.corpus, provisional, provisional.emphasis)
            if (earlier.statistics.sizes + whole.sizes).all():  # else a new center would be empty
                added = whole
        shares = added.sizes / earlier.statistics.sizes[:n_centers].mean()
        factors = np.maximum(1 - shares, NEW_CENTER)
        factors[:n_centers] = 1
        added = replace(added.scaled(factors), sizes=added.sizes)
        centers = replace(earlier, statistics=earlier.statistics + added)
        return self._routing_with(centers, themes), themes

    def _assign_sample(self, sample: Sample) -> tuple[Centers, Statistics, Themes | None]:
        """Return the earlier centers, ready to be added to, what the sample adds, and themes."""
        block, unit = sample.whole, sample.unit
        boilerplate, row_weights = nuisance_weights(block, self.options.seed)
        block = replace(block, weights=row_weights)
        labels, clusters, movable = self._first_answers(block)
        themes = self._themes(block, unit, boilerplate, labels, movable)
        if themes is not None:
            labels, n_centers = themes.labels, self._centers.shape[0]
            rows = np.flatnonzero(labels >= n_centers)
            clusters[rows], movable[rows] = themes.clusters[labels[rows] - n_centers], False
        stage, homes = self.routing.stages[self.number], labels
        if stage.lesson is not None:  # it knows better than the centers
            movable[:] = False
        if self.replaces and movable.any():
            labels = np.where(movable, self._regrouped(sample, labels), labels)
            targets = stage.targets[labels]
            clusters = np.where((labels != homes) & (targets >= 0), targets, clusters)

        centers = self._faded(block, unit, boilerplate * self._informative(block, unit, clusters))
        if themes is not None:
            statistics = carved(centers.statistics, themes.earlier, self.usage)
            centers = replace(centers, statistics=statistics)
        n_passes = self.options.settings.n_passes
        if self.replaces:
            sizes = unit * total_by_label(homes, block.weights, centers.shape[0])
            kept = np.maximum(1 - sizes / centers.statistics.sizes, REPLACED)
            centers = replace(centers, statistics=centers.statistics.scaled(kept))
            n_passes = REFIT_PASSES
        elif unit * block.weights.sum() > LOOSENED * centers.statistics.sizes.sum():
            labels = reassign_batch(block, labels, centers, unit / LOOSENED, movable, n_passes)
        labels = reassign_batch(block, labels, centers, unit, movable, n_passes)
        counts, sizes = center_sums(centers.read(block), labels, centers.shape[0])
        return centers, Statistics(counts, sizes) * unit, themes

    def _regrouped(self, sample: Sample, labels: Ints) -> Ints:
        """Search afresh, and move each cluster found to the center that has most of it.

        Documents that belong together hold each other in a wrong center, so they must move as one.
        """
        weights, n_centers = sample.whole.weights, self._centers.shape[0]
        if len(labels) < FRESH_SIZE * n_centers:
            return labels
        options = options_for(sample, n_centers, self.options, choose=False, guided=False)
        cleaned = cleaned_sample(sample, options)
        start = first_labels(cleaned, n_centers, options)
        found = last_round(cleaned, start, n_centers, 0, options.settings)
        return by_majority(found.labels, labels, weights)

    def _first_answers(self, block: Block) -> tuple[Ints, Ints, Bools]:
        """Return each document's center and cluster, and whether it may move: pinned ones not."""
        # A dropped center goes on learning, which keeps its documents from changing the others.
        routing, stage = self.routing, self.routing.stages[self.number]
        labels, movable = stage.answers(block), np.ones(len(block.weights), dtype=bool)
        clusters = stage.targets[labels]
        goes_on = np.flatnonzero(clusters < 0)
        clusters[goes_on] = routing.labels(block.take(goes_on))
        if routing.pins is not None and not self.number:
            rows, targets = routing.pins.find(block)
            movable[rows] = False
            if len(rows := rows[targets != DROPPED]):
                pinned = block.take(rows)
                clusters[rows] = routing.labels(pinned)
                labels[rows] = best_answers(stage, pinned, routing.leads_to(0).T[clusters[rows]])
        return labels, clusters, movable

    def _themes(
        self, block: Block, unit: float, boilerplate: Floats, labels: Ints, movable: Bools
    ) -> Themes | None:
        """Search in the unit of the sample's weights, and answer in that of the model's."""
        if self.recent is None or not movable.any():
            return None
        centers = self._faded(block, unit, boilerplate)
        centers = replace(centers, statistics=centers.statistics * (1 / unit))
        usage, recent = self.usage * (1 / unit), self.recent * (1 / unit)
        themes = ThemeSearch(block, movable, centers, usage, recent).run(
            labels, self.routing.stages[0].targets, max(self.options.min_size, 1) / unit
        )
        return themes._replace(earlier=themes.earlier * unit, recent=themes.recent * unit)

    @cached_property
    def _centers(self) -> Centers:
        """The stage's centers over all words. The words that it did not read have weight 0."""
        stage, n_words = self.routing.stages[self.number], self.routing.shape[1]
        centers, words = centers_of(stage), stage.vocabulary.words
        emphasis = centers.emphasis
        if emphasis is not None:
            emphasis = replace(emphasis, weights=total_by_label(words, emphasis.weights, n_words))
        statistics = centers.statistics.widened(words, n_words)
        return replace(centers, statistics=statistics, emphasis=emphasis)

    def _routing_with(self, centers: Centers, themes: Themes | None) -> Routing:
        """Return the routing in which the stage has these centers. The last are the themes'."""
        targets = self.routing.stages[self.number].targets
        n_words = self.routing.shape[1]
        words = np.arange(n_words)
        if self.number and centers.emphasis is not None:  # a split keeps only the words it reads
            words = np.flatnonzero(centers.emphasis.weights)
            statistics = replace(centers.statistics, counts=centers.statistics.counts[:, words])
            emphasis = replace(centers.emphasis, weights=centers.emphasis.weights[words])
            centers = replace(centers, statistics=statistics, emphasis=emphasis)
        if themes is not None:
            targets = np.append(targets, themes.clusters)
        vocabulary = Vocabulary(words, n_words, has_counts=True)
        stage = replace(
            self.routing.stages[self.number],
            vocabulary=vocabulary,
            assigner=centers,
            targets=targets,
        )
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
        kept = max(
            n_earlier / (n_earlier + unit * block.weights.sum()), LEAST_KEPT, 1.0 * self.replaces
        )
        factors, emphasis = np.full(centers.shape[1], kept), centers.emphasis
        if emphasis is not None:
            weights = self._word_weights(emphasis.weights, block, unit, suggested)
            factors *= divide(weights, emphasis.weights)
            emphasis = replace(emphasis, weights=weights)
        counts = scaled_by_word(statistics.counts, factors)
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


def by_majority(groups: Ints, labels: Ints, weights: Floats) -> Ints:
    """Give each group its commonest label.

    A label that would so lose half of its rows loses none: its theme runs across the groups.
    """
    votes = sparse.csr_array((weights, (groups, labels))).toarray()
    moved = votes.argmax(axis=1)[groups]
    lost = total_by_label(labels, weights * (moved != labels))
    return np.where((2 * lost < votes.sum(axis=0))[labels], moved, labels)


def centers_of(stage: Stage) -> Centers:
    """Return the assigner of a stage that can be updated."""
    assert isinstance(stage.assigner, Centers), "see TopicModel.is_additive"
    return stage.assigner


def best_answers(stage: Stage, block: Block, is_allowed: Bools) -> Ints:
    """Return each document's best answer among those that `is_allowed[document]` marks."""
    return np.asarray(np.where(is_allowed, stage.shortfalls(block), -np.inf).argmax(axis=1))


def _visitors(block: Block, routing: Routing, number: int) -> Block:
    return block.take(routing.reaches(block, number))


def _with_batch(model: TopicModel, routing: Routing, batch: Corpus, themes: Themes | None) -> Fit:
    """Assign the batch by the new routing, and add it to the topics and the tree."""
    n_old, usage = model.n_clusters, model.document_counts
    earlier, clusters = usage.take(np.arange(0)), np.arange(n_old)
    if themes is not None:
        earlier, clusters = themes.earlier, np.append(clusters, themes.clusters)
    while True:  # a new cluster that is left without documents is dropped
        found = assign(batch, routing.labels, routing.n_clusters)
        is_kept = found.statistics.sizes > 0
        is_kept[:n_old] = is_kept[clusters[n_old:][earlier.masses > 0]] = True
        if is_kept.all():
            break
        numbers = is_kept.cumsum() - 1
        routing = routing.redirected(np.where(is_kept, numbers, DROPPED))
        clusters = numbers[clusters]

    def regrouped(old: Statistics) -> Statistics:
        """Hand the themes their documents of earlier batches."""
        return carved(old, earlier, usage).grouped(clusters) if len(earlier.sizes) else old

    n_new = routing.n_clusters - n_old
    updated = replace(
        recounted(model, found, lambda old, added: regrouped(old) + added),
        assigner=routing,
        word_weights=centers_of(routing.stages[0]).word_weights,
        recent=model.recent if themes is None else themes.recent,
        taxonomy=model.taxonomy.with_themes([None] * n_new),
    )
    n_rows = np.pad(model.n_rows, (0, n_new))
    if earlier.sizes.any():
        sizes = regrouped(model.statistics).sizes
        n_rows = _rows_after(
            n_rows, (sizes - np.pad(model.statistics.sizes, (0, n_new))) / sizes.sum()
        )
    n_rows += np.bincount(found.labels, minlength=updated.n_clusters)
    return Fit(with_new_leaves(updated, n_rows).with_blanks_in_largest(), found.labels)


def _rows_after(n_rows: Ints, moved: Floats) -> Ints:
    """Return the clusters' rows after each has gained or lost a share of all. The total is kept."""
    shares = np.maximum(n_rows / n_rows.sum() + moved, 0).cumsum()
    ends: Ints = np.rint(shares / shares[-1] * n_rows.sum()).astype(np.intp)
    return np.diff(ends, prepend=0)
