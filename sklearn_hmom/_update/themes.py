"""Find themes that recent documents have and earlier ones lack. See docs/method-updates.md.

Any corpus has more themes than clusters, so a center that is offered will always fill. The search
therefore offers many, as hidden candidates, and opens those that have become more common:

1. Each word that is surprisingly common in `Recent` and the batch seeds a candidate.
2. Candidates compete with the centers for the batch's documents, and similar ones are merged.
3. A candidate opens if its words have risen by more than chance allows.

All counts are of documents that use a word, in the unit of the batch's weights.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betainc

from .._data.block import Block, presence
from .._model.centers import Centers
from .._model.statistics import Recent, Statistics, scaled_by_word
from .._numeric.sparse import divide, per_entry, row_sums
from .._refine.reassign import reassign_batch
from .._refine.weights import usage_of
from .._utils.typing import Bools, Floats, Ints, Sparse

# The search:
N_ROUNDS, N_SEEDS = 3, 24  # a broad theme can take all of a round's seeds
N_PASSES = 4  # of reassignment, as in a fit
N_EM_STEPS = 8  # for the shares of the known clusters among the recent documents
DRIFT = 1.5  # a word may become this many times as common and surprise nobody
MIN_SURPRISE = float(np.log(20))  # nats; a seed needs a p-value of 0.05
SAME_THEME = 0.3  # the likeness from which two candidates are one
UNRELATED = 0.1  # below this likeness, two themes never share a cluster, however small
# The test:
MIN_TESTS = 1000  # so that a p-value of over 0.001 never opens a theme
MIN_RISE = 2.0  # a new theme is at least this many times as common as it was
# The memory:
MAX_RECENT = 0.5  # of all documents; the test has most power when both sides are equal


class Themes(NamedTuple):
    """The outcome of a search. Each theme gets a center, numbered after the present ones."""

    labels: Ints  # each document's center
    clusters: Ints  # each theme's cluster: a new one, or one that an earlier batch opened
    earlier: Statistics  # each theme's documents in earlier batches
    recent: Recent


class Baseline:
    """How many recent documents use each word, and how many the earlier ones would predict."""

    def __init__(self, earlier: Sparse, seen: Floats) -> None:
        # Known themes may grow and documents may lengthen, so EM fits each cluster's mass.
        masses = earlier.sum(axis=1)
        growth = np.ones(len(masses))
        for _ in range(N_EM_STEPS):
            growth *= divide(earlier @ divide(seen, growth @ earlier), masses)
        if not growth.any():  # no word is known
            growth += 1
        growth *= seen.sum() / (growth @ masses)
        self.seen: Floats = seen
        self.expected: Floats = growth @ earlier
        self.scale = float(np.average(growth, weights=growth * masses))  # recent uses per earlier

    def surprise(self, seen: Floats, expected: Floats, rise: float = 1.0) -> Floats:
        """Return -log p of a binomial test that a rate has risen by no more than `rise`."""
        odds = rise * self.scale
        tails = betainc(np.maximum(seen, 1e-9), expected / self.scale + 1, odds / (1 + odds))
        nats: Floats = -np.log(np.maximum(tails, np.finfo(float).tiny))
        return nats

    def have_risen(self, candidates: Statistics, word_weights: Floats) -> Bools:
        """Find the candidates whose words have become more common than chance allows."""
        counts, total = candidates.counts, self.seen.sum()
        seen, expected = self.seen.take(counts.indices), self.expected.take(counts.indices)
        # The uses that a candidate would have at the rate of the other recent documents. Earlier
        # ones stand in for those, at a tenth of its mass, where a batch holds little else.
        mass = per_entry(counts, candidates.masses)
        others = np.maximum(seen - counts.data, 0) + mass / 10 * expected / total
        usual = others * mass / (total - mass + mass / 10)
        # A word marks a candidate by the share of its uses that the candidate explains. One use is
        # left out on both sides, since it is what brought the word to notice.
        explained = np.maximum(counts.data - 1 - usual, 0)
        marks = divide(explained, seen) ** 2 * np.minimum(word_weights, 1).take(counts.indices)
        marks *= counts.data >= 2
        inside = row_sums(counts, marks * explained)
        former = np.maximum(1 - divide(row_sums(counts, marks * (seen - 1 - expected)), inside), 0)
        # The effective number of documents: its inverse adds the variances of documents and words.
        variance = divide(1.0, candidates.sizes)
        variance += divide(row_sums(counts, marks**2 * seen), inside**2)
        n_documents = divide(1.0, variance) * (inside > 0)
        evidence = self.surprise(n_documents, n_documents * former) * (inside > 0)
        # Bonferroni's bound, since any word that two documents use could have been the seed.
        needed = np.log(max(int(np.count_nonzero(self.seen >= 2)), MIN_TESTS))
        return np.asarray((evidence > needed) & (MIN_RISE * former < 1))


class Likeness:
    """Compares groups of documents by how their words differ from those of all documents.

    A group's profile is (its word shares - overall shares) * word weight / √(overall count + 1).
    The likeness of two is <smaller, larger> / <larger, larger>: 0 if they are unrelated, and 1 if
    the smaller is a part of the larger.
    """

    def __init__(self, groups: Statistics, totals: Floats, word_weights: Floats) -> None:
        counts, factors = groups.counts, word_weights / np.sqrt(totals + 1)
        scaled, overall = scaled_by_word(counts, factors), factors * totals / totals.sum()
        self.masses, self.sizes = groups.masses.copy(), groups.sizes.copy()
        cross = np.outer(self.masses, scaled @ overall - self.masses * (overall @ overall) / 2)
        self.products: Floats = (scaled @ scaled.T).toarray() - cross - cross.T
        # No document is compared with itself, or small groups would look unlike everything.
        own = scaled.data * np.minimum(counts.data, 1) * factors.take(counts.indices)
        self.products -= np.diag(row_sums(counts, own))

    def groups(self, full_size: float = 0.0, n_apart: int = 0) -> Ints:
        """Merge the most alike while they are one theme. Return each row's group, from 0.

        A group below `full_size` needs less likeness, in proportion. The first `n_apart` rows are
        never merged with each other, and keep their numbers.
        """
        products, masses, sizes = self.products.copy(), self.masses.copy(), self.sizes.copy()
        groups = np.arange(len(masses))
        while len(groups):
            means = divide(products, np.outer(masses, masses))
            norms = np.where(masses[:, None] > masses, means.diagonal()[:, None], means.diagonal())
            likeness = np.triu(divide(means, np.maximum(norms, 0)), 1)
            likeness[:, :n_apart] = 0
            if full_size:
                likeness /= np.clip(
                    np.minimum.outer(sizes, sizes) / full_size, UNRELATED / SAME_THEME, 1
                )
            a, b = divmod(int(likeness.argmax()), len(groups))
            if likeness[a, b] <= SAME_THEME:
                break
            for values in (products, products.T, masses, sizes):
                values[a] += values[b]
            masses[b], groups[groups == b] = 0, a
        return np.unique(groups, return_inverse=True)[1]


class ThemeSearch:
    """One batch's search. Candidate j is center k + j, where k is the number of real centers."""

    def __init__(
        self, block: Block, is_free: Bools, centers: Centers, usage: Statistics, recent: Recent
    ) -> None:
        """`usage` counts all documents before the batch. Only free rows move, or are evidence."""
        self.block, self.is_free, self.centers, self.usage = block, is_free, centers, usage
        self.recent, self.n_centers = recent, centers.shape[0]
        self.evidence = replace(block, weights=np.minimum(block.weights, 1) * is_free)
        self.totals: Floats = usage.counts.sum(axis=0)
        self.before: Floats = recent.usage.counts.sum(axis=0)
        self.now: Floats = self.evidence.weights @ presence(block.counts)
        earlier = scaled_by_word(
            usage.counts, np.maximum(1 - divide(self.before, self.totals), 1e-9)
        )
        self.baseline = Baseline(earlier, self.before + self.now)
        weights = centers.word_weights
        self.word_weights = np.ones(centers.shape[1]) if weights is None else weights

    def run(self, answers: Ints, targets: Ints, min_size: float) -> Themes:
        """Search from each document's present center. `targets` has each center's cluster."""
        earlier = Statistics.empty(0, len(self.now))  # each candidate's uses in earlier batches
        labels, is_tried = answers, np.zeros(len(self.now), dtype=bool)
        for _ in range(N_ROUNDS):
            seeds = self._seeds(labels, earlier, is_tried)
            if not len(seeds):
                break
            is_tried[seeds] = True
            labels, earlier = self._seeded(labels, earlier, seeds)
            labels, earlier = self._merged(self._reassigned(labels, earlier), earlier)
            labels = self._reassigned(labels, earlier)
            if not self.baseline.have_risen(
                self._with_batch(labels, earlier), self.word_weights
            ).any():
                break  # no theme has crowded out the seeds of another

        candidates = self._with_batch(labels, earlier)
        is_new = self.baseline.have_risen(candidates, self.word_weights)
        is_new &= (candidates.sizes >= min_size) & (candidates.sizes > earlier.sizes)
        opened = np.flatnonzero(is_new)
        numbers = np.append(np.arange(self.n_centers), np.where(is_new, 0, -1))
        numbers[self.n_centers + opened] = self.n_centers + np.arange(len(opened))
        themes, seeds = candidates.take(opened), earlier.counts[opened]
        # A document that uses several seeds has been counted under each, so take the commonest.
        n_earlier = seeds.max(axis=1).toarray().ravel() if len(opened) else np.zeros(0)
        return Themes(
            np.where(numbers[labels] < 0, answers, numbers[labels]),
            self._clusters(themes, targets),
            Statistics(seeds, n_earlier),
            self._remembered(themes),
        )

    def _with_batch(self, labels: Ints, earlier: Statistics) -> Statistics:
        """Return the candidates with their documents of this batch."""
        usage = usage_of(self.evidence, labels, self.n_centers + len(earlier.sizes))
        return earlier + usage.take(np.arange(self.n_centers, len(usage.sizes)))

    def _reassigned(self, labels: Ints, earlier: Statistics) -> Ints:
        statistics = carved(self.centers.statistics, earlier, self.usage)
        centers = replace(self.centers, statistics=statistics)
        return reassign_batch(self.block, labels, centers, 1, self.is_free, N_PASSES)

    def _seeds(self, labels: Ints, earlier: Statistics, is_tried: Bools) -> Ints:
        """Return the words whose uses outside all candidates are most surprising."""
        baseline, is_outside = self.baseline, self.is_free & (labels < self.n_centers)
        outside = baseline.seen - self._with_batch(labels, earlier).counts.sum(axis=0)
        words = np.flatnonzero(np.bincount(self.block.counts[is_outside].indices))
        words = words[~is_tried[words] & (outside[words] > np.maximum(baseline.expected[words], 1))]
        surprise = baseline.surprise(outside[words], baseline.expected[words], DRIFT)
        best = np.argsort(-surprise, kind="stable")[:N_SEEDS]
        return np.asarray(words[best[surprise[best] > MIN_SURPRISE]])

    def _seeded(self, labels: Ints, earlier: Statistics, seeds: Ints) -> tuple[Ints, Statistics]:
        """Start a candidate from the documents that use each seed."""
        has_seed = self.block.counts[:, seeds].toarray() > 0
        joins = self.is_free & (labels < self.n_centers) & has_seed.any(axis=1)
        first = self.n_centers + len(earlier.sizes)
        # Of its users in earlier batches, only the seed itself is known.
        users = np.maximum(self.before - earlier.counts.sum(axis=0), 0)[seeds]
        counts = sparse.csr_array(
            (users, (np.arange(len(seeds)), seeds)), (len(seeds), len(self.now))
        )
        labels = np.where(joins, first + has_seed.argmax(axis=1), labels)
        return labels, earlier.stacked(Statistics(counts, users))

    def _merged(self, labels: Ints, earlier: Statistics) -> tuple[Ints, Statistics]:
        groups = self._likeness(self._with_batch(labels, earlier)).groups()
        numbers = np.append(np.arange(self.n_centers), self.n_centers + groups)
        return numbers[labels], earlier.grouped(groups)

    def _likeness(self, groups: Statistics) -> Likeness:
        return Likeness(groups, self.totals + self.now, self.word_weights)

    def _clusters(self, themes: Statistics, targets: Ints) -> Ints:
        """Return a cluster for each theme. A broad one shows in pieces, which then share one.

        A piece may also join a young cluster: one opened since the fit, and still below the mean.
        """
        sizes = self.usage.sizes
        if not len(themes.sizes):
            return np.arange(0)
        typical = sizes.sum() / self.recent.n_centers
        young = np.intersect1d(targets[self.recent.n_centers :], np.flatnonzero(sizes < typical))
        likeness = self._likeness(self.usage.take(young).stacked(themes))
        groups = likeness.groups(typical, len(young))[len(young) :]
        return np.append(young, len(sizes) + np.arange(len(themes.sizes)))[groups]

    def _remembered(self, opened: Statistics) -> Recent:
        """Return the recent documents with the batch. Those of the opened themes are now known."""
        counts = np.maximum(self.baseline.seen - opened.counts.sum(axis=0), 0)
        n_added = self.evidence.weights.sum()
        size = np.maximum(self.recent.usage.sizes + n_added - opened.sizes.sum(), 0)
        most = MAX_RECENT * (self.usage.sizes.sum() + n_added)
        usage = Statistics(sparse.csr_array(counts[None]), size)
        return Recent(usage, self.recent.n_centers) * float(most / max(size[0], most))


def carved(statistics: Statistics, parts: Statistics, usage: Statistics) -> Statistics:
    """Append a row for each part of the documents, and take its counts out of the other rows.

    `parts` and `usage` count documents. A part gets the share of each word's count that it has of
    the word's documents.
    """
    if not parts.counts.nnz:
        return statistics.padded(len(statistics.sizes) + len(parts.sizes))
    totals = np.maximum(usage.counts.sum(axis=0), parts.counts.sum(axis=0))
    shares = scaled_by_word(parts.counts, divide(1.0, totals))
    left = scaled_by_word(statistics.counts, np.maximum(1 - shares.sum(axis=0), 0))
    taken = scaled_by_word(shares, statistics.counts.sum(axis=0))
    # Rows lose documents in proportion to the counts that they lose, but never most of them.
    lost = np.maximum(statistics.masses - left.sum(axis=1), 0)
    lost = np.minimum(divide(lost, lost.sum()) * parts.sizes.sum(), statistics.sizes / 2)
    sizes = parts.sizes * lost.sum() / parts.sizes.sum()
    return Statistics(left, statistics.sizes - lost).stacked(Statistics(taken, sizes))
