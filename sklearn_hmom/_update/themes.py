"""Find the themes of a batch that earlier documents lack. See docs/method-updates.md.

Any corpus has more themes than clusters, so a cluster that is offered will always fill. It is
kept only if the words that mark it were missing before.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import betainc

from .._data.block import Block, presence
from .._data.sample import NO_THEME, Sample
from .._fit.options import FitOptions
from .._fit.tree import find_leaves
from .._model.centers import Centers
from .._model.statistics import Statistics
from .._model.tree import Draft, Tree, leaf_paths
from .._moments.grow import Limits
from .._numeric.sparse import divide, per_entry, row_sums, sum_by_label, total_by_label, with_values
from .._utils.typing import Bools, Floats, Ints, Sparse

MAX_FAILURES = 5  # seeds are tried from the most surprising down, so later ones are chance
N_PASSES = 6  # enough to get from one word to a broad theme
DRIFT = 1.5  # a word may become this many times as common and surprise nobody
# A word marks a theme if 3 members use it, 4 times as often as others do, for most of its uses.
MARK_USES, MARK_LIFT, MARK_SHARE = 3, 4.0, 0.5
MIN_NOVELTY = 2 / 3  # a new theme is at least three times as common as it was
MIN_DEVIATIONS = 3.0  # of its marks from their expected uses; this takes ten documents or more
MIN_EVIDENCE = float(np.log(1e5))  # nats, from the marks and the seed together
MIN_COHESION = 1 / 3  # the share of its documents that stay together without its new words
MIN_PART = 20  # documents; fewer can be divided by chance words
UNRELATED = 0.1  # a cosine that the halves of one theme seldom fall below
# The halves of one theme are mostly over this many times as alike as neighboring clusters.
LENIENCY = 1.4


def find_themes(
    block: Block, clusters: Ints, centers: Centers, usage: Statistics, min_size: float
) -> Ints:
    """Return each document's new theme, from 0, or NO_THEME.

    `clusters` are the documents' clusters so far. `centers` and `usage` describe the earlier
    documents, in the unit of the block's weights.
    """
    themes, read = np.full(len(clusters), NO_THEME), centers.read(block)
    damped = read.counts.data * per_entry(read.counts, read.damping)
    candidate = CandidateCenter(read.with_counts(with_values(read.counts, damped)), centers)
    surplus, n_failures = WordSurplus(block, clusters, usage), 0
    is_tried = np.bincount(read.counts.indices, minlength=centers.shape[1]) == 0
    while n_failures < MAX_FAILURES and not is_tried.all():
        seed = int(np.where(is_tried, -np.inf, surplus.surprise).argmax())
        is_tried[seed], is_free = True, themes == NO_THEME
        members = is_free & (block.counts[:, [seed]].toarray()[:, 0] > 0)
        for _ in range(N_PASSES):
            members = is_free & candidate.won_by(members)
        marks, is_new = surplus.examine(members, seed)
        if not is_new or block.weights @ members < min_size:
            is_tried |= marks
            n_failures += 1
            continue

        new_words = marks & surplus.is_new
        stripped = candidate.without(new_words)
        if stripped.won_by(members)[members].mean() > MIN_COHESION:
            themes[members] = themes.max() + 1
            block = replace(block, weights=block.weights * ~members)
        else:  # a footer or a tag: new, but all that its documents have in common
            candidate, block = stripped, _without(block, new_words)
            is_tried |= new_words
        if not block.weights @ block.lengths:
            break
        surplus = WordSurplus(block, clusters, usage)
    return themes


def _without(block: Block, words: Bools) -> Block:
    counts = block.counts.copy()
    counts.data[words.take(counts.indices)] = 0
    counts.eliminate_zeros()
    return block.with_counts(counts)


class WordSurplus:
    """How many documents of a batch use each word, and how many the earlier ones would predict."""

    def __init__(self, block: Block, clusters: Ints, usage: Statistics) -> None:
        self.uses: Sparse = presence(block.counts)
        self.weights, self.lengths = np.minimum(block.weights, 1), np.diff(block.counts.indptr)
        # By cluster, so that a known theme may grow, and by length, so that documents may.
        masses = total_by_label(clusters, self.weights * self.lengths, len(usage.sizes))
        self.expected: Floats = divide(masses, usage.masses) @ usage.counts
        self.seen: Floats = self.weights @ self.uses
        self.scale = masses.sum() / usage.masses.sum()
        self.rates = usage.counts.sum(axis=0) / usage.masses.sum()
        self.is_new = self.seen - self.expected > MIN_NOVELTY * self.seen

        # Were a word no commoner than DRIFT allows, each use would be the batch's with this chance.
        chance = DRIFT * self.scale / (1 + DRIFT * self.scale)
        rising = np.flatnonzero(self.seen > self.expected)
        tails = betainc(self.seen[rising], self.expected[rising] / self.scale + 1, chance)
        self.surprise = np.zeros(len(self.seen))
        self.surprise[rising] = -np.log(np.maximum(tails, np.finfo(float).tiny))

    def examine(self, members: Bools, seed: int) -> tuple[Bools, bool]:
        """Return the words that mark these documents, and whether the earlier ones lack them."""
        inside = (self.weights * members) @ self.uses
        others, mass = (total_by_label(1 * members, self.weights * self.lengths, 2)).tolist()
        # Earlier documents stand in for the others where a batch holds little else.
        stand_in = max(mass / 10, 1)
        usual = (self.seen - inside + stand_in * self.rates) * mass / (others + stand_in)
        marks = (inside >= MARK_USES) & (inside > MARK_LIFT * usual + 1)
        marks &= inside > MARK_SHARE * self.seen
        excess = (self.seen - self.expected)[marks].sum()
        # Words come in documents, so the variance sums over these; the earlier ones add theirs.
        variance = self.weights @ (self.uses @ (1.0 * marks)) ** 2 * (1 + self.scale)
        deviations = excess / np.sqrt(variance + 1)
        return marks, bool(
            excess > MIN_NOVELTY * (inside - usual)[marks].sum()
            and deviations > MIN_DEVIATIONS
            and deviations**2 / 2 + self.surprise[seed] > MIN_EVIDENCE
        )


@dataclass(frozen=True)
class CandidateCenter:
    """One cluster of the batch against the earlier centers, which the batch does not support."""

    values: Block
    centers: Centers

    @cached_property
    def _rivals(self) -> Floats:
        best: Floats = self.centers.mixture.log_ratios(self.values).max(axis=1)
        return best

    def without(self, words: Bools) -> "CandidateCenter":
        return CandidateCenter(_without(self.values, words), self.centers)

    def won_by(self, members: Bools) -> Bools:
        """Find the documents that the other members' center suits better than any earlier one."""
        X, lengths, mixture = self.values.counts, self.values.lengths, self.centers.mixture
        weights = self.values.weights * members
        counts, own = weights @ X, np.minimum(weights, 1)
        if not counts.any():
            return members
        smoothing = self.centers.odds * np.sqrt(counts.sum() * mixture.masses.mean())
        others = np.maximum(counts.take(X.indices) - X.data * per_entry(X, own), 0)
        others /= smoothing * mixture.background.take(X.indices)
        scores = row_sums(X, X.data * np.log1p(others))
        scores -= lengths * np.log1p(np.maximum(counts.sum() - own * lengths, 0) / smoothing)
        return np.where(lengths > 0, scores > self._rivals, members)


@dataclass(frozen=True)
class ThemeSplitter:
    """Halves themes whose halves are about as unlike as neighboring clusters.

    A half is halved again only if its parts are less alike than any two clusters typically are.
    Under the first rule, a broad theme would crumble into clusters far finer than the others.
    """

    usage: Statistics  # of the earlier documents, in the unit of the sample's weights
    word_weights: Floats | None
    options: FitOptions
    min_size: float

    def split(self, themes: Ints, sample: Sample) -> Ints:
        """Return the documents' themes, with further numbers for the halves."""
        themes, theme, halved = themes.copy(), 0, set[int]()
        while theme <= themes.max():
            rows = np.flatnonzero(themes == theme)
            halves = None
            if len(rows) >= 2 * MIN_PART:
                halves = self._halves(sample.subset(rows), is_half=theme in halved)
            if halves is None:
                theme += 1
            else:
                themes[rows[halves == 1]] = themes.max() + 1
                halved |= {theme, int(themes.max())}
        return themes

    def _halves(self, members: Sample, is_half: bool) -> Ints | None:
        block = members.whole
        halves = find_leaves(members, Limits(2), self.options)[0].centers.labels(block)
        n_rows, sizes = np.bincount(halves, minlength=2), total_by_label(halves, block.weights, 2)
        if n_rows.min() < MIN_PART or sizes.min() < self.min_size:
            return None
        uses = sum_by_label(presence(block.counts), halves, np.minimum(block.weights, 1), 2)
        counts = sparse.vstack([uses, self.usage.counts], format="csr")
        cosines = similarities(counts, self.word_weights, one_document=1)
        np.fill_diagonal(cosines, 0)
        earlier = cosines[2:, 2:]
        if is_half and len(earlier) > 1:
            limit = np.median(earlier[np.triu_indices(len(earlier), 1)])
        else:
            limit = LENIENCY * np.median(earlier.max(axis=1))
        return halves if cosines[0, 1] < max(limit, UNRELATED) else None


def with_new_leaves(tree: Tree, usage: Statistics, word_weights: Floats | None) -> Tree:
    """Give a leaf to each cluster of `usage` that comes after the tree's own."""
    n_old = len(tree.leaves)
    cosines = similarities(usage.counts, word_weights, usage.one_document)
    for cluster in range(n_old, len(cosines)):
        draft = Draft(tree)
        draft.add_beside(_sibling(tree, cosines[: cluster + 1, :cluster]))
        tree = draft.finish()
    return tree


def similarities(counts: Sparse, word_weights: Floats | None, one_document: float) -> Floats:
    """Return the cosines between rows of document counts, each word over the root of its total.

    No document is compared with itself in a row's norm. That removes the noise which makes small
    clusters look unlike everything.
    """
    factors = divide(1.0, np.sqrt(counts.sum(axis=0) + one_document))
    factors = (factors if word_weights is None else factors * word_weights).take(counts.indices)
    profiles = with_values(counts, counts.data * factors)
    others = np.maximum(counts.data - one_document, 0) * factors
    norms = np.sqrt(row_sums(counts, profiles.data * others))
    return divide((profiles @ profiles.T).toarray(), np.outer(norms, norms))


def _sibling(tree: Tree, cosines: Floats) -> int:
    """Climb from the leaf most like the last row, while a node is more like its own sibling."""
    below = leaf_paths(tree).T.tocsr()
    node = int(tree.leaves[cosines[-1].argmax()])
    while node > 0:
        parent = int(tree.parent[node])
        sibling = tree.children_left[parent] + tree.children_right[parent] - node
        own, other = below[[node]].indices, below[[sibling]].indices
        if cosines[-1, own].mean() >= cosines[np.ix_(own, other)].mean():
            break
        node = parent
    return node
