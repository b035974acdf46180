"""Tell how much a document resembles the corpus, so that off-topic ones are not confident."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numeric.sparse import sum_by_label
from .._numeric.word_table import WordTable
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse
from .features import unit_rows

# The share of the corpus's own documents that count as less than fully familiar.
UNFAMILIAR_SHARE = 0.1


@stored("Familiarity")
@dataclass(frozen=True, eq=False)
class Familiarity:
    """Compares a document's cosine to its nearest topic with what is usual."""

    profiles: Sparse  # (n_topics, n_features), with unit rows that hold words alone
    usual: float

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self.profiles)

    def cosines(self, features: Sparse) -> Floats:
        return np.asarray(self._table.product(features).max(axis=1))

    def of(self, features: Sparse) -> Floats:
        """Return 1 for a document like those of the corpus, and less for a stranger."""
        if not self.usual:
            return np.ones(features.shape[0])
        return np.asarray(np.minimum(self.cosines(features) / self.usual, 1))

    def check(self) -> None:
        require(self.usual >= 0, "its usual cosine is not valid")


def measure_familiarity(features: Sparse, topics: Ints, n_words: int) -> Familiarity:
    """Describe the topics by half the rows, so that the others can stand for new documents."""
    seen, unseen = features[::2], features[1::2]
    profiles = sum_by_label(seen, topics[::2], np.ones(seen.shape[0]), int(topics.max()) + 1)
    profiles.data[profiles.indices >= n_words] = 0
    profiles.eliminate_zeros()
    profiles = unit_rows(profiles)
    if not unseen.shape[0]:
        return Familiarity(profiles, 0.0)
    cosines = Familiarity(profiles, 0.0).cosines(unseen)
    # Rows that match nothing would make every document familiar, were they over the share.
    usual = np.quantile(cosines[cosines > 0], UNFAMILIAR_SHARE) if cosines.any() else 0
    return Familiarity(profiles, float(usual))
