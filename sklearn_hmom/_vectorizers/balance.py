"""Decide how much a word counts beside a landmark. See docs/method-vectors.md.

Words are the sharper evidence, until they divide the documents by something other than meaning,
such as language. The sign of that is a division which few words cross, but many landmarks do.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from .._data.block import presence
from .._data.sample import scramble
from .._numeric.sparse import divide, row_sums
from .._utils.typing import Floats, Sparse

MAX_ROWS = 6400  # more find the same divisions, and words gain nothing from a factor above 8
MIN_ROWS = 30  # fewer are divided by chance
# Among this many documents a word is worth a landmark. An encoder brings its knowledge along, while
# what words tell is learned here, with an error that falls as the root of the number of documents.
EVEN_ROWS = 100
N_DIVISIONS = 6  # enough to get past a few languages to a theme
MIN_SHARE = 0.02  # of the documents; a few foreign ones must not cost all others their words
# The lead of words over landmarks, in Fisher's z of their agreement. Languages give 0.9 or more,
# even if each writes about its own country, which vectors see. Themes give up to 0.6.
MAX_UNCONFIRMED = 0.75
MAX_AGREEMENT = 0.9  # z is infinite at 1, where no landmarks could confirm a theme
MIN_AGREEMENT = 0.05  # unrelated vectors have less on every division
OVERRULING = 1000  # even a long text's words then decide nothing, but they still name the clusters


def balance(words: Sparse, landmarks: Sparse) -> tuple[int, int]:
    """Return a factor for the counts of words and one for those of landmarks.

    They are integers, since the models would rescale each row of fractions as a whole. A later
    column would then change a document's earlier ones, and its pin would be lost.
    """
    words, landmarks = _sample(sparse.csr_array(words), sparse.csr_array(landmarks))
    if min(words.shape) < MIN_ROWS:
        return 1, 1
    divisions = _divisions(words)
    by_words, by_landmarks = _agreement(words, divisions), _agreement(landmarks, divisions)
    z = np.arctanh(np.clip([by_words, by_landmarks], -MAX_AGREEMENT, MAX_AGREEMENT))
    # 1 / sum(u**4) is about the number of documents that a division u of norm 1 sets apart.
    is_wide = 1 / (divisions**4).sum(axis=0) > MIN_SHARE * len(divisions)
    if (z[0] - z[1] > MAX_UNCONFIRMED)[is_wide].any() and by_landmarks.max() > MIN_AGREEMENT:
        return 1, OVERRULING
    return round((words.shape[0] / EVEN_ROWS) ** 0.5), 1


def _sample(words: Sparse, landmarks: Sparse) -> tuple[Sparse, Sparse]:
    """Return which shared columns some distinct documents use. Their order in X does not matter."""
    hashes = [row_sums(X, scramble(X.indices.astype(np.uint64) + 1)) for X in (words, landmarks)]
    rows = np.flatnonzero((np.diff(words.indptr) > 0) & (np.diff(landmarks.indptr) > 0))
    rows = rows[np.unique((hashes[0] + scramble(hashes[1]))[rows], return_index=True)[1][:MAX_ROWS]]
    words, landmarks = _shared(words[rows]), landmarks[rows]
    has_words = np.diff(words.indptr) > 0
    return words[has_words], _shared(landmarks[has_words])


def _shared(counts: Sparse) -> Sparse:
    uses = presence(counts)
    return uses[:, np.flatnonzero(uses.sum(axis=0) > 1)]


def _divisions(uses: Sparse) -> Floats:
    """Return the documents' coordinates on the first axes of a correspondence analysis.

    Half the mean is added to each degree, or the axes would single out a few odd documents.
    """
    by_row, by_column = ((n + n.mean() / 2) ** -0.5 for n in (uses.sum(axis=1), uses.sum(axis=0)))
    scaled = sparse.diags_array(by_row) @ uses @ sparse.diags_array(by_column)
    axes, strengths, _ = randomized_svd(scaled, N_DIVISIONS + 1, n_iter=4, random_state=0)
    coordinates = axes * by_row[:, None] * strengths
    # These span the constant too, which centering removes.
    centered = coordinates - coordinates.mean(axis=0)
    divisions: Floats = np.linalg.svd(centered, full_matrices=False)[0][:, :N_DIVISIONS]
    return divisions


def _agreement(uses: Sparse, divisions: Floats) -> Floats:
    """Correlate each document's coordinate with that of another which shares a random column.

    It is 1 for a division that no column crosses, and 0 for one that the columns ignore.
    """
    per_other = 1 / (uses.sum(axis=0) - 1)
    sums = uses @ (per_other[:, None] * (uses.T @ divisions))
    others = divide(sums - (uses @ per_other)[:, None] * divisions, uses.sum(axis=1)[:, None])
    agreement: Floats = (others * divisions).sum(axis=0)  # each division has norm 1
    return agreement
