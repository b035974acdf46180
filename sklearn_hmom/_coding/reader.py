"""Count the words and landmarks of TopicTree's input, in columns that never move."""

from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator

from .._data.frames import is_missing
from .._data.parts import Part, Parts
from .._data.validation import check_matrix
from .._model.topic_model import TopicModel
from .._numeric.sparse import per_entry, with_values
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, Sparse
from .._vectorizers import LandmarkVectorizer, TextVectorizer
from .._vectorizers.balance import balance
from .._vectorizers.sampling import SAMPLE_ROWS, draw_sample
from .._vectorizers.steps import names_after
from .._vectorizers.vectors import Vectors
from .._vectorizers.vocabulary import conceal, count_with_totals, forgotten
from .reading import Reading, joined, sample_of, uncounted

# In `Reader.users`, beside the keys of documents:
UNUSED, SHARED = 0, 1
MANY_COPIES = 5  # of a text in one batch are that many people's answer; fewer may be one's, resent


@stored("Reader")
@dataclass(frozen=True, eq=False)
class Reader:
    """Fitted vectorizers. Landmarks come before words, and what is learned later after both."""

    vectorizer: Any
    landmarks: LandmarkVectorizer | None = None
    is_landmark: Bools | None = None  # by column
    factors: tuple[int, int] = (1, 1)  # for words and landmarks
    by_passage: bool = False
    # By column: UNUSED, SHARED, or 32 bits of the key of the only document that has used it.
    users: Ints = field(default_factory=lambda: np.zeros(0, np.uint32))
    is_forgotten: Bools | None = None  # by column of the vectorizer: if saving loses its word

    @classmethod
    def fit(
        cls, parts: Parts[Part], vectorizer: Any, encoder: Any, *, by_passage: bool
    ) -> tuple["Reader", Parts[Reading]]:
        """Fit `vectorizer`, and landmarks if there are vectors. Also return the counted rows."""
        if parts.is_lazy and not isinstance(vectorizer, TextVectorizer | FrozenEstimator):
            raise ValueError(
                f"A {type(vectorizer).__name__} cannot count a Dask collection. Pass a "
                "TextVectorizer, which takes the same parameters as CountVectorizer."
            )
        landmarks = None if encoder is None else LandmarkVectorizer(encoder)
        return cls(vectorizer, landmarks, by_passage=by_passage)._learning(parts, is_first=True)

    def extended(self, parts: Parts[Part]) -> tuple["Reader", Parts[Reading]]:
        """Return a reader that has learned the new words and landmarks, and the counted rows."""
        return replace(self, is_forgotten=None)._learning(parts, is_first=False)

    def read(self, part: Part, by_passage: bool | None = None) -> Reading:
        """Count some input: by the reader's own unit, unless another is asked for."""
        if by_passage is None or by_passage == self.by_passage:
            return self.counted(self._uncounted(part))
        return self.counted(uncounted(part, by_passage), needs_vectors=False)

    def counted(self, rows: Reading, *, needs_vectors: bool = True) -> Reading:
        """Add the counts. Without `needs_vectors`, rows that have none get only their words."""
        vectors = self._vectors(rows, is_needed=needs_vectors)
        return self._without_forgotten(self._with_landmarks(self._with_counts(rows), vectors))

    def read_for_passes(self, parts: Parts[Part]) -> Parts[Reading]:
        """Like `read`, but Dask keeps the counts if each pass would run the encoder again."""
        readings = parts.map(self.read)
        return readings if self.landmarks is None else readings.persist()

    def count_keywords(self, keywords: list[str], *, words_only: bool = False) -> Sparse:
        """Count keywords. A phrase with a word that no document has gets no words at all."""
        words = sparse.csr_array(self.vectorizer.transform(keywords))
        if (known := getattr(self.vectorizer, "vocabulary_", None)) is not None:
            analyze = self.vectorizer.build_analyzer()
            is_whole = [
                all(term in known for term in analyze(keyword) if " " not in term)
                for keyword in keywords
            ]
            words = sparse.diags_array(np.array(is_whole, dtype=float)) @ words
        rows = Reading(np.ones(len(keywords)), np.array(keywords, dtype=object), counts=words)
        vectors = None if words_only else self._vectors(rows, is_needed=False)
        return self._with_landmarks(rows, vectors).counts

    def column_names(self) -> Any:
        """Return the name of every column, or None if the vectorizer has none."""
        words = names_after([self.vectorizer])
        if self.landmarks is None or words is None:
            return words
        names = np.concatenate([self.landmarks.get_feature_names_out(), words])
        return names[np.argsort(self._columns)]

    @property
    def n_columns(self) -> int:
        return len(self.users)

    def word_weights(self, model: TopicModel) -> Floats:
        """Return the model's weight for each of the vectorizer's own columns."""
        weights = np.zeros(model.vocabulary.n_features)
        weights[model.vocabulary.words] = 1 if model.word_weights is None else model.word_weights
        return weights if self.is_landmark is None else weights[~self.is_landmark]

    def concealed(self) -> "Reader":
        """Return a reader that counts alike, but spells out no word that one document has used."""
        return replace(self, vectorizer=conceal(self.vectorizer, self._private))

    @property
    def _private(self) -> Ints:
        """Those of the vectorizer's own columns that at most one document has used."""
        users = self.users if self.is_landmark is None else self.users[~self.is_landmark]
        return np.flatnonzero(users != SHARED)

    def _without_forgotten(self, rows: Reading) -> Reading:
        """Count as unknown the words that a saved reader would not know."""
        if self.is_forgotten is None or not self.is_forgotten[rows.words.indices].any():
            return rows
        if rows.words.dtype.kind != "f":
            rows = rows.having(n_unknown=rows.n_unknown + rows.words @ (1.0 * self.is_forgotten))
        words = _masked(rows.words, self.is_forgotten)
        if self.is_landmark is None:
            return rows.having(counts=words)
        by_column = np.zeros_like(self.is_landmark)
        by_column[~self.is_landmark] = self.is_forgotten
        return rows.having(counts=_masked(rows.counts, by_column), words_alone=words)

    def _uncounted(self, part: Part) -> Reading:
        rows = uncounted(part, self.by_passage)
        if self.by_passage and self._encoder is None and len(getattr(part.X, "columns", "")) > 1:
            raise ValueError(
                "X has a vector for each whole document, but passages=True needs one for each "
                'sentence. Pass the texts alone, and an encoder such as "all-MiniLM-L6-v2".'
            )
        return rows

    def _learning(self, parts: Parts[Part], *, is_first: bool) -> tuple["Reader", Parts[Reading]]:
        """Learn from the rows of positive weight, and count all. In memory, that is one pass."""
        all_rows = parts.map(self._uncounted)
        if parts.is_lazy:
            import dask.bag

            texts = dask.bag.from_delayed(all_rows.map(_texts_that_count).items)
            reader = self._with_words(texts, is_first=is_first)[0]
            if self.landmarks is not None or is_first:  # a sample spares most texts a second run
                reader = reader._with_vectors(sample_of(all_rows, SAMPLE_ROWS), is_first=is_first)[
                    0
                ]
            readings = reader.read_for_passes(parts)
        else:
            (every,) = all_rows.items
            rows = every.take(counts_itself := every.weights > 0)
            if (
                is_first
                and len(rows)
                and all(isinstance(cell, Real) and not is_missing(cell) for cell in rows.texts)
            ):
                raise ValueError(
                    "X holds numbers, but TopicTree takes texts. Pass the column with the text."
                )
            reader, words = self._with_words(rows.texts, is_first=is_first)
            reader, rows = reader._with_vectors(rows, words, is_first=is_first)
            if len(rows) < len(every):
                both = joined([rows, reader.counted(every.take(~counts_itself))])
                rows = both.take(np.argsort(np.argsort(~counts_itself, kind="stable")))
                rows = rows.having(owners=every.owners)
            readings = Parts([rows])
        users = readings.map(_users, isinstance(self.vectorizer, TextVectorizer)).reduce(
            _joined_users
        )
        users = _joined_users([np.pad(self.users, (0, len(users) - len(self.users))), users])
        reader = replace(reader, users=users)
        reader = replace(reader, is_forgotten=forgotten(reader.vectorizer, reader._private))
        return reader, readings.map(reader._without_forgotten)

    def _with_words(self, texts: Any, *, is_first: bool) -> tuple["Reader", Sparse | None]:
        """Learn words. Also return their counts, where that is both free and all of the words."""
        vectorizer = self.vectorizer
        if isinstance(vectorizer, FrozenEstimator):
            return self, None
        if is_first:
            words = vectorizer.fit_transform(texts)
            is_pruned = (getattr(vectorizer, "min_df", 1), getattr(vectorizer, "max_df", 1.0)) != (
                1,
                1.0,
            )
            is_pruned |= getattr(vectorizer, "fixed_vocabulary_", False) or bool(
                getattr(vectorizer, "max_features", 0)
            )
            return self, None if is_pruned else words
        if not (hasattr(vectorizer, "partial_fit") and hasattr(vectorizer, "vocabulary_")):
            return self, None
        extended = (copy if type(vectorizer) is TextVectorizer else deepcopy)(vectorizer)
        n_new = len(extended.partial_fit(texts).vocabulary_) - len(vectorizer.vocabulary_)
        is_landmark = None if self.is_landmark is None else np.pad(self.is_landmark, (0, n_new))
        return replace(self, vectorizer=extended, is_landmark=is_landmark), None

    def _with_vectors(
        self, rows: Reading, words: Sparse | None = None, *, is_first: bool
    ) -> tuple["Reader", Reading]:
        """Place or add landmarks, if there are vectors. Also return the rows, counted."""
        rows = self._with_counts(rows, words)
        if self.landmarks is None and not (is_first and rows.vectors is not None):
            return self, rows
        landmarks = copy(self.landmarks or LandmarkVectorizer())
        reader = replace(self, landmarks=landmarks)
        vectors = reader._vectors(rows)
        assert vectors is not None
        sample = draw_sample((vectors := vectors.held()).blocks)
        if self.is_landmark is not None:
            landmarks._add(sample)
            n_new = landmarks._n_features_out - self.is_landmark.sum()
            is_landmark = np.pad(self.is_landmark, (0, n_new), constant_values=True)
            reader = replace(reader, is_landmark=is_landmark)
        else:
            landmarks._place(None, sample)
            near = landmarks._count_vectors(vectors)
            is_landmark = np.arange(near.shape[1] + rows.counts.shape[1]) < near.shape[1]
            reader = replace(reader, is_landmark=is_landmark, factors=balance(rows.counts, near))
        return reader, reader._with_landmarks(rows, vectors)

    def _with_counts(self, rows: Reading, words: Sparse | None = None) -> Reading:
        n_unknown: Floats | Ints = np.zeros(len(rows))
        if words is None and not len(rows):  # some vectorizers refuse no texts
            words = self.vectorizer.transform([""])[:0]
        elif words is None:
            counter = getattr(self.vectorizer, "estimator", self.vectorizer)  # perhaps frozen
            words, totals = count_with_totals(counter, rows.texts)
            n_unknown = totals - np.ravel(words.sum(axis=1))
        words = sparse.csr_array(check_matrix(words, min_rows=0))
        is_empty = (np.diff(words.indptr) == 0) & (n_unknown == 0)
        return rows.having(counts=_compact(words), n_unknown=n_unknown, is_empty=is_empty)

    @property
    def _encoder(self) -> Any:
        return None if self.landmarks is None else self.landmarks.encoder

    def _vectors(self, rows: Reading, *, is_needed: bool = True) -> Vectors | None:
        """Return the rows' own vectors, which spare the encoder, or else the encoder's."""
        if self.landmarks is None:
            return None
        if rows.vectors is not None:
            return LandmarkVectorizer()._read(rows.vectors)
        if self._encoder is not None:
            return self.landmarks._read(self.landmarks._check_input(rows.texts))
        if is_needed and len(rows):
            raise ValueError(
                "X has no column of vectors, but this TopicTree was fitted with one. Pass a table "
                'such as df[["text", "vector"]], or fit with an encoder, which makes the vectors.'
            )
        return None

    def _with_landmarks(self, rows: Reading, vectors: Vectors | None) -> Reading:
        """Put the landmarks' columns among those of the words, and measure the vectors."""
        if self.landmarks is None or self.is_landmark is None:
            return rows
        landmarks, measures = self.landmarks, [np.empty((0, 2))]

        def measured(blocks: Any) -> Iterator[Floats]:
            for block in blocks:
                yield block
                measures.append(np.column_stack(landmarks._atlas.remoteness(block)))

        near = sparse.csr_array((len(rows), self.is_landmark.sum()), dtype=np.int32)
        if vectors is not None:
            near = landmarks._count_vectors(vectors._replace(blocks=measured(vectors.blocks)))
            table = np.vstack([*measures, [1, 0]])  # the last is for blank texts
            remoteness, nearest = table[slice(-1) if vectors.rows is None else vectors.rows].T
            rows = rows.having(remoteness=remoteness, nearest=nearest.astype(np.intp))
        per_word, per_landmark = np.array(self.factors, dtype=np.int32)
        both = sparse.hstack(
            [
                sparse.csr_array(near) * per_landmark,
                rows.counts.astype(np.result_type(rows.counts.dtype, np.int32)) * per_word,
            ],
            format="csr",
        )
        columns = self._columns.astype(both.indices.dtype).take(both.indices)
        counts = sparse.csr_array((both.data, columns, both.indptr), both.shape).sorted_indices()
        return rows.having(counts=counts, words_alone=rows.counts, vectors=None)

    @property
    def _columns(self) -> Ints:
        """The column of each landmark, and then of each word."""
        assert self.is_landmark is not None
        return np.argsort(~self.is_landmark, kind="stable")

    def check(self) -> None:
        require((self.landmarks is None) == (self.is_landmark is None), "its landmarks are missing")
        require(min(self.factors) > 0, "its words or landmarks have no weight")


def _texts_that_count(rows: Reading) -> list[Any]:
    return list(rows.texts[rows.weights > 0])


def _masked(counts: Sparse, is_left_out: Bools) -> Sparse:
    masked = with_values(counts, counts.data * ~is_left_out[counts.indices]).copy()
    masked.eliminate_zeros()
    return masked


def _compact(counts: Sparse) -> Sparse:
    """Return whole counts in the smallest type that holds them: a fit keeps them to its end."""
    if counts.dtype.kind != "i" or not counts.nnz:
        return counts
    smallest = np.result_type(*map(np.min_scalar_type, (counts.data.min(), counts.data.max())))
    return with_values(counts, counts.data.astype(smallest))


def _users(rows: Reading, keeps_digests: bool) -> Ints:
    """Return `Reader.users` for these rows alone.

    Where a concealed word is lost, any two rows share theirs, since the model may need it.
    """
    if not keeps_digests:
        rows = rows.having(owners=None, owner_keys=None)
    keys = rows.document_keys
    distinct, n_copies = np.unique(
        keys[rows.firsts][rows.weights[rows.firsts] > 0], return_counts=True
    )
    ids = (keys >> np.uint64(32)).astype(np.uint32).clip(min=SHARED + 1)
    ids[np.isin(keys, distinct[n_copies >= (MANY_COPIES if keeps_digests else 2)])] = SHARED
    users = np.zeros(rows.counts.shape[1], dtype=np.uint32)
    for some in np.array_split(np.flatnonzero(rows.weights > 0), 1 + rows.counts.nnz // 2**20):
        counts, found = rows.counts[some], np.zeros_like(users)
        found[counts.indices] = by_entry = per_entry(counts, ids[some])
        found[counts.indices[found[counts.indices] != by_entry]] = SHARED
        users = _joined_users([users, found])
    return users


def _joined_users(parts: list[Ints]) -> Ints:
    users = parts[0]
    for other in parts[1:]:
        is_agreed = (users == other) | (np.minimum(users, other) == UNUSED)
        users = np.where(is_agreed, np.maximum(users, other), np.uint32(SHARED))
    return users
