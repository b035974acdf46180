"""Go on from the leaves to ever fewer clusters, which shape the tree and give the categories.

Merging alone cannot undo an early mistake; reassignment can, at every level.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from .._numeric.sparse import sorted_by_label, without_gaps
from .._refine.merge import Merger
from .._refine.nuisances import Cleaned
from .._refine.reassign import Partition, Round, Scoring, reassign
from .._utils.typing import Floats, Ints, Sparse
from .options import Settings

CATEGORY_SIZES = 3, 4, 5, 6, 8, 10, 12  # the rounds by which the number of categories is chosen
CATEGORY_ENTRIES = 100_000  # non-zeros that the rounds then read
CATEGORY_ODDS = 1.0  # of background, at most; with more, a large subject is sooner cut in pieces
CATEGORY_POWER = 1.5  # of the price of naming a category, by which a round's gain is divided
SHARPNESS = 20  # the power of its score by which a size is weighted


def with_memberships(cleaned: Cleaned, leaves: Round, settings: Settings) -> Partition:
    """Return the leaves, with where their documents go in coarser rounds."""
    cleaned, leaves = _thinned(cleaned, leaves, settings.coarse_entries, settings.coarse_rows)
    return _with_levels(cleaned, leaves, list(_rounds(cleaned, leaves, settings)))


def with_categories(cleaned: Cleaned, leaves: Round, settings: Settings) -> Partition:
    """Like `with_memberships`, and also count the documents of each leaf by category."""
    cleaned, leaves = _thinned(cleaned, leaves, CATEGORY_ENTRIES, settings.coarse_rows)
    centers, n_leaves = leaves.partition.centers, leaves.partition.n_clusters
    lighter = leaves.partition._replace(
        centers=replace(centers, odds=min(centers.odds, CATEGORY_ODDS))
    )
    rounds = list(_rounds(cleaned, leaves._replace(partition=lighter), settings, CATEGORY_SIZES))
    partition = _with_levels(cleaned, leaves, rounds)
    if n_leaves <= CATEGORY_SIZES[0]:
        return partition._replace(votes=np.eye(n_leaves))
    assert centers.emphasis is not None
    weights = cleaned.block.weights * np.sqrt(centers.emphasis.apply(cleaned.block).lengths)
    by_size = {each.partition.n_clusters: each for each in rounds}
    size = round(
        mean_size({k: _score(by_size[k], weights) for k in CATEGORY_SIZES if k in by_size})
    )
    above = by_size[min(each for each in by_size if each >= size)]
    categories = _coarser(cleaned, above, size, settings)
    return partition._replace(votes=_crosstab(cleaned, leaves, categories).toarray())


def _score(found: Round, weights: Floats) -> float:
    """Return a round's gain, with each document left out of its cluster, over the price of naming.

    That is the entropy of the sizes, so one large category beside small ones costs little.
    """
    sizes = found.partition.statistics.sizes
    return float(weights @ found.fits / (1 + entr(sizes / sizes.sum()).sum()) ** CATEGORY_POWER)


def categories_of(votes: Floats) -> Ints:
    """Give each leaf the category of most of its documents, but each category at least one leaf."""
    shares = votes / votes.sum(axis=1, keepdims=True)
    categories = shares.argmax(axis=1)
    leaves, own = linear_sum_assignment(shares.max(axis=1, keepdims=True) - shares)
    categories[leaves] = own
    return without_gaps(categories)


def mean_size(scores: Mapping[int, float]) -> float:
    """Average ln k over numbers of clusters k, weighted by a high power of their scores.

    In text those are so flat that a few more rows would move their peak far.
    """
    logs, values = np.log(sorted(scores)), np.maximum([scores[k] for k in sorted(scores)], 1e-9)
    grid = np.linspace(logs[0], logs[-1], 100)
    heights = np.interp(grid, logs, values / values.max())
    return float(np.exp(np.average(grid, weights=heights**SHARPNESS)))


def _rounds(
    cleaned: Cleaned, found: Round, settings: Settings, stops: Sequence[int] = ()
) -> Iterator[Round]:
    """Merge and reassign down to two clusters, and pass none of the sizes in `stops`."""
    while (size := found.partition.n_clusters) > 2:
        shrunk = round(settings.coarse_shrinkage * size)
        size = max(shrunk, 2, *(stop for stop in stops if stop < size))
        yield (found := _coarser(cleaned, found, size, settings))


def _coarser(cleaned: Cleaned, finer: Round, size: int, settings: Settings) -> Round:
    centers = finer.partition.centers
    assert centers.emphasis is not None
    merger = Merger(finer.partition, settings.merge_evenness, settings.min_confusion)
    merger.merge_down(size, 0.0, settings.stray_documents, strict=False)
    labels = without_gaps(merger.group)[finer.labels]
    scoring = Scoring(centers.emphasis, centers.odds, centers.independence)
    passes, contrast = settings.n_coarse_passes, settings.contrast
    return reassign(cleaned, labels, scoring, size, 0.0, n_passes=passes, contrast=contrast)[0]


def _with_levels(cleaned: Cleaned, leaves: Round, rounds: list[Round]) -> Partition:
    levels = [_crosstab(cleaned, leaves, each) for each in rounds]
    nothing = sparse.csr_array((leaves.partition.n_clusters, 0))
    return leaves.partition._replace(memberships=sparse.hstack([nothing, *levels], format="csr"))


def _crosstab(cleaned: Cleaned, leaves: Round, coarser: Round) -> Sparse:
    return sparse.csr_array((cleaned.block.weights, (leaves.labels, coarser.labels)))


def _thinned(
    cleaned: Cleaned, leaves: Round, n_entries: float, least: int
) -> tuple[Cleaned, Round]:
    """Keep the first rows of each leaf: about `n_entries` non-zeros, but `least` rows of each."""
    labels, share = leaves.labels, n_entries / cleaned.block.counts.nnz
    sizes = np.bincount(labels)
    ends = np.cumsum(sizes) - sizes + np.maximum(share * sizes, least)
    rows = np.sort(sorted_by_label(labels)[np.arange(len(labels)) < np.repeat(ends, sizes)])
    if len(rows) == len(labels):
        return cleaned, leaves
    return cleaned.take(rows), leaves._replace(labels=labels[rows], fits=leaves.fits[rows])
