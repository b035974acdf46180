"""Learn calibrated probabilities for documents that have one class each. Start at `learn`."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from .._numeric.sparse import divide, rank_in_group
from .._utils.saving import migrates, require, stored
from .._utils.typing import Bools, Floats, Ints, Sparse
from .features import NO_LABEL, Contrast
from .linear import MAX_RIDGE_ROWS, MAX_TRIAL_ROWS, Examples, Scorer, fit_ridge, fit_svm
from .scope import CosineFamiliarity, Familiarity, Reach, measure_reach

# Ridge's penalty: small enough that the fit agrees with about 99% of its labels.
PENALTY = 0.7
# The weight of the self-taught scores beside the fitted ones, at one label per class. It falls
# as the square root of the labels, like the error of the fit.
SELF_TAUGHT_WEIGHT = 1.8

# Scores count in full up to about this size, and by their logarithm beyond it: a large score
# often comes from a single topic, whose label may be wrong.
SCORE_UNIT = 0.1
# The mean and spread of log sharpness over real corpora. They decide while labels are few.
USUAL_LOG_SHARPNESS, LOG_SHARPNESS_SPREAD = 0.5, 0.35
# However strange a document is, this much of its evidence stays, so that classes keep their order.
MIN_TRUST = 0.05

# A class's share is corrected once it is off by more than this many standard errors.
MIN_SURPRISE = 2.0
# The part of the estimated shares that stays as among the labels, so that no class vanishes.
SHARE_FLOOR = 0.03
SHARE_ROUNDS = 50


class HeldOut(NamedTuple):
    """Labeled rows, with the scores that a fit without them gave them."""

    scores: Floats
    labels: Ints
    weights: Floats
    lengths: Ints


@stored("Decider")
@dataclass(frozen=True, eq=False)
class Decider:
    """Turns features into class probabilities."""

    coefficients: Floats  # (n_features, n_labeled_classes)
    intercepts: Floats
    sharpness: float
    guessed_share: float
    boosts: Floats  # each class's share of the corpus, over its share of the labels
    shares: Floats  # of the classes in the corpus, with the unknown one
    familiarity: Familiarity | CosineFamiliarity
    reach: Reach | None  # None in format 2, which has `weak_lead`
    unknown: int | None = None  # the column for documents of no known class
    weak_lead: float = 0.0

    def probabilities(self, features: Sparse) -> Floats:
        chances, known = self._in_scope(features)
        if self.unknown is not None:
            return self._with_unknown(chances, known)
        trust = np.maximum(known, MIN_TRUST)[:, None]
        chances = trust * chances + (1 - trust) / len(self.shares)
        # A document with no known word gets the commonest class, and never with confidence.
        chances[np.diff(features.indptr) == 0] = (self.shares + 1 / len(self.shares)) / 2
        return np.asarray(chances)

    def without_unknown(self) -> "Decider":
        """Drop that column, which must have no examples. Its probability is spread evenly."""
        assert self.unknown is not None
        return replace(self, unknown=None, shares=np.delete(self.shares, self.unknown))

    def contrast(self, features: Sparse) -> Contrast:
        """Return each row's two likeliest classes, and the coefficients that part them."""
        order = np.argsort(-self.probabilities(features), axis=1, kind="stable")
        favored = order[:, 0]
        rivals = order[:, 1] if order.shape[1] > 1 else np.full(len(order), NO_LABEL)
        ones = np.ones(len(order))
        if self.unknown is None or self.reach is None:
            terms = [(self.coefficients.T, favored, ones), (self.coefficients.T, rivals, -ones)]
            return Contrast(favored, rivals, features, terms, 0 * ones)

        # Against "no known class", the reach decides and not the class scores.
        signs = (rivals == self.unknown) * 1.0 - (favored == self.unknown)
        first, second = favored, rivals
        if self._unknown_has_examples:
            signs *= self._in_scope(features)[1] < 0.5
        else:
            first, second = favored - (favored >= self.unknown), rivals - (rivals >= self.unknown)
        terms = [
            (self.coefficients.T, first, ones * (signs == 0)),
            (self.coefficients.T, second, -ones * (signs == 0)),
            (self.reach.coefficients, self.reach.scores(features).argmax(axis=1), signs),
        ]
        return Contrast(favored, rivals, features, terms, self.reach.cut * (signs < 0))

    @property
    def _unknown_has_examples(self) -> bool:
        return len(self.shares) == len(self.intercepts)

    def _in_scope(self, features: Sparse) -> tuple[Floats, Floats]:
        """Return P(class | it is one of the labeled classes), and the probability that it is."""
        scores = Scorer(self.coefficients, self.intercepts).scores(features)
        logits = _logits(scores, self.sharpness, self.boosts)
        familiar = self.familiarity.of(features)
        if self.reach is not None:
            known = self.reach.of(features) * familiar
        else:  # format 2 flattened the logits of strangers, and of rows whose best score is weak
            familiar, leads = np.sqrt(familiar), scores.max(axis=1) - scores.mean(axis=1)
            trust = np.minimum(familiar, leads / self.weak_lead) if self.weak_lead > 0 else familiar
            logits *= np.maximum(trust, MIN_TRUST)[:, None]
            known = np.ones(len(scores))
        chances = softmax(logits, axis=1)
        return chances + self.guessed_share * (1 / chances.shape[1] - chances), known

    def _with_unknown(self, chances: Floats, known: Floats) -> Floats:
        assert self.unknown is not None
        chances = chances * known[:, None]
        if not self._unknown_has_examples:
            chances = np.insert(chances, self.unknown, 0, axis=1)
        chances[:, self.unknown] += 1 - known
        return chances

    def check(self) -> None:
        n_features, n_classes = self.coefficients.shape
        sizes = {n_classes, len(self.intercepts), len(self.boosts), len(self.shares)}
        allowed = {n_classes, n_classes + (self.unknown is not None)}
        require(sizes <= allowed, "its parts differ in their classes")
        if isinstance(self.familiarity, Familiarity):
            has_words = self.familiarity.usage.counts.shape[1] < n_features
        else:
            has_words = self.familiarity.profiles.shape[1] == n_features
        require(has_words, "its parts differ in their words")
        is_whole = self.reach is None or self.reach.coefficients.shape == (n_classes, n_features)
        require(is_whole, "its reach has another shape")


migrates("Decider", 2)(lambda old: old | {"reach": None})


def learn(
    examples: Examples, corpus: Examples, familiarity: Familiarity, is_unknown: Bools
) -> tuple[Decider, Floats]:
    """Learn from the labeled `examples`, and from a sample of the `corpus`, labeled or not.

    `is_unknown` has a flag for each class. Also return each row's probability of each class, given
    its label. What a row lacks to sum 1 is its probability of an unknown class, if none is flagged.
    """
    has_examples = np.bincount(examples.labels, minlength=len(is_unknown)) > 0
    is_open = corpus.labels == NO_LABEL
    beliefs = np.equal.outer(corpus.labels, np.arange(len(is_unknown))).astype(np.float64)
    examples = replace(examples, labels=(np.cumsum(has_examples) - 1)[examples.labels])

    unknown = int(is_unknown.argmax()) if is_unknown.any() else None
    reach = measure_reach(examples, corpus, expects_unknown=unknown is not None)
    scorer, held_out = fit_scorer(examples)
    sharpness = fit_sharpness(held_out, short=np.quantile(corpus.lengths, 0.1))
    boosts: Floats = np.ones(has_examples.sum())
    if is_open.any() and len(boosts) > 1:
        # Rows that no label reaches count little: their chance leanings would grow into confidence.
        scores, known = scorer.scores(corpus.features)[is_open], reach.of(corpus.features)[is_open]
        boosts = fit_boosts(held_out, scores, corpus.weights[is_open] * known, sharpness)
        presumed = beliefs[:, has_examples]
        presumed[is_open] = softmax(_logits(scores, sharpness, boosts), axis=1) * known[:, None]
        taught = _teach_words(corpus, presumed)
        weight = SELF_TAUGHT_WEIGHT * np.sqrt(len(boosts) / len(examples.labels)) * is_open.mean()
        scorer = _blend(scorer, scores, taught, taught.scores(corpus.features)[is_open], weight)

    guessed, shares = guessed_share(examples), np.ones(len(is_unknown))
    decider = Decider(*scorer, sharpness, guessed, boosts, shares, familiarity, reach, unknown)
    chances, known = decider._in_scope(corpus.features[is_open])
    beliefs[is_open] = (
        chances * known[:, None] if unknown is None else decider._with_unknown(chances, known)
    )
    shares = corpus.weights @ beliefs
    return replace(decider, shares=shares / shares.sum()), beliefs


def fit_scorer(examples: Examples) -> tuple[Scorer, HeldOut]:
    """Fit scores that are near 1 - 1/k for a document's class, and near -1/k for the other k - 1.

    Ridge regression serves while labels are few, and then an SVM.
    """
    labels, sizes = examples.labels, np.bincount(examples.labels)
    scores: Floats
    if len(sizes) == 1:
        scorer = Scorer(np.zeros((examples.features.shape[1], 1)), np.zeros(1))
        tested, scores = examples, np.zeros((len(labels), 1))
    elif len(labels) <= MAX_RIDGE_ROWS:
        targets = np.eye(len(sizes))[labels] - 1 / len(sizes)
        tested, (scorer, scores) = examples, fit_ridge(examples, targets, PENALTY)
    else:
        ranks = rank_in_group(examples.labels)
        in_trial = ranks <= sizes[labels] * MAX_TRIAL_ROWS / len(labels)
        is_tested = ranks % 5 == 1  # a class's first row is always learned from
        tested, trial = examples.take(in_trial & is_tested), examples.take(in_trial & ~is_tested)
        scores = fit_svm(trial, trial.labels).scores(tested.features) - 1 / len(sizes)
        coefficients, intercepts = fit_svm(examples, labels)
        scorer = Scorer(coefficients, intercepts - 1 / len(sizes))
    return scorer, HeldOut(scores, tested.labels, tested.weights, tested.lengths)


def fit_sharpness(held_out: HeldOut, short: float) -> float:
    """Return the likeliest inverse temperature of the softmax, given the held-out scores.

    Rows with fewer than `short` words, such as keywords, are unlike the corpus and count less.
    """
    evidence = _logits(held_out.scores, 1.0)
    own = evidence[np.arange(len(evidence)), held_out.labels]
    # A class's only row says nothing: without it, the fit knows nothing of its class.
    has_peers = np.bincount(held_out.labels)[held_out.labels] > 1
    weights = np.minimum(held_out.weights, 1) * has_peers
    weights *= np.minimum(held_out.lengths / max(short, 1), 1) ** 2

    def slope(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness)
        expected = (softmax(sharpness * evidence, axis=1) * evidence).sum(axis=1)
        # The prior's pull is capped, so that labels unlike any others can overcome it.
        distance = (USUAL_LOG_SHARPNESS - log_sharpness) / LOG_SHARPNESS_SPREAD
        pull = np.clip(distance, -2, 2) / LOG_SHARPNESS_SPREAD
        return float(sharpness * weights @ (own - expected) + pull)

    low, high = -20.0, 5.0
    return float(np.exp(high if slope(high) >= 0 else brentq(slope, low, high, xtol=1e-12)))


def guessed_share(examples: Examples) -> float:
    """Return the part of each probability that is spread evenly, for classes with one label.

    Nothing can check such a label. By Good and Turing's rule, their share of the labels is also
    that of the documents whose class is yet unseen. Half is taken, as labels may not be random.
    """
    sizes = np.bincount(examples.labels[examples.lengths > 0])
    return float(np.sum(sizes == 1) / max(2 * sizes.sum(), 1))


def fit_boosts(held_out: HeldOut, scores: Floats, weights: Floats, sharpness: float) -> Floats:
    """Return how many times commoner each class is in the corpus than among the labels.

    The shares are those under which the corpus's `scores` are likeliest, found by EM. They are
    noisy, so a class is corrected only as far as chance cannot explain how its mean probability
    differs between the labeled rows and the corpus. Labels drawn at random then change little.
    """
    n_labels, n_classes = held_out.scores.shape
    in_corpus, weights = softmax(_logits(scores, sharpness), axis=1), weights / weights.sum()
    held_out_chances = softmax(_logits(held_out.scores, sharpness), axis=1)
    in_labels = np.average(held_out_chances, 0, held_out.weights)
    shares = learned = (n_labels * in_labels + 0.5) / (n_labels + n_classes / 2)
    for _ in range(SHARE_ROUNDS):
        boosts = shares / learned
        found = boosts * ((weights / (in_corpus @ boosts)) @ in_corpus)
        shares = (1 - SHARE_FLOOR) * found + SHARE_FLOOR * learned

    means = weights @ in_corpus
    variances = weights @ (in_corpus - means) ** 2 * (1 / n_labels + 1 / len(weights))
    surprise = np.abs(in_labels - means) / np.sqrt(variances + 1e-12)
    credence = 1 - (MIN_SURPRISE / np.maximum(surprise, MIN_SURPRISE)) ** 4
    return np.asarray((shares / learned) ** credence)


def _logits(scores: Floats, sharpness: float, boosts: Floats | float = 1.0) -> Floats:
    return np.asarray(sharpness * np.arcsinh(scores / SCORE_UNIT) + np.log(boosts))


def _teach_words(corpus: Examples, beliefs: Floats) -> Scorer:
    """Score by the direction in which each class's presumed documents differ from the rest.

    This self-training reaches the words that no labeled document uses.
    """
    beliefs = beliefs * np.minimum(corpus.weights, 1)[:, None]
    shares = beliefs.sum(axis=0) / beliefs.sum()
    directions = corpus.features.T @ (beliefs - np.outer(beliefs.sum(axis=1), shares))
    directions[corpus.n_words :] = 0
    directions *= divide(1.0, np.sqrt(np.einsum("ij,ij->j", directions, directions)))
    return Scorer(directions, np.zeros(beliefs.shape[1]))


def _blend(fitted: Scorer, first: Floats, taught: Scorer, second: Floats, weight: float) -> Scorer:
    """Add two scorers, given their scores, keeping the spread for which the sharpness holds."""
    if min(first.std(), second.std()) < 1e-9:
        return fitted
    weight *= first.std() / second.std()
    scale = first.std() / (first + weight * second).std()
    coefficients = scale * (fitted.coefficients + weight * taught.coefficients)
    return Scorer(coefficients, scale * fitted.intercepts)
