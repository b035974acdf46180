"""Steer a fit by examples: each theme gets one cluster, in which its examples are pinned.

A keyword is a very short example. The documents that match it best stand in for it in the search.
"""

from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from .._data.block import Block, presence, stack
from .._data.corpus import Corpus
from .._data.sample import NO_THEME, Sample
from .._data.vocabulary import Vocabulary
from .._model.routing import Pins
from .._numeric.sparse import divide, with_values, word_totals
from .._numeric.word_table import WordTable
from .._refine.nuisances import Cleaned
from .._utils.checks import spelling
from .._utils.typing import Bools, Floats, Ints, Sparse

MAX_JOINING = 100  # examples of each theme that join a sample which has missed them
N_MATCHES = 30  # documents that stand in for a theme's keywords


class Guidance(NamedTuple):
    """The themes that a user gives a fit: their example documents and keywords."""

    block: Block
    themes: Ints
    is_keyword: Bools
    names: tuple[str, ...]  # by theme

    def take(self, rows: Ints | Bools) -> "Guidance":
        return Guidance(self.block.take(rows), self.themes[rows], self.is_keyword[rows], self.names)

    def followed_by(self, later: "Guidance") -> "Guidance":
        """Join two sets. Names that differ only in case or spacing become one theme."""
        names = {spelling(name): name for name in later.names}
        own = [names.get(spelling(name), name) for name in self.names]
        joined = tuple(dict.fromkeys([*later.names, *own]))
        themes = np.array(list(map(joined.index, own)), dtype=np.intp)[self.themes]
        is_keyword = np.append(self.is_keyword, later.is_keyword)
        block = stack([self.block, later.block])
        return Guidance(block, np.append(themes, later.themes), is_keyword, joined)

    def over(self, vocabulary: Vocabulary) -> "Guidance":
        """Return those that have a word, encoded, and in an order set by their contents.

        Copies become one. If they are given different themes, the last holds.
        """
        encoded = self._replace(block=vocabulary.encode(self.block))
        encoded = encoded.take(encoded.block.lengths > 0)
        return encoded.take(
            Pins.of(encoded.block, np.arange(len(encoded.themes)), vocabulary).targets
        )


def gather_examples(coded: Corpus, weights: Floats, names: tuple[str, ...]) -> Guidance:
    """Collect the examples of a corpus in which a row's weight is its theme plus 1, or else 0."""
    block = stack(coded.sum(_weighted_rows))
    themes = block.weights.astype(np.intp) - 1
    return Guidance(Block(block.counts, weights), themes, np.zeros(len(themes), dtype=bool), names)


def _weighted_rows(block: Block) -> list[Block]:
    return [block.take(block.weights > 0)]


def with_examples(sample: Sample, examples: Guidance | None) -> Sample:
    """Mark the examples in a sample, and append those that it lacks."""
    if examples is None:
        return sample
    every_word = Vocabulary(np.arange(sample.n_words), sample.n_words, has_counts=True)
    numbers = np.arange(len(examples.themes))
    rows, found = Pins.of(examples.block, numbers, every_word).find(sample.whole)
    themes = _best_matches(sample.whole, examples.take(examples.is_keyword))
    themes[rows] = examples.themes[found]

    missed = np.setdiff1d(numbers, found)
    joining = missed[_rank_in_group(examples.themes[missed]) < MAX_JOINING]
    if len(joining):
        whole = stack([sample.whole, Block(examples.block.counts[joining], np.ones(len(joining)))])
        sample = Sample(sample.corpus.dividing(whole), whole, sample.unit)
    return sample._replace(themes=np.append(themes, examples.themes[joining]))


def _best_matches(block: Block, keywords: Guidance) -> Ints:
    """Give each theme the documents that match its keywords best, and the others NO_THEME.

    A match is the squared share of the keyword, by idf, that the document holds, so half a phrase
    counts for little. It is multiplied by their cosine, so that a passing mention does too.
    """
    themes = np.full(len(block.weights), NO_THEME)
    if not len(keywords.themes):
        return themes
    rarity = _rarity(block.counts)
    wanted = _tfidf(keywords.block.counts, rarity)
    matches = (presence(block.counts) @ wanted.power(2).T).power(2)
    matches = matches.multiply(_tfidf(block.counts, rarity) @ wanted.T)
    scores = matches @ np.eye(len(keywords.names))[keywords.themes]
    best = scores.argmax(axis=1)
    leads = 2 * scores.max(axis=1) - scores.sum(axis=1)  # over all other themes together
    rows = np.argsort(-leads, kind="stable")[: np.count_nonzero(leads > 0)]
    # A theme's keywords take turns, so that each of its subjects is represented.
    turns = _rank_in_group(np.ravel(matches.argmax(axis=1))[rows])
    rows = rows[np.argsort(turns, kind="stable")]
    rows = rows[_rank_in_group(best[rows]) < N_MATCHES]
    themes[rows] = best[rows]
    return themes


def _rarity(counts: Sparse) -> Floats:
    n_uses = np.bincount(counts.indices, minlength=counts.shape[1])
    idf: Floats = 1 + np.log(counts.shape[0] / n_uses.clip(1))
    return idf


def _tfidf(counts: Sparse, factors: Floats) -> Sparse:
    return normalize(with_values(counts, np.log1p(counts.data) * factors.take(counts.indices)))


def with_theme_clusters(cleaned: Cleaned, labels: Ints, n_clusters: float) -> Ints:
    """Start a new cluster for each theme.

    It gets the examples and the documents nearest to them, up to the mean size of `n_clusters`.
    With the examples alone, it would be too small to compete with the moments' leaves.
    """
    themes = cleaned.sample.themes
    if themes is None or themes.max() == NO_THEME:
        return labels
    is_example, start = themes != NO_THEME, themes.copy()
    nearest, closeness = _nearest_themes(cleaned, themes)
    free = np.flatnonzero(~is_example & (closeness > 0))
    free = free[np.argsort(-closeness[free], kind="stable")]
    joining = free[_rank_in_group(nearest[free]) < len(labels) / n_clusters]
    start[joining] = nearest[joining]
    return np.where(start == NO_THEME, labels, labels.max() + 1 + start)


def _nearest_themes(cleaned: Cleaned, themes: Ints) -> tuple[Ints, Floats]:
    """Return each document's nearest theme and its cosine, on tf-idf without the mean direction."""
    rows = _tfidf(cleaned.block.counts, cleaned.word_weights * _rarity(cleaned.block.counts))
    known, mean = themes != NO_THEME, normalize(rows.sum(axis=0)[None])[0]
    means = normalize(
        word_totals(rows[known], themes[known], np.ones(known.sum()), themes.max() + 1)
    )
    along = means @ mean
    factors, table = divide(1.0, np.sqrt((1 - along**2).clip(0))), WordTable(means)

    def nearest(block: Block) -> Floats:
        cosines = (table.product(block.counts) - np.outer(block.counts @ mean, along)) * factors
        return np.column_stack([cosines.argmax(axis=1), cosines.max(axis=1)])

    found = cleaned.sample.corpus.dividing(cleaned.block.with_counts(rows)).per_row(nearest)
    return found[:, 0].astype(np.intp), found[:, 1]


def _rank_in_group(groups: Ints) -> Ints:
    """Return how many earlier elements have the same value."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return ranks


def clusters_of(examples: Guidance, cluster_themes: Ints) -> tuple[Guidance, Ints]:
    """Return the examples whose theme has a cluster, and those clusters."""
    examples = examples.take(np.isin(examples.themes, cluster_themes))
    order = np.argsort(cluster_themes)
    return examples, order[cluster_themes[order].searchsorted(examples.themes)]
