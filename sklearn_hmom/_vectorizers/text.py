"""Count the words of raw text in any language."""

from collections.abc import Callable
from copy import copy
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.metadata_routing import UNUSED

from .._utils.checks import check_integer, check_real
from .._utils.estimator import Estimator
from .._utils.typing import Ints, Sparse
from .cleaning import clean
from .documents import as_text, is_missing, text_column
from .words import phrases, split_words


class TextVectorizer(CountVectorizer, Estimator):
    """Count the words of raw text in any language.

    This is a :class:`~sklearn.feature_extraction.text.CountVectorizer` that drops HTML, URLs,
    e-mail addresses and @handles, gives each word one Unicode spelling, keeps vowel marks and
    contractions inside their words, and counts character n-grams in scripts without spaces.
    Missing cells are empty documents, and :meth:`partial_fit` learns new words.

    Parameters
    ----------
    input : {"content", "filename", "file"}, default="content"
        Whether a document is a text, a path or an open file.
    encoding : str, default="utf-8"
        How bytes and files are decoded.
    decode_error : {"strict", "ignore", "replace"}, default="strict"
        What to do with bytes that do not decode.
    strip_accents : {"ascii", "unicode"} or callable, default=None
        Remove accents. Both options damage scripts that write vowels as marks.
    lowercase : bool, default=True
        Whether to lower the case.
    preprocessor : callable, default=None
        Replaces all cleaning, `lowercase` and `strip_accents` included.
    tokenizer : callable, default=None
        Replaces the splitting into words.
    stop_words : "english" or list of str, default=None
        Words to leave out. The clusterers need no such list.
    token_pattern : str, default=None
        A regular expression for a word, which replaces the splitting into words.
    ngram_range : tuple of (int, int), default=(1, 1)
        The fewest and most words in a phrase. Scripts that are counted in character n-grams form
        no phrases.
    analyzer : {"word", "char", "char_wb"} or callable, default="word"
        Count words, count the cleaned text's characters, or replace every step.
    max_df, min_df : int or float, default=1.0 and 1
        Leave out words that are in more, or fewer, than this number or share of the documents.
    max_features : int, default=None
        Keep only this many of the commonest words.
    vocabulary : mapping or iterable, default=None
        The words to count, in place of those in the documents.
    binary : bool, default=False
        Count a word at most once per document.
    dtype : dtype, default=np.int64
        The type of the counts.

    Attributes
    ----------
    vocabulary_ : dict
        Each word's column.
    fixed_vocabulary_ : bool
        Whether `vocabulary` was given.

    Examples
    --------
    >>> from sklearn_hmom import TextVectorizer
    >>> vectorizer = TextVectorizer().fit(["<p>Didn't reach İstanbul</p> https://t.co/x", None])
    >>> vectorizer.get_feature_names_out().tolist()
    ["didn't", 'istanbul', 'reach']
    >>> vectorizer.partial_fit(["退款"]).get_feature_names_out().tolist()
    ["didn't", 'istanbul', 'reach', '款', '退', '退款']
    """

    # The documents are X under another name, not metadata for a Pipeline to route.
    __metadata_request__partial_fit: ClassVar = {"raw_documents": UNUSED}

    vocabulary_: dict[str, int]
    _too_common: list[str]  # the words that `max_df` left out, which no later batch may add

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[Any], str] | None = None,
        tokenizer: Callable[[str], list[str]] | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = None,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | Callable[[Any], Any] = "word",
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        binary: bool = False,
        dtype: Any = np.int64,
    ) -> None:
        super().__init__(
            input=input,
            encoding=encoding,
            decode_error=decode_error,
            strip_accents=strip_accents,
            lowercase=lowercase,
            preprocessor=preprocessor,
            tokenizer=tokenizer,
            stop_words=stop_words,
            token_pattern=token_pattern,
            ngram_range=ngram_range,
            analyzer=analyzer,
            max_df=max_df,
            min_df=min_df,
            max_features=max_features,
            vocabulary=vocabulary,
            binary=binary,
            dtype=dtype,
        )

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Sparse:
        """Learn the words, and count them.

        Parameters
        ----------
        raw_documents : iterable, Series or table with one column
            A text per document.
        y : None
            Ignored.

        Returns
        -------
        sparse matrix of shape (n_documents, n_words)
            The counts. If the fit fails or is interrupted, the vectorizer is left as it was.
        """
        X, words = self._count_all(raw_documents)
        if not len(words):
            raise ValueError(
                "Found an empty vocabulary: the documents are blank, or hold only punctuation, "
                "addresses and stop words. Check that this is the column with the text."
            )
        too_common: list[str] = []
        if self.vocabulary is None:
            kept, too_common = self._select(X, words, self.max_features)
            if not len(kept):
                raise ValueError(
                    "After pruning, no terms remain. Lower min_df or raise max_df; an integer is a "
                    "number of documents, and a float a share of them."
                )
            if len(kept) < len(words):
                X, words = X[:, kept], words[kept]
        self.vocabulary_ = {word: column for column, word in enumerate(words)}
        self.fixed_vocabulary_, self._too_common = self.vocabulary is not None, too_common
        return X

    def partial_fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Append a column for each new word. No column moves, and the first call is `fit`.

        A new word must meet `min_df` and `max_df` within its batch, and one that `max_df` has left
        out stays out. Nothing is added beyond `max_features`, or to a given `vocabulary`.

        Parameters
        ----------
        raw_documents : iterable, Series or table with one column
            A text per document.
        y : None
            Ignored.

        Returns
        -------
        self
            The vectorizer. If the call fails or is interrupted, it is left as it was.
        """
        if not hasattr(self, "vocabulary_"):
            self.fit(raw_documents)
            return self
        X, words = self._count_all(raw_documents)
        if self.vocabulary is not None or not len(words):
            return self
        known, barred = self.vocabulary_, set(self._too_common)
        new = np.flatnonzero([word not in known and word not in barred for word in words])
        room = None if self.max_features is None else max(self.max_features - len(known), 0)
        kept, too_common = self._select(X[:, new], words[new], room)
        added = {word: column for column, word in enumerate(words[new[kept]], len(known))}
        # In a batch too small for any word to pass, being too common says nothing.
        barring = too_common if len(kept) else []
        self.vocabulary_, self._too_common = known | added, self._too_common + barring
        return self

    def transform(self, raw_documents: Any) -> Sparse:
        """Count the known words.

        Parameters
        ----------
        raw_documents : iterable, Series or table with one column
            A text per document.

        Returns
        -------
        sparse matrix of shape (n_documents, n_words)
            The counts.
        """
        return super().transform(text_column(raw_documents))

    def decode(self, doc: Any) -> Any:
        """Return a document as a string, which is empty if the document is missing."""
        if is_missing(doc):
            return ""
        try:
            doc = super().decode(doc)
        except UnicodeDecodeError as error:
            raise ValueError(
                f"A document is not valid {self.encoding}: {error.reason} at byte {error.start}. "
                'Pass its encoding, such as encoding="cp1252", or decode_error="replace".'
            ) from error
        # The user's own functions may take any object, such as a list of tokens.
        return doc if self.preprocessor or callable(self.analyzer) else as_text(doc)

    def build_preprocessor(self) -> Callable[[str], str]:
        """Return the function that cleans a text."""
        if self.preprocessor is None and not self.strip_accents:
            return partial(clean, lowercase=self.lowercase)
        inherited: Callable[[str], str] = super().build_preprocessor()
        if self.preprocessor is not None:
            return inherited
        return lambda text: inherited(clean(text, lowercase=self.lowercase))

    def build_tokenizer(self) -> Callable[[str], list[str]]:
        """Return the function that splits a cleaned text into words."""
        return split_words if self._splits_words else super().build_tokenizer()

    def build_analyzer(self) -> Callable[[Any], list[str]]:
        """Return the function that turns a document into everything that is counted in it."""
        if self.analyzer != "word" or not self._splits_words or self.ngram_range[1] == 1:
            inherited: Callable[[Any], list[str]] = super().build_analyzer()
            return inherited
        single_words = copy(self)
        single_words.ngram_range = (1, 1)
        analyze = single_words.build_analyzer()
        return lambda doc: list(phrases(analyze(doc), *self.ngram_range))

    @property
    def _splits_words(self) -> bool:
        return self.tokenizer is None and self.token_pattern is None

    def _count_all(self, raw_documents: Any) -> tuple[Sparse, np.ndarray]:
        """Return the counts of all words, however rare or common, and the words."""
        for name, limit in ("min_df", self.min_df), ("max_df", self.max_df):
            if isinstance(limit, Integral):
                check_integer(name, limit, 1)
            else:
                check_real(name, limit, 0, 1)
        check_integer("max_features", self.max_features, 1, also=(None,))
        counter = copy(self)
        counter.min_df, counter.max_df, counter.max_features = 1, 1.0, None
        try:
            X = CountVectorizer.fit_transform(counter, text_column(raw_documents))
        except ValueError as error:
            if self.vocabulary is None and str(error).startswith("empty vocabulary"):
                return None, np.array([])
            raise
        return X, counter.get_feature_names_out()

    def _select(self, X: Sparse, words: np.ndarray, most: int | None) -> tuple[Ints, list[str]]:
        """Return the columns within the limits, and the words that are above `max_df`."""
        low, high = (
            limit * (1 if isinstance(limit, Integral) else X.shape[0])
            for limit in (self.min_df, self.max_df)
        )
        n_documents = np.bincount(X.indices, minlength=X.shape[1])
        kept = np.flatnonzero((low <= n_documents) & (n_documents <= high))
        if most is not None and len(kept) > most:
            totals = np.bincount(X.indices, X.data, X.shape[1])
            kept = np.sort(kept[np.argsort(-totals[kept], kind="stable")[:most]])
        return kept, words[n_documents > high].tolist()
