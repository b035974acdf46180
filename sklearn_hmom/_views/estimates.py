"""Estimate shares from a reviewed sample, with 95% intervals. See docs/method-labels.md."""

from typing import Any, NamedTuple

import numpy as np
from scipy.stats import beta, hypergeom, norm, rankdata

from .._numeric.sparse import divide
from .._utils.typing import Bools, Floats, Ints, Sparse

TAIL = 0.025  # on each side of an interval
NOT_BY_CHANCE = 1e-5  # a random sample is taken for another kind at most this often, by each test


class Estimate(NamedTuple):
    value: Any
    low: Any
    high: Any


def proportion(is_hit: Bools, weights: Floats) -> Estimate:
    """Return a weighted share, and Wilson's interval at Kish's effective size of the sample."""
    p, n = np.average(is_hit, weights=weights), weights.sum() ** 2 / (weights @ weights)
    z = norm.isf(TAIL)
    center, radius = n * p + z**2 / 2, z * np.sqrt(n * p * (1 - p) + z**2 / 4)
    low, high = np.array([center - radius, center + radius]) / (n + z**2)
    return Estimate(float(p), float(np.clip(low, 0, p)), float(np.clip(high, p, 1)))


def true_shares(
    coded: Sparse, weights: Floats, sample: Ints, found: Sparse, sample_weights: Floats
) -> Estimate:
    """Estimate each theme's share of all rows, from the themes `found` in a `sample` of them.

    True share = coded share * precision + (1 - coded share) * the rate at which it was missed.
    """
    everywhere, sampled = _moments(coded, weights), _moments(coded[sample], sample_weights)
    agreed = sample_weights @ coded[sample].multiply(found)
    rates = divide(np.array([agreed, sample_weights @ found - agreed]), sampled[1]).clip(0, 1)
    # A theme that no reviewed row was coded with is presumed to be as precise as the others.
    unit = sample_weights.mean()
    rates[0, sampled[0, 0] == 0] = (agreed.sum() + unit / 2) / (sampled[1, 0].sum() + unit)

    # Heavy rows that the sample happens to lack must not make it seem larger.
    sizes = np.minimum(_kish(sampled), sampled[0] * divide(_kish(everywhere), everywhere[0]))
    # The reviewed part f of X is known, which leaves 1 - f of the variance. But the larger f, the
    # likelier X is itself only a sample, so f times the variance of drawing X is added.
    f, shares = len(sample) / len(weights), everywhere[1] / weights.sum()
    limits = _jeffreys(rates, sizes / (1 - f + f**2))
    share_limits = _jeffreys(shares[0], weights.sum() ** 2 / (weights @ weights) / f)

    # The distances to the three parts' limits add in squares, as standard errors do.
    value, contrast = (shares * rates).sum(axis=0), rates[0] - rates[1]
    within = ((shares * (limits - rates)) ** 2).sum(axis=1)
    below, above = np.sqrt(within + (contrast * (share_limits - shares[0])) ** 2)
    return Estimate(value, (value - below).clip(0, 1), (value + above).clip(0, 1))


def _moments(tags: Sparse, weights: Floats) -> Floats:
    """Sum the weights' powers 0, 1 and 2, with and without each theme: (3, 2, n_themes)."""
    powers = weights ** np.arange(3)[:, None]
    inside = powers @ tags
    moments = np.stack([inside, powers.sum(axis=1)[:, None] - inside], axis=1)
    return np.asarray(moments.clip(0) * (moments[0] > 0))


def _kish(moments: Floats) -> Floats:
    """Return the number of equal rows that say as much as the weighted ones."""
    return divide(moments[1] ** 2, moments[2]).clip(max=moments[0])


def _jeffreys(p: Floats, n: Any) -> Floats:
    """Return the lower and upper limits of shares p of n rows. With no row, they are 0 and 1."""
    posterior = beta(n * p + 0.5, n * (1 - p) + 0.5)
    low = np.where(n * p > 0, posterior.ppf(TAIL), 0)
    high = np.where(n * (1 - p) > 0, posterior.isf(TAIL), 1)
    return np.array([np.minimum(low, p), np.maximum(high, p)])


def is_uneven(sizes: Ints, n_sampled: Ints) -> bool:
    """Tell whether some group has more or fewer rows in the sample than chance explains."""
    draws = hypergeom(sizes.sum(), sizes, n_sampled.sum())
    tails = np.minimum(draws.cdf(n_sampled), draws.sf(n_sampled - 1))
    return bool(2 * len(sizes) * tails.min() < NOT_BY_CHANCE)


def leaning(values: Floats, groups: Ints, is_sampled: Bools) -> int:
    """Return 1 or -1 if the sample has its groups' high or low values beyond chance, and else 0."""
    ranks = np.zeros(len(values))  # uniform from -1/2 to 1/2 in each group
    for rows in (np.flatnonzero(groups == group) for group in np.unique(groups[is_sampled])):
        ranks[rows] = (rankdata(values[rows]) - 0.5) / len(rows) - 0.5
    total, spread = ranks[is_sampled].sum(), np.sqrt(is_sampled.sum() / 12)
    return int(np.sign(total)) if abs(total) > norm.isf(NOT_BY_CHANCE / 2) * spread else 0
