"""Everything that a fitted clusterer knows, in one immutable record."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.block import Block
from .._data.vocabulary import Vocabulary
from .._numeric.sparse import divide, per_entry, total_by_label, with_values
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints
from .admixture import Admixture
from .centers import Centers
from .mixture import Mixture
from .outliers import OutlierScorer
from .routing import Routing
from .statistics import Recent, Statistics
from .tree import Tree, joined, measured, prune, with_heirs

Scores = tuple[tuple[int, float], ...]


@stored("TopicModel")
@dataclass(frozen=True, eq=False)
class TopicModel:
    """A fitted model. Words are positions in `vocabulary`, and clusters are their numbers."""

    vocabulary: Vocabulary
    statistics: Statistics  # of the training documents, with counts that add up to their words
    topics: Mixture  # describes the clusters
    assigner: Routing  # gives documents their cluster
    tree: Tree | None = None  # None for flat topics
    word_weights: Floats | None = None  # how much each word says about topics; None if equal
    # How many documents of each cluster use each word, by weight; None if that is not known.
    usage: Statistics | None = None
    is_em_corrected: bool = False  # if so, the counts of `topics` are not those of `statistics`
    has_blanks: bool = True  # False if none of the documents that it has counted was empty
    auto_scores: Scores = ()  # how "auto" judged the numbers of clusters that it tried
    recent: Recent | None = None  # None until an update looks for new themes

    @property
    def n_clusters(self) -> int:
        return len(self.topics.weights)

    @property
    def admixture(self) -> Admixture | None:
        """The LDA model, before any cut; None if each document has one topic."""
        assigner = self.assigner.stages[0].assigner
        return assigner if isinstance(assigner, Admixture) else None

    @property
    def is_additive(self) -> bool:
        """True if every stage uses `Centers`, whose statistics a batch can be added to.

        The paper's splits and LDA topics need a refit.
        """
        return all(isinstance(stage.assigner, Centers) for stage in self.assigner.stages)

    @property
    def n_scores(self) -> int:
        """How many scores the assigner holds for each document."""
        return self.assigner.n_scores

    @property
    def document_counts(self) -> Statistics:
        """`usage`, or else what it would be if words fell on a cluster's documents at random."""
        if self.usage is not None:
            return self.usage
        counts, sizes = self.statistics.counts, self.statistics.sizes
        n_documents = per_entry(counts, sizes)
        users = n_documents * -np.expm1(-divide(counts.data, n_documents))
        return Statistics(with_values(counts, users), sizes)

    @cached_property
    def outliers(self) -> OutlierScorer:
        return OutlierScorer(
            self.vocabulary, self.statistics, self.document_counts, self.word_weights
        )

    def scores(self, block: Block) -> Floats:
        """Return each document's log-likelihood gain over a single topic."""
        return (self.admixture or self.topics).scores(block)

    def cut(self, kept_splits: Bools) -> tuple["TopicModel", Ints]:
        """Keep some of `tree.splits`; return that model, and each cluster's number in it."""
        assert self.tree is not None
        tree, groups = prune(self.tree, kept_splits)
        return replace(self._grouped(groups), tree=tree), groups

    def merge(self, clusters: Ints) -> tuple["TopicModel", Ints]:
        """Join sorted clusters where the largest stands; return that model, and the new numbers."""
        assert self.tree is not None
        groups = np.arange(self.n_clusters)
        groups[clusters] = clusters[0]
        groups = np.unique(groups, return_inverse=True)[1]
        model = self._grouped(groups)
        tree = joined(self.tree, clusters, int(clusters[self.topics.weights[clusters].argmax()]))
        n_rows = total_by_label(groups, self.tree.n_node_samples[self.tree.leaves] * 1.0)
        tree = measured(tree, n_rows.astype(np.intp), model.topics.counts)
        return replace(model, tree=with_heirs(tree, self.tree, groups)), groups

    def widened(self, columns: Ints, n_features: int) -> "TopicModel":
        """Return the model for an X of this width, with these columns among its words."""
        known = self.vocabulary
        words = np.union1d(known.words, columns)
        positions, n_words = words.searchsorted(known.words), len(words)
        topics, weights = self.topics, self.word_weights
        counts = Statistics(topics.counts, topics.weights).widened(positions, n_words).counts
        background = total_by_label(positions, topics.background, n_words)
        return replace(
            self,
            vocabulary=Vocabulary(words, n_features, known.has_counts),
            statistics=self.statistics.widened(positions, n_words),
            topics=replace(topics, counts=counts, background=background),
            assigner=self.assigner.widened(positions, words),
            word_weights=None if weights is None else total_by_label(positions, weights, n_words),
            usage=self.usage and self.usage.widened(positions, n_words),
            recent=self.recent and self.recent.widened(positions, n_words),
        )

    def with_blanks_in_largest(self) -> "TopicModel":
        """Send empty documents to the largest cluster, unless some are counted in another."""
        if self.has_blanks:
            return self
        largest = int(self.topics.weights.round(12).argmax())
        return replace(self, assigner=replace(self.assigner, blank=largest))

    def _grouped(self, groups: Ints) -> "TopicModel":
        return replace(
            self,
            statistics=self.statistics.grouped(groups),
            usage=None if self.usage is None else self.usage.grouped(groups),
            topics=self.topics.grouped(groups),
            assigner=self.assigner.redirected(groups),
        )

    def check(self) -> None:
        shape = self.n_clusters, len(self.vocabulary.words)
        shapes = self.statistics.counts.shape, self.topics.shape, self.assigner.shape
        require(
            self.usage is None or self.usage.counts.shape == shape, "its usage has another shape"
        )
        is_whole = self.recent is None or self.recent.usage.counts.shape[1] == shape[1]
        require(is_whole, "its recent documents have other words")
        is_weighted = self.word_weights is None or self.word_weights.shape == shape[1:]
        require(is_weighted, "its words and word weights differ in number")
        require(set(shapes) == {shape}, "its parts differ in their clusters or words")
        require(self.tree is None or len(self.tree.leaves) == shape[0], "its tree has other leaves")
