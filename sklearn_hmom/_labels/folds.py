"""Cross-validation when most rows have no label."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from .._data.targets import (
    NOT_KNOWN,
    check_indicator,
    check_targets,
    is_indicator,
    warn_of_doubtful_classes,
)
from .._utils.checks import check_integer
from .._utils.typing import Bools, Ints, MatrixLike


class LabeledKFold(BaseCrossValidator):
    """Stratified folds of the labeled rows, with the unlabeled rows in every training set.

    Test sets hold labeled rows only, and every class is on both sides of every split, so that
    any scorer works, log loss and ROC AUC included. To that end, the rows of a class with fewer
    rows than folds take turns, and are tested more than once; the row of a class with just one
    is left out of all splits. Every other labeled row is tested exactly once. If a classifier has
    both `unlabeled` and `unknown`, those two scorers need examples of `unknown` as well.

    With several labels per row, rows are stratified by their rarest label and tested once each. A
    row with a cell that is not known is always in the training set.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2. Each class's rows are dealt to them in order.
    unlabeled : str, number or None, default=-1
        The value in `y` that marks a row without a label, in any spelling. ``np.nan`` and ``""``
        stand for any missing or blank value. Give the classifier the same one.

    Examples
    --------
    >>> from sklearn_hmom import LabeledKFold
    >>> y = [0, 0, 1, 1, -1, -1]
    >>> for train, test in LabeledKFold(2).split(range(6), y):
    ...     print(train, test)
    [1 3 4 5] [0 2]
    [0 2 4 5] [1 3]
    """

    def __init__(self, n_splits: int = 5, *, unlabeled: object = -1) -> None:
        check_integer("n_splits", n_splits, 2)
        self.n_splits = n_splits
        self.unlabeled = unlabeled

    def split(
        self, X: MatrixLike, y: ArrayLike | None = None, groups: object = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """Generate the training and test rows of each fold.

        Parameters
        ----------
        X : array-like of length n_samples
            The documents, in any form; only their number is used.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            The labels, with `unlabeled` where there is none. Required.
        groups : object, default=None
            Ignored.

        Yields
        ------
        train : ndarray of int
            Positions of the training rows.
        test : ndarray of int
            Positions of the test rows.
        """
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        read = self._deck_of_label_sets if is_indicator(y) else self._deck_of_classes
        deck, is_used = read(y, n_rows)
        for fold in range(self.n_splits):
            test = np.sort(deck[fold :: self.n_splits])
            is_train = is_used.copy()
            is_train[test] = False
            yield np.flatnonzero(is_train), test

    def get_n_splits(self, X: object = None, y: object = None, groups: object = None) -> int:
        """Return the number of folds.

        Parameters
        ----------
        X, y, groups : object, default=None
            Ignored.

        Returns
        -------
        int
            `n_splits`.
        """
        return self.n_splits

    def _deck_of_classes(self, y: Any, n_rows: float) -> tuple[Ints, Bools]:
        """Return the rows to deal to the folds, sorted by class, and the rows to train on."""
        is_labeled, labels = check_targets(y, n_rows, self.unlabeled)
        classes, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        warn_of_doubtful_classes(classes, codes)
        self._check_enough(sizes[sizes > 1].sum(), "labeled rows in classes of two rows or more")
        labeled_rows = np.flatnonzero(is_labeled)
        is_used = np.ones(len(is_labeled), dtype=bool)
        is_used[labeled_rows[sizes[codes] == 1]] = False
        # A small class is repeated, to reach every fold.
        by_class = [
            np.resize(labeled_rows[codes == code], max(sizes[code], self.n_splits))
            for code in np.flatnonzero(sizes > 1)
        ]
        return np.concatenate(by_class), is_used

    def _deck_of_label_sets(self, y: Any, n_rows: float) -> tuple[Ints, Bools]:
        """The same for an indicator, whose complete rows are sorted by their rarest labels."""
        is_labeled, cells = check_indicator(y, n_rows, self.unlabeled)
        is_complete = (cells != NOT_KNOWN).all(axis=1)
        self._check_enough(is_complete.sum(), "rows in which every label is known")
        cells = cells[is_complete]
        order = np.lexsort(cells.T[np.argsort(-cells.sum(axis=0), kind="stable")])
        return np.flatnonzero(is_labeled)[is_complete][order], np.ones(len(is_labeled), dtype=bool)

    def _check_enough(self, n_testable: int, kind: str) -> None:
        if n_testable < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} is more than the {n_testable} {kind}. Label more rows, "
                "or lower n_splits."
            )
