"""Which rows a tree has counted, and in which cluster. Its sizes are read from here.

An edit moves rows between clusters, and never adds or removes one.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from .._data.block import UNPLACED
from .._model.mentions import Mentions, tags_of
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, rank_in_group
from .._update.recount import apportion
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, Keys
from .reading import Reading

NO_KEY = 0  # of a row that a release before format 4 counted


@stored("Clauses")
@dataclass(frozen=True, eq=False)
class Clauses:
    """The further themes of sentences: an element for each clause that has one of its own."""

    entries: Ints = field(default_factory=lambda: np.arange(0))  # of its sentence, in the ledger
    keys: Keys = field(default_factory=lambda: np.zeros(0, np.uint64))
    clusters: Ints = field(default_factory=lambda: np.arange(0))

    def take(self, which: Ints | Bools) -> "Clauses":
        return Clauses(self.entries[which], self.keys[which], self.clusters[which])

    def followed_by(self, later: "Clauses", entries: Ints) -> "Clauses":
        keys, clusters = np.append(self.keys, later.keys), np.append(self.clusters, later.clusters)
        return Clauses(np.append(self.entries, entries), keys, clusters)


@stored("Ledger")
@dataclass(frozen=True, eq=False)
class Ledger:
    """An entry for each document, or for each of its sentences in turn."""

    keys: Keys
    clusters: Ints
    is_blank: Bools
    is_first: Bools  # of its document
    weights: Floats | None  # None if all are 1
    clauses: Clauses = field(default_factory=Clauses)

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
        clauses = self.clauses.followed_by(later.clauses, later.clauses.entries + len(self.keys))
        return Ledger(keys, clusters, is_blank, is_first, weights, clauses)

    @property
    def _all_weights(self) -> Floats:
        return np.ones(len(self.keys)) if self.weights is None else self.weights

    def mentions(self, n_clusters: int, other: int | None) -> Mentions:
        documents = self.is_first.cumsum() - 1
        clauses = self.clauses.take(self.clusters[self.clauses.entries] != other)
        owners = np.append(documents, documents[clauses.entries])
        tags = tags_of(owners, np.append(self.clusters, clauses.clusters), n_clusters, other)
        is_blank = np.bincount(documents, ~self.is_blank) == 0
        return Mentions(tags, self._all_weights[self.is_first], is_blank)

    def find(self, keys: Keys) -> Ints:
        """Return the cluster in which each text is counted, or UNPLACED."""
        return np.append(self.clusters, [UNPLACED])[self._entries_of(keys)]

    def _entries_of(self, keys: Keys) -> Ints:
        """Return the first entry of each text, or -1."""
        known, first = np.unique(self.keys, return_index=True)
        if not len(known):
            return np.full(len(keys), -1)
        at = known.searchsorted(keys).clip(max=len(known) - 1)
        return np.where(known[at] == keys, first[at], -1)

    def renumbered(self, places: Ints) -> "Ledger":
        clauses = replace(self.clauses, clusters=places[self.clauses.clusters])
        return replace(self, clusters=places.astype(np.int32)[self.clusters], clauses=clauses)

    def following(self, seen: "Ledger") -> "Ledger":
        """Move the entries whose texts have been seen in another cluster."""
        found = seen.find(self.keys)
        clusters = np.where(found == UNPLACED, self.clusters, found).astype(np.int32)
        return replace(self, clusters=clusters, clauses=self._clauses_after(seen))

    def shared_out(self, cluster: int, places: Ints, seen: "Ledger", votes: Ints) -> "Ledger":
        """Move a cluster's entries to where they have been seen, and the rest as `votes` say.

        Any other cluster c becomes `places[c]`.
        """

        def shared(clusters: Ints) -> Ints:
            moved, inside = places[clusters].astype(np.int32), clusters == cluster
            moved[inside] = np.repeat(np.arange(len(votes)), apportion(int(inside.sum()), votes))
            return moved

        found, clusters = seen.find(self.keys), self.clusters.copy()
        is_seen = (self.clusters == cluster) & (found != UNPLACED)
        clusters[is_seen], clusters[~is_seen] = found[is_seen], shared(self.clusters[~is_seen])
        clauses = replace(self.clauses, clusters=shared(self.clauses.clusters))
        ledger = replace(self, clusters=clusters, clauses=clauses)
        return replace(ledger, clauses=ledger._clauses_after(seen))

    def _clauses_after(self, seen: "Ledger") -> Clauses:
        """A sentence that has been seen has the clauses that it had there."""
        if not len(self.clauses.keys) and not len(seen.clauses.keys):
            return self.clauses
        twins, n_seen = seen._entries_of(self.keys), len(seen.clauses.keys)
        kept = self.clauses.take(twins[self.clauses.entries] < 0)
        found = seen.find(kept.keys)  # a clause may have been moved by itself
        kept = replace(kept, clusters=np.where(found == UNPLACED, kept.clusters, found))
        by_entry = sparse.csr_array(
            (np.ones(n_seen), (seen.clauses.entries, np.arange(n_seen))),
            (len(seen.keys) + 1, n_seen),
        )
        entries, clauses = by_entry[twins].nonzero()  # the last row is empty, for -1
        return kept.followed_by(seen.clauses.take(clauses), entries)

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
