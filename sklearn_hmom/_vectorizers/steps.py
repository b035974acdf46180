"""Look inside pipelines and unions, for the steps that take text and the names of their columns."""

from collections.abc import Iterator
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

AFTER_STEP = "__"  # scikit-learn's separator between a step's name and a column's


def flatten(model: Any) -> Iterator[Any]:
    """Yield the estimators in the order that data meets them, opening nested pipelines."""
    pending = [model]
    while pending:
        step = pending.pop()
        if isinstance(step, FrozenEstimator):
            pending.append(step.estimator)
        elif isinstance(step, Pipeline):
            pending += [inner for _, inner in reversed(step.steps)]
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
        for _, inner in parts(step):
            yield from vectorizers(inner)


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


def counts_characters(steps: list[Any]) -> bool:
    """Tell whether the columns are runs of characters, and not words."""
    found = vectorizers([inner for step in steps for inner in flatten(step)])
    return any(getattr(step, "analyzer", None) in ("char", "char_wb") for step in found)
