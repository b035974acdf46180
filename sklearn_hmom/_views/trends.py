"""Count the clusters by period or segment, and find the changes that chance cannot explain."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom

from .._data.frames import import_pandas
from .._model.mentions import Mentions
from .._utils.typing import Bools, Floats, Ints
from .counted import Level
from .groups import MISSING, Groups, read_groups
from .source import Source, find_source

if TYPE_CHECKING:
    from pandas import DataFrame

FALSE_ALARMS = 0.05  # the chance of any flag in a whole table, if no share really differs
HORIZON = 12  # the first so many periods spend half of that chance, and all later ones the rest
THIN_GROUP = 0.25  # of the median number of documents


@dataclass(frozen=True)
class Trends:
    """The documents of each group, by theme. A theme is a cluster, or a classifier's class."""

    groups: Groups
    counts: Ints  # (n_groups, n_themes)
    totals: Ints  # (n_groups, 1); with several labels, not the sum of the counts
    n_themes: int  # that the test allows for

    @classmethod
    def of(cls, groups: Groups, mentions: Mentions) -> Self:
        """Count the documents of each group that mention each theme."""
        rows = np.flatnonzero(groups.codes != MISSING)
        by_group = sparse.csr_array(
            (np.ones_like(rows), (groups.codes[rows], rows)),
            (len(groups.values), len(groups.codes)),
        )
        counts = (by_group @ mentions.tags).toarray()
        return cls(groups, counts, by_group.sum(axis=1)[:, None], counts.shape[1])

    @cached_property
    def shares(self) -> Floats:
        return _share(self.counts, self.totals)

    @cached_property
    def usual_shares(self) -> Floats:
        """The share in the earlier periods, or in the other segments."""
        return _share(self._compared(self.counts), self._compared(self.totals))

    @cached_property
    def changes(self) -> Ints:
        """1 where a share is above the usual one beyond chance, -1 where below, and else 0."""
        size, found = self.totals, self.counts
        n_all, all_found = size + self._compared(size), found + self._compared(found)
        level = self._levels() / (2 * self.n_themes)
        is_up = _upper_tail(found, n_all, all_found, size) < level
        is_down = _upper_tail(size - found, n_all, n_all - all_found, size) < level
        changes: Ints = is_up.astype(np.intp) - is_down
        return changes

    @cached_property
    def is_thin(self) -> Bools:
        """True for the groups so small that a picture should not be scaled to their shares."""
        totals = self.totals.ravel()
        return np.asarray(totals < THIN_GROUP * np.median(totals[totals > 0]))

    def flagged(self) -> list[tuple[int, int]]:
        """List the flagged (group, theme) pairs: later periods first, then larger changes."""
        groups, themes = np.nonzero(self.changes)
        amounts = abs(self.shares - self.usual_shares)[groups, themes]
        order = np.lexsort((-amounts, -groups * self.groups.are_periods))
        return list(zip(groups[order].tolist(), themes[order].tolist(), strict=True))

    def _compared(self, counts: Ints) -> Ints:
        pooled: Ints = counts.cumsum(axis=0) if self.groups.are_periods else counts.sum(axis=0)
        return pooled - counts

    def _levels(self) -> Floats:
        """Share FALSE_ALARMS among the groups that have documents.

        Segments get equal parts. The t-th period after the first gets H / ((H + t - 1) (H + t)),
        which sums to 1 over all t, so that no level depends on how many periods follow.
        """
        is_filled = self.totals > 0
        if not self.groups.are_periods:
            return np.full(is_filled.shape, FALSE_ALARMS / is_filled.sum())
        t = is_filled.cumsum(axis=0) - 1
        levels: Floats = FALSE_ALARMS * HORIZON / ((HORIZON + t - 1) * (HORIZON + t))
        return levels


def _share(counts: Ints, totals: Ints) -> Floats:
    shares: Floats = counts / np.where(totals > 0, totals, np.nan)
    return shares


def _upper_tail(found: Ints, n_all: Ints, all_found: Ints, size: Ints) -> Floats:
    """Bound the chance that `size` of `n_all` documents hold `found` or more of `all_found`.

    This is Fisher's exact test. Each hypergeometric term is at most r times the one before, so the
    tail is at most its first term / (1 - r). That is close in a far tail, and takes no summing.
    """
    x, n, m, k = np.broadcast_arrays(
        *(part.astype(float) for part in (found, n_all, all_found, size))
    )
    tails, is_above = np.ones(x.shape), x * n > m * k
    x, n, m, k = x[is_above], n[is_above], m[is_above], k[is_above]
    r = (m - x) * (k - x) / ((x + 1) * (n - m - k + x + 1))
    tails[is_above] = np.exp(hypergeom.logpmf(x, n, m, k)) / (1 - r)
    return tails


def theme_trends(source: Source, X: Any, by: Any, freq: Any, level: Level) -> Trends:
    counted = source.code(X, by=by)
    return Trends.of(
        read_groups(counted.columns["by"], freq), counted.mentions.of_groups(level.members)
    )


def topic_trends(
    model: Any, X: Any, by: Any, *, freq: Any = None, leaf_names: Iterable[Any] | None = None
) -> "DataFrame":
    """Count each cluster's documents by period or by segment, and flag changes. It needs pandas.

    A period is compared with all the earlier ones, so later documents never change its flags. A
    segment is compared with all the others. If no share really differs, at most one table in
    twenty has any flag.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`. For a :class:`TopicClassifier`, the predicted
        classes are counted, and `cluster` and `id` are positions in `classes_`.
    X : array-like, sparse matrix, DataFrame or list of str
        Training documents or new ones, as `model` takes them.
    by : array-like of shape (n_documents,)
        Each document's date or period, or else its segment, such as a region. A date counts by the
        clock of its own time zone. Documents that have none are left out, with a warning. If both
        X and `by` have an index, it must be the same.
    freq : str or pandas offset, default=None
        The length of a period, such as "D", "W", "MS" (months), "QS" or "YS". By default it is
        chosen from the span of the dates. Text in `by` is read as dates only if `freq` is given,
        and must then be spelled as in "2024-03-31" or "2024-03-31T09:30".
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.

    Returns
    -------
    pandas.DataFrame
        A row for each group and cluster, even if it has no documents: `group`, the segment or the
        period as `resample` labels it; `cluster`, `id` and `name`, as in :func:`topic_info`;
        `count`; `share` of the group's documents, or NaN if it has none; and `change`, which is
        "up", "down" or "".

    See Also
    --------
    TopicTrendsDisplay : The plot of this table.
    export_html : A page with the same trends.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, topic_trends
    >>> texts = ["late parcel"] * 40 + ["card declined"] * 30
    >>> dates = ["2024-05-14"] * 30 + ["2024-06-03"] * 35 + ["2024-05-20"] * 5
    >>> pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> table = topic_trends(pipe, texts, dates, freq="MS")
    >>> table.loc[table["change"] != "", ["group", "cluster", "count", "change"]]
           group  cluster  count change
    2 2024-06-01        0     10   down
    3 2024-06-01        1     25     up
    """
    pd, source = import_pandas("topic_trends"), find_source(model, leaf_names)
    level = source.level()
    trends = theme_trends(source, X, by, freq, level)
    n_groups, n_themes = trends.counts.shape
    table = pd.DataFrame(level.columns(pd)).iloc[np.tile(np.arange(n_themes), n_groups)]
    table = table.reset_index(drop=True)
    table.insert(0, "group", trends.groups.values.repeat(n_themes))
    change = np.array(["", "up", "down"])[trends.changes.ravel()]
    return table.assign(count=trends.counts.ravel(), share=trends.shares.ravel(), change=change)
