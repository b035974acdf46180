"""Notice a wider batch whose columns have moved. A bare matrix does not say what they mean."""

import numpy as np
from scipy import sparse

from .._data.block import Block, presence
from .._data.corpus import Corpus
from .._model.topic_model import TopicModel
from .._numeric.sparse import total_by_label
from .._utils.typing import Floats
from .._utils.warning import warn

MIN_ROWS = 20  # fewer documents say too little about frequencies
MIN_DEVIATIONS = 5.0  # by which shifted columns must fit better, over the documents
N_COMMONEST = 10  # columns; in text these are function words, which every batch uses
RATIO = 4.0  # between the rates of a column that means something else


def check_columns_in_place(model: TopicModel, batch: Corpus, n_features: int) -> None:
    """Raise if the new columns were inserted among the old ones, and warn if all have moved."""
    if n_features <= model.vocabulary.n_features:
        return
    uses, n_rows = batch.sum(_column_uses)
    if not n_rows:
        return
    usage, known = model.document_counts, model.vocabulary
    old = total_by_label(known.words, usage.counts.sum(axis=0), known.n_features)
    old, new, n_added = old / usage.sizes.sum(), uses / n_rows, n_features - known.n_features
    is_refitted = n_rows >= MIN_ROWS and _are_mixed_up(old, new)

    # gains[c]: how much the Bhattacharyya affinity of the rates rises if columns from c on shifted.
    gains = np.cumsum((np.sqrt(old) * (np.sqrt(new[n_added:]) - np.sqrt(new[: len(old)])))[::-1])
    if gains.max() > 0:
        start = len(old) - 1 - int(gains.argmax())
        total, squares = batch.sum(_gain_from_shifting, model, start, n_added)
        # Columns that have all moved can gain from a shift by chance, but stay mixed up after it.
        shifted_back = np.delete(new, slice(start, start + n_added))
        is_chance = is_refitted and _are_mixed_up(old, shifted_back)
        if total > MIN_DEVIATIONS * np.sqrt(squares) and not is_chance:
            raise ValueError(
                f"The {n_added} new columns of X seem to stand near column {start}, and to have "
                "shifted those after them. New columns must come last: in a union or "
                "ColumnTransformer, put the vectorizer that learns words last, and fit again. "
                "TopicTree does this by itself."
            )

    if is_refitted:
        warn(
            "The commonest columns of X were rare in training, and the reverse, as if the "
            "vectorizer had been fitted again. If so, this update has mixed up the words: go back "
            "to the saved model, and let the vectorizer learn new words by `partial_fit`.",
        )


def _are_mixed_up(old: Floats, new: Floats) -> bool:
    """Return True if the commonest columns have become rare, and rare ones the commonest."""
    was_common, is_common = (np.argsort(-rates)[:N_COMMONEST] for rates in (old, new))
    has_gone = old[was_common] > RATIO * new[was_common]
    is_usurped = (is_common < len(old)) & (
        new[is_common] > RATIO * old.take(is_common, mode="clip")
    )
    # A batch in another language lacks the old function words too, but its own are new columns.
    return bool(has_gone.mean() > 3 / 4 and is_usurped.mean() > 1 / 4)


def _column_uses(block: Block) -> tuple[Floats, float]:
    weights = np.sign(block.weights * block.lengths)
    return weights @ presence(block.counts), float(weights.sum())


def _gain_from_shifting(
    block: Block, model: TopicModel, start: int, n_added: int
) -> tuple[float, float]:
    """Return the sum and the sum of squares of what documents gain if the columns shift back."""
    counts, n_known = block.counts, model.vocabulary.n_features
    shifted = sparse.hstack([counts[:, :start], counts[:, start + n_added :]], format="csr")
    after, before = (
        model.scores(model.vocabulary.encode(block.with_counts(columns)))
        for columns in (shifted, counts[:, :n_known])
    )
    gains = (after - before) * np.sign(block.weights) * block.damping
    return float(gains.sum()), float(gains @ gains)
