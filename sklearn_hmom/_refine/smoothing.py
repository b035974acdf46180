"""Choose how much background goes into the centers, from how well the model fits the data.

Background covers two things. One is sampling error, which shows as words that are new to their
cluster. The other, far larger in text, is that a document's words are not independent draws from
one topic. That shows in how often documents repeat a word: prose does so several times as often
as independent draws would, and titles much less often.

    novelty = the share of word counts that no other document of their cluster has
    misfit  = |log2(repeats observed / repeats expected)|, at most 1
    odds    = novelty * least * (most / least) ** misfit
"""

import numpy as np

from .._data.block import Block
from .._data.corpus import Corpus
from .._model.centers import MAX_ODDS, MIN_ODDS, Centers
from .._model.mixture import Mixture
from .._model.statistics import Statistics
from .._numeric.sparse import divide, per_entry, with_values
from .._numeric.word_table import WordTable
from .._utils.typing import Floats, Ints

MISFIT = 2.0  # repeats that are off by this factor count as a complete misfit


def choose_odds(
    corpus: Corpus, labels: Ints, statistics: Statistics, odds_per_novelty: tuple[float, float]
) -> float:
    """Return the odds of background for a partition that has these statistics."""
    novel, observed, expected = corpus.sum(
        _diagnose, labels, Centers(statistics, 1.0).mixture, WordTable(statistics.counts)
    )
    ratios = divide(np.minimum(observed, expected), np.maximum(observed, expected))
    misfit = np.log(max(ratios.min(), 1 / MISFIT)) / np.log(1 / MISFIT)
    least, most = odds_per_novelty
    odds = least * (most / least) ** misfit * novel / statistics.counts.data.sum()
    return float(np.clip(odds, MIN_ODDS, MAX_ODDS))


def own_share(block: Block) -> Floats:
    """What a document adds to its cluster's counts; of a heavy one, a typical document's worth."""
    values: Floats = block.damped.data
    if (block.weights < 1).any():
        values = values * per_entry(block.counts, np.minimum(block.weights, 1).astype(np.float32))
    return values


def _diagnose(
    block: Block, labels: Ints, mixture: Mixture, counts: WordTable
) -> tuple[float, Floats, Floats]:
    """Return the mass of new words, and the repeats observed and expected.

    Repeats are counted twice: plainly, and weighted by the rarity of the word.
    """
    X, own, share = block.counts, labels[block.rows], own_share(block)
    others = counts.lookup(per_entry(X, own), X.indices) - share
    is_new = others < 1e-3 * share
    others[is_new] = 0

    mass = np.minimum(block.weights, 1) * block.lengths * block.damping
    draws = divide(np.maximum(block.lengths - 1, 0), mixture.masses[own] - mass)
    per_word = block.weights * block.damping**2
    observed = with_values(X, X.data * np.maximum(X.data - 1, 0)).T @ per_word
    expected = with_values(X, X.data * others).T @ (per_word * draws)
    views = np.array([np.ones_like(observed), 1 / mixture.background])
    return float(share[is_new].sum()), views @ observed, views @ expected
