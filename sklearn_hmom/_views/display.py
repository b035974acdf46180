"""The tree and the trends as matplotlib plots."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from .outline import Entry, build_outline, notes_on
from .source import find_source
from .trends import Trends, read_trends

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class TopicTreeDisplay:
    """A plot of a topic tree, with words at every node and a bar for the size of every leaf.

    For a :class:`TopicTree` it shows the categories, each in its own color, and their themes.

    Create it with :meth:`from_estimator`. It needs matplotlib, which the ``plot`` extra installs.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes that hold the tree.
    figure_ : matplotlib.figure.Figure
        Their figure.

    See Also
    --------
    export_text : The tree as text.
    export_html : The tree as a page, which suits hundreds of leaves.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from sklearn_hmom import HierarchicalMoMClustering, TopicTreeDisplay
    >>> from sklearn_hmom.datasets import make_nested_topics
    >>> model = HierarchicalMoMClustering(8).fit(make_nested_topics(random_state=0).data)
    >>> display = TopicTreeDisplay.from_estimator(model, n_words=4)
    >>> plt.close(display.figure_)
    """

    def __init__(self, _outline: list[Entry], _notes: list[str], /) -> None:
        self._outline = _outline
        self._notes = _notes

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        *,
        n_words: int = 6,
        max_depth: int | None = None,
        leaf_names: Iterable[Any] | None = None,
        feature_names: Iterable[Any] | None = None,
        ax: "Axes | None" = None,
    ) -> Self:
        """Plot a fitted model.

        Parameters
        ----------
        model : estimator or Pipeline
            A fitted model, as in :func:`top_words`. Flat topics are drawn under one root.
        n_words : int, default=6
            Distinctive words per leaf. Inner nodes show their name, or up to three words.
        max_depth : int, default=None
            Leave out the nodes below this depth. The root has depth 0.
        leaf_names : array-like, dict or Series, default=None
            Names for the clusters, as in :func:`export_text`.
        feature_names : array-like of shape (n_features,), default=None
            The word of each column, as in :func:`top_words`.
        ax : matplotlib.axes.Axes, default=None
            Where to draw, as in :meth:`plot`.

        Returns
        -------
        TopicTreeDisplay
            The display, already plotted.
        """
        source = find_source(model, leaf_names, feature_names)
        outline = build_outline(source, n_words=n_words, max_depth=max_depth)
        return cls(outline, notes_on(source)).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw the tree again.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            By default, a new figure is sized to the tree. In given axes the drawing shrinks to
            fit. Text that would be under 2 points is left out: use `max_depth` or larger axes.

        Returns
        -------
        TopicTreeDisplay
            This display, with `ax_` and `figure_` set.
        """
        _require_matplotlib("TopicTreeDisplay")
        from .drawing import draw_tree

        self.ax_ = draw_tree(self._outline, self._notes, ax)
        self.figure_ = self.ax_.figure
        return self


class TopicTrendsDisplay:
    """A plot of :func:`topic_trends`: a row of bars per cluster, with the flagged changes on top.

    Each bar is the cluster's share of a period or segment, and each row has its own scale. Beside
    a row stand the figures of its latest flagged period or of its most unusual segment, and those
    of a drift over the whole span. Other comes last.

    Create it with :meth:`from_estimator`. It needs pandas and matplotlib.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
        The axes that hold the bars.
    figure_ : matplotlib.figure.Figure
        Their figure.

    See Also
    --------
    topic_trends : The table that is plotted.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, TopicTrendsDisplay
    >>> texts = ["late parcel", "card declined"] * 20
    >>> pipe = make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(texts)
    >>> display = TopicTrendsDisplay.from_estimator(pipe, texts, ["north", "south"] * 20)
    >>> plt.close(display.figure_)
    """

    def __init__(
        self, _trends: Trends, _names: list[str], _other: int | None, _notes: list[str], /
    ) -> None:
        self._trends = _trends
        self._names = _names
        self._other = _other
        self._notes = _notes

    @classmethod
    def from_estimator(
        cls,
        model: Any,
        X: Any,
        by: Any,
        *,
        freq: Any = None,
        level: str = "theme",
        sample_weight: Any = None,
        leaf_names: Iterable[Any] | None = None,
        feature_names: Iterable[Any] | None = None,
        ax: "Axes | None" = None,
    ) -> Self:
        """Count the documents and plot their trends.

        Parameters
        ----------
        model : estimator or Pipeline
            A fitted model, as in :func:`topic_trends`. A cluster with no name shows its words.
        X : array-like, sparse matrix, DataFrame or list of str
            Training documents or new ones, as `model` takes them.
        by : array-like of shape (n_documents,)
            Each document's date or segment, as in :func:`topic_trends`.
        freq : str or pandas offset, default=None
            The length of a period, as in :func:`topic_trends`.
        level : {"theme", "category"}, default="theme"
            What a row describes. Only a :class:`TopicTree` has categories.
        sample_weight : array-like of shape (n_documents,), default=None
            Each document's weight in a survey, as in :func:`topic_trends`.
        leaf_names : array-like, dict or Series, default=None
            Names for the clusters, as in :func:`export_text`.
        feature_names : array-like of shape (n_features,), default=None
            The word of each column, as in :func:`top_words`.
        ax : matplotlib.axes.Axes, default=None
            Where to draw, as in :meth:`plot`.

        Returns
        -------
        TopicTrendsDisplay
            The display, already plotted.
        """
        _require_matplotlib("TopicTrendsDisplay")
        source = find_source(model, leaf_names, feature_names)
        rows = source.level(level)
        trends = read_trends(source, rows, X, by, freq, sample_weight)
        other = None if source.other is None else len(rows.names) - 1
        return cls(trends, source.labels_of(rows), other, notes_on(source, trends.n_blank)).plot(ax)

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw the trends again.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            By default, a new figure is sized to the number of clusters. Names and figures stand
            beside given axes, so make their figure with ``layout="constrained"``.

        Returns
        -------
        TopicTrendsDisplay
            This display, with `ax_` and `figure_` set.
        """
        from .trend_chart import draw_trends

        self.ax_ = draw_trends(self._trends, self._names, self._other, self._notes, ax)
        self.figure_ = self.ax_.figure
        return self


def _require_matplotlib(view: str) -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError(
            f"{view} needs matplotlib. Run `pip install matplotlib`, or use export_text or "
            "export_html, which do without it."
        ) from error
