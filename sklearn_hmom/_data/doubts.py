"""Warn of input that is valid, but seldom what the user meant."""

import warnings

MIN_ROWS = 20  # a smaller batch may well be blank by chance
MIN_MEAN_WEIGHT = 0.1


def warn_if_mostly_blank(n_blank: int, n_rows: int, stacklevel: int) -> None:
    """Warn if over half of the rows hold no word that the model reads."""
    if n_rows >= MIN_ROWS and 2 * n_blank > n_rows:
        warnings.warn(
            f"{n_blank} of the {n_rows} rows of X hold no known word, so they all get the same "
            "cluster. Check the vectorizer: TextVectorizer() reads any language, stop_words and "
            "min_df remove words, and new documents need the one that counted the training set.",
            stacklevel=stacklevel + 1,
        )


def warn_if_weights_are_small(mean_weight: float, stacklevel: int) -> None:
    """Warn of weights that look like shares, which would read as a corpus of a few words."""
    if mean_weight < MIN_MEAN_WEIGHT:
        warnings.warn(
            f"The mean of sample_weight is {mean_weight:.2g}. Weights count documents, so topics "
            "are smoothed as if there were hardly any. Scale the weights to a mean of 1.",
            stacklevel=stacklevel + 1,
        )
