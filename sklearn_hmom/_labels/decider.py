"""Learn calibrated class probabilities from features and a few labels. Start at `learn`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.optimize import brentq
from scipy.special import softmax
from sklearn.svm import LinearSVC

from .._numeric.sparse import divide, sum_by_label
from .._numeric.word_table import WordTable
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse
from .features import NO_LABEL, unit_rows

# The weight of the self-taught scores beside the fitted ones, at one label per class. It falls
# as the square root of the labels, like the error of the fit.
SELF_TAUGHT_WEIGHT = 1.8
# Above 0, so that the classes keep their order.
MIN_TRUST = 0.05

# Ridge needs a matrix of labels by labels: at this size, 72 MB and about a second.
MAX_RIDGE_ROWS = 3000
# Small enough that the fit agrees with about 99% of its labels.
PENALTY = 0.7
# The square of the constant feature: with few labels, their frequencies are trusted little.
CONSTANT = 0.1
# Beyond ridge, scores are judged on a fifth of at most this many rows.
MAX_TRIAL_ROWS = 25_000

# Scores count in full up to about this size, and by their logarithm beyond it: a large score
# often comes from a single topic, whose label may be wrong.
SCORE_UNIT = 0.1
# The mean and spread of log sharpness over real corpora. They decide while labels are few.
USUAL_LOG_SHARPNESS, LOG_SHARPNESS_SPREAD = 0.5, 0.35
# A class's share is corrected once it is off by more than this many standard errors.
MIN_SURPRISE = 2.0
# The part of the estimated shares that stays as among the labels, so that no class vanishes.
SHARE_FLOOR = 0.03
SHARE_ROUNDS = 50

# The share of the corpus's own documents that count as less than fully familiar.
UNFAMILIAR_SHARE = 0.1


class Examples(NamedTuple):
    """Distinct documents."""

    features: Sparse
    labels: Ints
    weights: Floats
    lengths: Ints  # in distinct words

    def take(self, rows: Ints) -> "Examples":
        return Examples(
            self.features[rows], self.labels[rows], self.weights[rows], self.lengths[rows]
        )


class Scorer(NamedTuple):
    """Scores that are near 1 - 1/k for a document's class, and near -1/k for the others."""

    coefficients: Floats  # (n_features, n_classes)
    intercepts: Floats

    def scores(self, features: Sparse) -> Floats:
        return np.asarray(features @ self.coefficients + self.intercepts)


class HeldOut(NamedTuple):
    """Labeled rows, with the scores that a fit without them gave them."""

    scores: Floats
    labels: Ints
    weights: Floats
    lengths: Ints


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


@stored("Decider")
@dataclass(frozen=True, eq=False)
class Decider:
    """Turns features into class probabilities."""

    coefficients: Floats
    intercepts: Floats
    sharpness: float
    weak_lead: float
    guessed_share: float
    boosts: Floats
    shares: Floats  # of the classes in the corpus
    familiarity: Familiarity

    def probabilities(self, features: Sparse) -> Floats:
        scores = Scorer(self.coefficients, self.intercepts).scores(features)
        # Confidence is lowered far from the corpus, and in themes that no label has reached.
        trust = np.minimum(self.familiarity.of(features), _reach(scores, self.weak_lead))
        chances = probabilities(scores, self.sharpness, self.boosts, np.maximum(trust, MIN_TRUST))
        chances += self.guessed_share * (1 / len(self.shares) - chances)
        # A document with no known word gets the commonest class, and never with confidence.
        chances[np.diff(features.indptr) == 0] = (self.shares + 1 / len(self.shares)) / 2
        return chances

    def check(self) -> None:
        sizes = self.coefficients.shape[1], *map(len, (self.intercepts, self.boosts, self.shares))
        require(len(set(sizes)) == 1, "its parts differ in their classes")
        n_features = self.familiarity.profiles.shape[1]
        require(n_features == len(self.coefficients), "its parts differ in their words")


def learn(
    examples: Examples, corpus: Examples, topics: Ints, n_words: int
) -> tuple[Decider, Floats]:
    """Learn from the labeled `examples`, and from a sample of the `corpus`, labeled or not.

    `topics` has the main topic of each of the sample's rows. Also return the probabilities of each
    class for those rows, given their labels.
    """
    features, labels, weights, lengths = corpus
    familiarity = measure_familiarity(features, topics, n_words)
    n_classes, is_open = int(examples.labels.max()) + 1, labels == NO_LABEL
    beliefs = np.equal.outer(labels, np.arange(n_classes)).astype(np.float64)
    boosts: Floats = np.ones(n_classes)
    if n_classes == 1:
        nothing = Scorer(np.zeros((features.shape[1], 1)), np.zeros(1))
        return Decider(*nothing, 1.0, 0.0, 0.0, boosts, boosts, familiarity), np.ones_like(beliefs)

    center = weights @ features / weights.sum()
    center[:n_words] = 0
    scorer, held_out = fit_scorer(examples, n_classes, center)
    scores = scorer.scores(features)
    sharpness = fit_sharpness(held_out, short=np.quantile(lengths, 0.1))
    lead = weak_lead(held_out, scores)
    if is_open.any():
        scores = scores[is_open]
        boosts = fit_boosts(held_out, scores, weights[is_open], sharpness)
        # Taught in full, a chance leaning of a theme with no label would grow into confidence.
        beliefs[is_open] = probabilities(scores, sharpness, boosts, _reach(scores, lead))

        taught = _teach_words(features, beliefs * np.minimum(weights, 1)[:, None], n_words)
        weight = SELF_TAUGHT_WEIGHT * np.sqrt(n_classes / len(examples.labels)) * is_open.mean()
        scorer = _blend(scorer, scores, taught, taught.scores(features)[is_open], weight)

    guessed, even = guessed_share(examples), np.full(n_classes, 1 / n_classes)
    decider = Decider(*scorer, sharpness, lead, guessed, boosts, even, familiarity)
    beliefs[is_open] = decider.probabilities(features)[is_open]
    return replace(decider, shares=np.average(beliefs, 0, weights)), beliefs


def _reach(scores: Floats, weak_lead: float) -> Floats:
    """Return 1 for rows that lead as labeled ones do, and less where no label has reached."""
    return np.minimum(leads(scores) / weak_lead, 1) if weak_lead > 0 else np.ones(len(scores))


def _teach_words(corpus: Sparse, beliefs: Floats, n_words: int) -> Scorer:
    """Score by the direction in which each class's presumed documents differ from the rest.

    This reaches the words that no labeled document uses.
    """
    shares = beliefs.sum(axis=0) / beliefs.sum()
    directions = corpus.T @ (beliefs - np.outer(beliefs.sum(axis=1), shares))
    directions[n_words:] = 0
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


def fit_scorer(examples: Examples, n_classes: int, center: Floats) -> tuple[Scorer, HeldOut]:
    """Fit by ridge regression around `center` while labels are few, and then by an SVM."""
    if len(examples.labels) <= MAX_RIDGE_ROWS:
        return _fit_ridge(examples, n_classes, center)
    labels = examples.labels
    sizes, order = np.bincount(labels), np.argsort(labels, kind="stable")
    rank_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    in_trial = rank_in_class <= sizes[labels[order]] * MAX_TRIAL_ROWS / len(labels)
    is_tested = rank_in_class % 5 == 1  # a class's first row is always learned from
    tested = examples.take(order[in_trial & is_tested])
    trial = _fit_svm(examples.take(order[in_trial & ~is_tested]), n_classes)
    held_out = HeldOut(trial.scores(tested.features), *tested[1:])
    return _fit_svm(examples, n_classes), held_out


def _fit_ridge(examples: Examples, n_classes: int, center: Floats) -> tuple[Scorer, HeldOut]:
    """Solve in the space of the rows, which gives every leave-one-out score for free."""
    features, labels, weights, _ = examples
    offsets = features @ center
    kernel = (features @ features.T).toarray()
    kernel += CONSTANT + center @ center - offsets[:, None]
    kernel -= offsets
    kernel[np.diag_indices_from(kernel)] += PENALTY / weights
    # With kernel = C Cᵀ, its inverse is Rᵀ R for R = C⁻¹.
    root = linalg.lapack.dtrtri(linalg.cholesky(kernel, lower=True), lower=True)[0]
    targets = np.equal.outer(labels, np.arange(n_classes)) - 1 / n_classes
    duals = root.T @ (root @ targets)
    left_out = targets - duals / np.einsum("ij,ij->j", root, root)[:, None]

    totals, moved = duals.sum(axis=0), np.flatnonzero(center)
    coefficients = features.T @ duals
    coefficients[moved] -= np.outer(center[moved], totals)
    scorer = Scorer(coefficients, CONSTANT * totals - center @ coefficients)
    return scorer, HeldOut(left_out, *examples[1:])


def _fit_svm(examples: Examples, n_classes: int) -> Scorer:
    """Ridge's loss, except that it does not count scores beyond their target."""
    svm = LinearSVC(C=0.5, dual=True, tol=0.1, random_state=0).fit(*examples[:3])
    signs = [-1, 1] if n_classes == 2 else 1
    coefficients = np.ascontiguousarray(svm.coef_.T * signs / 2)
    return Scorer(coefficients, (svm.intercept_ * signs + 1) / 2 - 1 / n_classes)


def probabilities(
    scores: Floats, sharpness: float, boosts: Floats | float = 1.0, trust: Floats | float = 1.0
) -> Floats:
    """Return class probabilities, with each class's odds multiplied by its boost.

    A row's `trust` below 1 flattens its probabilities.
    """
    logits = sharpness * _compress(scores) + np.log(boosts)
    return np.asarray(softmax(logits * np.reshape(trust, (-1, 1)), axis=1))


def fit_sharpness(held_out: HeldOut, short: float) -> float:
    """Return the likeliest sharpness, given how well the held-out scores fit their labels.

    Rows with fewer than `short` words, such as keywords, are unlike the corpus and count less.
    """
    evidence = _compress(held_out.scores)
    own = evidence[np.arange(len(evidence)), held_out.labels]
    # A class's only row says nothing: held out, it leaves no one to speak for its class.
    has_peers = np.bincount(held_out.labels)[held_out.labels] > 1
    weights = np.minimum(held_out.weights, 1) * has_peers
    weights *= np.minimum(held_out.lengths / max(short, 1), 1) ** 2

    def slope(log_sharpness: float) -> float:
        sharpness = np.exp(log_sharpness)
        expected = (softmax(sharpness * evidence, axis=1) * evidence).sum(axis=1)
        # The pull of the usual value is capped, so that labels unlike any others can overcome it.
        distance = (USUAL_LOG_SHARPNESS - log_sharpness) / LOG_SHARPNESS_SPREAD
        pull = np.clip(distance, -2, 2) / LOG_SHARPNESS_SPREAD
        return float(sharpness * weights @ (own - expected) + pull)

    low, high = -20.0, 5.0
    return float(np.exp(high if slope(high) >= 0 else brentq(slope, low, high, xtol=1e-12)))


def guessed_share(examples: Examples) -> float:
    """Return the part of each probability that is spread evenly, for classes seen only once.

    Nothing can check such a label, and by Good and Turing's rule their share of the labels is
    that of the documents whose class is yet unseen. Half is taken: it may have been chosen so.
    """
    sizes = np.bincount(examples.labels[examples.lengths > 0])
    return float(np.sum(sizes == 1) / max(2 * sizes.sum(), 1))


def weak_lead(held_out: HeldOut, scores: Floats) -> float:
    """Return the lead below which the held-out rows cannot vouch for the sharpness."""
    return float(min(np.quantile(leads(held_out.scores), 0.1), np.median(leads(scores))))


def leads(scores: Floats) -> Floats:
    """Return how far each row's best score is above its mean."""
    return np.asarray(scores.max(axis=1) - scores.mean(axis=1))


def fit_boosts(held_out: HeldOut, scores: Floats, weights: Floats, sharpness: float) -> Floats:
    """Return how many times commoner each class is in the corpus than among the labels.

    The shares are those under which the corpus's `scores` are likeliest, found by EM. They are
    noisy, so a class is corrected only as far as chance cannot explain how its mean probability
    differs between the labeled rows and the corpus. Labels drawn at random then change little.
    """
    n_labels, n_classes = held_out.scores.shape
    in_corpus, weights = probabilities(scores, sharpness), weights / weights.sum()
    in_labels = np.average(probabilities(held_out.scores, sharpness), 0, held_out.weights)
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


def _compress(scores: Floats) -> Floats:
    compressed: Floats = np.arcsinh(scores / SCORE_UNIT)
    return compressed


def measure_familiarity(features: Sparse, topics: Ints, n_words: int) -> Familiarity:
    """Describe the topics by half the rows, so that the others can stand for new documents."""
    seen, unseen = features[::2], features[1::2]
    profiles = sum_by_label(seen, topics[::2], np.ones(seen.shape[0]), int(topics.max()) + 1)
    profiles.data[profiles.indices >= n_words] = 0
    profiles.eliminate_zeros()
    profiles = unit_rows(profiles)
    if not unseen.shape[0]:
        return Familiarity(profiles, 0.0)
    cosines = Familiarity(profiles, 0.0).cosines(unseen)
    # Rows that match nothing would make every document familiar, were they over the share.
    usual = np.quantile(cosines[cosines > 0], UNFAMILIAR_SHARE) if cosines.any() else 0
    return Familiarity(profiles, float(usual))
