"""Describe a document by its words and by its likeliest topics, in one sparse row."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from .._data.block import Block
from .._data.validation import read_rows
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, per_entry, row_sums, with_values
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, Sparse
from .documents import Documents

# A document keeps this many topics of each tree. More add nothing but cost.
TOPICS_KEPT = 12
# The variance of all the topic features together, where the words of a document have length 1.
TOPIC_VARIANCE = 1.2
# A word that one document alone uses would otherwise take up much of its length, and link it to
# no other document. Every other idf is at least 1.
LONE_WORD_IDF = 0.5
BLOCK_ROWS = 2048


@stored("Describer")
@dataclass(frozen=True, eq=False)
class Describer:
    """Turns counts into features: tf-idf of unit length, then a few topics of each tree."""

    trees: tuple[TopicModel, ...]  # all with one vocabulary
    idf: Floats
    scales: Floats  # one for each tree

    @property
    def n_words(self) -> int:
        return len(self.idf)

    @property
    def n_features(self) -> int:
        return self.n_words + sum(tree.n_clusters for tree in self.trees)

    def describe(self, counts: Sparse) -> Sparse:
        """Return the features of each row. One with no known word has none."""
        blocks = [self.describe_block(counts, rows) for rows in row_blocks(counts.shape[0])]
        return sp.vstack(blocks, format="csr")

    def read(self, counts: Sparse, rows: slice) -> Block:
        """Return a few rows, checked and in the trees' words."""
        block = Block(read_rows(counts, rows), np.ones(rows.stop - rows.start))
        return self.trees[0].vocabulary.encode(block)

    def describe_block(self, counts: Sparse, rows: slice) -> Sparse:
        """Return the features of a few rows."""
        block = self.read(counts, rows)
        words = block.counts
        parts = [unit_rows(with_values(words, np.log1p(words.data) * self.idf[words.indices]))]
        for tree, scale in zip(self.trees, self.scales, strict=True):
            theta = tree.assigner.probabilities(block)
            theta[block.lengths == 0] = 0
            parts.append(unit_rows(_leading_topics(theta)) * scale)
        return sp.hstack(parts, format="csr")

    def main_topics(self, features: Sparse) -> Ints:
        """Return each row's leaf in the first tree."""
        first = features[:, self.n_words : self.n_words + self.trees[0].n_clusters]
        blocks = row_blocks(features.shape[0])
        return np.concatenate([first[rows].toarray().argmax(axis=1) for rows in blocks])

    def shares_a_word(self, features: Sparse) -> Bools:
        """Find the rows that have a word which several training documents use."""
        is_shared = np.zeros(self.n_features)
        is_shared[: self.n_words] = self.idf > LONE_WORD_IDF
        return np.asarray(features @ is_shared > 0)

    def check(self) -> None:
        n_words = {len(tree.vocabulary.words) for tree in self.trees}
        require(n_words == {self.n_words}, "its trees and words differ")
        require(len(self.scales) == len(self.trees), "its trees and scales differ in number")


def build_describer(
    trees: list[TopicModel], frequencies: Ints, counts: Sparse, documents: Documents
) -> Describer:
    """Weigh words by their document `frequencies`, and share TOPIC_VARIANCE among the trees."""
    idf = 1 + np.log((1 + len(documents.rows)) / (1 + frequencies))
    idf[frequencies == 1] = LONE_WORD_IDF
    unscaled = Describer(tuple(trees), idf, np.ones(len(trees)))

    rows, _, weights = documents.sample(BLOCK_ROWS)
    topics, shares = unscaled.describe(counts[rows])[:, len(idf) :], weights / weights.sum()
    variances = shares @ topics**2 - (shares @ topics) ** 2
    starts = np.cumsum([0, *(tree.n_clusters for tree in trees[:-1])])
    # The floor keeps a tree that tells no documents apart from being blown up.
    by_tree = np.maximum(np.add.reduceat(variances, starts), 0.1)
    return replace(unscaled, scales=np.sqrt(TOPIC_VARIANCE / len(trees) / by_tree))


def row_blocks(n_rows: int) -> list[slice]:
    """Cut rows into blocks, so that no table of all documents by all topics is built."""
    return [slice(i, min(i + BLOCK_ROWS, n_rows)) for i in range(0, n_rows, BLOCK_ROWS)]


def _leading_topics(theta: Floats) -> Sparse:
    """Take fourth roots, which let runners-up count, less the first root that is not kept."""
    roots = np.sqrt(np.sqrt(theta))
    if roots.shape[1] > TOPICS_KEPT:
        roots -= np.sort(roots, axis=1)[:, [-TOPICS_KEPT - 1]]
    cells = np.flatnonzero(roots > 0)
    ends = cells.searchsorted(np.arange(len(roots) + 1) * roots.shape[1]).astype(np.int32)
    columns = (cells % roots.shape[1]).astype(np.int32)
    return sp.csr_array((roots.take(cells), columns, ends), shape=roots.shape)


def unit_rows(matrix: Sparse) -> Sparse:
    """Scale each row that is not empty to length 1."""
    factors = divide(1.0, np.sqrt(row_sums(matrix, matrix.data**2)))
    return with_values(matrix, matrix.data * per_entry(matrix, factors))
