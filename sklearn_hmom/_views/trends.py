"""Count the themes by period or segment, and say what changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from .._data.frames import import_pandas
from .._describe.words import shorten
from .._model.mentions import Mentions, whole_if_possible
from .._utils.typing import Bools, Floats, Ints, Keys
from .counted import Counted, Level
from .effective_size import sample_of
from .groups import MISSING, Groups, read_groups
from .source import Source, find_source
from .special import Special, find_special

if TYPE_CHECKING:
    from pandas import DataFrame

THIN_GROUP = 0.25  # of the median number of documents
END_SHARE = 0.2  # of the documents: the first and the last, whose shares describe a drift


@dataclass(frozen=True)
class Trends:
    """The documents of each group, by theme, which may be a category or a classifier's class."""

    groups: Groups
    counts: Floats  # (n_groups, n_themes), without blank documents
    blanks: Floats
    totals: Floats  # (n_groups,); with several themes to a document, not the sum of the counts
    n_documents: Ints  # like `totals`, but without weights
    usual_shares: Floats  # in the earlier periods, or in the other segments
    changes: Ints  # 1 where a share is above the usual one beyond chance, -1 where below, else 0
    drifts: Ints  # (n_themes,) 1 if it rises over the whole span, -1 if it falls, else 0
    special: dict[tuple[int, int], Special] = field(default_factory=dict)  # by group and theme

    @classmethod
    def of(cls, groups: Groups, mentions: Mentions, keys: Keys, n_tests: int | None = None) -> Self:
        """Count and test. The tests allow for `n_tests` themes, by default for all."""
        tags, weights, is_blank = mentions
        shape = len(groups.values), tags.shape[1]
        counts, usual, changes = np.zeros(shape), np.zeros(shape), np.zeros(shape, dtype=np.intp)
        totals, drifts = np.zeros(shape[0]), np.zeros(shape[1], dtype=np.intp)
        rows = np.flatnonzero((groups.codes != MISSING) & (weights > 0))
        empty, rows = rows[is_blank[rows]], rows[~is_blank[rows]]
        blanks = sparse.csr_array(
            (weights[empty], (groups.codes[empty], empty)), (shape[0], len(keys))
        )
        n_documents = np.bincount(groups.codes[rows], minlength=shape[0])
        if len(rows):
            filled = n_documents > 0
            codes = (filled.cumsum() - 1)[groups.codes[rows]]
            sample = sample_of(
                codes, tags[rows], weights[rows], keys[rows], are_periods=groups.are_periods
            )
            counts[filled], totals[filled] = sample.counts, sample.totals.ravel()
            usual[filled], changes[filled] = (
                sample.usual_shares,
                sample.changes(n_tests or shape[1]),
            )
            drifts = sample.drifts(n_tests or shape[1])
        return cls(
            groups, counts, (blanks @ tags).toarray(), totals, n_documents, usual, changes, drifts
        )

    @cached_property
    def shares(self) -> Floats:
        """NaN for a group without documents."""
        shares: Floats = self.counts / np.where(self.totals > 0, self.totals, np.nan)[:, None]
        return shares

    @cached_property
    def is_thin(self) -> Bools:
        """True for the groups so small that a picture should not be scaled to their shares."""
        sizes = self.n_documents
        return np.asarray(sizes < THIN_GROUP * (np.median(sizes[sizes > 0]) if sizes.any() else 0))

    @cached_property
    def ends(self) -> tuple[slice, slice]:
        """The first periods and the last, each with about END_SHARE of the documents."""
        passed = self.n_documents.cumsum() / max(self.n_documents.sum(), 1)
        first, last = passed.searchsorted([END_SHARE, 1 - END_SHARE]).tolist()
        first = min(first, len(passed) - 2)
        return slice(0, first + 1), slice(max(last, first + 1), len(passed))

    @property
    def n_blank(self) -> float:
        """Each blank document has one theme."""
        return float(self.blanks.sum())

    def title_of(self, periods: slice) -> str:
        titles = self.groups.titles[periods]
        return " to ".join(dict.fromkeys([titles[0], titles[-1]]))

    def share_in(self, groups: slice, theme: int) -> float:
        return float(self.counts[groups, theme].sum() / (self.totals[groups].sum() or 1))

    def flagged(self) -> list[tuple[int, int]]:
        """List the flagged (group, theme) pairs: later periods, rises and large ones first."""
        groups, themes = cells = np.nonzero(self.changes)
        amounts = abs(self.shares - self.usual_shares)[cells]
        order = np.lexsort((-amounts, -self.changes[cells], -groups * self.groups.are_periods))
        return list(zip(groups[order].tolist(), themes[order].tolist(), strict=True))


def level_trends(source: Source, counted: Counted, groups: Groups, level: Level) -> Trends:
    """Return the trends of a level's rows, with what is special to each rise."""
    assert counted.keys is not None
    trends = Trends.of(groups, counted.mentions.of_groups(level.members), counted.keys)
    rises = [cell for cell in trends.flagged() if trends.changes[cell] > 0]
    return replace(trends, special=find_special(source, counted, level, groups.codes, rises))


def read_trends(
    source: Source, level: Level, X: Any, by: Any, freq: Any, sample_weight: Any
) -> Trends:
    if by is None:
        raise ValueError("by is None. Pass a date or a segment for each document.")
    counted = source.code(X, quotes=True, by=by, sample_weight=sample_weight)
    return level_trends(source, counted, read_groups(counted.columns["by"], freq), level)


def topic_trends(
    model: Any,
    X: Any,
    by: Any,
    *,
    freq: Any = None,
    level: str = "theme",
    sample_weight: Any = None,
    leaf_names: Iterable[Any] | None = None,
) -> "DataFrame":
    """Count each theme's documents by period or by segment, and flag changes. It needs pandas.

    A period is compared with the earlier ones, so later documents never alter its `change`. A
    segment is compared with all the others. If no share really differs, at most one table in
    twenty has any `change` or `trend`. The tests allow for weights and for duplicated rows.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model, as in :func:`top_words`. For a :class:`TopicClassifier`, the predicted
        classes are counted, and `cluster` and `id` are positions in `classes_`.
    X : array-like, sparse matrix, DataFrame or list of str
        Training documents or new ones, as `model` takes them.
    by : array-like of shape (n_documents,)
        Each document's date or period, or else its segment, such as a region. A date counts by the
        clock of its own time zone. As text, it must be spelled as in "2024-03-31" or
        "2024-03-31T09:30". Documents that have none are left out, with a warning. If both X and
        `by` have an index, it must be the same.
    freq : str or pandas offset, default=None
        The length of a period, such as "D", "W", "MS" (months), "QS" or "YS". By default it is
        chosen from the span of the dates, apart from any that lie far from the rest.
    level : {"theme", "category"}, default="theme"
        What a row describes. Only a :class:`TopicTree` has categories.
    sample_weight : array-like of shape (n_documents,), default=None
        Each document's weight in a survey. Counts and shares are then weighted. The tests use the
        effective number of documents, so the scale of the weights makes no difference to them.
    leaf_names : array-like, dict or Series, default=None
        Names for the clusters, as in :func:`export_text`.

    Returns
    -------
    pandas.DataFrame
        A row for each group and theme, even if it has no documents, with Other last:

        - `group`, the segment, or the period as `resample` labels it.
        - `cluster`, `id`, `name` and `category`, as in :func:`topic_info`. A category has only
          `id` and `name`.
        - `count`, and `share` of the group's documents, or NaN if it has none. With passages, a
          document counts once under each theme that it mentions, so shares can add up to over 1.
        - `change`: "up", "down" or "".
        - `trend`: "rising", "falling" or "". It describes all the periods, and is the same in each.
        - `words`: where `change` is "up", those that set the theme's documents in this group apart.
        - `blank`: documents without words. They are in no share and no test. They are in the
          `count` of Other, and of a clusterer that is passed without its vectorizer.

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
    rows = source.level(level)
    trends = read_trends(source, rows, X, by, freq, sample_weight)
    n_groups, n_themes = trends.counts.shape
    table = pd.DataFrame(rows.columns(pd)).drop(columns=["cluster"] if level == "category" else [])
    table = table.iloc[np.tile(np.arange(n_themes), n_groups)].reset_index(drop=True)
    table.insert(0, "group", trends.groups.values.repeat(n_themes))
    words = np.full(trends.counts.shape, "", dtype=object)
    for cell, special in trends.special.items():
        words[cell] = ", ".join(map(shorten, special.words))
    # A bare clusterer's counts are those of its `predict`, to which an empty row is a document.
    has_blanks = source.other is not None or not (source.coder or source.steps)
    return table.assign(
        count=whole_if_possible((trends.counts + has_blanks * trends.blanks).ravel()),
        share=trends.shares.ravel(),
        change=np.array(["", "up", "down"])[trends.changes.ravel()],
        trend=np.array(["", "rising", "falling"])[np.tile(trends.drifts, n_groups)],
        words=words.ravel(),
        blank=whole_if_possible(trends.blanks.ravel()),
    )
