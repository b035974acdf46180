"""Read the names and documents that a user passes beside the model."""

import sys
import warnings
from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np

from .._vectorizers.documents import is_missing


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
    """Return the names in the order given, which a Series' index may contradict."""
    remedy = "the vectorizer's get_feature_names_out()"
    names = one_per("column", n_columns, "feature_names", feature_names, remedy)
    index = pandas_index(feature_names)
    is_shuffled = index is not None and not index.is_monotonic_increasing
    if is_shuffled and set(index) == set(range(n_columns)):
        warnings.warn(
            "feature_names is read in order, but its index looks like column numbers in another "
            "order. If it is, pass feature_names.sort_index(); if not, feature_names.to_numpy().",
            stacklevel=2,
        )
    return names


def names_by_cluster(leaf_names: Any, n_clusters: int) -> dict[int, str]:
    """Return the names that are not missing, from a sequence, a dict or a Series."""
    if leaf_names is None:
        return {}
    if isinstance(leaf_names, Mapping) or _has_cluster_index(leaf_names, n_clusters):
        pairs = [(_cluster(key, n_clusters), name) for key, name in leaf_names.items()]
        if len(dict(pairs)) < len(pairs):
            raise ValueError("leaf_names names a cluster twice. Pass one name per cluster.")
    else:
        example = "a TopicLabelEstimator's topic_labels_, or pass a dict from cluster to name"
        pairs = list(enumerate(one_per("cluster", n_clusters, "leaf_names", leaf_names, example)))
    return {cluster: str(name) for cluster, name in pairs if not is_missing(name)}


def reusable(X: Any) -> Any:
    """Return X in a form that can be read twice, which a generator cannot."""
    return list(X) if isinstance(X, Iterator) else X


def pandas_index(values: Any) -> Any:
    """Return the index of a pandas Series or DataFrame, and None for anything else."""
    pandas = sys.modules.get("pandas")
    is_indexed = pandas is not None and isinstance(values, pandas.Series | pandas.DataFrame)
    return values.index if is_indexed else None


def _has_cluster_index(names: Any, n_clusters: int) -> bool:
    """A Series goes by its index, unless that holds no numbers or is a full list's, in order."""
    index = pandas_index(names)
    if index is None or names.ndim != 1:
        return False
    numbers = [_number(key) for key in index]
    is_in_order = len(index) == n_clusters and index.is_monotonic_increasing and index.is_unique
    is_in_range = all(number in range(n_clusters) for number in numbers)
    return is_in_range or not (is_in_order or set(numbers) == {None})


def _number(key: Any) -> int | None:
    """Read 3, and the "3" and 3.0 that JSON and CSV make of it."""
    digits = str(key).removesuffix(".0")
    return int(digits) if digits.removeprefix("-").isdecimal() else None


def _cluster(key: Any, n_clusters: int) -> int:
    number = _number(key)
    if number is None or not 0 <= number < n_clusters:
        raise ValueError(
            f"leaf_names has the key {key!r}, which is no cluster. Use cluster numbers from 0 to "
            f"{n_clusters - 1} as keys, or pass a list in the order of the clusters."
        )
    return number
