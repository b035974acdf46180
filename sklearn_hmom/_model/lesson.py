"""What review has taught a stage: a table of words by answers, which corrects its centers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.block import Block
from .._data.vocabulary import Vocabulary
from .._numeric.sparse import divide, per_entry, row_sums, with_values
from .._numeric.ties import round_ties
from .._numeric.word_table import WordTable
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse

# Saved models rely on this number.
SCORE_UNIT = 0.1  # scores count in full up to about this size, and by their logarithm beyond it


@stored("Lesson")
@dataclass(frozen=True, eq=False)
class Lesson:
    """Scores near 1 for a document's answer and near 0 for the others, linear in its tf-idf."""

    vocabulary: Vocabulary  # its words, among the model's
    idf: Floats
    answers: Ints  # those that were taught; any other is judged by its center alone
    table: Sparse  # (n_taught, n_words)
    intercepts: Floats
    centers_share: float  # of a score; the table makes up the rest
    sharpness: float = 1.0
    n_reviewed: int = 0  # the rows that taught it

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self.table)

    def features(self, block: Block) -> Sparse:
        """Return tf-idf rows of unit length."""
        counts = self.vocabulary.encode(block).counts
        values = np.log1p(counts.data) * self.idf.take(counts.indices)
        norms = np.sqrt(row_sums(counts, values**2))
        return with_values(counts, divide(values, per_entry(counts, norms)))

    def logits(self, block: Block, by_centers: Floats) -> Floats:
        """Correct the probabilities that the centers give. The taught answers share their sum."""
        scores, taught = by_centers.copy(), by_centers[:, self.answers]
        learned = self._table.product(self.features(block)) + self.intercepts
        scores[:, self.answers] = (
            self.centers_share * taught + taught.sum(axis=1)[:, None] * learned
        )
        return round_ties(self.sharpness * np.arcsinh(scores / SCORE_UNIT))

    def check(self) -> None:
        shapes = self.table.shape, self.intercepts.shape + self.idf.shape
        expected = len(self.answers), len(self.vocabulary.words)
        require(set(shapes) == {expected}, "what it was taught has another shape")
