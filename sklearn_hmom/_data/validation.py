"""Turn whatever a user passes into checked arrays, and warn of input that is seldom meant."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array

from .._numeric.rows import MAX_INDEX, canonical
from .._utils.typing import Floats, MatrixLike, Sparse
from .._utils.warning import warn
from .frames import is_dask

# Far above any count, and low enough that third moments cannot overflow.
MAX_VALUE = 1e30
# By bytes per float: a value this close to a whole number, relatively, is a count that arithmetic
# has blurred. A single true fraction would have all of X read as tf-idf.
ROUNDING_NOISE = {4: 5e-7, 8: 1e-12}
MIN_ROWS = 20  # for a warning; a smaller batch may well be blank by chance
MIN_MEAN_WEIGHT = 0.1
MIN_SHARED_WORDS = 0.25  # per document; even twenty titles have about 2


def is_dask_array(X: Any) -> bool:
    """Tell a Dask array, which is read in chunks, from a Dask table, which NumPy loads whole."""
    return is_dask(X) and hasattr(X, "chunks")


def check_matrix(X: MatrixLike, *, min_rows: int = 1) -> MatrixLike:
    """Return X as an ndarray or a CSR matrix, without a copy if it is one already.

    Its values are checked block by block, in `read_rows`.
    """
    if holds_text(X):
        raise ValueError(
            "X holds text, but this estimator needs word counts. Put a vectorizer before it: "
            "make_pipeline(TextVectorizer(), estimator)."
        )
    if sparse.issparse(X) and X.ndim == 2:
        _check_structure(X)
    if not sparse.issparse(X) or X.ndim != 2 or X.dtype.kind == "c" or 0 in X.shape:
        X = check_array(
            _without_nan_fill(X),
            accept_sparse=("csr", "csc", "coo"),
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            input_name="X",
        )
    if sparse.issparse(X) and X.format != "csr":
        # Widen first: repeated entries are summed next, which would overflow a small integer.
        entries = X.tocoo()
        return sparse.csr_array((entries.data.astype(float), (entries.row, entries.col)), X.shape)
    return X


def _check_structure(X: MatrixLike) -> None:
    """Check the index arrays, which SciPy's loops and ours follow without looking."""
    if X.format == "coo":
        is_sound = X.row.shape == X.col.shape == X.data.shape
        is_sound = is_sound and all(map(_is_inside, (X.row, X.col), X.shape))
    elif X.format in ("csr", "csc", "bsr"):
        n_lines, length = X.shape[::-1] if X.format == "csc" else X.shape
        if X.format == "bsr":
            n_lines, length = n_lines // X.blocksize[0], length // X.blocksize[1]
        ends = X.indptr
        if not (
            ends.shape == (n_lines + 1,)
            and ends.dtype.kind in "iu"
            and ends[0] == 0
            and ends[-1] <= min(len(X.indices), len(X.data))
            and (ends[1:] >= ends[:-1]).all()
        ):
            raise ValueError(
                f"X is a damaged sparse matrix: its indptr must be {n_lines + 1} integers that "
                "rise from 0 to the number of stored values. Build it again, for example by "
                "csr_array((values, (rows, columns)), shape)."
            )
        is_sound = _is_inside(X.indices[: ends[-1]], length)
    else:
        return
    if not is_sound:
        raise ValueError(
            f"X is a damaged sparse matrix: its indices do not fit its values and its shape "
            f"{X.shape}. Build it again with the true shape; indices count from 0."
        )


def _is_inside(indices: np.ndarray, length: int) -> bool:
    if indices.dtype.kind not in "iu" or indices.ndim != 1:
        return False
    return not indices.size or bool(indices.min() >= 0 and indices.max() < length)


def holds_text(X: MatrixLike) -> bool:
    """Tell whether X is a string, or a sequence or table whose first row holds one."""
    if isinstance(X, str | bytes):
        return True
    has_rows = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) > 0
    if sparse.issparse(X) or not has_rows or _is_sparse_frame(X):
        return False
    first_row = X.head(1) if hasattr(X, "head") else X[:1]
    return any(isinstance(value, str | bytes) for value in np.array(first_row, dtype=object).flat)


def _is_sparse_frame(X: MatrixLike) -> bool:
    return hasattr(X, "columns") and hasattr(X, "sparse") and 0 not in X.shape


def _without_nan_fill(X: MatrixLike) -> MatrixLike:
    """Undo the NaN that pandas takes for the gaps of a float matrix given to `from_spmatrix`."""
    if not _is_sparse_frame(X):
        return X
    columns = [column.array for _, column in X.items()]
    if any(column.fill_value != 0 and not np.isnan(column.fill_value) for column in columns):
        return X.sparse.to_dense()
    values = np.concatenate([column.sp_values for column in columns])
    rows = np.concatenate([column.sp_index.to_int_index().indices for column in columns])
    ends = np.cumsum([0, *(column.npoints for column in columns)])
    return sparse.csc_array((values, rows, ends), shape=X.shape)


def read_rows(matrix: MatrixLike, rows: slice) -> Sparse:
    """Copy rows to a checked float64 CSR array with sorted indices and no stored zero."""
    noise = ROUNDING_NOISE.get(matrix.dtype.itemsize, 0) * (matrix.dtype.kind == "f")
    if not sparse.issparse(matrix):
        matrix = sparse.csr_array(np.asarray(matrix[rows], dtype=np.float64))
        rows = slice(0, matrix.shape[0])
    ends = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(ends[0], ends[-1])
    index = np.int32 if max(matrix.shape[1], ends[-1] - ends[0]) <= MAX_INDEX else np.int64
    # Every array is copied, because they are sorted and summed in place.
    counts = canonical(
        matrix.data[entries].astype(np.float64),
        matrix.indices[entries].astype(index),
        (ends - ends[0]).astype(index),
        matrix.shape[1],
        noise,
    )
    if counts.data.size:
        _check_range(counts.data.min(), counts.data.max())
    return counts


def _check_range(lowest: float, highest: float) -> None:
    if math.isnan(lowest):
        raise ValueError("X contains NaN. Replace missing counts with 0, or drop those rows.")
    if math.isinf(lowest) or math.isinf(highest):
        raise ValueError("X contains infinity. Replace it with a finite count, or drop those rows.")
    if lowest < 0:
        raise ValueError(
            "Negative values in data: X must hold counts or other weights >= 0. Use "
            "TextVectorizer for text, or pass alternate_sign=False to HashingVectorizer. For "
            "embeddings, put LandmarkVectorizer() before this estimator."
        )
    if highest > MAX_VALUE:
        raise ValueError(f"X contains values above {MAX_VALUE:g}. Divide it by a constant.")


def check_sample_weight(
    sample_weight: ArrayLike | None, n_rows: int, *, may_be_zero: bool = False
) -> Floats:
    """Return one finite, non-negative weight per row, not all zero."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights: Any = np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but X has {n_rows} rows. "
            "Pass one weight per row."
        )
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError(
            "sample_weight holds negative, NaN or infinite values. "
            "Pass finite weights >= 0; a weight of 0 leaves a row out."
        )
    if not (weights.any() or may_be_zero):
        raise ValueError("Every sample weight is zero. Give at least one row a positive weight.")
    return np.array(weights)


def warn_if_mostly_blank(n_blank: int, n_rows: int) -> None:
    """Warn if over half of the rows hold no word that the model reads."""
    if n_rows >= MIN_ROWS and 2 * n_blank > n_rows:
        warn(
            f"{n_blank} of the {n_rows} rows of X hold no known word, so they all get the same "
            "cluster. Check the vectorizer: TextVectorizer() reads any language, stop_words and "
            "min_df remove words, and new documents need the one that counted the training set.",
        )


def warn_if_weights_are_small(mean_weight: float) -> None:
    """Warn of weights that look like shares, which would read as a corpus of a few words."""
    if mean_weight < MIN_MEAN_WEIGHT:
        warn(
            f"The mean of sample_weight is {mean_weight:.2g}. Weights count documents, so topics "
            "are smoothed as if there were hardly any. Scale the weights to a mean of 1.",
        )


def warn_if_words_are_not_shared(n_words: int, n_entries: int, n_rows: int) -> None:
    """Warn if few documents can have a word in common, which leaves nothing to cluster by."""
    if n_rows >= MIN_ROWS and n_entries - n_words < MIN_SHARED_WORDS * n_rows:
        warn(
            f"The {n_rows} documents have hardly a word in common, so their clusters mean little. "
            "If the script has no spaces, as Chinese, Japanese and Thai do, count it with "
            "TextVectorizer(). Otherwise check that X counts the text, and not an identifier.",
        )
