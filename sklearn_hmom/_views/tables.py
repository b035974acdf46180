"""The themes, their categories and the codebook as pandas tables."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .._coding.codebook import COLUMNS, exported
from .._data.frames import import_pandas
from .._describe.nodes import Nodes
from .._describe.words import key_words_of, row_of, shorten
from .._numeric.sparse import divide
from .._utils.checks import check_integer, check_option
from .counted import Counted, Level
from .source import Source, find_source

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_GROUPS = 2  # steps of a path above the cluster
MAX_PATH_LETTERS = 60  # a longer path keeps only its top group


def topic_info(
    model: Any,
    X: Any = None,
    *,
    n_words: int = 6,
    n_examples: int = 1,
    level: str = "theme",
    counts: str | None = None,
    sample_weight: Any = None,
    leaf_names: Iterable[Any] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> "DataFrame":
    """Return a table with a row per cluster, or per category. It needs pandas.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str, default=None
        Documents as `model` takes them, which are counted, and from which examples are chosen.
    n_words : int, default=6
        Words per cluster. They tell it from the whole corpus, where those of :func:`top_words` tell
        it from its sibling.
    n_examples : int, default=1
        Documents of X per cluster, chosen as by :func:`typical_documents`.
    level : {"theme", "category"}, default="theme"
        What a row describes. Only a :class:`TopicTree` has categories.
    counts : {"training", "X"}, default=None
        What to count: all the documents that the model has learned from, or the rows of X. By
        default X, if it is given.
    sample_weight : array-like of shape (n_documents,), default=None
        What each row of X counts as, such as its weight in a survey.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column, as in :func:`top_words`.

    Returns
    -------
    pandas.DataFrame
        `cluster`, the number that `predict` gives; `id`, which edits never change; `name`, or
        None; for a TopicTree, its `category`; `size`; `share`; `blank`; `words`, joined by commas;
        and `path`, with the groups that hold the cluster, and then itself. A category has its
        `clusters` in place of the first, and no path. Other comes last.

        `blank` counts the documents without words that the cluster gets. They are in no share, and
        in no size but that of Other. With passages, a document counts once under each theme that
        it mentions, so shares can add up to over 1.

        With X, also `row`, the position of the most typical document, and, if X holds text, that
        `document` or its passage. More examples are in `row_2`, `document_2` and so on. They are
        missing where a cluster has too few rows in X.

    See Also
    --------
    document_info : A row per document.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, topic_info
    >>> texts = ["late goal wins", "goal wins cup", "cup goal", "moon orbit probe", "moon probe"]
    >>> pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> topic_info(pipe, texts, n_words=1)[["cluster", "size", "share", "words"]]
       cluster  size  share words
    0        0     3    0.6  goal
    1        1     2    0.4  moon
    """
    pd = import_pandas("topic_info")
    check_integer("n_words", n_words, 1)
    check_integer("n_examples", n_examples, 0)
    if counts is not None:
        check_option("counts", counts, ("training", "X"))
    if X is None and (counts == "X" or sample_weight is not None):
        asked = 'counts="X"' if counts == "X" else "sample_weight"
        raise ValueError(f"{asked} needs X. Pass the documents to count, or leave it out.")
    source = find_source(model, leaf_names, feature_names)
    rows = source.level(level)
    if source.classifier is not None:  # this table describes its tree, not its classes
        rows = Level.of_themes(source.model.taxonomy)
    counted = (
        None if X is None else source.code(X, quotes=n_examples > 0, sample_weight=sample_weight)
    )
    mentions = source.training if counted is None or counts == "training" else counted.clusters
    mentions = mentions.of_groups(rows.members)
    words = key_words_of(source.subject, rows.members, n_words)
    table = rows.columns(pd) | {
        "size": mentions.sizes(with_blanks=source.other is not None),
        "share": divide(mentions.sizes(with_blanks=False) * 1.0, np.asarray(mentions.total)),
        "blank": mentions.blanks(),
        "words": [", ".join(map(shorten, best)) for best in words],
    }
    if level == "category":
        table["cluster"] = pd.Series([row_of(rows.members, at)[0].tolist() for at in rows.numbers])
        table = {"clusters" if name == "cluster" else name: each for name, each in table.items()}
    elif rows.categories is not None:
        pairs = zip(rows.categories, rows.names, strict=True)
        table["path"] = [" > ".join(map(str, dict.fromkeys(pair))) for pair in pairs]
    else:
        by_node = key_words_of(source.subject, source.nodes.members, n_words)
        table["path"] = [_path(source, by_node, steps) for steps in _path_nodes(source.nodes)]
    if counted is not None and n_examples:
        table |= _examples(
            counted, source.typical(counted.quotable, rows.members, n_examples), n_examples
        )
    return pd.DataFrame(table).set_axis(
        rows.numbers if (np.diff(rows.numbers) < 0).any() else range(len(rows.numbers))
    )


def _examples(counted: Counted, best: list[list[int]], n_examples: int) -> dict[str, Any]:
    pd, texts, columns = import_pandas("topic_info"), counted.quotable.texts, {}
    for rank in range(n_examples):
        suffix = f"_{rank + 1}" if rank else ""
        rows = [some[rank] if rank < len(some) else None for some in best]
        positions = [None if row is None else counted.quoted[row] for row in rows]
        columns[f"row{suffix}"] = pd.array(positions, dtype="Int64")
        if texts is not None:
            documents = [None if row is None else texts[row] for row in rows]
            columns[f"document{suffix}"] = pd.Series(documents, dtype=object)
    return columns


def export_codebook(tree: Any) -> "DataFrame":
    """Return a TopicTree's categories and themes as a table to read and edit. It needs pandas.

    It has no counts and a stable order, so it suits version control.

    Parameters
    ----------
    tree : TopicTree or Pipeline
        A fitted tree.

    Returns
    -------
    pandas.DataFrame
        A row per cluster, by category and with Other last: its permanent `id`, `category`, `name`
        and `description`, and `keywords`, joined by "; ". Those are yours, or else its best words.

    See Also
    --------
    TopicTree.apply_codebook : Take over the changes in such a table.
    export_excel : The same table, in a workbook with the documents.

    Examples
    --------
    >>> from sklearn_hmom import TopicTree, export_codebook
    >>> texts = ["My parcel is late.", "Late parcel", "Card declined.", "Declined card"] * 5
    >>> tree = TopicTree(2, keywords={"Delivery": ["parcel"], "Cards": ["card"]}).fit(texts)
    >>> export_codebook(tree).sort_values("name")[["name", "keywords"]].values.tolist()
    [['Cards', 'card'], ['Delivery', 'parcel'], ['Other', '']]
    """
    pd, coder = import_pandas("export_codebook"), find_source(tree).coder
    if coder is None:
        raise TypeError("export_codebook needs a TopicTree, which has categories. Pass one.")
    return pd.DataFrame(exported(coder), columns=COLUMNS)


def _path_nodes(tree: Nodes) -> Iterator[list[int]]:
    """Yield for each cluster a few of the groups that hold it, from the top down, then its leaf.

    Of k clusters, the groups are the largest with at most k^(2/3) and k^(1/3), so that every path
    uses the same two cuts of the tree. Where only a few groups have names, those come first.
    """
    limits = len(tree.leaves) ** (np.arange(MAX_GROUPS, 0, -1) / (MAX_GROUPS + 1)) + 1e-9
    is_named = np.array([name is not None for name in tree.names])
    is_chosen = is_named & ~is_named[1:][tree.n_clusters[1:] > 1].all()
    above = tree.members.T.tocsr().sorted_indices()
    for cluster, leaf in enumerate(tree.leaves.tolist()):
        groups = row_of(above, cluster)[0][1:-1]
        cuts = [groups[tree.n_clusters[groups] <= limit][:1] for limit in limits]
        preferred = dict.fromkeys(np.concatenate([groups[is_chosen[groups]], *cuts]).tolist())
        yield [*sorted(list(preferred)[:MAX_GROUPS]), leaf]


def _path(source: Source, words: list[list[str]], nodes: list[int]) -> str:
    """Call each node by its name, else by its best word that is not yet on the path."""
    steps: list[str] = []
    for node in nodes:
        fresh = (word for word in map(shorten, words[node]) if word not in steps)
        steps.append(source.names[node] or next(fresh, source.nodes.title(node)))
    while len(steps) > 2 and len(" > ".join(steps)) > MAX_PATH_LETTERS:
        del steps[-2]
    return " > ".join(steps)
