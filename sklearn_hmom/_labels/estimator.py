"""The classifier: it checks its input, calls one of the methods and stores the result."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._data.frames import is_missing
from .._data.targets import (
    accuracy,
    check_labeled_rows,
    check_marker,
    equals,
    matches,
    warn_of_doubtful_classes,
    warn_of_renumbered_marker,
    warn_of_wrapper,
)
from .._utils.checks import check_option
from .._utils.estimator import Estimator
from .._utils.typing import Bools, Floats, Ints, MatrixLike
from .._utils.warning import warn
from .proportions import check_feedback, check_proportions, check_unscaled, normalize_in_place
from .topic_map import (
    UNDECIDED,
    Evidence,
    best_class,
    check_guarantee,
    gather_evidence,
    guess_from_ranks,
    improve_map,
    indicator,
    moments_map,
    relaxed_label_matrix,
    required_count,
    threshold_map,
)

# Soft θ is never exactly zero. A topic counts as seen once its expected count rounds to a document.
_MIN_COUNT = 0.5


class TopicLabelEstimator(ClassifierMixin, Estimator):
    """Classify documents by learning a label for each topic.

    The model is that a document's label is the label of one of its topics, drawn by their
    proportions. With only one label per topic to learn, a few labeled documents go a long way.
    A topic may also have no label, written ``?``: because none applies, or because the labeled
    rows say too little about it.

    Parameters
    ----------
    method : {"mle", "moments", "counts", "threshold"}, default="mle"
        How topics get their labels.

        - ``"mle"``: maximum likelihood, allowing for wrong labels. The best with few labels,
          and the only one that predicts from a distribution over each topic's labels.
        - ``"moments"``: least squares, rounded. Topics that the rows cannot tell apart are ``?``.
        - ``"counts"``: each topic's commonest label. Without `topic_feedback`, it favors large
          classes when documents mix topics.
        - ``"threshold"``: like ``"counts"``, but ``?`` until a topic has about a hundred labels
          (see :func:`required_samples`). With `topic_feedback`, it counts only the rows that
          have some, and has the guarantee that docs/method-labels.md states.
    margin : float, default=0.5
        For ``"threshold"``: the share of a topic's labels that must agree, in (0, 0.5].
    delta : float, default=0.05
        For ``"threshold"``: the accepted chance of an error, in (0, 1).
    unlabeled : str, number or None, default=None
        The value in `y` that marks a row nobody has read, such as ``-1`` or ``""``. Other
        spellings, such as ``"-1.0"``, count too; ``np.nan`` and ``""`` stand for any missing or
        blank value. These rows are left out of `fit` and `score`.
    null_label : str, number or None, default=None
        The value in `y` that marks a row that was read, and to which no label applies.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels of the rows with positive weight, with `null_label` if it is among them.
    topic_labels_ : ndarray of shape (n_topics,), dtype=object
        Each topic's label, or `null_label` for ``?``.
    label_matrix_ : ndarray of shape (n_classes, n_topics)
        The probability of each class given each topic; `predict_proba` multiplies by it. It is
        `topic_labels_` as 0 and 1, except that ``"mle"`` keeps the distributions from which its
        search for labels began. See docs/method-labels.md for the ``?`` topics.
    topic_counts_ : ndarray of shape (n_topics, n_classes)
        How often each topic caused each label: counted for rows with `topic_feedback`, and
        shared out by the proportions for the rest (which ``"threshold"`` then leaves out).
    n_features_in_ : int
        The number of topics.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        The topics' names, if `X` had string column names.

    See Also
    --------
    TopicClassifier : Learn from counts, by topics and by words.
    suggest_documents : Choose the rows to label.
    LabeledKFold : Cross-validate with unlabeled rows.

    Examples
    --------
    >>> from sklearn_hmom import TopicLabelEstimator
    >>> theta = [[0.9, 0.1, 0.0], [0.2, 0.8, 0.0], [0.8, 0.2, 0.0], [0.3, 0.0, 0.7]]
    >>> model = TopicLabelEstimator(unlabeled="").fit(theta, ["sport", "art", "", ""])
    >>> model.topic_labels_
    array(['sport', 'art', None], dtype=object)
    >>> model.predict(theta)
    array(['sport', 'art', 'sport', 'sport'], dtype=object)
    >>> model.coverage(theta)
    array([1. , 1. , 1. , 0.3])
    """

    def __init__(
        self,
        method: str = "mle",
        *,
        margin: float = 0.5,
        delta: float = 0.05,
        unlabeled: object = None,
        null_label: object = None,
    ) -> None:
        self.method = method
        self.margin = margin
        self.delta = delta
        self.unlabeled = unlabeled
        self.null_label = null_label

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        topic_feedback: MatrixLike = None,
    ) -> Self:
        """Learn each topic's label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_topics)
            Non-negative topic proportions, from any topic model. Rows are scaled to sum 1.
        y : array-like of shape (n_samples,)
            The labels, with `unlabeled` where there is none.
        sample_weight : array-like of shape (n_samples,), default=None
            How many documents each row stands for. The scale matters, as evidence is counted
            in documents.
        topic_feedback : array-like of shape (n_samples,) or (n_samples, n_topics), default=None
            The topic that caused each row's label, or -1 if unknown; or an indicator, dense or
            sparse, of several. Each topic named counts as one document of that topic alone, in
            place of the row. The topics must be fixed: pass precomputed proportions, or wrap
            the topic model in :class:`~sklearn.frozen.FrozenEstimator`.

        Returns
        -------
        self : TopicLabelEstimator
            The fitted estimator.
        """
        with self._replaced_by_draft() as draft:
            self._check_parameters()
            theta = check_unscaled(X, draft, reset=True)
            feedback = check_feedback(topic_feedback, theta.shape)
            rows, labels, weights, lacks_marker = check_labeled_rows(
                y, sample_weight, theta.shape[0], self.unlabeled, self.null_label
            )

            draft.classes_, codes = np.unique(labels, return_inverse=True)
            warn_of_doubtful_classes(draft.classes_, codes, self.null_label)
            warn_of_wrapper(len(draft.classes_), lacks_marker, self.unlabeled)
            if lacks_marker and self.unlabeled is not None:
                main_topics = np.ravel(theta.argmax(axis=1))[rows]
                warn_of_renumbered_marker(draft.classes_, codes, main_topics, self.unlabeled)
            is_null = matches(draft.classes_, self.null_label)
            draft._class_prior = np.bincount(codes, weights) / weights.sum()

            order = np.argsort(codes, kind="stable")
            theta, feedback = normalize_in_place(theta[rows[order]]), feedback[rows[order]]
            documents = Evidence(theta, codes[order], weights[order], len(draft.classes_))
            # Counts shared out by θ are biased, and would void the guarantee.
            feedback_only = self.method == "threshold" and topic_feedback is not None
            draft._learn(gather_evidence(documents, feedback, feedback_only=feedback_only), is_null)
        return self

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Give the probability of each class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_topics)
            Topic proportions.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Probabilities, in the order of `classes_`. A row of zeros gets the class frequencies.
        """
        check_is_fitted(self)
        probabilities: Floats = check_proportions(X, self, reset=False) @ self.label_matrix_.T
        probabilities[~probabilities.any(axis=1)] = self._class_prior
        probabilities /= probabilities.sum(axis=1, keepdims=True)  # rounding can pass 1
        return probabilities

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """Give the likeliest class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_topics)
            Topic proportions.

        Returns
        -------
        ndarray of shape (n_samples,)
            One of `classes_` for each row.
        """
        codes = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[codes])

    def coverage(self, X: MatrixLike) -> Floats:
        """Give the share of each row that lies in topics with a label.

        Where it is low, no label applies or the prediction is a guess. A high value is no sign
        of a right answer: it is 1 for every document once all topics have a label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_topics)
            Topic proportions.

        Returns
        -------
        ndarray of shape (n_samples,)
            Values from 0 to 1; 0 for a row of zeros.
        """
        check_is_fitted(self)
        theta = check_proportions(X, self, reset=False)
        return np.asarray(np.minimum(theta @ self._is_covered.astype(np.float64), 1))

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the accuracy on the labeled rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_topics)
            Topic proportions.
        y : array-like of shape (n_samples,)
            The true labels, with `unlabeled` where there is none.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        float
            The weighted share of labeled rows that `predict` gets right.
        """
        predicted = self.predict(X)
        rows, labels, weights, _ = check_labeled_rows(
            y, sample_weight, len(predicted), self.unlabeled, self.null_label
        )
        return accuracy(labels, predicted[rows], weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        # Scaling rows to sum 1 leaves too little of the checks' two-feature blobs.
        tags.classifier_tags.poor_score = True
        return tags

    def _check_parameters(self) -> None:
        check_option("method", self.method, ("mle", "moments", "counts", "threshold"))
        check_guarantee(self.margin, self.delta)
        check_marker("unlabeled", self.unlabeled)
        check_marker("null_label", self.null_label)
        markers = np.array([self.unlabeled], dtype=object)
        both_missing = is_missing(self.unlabeled) and is_missing(self.null_label)
        if self.null_label is not None and (both_missing or equals(markers, self.null_label).any()):
            raise ValueError(
                f"null_label={self.null_label!r} cannot be told from unlabeled={self.unlabeled!r}. "
                "Use one value for rows that no label fits, and another for rows nobody has read."
            )

    def _learn(self, evidence: Evidence, is_null: Bools) -> None:
        """Store the method's estimate, with `?` for the topics that it could not decide."""
        topic_map, label_matrix = self._estimate(evidence, is_null)
        is_decided = (topic_map != UNDECIDED) & (evidence.counts.sum(axis=0) >= _MIN_COUNT)
        if is_null.any():
            label_matrix[:, ~is_decided] = is_null[:, None] / is_null.sum()
        elif self.method != "mle":
            label_matrix[:, ~is_decided] = self._class_prior[:, None]
        if not is_decided.any():
            warn(self._explain_no_labels())

        self._is_covered = is_decided & ~is_null[topic_map]
        self.topic_labels_ = self.classes_.astype(object)[topic_map]
        self.topic_labels_[~self._is_covered] = self.null_label
        self.label_matrix_ = label_matrix
        self.topic_counts_ = evidence.counts.T.copy()

    def _estimate(self, evidence: Evidence, is_null: Bools) -> tuple[Ints, Floats]:
        """Return the map l and the matrix L, before topics with too little evidence are masked."""
        if self.method == "mle":
            guess = guess_from_ranks(evidence, self._class_prior)
            label_matrix = relaxed_label_matrix(evidence, guess)
            return improve_map(evidence, best_class(label_matrix)), label_matrix
        if self.method == "moments":
            topic_map = moments_map(evidence)
        elif self.method == "threshold":
            n0 = required_count(int((~is_null).sum()), evidence.n_topics, self.margin, self.delta)
            topic_map = threshold_map(evidence.counts, n0, self.margin)
        else:
            topic_map = best_class(evidence.counts)
        return topic_map, indicator(topic_map, evidence.n_classes)

    def _explain_no_labels(self) -> str:
        remedies = {
            "threshold": "Pass topic_feedback for as many rows as required_samples says, "
            "lower margin, or pass method='mle'.",
            "moments": "Label at least as many distinct rows as topics, or pass method='mle'.",
        }
        remedy = remedies.get(self.method, "Label more rows; sample_weight counts documents.")
        return (
            f"method={self.method!r} left every topic without a label for lack of evidence, "
            f"so the predictions are guesses. {remedy}"
        )
