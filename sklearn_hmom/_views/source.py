"""Find the clusterer in what a user passes, and the names of its columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._clusterer import Clusterer
from .._utils.typing import Ints, MatrixLike
from .arguments import one_per


@dataclass(frozen=True)
class Source:
    """A fitted clusterer, and the steps that prepare its input."""

    clusterer: Clusterer
    steps: list[Any]

    def count(self, X: Any) -> MatrixLike:
        """Carry X through the steps before the clusterer."""
        if self.steps and hasattr(self.steps[0], "build_analyzer") and sparse.issparse(X):
            raise ValueError(
                "X holds counts, but this pipeline starts from text. Pass the texts, or pass the "
                "clusterer in place of the pipeline."
            )
        for step in self.steps:
            X = step.transform(X)
        return X

    def spell(self, word_lists: list[Ints], feature_names: Any) -> list[list[str]]:
        """Turn positions among the words in use into names, or into x0, x1... if none is known."""
        names = self._column_names(feature_names)
        columns = (self.clusterer._vocabulary.words[words].tolist() for words in word_lists)
        if names is None:
            return [[f"x{column}" for column in row] for row in columns]
        return [[str(names[column]) for column in row] for row in columns]

    def _column_names(self, given: Any) -> Any:
        if given is not None:
            remedy = "the vectorizer's get_feature_names_out()"
            return one_per("column", self.clusterer.n_features_in_, "feature_names", given, remedy)
        names = None
        for step in self.steps:
            try:
                names = step.get_feature_names_out(names)
            except (AttributeError, ValueError):
                # A step that cleans or hashes text has no names, but a later one may.
                names = None
        return getattr(self.clusterer, "feature_names_in_", None) if names is None else names


def find_source(model: Any) -> Source:
    """Return the first clusterer in `model`, which must be fitted."""
    before: list[Any] = []
    for step in _steps(model):
        if isinstance(step, Clusterer):
            check_is_fitted(step)
            return Source(step, before)
        before.append(step)
    raise TypeError(
        f"Found no topic model in this {type(model).__name__}. Pass a fitted "
        "HierarchicalMoMClustering or SIDIWO, or a Pipeline that has one as a step; after a "
        "parameter search, pass its best_estimator_."
    )


def _steps(model: Any) -> Iterator[Any]:
    """Yield the estimators in the order that data meets them, opening nested pipelines."""
    pending = [model]
    while pending:
        step = pending.pop()
        if isinstance(step, FrozenEstimator):
            pending.append(step.estimator)
        elif isinstance(step, Pipeline):
            pending += [inner for _, inner in reversed(step.steps)]
        elif not isinstance(step, str | None):  # "passthrough"
            yield step
