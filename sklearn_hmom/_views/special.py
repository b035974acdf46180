"""Say what happened where a theme rose: the words special to that group, and a quote."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import kl_div
from sklearn.feature_extraction.text import CountVectorizer

from .._coding.reader import MANY_COPIES
from .._coding.reading import Reading
from .._data.frames import is_missing
from .._describe.words import Columns, KeyWords
from .._model.mentions import tags_of
from .._model.statistics import Statistics
from .._utils.typing import Floats, Ints, Keys, Sparse
from .._vectorizers.visible import masked, visible_text
from .counted import Counted, Level
from .source import Source

N_WORDS = 5
MAX_TEXTS, MAX_LETTERS = 400, 3000  # read from each side of a comparison; from each text
MIN_USERS, MIN_SHARE = 3, 0.1  # of the theme's documents in the group, that use a word
MIN_EVIDENCE = 8.0  # in nats; by chance, about one word in 30,000 has more


class Special(NamedTuple):
    """What sets a theme's documents in one group apart."""

    words: list[str]
    row: int  # of `Counted.quotable`: the one that shows those words best


class _Texts(NamedTuple):
    """Distinct rows, and how many copies each stands for."""

    rows: Ints
    copies: Ints


def find_special(
    source: Source, counted: Counted, level: Level, groups: Ints, cells: list[tuple[int, int]]
) -> dict[tuple[int, int], Special]:
    """Describe each (group, theme) that has rows to quote. `groups` has each document's group."""
    rows, groups = counted.quotable, groups[counted.quoted]
    if not cells or not len(rows):
        return {}
    if source.classifier is None:
        tags = tags_of(np.arange(len(rows)), rows.placed, level.members.shape[1])
    else:
        tags = counted.mentions.tags[counted.quoted]
    by_theme = sparse.csr_array(level.members @ tags.T).sorted_indices()
    keys, sides = rows.keys, {}
    for theme in {theme for _, theme in cells}:
        members = by_theme[[theme]].indices
        for group in (group for group, each in cells if each == theme):
            if (is_inside := groups[members] == group).any():
                inside, outside = members[is_inside], members[~is_inside]
                sides[group, theme] = _distinct(inside, keys), _distinct(outside, keys)
    everything = _distinct(np.arange(len(rows)), keys, 10 * MAX_TEXTS)
    needed = [everything.rows, *(side.rows for pair in sides.values() for side in pair)]
    read = np.unique(np.concatenate(needed))
    uses, columns = _word_uses(source, rows.take(read))
    worth = _worth(uses, columns)

    def of(some: Ints) -> Sparse:
        return uses[read.searchsorted(some)]

    found = {}
    for (group, theme), (inside, outside) in sides.items():
        others = of(everything.rows[groups[everything.rows] != group])
        own = of(inside.rows)
        scores = worth * _scores(own, inside.copies, of(outside.rows), others)
        words = np.flatnonzero(scores)
        lengths = own.sum(axis=1)
        merits = own @ np.sqrt(scores) / np.sqrt(lengths + np.median(lengths) + 1)
        merits[lengths < np.median(lengths) / 2] = -1  # a fragment tells no story
        best = int(inside.rows[(merits * np.sqrt(inside.copies)).argmax()])
        found[group, theme] = Special(columns.best((words, scores[words]), N_WORDS), best)
    return found


def _distinct(rows: Ints, keys: Keys, n: int = MAX_TEXTS) -> _Texts:
    """Take the n most copied texts, and among equals those of the lowest keys."""
    _, firsts, copies = np.unique(keys[rows], return_index=True, return_counts=True)
    kept = np.argsort(-copies, kind="stable")[:n]
    return _Texts(rows[firsts[kept]], copies[kept])


def _word_uses(source: Source, rows: Reading) -> tuple[Sparse, Columns]:
    """Mark the words of each row. Texts are counted afresh, since the news may be a new word."""
    if rows.texts is None:
        counts = rows.block().counts[:, source.model.vocabulary.words]
        return counts.sign(), Columns.of(source.subject)
    analyze = source.analyzer()

    def terms() -> Iterator[list[str]]:
        for text in rows.texts:
            text = text.decode(errors="replace") if isinstance(text, bytes) else text
            shown = "" if is_missing(text) else masked(visible_text(str(text))[:MAX_LETTERS])
            yield analyze(shown.replace("[email]", " ").replace("[number]", " "))
        yield ["the"]  # CountVectorizer refuses to find no word at all

    vectorizer = CountVectorizer(analyzer=list, binary=True, dtype=float)
    uses = sparse.csr_array(vectorizer.fit_transform(terms()))[:-1]
    names = vectorizer.get_feature_names_out().tolist()
    return uses, Columns(names, by_character=source.subject.by_character)


def _worth(uses: Sparse, columns: Columns) -> Floats:
    """Return 1 for the columns that can say what happened, and 0 for the others."""
    total = sparse.csr_array(uses.sum(axis=0)[None])
    ranker = KeyWords(columns, Statistics(total, np.array([uses.shape[0] * 1.0])), total, None)
    is_letter = np.array([len(name) == 1 and name.isascii() for name in columns.names])
    return np.where(columns.is_word & ~ranker.is_vague & ~is_letter, 1.0, 0.0)


def _scores(own: Sparse, copies: Ints, same_theme: Sparse, others: Sparse) -> Floats:
    """Score the words that are surely more common than in the other groups.

    The usual rate is the mean of that in the same theme and in all, so the theme's everyday words
    come after its new ones.
    """
    n_uses, size = copies @ own, copies.sum()
    in_all = (others.sum(axis=0) + 1) / (others.shape[0] + 2)
    in_theme = (same_theme.sum(axis=0) + in_all) / (same_theme.shape[0] + 1)
    # A word of one or two documents is private, unless many people sent those.
    is_kept = (own.sum(axis=0) >= MIN_USERS) | ((copies >= MANY_COPIES) @ own > 0)
    is_kept &= (n_uses >= MIN_SHARE * size) & (_evidence(n_uses, size * in_all) >= MIN_EVIDENCE)
    return np.where(is_kept, _evidence(n_uses, size * (in_all + in_theme) / 2), 0)


def _evidence(found: Floats, expected: Floats) -> Floats:
    """Return the Poisson log-likelihood ratio for a rate above the expected one."""
    evidence: Floats = kl_div(np.maximum(found, expected), expected)
    return evidence
