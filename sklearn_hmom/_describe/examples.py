"""Choose the documents that show what a node is about."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import Block
from .._data.corpus import Corpus
from .._model.mentions import tags_of
from .._model.statistics import Statistics
from .._numeric.sparse import divide, per_entry, with_values
from .._numeric.word_table import WordTable
from .._utils.typing import Floats, Ints, Sparse
from .nodes import Subject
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


def best_rows(subject: Subject, members: Sparse, rows: Corpus, n: int) -> list[list[int]]:
    """Return the n typical rows of each set of clusters that a row of `members` marks.

    The rows are encoded, placed in their clusters, and in this process. Sets nest or lie apart.
    """
    order = np.argsort(-np.diff(members.indptr), kind="stable")  # from the top down
    members = members[order]
    n_words, paths, profiles = (
        len(subject.model.vocabulary.words),
        _paths(members),
        _profiles(subject, members),
    )
    table, keys = (
        WordTable(_as_matrix(profiles, n_words)),
        np.random.default_rng(0).uniform(1, 2, n_words),
    )
    answers = rows.per_row(_describe, keys, table, paths)
    hashes, labels, widths = answers[:, :3].T
    usual = _usual_width(subject, widths)
    scores = answers[:, 3:] * _fullness(widths, usual)[:, None]
    rankings = _rankings(hashes, labels.astype(np.intp), scores, paths, len(profiles))
    best = _varied_rows(rankings, profiles, n, usual, lambda at: dict(rows.sum(_rows_at, at)))
    return [best[at] for at in np.argsort(order)]


def _usual_width(subject: Subject, widths: Floats | Ints) -> float:
    """Return the median number of distinct words; 0 for mixed topics, whose pure rows have few."""
    is_used = widths.any() and not subject.model.admixture
    return float(np.median(widths[widths > 0])) if is_used else 0.0


def _fullness(widths: Floats | Ints, usual: float) -> Floats:
    """Return a factor against rows of few words. Without it, a bare key word ranks first."""
    factors: Floats = np.sqrt(divide(widths * 1.0, widths + usual))
    return factors


def _rows_at(block: Block, wanted: Ints) -> list[tuple[int, Row]]:
    inside = wanted[(block.rows.start <= wanted) & (wanted < block.rows.stop)].tolist()
    return [(row, row_of(block.counts, row - block.start)) for row in inside]


def describe_classes(
    subject: Subject, X: Sparse, members: Sparse, n_words: int, n_rows: int
) -> Iterator[tuple[list[str], list[int]]]:
    """Yield the key words and typical rows of each set of rows that a row of `members` marks.

    A model keeps words only for its clusters, so those of a class are counted here. They are not
    weighted by what they say about topics, since a class may cut across those.
    """
    columns, lengths = Columns.of(subject), X.sum(axis=1)
    roots = with_values(X, np.sqrt(X.data / per_entry(X, lengths)))
    widths = np.diff(X.indptr)
    usual = _usual_width(subject, widths)
    # The ranking needs disjoint parts of the corpus, so take one for each combination of classes.
    combinations, codes = np.unique(members.T.astype(bool).toarray(), axis=0, return_inverse=True)
    parts = tags_of(np.arange(len(lengths)), codes.ravel(), len(combinations)).T.tocsr()
    ranker = KeyWords(columns, Statistics(parts @ X.sign(), parts.sum(axis=1)), parts @ X, None)
    for number, ranking in enumerate(ranker.rank(sparse.csr_array(combinations.T * 1))):
        profile, rows = _profile(ranking), row_of(members, number)[0]
        rows = rows[lengths[rows] > 0]
        affinities = (
            roots[rows][:, profile.words] @ profile.weights * _fullness(widths[rows], usual)
        )
        pool = _spread(rows[highest(affinities, len(rows))], ROUNDS[0] * n_rows)
        picks = (
            _cover([row_of(X, row) for row in pool], profile, n_rows, usual) if len(pool) else []
        )
        yield columns.best((ranking.words, ranking.scores), n_words), pool[picks].tolist()


def _rankings(
    hashes: Floats, labels: Ints, scores: Floats, paths: Ints, n_nodes: int
) -> list[Ints]:
    """Order each node's rows by score, leaving out copies and empty rows, whose hash is 0."""
    firsts = np.sort(np.unique(hashes, return_index=True)[1])
    firsts = firsts[hashes[firsts] > 0]
    rankings = {}
    for step, on_step in enumerate(paths.T):
        rows = firsts[np.argsort(-scores[firsts, step].round(12), kind="stable")]
        reached = on_step[labels[rows]]
        for position in np.unique(on_step[on_step >= 0]).tolist():
            rankings[position] = rows[reached == position]
    return [rankings[position] for position in range(n_nodes)]


def _paths(members: Sparse) -> Ints:
    """List for each cluster the rows of `members` that hold it, from the top down; pad with -1.

    A document then needs a score for each node on its path, not for every node.
    """
    above = members.T.tocsr()
    lengths = np.diff(above.indptr)
    paths = np.full((len(lengths), lengths.max()), -1, dtype=np.intp)
    paths[np.arange(lengths.max()) < lengths[:, None]] = above.indices
    return paths


def _profiles(subject: Subject, members: Sparse) -> list[Profile]:
    """Return each node's best key words, landmarks included."""
    ranker, columns = KeyWords.of(subject)
    profiles = map(_profile, ranker.rank(members, landmarks=True))
    return [profile._replace(words=columns[profile.words]) for profile in profiles]


def _profile(ranking: Ranking) -> Profile:
    best = np.sort(highest(ranking.scores, PROFILE_WORDS))
    weights = ranking.scores[best] * np.sqrt(ranking.repeats[best])
    return Profile(ranking.words[best], weights, ranking.shares[best])


def _as_matrix(profiles: list[Profile], n_words: int) -> Sparse:
    words, weights, _ = map(np.concatenate, zip(*profiles, strict=True))
    ends = np.cumsum([0, *(len(profile.words) for profile in profiles)])
    return sparse.csr_array((weights, words, ends), shape=(len(profiles), n_words))


def _describe(block: Block, keys: Floats, profiles: WordTable, paths: Ints) -> Floats:
    """Return a row's hash, cluster and width, then its affinity to each node on its path."""
    roots = np.sqrt(block.counts.data / per_entry(block.counts, block.lengths))
    affinities = profiles.product(with_values(block.counts, roots))
    labels = block.placed
    assert labels is not None
    on_path = np.take_along_axis(affinities, paths[labels], axis=1)
    return np.column_stack([block.counts @ keys, labels, np.diff(block.counts.indptr), on_path])


def _varied_rows(
    rankings: list[Ints],
    profiles: list[Profile],
    n: int,
    usual: float,
    read: Callable[[Ints], dict[int, Row]],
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
            picks = _cover([contents[row] for row in rows.tolist()], profiles[position], n, usual)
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


def _cover(rows: list[Row], profile: Profile, n: int, usual: float) -> list[int]:
    """Choose up to n rows greedily by their affinity, leaving out near-copies.

    After each choice, the weight of every word that it used is multiplied by s^2, where s is the
    word's share of the node's documents. A word of the whole node stays; a subtopic's gives way.
    """
    words, counts = map(np.concatenate, zip(*rows, strict=True))
    ends = np.cumsum([0, *(len(row[0]) for row in rows)])
    shape = len(rows), 1 + max(words.max(), profile.words.max(initial=0))
    X = sparse.csr_array((counts, words, ends), shape=shape)
    roots = np.sqrt(X[:, profile.words].toarray() / X.sum(axis=1)[:, None])
    roots *= _fullness(np.diff(ends), usual)[:, None]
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
