"""Offer a cluster to a topic that is too rare for the moments to see."""

import numpy as np

from .._model.centers import Centers
from .._numeric.sparse import divide
from .._utils.typing import Ints
from .cleaning import Cleaned


def with_misfit_cluster(cleaned: Cleaned, labels: Ints, centers: Centers, share: float) -> Ints:
    """Move the share of documents that `centers` explain worst, word for word, to a new cluster.

    If they have a topic in common, reassignment gathers it there. If not, it is merged away.
    """
    block = centers.read(cleaned.block)
    fits = divide(centers.mixture.log_ratios(block).max(axis=1), block.lengths)
    labels = labels.copy()
    labels[np.argsort(fits, kind="stable")[: int(share * len(labels))]] = labels.max() + 1
    return labels
