"""Steer a fit by examples: each theme gets one cluster, in which its examples are pinned.

A keyword is a very short example, but no pin. The documents that match it best stand in for it
in the search.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from .._data.block import Block, stack
from .._data.sample import NO_THEME, Sample
from .._data.vocabulary import Vocabulary
from .._model.routing import Pins
from .._numeric.sparse import divide, rank_in_group, total_by_label, word_totals
from .._numeric.word_table import WordTable
from .._refine.nuisances import Cleaned
from .._refine.reassign import Round
from .._utils.checks import spelling
from .._utils.typing import Bools, Floats, Ints
from .keywords import match_keywords, rarities, tfidf

MAX_JOINING = 100  # examples of each theme that join a sample which has missed them
# A theme claims a cluster in which this many of its examples score best, if that is this share both
# of the number expected and of all examples there. Fewer are often a matter of chance.
MIN_VOTES, CLAIM_SHARE = 4, 0.75
HINTED_SHARE = 0.4  # it also claims one in which this share of the documents hold its keywords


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
        """Return those that have a word, encoded. Themes may share a keyword, but no example."""
        encoded = self._replace(block=vocabulary.encode(self.block))
        encoded = encoded.take(encoded.block.lengths > 0)
        examples = np.flatnonzero(~encoded.is_keyword)
        examples = examples[_distinct(encoded.block.take(examples))]
        return encoded.take(np.append(np.flatnonzero(encoded.is_keyword), examples))


def _pins(block: Block) -> Pins:
    """Return pins whose targets are the numbers of the rows."""
    n_words = block.counts.shape[1]
    every_word = Vocabulary(np.arange(n_words), n_words, has_counts=True)
    return Pins.of(block, np.arange(len(block.weights)), every_word)


def _distinct(block: Block) -> Ints:
    """Return the last of each row's copies, in an order set by their contents."""
    return _pins(block).targets


def with_examples(sample: Sample, guidance: Guidance) -> Sample:
    """Append the examples and keywords that a sample lacks."""
    distinct = _distinct(guidance.block)
    missed = distinct[~np.isin(distinct, _find(guidance, sample)[1])]
    joining = missed[rank_in_group(guidance.themes[missed]) < MAX_JOINING]
    if not len(joining):
        return sample
    whole = stack([sample.whole, Block(guidance.block.counts[joining], np.ones(len(joining)))])
    return Sample(sample.corpus.dividing(whole), whole, sample.unit)


def marked(cleaned: Cleaned, guidance: Guidance, example_weight: float) -> Cleaned:
    """Give the examples in a sample their themes and more weight, and the stand-ins theirs."""
    themes, hints = cleaned.themes.copy(), cleaned.hints.copy()
    if guidance.is_keyword.any():
        keywords, owners, *_ = guidance.take(guidance.is_keyword)
        themes, hints = match_keywords(cleaned.sample.whole.counts, keywords.counts, owners)
    (rows, found), weights = _find(guidance, cleaned.sample), cleaned.block.weights.copy()
    themes[rows], hints[rows] = guidance.themes[found], NO_THEME
    weights[rows] *= example_weight
    block = replace(cleaned.block, weights=weights)
    return cleaned._replace(block=block, themes=themes, hints=hints)


def without_stand_ins(cleaned: Cleaned) -> Cleaned:
    """Let the documents that stood in for keywords move like any others."""
    return cleaned._replace(themes=np.where(cleaned.hints == NO_THEME, cleaned.themes, NO_THEME))


def _find(guidance: Guidance, sample: Sample) -> tuple[Ints, Ints]:
    """Return the rows of the sample that are examples or keywords, and which one each is."""
    return _pins(guidance.block).find(sample.whole)


def with_themes(found: Round, cleaned: Cleaned, preferred: Ints) -> Round:
    """Give each theme the cluster of its examples, and let it claim others that are part of it."""
    if not len(examples := cleaned.examples):
        return found
    homes, sizes = found.labels[examples], found.partition.statistics.sizes
    themes = np.full(len(sizes), NO_THEME)
    themes[homes] = cleaned.themes[examples]
    claims = _by_keywords(cleaned, found.labels, themes) | _by_votes(
        themes, homes, preferred, sizes
    )
    pairs = tuple((home, free) for free, home in claims.items())
    return found._replace(partition=found.partition._replace(themes=themes), claims=pairs)


def _by_keywords(cleaned: Cleaned, labels: Ints, themes: Ints) -> dict[int, int]:
    """Map each free cluster that is full of a theme's keywords to that theme's cluster."""
    homes, weights = np.flatnonzero(themes != NO_THEME), cleaned.sample.weights
    hinted = np.zeros((len(themes), max(themes.max(), cleaned.hints.max()) + 2))
    np.add.at(hinted, (labels, cleaned.hints), weights)  # NO_THEME is the last column
    shares = hinted[:, themes[homes]] / hinted.sum(axis=1, keepdims=True)
    free = np.flatnonzero((shares.max(axis=1) >= HINTED_SHARE) & (themes == NO_THEME))
    return dict(zip(free.tolist(), homes[shares[free].argmax(axis=1)].tolist(), strict=True))


def _by_votes(themes: Ints, homes: Ints, preferred: Ints, sizes: Floats) -> dict[int, int]:
    """Map each free cluster in which enough of a theme's examples score best to their home.

    A theme may span subjects that share no words. Its examples then prefer several clusters, each
    about in proportion to its size.
    """
    (home, free), votes = np.unique([homes, preferred], axis=1, return_counts=True)
    is_candidate = (votes >= MIN_VOTES) & (themes[free] == NO_THEME)
    home, free, votes = home[is_candidate], free[is_candidate], votes[is_candidate]
    extents = sizes + total_by_label(home, sizes[free], len(sizes))
    expected = np.bincount(homes)[home] * divide(sizes[free], extents[home])
    is_claim = votes >= CLAIM_SHARE * np.maximum(expected, np.bincount(preferred)[free])
    return dict(zip(free[is_claim].tolist(), home[is_claim].tolist(), strict=True))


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
    joining = free[rank_in_group(nearest[free]) < len(labels) / n_clusters]
    start[joining] = nearest[joining]
    return np.where(start == NO_THEME, labels, labels.max() + 1 + start)


def _nearest_themes(cleaned: Cleaned, themes: Ints) -> tuple[Ints, Floats]:
    """Return each document's nearest theme and its cosine, on tf-idf without the mean direction."""
    rows = tfidf(cleaned.block.counts, cleaned.word_weights * rarities(cleaned.block.counts))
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


def clusters_of(examples: Guidance, cluster_themes: Ints) -> tuple[Guidance, Ints]:
    """Return the examples whose theme has a cluster, and those clusters."""
    examples = examples.take(np.isin(examples.themes, cluster_themes))
    order = np.argsort(cluster_themes)
    return examples, order[cluster_themes[order].searchsorted(examples.themes)]
