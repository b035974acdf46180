"""Landmarks at two scales, and the counts of those nearest to a vector."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._numeric.sparse import divide
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse

# Points are rounded to integers on a sphere of this radius. Their dot products then stay below
# 2**24, so single precision sums them exactly, in whatever order a batch's size makes BLAS take.
RADIUS = 4000


@stored("LandmarkLevel")
@dataclass(frozen=True, eq=False)
class Level:
    """Landmarks of one scale, on a sphere over the first few axes."""

    landmarks: Floats
    scales: Floats  # a factor for each of those axes
    # How far above the center the vectors lie when they are projected on the sphere. At 0 only
    # their direction from the center matters, which is noise for those close to it.
    height: float
    reaches: Ints  # for each n here, a vector counts its n nearest landmarks once

    def project(self, coordinates: Floats) -> Floats:
        return on_sphere(coordinates[:, : len(self.scales)] * self.scales, self.height)

    def count(self, coordinates: Floats, added: tuple[Floats, ...] = ()) -> list[Sparse]:
        """Count the level's landmarks, and then each `added` group.

        A group competes with all landmarks before it, and with none after it. So adding one
        changes no count in the earlier columns.
        """
        points, most, parts = self.project(coordinates), self.reaches.max(), []
        best = np.empty((len(points), 0), dtype=points.dtype)
        for landmarks in (self.landmarks, *added):
            closeness = points @ landmarks.T
            leaders = np.partition(closeness, -min(most, len(landmarks)), axis=1)[:, -most:]
            best = np.sort(np.hstack([best, leaders]), axis=1)[:, -most:]
            # Ties all count, since which of them a partition picks depends on the processor.
            rows, columns = np.divmod(np.flatnonzero(closeness >= best[:, :1]), len(landmarks))
            counts = (closeness[rows, columns][:, None] >= best[:, -self.reaches][rows]).sum(axis=1)
            positions = rows.astype(np.int32), columns.astype(np.int32)
            parts.append(sparse.csr_array((counts.astype(np.int32), positions), closeness.shape))
        return parts


@stored("LandmarkAtlas")
@dataclass(frozen=True, eq=False)
class Atlas:
    """The principal axes of the training vectors, and the landmarks along them."""

    by_direction: bool  # whether vectors are first scaled to unit length
    center: Floats
    axes: Floats
    fine: Level
    broad: Level
    added: tuple[Floats, ...] = ()  # further fine landmarks, a group for each update that had any

    @property
    def n_landmarks(self) -> int:
        return len(self.fine.landmarks) + len(self.broad.landmarks) + sum(map(len, self.added))

    def coordinates(self, vectors: Floats) -> Floats:
        return ((unit(vectors) if self.by_direction else vectors) - self.center) @ self.axes

    def count(self, vectors: Floats) -> Sparse:
        """Return a row of counts per vector, which is empty for a zero vector."""
        coordinates = self.coordinates(vectors)
        fine, *added = self.fine.count(coordinates, self.added)
        counts = sparse.hstack([fine, *self.broad.count(coordinates), *added], format="csr")
        counts.data *= np.repeat(vectors.any(axis=1), np.diff(counts.indptr))
        counts.eliminate_zeros()
        return counts

    def remoteness(self, vectors: Floats) -> tuple[Floats, Ints]:
        """Return each vector's distance from the fine landmarks, from 0 to 1, and its nearest one.

        It is d² / (d² + height²), with d² the mean over the three that follow the nearest: a
        training vector has drawn that one toward itself. Counts do not keep this distance.
        """
        places = self._places
        vectors = (unit(vectors) if self.by_direction else vectors) - self.center
        squares = (vectors**2).sum(axis=1)[:, None] + (places**2).sum(axis=1)
        squares -= 2 * vectors.astype(np.float32) @ places.T
        n_near = min(4, len(places))
        near = np.sort(np.partition(squares, n_near - 1, axis=1)[:, :n_near], axis=1)
        means = near[:, n_near > 1 :].mean(axis=1).clip(0)
        return (means / (means + self.fine.height**2)).round(4), squares.argmin(axis=1)

    @cached_property
    def _places(self) -> Floats:
        """The fine landmarks as vectors, less `center`."""
        fine, points = self.fine, np.concatenate([self.fine.landmarks, *self.added])
        coordinates = points[:, :-1] / points[:, -1:].clip(1) * fine.height / fine.scales
        vectors = coordinates @ self.axes[:, : len(fine.scales)].T + self.center
        return np.asarray(
            (unit(vectors) if self.by_direction else vectors) - self.center, np.float32
        )

    def check(self) -> None:
        fits = len(self.center) == len(self.axes) and all(
            level.reaches.max() <= len(level.landmarks)
            and level.landmarks.shape[1] - 1 == len(level.scales) <= self.axes.shape[1]
            for level in (self.fine, self.broad)
        )
        fits &= all(group.shape[1:] == self.fine.landmarks.shape[1:] for group in self.added)
        require(fits, "its landmarks and axes disagree")


def unit(vectors: Floats) -> Floats:
    """Scale rows to length 1, and leave zeros alone."""
    return divide(vectors, np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None])


def on_sphere(coordinates: Floats, height: float) -> Floats:
    """Append the height to each row, and project it on the sphere."""
    return rounded(np.column_stack([coordinates, np.full(len(coordinates), height)]))


def rounded(points: Floats) -> Floats:
    """Return the integer points on the sphere that have these directions."""
    integers: Floats = np.rint(unit(points) * RADIUS).astype(np.float32)
    return integers
