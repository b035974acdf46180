"""Documents whose labels come from their topics."""

import numpy as np
from sklearn.utils import Bunch

from .._utils.checks import check_integer, check_real
from .._utils.typing import Seed
from ._random import as_generator, row_batches


def make_topic_labels(
    n_samples: int = 1000,
    *,
    n_topics: int = 10,
    n_classes: int = 3,
    n_null_topics: int = 0,
    concentration: float = 0.1,
    noise: float = 0.0,
    random_state: Seed = 0,
) -> Bunch:
    """Draw topic proportions and labels from the model of :class:`TopicLabelEstimator`.

    Each document draws proportions from a symmetric Dirichlet distribution, draws one topic by
    those proportions, and takes that topic's label. The classes are numbered from 0. The null
    label is ``n_classes``, which leaves -1 free to mark unlabelled rows.

    Parameters
    ----------
    n_samples : int, default=1000
        The number of documents.
    n_topics : int, default=10
        The number of topics.
    n_classes : int, default=3
        The number of classes, which share the labelled topics as evenly as they can.
    n_null_topics : int, default=0
        How many of the topics carry the null label.
    concentration : float, default=0.1
        The Dirichlet parameter of each topic. The smaller it is, the fewer topics a document mixes.
    noise : float, default=0.0
        The chance that a label is replaced by one drawn uniformly from all labels in use.
    random_state : int, RandomState instance or None, default=0
        Seeds every draw.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        With these attributes:

        data : ndarray of shape (n_samples, n_topics)
            The topic proportions.
        target : ndarray of shape (n_samples,)
            The labels.
        topic_feedback : ndarray of shape (n_samples,)
            The topic that each document drew.
        topic_labels : ndarray of shape (n_topics,)
            The planted label of each topic.
        null_label : int
            The value that stands for "no label applies".

    Examples
    --------
    >>> from sklearn_hmom import TopicLabelEstimator
    >>> from sklearn_hmom.datasets import make_topic_labels
    >>> planted = make_topic_labels(n_null_topics=2)
    >>> model = TopicLabelEstimator(null_label=planted.null_label)
    >>> model.fit(planted.data, planted.target).topic_labels_.tolist() == list(planted.topic_labels)
    True
    """
    check_integer("n_samples", n_samples, 1)
    check_integer("n_topics", n_topics, 1)
    check_integer("n_classes", n_classes, 1)
    check_integer("n_null_topics", n_null_topics, 0)
    check_real("concentration", concentration, 0, closed="neither")
    check_real("noise", noise, 0, 1)
    if n_topics < n_classes + n_null_topics:
        raise ValueError(
            f"n_topics={n_topics} is too few for {n_classes} classes and {n_null_topics} null "
            f"topics. Pass n_topics >= {n_classes + n_null_topics}."
        )
    rng = as_generator(random_state)

    labels = np.arange(n_topics - n_null_topics) % n_classes
    topic_labels = rng.permutation(np.r_[labels, np.full(n_null_topics, n_classes)])
    theta = rng.dirichlet(np.full(n_topics, concentration), n_samples)
    draws, causes = rng.random((n_samples, 1)), np.empty(n_samples, dtype=np.intp)
    for rows in row_batches(n_samples, n_topics):
        causes[rows] = (theta[rows].cumsum(axis=1)[:, :-1] <= draws[rows]).sum(axis=1)
    target = topic_labels[causes]
    is_noise = rng.random(n_samples) < noise
    target[is_noise] = rng.choice(np.unique(topic_labels), is_noise.sum())
    return Bunch(
        data=theta,
        target=target,
        topic_feedback=causes,
        topic_labels=topic_labels,
        null_label=n_classes,
    )
