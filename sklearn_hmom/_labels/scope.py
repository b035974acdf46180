"""Estimate the probability that a document belongs to any of the labeled classes.

Two things speak against it. `Reach` is low in a theme of the corpus that has no label, and
`Familiarity` for a document that is unlike the whole corpus.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy import linalg
from scipy.optimize import brentq
from scipy.special import expit

from .._data.block import Block
from .._model.centers import Emphasis
from .._model.outliers import OutlierScorer, held_out_folds
from .._model.statistics import Statistics
from .._numeric.sparse import divide, rank_in_group, total_by_label
from .._numeric.word_table import WordTable
from .._refine.weights import usage_of
from .._utils.saving import TAG, migrates, require, stored
from .._utils.typing import Floats, Ints, Sparse
from .features import NO_LABEL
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

# The share of ordinary new documents that count as less than fully familiar, and the power of its
# fit by which such a document's familiarity falls.
UNFAMILIAR_SHARE, FIT_POWER = 0.075, 3
MIN_FAMILIARITY = 0.2  # ordinary documents sometimes fit nothing too
# A classifier never sees the words that its vectorizer lacks, so a stranger arrives as a few lucky
# ones. Each document is padded with this share of the mean length, in words that fit nothing.
PRIOR_LENGTH = 1 / 3
# Up to this many labeled rows of each class, with their copies, make a topic of their own. The
# words of a class too rare for the tree are then typical of something.
OWN_ROWS = 20
SMALL_TOPIC = 0.5  # documents; so a topic of a few labeled rows counts almost in full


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
    """Compares how well a document's words fit a topic with what is usual, as for a tree's Other.

    Only words that several documents use are read. A fitted row has lone words where a new one has
    words that the vectorizer dropped, and the two must score alike.
    """

    usage: Statistics  # by topic and word
    word_weights: Floats | None
    least_fit: float = 0.0  # of a document that is fully familiar

    @cached_property
    def _scorer(self) -> OutlierScorer:
        mean_length = self.usage.masses.sum() / self.usage.sizes.sum()
        n_prior = PRIOR_LENGTH * mean_length
        return OutlierScorer.of_usage(
            self.usage, self.word_weights, n_prior=n_prior, small=SMALL_TOPIC
        )

    @cached_property
    def _shared_words(self) -> Emphasis:
        return Emphasis(1.0 * (self.usage.counts.sum(axis=0) >= 2), power=0.0)

    def fits(self, features: Sparse) -> Floats:
        words = Block(features[:, : self.usage.counts.shape[1]], np.ones(features.shape[0]))
        return self._scorer.fits(self._scorer.evidence(self._shared_words.apply(words)), 0)

    def of(self, features: Sparse) -> Floats:
        """Return the probability that each row is no stranger to the corpus."""
        if not self.least_fit:
            return np.ones(features.shape[0])
        nearness = np.minimum(self.fits(features) / self.least_fit, 1) ** FIT_POWER
        return np.asarray(MIN_FAMILIARITY + (1 - MIN_FAMILIARITY) * nearness)

    def check(self) -> None:
        require(self.least_fit >= 0, "its least fit is not valid")
        is_whole = self.word_weights is None or len(self.word_weights) == self.usage.counts.shape[1]
        require(is_whole, "its words and word weights differ in number")


@stored("CosineFamiliarity")
@dataclass(frozen=True, eq=False)
class CosineFamiliarity:
    """What formats 2 and 3 have instead: the cosine to the nearest topic, over the usual one."""

    profiles: Sparse  # (n_topics, n_features), with unit rows
    usual: float

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self.profiles)

    def of(self, features: Sparse) -> Floats:
        if not self.usual:
            return np.ones(features.shape[0])
        cosines = self._table.product(features).max(axis=1)
        return np.asarray(np.minimum(cosines / self.usual, 1) ** 2)

    def check(self) -> None:
        require(self.usual >= 0, "its usual cosine is not valid")


migrates("Familiarity", 3)(lambda old: old | {TAG: "CosineFamiliarity"})


def measure_reach(examples: Examples, corpus: Examples, *, expects_unknown: bool) -> Reach:
    """Regress the labels with no constant, taking the corpus's topics as negative examples.

    A large theme with no label is then pulled to 0, even if it shares words with a labeled one.
    """
    n_classes = int(examples.labels.max()) + 1
    if len(examples.labels) > MAX_REACH_ROWS:
        in_turn = np.argsort(rank_in_group(examples.labels), kind="stable")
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


def measure_familiarity(
    examples: Examples, corpus: Examples, topics: Ints, word_weights: Floats | None
) -> Familiarity:
    """Count each word's users in each topic. Held-out rows show how well new documents fit.

    `topics` has one for each row of the `corpus`, whose labeled rows are the first `examples`.
    """
    own = examples.take(rank_in_group(examples.labels) < OWN_ROWS)
    ranks = rank_in_group(corpus.labels)
    is_other = (corpus.labels == NO_LABEL) | (ranks >= OWN_ROWS)
    words = sp.vstack([corpus.words[is_other], own.words], format="csr")
    copies = np.r_[np.ones(is_other.sum()), own.weights.clip(1, OWN_ROWS)]
    has_words = np.diff(words.indptr) > 0
    rows = Block(words, copies).take(has_words)
    topics = np.r_[topics[is_other], topics.max() + 1 + own.labels][has_words]

    n_topics = int(topics.max()) + 1
    familiarity = Familiarity(usage_of(rows, topics, n_topics), word_weights)
    fits: Floats = np.zeros(0)
    for held in held_out_folds(len(topics), UNFAMILIAR_SHARE):
        one_each = Block(rows.counts[held], np.ones(len(held)))
        others = familiarity.usage + usage_of(one_each, topics[held], n_topics) * -1
        fits = np.append(fits, replace(familiarity, usage=others).fits(one_each.counts))
    if not fits.any():
        return familiarity
    # Rows that fit nothing would make every document familiar, were they over the share.
    return replace(familiarity, least_fit=float(np.quantile(fits[fits > 0], UNFAMILIAR_SHARE)))
