"""Choose the number of clusters by the likelihood of held-out documents.

Each number k gets the score

    held-out gain over one topic / (1 + ln k)

Naming one of k clusters takes ln k nats, and in text any clusters gain about in proportion to that.
So the best single level is the one that gains most for each nat. Themes, which have categories
above them, pay only a part of that price and so are finer. See docs/method.md.
"""

from typing import NamedTuple

import numpy as np

from .._refine.answers import MIN_SHARE, NO_ANSWER
from .._refine.nuisances import Cleaned
from .._utils.typing import Ints
from .coarse import mean_size
from .ladder import N_FOLDS, Curve, rows_to_read
from .options import FitOptions
from .search import MAX_CLUSTERS, first_labels

AUTO_SAMPLE_CLUSTERS = 32  # the sample is drawn as for this many
# A search starts from this many clusters per root of the documents that it reads, up to a limit.
START_PER_ROOT, FIRST_START = 3, 192
GROWTH = 4  # of the start, while the best single level has over half as many clusters
MIN_START_SIZE = 3  # documents per cluster
THEME_POWER = 0.6  # of the divisor, for themes
# Themes are the best single level if no size gains this much more than it does, or if there are so
# few words that finer clusters tell apart only ways to say a thing. Twice as many are enough.
MIN_FURTHER_GAIN, FEW_WORDS = 1.03, 400
TIE = 0.005  # the share by which scores of text differ from one search to the next


class Choice(NamedTuple):
    """The best number of clusters, and where the search for them can go on from."""

    n_clusters: int
    scores: dict[int, float]  # for each number tried; 0 if its gain may be chance
    labels: Ints  # of all documents, in somewhat more clusters


def choose_n_clusters(cleaned: Cleaned, options: FitOptions) -> Choice:
    """Search on most of a sample, and score each number of clusters on the rest."""
    n_rows, least, answers = len(cleaned.block.weights), options.least_clusters, cleaned.answers
    has_others = np.average(answers == NO_ANSWER, weights=cleaned.sample.weights) >= MIN_SHARE
    n_needed = max(least, int(answers.max() + 1 + has_others))
    if n_rows < 2 * N_FOLDS:
        return Choice(n_needed, {}, first_labels(cleaned, n_needed, options))

    most = min(max(n_rows // MIN_START_SIZE, least), MAX_CLUSTERS)
    start = min(round(START_PER_ROOT * rows_to_read(cleaned) ** 0.5), FIRST_START)
    start = min(max(start, 4 * least), most)
    if options.two_levels:
        curve = Curve(cleaned, start, least, options)
        best, scores = _n_themes(curve, len(cleaned.words)), curve.scores
    else:
        curve, scores = _around_best_level(cleaned, start, most, options)
        best = max(scores, key=scores.__getitem__)
    if best < n_needed:
        return Choice(n_needed, scores, first_labels(cleaned, n_needed, options))

    above = curve.ladders[0].round_above(best / options.settings.shrinkage**0.5).partition
    labels = above.centers.labels(cleaned.block)
    for cluster in np.flatnonzero(above.is_theme):
        labels[cleaned.themes == above.themes[cluster]] = cluster
    return Choice(best, scores, labels)


def _around_best_level(
    cleaned: Cleaned, start: int, most: int, options: FitOptions
) -> tuple[Curve, dict[int, float]]:
    """Search from ever more clusters as needed. Return the last search, and the scores of all."""
    least, scores = options.least_clusters, dict[int, float]()
    while True:
        curve = Curve(cleaned, start, least, options)
        curve.close_in()
        scores = dict(sorted((scores | curve.scores).items()))
        if 2 * max(scores, key=scores.__getitem__) <= start or start == most:
            return curve, scores
        start, least = min(GROWTH * start, most), max(start // 4, least)


def _n_themes(curve: Curve, n_words: int) -> int:
    """Return the size of the finer of two levels."""
    if not curve.gains[curve.best]:
        return curve.best
    power = THEME_POWER * curve.power
    finer = mean_size({k: gain / (1 + np.log(k)) ** power for k, gain in curve.gains.items()})
    richness = float(np.clip(np.log2(n_words / FEW_WORDS), 0, 1))
    # The best single level lies below the next round, which bounds its gain.
    above = min((size for size in curve.gains if size > curve.best), default=curve.best)
    enough = max(curve.gains.values()) / MIN_FURTHER_GAIN
    may_be_enough = max(curve.gains[curve.best], curve.gains[above]) > enough
    if richness < 1 or (may_be_enough and above < max(curve.gains)):
        curve.close_in()
        if curve.gains[curve.best] > enough:
            return curve.best if richness == 1 else _fewest_as_good(curve)
    return round(float(finer**richness * _fewest_as_good(curve) ** (1 - richness)))


def _fewest_as_good(curve: Curve) -> int:
    """Return the smallest size that ties with the best. With few words, more part phrasings."""
    scores = curve.scores
    least = scores[curve.best] * (1 - TIE * curve.power)
    return min(size for size, score in scores.items() if score >= least)
