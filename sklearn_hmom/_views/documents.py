"""Choose the documents that show what a node is about."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import Block
from .._data.frames import computed, is_missing
from .._data.validation import read_rows
from .._model.statistics import Statistics
from .._numeric.sparse import per_entry, with_values
from .._numeric.word_table import WordTable
from .._utils.checks import check_integer
from .._utils.typing import Floats, Ints, MatrixLike, Sparse
from .outline import printable
from .source import Source, count, find_source
from .words import Columns, KeyWords, Ranking, highest, row_of

PROFILE_WORDS = 50  # words that documents are compared with; many more favor long documents

Row = tuple[Ints, Floats]  # a document's words, in order, and their counts

# Two documents are near-copies if they agree on this share of all the words that they use.
NEAR_COPY = 2 / 3
# Candidates to read for each row wanted. The first round nearly always has enough.
ROUNDS = 16, 512


class Profile(NamedTuple):
    """The words that a node's documents are compared with."""

    words: Ints  # ascending positions in the vocabulary
    weights: Floats
    shares: Floats  # of the node's documents, that use each


def typical_documents(
    model: Any, X: Any, n: int = 5, *, nodes: Iterable[int | str] | None = None
) -> list[list[int]]:
    """Return the rows of X that best show each cluster, or each given node.

    Of the rows that the model assigns to a node, the first is the one whose words best match the
    node's key words. Each later one favors the words that the earlier ones left out, so that the
    list covers the node's subtopics. Copies and near-copies of a chosen row are left out.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str
        Training documents or new ones, as `model` takes them: counts, or a pipeline's raw input.
    n : int, default=5
        Rows per list. A node with fewer gives fewer; rows with no known word are never chosen.
    nodes : list of int or str, default=None
        Names, or node numbers as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every
        cluster.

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
    chosen = source.select(nodes)
    return best_rows(source, chosen, count(source.steps, X), n)[0] if len(chosen) else []


def best_rows(
    source: Source, nodes: Ints, counts: MatrixLike, n: int
) -> tuple[list[list[int]], Ints]:
    """Return each node's n typical rows of the counts, and the cluster of every row."""
    model = source.model
    distinct, positions = np.unique(nodes, return_inverse=True)
    paths = _paths(source.nodes.members[distinct])
    profiles = _profiles(source, distinct)
    table = WordTable(_as_matrix(profiles, len(model.vocabulary.words)))
    keys = np.random.default_rng(0).uniform(1, 2, len(model.vocabulary.words))
    with source.open(counts, len(distinct)) as corpus:
        answers = corpus.per_row(_describe, keys, model.assigner.labels, table, paths)
        hashes, labels, scores = answers[:, 0], answers[:, 1].astype(np.intp), answers[:, 2:]

        def read(rows: Ints) -> dict[int, Row]:
            by_hash = dict(corpus.sum(_rows_with, keys, hashes[rows]))
            return {row: by_hash[hashes[row]] for row in rows.tolist()}

        best = _varied_rows(_rankings(hashes, labels, scores, paths), profiles, n, read)
    return [list(best[position]) for position in positions.tolist()], labels


def describe_classes(
    source: Source, counts: MatrixLike, members: Sparse, n_words: int, n_rows: int
) -> Iterator[tuple[list[str], list[int]]]:
    """Yield the key words and typical rows of each set of rows that a row of `members` marks.

    A model keeps words only for its clusters, so those of a class are counted here. They are not
    weighted by what they say about topics, since a class may cut across those.
    """
    columns = Columns.of(source)
    counts = source.check(computed(counts))
    X = read_rows(counts, slice(0, counts.shape[0]))[:, source.model.vocabulary.words]
    X.sort_indices()
    lengths = X.sum(axis=1)
    roots = with_values(X, np.sqrt(X.data / per_entry(X, lengths)))
    # The ranking needs disjoint parts of the corpus, so take one for each combination of classes.
    combinations, codes = np.unique(members.T.astype(bool).toarray(), axis=0, return_inverse=True)
    parts = indicator(codes.ravel(), len(combinations))
    ranker = KeyWords(columns, Statistics(parts @ X.sign(), parts.sum(axis=1)), parts @ X, None)
    for number, ranking in enumerate(ranker.rank(sparse.csr_array(combinations.T * 1))):
        profile, rows = _profile(ranking), row_of(members, number)[0]
        rows = rows[lengths[rows] > 0]
        affinities = roots[rows][:, profile.words] @ profile.weights
        pool = _spread(rows[highest(affinities, len(rows))], ROUNDS[0] * n_rows)
        picks = _cover([row_of(X, row) for row in pool], profile, n_rows) if len(pool) else []
        yield columns.best((ranking.words, ranking.scores), n_words), pool[picks].tolist()


def indicator(assigned: Ints, n_themes: int) -> Sparse:
    """Return the (n_themes, n_documents) indicator, given a theme or a row of 0 and 1 for each."""
    if assigned.ndim == 2:
        return sparse.csr_array(assigned.T)
    rows = np.arange(len(assigned))
    return sparse.csr_array((np.ones_like(rows), (assigned, rows)), shape=(n_themes, len(rows)))


def excerpt(document: Any, letters: int) -> str:
    """Return the start of a document as one printable line."""
    if is_missing(document):
        return ""
    text = document.decode(errors="replace") if isinstance(document, bytes) else str(document)
    text = " ".join(text.split())
    return printable(text[:letters]) + ("…" if len(text) > letters else "")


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


def _profiles(source: Source, nodes: Ints) -> list[Profile]:
    """Return each node's best key words, landmarks included."""
    ranker, columns = KeyWords.of(source)
    profiles = map(_profile, ranker.rank(source.nodes.members[nodes], landmarks=True))
    return [profile._replace(words=columns[profile.words]) for profile in profiles]


def _profile(ranking: Ranking) -> Profile:
    best = np.sort(highest(ranking.scores, PROFILE_WORDS))
    weights = ranking.scores[best] * np.sqrt(ranking.repeats[best])
    return Profile(ranking.words[best], weights, ranking.shares[best])


def _as_matrix(profiles: list[Profile], n_words: int) -> Sparse:
    words, weights, _ = map(np.concatenate, zip(*profiles, strict=True))
    ends = np.cumsum([0, *(len(profile.words) for profile in profiles)])
    return sparse.csr_array((weights, words, ends), shape=(len(profiles), n_words))


def _describe(
    block: Block, keys: Floats, assign: Callable[[Block], Ints], profiles: WordTable, paths: Ints
) -> Floats:
    """Return a row's hash, its cluster, then its affinity to each node on its path."""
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


def _varied_rows(
    rankings: list[Ints], profiles: list[Profile], n: int, read: Callable[[Ints], dict[int, Row]]
) -> list[list[int]]:
    """Choose from each ranking of distinct rows n that together cover the node's profile.

    If all rows are near-copies of one template, keep the first n.
    """
    chosen = [ranking[:n].tolist() for ranking in rankings]
    pending = [position for position, rows in enumerate(chosen) if len(rows) > 1]
    for factor in ROUNDS:
        if not pending:
            break
        pools = {position: _spread(rankings[position], factor * max(n, 5)) for position in pending}
        contents = read(np.concatenate(list(pools.values())))
        pending = []
        for position, rows in pools.items():
            picks = _cover([contents[row] for row in rows.tolist()], profiles[position], n)
            if len(picks) > 1:
                chosen[position] = rows[picks].tolist()
            if len(picks) < n and len(rows) < len(rankings[position]):
                pending.append(position)
    return chosen


def _spread(ranking: Ints, n: int) -> Ints:
    """Take n rows from the whole ranking, most from its top, which one subtopic may fill."""
    if len(ranking) <= n:
        return ranking
    steps = np.arange(n)
    return ranking[steps + ((len(ranking) - n) * (steps / (n - 1)) ** 2).astype(np.intp)]


def _cover(rows: list[Row], profile: Profile, n: int) -> list[int]:
    """Choose up to n rows greedily by their affinity, leaving out near-copies.

    After each choice, the weight of every word that it used is multiplied by s^2, where s is the
    word's share of the node's documents. A word of the whole node stays; a subtopic's gives way.
    """
    words, counts = map(np.concatenate, zip(*rows, strict=True))
    ends = np.cumsum([0, *(len(row[0]) for row in rows)])
    shape = len(rows), 1 + max(words.max(), profile.words.max(initial=0))
    X = sparse.csr_array((counts, words, ends), shape=shape)
    roots = np.sqrt(X[:, profile.words].toarray() / X.sum(axis=1)[:, None])
    weights, is_open = profile.weights, np.ones(len(rows), dtype=bool)
    chosen: list[int] = []
    while len(chosen) < n and is_open.any():
        best = int(np.where(is_open, (roots @ weights).round(12), -1).argmax())
        is_open[best] = False
        if not any(_are_near_copies(rows[best], rows[other]) for other in chosen):
            chosen.append(best)
            weights = weights * np.where(roots[best] > 0, profile.shares**2, 1)
    return chosen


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
