"""Find the changes of share that chance cannot explain. docs/method-views.md gives the formulas."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special, stats

from .._numeric.sparse import divide
from .._utils.typing import Floats, Ints

FALSE_ALARMS = 0.05  # the chance of any flag or trend in a whole table, if no share really differs
FOR_DRIFT = 0.2  # the part of that chance which the test of the whole span spends
HORIZON = 12  # the first so many periods spend half of the rest, and all later ones the other half
# A fall is measured from this quantile of the recent shares too, and a rise from its complement.
# It is under a half so that, of one ordinary period and one burst, the ordinary one counts.
ORDINARY = 0.4
STEADY = 0.01  # the level at which a slope must stand out from the scatter of the periods


@dataclass(frozen=True)
class Sample:
    """Groups that have documents, and how many independent ones those are worth."""

    counts: Floats  # (n_groups, n_themes)
    totals: Floats  # (n_groups, 1); with several themes to a document, not the sum of the counts
    sizes: Floats  # like `counts`: the group's effective size under its weights
    own_copies: Floats  # like `totals`: the factor by which duplicates inflate the group
    all_copies: Floats  # the same for all the groups that it is compared with
    are_periods: bool

    @cached_property
    def shares(self) -> Floats:
        return self.counts / self.totals

    @cached_property
    def usual_shares(self) -> Floats:
        """The share in the earlier periods, or in the other segments."""
        return divide(self._compared(self.counts), self._compared(self.totals)).clip(0, 1)

    def changes(self, n_tests: int) -> Ints:
        """Return 1 where a share is above the usual one beyond chance, -1 where below, else 0."""
        sizes, levels = self.sizes / self.own_copies, self._levels()
        spread = self._compared(self.totals**2 / self.sizes) * self.all_copies
        usual_sizes = divide(self._compared(self.totals) ** 2, spread)
        signs = _signs(self.shares, sizes, self.usual_shares, usual_sizes, levels / n_tests)
        if self.are_periods:  # a burst shifts the usual share, but not that of an ordinary period
            cells = periods, themes = np.nonzero(signs)
            ordinary = self._ordinary_shares(periods, themes, signs[cells])
            signs[cells] *= signs[cells] == _signs(
                self.shares[cells], sizes[cells], ordinary, usual_sizes[cells], levels[periods, 0]
            )
        return signs

    def drifts(self, n_tests: int) -> Ints:
        """Return 1 for each theme that rises over the whole span, -1 if it falls, and else 0.

        The Cochran-Armitage test bounds the false alarms. One burst would pass it too, so the slope
        must also pass a t-test against the scatter, in which no period outweighs the median one.
        """
        n_periods, n_themes = self.counts.shape
        if not self.are_periods or n_periods < 3:
            return np.zeros(n_themes, dtype=np.intp)
        sizes = self.sizes / self.all_copies[-1]
        mean, slope, _ = _regression(self.shares, sizes)
        z = divide(slope, np.sqrt((mean * (1 - mean)).clip(min=0)))
        _, slope, scatter = _regression(self.shares, np.minimum(sizes, np.median(sizes, axis=0)))
        least = stats.t.isf(STEADY, n_periods - 2) * np.sqrt(scatter / (n_periods - 2))
        is_found = stats.norm.sf(abs(z)) < FALSE_ALARMS * FOR_DRIFT / (2 * n_tests)
        drifts: Ints = np.sign(z).astype(np.intp) * (is_found & (np.sign(z) * slope > least))
        return drifts

    def _compared(self, values: Floats) -> Floats:
        """Sum over the earlier periods, or the other segments. Subtracting would lose digits."""
        zeros = np.zeros_like(values[:1])
        before = np.concatenate([zeros, values[:-1].cumsum(axis=0)])
        after = np.concatenate([values[:0:-1].cumsum(axis=0)[::-1], zeros])
        return before if self.are_periods else before + after

    def _levels(self) -> Floats:
        """Share the allowance for chance among the groups.

        Segments get equal parts. The t-th period after the first gets H / ((H + t - 1) (H + t)),
        which sums to 1 over all t, so that no level depends on how many periods follow.
        """
        if not self.are_periods:
            return np.full(self.totals.shape, FALSE_ALARMS / len(self.totals))
        t = np.arange(len(self.totals))[:, None]
        levels: Floats = HORIZON / ((HORIZON + t - 1) * (HORIZON + t))
        return FALSE_ALARMS * (1 - FOR_DRIFT) * levels

    def _ordinary_shares(self, periods: Ints, themes: Ints, signs: Ints) -> Floats:
        """Return for each cell about the median share of the HORIZON periods before it.

        A period weighs by its size, but no more than the cell's own: a burst may be a large one.
        """
        before = periods[:, None] - np.arange(1, HORIZON + 1)
        cells = before.clip(min=0), themes[:, None]
        weights = np.minimum(self.sizes[cells], self.sizes[periods, themes, None]) * (before >= 0)
        order = np.argsort(-signs[:, None] * self.shares[cells], axis=1)
        passed = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
        rows, at = np.arange(len(periods)), (passed >= ORDINARY * passed[:, -1:]).argmax(axis=1)
        shares: Floats = self.shares[cells][rows, order[rows, at]]
        return shares


def _regression(shares: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """Fit each column by weighted least squares to the rank of its periods' documents in time.

    Return its mean, its slope in units that give it the variance of one document, and the residual
    sum of squares. Ranks have no long tail, so a few early documents cannot decide.
    """
    total = sizes.sum(axis=0)
    ranks = sizes.cumsum(axis=0) - (sizes + total) / 2
    ranks /= np.sqrt((sizes * ranks**2).sum(axis=0))
    mean = (sizes * shares).sum(axis=0) / total
    slope = (sizes * ranks * (shares - mean)).sum(axis=0)
    return mean, slope, (sizes * (shares - mean - slope * ranks) ** 2).sum(axis=0)


def _signs(shares: Floats, sizes: Floats, others: Floats, n_others: Floats, level: Any) -> Ints:
    """Test each share against another, in both directions."""
    n_all = sizes + n_others
    found, all_found = shares * sizes, shares * sizes + others * n_others
    is_up = upper_tail(found, n_all, all_found, sizes) < level / 2
    is_down = upper_tail(sizes - found, n_all, n_all - all_found, sizes) < level / 2
    signs: Ints = is_up.astype(np.intp) - is_down
    return signs


def upper_tail(found: Floats, n_all: Floats, all_found: Floats, size: Floats) -> Floats:
    """Bound the chance that `size` of `n_all` documents hold `found` or more of `all_found`.

    This is Fisher's exact test. Each hypergeometric term is at most r times the one before, so the
    tail is at most its first term / (1 - r). That is close in a far tail, and takes no summing.
    """
    x, n, m, k = np.broadcast_arrays(found, n_all, all_found, size)
    tails, is_above = np.ones(x.shape), x * n > m * k
    x, n, m, k = x[is_above], n[is_above], m[is_above], k[is_above]
    r = (m - x) * (k - x) / ((x + 1) * (n - m - k + x + 1))
    first = _log_choose(m, x) + _log_choose(n - m, k - x) - _log_choose(n, k)
    tails[is_above] = np.exp(first) / (1 - r)
    return tails


def _log_choose(n: Floats, k: Floats) -> Floats:
    """Effective sizes are fractions, which scipy.stats.hypergeom does not take."""
    logs: Floats = -np.log1p(n) - special.betaln(n - k + 1, k + 1)
    return logs
