"""The largest eigenpairs of one symmetric operator, by SciPy's ARPACK."""

import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

from .._utils.typing import Floats

DENSE_SIZE = 64  # up to here, the matrix is small enough to form
MAX_RESTARTS = 100


def largest_eigenpairs(
    operator: LinearOperator, n_pairs: int, rng: np.random.Generator, tolerance: float
) -> tuple[Floats, Floats]:
    """Return ascending eigenvalues, the `n_pairs` algebraically largest among them, and vectors."""
    size = operator.shape[0]
    if size <= max(DENSE_SIZE, 2 * n_pairs + 1):
        values, vectors = np.linalg.eigh(operator @ np.eye(size))
    else:
        values, vectors = _iterate(operator, n_pairs, rng, tolerance)
    # Signs are the solver's whim; fixing them keeps later steps reproducible.
    return values, vectors * np.where(rng.standard_normal(size) @ vectors < 0, -1, 1)


def _iterate(
    operator: LinearOperator, n_pairs: int, rng: np.random.Generator, tolerance: float
) -> tuple[Floats, Floats]:
    size = operator.shape[0]
    # ARPACK's tolerance is relative, so it would never accept an eigenvalue of zero.
    shift = 1e-3 * np.linalg.norm(operator @ np.ones(size)) / np.sqrt(size) or 1.0
    values: Floats = np.empty(0)
    vectors: Floats = np.empty((size, 0))

    def remainder(vector: Floats) -> Floats:
        known = vectors @ (values * (vector @ vectors))
        product: Floats = operator @ vector - known + shift * vector
        return product

    def solve(count: int, tolerance: float) -> tuple[Floats, Floats]:
        shifted = LinearOperator((size, size), remainder, dtype=float)
        start = rng.standard_normal(size)
        try:
            found = eigsh(shifted, count, which="LA", v0=start, tol=tolerance, maxiter=MAX_RESTARTS)
        except ArpackNoConvergence as stopped:
            found = stopped.eigenvalues, stopped.eigenvectors
        return found[0] - shift, found[1]

    values, vectors = solve(n_pairs, tolerance)
    # ARPACK can miss copies of a repeated eigenvalue, as groups with disjoint words produce.
    for _ in range(n_pairs):
        least = np.sort(values)[-n_pairs] if len(values) >= n_pairs else 0
        if not (solve(1, 0.05)[0] > max(least, shift) * (1 + tolerance)).any():
            break
        value, vector = solve(1, tolerance)
        values, vectors = np.append(values, value), np.hstack([vectors, vector])
    order = np.argsort(values)
    return values[order], vectors[:, order]
