"""Cut a text into words, or into character n-grams where its script marks no words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HIRAGANA = "\u3041-\u3096\u309d-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
_HANGUL = "\uac00-\ud7a3"
_RARE_SCRIPTS = "\U00010000-\U0001efff"  # taken whole: `re` has tables for the first plane only
_SOUTHEAST_ASIAN = (  # the letters and marks of Thai, Lao, Myanmar and Khmer
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf\u1000-\u103f\u1050-\u108f\u1780-\u17d3"
)


class Script(NamedTuple):
    """How a run of one script's characters is counted."""

    characters: str
    sizes: tuple[int, ...]  # the lengths of its n-grams, in written units
    whole: bool  # whether the run is itself a word


_SCRIPTS = (
    Script(_HAN, (1, 2), whole=False),  # most words have one or two characters
    Script(_HIRAGANA, (2,), whole=False),
    Script(_KATAKANA, (2,), whole=True),  # a loanword, or a compound of them
    Script(_HANGUL, (2,), whole=True),  # a word with its particles attached
    Script(_SOUTHEAST_ASIAN, (2, 3), whole=False),
)
_IN_NGRAMS = "".join(script.characters for script in _SCRIPTS)
NGRAM_CHARACTER = re.compile(f"[{_IN_NGRAMS}]")
_RUN = re.compile("|".join(f"([{script.characters}]+)" for script in _SCRIPTS))

# An apostrophe parts a word of three Latin letters or more from what leans on it, as in "dog's",
# "l'homme" and "Türkiye'de". A short ending goes with it. "didn't" and "o'clock" stay whole.
_LATIN = "[a-zA-Z\xc0-\u024f]"
_PARTING_APOSTROPHE = re.compile(
    rf"'(?:(?<={_LATIN}{{3}}')(?![tT]\b)(?:{_LATIN}{{1,2}}\b)?|(?<!\b[oO]')(?={_LATIN}{{3}}))"
)

_EMOJI = (
    "[\U0001f1e6-\U0001f1ff]{2}|[\u2600-\u27bf\u2b50\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"
)


def _word_pattern(first: str, later: str) -> str:
    """Letters or digits, joined as in didn't, wp_query, 3.5 or 1,000, and the tail of C++ or C#."""
    joint = r"(?:['_\u200c]|[.,:](?<=[0-9].)(?=[0-9]))"
    # The group must not be possessive: `re` in Python 3.11.0 to 3.11.4 would repeat it forever.
    return rf"{first}{later}*(?:{joint}{later}+)*(?:(?:\+\+|#)(?!\w))?"


_ASCII_WORD = re.compile(_word_pattern("[a-zA-Z0-9]", "[a-zA-Z0-9]"))


class _Patterns(NamedTuple):
    word: re.Pattern[str]
    unit: re.Pattern[str]


@cache
def _unicode_patterns() -> _Patterns:
    """Compile on first use, since `re` has no class for the marks that vowels are written with."""
    categories = "".join(unicodedata.category(chr(code))[0] for code in range(0x10000))

    def ranges(kinds: str) -> str:
        runs = re.finditer(f"[{kinds}]+", categories)
        return "".join(f"{chr(run.start())}-{chr(run.end() - 1)}" for run in runs)

    letters, mark = ranges("LN") + _RARE_SCRIPTS, f"[{ranges('M')}]"
    word = _word_pattern(f"[{letters}]", f"[{letters}{ranges('M')}]")
    # A written unit is a letter with the vowels before and after it, and letters stacked below.
    unit = (
        "[\u0e40-\u0e44\u0ec0-\u0ec4]?."
        f"(?:[\u1039\u17d2].|[\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3]|{mark})*"
    )
    return _Patterns(re.compile(f"{word}|{_EMOJI}"), re.compile(unit))


def split_words(text: str) -> list[str]:
    """Return the words, emoji and character n-grams of a text."""
    if "'" in text:
        text = _PARTING_APOSTROPHE.sub(" ", text)
    if text.isascii():
        return _ASCII_WORD.findall(text)
    find_words = _unicode_patterns().word.findall
    if not NGRAM_CHARACTER.search(text):
        return find_words(text)
    words, end = [], 0
    for run in _RUN.finditer(text):
        words += find_words(text, end, run.start())
        words += _ngrams(run[0], _SCRIPTS[(run.lastindex or 0) - 1])
        end = run.end()
    return words + find_words(text, end)


def _ngrams(run: str, script: Script) -> list[str]:
    units = _unicode_patterns().unit.findall(run)
    ngrams = [
        "".join(units[start : start + size])
        for size in script.sizes
        for start in range(len(units) - size + 1)
    ]
    if not ngrams or (script.whole and len(units) > max(script.sizes)):
        ngrams.append(run)
    return ngrams


def phrases(words: list[str], shortest: int, longest: int) -> Iterator[str]:
    """Yield runs of words, joined by spaces. Character n-grams overlap, so they stay single."""
    for are_words, group in groupby(words, lambda word: not NGRAM_CHARACTER.match(word)):
        if not are_words:
            yield from group
            continue
        run = list(group)
        for size in range(shortest, min(longest, len(run)) + 1):
            for start in range(len(run) - size + 1):
                yield " ".join(run[start : start + size])
