"""SIDIWO on moments that the caller supplies."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from .._utils.checks import check_integer, check_real
from .._utils.typing import Floats
from .decompose import decompose, lda_slices, whiten


def sidiwo(
    M1: ArrayLike, M2: ArrayLike, M3: ArrayLike, n_components: int, *, alpha0: float = 0.0
) -> tuple[Floats, Floats]:
    """Recover components and weights from the first three raw moments of a mixture.

    If ``M1 = Σ w_i μ_i``, ``M2 = Σ w_i μ_i⊗μ_i`` and ``M3 = Σ w_i μ_i⊗μ_i⊗μ_i`` for
    `n_components` linearly independent vectors μ, this returns them exactly. If there are more, it
    returns pseudo-centers in the subspace that fits the vectors ``√w_i μ_i`` best.

    Parameters
    ----------
    M1 : array-like of shape (d,)
        The first moment.
    M2 : array-like of shape (d, d)
        The second moment, symmetric.
    M3 : array-like of shape (d, d, d)
        The third moment, symmetric.
    n_components : int
        How many components to return; at most the rank of `M2`.
    alpha0 : float, default=0.0
        Above 0, the moments are those of latent Dirichlet allocation with this total
        concentration. The Dirichlet parameter is then ``alpha0 * weights``.

    Returns
    -------
    components : ndarray of shape (n_components, d)
        The vectors μ, heaviest first. They are not projected onto the simplex.
    weights : ndarray of shape (n_components,)
        The weights w, not normalised.

    See Also
    --------
    SIDIWO : The same method on a matrix of counts, without forming the moments.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_hmom import sidiwo
    >>> M, w = np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]), np.array([0.75, 0.25])
    >>> M3 = np.einsum("k,ka,kb,kc->abc", w, M, M, M)
    >>> components, weights = sidiwo(w @ M, (M.T * w) @ M, M3, 2)
    >>> components.round(6)
    array([[0.7, 0.2, 0.1],
           [0.1, 0.3, 0.6]])
    >>> weights.round(6)
    array([0.75, 0.25])
    """
    check_integer("n_components", n_components, 1)
    check_real("alpha0", alpha0, 0)
    m1, m2, m3 = _check_moments(M1, M2, M3)

    values, vectors = np.linalg.eigh(m2 - alpha0 / (alpha0 + 1) * np.outer(m1, m1))
    basis, whitener = whiten(values, vectors, n_components)
    if basis.shape[1] < n_components:
        raise ValueError(
            f"M2 has too low a rank: {basis.shape[1]} positive eigenvalue(s), where n_components="
            f"{n_components} needs as many. Lower n_components, or check the moments and alpha0."
        )
    mean = m1 @ whitener
    slices = lda_slices(whitener.T @ m3 @ whitener, m1, basis, mean, alpha0)
    scaled, roots = decompose(basis, slices, mean, tolerance=1e-14, max_sweeps=200)
    if roots[-1] <= 1e-12 * roots[0]:
        raise ValueError(
            "M1 gives one of the components no weight, so its scale is undetermined. Lower "
            "n_components, or check that the moments are raw, not centred."
        )
    return (alpha0 + 1) * scaled / roots[:, None], roots**2 / (alpha0 + 1)


def _check_moments(*moments: ArrayLike) -> list[Floats]:
    arrays: list[Floats] = [np.asarray(moment, dtype=np.float64) for moment in moments]
    if arrays[0].ndim != 1 or not arrays[0].size:
        raise ValueError(f"M1 has shape {arrays[0].shape}. Pass a vector, of shape (d,).")
    for order, moment in enumerate(arrays, start=1):
        expected = arrays[0].shape * order
        if moment.shape != expected:
            raise ValueError(
                f"M{order} has shape {moment.shape}. To match M1, pass one of shape {expected}."
            )
        if not np.isfinite(moment).all():
            raise ValueError(f"M{order} contains NaN or infinity. Pass finite moments.")
        for axes in pairwise(range(order)):
            if np.abs(moment - moment.swapaxes(*axes)).max() > 1e-6 * np.abs(moment).max():
                raise ValueError(
                    f"M{order} is not symmetric. Average it over all orders of its axes."
                )
    return arrays
