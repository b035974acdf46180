"""Turn class scores into probabilities, for a corpus whose classes may be uneven."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from .._utils.typing import Floats
from .linear import Examples, HeldOut

# Scores count in full up to about this size, and by their logarithm beyond it: a large score
# often comes from a single topic, whose label may be wrong.
SCORE_UNIT = 0.1
# The mean and spread of log sharpness over real corpora. They decide while labels are few.
USUAL_LOG_SHARPNESS, LOG_SHARPNESS_SPREAD = 0.5, 0.35
# A class's share is corrected once it is off by more than this many standard errors.
MIN_SURPRISE = 2.0
# The part of the estimated shares that stays as among the labels, so that no class vanishes.
SHARE_FLOOR = 0.03
SHARE_ROUNDS = 50


def probabilities(
    scores: Floats, sharpness: float, boosts: Floats | float = 1.0, trust: Floats | float = 1.0
) -> Floats:
    """Return class probabilities, with each class's odds multiplied by its boost.

    A row's `trust` below 1 flattens its probabilities.
    """
    logits = sharpness * _compress(scores) + np.log(boosts)
    return np.asarray(softmax(logits * np.reshape(trust, (-1, 1)), axis=1))


def fit_sharpness(held_out: HeldOut, short: float) -> float:
    """Return the likeliest sharpness, given how well the held-out scores fit their labels.

    Rows with fewer than `short` words, such as keywords, are unlike the corpus and count less.
    """
    evidence = _compress(held_out.scores)
    own = evidence[np.arange(len(evidence)), held_out.labels]
    # A class's only row says nothing: held out, it leaves no one to speak for its class.
    has_peers = np.bincount(held_out.labels)[held_out.labels] > 1
    weights = np.minimum(held_out.weights, 1) * has_peers
    weights *= np.minimum(held_out.lengths / max(short, 1), 1) ** 2

    def slope(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness)
        expected = (softmax(sharpness * evidence, axis=1) * evidence).sum(axis=1)
        # The pull of the usual value is capped, so that labels unlike any others can overcome it.
        distance = (USUAL_LOG_SHARPNESS - log_sharpness) / LOG_SHARPNESS_SPREAD
        pull = np.clip(distance, -2, 2) / LOG_SHARPNESS_SPREAD
        return float(sharpness * weights @ (own - expected) + pull)

    low, high = -20.0, 5.0
    return float(np.exp(high if slope(high) >= 0 else brentq(slope, low, high, xtol=1e-12)))


def guessed_share(examples: Examples) -> float:
    """Return the part of each probability that is spread evenly, for classes seen only once.

    Nothing can check such a label, and by Good and Turing's rule their share of the labels is
    that of the documents whose class is yet unseen. Half is taken: it may have been chosen so.
    """
    sizes = np.bincount(examples.labels[examples.lengths > 0])
    return float(np.sum(sizes == 1) / max(2 * sizes.sum(), 1))


def weak_lead(held_out: HeldOut, scores: Floats) -> float:
    """Return the lead below which the held-out rows cannot vouch for the sharpness."""
    return float(min(np.quantile(leads(held_out.scores), 0.1), np.median(leads(scores))))


def leads(scores: Floats) -> Floats:
    """Return how far each row's best score is above its mean."""
    return np.asarray(scores.max(axis=1) - scores.mean(axis=1))


def fit_boosts(held_out: HeldOut, scores: Floats, weights: Floats, sharpness: float) -> Floats:
    """Return how many times commoner each class is in the corpus than among the labels.

    The shares are those under which the corpus's `scores` are likeliest, found by EM. They are
    noisy, so a class is corrected only as far as chance cannot explain how its mean probability
    differs between the labelled rows and the corpus. Labels drawn at random then change little.
    """
    n_labels, n_classes = held_out.scores.shape
    in_corpus, weights = probabilities(scores, sharpness), weights / weights.sum()
    in_labels = np.average(probabilities(held_out.scores, sharpness), 0, held_out.weights)
    shares = learnt = (n_labels * in_labels + 0.5) / (n_labels + n_classes / 2)
    for _ in range(SHARE_ROUNDS):
        boosts = shares / learnt
        found = boosts * ((weights / (in_corpus @ boosts)) @ in_corpus)
        shares = (1 - SHARE_FLOOR) * found + SHARE_FLOOR * learnt

    means = weights @ in_corpus
    variances = weights @ (in_corpus - means) ** 2 * (1 / n_labels + 1 / len(weights))
    surprise = np.abs(in_labels - means) / np.sqrt(variances + 1e-12)
    credence = 1 - (MIN_SURPRISE / np.maximum(surprise, MIN_SURPRISE)) ** 4
    return np.asarray((shares / learnt) ** credence)


def _compress(scores: Floats) -> Floats:
    compressed: Floats = np.arcsinh(scores / SCORE_UNIT)
    return compressed
