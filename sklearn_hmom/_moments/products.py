"""Word moments of a block of documents, as products that never form a V x V array.

Counts are corrected for pairing a word with itself, which makes the moments unbiased. Fractions
are not draws, so they get the plain moments of the row. Sums here are not yet normalised.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._data.block import Block
from .._numeric.sparse import divide, gram_product, gram_products, table_product, widened
from .._utils.typing import Floats, Sparse

CACHED_VALUES = 2**17


class Scheme(NamedTuple):
    """How documents enter the moments."""

    balanced: bool  # every document weighs the same, rather than every tuple of words
    has_counts: bool


def count_tuples(lengths: Floats, has_counts: bool) -> Floats:
    """Return the number of words, ordered pairs and ordered triples in each document: (3, n)."""
    return np.cumprod(np.maximum(lengths - has_counts * np.arange(3)[:, None], 0), axis=0)


@dataclass(frozen=True)
class MomentBlock:
    """Documents with their weights in the first, second and third moment."""

    counts: Sparse
    weights: Floats  # (3, n)
    has_counts: bool

    @cached_property
    def transposed(self) -> Sparse:
        return self.counts.T


def weigh(block: Block, scheme: Scheme) -> MomentBlock:
    """Attach the moment weights that `scheme` asks for."""
    tuples = count_tuples(block.lengths, scheme.has_counts)
    shares = divide(1.0, tuples) if scheme.balanced else np.sign(tuples)
    return MomentBlock(block.counts, shares * block.weights, scheme.has_counts)


def totals(block: MomentBlock) -> Floats:
    """Return the sum of all entries of each of the three moments."""
    tuples = count_tuples(block.counts.sum(axis=1), block.has_counts)
    sums: Floats = (block.weights * tuples).sum(axis=1)
    return sums


def first_moment(block: MomentBlock) -> tuple[Floats, Floats]:
    """Return M1, and the self-pairs that `pair_product` leaves on the diagonal of M2."""
    words = block.transposed @ block.weights[0]
    return words, block.transposed @ block.weights[1] if block.has_counts else np.zeros_like(words)


def pair_product(block: MomentBlock, vectors: Floats) -> Floats:
    """Return Xᵀ diag(w) X times a vector, or times the columns of a matrix."""
    if vectors.size == len(vectors):
        return gram_product(block.counts, block.weights[1], vectors.ravel()).reshape(vectors.shape)
    return gram_products(block.counts, block.weights[1], vectors)


def word_slices(block: MomentBlock, directions: Floats, forms: Floats) -> Floats:
    """Return Σ_ab F_ab H[r]_ab for every symmetric matrix F of `forms`, and every word r.

    H[r] is the whitened slice Wᵀ M3[r] W, where the rows of `directions` are the columns of W.
    """
    X, Xt, weights = block.counts, block.transposed, block.weights[2]
    projected = np.array([X @ direction for direction in directions])
    squares = [_bilinear(form, projected, projected) for form in forms]
    if not block.has_counts:
        return np.array([Xt @ (weights * square) for square in squares])

    # For r being one of the other two draws; each takes half of the case where it is both.
    overlap = np.array([Xt @ (weights * row) for row in projected]) - (Xt @ weights) * directions
    slices = np.empty((len(forms), X.shape[1]))
    for row, form, square in zip(slices, forms, squares, strict=True):
        distinct = square - X @ _bilinear(form, directions, directions)
        np.subtract(Xt @ (weights * distinct), _bilinear(2 * form, directions, overlap), out=row)
    return slices


def _bilinear(form: Floats, left: Floats, right: Floats) -> Floats:
    values: Floats = np.einsum("ai,ai->i", form @ left, right)
    return values


def probe_sums(block: MomentBlock, whitener: Floats, probes: Floats) -> tuple[Floats, ...]:
    """Return what `probe_slices` needs of a block: the plain slices, and any sums by word."""
    X, weights = block.counts, block.weights[2]
    both = np.hstack([whitener, probes])
    along = table_product(X, widened(both), both.shape[1])
    projected, probed = np.hsplit(along, [whitener.shape[1]])
    slices = _weighted_products(projected, probed * weights[:, None], projected)
    if not block.has_counts:
        return (slices,)
    return slices, gram_products(X, weights, both), block.transposed @ weights


def probe_slices(sums: tuple[Floats, ...], whitener: Floats, probes: Floats) -> Floats:
    """Return Σ_r u_r Wᵀ M3[r] W for every column u of `probes`, as (n_probes, l, l)."""
    if len(sums) == 1:
        return sums[0]
    slices, by_word, self_triples = sums
    overlap, words = np.hsplit(by_word, [whitener.shape[1]])
    overlap = overlap - self_triples[:, None] * whitener
    cross = _weighted_products(whitener, probes, overlap)
    return slices - cross - cross.swapaxes(1, 2) - _weighted_products(whitener, words, whitener)


def _weighted_products(left: Floats, weights: Floats, right: Floats) -> Floats:
    """Return leftᵀ diag(w) right for every column w of `weights`, on rows that fit the cache."""
    products = np.zeros((weights.shape[1] * left.shape[1], right.shape[1]))
    step = max(CACHED_VALUES // len(products), left.shape[1])
    for start in range(0, len(left), step):
        rows = slice(start, start + step)
        pairs = np.einsum("ip,ia->ipa", weights[rows], left[rows])
        products += pairs.reshape(len(pairs), -1).T @ right[rows]
    return products.reshape(weights.shape[1], left.shape[1], right.shape[1])


def word_scale(m1: Floats, n_words: Floats | int) -> Floats:
    """Even out the noise across words. Without the 1/V, rare words capture the eigenvectors."""
    scale: Floats = 1 / np.sqrt(m1 + 1 / n_words)
    return scale
