"""Which documents mention which themes, and what they add up to."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._utils.typing import Bools, Floats, Ints, Sparse


class Mentions(NamedTuple):
    """The themes of some documents."""

    tags: Sparse  # (n_documents, n_themes) indicator
    weights: Floats
    is_blank: Bools

    def of_groups(self, members: Sparse) -> "Mentions":
        """Return those of sets of themes, which the rows of `members` mark. Each counts once."""
        return self._replace(tags=(self.tags @ members.T).sign())

    def sizes(self, with_blanks: bool) -> Ints | Floats:
        """Return the weight of each theme's documents. Blanks belong only in a size of Other."""
        return whole_if_possible((self.weights * (with_blanks | ~self.is_blank)) @ self.tags)

    def blanks(self) -> Ints | Floats:
        return whole_if_possible((self.weights * self.is_blank) @ self.tags)

    @property
    def total(self) -> float:
        """The weight of the documents that are not blank, which shares are taken of."""
        return float(self.weights @ ~self.is_blank)


def tags_of(documents: Ints, clusters: Ints, n_clusters: int, other: int | None = None) -> Sparse:
    """Return the indicator of each document's clusters. It has `other` only if it has no more."""
    n_documents = int(documents.max(initial=-1)) + 1
    if other is not None and n_documents < len(documents):
        has_theme = np.bincount(documents, clusters != other) > 0
        is_kept = (clusters != other) | ~has_theme[documents]
        documents, clusters = documents[is_kept], clusters[is_kept]
    ones = np.ones(len(clusters), dtype=np.int32)
    return sparse.csr_array((ones, (documents, clusters)), (n_documents, n_clusters)).sign()


def whole_if_possible(sums: Floats) -> Ints | Floats:
    is_whole = np.allclose(sums, np.round(sums), rtol=1e-9, atol=0)
    return np.round(sums).astype(np.intp) if is_whole else sums
