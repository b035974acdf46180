"""The rows that a tree codes: documents, or their sentences and clauses."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from hashlib import blake2b
from numbers import Real
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._data.block import Block
from .._data.corpus import Corpus, LocalCorpus
from .._data.frames import as_text, cells, is_missing, table_columns, text_column
from .._data.parts import Part, Parts
from .._data.sample import row_keys
from .._data.targets import check_themes
from .._data.validation import check_sample_weight, read_rows
from .._numeric.sparse import sum_by_label
from .._update.arguments import is_list
from .._update.move import warn_of_blank_examples
from .._utils.checks import spelling
from .._utils.progress import Report, stay_silent
from .._utils.typing import Bools, Floats, Ints, Keys, MatrixLike
from .._vectorizers.sentences import Span, split_clauses, split_sentences

Objects = NDArray[np.object_]

HASHED_AT_ONCE = 256  # texts
_LOWER_AND_SPACES = bytes.maketrans(
    ascii_uppercase.encode() + b"\t\n\v\f\r\x1c\x1d\x1e\x1f", ascii_lowercase.encode() + b" " * 9
)


@dataclass(frozen=True, eq=False)
class Reading:
    """Arrays with an element for each row. A field that does not apply is None."""

    weights: Floats
    texts: Any = None  # objects; None beside counts that came without texts
    vectors: Objects | None = None  # the user's own
    themes: Any = None  # what `y` or `to` says of the row's document
    # If rows are passages, of which every document has at least one:
    owners: Ints | None = None  # the row's document, by position
    owner_keys: Keys | None = None
    starts: Any = None  # of the row in its document
    # Once they are counted:
    counts: MatrixLike = None
    words_alone: MatrixLike = None  # in the vectorizer's own columns, if `counts` has landmarks too
    n_unknown: Any = None  # words that have no column
    is_empty: Any = None  # if it has no word at all, known or not
    remoteness: Floats | None = None  # of the vector from the landmarks, from 0 to 1
    nearest: Ints | None = None  # the nearest of the fine landmarks
    placed: Any = None  # as in Block

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def keys(self) -> Keys:
        """A hash that a row shares only with its copies: of its text, or else of its counts."""
        if self.texts is not None:
            return text_keys(self.texts)
        return row_keys(self.block().counts)

    @property
    def words(self) -> MatrixLike:
        return self.counts if self.words_alone is None else self.words_alone

    @property
    def documents(self) -> Ints:
        """The position of each row's document."""
        return np.arange(len(self)) if self.owners is None else self.owners

    @property
    def document_keys(self) -> Keys:
        """The key of each row's document."""
        return self.keys if self.owner_keys is None else self.owner_keys

    @property
    def firsts(self) -> Ints:
        """The first row of each document."""
        return np.flatnonzero(np.diff(self.documents, prepend=-1))

    def having(self, **arrays: Any) -> "Reading":
        """Return the same rows with further fields."""
        reading = replace(self, **arrays)
        if "keys" in vars(self):
            vars(reading)["keys"] = self.keys
        return reading

    def take(self, rows: Ints | Bools) -> "Reading":
        if rows.dtype == bool and rows.all():
            return self
        return _of(
            {name: None if each is None else each[rows] for name, each in vars(self).items()}
        )

    def batches(self, size: int) -> Iterator["Reading"]:
        """Yield the rows of this many documents at a time, and at least once."""
        for rows in np.split(np.arange(len(self)), self.firsts[size::size]):
            batch = self if len(rows) == len(self) else self.take(rows)
            yield (
                batch
                if batch.owners is None
                else batch.having(owners=batch.owners - batch.owners[:1])
            )

    def whole_documents(self) -> Block:
        """Return the counts with a row for each document, placed as its first passage is."""
        block, firsts = self.block(), self.firsts
        if len(firsts) == len(self):
            return block
        owners = np.unique(self.documents, return_inverse=True)[1]
        counts = sum_by_label(block.counts, owners, np.ones(len(self)), len(firsts))
        return block.take(firsts).with_counts(counts.sorted_indices())

    def block(self) -> Block:
        """Return all the counts at once, in the columns of X."""
        return Block(read_rows(self.counts, slice(0, len(self))), self.weights, 0, self.placed)


def _of(arrays: dict[str, Any]) -> Reading:
    reading = Reading(**{field.name: arrays[field.name] for field in fields(Reading)})
    if "keys" in arrays:
        vars(reading)["keys"] = arrays["keys"]
    return reading


def joined(readings: Sequence[Reading]) -> Reading:
    """Return the rows of all."""
    if len(readings) == 1:
        return readings[0]

    def join(arrays: list[Any]) -> Any:
        if sparse.issparse(arrays[0]):
            return sparse.vstack(arrays, format="csr")
        return None if arrays[0] is None else np.concatenate(arrays)

    if readings[0].owners is not None:
        starts = np.cumsum([0, *(each.documents.max(initial=-1) + 1 for each in readings)])
        readings = [
            e.having(owners=e.documents + n) for e, n in zip(readings, starts, strict=False)
        ]
    names = [name for name in vars(readings[0]) if all(name in vars(each) for each in readings)]
    return _of({name: join([vars(each)[name] for each in readings]) for name in names})


def text_keys(texts: Objects) -> Keys:
    """Hash texts without their case, spacing and Unicode form. Saved reviews rely on this."""
    digests = []
    for start in range(0, len(texts), HASHED_AT_ONCE):
        plain = [
            cell if type(cell) is str and cell.isascii() and "\0" not in cell else _folded(cell)
            for cell in texts[start : start + HASHED_AT_ONCE]
        ]
        # One long string is tidied several times faster than many short ones.
        whole = "\0".join(plain).encode(errors="replace").translate(_LOWER_AND_SPACES)
        characters = np.frombuffer(whole, np.uint8)
        is_space = characters == ord(" ")
        whole = np.delete(characters, np.flatnonzero(is_space[1:] & is_space[:-1])).tobytes()
        digests += [blake2b(text.strip(), digest_size=8).digest() for text in whole.split(b"\0")]
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def _folded(cell: Any) -> str:
    """A vectorizer of the user's may take any object, such as a list of tokens."""
    text = as_text(cell) if is_missing(cell) or isinstance(cell, Real) else str(cell)
    text = unicodedata.normalize("NFKC", text).casefold()
    for space in "\0\x85\u1680\u2028\u2029":  # the others have become ASCII
        text = text.replace(space, " ")
    return text


def uncounted(part: Part, by_passage: bool) -> Reading:
    """Return the documents or passages of some input, with their weights and themes."""
    texts, vectors = texts_and_vectors(part.X)
    weights, themes = (
        part.columns.get("sample_weight"),
        part.columns.get("y", part.columns.get("to")),
    )
    reading = Reading(
        check_sample_weight(weights, len(texts), may_be_zero=True),
        texts,
        vectors,
        None if themes is None else cells(themes),
    )
    return _sentences_of(reading) if by_passage else reading


def _sentences_of(documents: Reading) -> Reading:
    texts = list(map(as_text, documents.texts))
    return _divided(documents, texts, [split_sentences(text) or [(0, 0)] for text in texts])


def clauses_of(sentences: Reading) -> Reading:
    """Return the clauses of those sentences that have several. Their `owners` are the sentences."""
    spans = (some if len(some) > 1 else [] for some in map(split_clauses, sentences.texts))
    return _divided(sentences, sentences.texts, list(spans))


def _divided(wholes: Reading, texts: Sequence[str], spans: list[list[Span]]) -> Reading:
    owners = np.repeat(np.arange(len(texts)), list(map(len, spans)))
    pieces = (text[a:b] for text, some in zip(texts, spans, strict=True) for a, b in some)
    return Reading(
        wholes.weights[owners],
        np.fromiter(pieces, object, len(owners)),
        themes=None if wholes.themes is None else wholes.themes[owners],
        owners=owners,
        owner_keys=wholes.keys[owners],
        starts=np.fromiter((start for some in spans for start, _ in some), np.intp, len(owners)),
    )


def texts_and_vectors(X: Any) -> tuple[Objects, Objects | None]:
    """Return the cells of the column of texts, and those of the column of vectors or None."""
    is_matrix = len(getattr(X, "shape", ())) == 2 and hasattr(X, "dtype")
    if sparse.issparse(X) or (is_matrix and X.dtype.kind in "biuf"):
        raise ValueError(
            "X is a matrix of numbers, but TopicTree takes texts. Pass the texts, with any vectors "
            "in a second column of a table, or pass counts to HierarchicalMoMClustering."
        )
    if (table := table_columns(X)) is None:
        return cells(text_column(X)), None
    columns = [cells(column) for column in table.values()]
    vectors = [column for column in columns if len(columns) > 1 and _holds_vectors(column)]
    if len(columns) == 2 and not len(columns[0]):
        return columns[0], columns[1]
    if len(columns) != len(vectors) + 1 or len(vectors) > 1:
        raise ValueError(
            f"X has the columns {list(table)!r:.200}, but TopicTree takes one of texts and at "
            'most one of vectors. Select them, as in df["text"], or join two texts, as in '
            'df["subject"].str.cat(df["body"], sep=" ", na_rep=""). Parse vectors that a CSV holds '
            "as text with json.loads."
        )
    if not vectors:
        return columns[0], None
    return columns[columns[0] is vectors[0]], vectors[0]


def _holds_vectors(column: Objects) -> bool:
    first = next((cell for cell in column if not is_missing(cell)), None)
    return np.iterable(first) and not isinstance(first, str | bytes)


def corpus_of(
    readings: Parts[Reading], n_features: int, width: int, report: Report = stay_silent
) -> Corpus:
    """Return the counts as a corpus. `width` is the most scores per row that a step holds."""
    if not readings.is_lazy:
        (reading,) = readings.items
        corpus = LocalCorpus(blocks=(), width=width, report=report)
        return corpus.holding(reading.counts, reading.weights, reading.placed)
    from .._data.dask import DaskCorpus

    blocks = [([each.counts], each.weights, each.placed) for each in readings.items]
    return DaskCorpus(blocks=blocks, width=width, report=report, n_features=n_features)


def rows_with_themes(readings: Parts[Reading], other: str | None) -> Reading:
    """Gather the rows for which `y` or `to` is not blank, but for those of empty documents."""
    rows, n_empty = readings.sum(_with_themes, other)
    warn_of_blank_examples(n_empty)
    return joined(rows)


def _with_themes(rows: Reading, other: str | None) -> tuple[list[Reading], int]:
    """Also count the empty documents that are given a theme which they cannot have."""
    assert rows.themes is not None
    if any(map(is_list, rows.themes)):
        raise ValueError(
            "A review gives a row one theme, but here is a list. For several, review the rows of "
            "passage_info, each of which has one."
        )
    is_given = (check_themes(rows.themes, len(rows))[0] >= 0) & (rows.weights > 0)
    is_empty = rows.document_keys == text_keys(np.array([""], dtype=object))[0]
    given = (spelling(str(theme)) for theme in rows.themes[is_given & is_empty])
    return [rows.take(is_given & ~is_empty)], sum(each != spelling(other or "") for each in given)


def sample_of(readings: Parts[Reading], size: int) -> Reading:
    """Return the distinct rows of the lowest keys, in their order, each with its number of copies.

    That number takes the place of `weights`. Rows of weight 0 are left out.
    """

    def lowest(some: list[Reading]) -> Reading:
        rows = joined(some)
        _, first, copy_of = np.unique(rows.keys, return_index=True, return_inverse=True)
        copies = np.bincount(copy_of, rows.weights, len(first))[:size]
        return rows.take(first[:size]).having(weights=copies)

    def of_part(reading: Reading) -> Reading:
        _ = reading.keys  # computed once, for the part and its sample
        rows = reading.take(reading.weights > 0)
        return rows.having(weights=np.ones(len(rows)), owners=None, owner_keys=None, starts=None)

    if not readings.is_lazy:
        return readings.map(of_part).reduce(lowest)
    return readings.map(lambda reading: lowest([of_part(reading)])).reduce(lowest)
