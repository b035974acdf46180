"""Rough eigenpairs from a few products with many vectors at once.

ARPACK needs some six products with one vector per pair, and reads the matrix for each.
"""

from collections.abc import Callable

import numpy as np

from .._utils.typing import Floats


def rough_eigenpairs(
    apply: Callable[[Floats], Floats], start: Floats, depth: int
) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues, ascending, and vectors: as many as `start` has columns.

    They are the best within the span of A S, A² S, ... up to the power `depth`, for S the start.
    """
    size, n_pairs = start.shape
    basis = np.empty((size, depth * n_pairs), order="F")
    projected = np.zeros((depth * n_pairs,) * 2)
    product, shared, n_known = apply(start), np.empty((0, n_pairs)), 0
    for _ in range(depth):
        negligible = 1e-10 * np.vdot(product, product)
        new = _orthonormal(product - basis[:, :n_known] @ shared, negligible)
        if not new.size:
            break
        added = slice(n_known, n_known + new.shape[1])
        basis[:, added], n_known = new, added.stop
        product = apply(new)
        projected[:n_known, added] = shared = basis[:, :n_known].T @ product
    values, mixes = np.linalg.eigh(projected[:n_known, :n_known], UPLO="U")
    vectors = basis[:, :n_known] @ mixes[:, -n_pairs:]
    # Signs are the solver's whim; fixing them keeps later steps reproducible.
    return values[-n_pairs:], vectors * np.where(start[:, 0] @ vectors < 0, -1, 1)


def _orthonormal(vectors: Floats, negligible: float) -> Floats:
    """Return a basis of the columns' span, without directions of negligible squared length."""
    squares, mixes = np.linalg.eigh(vectors.T @ vectors)
    kept = squares > negligible
    basis: Floats = vectors @ (mixes[:, kept] / np.sqrt(squares[kept]))
    return basis
