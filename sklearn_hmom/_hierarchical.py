"""The topic tree."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from ._fit.auto import MAX_AUTO_CLUSTERS, choose_n_clusters
from ._fit.mixed import fit_mixed_tree
from ._fit.mixed_auto import choose_n_topics
from ._fit.paper import fit_paper_tree
from ._fit.search import MAX_CLUSTERS
from ._fit.training import Fit, Training
from ._fit.tree import fit_tree
from ._model.tree import leaf_paths, linkage
from ._moments.grow import Limits
from ._updatable import UpdatableTree
from ._utils.checks import check_integer, check_real
from ._utils.typing import Floats, MatrixLike, Seed, Sparse


class HierarchicalMoMClustering(UpdatableTree):
    """Cluster documents into a binary tree of topics, by the method of moments.

    Repeated two-way splits by :class:`SIDIWO` propose more leaves than are asked for. Documents
    are then reassigned and leaves merged in turns, and merging on down to one gives the tree its
    shape. With ``refine=False`` the splits themselves are the tree, as in the paper.

    Parameters
    ----------
    n_clusters : int or "auto", default=8
        The number of leaves. Data that cannot support as many gives fewer, and a warning.
        ``"auto"`` picks up to 128 by the likelihood of held-out documents.
    max_depth : int, default=None
        The most splits between the root and a leaf.
    min_cluster_size : int, default=1
        The fewest documents in a leaf, counted with their sample weights. At 1, any positive
        weight is enough.
    weighting : {"balanced", "pooled"}, default="balanced"
        ``"balanced"`` gives every document the same weight in the moments and evens out frequent
        and rare words. ``"pooled"`` is the paper's estimate.
    refine : bool, default=True
        Split more finely than asked, then reassign documents and merge leaves in turns; this
        allows up to 5000 clusters. ``weighting="pooled", refine=False`` is the paper's method.
    alpha0 : float, default=0.0
        At 0, each document has one topic. Above 0, the leaves are the topics of latent Dirichlet
        allocation with this total concentration, and :meth:`transform` gives their proportions.
    word_weights : "auto", None or array-like of shape (n_features,), default="auto"
        How much each column counts when documents are assigned and words are shown. ``"auto"``
        learns which words carry no topic, such as function words and footers; it has no effect
        with ``refine=False``. None weighs all columns equally.
    random_state : int, RandomState instance or None, default=0
        Seeds the eigensolver and the sample of a large corpus.
    n_jobs : int, default=None
        The number of threads; -1 means one per processor. Results do not depend on it.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    n_clusters_ : int
        The number of leaves. :meth:`fit` numbers them from left to right.
    cluster_ids_ : ndarray of shape (`n_clusters_`,)
        Each cluster's permanent id, which no edit changes or gives out again. After :meth:`fit`
        it is the cluster's number.
    cluster_names_ : ndarray of shape (`n_clusters_`,), dtype=object
        The names given by :meth:`rename`; None where there is none.
    new_clusters_ : ndarray of shape (n_new_clusters,)
        The clusters that the last call of :meth:`partial_fit` opened for new themes.
    labels_ : ndarray of shape (n_documents,)
        Each training document's cluster, as :meth:`predict` gives it. After :meth:`split`,
        :meth:`drop` and :meth:`partial_fit`, those of the X that was passed.
    components_ : ndarray of shape (`n_clusters_`, n_features)
        Each cluster's word distribution.
    weights_ : ndarray of shape (`n_clusters_`,)
        Mixing weights.
    tree_ : object
        Arrays indexed by node: `children_left` and `children_right` (-1 at leaves), `parent` (-1
        at the root, node 0), `depth`, `n_node_samples` (training rows, unweighted) and `gain`
        (log-likelihood gained by the node's split; 0 at leaves). `leaves` has each cluster's
        node. Nodes are numbered in the order of splitting, so a parent precedes its children.
    word_weights_ : ndarray of shape (n_features,)
        The weights in use; 0 for a column that training never used.
    n_features_in_ : int
        The number of columns seen in :meth:`fit`.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, if X had string column names.

    See Also
    --------
    SIDIWO : All topics in one step, with no tree.
    export_text : Print the tree.

    Notes
    -----
    :meth:`predict` is the argmax of :meth:`transform`, with two exceptions. With ``refine=False``
    it descends the tree split by split. After :meth:`cut` or an edit it starts from the likeliest
    original leaf, so that the documents of other clusters stay where they were.

    Examples
    --------
    >>> from sklearn_hmom import HierarchicalMoMClustering
    >>> from sklearn_hmom.datasets import make_nested_topics
    >>> corpus = make_nested_topics(random_state=0)
    >>> model = HierarchicalMoMClustering(8).fit(corpus.data)
    >>> model.n_clusters_, model.components_.shape
    (8, (8, 100))
    >>> model.cut(2).transform(corpus.data[:1]).shape
    (1, 2)
    """

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        max_depth: int | None = None,
        min_cluster_size: int = 1,
        weighting: str = "balanced",
        refine: bool = True,
        alpha0: float = 0.0,
        word_weights: str | ArrayLike | None = "auto",
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_depth = max_depth
        self.min_cluster_size = min_cluster_size
        self.weighting = weighting
        self.refine = refine
        self.alpha0 = alpha0
        self.word_weights = word_weights
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def cut(self, n_clusters: int | None = None, *, depth: int | None = None) -> Self:
        """Return a fitted estimator for the top of this tree. No data is needed.

        Its clusters are unions of this model's: it predicts the ancestor of the leaf that this
        model predicts, and sums the probabilities. Nodes keep their numbers in a cut by count.

        Parameters
        ----------
        n_clusters : int, default=None
            Keep this many leaves, by undoing the last splits.
        depth : int, default=None
            Keep the nodes down to this depth. Pass either this or `n_clusters`.

        Returns
        -------
        HierarchicalMoMClustering
            A new estimator; this one is unchanged.

        Examples
        --------
        >>> from sklearn_hmom import HierarchicalMoMClustering
        >>> from sklearn_hmom.datasets import make_nested_topics
        >>> model = HierarchicalMoMClustering(8).fit(make_nested_topics(random_state=0).data)
        >>> model.cut(3).n_clusters_, model.cut(depth=1).n_clusters_
        (3, 2)
        """
        check_is_fitted(self)
        split_depths = self.tree_.depth[self.tree_.splits]
        if (n_clusters is None) == (depth is None):
            raise ValueError("Pass exactly one of n_clusters and depth: cut(4) or cut(depth=2).")
        if n_clusters is not None:
            _check_cut("n_clusters", n_clusters, 1, self.n_clusters_)
            kept = np.arange(len(split_depths)) < n_clusters - 1
        elif depth is not None:
            _check_cut("depth", depth, 0, int(self.tree_.depth.max()))
            kept = split_depths < depth

        model, groups = self._model.cut(kept)
        return self._resized(Fit(model, groups[self.labels_]))

    def decision_path(self, X: MatrixLike) -> Sparse:
        """Return the nodes from the root to each document's leaf.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_documents, n_nodes)
            1 where the document passes through the node.
        """
        labels = np.asarray(self.predict(X))
        return sparse.csr_matrix(leaf_paths(self.tree_)[labels])

    def to_linkage(self) -> Floats:
        """Return the tree as a linkage matrix for :mod:`scipy.cluster.hierarchy`.

        Observation i is cluster i. A merge's height is the log-likelihood lost by it and all
        merges before it, so heights strictly increase and SciPy's cuts agree with :meth:`cut`.

        Returns
        -------
        ndarray of shape (`n_clusters_` - 1, 4)
            The linkage. Its fourth column counts leaves, not documents.
        """
        check_is_fitted(self)
        return linkage(self.tree_)

    def _check_parameters(self) -> int:
        check_integer("n_clusters", self.n_clusters, 1, also=("auto",))
        check_integer("max_depth", self.max_depth, 0, also=(None,))
        check_integer("min_cluster_size", self.min_cluster_size, 1)
        check_real("alpha0", self.alpha0, 0)
        most = MAX_AUTO_CLUSTERS if isinstance(self.n_clusters, str) else int(self.n_clusters)
        return min(self._settings.overgrowth * most, MAX_CLUSTERS)

    def _fit(self, training: Training) -> tuple[Fit, int]:
        if isinstance(self.n_clusters, str):
            search = partial(choose_n_clusters, method=training.method)
            wanted = training.on_sample(search, MAX_AUTO_CLUSTERS // self._settings.overgrowth)
            if self.alpha0:
                wanted = choose_n_topics(training, wanted, float(self.alpha0))
        else:
            wanted = int(self.n_clusters)
        max_depth = None if self.max_depth is None else int(self.max_depth)
        if max_depth is not None:
            wanted = min(wanted, 2 ** min(max_depth, 62))
        min_size = 0 if self.min_cluster_size == 1 else self.min_cluster_size
        limits = Limits(min(wanted, training.survey.n_rows), max_depth, min_size)
        if self.alpha0:
            fit = fit_mixed_tree(training, limits, float(self.alpha0), self.refine)
        else:
            fit = (fit_tree if self.refine else fit_paper_tree)(training, limits)
        return fit, 1 if isinstance(self.n_clusters, str) else wanted


def _check_cut(name: str, value: int, minimum: int, maximum: int) -> None:
    check_integer(name, value, minimum)
    if value > maximum:
        raise ValueError(
            f"{name}={value} is beyond this tree, which allows at most {maximum}. Pass a smaller "
            "value, or refit with a larger n_clusters."
        )
