"""Which rows a tree has counted, and in which cluster. Its sizes are read from here.

An edit moves rows between clusters, and never adds or removes one.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._data.block import UNPLACED
from .._model.mentions import Mentions, tags_of
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, rank_in_group
from .._update.recount import apportion
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, Keys
from .reading import Reading

NO_KEY = 0  # of a row that a release before format 4 counted


@stored("Ledger")
@dataclass(frozen=True, eq=False)
class Ledger:
    """An entry for each document, or for each of its passages in turn."""

    keys: Keys
    clusters: Ints
    is_blank: Bools
    is_first: Bools  # of its document
    weights: Floats | None  # None if all are 1

    @classmethod
    def of(cls, rows: Reading, clusters: Ints, is_blank: Bools) -> "Ledger":
        """Enter the rows of positive weight."""
        kept, is_first = rows.weights > 0, np.diff(rows.documents, prepend=-1) > 0
        weights = None if (rows.weights[kept] == 1).all() else rows.weights[kept]
        return cls(
            rows.keys[kept],
            clusters[kept].astype(np.int32),
            is_blank[kept],
            is_first[kept],
            weights,
        )

    @classmethod
    def empty(cls) -> "Ledger":
        nothing = np.zeros(0, dtype=bool)
        return cls(np.zeros(0, np.uint64), np.zeros(0, np.int32), nothing, nothing, None)

    @classmethod
    def without_keys(cls, model: TopicModel) -> "Ledger":
        """Return entries that add up to the sizes of a model which kept none."""
        clusters = np.repeat(np.arange(model.n_clusters, dtype=np.int32), model.n_rows)
        weights = divide(model.statistics.sizes, model.n_rows * 1.0)[clusters]
        is_blank = rank_in_group(clusters) < model.n_blank[clusters]
        keys, is_first = np.zeros(len(clusters), np.uint64), np.ones(len(clusters), dtype=bool)
        return cls(keys, clusters, is_blank, is_first, weights if model.is_weighted else None)

    def __add__(self, later: "Ledger") -> "Ledger":
        both = [(e.keys, e.clusters, e.is_blank, e.is_first) for e in (self, later)]
        is_weighted = self.weights is not None or later.weights is not None
        weights = np.append(self._all_weights, later._all_weights) if is_weighted else None
        keys, clusters, is_blank, is_first = map(np.concatenate, zip(*both, strict=True))
        return Ledger(keys, clusters, is_blank, is_first, weights)

    @property
    def _all_weights(self) -> Floats:
        return np.ones(len(self.keys)) if self.weights is None else self.weights

    def mentions(self, n_clusters: int, other: int | None) -> Mentions:
        documents = self.is_first.cumsum() - 1
        tags = tags_of(documents, self.clusters, n_clusters, other)
        is_blank = np.bincount(documents, ~self.is_blank) == 0
        return Mentions(tags, self._all_weights[self.is_first], is_blank)

    def find(self, keys: Keys) -> Ints:
        """Return the cluster in which each text is counted, or UNPLACED."""
        known, first = np.unique(self.keys, return_index=True)
        if not len(known):
            return np.full(len(keys), UNPLACED)
        at = known.searchsorted(keys).clip(max=len(known) - 1)
        return np.where(known[at] == keys, self.clusters[first[at]], UNPLACED)

    def renumbered(self, places: Ints) -> "Ledger":
        return replace(self, clusters=places.astype(np.int32)[self.clusters])

    def following(self, seen: "Ledger") -> "Ledger":
        """Move the entries whose texts have been seen in another cluster."""
        found = seen.find(self.keys)
        return replace(
            self, clusters=np.where(found == UNPLACED, self.clusters, found).astype(np.int32)
        )

    def shared_out(self, is_inside: Bools, seen: "Ledger", votes: Ints) -> "Ledger":
        """Move some entries to where they have been seen, and the rest in proportion to `votes`."""
        clusters, rows = self.clusters.copy(), np.flatnonzero(is_inside)
        clusters[rows] = found = seen.find(self.keys[rows])
        unseen = rows[found == UNPLACED]
        clusters[unseen] = np.repeat(np.arange(len(votes)), apportion(len(unseen), votes))
        return replace(self, clusters=clusters)

    def claiming(self, keys: Keys, clusters: Ints) -> "Ledger":
        """Give these keys to entries of these clusters that have none, as far as there are any."""
        entries = self.keys.copy()
        for cluster in np.unique(clusters):
            free = np.flatnonzero(
                (self.keys == NO_KEY) & (self.clusters == cluster) & ~self.is_blank
            )
            own = keys[clusters == cluster][: len(free)]
            entries[free[: len(own)]] = own
        return replace(self, keys=entries)

    def check(self) -> None:
        arrays = self.keys, self.clusters, self.is_blank, self.is_first, self._all_weights
        require(len({array.shape for array in arrays}) == 1, "its counted rows are incomplete")
