"""The tree's updates: their arguments, docstrings and delegation."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from ._clusterer import MAX_CACHED_ENTRIES
from ._editable import EditableTree
from ._fit.training import Fit
from ._fit.update import can_update, update
from ._utils.checks import check_flag, check_word_weights
from ._utils.progress import progress
from ._utils.typing import Floats, Ints, MatrixLike

Function = TypeVar("Function", bound=Callable[..., Any])


class NotUpdatableError(ValueError, AttributeError):
    """A setting has no `partial_fit`. As an AttributeError, this makes `hasattr` say so."""


class _IfUpdatable:
    """Like scikit-learn's `available_if`, but the error itself gives the remedy."""

    def __init__(self, method: Any) -> None:
        self.method = method

    def __get__(self, tree: "UpdatableTree | None", owner: type | None = None) -> Any:
        if tree is not None and not tree._is_updatable():
            raise NotUpdatableError(
                "partial_fit does not apply to mixed topics (alpha0 > 0) or to the paper's splits "
                "(refine=False). Fit with alpha0=0 and refine=True, or fit again on all documents."
            )
        return self.method.__get__(tree, owner)


def _if_updatable(method: Function) -> Function:
    return cast("Function", _IfUpdatable(method))


class UpdatableTree(EditableTree):
    """A tree that can take in more documents."""

    min_cluster_size: int
    n_features_in_: int
    feature_names_in_: np.ndarray

    @property
    def new_clusters_(self) -> Ints:
        """The clusters that the last call of :meth:`partial_fit` opened."""
        return np.flatnonzero(np.isin(self.tree_.ids, self.tree_.new_ids))

    @_if_updatable
    def partial_fit(
        self,
        X: MatrixLike,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        grow: bool = False,
    ) -> Self:
        """Add a batch of documents, keeping the clusters' numbers, ids, names and edits.

        The first call is :meth:`fit`. Later ones move the clusters towards the batch and learn
        its words, so a few documents near a border may change sides. This needs ``refine=True``
        and ``alpha0=0``, the defaults.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            New documents, in the same columns as before. Columns for new words may follow them,
            as after :meth:`TextVectorizer.partial_fit`. An empty batch changes nothing.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_documents,), default=None
            As in :meth:`fit`, and on the same scale.
        grow : bool, default=False
            Append a cluster for each theme that the earlier documents lack, and list those
            clusters in `new_clusters_`.

        Returns
        -------
        self
            The estimator, whose `labels_` describe X. If the update fails or is interrupted, it
            is left as it was.

        Examples
        --------
        >>> from sklearn_hmom import HierarchicalMoMClustering
        >>> from sklearn_hmom.datasets import make_single_topic
        >>> corpus = make_single_topic(n_topics=4, random_state=0)
        >>> early, late = corpus.data[:500][corpus.target[:500] < 3], corpus.data[500:]
        >>> model = HierarchicalMoMClustering(3).fit(early)
        >>> model.partial_fit(late, grow=True).new_clusters_
        array([3])
        """
        check_flag("grow", grow)
        if not hasattr(self, "_model"):
            return self if _has_no_rows(X) else self.fit(X, sample_weight=sample_weight)
        self._check_shared_parameters()
        width = (
            max(self._check_parameters(), self._model.n_scores) if grow else self._model.n_scores
        )
        with self._all_or_nothing():
            self._model = replace(self._model, tree=replace(self.tree_, new_ids=()))
            if _has_no_rows(X):
                return self
            X = self._check_batch(X)
            with (
                progress("partial_fit", self.verbose) as report,
                self._open(X, sample_weight, width, report) as corpus,
            ):
                self._model, self.labels_ = update(
                    self._model,
                    corpus,
                    n_features=self.n_features_in_,
                    balanced=self.weighting == "balanced",
                    seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
                    settings=self._settings,
                    column_weights=self._column_weights(),
                    min_theme_size=self.min_cluster_size if grow else None,
                    cache=X.size <= MAX_CACHED_ENTRIES,
                )
        return self

    def _is_updatable(self) -> bool:
        if hasattr(self, "_model"):
            return can_update(self._model)
        return bool(self.refine) and not self.alpha0

    def _column_weights(self) -> Floats | None:
        """Return `word_weights` by column, with 1 for the columns that came after them."""
        given: Any = self.word_weights
        n_given = len(np.asarray(given)) if np.ndim(given) else self.n_features_in_
        weights = check_word_weights(given, min(n_given, self.n_features_in_))
        if weights is None or len(weights) == self.n_features_in_:
            return weights
        return np.pad(weights, (0, self.n_features_in_ - len(weights)), constant_values=1)

    def _check_batch(self, X: MatrixLike) -> MatrixLike:
        """Check X as `predict` does, but take in columns that follow the known ones."""
        probe = self._holding(Fit(self._model, self.labels_))
        checked = probe._check_input(X, reset=True)
        if probe.n_features_in_ <= self.n_features_in_:
            return self._check_input(X, reset=False)
        known = self.__dict__.pop("feature_names_in_", None)
        if known is not None and hasattr(probe, "feature_names_in_"):
            if not np.array_equal(known, probe.feature_names_in_[: len(known)]):
                raise ValueError(
                    "X has more columns than the model, but does not begin with the model's. Put "
                    "the columns of feature_names_in_ first, in their order, and new ones after."
                )
            self.feature_names_in_ = probe.feature_names_in_
        self.n_features_in_ = probe.n_features_in_
        return checked


def _has_no_rows(X: MatrixLike) -> bool:
    return not X if isinstance(X, list | tuple) else tuple(getattr(X, "shape", ()))[:1] == (0,)
