"""Improve a map from topics to labels by relabelling one topic at a time."""

import numpy as np
from scipy.optimize import brentq

from .._utils.typing import Floats, Ints
from .evidence import Evidence
from .rules import best_class, indicator

# Even clean labels are taken to be this noisy, so that no map has zero likelihood.
_MIN_NOISE = 1e-6
# The noise is fitted as if this many more labels were known to be right. Otherwise, in a small
# sample, a poor start passes for noise.
_CLEAN_LABELS = 1000.0
# A move must gain this much log-likelihood per label, or rounding errors could cycle.
_MIN_GAIN = 1e-9


def improve_map(evidence: Evidence, start: Ints) -> Ints:
    """Climb until no single move raises Σ_i w_i log((1 - ε) Σ_{t: l(t)=y_i} θ_it + ε/k).

    The share ε of labels given at random is fitted before each sweep. A fixed ε that is too low
    would hand spare topics to the small classes, to explain their wrong labels.
    """
    topic_map = start.copy()
    while _sweep(evidence, topic_map):
        pass
    return topic_map


def _sweep(evidence: Evidence, topic_map: Ints) -> bool:
    """Move each topic, in place, to its best label, and tell whether any moved."""
    min_gain = _MIN_GAIN * max(evidence.weights.sum(), 1)
    label_matrix = indicator(topic_map, evidence.n_classes)
    support = evidence.support(label_matrix)
    noise = _fit_noise(evidence, support)
    # Up to a factor that all maps share, a row's likelihood is its support plus a constant.
    floor = noise / (1 - noise) / evidence.n_classes
    likelihoods = support + floor
    _, slopes = evidence.log_likelihood(label_matrix + floor)
    bounds = _bound_gains(evidence, topic_map, slopes)
    promises = bounds.max(axis=0)
    # Rounded, so that the order of equal promises does not depend on how θ is stored.
    most_promising = np.argsort(-(promises / min_gain).round(), kind="stable")

    moved = False
    for topic in most_promising[: np.count_nonzero(promises > min_gain)]:
        is_rival = (bounds[:, topic] > min_gain) | (label_matrix[:, topic] == 1)
        rows, shares = evidence.column(topic, is_rival)
        labels, old = evidence.labels[rows], topic_map[topic]
        without = likelihoods[rows] - shares * (labels == old)
        terms = evidence.weights[rows] * np.log1p(shares / without)
        worth = np.bincount(labels, terms, evidence.n_classes).astype(np.float64)
        new = best_class(worth)
        if worth[new] > worth[old] + min_gain:
            likelihoods[rows] = without + shares * (labels == new)
            topic_map[topic], moved = new, True
    return moved


def _fit_noise(evidence: Evidence, support: Floats) -> float:
    """Return the likeliest ε for rows with this much of θ on topics of their own label."""
    towards_chance = 1 / evidence.n_classes - support

    def slope(noise: float) -> float:
        from_rows = evidence.weights @ (towards_chance / (support + noise * towards_chance))
        return float(from_rows - _CLEAN_LABELS / (1 - noise))

    low, high = _MIN_NOISE, 1 - _MIN_NOISE
    if slope(low) <= 0:
        return low
    return high if slope(high) >= 0 else float(brentq(slope, low, high))


def _bound_gains(evidence: Evidence, topic_map: Ints, slopes: Floats) -> Floats:
    """Bound what moving each topic to each class could gain, so that few need an exact look.

    With x_i = θ_it / likelihood_i, a class's slope is Σ w x. The new class gains
    Σ w log(1 + x) <= Σ w x. The old one loses -Σ w log(1 - x) >= Σ w x + Σ w x² / 2,
    and Σ w x² >= (Σ w x)² / Σ w.
    """
    own = slopes[topic_map, np.arange(evidence.n_topics)]
    class_weights = np.bincount(evidence.labels, evidence.weights, evidence.n_classes)[topic_map]
    mean_own = np.divide(own, class_weights, out=np.zeros_like(own), where=class_weights > 0)
    return np.asarray(slopes - own * (1 + mean_own / 2))
