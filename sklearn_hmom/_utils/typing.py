"""Names for the array types that the signatures share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]  # hashes that stand for texts
Seed: TypeAlias = int | np.random.RandomState | None

# SciPy ships no annotations; these say what is meant.
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array
MatrixLike: TypeAlias = Any  # whatever a user may pass as X
