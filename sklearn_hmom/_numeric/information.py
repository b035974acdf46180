"""What each word says about the cluster of a document that uses it."""

import numpy as np

from .._utils.typing import Floats, Sparse
from .compiled import kernel
from .sparse import column_sums, per_entry


@kernel
def total_information(uses: Sparse, priors: Floats) -> tuple[Floats, Floats]:
    """Return each word's nats, summed over its documents, and their number.

    `uses` counts documents by cluster and word. Each is predicted from the others.
    """
    prior, own = per_entry(uses, priors), np.minimum(uses.data, 1)
    n_documents = uses.sum(axis=0)
    # By Witten and Bell's rule, the prior weighs as much as the clusters that the word is seen in.
    spread = column_sums(uses, own).take(uses.indices)
    others = n_documents.take(uses.indices) - own
    predicted = (uses.data - own + spread * prior) / (others + spread)
    return column_sums(uses, uses.data * np.log(predicted / prior)), n_documents
