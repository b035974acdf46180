"""Assign documents after clusters have been split or dropped.

Centers are coupled through their background, so changing one would move documents everywhere.
An edit therefore leaves every assigner as it is, and changes only where its answers lead.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import log_softmax, softmax

from .._data.block import Block
from .._data.vocabulary import Vocabulary
from .._numeric.ties import TIE
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints
from .assigners import Assigner, Descent, Grouped, sum_columns
from .centers import Centers
from .emphasized import Emphasized

# A target is a cluster's number, or ~s for stage s. Nothing leads to stage 0, so ~0 is free.
DROPPED = ~0


@stored("Stage")
@dataclass(frozen=True, eq=False)
class Stage:
    """One fitted assigner, and where each of its answers leads."""

    vocabulary: Vocabulary  # its words, among the model's
    assigner: Centers | Descent | Emphasized
    targets: Ints

    def answers(self, block: Block) -> Ints:
        return self.assigner.labels(self.vocabulary.encode(block))

    def logits(self, block: Block) -> Floats:
        return self.assigner.logits(self.vocabulary.encode(block))

    def shortfalls(self, block: Block) -> Floats:
        """Return each answer's logit less that of the answer given, which alone has 0."""
        logits = self.logits(block)
        given = np.arange(len(logits)), self.answers(block)
        shortfalls: Floats = np.minimum(logits - logits[given][:, None], -TIE)
        shortfalls[given] = 0
        return shortfalls

    def check(self) -> None:
        shape = len(self.targets), len(self.vocabulary.words)
        require(self.assigner.shape == shape, "an edit does not match its clusters or words")


@stored("Edited")
@dataclass(frozen=True, eq=False)
class Edited:
    """The assigner of the fit, then one for each split. Targets name later stages only."""

    stages: tuple[Stage, ...]

    @cached_property
    def _targets(self) -> Ints:
        return np.concatenate([stage.targets for stage in self.stages])

    @property
    def shape(self) -> tuple[int, int]:
        return int(self._targets.max()) + 1, self.stages[0].vocabulary.n_features

    @property
    def n_scores(self) -> int:
        return len(self._targets)

    def labels(self, block: Block) -> Ints:
        labels = self._first_choices(block, len(self.stages))
        lost = np.flatnonzero(labels == DROPPED)
        if len(lost):
            best = self._best_open_answers(block.take(lost))
            labels[lost] = self._descend(len(lost), len(best), lambda s, rows: best[s, rows])
        return labels

    def reaches(self, block: Block, number: int) -> Bools:
        """Find the documents whose first choices lead to a later stage."""
        found: Bools = self._first_choices(block, number) == ~number
        return found

    def probabilities(self, block: Block) -> Floats:
        """Multiply the probabilities along each way, given that it ends in a cluster."""
        n_rows = len(block.weights)
        inflows = np.full((len(self.stages), n_rows), -np.inf)
        inflows[0] = 0
        ends = []
        for stage, inflow in zip(self.stages, inflows, strict=True):
            logs = log_softmax(stage.logits(block), axis=1) + inflow[:, None]
            for answer in np.flatnonzero(stage.targets < DROPPED):
                later = inflows[~stage.targets[answer]]
                np.logaddexp(later, logs[:, answer], out=later)
            ends.append(logs[:, stage.targets >= 0])
        return sum_columns(softmax(np.hstack(ends), axis=1), self._targets[self._targets >= 0])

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

    def clusters_after(self, number: int) -> Ints:
        """Return the clusters to which a stage can lead."""
        reached = {~number}
        for later, stage in enumerate(self.stages):
            if ~later in reached:
                reached.update(stage.targets.tolist())
        return np.array(sorted(target for target in reached if target >= 0))

    def widened(self, positions: Ints, n_words: int) -> "Edited":
        """Read documents over more words, with word w at `positions[w]`. New ones are ignored."""
        stages = []
        for stage in self.stages:
            words = positions[stage.vocabulary.words]
            vocabulary = replace(stage.vocabulary, words=words, n_features=n_words)
            stages.append(replace(stage, vocabulary=vocabulary))
        return Edited(tuple(stages))

    def redirected(self, targets: Ints) -> "Edited":
        """Send what went to cluster c to `targets[c]`."""
        return Edited(tuple(_redirected(stage, targets) for stage in self.stages))

    def divided(self, cluster: int, stage: Stage) -> "Edited":
        """Send what went to the cluster through one more stage."""
        targets = np.arange(self.shape[0])
        targets[cluster] = ~len(self.stages)
        return Edited((*self.redirected(targets).stages, stage))

    def simplified(self) -> Assigner:
        """Return the same assignment without the stages that no longer decide anything."""
        stages = list(self.stages)
        for number in range(len(stages) - 1, 0, -1):
            if not np.ptp(stages[number].targets):
                target = stages.pop(number).targets[0]
                stages = [_bypassing(stage, number, target) for stage in stages]
        first = stages[0]
        if len(stages) > 1 or (first.targets == DROPPED).any():
            return Edited(tuple(stages))
        is_plain = np.array_equal(first.targets, np.arange(len(first.targets)))
        return first.assigner if is_plain else Grouped(first.assigner, first.targets)

    def check(self) -> None:
        for number, stage in enumerate(self.stages):
            later = ~stage.targets[stage.targets < DROPPED]
            require(((number < later) & (later < len(self.stages))).all(), "an edit leads nowhere")
            require(stage.vocabulary.n_features == self.shape[1], "its edits differ in their words")
        require(np.bincount(self._targets[self._targets >= 0]).all(), "no edit leads to a cluster")


def as_edited(assigner: Assigner) -> Edited:
    """Return the stages of a tree's assigner, if each document has one topic."""
    if isinstance(assigner, Edited):
        return assigner
    n_clusters, n_words = assigner.shape
    targets: Ints = np.arange(n_clusters)
    if isinstance(assigner, Grouped):
        targets, assigner = assigner.groups, assigner.finer
    assert isinstance(assigner, Centers | Descent | Emphasized)
    return Edited((Stage(Vocabulary(np.arange(n_words), n_words, True), assigner, targets),))


def grouped(assigner: Assigner, groups: Ints) -> Assigner:
    """Return the assigner in which the clusters of each group are one."""
    if isinstance(assigner, Edited):
        return assigner.redirected(groups).simplified()
    if isinstance(assigner, Grouped):
        return Grouped(assigner.finer, groups[assigner.groups])
    return Grouped(assigner, groups)


def _redirected(stage: Stage, targets: Ints) -> Stage:
    old = stage.targets
    return replace(stage, targets=np.where(old >= 0, targets[np.maximum(old, 0)], old))


def _bypassing(stage: Stage, removed: int, target: int) -> Stage:
    targets = np.where(stage.targets == ~removed, target, stage.targets)
    return replace(stage, targets=targets + (targets < ~removed))
