"""Estimate the probability that a document belongs to any of the labeled classes.

Two things speak against it. `Reach` is low in a theme of the corpus that has no label, and
`Familiarity` for a document that is unlike the whole corpus.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy import linalg
from scipy.optimize import brentq
from scipy.special import expit

from .._numeric.sparse import divide, sum_by_label, total_by_label
from .._numeric.word_table import WordTable
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse
from .features import NO_LABEL, unit_rows
from .linear import Examples, solve_ridge

# The reach is fitted to this many labeled rows, spread evenly over the classes.
MAX_REACH_ROWS = 1500
REACH_PENALTY = 2.0
# The total weight of the corpus as negative examples, over that of the labeled rows.
NEGATIVE_WEIGHT = 1.0
# The odds of a known class are (score / cut) to this power.
STEEPNESS = 7
# Some unknown documents score as high as known ones, so the odds of their share are multiplied.
HIDDEN_ODDS = 3.0
# The cut is at least this share of the corpus's upper quartile, whatever the labels show,
MIN_CUT = 0.3
# and otherwise at most this share of the labeled rows' median, so that typical ones stay known.
MAX_CUT = 0.7
# The cut is this much lower if the user names no `unknown`, and so expects few such documents.
UNEXPECTED_CUT = 0.75
TINY_SCORE = 1e-6

# The share of the corpus's own documents that count as less than fully familiar.
UNFAMILIAR_SHARE = 0.1


@stored("Reach")
@dataclass(frozen=True, eq=False)
class Reach:
    """Scores that are high near a class's labeled rows, and near 0 far from them all."""

    coefficients: Sparse  # (n_classes, n_features)
    cut: float  # the best score at which a known class is as likely as not

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self.coefficients)

    def scores(self, features: Sparse) -> Floats:
        return self._table.product(features)

    def of(self, features: Sparse) -> Floats:
        """Return the probability that each row is in a theme that has labels."""
        return _probability_known(self.scores(features).max(axis=1), self.cut)

    def check(self) -> None:
        require(self.cut > 0, "its cut is not valid")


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


def measure_reach(examples: Examples, corpus: Examples, *, expects_unknown: bool) -> Reach:
    """Regress the labels with no constant, taking the corpus's topics as negative examples.

    A large theme with no label is then pulled to 0, even if it shares words with a labeled one.
    """
    n_classes = int(examples.labels.max()) + 1
    if len(examples.labels) > MAX_REACH_ROWS:
        in_turn = np.argsort(examples.ranks_in_class, kind="stable")
        examples = examples.take(in_turn[: max(MAX_REACH_ROWS, n_classes)])

    # Negatives with second moment S add βᵀ S β to the loss, so they join the topics' penalty.
    shares = corpus.weights / corpus.weights.sum()
    moment = (corpus.topics.T @ (corpus.topics * shares[:, None])).toarray()
    moment *= NEGATIVE_WEIGHT * examples.weights.sum() / REACH_PENALTY
    topics = examples.topics.toarray()
    shrunk = linalg.solve(np.eye(len(moment)) + moment, topics.T, assume_a="pos")
    kernel = topics @ shrunk
    kernel += examples.word_kernel
    targets = np.eye(n_classes)[examples.labels]
    duals, left_out = solve_ridge(kernel, targets, REACH_PENALTY / examples.weights)
    coefficients = np.vstack([examples.words.T @ duals, shrunk @ duals])

    scores = corpus.features @ coefficients
    scales = _class_scales(scores, examples.features @ coefficients, examples.labels)
    scores, left_out = (scales * scores).max(axis=1), (scales * left_out).max(axis=1)

    # Classes count equally, but one with a single row not at all: left out, that is near nothing.
    n_labels = np.bincount(examples.labels)[examples.labels]
    has_peers = n_labels > 1
    cut = _estimate_cut(
        left_out[has_peers], 1 / n_labels[has_peers], scores[corpus.labels == NO_LABEL]
    )
    cut = max(cut, MIN_CUT * float(np.quantile(scores, 0.75)), TINY_SCORE)
    coefficients *= scales
    return Reach(sp.csr_array(coefficients.T), cut if expects_unknown else UNEXPECTED_CUT * cut)


def _class_scales(in_corpus: Floats, in_examples: Floats, labels: Ints) -> Floats:
    """Return the factors that bring each class's typical score to 1.

    A class with few labels for its size would otherwise score low throughout. Typical is the mean
    over its documents, weighted by the cubed score so that unknown ones hardly count.
    """
    scores = np.r_[in_corpus.max(axis=1), in_examples[np.arange(len(labels)), labels]].clip(0)
    classes = np.r_[in_corpus.argmax(axis=1), labels]
    return divide(total_by_label(classes, scores**3), total_by_label(classes, scores**4))


def _estimate_cut(labeled: Floats, weights: Floats, unlabeled: Floats) -> float:
    """Estimate the share of unlabeled rows that are unknown, and return the cut that gives it.

    A held-out labeled row outscores half the known rows and nearly all the others. With a share p
    of those, it outscores (1 + p) / 2 of the unlabeled rows.
    """
    if not len(labeled) or not len(unlabeled):
        return 0.0
    weights, order = weights / weights.sum(), np.argsort(labeled)
    median = labeled[order[np.cumsum(weights[order]).searchsorted(0.5)]]
    share = 2 * weights @ np.sort(unlabeled).searchsorted(labeled) / len(unlabeled) - 1
    error = np.sqrt((weights @ weights + 1 / len(unlabeled)) / 3)  # as in Mann and Whitney's test
    if share <= error:
        return 0.0
    share *= 1 - (error / share) ** 4
    share *= HIDDEN_ODDS / (HIDDEN_ODDS * share + 1 - share)

    def excess(cut: float) -> float:
        return float(1 - _probability_known(unlabeled, cut).mean() - share)

    low, high = TINY_SCORE, max(MAX_CUT * float(median), TINY_SCORE)
    return high if excess(high) <= 0 else low if excess(low) >= 0 else brentq(excess, low, high)


def _probability_known(scores: Floats, cut: float) -> Floats:
    return np.asarray(expit(STEEPNESS * np.log(np.maximum(scores / cut, TINY_SCORE))))


def measure_familiarity(corpus: Examples, topics: Ints) -> Familiarity:
    """Describe the topics by half the rows, so that the others can stand for new documents."""
    seen, unseen = corpus.features[::2], corpus.features[1::2]
    profiles = sum_by_label(seen, topics[::2], np.ones(seen.shape[0]), int(topics.max()) + 1)
    profiles.data[profiles.indices >= corpus.n_words] = 0
    profiles.eliminate_zeros()
    profiles = unit_rows(profiles)
    if not unseen.shape[0]:
        return Familiarity(profiles, 0.0)
    cosines = Familiarity(profiles, 0.0).cosines(unseen)
    # Rows that match nothing would make every document familiar, were they over the share.
    usual = np.quantile(cosines[cosines > 0], UNFAMILIAR_SHARE) if cosines.any() else 0
    return Familiarity(profiles, float(usual))
