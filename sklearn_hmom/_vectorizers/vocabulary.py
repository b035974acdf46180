"""Conceal words in any fitted vectorizer, and count the tokens that it does not know."""

from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline

from .._data.frames import text_column
from .._utils.typing import Bools, Ints, Sparse
from .placeholders import digest_name, is_concealed, is_number, is_unmatched, unmatched_name
from .steps import names_after
from .text import TextVectorizer

__all__ = ["conceal", "count_with_totals", "forgotten", "is_concealed"]


def conceal(vectorizer: Any, columns: ArrayLike) -> Any:
    """Return a copy in which placeholders stand for the words of these columns. No column moves.

    A TextVectorizer goes on counting such a word by its digest, until `partial_fit` meets it and
    spells it out again. A word of four or more digits is forgotten, as is any word of another
    CountVectorizer: its column stays empty. Pipelines and unions are opened. A given `vocabulary`,
    a frozen vectorizer and one of an unknown kind are the user's own, and come back as they are.
    """
    columns = np.asarray(columns, dtype=np.intp)
    if isinstance(vectorizer, FeatureUnion):
        return _conceal_in_union(vectorizer, columns)
    if isinstance(vectorizer, Pipeline):
        return _conceal_in_pipeline(vectorizer, columns)
    if not isinstance(vectorizer, CountVectorizer) or vectorizer.fixed_vocabulary_:
        return vectorizer
    concealed, keeps_digests = copy(vectorizer), isinstance(vectorizer, TextVectorizer)
    private = set(columns.tolist())
    vocabulary: dict[Any, int] = {}
    for word, column in vectorizer.vocabulary_.items():
        if column in private and not is_concealed(word):
            word = digest_name(word) if keeps_digests else None
        vocabulary[unmatched_name(column) if word is None or word in vocabulary else word] = column
    concealed.vocabulary_ = vocabulary
    if keeps_digests:
        concealed._has_digests = True
        concealed._too_common = {word: n for word, n in vectorizer._too_common.items() if n > 1}
    return concealed


def forgotten(vectorizer: Any, columns: Ints) -> Bools | None:
    """Mark the columns that would stay empty after `conceal`. Return None if there are none."""
    if isinstance(vectorizer, TextVectorizer) and not vectorizer.fixed_vocabulary_:
        numbers = [
            c for w, c in vectorizer.vocabulary_.items() if is_number(w) and not is_concealed(w)
        ]
        is_lost = np.zeros(len(vectorizer.vocabulary_), dtype=bool)
        is_lost[np.intersect1d(numbers, columns).astype(np.intp)] = True
    else:
        names = names_after([conceal(vectorizer, columns)])
        is_lost = np.fromiter(map(is_unmatched, () if names is None else names), bool)
    return is_lost if is_lost.any() else None


def count_with_totals(vectorizer: Any, texts: Iterable[Any]) -> tuple[Sparse, Ints]:
    """Return `transform(texts)`, and what each row would sum to if every word had a column.

    Stop words are in neither. Where the rows are weights and not counts, as from a TfidfVectorizer
    or a Pipeline, nothing is known of other words, and the totals are the rows' own sums.
    """
    if isinstance(vectorizer, TextVectorizer) and vectorizer._has_own_steps:
        return vectorizer._count_known(text_column(texts))
    texts = list(text_column(texts))
    counts = vectorizer.transform(texts)
    if not isinstance(vectorizer, CountVectorizer) or isinstance(vectorizer, TfidfVectorizer):
        return counts, np.ravel(counts.sum(axis=1))
    tokens = map(vectorizer.build_analyzer(), texts)
    return counts, np.fromiter(map(len, map(set if vectorizer.binary else list, tokens)), np.int64)


def _conceal_in_union(union: Any, columns: Ints) -> Any:
    concealed, start = copy(union), 0
    concealed.transformer_list = []
    for name, part in union.transformer_list:
        if part != "drop":
            if not hasattr(part, "get_feature_names_out"):  # then no column has a word
                return union
            stop = start + len(part.get_feature_names_out())
            part = conceal(part, columns[(start <= columns) & (columns < stop)] - start)
            start = stop
        concealed.transformer_list.append((name, part))
    return concealed


def _conceal_in_pipeline(pipeline: Any, columns: Ints) -> Any:
    """Conceal the counting step's words, but for those that come out in the other columns."""
    steps = [step for _, step in pipeline.steps]
    counts_words = [isinstance(step, CountVectorizer | FeatureUnion | Pipeline) for step in steps]
    if not any(counts_words):
        return pipeline
    at = counts_words.index(True)
    try:
        words, names = steps[at].get_feature_names_out(), pipeline[at:].get_feature_names_out()
    except AttributeError:  # a step does not name its columns
        return pipeline
    if not set(names) <= set(words):  # later steps mix the words, so each may matter
        return pipeline
    readable = set(np.delete(names, columns))
    private = np.flatnonzero([word not in readable for word in words])
    concealed = copy(pipeline)
    concealed.steps = list(pipeline.steps)
    concealed.steps[at] = pipeline.steps[at][0], conceal(steps[at], private)
    return concealed
