"""The two leading eigenpairs of every block of a block-diagonal symmetric operator.

SciPy's solvers take one matrix per call. Here all the open nodes of a tree share each product.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from .._utils.typing import Floats, Ints


def leading_pairs(
    apply: Callable[[Floats], Floats],
    bounds: Ints,
    first: Floats,
    second: Floats,
    n_steps: int,
    second_at: int,
) -> tuple[Floats, Floats]:
    """Return eigenvalues (2, n_blocks) and eigenvectors (2, size), algebraically largest first.

    Block i spans `bounds[i]:bounds[i + 1]`. A Krylov space holds just one vector of a repeated
    eigenvalue, as groups with disjoint words produce, so there are two starts: the space grows from
    `first`, and at step `second_at` goes on from `second`.
    """
    spans = [slice(*ends) for ends in pairwise(bounds.tolist())]
    basis = np.empty((n_steps + 1, len(first)))
    bases = [basis[:, span] for span in spans]
    projected = np.zeros((len(spans), n_steps + 1, n_steps + 1))

    for known, span in zip(bases, spans, strict=True):
        _extend(known, 0, first[span], np.empty(0))
    for size in range(1, n_steps + 2):
        product = apply(basis[size - 1])
        for known, span, matrix in zip(bases, spans, projected, strict=True):
            matrix[size - 1, :size] = shared = known[:size] @ product[span]
            if size == second_at:
                _extend(known, size, second[span], known[:size] @ second[span])
            elif size <= n_steps:
                _extend(known, size, product[span], shared)

    values, vectors = np.linalg.eigh(projected)
    leading = np.ascontiguousarray(vectors[:, :, :-3:-1].swapaxes(1, 2))
    parts = [mix @ known for mix, known in zip(leading, bases, strict=True)]
    return values[:, :-3:-1].T, np.concatenate(parts, axis=1)


def _extend(basis: Floats, size: int, vector: Floats, shared: Floats) -> None:
    """Orthonormalise `vector` into row `size`, given its inner products with the rows before."""
    known = basis[:size]
    rest = vector - shared @ known
    square, removed = rest @ rest, shared @ shared
    if square < 1e-4 * removed:  # cancellation has cost orthogonality
        rest -= (known @ rest) @ known
        square = rest @ rest
    np.multiply(rest, square**-0.5 if square > 1e-22 * removed else 0, out=basis[size])
