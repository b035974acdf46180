"""Read a reviewer's column: which rows were read, and the themes that each was given."""

import re
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import UNPLACED
from .._data.frames import as_text, cells
from .._data.targets import NOT_KNOWN, check_indicator, check_themes, matches, position_of
from .._labels.classifier import TopicClassifier
from .._model.mentions import tags_of
from .._model.taxonomy import Taxonomy
from .._update.arguments import as_clusters, is_list
from .._update.naming import find_category
from .._utils.typing import Bools, Ints, Sparse
from .counted import Level
from .source import Source

_SEPARATORS = re.compile("[;\uff1b\n]")  # between the themes in one cell
_NO_LABEL = object()  # stands for a row of an indicator that was read, and has no label


class Reviews(NamedTuple):
    """A reviewer's answers, as the rows of a `Level` and then the names that the model lacks."""

    is_read: Bools
    tags: Sparse  # (n_documents, n_rows + n_new_names) indicator
    new_names: list[str]


def has_several(source: Source) -> bool:
    """Tell whether the model gives a document any number of themes."""
    classifier = source.classifier
    return source.by_passage or (classifier is not None and classifier._is_multilabel)


def as_column(source: Source, y: Any) -> Any:
    """Turn the indicator that a classifier of several labels is fitted on into lists of them."""
    classifier = source.classifier
    if classifier is None or not has_several(source) or len(getattr(y, "shape", ())) != 2:
        return y
    classes = classifier.classes_[classifier._columns_of(y)]
    column: list[Any] = [None] * y.shape[0]
    is_labeled, table = check_indicator(y, y.shape[0], classifier.unlabeled)
    for row, marks in zip(np.flatnonzero(is_labeled), table, strict=True):
        if NOT_KNOWN not in marks:
            column[row] = classes[marks == 1].tolist() or [_NO_LABEL]
    return column


def read_reviews(source: Source, y: Any, level: Level, *, by_category: bool = False) -> Reviews:
    """Resolve names as `refit` does. With `by_category`, a category's name is an answer too."""
    column, classifier = cells(y), source.classifier
    taxonomy = source.model.taxonomy
    if classifier is not None:
        taxonomy = Taxonomy.of(map(as_text, classifier.classes_.astype(object)))
    answers = [_answers(cell, taxonomy) for cell in column]
    rows = np.repeat(np.arange(len(column)), list(map(len, answers)))
    given = np.fromiter((answer for some in answers for answer in some), object, len(rows))
    is_read = np.zeros(len(column), dtype=bool)
    if (has_none := np.fromiter((each is _NO_LABEL for each in given), bool)).any():
        is_read[rows[has_none]], rows, given = True, rows[~has_none], given[~has_none]

    if classifier is None:
        themes, new_names = _themes(given, taxonomy, by_category)
    else:
        themes, new_names = _classes(given, taxonomy, classifier)
    rows, themes = rows[themes != UNPLACED], themes[themes != UNPLACED]
    is_read[rows] = True
    tags = tags_of(rows, themes, len(taxonomy.themes) + len(new_names), taxonomy.other)
    tags.resize(len(column), tags.shape[1])
    if not has_several(source) and (crowded := np.flatnonzero(np.diff(tags.indptr) > 1)).size:
        raise ValueError(
            f"y holds {column[crowded[0]]!r:.100}, but this model gives a document one theme. "
            "Write the main one, or fit a TopicTree with passages=True."
        )
    members = sparse.block_diag([level.members, sparse.eye_array(len(new_names), dtype=np.int32)])
    return Reviews(is_read, sparse.csr_array(tags @ members.T).sign(), new_names)


def _answers(cell: Any, taxonomy: Taxonomy) -> list[Any]:
    """Split a cell at its separators, but not at those inside the name of a theme."""
    if not isinstance(cell, str):
        return list(cell) if is_list(cell) and not isinstance(cell, bytes) else [cell]
    answers, ends = [], [found.start() for found in _SEPARATORS.finditer(cell)]
    start = 0
    while ends:
        stops = [*ends, len(cell)]
        end = next((e for e in stops[:0:-1] if taxonomy.find(cell[start:e]) is not None), ends[0])
        answers.append(cell[start:end])
        start, ends = end + 1, [later for later in ends if later > end]
    return [*answers, cell[start:]]


def _themes(given: Any, taxonomy: Taxonomy, by_category: bool) -> tuple[Ints, list[str]]:
    """Return each answer's cluster or UNPLACED. Any of its themes stands for a category."""
    positions, themes = check_themes(given, len(given), numbers_are_names=any(taxonomy.names))
    for at, theme in enumerate(themes if by_category else ()):
        if taxonomy.find(theme) is None and (category := find_category(taxonomy, theme)):
            themes[at] = taxonomy.names[taxonomy.clusters_in(category)[0]]
    clusters, new_names = as_clusters(themes, taxonomy, "y")
    return np.append(clusters, [UNPLACED])[positions], new_names


def _classes(given: Any, taxonomy: Taxonomy, classifier: TopicClassifier) -> tuple[Ints, list[str]]:
    """With `unknown`, that is the right answer for any class that the classifier lacks."""
    is_skipped = matches(given, classifier.unlabeled)
    classes, new_names = _themes(np.where(is_skipped, "", given), taxonomy, False)
    if (position := position_of(-1, classifier.classes_)) is not None:  # elsewhere, it is a blank
        classes[matches(given, -1)] = position
    if (unknown := position_of(classifier.unknown, classifier.classes_)) is None:
        return classes, new_names
    return np.where(classes < len(classifier.classes_), classes, unknown), []
