"""Teach one stage's centers a batch of documents: their words, their counts and their themes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.block import Block, presence
from .._data.sample import Sample
from .._data.vocabulary import Vocabulary
from .._model.centers import Centers
from .._model.edited import Edited, Stage
from .._model.statistics import Statistics
from .._numeric.sparse import divide, per_entry, total_by_label, with_values, word_totals
from .._refine.assign import center_sums
from .._refine.batch import reassign_batch
from .._refine.boilerplate import boilerplate_weights
from .._refine.copies import discounted_weights
from .._utils.typing import Floats, Ints, Sparse
from .search import learned_weights
from .subthemes import Separator
from .themes import NO_THEME, find_themes
from .training import Method, Training

# Earlier counts were assigned by poorer centers, so they fade to their share of all documents.
# Below this factor, too many earlier documents would change clusters.
LEAST_KEPT = 0.8
# A large batch is first reassigned with earlier counts at this weight, to find its own borders.
LOOSENED = 0.2
# A new center starts at this weight, or it would draw in the borders of its neighbors.
NEW_CENTER = 0.5


@dataclass(frozen=True)
class Lesson:
    """One stage's update. It holds no documents, so it can travel to a Dask worker."""

    edited: Edited
    number: int  # of the stage
    usage: Statistics  # of the earlier documents, in all clusters
    method: Method
    min_theme_size: float | None  # None to look for no themes

    def taught(self, training: Training) -> Edited:
        """Return the assigner after the stage has learned from the documents that reach it."""
        n_centers = len(self.edited.stages[self.number].targets)
        earlier, added = training.on_sample(self._learn, n_centers)
        if training.sampled_share(n_centers) < 1:
            provisional = replace(earlier, statistics=earlier.statistics + added)
            counts, sizes = training.corpus.sum(_assigned_sums, provisional)
            if (earlier.statistics.sizes + sizes).all():  # else a new center would be empty
                added = Statistics(counts, sizes)
        factors = np.where(np.arange(len(added.sizes)) < n_centers, 1, NEW_CENTER)
        counts = with_values(added.counts, added.counts.data * per_entry(added.counts, factors))
        return self._with(earlier, replace(added, counts=counts))

    def _with(self, earlier: Centers, added: Statistics) -> Edited:
        """Return the assigner in which the stage has these centers. New ones get clusters."""
        targets, (n_clusters, n_words) = self.edited.stages[self.number].targets, self.edited.shape
        statistics, emphasis, words = (
            earlier.statistics + added,
            earlier.emphasis,
            np.arange(n_words),
        )
        if self.number and emphasis is not None:  # a split keeps only the words that it reads
            words = np.flatnonzero(emphasis.weights)
            statistics = replace(statistics, counts=statistics.counts[:, words])
            emphasis = replace(emphasis, weights=emphasis.weights[words])
        centers = replace(earlier, statistics=statistics, emphasis=emphasis)
        targets = np.append(targets, n_clusters + np.arange(len(added.sizes) - len(targets)))
        stages = list(self.edited.stages)
        stages[self.number] = Stage(Vocabulary(words, n_words, has_counts=True), centers, targets)
        return Edited(tuple(stages))

    def _learn(self, sample: Sample) -> tuple[Centers, Statistics]:
        """Return the earlier centers as they are to be added to, and the sample's sums."""
        block, unit = sample.whole, sample.unit
        rng = np.random.default_rng(self.method.seed)
        block = replace(block, weights=discounted_weights(block, rng))
        # A dropped center goes on learning, which keeps its documents from changing the others.
        stage = self.edited.stages[self.number]
        labels = stage.answers(block)
        clusters = stage.targets[labels]
        goes_on = np.flatnonzero(clusters < 0)
        clusters[goes_on] = self.edited.labels(block.take(goes_on))
        boilerplate = boilerplate_weights(block.counts)

        themes = self._themes(sample, block, clusters, boilerplate)
        movable = themes == NO_THEME
        labels = np.where(movable, labels, self._centers.shape[0] + themes)
        clusters = np.where(movable, clusters, len(self.usage.sizes) + themes)

        centers = self._earlier(block, unit, boilerplate * self._informative(block, unit, clusters))
        centers = replace(centers, statistics=centers.statistics.padded(int(labels.max()) + 1))
        n_passes = self.method.settings.n_passes
        if unit * block.weights.sum() > LOOSENED * centers.statistics.sizes.sum():
            labels = reassign_batch(block, labels, centers, unit / LOOSENED, movable, n_passes)
        labels = reassign_batch(block, labels, centers, unit, movable, n_passes)
        counts, sizes = center_sums(centers.read(block), labels, centers.shape[0])
        return centers, Statistics(counts, sizes) * unit

    def _themes(self, sample: Sample, block: Block, clusters: Ints, boilerplate: Floats) -> Ints:
        if self.min_theme_size is None:
            return np.full(len(clusters), NO_THEME)
        unit = sample.unit
        centers = self._earlier(block, unit, boilerplate)
        centers = replace(centers, statistics=centers.statistics * (1 / unit))
        usage, min_size = self.usage * (1 / unit), self.min_theme_size / unit
        themes = find_themes(block, clusters, centers, usage, min_size)
        weights = None if centers.emphasis is None else centers.emphasis.weights
        return Separator(usage, weights, self.method, min_size).separated(themes, sample)

    @cached_property
    def _centers(self) -> Centers:
        """The stage's centers over all words. The words that it did not read have weight 0."""
        stage, n_words = self.edited.stages[self.number], self.edited.shape[1]
        centers, words = stage.assigner, stage.vocabulary.words
        assert isinstance(centers, Centers)
        emphasis = centers.emphasis
        if emphasis is not None:
            emphasis = replace(emphasis, weights=total_by_label(words, emphasis.weights, n_words))
        statistics = centers.statistics.widened(words, n_words)
        return replace(centers, statistics=statistics, emphasis=emphasis)

    def _of_stage(self, usage: Statistics) -> Statistics:
        return usage.take(self.edited.clusters_after(self.number)) if self.number else usage

    def _informative(self, block: Block, unit: float, clusters: Ints) -> Floats:
        """Return the word weights that the earlier documents and the batch suggest together."""
        usage = (self.usage * (1 / unit)).padded(int(clusters.max()) + 1)
        n_clusters = len(usage.sizes)
        uses = word_totals(presence(block.counts), clusters, block.weights, n_clusters)
        usage += Statistics(uses, total_by_label(clusters, block.weights, n_clusters))
        weights = learned_weights(self._of_stage(usage), self.method.settings)
        return weights ** (1 - self._centers.least_tempering)

    def _earlier(self, block: Block, unit: float, suggested: Floats) -> Centers:
        """Return the earlier centers, faded, and as if they had always had the new word weights."""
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
        """Move each weight towards the suggested one, by the batch's share of the word's uses."""
        n_rows = np.bincount(block.counts.indices, minlength=len(old))
        if self.method.word_weights is not None:
            return np.where((old == 0) & (n_rows > 0), self.method.word_weights, old)
        before = self._of_stage(self.usage).counts.sum(axis=0)
        now = unit * block.weights @ presence(block.counts)
        # As in a fit, a word has no weight until a second document uses it.
        shares = np.where(old > 0, divide(now, before + now), n_rows + (before > 0) > 1)
        weights: Floats = old + shares * (suggested - old)
        return weights


def _assigned_sums(block: Block, centers: Centers) -> tuple[Sparse, Floats]:
    return center_sums(centers.read(block), centers.labels(block), centers.shape[0])
