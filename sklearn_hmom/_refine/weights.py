"""Choose how documents are scored: the smoothing of the centers, and the weight of each word.

Smoothing with the background covers two things. One is sampling error, which shows as words that
are new to their cluster. The other, far larger in text, is that a document's words are not
independent draws from one topic. That shows in how often documents repeat a word: prose does so
several times as often as independent draws would, and titles much less often.

    novelty = the share of word uses that no other document of their cluster has
    misfit  = |log2(repeats observed / repeats expected)|, at most 1
    odds    = novelty * least * (most / least) ** misfit
"""

import numpy as np

from .._data.block import Block
from .._model.centers import background_of
from .._model.statistics import Statistics
from .._numeric.information import repeats, total_information
from .._numeric.sparse import divide, total_by_label, word_uses
from .._utils.typing import Floats, Ints

MIN_ODDS = 0.01  # keeps a word that a cluster lacks from ruling that cluster out
MIN_WEIGHT = 0.02  # of a word, so that a document of function words alone is still read
RARE = 2.0  # a word in d documents is credited with d / (d + RARE) of its information


def usage_of(block: Block, labels: Ints, n_clusters: int) -> Statistics:
    """Return how many documents of each cluster use each word."""
    uses = word_uses(block.counts, labels, block.weights, n_clusters)
    return Statistics(uses, total_by_label(labels, block.weights, n_clusters))


def choose_odds(
    usage: Statistics, misfit: float, odds_per_novelty: tuple[float, float], max_odds: float
) -> float:
    """Return the odds of background, given how many documents of each cluster use each word."""
    uses = usage.counts.data
    novelty = (uses * (uses < 1.5)).sum() / uses.sum()
    least, most = odds_per_novelty
    return float(np.clip(novelty * least * (most / least) ** misfit, MIN_ODDS, max_odds))


def measure_misfit(block: Block, labels: Ints) -> float:
    """Return 0 if documents repeat words as independent draws from their cluster would, up to 1."""
    once = np.minimum(block.weights, 1)
    shares, left_out = block.weights * block.damping, once * block.damping
    masses = total_by_label(labels, shares * block.lengths)[labels]
    others = masses - left_out * block.lengths
    others[others < 1e-6 * masses] = 0  # rounding
    # Repeats are counted twice: plainly, and weighted by the rarity of the word.
    rarity = 1 / background_of(shares @ block.counts, block.counts.shape[1])
    sums = repeats(block.counts, labels, shares, left_out, rarity)
    # Rates per pair of words, so that a few long documents cannot speak for all.
    per_pair = once * block.damping**4
    draws = per_pair * divide(np.maximum(block.lengths - 1, 0), others)
    observed, expected = per_pair @ sums[:, 0], draws @ sums[:, 1]
    ratios = divide(np.minimum(observed, expected), np.maximum(observed, expected))
    return float(-np.log2(max(ratios.min(), 0.5)))


def information(usage: Statistics) -> tuple[Floats, Floats]:
    """Return the nats that each word gives about the cluster of a document, and its documents.

    `usage` counts documents. Each is predicted from the others, so chance agreement earns nothing.
    """
    gains, n_documents = total_information(usage.counts, usage.masses / usage.masses.sum())
    return np.maximum(divide(gains, n_documents), 0), n_documents


def informative_weights(
    usage: Statistics, *, common_share: float, least_information: float, boost: float
) -> Floats:
    """Return weights around 1 that rise with a word's information, and near 0 for function words.

    Those are in over `common_share` of the documents, and give less than `least_information`
    times the information of an average word.
    """
    nats, n_documents = information(usage)
    shares = (n_documents / usage.sizes.sum()) ** 2
    commonness = shares / (shares + common_share**2)
    emptiness = commonness * np.maximum(1 - _relative(nats, n_documents) / least_information, 0)
    relative = _relative(nats * n_documents / (n_documents + RARE), n_documents)
    weights: Floats = np.maximum(1 - emptiness, MIN_WEIGHT) * ((1 + 2 * relative) / 3) ** boost
    return weights


def _relative(nats: Floats, n_documents: Floats) -> Floats:
    """Divide by the mean over all uses of words. If none tells anything, all are average."""
    mean = np.average(nats, weights=n_documents)
    return nats / mean if mean > 1e-9 else np.ones_like(nats)
