"""SIDIWO with any number of components, on the implicit moments of a corpus."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from .._data.block import Block
from .._data.corpus import Corpus
from .._data.memory import check_memory
from .._model.mixture import Mixture
from .._numeric.arpack import largest_eigenpairs
from .._numeric.krylov import rough_eigenpairs
from .._numeric.sparse import divide
from .._utils.typing import Floats
from .decompose import Whitening, decompose, lda_slices, whiten
from .products import (
    Scheme,
    first_moment,
    pair_product,
    probe_slices,
    probe_sums,
    totals,
    weigh,
    word_scale,
    word_slices,
)
from .split import MAP_SMOOTHING, REASSIGN_SMOOTHING

WORD_SLICE_COMPONENTS = 8  # up to here, M3 is sliced at every word, as in the paper
MAX_PROBES = 32
ROUGH_DEPTH = 5  # powers of M2 in the search for a start; with 3, the final clusters are worse
# Dense arrays held at once, at the least: of words by components, and of components squared.
ARRAYS_BY_WORD, ARRAYS_BY_COMPONENT = 6, 2 * MAX_PROBES


def moment_topics(
    corpus: Corpus,
    n_components: int,
    scheme: Scheme,
    seed: int,
    *,
    alpha0: float = 0.0,
    rough: bool = False,
) -> Mixture:
    """Return up to `n_components` topics, heaviest first.

    A `rough` solution is only a start for reassignment: less precise, and smoothed more.
    """
    corpus.report("solving moments", 0)
    rng = np.random.default_rng(seed)
    blocks = corpus.map(weigh, scheme).cache()
    shares = divide(1.0, blocks.sum(totals))
    m1, self_pairs = blocks.sum(first_moment)
    m1 = m1 * shares[0]
    size = min(n_components, len(m1))
    check_memory(
        f"Solving for {size} components over {len(m1)} words",
        8 * size * (ARRAYS_BY_WORD * len(m1) + ARRAYS_BY_COMPONENT * size),
        "Ask for fewer, use fewer words, or use HierarchicalMoMClustering, which stays sparse.",
    )
    scale = word_scale(m1, len(m1)) if scheme.balanced else np.ones_like(m1)

    def scaled_m2(vectors: Floats) -> Floats:
        vectors = vectors.reshape(len(m1), -1) * scale[:, None]
        product = (blocks.sum(pair_product, vectors) - self_pairs[:, None] * vectors) * shares[1]
        product -= alpha0 / (alpha0 + 1) * np.outer(m1, m1 @ vectors)
        scaled: Floats = product * scale[:, None]
        return scaled

    topics, weights = m1[None], np.ones(1)
    if shares[1]:
        if rough:
            start = rng.standard_normal((len(m1), size))
            values, vectors = rough_eigenpairs(scaled_m2, start, ROUGH_DEPTH)
        else:
            operator = LinearOperator((len(m1),) * 2, scaled_m2, matmat=scaled_m2, dtype=float)
            values, vectors = largest_eigenpairs(operator, n_components, rng, 1e-8)
        basis, whitener = whiten(values, vectors, n_components)
        whitening = Whitening(basis / scale[:, None], whitener * scale[:, None])
        if basis.shape[1]:
            corpus.report("solving moments", 0.5)
            slices = _slices(blocks, whitening, m1, scale, shares[2], alpha0, rng)
            tolerance, max_sweeps = (1e-2, 8) if rough else (1e-6, 30)
            mean = m1 @ whitening.whitener
            scaled, roots = decompose(
                whitening.basis, slices, mean, tolerance=tolerance, max_sweeps=max_sweeps
            )
            clipped = np.maximum(scaled, 0)
            usable = clipped.any(axis=1) & (roots > 1e-12 * roots[0])
            if usable.any():
                topics, weights = clipped[usable], roots[usable] ** 2

    weights = weights / weights.sum()
    masses = weights * corpus.sum(_n_tokens)
    counts = sparse.csr_array(topics * (masses / topics.sum(axis=1))[:, None])
    if rough:
        return Mixture(counts, masses * REASSIGN_SMOOTHING / (1 - REASSIGN_SMOOTHING), m1, weights)
    # Never more than a pseudo-count per word, so that the smoothing fades as data grows.
    return Mixture(counts, np.minimum(MAP_SMOOTHING * masses, len(m1)), m1, weights)


def _n_tokens(block: Block) -> float:
    return float(block.weights @ block.lengths)


def _slices(
    blocks: Corpus,
    whitening: Whitening,
    m1: Floats,
    scale: Floats,
    share: float,
    alpha0: float,
    rng: np.random.Generator,
) -> Floats:
    """Return whitened slices of M3: along every word for few components, else along probes."""
    basis, whitener = whitening
    size = basis.shape[1]
    if size <= WORD_SLICE_COMPONENTS:
        slices: Floats = np.empty((len(m1), size, size))
        a, b = np.triu_indices(size)
        units = np.eye(size)[a, :, None] * np.eye(size)[b, None, :]
        forms = (units + units.swapaxes(1, 2)) / 2
        entries = blocks.sum(word_slices, np.ascontiguousarray(whitener.T), forms) * scale
        slices[:, a, b] = slices[:, b, a] = entries.T
        probed_m1, probed_basis = m1 * scale, basis * scale[:, None]
    else:
        # Slices along the whitened directions, or mixtures of them, have the same diagonaliser.
        probes = whitener
        if size > MAX_PROBES:
            probes = whitener @ np.linalg.qr(rng.standard_normal((size, MAX_PROBES)))[0]
        slices = probe_slices(blocks.sum(probe_sums, whitener, probes), whitener, probes)
        probed_m1, probed_basis = m1 @ probes, probes.T @ basis
    slices *= share
    if alpha0 and share:
        return lda_slices(slices, probed_m1, probed_basis, m1 @ whitener, alpha0)
    return slices
