"""Maximise the likelihood when each topic may carry a distribution over the labels."""

import numpy as np

from .._utils.typing import Floats
from .evidence import Evidence

# EM stops when a round gains less log-likelihood than this per label.
_TOLERANCE = 1e-4
_MAX_ROUNDS = 200
# EM multiplies, so an entry of L that reached zero could never recover.
_FLOOR = 1e-12


def relaxed_label_matrix(evidence: Evidence, guess: Floats) -> Floats:
    """Maximise Σ_i w_i log (L θ_i)[y_i] + Σ_yt a_yt log L_yt over column-stochastic L.

    Here a is the `guess`. It weighs as much as one label per topic, so it fills gaps and breaks
    ties but never outvotes a majority. The objective is concave. Plain EM crawls when documents
    mix many topics, so each round takes two steps and extrapolates along them (SQUAREM).
    """

    def em_step(label_matrix: Floats) -> tuple[Floats, float]:
        """Return the next matrix, and the objective at this one."""
        log_likelihood, gradient = evidence.log_likelihood(label_matrix)
        objective = log_likelihood + float(np.vdot(guess, np.log(label_matrix)))
        return _as_distributions(label_matrix * gradient + guess), objective

    current = _as_distributions(evidence.counts + guess)
    first, objective = em_step(current)
    for _ in range(_MAX_ROUNDS):
        second, plain_objective = em_step(first)
        current = _extrapolate(current, first, second)
        first, reached = em_step(current)
        if reached < plain_objective:
            current = second
            first, reached = em_step(current)
        if reached - objective <= _TOLERANCE * evidence.weights.sum():
            break
        objective = reached
    return first


def _extrapolate(start: Floats, first: Floats, second: Floats) -> Floats:
    """Follow the parabola through three iterates to about where they are heading."""
    step, bend = first - start, second - 2 * first + start
    if np.linalg.norm(bend) < _FLOOR:
        return second
    reach = max(float(np.linalg.norm(step) / np.linalg.norm(bend)), 1.0)
    ahead = start + 2 * reach * step + reach**2 * bend
    # An entry that is heading for zero shrinks tenfold at most, so that it can still turn back.
    return _as_distributions(np.maximum(ahead, second / 10))


def _as_distributions(table: Floats) -> Floats:
    return np.asarray(np.maximum(table / table.sum(axis=0), _FLOOR))
