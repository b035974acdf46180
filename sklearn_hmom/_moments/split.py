"""Split every node of a level in two: SIDIWO with two components, then MAP assignment."""

from typing import NamedTuple

import numpy as np

from .._data.corpus import Corpus
from .._numeric.jacobi import ANGLE_FORMS, best_angle
from .._numeric.lanczos import leading_pairs
from .._numeric.sparse import divide, total_by_label
from .._utils.typing import Bools, Floats, Ints
from .decompose import RANK_TOLERANCE
from .level import Columns, LevelBlock, Rule
from .products import Scheme, first_moment, pair_product, word_scale, word_slices

# The share of the node's own word frequencies in each center. The paper's assignment needs only
# enough to keep logarithms finite; reassignment needs enough to stop rare words from deciding.
MAP_SMOOTHING = 1e-3
REASSIGN_SMOOTHING = 0.5
# Lanczos steps: enough for a direction that stands out from sampling noise. Among directions that
# do not, or that nearly tie, any mixture splits as well.
MAX_STEPS = 8


class Splits(NamedTuple):
    """The best split found for each node. Two-row arrays are indexed by side."""

    rule: Rule
    gains: Floats  # log-likelihood gained; 0 where a side is empty
    sizes: Floats  # (2, n_nodes)
    masses: Floats  # (2, n_nodes): words, as weighted in the gains
    has_word: Bools  # (2, n_columns)


class Splitting(NamedTuple):
    """How nodes are split."""

    scheme: Scheme
    n_passes: int  # reassignments of each split's documents; 0 is the paper's method
    noise: Floats  # a random number per word, to start the eigensolver from
    max_rows: float = np.inf  # a larger node's moments come from a sample of about this size
    n_steps: int = MAX_STEPS

    @property
    def smoothing(self) -> float:
        return REASSIGN_SMOOTHING if self.n_passes else MAP_SMOOTHING


def split_level(level: Corpus, columns: Columns, splitting: Splitting) -> Splits:
    """Split all nodes."""
    sample = level
    if splitting.max_rows < np.inf:
        n_rows = level.sum(_count_rows, len(columns.widths))
        sample = level.map(_thin, n_rows, splitting.max_rows).cache()
    rule = _moment_rule(sample, columns, splitting)
    counts, sizes = level.sum(_count_sides, rule)
    for _ in range(splitting.n_passes):
        background = columns.normalize(counts.sum(axis=0))
        log_odds = _log_odds(columns.normalize(counts), background, splitting.smoothing)
        rule = rule._replace(log_odds=log_odds)
        counts, sizes = level.sum(_count_sides, rule)

    masses = columns.sum(counts)
    gains = columns.sum(_entropy_lost(counts)) - _entropy_lost(masses)
    return Splits(rule, np.where(masses.all(axis=0), gains, 0), sizes, masses, counts > 0)


def _count_rows(block: LevelBlock, n_nodes: int) -> Ints:
    return np.bincount(block.nodes, minlength=n_nodes)


def _thin(block: LevelBlock, n_rows: Ints, max_rows: float) -> LevelBlock:
    return block.take(np.flatnonzero(block.ranks * n_rows[block.nodes] < max_rows))


def _moment_rule(level: Corpus, columns: Columns, splitting: Splitting) -> Rule:
    m1, self_pairs = level.sum(first_moment)
    m1 = columns.normalize(m1)
    centers, weights = _pseudo_centers(level, columns, splitting, m1, self_pairs)
    bias = np.diff(np.log(np.maximum(weights, 1e-300)), axis=0)[0] * (not splitting.n_passes)
    return Rule(_log_odds(centers, m1, splitting.smoothing), bias)


def _pseudo_centers(
    level: Corpus, columns: Columns, splitting: Splitting, m1: Floats, self_pairs: Floats
) -> tuple[Floats, Floats]:
    """Return two distributions (2, n_columns) and weights (2, n_nodes), the heavier first.

    Both are zero for a node with no second direction, which sends all its documents left. The
    scale of M2 and M3 cancels in a two-way split, so they are not normalised.
    """
    scheme, n_steps = splitting.scheme, splitting.n_steps
    n_used = np.maximum(columns.sum(np.sign(m1)), 1)
    scale = word_scale(m1, columns.spread(n_used)) if scheme.balanced else np.ones_like(m1)

    def scaled_m2(vector: Floats) -> Floats:
        vector = vector * scale
        product = level.sum(pair_product, vector)
        vector *= self_pairs
        product -= vector
        product *= scale
        return product

    guess = m1 * scale
    start = guess * splitting.noise.take(columns.words)
    # A split that is reassigned afterward can take the rough leading eigenvector as given.
    first, second, at = (guess, start, 1) if splitting.n_passes else (start, guess, n_steps)
    values, vectors = leading_pairs(scaled_m2, columns.bounds, first, second, n_steps, at)
    has_two = (values[0] > 0) & (values[1] > RANK_TOLERANCE * values[0])
    roots = np.sqrt(np.where(has_two, values, 0))
    whitener = vectors * columns.spread(divide(1.0, roots)) * scale

    f, h = level.sum(word_slices, whitener, ANGLE_FORMS) * scale
    ff, fh, hh = columns.sum(f * f), columns.sum(f * h), columns.sum(h * h)
    mean = columns.sum(whitener * m1)
    # Documents of two words have no triples; then take the rotation that gives equal weights.
    angle = np.where(ff + hh > 0, best_angle(ff, fh, hh), np.arctan2(mean[1], mean[0]) + np.pi / 4)
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    root_weights = (axes * mean).sum(axis=1)
    mixing = axes * roots * np.where(root_weights < 0, -1, 1)[:, None]
    centers = columns.spread(mixing[:, 0]) * vectors[0] + columns.spread(mixing[:, 1]) * vectors[1]
    centers = columns.normalize(np.maximum(centers / scale, 0))
    weights = divide(root_weights**2, (root_weights**2).sum(axis=0))

    # Between equal weights, the side with the earlier words goes left.
    lateness = columns.sum(centers * columns.words)
    excess = weights[1] - weights[0]
    swap = np.where(np.abs(excess) > 1e-9, excess > 0, lateness[1] < lateness[0])
    return (
        np.where(columns.spread(swap), centers[::-1], centers),
        np.where(swap, weights[::-1], weights),
    )


def _log_odds(centers: Floats, background: Floats, smoothing: float) -> Floats:
    left, right = centers + (smoothing / (1 - smoothing) * background + 1e-300)
    log_odds: Floats = np.log(right / left)
    return log_odds


def _count_sides(block: LevelBlock, rule: Rule) -> tuple[Floats, Floats]:
    right = block.goes_right(rule)
    counts = [block.transposed @ (block.masses * side) for side in (~right, right)]
    n_nodes = len(rule.bias)
    sizes = total_by_label(block.nodes + n_nodes * right, block.sizes, 2 * n_nodes)
    return np.array(counts), sizes.reshape(2, n_nodes)


def _entropy_lost(sides: Floats) -> Floats:
    """Return Σ c log(c / total) over the two sides."""
    shares = sides / np.maximum(sides.sum(axis=0), 1e-300)
    terms: Floats = (sides * np.log(np.maximum(shares, 1e-300))).sum(axis=0)
    return terms
