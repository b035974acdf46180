"""How many labels the threshold rule needs."""

import numpy as np

from .._utils.checks import check_integer
from .._utils.typing import Floats, MatrixLike
from .proportions import check_proportions
from .rules import check_guarantee, required_count


def required_samples(
    X: MatrixLike, n_classes: int, *, margin: float = 0.5, delta: float = 0.05
) -> tuple[float, Floats]:
    """Estimate how many documents must be labelled for ``method="threshold"`` to decide.

    The other methods of :class:`TopicLabelEstimator` give no guarantee, and are useful with
    far fewer labels.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_topics)
        Topic proportions of documents like those to be labelled. Rows are scaled to sum 1.
    n_classes : int
        The number of labels, not counting the null label.
    margin : float, default=0.5
        As in :class:`TopicLabelEstimator`.
    delta : float, default=0.05
        As in :class:`TopicLabelEstimator`.

    Returns
    -------
    n0 : float
        The number of labels that a topic must cause before the rule decides it:
        ``6 / margin * log((n_classes + 1) * n_topics / delta)``.
    n_documents : ndarray of shape (n_topics,)
        How many randomly drawn documents bring each topic to `n0` on average. It is infinite
        for a topic that never occurs.

    Examples
    --------
    >>> from sklearn_hmom import required_samples
    >>> n0, n_documents = required_samples([[0.9, 0.1], [0.7, 0.3]], n_classes=2)
    >>> round(n0), n_documents.round().tolist()
    (57, [72.0, 287.0])
    """
    check_integer("n_classes", n_classes, 1)
    check_guarantee(margin, delta)
    theta = check_proportions(X)
    n_rows, n_topics = theta.shape
    n0 = required_count(int(n_classes), n_topics, margin, delta)
    with np.errstate(divide="ignore", over="ignore"):
        return n0, n0 * n_rows / theta.sum(axis=0)
