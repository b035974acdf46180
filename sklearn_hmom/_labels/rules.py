"""The closed-form estimates of the map from topics to labels."""

import math

import numpy as np
import scipy.sparse as sp

from .._utils.checks import check_real
from .._utils.typing import Floats, Ints
from .evidence import Evidence, as_dense

# A map holds one class number per topic, or this where the evidence does not decide.
UNDECIDED = -1

# The moment equations are a dense square system: at this size, 200 MB and some seconds.
MAX_MOMENT_TOPICS = 5000


def best_class(scores: Floats) -> Ints:
    """Take each column's argmax. A tie goes to the first class, whatever rounding did to it."""
    slack = 1e-10 * np.abs(scores).max(axis=0)
    return np.asarray((scores >= scores.max(axis=0) - slack).argmax(axis=0))


def indicator(topic_map: Ints, n_classes: int) -> Floats:
    """Write a map as the 0/1 matrix L."""
    return np.equal.outer(np.arange(n_classes), topic_map).astype(np.float64)


def check_guarantee(margin: float, delta: float) -> None:
    """Require a λ and a δ for which the threshold rule's guarantee means something."""
    check_real("margin", margin, 0, 0.5, closed="right")
    check_real("delta", delta, 0, 1, closed="neither")


def required_count(n_classes: int, n_topics: int, margin: float, delta: float) -> float:
    """Return n0, the labels that a topic needs; `n_classes` does not count `?`."""
    return 6 / margin * math.log((n_classes + 1) * n_topics / delta)


def threshold_map(counts: Floats, n0: float, margin: float) -> Ints:
    """Label the topics seen n0 times whose commonest label has a share of at least `margin`."""
    # The total includes the count of `?`. Without it, noise alone would label a `?` topic.
    totals = counts.sum(axis=0)
    is_decided = (totals >= n0) & (counts.max(axis=0) >= margin * totals)
    return np.where(is_decided, best_class(counts), UNDECIDED)


def moments_map(evidence: Evidence) -> Ints:
    """Round L = H Θ⁺, computed as (H Θᵀ)(Θ Θᵀ)⁺, where the equations determine it."""
    topic_map = np.full(evidence.n_topics, UNDECIDED)
    seen = np.flatnonzero(evidence.counts.any(axis=0))
    if not len(seen):
        return topic_map
    if len(seen) > MAX_MOMENT_TOPICS:
        raise ValueError(
            f"method='moments' handles up to {MAX_MOMENT_TOPICS} topics, but the labelled rows "
            f"use {len(seen)}. Pass method='mle', or fit a topic model with fewer topics."
        )
    theta = evidence.theta if len(seen) == evidence.n_topics else evidence.theta[:, seen]
    weighted = sp.diags_array(np.sqrt(evidence.weights)) @ theta
    eigenvalues, eigenvectors = np.linalg.eigh(as_dense(weighted.T @ weighted))
    in_range = eigenvalues > 1e-12 * eigenvalues[-1]
    basis = eigenvectors[:, in_range]
    label_matrix = (evidence.counts[:, seen] @ basis / eigenvalues[in_range]) @ basis.T

    # All solutions agree on a topic exactly when its axis lies in the span of the rows.
    is_determined = (basis**2).sum(axis=1) > 1 - 1e-6
    topic_map[seen[is_determined]] = best_class(label_matrix)[is_determined]
    return topic_map
