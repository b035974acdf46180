"""Read dense vectors in checked blocks, from whatever holds them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from .._data.frames import is_missing
from .._data.validation import MAX_VALUE, holds_text
from .._utils.typing import Floats, Ints

BLOCK_ROWS = 1024  # their distances to all landmarks fit in a processor's cache
BLANK = -1  # the position of a text that has no vector


class Vectors(NamedTuple):
    """The vectors of some documents."""

    blocks: Iterable[Floats]
    rows: Ints | None = None  # each document's position in the blocks, if that is not its own

    def held(self) -> "Vectors":
        """Return vectors that can be read twice, without another run of the encoder."""
        return self._replace(blocks=list(self.blocks))


def vector_table(X: Any) -> Any:
    """Return X as something with a length whose slices are rows of vectors, without a copy."""
    if sparse.issparse(X):
        raise TypeError(
            "X is sparse, but LandmarkVectorizer needs dense vectors. Pass counts straight to the "
            "clusterer, or call X.toarray()."
        )
    if hasattr(X, "columns") and X.shape[1] == 1:
        cells = np.asarray(X)[:, 0] if hasattr(X, "iloc") else X[X.columns[0]]
        if any(np.iterable(cell) for cell in islice(cells, BLOCK_ROWS)):
            X = cells
    if isinstance(X, str | bytes):
        raise _texts_error()
    if isinstance(X, Iterator):
        return list(X)
    if isinstance(X, list | tuple) or hasattr(X, "head"):
        return X
    if (X := np.asarray(X)).ndim == 0:
        raise ValueError("X holds no rows. Pass a 2-D array, or a column with a vector per row.")
    return X


def read_vectors(table: Any) -> Iterator[Floats]:
    """Yield the rows of a `vector_table` as float64 blocks of equal width."""
    rows, width = getattr(table, "iloc", table), None
    for start in range(0, len(table), BLOCK_ROWS):
        block = rows[start : start + BLOCK_ROWS]
        if not isinstance(block, list | tuple):
            block = np.asarray(block)
        if isinstance(block, list | tuple) or (block.ndim == 1 and block.dtype.kind in "OUS"):
            _check_cells(block, start, width)
            block = list(block)
        elif holds_text(block):
            raise _texts_error()
        vectors = check_values(block, "X")
        width = vectors.shape[1]
        yield vectors


def check_same_width(blocks: Iterable[Floats]) -> None:
    """Require vectors of one length."""
    widths = sorted({block.shape[1] for block in blocks})
    if len(widths) > 1:
        raise ValueError(
            f"The vectors have {widths[0]} values in some rows and {widths[-1]} in others. Make "
            "every vector with the same encoder."
        )


def _check_cells(cells: Any, start: int, width: int | None) -> None:
    """Require a vector of the same length in every cell."""
    if any(isinstance(cell, str | bytes) for cell in cells) or holds_text(cells[0]):
        raise _texts_error()
    for row, cell in enumerate(cells, start):
        if is_missing(cell):
            raise ValueError(
                f"Row {row} of X has no vector. Drop such rows, or fill them with zero vectors, "
                "which count as empty documents."
            )
        length = len(cell) if hasattr(cell, "__len__") else 0
        width = length if width is None else width
        if length != width:
            raise ValueError(
                f"X is ragged: row {row} has {length} values, but those before it have {width}. "
                "Make every vector with the same encoder."
            )


def check_values(rows: Any, name: str) -> Floats:
    vectors: Floats = check_array(rows, dtype=np.float64, order="C", ensure_all_finite=False)
    largest = max(vectors.max(), -vectors.min())
    if not np.isfinite(largest):
        raise ValueError(
            f"{name} contains NaN or infinity. Drop those rows, or fill them with zero vectors, "
            "which count as empty documents."
        )
    if largest > MAX_VALUE:
        raise ValueError(f"{name} contains values beyond {MAX_VALUE:g}. Divide it by a constant.")
    return vectors


def _texts_error() -> ValueError:
    return ValueError(
        "X holds text, but no encoder is set. Pass vectors, or an encoder, as in "
        "LandmarkVectorizer(encoder=model). Parse vectors that a CSV holds as text with json.loads."
    )
