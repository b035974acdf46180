"""Choose the documents that are most worth labeling."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._data.targets import check_indicator, check_targets, is_indicator, warn_of_doubtful_classes
from .._utils.checks import check_integer
from .._utils.typing import Bools, Floats, Ints, MatrixLike, Seed
from .features import NO_LABEL, as_dense, fingerprints
from .proportions import Proportions, check_proportions

# A row says nothing if it is this many times closer to a default answer than the average row.
_CLOSER = 20


def suggest_by_topics(
    X: MatrixLike,
    n: int,
    *,
    y: ArrayLike | None = None,
    unlabeled: object = None,
    exclude: ArrayLike | None = None,
    random_state: Seed = 0,
) -> Ints:
    """Choose rows by their topic proportions, as `suggest_documents` describes."""
    check_integer("n", n, 0)
    theta = check_proportions(X)
    codes = _encode_labels(y, theta.shape[0], unlabeled)
    is_open = (codes == NO_LABEL) & ~check_exclude(exclude, len(codes))
    check_enough(n, is_open)

    # Every later tie goes to the first row, so one shuffle breaks them all.
    rows = check_random_state(random_state).permutation(len(codes))
    kinds = number_copies(theta)
    is_empty = find_empty(theta, kinds)
    is_fresh = _first_of_each_kind(kinds, is_open, rows) & ~is_empty
    spare_rows = rows[is_open[rows] & ~is_fresh[rows]]
    spare_rows = spare_rows[np.argsort(is_empty[spare_rows], kind="stable")]
    rows = rows[~is_empty[rows]]
    main_topics = np.ravel(theta.argmax(axis=1))[rows]
    by_topic = np.argsort(main_topics, kind="stable")
    groups = np.split(rows[by_topic], np.flatnonzero(np.diff(main_topics[by_topic])) + 1)

    queues = [_rank_group(theta, group, codes[group], is_fresh[group]) for group in groups]
    best_first = heapq.merge(*queues, key=lambda offer: offer[0], reverse=True)
    chosen = [row for _, row in islice(best_first, n)]
    return np.array([*chosen, *spare_rows[: n - len(chosen)]], dtype=np.intp)


def _first_of_each_kind(kinds: Ints, is_open: Bools, order: Ints) -> Bools:
    """Mark one row of each set of copies, unless one of them is labeled or excluded."""
    is_first = np.zeros(len(kinds), dtype=bool)
    is_first[order[np.unique(kinds[order], return_index=True)[1]]] = True
    return is_first & ~np.isin(kinds, kinds[~is_open])


def _rank_group(
    theta: Proportions, rows: Ints, codes: Ints, is_open: Bools
) -> Iterator[tuple[float, int]]:
    """Yield the open rows of one group, best first, each with the worth of labeling it."""
    if not is_open.any():
        return
    is_labeled = codes != NO_LABEL
    n_labeled = int(is_labeled.sum())
    n_dissenting = n_labeled - np.bincount(codes[is_labeled], minlength=1).max()
    doubt = (n_dissenting + 1) / (n_labeled + 2)

    # Square roots are unit vectors, and let a document's lesser topics count too.
    points = theta[rows] ** 0.5
    center = points.mean(axis=0)
    shortfall = (n_labeled + 1) * center - is_labeled @ points
    is_open = is_open.copy()
    for n_before in range(n_labeled, n_labeled + is_open.sum()):
        # Herding: this row brings the mean of the labeled rows closest to the center.
        best = np.where(is_open, (points @ shortfall).round(10), -np.inf).argmax()
        # If the errors in a group fall like 1 / (m + 1) with m labels, one more removes these.
        yield len(rows) * doubt / ((n_before + 1) * (n_before + 2)), rows[best]
        is_open[best] = False
        shortfall += center - as_dense(points[[best]])[0]


def _encode_labels(y: ArrayLike | None, n_rows: int, unlabeled: object) -> Ints:
    codes = np.full(n_rows, NO_LABEL)
    if y is None:
        return codes
    if unlabeled is None:
        raise ValueError(
            "y was passed without `unlabeled`. Say which value marks the rows that have no "
            "label yet, such as unlabeled=-1, unlabeled='' or unlabeled=np.nan."
        )
    if is_indicator(y):  # each set of labels counts as a class
        is_labeled, cells = check_indicator(y, n_rows, unlabeled)
        codes[is_labeled] = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
        return codes
    is_labeled, labels = check_targets(y, n_rows, unlabeled)
    classes, codes[is_labeled] = np.unique(labels, return_inverse=True)
    warn_of_doubtful_classes(classes, codes[is_labeled])
    return codes


def check_enough(n: int, is_open: Bools) -> None:
    if n > is_open.sum():
        raise ValueError(
            f"n={n} is more than the {is_open.sum()} rows that are neither labeled nor excluded. "
            "Ask for fewer."
        )


def check_exclude(exclude: ArrayLike | None, n_rows: int) -> Bools:
    is_excluded = np.zeros(n_rows, dtype=bool)
    rows = np.asarray(list(exclude) if isinstance(exclude, set) else exclude)
    if exclude is None or rows.size == 0:
        return is_excluded
    is_mask = rows.dtype == bool and rows.shape == (n_rows,)
    if not is_mask and not (rows.dtype.kind in "iu" and rows.min() >= 0 and rows.max() < n_rows):
        raise ValueError(
            f"exclude does not name rows of X. Pass positions from 0 to {n_rows - 1}, "
            f"or a boolean mask of length {n_rows}."
        )
    is_excluded[rows] = True
    return is_excluded


def number_copies(theta: Proportions) -> Ints:
    """Give equal rows the same number.

    Rows that lie wholly in one topic are all distinct: different documents give those too.
    """
    kinds: Ints = np.unique(fingerprints(theta), return_inverse=True)[1]
    is_pure = (theta > 0).sum(axis=1) == 1
    return np.where(is_pure, len(kinds) + np.arange(len(kinds)), kinds)


def find_empty(theta: Proportions, kinds: Ints) -> Bools:
    """Find the rows that hold a topic model's answer to a document with no known word.

    That is zeros for NMF, equal shares for LDA, and the topics' sizes for a mixture. A real
    document may come close to those, so the row must also be repeated or have no majority topic.
    """
    is_zero = theta.sum(axis=1) == 0
    if is_zero.all():
        return np.asarray(is_zero)
    roots = theta**0.5

    def is_near(shares: Floats) -> Bools:
        distances = 1 - roots @ np.sqrt(shares / shares.sum())  # Hellinger's, squared
        return np.asarray(_CLOSER * distances < distances[~is_zero].mean())

    is_default = is_near(theta.sum(axis=0)) | is_near(np.ones(theta.shape[1]))
    is_repeated = np.bincount(kinds)[kinds] > 1
    has_majority = (theta > 0.5).sum(axis=1) > 0
    return np.asarray(is_zero | (is_default & (is_repeated | ~has_majority)))
