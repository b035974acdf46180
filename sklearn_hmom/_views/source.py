"""Find the topic model in what a user passes. The views reach an estimator only through this."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._clusterer import Clusterer
from .._data.corpus import Corpus
from .._labels.classifier import TopicClassifier
from .._model.topic_model import TopicModel
from .._utils.typing import Floats, MatrixLike
from .arguments import names_by_cluster, names_by_column
from .columns import Columns, names_after
from .nodes import Nodes, flat_nodes, tree_nodes
from .steps import flatten


@dataclass(frozen=True)
class Source:
    """A fitted clusterer, the steps that prepare its input, and a classifier's class by leaf."""

    _clusterer: Clusterer
    steps: list[Any]
    _classes: Any
    _leaf_names: Any
    _feature_names: Any

    @property
    def model(self) -> TopicModel:
        return self._clusterer._model

    @cached_property
    def nodes(self) -> Nodes:
        if self.model.tree is not None:
            return tree_nodes(self.model.tree)
        return flat_nodes(np.bincount(self._clusterer.labels_, minlength=self.model.n_clusters))

    @cached_property
    def names(self) -> list[str | None]:
        """Each node's name: the one passed to the view, else the stored one, else its class."""
        names, leaves = list(self.nodes.names), self.nodes.leaves
        for cluster, name in names_by_cluster(self._classes, len(leaves)).items():
            names[leaves[cluster]] = names[leaves[cluster]] or name
        for cluster, name in names_by_cluster(self._leaf_names, len(leaves)).items():
            names[leaves[cluster]] = name or None
        return names

    @cached_property
    def columns(self) -> Columns:
        vocabulary = self.model.vocabulary
        names: Any
        if self._feature_names is not None:
            names = names_by_column(self._feature_names, vocabulary.n_features)
        elif (names := names_after(self.steps)) is None:
            names = getattr(self._clusterer, "feature_names_in_", None)
        return Columns(vocabulary.words, names, self.steps)

    @contextmanager
    def open(self, counts: MatrixLike, width: int = 1) -> Iterator[Corpus]:
        """Provide the counts as the model reads them, for work that holds `width` values a row."""
        checked = self._clusterer._check_input(counts, reset=False)
        width = max(width, self.model.n_scores)
        with self._clusterer._open(checked, None, width) as corpus:
            yield corpus.map(self.model.vocabulary.encode)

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
            return Source(step.clusterer_, before, step.topic_labels_, leaf_names, feature_names)
        before.append(step)
    raise TypeError(
        f"Found no topic model in this {type(model).__name__}. Pass a fitted "
        "HierarchicalMoMClustering, SIDIWO or TopicClassifier, or a Pipeline that has one as a "
        "step; after a parameter search, pass its best_estimator_."
    )
