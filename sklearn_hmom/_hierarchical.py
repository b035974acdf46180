"""The topic tree."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._clusterer import Clusterer
from ._data.block import UNPLACED, placed_rows, stack
from ._data.targets import check_themes, warn_of_doubtful_classes
from ._data.validation import check_sample_weight
from ._fit import fit_hierarchy
from ._fit.guidance import Guidance
from ._fit.options import Fit, FitOptions, Training, prepare
from ._fit.parameters import check_n_clusters, check_room_for_themes, search_width, tree_size
from ._fit.tree import fit_levels
from ._model.taxonomy import Taxonomy
from ._model.topic_model import TopicModel
from ._model.tree import Tree, leaf_paths, linkage
from ._update.arguments import as_clusters, check_destination, check_groups, is_list
from ._update.columns import check_columns_in_place
from ._update.edit import cut_tree, drop_cluster, merge_clusters, split_cluster
from ._update.move import move_rows, update_with_examples
from ._update.naming import rename
from ._update.recount import labeling
from ._update.update import update
from ._utils.checks import check_flag
from ._utils.progress import progress
from ._utils.typing import Floats, Ints, MatrixLike, Seed, Sparse


class HierarchicalMoMClustering(Clusterer):
    """Cluster documents into a binary tree of topics, by the method of moments.

    Repeated two-way splits by :class:`SIDIWO` propose more leaves than are asked for. Documents
    are then reassigned and leaves merged in turns, and merging on down to one gives the tree its
    shape. With ``refine=False`` the splits themselves are the tree, as in the paper.

    Parameters
    ----------
    n_clusters : int or "auto", default=8
        The number of leaves. Data that cannot support as many gives fewer, and a warning.
        ``"auto"`` picks the number that best explains held-out documents for its size.
    guided : bool, default=False
        Read `y` in :meth:`fit` and :meth:`partial_fit`: a theme for some rows, and a blank, a
        missing value or -1 for the others. Each theme gets one cluster, named ``str(theme)``, which
        holds its examples. The rest of the `n_clusters` are discovered.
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
    retired_ids_ : dict
        From each id that an edit has retired to the id of the cluster that now has its documents,
        or None if it was dropped.
    cluster_names_ : ndarray of shape (`n_clusters_`,), dtype=object
        The names given by :meth:`rename`, :meth:`move` or `y`; None where there is none.
    new_clusters_ : ndarray of shape (n_new_clusters,)
        The clusters that the last call of :meth:`partial_fit` opened for new themes.
    auto_scores_ : dict
        The score of each number of clusters that ``"auto"`` tried, and else empty. The highest was
        chosen; another peak is a second good level.
    labels_ : ndarray of shape (n_documents,)
        Each training document's cluster, as :meth:`predict` gives it. After :meth:`split`,
        :meth:`drop`, :meth:`move` and :meth:`partial_fit`, those of the X that was passed.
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
        guided: bool = False,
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
        self.guided = guided
        self.max_depth = max_depth
        self.min_cluster_size = min_cluster_size
        self.weighting = weighting
        self.refine = refine
        self.alpha0 = alpha0
        self.word_weights = word_weights
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def tree_(self) -> Tree:
        """The tree, as arrays indexed by node."""
        check_is_fitted(self)
        return self._model.hierarchy

    @property
    def n_clusters_(self) -> int:
        """The number of leaves."""
        return len(self.tree_.leaves)

    @property
    def cluster_ids_(self) -> Ints:
        """Each cluster's permanent id."""
        return self._taxonomy.ids

    @property
    def retired_ids_(self) -> dict[int, int | None]:
        """The heir of each id that is no longer in use."""
        return self._taxonomy.retired_ids

    @property
    def cluster_names_(self) -> NDArray[np.object_]:
        """Each cluster's name, or None."""
        return np.array(self._taxonomy.names, dtype=object)

    @property
    def auto_scores_(self) -> dict[int, float]:
        """The score of each number of clusters that was tried."""
        check_is_fitted(self)
        return dict(self._model.auto_scores)

    @property
    def new_clusters_(self) -> Ints:
        """The clusters that the last call of :meth:`partial_fit` opened."""
        return self._taxonomy.new_clusters

    @property
    def _taxonomy(self) -> Taxonomy:
        check_is_fitted(self)
        return self._model.taxonomy

    @available_if(lambda self: self._is_updatable())  # type: ignore[untyped-decorator]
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
            as after :meth:`TextVectorizer.partial_fit`. An empty batch changes no cluster.
        y : array-like of shape (n_documents,), default=None
            With ``guided=True``, a theme for some rows. It is the name of their cluster, and a new
            one opens a cluster, as in :meth:`move`. Otherwise ignored.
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
            return self if _has_no_rows(X) else self.fit(X, y, sample_weight=sample_weight)
        options = self._options()
        with self._replaced_by_draft() as draft:
            model, fit = draft._model, Fit(draft._model, draft.labels_[:0])
            if not _has_no_rows(X):
                X = draft._check_batch(X)
                options = replace(options, word_weights=draft._batch_weights())
                placed, names = self._places(X, y if self.guided else None, sample_weight, "y")
                width = max(self._width(options) if grow else 0, model.n_scores + len(names))
                with (
                    progress("partial_fit", self.verbose) as report,
                    self._open(X, sample_weight, width, report, placed) as corpus,
                ):
                    check_columns_in_place(model, corpus, draft.n_features_in_)
                    add = update if placed is None else partial(update_with_examples, names=names)
                    fit = add(model, corpus, draft.n_features_in_, options, grow=grow)
            draft._take_over(fit._replace(model=fit.model.opened_since(model)), sample_weight)
        return self

    def move(self, X: MatrixLike, to: Any, *, sample_weight: ArrayLike | None = None) -> Self:
        """Return a fitted estimator in which some documents have the clusters that you give.

        They keep them through saving, edits and updates. Documents much like them follow,
        and hardly any others move. This needs ``refine=True`` and ``alpha0=0``, the defaults.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents. A model remembers a hash of their counts, so copies move too.
        to : int, str or array-like of shape (n_documents,)
            A cluster's number or name, or one per row. A new name opens a cluster. Rows with a
            blank, a missing value or -1 are not corrected, but those that follow are counted in
            the new sizes. If one document is given two clusters, the last holds.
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
        >>> model = HierarchicalMoMClustering(4).fit(X).move(X[:3], [2, 2, "Refunds"])
        >>> model.predict(X[:3]).tolist(), model.cluster_names_[4]
        ([2, 2, 4], 'Refunds')
        """
        check_is_fitted(self)
        _require_guidable("move", self._model.is_additive)
        draft = self._snapshot()
        model, X = draft._model, draft._check_batch(X)
        options = replace(self._options(), word_weights=draft._batch_weights())
        if not is_list(to):
            to = np.full(_n_rows(X), check_destination(to, self.n_clusters_), dtype=object)
        placed, names = self._places(X, to, sample_weight, "to")
        with self._open(X, sample_weight, model.n_scores + len(names), placed=placed) as corpus:
            check_columns_in_place(model, corpus, draft.n_features_in_)
            return draft._holding(move_rows(model, corpus, draft.n_features_in_, options, names))

    def split(
        self,
        cluster: int | str,
        X: MatrixLike,
        n_clusters: int | str = 2,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Return a fitted estimator in which one cluster is divided. No other document moves.

        The largest part keeps the cluster's number, id and name. The others are appended.

        Parameters
        ----------
        cluster : int or str
            The cluster's number or name.
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents. The parts are fitted on those that fall in the cluster.
        n_clusters : int or "auto", default=2
            The number of parts; ``"auto"`` gives as many as the documents support, and at least
            two. `min_cluster_size` applies to them, and `max_depth` does not.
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
        cluster = self._taxonomy.cluster(cluster)
        self._require_one_topic_each("split")
        weights = None
        if not isinstance(self.word_weights, str):
            weights = self.word_weights_[self._model.vocabulary.words]
        wanted = check_n_clusters(n_clusters, 2)
        options = replace(self._options(), n_clusters=wanted, word_weights=weights)
        width = max(self._width(options), self._model.n_scores)
        X = self._check_input(X, reset=False)
        with (
            progress("split", self.verbose) as report,
            self._open(X, sample_weight, width, report) as corpus,
        ):
            return self._holding(
                labeling(split_cluster(self._model, cluster, corpus, options), corpus)
            )

    def merge(self, clusters: Iterable[Any], *, name: str | None = None) -> Self:
        """Return a fitted estimator in which some clusters are one. No other document moves.

        The joined cluster has the number and id of the lowest-numbered member, and stands in the
        tree where the largest stood. Later clusters get lower numbers and keep their ids. The
        names that the members had lead to it.

        Parameters
        ----------
        clusters : list, or list of lists
            The numbers or names of two or more clusters, from anywhere in the tree; or several
            such groups, all by their present numbers and names.
        name : str, default=None
            By default, that of the node that held just these clusters, or else that of the largest
            that has one.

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
        >>> model.merge([[0, 2], [1, 3]]).retired_ids_
        {2: 0, 3: 1}
        """
        groups = check_groups(clusters, self._taxonomy)
        model, places = merge_clusters(self._model, groups, name)
        return self._holding(Fit(model.with_blanks_in_largest(), places[self.labels_]))

    def drop(
        self, cluster: int | str, X: MatrixLike, *, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Return a fitted estimator without one cluster, whose documents go to their next best.

        No other document moves. Later clusters get lower numbers and keep their ids.

        Parameters
        ----------
        cluster : int or str
            The cluster's number or name.
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents, some of which must be in the cluster: they show how to share out its size
            and its words.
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
        cluster = self._taxonomy.cluster(cluster)
        self._require_one_topic_each("drop")
        X = self._check_input(X, reset=False)
        with self._open(X, sample_weight, self._model.n_scores) as corpus:
            return self._holding(labeling(drop_cluster(self._model, cluster, corpus)[0], corpus))

    def rename(
        self,
        names: Mapping[Any, str | None] | None = None,
        *,
        nodes: Mapping[Any, str | None] | None = None,
    ) -> Self:
        """Return a fitted estimator with names, which every view shows and every edit keeps.

        Parameters
        ----------
        names : dict, default=None
            From a cluster's number or present name to its new name. None as a name removes it.
        nodes : dict, default=None
            The same for nodes, numbered as in `tree_`. A cluster that :meth:`cut` makes of a node
            has that node's name.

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
        check_is_fitted(self)
        return self._holding(Fit(rename(self._model, names, nodes), self.labels_.copy()))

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
        model, places = cut_tree(self._model, n_clusters, depth)
        return self._holding(Fit(model, places[self.labels_]))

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

    def _check_size(self) -> dict[str, Any]:
        return tree_size(self)

    def _width(self, options: FitOptions) -> int:
        return search_width(options)

    def _fit(self, training: Training) -> Fit:
        return fit_hierarchy(training)

    def _guidance(
        self, X: MatrixLike, y: Any, weights: Any, options: FitOptions
    ) -> Guidance | None:
        _require_guidable("guided=True", not self.guided or (options.refine and not options.alpha0))
        if not self.guided or y is None:
            return None
        placed, names = _read_themes(X, y, weights, "y")
        check_room_for_themes(len(names), options)
        with self._open(X, weights, 1, placed=placed) as corpus:
            examples = stack(corpus.sum(placed_rows))
        is_keyword = np.zeros(len(examples.weights), dtype=bool)
        return Guidance(
            examples.placing(None), placed[placed != UNPLACED], is_keyword, tuple(names)
        )

    def _places(
        self, X: MatrixLike, themes: Any, weights: Any, argument: str
    ) -> tuple[Ints | None, list[str]]:
        """Return each row's cluster by `y` or `to`, and the names of the clusters that it opens."""
        if themes is None:
            return None, []
        positions, given = _read_themes(X, themes, weights, argument)
        clusters, names = as_clusters(given, self._taxonomy, argument)
        return np.append(clusters, [UNPLACED])[positions], names

    def _require_one_topic_each(self, action: str) -> None:
        if self._model.admixture is not None:
            raise ValueError(
                f"{action} does not apply to mixed topics (alpha0 > 0), where every document has "
                "a share of each. Use merge, cut and rename, or fit with alpha0=0."
            )

    def _is_updatable(self) -> bool:
        """`available_if` gives the error as the cause of its own."""
        is_fitted = hasattr(self, "_model")
        _require_guidable(
            "partial_fit",
            self._model.is_additive if is_fitted else bool(self.refine) and not self.alpha0,
        )
        return True

    def _batch_weights(self) -> Floats | None:
        """Return `word_weights` by column, with 1 for the columns that came after them."""
        given: Any = self.word_weights
        n_given = len(np.asarray(given)) if np.ndim(given) else self.n_features_in_
        weights = self._column_weights(min(n_given, self.n_features_in_))
        if weights is None or len(weights) == self.n_features_in_:
            return weights
        return np.pad(weights, (0, self.n_features_in_ - len(weights)), constant_values=1)

    def _check_batch(self, X: MatrixLike) -> MatrixLike:
        """Check X as `predict` does, but take in columns that follow the known ones."""
        probe = self._snapshot()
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


def clusterer_of(model: TopicModel, labels: Ints, **parameters: Any) -> HierarchicalMoMClustering:
    """Return an estimator that holds a fitted tree."""
    tree = HierarchicalMoMClustering(**parameters)
    tree._model, tree.labels_, tree.n_features_in_ = model, labels, model.vocabulary.n_features
    return tree


def fit_trees(
    counts: Sparse, sample_weight: Floats, sizes: list[int], seeds: list[int], n_jobs: int | None
) -> tuple[HierarchicalMoMClustering, list[TopicModel]]:
    """Fit `fit_levels` to a checked matrix. Return the first as an estimator, and all the models.

    There is no warning if one gets fewer clusters than its size.
    """
    tree = HierarchicalMoMClustering(sizes[0], random_state=seeds[0], n_jobs=n_jobs)
    options = tree._options()
    with tree._open(counts, sample_weight, options.settings.overgrowth * max(sizes)) as corpus:
        fits = fit_levels(prepare(corpus, options), sizes, seeds)
    (tree._model, tree.labels_, *_), tree.n_features_in_ = fits[0], counts.shape[1]
    return tree, [fit.model for fit in fits]


def _read_themes(X: MatrixLike, y: Any, weights: Any, argument: str) -> tuple[Ints, list[Any]]:
    """Return the themes of the rows of positive weight, and each row's among them or UNPLACED."""
    positions, themes = check_themes(y, _n_rows(X), argument, numbers_are_names=argument == "y")
    is_example = (positions >= 0) & (check_sample_weight(weights, len(positions)) > 0)
    used, codes = np.unique(positions[is_example], return_inverse=True)
    names = np.array(themes, dtype=object)[used]
    warn_of_doubtful_classes(names, codes, remedy="leave them blank in place of {!r}")
    placed = np.full(len(positions), UNPLACED)
    placed[is_example] = codes
    return placed, names.tolist()


def _require_guidable(action: str, is_guidable: bool) -> None:
    if not is_guidable:
        raise ValueError(
            f"{action} does not apply to mixed topics (alpha0 > 0) or to the paper's splits "
            "(refine=False). Fit with alpha0=0 and refine=True."
        )


def _n_rows(X: MatrixLike) -> int:
    """Count the rows, which a Dask array may not know."""
    return int((X.copy().compute_chunk_sizes() if np.isnan(X.shape[0]) else X).shape[0])


def _has_no_rows(X: MatrixLike) -> bool:
    return not X if isinstance(X, list | tuple) else tuple(getattr(X, "shape", ()))[:1] == (0,)
