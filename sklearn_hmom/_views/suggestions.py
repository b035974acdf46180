"""Choose the documents whose review teaches a model most. See docs/method-labels.md."""

import heapq
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils import check_random_state

from .._coding.coder import Coder
from .._coding.reading import Reading, text_keys, uncounted
from .._data.block import UNPLACED
from .._data.frames import computed, reusable
from .._data.parts import Part, pair
from .._labels.suggestions import check_enough, check_exclude, suggest_by_topics
from .._utils.checks import check_integer
from .._utils.typing import Ints, Seed
from .reviews import read_reviews
from .source import count, find_source

MAX_COMPARED = 4000  # distinct documents, and as many reviewed ones; their similarities take 64 MB
MAX_CHOSEN = 1000  # later suggestions are random, which by then teach as much


def suggest_documents(*args: Any, **kwargs: Any) -> Ints:
    """Choose the rows to review or label next. It takes a tree and its texts, or proportions::

        suggest_documents(tree, X, n, *, y=None, exclude=None, random_state=0)
        suggest_documents(X, n, *, y=None, unlabeled=None, exclude=None, random_state=0)

    For a tree, each row resembles many documents that no earlier one does. Once `refit` has taught
    it, those that it is in doubt about count most. These rows are no sample for :func:`audit`.

    Proportions are grouped by their main topic. Large groups, groups with few labels and groups
    whose labels disagree come first. Within a group, the first row is the most typical one, and
    each later row makes the labeled rows resemble the whole group as closely as it can.

    Parameters
    ----------
    tree : TopicTree or Pipeline
        A fitted tree. Texts that it has been given a theme for are not suggested.
    X : texts, or {array-like, sparse matrix} of shape (n_documents, n_topics)
        All the documents, labeled or not: as the tree takes them, or else as topic proportions,
        which are scaled to sum 1. A Dask collection is brought into memory.
    n : int
        The number of rows to suggest.
    y : array-like of shape (n_documents,) or (n_documents, n_labels), default=None
        The labels so far; for a tree, as :meth:`TopicTree.refit` takes them. Rows that have one
        are not suggested.
    unlabeled : str or number, default=None
        With proportions, the value in `y` that marks a row without a label; required with `y`.
        Other spellings count too; ``np.nan`` and ``""`` stand for any missing or blank value.
    exclude : array-like of int or bool, default=None
        Rows not to suggest, as positions or as a mask: those that were skipped, say. To look only
        for new classes, exclude the rows that a classifier does not predict as `unknown`.
    random_state : int, RandomState instance or None, default=0
        Breaks ties between equally good rows. For a tree, it also draws the 4,000 to choose from.

    Returns
    -------
    ndarray of shape (n,)
        Distinct row positions, the most useful first. Copies of a row that is labeled, excluded
        or already suggested come only when no other row is left, and empty documents last.

    Examples
    --------
    >>> from sklearn_hmom import TopicTree, suggest_documents
    >>> texts = ["parcel late", "late, lost parcel", "lost box", "card", "card fee", "fee again"]
    >>> sorted(texts[row] for row in suggest_documents(TopicTree(2).fit(texts), texts, 2))
    ['card fee', 'late, lost parcel']
    >>> theta = [[1.0, 0.0], [0.9, 0.1], [0.7, 0.3], [0.1, 0.9], [0.3, 0.7], [0.0, 1.0]]
    >>> suggest_documents(theta, 2)
    array([1, 3])
    >>> suggest_documents(theta, 1, y=["sport", "", "", "", "", ""], unlabeled="")
    array([3])
    """
    if "tree" in kwargs or (args and hasattr(args[0], "get_params")):
        return suggest_for_tree(*args, **kwargs)
    return suggest_by_topics(*args, **kwargs)


def suggest_for_tree(
    tree: Any,
    X: Any,
    n: int,
    *,
    y: Any = None,
    exclude: ArrayLike | None = None,
    random_state: Seed = 0,
) -> Ints:
    source = find_source(tree)
    if (coder := source.coder) is None:
        raise TypeError(
            "Only a TopicTree comes before the documents. For another model, pass its topic "
            "proportions, as in suggest_documents(model.transform(X), 20)."
        )
    check_integer("n", n, 0)
    (part,) = pair(computed(reusable(X)), y=y).items
    documents = uncounted(Part(count(source.steps, part.X), {}), by_passage=False)
    keys = documents.keys
    is_read = coder.model.taxonomy.reviewed(keys) != UNPLACED
    if y is not None:
        is_read |= read_reviews(source, part.columns["y"], source.level()).is_read
    is_open = ~is_read & ~check_exclude(exclude, len(keys))
    check_enough(n, is_open)

    # Every later tie goes to the first row, so one shuffle breaks them all.
    order = check_random_state(random_state).permutation(len(keys))
    _, first, copy_of = np.unique(keys[order], return_index=True, return_inverse=True)
    n_copies = np.bincount(copy_of)[copy_of][np.argsort(order)]
    distinct = order[np.sort(first)]
    is_fresh = ~np.isin(keys[distinct], keys[~is_open])
    fresh = distinct[is_fresh]
    known = distinct[np.isin(keys[distinct], keys[is_read])][:MAX_COMPARED]
    is_empty = keys == text_keys(np.array([""], dtype=object))[0]

    chosen = compared = fresh[:MAX_COMPARED]
    if len(compared):
        rows = coder.reader.counted(documents.take(np.append(compared, known)))
        is_empty |= np.isin(keys, keys[compared[rows.is_empty[: len(compared)]]])
        chosen = compared[_best(coder, rows, n_copies[compared], min(n, MAX_CHOSEN))]
    ranked = np.concatenate([chosen, fresh, order[is_open[order]]])
    ranked = ranked[np.sort(np.unique(ranked, return_index=True)[1])]
    return np.asarray(ranked[np.argsort(is_empty[ranked], kind="stable")][:n], dtype=np.intp)


def _best(coder: Coder, rows: Reading, n_copies: Ints, n: int) -> Ints:
    """Choose among the first rows, which have `n_copies`. The others have been reviewed."""
    n_open, counts = len(n_copies), sparse.csr_array(rows.block().counts).log1p()
    features = TfidfTransformer().fit_transform(counts).astype(np.float32)
    similarities = (features[:n_open] @ features[:n_open].T).toarray()
    covered = np.zeros(n_open, np.float32)
    if len(rows) > n_open:
        covered = (features[:n_open] @ features[n_open:].T).toarray().max(axis=1)
    weights = n_copies * ~rows.is_empty[:n_open] * 1.0
    if coder.model.assigner.stages[0].lesson is not None:  # only then do its doubts mean much
        ranked = np.sort(coder.probabilities(rows, coder.code(rows))[:n_open], axis=1)
        weights *= (1 - ranked[:, -1] + ranked[:, -2:-1].sum(axis=1)) ** 2
    # Reviewing a row settles its copies, but the row itself is not what the others learn from.
    np.fill_diagonal(similarities, 1 - 1 / n_copies)
    return _covering(similarities, weights.astype(np.float32), covered, n)


def _covering(similarities: Any, weights: Any, covered: Any, n: int) -> Ints:
    """Add the row that most raises each row's highest similarity to a chosen one, n times.

    This is greedy facility location. A row's gain only falls, so an old one is an upper bound.
    """
    queue, chosen = [(-np.inf, row) for row in range(len(weights))], list[int]()
    while queue and len(chosen) < n:
        row = heapq.heappop(queue)[1]
        gain = round(float(np.maximum(similarities[row] - covered, 0) @ weights), 4)
        if queue and (-gain, row) > queue[0]:
            heapq.heappush(queue, (-gain, row))
            continue
        chosen.append(row)
        covered = np.maximum(covered, similarities[row])
        covered[row] = 1
    return np.array(chosen, dtype=np.intp)
