"""Steer a fit by examples: each theme gets one cluster, in which its examples are pinned.

A keyword is a very short example. The documents that match it best stand in for it in the search.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from .._data.block import Block, presence, stack
from .._data.corpus import Corpus
from .._data.sample import NO_THEME, Sample
from .._data.vocabulary import Vocabulary
from .._model.routing import Pins
from .._numeric.sparse import divide, total_by_label, with_values, word_totals
from .._numeric.word_table import WordTable
from .._refine.nuisances import Cleaned
from .._refine.reassign import Round
from .._utils.checks import spelling
from .._utils.typing import Bools, Floats, Ints, Sparse

MAX_JOINING = 100  # examples of each theme that join a sample which has missed them
N_MATCHES = 30  # documents that stand in for a theme's keywords
# A theme claims a cluster in which this many of its examples score best, if that is this share both
# of the number expected and of all examples there. Fewer are often a matter of chance.
MIN_VOTES, CLAIM_SHARE = 4, 0.75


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


def with_examples(sample: Sample, guidance: Guidance) -> Sample:
    """Append the examples that a sample has missed."""
    missed = np.setdiff1d(np.arange(len(guidance.themes)), _find(guidance, sample)[1])
    joining = missed[_rank_in_group(guidance.themes[missed]) < MAX_JOINING]
    if not len(joining):
        return sample
    whole = stack([sample.whole, Block(guidance.block.counts[joining], np.ones(len(joining)))])
    return Sample(sample.corpus.dividing(whole), whole, sample.unit)


def marked(cleaned: Cleaned, guidance: Guidance, example_weight: float) -> Cleaned:
    """Give the examples in a sample their themes, and more weight."""
    themes = _best_matches(cleaned.sample.whole, guidance.take(guidance.is_keyword))
    rows, found = _find(guidance, cleaned.sample)
    themes[rows] = guidance.themes[found]
    weights = cleaned.block.weights * np.where(themes == NO_THEME, 1, example_weight)
    return cleaned._replace(block=replace(cleaned.block, weights=weights), themes=themes)


def _find(examples: Guidance, sample: Sample) -> tuple[Ints, Ints]:
    """Return the rows of the sample that are examples, and which one each is."""
    every_word = Vocabulary(np.arange(sample.n_words), sample.n_words, has_counts=True)
    return Pins.of(examples.block, np.arange(len(examples.themes)), every_word).find(sample.whole)


def with_themes(found: Round, cleaned: Cleaned, preferred: Ints) -> Round:
    """Give each theme the cluster of its examples, and let it claim those where they score best.

    A theme may span subjects that share no words. Its examples then prefer several clusters, each
    about in proportion to its size.
    """
    homes, sizes = found.labels[cleaned.examples], found.partition.statistics.sizes
    themes = np.full(len(sizes), NO_THEME)
    themes[homes] = cleaned.themes[cleaned.examples]

    (home, free), votes = np.unique([homes, preferred], axis=1, return_counts=True)
    is_candidate = (votes >= MIN_VOTES) & (themes[free] == NO_THEME)
    home, free, votes = home[is_candidate], free[is_candidate], votes[is_candidate]
    extents = sizes + total_by_label(home, sizes[free], len(sizes))
    expected = np.bincount(homes)[home] * divide(sizes[free], extents[home])
    is_claim = votes >= CLAIM_SHARE * np.maximum(expected, np.bincount(preferred)[free])
    claims = tuple(zip(home[is_claim].tolist(), free[is_claim].tolist(), strict=True))
    return found._replace(partition=found.partition._replace(themes=themes), claims=claims)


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
    themes = cleaned.themes
    if not len(cleaned.examples):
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
