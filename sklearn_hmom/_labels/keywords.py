"""Turn a few words per class into labeled documents."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._data.targets import as_numbers, check_keywords, check_marker, check_targets, matches


def with_keywords(
    texts: Any,
    keywords: Mapping[Any, Iterable[str]],
    y: ArrayLike | None = None,
    *,
    unlabeled: object = -1,
) -> tuple[Any, NDArray[Any]]:
    """Append each class's keywords to the texts, as short labeled documents.

    They pass through any vectorizer, and let :class:`TopicClassifier` start with no labeled row.

    Parameters
    ----------
    texts : sequence of str, Series or DataFrame of one column
        The documents. They are left as they are.
    keywords : dict
        For each class, a list of words or short phrases that are common in it and rare elsewhere.
    y : array-like of shape (n_documents,), default=None
        The labels so far, with `unlabeled` where there is none.
    unlabeled : str or number, default=-1
        The value that marks a row without a label. Give the classifier the same one.

    Returns
    -------
    texts : list, ndarray, Series or DataFrame
        The documents, and then one for each keyword. An array, Series or DataFrame stays one,
        with its name; pandas rows are numbered from 0.
    y : ndarray of shape (n_documents + n_keywords,)
        Their labels.

    Examples
    --------
    >>> from sklearn_hmom import with_keywords
    >>> texts, y = with_keywords(["A late goal"], {"sport": ["goal", "cup"], "space": ["moon"]})
    >>> texts
    ['A late goal', 'goal', 'cup', 'moon']
    >>> y.tolist()
    [-1, 'sport', 'sport', 'space']
    """
    check_marker("unlabeled", unlabeled)
    if unlabeled is None:
        raise ValueError("unlabeled=None marks no row. Pass a value such as -1, '' or np.nan.")
    words, classes = check_keywords(keywords)
    if matches(classes, unlabeled).any():
        raise ValueError(
            f"A class in keywords cannot be told from unlabeled={unlabeled!r}. Rename that class, "
            "or pass another marker."
        )
    longer = _append(texts, words)
    n_texts = len(longer) - len(words)
    labels = np.full(n_texts, unlabeled, dtype=object)
    if y is not None:
        is_labeled, known = check_targets(y, n_texts, unlabeled)
        labels[is_labeled] = known
    labels = np.concatenate([labels, classes])
    given = labels[~matches(labels, unlabeled)]
    if len({isinstance(label, str) for label in given}) > 1:
        raise ValueError(
            "The classes in keywords and y mix strings and numbers. Name the classes in keywords "
            "as y does."
        )
    check_targets(given, len(given), unlabeled)
    # Beside an integer marker, True and False stay themselves only in an array of objects.
    is_whole = all(isinstance(label, int | np.integer) for label in labels)
    has_flags = any(isinstance(label, bool) for label in given)
    return longer, as_numbers(labels) if is_whole and not has_flags else labels


def _append(texts: Any, words: list[str]) -> Any:
    """Return the texts and then the words, in the kind of container that the texts came in."""
    shape = getattr(texts, "shape", (0,))
    is_column = np.iterable(texts) and len(shape) > 0 and shape[1:] in ((), (1,))
    if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "nnz") or not is_column:
        raise ValueError(
            'texts must be one column of raw documents, such as df["text"] or a list. To use '
            "embeddings too, give LandmarkVectorizer an encoder, which then embeds the keywords."
        )
    cells = [*(np.asarray(texts, dtype=object)[:, 0] if shape[1:] else texts), *words]
    if isinstance(texts, np.ndarray):
        return np.array(cells, dtype=object).reshape(-1, *shape[1:])
    for library in filter(None, map(sys.modules.get, ("pandas", "polars"))):
        if isinstance(texts, library.DataFrame):
            return library.DataFrame({texts.columns[0]: cells})
        if isinstance(texts, library.Series):
            return library.Series(cells).rename(texts.name)
    return cells
