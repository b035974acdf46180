"""The classifier that goes from counts to classes."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data.validation import check_matrix, check_sample_weight, read_rows
from .._numeric.sparse import sum_by_label
from .._utils.checks import check_integer
from .._utils.estimator import Estimator
from .._utils.saving import require
from .._utils.typing import Bools, Floats, MatrixLike, Seed, Sparse
from .decider import Decider, Examples, learn
from .features import NO_LABEL, Describer, Documents, distinct_documents, fit_topics, row_blocks
from .targets import (
    accuracy,
    check_labeled_rows,
    computed,
    warn_of_doubtful_classes,
    warn_of_renumbered_marker,
    warn_of_wrapper,
)


class TopicClassifier(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, Estimator
):
    """Classify documents from any number of labels, by their topics and their words.

    It learns topics from all the rows, labeled or not. While labels are few they mostly tell
    which class each topic stands for, and as they grow, words take over. There is nothing to
    tune. Probabilities are calibrated, and allow for classes that are rarer in the corpus than
    among the labels.

    Parameters
    ----------
    unlabeled : str, number or None, default=None
        The value in `y` that marks a row without a label, such as ``-1``. Other spellings, such
        as ``"-1.0"``, count too; ``np.nan`` and ``""`` stand for any missing or blank value.
    random_state : int, RandomState instance or None, default=0
        Seeds the topics.
    n_jobs : int, default=None
        The number of threads that fit the topics; -1 means one per processor.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels of the rows with positive weight.
    class_shares_ : ndarray of shape (n_classes,)
        The estimated share of each class in the training rows, labeled or not.
    clusterer_ : HierarchicalMoMClustering
        The tree that :meth:`transform` and the views use. Predictions draw on others too.
    topic_labels_ : ndarray of shape (n_topics,), dtype=object
        The likeliest class in each leaf of that tree. It is None for a leaf that has no labeled
        row and no class with a majority.
    n_features_in_ : int
        The number of columns seen in :meth:`fit`.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, if X had string column names.

    See Also
    --------
    with_keywords : Start from a few words per class.
    suggest_documents : Choose the rows to label.
    LabeledKFold : Cross-validate with unlabeled rows.
    TopicLabelEstimator : Label the topics of another model.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import TextVectorizer, TopicClassifier
    >>> texts = ["late goal", "goal wins cup", "cup final", "moon probe", "probe in orbit", "orbit"]
    >>> y = ["sport", "", "", "space", "", ""]
    >>> pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled="")).fit(texts, y)
    >>> pipe.predict(["the cup", "a low orbit"]).tolist()
    ['sport', 'space']
    """

    _describer: Describer
    _decider: Decider

    def __init__(
        self, unlabeled: object = None, *, random_state: Seed = 0, n_jobs: int | None = None
    ) -> None:
        self.unlabeled = unlabeled
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn topics from all the rows, and classes from the labeled ones.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Word counts, or other weights >= 0. A Dask array is brought into memory.
        y : array-like of shape (n_documents,)
            The labels, with `unlabeled` where there is none.
        sample_weight : array-like of shape (n_documents,), default=None
            A weight of 2 counts a document twice; 0 leaves it out.

        Returns
        -------
        self
            The fitted classifier. If the fit fails or is interrupted, it is left as it was.
        """
        if not isinstance(self.random_state, np.random.RandomState):
            check_integer("random_state", self.random_state, 0, also=(None,))
        with self._all_or_nothing():
            counts, weights, documents = self._read(X, y, sample_weight, reset=True)
            self.clusterer_, self._describer = fit_topics(
                counts, weights, documents, self.random_state, self.n_jobs
            )
            if hasattr(self, "feature_names_in_"):
                self.clusterer_.feature_names_in_ = self.feature_names_in_
            self._learn(counts, documents)
        return self

    def refit_labels(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn new labels on the same topics, which is much faster than :meth:`fit`.

        The earlier labels are forgotten. Classes may come and go, but the topics were chosen for
        their first number: call :meth:`fit` again once that has doubled.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Documents, labeled or not, counted as in :meth:`fit`.
        y : array-like of shape (n_documents,)
            All the labels so far, with `unlabeled` where there is none.
        sample_weight : array-like of shape (n_documents,), default=None
            As in :meth:`fit`.

        Returns
        -------
        self
            This classifier. If the call fails or is interrupted, it is left as it was.
        """
        check_is_fitted(self)
        with self._all_or_nothing():
            counts, _, documents = self._read(X, y, sample_weight, reset=False)
            self._learn(counts, documents)
        return self

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents, n_classes)
            Probabilities, in the order of `classes_`. A row with no known word gets values
            halfway between `class_shares_` and equal ones.
        """
        check_is_fitted(self)
        X = self._check_input(X, reset=False)
        chances = np.empty((X.shape[0], len(self.classes_)))
        for rows in row_blocks(len(chances)):
            chances[rows] = self._decider.probabilities(self._describer.describe_block(X, rows))
        return chances

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """Give the likeliest class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents,)
            One of `classes_` for each row.
        """
        codes = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[codes])

    def transform(self, X: MatrixLike) -> Any:
        """Give each document's topic proportions, as :func:`suggest_documents` takes them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents, n_topics)
            Rows that sum to 1, with a column for each leaf of `clusterer_`.
        """
        check_is_fitted(self)
        X, tree = self._check_input(X, reset=False), self._describer.trees[0]
        theta = np.empty((X.shape[0], tree.n_clusters))
        for rows in row_blocks(len(theta)):
            theta[rows] = tree.assigner.probabilities(self._describer.read(X, rows))
        return theta

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the accuracy on the labeled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.
        y : array-like of shape (n_documents,)
            The true labels, with `unlabeled` where there is none.
        sample_weight : array-like of shape (n_documents,), default=None
            The weight of each row.

        Returns
        -------
        float
            The weighted share of labeled rows that `predict` gets right.
        """
        predicted = self.predict(X)
        known = check_labeled_rows(y, sample_weight, len(predicted), self.unlabeled)
        return accuracy(known.labels, predicted[known.rows], known.weights)

    @property
    def class_shares_(self) -> Floats:
        """The estimated share of each class in the training rows."""
        check_is_fitted(self)
        return self._decider.shares

    @property
    def _n_features_out(self) -> int:
        return self._describer.trees[0].n_clusters

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        # Scaling rows to length 1 leaves too little of the checks' two-feature blobs.
        tags.classifier_tags.poor_score = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Save the first tree once, in `clusterer_`, unless the user has since changed that."""
        state = super().__getstate__()
        if "_describer" in state and self._describer.trees[0] is self.clusterer_._model:
            state["_describer"]["trees"] = None, *state["_describer"]["trees"][1:]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        match state:
            case {"_describer": {"trees": (None, *others)}, "clusterer_": clusterer}:
                trees = clusterer._model, *others
                state = state | {"_describer": state["_describer"] | {"trees": trees}}
        super().__setstate__(state)

    def _check_state(self, state: dict[str, Any]) -> None:
        if state.keys() & {"_describer", "_decider", "classes_"}:
            shape = state["_describer"].n_features, len(state["classes_"])
            require(state["_decider"].coefficients.shape == shape, "its parts differ in shape")

    def _check_input(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        X = computed(X)
        checked = check_matrix(X)
        named = X if hasattr(X, "columns") else checked
        validate_data(self, named, reset=reset, skip_check_array=True)
        return checked

    def _read(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None, *, reset: bool
    ) -> tuple[Sparse, Floats, Documents]:
        """Check the data, set `classes_`, and return the counts, weights and distinct rows."""
        X = self._check_input(X, reset=reset)
        counts = read_rows(X, slice(0, X.shape[0]))
        known = check_labeled_rows(y, sample_weight, X.shape[0], self.unlabeled)
        labels = np.full(X.shape[0], NO_LABEL)
        self.classes_, labels[known.rows] = np.unique(known.labels, return_inverse=True)
        warn_of_doubtful_classes(self.classes_, labels[known.rows])
        warn_of_wrapper(len(self.classes_), known.lacks_marker, self.unlabeled)
        weights = check_sample_weight(sample_weight, X.shape[0])
        if not np.diff(counts.indptr)[weights > 0].any():
            raise ValueError(
                "X holds no words: every row is all zeros or has weight 0. Check the vectorizer's "
                "stop_words, min_df and max_df."
            )
        return counts, weights, distinct_documents(counts, labels, weights)

    def _learn(self, counts: Sparse, documents: Documents) -> None:
        labeled, sample, describer = documents.labeled(), documents.sample(), self._describer
        lengths = np.diff(counts.indptr)
        examples, corpus = (
            Examples(describer.describe(counts[rows]), labels, weights, lengths[rows])
            for rows, labels, weights in (labeled, sample)
        )
        labeled_topics = describer.main_topics(examples.features)
        if len(labeled.rows) < len(documents.rows):
            is_known = describer.shares_a_word(examples.features)
        else:
            is_known = np.diff(examples.features.indptr) > 0
            if self.unlabeled is not None:
                warn_of_renumbered_marker(
                    self.classes_, labeled.labels, labeled_topics, self.unlabeled
                )
        _warn_of_wordless_rows(self.classes_, labeled, is_known)

        topics = describer.main_topics(corpus.features)
        self._decider, beliefs = learn(examples, corpus, topics, describer.n_words)
        votes = sum_by_label(beliefs, topics, sample.weights, self._n_features_out)
        is_decided = votes.max(axis=1) > votes.sum(axis=1) / 2
        is_decided[labeled_topics[is_known]] = True
        self.topic_labels_ = self.classes_.astype(object)[votes.argmax(axis=1)]
        self.topic_labels_[~is_decided | ~votes.any(axis=1)] = None


def _warn_of_wordless_rows(classes: NDArray[Any], labeled: Documents, is_known: Bools) -> None:
    if not is_known.all():
        names = classes[np.unique(labeled.labels[~is_known])].tolist()
        rows = np.sort(labeled.rows[~is_known]).tolist()
        warnings.warn(
            f"Labeled rows of class {_first_few(names)} have no word that another document uses, "
            f"so they teach little: row {_first_few(rows)}. If they are keywords, check their "
            "spelling, and that the vectorizer keeps them.",
            stacklevel=4,
        )


def _first_few(values: list[Any], most: int = 10) -> str:
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(map(repr, values[:most])) + more
