"""Read columns and tables from whichever library holds them: pandas, polars, Arrow or Dask."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from numbers import Real
from types import ModuleType
from typing import Any

import narwhals
import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def is_dask(X: Any) -> bool:
    """Tell whether X is a Dask array, Series, table or bag, without importing Dask."""
    dask = sys.modules.get("dask")
    return dask is not None and hasattr(X, "__dask_graph__") and dask.is_dask_collection(X)


def computed(values: Any) -> Any:
    """Bring a Dask collection, whose length may be unknown, into memory."""
    return values.compute() if is_dask(values) else values


def reusable(X: Any) -> Any:
    """Return X in a form that can be read twice, which a generator cannot."""
    return list(X) if isinstance(X, Iterator) else X


def import_pandas(view: str) -> ModuleType:
    try:
        import pandas
    except ImportError as error:
        raise ImportError(
            f"{view} needs pandas. Run `pip install pandas`, or use export_text, top_words and "
            "predict, which need nothing more."
        ) from error
    module: ModuleType = pandas
    return module


def pandas_index(values: Any) -> Any:
    """Return the index of a pandas Series or DataFrame, and None for anything else."""
    pandas = sys.modules.get("pandas")
    is_indexed = pandas is not None and isinstance(values, pandas.Series | pandas.DataFrame)
    return values.index if is_indexed else None


def is_missing(cell: Any) -> bool:
    """Tell whether a cell is None, NaN, NaT or pandas' NA."""
    # NaN differs from itself, and pandas' NA answers every comparison with NA.
    differs = cell != cell
    if isinstance(differs, bool | np.bool_):
        return cell is None or bool(differs)
    return differs is cell


def text_column(X: Any) -> Iterable[Any]:
    """Return the cells of a sequence, a generator, a Series or a table with one column."""
    if isinstance(X, str | bytes):
        raise ValueError(
            "Got a single string, but expected one string per document. Put it in a list: [text]."
        )
    if sparse.issparse(X):
        raise ValueError(
            "Got a sparse matrix, but expected texts. Pass the texts, or pass counts straight to "
            "the step after the vectorizer."
        )
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        return np.asarray(X, dtype=object)[:, 0]
    if len(shape) > 1:
        raise ValueError(
            f"Got a table of shape {shape}, but expected one column of texts. Select it, as "
            'in df["text"], or give each column a vectorizer with make_column_transformer.'
        )
    if isinstance(X, Mapping) or not np.iterable(X):
        raise ValueError(
            f"Got a {type(X).__name__}, but expected texts. Pass a list or a column with one "
            "string per document."
        )
    column: Iterable[Any] = X.to_pylist() if hasattr(X, "to_pylist") else X
    return column


def cells(column: Any) -> NDArray[np.object_]:
    """Return the values of a column as Python objects, even if each is a list."""
    if hasattr(column, "to_pylist"):  # Arrow
        column = column.to_pylist()
    elif hasattr(column, "iloc"):
        return np.asarray(column.to_numpy(object))
    elif hasattr(column, "to_list"):  # polars
        column = column.to_list()
    return np.fromiter(column.tolist() if hasattr(column, "tolist") else column, object)


def joined_columns(parts: list[Any]) -> Any:
    """Join consecutive slices of a column, keeping its type where a library has one."""
    if isinstance(parts[0], list | tuple | range):
        return [cell for part in parts for cell in part]
    if hasattr(parts[0], "iloc"):
        return sys.modules["pandas"].concat(parts)
    if narwhals.dependencies.is_into_series(parts[0]):
        columns = (narwhals.from_native(part, series_only=True).to_frame() for part in parts)
        return next(narwhals.concat(columns).iter_columns()).to_native()
    return parts[0].append(parts[1:]) if hasattr(parts[0], "append") else np.concatenate(parts)


def table_columns(X: Any) -> dict[Any, Any] | None:
    """Return the columns of a table in memory by their names, or None if X is no such table."""
    if isinstance(X, list) or not narwhals.dependencies.is_into_dataframe(X):
        return None
    table = narwhals.from_native(X, eager_only=True)
    return {column.name: column.to_native() for column in table.iter_columns()}


def iterate_cells(column: Any) -> Iterable[Any]:
    """Iterate over a `text_column`. pandas yields Arrow strings far faster by slices."""
    step = 2**12
    if not hasattr(column, "iloc") or len(column) < 100:
        whole: Iterable[Any] = column
        return whole
    slices = (column.iloc[start : start + step] for start in range(0, len(column), step))
    return chain.from_iterable(part.to_numpy(object) for part in slices)


def as_text(cell: Any) -> str:
    """Return a cell as a string: empty if it is missing, and spelled out if it is a number."""
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return ""
    if isinstance(cell, Real):  # a spreadsheet reads the answer "10" as a number
        # One blank cell makes pandas read a column of integers as floats.
        return str(cell).removesuffix(".0")
    raise ValueError(
        f"A document is a {type(cell).__name__}, not a string. Pass one string per document: join "
        'lists of words with " ".join, decode bytes, and give vectors to LandmarkVectorizer().'
    )
