"""Find stock answers: documents that are given again and again, such as "salary" or "door opened".

Each deserves a cluster, but neither the moments nor held-out likelihood see that. Copies are a
single row, and no mixture explains a document of one word better than one topic does.
"""

import numpy as np

from .._data.block import presence
from .._numeric.sparse import total_by_label
from .._utils.typing import Bools, Floats, Ints, Sparse

MIN_COPIES, MIN_SHARE = 4, 0.01  # of a stock answer
VARIANT_SHARE = 0.7  # of an answer's words, weighted by their rarity, that a variant of it holds
NO_ANSWER = -1


def is_stock(weights: Floats, copy_of: Ints) -> Bools:
    """Tell which groups of equal rows are stock answers."""
    # A whole weight counts copies. A fraction, as in a survey, does not.
    copies = np.where(np.isclose(weights, weights.round(), rtol=1e-9), weights.round(), 1)
    is_common = total_by_label(copy_of, weights) >= MIN_SHARE * weights.sum()
    found: Bools = is_common & (total_by_label(copy_of, copies) >= MIN_COPIES)
    return found


def stock_answers(counts: Sparse, weights: Floats) -> Ints:
    """Return the number of the stock answer that each row gives or varies, or NO_ANSWER.

    An answer that varies a shorter or commoner one, as "my salary" does, gets no number of its own.
    """
    keys = counts @ np.random.default_rng(0).random(counts.shape[1])
    _, rows, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    copies, answers = total_by_label(copy_of, weights), np.full(len(weights), NO_ANSWER)
    stock = np.flatnonzero(is_stock(weights, copy_of))
    if not len(stock):
        return answers
    uses = presence(counts)
    rarity = np.log(1.1 * weights.sum() / (weights @ uses).clip(weights.min()))
    for row in rows[stock[np.lexsort((-copies[stock], np.diff(uses.indptr)[rows[stock]]))]]:
        if answers[row] == NO_ANSWER:
            wanted = uses[[row]].toarray()[0] * rarity
            is_variant = uses @ wanted > VARIANT_SHARE * wanted.sum()
            answers[is_variant & (answers == NO_ANSWER)] = answers.max() + 1
    return answers
