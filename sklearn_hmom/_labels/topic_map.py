"""Estimate the map from topics to labels: by closed-form rules, or by maximum likelihood."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from scipy.optimize import brentq

from .._utils.checks import check_integer, check_real
from .._utils.typing import Bools, Floats, Ints, MatrixLike, Sparse
from .features import as_dense
from .proportions import Proportions, check_proportions

# A block of this many stored numbers is still in the cache for its second product.
_BLOCK_SIZE = 2**17

# A map holds one class number per topic, or this where the evidence does not decide.
UNDECIDED = -1

# The moment equations are a dense square system: at this size, 200 MB and some seconds.
MAX_MOMENT_TOPICS = 5000

# Mean ranks have long settled by this many rows, and ranking them all would dominate the fit.
_MAX_ROWS_PER_CLASS = 1000

# EM stops when a round gains less log-likelihood than this per label.
_TOLERANCE = 1e-4
_MAX_ROUNDS = 200
# EM multiplies, so an entry of L that reached zero could never recover.
_FLOOR = 1e-12

# Even clean labels are taken to be this noisy, so that no map has zero likelihood.
_MIN_NOISE = 1e-6
# The noise is fitted as if this many more labels were known to be right. Otherwise, in a small
# sample, a poor start passes for noise.
_CLEAN_LABELS = 1000.0
# A move must gain this much log-likelihood per label, or rounding errors could cycle.
_MIN_GAIN = 1e-9


@dataclass(frozen=True)
class Evidence:
    """Weighted pairs (θ_i, y_i), sorted by label.

    Every table of classes and topics has the shape of L: (n_classes, n_topics).
    """

    theta: Proportions
    labels: Ints
    weights: Floats
    n_classes: int

    @property
    def n_topics(self) -> int:
        return int(self.theta.shape[1])

    @cached_property
    def counts(self) -> Floats:
        """The expected number of times that each topic caused each label."""
        counts = np.zeros((self.n_classes, self.n_topics))
        for label, rows, block in self._blocks:
            counts[label] += self.weights[rows] @ block
        return counts

    def take(self, rows: Ints) -> "Evidence":
        """Keep the given rows, which must come in order of their labels."""
        return Evidence(self.theta[rows], self.labels[rows], self.weights[rows], self.n_classes)

    def support(self, label_matrix: Floats) -> Floats:
        """Return (L θ_i)[y_i], the probability that L gives to each row's own label."""
        support = np.empty(len(self.labels))
        for label, rows, block in self._blocks:
            support[rows] = block @ label_matrix[label]
        return support

    def log_likelihood(self, label_matrix: Floats) -> tuple[float, Floats]:
        """Return Σ_i w_i log (L θ_i)[y_i] and its gradient, for a positive L."""
        value, gradient = 0.0, np.zeros_like(label_matrix)
        for label, rows, block in self._blocks:
            support = block @ label_matrix[label]
            value += self.weights[rows] @ np.log(support)
            gradient[label] += (self.weights[rows] / support) @ block
        return value, gradient

    def column(self, topic: int, classes: Bools) -> tuple[Ints, Floats]:
        """Return the rows of some classes in which a topic may occur, and its share of each."""
        if sp.issparse(self.theta):
            entries = slice(*self._by_column.indptr[topic : topic + 2])
            rows, shares = self._by_column.indices[entries], self._by_column.data[entries]
            is_wanted = classes[self.labels[rows]]
            return rows[is_wanted], shares[is_wanted]
        rows = np.flatnonzero(classes[self.labels])
        return rows, self.theta[rows, topic]

    @cached_property
    def _blocks(self) -> list[tuple[int, slice, Proportions]]:
        """Runs of rows with one label, as (label, rows, θ[rows])."""
        n_rows = len(self.labels)
        step = max(_BLOCK_SIZE * n_rows // max(self.theta.size, 1), 1)
        class_bounds = np.searchsorted(self.labels, np.arange(self.n_classes + 1))
        bounds = np.union1d(class_bounds, np.arange(0, n_rows, step))
        return [
            (self.labels[start], slice(start, stop), self.theta[start:stop])
            for start, stop in pairwise(bounds)
        ]

    @cached_property
    def _by_column(self) -> Sparse:
        return self.theta.tocsc()


def gather_evidence(rows: Evidence, feedback: Sparse, *, feedback_only: bool) -> Evidence:
    """Drop the empty rows, and replace a row with feedback by the topics named for it.

    Each named topic counts as one document made of that topic alone, so that no method
    needs to know about feedback. With `feedback_only`, the other rows are dropped too.
    """
    named_rows, named_topics = feedback.nonzero()
    keep = (rows.theta @ np.ones(rows.n_topics) > 0) & (not feedback_only)
    keep[named_rows] = False
    rest = rows if keep.all() else rows.take(np.flatnonzero(keep))
    if not len(named_rows):
        return rest

    pinned = sp.coo_array(
        (rows.weights[named_rows], (rows.labels[named_rows], named_topics)),
        shape=(rows.n_classes, rows.n_topics),
    )
    pinned.sum_duplicates()
    pure = sp.eye_array(rows.n_topics, format="csr")[pinned.col]
    if sp.issparse(rest.theta):
        theta = sp.vstack([rest.theta, pure], format="csr")
    else:
        theta = np.vstack([rest.theta, pure.toarray()])
    labels, weights = np.r_[rest.labels, pinned.row], np.r_[rest.weights, pinned.data]
    order = np.argsort(labels, kind="stable")
    return Evidence(theta[order], labels[order], weights[order], rows.n_classes)


def best_class(scores: Floats) -> Ints:
    """Take each column's argmax. A tie goes to the first class, whatever rounding did to it."""
    slack = 1e-10 * np.abs(scores).max(axis=0)
    return np.asarray((scores >= scores.max(axis=0) - slack).argmax(axis=0))


def indicator(topic_map: Ints, n_classes: int) -> Floats:
    """Write a map as the 0/1 matrix L."""
    return np.equal.outer(np.arange(n_classes), topic_map).astype(np.float64)


def check_guarantee(margin: float, delta: float) -> None:
    """Require a λ and a δ for which the threshold rule's guarantee means something."""
    check_real("margin", margin, 0, 0.5, closed="right")
    check_real("delta", delta, 0, 1, closed="neither")


def required_count(n_classes: int, n_topics: int, margin: float, delta: float) -> float:
    """Return n0, the labels that a topic needs; `n_classes` does not count `?`."""
    return 6 / margin * math.log((n_classes + 1) * n_topics / delta)


def threshold_map(counts: Floats, n0: float, margin: float) -> Ints:
    """Label the topics seen n0 times whose commonest label has a share of at least `margin`."""
    # The total includes the count of `?`. Without it, noise alone would label a `?` topic.
    totals = counts.sum(axis=0)
    is_decided = (totals >= n0) & (counts.max(axis=0) >= margin * totals)
    return np.where(is_decided, best_class(counts), UNDECIDED)


def moments_map(evidence: Evidence) -> Ints:
    """Round L = H Θ⁺, computed as (H Θᵀ)(Θ Θᵀ)⁺, where the equations determine it."""
    topic_map = np.full(evidence.n_topics, UNDECIDED)
    seen = np.flatnonzero(evidence.counts.any(axis=0))
    if not len(seen):
        return topic_map
    if len(seen) > MAX_MOMENT_TOPICS:
        raise ValueError(
            f"method='moments' handles up to {MAX_MOMENT_TOPICS} topics, but the labeled rows "
            f"use {len(seen)}. Pass method='mle', or fit a topic model with fewer topics."
        )
    theta = evidence.theta if len(seen) == evidence.n_topics else evidence.theta[:, seen]
    weighted = sp.diags_array(np.sqrt(evidence.weights)) @ theta
    eigenvalues, eigenvectors = np.linalg.eigh(as_dense(weighted.T @ weighted))
    in_range = eigenvalues > 1e-12 * eigenvalues[-1]
    basis = eigenvectors[:, in_range]
    label_matrix = (evidence.counts[:, seen] @ basis / eigenvalues[in_range]) @ basis.T

    # All solutions agree on a topic exactly when its axis lies in the span of the rows.
    is_determined = (basis**2).sum(axis=1) > 1 - 1e-6
    topic_map[seen[is_determined]] = best_class(label_matrix)[is_determined]
    return topic_map


def required_samples(
    X: MatrixLike, n_classes: int, *, margin: float = 0.5, delta: float = 0.05
) -> tuple[float, Floats]:
    """Estimate how many documents must be labeled for ``method="threshold"`` to decide.

    The other methods of :class:`TopicLabelEstimator` give no guarantee, and are useful with
    far fewer labels.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_topics)
        Topic proportions of documents like those to be labeled. Rows are scaled to sum 1.
    n_classes : int
        The number of labels, not counting the null label.
    margin : float, default=0.5
        As in :class:`TopicLabelEstimator`.
    delta : float, default=0.05
        As in :class:`TopicLabelEstimator`.

    Returns
    -------
    n0 : float
        The number of labels that a topic must cause before the rule decides it:
        ``6 / margin * log((n_classes + 1) * n_topics / delta)``.
    n_documents : ndarray of shape (n_topics,)
        How many randomly drawn documents bring each topic to `n0` on average. It is infinite
        for a topic that never occurs.

    Examples
    --------
    >>> from sklearn_hmom import required_samples
    >>> n0, n_documents = required_samples([[0.9, 0.1], [0.7, 0.3]], n_classes=2)
    >>> round(n0), n_documents.round().tolist()
    (57, [72.0, 287.0])
    """
    check_integer("n_classes", n_classes, 1)
    check_guarantee(margin, delta)
    theta = check_proportions(X)
    n_rows, n_topics = theta.shape
    n0 = required_count(int(n_classes), n_topics, margin, delta)
    with np.errstate(divide="ignore", over="ignore"):
        return n0, n0 * n_rows / theta.sum(axis=0)


def guess_from_ranks(evidence: Evidence, class_prior: Floats) -> Floats:
    """Share each topic among the classes by its mean reciprocal rank in their documents.

    A topic that no labeled document belongs to is often the runner-up of some, and these tend to
    be of its class. Ranks are used because topic models differ widely in how sharp θ is. A topic
    that every document ranks last gets the class prior.
    """
    sample = _spread_sample(evidence)
    votes = _reciprocal_ranks(sp.csr_array(sample.theta))
    class_weights = np.bincount(sample.labels, sample.weights)
    shares = sample.weights / class_weights[sample.labels]
    mean_votes = Evidence(votes, sample.labels, shares, sample.n_classes).counts
    mean_votes[:, ~mean_votes.any(axis=0)] = class_prior[:, None]
    return np.asarray(mean_votes / mean_votes.sum(axis=0))


def _spread_sample(evidence: Evidence) -> Evidence:
    """Thin each large class to rows at even steps of weight, in an order set by their content."""
    sizes = np.bincount(evidence.labels, minlength=1)
    if sizes.max() <= _MAX_ROWS_PER_CLASS:
        return evidence
    theta, weights = evidence.theta, evidence.weights.copy()
    # Rows are ordered by how concentrated they are; a faint projection parts the ties.
    purity = (theta**2).sum(axis=1) if sp.issparse(theta) else np.einsum("ij,ij->i", theta, theta)
    keys = purity + 1e-9 * (theta @ np.sin(np.arange(evidence.n_topics)))
    for rows in np.split(np.arange(len(keys)), np.cumsum(sizes)[:-1]):
        if len(rows) > _MAX_ROWS_PER_CLASS:
            rows = rows[np.argsort(keys[rows])]
            reached = np.cumsum(weights[rows])
            steps = np.round(_MAX_ROWS_PER_CLASS * reached / reached[-1])
            weights[rows] = np.diff(steps, prepend=0)
    kept = np.flatnonzero(weights)
    return Evidence(theta[kept], evidence.labels[kept], weights[kept], evidence.n_classes)


def _reciprocal_ranks(theta: Sparse) -> Sparse:
    """Replace each entry by 1/rank - 1/T, where tied entries take the worst of their ranks.

    Last place then scores 0, be it an exact zero or a floor shared by the unused topics.
    """
    rows = np.repeat(np.arange(theta.shape[0]), np.diff(theta.indptr))
    # Complex numbers sort by real part, then imaginary: by row, then by falling share.
    keys = rows - 1j * theta.data
    ranks = np.searchsorted(np.sort(keys), keys, side="right") - theta.indptr[rows]
    return sp.csr_array((1 / ranks - 1 / theta.shape[1], theta.indices, theta.indptr), theta.shape)


def relaxed_label_matrix(evidence: Evidence, guess: Floats) -> Floats:
    """Maximize Σ_i w_i log (L θ_i)[y_i] + Σ_yt a_yt log L_yt over column-stochastic L.

    Here a is the `guess`. It weighs as much as one label per topic, so it fills gaps and breaks
    ties but never outvotes a majority. The objective is concave. Plain EM crawls when documents
    mix many topics, so each round takes two steps and extrapolates along them (SQUAREM).
    """

    def em_step(label_matrix: Floats) -> tuple[Floats, float]:
        """Return the next matrix, and the objective at this one."""
        log_likelihood, gradient = evidence.log_likelihood(label_matrix)
        objective = log_likelihood + float(np.vdot(guess, np.log(label_matrix)))
        return _as_distributions(label_matrix * gradient + guess), objective

    current = _as_distributions(evidence.counts + guess)
    first, objective = em_step(current)
    for _ in range(_MAX_ROUNDS):
        second, plain_objective = em_step(first)
        current = _extrapolate(current, first, second)
        first, reached = em_step(current)
        if reached < plain_objective:
            current = second
            first, reached = em_step(current)
        if reached - objective <= _TOLERANCE * evidence.weights.sum():
            break
        objective = reached
    return first


def _extrapolate(start: Floats, first: Floats, second: Floats) -> Floats:
    """Follow the parabola through three iterates to about where they are heading."""
    step, bend = first - start, second - 2 * first + start
    if np.linalg.norm(bend) < _FLOOR:
        return second
    reach = max(float(np.linalg.norm(step) / np.linalg.norm(bend)), 1.0)
    ahead = start + 2 * reach * step + reach**2 * bend
    # An entry that is heading for zero shrinks tenfold at most, so that it can still turn back.
    return _as_distributions(np.maximum(ahead, second / 10))


def _as_distributions(table: Floats) -> Floats:
    return np.asarray(np.maximum(table / table.sum(axis=0), _FLOOR))


def improve_map(evidence: Evidence, start: Ints) -> Ints:
    """Climb until no single move raises Σ_i w_i log((1 - ε) Σ_{t: l(t)=y_i} θ_it + ε/k).

    The share ε of labels given at random is fitted before each sweep. A fixed ε that is too low
    would hand spare topics to the small classes, to explain their wrong labels.
    """
    topic_map = start.copy()
    while _sweep(evidence, topic_map):
        pass
    return topic_map


def _sweep(evidence: Evidence, topic_map: Ints) -> bool:
    """Move each topic, in place, to its best label, and tell whether any moved."""
    min_gain = _MIN_GAIN * max(evidence.weights.sum(), 1)
    label_matrix = indicator(topic_map, evidence.n_classes)
    support = evidence.support(label_matrix)
    noise = _fit_noise(evidence, support)
    # Up to a factor that all maps share, a row's likelihood is its support plus a constant.
    floor = noise / (1 - noise) / evidence.n_classes
    likelihoods = support + floor
    _, slopes = evidence.log_likelihood(label_matrix + floor)
    bounds = _bound_gains(evidence, topic_map, slopes)
    promises = bounds.max(axis=0)
    # Rounded, so that the order of equal promises does not depend on how θ is stored.
    most_promising = np.argsort(-(promises / min_gain).round(), kind="stable")

    moved = False
    for topic in most_promising[: np.count_nonzero(promises > min_gain)]:
        is_rival = (bounds[:, topic] > min_gain) | (label_matrix[:, topic] == 1)
        rows, shares = evidence.column(topic, is_rival)
        labels, old = evidence.labels[rows], topic_map[topic]
        without = likelihoods[rows] - shares * (labels == old)
        terms = evidence.weights[rows] * np.log1p(shares / without)
        worth = np.bincount(labels, terms, evidence.n_classes).astype(np.float64)
        new = best_class(worth)
        if worth[new] > worth[old] + min_gain:
            likelihoods[rows] = without + shares * (labels == new)
            topic_map[topic], moved = new, True
    return moved


def _fit_noise(evidence: Evidence, support: Floats) -> float:
    """Return the likeliest ε for rows with this much of θ on topics of their own label."""
    towards_chance = 1 / evidence.n_classes - support

    def slope(noise: float) -> float:
        from_rows = evidence.weights @ (towards_chance / (support + noise * towards_chance))
        return float(from_rows - _CLEAN_LABELS / (1 - noise))

    low, high = _MIN_NOISE, 1 - _MIN_NOISE
    if slope(low) <= 0:
        return low
    return high if slope(high) >= 0 else float(brentq(slope, low, high))


def _bound_gains(evidence: Evidence, topic_map: Ints, slopes: Floats) -> Floats:
    """Bound what moving each topic to each class could gain, so that few need an exact look.

    With x_i = θ_it / likelihood_i, a class's slope is Σ w x. The new class gains
    Σ w log(1 + x) <= Σ w x. The old one loses -Σ w log(1 - x) >= Σ w x + Σ w x² / 2,
    and Σ w x² >= (Σ w x)² / Σ w.
    """
    own = slopes[topic_map, np.arange(evidence.n_topics)]
    class_weights = np.bincount(evidence.labels, evidence.weights, evidence.n_classes)[topic_map]
    mean_own = np.divide(own, class_weights, out=np.zeros_like(own), where=class_weights > 0)
    return np.asarray(slopes - own * (1 + mean_own / 2))
