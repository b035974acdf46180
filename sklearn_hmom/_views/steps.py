"""Look inside pipelines and unions: for their steps, and for the text that they read."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

from .._vectorizers.documents import is_missing, text_column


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


def count(steps: list[Any], X: Any) -> Any:
    """Carry X through the steps."""
    if _starts_from_text(steps):
        if sparse.issparse(X):
            raise ValueError(
                "X holds counts, but this pipeline starts from text. Pass the texts, or pass the "
                "clusterer in place of the pipeline."
            )
        if hasattr(X, "columns"):
            X = text_column(X)  # CountVectorizer would count the names of the columns
    table = X if hasattr(X, "columns") else None
    for step in steps:
        X = step.transform(X)
    if table is not None and X.shape[0] == table.shape[1] != table.shape[0]:
        raise ValueError(
            "The pipeline took the names of X's columns for its documents. Pass the column that "
            'holds the text, as in df["text"].'
        )
    return X


def _starts_from_text(steps: list[Any]) -> bool:
    if steps and isinstance(steps[0], FeatureUnion):
        return all(_starts_from_text(inner) for _, inner in parts(steps[0]))
    return bool(steps) and next(vectorizers(steps[:1]), None) is steps[0]


def find_texts(steps: list[Any], X: Any) -> list[Any] | None:
    """Return the text of each row of X, or None if X holds none."""
    if sparse.issparse(X) or hasattr(X, "dask"):
        return None
    if not hasattr(X, "columns") and len(getattr(X, "shape", [0])) == 1:
        return list(X) if _is_text(X) else None
    if not steps:
        return None
    table = X if hasattr(X, "columns") else np.asarray(X).T
    labels = list(X.columns) if hasattr(X, "columns") else list(range(len(table)))
    texts = {label: table[label] for label in labels if _is_text(table[label])}
    counted = [texts[label] for label in _counted_columns(steps[0], labels) if label in texts]
    if len(counted) > 1:
        rows = zip(*counted, strict=True)
        return [" \N{EM DASH} ".join(cell for cell in row if isinstance(cell, str)) for row in rows]
    # A model of embeddings alone reads no text, so the column with the most is a guess.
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
    """Tell by the first cell that is filled. A spreadsheet may have made numbers of a few."""
    if not np.iterable(cells) or isinstance(cells, str | bytes):
        return False
    if getattr(getattr(cells, "dtype", None), "kind", "O") in "biufmM":
        return False
    filled = (cell for cell in cells if not is_missing(cell) and not isinstance(cell, int | float))
    return isinstance(next(filled, None), str | bytes)


def _n_letters(cells: Any) -> int:
    return sum(len(cell) for cell in cells if isinstance(cell, str | bytes))
