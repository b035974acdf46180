"""Choose rows that are not copies of each other, nor nearly so."""

from collections.abc import Callable

import numpy as np

from .._utils.typing import Floats, Ints

Row = tuple[Ints, Floats]  # a document's words, in order, and their counts

# Two documents are near-copies if they agree on this share of all the words that they use.
NEAR_COPY = 2 / 3
# Candidates to read for each row wanted. The first round nearly always has enough.
ROUNDS = 4, 64, 1024


def varied_rows(
    rankings: list[Ints], n: int, read: Callable[[Ints], dict[int, Row]]
) -> list[list[int]]:
    """Take from each ranking of distinct rows the first n that are no near-copy of an earlier one.

    If all the rows fill in one template, its variations are all there is to show.
    """
    chosen = [ranking[:n].tolist() for ranking in rankings]
    pending = [position for position, rows in enumerate(chosen) if len(rows) > 1]
    for factor in ROUNDS:
        if not pending:
            break
        candidates = {position: rankings[position][: factor * n] for position in pending}
        contents = read(np.concatenate(list(candidates.values())))
        pending = []
        for position, rows in candidates.items():
            varied = _without_near_copies(rows.tolist(), contents, n)
            if len(varied) > 1:
                chosen[position] = varied
            if len(varied) < n and len(rows) < len(rankings[position]):
                pending.append(position)
    return chosen


def _without_near_copies(rows: list[int], contents: dict[int, Row], n: int) -> list[int]:
    kept: list[int] = []
    for row in rows:
        if not any(_are_near_copies(contents[row], contents[other]) for other in kept):
            kept.append(row)
        if len(kept) == n:
            break
    return kept


def _are_near_copies(first: Row, second: Row) -> bool:
    """To agree on a word is to give it the same count, up to a scale such as tf-idf's.

    Sharing words is not enough: long documents over a small vocabulary all do.
    """
    _, here, there = np.intersect1d(first[0], second[0], assume_unique=True, return_indices=True)
    needed = NEAR_COPY * (len(first[0]) + len(second[0]) - len(here))
    if len(here) < needed:
        return False
    ratios = first[1][here] / second[1][there]
    return bool(np.isclose(ratios, np.median(ratios)).sum() >= needed)
