"""Fit a classifier's trees, and describe a document by its words and topics in one sparse row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from .._data.block import Block
from .._data.validation import read_rows
from .._hierarchical import HierarchicalMoMClustering, fit_trees
from .._model.centers import Centers
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, per_entry, row_sums, total_by_label, with_values
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, MatrixLike, Seed, Sparse

NO_LABEL = -1
# Class shares and typical words have settled by this many documents.
MAX_SAMPLE_ROWS = 10_000

# A document keeps this many topics of each tree. More add nothing but cost.
TOPICS_KEPT = 12
# The variance of all the topic features together, where the words of a document have length 1.
TOPIC_VARIANCE = 1.2
# A word that one document alone uses would otherwise take up much of its length, and link it to
# no other document. Every other idf is at least 1.
LONE_WORD_IDF = 0.5
BLOCK_ROWS = 2048
# A topic's pull on a score is averaged over these points on the way from no words to all of them.
PATH = 1 / 8, 3 / 8, 5 / 8, 7 / 8

# Leaves per class, and the fewest leaves, of each tree. Coarse trees carry a label far, fine ones
# part classes that lie close, and their errors differ. The first tree is the one that is shown.
TREE_SIZES = (2, 8), (1, 2), (4, 40)
MAX_LEAVES = 400
MIN_PER_LEAF = 4  # documents, and words
# With this many labels per class, words do the work and the first tree is enough.
MANY_LABELS = 500


class Documents(NamedTuple):
    """Rows of X in a random order, each standing for all its copies with the same label."""

    rows: Ints
    labels: Ints
    weights: Floats

    def labeled(self) -> "Documents":
        return self._take(self.labels != NO_LABEL)

    def sample(self, size: int = MAX_SAMPLE_ROWS) -> "Documents":
        return self._take(slice(size))

    def _take(self, chosen: Bools | slice) -> "Documents":
        return Documents(self.rows[chosen], self.labels[chosen], self.weights[chosen])


class Contrast(NamedTuple):
    """Two classes for each row, and the linear score that is positive where the first is favored.

    Row i's coefficients are the sum of signs[i] * table[classes[i]] over the terms.
    """

    favored: Ints
    rivals: Ints
    features: Sparse
    terms: Sequence[
        tuple[MatrixLike, Ints, Floats]
    ]  # (table of classes by features, classes, signs)
    offsets: Floats


def distinct_documents(counts: Sparse, labels: Ints, weights: Floats) -> Documents:
    """Join copies, and leave out the rows of weight 0 and the empty ones that have no label."""
    rows = np.flatnonzero((weights > 0) & ((np.diff(counts.indptr) > 0) | (labels != NO_LABEL)))
    keys = fingerprints(counts)[rows] + labels[rows].astype(np.uint64)
    _, first, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    return Documents(rows[first], labels[rows[first]], total_by_label(copy_of, weights[rows]))


def fingerprints(matrix: MatrixLike) -> NDArray[np.uint64]:
    """Return a random-looking number for each row of floats, the same for equal rows."""
    is_sparse = sp.issparse(matrix)
    bits = np.abs(matrix.data if is_sparse else matrix).view(np.uint64)  # -0.0 is not 0.0 in bits
    bits ^= bits >> np.uint64(32)  # round numbers differ in their high bits only
    if is_sparse:
        bits *= _scrambled(matrix.indices.astype(np.uint64) + np.uint64(1))
        running = np.zeros(len(bits) + 1, dtype=np.uint64)
        np.cumsum(bits, out=running[1:])
        return np.asarray(np.diff(running[matrix.indptr]))
    return np.asarray(bits @ _scrambled(np.arange(1, matrix.shape[1] + 1, dtype=np.uint64)))


def _scrambled(columns: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return an odd, random-looking multiplier for each column."""
    for _ in range(2):
        columns = columns * np.uint64(0x9E3779B97F4A7C15)
        columns ^= columns >> np.uint64(32)
    return columns | np.uint64(1)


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
        blocks = (self.read(counts, rows) for rows in row_blocks(counts.shape[0]))
        return sp.vstack(list(map(self.describe_block, blocks)), format="csr")

    def read(self, counts: Sparse, rows: slice) -> Block:
        """Return a few rows, checked and in the trees' words."""
        block = Block(read_rows(counts, rows), np.ones(rows.stop - rows.start))
        return self.trees[0].vocabulary.encode(block)

    def describe_block(self, block: Block) -> Sparse:
        """Return the features of a few rows, as `read` gives them."""
        words = block.counts
        parts = [unit_rows(with_values(words, np.log1p(words.data) * self.idf[words.indices]))]
        for tree, scale in zip(self.trees, self.scales, strict=True):
            theta = tree.assigner.probabilities(block)
            theta[block.lengths == 0] = 0
            parts.append(unit_rows(_leading_topics(theta)) * scale)
        return sp.hstack(parts, format="csr")

    def evidence(self, block: Block, contrast: Contrast) -> Sparse:
        """Share each row's contrast among its words: their own terms, and their pull on topics.

        The result has the columns of X.
        """
        counts, words = block.counts, contrast.features[:, : self.n_words]
        rows = per_entry(counts, np.arange(counts.shape[0]))
        values = words[rows, counts.indices] if counts.nnz else counts.data
        evidence = contrast.offsets[rows] * values**2
        by_topic = np.zeros((counts.shape[0], self.n_features - self.n_words))
        for table, classes, signs in contrast.terms if counts.nnz else ():
            evidence += signs[rows] * table[classes[rows], counts.indices] * values
            by_topic += signs[:, None] * as_dense(table[:, self.n_words :])[classes]
        ends = np.cumsum([tree.n_clusters for tree in self.trees])
        for tree, scale, part in zip(
            self.trees, self.scales, np.hsplit(by_topic, ends), strict=False
        ):
            evidence += _through_topics(tree, block, scale * part)
        vocabulary = self.trees[0].vocabulary
        parts = evidence, vocabulary.words[counts.indices], counts.indptr
        return sp.csr_array(parts, shape=(counts.shape[0], vocabulary.n_features))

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


def fit_topics(
    counts: Sparse,
    weights: Floats,
    documents: Documents,
    n_classes: int,
    *,
    has_unknown: bool,
    seed: Seed,
    n_jobs: int | None,
) -> tuple[HierarchicalMoMClustering, Describer]:
    """Return the tree to show, and what turns counts into features."""
    _, frequencies = np.unique(counts[documents.rows].indices, return_counts=True)
    supported = min(len(documents.rows), len(frequencies)) // MIN_PER_LEAF
    most = min(max(supported, n_classes), MAX_LEAVES)
    has_many = len(documents.labeled().rows) >= MANY_LABELS * n_classes
    wanted = TREE_SIZES[:1] if has_many and not has_unknown else TREE_SIZES
    sizes = list(dict.fromkeys(min(max(each * n_classes, least), most) for each, least in wanted))
    seeds = check_random_state(seed).randint(2**31 - 1, size=len(sizes)).tolist()
    shown, models = fit_trees(counts, weights, sizes, seeds, n_jobs)
    return shown, build_describer(models, frequencies, counts, documents)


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


def _through_topics(tree: TopicModel, block: Block, coefficients: Floats) -> Floats:
    """Share each row's score from one tree's features among its entries, by integrated gradients.

    The logits z are sums over words, and the features about f = exp(z / 4) at unit length. So the
    score c·f has the gradient f (c - f c·f) / 4 in z.
    """
    centers, counts = tree.assigner.stages[0].assigner, block.counts
    assert isinstance(centers, Centers)
    logits = centers.logits(block)
    logits -= logits.max(axis=1, keepdims=True)
    pulls = np.zeros_like(logits)
    for step in PATH:
        roots = np.exp(step * logits / 4)
        roots /= np.linalg.norm(roots, axis=1, keepdims=True)
        scores = np.einsum("ij,ij->i", roots, coefficients)[:, None]
        pulls += roots * (coefficients - roots * scores) / 4 / len(PATH)
    pulls *= centers._tempering(centers.read(block))[:, None]

    used, positions = np.unique(counts.indices, return_inverse=True)
    one_word_each = sp.eye_array(counts.shape[1], format="csr")[used]
    by_word = centers.mixture.log_ratios(Block(one_word_each, np.ones(len(used))))
    shares = np.empty(counts.nnz)
    for pull, start, stop in zip(pulls, counts.indptr, counts.indptr[1:], strict=False):
        shares[start:stop] = by_word[positions[start:stop]] @ pull
    if (emphasis := centers.emphasis) is None:
        return np.asarray(shares * counts.data)
    return np.asarray(shares * emphasis.weights[counts.indices] * counts.data**emphasis.power)


def as_dense(matrix: MatrixLike) -> Floats:
    """Return a dense or sparse matrix as an ndarray."""
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)


def unit_rows(matrix: Sparse) -> Sparse:
    """Scale each row that is not empty to length 1."""
    factors = divide(1.0, np.sqrt(row_sums(matrix, matrix.data**2)))
    return with_values(matrix, matrix.data * per_entry(matrix, factors))
