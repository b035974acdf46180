"""Read columns and tables from whichever library holds them: pandas, polars, Arrow or Dask."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from numbers import Real
from types import ModuleType
from typing import Any

import numpy as np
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
    cells: Iterable[Any] = X
    return cells


def iterate_cells(column: Any) -> Iterable[Any]:
    """Iterate over a `text_column`. pandas yields Arrow strings far faster by slices."""
    step = 2**12
    if not hasattr(column, "iloc") or len(column) < 100:
        cells: Iterable[Any] = column
        return cells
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
