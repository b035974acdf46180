"""Relate the clusters of two models by the documents that they share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data.frames import import_pandas
from .._data.parts import Part, pair
from .._utils.typing import Bools, Floats, Ints
from .source import Source, find_source

if TYPE_CHECKING:
    from pandas import DataFrame

# The mean drop in outlier score that marks a novel cluster. In real texts, the parts of a split
# stay under half of it, and it is about the standard deviation of one document's drop.
NOVELTY = 0.1

Relation = tuple[int | None, int | None, int, str]  # old, new, count, relation


def match_topics(old: Any, new: Any, X: Any) -> "DataFrame":
    """Tell how the clusters of two models relate, such as before and after a refit.

    Both models assign the documents. Two clusters are related if they share more than half of the
    documents of either. A new cluster whose documents the old model takes for outliers is related
    to none. It needs pandas.

    Parameters
    ----------
    old, new : estimator or Pipeline
        Fitted models, as in :func:`top_words`. A :class:`TopicClassifier` is matched by each
        document's likeliest class, numbered as in `classes_`.
    X : array-like, sparse matrix, DataFrame or list of str
        Documents that both models take, with some of every cluster. Models with different
        vocabularies must each include their vectorizer, so that X can be texts.

    Returns
    -------
    pandas.DataFrame
        A row per related pair: the cluster numbers `old` and `new`, `old_name` and `new_name`, the
        `count` of documents in both, and their `relation`:

        - "same": each holds most of the other, and most of no third cluster;
        - "split": the new cluster is one part of the old;
        - "merged": the old cluster is one part of the new;
        - "gone" or "new": the cluster is related to none. The other side is missing, and `count`
          is the cluster's own, which is 0 if X has no document of it.

    See Also
    --------
    topic_trends : How one model's clusters change over time.

    Examples
    --------
    >>> from sklearn_hmom import HierarchicalMoMClustering, match_topics
    >>> from sklearn_hmom.datasets import make_nested_topics
    >>> X = make_nested_topics(random_state=0).data
    >>> old = HierarchicalMoMClustering(3).fit(X)
    >>> match_topics(old, old.merge([1, 2]), X)[["old", "new", "relation"]]
       old  new relation
    0    0    0     same
    1    1    1   merged
    2    2    1   merged
    """
    pd = import_pandas("match_topics")
    before, after = find_source(old), find_source(new)
    _check_same_input(before, after)
    shape = len(before.level().names), len(after.level().names)
    was, now, drops = map(
        np.concatenate, zip(*pair(X).map(_compare, before, after).collect(), strict=True)
    )
    cells = np.ravel_multi_index((was, now), shape)
    shared = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    is_novel = _is_novel(now, shape[1], drops)
    is_novel |= before.other is not None and 2 * shared[before.other] > shared.sum(axis=0)
    if after.other is not None:
        is_novel[after.other] = False
    found = list(_relations(shared, is_novel))
    empty = [(before.other, None, 0, "gone"), (None, after.other, 0, "new")]  # Other is neither
    olds, news, counts, relations = zip(*(row for row in found if row not in empty), strict=True)

    def names(source: Source, themes: tuple[int | None, ...]) -> Any:
        level = source.level()
        by_number = dict(zip(level.numbers.tolist(), level.names, strict=True))
        return pd.Series(list(map(by_number.get, themes)), dtype=object)

    table = {
        "old": pd.array(olds, dtype="Int64"),
        "new": pd.array(news, dtype="Int64"),
        "old_name": names(before, olds),
        "new_name": names(after, news),
        "count": counts,
        "relation": relations,
    }
    return pd.DataFrame(table)


def _compare(part: Part, old: Source, new: Source) -> tuple[Ints, Ints, Floats]:
    """Return each document's theme in both models, and by how much its outlier score drops."""
    themes, scores = [], []
    for source in old, new:
        rows = source.read(part)
        codes = source.rules.code(rows)
        by_words = source.rules.outlier_scores(rows.having(remoteness=None))
        scores.append(source.rules.by_document(rows, codes, by_words))
        if source.classifier is None:
            themes.append(source.rules.labels(rows, codes))
        else:
            themes.append(source.class_probabilities(rows).argmax(axis=1))
    return themes[0], themes[1], scores[0] - scores[1]


def _check_same_input(old: Source, new: Source) -> None:
    widths = old.model.vocabulary.n_features, new.model.vocabulary.n_features
    if not (old.steps or old.coder or new.steps or new.coder) and widths[0] != widths[1]:
        raise ValueError(
            f"The old model takes {widths[0]} columns and the new one {widths[1]}, so no counts "
            "suit both. Pass each in a Pipeline with its own vectorizer, and X as texts."
        )


def _is_novel(clusters: Ints, n_clusters: int, drops: Floats) -> Bools:
    """Find the new clusters whose documents' outlier scores drop far more than is usual.

    The old model had to put a theme that it never saw somewhere, which would look like a split.
    """
    sizes = np.bincount(clusters, minlength=n_clusters)
    sums = np.bincount(clusters, drops - np.median(drops), n_clusters)
    return np.asarray(sums > NOVELTY * (sizes + np.sqrt(sizes)))  # a standard error to spare


def _relations(shared: Ints, is_novel: Bools) -> Iterator[Relation]:
    """Yield the rows of the table, from the (n_old, n_new) counts of shared documents."""
    new_sizes, shared = shared.sum(axis=0), shared * ~is_novel
    old_sizes = shared.sum(axis=1)
    is_part = 2 * shared > new_sizes  # most of the new cluster comes from the old
    is_absorbed = 2 * shared > old_sizes[:, None]  # most of the old cluster goes to the new
    is_related = is_part | is_absorbed
    in_parts, in_absorbed = (shared * is_part).sum(axis=1), (shared * is_absorbed).sum(axis=0)
    for old, row in enumerate(shared):
        for new in sorted(np.flatnonzero(is_related[old]).tolist(), key=lambda new: -row[new]):
            is_split = is_part[old, new]
            is_mutual = is_split and is_absorbed[old, new]
            if is_mutual:  # the other parts, on the side where they are larger, decide
                is_split = in_parts[old] >= in_absorbed[new]
            is_same = is_mutual and in_parts[old] == in_absorbed[new] == row[new]
            yield old, new, row[new], "same" if is_same else "split" if is_split else "merged"
        if not is_related[old].any():
            yield old, None, old_sizes[old], "gone"
    for new in np.flatnonzero(~is_related.any(axis=0)).tolist():
        yield None, new, new_sizes[new], "new"
