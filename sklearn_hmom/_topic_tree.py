"""One estimator from texts to named themes. It composes the parts, and keeps them in step."""

import html
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context, get_config
from sklearn.base import ClusterMixin, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._data.block import Block
from ._data.frames import reusable
from ._data.targets import check_keywords, check_themes
from ._data.validation import read_rows
from ._fit.guidance import Guidance
from ._hierarchical import HierarchicalMoMClustering
from ._model.tree import Tree, leaf_paths, renamed
from ._update.arguments import check_groups, check_names
from ._utils.checks import check_cluster, spelling
from ._utils.estimator import Estimator
from ._utils.saving import require
from ._utils.typing import Floats, Ints, Seed, Sparse
from ._utils.warning import warn
from ._vectorizers import LandmarkVectorizer, TextVectorizer
from ._vectorizers.reader import Reader
from ._views.names import name_nodes

MAX_LISTED = 30  # themes in the printed form


def _of_clusterer(name: str) -> Any:
    def read(self: "TopicTree") -> Any:
        check_is_fitted(self)
        return getattr(self.clusterer_, name)

    return property(read, doc=f"The `{name}` of `clusterer_`.")


class TopicTree(ClusterMixin, TransformerMixin, Estimator):
    """Find the themes of a column of texts, name them, and arrange them in a tree.

    It counts words with :class:`TextVectorizer` and vectors with :class:`LandmarkVectorizer`,
    clusters with :class:`HierarchicalMoMClustering`, and names with :func:`suggest_names`.

    Wherever a method takes X, that is texts in any language: a list, a Series or a Dask Series. It
    may also be a table with one column of texts and one of vectors. Edits return a new TopicTree,
    and take a cluster's number or its name.

    Parameters
    ----------
    n_clusters : int or "auto", default="auto"
        The number of themes, given ones included.
    encoder : callable or object with an `encode` method, default=None
        Turns a list of strings into vectors, as a SentenceTransformer does. It is not called for a
        table that has vectors. Clones and edits share it, and saving the tree saves it too.
    vectorizer : estimator, default=None
        Counts the words. A clone of it is fitted. None stands for a ``TextVectorizer`` with
        32-bit counts.
    keywords : dict, default=None
        From a theme's name to a list of its words or phrases. Each such theme gets one cluster,
        and the others are discovered.
    guided : bool, default=False
        Read `y` in :meth:`fit` and :meth:`partial_fit`: a theme for some rows, and a blank, a
        missing value or -1 for the others. Each theme gets one cluster, which holds its examples.
    min_cluster_size : int, default=1
        The fewest documents in a discovered cluster.
    max_depth : int, default=None
        The most splits between the root and a cluster.
    random_state : int, RandomState instance or None, default=0
        Seeds the search.
    n_jobs : int, default=None
        The number of threads; -1 means one per processor. Results do not depend on it.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    cluster_names_ : ndarray of shape (`n_clusters_`,), dtype=object
        A name for each cluster. A generated one is renewed only if a merge or a split changes its
        cluster, and one that you gave never is.
    labels_ : ndarray of shape (n_documents,)
        The cluster of each row of the last X that was fitted or passed to an edit.
    n_clusters_, cluster_ids_, retired_ids_, new_clusters_, auto_scores_, weights_, tree_
        As in :class:`HierarchicalMoMClustering`.
    vectorizer_ : estimator
        The fitted vectorizer.
    landmarks_ : LandmarkVectorizer or None
        The fitted landmarks, if there are vectors.
    clusterer_ : HierarchicalMoMClustering
        The fitted tree, whose columns are the landmarks and words.

    See Also
    --------
    topic_info : A table of the themes.
    topic_trends : What grew and what shrank.

    Examples
    --------
    >>> from sklearn_hmom import TopicTree
    >>> texts = [
    ...     "How do I verify my identity?", "I can't verify my identity", "verify my identity now",
    ...     "What is the exchange rate?", "The exchange rate is wrong", "Which exchange rate is it",
    ... ]
    >>> tree = TopicTree(2).fit(texts).rename({"exchange rate": "Currency"})
    >>> tree.cluster_names_[tree.predict(["Is that the best rate?"])].tolist()
    ['Currency']
    """

    clusterer_: HierarchicalMoMClustering
    _reader: Reader
    _generated: tuple[str, ...]  # the names in `tree_` that the user did not give

    labels_ = _of_clusterer("labels_")
    n_clusters_ = _of_clusterer("n_clusters_")
    cluster_names_ = _of_clusterer("cluster_names_")
    cluster_ids_ = _of_clusterer("cluster_ids_")
    retired_ids_ = _of_clusterer("retired_ids_")
    new_clusters_ = _of_clusterer("new_clusters_")
    auto_scores_ = _of_clusterer("auto_scores_")
    weights_ = _of_clusterer("weights_")
    tree_ = _of_clusterer("tree_")

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        encoder: Any = None,
        vectorizer: Any = None,
        keywords: Mapping[Any, Iterable[str]] | None = None,
        guided: bool = False,
        min_cluster_size: int = 1,
        max_depth: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.encoder = encoder
        self.vectorizer = vectorizer
        self.keywords = keywords
        self.guided = guided
        self.min_cluster_size = min_cluster_size
        self.max_depth = max_depth
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def vectorizer_(self) -> Any:
        """The fitted vectorizer of the texts."""
        return self._fitted()._reader.vectorizer

    @property
    def landmarks_(self) -> LandmarkVectorizer | None:
        """The fitted vectorizer of the vectors, if there are any."""
        return self._fitted()._reader.landmarks

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find and name the themes.

        Parameters
        ----------
        X : texts, or a table of texts and vectors
            The documents.
        y : array-like of shape (n_documents,), default=None
            With ``guided=True``, a theme for some rows. Otherwise ignored.
        sample_weight : array-like of shape (n_documents,), default=None
            A weight of 2 counts a document twice; 0 leaves it out.

        Returns
        -------
        self
            The fitted estimator. If the fit fails or is interrupted, it is left as it was.
        """
        self._fit(X, y, sample_weight)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Ints:
        """Call :meth:`fit`, and return `labels_`."""
        labels: Ints = self.fit(X, y, sample_weight).labels_
        return labels

    def fit_transform(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Any:
        """Call :meth:`fit` and :meth:`transform`, but count and encode the texts only once."""
        counts = self._fit(X, y, sample_weight)
        return self._probabilities(X, counts)

    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None, *, grow: bool = False
    ) -> Self:
        """Add a batch of documents and learn its words, keeping the clusters, names and edits.

        Parameters
        ----------
        X : texts, or a table of texts and vectors
            New documents. The first call is :meth:`fit`.
        y : array-like of shape (n_documents,), default=None
            With ``guided=True``, a theme for some rows; a new one opens a cluster.
        sample_weight : array-like of shape (n_documents,), default=None
            As in :meth:`fit`, and on the same scale.
        grow : bool, default=False
            Open and name a cluster for each new theme, and list those in `new_clusters_`.

        Returns
        -------
        self
            The estimator. If the update fails or is interrupted, no part has changed.
        """
        X = reusable(X)
        if not hasattr(self, "clusterer_"):
            return self.fit(X, y, sample_weight)
        with self._replaced_by_draft() as draft:
            draft._reader, counts = self._reader.extended(X)
            clusterer = self.clusterer_._snapshot().set_params(**self._shared_parameters())
            clusterer.partial_fit(counts, y, sample_weight, grow=grow)
            themes = (
                check_themes(y, len(clusterer.labels_))[1] if self.guided and y is not None else []
            )
            draft._take(self._without_generated(clusterer, themes), X, self._names_to_keep())
        return self

    def predict(self, X: Any) -> Any:
        """Return each document's cluster; lazily for a Dask Series."""
        now = self._fitted()
        return now.clusterer_.predict(now._reader.transform(X))

    def transform(self, X: Any) -> Any:
        """Return each document's probability of every cluster; lazily for a Dask Series."""
        now = self._fitted()
        return now._probabilities(X, now._reader.transform(X))

    def outlier_scores(self, X: Any) -> Any:
        """Return how poorly each document fits its nearest cluster, from 0 to 1."""
        now = self._fitted()
        return now.clusterer_.outlier_scores(now._reader.transform(X))

    def score_samples(self, X: Any) -> Any:
        """Return the log-likelihood that each document gains over a model with one topic."""
        now = self._fitted()
        return now.clusterer_.score_samples(now._reader.transform(X))

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean of :meth:`score_samples`. See :meth:`HierarchicalMoMClustering.score`."""
        now = self._fitted()
        return now.clusterer_.score(now._reader.transform(X), sample_weight=sample_weight)

    def decision_path(self, X: Any) -> Sparse:
        """Return a sparse indicator of the nodes from the root to each document's cluster."""
        now = self._fitted()
        return now.clusterer_.decision_path(now._reader.transform(X))

    def to_linkage(self) -> Floats:
        """Return the tree as a linkage matrix for :mod:`scipy.cluster.hierarchy`."""
        return self._fitted().clusterer_.to_linkage()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return `cluster_names_`, which name the columns of :meth:`transform`."""
        names: NDArray[np.object_] = self.cluster_names_
        return names

    def rename(
        self,
        names: Mapping[Any, str | None] | None = None,
        *,
        nodes: Mapping[Any, str | None] | None = None,
    ) -> Self:
        """Return a TopicTree with your names for some clusters, or for some `nodes` of `tree_`.

        Each is a dict from a number or a present name to the new name. None asks for a generated
        one. See :meth:`HierarchicalMoMClustering.rename`.
        """
        edited = self._duplicate()
        by_cluster = check_names("cluster", names, self.cluster_names_.tolist())
        by_node = check_names("node", nodes, self.tree_.names)
        clusterer = edited._without_generated(edited.clusterer_).rename(by_cluster, nodes=by_node)
        return edited._take(clusterer, None, self._names_to_keep())

    def merge(self, clusters: Iterable[Any]) -> Self:
        """Return a TopicTree in which some clusters, or several lists of them, are one.

        No other document moves. A name that you gave to one of them stays. See
        :meth:`HierarchicalMoMClustering.merge`.
        """
        edited = self._duplicate()
        groups = check_groups(clusters, self.cluster_names_.tolist())
        clusterer = edited._without_generated(edited.clusterer_).merge(groups)
        return edited._resized(clusterer, None, self._names_to_keep())

    def cut(self, n_clusters: int | None = None, *, depth: int | None = None) -> Self:
        """Return a TopicTree of the top `n_clusters` groups, or of those down to a `depth`.

        See :meth:`HierarchicalMoMClustering.cut`.
        """
        edited = self._duplicate()
        clusterer = edited._without_generated(edited.clusterer_).cut(n_clusters, depth=depth)
        return edited._resized(clusterer, None, self._names_to_keep())

    def split(
        self,
        cluster: int | str,
        X: Any,
        n_clusters: int | str = 2,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Return a TopicTree in which a cluster is divided into `n_clusters` parts, or "auto".

        The parts are fitted on its documents in X, and no other document moves. The largest part
        keeps a name that you gave. See :meth:`HierarchicalMoMClustering.split`.
        """
        edited, X = self._duplicate(), reusable(X)
        number = check_cluster(cluster, self.cluster_names_.tolist())
        counts = self._reader.transform_for_passes(X)
        clusterer = edited._without_generated(edited.clusterer_)
        clusterer = clusterer.split(number, counts, n_clusters, sample_weight=sample_weight)
        divided, parts = self.cluster_ids_[number], clusterer.cluster_ids_[self.n_clusters_ :]
        kept = {
            ids | set(parts) if divided in ids else ids: name
            for ids, name in self._names_to_keep().items()
            if ids != {divided}
        }
        return edited._resized(clusterer, X, kept)

    def drop(self, cluster: int | str, X: Any, *, sample_weight: ArrayLike | None = None) -> Self:
        """Return a TopicTree without a cluster, whose documents go to their next best.

        X must hold some of those. See :meth:`HierarchicalMoMClustering.drop`.
        """
        edited, X = self._duplicate(), reusable(X)
        number = check_cluster(cluster, self.cluster_names_.tolist())
        counts = self._reader.transform_for_passes(X)
        clusterer = edited._without_generated(edited.clusterer_)
        clusterer = clusterer.drop(number, counts, sample_weight=sample_weight)
        return edited._resized(clusterer, X, self._names_to_keep())

    def move(self, X: Any, to: Any, *, sample_weight: ArrayLike | None = None) -> Self:
        """Return a TopicTree in which these documents have the cluster `to`, from now on.

        `to` is a number or a name, or one per row with blanks for rows that need no correction. A
        new name opens a cluster. Documents much like the moved ones follow them. See
        :meth:`HierarchicalMoMClustering.move`.
        """
        edited, X = self._duplicate(), reusable(X)
        edited._reader, counts = edited._reader.extended(X)
        clusterer = edited.clusterer_.move(counts, to, sample_weight=sample_weight)
        return edited._resized(self._without_generated(clusterer), X, self._names_to_keep())

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        call: str = super().__repr__(N_CHAR_MAX)
        if not hasattr(self, "clusterer_"):
            return call
        sizes, names = self.tree_.n_node_samples[self.tree_.leaves], self.cluster_names_
        largest = np.argsort(-sizes, kind="stable")[:MAX_LISTED]
        lines = [f"{call} with {len(sizes)} themes", "cluster      size  name"]
        lines += [f"{c:7} {sizes[c]:9,}  {' '.join(names[c].split())}" for c in largest]
        if len(sizes) > MAX_LISTED:
            lines.append(f"... and {len(sizes) - MAX_LISTED} more; topic_info lists them all")
        return "\n".join(lines)

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """Show a notebook the themes, in place of a diagram of the parameters."""
        if not hasattr(self, "clusterer_"):
            return dict(super()._repr_mimebundle_(**kwargs))
        return {"text/plain": repr(self), "text/html": f"<pre>{html.escape(repr(self))}</pre>"}

    def __sklearn_clone__(self) -> Self:
        # An encoder is never fitted here, may be huge, and often cannot be copied.
        bare = self._snapshot()
        bare.encoder = None
        unfitted: Self = super(TopicTree, bare).__sklearn_clone__()
        unfitted.encoder = self.encoder
        return unfitted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _as_steps(self) -> list[Any]:
        """Return the parts, which the views open like a Pipeline."""
        now = self._fitted()
        return [now._reader, now.clusterer_]

    def _check_state(self, state: dict[str, Any]) -> None:
        parts = {"clusterer_", "_reader", "_generated"}
        require(len(parts & state.keys()) in (0, len(parts)), "one of its parts is missing")

    def _fit(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Any:
        """Fit every part, and return the counts of X."""
        clusterer = HierarchicalMoMClustering(self.n_clusters, **self._shared_parameters())
        clusterer._options()  # checks the parameters before any text is encoded
        keywords = (
            None
            if self.keywords is None or not len(self.keywords)
            else check_keywords(self.keywords)
        )
        X = reusable(X)
        with self._replaced_by_draft() as draft:
            draft._reader, counts = Reader.fit(X, self._new_vectorizer(), self.encoder)
            examples = keywords and _keyword_examples(draft._reader, *keywords)
            draft._take(clusterer._fit_guided(counts, y, sample_weight, examples), X, {})
            if draft.n_clusters_ == 1 and self.n_clusters == "auto" and self.max_depth != 0:
                warn(
                    "Found only one theme: the texts are too few or too alike for any split to "
                    "beat chance. Give more texts, or ask for a number, as in TopicTree(5).",
                    ConvergenceWarning,
                )
        return counts

    def _shared_parameters(self) -> dict[str, Any]:
        names = "guided", "min_cluster_size", "max_depth", "random_state", "n_jobs", "verbose"
        return {name: getattr(self, name) for name in names}

    def _new_vectorizer(self) -> Any:
        if self.vectorizer is None:
            return TextVectorizer(dtype=np.int32, n_jobs=self.n_jobs)
        if isinstance(self.vectorizer, type) or not hasattr(self.vectorizer, "fit_transform"):
            raise ValueError(
                f"vectorizer={self.vectorizer!r:.60} is not valid. Pass an estimator that counts "
                "words, such as TextVectorizer(min_df=2). A model of embeddings is an `encoder`."
            )
        return clone(self.vectorizer)

    def _probabilities(self, X: Any, counts: Any) -> Any:
        with config_context(transform_output="default"):  # only this estimator knows X's index
            probabilities = self.clusterer_.transform(counts)
        # scikit-learn 1.6 keeps the index of a DataFrame, but not that of a Series.
        chosen = getattr(self, "_sklearn_output_config", {})
        if chosen.get("transform", get_config()["transform_output"]) == "pandas":
            import pandas as pd

            if isinstance(X, pd.Series):
                return pd.DataFrame(probabilities, index=X.index)
        return probabilities

    def _duplicate(self) -> Self:
        """Return a copy that shares only the encoder, and records that never change."""
        now = self._fitted()
        shared = now.encoder, getattr(now._reader.landmarks, "encoder", None), now.clusterer_
        duplicate = now._snapshot()
        duplicate.__dict__ = deepcopy(dict(vars(now)), {id(part): part for part in shared})
        return duplicate

    def _resized(
        self, clusterer: HierarchicalMoMClustering, X: Any, kept: dict[frozenset[int], str]
    ) -> Self:
        self.n_clusters = clusterer.n_clusters_
        return self._take(clusterer, X, kept)

    # An edit works on a tree that has only the user's names. Then each node gets back its generated
    # name if it still holds the same clusters, and otherwise a new one.

    def _names_to_keep(self) -> dict[frozenset[int], str]:
        """Return the generated names, by the ids of the clusters that each covers."""
        generated = set(self._generated)
        pairs = zip(_ids_below(self.tree_), self.tree_.names, strict=True)
        return {ids: name for ids, name in pairs if name in generated}

    def _without_generated(
        self, clusterer: HierarchicalMoMClustering, themes: Collection[str] = ()
    ) -> HierarchicalMoMClustering:
        """Remove the generated names, but for those that the user has now given to a cluster."""
        tree, given = clusterer.tree_, set(map(spelling, themes))
        is_own = [spelling(name or "") in given for name in clusterer.cluster_names_]
        own = tree.leaves[is_own | (tree.ids >= self.tree_.next_id)]
        generated = set(self._generated)
        nodes = [node for node, name in enumerate(tree.names) if name in generated]
        return _with_names(clusterer, dict.fromkeys(set(nodes) - set(own)))

    def _take(
        self, clusterer: HierarchicalMoMClustering, X: Any, kept: dict[frozenset[int], str]
    ) -> Self:
        """Take over a tree, and name its nameless nodes. X is what its labels describe, or None."""
        tree, earlier = clusterer.tree_, frozenset().union(*kept)
        given = [name for name in tree.names if name]
        taken = set(map(spelling, given))
        names = {
            node: kept[ids]
            for node, ids in enumerate(_ids_below(tree, earlier))
            if not tree.names[node] and ids in kept and spelling(kept[ids]) not in taken
        }
        self.clusterer_ = _with_names(clusterer, names)
        if nameless := [node for node, name in enumerate(self.tree_.names) if not name]:
            rows, texts = (None, None) if X is None else self._reader.sample(X)
            labels = None if rows is None else clusterer.labels_[rows]
            used = [*given, *names.values()]
            new = name_nodes(self, nameless, texts=texts, labels=labels, taken=used)
            names |= dict(zip(nameless, new, strict=True))
        self.clusterer_, self._generated = _with_names(clusterer, names), tuple(names.values())
        return self


def _with_names(
    clusterer: HierarchicalMoMClustering, names: Mapping[int, str | None]
) -> HierarchicalMoMClustering:
    named = clusterer._snapshot()
    named._model = replace(clusterer._model, tree=renamed(clusterer.tree_, names))
    return named


def _ids_below(tree: Tree, earlier: Collection[int] = ()) -> list[frozenset[int]]:
    """Return the ids of each node's clusters, with the `earlier` ones that they have taken in."""
    absorbed: dict[int, list[int]] = {present: [present] for present in tree.ids.tolist()}
    for retired, heir in tree.heirs:
        if retired in earlier and heir >= 0:
            absorbed[heir].append(retired)
    below = leaf_paths(tree).T.tocsr()
    return [
        frozenset(each for present in ids.tolist() for each in absorbed[present])
        for ids in np.split(tree.ids[below.indices], below.indptr[1:-1])
    ]


def _keyword_examples(reader: Reader, keywords: list[str], themes: NDArray[Any]) -> Guidance:
    """Return each keyword as a short example of its theme."""
    positions, names = check_themes(themes, len(keywords), "keywords")
    if (positions < 0).any():
        raise ValueError("A theme in keywords is blank or -1. Give each theme a name.")
    counts = read_rows(reader.count_keywords(keywords), slice(0, len(keywords)))
    block = Block(counts, np.ones(len(keywords)))
    if unmatched := [word for word, n in zip(keywords, block.lengths, strict=True) if not n]:
        warn(
            f"The keywords {unmatched} match no document. Check their spelling, and use the forms "
            "that the texts do: without an encoder, a keyword matches only its own words.",
        )
    return Guidance(block, positions, np.ones(len(keywords), dtype=bool), tuple(names))
