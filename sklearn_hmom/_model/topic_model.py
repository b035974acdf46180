"""Everything that a fitted clusterer knows, in one immutable record."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.block import Block
from .._data.vocabulary import Vocabulary
from .._numeric.sparse import divide, per_entry, total_by_label, with_values
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints
from .admixture import Admixture
from .centers import Centers
from .mixture import Mixture
from .outliers import OutlierScorer
from .routing import Routing
from .statistics import Recent, Statistics
from .taxonomy import Group, Taxonomy
from .tree import Tree, common_node

Scores = tuple[tuple[int, float], ...]
_UNNAMED = Taxonomy.of([])  # stands for that of a new fit: ids from 0, and no names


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
    is_weighted: bool = False  # whether any document has had a sample weight other than 1
    taxonomy: Taxonomy = _UNNAMED

    def __post_init__(self) -> None:
        if self.taxonomy is _UNNAMED:
            object.__setattr__(self, "taxonomy", Taxonomy.of([None] * self.n_clusters))

    @property
    def n_clusters(self) -> int:
        return len(self.topics.weights)

    @property
    def hierarchy(self) -> Tree:
        """`tree`, in a model that is known to have one."""
        assert self.tree is not None
        return self.tree

    @property
    def n_rows(self) -> Ints:
        """Each cluster's number of documents, without their weights."""
        tree = self.hierarchy  # which may still lack the latest clusters
        n_missing = self.n_clusters - len(tree.leaves)
        return np.asarray(np.pad(tree.n_node_samples[tree.leaves], (0, n_missing)))

    @property
    def n_blank(self) -> Ints:
        """How many of each cluster's rows are empty, as far as its sums tell."""
        n_missing = self.n_rows - self.statistics.sizes.round().astype(np.intp)
        return np.where(self.has_blanks and not self.is_weighted, n_missing.clip(0), 0)

    @property
    def node_names(self) -> list[str | None]:
        """Each node's name. A category of one theme shares its leaf, which has the theme's."""
        names: list[str | None] = [None] * len(self.hierarchy.parent)
        for group in sorted(self.taxonomy.groups, key=lambda group: group.is_category):
            names[self.node_of(group)] = group.name
        for leaf, name in zip(self.hierarchy.leaves.tolist(), self.taxonomy.names, strict=True):
            names[leaf] = name
        return names

    def node_of(self, group: Group) -> int:
        return common_node(self.hierarchy, self.taxonomy.clusters_in(group))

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

    def opened_since(self, earlier: "TopicModel") -> "TopicModel":
        """Mark as new the clusters that an update has appended."""
        new_ids = tuple(self.taxonomy.ids[earlier.n_clusters :].tolist())
        return replace(self, taxonomy=replace(self.taxonomy, new_ids=new_ids))

    def with_blanks_in_largest(self) -> "TopicModel":
        """Send empty documents to the largest cluster, unless some are counted in another."""
        if self.has_blanks or self.taxonomy.other is not None:
            return self
        largest = int(self.topics.weights.round(12).argmax())
        return replace(self, assigner=replace(self.assigner, blank=largest))

    def grouped(self, groups: Ints) -> "TopicModel":
        """Make the clusters of each group one, in all but the tree and the taxonomy."""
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
        require(len(self.taxonomy.themes) == shape[0], "its ids are too few")
