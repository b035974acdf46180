"""The classifier that goes from counts to classes."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from scipy.special import logit
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data.frames import computed
from .._data.sample import row_keys
from .._data.targets import (
    NOT_KNOWN,
    accuracy,
    check_labeled_rows,
    encode_classes,
    is_indicator,
    is_text,
    label_names,
    position_of,
    warn_of_doubtful_classes,
    warn_of_renumbered_marker,
    warn_of_wrapper,
)
from .._data.validation import check_matrix, check_sample_weight, read_rows
from .._numeric.sparse import sum_by_label, total_by_label
from .._utils.checks import check_integer
from .._utils.estimator import Estimator
from .._utils.saving import require
from .._utils.typing import Floats, Ints, Keys, MatrixLike, Seed, Sparse
from .._utils.warning import warn
from .decider import Decider, learn
from .features import NO_LABEL, Describer, Documents, distinct_documents, fit_topics, row_blocks
from .linear import Examples
from .multilabel import Tagger, learn_labels
from .scope import measure_familiarity


class _Data(NamedTuple):
    """Checked input. A document's label is a position in `_answers`, or a row of `label_sets`."""

    counts: Sparse
    weights: Floats
    documents: Documents
    label_sets: Ints | None  # the distinct rows of an indicator


class TopicClassifier(
    ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, Estimator
):
    """Classify documents from any number of labels, by their topics and their words.

    It learns topics from all the rows, labeled or not. While labels are few they mostly tell
    which class each topic stands for, and as they grow, words take over. There is nothing to
    tune. Probabilities are calibrated, and allow for classes that are rarer in the corpus than
    among the labels. With a 2-D `y`, a document may have any number of labels.

    Parameters
    ----------
    unlabeled : str, number or None, default=None
        The value in `y` that marks a row without a label, such as ``-1``. Other spellings, such
        as ``"-1.0"``, count too; ``np.nan`` and ``""`` stand for any missing or blank value.
    unknown : str, number or None, default=None
        The label to predict for documents of no known class: themes of the corpus that have no
        label, and later documents unlike the corpus. It needs no examples, and uses any that `y`
        has. None always predicts one of the classes in `y`.
    random_state : int, RandomState instance or None, default=0
        Seeds the topics.
    n_jobs : int, default=None
        The number of threads that fit the topics; -1 means one per processor.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels of the rows with positive weight, sorted, with `unknown` among them if
        `unlabeled` is set. For a 2-D `y`, its column names or numbers.
    class_shares_ : ndarray of shape (n_classes,)
        The estimated share of each class in the training rows, labeled or not.
    threshold_ : float
        Only for a 2-D `y`: the probability above which a label is predicted. It is chosen for the
        best expected micro F1, and is at most 0.5.
    clusterer_ : HierarchicalMoMClustering
        The tree that :meth:`transform` and the views use. Predictions draw on others too.
    topic_labels_ : ndarray of shape (n_topics,), dtype=object
        The likeliest class in each leaf of that tree. It is None for a leaf that has no labeled
        row and no class with a majority, or for a 2-D `y` no label above `threshold_`.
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
    >>> pipe.set_params(topicclassifier__unknown="other").fit(texts, y).predict(["taxes"]).tolist()
    ['other']
    """

    _describer: Describer
    _decider: Decider | Tagger
    _labeled_keys: Keys | None = None  # of the rows that taught it; saved from format 4 on
    _classes_with_unknown: NDArray[Any] | None = None  # only if `classes_` leaves it out

    def __init__(
        self,
        unlabeled: object = None,
        *,
        unknown: object = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.unlabeled = unlabeled
        self.unknown = unknown
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn topics from all the rows, and classes from the labeled ones.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Word counts, or other weights >= 0. A Dask array is brought into memory.
        y : {array-like, sparse matrix} of shape (n_documents,) or (n_documents, n_labels)
            The labels, with `unlabeled` where there is none. Or an indicator of 0 and 1, with
            `unlabeled` in the rows or cells that are not known.
        sample_weight : array-like of shape (n_documents,), default=None
            A weight of 2 counts a document twice; 0 leaves it out.

        Returns
        -------
        self
            The fitted classifier. If the fit fails or is interrupted, it is left as it was.
        """
        if not isinstance(self.random_state, np.random.RandomState):
            check_integer("random_state", self.random_state, 0, also=(None,))
        with self._replaced_by_draft() as draft:
            data = draft._read(X, y, sample_weight, reset=True)
            draft.clusterer_, draft._describer = fit_topics(
                data.counts,
                data.weights,
                data.documents,
                len(draft._answers),
                has_unknown=self.unknown is not None,
                seed=self.random_state,
                n_jobs=self.n_jobs,
            )
            if hasattr(draft, "feature_names_in_"):
                draft.clusterer_.feature_names_in_ = draft.feature_names_in_
            draft._learn(data)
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
        y : {array-like, sparse matrix} of shape (n_documents,) or (n_documents, n_labels)
            All the labels so far, as in :meth:`fit`.
        sample_weight : array-like of shape (n_documents,), default=None
            As in :meth:`fit`.

        Returns
        -------
        self
            This classifier. If the call fails or is interrupted, it is left as it was.
        """
        check_is_fitted(self)
        with self._replaced_by_draft() as draft:
            draft._learn(draft._read(X, y, sample_weight, reset=False))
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
            Probabilities, in the order of `classes_`. Unless `unknown` is among those, a stranger's
            are flattened, and a row with no known word gets values halfway between `class_shares_`
            and equal ones. With several labels, each has its own probability, and such a row gets
            `class_shares_`.
        """
        check_is_fitted(self)
        return self._probabilities(X, self._decider_of_classes)

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        """Give the likeliest class, or the labels that apply.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents,) or (n_documents, n_labels)
            One of `classes_`, or `unknown`, for each row. With several labels, 1 for those above
            `threshold_`; if every labeled row had a label, the likeliest is always among them.
        """
        check_is_fitted(self)
        chances = self._probabilities(X, self._decider)
        if isinstance(self._decider, Tagger):
            return self._decider.indicator(chances)
        return np.asarray(self._answers[chances.argmax(axis=1)])

    @available_if(lambda self: self._is_multilabel)  # type: ignore[untyped-decorator]
    def decision_function(self, X: MatrixLike) -> Floats:
        """Give each label's log odds, minus those of `threshold_`. Only after a fit to a 2-D `y`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents, n_labels)
            Positive for the labels above the threshold.
        """
        return np.asarray(logit(self.predict_proba(X)) - logit(self.threshold_))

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
        y : {array-like, sparse matrix} of shape (n_documents,) or (n_documents, n_labels)
            The true labels, as in :meth:`fit`.
        sample_weight : array-like of shape (n_documents,), default=None
            The weight of each row.

        Returns
        -------
        float
            The weighted share of labeled rows that `predict` gets right, in every known cell if
            there are several labels. With `unknown`, that is the right answer for any other class.
        """
        predicted = self.predict(X)
        if self._is_multilabel:
            predicted = predicted[:, self._columns_of(y)]
        rows, labels, weights, _ = check_labeled_rows(
            y, sample_weight, len(predicted), self.unlabeled, several=self._is_multilabel
        )
        if isinstance(self._decider, Tagger):
            is_right = ((labels == predicted[rows]) | (labels == NOT_KNOWN)).all(axis=1)
            return float(np.average(is_right, weights=weights))
        if (unknown := self._decider.unknown) is not None and is_text(labels) == is_text(predicted):
            is_known = np.fromiter(map(set(self._answers).__contains__, labels), dtype=bool)
            labels = np.where(is_known, labels, self._answers[[unknown]])
        return accuracy(labels, predicted[rows], weights)

    @property
    def class_shares_(self) -> Floats:
        """The estimated share of each class in the training rows."""
        check_is_fitted(self)
        return self._decider_of_classes.shares

    @property
    def threshold_(self) -> float:
        """The probability above which a label is predicted, after a fit to a 2-D `y`."""
        check_is_fitted(self)
        if not isinstance(self._decider, Tagger):
            raise AttributeError("threshold_ exists only after a fit to a 2-D y of several labels.")
        return self._decider.threshold

    @property
    def _is_multilabel(self) -> bool:
        return isinstance(getattr(self, "_decider", None), Tagger)

    @property
    def _answers(self) -> NDArray[Any]:
        """What `predict` can say, in the order of the decider's columns."""
        return self.classes_ if self._classes_with_unknown is None else self._classes_with_unknown

    @property
    def _decider_of_classes(self) -> Decider | Tagger:
        """The decider whose columns are `classes_`."""
        if self._classes_with_unknown is None or isinstance(self._decider, Tagger):
            return self._decider
        return self._decider.without_unknown()

    def _with_every_answer(self) -> Self:
        """Return a snapshot in which `unknown` is a class like the others, as the views show it."""
        snapshot = self._snapshot()
        snapshot.classes_, snapshot._classes_with_unknown = snapshot._answers, None
        return snapshot

    def _probabilities(self, X: MatrixLike, decider: Decider | Tagger) -> Floats:
        X = self._check_input(X, reset=False)
        chances = np.empty((X.shape[0], len(decider.shares)))
        for rows in row_blocks(len(chances)):
            features = self._describer.describe_block(self._describer.read(X, rows))
            chances[rows] = decider.probabilities(features)
        return chances

    def _word_evidence(self, X: MatrixLike) -> tuple[Ints, Ints, Sparse]:
        """Return each row's best and second-best class, and how much each word favors the first.

        Classes are positions in `_answers`. The second is -1 if there is no other class, and with
        several labels, where it stands for the absence of the first. The evidence has X's shape.
        """
        check_is_fitted(self)
        X, parts = self._check_input(X, reset=False), []
        for rows in row_blocks(X.shape[0]):
            block = self._describer.read(X, rows)
            contrast = self._decider.contrast(self._describer.describe_block(block))
            evidence = self._describer.evidence(block, contrast)
            parts.append((contrast.favored, contrast.rivals, evidence))
        favored, rivals, blocks = zip(*parts, strict=True)
        return np.concatenate(favored), np.concatenate(rivals), sp.vstack(blocks, format="csr")

    @property
    def _n_features_out(self) -> int:
        return self._describer.trees[0].n_clusters

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        # Scaling rows to length 1 leaves too little of the checks' two-feature blobs.
        tags.classifier_tags.poor_score = True
        tags.classifier_tags.multi_label = self.unknown is None
        if self._is_multilabel and len(self.classes_) == 2:
            # Scorers take any classifier with two `classes_` for binary, and score one column of
            # its probabilities. From a detector, which each label is, they take all the columns.
            tags.estimator_type = "outlier_detector"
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
            shape = len(state["_decider"].coefficients), len(state["_decider"].shares)
            n_classes = len(state["classes_"]) + (state.get("_classes_with_unknown") is not None)
            expected = state["_describer"].n_features, n_classes
            require(shape == expected, "its parts differ in shape")

    def _check_input(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        X = computed(X)
        checked = check_matrix(X)
        named = X if hasattr(X, "columns") else checked
        validate_data(self, named, reset=reset, skip_check_array=True)
        return checked

    def _columns_of(self, y: Any) -> Ints:
        """Return the position in `classes_` of each column of an indicator."""
        names, classes = label_names(y), self.classes_.tolist()
        if is_indicator(y) and np.shape(y)[1] == len(classes):
            if names is None or not is_text(self.classes_) or names.tolist() == classes:
                return np.arange(len(classes))
            if set(names) == set(classes):
                return np.array([classes.index(name) for name in names])
        raise ValueError(
            f"This classifier has {len(classes)} labels: {_first_few(classes)}. Pass a 2-D y with "
            "a column for each, as in fit."
        )

    def _read(
        self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None, *, reset: bool
    ) -> _Data:
        """Check the data, and set `classes_`."""
        X = self._check_input(X, reset=reset)
        counts, several = read_rows(X, slice(0, X.shape[0])), is_indicator(y)
        known = check_labeled_rows(y, sample_weight, X.shape[0], self.unlabeled, several=several)
        labels, label_sets = np.full(X.shape[0], NO_LABEL), None
        self._classes_with_unknown = None
        if several:
            if self.unknown is not None:
                raise ValueError(
                    f"unknown={self.unknown!r} needs one label per row, but y is 2-D. Pass "
                    "unknown=None: a document that no label fits has low probabilities for all."
                )
            names = label_names(y)
            self.classes_ = np.arange(known.labels.shape[1]) if names is None else names
            label_sets, codes = np.unique(known.labels, axis=0, return_inverse=True)
            labels[known.rows] = codes.ravel()
            _warn_of_constant_labels(self.classes_, label_sets)
        else:
            self.classes_, labels[known.rows] = encode_classes(
                known.labels, self.unknown, self.unlabeled
            )
            warn_of_doubtful_classes(self.classes_, labels[known.rows], self.unknown)
            warn_of_wrapper(len(self.classes_), known.lacks_marker, self.unlabeled)
            # scikit-learn's scorers and calibrators expect the classes of y, and no more.
            if self.unlabeled is None and len(in_y := np.unique(known.labels)) < len(self.classes_):
                self._classes_with_unknown, self.classes_ = self.classes_, in_y
        weights = check_sample_weight(sample_weight, X.shape[0])
        if not np.diff(counts.indptr)[weights > 0].any():
            raise ValueError(
                "X holds no words: every row is all zeros or has weight 0. Check the vectorizer's "
                "stop_words, min_df and max_df."
            )
        return _Data(counts, weights, distinct_documents(counts, labels, weights), label_sets)

    def _learn(self, data: _Data) -> None:
        """Set the decider and `topic_labels_`."""
        labeled, sample, describer = (
            data.documents.labeled(),
            data.documents.sample(),
            self._describer,
        )
        examples, corpus = (
            Examples(describer.describe(data.counts[rows]), labels, weights, describer.n_words)
            for rows, labels, weights in (labeled, sample)
        )
        topics = describer.main_topics(corpus.features)
        labeled_topics = describer.main_topics(examples.features)
        self._labeled_keys = np.unique(row_keys(data.counts[labeled.rows]))
        has_unlabeled = len(labeled.rows) < len(data.documents.rows)
        teaches = (
            describer.shares_a_word(examples.features) if has_unlabeled else examples.lengths > 0
        )

        if data.label_sets is not None:
            _warn_of_wordless_rows(labeled.rows[~teaches])
            self._decider, beliefs = learn_labels(examples, corpus, data.label_sets)
            least_share = np.full(self._n_features_out, self._decider.threshold)
        else:
            _warn_of_wordless_rows(labeled.rows[~teaches], self._answers[labeled.labels[~teaches]])
            if not has_unlabeled and self.unlabeled is not None:
                warn_of_renumbered_marker(
                    self._answers, labeled.labels, labeled_topics, self.unlabeled
                )
            is_unknown = np.arange(len(self._answers)) == position_of(self.unknown, self._answers)
            word_weights = describer.trees[0].word_weights
            familiarity = measure_familiarity(examples, corpus, topics, word_weights)
            self._decider, beliefs = learn(examples, corpus, familiarity, is_unknown)
            least_share = np.full(self._n_features_out, 0.5)
            least_share[labeled_topics[teaches]] = 0

        votes = sum_by_label(beliefs, topics, sample.weights, self._n_features_out)
        sizes = total_by_label(topics, sample.weights, self._n_features_out)
        self.topic_labels_ = self._answers.astype(object)[votes.argmax(axis=1)]
        self.topic_labels_[votes.max(axis=1) <= least_share * sizes] = None


def _warn_of_constant_labels(labels: NDArray[Any], label_sets: Ints) -> None:
    is_never = ~(label_sets == 1).any(axis=0)
    is_always = ~(label_sets == 0).any(axis=0) & ~is_never
    for found, value, kind, effect in (
        (is_never, 1, "positive", "never"),
        (is_always, 0, "negative", "always"),
    ):
        if found.any():
            warn(
                f"Label {_first_few(labels[found].tolist())} has no {kind} example, and will "
                f"{effect} be predicted. Label some rows with {value} in its column of y.",
            )


def _warn_of_wordless_rows(rows: Ints, labels: NDArray[Any] | None = None) -> None:
    if len(rows):
        of_class = "" if labels is None else f" of class {_first_few(np.unique(labels).tolist())}"
        warn(
            f"Labeled rows{of_class} have no word that another document uses, so they teach "
            f"little: row {_first_few(np.sort(rows).tolist())}. If they are keywords, check their "
            "spelling, and that the vectorizer keeps them.",
        )


def _first_few(values: list[Any], most: int = 10) -> str:
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(map(repr, values[:most])) + more
