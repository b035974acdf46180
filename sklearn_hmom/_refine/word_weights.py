"""Weigh each word by what it says about a document's cluster."""

import numpy as np

from .._model.statistics import Statistics
from .._numeric.information import total_information
from .._numeric.sparse import divide
from .._utils.typing import Floats

MIN_WEIGHT = 0.02  # so that a document of function words alone is still read
RARE = 2.0  # documents that a word needs before its information is half believed


def information(usage: Statistics) -> Floats:
    """Return the nats that each word gives about the cluster of a document that uses it.

    `usage` counts documents. Each is predicted from the others, so chance agreement earns nothing.
    """
    gains, n_documents = total_information(usage.counts, usage.masses / usage.masses.sum())
    nats: Floats = np.maximum(divide(gains, n_documents), 0)
    return nats


def informative_weights(
    usage: Statistics, *, common_share: float, least_information: float, boost: float
) -> Floats:
    """Return weights around 1 that rise with a word's information, and near 0 for function words.

    Those are in over `common_share` of the documents, and give less than `least_information`
    times the information of an average word.
    """
    nats = information(usage)
    n_documents = usage.counts.sum(axis=0)
    shares = (n_documents / usage.sizes.sum()) ** 2
    commonness = shares / (shares + common_share**2)
    emptiness = commonness * np.maximum(1 - _relative(nats, n_documents) / least_information, 0)
    relative = _relative(nats * n_documents / (n_documents + RARE), n_documents)
    weights: Floats = np.maximum(1 - emptiness, MIN_WEIGHT) * ((1 + 2 * relative) / 3) ** boost
    return weights


def _relative(nats: Floats, n_documents: Floats) -> Floats:
    """Divide by the mean over all uses of words. If none tells anything, all are average."""
    mean = np.average(nats, weights=n_documents)
    return nats / mean if mean > 1e-9 else np.ones_like(nats)
