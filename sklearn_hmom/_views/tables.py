"""The clusters and the documents as pandas tables."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data.block import Block
from .._data.frames import import_pandas, pandas_index, reusable
from .._labels.classifier import TopicClassifier
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, per_entry, with_values
from .._utils.checks import check_integer, check_option
from .._utils.typing import Bools, Floats, Ints, MatrixLike, Sparse
from .documents import best_rows
from .source import Nodes, Source, count, find_source, find_texts
from .words import Columns, KeyWords, key_words, row_of, shorten

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_GROUPS = 2  # steps of a path above the cluster
MAX_PATH_LETTERS = 60  # a longer path keeps only its top group
# In a word's evidence, the weight of its corpus frequency against 1 for a cluster's own. Without
# it, the rarest word of a document would always be the reason.
SMOOTHING = 3.0


def topic_info(
    model: Any,
    X: Any = None,
    *,
    n_words: int = 6,
    n_examples: int = 1,
    counts: str = "training",
    leaf_names: Iterable[Any] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> "DataFrame":
    """Return a table with a row per cluster. It needs pandas.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str, default=None
        Documents as `model` takes them, from which examples are chosen.
    n_words : int, default=6
        Words per cluster. They tell it from the whole corpus, where those of :func:`top_words` tell
        it from its sibling.
    n_examples : int, default=1
        Documents of X per cluster, chosen as by :func:`typical_documents`.
    counts : {"training", "X"}, default="training"
        What `size` and `share` count: all the documents that the model has learned from, by their
        `sample_weight`, or the rows of X.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column, as in :func:`top_words`.

    Returns
    -------
    pandas.DataFrame
        `cluster`, the number that `predict` gives; `id`, which edits never change; `name`, or
        None; `size` and `share`; `words`, joined by commas; and `path`, with a name or word for up
        to two groups that hold the cluster, and then for itself. With X, also `row`, the position
        of the most typical document, and, if X holds text, that `document`. More examples are in
        `row_2`, `document_2` and so on. They are missing where a cluster has too few rows in X.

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
    check_option("counts", counts, ("training", "X"))
    if counts == "X" and X is None:
        raise ValueError('counts="X" needs X. Pass the documents to count, or counts="training".')
    source = find_source(model, leaf_names, feature_names)
    tree, X = source.nodes, reusable(X)
    sizes, examples = tree.sizes[tree.leaves], None
    if X is not None and (n_examples or counts == "X"):
        examples, labels = best_rows(source, tree.leaves, count(source.steps, X), n_examples)
        if counts == "X":
            sizes = np.bincount(labels, minlength=len(tree.leaves))
    words = key_words(source, np.arange(len(tree.parent)), n_words)
    table = {
        "cluster": np.arange(len(tree.leaves)),
        "id": tree.ids,
        "name": pd.Series([source.names[leaf] for leaf in tree.leaves], dtype=object),
        "size": sizes,
        "share": sizes / sizes.sum(),
        "words": [", ".join(map(shorten, words[leaf])) for leaf in tree.leaves],
        "path": [_path(source, words, steps) for steps in _path_nodes(tree)],
    }
    if examples is not None:
        texts = find_texts(source.steps, X)
        for rank in range(n_examples):
            suffix = f"_{rank + 1}" if rank else ""
            rows = [best[rank] if rank < len(best) else None for best in examples]
            table[f"row{suffix}"] = pd.array(rows, dtype="Int64")
            if texts is not None:
                documents = [None if row is None else texts[row] for row in rows]
                table[f"document{suffix}"] = pd.Series(documents, dtype=object)
    return pd.DataFrame(table)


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


def document_info(
    model: Any,
    X: Any,
    *,
    n_words: int = 0,
    leaf_names: Iterable[Any] | None = None,
    feature_names: Iterable[Any] | None = None,
) -> "DataFrame":
    """Return a table with a row per document, on the index of X if it has one. It needs pandas.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`.
    X : array-like, sparse matrix, DataFrame or list of str
        Training documents or new ones, as `model` takes them.
    n_words : int, default=0
        The most words to give as the reason for each document's cluster or class.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column, as in :func:`top_words`.

    Returns
    -------
    pandas.DataFrame
        `cluster`, as the clusterer's `predict` gives it; its permanent `id`; its `name`, or None;
        its `probability`, which for mixed topics is its share of the document; the `runner_up`,
        which is the next likeliest cluster's name, or its number if it has none; and the
        `outlier_score`. With `n_words`, also `words`: those of the document that most favor its
        cluster over the runner-up, joined by commas.

        For a :class:`TopicClassifier`, `name`, `probability` and `runner_up` describe the
        predicted class, as do `words`, which hold a function word only where it decides. `cluster`
        is the leaf of its tree, and `leaf_names` adds a `leaf_name`.

        With several labels, `name` joins those predicted by "; ", likeliest first, or is None.
        `probability` and `words` are the likeliest label's, and `runner_up` is the likeliest of
        those not predicted.

    See Also
    --------
    topic_info : A row per cluster.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, document_info
    >>> texts = ["late goal wins", "goal wins cup", "cup goal", "moon orbit probe", "moon probe"]
    >>> pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> new = pd.Series({"T-7": "a trip to the moon", "T-9": "what a goal"})
    >>> table = document_info(pipe, new, n_words=1, leaf_names=["sport", "space"])
    >>> table[["cluster", "name", "runner_up", "words"]]
         cluster   name runner_up words
    T-7        1  space     sport  moon
    T-9        0  sport     space  goal
    """
    pd = import_pandas("document_info")
    check_integer("n_words", n_words, 0)
    source = find_source(model, leaf_names, feature_names)
    names = [source.names[leaf] for leaf in source.nodes.leaves]
    counts = count(source.steps, X)
    with source.open(counts) as corpus:
        answers = corpus.per_row(_two_best_clusters, source.model)
    clusters, rivals = answers[:, :2].T.astype(np.intp)
    columns: dict[str, Any] = {"cluster": clusters, "id": source.nodes.ids[clusters]}
    if source.classifier is None:
        columns["name"] = pd.Series(np.array(names, dtype=object)[clusters], dtype=object)
        columns["probability"] = answers[:, 2]
        choices = [cluster if name is None else name for cluster, name in enumerate(names)]
        columns["runner_up"] = _runners_up(choices, rivals)
    else:
        if leaf_names is not None:
            columns["leaf_name"] = pd.Series(np.array(names, dtype=object)[clusters], dtype=object)
        columns |= _predictions(source.classifier, counts)
    columns["outlier_score"] = source.outlier_scores(counts)
    if n_words:
        columns["words"] = _reasons(source, counts, n_words)
    index = X.index.compute() if hasattr(X, "dask") and hasattr(X, "index") else pandas_index(X)
    return pd.DataFrame(columns) if index is None else pd.DataFrame(columns).set_axis(index)


def _two_best_clusters(block: Block, model: TopicModel) -> Floats:
    """Return each row's cluster, its runner-up, and the probability of its cluster."""
    clusters, probabilities = model.assigner.labels(block), model.assigner.probabilities(block)
    rows, rivals = np.arange(len(clusters)), _second_best(probabilities, clusters)
    # In a very long document all the other probabilities can underflow to 0.
    if (is_lost := probabilities[rows, rivals] == 0).any():
        likelihoods = model.topics.log_ratios(block.take(is_lost))
        rivals[is_lost] = _second_best(likelihoods, clusters[is_lost])
    return np.column_stack([clusters, rivals, probabilities[rows, clusters]])


def _second_best(scores: Floats, chosen: Ints) -> Ints:
    """Return each row's highest column other than the chosen one, if there is another."""
    is_chosen = np.arange(scores.shape[1]) == chosen[:, None]
    second: Ints = np.where(is_chosen, -np.inf, scores).argmax(axis=1)
    return second


def _runners_up(choices: list[Any], rivals: Ints) -> Any:
    """Look up the rivals, keeping each choice's type. A single choice has no runner-up."""
    return (
        import_pandas("document_info").Series(choices if len(choices) > 1 else [None]).array[rivals]
    )


def _predictions(classifier: TopicClassifier, counts: MatrixLike) -> dict[str, Any]:
    """Return the columns that describe a classifier's own answer."""
    probabilities = classifier.predict_proba(counts)
    if classifier._is_multilabel:
        return _label_predictions(
            classifier.classes_, probabilities, classifier.predict(counts) > 0
        )
    best = probabilities.argmax(axis=1)
    return {
        "name": classifier.classes_[best],
        "probability": probabilities.max(axis=1),
        "runner_up": _runners_up(list(classifier.classes_), _second_best(probabilities, best)),
    }


def _label_predictions(labels: Any, probabilities: Floats, is_given: Bools) -> dict[str, Any]:
    """Describe answers of several labels. Those given are always the likeliest ones."""
    pd, choices = import_pandas("document_info"), labels.tolist()
    rankings = np.argsort(-probabilities, axis=1, kind="stable").tolist()
    rows = list(zip(rankings, is_given.sum(axis=1).tolist(), strict=True))
    names = ["; ".join(str(choices[label]) for label in order[:n]) or None for order, n in rows]
    rivals = [choices[order[n]] if n < len(order) else None for order, n in rows]
    return {
        "name": pd.Series(names, dtype=object),
        "probability": probabilities.max(axis=1),
        "runner_up": pd.Series(rivals, dtype=object),
    }


def _reasons(source: Source, counts: MatrixLike, n: int) -> list[str]:
    """Return for each row the words that most favor its answer over the runner-up."""
    columns = Columns.of(source)
    if source.classifier is None:
        with source.open(counts) as corpus:
            best = corpus.per_row(_best_evidence, source.model, columns.is_word, n)
    else:
        X = source.classifier._word_evidence(counts)[2][:, source.model.vocabulary.words]
        evidence = with_values(X, X.data * columns.is_word[X.indices])
        best = _largest_entries(_without_filler(source, evidence), n)
    shown = {word: shorten(columns.term(word).name) for word in np.unique(best[best >= 0]).tolist()}
    return [", ".join(shown[word] for word in row if word >= 0) for row in best.tolist()]


def _without_filler(source: Source, evidence: Sparse) -> Sparse:
    """Leave out function words, unless one counts twice as much as any other, as "not" can."""
    ranker, words = KeyWords.of(source)
    is_filler = np.isin(evidence.indices, words[ranker.is_function_word])
    strongest = with_values(evidence, evidence.data * ~is_filler).max(axis=1).toarray().ravel()
    is_filler &= evidence.data < 2 * per_entry(evidence, strongest)
    return with_values(evidence, evidence.data * ~is_filler)


def _best_evidence(block: Block, model: TopicModel, is_word: Bools, n: int) -> Ints:
    """Return each row's n words that most favor its cluster over the runner-up; pad with -1.

    A word's evidence is its weight, times the root of its count, times the log ratio of its
    frequencies in the two clusters, each smoothed by the corpus.
    """
    X, statistics = block.counts, model.statistics
    if not X.nnz:
        return np.full((X.shape[0], n), -1)
    clusters, rivals = _two_best_clusters(block, model)[:, :2].T.astype(np.intp)
    background = statistics.counts.sum(axis=0)[X.indices] / statistics.masses.sum()

    def log_frequencies(by_row: Ints) -> Floats:
        owners = per_entry(X, by_row)
        own = divide(statistics.counts[owners, X.indices], statistics.masses[owners])
        logs: Floats = np.log(own + SMOOTHING * background + np.finfo(float).tiny)
        return logs

    weights = is_word * (1 if model.word_weights is None else model.word_weights)
    ratios = log_frequencies(clusters) - log_frequencies(rivals)
    return _largest_entries(with_values(X, weights[X.indices] * np.sqrt(X.data) * ratios), n)


def _largest_entries(matrix: Sparse, n: int) -> Ints:
    """Return the columns of each row's n largest positive entries, largest first; pad with -1."""
    is_positive = matrix.data > 0
    rows = per_entry(matrix, np.arange(matrix.shape[0]))[is_positive]
    order = np.lexsort((-matrix.data[is_positive].round(12), rows))
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    best = np.full((matrix.shape[0], n), -1)
    best[rows[ranks < n], ranks[ranks < n]] = matrix.indices[is_positive][order[ranks < n]]
    return best
