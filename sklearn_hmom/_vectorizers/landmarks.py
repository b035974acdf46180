"""Turn dense vectors, such as sentence embeddings, into counts."""

from copy import copy
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data.validation import is_dask_array
from .._utils.checks import check_integer
from .._utils.estimator import Estimator
from .._utils.typing import Sparse
from .atlas import Atlas
from .counting import csr_type
from .encoders import encode_function, encode_texts
from .placement import add_landmarks, place_landmarks
from .sampling import VectorSample, draw_sample, join_samples
from .vectors import Vectors, read_vectors, vector_table


class LandmarkVectorizer(
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    Estimator,
    auto_wrap_output_keys=None,  # type: ignore[call-arg]  # sparse counts make no DataFrame
):
    """Turn dense vectors, such as sentence embeddings, into counts of their nearest landmarks.

    Landmarks are points placed among the training vectors. Similar vectors share landmarks as
    similar texts share words, so the counts suit every model here, alone or beside those of
    :class:`TextVectorizer`. They depend on no seed, and not on the order or batches of the rows.

    Parameters
    ----------
    encoder : str, callable or object with an `encode` method, default=None
        Turns a list of strings into an array with a vector per string. With an encoder X holds
        texts, and without one, vectors. A string names a SentenceTransformer, which is loaded when
        first needed and saved as its name; any other encoder is saved whole. Clones share it. A
        call of any method sends it each distinct text once, without markup, the longest batch
        first, and no blank one. It is never entered from two threads at once.
    batch_size : int, default=32
        The most texts in one call of the encoder. The default keeps even texts of 8,192 tokens
        under OpenAI's limit of 300,000 a request. Raise it for short texts, to make fewer calls.

    Attributes
    ----------
    n_features_in_ : int
        The length of the vectors.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        The columns of X, if it was a table with a named column per dimension.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.metrics import adjusted_rand_score
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, LandmarkVectorizer
    >>> vectors, blobs = make_blobs(300, n_features=64, centers=3, random_state=0)
    >>> pipe = make_pipeline(LandmarkVectorizer(), HierarchicalMoMClustering(3))
    >>> adjusted_rand_score(blobs, pipe.fit_predict(vectors))
    1.0
    """

    _atlas: Atlas

    def __init__(self, encoder: Any = None, *, batch_size: int = 32) -> None:
        self.encoder = encoder
        self.batch_size = batch_size

    def fit(self, X: Any, y: Any = None) -> Self:
        """Place the landmarks.

        Parameters
        ----------
        X : array-like or Dask array of shape (n_documents, n_dimensions), or a column
            Vectors, as rows or one in each cell; texts if there is an `encoder`.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted vectorizer. If the fit fails or is interrupted, it is left as it was.
        """
        X = self._check_input(X)
        with self._replaced_by_draft() as draft:
            draft._place(X, self._sample(X))
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Add landmarks where a batch has groups of vectors far from the present ones.

        Their columns come last, and no vector's counts change in the earlier columns. A batch with
        no such group of ten adds none, and all updates together add at most 6,144.

        Parameters
        ----------
        X : array-like or Dask array of shape (n_documents, n_dimensions), or a column
            As in :meth:`fit`, which the first call is.
        y : None
            Ignored.

        Returns
        -------
        self
            The vectorizer. If the update fails or is interrupted, it is left as it was.
        """
        if not hasattr(self, "_atlas"):
            return self.fit(X)
        X = self._check_input(X)
        if self._has_a_column_per_dimension(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        self._add(self._sample(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Place the landmarks and count them, encoding each text once unless X is a Dask array.

        Parameters
        ----------
        X : array-like or Dask array of shape (n_documents, n_dimensions), or a column
            As in :meth:`fit`.
        y : None
            Ignored.

        Returns
        -------
        sparse matrix of shape (n_documents, n_landmarks)
            As from :meth:`transform`.
        """
        X = self._check_input(X)
        with self._replaced_by_draft() as draft:
            if self.encoder is None or is_dask_array(X):
                return draft.fit(X).transform(X)
            vectors = self._read(X).held()
            draft._place(X, draw_sample(vectors.blocks))
            return draft._count_vectors(vectors)

    def transform(self, X: Any) -> Any:
        """Count each document's nearest landmarks.

        Parameters
        ----------
        X : array-like or Dask array of shape (n_documents, n_dimensions), or a column
            As in :meth:`fit`.

        Returns
        -------
        sparse matrix of shape (n_documents, n_landmarks)
            Counts; a lazy Dask array if X is one. A zero vector or a blank text has none.
        """
        check_is_fitted(self)
        X = self._check_input(X)
        if is_dask_array(X):
            from .partitions import stack_chunks

            if self.encoder is None and X.ndim == 2 and X.shape[1] > 0:
                self._check_width(X.shape[1])
            # A copy, so that a later fit cannot change what the lazy array holds.
            return stack_chunks(X, copy(self)._count, self._count_vectors(Vectors([])))
        if self._has_a_column_per_dimension(X):
            validate_data(self, X, reset=False, skip_check_array=True)
        return self._count(X)

    @property
    def _n_features_out(self) -> int:
        return self._atlas.n_landmarks

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns: landmarkvectorizer0, landmarkvectorizer1, and so on.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the dimensions, or of the one column that holds the vectors or texts.

        Returns
        -------
        ndarray of shape (n_landmarks,)
            The names.
        """
        is_one_column = input_features is not None and len(input_features) == 1
        names: np.ndarray = super().get_feature_names_out(None if is_one_column else input_features)
        return names

    def __sklearn_clone__(self) -> Self:
        # An encoder is never fitted here, may be huge, and often cannot be copied.
        bare = copy(self)
        bare.encoder = None
        clone: Self = super(LandmarkVectorizer, bare).__sklearn_clone__()
        clone.encoder = self.encoder
        return clone

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        tags.input_tags.string = self.encoder is not None
        tags.input_tags.two_d_array = self.encoder is None
        return tags

    def _check_input(self, X: Any) -> Any:
        check_integer("batch_size", self.batch_size, 1)
        if self.encoder is None:
            return X if is_dask_array(X) else vector_table(X)
        encode_function(self.encoder)  # which refuses what is no encoder
        return X

    def _has_a_column_per_dimension(self, X: Any) -> bool:
        return self.encoder is None and hasattr(X, "columns")

    def _read(self, X: Any) -> Vectors:
        if self.encoder is None:
            return Vectors(read_vectors(X))
        return encode_texts(X, self.encoder, self.batch_size)

    def _sample(self, X: Any) -> VectorSample | None:
        if is_dask_array(X):
            from .partitions import reduce_chunks

            return reduce_chunks(X, self._sample, join_samples)
        return draw_sample(self._read(X).blocks)

    def _add(self, sample: VectorSample | None) -> None:
        if sample is not None:
            self._check_width(sample.vectors.shape[1])
            self._atlas = add_landmarks(self._atlas, sample.vectors)

    def _place(self, X: Any, sample: VectorSample | None) -> None:
        if sample is None:
            raise ValueError("X has 0 rows, or only blank texts. Pass at least one document.")
        named = X if self._has_a_column_per_dimension(X) else sample.vectors
        validate_data(self, named, skip_check_array=True)
        self._atlas = place_landmarks(sample.vectors)

    def _count(self, X: Any) -> Sparse:
        return self._count_vectors(self._read(X))

    def _count_vectors(self, vectors: Vectors) -> Sparse:
        parts = [sparse.csr_array((0, self._n_features_out), dtype=np.int32)]
        for block in vectors.blocks:
            self._check_width(block.shape[1])
            parts.append(self._atlas.count(block))
        if vectors.rows is not None:  # the row of blank texts comes last
            parts.append(sparse.csr_array((1, self._n_features_out), dtype=np.int32))
        counts = sparse.vstack(parts, format="csr")
        return csr_type()(counts if vectors.rows is None else counts[vectors.rows])

    def _check_width(self, width: int) -> None:
        if width != self.n_features_in_:
            raise ValueError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Make new vectors with the encoder that "
                "made the training vectors, or fit again."
            )
