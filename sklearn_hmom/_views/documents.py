"""The documents that show what a node is about."""

from collections.abc import Iterable
from typing import Any

from .._data.frames import is_missing
from .._describe.listing import printable
from .._utils.checks import check_integer
from .._vectorizers.visible import masked, visible_text
from .source import find_source


def typical_documents(
    model: Any, X: Any, n: int = 5, *, nodes: Iterable[int | str] | None = None
) -> list[list[int]]:
    """Return the rows of X that best show each cluster, or each given node.

    Of the rows that the model assigns to a node, the first is the one whose words best match the
    node's key words. Each later one favors the words that the earlier ones left out, so that the
    list covers the node's subtopics. Copies and near-copies of a chosen row are left out.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str
        Training documents or new ones, as `model` takes them: counts, or a pipeline's raw input.
    n : int, default=5
        Rows per list. A node with fewer gives fewer; rows with no known word are never chosen.
    nodes : list of int or str, default=None
        Names, or node numbers as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every
        cluster.

    Returns
    -------
    list of list of int
        Row positions for each cluster or node, best first.

    See Also
    --------
    top_words : The words that describe a node.

    Examples
    --------
    >>> from sklearn_hmom import HierarchicalMoMClustering, typical_documents
    >>> X = [[9, 1, 0, 0], [5, 5, 0, 0], [1, 8, 0, 0], [0, 0, 1, 7], [0, 0, 5, 6]]
    >>> typical_documents(HierarchicalMoMClustering(2).fit(X), X, 1)
    [[1], [4]]
    """
    check_integer("n", n, 1)
    source = find_source(model)
    chosen = source.select(nodes)
    counted = source.code(X, quotes=True)
    best = source.typical(counted.quotable, source.nodes.members[chosen], n) if len(chosen) else []
    return [list(dict.fromkeys(counted.quoted[some].tolist())) for some in best]


def excerpt(document: Any, letters: int, *, is_chosen: bool = False) -> str:
    """Return the start of a document as one printable line.

    Unless the user has chosen this text to be shown, markup goes and private details are masked.
    """
    if is_missing(document):
        return ""
    text = document.decode(errors="replace") if isinstance(document, bytes) else str(document)
    text = " ".join((text if is_chosen else masked(visible_text(text))).split())
    return printable(text[:letters]) + ("…" if len(text) > letters else "")
