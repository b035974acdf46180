"""Count the words and landmarks of TopicTree's input, in columns that never move."""

from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._data.frames import is_dask, is_missing, text_column
from .._numeric.sparse import with_values
from .._utils.saving import require, stored
from .._utils.typing import Bools, Ints, Sparse
from .balance import balance
from .landmarks import LandmarkVectorizer
from .sampling import SAMPLE_ROWS
from .text import TextVectorizer

MAX_SAMPLED = 50_000  # texts, from which names take their phrases


@stored("Reader")
@dataclass(frozen=True, eq=False)
class Reader:
    """Fitted vectorizers. Landmarks come before words, and what is learned later after both."""

    vectorizer: Any
    landmarks: LandmarkVectorizer | None = None
    is_landmark: Bools | None = None  # by column
    factors: tuple[int, int] = (1, 1)  # for words and landmarks; never changed, so that pins hold

    @classmethod
    def fit(cls, X: Any, vectorizer: Any, encoder: Any) -> tuple["Reader", Any]:
        """Fit `vectorizer`, and landmarks if there are vectors. Also return the counts of X."""
        texts, vectors = texts_and_vectors(X)
        if getattr(getattr(texts, "dtype", None), "kind", "O") in "biuf":
            raise ValueError(
                "X holds numbers, but TopicTree takes texts. Pass the column with the text."
            )
        is_lazy = is_dask(texts)
        if is_lazy and not isinstance(vectorizer, TextVectorizer):
            raise ValueError(
                f"A {type(vectorizer).__name__} cannot count a Dask collection. Pass a "
                "TextVectorizer, which takes the same parameters as CountVectorizer."
            )
        words = vectorizer.fit_transform(texts)
        if vectors is None and encoder is None:
            return cls(vectorizer), _compact(words)
        if is_lazy:  # a sample is enough, and spares most texts a second run of the encoder
            texts = _sample(texts, SAMPLE_ROWS)[1]
            words = vectorizer.transform(texts)
        landmarks = LandmarkVectorizer(encoder if vectors is None else None)
        near = landmarks.fit_transform(texts if vectors is None else vectors)
        landmarks.set_params(encoder=encoder)
        is_landmark = np.arange(near.shape[1] + words.shape[1]) < near.shape[1]
        reader = cls(vectorizer, landmarks, is_landmark, balance(words, near))
        return reader, reader.transform_for_passes(X) if is_lazy else reader._joined(near, words)

    def extended(self, X: Any) -> tuple["Reader", Any]:
        """Return a reader that has learned the new words and landmarks of X, and X's counts."""
        texts, vectors = texts_and_vectors(X)
        reader, n_words = self, 0
        if hasattr(self.vectorizer, "partial_fit") and hasattr(self.vectorizer, "vocabulary_"):
            duplicate = copy if type(self.vectorizer) is TextVectorizer else deepcopy
            reader = replace(self, vectorizer=duplicate(self.vectorizer).partial_fit(texts))
            n_words = len(reader.vectorizer.vocabulary_) - len(self.vectorizer.vocabulary_)
        if self.landmarks is None or self.is_landmark is None:
            return reader, reader.transform(texts)
        is_lazy = is_dask(texts)
        texts = _sample(texts, SAMPLE_ROWS)[1] if is_lazy else texts
        landmarks, given = self._landmarks_for(texts, vectors)
        near = landmarks._partial_fit_transform(given)
        landmarks.set_params(encoder=self.landmarks.encoder)
        n_landmarks = near.shape[1] - self.is_landmark.sum()
        is_landmark = np.append(self.is_landmark, np.arange(n_landmarks + n_words) < n_landmarks)
        reader = replace(reader, landmarks=landmarks, is_landmark=is_landmark)
        if is_lazy:
            return reader, reader.transform_for_passes(X)
        return reader, reader._joined(near, reader.vectorizer.transform(texts))

    def transform(self, X: Any) -> Any:
        """Return the counts of X; lazily if it is a Dask collection."""
        texts, vectors = texts_and_vectors(X)
        if self.landmarks is None:
            return self.vectorizer.transform(texts)
        if is_dask(texts):
            from .partitions import stack_partitions

            return stack_partitions(texts, self.transform, None)
        landmarks, given = self._landmarks_for(texts, vectors)
        return self._joined(landmarks.transform(given), self.vectorizer.transform(texts))

    def transform_for_passes(self, X: Any) -> Any:
        """Like `transform`, but Dask keeps the counts if each pass would run the encoder again."""
        counts = self.transform(X)
        is_costly = self.landmarks is not None and is_dask(counts)
        return counts.persist() if is_costly else counts

    def count_keywords(self, keywords: list[str]) -> Sparse:
        """Count keywords. A phrase with a word that no document has gets no words at all."""
        words = sparse.csr_array(self.vectorizer.transform(keywords))
        if (known := getattr(self.vectorizer, "vocabulary_", None)) is not None:
            analyze = self.vectorizer.build_analyzer()
            is_whole = [
                all(term in known for term in analyze(keyword) if " " not in term)
                for keyword in keywords
            ]
            words = sparse.diags_array(np.array(is_whole, dtype=float)) @ words
        if self.landmarks is None or self.is_landmark is None:
            return words
        if self.landmarks.encoder is None:
            return self._joined(sparse.csr_array((len(keywords), self.is_landmark.sum())), words)
        return self._joined(self.landmarks.transform(keywords), words)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        words = self.vectorizer.get_feature_names_out()
        if self.landmarks is None:
            return words
        names = np.concatenate([self.landmarks.get_feature_names_out(), words])
        return names[np.argsort(self._columns)]

    def texts(self, X: Any) -> list[Any]:
        """Return the text of each row."""
        return list(texts_and_vectors(X)[0])

    def sample(self, X: Any) -> tuple[Ints, list[Any]]:
        """Return evenly spaced rows of X, and their texts."""
        return _sample(texts_and_vectors(X)[0], MAX_SAMPLED)

    @property
    def _columns(self) -> Ints:
        """The column of each landmark, and then of each word."""
        assert self.is_landmark is not None
        return np.argsort(~self.is_landmark, kind="stable")

    def _joined(self, near: Sparse, words: Sparse) -> Sparse:
        per_word, per_landmark = self.factors
        parts = sparse.csr_array(near) * per_landmark, sparse.csr_array(words) * per_word
        both = sparse.hstack(parts, format="csr")
        columns = self._columns.astype(both.indices.dtype).take(both.indices)
        return sparse.csr_array((both.data, columns, both.indptr), both.shape).sorted_indices()

    def _landmarks_for(self, texts: Any, vectors: Any) -> tuple[Any, Any]:
        """Return a copy of the landmarks, and its input. Given vectors spare the encoder."""
        assert self.landmarks is not None
        if vectors is not None:
            return self.landmarks._snapshot().set_params(encoder=None), vectors
        if self.landmarks.encoder is None:
            raise ValueError(
                "X has no column of vectors, but this TopicTree was fitted with one. Pass a table "
                'such as df[["text", "vector"]], or fit with an encoder, which makes the vectors.'
            )
        return self.landmarks._snapshot(), texts

    def check(self) -> None:
        require((self.landmarks is None) == (self.is_landmark is None), "its landmarks are missing")
        require(min(self.factors) > 0, "its words or landmarks have no weight")


def _compact(counts: Any) -> Any:
    """Return whole counts in the smallest type that holds them: a fit keeps them to its end."""
    if getattr(counts, "format", None) != "csr" or counts.dtype.kind != "i" or not counts.nnz:
        return counts
    smallest = np.result_type(*map(np.min_scalar_type, (counts.data.min(), counts.data.max())))
    return with_values(counts, counts.data.astype(smallest))


def texts_and_vectors(X: Any) -> tuple[Any, Any]:
    """Return the column of texts, and the column of vectors or None."""
    if is_dask(X):
        return X, None
    is_matrix = len(getattr(X, "shape", ())) == 2 and getattr(X, "dtype", np.dtype("O")) != "O"
    if sparse.issparse(X) or (is_matrix and getattr(X.dtype, "kind", "") in "biuf"):
        raise ValueError(
            "X is a matrix of numbers, but TopicTree takes texts. Pass the texts, with any vectors "
            "in a second column of a table, or pass counts to HierarchicalMoMClustering."
        )
    if not hasattr(X, "columns") or X.shape[1] == 1:
        texts = text_column(X)
        return texts if hasattr(texts, "shape") or isinstance(texts, list) else list(texts), None
    vectors = [name for name in X.columns if _holds_vectors(X[name])]
    others = [name for name in X.columns if name not in vectors]
    if len(others) != 1 or len(vectors) != 1:
        raise ValueError(
            f"X has the columns {list(X.columns)!r:.200}, but TopicTree takes one of texts and at "
            'most one of vectors. Select them, as in df["text"], or join two texts, as in '
            'df["subject"].str.cat(df["body"], sep=" ", na_rep=""). Parse vectors that a CSV holds '
            "as text with json.loads."
        )
    return X[others[0]], X[vectors[0]]


def _holds_vectors(column: Any) -> bool:
    first = next((cell for cell in column if not is_missing(cell)), None)
    return np.iterable(first) and not isinstance(first, str | bytes)


def _sample(texts: Any, most: int) -> tuple[Ints, list[Any]]:
    if not is_dask(texts):
        return _spaced(texts, most)[1:]
    from .partitions import reduce_partitions

    each = -(-most // texts.npartitions)
    return reduce_partitions(texts, partial(_spaced, most=each), _join_samples)[1:]


def _spaced(texts: Any, most: int) -> tuple[int, Ints, list[Any]]:
    """Return the number of texts, and the rows and contents of at most `most`."""
    step = max(-(-len(texts) // most), 1)
    return len(texts), np.arange(0, len(texts), step), list(getattr(texts, "iloc", texts)[::step])


def _join_samples(parts: list[tuple[int, Ints, list[Any]]]) -> tuple[int, Ints, list[Any]]:
    starts = np.cumsum([0, *(n_rows for n_rows, _, _ in parts)])
    rows = np.concatenate([part[1] + start for part, start in zip(parts, starts, strict=False)])
    return int(starts[-1]), rows, [text for _, _, texts in parts for text in texts]
