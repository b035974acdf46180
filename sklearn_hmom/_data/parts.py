"""Pair X with the columns that accompany it, and work on them a part at a time.

Input in memory is one part. A Dask collection has one for each partition, and each holds its own
rows of every column, so that no later step pairs rows by their position.
"""

import zlib
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from numbers import Real
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from .corpus import Result, add_up
from .frames import cells, computed, is_dask, pandas_index, reusable

Item = TypeVar("Item")

_UNSTABLE = (
    "The rows of {} come in another order each time that Dask computes them, as after a shuffle, "
    "merge or sort, so they cannot be paired with {}. Call persist() on the table, and take all "
    "columns from the result."
)


class Part(NamedTuple):
    """Some rows of X, and the same rows of each column that came with it."""

    X: Any
    columns: dict[str, Any]

    def with_constant(self, name: str, value: Any) -> "Part":
        """Add a column that has one value in every row."""
        return Part(self.X, self.columns | {name: [value] * _n_rows(self.X)})


@dataclass(frozen=True)
class Parts(Generic[Item]):
    """An item for each part of the input; on Dask, a delayed one."""

    items: list[Any]
    is_lazy: bool = False

    def map(self, function: Callable[..., Result], *args: Any) -> "Parts[Result]":
        """Return `function(item, *args)` of each item."""
        if not self.is_lazy:
            return Parts([function(item, *args) for item in self.items])
        from .dask import map_delayed

        return Parts(map_delayed(self.items, function, args), is_lazy=True)

    def reduce(self, combine: Callable[[list[Item]], Item]) -> Item:
        """Compute the items, and combine them in their order, a few at a time."""
        if not self.is_lazy:
            return combine(self.items)
        from .dask import reduce_delayed

        result: Item = reduce_delayed(self.items, combine)
        return result

    def sum(self, function: Callable[..., Result], *args: Any) -> Result:
        """Add up `function(item, *args)`. Lists join, and tuples add by element."""
        return self.map(function, *args).reduce(add_up)

    def collect(self) -> list[Item]:
        return self.sum(lambda item: [item])

    def as_array(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """Join items that have `shape` and `dtype` per row; on Dask, lazily."""
        if not self.is_lazy:
            return self.items[0]
        from .dask import array_of_delayed

        return array_of_delayed(self.items, shape, dtype)

    def persist(self) -> "Parts[Item]":
        """Have Dask keep the items, in place of computing them on each pass."""
        if not self.is_lazy:
            return self
        import dask

        return Parts(list(dask.persist(*self.items)), is_lazy=True)


def pair(X: Any, **given: Any) -> Parts[Part]:
    """Divide X into parts, each with its rows of the given columns that are not None.

    Rows are paired by position, unless something shows that to be wrong: then it raises.
    """
    constants = {
        name: value
        for name, value in given.items()
        if name == "sample_weight" and isinstance(value, Real)
    }
    columns = {
        name: _as_column(name, value)
        for name, value in given.items()
        if value is not None and name not in constants
    }
    if not is_dask(X):
        X = reusable(X)
        columns = {name: computed(column) for name, column in columns.items()}
        for name, column in columns.items():
            _check_pairing(name, column, _n_rows(X), pandas_index(X))
        return Parts([Part(X, columns | constants)])

    from .dask import map_delayed, row_partitions

    # Columns of a Dask table join X's graph, so that a shuffle moves their rows together.
    joined = [name for name, column in columns.items() if _is_frame(X) and _is_frame(column)]
    if joined:
        own = ["text"] if X.ndim == 1 else list(X.columns)
        table = X.to_frame(*own) if X.ndim == 1 else X
        table = table.assign(**{f"{name}=": columns.pop(name) for name in joined})
        items = map_delayed(row_partitions(table), _unjoined, (own, joined, constants))
    else:
        items = map_delayed(row_partitions(X), Part, (constants,))
    parts: Parts[Part] = Parts(items, is_lazy=True)
    return _by_position(parts, columns) if columns else parts


def _as_column(name: str, values: Any) -> Any:
    values = reusable(values)
    n_axes = len(getattr(values, "shape", [0]))
    if isinstance(values, str | bytes | Mapping | Set) or not np.iterable(values) or n_axes != 1:
        raise ValueError(
            f"{name} is a {type(values).__name__}, not a column. Pass one entry for each row of "
            'X, as in df["column"].'
        )
    return values


def _is_frame(values: Any) -> bool:
    return is_dask(values) and hasattr(values, "divisions")


def _n_rows(X: Any) -> int:
    return int(X.shape[0]) if getattr(X, "shape", ()) else len(X)


def _check_pairing(name: str, column: Any, n_rows: int, index: Any) -> None:
    if len(column) != n_rows:
        raise ValueError(
            f"{name} has {len(column):,} entries, but X has {n_rows:,} rows. Pass one per row, in "
            "the order of X."
        )
    own = pandas_index(column)
    if own is not None and index is not None and not own.equals(index):
        raise ValueError(
            f"{name} and X have different indexes, so their rows may not be the same documents. "
            f"Take both from one table, or pass {name}.loc[X.index]; to pair them by position, "
            f"pass {name}.array."
        )


def _unjoined(table: Any, own: list[Any], joined: list[str], constants: dict[str, Any]) -> Part:
    X = table[own[0]] if len(own) == 1 else table[own]
    return Part(X, {name: table[f"{name}="] for name in joined} | constants)


def _by_position(parts: Parts[Part], columns: dict[str, Any]) -> Parts[Part]:
    """Hand each partition its slice of the columns, and check that its rows keep their order."""
    import dask

    sizes, indexes, checksums = zip(*parts.map(_layout).collect(), strict=True)
    index = None if indexes[0] is None else indexes[0].append(list(indexes[1:]))
    for name, lazy in columns.items():
        column = columns[name] = computed(lazy)
        if column is not lazy and _checksum(column) != _checksum(computed(lazy)):
            raise ValueError(_UNSTABLE.format(name, "X"))
        _check_pairing(name, column, sum(sizes), index)
    ends, items = np.cumsum(sizes).tolist(), []
    for item, size, end, checksum in zip(parts.items, sizes, ends, checksums, strict=True):
        sliced = {name: getattr(c, "iloc", c)[end - size : end] for name, c in columns.items()}
        items.append(dask.delayed(_Slices(sliced, checksum).attach)(item))
    return Parts(items, is_lazy=True)


def _layout(part: Part) -> tuple[int, Any, int]:
    return _n_rows(part.X), pandas_index(part.X), _checksum(part.X)


@dataclass(frozen=True)
class _Slices:
    columns: dict[str, Any]
    checksum: int  # of the rows that they belong to

    def attach(self, part: Part) -> Part:
        if _checksum(part.X) != self.checksum:
            raise ValueError(_UNSTABLE.format("X", " and ".join(self.columns)))
        return Part(part.X, part.columns | self.columns)


def _checksum(rows: Any) -> int:
    """Return a number that changes with the order of a column's, table's or matrix's rows."""
    if hasattr(rows, "nnz") or (isinstance(rows, np.ndarray) and rows.ndim == 2):
        rows = rows[:, 0] if rows.dtype.kind in "OU" else rows @ np.arange(1, rows.shape[1] + 1)
    elif getattr(rows, "ndim", 1) == 2:
        return zlib.crc32(repr([_checksum(column) for _, column in rows.items()]).encode())
    return zlib.crc32(repr(cells(rows).tolist()).encode())
