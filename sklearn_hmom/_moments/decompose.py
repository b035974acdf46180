"""The steps of SIDIWO that follow whitening, shared by explicit and implicit moments."""

from typing import NamedTuple

import numpy as np

from .._numeric.jacobi import joint_diagonalizer
from .._utils.typing import Floats

RANK_TOLERANCE = 1e-9  # eigenvalues of M2 below this share of the largest count as zero


class Whitening(NamedTuple):
    """M2 ≈ E Eᵀ and Wᵀ M2 W = I, with E the `basis` and W the `whitener`, both (V, l)."""

    basis: Floats
    whitener: Floats


def whiten(values: Floats, vectors: Floats, n_components: int) -> Whitening:
    """Whiten with the largest of ascending eigenpairs; fewer if not enough are positive."""
    values, vectors = values[::-1][:n_components], vectors[:, ::-1][:, :n_components]
    kept = values > RANK_TOLERANCE * values.max(initial=0)
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    return Whitening(vectors * roots, vectors / roots)


def lda_slices(
    slices: Floats, probed_m1: Floats, probed_basis: Floats, mean: Floats, alpha0: float
) -> Floats:
    """Turn whitened slices of the raw M3 into those of LDA's corrected M3.

    Slice i is M3 contracted with a probe u_i. `probed_m1[i]` is u_iᵀ M1, `probed_basis[i]` is
    u_iᵀ E, and `mean` is Wᵀ M1. The raw M2 that the correction needs is E Eᵀ + a/(a+1) M1 M1ᵀ.
    """
    cross = probed_basis[:, :, None] * mean
    square = np.eye(len(mean)) + alpha0 / (alpha0 + 1) * np.outer(mean, mean)
    placements = cross + cross.swapaxes(1, 2) + probed_m1[:, None, None] * square
    corrected: Floats = slices - alpha0 / (alpha0 + 2) * placements
    return corrected


def decompose(
    basis: Floats, slices: Floats, mean: Floats, *, tolerance: float, max_sweeps: int
) -> tuple[Floats, Floats]:
    """Return the rows of A = M Ω^½ and the values √ω ≥ 0, heaviest first."""
    if slices.any():
        rotation = joint_diagonalizer(slices, tolerance=tolerance, max_sweeps=max_sweeps)
    else:
        rotation = _equal_weights(mean)
    roots = mean @ rotation
    order = np.argsort(-np.abs(roots).round(12), kind="stable")
    signed = rotation * np.where(roots < 0, -1, 1)
    return (basis @ signed[:, order]).T, np.abs(roots)[order]


def _equal_weights(mean: Floats) -> Floats:
    """With no triples any rotation fits; reflect the mean onto the diagonal."""
    normal = mean + np.copysign(np.linalg.norm(mean) / np.sqrt(len(mean)), mean.sum())
    reflection: Floats = np.eye(len(mean)) - 2 * np.outer(normal, normal) / (normal @ normal or 1)
    return reflection
