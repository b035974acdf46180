"""Count the words of raw text in any language."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import partial
from itertools import count
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.metadata_routing import UNUSED

from .._data.frames import as_text, is_dask, is_missing, iterate_cells, text_column
from .._numeric.compiled import compiled_module
from .._utils.checks import check_integer, check_real
from .._utils.estimator import Estimator
from .._utils.typing import Bools, Ints, Sparse
from .._utils.warning import warn
from .cleaning import clean
from .counting import CompiledCounter, CsrArrays, Tally, add_tallies, csr_type
from .placeholders import digest_name
from .words import phrases, split_words

# Replacing one of these methods changes what is counted, which the kernel would not notice.
_STEPS = frozenset({"decode", "build_preprocessor", "build_tokenizer", "build_analyzer"})


class TextVectorizer(CountVectorizer, Estimator):
    """Count the words of raw text in any language.

    This is a :class:`~sklearn.feature_extraction.text.CountVectorizer` that drops HTML, URLs,
    e-mail addresses and @handles, gives each word one Unicode spelling, keeps vowel marks and
    contractions inside their words, and counts character n-grams in scripts without spaces.
    Missing cells are empty documents, and :meth:`partial_fit` learns new words. The counting is
    compiled, and takes a Dask Series too.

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
    n_jobs : int, default=None
        The number of threads that count; -1 is all processors. The result is the same. Counting
        that runs in Python, as with your own `tokenizer` or `analyzer`, uses one.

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
    _n_documents: int  # in all batches so far
    _too_common: dict[str, int]  # how many of those hold each word that `max_df` left out
    _has_digests = False  # whether `conceal` has put placeholders in the vocabulary
    _joins = True  # False for a vocabulary from before format 4: see `split_words`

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
        n_jobs: int | None = None,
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
        self.n_jobs = n_jobs

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Sparse:
        """Learn the words, and count them.

        Parameters
        ----------
        raw_documents : iterable, Series or table with one column
            A text per document. It may be a Dask collection.
        y : None
            Ignored.

        Returns
        -------
        sparse matrix of shape (n_documents, n_words)
            The counts; a lazy Dask array of such chunks for a Dask collection. If the fit fails or
            is interrupted, the vectorizer is left as it was.
        """
        with self._replaced_by_draft() as draft:
            draft._has_digests, draft._joins = False, True
            return draft._learn_words(raw_documents)

    def partial_fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Append a column for each new word. No column moves, and the first call is `fit`.

        A new word must meet `min_df` within its batch, and `max_df` over all documents so far.
        Nothing is added beyond `max_features`, or to a given `vocabulary`.

        Parameters
        ----------
        raw_documents : iterable, Series or table with one column
            A text per document. It may be a Dask collection.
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
        given = self._check_parameters()
        tally = self._read(raw_documents)[0]
        if given is not None or not tally.words:
            return self
        known, n_documents = self._spelled_out(tally.words), self._n_documents + sum(tally.n_rows)
        is_new = np.array([word not in known for word in tally.words])
        so_far = tally.n_documents + [self._too_common.get(word, 0) for word in tally.words]
        is_common = so_far > _number_of(self.max_df, n_documents)
        room = None if self.max_features is None else max(self.max_features - len(known), 0)
        kept = self._select(tally, is_new & ~is_common, room)
        added = {tally.words[word]: column for column, word in enumerate(kept, len(known))}
        too_common = self._too_common | {
            word: int(number)
            for word, number, is_barred in zip(tally.words, so_far, is_new & is_common, strict=True)
            if is_barred or word in self._too_common
        }
        too_common = {word: number for word, number in too_common.items() if word not in added}
        self.vocabulary_ = known | added
        self._n_documents, self._too_common = n_documents, too_common
        return self

    def transform(self, raw_documents: Any) -> Sparse:
        """Count the known words.

        Parameters
        ----------
        raw_documents : iterable, Series or table with one column
            A text per document. It may be a Dask collection.

        Returns
        -------
        sparse matrix of shape (n_documents, n_words)
            The counts; a lazy Dask array of such chunks for a Dask collection.
        """
        if not hasattr(self, "vocabulary_"):
            super().transform([])  # which takes a given vocabulary, or says that it is not fitted
        if is_dask(raw_documents):
            return self._count_lazily(raw_documents, self.vocabulary_, None)
        return self._count_known(text_column(raw_documents))[0]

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
        joins = self._joins and self.analyzer == "word" and self._splits_words
        cleaned = partial(clean, lowercase=self.lowercase, joins=joins)
        if self.preprocessor is None and not self.strip_accents:
            return cleaned
        inherited: Callable[[str], str] = super().build_preprocessor()
        if self.preprocessor is not None:
            return inherited
        return lambda text: inherited(cleaned(text))

    def build_tokenizer(self) -> Callable[[str], list[str]]:
        """Return the function that splits a cleaned text into words."""
        own = partial(split_words, joins=self._joins)
        return own if self._splits_words else super().build_tokenizer()

    def build_analyzer(self) -> Callable[[Any], list[str]]:
        """Return the function that turns a document into everything that is counted in it."""
        if self.analyzer != "word" or not self._splits_words or self.ngram_range[1] == 1:
            inherited: Callable[[Any], list[str]] = super().build_analyzer()
            return inherited
        single_words = copy(self)
        single_words.ngram_range = (1, 1)
        analyze = single_words.build_analyzer()
        return lambda doc: list(phrases(analyze(doc), *self.ngram_range))

    def _learn_words(self, raw_documents: Any) -> Sparse:
        """Set the vocabulary, and return the counts."""
        given = self._check_parameters()
        if given is not None:
            self._warn_of_unmatchable(given)
            self.vocabulary_, self.fixed_vocabulary_ = given, True
            self._n_documents, self._too_common = 0, {}
            return TextVectorizer.transform(self, raw_documents)

        tally, counts_of = self._read(raw_documents)
        if not tally.words:
            raise ValueError(
                "Found an empty vocabulary: the documents are blank, or hold only punctuation, "
                "addresses and stop words. Check that this is the column with the text."
            )
        n_documents = sum(tally.n_rows)
        is_common = tally.n_documents > _number_of(self.max_df, n_documents)
        kept = self._select(tally, ~is_common, self.max_features)
        if not len(kept):
            raise ValueError(
                "After pruning, no terms remain. Lower min_df or raise max_df; an integer is a "
                "number of documents, and a float a share of them."
            )
        vocabulary = dict(zip(map(tally.words.__getitem__, kept.tolist()), count()))
        if counts_of is None:
            X = self._count_lazily(raw_documents, vocabulary, tally.n_rows)
        else:
            X = counts_of(kept)
        too_common = {tally.words[i]: int(tally.n_documents[i]) for i in np.flatnonzero(is_common)}
        self.vocabulary_, self.fixed_vocabulary_ = vocabulary, False
        self._n_documents, self._too_common = n_documents, too_common
        return X

    @property
    def _splits_words(self) -> bool:
        return self.tokenizer is None and self.token_pattern is None

    def _check_parameters(self) -> dict[str, int] | None:
        """Raise or warn as a fit does. Return the given vocabulary, if any, in column order."""
        for name, limit in ("min_df", self.min_df), ("max_df", self.max_df):
            if isinstance(limit, Integral):
                check_integer(name, limit, 1)
            else:
                check_real(name, limit, 0, 1)
        check_integer("max_features", self.max_features, 1, also=(None,))
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise ValueError(
                f"n_jobs={self.n_jobs!r} is not valid. Pass a number of threads, -1 for all "
                "processors, or None."
            )
        return dict(zip(self._count_in_python([])[1], count())) or None

    def _warn_of_unmatchable(self, vocabulary: dict[str, int]) -> None:
        """Warn of given words that the tokenizer never yields. scikit-learn warns of capitals."""
        if self.analyzer != "word" or not self._splits_words or not self._has_own_steps:
            return
        unmatchable = [
            word
            for word in vocabulary
            if not (self.lowercase and any(map(str.isupper, word)))
            and word not in phrases(split_words(word), *self.ngram_range)
        ]
        if unmatchable:
            warn(
                f"{len(unmatchable)} of the given vocabulary's words will never be counted, such "
                f"as {unmatchable[0]!r}, which is split into {split_words(unmatchable[0])}. Pass "
                "a tokenizer that keeps them whole, or an ngram_range that covers their phrases.",
                UserWarning,
            )

    def _read(self, raw_documents: Any) -> tuple[Tally, Callable[[Ints], Sparse] | None]:
        """Tally all words, however rare or common.

        Also return a function that gives the counts of chosen words, or None on Dask.
        """
        if is_dask(raw_documents):
            from .partitions import reduce_partitions

            tally_list = self._for_workers({})._tally_list
            return reduce_partitions(raw_documents, tally_list, add_tallies), None
        documents, counter = text_column(raw_documents), self._compiled_counter()
        if counter is not None:
            tally, arrays_of = counter.count_all(self._texts(documents))
            return tally, lambda kept: self._matrix(arrays_of(kept), len(kept))
        X, words = self._count_in_python(documents)
        n_documents = np.bincount(X.indices, minlength=len(words))
        totals = np.bincount(X.indices, X.data, len(words)).astype(np.int64)
        tally = Tally((X.shape[0],), words, n_documents, totals)
        return tally, lambda kept: X if len(kept) == len(words) else X[:, kept]

    def _count_known(self, documents: Iterable[Any]) -> tuple[Sparse, Ints]:
        """Return the counts of the known words, and each document's number of tokens."""
        vocabulary, alias = self.vocabulary_, digest_name if self._has_digests else None
        if (counter := self._compiled_counter()) is not None:
            arrays, n_tokens = counter.count_known(self._texts(documents), vocabulary, alias)
            return self._matrix(arrays, len(vocabulary)), n_tokens
        analyze, lengths = self.build_analyzer(), []

        def tokens_of(document: Any) -> list[Any]:
            tokens = list(analyze(document))
            lengths.append(len(set(tokens) if self.binary else tokens))
            return (
                [each if each in vocabulary else alias(each) for each in tokens]
                if alias
                else tokens
            )

        of_tokens = CountVectorizer(analyzer=iter, binary=self.binary, dtype=self.dtype)
        of_tokens.vocabulary_ = vocabulary
        return of_tokens.transform(map(tokens_of, documents)), np.array(lengths, dtype=np.int64)

    def _spelled_out(self, words: list[str]) -> dict[str, int]:
        """Return the vocabulary with these words in place of their digests."""
        known = self.vocabulary_
        if not self._has_digests:
            return known
        by_digest = {digest_name(word): word for word in words if word not in known}
        return {by_digest.get(name, name): column for name, column in known.items()}

    def _tally_list(self, documents: list[Any]) -> Tally:
        return self._read(documents)[0]._replace(n_rows=(len(documents),))

    def _select(self, tally: Tally, is_candidate: Bools, most: int | None) -> Ints:
        """Return the candidates that meet `min_df`, or the `most` commonest of them."""
        least = _number_of(self.min_df, sum(tally.n_rows))
        kept = np.flatnonzero(is_candidate & (tally.n_documents >= least))
        if most is not None and len(kept) > most:
            kept = np.sort(kept[np.argsort(-tally.totals[kept], kind="stable")[:most]])
        return kept

    def _count_in_python(self, documents: Iterable[Any]) -> tuple[Sparse, list[str]]:
        """Fit a copy without limits as scikit-learn does. With no words, the matrix has no rows."""
        counter = copy(self)
        counter.min_df, counter.max_df, counter.max_features = 1, 1.0, None
        try:
            X = CountVectorizer.fit_transform(counter, documents)
        except ValueError as error:
            if self.vocabulary is None and str(error).startswith("empty vocabulary"):
                return sparse.csr_array((0, 0)), []
            raise
        return X, list(counter.get_feature_names_out())

    @property
    def _has_own_steps(self) -> bool:
        return type(self) is TextVectorizer and _STEPS.isdisjoint(vars(self))

    def _compiled_counter(self) -> CompiledCounter | None:
        """Return the kernel's counter, or None if the words must be found in Python."""
        kernels = compiled_module("words")
        if not (kernels and self.analyzer == "word" and self._splits_words and self._has_own_steps):
            return None
        shortest, longest = self.ngram_range
        if not 1 <= shortest <= longest:
            return None
        return CompiledCounter(
            kernels,
            lowercase=bool(self.lowercase) if self._kernel_cleans else None,
            joins=self._joins,
            stop_words=self.get_stop_words() or (),
            ngram_range=(shortest, longest),
            n_jobs=self.n_jobs,
            dtype=self.dtype,
            binary=bool(self.binary),
        )

    @property
    def _kernel_cleans(self) -> bool:
        return self.preprocessor is None and not self.strip_accents

    def _texts(self, documents: Iterable[Any]) -> Iterable[str]:
        """Decode the documents for the kernel, and clean them if it cannot."""
        documents = iterate_cells(documents)
        if self.input != "content":
            texts: Iterable[str] = map(self.decode, documents)
        else:
            texts = (cell if type(cell) is str else self.decode(cell) for cell in documents)
        return texts if self._kernel_cleans else map(self.build_preprocessor(), texts)

    def _matrix(self, arrays: CsrArrays, n_columns: int) -> Sparse:
        return csr_type()(arrays, shape=(len(arrays[2]) - 1, n_columns))

    def _for_workers(self, vocabulary: dict[str, int]) -> Self:
        """Return a copy for Dask's tasks, which later fits of this vectorizer do not change."""
        frozen = copy(self)
        frozen.vocabulary_, frozen.n_jobs = vocabulary, 1
        return frozen

    def _count_lazily(
        self, X: Any, vocabulary: dict[str, int], n_rows: tuple[int, ...] | None
    ) -> Sparse:
        from .partitions import stack_partitions

        # Not a subclass's `transform`, which would run on each chunk and again on the whole.
        transform = partial(TextVectorizer.transform, self._for_workers(vocabulary))
        return stack_partitions(X, transform, n_rows)

    def _migrate(self, state: dict[str, Any], version: int) -> dict[str, Any]:
        if version == 3 and "vocabulary_" in state:
            return state | {"_joins": False}
        if version != 2:
            return state
        state = {"n_jobs": None} | state  # for a subclass with parameters of its own
        if "_too_common" not in state:
            return state
        # Format 2 counted no documents. Suppose that there were as many as words, which is the
        # usual order of size, and that all of them held the words that `max_df` left out.
        n_documents = max(len(state["vocabulary_"]), int(state["max_df"]) + 1)
        too_common = dict.fromkeys(state["_too_common"], n_documents)
        return state | {"_n_documents": n_documents, "_too_common": too_common}


def _number_of(limit: float, n_documents: int) -> float:
    """Return `min_df` or `max_df` as a number of documents."""
    return limit if isinstance(limit, Integral) else limit * n_documents
