"""Statistics of words in clusters, with each document predicted from the others."""

from functools import partial

import numpy as np

from .._utils.typing import Floats, Ints, Sparse
from .compiled import kernel
from .sharing import in_parts
from .sparse import column_sums, per_entry, sorted_by_label, with_values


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


def repeats(counts: Sparse, labels: Ints, shares: Floats, own: Floats, rarity: Floats) -> Floats:
    """Return two sums over each row's counts c, plain and weighted by `rarity`: (n_rows, 2, 2).

    The first is of c (c - 1). The second is of c times the word's count in the row's cluster, to
    which each row adds its counts times `shares`, less those of this row times `own`.
    """
    sums, ends = np.empty((len(labels), 2, 2)), np.append([0], np.cumsum(np.bincount(labels)))
    work = partial(_repeats, counts, sorted_by_label(labels), ends, shares, own, rarity, sums)
    in_parts(work, len(ends) - 1, 2 * counts.nnz)
    return sums


@kernel
def _repeats(
    counts: Sparse,
    by_label: Ints,
    ends: Ints,
    shares: Floats,
    own: Floats,
    rarity: Floats,
    sums: Floats,
    start: int,
    stop: int,
) -> None:
    """Write the sums for the rows of some labels; `ends` divides `by_label` between those."""
    weights = np.column_stack([np.ones_like(rarity), rarity])
    for label in range(start, stop):
        rows = by_label[ends[label] : ends[label + 1]]
        X = counts[rows]
        others = (shares[rows] @ X).take(X.indices) - per_entry(X, own[rows]) * X.data
        sums[rows, 0] = with_values(X, X.data * np.maximum(X.data - 1, 0)) @ weights
        sums[rows, 1] = with_values(X, X.data * others) @ weights
