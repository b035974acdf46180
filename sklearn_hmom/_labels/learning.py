"""The classifier's recipe, from features and a few labels to calibrated probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from .._numeric.sparse import divide
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse
from .calibration import fit_boosts, fit_sharpness, guessed_share, leads, probabilities, weak_lead
from .documents import NO_LABEL
from .familiarity import Familiarity, measure_familiarity
from .linear import Examples, Scorer, fit_scorer

# The weight of the self-taught scores beside the fitted ones, at one label per class. It falls
# as the square root of the labels, like the error of the fit.
SELF_TAUGHT_WEIGHT = 1.8
# Above 0, so that the classes keep their order.
MIN_TRUST = 0.05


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
    """Learn from the labelled `examples`, and from a sample of the `corpus`, labelled or not.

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
    """Return 1 for rows that lead as labelled ones do, and less where no label has reached."""
    return np.minimum(leads(scores) / weak_lead, 1) if weak_lead > 0 else np.ones(len(scores))


def _teach_words(corpus: Sparse, beliefs: Floats, n_words: int) -> Scorer:
    """Score by the direction in which each class's presumed documents differ from the rest.

    This reaches the words that no labelled document uses.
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
