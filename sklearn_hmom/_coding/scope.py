"""Tell the documents that a tree has nothing to go on for. See docs/method-updates.md.

The measure is that of the outlier scores. It rests on sums of its own, which no edit changes, so
that merging or splitting themes moves no document in or out of Other.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.block import Block
from .._data.corpus import answer_rows
from .._data.validation import read_rows
from .._model.centers import Emphasis
from .._model.outliers import OutlierScorer, held_out_folds
from .._model.statistics import Statistics, scaled_by_word
from .._model.taxonomy import Taxonomy
from .._numeric.sparse import divide, total_by_label
from .._refine.weights import usage_of
from .._utils.saving import require, stored
from .._utils.typing import Bools, Floats, Ints
from .reading import Reading

STRAY_SHARE = 0.025  # of ordinary new documents, that fit badly enough to go to Other
# Fitted vectors have drawn the landmarks toward them. This share of those matches STRAY_SHARE.
FITTED_STRAY_SHARE = 0.02
# A document whose words fit this well, against 1 for the usual one, is never a stranger. Where all
# documents fit, Other then stays empty. Against a far vector, its words must fit better.
GOOD_FIT, FIT_AGAINST_VECTOR = 0.5, 1.0
AGREED = 0.7  # nor is one whose words, though rare, have three or more users in one theme alone
SMALL_THEME = 3.0  # documents; the words of so few count for a third


@stored("Scope")
@dataclass(frozen=True, eq=False)
class Scope:
    """The words that the documents of each theme have used, and how well a document must fit."""

    usage: Statistics  # by theme, and by column of the vectorizer
    ids: tuple[int, ...]  # of those themes, which may since have been merged or split
    word_weights: Floats
    least_fit: float = 0.0
    # With vectors: the farthest that one may lie from the landmarks, and which of those count.
    # One that an update has added counts only once it is the nearest to a theme's document.
    most_remoteness: float = 1.0
    is_familiar: Bools | None = None

    @classmethod
    def of(
        cls,
        sample: Reading,
        clusters: Ints,
        taxonomy: Taxonomy,
        word_weights: Floats,
        n_landmarks: int,
    ) -> "Scope":
        """Describe the themes by distinct rows, whose weights are their numbers of copies."""
        rows, clusters = sample.take(~sample.is_empty), clusters[~sample.is_empty]
        block = _counting_copies(rows, clusters)
        usage = usage_of(block, clusters, len(taxonomy.themes))
        scope = cls(usage, tuple(taxonomy.ids.tolist()), word_weights)
        if rows.remoteness is not None:
            farthest = np.quantile(rows.remoteness, 1 - FITTED_STRAY_SHARE, method="higher")
            return replace(
                scope, most_remoteness=float(farthest), is_familiar=np.ones(n_landmarks, bool)
            )
        fits = np.sort(scope._held_out_fits(rows, block, clusters))
        rank = int(STRAY_SHARE * (len(fits) + 1))
        least_fit = float(fits[rank - 1]) if rank else 0.0
        if least_fit > GOOD_FIT:  # the few that do not fit must not vouch for each other's words
            is_typical, least_fit = scope.fits(rows) >= GOOD_FIT, GOOD_FIT
            usage = usage_of(block.take(is_typical), clusters[is_typical], len(taxonomy.themes))
        return replace(scope, usage=usage, least_fit=least_fit)

    def _held_out_fits(self, rows: Reading, block: Block, clusters: Ints) -> Floats:
        """Return the fits of some rows, each as a new document: with a copy of it left out."""
        fits: list[Floats] = [np.zeros(0)]
        for held in held_out_folds(len(rows), STRAY_SHARE):
            one_each = replace(block.take(held), weights=np.ones(len(held)))
            usage = self.usage + usage_of(one_each, clusters[held], len(self.ids)) * -1
            fits.append(replace(self, usage=usage).fits(rows.take(held)))
        return np.concatenate(fits)

    def extended(
        self, rows: Reading, clusters: Ints, taxonomy: Taxonomy, word_weights: Floats
    ) -> "Scope":
        """Add distinct rows, with words that may be new, but for those whose cluster is Other."""
        rows, clusters = rows.take(clusters != taxonomy.other), clusters[clusters != taxonomy.other]
        ids = tuple(dict.fromkeys([*self.ids, *taxonomy.ids.tolist()]))
        themes = np.array(list(map(ids.index, taxonomy.ids.tolist())))[clusters]
        usage = self.usage.widened(np.arange(len(self.word_weights)), len(word_weights))
        usage = usage.padded(len(ids)) + usage_of(_counting_copies(rows, themes), themes, len(ids))
        is_familiar = self.is_familiar
        if is_familiar is not None and rows.nearest is not None:
            is_familiar = np.bincount(np.append(np.flatnonzero(is_familiar), rows.nearest)) > 0
        return replace(
            self, usage=usage, ids=ids, word_weights=word_weights, is_familiar=is_familiar
        )

    def fits(self, rows: Reading) -> Floats:
        """Return how typical each row's words are of a theme: 1 is usual, and 0 not at all."""
        words, n_words = rows.words, len(self.word_weights)
        known = words[:, :n_words] if words.shape[1] > n_words else words
        evidence = answer_rows(known, self._evidence, len(self.ids), (2,), float)
        # An unknown word counts alike whether or not it has a column.
        is_unknown = np.pad(self._n_users < 1, (0, words.shape[1] - n_words), constant_values=True)
        return self._scorer.fits(evidence, rows.n_unknown + words @ (1.0 * is_unknown))

    def nearness(self, rows: Reading) -> Floats:
        """Return how near each row comes to fitting a theme. Below 1, it is a stranger."""
        if (
            self.is_familiar is not None
            and rows.remoteness is not None
            and rows.nearest is not None
        ):
            nearness = (1 - rows.remoteness) / (1 - self.most_remoteness)
            nearness *= np.append(self.is_familiar, [False]).take(rows.nearest, mode="clip")
            if len(far := np.flatnonzero(nearness < 1)):
                nearness[far] = np.maximum(
                    nearness[far], self.fits(rows.take(far)) / FIT_AGAINST_VECTOR
                )
        else:
            nearness = self.fits(rows) / self.least_fit if self.least_fit else np.ones(len(rows))
            if len(far := np.flatnonzero(nearness < 1)):
                agreement = self._agreement(rows.take(far))
                nearness[far] = np.maximum(nearness[far], (agreement > AGREED) * 1.0)
            is_telling = (self._n_users >= 2) & (self.word_weights > 0)
            nearness *= (
                rows.words @ np.pad(1.0 * is_telling, (0, rows.words.shape[1] - len(is_telling)))
                > 0
            )
        return np.where(rows.is_empty, 0, nearness)

    def _agreement(self, rows: Reading) -> Floats:
        """Return the mean share, over a row's words, of their users that are in one theme."""
        n_words = len(self.word_weights)
        used = rows.words.sign().astype(float)
        weights = np.where(self._n_users < 2, self._scorer.unknown_weight, self.word_weights)
        shares = scaled_by_word(self.usage.counts, weights / (self._n_users + 1))
        votes = (used[:, :n_words] @ shares.T).max(axis=1).toarray().ravel()
        weights = np.pad(
            weights, (0, used.shape[1] - n_words), constant_values=self._scorer.unknown_weight
        )
        return divide(votes, used @ weights + self._scorer.unknown_weight * rows.n_unknown)

    def _evidence(self, block: Block) -> Floats:
        return self._scorer.evidence(self._without_unknown.apply(block))

    @cached_property
    def _without_unknown(self) -> Emphasis:
        return Emphasis(1.0 * (self._n_users >= 1))

    @cached_property
    def _n_users(self) -> Floats:
        return np.asarray(self.usage.counts.sum(axis=0))

    @cached_property
    def _scorer(self) -> OutlierScorer:
        return OutlierScorer.of_usage(self.usage, self.word_weights, n_prior=0, small=SMALL_THEME)

    def check(self) -> None:
        shape = len(self.ids), len(self.word_weights)
        require(self.usage.counts.shape == shape, "its known words and themes disagree")


def _counting_copies(rows: Reading, clusters: Ints) -> Block:
    """Count a text's copies only in a cluster that mostly consists of copies.

    Elsewhere a stock answer such as "n/a" would make its own words typical of a real theme.
    """
    is_stock = total_by_label(clusters, rows.weights) > 2 * np.bincount(clusters)
    weights = np.where(is_stock[clusters], rows.weights, 1.0)
    return Block(read_rows(rows.words, slice(0, len(rows))), weights)
