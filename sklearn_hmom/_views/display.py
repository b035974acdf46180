"""The tree as a matplotlib plot."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from .outline import Entry, build_outline
from .source import find_source

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class TopicTreeDisplay:
    """A plot of a topic tree, with words at every node and a bar for the size of every leaf.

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

    def __init__(self, _outline: list[Entry], /) -> None:
        self._outline = _outline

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
        return cls(outline).plot(ax)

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
        try:
            import matplotlib  # noqa: F401
        except ImportError as error:
            raise ImportError(
                "TopicTreeDisplay needs matplotlib. Run `pip install matplotlib`, or use "
                "export_text or export_html, which need nothing more."
            ) from error
        from .drawing import draw_tree

        self.ax_ = draw_tree(self._outline, ax)
        self.figure_ = self.ax_.figure
        return self
