"""Find the documents that keywords stand for."""

import numpy as np
from sklearn.preprocessing import normalize

from .._data.block import presence
from .._data.sample import NO_THEME
from .._numeric.sparse import divide, rank_in_group, with_values
from .._utils.typing import Floats, Ints, Sparse

# A document holds a keyword if it has over this share of what the best match has: most of a phrase
# or, beside vectors, the words or most of the landmarks.
HOLDING_SHARE = 0.55
# The best share of the documents that hold a theme's keywords stand in for it, but at least this
# many. With fewer, a discovered twin takes the rest; with all, so do passing mentions.
STAND_IN_SHARE, MIN_STAND_INS = 0.6, 30


def match_keywords(documents: Sparse, keywords: Sparse, owners: Ints) -> tuple[Ints, Ints]:
    """Return the theme that each document stands in for, and the one whose keywords it holds.

    Either may be NO_THEME. A match is the squared share of the keyword, by idf, that the document
    has, so half a phrase counts for little. It is multiplied by their cosine, so that a passing
    mention does too. `owners` has each keyword's theme.
    """
    rarity, to_theme = rarities(documents), np.eye(owners.max() + 1)[owners]
    wanted = normalize(with_values(keywords, keywords.data * rarity.take(keywords.indices)))
    shares = (presence(documents) @ wanted.power(2).T).tocsr()
    matches = shares.power(2).multiply(tfidf(documents, rarity) @ wanted.T).tocsr()
    scores = matches @ to_theme
    best = scores.argmax(axis=1)
    relative = divide(shares.data, np.ravel(shares.max(axis=0).toarray()).take(shares.indices))
    n_held = with_values(shares, 1.0 * (relative >= HOLDING_SHARE)) @ to_theme
    hints = np.where(n_held[np.arange(len(best)), best] > 0, best, NO_THEME)

    leads = 2 * scores.max(axis=1) - scores.sum(axis=1)  # over all other themes together
    rows = np.argsort(-leads, kind="stable")[: np.count_nonzero(leads > 0)]
    # A theme's keywords take turns, so that each of its subjects is represented.
    turns = rank_in_group(np.ravel(matches.argmax(axis=1))[rows])
    rows = rows[np.argsort(turns, kind="stable")]
    n_hinted = np.bincount(hints[hints != NO_THEME], minlength=scores.shape[1])
    quotas = np.maximum(STAND_IN_SHARE * n_hinted, MIN_STAND_INS)
    rows = rows[rank_in_group(best[rows]) < quotas[best[rows]]]
    themes = np.full(len(best), NO_THEME)
    themes[rows] = hints[rows] = best[rows]
    return themes, hints


def rarities(counts: Sparse) -> Floats:
    """Return each word's inverse document frequency."""
    n_uses = np.bincount(counts.indices, minlength=counts.shape[1])
    idf: Floats = 1 + np.log(counts.shape[0] / n_uses.clip(1))
    return idf


def tfidf(counts: Sparse, factors: Floats) -> Sparse:
    """Return rows of unit length."""
    return normalize(with_values(counts, np.log1p(counts.data) * factors.take(counts.indices)))
