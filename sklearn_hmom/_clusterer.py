"""What the flat model and the tree share: reading input, and answering from a fitted model."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._data.block import Block
from ._data.corpus import Corpus, LocalCorpus, answer_rows
from ._data.memory import check_memory
from ._data.threads import thread_pool
from ._data.validation import (
    check_matrix,
    check_sample_weight,
    is_dask_array,
    warn_if_mostly_blank,
)
from ._data.vocabulary import Vocabulary
from ._fit.guidance import Guidance
from ._fit.options import Fit, FitOptions, Settings, Training, prepare
from ._fit.parameters import fit_options, warn_of_doubtful_fit
from ._model.migrate import clusterer_to_format_2
from ._model.topic_model import TopicModel
from ._utils.checks import check_word_weights
from ._utils.estimator import Estimator
from ._utils.progress import Report, progress, stay_silent
from ._utils.saving import require
from ._utils.typing import Floats, Ints, MatrixLike, Seed
from ._utils.warning import warn

MAX_DENSE_COMPONENTS = 2**30  # values in `components_`: 8 GiB
MAX_LISTED_VALUES = 2**20  # in `components_`, for a notebook to show it


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Base of the two clusterers.

    It does without ClusterMixin, whose common check fits on negative values.
    """

    weighting: str
    refine: bool
    alpha0: float
    word_weights: str | ArrayLike | None
    random_state: Seed
    n_jobs: int | None
    verbose: bool

    labels_: Ints
    n_features_in_: int
    feature_names_in_: np.ndarray
    _model: TopicModel
    _settings = Settings()

    @abstractmethod
    def _check_size(self) -> dict[str, Any]:
        """Check the subclass's own parameters, and return them as fields of `FitOptions`."""

    @abstractmethod
    def _width(self, options: FitOptions) -> int:
        """Return the most scores per document that a fit holds at once."""

    @abstractmethod
    def _fit(self, training: Training) -> Fit:
        """Run the subclass's recipe."""

    def fit(self, X: MatrixLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the topics and label the documents.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Word counts, or other weights >= 0 such as tf-idf.
        y : array-like of shape (n_documents,), default=None
            Ignored, but for a tree with ``guided=True``: then a theme for some rows, and a blank,
            a missing value or -1 for the others.
        sample_weight : array-like of shape (n_documents,), default=None
            A weight of 2 counts a document twice; 0 leaves it out.

        Returns
        -------
        self
            The fitted estimator. If the fit fails or is interrupted, it is left as it was.
        """
        options = self._options()
        with (
            self._replaced_by_draft() as draft,
            progress(type(self).__name__, self.verbose) as report,
        ):
            X = draft._check_input(X, reset=True)
            options = replace(options, word_weights=draft._column_weights(draft.n_features_in_))
            guidance = self._guidance(X, y, sample_weight, options)
            with self._open(X, sample_weight, self._width(options), report) as corpus:
                training = prepare(corpus, options, guidance)
                draft._take_over(self._fit(training), sample_weight)
            _warn_of_lost_themes(guidance, draft._model)
            warn_of_doubtful_fit(training, draft._model)
        return self

    def _take_over(self, fit: Fit, sample_weight: ArrayLike | None) -> None:
        is_weighted = sample_weight is not None and not np.all(np.equal(sample_weight, 1))
        self._model = replace(fit.model, is_weighted=fit.model.is_weighted or is_weighted)
        self.labels_ = fit.labels

    def _guidance(
        self, X: MatrixLike, y: Any, weights: Any, options: FitOptions
    ) -> Guidance | None:
        """Return the examples that steer a fit, if there are any."""
        return None

    def fit_predict(
        self, X: MatrixLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Ints:
        """Fit, and return each document's cluster.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Word counts, or other weights >= 0.
        y : array-like of shape (n_documents,), default=None
            As in :meth:`fit`.
        sample_weight : array-like of shape (n_documents,), default=None
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents,)
            The attribute `labels_`.
        """
        return self.fit(X, y, sample_weight=sample_weight).labels_

    def predict(self, X: MatrixLike) -> Any:
        """Return each document's cluster.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`. Words that training never used are ignored.

        Returns
        -------
        ndarray of shape (n_documents,)
            Cluster numbers; a lazy Dask array if X is one.
        """
        now = self._fitted()
        return now._per_row(X, now._model.assigner.labels, dtype=np.intp)

    def transform(self, X: MatrixLike) -> Any:
        """Return each document's probability of every cluster.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents, n_clusters)
            Rows that sum to 1, in the order of `components_`; a lazy Dask array if X is one.
        """
        now = self._fitted()
        return now._per_row(X, now._model.assigner.probabilities, (now._n_features_out,))

    def score_samples(self, X: MatrixLike) -> Any:
        """Return the log-likelihood that each document gains over a model with one topic.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`. Words that training never used gain nothing.

        Returns
        -------
        ndarray of shape (n_documents,)
            Gains in nats; a lazy Dask array if X is one.
        """
        now = self._fitted()
        return now._per_row(X, now._model.scores)

    def outlier_scores(self, X: MatrixLike) -> Any:
        """Return how poorly each document fits the cluster that is nearest to it.

        Unlike :meth:`score_samples`, this serves to rank documents of different lengths, and the
        training documents as well as new ones.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_documents,)
            From 0 to 1, where 1 is a document that shares no word with any cluster; a lazy Dask
            array if X is one. Choose a threshold as a quantile over ordinary documents.
        """
        now = self._fitted()
        return now._per_row(X, now._model.outliers.scores, known_words_only=False)

    def score(self, X: MatrixLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean of :meth:`score_samples`.

        On held-out documents that follow the model, it peaks at the true number of topics. On real
        text it goes on rising well beyond a useful number, so leave that choice to
        ``n_clusters="auto"``. Between different vocabularies it is only a rough guide, since each
        scores other words.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_documents, n_features)
            Documents, counted as in :meth:`fit`.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_documents,), default=None
            Weights in the mean.

        Returns
        -------
        float
            Nats per document; higher is better.
        """
        gains = np.asarray(self.score_samples(X))
        return float(np.average(gains, weights=check_sample_weight(sample_weight, len(gains))))

    @property
    def components_(self) -> Floats:
        """Each cluster's word distribution, built from sparse counts on every read."""
        check_is_fitted(self)
        shape = self._n_features_out, self._model.vocabulary.n_features
        if shape[0] * shape[1] > MAX_DENSE_COMPONENTS:
            raise ValueError(
                f"components_ would hold {shape[0]} x {shape[1]} values, above the limit of "
                f"{MAX_DENSE_COMPONENTS}. Use top_words, which stays sparse, or fewer clusters."
            )
        remedy = "Use top_words, which stays sparse."
        check_memory("components_", 8 * shape[0] * shape[1], remedy)
        # Columns that training never used get a positive share too small to show in the sum.
        components = np.full(shape, 1e-17 / shape[1])
        components[:, self._model.vocabulary.words] = self._model.topics.distributions()
        return components

    @property
    def weights_(self) -> Floats:
        """Each cluster's mixing weight."""
        check_is_fitted(self)
        return self._model.topics.weights

    @property
    def word_weights_(self) -> Floats:
        """How much each column counts in assigning documents."""
        check_is_fitted(self)
        vocabulary, by_word = self._model.vocabulary, self._model.word_weights
        weights = np.zeros(vocabulary.n_features)
        weights[vocabulary.words] = 1 if by_word is None else by_word
        return weights

    @property
    def _n_features_out(self) -> int:
        return self._model.n_clusters

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "clusterer"
        tags.input_tags.positive_only = True
        tags.input_tags.sparse = True
        return tags

    def __dir__(self) -> list[str]:
        """Leave out the large arrays that are built on demand, since a notebook reads them all."""
        names = set(object.__dir__(self))
        if "_model" in names and self._n_features_out * self.n_features_in_ > MAX_LISTED_VALUES:
            names -= {"components_", "word_weights_"}
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return [name for name in names if hasattr(self, name)]

    def _column_weights(self, n_columns: int) -> Floats | None:
        """Return `word_weights` for the first columns, or None if they are to be learned."""
        names = getattr(self, "feature_names_in_", None)
        return check_word_weights(self.word_weights, n_columns, names)

    def _holding(self, fit: Fit) -> Self:
        """Return a new estimator with this one's parameters and another fit."""
        estimator = object.__new__(type(self))
        others = {name: v for name, v in vars(self).items() if name not in ("_model", "labels_")}
        estimator.__dict__.update(copy.deepcopy(others), _model=fit.model, labels_=fit.labels)
        return estimator

    def _migrate(self, state: dict[str, Any], version: int) -> dict[str, Any]:
        return clusterer_to_format_2(state) if version == 1 else state

    def _check_state(self, state: dict[str, Any]) -> None:
        if state.keys() & {"_model", "labels_"}:
            model, labels = state["_model"], state["labels_"]
            require(model.vocabulary.n_features == state["n_features_in_"], "its widths differ")
            require(labels.max(initial=0) < model.n_clusters, "its labels name other clusters")

    def _options(self) -> FitOptions:
        recipe = self.weighting, self.refine, self.alpha0
        return fit_options(self, self._check_size(), self._settings, *recipe)

    def _check_input(self, X: MatrixLike, *, reset: bool) -> MatrixLike:
        if is_dask_array(X):
            from ._data.dask import check_dask_array

            checked = X = check_dask_array(X)
        else:
            checked = check_matrix(X)
        if not reset and not hasattr(X, "columns") and checked.shape[1] != self.n_features_in_:
            can_widen = checked.shape[1] > self.n_features_in_ and hasattr(self, "partial_fit")
            raise ValueError(
                f"X has {checked.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Count new documents with `transform` "
                "of the vectorizer that counted the training documents."
                + can_widen
                * " If it has learned words since, pass X to `partial_fit` first."
            )
        # Without names only the width is to check, and looking for them is slow for one document.
        if reset or hasattr(X, "columns") or hasattr(self, "feature_names_in_"):
            named = X if hasattr(X, "columns") else checked
            validate_data(self, named, reset=reset, skip_check_array=True)
        return checked

    @contextmanager
    def _open(
        self,
        X: MatrixLike,
        weights: ArrayLike | None,
        width: int,
        report: Report = stay_silent,
        placed: Ints | None = None,
    ) -> Iterator[Corpus]:
        if is_dask_array(X):
            from ._data.dask import open_dask_array

            with thread_pool(1):
                yield open_dask_array(X, weights, placed, width, report)
            return
        with thread_pool(self.n_jobs):
            corpus = LocalCorpus(blocks=(), width=width, report=report)
            ones = np.broadcast_to(1.0, X.shape[0])  # which take no memory
            yield corpus.holding(
                X, ones if weights is None else check_sample_weight(weights, len(ones)), placed
            )

    def _per_row(
        self,
        X: MatrixLike,
        answer: Callable[[Block], np.ndarray],
        shape: tuple[int, ...] = (),
        dtype: Any = np.float64,
        *,
        known_words_only: bool = True,
    ) -> Any:
        """Return `answer`, which has the given shape and type per row, for all rows of X."""
        X = self._check_input(X, reset=False)
        n_blank: list[int] = []
        if known_words_only:
            answer = partial(_on_known_words, self._model.vocabulary, answer, n_blank)
        width = self._model.n_scores
        if is_dask_array(X):
            from ._data.dask import map_chunks

            return map_chunks(X, answer, width, shape, dtype)
        with thread_pool(self.n_jobs) if X.shape[0] > 1 else nullcontext():
            answers = answer_rows(X, answer, width, shape, dtype)
        warn_if_mostly_blank(sum(n_blank), len(answers))
        return answers


def _warn_of_lost_themes(examples: Guidance | None, model: TopicModel) -> None:
    if examples and (lost := [name for name in examples.names if name not in model.taxonomy.names]):
        warn(
            f"The themes {lost} got no cluster: their examples have no words, match no document, "
            "or are copies of later rows that have another theme. Give them other examples.",
        )


def _on_known_words(
    vocabulary: Vocabulary, answer: Callable[[Block], np.ndarray], n_blank: list[int], block: Block
) -> np.ndarray:
    block = vocabulary.encode(block)
    ends = block.counts.indptr
    n_blank.append(int(np.count_nonzero(ends[1:] == ends[:-1])))
    return answer(block)
