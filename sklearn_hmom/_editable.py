"""The tree's edits: their arguments, docstrings and delegation."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Self
from warnings import warn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ._clusterer import Clusterer
from ._data.corpus import Corpus
from ._fit.edit import drop_cluster, split_cluster
from ._fit.training import Fit, Training, prepare
from ._model.reshape import renamed
from ._model.tree import Tree
from ._utils.checks import check_integer
from ._utils.progress import progress
from ._utils.typing import Ints, MatrixLike


class EditableTree(Clusterer):
    """A clusterer whose tree can be corrected. Each edit returns a new estimator."""

    n_clusters: int | str
    max_depth: int | None
    alpha0: float

    @property
    def tree_(self) -> Tree:
        """The tree, as arrays indexed by node."""
        check_is_fitted(self)
        assert self._model.tree is not None
        return self._model.tree

    @property
    def n_clusters_(self) -> int:
        """The number of leaves."""
        return len(self.tree_.leaves)

    @property
    def cluster_ids_(self) -> Ints:
        """Each cluster's permanent id."""
        return self.tree_.ids.copy()

    @property
    def cluster_names_(self) -> NDArray[np.object_]:
        """Each cluster's name, or None."""
        return np.array(self.tree_.names, dtype=object)[self.tree_.leaves]

    def split(
        self,
        cluster: int,
        X: MatrixLike,
        n_clusters: int = 2,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Return a fitted estimator in which one cluster is divided. No other document moves.

        The largest part keeps the cluster's number, id and name. The others are appended.

        Parameters
        ----------
        cluster : int
            The number of the cluster.
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents. The parts are fitted on those that fall in the cluster.
        n_clusters : int, default=2
            The number of parts. `min_cluster_size` applies to them, and `max_depth` does not.
        sample_weight : array-like of shape (n_documents,), default=None
            As in :meth:`fit`.

        Returns
        -------
        HierarchicalMoMClustering
            A new estimator, whose `labels_` describe X; this one is unchanged.

        Examples
        --------
        >>> from sklearn_hmom import HierarchicalMoMClustering
        >>> from sklearn_hmom.datasets import make_nested_topics
        >>> X = make_nested_topics(random_state=0).data
        >>> HierarchicalMoMClustering(2).fit(X).split(0, X, n_clusters=3).cluster_ids_
        array([0, 1, 2, 3])
        """
        cluster = _check_number("cluster", cluster, self.n_clusters_)
        self._require_one_topic_each("split")
        check_integer("n_clusters", n_clusters, 2)
        parts = self._holding(Fit(self._model, self.labels_))
        parts.set_params(n_clusters=n_clusters, max_depth=None, alpha0=0.0)
        parts._check_shared_parameters()
        width = max(parts._check_parameters(), self._model.n_scores)
        X = self._check_input(X, reset=False)
        with (
            progress("split", self.verbose) as report,
            self._open(X, sample_weight, width, report) as corpus,
        ):
            fit = split_cluster(
                self._model,
                cluster,
                corpus.map(self._model.vocabulary.encode),
                lambda inside: parts._fit(parts._training_on(inside))[0],
            )
        if (n_found := fit.model.n_clusters - self.n_clusters_ + 1) < n_clusters:
            warn(
                f"Found {n_found} of the {n_clusters} parts asked for: the documents of cluster "
                f"{cluster} are too few or too alike for more. Ask for fewer, or give more.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self._resized(fit)

    def merge(self, clusters: Iterable[int]) -> Self:
        """Return a fitted estimator in which some clusters are one. No other document moves.

        The joined cluster has the number and id of the lowest-numbered member, and stands in the
        tree where the largest stood. Later clusters get lower numbers and keep their ids. It is
        named after the node that held just these clusters, or else the first that has a name.

        Parameters
        ----------
        clusters : iterable of int
            The numbers of two or more clusters, from anywhere in the tree.

        Returns
        -------
        HierarchicalMoMClustering
            A new estimator; this one is unchanged.

        Examples
        --------
        >>> from sklearn_hmom import HierarchicalMoMClustering
        >>> from sklearn_hmom.datasets import make_nested_topics
        >>> model = HierarchicalMoMClustering(4).fit(make_nested_topics(random_state=0).data)
        >>> model.merge([0, 2]).cluster_ids_
        array([0, 1, 3])
        """
        check_is_fitted(self)
        given = clusters if np.iterable(clusters) and not isinstance(clusters, str) else [clusters]
        numbers = sorted({_check_number("cluster", number, self.n_clusters_) for number in given})
        if len(numbers) < 2:
            raise ValueError(
                f"merge needs at least two different clusters, and got {numbers}. Pass a list of "
                "their numbers, such as merge([0, 1])."
            )
        model, groups = self._model.merge(np.array(numbers))
        return self._resized(Fit(model, groups[self.labels_]))

    def drop(self, cluster: int, X: MatrixLike, *, sample_weight: ArrayLike | None = None) -> Self:
        """Return a fitted estimator without one cluster, whose documents go to their next best.

        No other document moves. Later clusters get lower numbers and keep their ids.

        Parameters
        ----------
        cluster : int
            The number of the cluster.
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents. Those in the cluster show how to share out its size and its words.
        sample_weight : array-like of shape (n_documents,), default=None
            As in :meth:`fit`.

        Returns
        -------
        HierarchicalMoMClustering
            A new estimator, whose `labels_` describe X; this one is unchanged.

        Examples
        --------
        >>> from sklearn_hmom import HierarchicalMoMClustering
        >>> from sklearn_hmom.datasets import make_nested_topics
        >>> X = make_nested_topics(random_state=0).data
        >>> HierarchicalMoMClustering(4).fit(X).drop(1, X).cluster_ids_
        array([0, 2, 3])
        """
        cluster = _check_number("cluster", cluster, self.n_clusters_)
        self._require_one_topic_each("drop")
        if self.n_clusters_ == 1:
            raise ValueError(
                "The last cluster cannot be dropped, since its documents would have nowhere to "
                "go. Split it first, or fit a new model."
            )
        X = self._check_input(X, reset=False)
        with self._open(X, sample_weight, self._model.n_scores) as corpus:
            fit = drop_cluster(self._model, cluster, corpus.map(self._model.vocabulary.encode))
        return self._resized(fit)

    def rename(
        self,
        names: Mapping[int, str | None] | None = None,
        *,
        nodes: Mapping[int, str | None] | None = None,
    ) -> Self:
        """Return a fitted estimator with names, which every view shows and every edit keeps.

        Parameters
        ----------
        names : dict, default=None
            From cluster number to name. None as a name removes it.
        nodes : dict, default=None
            From node number in `tree_` to name. A cluster that :meth:`cut` makes of a node has
            that node's name.

        Returns
        -------
        HierarchicalMoMClustering
            A new estimator; this one is unchanged.

        Examples
        --------
        >>> from sklearn_hmom import HierarchicalMoMClustering
        >>> from sklearn_hmom.datasets import make_nested_topics
        >>> model = HierarchicalMoMClustering(3).fit(make_nested_topics(random_state=0).data)
        >>> model.rename({1: "Refunds"}).cluster_names_.tolist()
        [None, 'Refunds', None]
        """
        tree = self.tree_
        by_node = _check_names("node", nodes, len(tree.parent))
        for cluster, name in _check_names("cluster", names, self.n_clusters_).items():
            by_node[int(tree.leaves[cluster])] = name
        model = replace(self._model, tree=renamed(tree, by_node))
        return self._holding(Fit(model, self.labels_.copy()))

    def _resized(self, fit: Fit) -> Self:
        """Return a new estimator with this fit, whose clones ask for as many clusters."""
        estimator = self._holding(fit)
        estimator.n_clusters = fit.model.n_clusters
        return estimator

    def _require_one_topic_each(self, action: str) -> None:
        if self._model.admixture is not None:
            raise ValueError(
                f"{action} does not apply to mixed topics (alpha0 > 0), where every document has "
                "a share of each. Use merge, cut and rename, or fit with alpha0=0."
            )

    def _training_on(self, corpus: Corpus) -> Training:
        """Prepare a fit with these parameters on documents over the model's words."""
        weights = None
        if not isinstance(self.word_weights, str):
            weights = self.word_weights_[self._model.vocabulary.words]
        return prepare(
            corpus,
            balanced=self.weighting == "balanced",
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            settings=self._settings,
            column_weights=weights,
            cache=True,
        )


def _check_number(kind: str, number: Any, count: int) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or not 0 <= int(number) < count:
        shown = int(number) if isinstance(number, np.integer) else number
        hint = ": a position in cluster_ids_ and cluster_names_" if kind == "cluster" else ""
        raise ValueError(
            f"There is no {kind} {shown!r}. Pass a {kind} number from 0 to {count - 1}{hint}."
        )
    return int(number)


def _check_names(kind: str, names: Any, count: int) -> dict[int, str | None]:
    if names is None:
        return {}
    if not hasattr(names, "items"):
        raise ValueError(
            f"Names came as a {type(names).__name__}. Pass a dict from {kind} number to name, "
            'such as {0: "Refunds"}.'
        )
    checked = {}
    for number, name in names.items():
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise ValueError(
                f"The name {name!r} for {kind} {number} is not valid. Pass a string that is not "
                "blank, or None to remove the name."
            )
        checked[_check_number(kind, number, count)] = None if name is None else str(name)
    return checked
