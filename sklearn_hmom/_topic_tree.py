"""One estimator from texts to a codebook. It checks arguments, and `_coding` does the work."""

import html
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.base import ClusterMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._coding import editing
from ._coding.codebook import applied, entries_to_fit
from ._coding.coder import Coder
from ._coding.counting import Coded
from ._coding.fitting import fit_coder
from ._coding.migrate import coder_of_format_3
from ._coding.reader import Reader
from ._coding.reading import Reading
from ._coding.teaching import refit
from ._data.frames import import_pandas, pandas_index
from ._data.parts import Part, Parts, pair
from ._data.targets import is_partly_labeled
from ._data.threads import thread_pool
from ._describe.listing import listing
from ._fit.options import FitOptions, Settings
from ._fit.parameters import check_n_clusters, fit_options, tree_size
from ._hierarchical import HierarchicalMoMClustering, clusterer_of
from ._model.topic_model import TopicModel
from ._model.tree import leaf_paths, linkage
from ._update.arguments import check_destination, check_groups, check_name, is_list
from ._update.edit import cut_tree, merge_clusters
from ._update.naming import group, rename
from ._utils.checks import check_flag
from ._utils.estimator import Estimator
from ._utils.progress import Report, progress
from ._utils.saving import require
from ._utils.typing import Floats, Ints, Seed, Sparse
from ._utils.warning import warn
from ._vectorizers import TextVectorizer
from ._vectorizers.counting import csr_type


def _fitted(path: str, doc: str, convert: Callable[[Any], Any] = lambda value: value) -> Any:
    def read(self: "TopicTree") -> Any:
        check_is_fitted(self)
        return convert(attrgetter(path)(self._coder))

    return property(read, doc=doc)


def _objects(names: list[Any]) -> NDArray[np.object_]:
    return np.array(names, dtype=object)


class TopicTree(ClusterMixin, TransformerMixin, Estimator):
    """Find the themes of a column of texts, name them, and group them into categories.

    It counts words with :class:`TextVectorizer` and vectors with :class:`LandmarkVectorizer`, and
    clusters as :class:`HierarchicalMoMClustering` does. What fits no theme goes to Other.

    Wherever a method takes X, that is texts in any language: a list, a Series or a Dask Series. It
    may also be a table with one column of texts and one of vectors. A column that accompanies X
    must have the same index, if both have one. Edits return a new TopicTree, and take a theme's
    number or its name.

    Parameters
    ----------
    n_clusters : int or "auto", default="auto"
        The number of themes, given ones included and Other not.
    other : str or None, default="Other"
        The name of one further cluster, for blank documents, those unlike any theme, and those
        that you send there. None gives every document a theme.
    passages : bool, default=False
        Find the themes of sentences, for documents that have several each. :meth:`tag` then gives
        them all, :meth:`predict` the main one, and the views count every mention.
    encoder : str, callable or object with an `encode` method, default=None
        Turns a list of strings into vectors. A string names a SentenceTransformer, which is loaded
        when first needed and saved as its name; any other encoder is saved whole. It is not called
        for a table that has vectors. Clones and edits share it.
    vectorizer : estimator, default=None
        Counts the words. A clone of it is fitted, unless it is frozen. None stands for a
        ``TextVectorizer`` with 32-bit counts.
    codebook : DataFrame, default=None
        Themes to start from, as :func:`export_codebook` gives them. Only the column `name` is
        needed. Each row gets a theme with its id and category, found by its keywords or else its
        name, and the others are discovered.
    keywords : dict, default=None
        The same in short: from a theme's name to a list of its words or phrases.
    guided : bool, default=False
        Read `y` in :meth:`fit` and :meth:`partial_fit`: a theme for some rows, and a blank, a
        missing value or -1 for the others. Each theme gets one cluster, which holds its examples.
    min_cluster_size : int, default=1
        The fewest documents in a discovered cluster.
    max_depth : int, default=None
        The most splits above a theme, apart from the one that sets Other apart.
    random_state : int, RandomState instance or None, default=0
        Seeds the search.
    n_jobs : int, default=None
        The number of threads; -1 means one per processor. Results do not depend on it.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    cluster_names_ : ndarray of shape (`n_clusters_`,), dtype=object
        A name for each cluster. One that you gave is never changed. A generated one is renewed if
        its cluster is merged or split, or if it no longer holds.
    cluster_categories_ : ndarray of shape (`n_clusters_`,), dtype=object
        The name of each cluster's category. Each category is a node of `tree_`.
    other_cluster_ : int or None
        The number of Other, which `n_clusters_` counts.
    labels_ : ndarray of shape (n_documents,)
        The cluster of each row of the last X that was fitted or passed to an edit.
    n_clusters_, cluster_ids_, retired_ids_, new_clusters_, auto_scores_, weights_, tree_
        As in :class:`HierarchicalMoMClustering`.
    vectorizer_ : estimator
        The fitted vectorizer. A saved tree holds a placeholder for each word of one document.
    landmarks_ : LandmarkVectorizer or None
        The fitted landmarks, if there are vectors.
    clusterer_ : HierarchicalMoMClustering
        The same tree on counts of landmarks and words. It knows no reviews and no strangers.

    See Also
    --------
    export_codebook : The categories and themes, as a table to edit.
    export_excel : A workbook in which to review the documents.
    audit : How right the tree is.
    topic_trends : What grew and what shrank.

    Examples
    --------
    >>> from sklearn_hmom import TopicTree
    >>> texts = [
    ...     "How do I verify my identity?", "I can't verify my identity", "verify my identity now",
    ...     "What is the exchange rate?", "The exchange rate is wrong", "Which exchange rate is it",
    ... ]
    >>> tree = TopicTree(2).fit(texts).rename({"exchange rate": "Currency"})
    >>> tree.cluster_names_[tree.predict(["Is that the best rate?", "Good morning"])].tolist()
    ['Currency', 'Other']
    """

    labels_: Ints
    _coder: Coder

    n_clusters_ = _fitted("model.n_clusters", "The number of clusters, with Other.")
    cluster_names_ = _fitted("model.taxonomy.names", "Each cluster's name.", _objects)
    cluster_categories_ = _fitted("model.taxonomy.category_names", "Each one's category.", _objects)
    cluster_ids_ = _fitted("model.taxonomy.ids", "Each cluster's permanent id.")
    other_cluster_ = _fitted("model.taxonomy.other", "The number of Other, or None.")
    retired_ids_ = _fitted("model.taxonomy.retired_ids", "The heir of each id that is out of use.")
    new_clusters_ = _fitted("model.taxonomy.new_clusters", "Those that the last update opened.")
    auto_scores_ = _fitted("model.auto_scores", "The score of each number that was tried.", dict)
    weights_ = _fitted("model.topics.weights", "Each cluster's mixing weight.")
    tree_ = _fitted("model.tree", "The binary tree, as arrays indexed by node.")
    vectorizer_ = _fitted("reader.vectorizer", "The fitted vectorizer of the texts.")
    landmarks_ = _fitted("reader.landmarks", "That of the vectors, if there are any.")

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        other: str | None = "Other",
        passages: bool = False,
        encoder: Any = None,
        vectorizer: Any = None,
        codebook: Any = None,
        keywords: Mapping[Any, Iterable[str]] | None = None,
        guided: bool = False,
        min_cluster_size: int = 1,
        max_depth: int | None = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.other = other
        self.passages = passages
        self.encoder = encoder
        self.vectorizer = vectorizer
        self.codebook = codebook
        self.keywords = keywords
        self.guided = guided
        self.min_cluster_size = min_cluster_size
        self.max_depth = max_depth
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def clusterer_(self) -> HierarchicalMoMClustering:
        """The same tree, as an estimator that takes counts."""
        now = self._fitted()
        shared = {
            name: getattr(now, name)
            for name in HierarchicalMoMClustering().get_params()
            if hasattr(now, name)
        }
        return clusterer_of(now._coder.model, now.labels_, **shared)

    # Learning

    def fit(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find, name and group the themes.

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
        return self.fit(X, y, sample_weight).labels_

    def fit_transform(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> Any:
        """Call :meth:`fit` and :meth:`transform`, but count and encode the texts only once."""
        readings = self._fit(X, y, sample_weight)
        shape = (self.n_clusters_,)
        return self._indexed(X, self._answer(readings, self._coder.document_probabilities, shape))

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
        check_flag("grow", grow)
        if not hasattr(self, "_coder"):
            return self.fit(X, y, sample_weight)
        with self._replaced_by_draft() as draft, self._working("partial_fit") as (options, report):
            parts = pair(X, y=(y := self._themes(y)), sample_weight=sample_weight)
            draft._coder, draft.labels_ = editing.add_batch(
                draft._coder, parts, options, report, grow=grow, guided=y is not None
            )
        return self

    def refit(self, X: Any, y: Any = None, *, sample_weight: ArrayLike | None = None) -> Self:
        """Return a TopicTree that has learned again from X, and from reviews of its rows.

        Ids, given names, categories, merges and reviewed documents stay, and a theme with no
        document in X keeps what it knew. Sizes then count X.

        Parameters
        ----------
        X : texts, or a table of texts and vectors
            The documents, reviewed or not. The more of them, the more a review teaches.
        y : array-like of shape (n_documents,), default=None
            A theme's name for each row that was reviewed, whether it was right or wrong, and a
            blank for the others. A new name opens a theme. Earlier reviews and moves of rows that
            are in X teach too.
        sample_weight : array-like of shape (n_documents,), default=None
            As in :meth:`fit`.

        Returns
        -------
        TopicTree
            A new estimator, whose `labels_` describe X; this one is unchanged.

        Examples
        --------
        >>> from sklearn_hmom import TopicTree
        >>> from sklearn_hmom.datasets import make_tickets
        >>> texts = make_tickets(600).data
        >>> y = ["Couriers" if "courier" in text else "" for text in texts[:300]] + [""] * 300
        >>> tree = TopicTree(8).fit(texts).refit(texts, y)
        >>> tree.cluster_names_[tree.predict(["The courier keeps changing the date"])].tolist()
        ['Couriers']
        """
        coder, parts = self._fitted()._coder, pair(X, y=y, sample_weight=sample_weight)
        with self._working("refit") as (options, report):
            return self._holding(refit(coder, parts, options, report, has_y=y is not None))

    # Answering

    def predict(self, X: Any) -> Any:
        """Return each document's cluster; lazily for a Dask Series."""
        return self._answer(pair(X), self._fitted()._coder.predict, dtype=np.intp)

    def tag(self, X: Any) -> Sparse:
        """Return every theme that each document mentions in a sentence or a clause.

        Parameters
        ----------
        X : texts, or a table of texts and vectors
            The documents. Without an encoder, their sentences are judged by words alone.

        Returns
        -------
        sparse matrix of shape (n_documents, `n_clusters_`)
            1 where the document has the theme. It has Other only if it has nothing else.

        Examples
        --------
        >>> from sklearn_hmom import TopicTree
        >>> texts = ["My parcel is late.", "Late parcel", "Card declined.", "Declined card"]
        >>> TopicTree(2).fit(texts * 5).tag(["Late parcel! And my card was declined."]).toarray()
        array([[1, 1, 0]], dtype=int32)
        """
        coder = self._fitted()._coder
        with thread_pool(self.n_jobs):
            return csr_type()(sparse.vstack(pair(X).map(coder.tag).collect()))

    def transform(self, X: Any) -> Any:
        """Return each document's probability of every cluster; lazily for a Dask Series.

        It says how clearly the words favor a cluster, and not how often a reader would agree.
        """
        coder = self._fitted()._coder
        return self._indexed(X, self._answer(pair(X), coder.transform, (coder.model.n_clusters,)))

    def outlier_scores(self, X: Any) -> Any:
        """Return how poorly each document fits, from 0 to 1: by its vector, or else its words."""
        return self._answer(pair(X), self._fitted()._coder.document_outlier_scores)

    def score_samples(self, X: Any) -> Any:
        """Return the log-likelihood that each document gains over a model with one topic."""
        return self._answer(pair(X), self._fitted()._coder.document_scores)

    def score(self, X: Any, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean of :meth:`score_samples`. See :meth:`HierarchicalMoMClustering.score`."""
        parts = pair(X, sample_weight=sample_weight)
        total, weight = parts.sum(self._fitted()._coder.total_score)
        if not weight:
            raise ValueError("X has no row of positive weight. Pass at least one.")
        return float(total / weight)

    def decision_path(self, X: Any) -> Sparse:
        """Return a sparse indicator of the nodes from the root to each document's cluster."""
        now = self._fitted()
        return sparse.csr_matrix(leaf_paths(now.tree_)[np.asarray(now.predict(X))])

    def to_linkage(self) -> Floats:
        """Return the tree as a linkage matrix for :mod:`scipy.cluster.hierarchy`."""
        return linkage(self.tree_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return `cluster_names_`, which name the columns of :meth:`transform`."""
        names: NDArray[np.object_] = self.cluster_names_
        return names

    # Editing

    def rename(
        self,
        names: Mapping[Any, str | None] | None = None,
        *,
        nodes: Mapping[Any, str | None] | None = None,
    ) -> Self:
        """Return a TopicTree with your names for some themes, categories, or `nodes` of `tree_`.

        Each is a dict from a number or a present name to the new name. None asks for a generated
        one. A name that you gave to one theme cannot be given to another.
        """
        return self._edited(lambda model: (rename(model, names, nodes), None))

    def group(self, categories: Mapping[str, Iterable[Any]]) -> Self:
        """Return a TopicTree with some themes in other categories. No document moves.

        Parameters
        ----------
        categories : dict
            From a category's name to the themes that join it. A new name opens a category, and one
            that is left empty goes.

        Returns
        -------
        TopicTree
            A new estimator; this one is unchanged.

        Examples
        --------
        >>> from sklearn_hmom import TopicTree
        >>> from sklearn_hmom.datasets import make_tickets
        >>> tree = TopicTree(8).fit(make_tickets(600).data).group({"Urgent": [0, 5]})
        >>> tree.cluster_categories_[[0, 5]].tolist()
        ['Urgent', 'Urgent']
        """
        return self._edited(lambda model: (group(model, categories), None))

    def apply_codebook(self, table: Any) -> Self:
        """Return a TopicTree that matches an edited table from :func:`export_codebook`.

        Rows are matched by `id`, in any order. A changed name renames, and a changed category
        regroups. Rows with one name merge, and the name of Other sends a theme there. Descriptions
        and keywords are stored; keywords steer only a new fit with `codebook`.

        Parameters
        ----------
        table : DataFrame
            The columns `id` and `name`, and any of `category`, `description` and `keywords`.

        Returns
        -------
        TopicTree
            A new estimator. A missing or unknown id is an error, as is a name in two categories.

        Examples
        --------
        >>> from sklearn_hmom import TopicTree, export_codebook
        >>> from sklearn_hmom.datasets import make_tickets
        >>> tree = TopicTree(8).fit(make_tickets(600).data)
        >>> table = export_codebook(tree)
        >>> table.loc[:1, ["category", "name"]] = "Billing", "Refunds"
        >>> tree.n_clusters_, tree.apply_codebook(table).n_clusters_
        (9, 8)
        """
        now = self._fitted()
        return now._edited(lambda _: applied(now._coder, table))

    def merge(self, clusters: Iterable[Any], *, name: str | None = None) -> Self:
        """Return a TopicTree in which some clusters, or several lists of them, are one.

        Without `name`, it has that of the largest part among those that you named. The parts' names
        lead to it. Merging with Other sends a theme there, for good.
        """
        return self._edited(
            lambda model: merge_clusters(model, check_groups(clusters, model.taxonomy), name)
        )

    def cut(self, n_clusters: int | None = None, *, depth: int | None = None) -> Self:
        """Return a TopicTree of the top `n_clusters` groups, or of those down to a `depth`.

        Other stays, and counts toward neither. See :meth:`HierarchicalMoMClustering.cut`.
        """
        return self._edited(lambda model: cut_tree(model, n_clusters, depth))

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
        keeps the id, the reviewed documents and a name that you gave. Of Other, the most scattered
        part stays, and each of the others becomes a theme, as if it had been moved there.
        """
        coder = self._fitted()._coder
        number, parts = coder.model.taxonomy.cluster(cluster), pair(X, sample_weight=sample_weight)
        with self._working("split") as (options, report):
            options = replace(options, n_clusters=check_n_clusters(n_clusters, 2))
            return self._holding(editing.split(coder, number, parts, options, report))

    def drop(self, cluster: int | str, X: Any, *, sample_weight: ArrayLike | None = None) -> Self:
        """Return a TopicTree without a theme, whose documents go to their next best.

        X must hold some of those. See :meth:`HierarchicalMoMClustering.drop`.
        """
        coder = self._fitted()._coder
        number, parts = coder.model.taxonomy.cluster(cluster), pair(X, sample_weight=sample_weight)
        with self._working("drop") as (options, report):
            return self._holding(editing.drop(coder, number, parts, options, report))

    def move(self, X: Any, to: Any, *, sample_weight: ArrayLike | None = None) -> Self:
        """Return a TopicTree in which these texts and their copies have the theme `to`, for good.

        `to` is a number or a name, or one per row with blanks for rows that need no correction. A
        new name opens a theme, unless it looks like a slip. Documents much like the moved ones
        follow them; :meth:`refit` learns far more from the same rows.
        """
        coder = self._fitted()._coder
        if is_list(to):
            parts = pair(X, to=to, sample_weight=sample_weight)
        else:
            check_destination(to, coder.model.n_clusters)
            parts = pair(X, sample_weight=sample_weight).map(Part.with_constant, "to", to)
        with self._working("move") as (options, _):
            return self._holding(editing.move(coder, parts, options))

    # scikit-learn's interface

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        shown = self._snapshot()
        if hasattr(self.codebook, "shape"):
            shown.codebook = _Summary(f"<table of {len(self.codebook)} rows>")
        call: str = super(TopicTree, shown).__repr__(N_CHAR_MAX)
        if not hasattr(shown, "_coder"):
            return call
        coder = shown._coder
        return f"{call} with {listing(coder.model, coder.counted, coder.reader.by_passage)}"

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """Show a notebook the themes, in place of a diagram of the parameters."""
        if not hasattr(self, "_coder"):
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

    def __copy__(self) -> Self:
        return self._snapshot()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy in full. Only what is saved conceals words."""
        duplicate = self._snapshot()
        duplicate.__dict__ = deepcopy(duplicate.__dict__, memo)
        return duplicate

    def __getstate__(self) -> dict[str, Any]:
        now = self._snapshot()
        if hasattr(now, "_coder"):
            now._coder = replace(now._coder, reader=now._coder.reader.concealed())
        return super(TopicTree, now).__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if (clusterer := self.__dict__.pop("clusterer_", None)) is not None:  # saved in format 3
            reader, generated = self.__dict__.pop("_reader"), self.__dict__.pop("_generated")
            self._coder = coder_of_format_3(reader, clusterer._model, generated)
            self.labels_ = clusterer.labels_

    def _migrate(self, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"other": None}

    def _check_state(self, state: dict[str, Any]) -> None:
        for parts in {"clusterer_", "_reader", "_generated"}, {"_coder", "labels_"}:
            require(len(parts & state.keys()) in (0, len(parts)), "one of its parts is missing")

    # Steps

    def _fit(self, X: Any, y: Any, sample_weight: ArrayLike | None) -> Parts[Reading]:
        """Fit, and return the counted rows."""
        check_flag("passages", self.passages)
        check_name("Other", self.other)
        with self._replaced_by_draft() as draft, self._working("TopicTree") as (options, report):
            entries, vectorizer = (
                entries_to_fit(self.codebook, self.keywords),
                self._new_vectorizer(),
            )
            parts = pair(X, y=(y := self._themes(y)), sample_weight=sample_weight)
            reader, readings = Reader.fit(
                parts, vectorizer, self.encoder, by_passage=bool(self.passages)
            )
            options = replace(options, two_levels=True)
            draft._coder, draft.labels_ = fit_coder(
                reader, readings, entries, self.other, options, report, guided=y is not None
            )
        return readings

    @contextmanager
    def _working(self, title: str) -> Iterator[tuple[FitOptions, Report]]:
        """Check the parameters, and provide the threads and the report of progress."""
        options = fit_options(self, tree_size(self), Settings().for_texts())
        with thread_pool(self.n_jobs), progress(title, self.verbose) as report:
            yield options, report

    def _themes(self, y: Any) -> Any:
        """Return `y` if it is to be read. A Pipeline passes one that is meant for a later step."""
        if y is not None and not self.guided and is_partly_labeled(y):
            warn(
                "y has themes for some rows, but is ignored. Pass guided=True to start from them, "
                "or pass them to refit."
            )
        return y if self.guided else None

    def _new_vectorizer(self) -> Any:
        if self.vectorizer is None:
            return TextVectorizer(dtype=np.int32, n_jobs=self.n_jobs)
        if isinstance(self.vectorizer, type) or not hasattr(self.vectorizer, "transform"):
            raise ValueError(
                f"vectorizer={self.vectorizer!r:.60} is not valid. Pass an estimator that counts "
                "words, such as TextVectorizer(min_df=2). A model of embeddings is an `encoder`."
            )
        return clone(self.vectorizer)

    def _answer(
        self,
        parts: Parts[Any],
        answer: Callable[[Any], Any],
        shape: tuple[int, ...] = (),
        dtype: Any = float,
    ) -> Any:
        """Return `answer` of each part, with `shape` and `dtype` per row, as one array."""
        with thread_pool(self.n_jobs):
            return parts.map(answer).as_array(shape, dtype)

    def _indexed(self, X: Any, probabilities: Any) -> Any:
        """scikit-learn 1.6 keeps the index of a DataFrame, but not that of a Series."""
        chosen = getattr(self, "_sklearn_output_config", {})
        is_pandas = chosen.get("transform", get_config()["transform_output"]) == "pandas"
        if not is_pandas or (index := pandas_index(X)) is None:
            return probabilities
        return import_pandas("set_output").DataFrame(probabilities, index=index)

    def _edited(self, edit: Callable[[TopicModel], tuple[TopicModel, Ints | None]]) -> Self:
        """Apply an edit that needs no documents, and may give the clusters new numbers."""
        now = self._fitted()
        model, places = edit(now._coder.model)
        places = np.arange(model.n_clusters) if places is None else places
        return now._holding(editing.renumbered(Coded(now._coder, now.labels_), model, places))

    def _holding(self, coded: Coded) -> Self:
        """Return a new estimator with this one's parameters. It shares only what never changes."""
        edited = self._snapshot()
        shared = edited.encoder, edited._coder, edited.labels_
        edited.__dict__ = deepcopy(edited.__dict__, {id(part): part for part in shared})
        edited._coder, edited.labels_ = coded
        return edited


class _Summary(str):
    __repr__ = str.__str__
