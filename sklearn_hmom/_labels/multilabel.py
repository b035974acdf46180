"""Learn calibrated probabilities for documents that have any number of labels each."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from .._data.targets import NOT_KNOWN
from .._numeric.sparse import per_entry, row_sums, with_values
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse
from .features import NO_LABEL, Contrast
from .linear import MAX_RIDGE_ROWS, MAX_TRIAL_ROWS, Examples, Scorer, fit_ridge, fit_svm

# The penalty and the topics' weight of two ridge fits, which each label mixes in its own way. Some
# labels hang on a word, such as "when" or "cancel", and others on the whole subject.
RIDGES = (0.3, 0.01), (5.0, 1.0)
# A document's words are scaled by their number to this power. At unit length, a text with three
# requests would say less about each than a text with one.
LENGTH_POWER = 1 / 3
# Normal priors on the logit's intercept and on the sum of its slopes: the mean and spread of what
# all labels share, and the spread of each label around that.
INTERCEPT_PRIOR, SLOPE_PRIOR = (0.0, 2.0, 0.7), (7.0, 2.0, 2.0)
# Logits are kept within this size, so that no probability is 0 or 1.
MAX_LOGIT = 20.0


@stored("Tagger")
@dataclass(frozen=True, eq=False)
class Tagger:
    """Turns features into one probability per label."""

    coefficients: Floats  # (n_features, n_labels), of the logits
    intercepts: Floats
    shares: Floats  # of the corpus's documents that have each label
    threshold: float  # the probability from which a label is predicted
    needs_one: bool  # whether every labeled row has a label, and so every prediction
    n_words: int  # the features that are words
    mean_length: float  # of the corpus's documents, in distinct words

    def probabilities(self, features: Sparse) -> Floats:
        scaled = _scaled_by_length(features, self.n_words, self.mean_length)
        logits = Scorer(self.coefficients, self.intercepts).scores(scaled)
        logits[np.diff(features.indptr) == 0] = logit(self.shares)
        return np.asarray(expit(np.clip(logits, -MAX_LOGIT, MAX_LOGIT)))

    def indicator(self, chances: Floats) -> Ints:
        is_given = chances > self.threshold
        is_given[np.arange(len(chances)), chances.argmax(axis=1)] |= self.needs_one
        return is_given.astype(int)

    def contrast(self, features: Sparse) -> Contrast:
        """Return each row's likeliest label, and the coefficients that part it from its absence."""
        favored = self.probabilities(features).argmax(axis=1)
        ones, rivals = np.ones(len(favored)), np.full(len(favored), NO_LABEL)
        scaled = _scaled_by_length(features, self.n_words, self.mean_length)
        return Contrast(favored, rivals, scaled, [(self.coefficients.T, favored, ones)], 0 * ones)

    def check(self) -> None:
        sizes = {self.coefficients.shape[1], len(self.intercepts), len(self.shares)}
        require(len(sizes) == 1, "its parts differ in their labels")


def learn_labels(examples: Examples, corpus: Examples, label_sets: Ints) -> tuple[Tagger, Floats]:
    """Learn from the labeled `examples`, whose labels are rows of the indicator `label_sets`.

    Also return the probability of each label for the rows of the `corpus`, given their known cells.
    """
    cells, lengths = (
        label_sets[examples.labels],
        (corpus.n_words, max(float(corpus.lengths.mean()), 1.0)),
    )
    examples = replace(examples, features=_scaled_by_length(examples.features, *lengths))
    if len(cells) <= MAX_RIDGE_ROWS:
        scorers, scores = _fit_ridges(examples, cells)
        tested = np.arange(len(cells))
    else:
        trial = np.arange(min(len(cells), MAX_TRIAL_ROWS))
        tested, trial = trial[::5], trial[trial % 5 > 0]
        scorers = [_fit_svms(examples, cells)]
        scores = _fit_svms(examples.take(trial), cells[trial]).scores(examples.features[tested])[
            None
        ]

    n_with, n_without = (cells == 1).sum(axis=0), (cells == 0).sum(axis=0)
    # A label's only example says nothing: without it, the fit knows nothing of the label.
    counts = (cells[tested] != NOT_KNOWN) & (np.minimum(n_with, n_without) > 1)
    weights = counts * np.minimum(examples.weights[tested], 1)[:, None]
    intercepts, *slopes = _calibrate(scores, cells[tested] == 1, weights)
    coefficients = np.zeros_like(scorers[0].coefficients)
    for scorer, slope in zip(scorers, slopes, strict=True):
        coefficients += slope * scorer.coefficients
        intercepts += slope * scorer.intercepts
    coefficients[:, (n_with == 0) | (n_without == 0)] = 0
    intercepts[n_without == 0], intercepts[n_with == 0] = MAX_LOGIT, -MAX_LOGIT

    needs_one = bool(n_with.any() and cells.any(axis=1).all() and (cells >= 0).all(axis=1).any())
    tagger = Tagger(coefficients, intercepts, expit(intercepts), 0.5, needs_one, *lengths)
    chances = tagger.probabilities(corpus.features)
    given = label_sets[corpus.labels]
    is_given = (corpus.labels != NO_LABEL)[:, None] & (given != NOT_KNOWN)
    beliefs = np.where(is_given, given, chances)
    shares = np.clip(np.average(beliefs, 0, corpus.weights), 0, 1)
    return replace(tagger, shares=shares, threshold=_best_threshold(chances)), beliefs


def _scaled_by_length(features: Sparse, n_words: int, mean_length: float) -> Sparse:
    is_word = features.indices < n_words
    factors = (row_sums(features, is_word * 1.0) / mean_length) ** LENGTH_POWER
    return with_values(features, features.data * np.where(is_word, per_entry(features, factors), 1))


def _fit_ridges(examples: Examples, cells: Ints) -> tuple[list[Scorer], Floats]:
    """Return a scorer for each of RIDGES, and held-out scores by ridge, row and label."""
    shape = examples.features.shape[1], cells.shape[1]
    scorers = [Scorer(np.zeros(shape), np.zeros(shape[1])) for _ in RIDGES]
    scores, is_known = np.zeros((len(RIDGES), *cells.shape)), cells != NOT_KNOWN
    targets = cells - cells[is_known].mean()
    # Labels that are known in the same rows share one solution.
    row_sets, row_set_of = np.unique(is_known.T, axis=0, return_inverse=True)
    for number, rows in enumerate(row_sets):
        if rows.any():
            labels, known = np.flatnonzero(row_set_of == number), examples.take(rows)
            block = np.ix_(rows, labels)
            for scorer, held_out, ridge in zip(scorers, scores, RIDGES, strict=True):
                fitted, held_out[block] = fit_ridge(known, targets[block], *ridge)
                scorer.coefficients[:, labels], scorer.intercepts[labels] = fitted
    return scorers, scores


def _fit_svms(examples: Examples, cells: Ints) -> Scorer:
    """Fit each label that has both values to the rows in which it is known."""
    scorer = Scorer(
        np.zeros((examples.features.shape[1], cells.shape[1])), np.zeros(cells.shape[1])
    )
    for label in np.flatnonzero((cells == 1).any(axis=0) & (cells == 0).any(axis=0)):
        rows = cells[:, label] != NOT_KNOWN
        fitted = fit_svm(examples if rows.all() else examples.take(rows), cells[rows, label])
        scorer.coefficients[:, label] = fitted.coefficients[:, 1]
        scorer.intercepts[label] = fitted.intercepts[1]
    return scorer


def _calibrate(scores: Floats, targets: Floats, weights: Floats) -> Floats:
    """Fit a logistic regression to held-out scores. Return rows of intercepts, then of slopes.

    Each coefficient is a shared value plus the label's own deviation, so that a rare label borrows
    from the others.
    """
    inputs = np.concatenate([np.ones((1, *targets.shape)), scores])
    priors = np.array([INTERCEPT_PRIOR, *[SLOPE_PRIOR] * len(scores)])
    means, shared_spread, own_spread = priors.T[:, :, None]
    means[0] = logit((np.sum(weights * targets) + 1) / (weights.sum() + 2)) + means[0]
    means[1:] /= len(scores)

    def coefficients(deviates: Floats) -> Floats:
        table = deviates.reshape(len(inputs), -1)
        return np.asarray(means + shared_spread * table[:, :1] + own_spread * table[:, 1:])

    def loss(deviates: Floats) -> tuple[float, Floats]:
        logits = np.einsum("irl,il->rl", inputs, coefficients(deviates))
        value = np.sum(weights * (np.logaddexp(0, logits) - targets * logits))
        slopes = np.einsum("irl,rl->il", inputs, weights * (expit(logits) - targets))
        slopes = np.hstack([shared_spread * slopes.sum(axis=1)[:, None], own_spread * slopes])
        return value + deviates @ deviates / 2, slopes.ravel() + deviates

    start = np.zeros(len(inputs) * (1 + targets.shape[1]))
    return coefficients(minimize(loss, start, jac=True, method="L-BFGS-B").x)


def _best_threshold(chances: Floats) -> float:
    """Return the threshold with the best expected micro F1, which is half that F1."""
    ranked = np.sort(chances, axis=None)[::-1]
    expected = 2 * np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + ranked.sum())
    return float(max(expected.max() / 2, 0.01))
