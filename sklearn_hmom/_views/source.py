"""Read what a user passes to a view: the model, the steps before it, names and documents.

The views reach an estimator only through this module. One that has a method `_as_steps()` is opened
like a Pipeline of the steps that it returns, `[reader, clusterer]`. The reader has:

- `transform(X)`, from raw input to counts, and `get_feature_names_out(input_features=None)`;
- `texts(X)`, the text of each row as a list, which is never called on Dask input;
- `vectorizer`, the fitted vectorizer of those texts.
"""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from .._clusterer import Clusterer
from .._data.corpus import Corpus
from .._data.frames import is_missing, pandas_index, text_column
from .._labels.classifier import TopicClassifier
from .._model.topic_model import TopicModel
from .._model.tree import leaf_paths
from .._utils.checks import check_cluster
from .._utils.typing import Floats, Ints, MatrixLike, Sparse
from .._utils.warning import warn

AFTER_STEP = "__"  # scikit-learn's separator between a step's name and a column's


@dataclass(frozen=True)
class Nodes:
    """A tree as arrays by node. The root is node 0, and a parent precedes its children.

    A flat model is a root with every topic as its child.
    """

    parent: Ints
    sizes: Ints | Floats  # numbers of documents, or sums of sample weights
    names: tuple[str | None, ...]
    leaves: Ints  # each cluster's node
    ids: Ints  # each cluster's permanent id
    members: Sparse  # (n_nodes, n_clusters) indicator of the clusters below each node
    is_flat: bool

    @cached_property
    def clusters(self) -> dict[int, int]:
        """The cluster of each leaf."""
        return {node: cluster for cluster, node in enumerate(self.leaves.tolist())}

    @cached_property
    def children(self) -> list[list[int]]:
        """The children of each node."""
        children: list[list[int]] = [[] for _ in self.parent]
        for node, parent in enumerate(self.parent[1:].tolist(), start=1):
            children[parent].append(node)
        return children

    @cached_property
    def n_clusters(self) -> Ints:
        """The number of clusters at or below each node."""
        return np.diff(np.asarray(self.members.indptr))

    def title(self, node: int) -> str:
        return f"cluster {self.clusters[node]}" if node in self.clusters else f"node {node}"


def nodes_of(model: TopicModel, labels: Ints) -> Nodes:
    """Return the model's tree, or a root above its flat topics, which `labels` count."""
    if (tree := model.tree) is not None:
        members = leaf_paths(tree).T.tocsr()
        sizes = members @ _weighted_sizes(model, tree.n_node_samples[tree.leaves])
        return Nodes(tree.parent, sizes, tree.names, tree.leaves, tree.ids, members, is_flat=False)
    n = model.n_clusters
    members = sparse.csr_array(np.vstack([np.ones(n), np.eye(n)]).astype(np.intp))
    sizes = members @ _weighted_sizes(model, np.bincount(labels, minlength=n))
    parent, topics = np.array([-1] + [0] * n), np.arange(n)
    return Nodes(parent, sizes, (None,) * (n + 1), topics + 1, topics, members, is_flat=True)


def _weighted_sizes(model: TopicModel, n_rows: Ints) -> Ints | Floats:
    """Return each cluster's total sample weight, or `n_rows` if all weights were 1.

    A model records the weight of the rows that have words. Without weights that is a whole number
    for every word, and is below `n_rows` only in the few clusters that took the empty rows.
    """
    if model.usage is None:  # saved in format 1, which kept no weights
        return n_rows
    weights = model.statistics.sizes
    has_whole_weights = _are_whole(model.usage.counts.sum(axis=0))
    most_agree = np.mean(abs(n_rows - weights) < 1) >= 0.5 or len(n_rows) == 1
    n_missing = n_rows.sum() - round(weights.sum())
    if (
        has_whole_weights
        and most_agree
        and (n_missing == 0 or (n_missing > 0 and model.has_blanks))
    ):
        return n_rows
    return weights.round().astype(np.intp) if _are_whole(weights) else weights


def _are_whole(values: Floats) -> bool:
    return bool(np.allclose(values, values.round(), rtol=1e-9, atol=0))


@dataclass(frozen=True)
class Source:
    """A fitted clusterer, the steps that prepare its input, and the classifier that owns it."""

    _clusterer: Clusterer
    steps: list[Any]
    classifier: TopicClassifier | None
    _leaf_names: Any
    _feature_names: Any

    @property
    def model(self) -> TopicModel:
        return self._clusterer._model

    @cached_property
    def nodes(self) -> Nodes:
        return nodes_of(self.model, self._clusterer.labels_)

    @cached_property
    def names(self) -> list[str | None]:
        """Each node's name: the one passed to the view, else the stored one, else its class."""
        names, leaves = list(self.nodes.names), self.nodes.leaves
        if self.classifier is not None:
            for leaf, label in zip(leaves, self.classifier.topic_labels_, strict=True):
                names[leaf] = names[leaf] or (None if label is None else str(label))
        present = [names[leaf] for leaf in leaves]
        for cluster, name in names_by_cluster(self._leaf_names, present).items():
            names[leaves[cluster]] = name or None
        return names

    @cached_property
    def theme_names(self) -> list[Any]:
        """The names of what the model predicts: its clusters, or a classifier's classes."""
        if self.classifier is not None:
            return list(self.classifier.classes_.tolist())
        return [self.names[leaf] for leaf in self.nodes.leaves]

    @property
    def theme_ids(self) -> Ints:
        return self.nodes.ids if self.classifier is None else np.arange(len(self.theme_names))

    def likeliest_themes(self, counts: MatrixLike) -> Ints:
        """Return each row's position in `theme_names`."""
        if self.classifier is None:
            return self.predict(counts)
        return np.asarray(self.classifier.predict_proba(counts).argmax(axis=1))

    def predict_themes(self, counts: MatrixLike) -> Ints:
        """Return the likeliest themes, or for several labels an indicator of those that apply."""
        if self.classifier is not None and self.classifier._is_multilabel:
            return self.classifier.predict(counts)
        return self.likeliest_themes(counts)

    def select(self, nodes: Any) -> Ints:
        """Return the nodes that a user gave by number or by name. None stands for the leaves."""
        tree = self.nodes
        if nodes is None:
            return tree.leaves
        choices = tree.leaves if tree.is_flat else np.arange(len(tree.parent))
        remedy = (
            f"Pass a list of {'topic' if tree.is_flat else 'node'} numbers from 0 to "
            f"{len(choices) - 1} or of names, or None for every cluster."
        )
        if isinstance(nodes, str) or not np.iterable(nodes):
            raise ValueError(f"nodes={nodes!r} is not valid. {remedy}")
        selected = []
        for node in nodes:
            if isinstance(node, str):
                selected.append(check_cluster(node, self.names, "node"))
            elif _is_below(node, len(choices)):
                selected.append(choices[node])
            else:
                raise ValueError(f"nodes has the entry {node!r}, which is not valid. {remedy}")
        return np.array(selected, dtype=np.intp)

    def column_names(self, words: Ints) -> list[str]:
        """Name the columns at these positions in the vocabulary; "x17" where there is no name."""
        names, columns = self._all_column_names, self.model.vocabulary.words[words].tolist()
        return [
            f"x{column}" if names is None or names[column] is None else str(names[column])
            for column in columns
        ]

    @property
    def has_column_names(self) -> bool:
        return self._all_column_names is not None

    @cached_property
    def _all_column_names(self) -> Any:
        n_features = self.model.vocabulary.n_features
        if self._feature_names is not None:
            return names_by_column(self._feature_names, n_features)
        if (names := names_after(self.steps)) is None:
            return getattr(self._clusterer, "feature_names_in_", None)
        if len(names) != n_features:
            _check_appended(self.steps, names, n_features)
        return names

    def check(self, counts: MatrixLike) -> MatrixLike:
        return self._clusterer._check_input(counts, reset=False)

    @contextmanager
    def open(self, counts: MatrixLike, width: int = 1) -> Iterator[Corpus]:
        """Open the counts as a corpus over the model's words. `width` is the scores per row."""
        checked = self.check(counts)
        width = max(width, self.model.n_scores)
        with self._clusterer._open(checked, None, width) as corpus:
            yield corpus.map(self.model.vocabulary.encode)

    def predict(self, counts: MatrixLike) -> Ints:
        with self.open(counts) as corpus:
            return corpus.per_row(self.model.assigner.labels)

    def outlier_scores(self, counts: MatrixLike) -> Floats:
        return np.asarray(self._clusterer.outlier_scores(counts))


def find_source(model: Any, leaf_names: Any = None, feature_names: Any = None) -> Source:
    """Return the first topic model in `model`, which must be fitted."""
    before: list[Any] = []
    for step in flatten(model):
        if isinstance(step, Clusterer):
            check_is_fitted(step)
            return Source(step, before, None, leaf_names, feature_names)
        if isinstance(step, TopicClassifier):
            check_is_fitted(step)
            return Source(step.clusterer_, before, step, leaf_names, feature_names)
        before.append(step)
    raise TypeError(
        f"Found no topic model in this {type(model).__name__}. Pass a fitted TopicTree, "
        "HierarchicalMoMClustering, SIDIWO or TopicClassifier, or a Pipeline that has one as a "
        "step; after a parameter search, pass its best_estimator_."
    )


def _check_appended(steps: list[Any], names: Any, n_known: int) -> None:
    """Object unless the steps have only appended columns to the `n_known` that the model saw.

    Only `partial_fit` of the last vectorizer does that. `fit` sorts all the words, so a word that
    is out of order, among the known ones or right after them, shows that no `fit` has moved them.
    """
    change = f"The steps before the model give {len(names)} columns, but it knows {n_known}."
    remedy = (
        "Fit the vectorizer and the model together. To keep an older model, give it its own copy "
        "of the vectorizer (copy.deepcopy) before you fit again."
    )
    n_added = len(names) - n_known
    last: Any = next(reversed(list(vectorizers(steps))), None)
    words = list(last.get_feature_names_out()) if _can_append(last) else []
    if not 0 < n_added < len(words) or not str(names[-1]).endswith(words[-1]):
        raise ValueError(f"{change} Its words have moved to other columns since its fit. {remedy}")
    if all(word < later for word, later in pairwise(words[: len(words) - n_added + 1])):
        warn(
            f"{change} The vectorizer seems to have been fitted again, which makes these words "
            f"wrong. {remedy} If it only learned words by partial_fit, the words are right.",
        )


def _can_append(vectorizer: Any) -> bool:
    return hasattr(vectorizer, "partial_fit") and hasattr(vectorizer, "vocabulary_")


def _is_below(number: Any, limit: int) -> bool:
    is_integer = isinstance(number, Integral) and not isinstance(number, bool)
    return is_integer and 0 <= int(number) < limit


def flatten(model: Any) -> Iterator[Any]:
    """Yield the estimators in the order that data meets them, opening nested pipelines."""
    pending = [model]
    while pending:
        step = pending.pop()
        if isinstance(step, FrozenEstimator):
            pending.append(step.estimator)
        elif isinstance(step, Pipeline):
            pending += [inner for _, inner in reversed(step.steps)]
        elif hasattr(step, "_as_steps"):
            pending += reversed(step._as_steps())
        elif not isinstance(step, str | None):  # "passthrough" or "drop"
            yield step


def parts(step: Any) -> list[tuple[str, list[Any]]]:
    """Return the name and steps of each part of a union; for any other step, nothing."""
    if not isinstance(step, ColumnTransformer | FeatureUnion):
        return []
    listed = step.transformer_list if isinstance(step, FeatureUnion) else step.transformers_
    return [(name, list(flatten(part))) for name, part, *_ in listed if part != "drop"]


def vectorizers(steps: list[Any]) -> Iterator[Any]:
    """Yield the steps that take text, however deep they lie."""
    for step in steps:
        if hasattr(step, "build_analyzer") or getattr(step, "encoder", None) is not None:
            yield step
        if _is_reader(step):
            yield step.vectorizer
        for _, inner in parts(step):
            yield from vectorizers(inner)


def _is_reader(step: Any) -> bool:
    return hasattr(step, "texts") and hasattr(step, "vectorizer")


def count(steps: list[Any], X: Any) -> Any:
    """Transform X by each step in turn, which gives the counts that the model takes."""
    if _starts_from_text(steps):
        if sparse.issparse(X):
            raise ValueError(
                "X holds counts, but this pipeline starts from text. Pass the texts, or pass the "
                "clusterer in place of the pipeline."
            )
        if _is_table(X):
            X = text_column(X)  # CountVectorizer would count the names of the columns
    table = X if _is_table(X) else None
    for step in steps:
        X = step.transform(X)
    if table is not None and X.shape[0] == table.shape[1] != table.shape[0]:
        raise ValueError(
            "The pipeline took the names of X's columns for its documents. Pass the column that "
            'holds the text, as in df["text"].'
        )
    return X


def _is_table(X: Any) -> bool:
    return hasattr(X, "columns") and getattr(X, "ndim", 2) == 2  # a Dask Series has columns too


def _starts_from_text(steps: list[Any]) -> bool:
    if steps and isinstance(steps[0], FeatureUnion):
        return all(_starts_from_text(inner) for _, inner in parts(steps[0]))
    return bool(steps) and next(vectorizers(steps[:1]), None) is steps[0]


def find_texts(steps: list[Any], X: Any) -> list[Any] | None:
    """Return the text of each row of X, or None if X holds none."""
    if sparse.issparse(X) or hasattr(X, "dask"):
        return None
    if steps and _is_reader(steps[0]):
        return list(steps[0].texts(X))
    if not _is_table(X) and len(getattr(X, "shape", [0])) == 1:
        return list(X) if _is_text(X) else None
    if not steps:
        return None
    table = X if _is_table(X) else np.asarray(X).T
    labels = list(X.columns) if _is_table(X) else list(range(len(table)))
    texts = {label: table[label] for label in labels if _is_text(table[label])}
    counted = [texts[label] for label in _counted_columns(steps[0], labels) if label in texts]
    if len(counted) > 1:
        rows = zip(*counted, strict=True)
        return [" \N{EM DASH} ".join(cell for cell in row if isinstance(cell, str)) for row in rows]
    # A model of embeddings alone reads no text column, so guess the one with the most text.
    columns = counted or list(texts.values())
    return list(max(columns, key=_n_letters)) if columns else None


def _counted_columns(step: Any, labels: list[Any]) -> list[Any]:
    """Return the columns that a ColumnTransformer gives to vectorizers of text."""
    counted = []
    for _, part, columns in getattr(step, "transformers_", []):
        if any(vectorizers(list(flatten(part)))) and not isinstance(columns, slice):
            for column in np.atleast_1d(columns).tolist():
                counted.append(labels[column] if isinstance(column, int) else column)
    return list(dict.fromkeys(counted))


def _is_text(cells: Any) -> bool:
    """Check the first cell that is neither missing nor a number, as spreadsheets make of "10"."""
    if not np.iterable(cells) or isinstance(cells, str | bytes):
        return False
    if getattr(getattr(cells, "dtype", None), "kind", "O") in "biufmM":
        return False
    filled = (cell for cell in cells if not is_missing(cell) and not isinstance(cell, int | float))
    return isinstance(next(filled, None), str | bytes)


def _n_letters(cells: Any) -> int:
    return sum(len(cell) for cell in cells if isinstance(cell, str | bytes))


def names_after(steps: list[Any], names: Any = None) -> Any:
    """Return the names of the columns that the steps give, or None if they have none."""
    for step in steps:
        try:
            names = step.get_feature_names_out(names)
        except (AttributeError, ValueError):
            # A step that cleans or hashes text has no names, but a later one may.
            names = _names_beside_hashes(step)
    return names


def _names_beside_hashes(step: Any) -> list[str | None] | None:
    """Name the columns of a union in which some part hashes, with None for the hashed ones."""
    joined: list[str | None] = []
    for prefix, steps in parts(step):
        names = names_after(steps)
        widths = [part.n_features for part in steps if hasattr(part, "n_features")]
        if names is not None:
            joined += [name and f"{prefix}{AFTER_STEP}{name}" for name in names]
        elif widths:
            joined += [None] * getattr(steps[-1], "n_features_in_", widths[0])
        else:
            return None
    return joined or None


def one_per(unit: str, length: int, name: str, values: Any, example: str) -> list[Any]:
    """Return `values` as a list, which must have an entry for each of `length` units."""
    remedy = f"Pass one entry per {unit}, in order, such as {example}."
    unordered = isinstance(values, str | bytes | Mapping | Set)
    if unordered or not np.iterable(values) or len(getattr(values, "shape", [0])) != 1:
        raise ValueError(f"{name} is a {type(values).__name__}, not a flat sequence. {remedy}")
    # Iterating over a Dask array would run its graph once per entry.
    entries = list(values.compute() if hasattr(values, "compute") else values)
    if len(entries) != length:
        raise ValueError(
            f"{name} has {len(entries)} entries, but there are {length} {unit}s. {remedy}"
        )
    return entries


def names_by_column(feature_names: Any, n_columns: int) -> list[Any]:
    """Return the names in the order given. Warn if a Series' index suggests another order."""
    remedy = "the vectorizer's get_feature_names_out()"
    names = one_per("column", n_columns, "feature_names", feature_names, remedy)
    index = pandas_index(feature_names)
    is_shuffled = index is not None and not index.is_monotonic_increasing
    if is_shuffled and set(index) == set(range(n_columns)):
        warn(
            "feature_names is read in order, but its index looks like column numbers in another "
            "order. If it is, pass feature_names.sort_index(); if not, feature_names.to_numpy().",
        )
    return names


def names_by_cluster(leaf_names: Any, present: list[str | None]) -> dict[int, str]:
    """Return the names that are not missing, from a sequence, a dict or a Series.

    A key is a cluster's number, or its name among the `present` ones.
    """
    if leaf_names is None:
        return {}
    if isinstance(leaf_names, Mapping) or _has_cluster_index(leaf_names, present):
        pairs = [(_cluster(key, present), name) for key, name in leaf_names.items()]
        if len(dict(pairs)) < len(pairs):
            raise ValueError("leaf_names names a cluster twice. Pass one name per cluster.")
    else:
        example = "a TopicLabelEstimator's topic_labels_, or pass a dict from cluster to name"
        names = one_per("cluster", len(present), "leaf_names", leaf_names, example)
        pairs = list(enumerate(names))
    return {cluster: str(name) for cluster, name in pairs if not is_missing(name)}


def _has_cluster_index(names: Any, present: list[str | None]) -> bool:
    """Return True if `names` is a Series to be read by its index, not by position.

    It is read by position if its index names no cluster, or is some other ascending numbering.
    """
    index = pandas_index(names)
    if index is None or names.ndim != 1:
        return False
    if any(isinstance(key, str) and key in present for key in index):
        return True
    numbers = [_number(key) for key in index]
    is_in_order = len(index) == len(present) and index.is_monotonic_increasing and index.is_unique
    is_in_range = all(number in range(len(present)) for number in numbers)
    return is_in_range or not (is_in_order or set(numbers) == {None})


def _number(key: Any) -> int | None:
    """Parse a key such as 3, "3" (from JSON) or 3.0 (from CSV). Return None for any other."""
    digits = str(key).removesuffix(".0")
    return int(digits) if digits.removeprefix("-").isdecimal() else None


def _cluster(key: Any, present: list[str | None]) -> int:
    number = _number(key)
    if number is not None and 0 <= number < len(present):
        return number
    if isinstance(key, str) and any(present):
        return check_cluster(key, present)
    raise ValueError(
        f"leaf_names has the key {key!r}, which is no cluster. Use cluster numbers from 0 to "
        f"{len(present) - 1} or present names as keys, or pass a list in the order of the clusters."
    )
