"""Cross-validation when most rows have no label."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from .._utils.checks import check_integer
from .._utils.typing import Ints, MatrixLike
from .targets import check_targets, warn_of_doubtful_classes


class LabeledKFold(BaseCrossValidator):
    """Stratified folds of the labeled rows, with the unlabeled rows in every training set.

    Test sets hold labeled rows only, and every class is on both sides of every split, so that
    any scorer works, log loss and ROC AUC included. To that end, the rows of a class with fewer
    rows than folds take turns, and are tested more than once; the row of a class with just one
    is left out of all splits. Every other labeled row is tested exactly once.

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
        y : array-like of shape (n_samples,)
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
        is_labeled, labels = check_targets(y, n_rows, self.unlabeled)
        classes, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        warn_of_doubtful_classes(classes, codes)
        n_testable = sizes[sizes > 1].sum()
        if n_testable < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits} is more than the {n_testable} labeled rows in classes "
                "of two rows or more. Label more rows, or lower n_splits."
            )

        labeled_rows = np.flatnonzero(is_labeled)
        is_used = np.ones(len(is_labeled), dtype=bool)
        is_used[labeled_rows[sizes[codes] == 1]] = False
        # One deck, sorted by class, in which a small class is repeated to reach every fold.
        deck = np.concatenate(
            [
                np.resize(labeled_rows[codes == code], max(sizes[code], self.n_splits))
                for code in np.flatnonzero(sizes > 1)
            ]
        )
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
