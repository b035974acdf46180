"""What each column of the counts is called, and whether it is a word at all."""

import re
import string
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._utils.typing import Ints
from .._vectorizers.words import NGRAM_CHARACTER
from .ngrams import Term
from .steps import parts, vectorizers

_LANDMARK = re.compile(r"(?:.*__)?landmarkvectorizer\d+")
_NGRAM_SIGN = re.compile(f" |{NGRAM_CHARACTER.pattern}")
# A bare number or punctuation mark, or one character of a script that joins several into a word.
_FRAGMENT = re.compile(rf"[\d\s{re.escape(string.punctuation)}]+|{NGRAM_CHARACTER.pattern}")
_AFTER_STEP = "__"  # scikit-learn's separator between a step's name and a column's


class Columns:
    """The names of the columns that a model uses, by position in its vocabulary."""

    def __init__(self, used: Ints, names: Sequence[Any] | None, steps: list[Any]) -> None:
        self.names = [
            f"x{column}" if names is None or names[column] is None else str(names[column])
            for column in used.tolist()
        ]
        self.is_word = np.array([not _LANDMARK.fullmatch(name) for name in self.names])
        words = [name for name, is_word in zip(self.names, self.is_word, strict=True) if is_word]
        self._has_steps = all(_AFTER_STEP in name for name in self.names)
        self._prefix = _shared_steps(words) if self._has_steps and not self.is_word.all() else ""
        analyzers = (getattr(step, "analyzer", None) for step in vectorizers(steps))
        self._by_character = any(analyzer in ("char", "char_wb") for analyzer in analyzers)
        self.has_ngrams = self._by_character or bool(_NGRAM_SIGN.search("".join(words)))
        texts = (name.rpartition(_AFTER_STEP)[2] for name in self.names)
        self.is_fragment = np.array([bool(_FRAGMENT.fullmatch(text)) for text in texts])

    def phrase_ends(self) -> Iterator[tuple[int, int]]:
        """Yield each phrase with its first word, then with its last, if those are columns too."""
        if self._by_character or not self.has_ngrams:
            return
        terms = [self.term(word) for word in range(len(self.names))]
        positions = {(term.step, *term.units): word for word, term in enumerate(terms)}
        for phrase, term in enumerate(terms):
            ends = (term.units[0], term.units[-1]) if " " in term.name else ()
            words = (positions.get((term.step, end)) for end in ends)
            yield from ((phrase, word) for word in words if word is not None)

    def term(self, word: int) -> Term:
        name = self.names[word]
        step, _, text = name.rpartition(_AFTER_STEP) if self._has_steps else ("", "", name)
        by_character = self._by_character or NGRAM_CHARACTER.match(text)
        units = tuple(text) if by_character else tuple(text.split(" "))
        return Term(name.removeprefix(self._prefix), step, units)


def names_after(steps: list[Any], names: Any = None) -> Any:
    """Return the names of the columns that the steps give, or None if they have none."""
    for step in steps:
        try:
            names = step.get_feature_names_out(names)
        except (AttributeError, ValueError):
            # A step that cleans or hashes text has no names, but a later one may.
            names = _names_beside_hashes(step)
    return names


def _names_beside_hashes(step: Any) -> list[str | None] | None:
    """Name the columns of a union in which some part hashes, with None for the hashed ones."""
    joined: list[str | None] = []
    for prefix, steps in parts(step):
        names = names_after(steps)
        widths = [part.n_features for part in steps if hasattr(part, "n_features")]
        if names is not None:
            joined += [name and f"{prefix}{_AFTER_STEP}{name}" for name in names]
        elif widths:
            joined += [None] * getattr(steps[-1], "n_features_in_", widths[0])
        else:
            return None
    return joined or None


def _shared_steps(names: list[str]) -> str:
    """Return the names of steps that all of these begin with, such as "textvectorizer__"."""
    prefix = ""
    while names:
        step, separator, _ = names[0].removeprefix(prefix).partition(_AFTER_STEP)
        longer = prefix + step + separator
        if not (step and separator and all(name.startswith(longer) for name in names)):
            break
        prefix = longer
    return prefix
