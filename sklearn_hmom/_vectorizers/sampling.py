"""Draw the vectors that landmarks are placed among.

Rows are chosen and ordered by a hash of their contents, so neither their order, nor their chunks,
nor copies can change the sample.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils.typing import Floats
from .vectors import check_same_width

SAMPLE_ROWS = 16_384  # eight for each of the most landmarks


class VectorSample(NamedTuple):
    """The distinct vectors with the lowest hashes, in order of hash."""

    hashes: NDArray[np.uint64]
    vectors: Floats


def draw_sample(blocks: Iterable[Floats]) -> VectorSample | None:
    """Return the sample of these rows, or None if there are no rows."""
    parts: list[VectorSample] = []
    highest, n_held = np.uint64(2**64 - 1), 0
    for block in blocks:
        hashes = _hash_rows(block)
        low = hashes <= highest
        parts.append(VectorSample(hashes[low], block[low]))
        n_held += len(parts[-1].hashes)
        if n_held > 1.5 * SAMPLE_ROWS:
            parts = [_lowest(parts)]
            n_held = len(parts[0].hashes)
            highest = parts[0].hashes[-1] if n_held == SAMPLE_ROWS else highest
    return join_samples(parts)


def join_samples(samples: Iterable[VectorSample | None]) -> VectorSample | None:
    """Return the sample of all the rows that these were drawn from."""
    parts = [sample for sample in samples if sample is not None]
    return _lowest(parts) if parts else None


def _lowest(parts: list[VectorSample]) -> VectorSample:
    check_same_width(part.vectors for part in parts)
    hashes, first = np.unique(np.concatenate([part.hashes for part in parts]), return_index=True)
    vectors = np.concatenate([part.vectors for part in parts])
    return VectorSample(hashes[:SAMPLE_ROWS], vectors[first[:SAMPLE_ROWS]])


def _hash_rows(block: Floats) -> NDArray[np.uint64]:
    """Sum each row's bits with random factors. Integer sums are the same in any order."""
    bits = (block + 0.0).view(np.uint32)  # adding 0 turns -0.0 into 0.0
    factors = np.random.PCG64(0).random_raw(bits.shape[1])
    hashes: NDArray[np.uint64] = np.einsum("ij,j->i", bits, factors)
    return hashes
