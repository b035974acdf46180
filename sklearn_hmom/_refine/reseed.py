"""Offer a cluster to a topic that is too rare for the moments to see."""

import numpy as np

from .._utils.typing import Floats, Ints


def with_misfit_cluster(labels: Ints, fits: Floats, share: float) -> Ints:
    """Move the share of documents that fit worst to a new cluster.

    If they have a topic in common, reassignment gathers it there. If not, it is merged away.
    """
    labels = labels.copy()
    labels[np.argsort(fits, kind="stable")[: int(share * len(labels))]] = labels.max() + 1
    return labels
