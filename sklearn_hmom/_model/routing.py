"""How a fitted model gives each document its cluster.

A fit leaves one stage: an assigner, whose answers are the clusters. Centers are coupled through
their background, so changing one would move documents everywhere. An edit therefore leaves the
assigner as it is, and changes where its answers lead: a merge sends several to one cluster, a split
sends one on to a further stage, and a drop sends one nowhere.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import log_softmax, softmax

from .._data.block import Block
from .._data.vocabulary import Vocabulary
from .._numeric.sparse import descend
from .._numeric.ties import TIE
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints, Sparse
from .centers import Emphasis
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

    def read(self, block: Block) -> Block:
        """Return documents over the model's words as the assigner takes them."""
        if (
            len(self.vocabulary.words) < self.vocabulary.n_features
            or not self.vocabulary.has_counts
        ):
            block = self.vocabulary.encode(block)
        return block if self.emphasis is None else self.emphasis.apply(block)

    def answers(self, block: Block) -> Ints:
        return self.assigner.labels(self.read(block))

    def logits(self, block: Block) -> Floats:
        return self.assigner.logits(self.read(block))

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


@stored("Routing")
@dataclass(frozen=True, eq=False)
class Routing:
    """The stage of the fit, then one for each split. Targets name later stages only."""

    stages: tuple[Stage, ...]

    @classmethod
    def of(cls, assigner: Assigner, emphasis: Emphasis | None = None) -> "Routing":
        """Return the routing in which the assigner's answers are the clusters."""
        n_clusters, n_words = assigner.shape
        every_word = Vocabulary(np.arange(n_words), n_words, has_counts=True)
        return cls((Stage(every_word, assigner, np.arange(n_clusters), emphasis),))

    @cached_property
    def _targets(self) -> Ints:
        return np.concatenate([stage.targets for stage in self.stages])

    @cached_property
    def _is_direct(self) -> bool:
        """True if every answer of the first stage leads straight to a cluster."""
        return bool(self._targets.min() >= 0)

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self._targets.max()) + 1, self.stages[0].vocabulary.n_features

    @property
    def n_scores(self) -> int:
        """How many scores all stages together hold for each document."""
        return len(self._targets)

    def labels(self, block: Block) -> Ints:
        """Return each document's cluster."""
        if self._is_direct:
            return self._targets[self.stages[0].answers(block)]
        labels = self._first_choices(block, len(self.stages))
        lost = np.flatnonzero(labels == DROPPED)
        if len(lost):
            best = self._best_open_answers(block.take(lost))
            labels[lost] = self._descend(len(lost), len(best), lambda s, rows: best[s, rows])
        return labels

    def probabilities(self, block: Block) -> Floats:
        """Multiply the probabilities along each path, given that it ends in a cluster."""
        if self._is_direct:
            first = self.stages[0]
            return _sum_columns(first.assigner.probabilities(first.read(block)), first.targets)
        inflows = np.full((len(self.stages), len(block.weights)), -np.inf)  # log P(stage is asked)
        inflows[0] = 0
        ends = []
        for stage, inflow in zip(self.stages, inflows, strict=True):
            logs = log_softmax(stage.logits(block), axis=1) + inflow[:, None]
            for answer in np.flatnonzero(stage.targets < DROPPED):
                later = inflows[~stage.targets[answer]]
                np.logaddexp(later, logs[:, answer], out=later)
            ends.append(logs[:, stage.targets >= 0])
        return _sum_columns(softmax(np.hstack(ends), axis=1), self._targets[self._targets >= 0])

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

    def with_stage(self, number: int, stage: Stage) -> "Routing":
        """Return the routing with one stage replaced, or appended."""
        return replace(self, stages=(*self.stages[:number], stage, *self.stages[number + 1 :]))

    def widened(self, positions: Ints, n_words: int) -> "Routing":
        """Read documents over more words, with word w at `positions[w]`. New ones are ignored."""
        stages = []
        for stage in self.stages:
            words = positions[stage.vocabulary.words]
            vocabulary = replace(stage.vocabulary, words=words, n_features=n_words)
            stages.append(replace(stage, vocabulary=vocabulary))
        return replace(self, stages=tuple(stages))

    def redirected(self, targets: Ints) -> "Routing":
        """Send what went to cluster c to `targets[c]`, and remove the stages that become idle."""
        routing = self._retargeted(lambda old: np.where(old >= 0, targets[np.maximum(old, 0)], old))
        for number in range(len(routing.stages) - 1, 0, -1):
            if not np.ptp(routing.stages[number].targets):
                routing = routing._bypassing(number)
        return routing

    def divided(self, cluster: int, stage: Stage) -> "Routing":
        """Send what went to the cluster through one more stage."""
        number = len(self.stages)
        routing = self._retargeted(lambda old: np.where(old == cluster, ~number, old))
        return routing.with_stage(number, stage)

    def _retargeted(self, change: Callable[[Ints], Ints]) -> "Routing":
        stages = (replace(stage, targets=change(stage.targets)) for stage in self.stages)
        return replace(self, stages=tuple(stages))

    def _bypassing(self, number: int) -> "Routing":
        """Remove a stage whose answers all have one target. Later stages move up."""

        def change(old: Ints) -> Ints:
            targets = np.where(old == ~number, self.stages[number].targets[0], old)
            return targets + (targets < ~number)

        others = replace(self, stages=self.stages[:number] + self.stages[number + 1 :])
        return others._retargeted(change)

    def _first_choices(self, block: Block, n_stages: int) -> Ints:
        def ask(number: int, rows: Ints) -> Ints:
            return self.stages[number].answers(block.take(rows) if number else block)

        return self._descend(len(block.weights), n_stages, ask)

    def _descend(self, n_rows: int, n_stages: int, ask: Callable[[int, Ints], Ints]) -> Ints:
        """Return the targets that answers lead to. A stage is asked only about its own rows."""
        places = np.empty(n_rows, dtype=np.intp)
        for number, stage in enumerate(self.stages[:n_stages]):
            rows = np.flatnonzero(places == ~number) if number else np.arange(n_rows)
            if len(rows):
                places[rows] = stage.targets[ask(number, rows)]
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
        require(np.bincount(self._targets[self._targets >= 0]).all(), "a cluster cannot be reached")


def _sum_columns(values: Floats, groups: Ints) -> Floats:
    """Add up the columns of each group."""
    if np.array_equal(groups, np.arange(len(groups))):
        return values
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    return np.add.reduceat(values[:, order], starts, axis=1)
