"""Tell how many independent documents a group is worth, given its weights and its duplicates."""

import numpy as np
from scipy import sparse

from .._numeric.sparse import divide, total_by_label
from .._utils.typing import Floats, Ints, Keys, Sparse
from .changes import Sample

# Duplication repeats many texts, and a flood only a few. So many of the most repeated texts, and
# this share of the others, are taken for floods.
FLOODS, FLOOD_SHARE = 10, 0.005


def sample_of(
    groups: Ints, tags: Sparse, weights: Floats, keys: Keys, *, are_periods: bool
) -> Sample:
    """Count documents of positive weight. Their groups are numbered from 0, without gaps."""

    def by_theme(values: Floats) -> Floats:
        return np.asarray((sparse.csr_array((values, (groups, rows))) @ tags).toarray())

    def pooled(values: Floats) -> Floats:
        return np.asarray(values.cumsum(axis=0) if are_periods else values.sum(axis=0))

    rows, n_rows = np.arange(len(groups)), np.bincount(groups)
    totals = total_by_label(groups, weights)
    relative = weights / (totals / n_rows)[groups]
    # Kish's design effect, or that of a theme's own documents if they are heavier than the rest.
    effects = np.maximum(
        (np.bincount(groups, relative**2) / n_rows)[:, None],
        divide(pooled(by_theme(relative**2)), pooled(by_theme(relative))),
    )
    own, known = _copies(groups, keys, are_periods)
    counts = np.minimum(by_theme(weights), totals[:, None])
    sizes = n_rows[:, None] / effects
    return Sample(counts, totals[:, None], sizes, own[:, None], known[:, None], are_periods)


def _copies(groups: Ints, keys: Keys, are_periods: bool) -> tuple[Floats, Floats]:
    """Return the design effect of duplicates in each group, and in all that are known by then.

    A duplicate stays in its group, whereas a stock answer such as "No" recurs in others. So only
    texts of one group count. For a period, later ones are not looked at.
    """
    n_groups = groups.max() + 1
    texts = np.unique(keys, return_inverse=True)[1]
    pairs, n_copies = np.unique(texts * n_groups + groups, return_counts=True)
    texts, groups = np.divmod(pairs, n_groups)
    is_first = np.diff(texts, prepend=-1) > 0
    recurs = np.diff(texts, append=-1) == 0
    values, columns = np.unique(n_copies, return_inverse=True)

    def histogram(at: Ints, rows: Ints) -> Ints:
        counts = np.bincount(rows * len(values) + columns[at], minlength=n_groups * len(values))
        return counts.reshape(n_groups, -1)

    new = np.flatnonzero(is_first & (are_periods | ~recurs))
    own = histogram(new, groups[new])
    if are_periods:
        stock = np.flatnonzero(is_first & recurs)
        known = (own - histogram(stock, groups[stock + 1])).cumsum(axis=0)
    else:
        known = np.broadcast_to(own.sum(axis=0), own.shape)
    effects = _design_effect(known, values)
    return np.maximum(_design_effect(own, values), effects), effects


def _design_effect(histograms: Ints, n_copies: Ints) -> Floats:
    """Return sum(m^2) / sum(m) over the texts of each row, where m, their copies, has a ceiling."""
    with_as_many = histograms[:, ::-1].cumsum(axis=1)[:, ::-1]
    is_common = with_as_many > FLOODS + FLOOD_SHARE * with_as_many[:, :1]
    capped = np.minimum(n_copies, (n_copies * is_common).max(axis=1, initial=1)[:, None]) * 1.0
    effects = divide((histograms * capped**2).sum(axis=1), (histograms * capped).sum(axis=1))
    return effects.clip(min=1)
