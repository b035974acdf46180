"""How little of a document is typical of any cluster. See docs/method-updates.md."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._data.block import Block
from .._data.vocabulary import Vocabulary
from .._numeric.sparse import divide, per_entry, row_sums, with_values
from .._numeric.word_table import WordTable
from .._utils.typing import Floats, Ints, Sparse
from .statistics import Statistics

MIN_LIFT = 2.0  # a word is typical of a cluster beyond this many times its rate in the others
FAMILIARITY = 1e-3  # what its other uses count; they decide where clusters hardly differ
PLAIN_USE = 0.05  # the same in `of_usage`: the themes of a dominant subject have few typical words
UNKNOWN = 2.0  # the word weight of an unknown word: that of the most telling ones
PRIOR_WORDS = 10  # added to each document, so that one lucky word cannot make a short one fit
N_FOLDS, ENOUGH_HELD_OUT = 5, 1000


class OutlierScorer:
    """Averages over a document's words how typical each is of a cluster."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        statistics: Statistics,
        usage: Statistics,
        word_weights: Floats | None,
        *,
        n_prior: float = PRIOR_WORDS,
        small: float | None = None,
        familiarity: float = FAMILIARITY,
    ) -> None:
        """A cluster of `small` documents counts for a third; by default, one of the mean size."""
        self.vocabulary = replace(vocabulary, has_counts=True)
        one_document = usage.one_document
        n_documents, n_users = usage.sizes.sum(), usage.counts.sum(axis=0)
        self.unknown_weight = UNKNOWN * np.log1p(n_documents / one_document)
        shared = np.log1p(divide(n_documents, n_users))
        shared *= 1 if word_weights is None else word_weights
        # A word of one document is as good as unknown, so that fitted and new rows score alike.
        self.weights = np.where(n_users < 2 * one_document, self.unknown_weight, shared)
        self.prior = n_prior * (self.weights @ n_users) / n_users.sum()

        profiles = _profiles(statistics.counts, usage, small or usage.sizes.mean(), familiarity)
        self.profiles = WordTable(profiles)
        own = profiles.multiply(usage.counts) @ self.weights
        self.usual_fit = own.sum() / (self.weights @ n_users + self.prior * n_documents)

    @classmethod
    def of_usage(
        cls, usage: Statistics, word_weights: Floats | None, **options: float
    ) -> "OutlierScorer":
        """Return the scorer of documents' uses alone, for blocks with the columns of `usage`."""
        n_words = usage.counts.shape[1]
        every_column = Vocabulary(np.arange(n_words), n_words, True)
        return cls(every_column, usage, usage, word_weights, familiarity=PLAIN_USE, **options)

    def scores(self, block: Block) -> Floats:
        """Score documents that still have all their columns: unknown words count against them."""
        return 1 / (1 + self.fits(self.evidence(block), 0))

    def fits(self, evidence: Floats, n_unknown: Floats | float) -> Floats:
        """Return 1 for the usual fit. `n_unknown` counts further words, which have no column."""
        return divide(
            evidence[:, 0], (evidence[:, 1] + self.unknown_weight * n_unknown) * self.usual_fit
        )

    def evidence(self, block: Block) -> Floats:
        """Return for each document the typicality of its words, and their total weight."""
        X = block.counts
        # Relative to the row's mean, so that counts and tf-idf of any scale read alike.
        roots = np.sqrt(X.data * per_entry(X, divide(np.diff(X.indptr), block.lengths)))
        known = self.vocabulary.encode(block.with_counts(with_values(X, roots)))
        values = known.counts.data * self.weights.take(known.counts.indices)
        unknown = np.maximum(row_sums(X, roots) - known.lengths, 0)
        total = row_sums(known.counts, values) + self.unknown_weight * unknown + self.prior
        # The norm over clusters credits a document that lies between two.
        fits = np.linalg.norm(self.profiles.product(with_values(known.counts, values)), axis=1)
        return np.column_stack([fits, total])


def held_out_folds(n_rows: int, share: float) -> Iterator[Ints]:
    """Yield the rows to hold out in turn, to find the fit that this share of new ones fall below.

    There are none if the rows are too few for that share to hold one.
    """
    step, n_held = max(N_FOLDS, n_rows // (2 * ENOUGH_HELD_OUT)), 0
    for fold in range(N_FOLDS if n_rows >= 1 / share else 0):
        if n_held < ENOUGH_HELD_OUT:
            yield (rows := np.arange(fold, n_rows, step))
            n_held += len(rows)


def _profiles(counts: Sparse, usage: Statistics, small: float, familiarity: float) -> Sparse:
    """Return how typical each word is of each cluster."""
    users, sizes = usage.counts, usage.sizes
    # Documents are counted, except where nearly all use a word and only its repeats tell.
    saturation = with_values(users, divide(users.data, per_entry(users, sizes)) ** 4)
    uses = users + (counts - users).multiply(saturation)
    masses, elsewhere = uses.sum(axis=1), uses.sum(axis=0).take(uses.indices) - uses.data
    expected = elsewhere * per_entry(uses, divide(masses, masses.sum() - masses))
    # One document is left out, or a stray would find its own words in its cluster.
    others = np.maximum(uses.data - usage.one_document, 0)
    typical = np.maximum(others - MIN_LIFT * expected, 0) + familiarity * others
    values = np.sqrt(divide(typical, per_entry(uses, sizes)))
    # Strays of a kind may have gathered in a small cluster, so those count for less.
    support = (sizes / (sizes + small)) ** 1.5
    # A cluster with many typical words is easier to fit, which this partly makes up for.
    scale = divide(support, row_sums(uses, values**2) ** 0.125)
    return with_values(uses, values * per_entry(uses, scale))
