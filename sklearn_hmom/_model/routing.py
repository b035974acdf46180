"""How a fitted model gives each document its cluster.

A fit leaves one stage: an assigner, whose answers are the clusters. Centers are coupled through
their background, so changing one would move documents everywhere. An edit therefore leaves the
assigner as it is, and changes where its answers lead: a merge sends several to one cluster, a split
sends one on to a further stage, and a drop sends one nowhere. A document that is pinned, or comes
placed, asks no stage.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from .._data.block import UNPLACED, Block
from .._data.sample import scramble
from .._data.vocabulary import Vocabulary
from .._numeric.sparse import descend, per_entry, row_sums
from .._numeric.ties import TIE
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, Sparse
from .centers import Emphasis
from .lesson import Lesson
from .mixture import Mixture
from .tree import leaves_in_order

# A target is a cluster's number, or ~s for stage s. Nothing leads to stage 0, so ~0 is free.
DROPPED = ~0


class Assigner(Protocol):
    """Scores documents against its answers: `Centers`, `Descent`, `Mixture` or `Admixture`."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of answers and of words."""

    def labels(self, block: Block) -> Ints:
        """Return each document's answer."""

    def probabilities(self, block: Block) -> Floats:
        """Return an (n_documents, n_answers) array whose rows sum to 1."""

    def logits(self, block: Block) -> Floats:
        """Return the log of `probabilities` up to a constant per row, without underflow."""


@stored("Router")
@dataclass(frozen=True)
class Router:
    """Sends documents down a tree. Split s divides `split_nodes[s]` into 2s + 1 and 2s + 2."""

    split_nodes: Ints
    log_odds: Sparse  # (n_splits, n_words)
    bias: Floats

    @cached_property
    def _cluster_at(self) -> Ints:
        clusters = np.empty(2 * len(self.split_nodes) + 1, dtype=np.intp)
        clusters[leaves_in_order(self.split_nodes)] = np.arange(len(self.split_nodes) + 1)
        return clusters

    def labels(self, block: Block) -> Ints:
        leaves = descend(block.counts, self.split_nodes, self.log_odds, self.bias, TIE)
        return self._cluster_at.take(leaves)


@stored("Descent")
@dataclass(frozen=True, eq=False)
class Descent:
    """The paper's assigner: labels come from descending the tree, probabilities from its leaves."""

    router: Router
    leaves: Mixture

    @property
    def shape(self) -> tuple[int, int]:
        return self.leaves.shape

    def labels(self, block: Block) -> Ints:
        return self.router.labels(block)

    def probabilities(self, block: Block) -> Floats:
        return self.leaves.probabilities(block)

    def logits(self, block: Block) -> Floats:
        return self.leaves.logits(block)

    def check(self) -> None:
        n_splits, n_words = self.router.log_odds.shape
        require((n_splits + 1, n_words) == self.shape, "its splits do not match its leaves")


@stored("Stage")
@dataclass(frozen=True, eq=False)
class Stage:
    """One fitted assigner, and the target to which each of its answers leads."""

    vocabulary: Vocabulary  # its words, among the model's
    assigner: Assigner
    targets: Ints
    emphasis: Emphasis | None = None  # the user's word weights, if the assigner has none of its own
    lesson: Lesson | None = None

    def read(self, block: Block) -> Block:
        """Return documents over the model's words as the assigner takes them."""
        if (
            len(self.vocabulary.words) < self.vocabulary.n_features
            or not self.vocabulary.has_counts
        ):
            block = self.vocabulary.encode(block)
        return block if self.emphasis is None else self.emphasis.apply(block)

    def answers(self, block: Block) -> Ints:
        if self.lesson is None:
            return self.assigner.labels(self.read(block))
        return np.asarray(self.logits(block).argmax(axis=1))

    def logits(self, block: Block) -> Floats:
        if self.lesson is None:
            return self.assigner.logits(self.read(block))
        return self.lesson.logits(block, self.assigner.probabilities(self.read(block)))

    def probabilities(self, block: Block) -> Floats:
        if self.lesson is None:
            return self.assigner.probabilities(self.read(block))
        return np.asarray(softmax(self.logits(block), axis=1))

    def shortfalls(self, block: Block) -> Floats:
        """Return each answer's logit minus that of the answer given, which alone has 0."""
        logits = self.logits(block)
        given = np.arange(len(logits)), self.answers(block)
        shortfalls: Floats = np.minimum(logits - logits[given][:, None], -TIE)
        shortfalls[given] = 0
        return shortfalls

    def check(self) -> None:
        shape = len(self.targets), len(self.vocabulary.words)
        require(self.assigner.shape == shape, "an assigner does not match its clusters or words")
        is_whole = self.emphasis is None or self.emphasis.weights.shape == shape[1:]
        require(is_whole, "its words and word weights differ in number")


@stored("Pins")
@dataclass(frozen=True, eq=False)
class Pins:
    """Documents with a fixed target, known by a hash of their counts.

    A vectorizer may later give a document further columns. So a pin covers only the columns that X
    had when it was made.
    """

    columns: Ints  # by word, its column in X
    # By pin, sorted by width and then by hash:
    widths: Ints
    hashes: NDArray[np.uint64]
    targets: Ints

    @classmethod
    def of(cls, block: Block, targets: Ints, vocabulary: Vocabulary) -> "Pins":
        """Pin documents that the vocabulary has encoded. Of two alike, the last holds."""
        widths = np.full(len(targets), vocabulary.n_features)
        hashes = row_sums(block.counts, _entry_hashes(block.counts, vocabulary.words))
        return cls(vocabulary.words, widths, hashes, targets)._sorted()

    def __add__(self, later: "Pins") -> "Pins":
        fields = ((pins.widths, pins.hashes, pins.targets) for pins in (self, later))
        return Pins(later.columns, *map(np.concatenate, zip(*fields, strict=True)))._sorted()

    def find(self, block: Block) -> tuple[Ints, Ints]:
        """Return the rows that are pinned, and their targets. Later pins are wider, and win.

        A row matches if its entries up to some column hash to a pin of that width, and are most
        of it. With more new words than old ones, it is another document.
        """
        counts, found = block.counts, np.full(len(block.weights), -1)
        ends, columns = counts.indptr, self.columns.take(counts.indices)
        running = np.append(np.uint64(0), _entry_hashes(counts, self.columns).cumsum())
        rows = per_entry(counts, np.arange(len(found)))
        prefixes = running[1:] - running[ends[rows]]
        entries = np.flatnonzero(2 * np.arange(1, len(rows) + 1) > ends[rows] + ends[rows + 1])
        entries = entries[np.isin(prefixes[entries], self.hashes)]
        # The widest pin that has the hash, and does not cover the row's next entry.
        by_hash = np.lexsort((self.widths, self.hashes))
        pins = by_hash[self.hashes[by_hash].searchsorted(prefixes[entries], "right") - 1]
        is_last = entries + 1 == ends[rows[entries] + 1]
        is_match = is_last | (columns.take(entries + 1, mode="clip") >= self.widths[pins])
        found[rows[entries[is_match]]] = pins[is_match]
        rows = np.flatnonzero(found >= 0)
        return rows, self.targets[found[rows]]

    def _sorted(self) -> "Pins":
        order = np.lexsort((self.hashes, self.widths))
        widths, hashes = self.widths[order], self.hashes[order]
        is_last = np.ones(len(order), dtype=bool)
        is_last[:-1] = (np.diff(widths) != 0) | (np.diff(hashes) != 0)
        return Pins(self.columns, widths[is_last], hashes[is_last], self.targets[order][is_last])

    def check(self) -> None:
        require(self.widths.shape == self.hashes.shape == self.targets.shape, "a pin is incomplete")


@stored("Routing")
@dataclass(frozen=True, eq=False)
class Routing:
    """The stage of the fit, then one for each split. Targets name later stages only."""

    stages: tuple[Stage, ...]
    n_clusters: int  # some may get only documents that are placed there
    pins: Pins | None = None
    blank: int | None = None  # the target of empty documents, if not the first stage's answer

    @classmethod
    def of(cls, assigner: Assigner, emphasis: Emphasis | None = None) -> "Routing":
        """Return the routing in which the assigner's answers are the clusters."""
        n_clusters, n_words = assigner.shape
        every_word = Vocabulary(np.arange(n_words), n_words, has_counts=True)
        return cls((Stage(every_word, assigner, np.arange(n_clusters), emphasis),), n_clusters)

    @cached_property
    def _targets(self) -> Ints:
        return np.concatenate([stage.targets for stage in self.stages])

    @cached_property
    def _is_direct(self) -> bool:
        """True if every answer of the first stage leads straight to a cluster."""
        return bool(self._targets.min() >= 0)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_clusters, self.stages[0].vocabulary.n_features

    @property
    def n_scores(self) -> int:
        """How many scores all stages together hold for each document."""
        return max(len(self._targets), self.n_clusters)

    def labels(self, block: Block) -> Ints:
        """Return each document's cluster."""
        if self._is_direct:
            return self._entry_targets(block)
        labels = self._first_choices(block, len(self.stages))
        lost = np.flatnonzero(labels == DROPPED)
        if len(lost):
            best = self._best_open_answers(block.take(lost))
            places = self.stages[0].targets[best[0]]
            labels[lost] = self._descend(places, len(best), lambda s, rows: best[s, rows])
        return labels

    def probabilities(self, block: Block) -> Floats:
        """Return each document's probability of every cluster. A settled one is certain."""
        probabilities = self._path_probabilities(block)
        rows, targets = self.settled(block)
        if len(rows := rows[targets != DROPPED]):
            probabilities[rows] = 0
            probabilities[rows, self.labels(block.take(rows))] = 1
        return probabilities

    def settled(self, block: Block) -> tuple[Ints, Ints]:
        """Return the rows that are pinned or placed, and their targets. A later entry wins."""
        rows, targets = (np.arange(0),) * 2 if self.pins is None else self.pins.find(block)
        if block.placed is None:
            return rows, targets
        placed = np.flatnonzero(block.placed != UNPLACED)
        return np.append(rows, placed), np.append(targets, block.placed[placed])

    def _path_probabilities(self, block: Block) -> Floats:
        """Multiply the probabilities along each path, given that it ends in a cluster."""
        if self._is_direct:
            first = self.stages[0]
            return _sum_columns(first.probabilities(block), first.targets, self.n_clusters)
        inflows = np.full((len(self.stages), len(block.weights)), -np.inf)  # log P(stage is asked)
        inflows[0] = 0
        ends = []
        for stage, inflow in zip(self.stages, inflows, strict=True):
            logs = log_softmax(stage.logits(block), axis=1) + inflow[:, None]
            for answer in np.flatnonzero(stage.targets < DROPPED):
                later = inflows[~stage.targets[answer]]
                np.logaddexp(later, logs[:, answer], out=later)
            ends.append(logs[:, stage.targets >= 0])
        clusters = self._targets[self._targets >= 0]
        return _sum_columns(softmax(np.hstack(ends), axis=1), clusters, self.n_clusters)

    def reaches(self, block: Block, number: int) -> Bools:
        """Find the documents whose first choices lead to a later stage."""
        found: Bools = self._first_choices(block, number) == ~number
        return found

    def clusters_after(self, number: int) -> Ints:
        """Return the clusters to which a stage can lead."""
        reached = {~number}
        for later, stage in enumerate(self.stages):
            if ~later in reached:
                reached.update(stage.targets.tolist())
        return np.array(sorted(target for target in reached if target >= 0))

    def leads_to(self, number: int) -> Bools:
        """Return, by a stage's answer and by cluster, whether the one can lead to the other."""
        targets = self.stages[number].targets
        leads = targets[:, None] == np.arange(self.shape[0])
        for answer in np.flatnonzero(targets < DROPPED):
            leads[answer, self.clusters_after(~targets[answer])] = True
        return np.asarray(leads)

    def with_stage(self, number: int, stage: Stage) -> "Routing":
        """Return the routing with one stage replaced, or appended."""
        stages = (*self.stages[:number], stage, *self.stages[number + 1 :])
        n_clusters = max(self.n_clusters, int(stage.targets.max()) + 1)
        return replace(self, stages=stages, n_clusters=n_clusters)

    def restarted(self, stage: Stage) -> "Routing":
        """Return the routing in which one stage takes the place of all."""
        firsts = [DROPPED, *(self.clusters_after(n)[0] for n in range(1, len(self.stages)))]
        routing = self._retargeted(
            lambda old: np.where(old >= 0, old, np.take(firsts, ~old, mode="clip"))
        )
        return replace(routing, stages=(stage,))

    def pinning(self, pins: Pins) -> "Routing":
        """Return the routing with further pins."""
        return replace(self, pins=pins if self.pins is None else self.pins + pins)

    def widened(self, positions: Ints, columns: Ints) -> "Routing":
        """Read documents over the words of `columns`, where word w now stands at `positions[w]`."""

        def shifted(old: Vocabulary) -> Vocabulary:
            return replace(old, words=positions[old.words], n_features=len(columns))

        stages = []
        for stage in self.stages:
            lesson = stage.lesson and replace(
                stage.lesson, vocabulary=shifted(stage.lesson.vocabulary)
            )
            stages.append(replace(stage, vocabulary=shifted(stage.vocabulary), lesson=lesson))
        pins = self.pins and replace(self.pins, columns=columns)
        return replace(self, stages=tuple(stages), pins=pins)

    def redirected(self, targets: Ints) -> "Routing":
        """Send what went to cluster c to `targets[c]`, and remove the stages that become idle."""
        routing = self._retargeted(lambda old: np.where(old >= 0, targets[np.maximum(old, 0)], old))
        routing = replace(routing, n_clusters=int(targets.max()) + 1)
        for number in range(len(routing.stages) - 1, 0, -1):
            if not np.ptp(routing.stages[number].targets):
                routing = routing._bypassing(number)
        return routing

    def divided(self, cluster: int, stage: Stage) -> "Routing":
        """Send what went to the cluster through one more stage. Its pins stay with it."""
        number = len(self.stages)
        routing = self._retargeted(lambda old: np.where(old == cluster, ~number, old))
        return replace(routing, pins=self.pins).with_stage(number, stage)

    def _retargeted(self, change: Callable[[Ints], Ints]) -> "Routing":
        stages = (replace(stage, targets=change(stage.targets)) for stage in self.stages)
        pins = self.pins and replace(self.pins, targets=change(self.pins.targets))
        blank = None if self.blank is None else int(change(np.array([self.blank]))[0])
        return Routing(tuple(stages), self.n_clusters, pins, blank)

    def _bypassing(self, number: int) -> "Routing":
        """Remove a stage whose answers all have one target. Later stages move up."""

        def change(old: Ints) -> Ints:
            targets = np.where(old == ~number, self.stages[number].targets[0], old)
            return targets + (targets < ~number)

        others = replace(self, stages=self.stages[:number] + self.stages[number + 1 :])
        return others._retargeted(change)

    def _entry_targets(self, block: Block) -> Ints:
        """Return where the first stage, a pin or its place sends each document."""
        targets: Ints = self.stages[0].targets[self.stages[0].answers(block)]
        if self.blank is not None:
            targets[np.diff(block.counts.indptr) == 0] = self.blank
        rows, settled = self.settled(block)
        targets[rows] = settled
        return targets

    def _first_choices(self, block: Block, n_stages: int) -> Ints:
        """Return the targets reached through the first `n_stages`, with no detour around a drop."""
        places = self._entry_targets(block)
        return self._descend(places, n_stages, lambda s, at: self.stages[s].answers(block.take(at)))

    def _descend(self, places: Ints, n_stages: int, ask: Callable[[int, Ints], Ints]) -> Ints:
        """Follow targets through the later stages. Each is asked only about its own rows."""
        for number in range(1, n_stages):
            if len(rows := np.flatnonzero(places == ~number)):
                places[rows] = self.stages[number].targets[ask(number, rows)]
        return places

    def _best_open_answers(self, block: Block) -> Ints:
        """Return at each stage the answer that leads to a cluster with the least total shortfall.

        A later split adds a stage whose best shortfall is 0, so it changes none of these answers.
        """
        totals = np.full((len(self.stages), len(block.weights)), -np.inf)
        best = np.empty(totals.shape, dtype=np.intp)
        for number, stage in reversed(list(enumerate(self.stages))):
            shortfalls, goes_on = stage.shortfalls(block), stage.targets < 0
            shortfalls[:, goes_on] += totals[~stage.targets[goes_on]].T
            best[number], totals[number] = shortfalls.argmax(axis=1), shortfalls.max(axis=1)
        return best

    def check(self) -> None:
        for number, stage in enumerate(self.stages):
            later = ~stage.targets[stage.targets < DROPPED]
            require(((number < later) & (later < len(self.stages))).all(), "an edit leads nowhere")
            require(stage.vocabulary.n_features == self.shape[1], "its edits differ in their words")
        require(0 <= self._targets.max() < self.n_clusters, "an answer leads to no cluster")
        if self.pins is not None:
            is_inside = (~len(self.stages) < self.pins.targets) & (
                self.pins.targets < self.shape[0]
            )
            require(is_inside.all() and len(self.pins.columns) == self.shape[1], "a pin is astray")


def _entry_hashes(counts: Sparse, columns: Ints) -> NDArray[np.uint64]:
    """Hash each entry's column and value. Saved pins rely on this formula."""
    values = counts.data.astype(np.float32).view(np.uint32).astype(np.uint64)
    return scramble(columns.take(counts.indices).astype(np.uint64) << np.uint64(32) ^ values)


def _sum_columns(values: Floats, groups: Ints, n_groups: int) -> Floats:
    """Add up the columns of each group."""
    if np.array_equal(groups, np.arange(n_groups)):
        return values
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    sums = np.zeros((len(values), n_groups))
    sums[:, groups[order[starts]]] = np.add.reduceat(values[:, order], starts, axis=1)
    return sums
