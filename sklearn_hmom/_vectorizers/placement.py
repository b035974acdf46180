"""Place landmarks among a sample of vectors.

Fine landmarks are each near a few vectors, and tell narrow classes apart. Broad ones are each near
a fifth of them or more, and hold a broad class together across the gaps between its parts.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.cluster import kmeans_plusplus

from .._numeric.sparse import divide
from .._utils.typing import Bools, Floats, Sparse
from .._utils.warning import warn
from .atlas import Atlas, Level, on_sphere, rounded, unit
from .vectors import BLOCK_ROWS

# Vectors with up to this many values are positions, as from UMAP. Longer ones are embeddings, of
# which only the direction counts.
MAX_POSITION_DIMENSIONS = 16

FINE_AXES = 128  # more are slower and no better
MAX_AXIS_SHARE = 0.05  # of the variance, so that no single axis decides who is a neighbor
FINE_STEPS = 3  # of k-means
ROWS_PER_LANDMARK = 3
MIN_LANDMARKS = 100  # or every vector, so that the classes of a small corpus all get some
MAX_LANDMARKS = 2048  # time grows with them
MAX_POSITION_LANDMARKS = 200  # in few dimensions, more cut a class into tiles that barely overlap
N_NEAREST = 6  # more would drown the words of a short text, and fewer break classes into pieces

BROAD_AXES = 32  # broad classes differ along the first axes
BROAD_STEPS = 8
MIN_BROAD_LANDMARKS, MAX_BROAD_LANDMARKS = 4, 48
# Per dimension that the vectors spread over. In few dimensions the fine landmarks already link a
# class up, and broad ones blur its borders.
BROAD_PER_DIMENSION = 0.6

N_NEIGHBORS = 10  # vectors of a batch that are judged together; fewer stray by chance
# A batch is read up to this many rows per fine landmark. In a denser sample, every vector would be
# nearer to its neighbors than to a landmark.
BATCH_ROWS_PER_LANDMARK = 2 * ROWS_PER_LANDMARK
MAX_ADDED = 3 * MAX_LANDMARKS  # by all updates, which thus make counting at most 4 times slower


def place_landmarks(vectors: Floats) -> Atlas:
    """Fit an atlas to distinct vectors in random order."""
    if vectors.any():
        vectors = vectors[vectors.any(axis=1)]
    by_direction = vectors.shape[1] > MAX_POSITION_DIMENSIONS
    vectors = unit(vectors) if by_direction else vectors
    center = vectors.mean(axis=0)
    vectors = vectors - center
    shares, axes = _principal_axes(vectors)
    coordinates = vectors @ axes
    n_fine = max(len(vectors) // ROWS_PER_LANDMARK, MIN_LANDMARKS)
    if by_direction:
        scales = np.maximum(shares[:FINE_AXES] / MAX_AXIS_SHARE, 1) ** -0.5
        fine = _fine_level(coordinates, scales, min(n_fine, MAX_LANDMARKS))
    else:
        fine = _fine_level(coordinates, np.ones(axes.shape[1]), min(n_fine, MAX_POSITION_LANDMARKS))
    broad = _broad_level(coordinates[:, :BROAD_AXES], _n_broad(shares, len(vectors)))
    return Atlas(by_direction, center, axes, fine, broad)


def add_landmarks(atlas: Atlas, vectors: Floats) -> Atlas:
    """Add fine landmarks among those of these distinct, shuffled vectors that lie apart.

    Broad ones are not added: they would hold all the new themes together as one.
    """
    present = np.concatenate([atlas.fine.landmarks, *atlas.added])
    n_rows = BATCH_ROWS_PER_LANDMARK * min(len(present), MAX_LANDMARKS)
    points = atlas.fine.project(atlas.coordinates(vectors[vectors.any(axis=1)][:n_rows]))
    if len(points) <= N_NEIGHBORS:
        return atlas
    points = points[_lie_apart(points, present, atlas.by_direction)]
    if len(points) < N_NEIGHBORS:
        return atlas
    room = MAX_ADDED - sum(map(len, atlas.added))
    if room <= 0:
        warn(
            f"Updates have added {MAX_ADDED} landmarks, which is the limit, so {len(points)} "
            "unfamiliar vectors get none. Fit again on the documents that matter now.",
        )
        return atlas
    most = MAX_LANDMARKS if atlas.by_direction else MAX_POSITION_LANDMARKS
    start = points[: min(len(points) // ROWS_PER_LANDMARK, most, room)]
    return replace(atlas, added=(*atlas.added, _k_means(points, start, FINE_STEPS)))


def _lie_apart(points: Floats, landmarks: Floats, by_direction: bool) -> Bools:
    """Find the points around which the nearest landmark is farther off than the neighbors are.

    gap(x) = d²(x, nearest landmark) - mean d²(x, neighbor). It is summed over x's neighbors, so
    that a lone outlier gets no landmark.
    """
    neighbors, spacing = _neighbors(points)
    blocks = np.split(points, range(BLOCK_ROWS, len(points), BLOCK_ROWS))
    nearest = np.concatenate([_squared_distances(block, landmarks).argmin(1) for block in blocks])
    if not by_direction and len(landmarks) > N_NEIGHBORS:
        # In few dimensions, a batch need only be dense to have near neighbors.
        spacing = np.maximum(spacing, _neighbors(landmarks)[1][nearest])
    gaps = ((points - landmarks[nearest]) ** 2).sum(axis=1, dtype=float) - spacing
    is_apart: Bools = neighbors @ gaps > 0
    return is_apart


def _neighbors(points: Floats) -> tuple[Sparse, Floats]:
    """Return the graph of nearest neighbors, ties included, and each point's mean d² to them."""
    graph, spacing = [], []
    for start in range(0, len(points), BLOCK_ROWS):
        distances = _squared_distances(points[start : start + BLOCK_ROWS], points)
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest = np.partition(distances, N_NEIGHBORS - 1, axis=1)[:, :N_NEIGHBORS]
        graph.append(sparse.csr_array(distances <= nearest[:, -1:]))
        spacing.append(nearest.mean(axis=1, dtype=float))
    return sparse.vstack(graph, format="csr"), np.concatenate(spacing)


def _squared_distances(points: Floats, others: Floats) -> Floats:
    distances: Floats = points @ others.T
    distances *= -2
    distances += (points**2).sum(axis=1)[:, None]
    distances += (others**2).sum(axis=1)
    return distances


def _principal_axes(centered: Floats) -> tuple[Floats, Floats]:
    """Return every axis's share of the variance, and the first axes as columns."""
    if len(centered) < centered.shape[1]:
        _, spreads, rows = np.linalg.svd(centered, full_matrices=False)
        variances, axes = spreads**2, rows.T
    else:
        variances, axes = (part[..., ::-1] for part in np.linalg.eigh(centered.T @ centered))
    return divide(variances, variances.sum()), axes[:, :FINE_AXES].copy()


def _fine_level(coordinates: Floats, scales: Floats, n_landmarks: int) -> Level:
    coordinates = coordinates * scales
    height = float(np.median(np.linalg.norm(coordinates, axis=1))) or 1.0
    points = on_sphere(coordinates, height)
    landmarks = _k_means(points, points[:n_landmarks], FINE_STEPS)
    # Among few landmarks, a vector's sixth nearest is in another class.
    reach = int(np.clip(np.sqrt(len(landmarks)) - 1, 1, N_NEAREST))
    return Level(landmarks, scales, height, reaches=np.array([1, reach]))


def _n_broad(shares: Floats, n_rows: int) -> int:
    n_dimensions = 1 / (shares @ shares) if shares.any() else 0
    wanted = min(BROAD_PER_DIMENSION * n_dimensions, n_rows / (2 * ROWS_PER_LANDMARK))
    return min(max(round(float(wanted)), MIN_BROAD_LANDMARKS), MAX_BROAD_LANDMARKS, n_rows)


def _broad_level(coordinates: Floats, n_landmarks: int) -> Level:
    points = on_sphere(coordinates, 0.0)
    # Spread out from the start, so that a small group far from the rest gets a landmark.
    start = kmeans_plusplus(points.astype(float), n_landmarks, random_state=0)[1]
    landmarks = _k_means(points, points[start], BROAD_STEPS)
    reach = max(min(round(np.sqrt(2 * len(landmarks))), len(landmarks) // 2), 1)
    return Level(landmarks, np.ones(coordinates.shape[1]), 0.0, reaches=np.array([reach]))


def _k_means(points: Floats, landmarks: Floats, n_steps: int) -> Floats:
    """Return distinct centers. Unlike KMeans, this sums exactly, and so alike on any threads."""
    rows = np.arange(len(points))
    blocks = np.split(points, rows[BLOCK_ROWS::BLOCK_ROWS])
    for _ in range(n_steps):
        nearest = np.concatenate([(block @ landmarks.T).argmax(axis=1) for block in blocks])
        groups = np.unique(nearest, return_inverse=True)[1]
        landmarks = rounded(sparse.csr_array((np.ones(len(rows)), (groups, rows))) @ points)
    return landmarks
