"""Place landmarks among vectors, and count the nearest ones."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from .._utils.saving import stored
from .._utils.typing import Floats, Ints, Sparse

MAX_LANDMARKS = 2048
ROWS_PER_LANDMARK = 3
N_AXES = 128
N_STEPS = 3
LEVELS = (1, 8), (8, 4)  # how many times fewer landmarks, and how many of them a row counts
# Points are rounded to integers on a sphere of this radius. Their dot products then stay below
# 2**24, so single precision sums them exactly, in whatever order a batch's size makes BLAS take.
RADIUS = 4000


@stored("Atlas")
@dataclass(frozen=True, eq=False)
class Atlas:
    """Landmarks at several scales, on the sphere of directions from the vectors' center."""

    center: Floats
    axes: Floats
    landmarks: Floats
    level_ends: Ints
    n_nearest: Ints

    def count(self, vectors: Floats) -> Sparse:
        """Return a row of counts per vector, which is empty for a zero vector."""
        closeness = _to_sphere((normalize(vectors) - self.center) @ self.axes) @ self.landmarks.T
        levels = np.split(closeness, self.level_ends[:-1], axis=1)
        near = np.hstack(
            [
                level >= np.partition(level, -n, axis=1)[:, [-n]]
                for level, n in zip(levels, self.n_nearest, strict=True)
            ]
        )
        near[~vectors.any(axis=1)] = False
        return sparse.csr_array(near, dtype=np.int32)


def place_landmarks(vectors: Floats) -> Atlas:
    """Fit an atlas to distinct vectors in random order."""
    directions = normalize(vectors)
    center = directions.mean(axis=0)
    directions -= center
    axes = np.linalg.eigh(directions.T @ directions)[1][:, ::-1][:, :N_AXES].copy()
    points = _to_sphere(directions @ axes)
    finest = min(len(points) // ROWS_PER_LANDMARK, MAX_LANDMARKS)
    levels = [_k_means(points, max(finest // fewer, 2)) for fewer, _ in LEVELS]
    sizes = np.array([len(level) for level in levels])
    n_nearest = np.clip(sizes // 4, 1, [n for _, n in LEVELS])
    return Atlas(center, axes, np.vstack(levels), np.cumsum(sizes), n_nearest)


def _to_sphere(points: Floats) -> Floats:
    rounded: Floats = np.rint(normalize(points) * RADIUS).astype(np.float32)
    return rounded


def _k_means(points: Floats, n_landmarks: int) -> Floats:
    landmarks = points[:n_landmarks]
    for _ in range(N_STEPS):
        nearest = (points @ landmarks.T).argmax(axis=1)
        members = sparse.csr_array(
            (np.ones(len(points)), (nearest, np.arange(len(points)))), (len(landmarks), len(points))
        )
        landmarks = _to_sphere(members @ points + landmarks * 1e-3)
    return landmarks
