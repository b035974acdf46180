"""Tell apart new themes that were gathered as one, since no earlier center wanted either."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._data.block import presence
from .._data.sample import Sample
from .._model.statistics import Statistics
from .._numeric.sparse import sum_by_label, total_by_label
from .._utils.typing import Floats, Ints
from .placement import similarities
from .training import Method
from .tree import find_leaves

MIN_PART = 20  # documents; fewer can be divided by chance words
UNRELATED = 0.1  # a cosine that the halves of one theme seldom fall below
# The halves of one theme are mostly over this many times as alike as neighboring clusters.
LENIENCY = 1.4


@dataclass(frozen=True)
class Separator:
    """Halves themes whose halves are about as unlike as neighboring clusters.

    A half is halved again only if its parts are less alike than any two clusters typically are.
    Under the first rule, a broad theme would crumble into clusters far finer than the others.
    """

    usage: Statistics  # of the earlier documents, in the unit of the sample's weights
    word_weights: Floats | None
    method: Method
    min_size: float

    def separated(self, themes: Ints, sample: Sample) -> Ints:
        """Return the documents' themes, with further numbers for the halves."""
        themes, theme, halved = themes.copy(), 0, set[int]()
        while theme <= themes.max():
            rows = np.flatnonzero(themes == theme)
            halves = None
            if len(rows) >= 2 * MIN_PART:
                halves = self._halves(sample.subset(rows), is_half=theme in halved)
            if halves is None:
                theme += 1
            else:
                themes[rows[halves == 1]] = themes.max() + 1
                halved |= {theme, int(themes.max())}
        return themes

    def _halves(self, members: Sample, is_half: bool) -> Ints | None:
        block = members.whole
        halves = find_leaves(members, 2, 0.0, self.method).centers.labels(block)
        n_rows, sizes = np.bincount(halves, minlength=2), total_by_label(halves, block.weights, 2)
        if n_rows.min() < MIN_PART or sizes.min() < self.min_size:
            return None
        uses = sum_by_label(presence(block.counts), halves, np.minimum(block.weights, 1), 2)
        counts = sparse.vstack([uses, self.usage.counts], format="csr")
        cosines = similarities(counts, self.word_weights, one_document=1)
        np.fill_diagonal(cosines, 0)
        earlier = cosines[2:, 2:]
        if is_half and len(earlier) > 1:
            limit = np.median(earlier[np.triu_indices(len(earlier), 1)])
        else:
            limit = LENIENCY * np.median(earlier.max(axis=1))
        return halves if cosines[0, 1] < max(limit, UNRELATED) else None
