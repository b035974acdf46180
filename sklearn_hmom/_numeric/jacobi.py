"""Joint diagonalisation of symmetric matrices by one rotation."""

from collections.abc import Iterator

import numpy as np

from .._utils.typing import Floats, Ints
from .compiled import kernel

# A 2 x 2 slice H matters only through f = H00 - H11 and h = H01 + H10.
ANGLE_FORMS = np.array([[[1.0, 0.0], [0.0, -1.0]], [[0.0, 1.0], [1.0, 0.0]]])


def best_angle(ff: Floats, fh: Floats, hh: Floats) -> Floats:
    """Return the angle that minimises the squared off-diagonals of a stack of 2 x 2 matrices.

    The arguments are the inner products, over the stack, of f and h. The columns
    of the rotation are (cos, sin) and (-sin, cos).
    """
    angle: Floats = np.arctan2(2 * fh, ff - hh) / 4
    return angle


def joint_diagonalizer(slices: Floats, *, tolerance: float, max_sweeps: int) -> Floats:
    """Return an orthogonal O that makes every Oᵀ H O as nearly diagonal as Jacobi sweeps can.

    `slices` has shape (n, l, l). Sweeps end when no angle exceeds `tolerance`; for l = 2 the
    first is exact.
    """
    stack = np.ascontiguousarray(np.moveaxis(_condense(slices), 0, -1))
    size = len(stack)
    axes = np.eye(size)
    negligible = 1e-26 * float(np.vdot(stack, stack))
    for _ in range(max_sweeps):
        largest = 0.0
        for a, b in _disjoint_pairs(size):
            largest = max(largest, _rotate_pairs(stack, axes, a, b, negligible, tolerance))
        if largest <= tolerance:
            break
    return axes.T


@kernel
def _rotate_pairs(
    stack: Floats, axes: Floats, a: Ints, b: Ints, negligible: float, tolerance: float
) -> float:
    """Rotate disjoint pairs of axes in place, each by its best angle; return the largest."""
    f, h = stack[a, a] - stack[b, b], 2 * stack[a, b]
    ff, fh, hh = (f * f).sum(axis=1), (f * h).sum(axis=1), (h * h).sum(axis=1)
    angles = np.where(hh > negligible, best_angle(ff, fh, hh), 0)
    moving = np.abs(angles) > tolerance
    for array in (stack, stack.swapaxes(0, 1), axes):
        _rotate_rows(array, a[moving], b[moving], angles[moving])
    return float(np.abs(angles).max(initial=0))


def _condense(slices: Floats) -> Floats:
    """Replace the slices by at most l² with the same sum of squares under every rotation."""
    n_slices, size, _ = slices.shape
    if n_slices <= size**2:
        return slices.copy()
    triangle = np.asarray(np.linalg.qr(slices.reshape(n_slices, -1), mode="r"))
    return triangle.reshape(-1, size, size)


def _disjoint_pairs(size: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield the rounds of a round-robin tournament; the pairs of a round rotate at once."""
    seats = np.arange(size + size % 2)
    half = len(seats) // 2
    for _ in range(len(seats) - 1):
        a, b = seats[:half], seats[half:][::-1]
        playing = np.maximum(a, b) < size
        yield a[playing], b[playing]
        seats[1:] = np.roll(seats[1:], 1)


def _rotate_rows(array: Floats, a: Ints, b: Ints, angles: Floats) -> None:
    angles = angles.reshape(-1, *[1] * (array.ndim - 1))
    cos, sin = np.cos(angles), np.sin(angles)
    first, second = array[a], array[b]
    array[a] = cos * first + sin * second
    array[b] = cos * second - sin * first
