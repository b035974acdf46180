"""Read what a user passes to a view: the model, the steps before it, names and documents.

The views reach an estimator only through this module.
"""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import FeatureUnion
from sklearn.utils.validation import check_is_fitted

from .._clusterer import Clusterer
from .._coding.coder import Coder, Rules
from .._coding.reading import Reading, corpus_of
from .._data.frames import cells, computed, is_missing, pandas_index, text_column
from .._data.parts import Part, Parts, pair
from .._data.validation import MIN_ROWS, check_sample_weight
from .._describe.examples import best_rows
from .._describe.nodes import Nodes, Subject, nodes_of, outline_of
from .._describe.words import LABEL_WORDS, key_words_of
from .._labels.classifier import TopicClassifier
from .._model.mentions import Mentions, tags_of
from .._model.topic_model import TopicModel
from .._numeric.sparse import total_by_label
from .._topic_tree import TopicTree
from .._update.naming import find_category
from .._utils.checks import check_cluster, check_option, find_name
from .._utils.typing import Floats, Ints, Sparse
from .._utils.warning import warn
from .._vectorizers import TextVectorizer
from .._vectorizers.steps import counts_characters, flatten, names_after, parts, vectorizers
from .counted import Counted, Level, combined


@dataclass(frozen=True)
class Source:
    """A fitted model, and the steps that prepare its input."""

    rules: Rules  # for a TopicTree, its Coder
    steps: list[Any]
    _clusterer: Clusterer | None  # None for a TopicTree
    classifier: TopicClassifier | None  # that owns the clusterer
    _leaf_names: Any
    _feature_names: Any

    @property
    def coder(self) -> Coder | None:
        return self.rules if isinstance(self.rules, Coder) else None

    @cached_property
    def model(self) -> TopicModel:
        """The model, with the names passed to the view, else the stored ones, else the classes."""
        taxonomy = self.rules.model.taxonomy
        names = taxonomy.names
        if self.classifier is not None:
            pairs = zip(names, self.classifier.topic_labels_, strict=True)
            names = [name or (None if label is None else str(label)) for name, label in pairs]
        for cluster, name in names_by_cluster(self._leaf_names, names).items():
            names[cluster] = name or None
        if names == taxonomy.names:
            return self.rules.model
        themes = (
            replace(each, name=name) for each, name in zip(taxonomy.themes, names, strict=True)
        )
        return replace(self.rules.model, taxonomy=replace(taxonomy, themes=tuple(themes)))

    @property
    def other(self) -> int | None:
        """The cluster for what fits no theme."""
        return self.rules.model.taxonomy.other

    @property
    def by_passage(self) -> bool:
        """Whether a document is counted under every theme that it mentions."""
        return self.coder is not None and self.coder.reader.by_passage

    @cached_property
    def training(self) -> Mentions:
        """The clusters of the training documents. A row may stand for many."""
        if self.coder is not None:
            return self.coder.counted
        model, n = self.rules.model, self.rules.model.n_clusters
        blanks = np.zeros(n) if model.tree is None else model.n_blank
        if model.is_weighted:
            sizes = model.statistics.sizes
        elif model.tree is None and self._clusterer is not None:
            sizes = np.bincount(self._clusterer.labels_, minlength=n) * 1.0
        else:
            sizes = model.n_rows - blanks * 1.0
        tags = tags_of(np.arange(2 * n), np.arange(2 * n) % n, n)
        return Mentions(tags, np.append(sizes, blanks), np.arange(2 * n) >= n)

    def sizes(self, members: Sparse, mentions: Mentions | None = None) -> Ints | Floats:
        """Return the size of each set of clusters: in some documents, or else in training."""
        return (mentions or self.training).of_groups(members).sizes(self.other is not None)

    @cached_property
    def nodes(self) -> Nodes:
        """The nodes of `tree_`."""
        return nodes_of(self.model, self.sizes)

    def outline(self, mentions: Mentions | None = None) -> Nodes:
        """Return the nodes to show, sized by some documents or else by the training ones."""
        return outline_of(self.model, lambda members: self.sizes(members, mentions))

    @property
    def names(self) -> list[str | None]:
        """The name of each of `nodes`."""
        return list(self.nodes.names)

    @cached_property
    def subject(self) -> Subject:
        """What words are chosen from, by `nodes`. It leaves out those of one document."""
        names, model = self._column_names, self.model
        if self.coder is not None:
            subject = replace(self.coder.subject(self.nodes), model=model)
            return subject if self._feature_names is None else replace(subject, names=names)
        is_shown, usage = None, model.usage
        if (
            names is not None
            and usage is not None
            and usage.sizes.sum() >= MIN_ROWS
            and not model.admixture
        ):
            n_users = total_by_label(model.vocabulary.words, usage.counts.sum(axis=0), len(names))
            is_shown = n_users > usage.one_document
        return Subject(model, self.nodes, names, is_shown, counts_characters(self.steps))

    @cached_property
    def _column_names(self) -> Any:
        n_features = self.rules.model.vocabulary.n_features
        if self._feature_names is not None:
            return names_by_column(self._feature_names, n_features)
        if self.coder is not None or (names := names_after(self.steps)) is None:
            return getattr(self._clusterer, "feature_names_in_", None)
        if len(names) != n_features:
            _check_appended(self.steps, names, n_features)
        return names

    def level(self, level: str = "theme") -> Level:
        """Return the rows of a table of themes or categories. A classifier's are its classes."""
        check_option("level", level, ("theme", "category"))
        taxonomy = self.model.taxonomy
        if level == "category" and not taxonomy.categories:
            raise ValueError(
                'level="category" needs a TopicTree, since only that has categories. For groups '
                "of another tree's clusters, pass its cut(n)."
            )
        if self.classifier is not None:
            return Level.of_classes(self.classifier.classes_.tolist())
        return (Level.of_themes if level == "theme" else Level.of_categories)(taxonomy)

    def labels_of(self, level: Level) -> list[str]:
        """Call each row by its name, else by its first key words, else by its number."""
        if None not in level.names:
            return list(map(str, level.names))
        words = key_words_of(self.subject, level.members, LABEL_WORDS)
        rows = zip(level.names, words, level.numbers, strict=True)
        return [name or ", ".join(best) or f"cluster {number}" for name, best, number in rows]

    def select(self, nodes: Any) -> Ints:
        """Return the nodes that a user gave by number or by name. None stands for the leaves."""
        tree, is_flat = self.nodes, self.model.tree is None
        if nodes is None:
            return tree.leaves
        choices = tree.leaves if is_flat else np.arange(len(tree.parent))
        remedy = (
            f"Pass a list of {'topic' if is_flat else 'node'} numbers from 0 to "
            f"{len(choices) - 1} or of names, or None for every cluster."
        )
        if isinstance(nodes, str) or not np.iterable(nodes):
            raise ValueError(f"nodes={nodes!r} is not valid. {remedy}")
        selected = []
        for node in nodes:
            if isinstance(node, str):
                selected.append(self._node_called(node))
            elif _is_below(node, len(choices)):
                selected.append(choices[node])
            else:
                raise ValueError(f"nodes has the entry {node!r}, which is not valid. {remedy}")
        return np.array(selected, dtype=np.intp)

    def _node_called(self, name: str) -> int:
        if (cluster := find_name(name, self.model.taxonomy.names)) is not None:
            return int(self.nodes.leaves[cluster])
        category = find_category(self.model.taxonomy, name)
        return self.model.node_of(category) if category else check_cluster(name, self.names, "node")

    def read(self, part: Part, by_passage: bool | None = None) -> Reading:
        """Pass some input through the steps, and return its counted rows."""
        counts = count(self.steps, part.X)
        if self.coder is not None:
            return self.coder.reader.read(Part(counts, part.columns), by_passage)
        assert self._clusterer is not None
        if getattr(counts, "shape", [1])[0]:  # a partition may be empty
            counts = self._clusterer._check_input(counts, reset=False)
        weights = check_sample_weight(
            part.columns.get("sample_weight"), counts.shape[0], may_be_zero=True
        )
        texts = find_texts(self.steps, part.X)
        return Reading(
            weights, None if texts is None else cells(texts), counts=sparse.csr_array(counts)
        )

    def analyzer(self) -> Callable[[str], list[str]]:
        """Return what parts a text into words: the model's own way, if it has one."""
        own = [self.coder.reader.vectorizer] if self.coder else vectorizers(self.steps)
        usable = (each for each in own if getattr(each, "input", None) == "content")
        analyze: Callable[[str], list[str]] = next(usable, TextVectorizer()).build_analyzer()
        return analyze

    def class_probabilities(self, rows: Reading) -> Floats:
        assert self.classifier is not None
        return self.classifier.predict_proba(rows.counts)

    def code(self, X: Any, *, quotes: bool = False, **columns: Any) -> Counted:
        """Give the documents their themes, and pair them with some columns.

        With `quotes`, keep the rows to quote from: all in memory, and on Dask some of each cluster.
        """
        pieces = pair(X, **columns)
        counted = pieces.map(_code_part, self, quotes)
        return counted.reduce(lambda some: combined(some, is_sampled=pieces.is_lazy))

    def typical(self, rows: Reading, members: Sparse, n: int) -> list[list[int]]:
        """Return the n rows that best show each set of clusters, from `Counted.quotable`."""
        vocabulary = self.rules.model.vocabulary
        corpus = corpus_of(Parts([rows]), vocabulary.n_features, members.shape[0])
        return best_rows(self.subject, members, corpus.map(vocabulary.encode), n)


def _code_part(part: Part, source: Source, quotes: bool) -> Counted:
    rows, rules, classifier = source.read(part), source.rules, source.classifier
    codes = rules.code(rows)
    labels = rules.labels(rows, codes)
    rows, codes = rules.with_clauses(rows, codes)
    clusters = mentions = rules.mentions(rows, codes)
    if classifier is not None and len(rows):
        labels = source.class_probabilities(rows).argmax(axis=1)
        tags = tags_of(np.arange(len(labels)), labels, len(classifier.classes_))
        if classifier._is_multilabel:
            tags = sparse.csr_array(classifier.predict(rows.counts))
        # A document of unknown words is a real one of the unknown class.
        mentions = Mentions(
            tags, mentions.weights, mentions.is_blank & (classifier.unknown is None)
        )
    is_quotable = (rows.weights > 0) & ~codes.is_blank & quotes
    if rows.owners is not None:  # a passage in Other does not put its document there
        is_quotable &= clusters.tags[rows.owners, codes.clusters] > 0
    keys = rows.document_keys[rows.firsts] if "by" in part.columns or "y" in part.columns else None
    quotable = rows.having(placed=codes.clusters, owners=None).take(is_quotable)
    return Counted(
        mentions, clusters, labels, keys, part.columns, quotable, rows.documents[is_quotable]
    )


def find_source(model: Any, leaf_names: Any = None, feature_names: Any = None) -> Source:
    """Return the first topic model in `model`, which must be fitted."""
    before: list[Any] = []
    for step in flatten(model):
        if isinstance(step, TopicTree | Clusterer | TopicClassifier):
            check_is_fitted(step)
            if isinstance(step, TopicTree):
                return Source(step._coder, before, None, None, leaf_names, feature_names)
            classifier = step if isinstance(step, TopicClassifier) else None
            if classifier is not None:  # `read` checks the names of columns, and then drops them
                classifier = classifier._with_every_answer()
                classifier.__dict__.pop("feature_names_in_", None)
            clusterer = (step if classifier is None else classifier.clusterer_)._snapshot()
            return Source(
                Rules(clusterer._model), before, clusterer, classifier, leaf_names, feature_names
            )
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
    if sparse.issparse(X):
        return None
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


def one_per(unit: str, length: int, name: str, values: Any, example: str) -> list[Any]:
    """Return `values` as a list, which must have an entry for each of `length` units."""
    remedy = f"Pass one entry per {unit}, in order, such as {example}."
    unordered = isinstance(values, str | bytes | Mapping | Set)
    if unordered or not np.iterable(values) or len(getattr(values, "shape", [0])) != 1:
        raise ValueError(f"{name} is a {type(values).__name__}, not a flat sequence. {remedy}")
    entries = list(computed(values))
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
