"""Choose the documents that show what a node is about."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import sparse

from .._data.block import Block
from .._model.topic_model import TopicModel
from .._numeric.sparse import per_entry, with_values
from .._numeric.word_table import WordTable
from .._utils.checks import check_integer
from .._utils.typing import Floats, Ints, MatrixLike, Sparse
from .source import Nodes, Source, count, find_source
from .words import distinctiveness, highest, row_of

PROFILE_WORDS = 50  # words that documents are compared with; many more favor long documents

Row = tuple[Ints, Floats]  # a document's words, in order, and their counts

# Two documents are near-copies if they agree on this share of all the words that they use.
NEAR_COPY = 2 / 3
# Candidates to read for each row wanted. The first round nearly always has enough.
ROUNDS = 4, 64, 1024


def typical_documents(
    model: Any, X: Any, n: int = 5, *, nodes: Iterable[int] | None = None
) -> list[list[int]]:
    """Return the rows of X that best show each cluster, or each given node.

    Of the rows that the model assigns to a node, these are the ones whose words are most like its
    distinctive words. Covering many of them counts for more than repeating one, so very short
    documents and rambling ones both rank low. Copies and near-copies of a better row are left out.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str
        Training documents or new ones, as `model` takes them: counts, or a pipeline's raw input.
    n : int, default=5
        Rows per list. A node with fewer gives fewer; rows with no known word are never chosen.
    nodes : list of int, default=None
        Node numbers, as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every cluster.

    Returns
    -------
    list of list of int
        Row positions for each cluster or node, best first.

    See Also
    --------
    top_words : The words that describe a node.

    Examples
    --------
    >>> from sklearn_hmom import HierarchicalMoMClustering, typical_documents
    >>> X = [[9, 1, 0, 0], [5, 5, 0, 0], [1, 8, 0, 0], [0, 0, 1, 7], [0, 0, 5, 6]]
    >>> typical_documents(HierarchicalMoMClustering(2).fit(X), X, 1)
    [[1], [4]]
    """
    check_integer("n", n, 1)
    source = find_source(model)
    chosen = source.nodes.select(nodes)
    return best_rows(source, chosen, count(source.steps, X), n)[0] if len(chosen) else []


def best_rows(
    source: Source, nodes: Ints, counts: MatrixLike, n: int
) -> tuple[list[list[int]], int]:
    """Return each node's n most typical rows of the counts, and how many rows they have."""
    model = source.model
    distinct, positions = np.unique(nodes, return_inverse=True)
    paths = _paths(source.nodes.members[distinct])
    profiles = WordTable(_profiles(model, source.nodes, distinct))
    keys = np.random.default_rng(0).uniform(1, 2, len(model.vocabulary.words))
    with source.open(counts, len(distinct)) as corpus:
        answers = corpus.per_row(_describe, keys, model.assigner.labels, profiles, paths)
        hashes, labels, scores = answers[:, 0], answers[:, 1].astype(np.intp), answers[:, 2:]

        def read(rows: Ints) -> dict[int, Row]:
            by_hash = dict(corpus.sum(_rows_with, keys, hashes[rows]))
            return {row: by_hash[hashes[row]] for row in rows.tolist()}

        best = varied_rows(_rankings(hashes, labels, scores, paths), n, read)
    return [list(best[position]) for position in positions.tolist()], len(answers)


def _rankings(hashes: Floats, labels: Ints, scores: Floats, paths: Ints) -> list[Ints]:
    """Order each node's rows by score, leaving out copies and empty rows, whose hash is 0."""
    firsts = np.sort(np.unique(hashes, return_index=True)[1])
    firsts = firsts[hashes[firsts] > 0]
    rankings = {}
    for step, on_step in enumerate(paths.T):
        rows = firsts[np.argsort(-scores[firsts, step].round(12), kind="stable")]
        reached = on_step[labels[rows]]
        for position in np.unique(on_step[on_step >= 0]).tolist():
            rankings[position] = rows[reached == position]
    return [rankings[position] for position in range(len(rankings))]


def _paths(members: Sparse) -> Ints:
    """List for each cluster the rows of `members` that hold it, from the top down; pad with -1.

    A document then needs a score for each node on its path, not for every node.
    """
    above = members.T.tocsr()
    lengths = np.diff(above.indptr)
    paths = np.full((len(lengths), lengths.max()), -1, dtype=np.intp)
    paths[np.arange(lengths.max()) < lengths[:, None]] = above.indices
    return paths


def _profiles(model: TopicModel, tree: Nodes, nodes: Ints) -> Sparse:
    """Return the square roots of the scores of each node's best columns, landmarks included."""
    every = np.ones(len(model.vocabulary.words), dtype=bool)
    profiles = sparse.lil_array((len(nodes), len(every)))
    for row, (words, scores) in enumerate(distinctiveness(model, tree, nodes, every)):
        best = highest(scores, PROFILE_WORDS)
        profiles[row, words[best]] = np.sqrt(scores[best].clip(min=0))
    return profiles.tocsr()


def _describe(
    block: Block, keys: Floats, assign: Callable[[Block], Ints], profiles: WordTable, paths: Ints
) -> Floats:
    """Return a row's hash, its cluster, then its Bhattacharyya affinity to each path node."""
    roots = np.sqrt(block.counts.data / per_entry(block.counts, block.lengths))
    affinities = profiles.product(with_values(block.counts, roots))
    labels = assign(block)
    on_path = np.take_along_axis(affinities, paths[labels], axis=1)
    return np.column_stack([block.counts @ keys, labels, on_path])


def _rows_with(block: Block, keys: Floats, wanted: Floats) -> list[tuple[float, Row]]:
    """Find rows by their hashes, because a Dask chunk need not know its position."""
    hashes, rows = np.unique(block.counts @ keys, return_index=True)
    found = np.isin(hashes, wanted)
    counts = block.counts[rows[found]]
    return [(key, row_of(counts, row)) for row, key in enumerate(hashes[found].tolist())]


def varied_rows(
    rankings: list[Ints], n: int, read: Callable[[Ints], dict[int, Row]]
) -> list[list[int]]:
    """Take from each ranking of distinct rows the first n that are no near-copy of an earlier one.

    If all rows are near-copies of one template, keep the first n.
    """
    chosen = [ranking[:n].tolist() for ranking in rankings]
    pending = [position for position, rows in enumerate(chosen) if len(rows) > 1]
    for factor in ROUNDS:
        if not pending:
            break
        candidates = {position: rankings[position][: factor * n] for position in pending}
        contents = read(np.concatenate(list(candidates.values())))
        pending = []
        for position, rows in candidates.items():
            varied = _without_near_copies(rows.tolist(), contents, n)
            if len(varied) > 1:
                chosen[position] = varied
            if len(varied) < n and len(rows) < len(rankings[position]):
                pending.append(position)
    return chosen


def _without_near_copies(rows: list[int], contents: dict[int, Row], n: int) -> list[int]:
    kept: list[int] = []
    for row in rows:
        if not any(_are_near_copies(contents[row], contents[other]) for other in kept):
            kept.append(row)
        if len(kept) == n:
            break
    return kept


def _are_near_copies(first: Row, second: Row) -> bool:
    """Return True if NEAR_COPY of the words have equal counts in both, up to a common scale.

    Sharing words is not enough: long documents over a small vocabulary all do.
    """
    _, here, there = np.intersect1d(first[0], second[0], assume_unique=True, return_indices=True)
    needed = NEAR_COPY * (len(first[0]) + len(second[0]) - len(here))
    if len(here) < needed:
        return False
    ratios = first[1][here] / second[1][there]
    return bool(np.isclose(ratios, np.median(ratios)).sum() >= needed)
