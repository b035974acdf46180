"""The classifier's recipe, from features and a few labels to calibrated probabilities."""

from dataclasses import dataclass

import numpy as np

from .._numeric.sparse import divide
from .._utils.saving import require, stored
from .._utils.typing import Floats, Sparse
from .calibration import fit_boosts, fit_sharpness, probabilities
from .documents import NO_LABEL
from .linear import Examples, Scorer, fit_scorer

# The weight of the self-taught scores beside the fitted ones, at one label per class. It falls
# as the square root of the labels, like the error of the fit.
SELF_TAUGHT_WEIGHT = 1.8


@stored("Decider")
@dataclass(frozen=True, eq=False)
class Decider:
    """Turns features into class probabilities."""

    coefficients: Floats
    intercepts: Floats
    sharpness: float
    boosts: Floats
    shares: Floats  # of the classes in the corpus

    def probabilities(self, features: Sparse) -> Floats:
        scores = Scorer(self.coefficients, self.intercepts).scores(features)
        chances = probabilities(scores, self.sharpness, self.boosts)
        # A document with no known word gets the commonest class, and never with confidence.
        chances[np.diff(features.indptr) == 0] = (self.shares + 1 / len(self.shares)) / 2
        return chances

    def check(self) -> None:
        sizes = self.coefficients.shape[1], *map(len, (self.intercepts, self.boosts, self.shares))
        require(len(set(sizes)) == 1, "its parts differ in their classes")


def learn(examples: Examples, corpus: Examples, n_words: int) -> tuple[Decider, Floats]:
    """Learn from the labelled `examples`, and from a sample of the `corpus`, labelled or not.

    Also return the probabilities of each class for the sample's rows, given their labels.
    """
    features, labels, weights = corpus
    n_classes, is_open = int(examples.labels.max()) + 1, labels == NO_LABEL
    beliefs = np.equal.outer(labels, np.arange(n_classes)).astype(np.float64)
    if n_classes == 1:
        nothing = Scorer(np.zeros((features.shape[1], 1)), np.zeros(1))
        return Decider(*nothing, 1.0, np.ones(1), np.ones(1)), np.ones_like(beliefs)

    center = weights @ features / weights.sum()
    center[:n_words] = 0
    scorer, held_out = fit_scorer(examples, n_classes, center)
    sharpness = fit_sharpness(held_out)
    boosts: Floats = np.ones(n_classes)
    if is_open.any():
        scores = scorer.scores(features)[is_open]
        boosts = fit_boosts(held_out, scores, weights[is_open], sharpness)
        beliefs[is_open] = probabilities(scores, sharpness, boosts)

        taught = _teach_words(features, beliefs * np.minimum(weights, 1)[:, None], n_words)
        weight = SELF_TAUGHT_WEIGHT * np.sqrt(n_classes / len(examples.labels)) * is_open.mean()
        scorer, scores = _blend(scorer, scores, taught, taught.scores(features)[is_open], weight)
        beliefs[is_open] = probabilities(scores, sharpness, boosts)
    return Decider(*scorer, sharpness, boosts, np.average(beliefs, 0, weights)), beliefs


def _teach_words(corpus: Sparse, beliefs: Floats, n_words: int) -> Scorer:
    """Score by the direction in which each class's presumed documents differ from the rest.

    This reaches the words that no labelled document uses.
    """
    directions = corpus.T @ (
        beliefs - np.outer(beliefs.sum(axis=1), beliefs.sum(0) / beliefs.sum())
    )
    directions[n_words:] = 0
    directions *= divide(1.0, np.sqrt(np.einsum("ij,ij->j", directions, directions)))
    return Scorer(directions, np.zeros(beliefs.shape[1]))


def _blend(
    fitted: Scorer, first: Floats, taught: Scorer, second: Floats, weight: float
) -> tuple[Scorer, Floats]:
    """Add two scorers and their scores, keeping the spread for which the sharpness holds."""
    if min(first.std(), second.std()) < 1e-9:
        return fitted, first
    weight *= first.std() / second.std()
    scores = first + weight * second
    scale = first.std() / scores.std()
    coefficients = scale * (fitted.coefficients + weight * taught.coefficients)
    return Scorer(coefficients, scale * fitted.intercepts), scale * scores
