"""The documents, and their passages, as pandas tables."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._coding.coder import Codes
from .._coding.reading import Reading
from .._data.block import Block
from .._data.frames import import_pandas, pandas_index
from .._data.parts import Part, pair
from .._describe.words import Columns, KeyWords, shorten
from .._labels.classifier import TopicClassifier
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, per_entry, with_values
from .._utils.checks import check_integer
from .._utils.typing import Bools, Floats, Ints, MatrixLike, Sparse
from .source import Source, find_source

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_SCORES = 2**22  # documents times clusters, that are held at once
# In a word's evidence, the weight of its corpus frequency against 1 for a cluster's own. Without
# it, the rarest word of a document would always be the reason.
SMOOTHING = 3.0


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
        for a TopicTree, its `category`; its `probability`; the `runner_up`, which is the next
        likeliest cluster's name, or its number if it has none; and the `outlier_score`. With
        `n_words`, also `words`: those of the document that most favor its cluster over the
        runner-up, joined by commas.

        `probability` says how clearly the words favor this cluster over the model's others. It is
        not the chance that a reader would agree: :func:`audit` measures that. For mixed topics and
        for passages, it is the cluster's share of the document.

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
    import_pandas("document_info")
    check_integer("n_words", n_words, 0)
    source = find_source(model, leaf_names, feature_names)
    tables = pair(X).map(_document_table, source, n_words, leaf_names is not None).collect()
    return _joined(tables, keeps_index=hasattr(X, "divisions") or pandas_index(X) is not None)


def passage_info(model: Any, X: Any, *, n_words: int = 0) -> "DataFrame":
    """Return a table with a row per passage, and its theme. It needs pandas.

    Every sentence is a passage. So is a clause, if it clearly has another theme than its sentence.

    Parameters
    ----------
    model : TopicTree or Pipeline
        A fitted tree, with or without ``passages=True``.
    X : texts
        Training documents or new ones, as `model` takes them.
    n_words : int, default=0
        The most words to give as the reason for each passage's theme.

    Returns
    -------
    pandas.DataFrame
        `row`, the position of the document in X; `start` and `end`, the passage's place in it; its
        `text`; and the columns of :func:`document_info`. A blank document has one empty passage.

    See Also
    --------
    TopicTree.tag : The themes that each document mentions.

    Examples
    --------
    >>> from sklearn_hmom import TopicTree, passage_info
    >>> texts = ["My parcel is late.", "Late parcel", "Card declined.", "Declined card"] * 5
    >>> tree = TopicTree(2).fit(texts)
    >>> table = passage_info(tree, ["Late parcel! And my card was declined."])
    >>> table[["row", "start", "text"]].assign(is_parcel=table["cluster"] == tree.labels_[0])
       row  start                       text  is_parcel
    0    0      0               Late parcel!       True
    1    0     13  And my card was declined.      False
    """
    import_pandas("passage_info")
    check_integer("n_words", n_words, 0)
    if (source := find_source(model)).coder is None:
        raise TypeError("passage_info needs a TopicTree, which reads texts. Pass one.")
    tables, sizes = zip(*pair(X).map(_passage_table, source, n_words).collect(), strict=True)
    starts = np.cumsum([0, *sizes])
    shifted = [table.assign(row=table["row"] + n) for table, n in zip(tables, starts, strict=False)]
    return _joined(shifted, keeps_index=False)


def _joined(tables: list["DataFrame"], *, keeps_index: bool) -> "DataFrame":
    filled = [table for table in tables if len(table)] or tables[:1]
    return import_pandas("a table").concat(filled, ignore_index=not keeps_index)


def _document_table(part: Part, source: Source, n_words: int, has_leaf_names: bool) -> "DataFrame":
    batches = source.read(part).batches(MAX_SCORES // source.model.n_scores)
    tables = [
        _table(source, rows, source.rules.code(rows), n_words, has_leaf_names) for rows in batches
    ]
    table, index = _joined(tables, keeps_index=False), pandas_index(part.X)
    return table if index is None else table.set_axis(index)


def _passage_table(part: Part, source: Source, n_words: int) -> tuple["DataFrame", int]:
    pd, rules, tables, n_documents = import_pandas("passage_info"), source.rules, [], 0
    for batch in source.read(part, by_passage=True).batches(MAX_SCORES // source.model.n_scores):
        rows, codes = rules.with_clauses(batch, rules.code(batch))
        ends = rows.starts + np.fromiter(map(len, rows.texts), np.intp)
        places = {"row": rows.documents + n_documents, "start": rows.starts, "end": ends}
        table = _table(source, rows.having(owners=None), codes, n_words)
        tables.append(pd.DataFrame(places).assign(text=rows.texts).join(table))
        n_documents += len(rows.firsts)
    return _joined(tables, keeps_index=False), n_documents


def _table(
    source: Source, rows: Reading, codes: Codes, n_words: int, has_leaf_names: bool = False
) -> "DataFrame":
    pd, rules, taxonomy = import_pandas("document_info"), source.rules, source.model.taxonomy
    clusters = rules.labels(rows, codes)
    probabilities = rules.by_document(rows, codes, rules.probabilities(rows, codes))
    block = rules.model.vocabulary.encode(rows.whole_documents())
    rivals = _second_best(probabilities, clusters)
    # All the other probabilities are 0 after a review, and can underflow in a very long document.
    if (is_lost := probabilities[np.arange(len(rivals)), rivals] == 0).any():
        likelihoods = np.where(
            rules.model.topics.weights, rules.model.topics.log_ratios(block.take(is_lost)), -1e300
        )
        rivals[is_lost] = _second_best(likelihoods, clusters[is_lost])

    names = pd.Series(np.array(taxonomy.names, dtype=object)[clusters], dtype=object)
    columns: dict[str, Any] = {"cluster": clusters, "id": taxonomy.ids[clusters]}
    if source.classifier is None:
        columns["name"] = names
        if taxonomy.categories:
            columns["category"] = pd.Series(
                np.array(taxonomy.category_names, dtype=object)[clusters], dtype=object
            )
        columns["probability"] = probabilities[np.arange(len(clusters)), clusters]
        choices = [cluster if name is None else name for cluster, name in enumerate(taxonomy.names)]
        columns["runner_up"] = _runners_up(choices, rivals)
        if taxonomy.other is not None:  # a blank document has no second choice
            columns["runner_up"][rules.mentions(rows, codes).is_blank] = None
    elif len(rows):
        columns |= {"leaf_name": names} if has_leaf_names else {}
        columns |= _predictions(source.classifier, rows.counts)
    columns["outlier_score"] = rules.by_document(rows, codes, rules.outlier_scores(rows))
    if n_words and len(rows):
        columns["words"] = _reasons(source, rows, block.placing(clusters), rivals, n_words)
    return pd.DataFrame(columns)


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


def _reasons(source: Source, rows: Reading, block: Block, rivals: Ints, n: int) -> list[str]:
    """Return for each row the words that most favor its answer over the runner-up."""
    columns = Columns.of(source.subject)
    if source.classifier is None:
        best = _best_evidence(block, rivals, source.model, columns.is_word, n)
    else:
        X = source.classifier._word_evidence(rows.counts)[2][:, source.model.vocabulary.words]
        evidence = with_values(X, X.data * columns.is_word[X.indices])
        best = _largest_entries(_without_filler(source, evidence), n)
    shown = {word: shorten(columns.term(word).name) for word in np.unique(best[best >= 0]).tolist()}
    return [", ".join(shown[word] for word in row if word >= 0) for row in best.tolist()]


def _without_filler(source: Source, evidence: Sparse) -> Sparse:
    """Leave out function words, unless one counts twice as much as any other, as "not" can."""
    ranker, words = KeyWords.of(source.subject)
    is_filler = np.isin(evidence.indices, words[ranker.is_function_word])
    strongest = with_values(evidence, evidence.data * ~is_filler).max(axis=1).toarray().ravel()
    is_filler &= evidence.data < 2 * per_entry(evidence, strongest)
    return with_values(evidence, evidence.data * ~is_filler)


def _best_evidence(block: Block, rivals: Ints, model: TopicModel, is_word: Bools, n: int) -> Ints:
    """Return each row's n words that most favor its cluster over the runner-up; pad with -1.

    A word's evidence is its weight, times the root of its count, times the log ratio of its
    frequencies in the two clusters, each smoothed by the corpus.
    """
    X, statistics = block.counts, model.statistics
    if not X.nnz:
        return np.full((X.shape[0], n), -1)
    assert block.placed is not None
    background = statistics.counts.sum(axis=0)[X.indices] / statistics.masses.sum()

    def log_frequencies(by_row: Ints) -> Floats:
        owners = per_entry(X, by_row)
        own = divide(statistics.counts[owners, X.indices], statistics.masses[owners])
        logs: Floats = np.log(own + SMOOTHING * background + np.finfo(float).tiny)
        return logs

    weights = is_word * (1 if model.word_weights is None else model.word_weights)
    ratios = log_frequencies(block.placed) - log_frequencies(rivals)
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
