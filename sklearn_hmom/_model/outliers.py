"""How far a document is from every cluster."""

import numpy as np

from .._data.block import Block
from .._data.vocabulary import Vocabulary
from .._numeric.sparse import divide, per_entry, row_sums, with_values
from .._numeric.word_table import WordTable
from .._utils.typing import Floats
from .statistics import Statistics


class OutlierScorer:
    """Scores a document by its angle to the nearest cluster, with rare words counting more."""

    def __init__(self, vocabulary: Vocabulary, statistics: Statistics) -> None:
        counts, n_documents = statistics.counts, statistics.sizes.sum()
        self.vocabulary = vocabulary
        self.rarity = np.log1p(n_documents / (1 + counts.sum(axis=0)))
        values = counts.data * self.rarity.take(counts.indices)
        values *= per_entry(counts, divide(1.0, np.sqrt(row_sums(counts, values**2))))
        self.profiles = WordTable(with_values(counts, values))

    def scores(self, block: Block) -> Floats:
        """Score documents that still have all their columns."""
        known = self.vocabulary.encode(block).counts
        values = np.sqrt(known.data) * self.rarity.take(known.indices)
        nearest = self.profiles.product(with_values(known, values)).max(axis=1)
        return 1 - divide(nearest, np.sqrt(row_sums(known, values**2)))
