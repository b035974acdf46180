"""Keep a list of words from saying one thing twice, as n-grams would."""

from collections.abc import Sequence
from typing import NamedTuple

# A longer n-gram stands in for one inside it if it has this share of its score.
STANDS_IN = 0.75


class Term(NamedTuple):
    """A column's name, and the units that it is an n-gram of."""

    name: str
    step: str  # the vectorizer that counted it, among several
    units: tuple[str, ...]  # words or characters

    def holds(self, other: "Term") -> bool:
        size = len(other.units)
        starts = range(len(self.units) - size + 1)
        runs = (self.units[start : start + size] for start in starts)
        return self.step == other.step and size < len(self.units) and other.units in runs

    def continues(self, other: "Term") -> bool:
        """Tell whether this begins with the second half of `other`, or with more of it."""
        shorter = min(len(self.units), len(other.units))
        sizes = range((shorter + 1) // 2, shorter)
        overlaps = (self.units[:size] == other.units[-size:] for size in sizes)
        return self.step == other.step and any(overlaps)


def without_repeats(terms: Sequence[Term], scores: Sequence[float], n: int) -> list[str]:
    """Name up to n of the terms, which come best first, so that none holds or overlaps another."""
    kept: list[Term] = []
    for position in range(len(terms)):
        term = terms[_fullest_form(position, terms, scores)]
        if not any(_repeats(term, other) or _repeats(other, term) for other in kept):
            kept.append(term)
        if len(kept) == n:
            break
    return [term.name for term in kept]


def _fullest_form(position: int, terms: Sequence[Term], scores: Sequence[float]) -> int:
    """Go from "york" to "new york", if that is how the word is mostly used."""
    for later in range(position + 1, len(terms)):
        if scores[later] < STANDS_IN * scores[position]:
            break
        if terms[later].holds(terms[position]):
            position = later
    return position


def _repeats(term: Term, other: Term) -> bool:
    return term is other or term.holds(other) or term.continues(other)
