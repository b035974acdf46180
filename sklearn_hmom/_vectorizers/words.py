"""Cut a text into words, or into character n-grams where its script marks no words.

`re` knows neither scripts nor combining marks, so the patterns here match a text's *shape*: the
same text, with each character beyond ASCII replaced by one that stands for its kind.
`_numeric/words.pyx` is the compiled twin of `split_words` and `phrases`, and reads the same shapes.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import accumulate, chain, groupby

# The shapes. Each is a character of its own kind, so `\w` and `\b` match as they do in the text.
_OTHER = " "
_LATIN = "\N{LATIN SMALL LETTER E WITH ACUTE}"
_HEBREW = "\N{HEBREW LETTER ALEF}"
_LETTER = "\N{CYRILLIC SMALL LETTER ZHE}"  # any other letter or number of a script with spaces
_MARK = "\N{COMBINING ACUTE ACCENT}"
_NON_JOINER = "\N{ZERO WIDTH NON-JOINER}"  # part of the spelling of Persian words
_MIDDLE = "\N{MIDDLE DOT}"  # a sign that stands between the letters of a word
JOINER = "\N{ZERO WIDTH JOINER}"  # makes one picture of two emoji
_EMOJI = "\N{WHITE SMILING FACE}"
_HALF_FLAG = "\N{REGIONAL INDICATOR SYMBOL LETTER A}"
_HAN = "\N{CJK UNIFIED IDEOGRAPH-5B57}"
_HIRAGANA = "\N{HIRAGANA LETTER A}"
_KATAKANA = "\N{KATAKANA LETTER A}"
_HANGUL = "\N{HANGUL SYLLABLE GA}"
# In Thai, Lao, Myanmar and Khmer, a written unit is a letter with the vowels before and after it,
# its marks, and the letters that are stacked below it.
_UNIT_LETTER = "\N{THAI CHARACTER KO KAI}"
_VOWEL_BEFORE = "\N{THAI CHARACTER SARA E}"
_VOWEL_AFTER = "\N{THAI CHARACTER SARA AA}"
_UNIT_MARK = "\N{THAI CHARACTER MAI HAN-AKAT}"
_STACKER = "\N{MYANMAR SIGN VIRAMA}"

# `unicodedata` tells letters, numbers and marks apart, but has no property for scripts or emoji.
_NGRAM_SCRIPTS = {
    _HAN: "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff",
    _HIRAGANA: "\u3041-\u3096\u309d-\u309f",
    _KATAKANA: "\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff",
    _HANGUL: "\uac00-\ud7a3",
    _VOWEL_BEFORE: "\u0e40-\u0e44\u0ec0-\u0ec4",
    _VOWEL_AFTER: "\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3",
    _STACKER: "\u1039\u17d2",
    _UNIT_LETTER: (
        "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf\u1000-\u103f\u1050-\u108f"
        "\u1780-\u17d3"
    ),
}
_LISTED = _NGRAM_SCRIPTS | {  # the first that holds a character gives its shape
    _NON_JOINER: _NON_JOINER,
    # MidLetter of UAX #29 without its colons, and the Armenian signs that count as letters there.
    _MIDDLE: "\xb7\u0387\u055f\u2027\u055a-\u055c\u055e",
    JOINER: JOINER,
    _HALF_FLAG: "\U0001f1e6-\U0001f1ff",
    # The blocks of pictographs, less the skin tones, and the emoji of UTS #51 in other blocks.
    _EMOJI: (
        "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
        "\u2194-\u2199\u21a9\u21aa\u231a\u231b\u2328\u23cf\u23e9-\u23f3\u23f8-\u23fa\u25aa\u25ab"
        "\u25b6\u25c0\u25fb-\u25fe\u2934\u2935\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55\u3030\u303d"
        "\U0001f004\U0001f0cf\U0001f170\U0001f171\U0001f17e\U0001f17f\U0001f18e\U0001f191-\U0001f19a"
    ),
}
_LISTED_CHARACTER = re.compile("|".join(f"([{ranges}])" for ranges in _LISTED.values()))
EMOJI = _LISTED[_EMOJI]  # the inside of a character class
NGRAM_CHARACTER = re.compile(f"[{''.join(_NGRAM_SCRIPTS.values())}]")


class CharacterMap(dict[int, str]):
    """A table for `str.translate` that calls a function once for each character that it meets."""

    def __init__(self, replacement: Callable[[str], str]) -> None:
        self._replacement = replacement

    def __missing__(self, code: int) -> str:
        self[code] = replacement = self._replacement(chr(code))
        return replacement


def _shape_of_character(character: str) -> str:
    if character.isascii():
        return character
    category = unicodedata.category(character)[0]
    if listed := _LISTED_CHARACTER.match(character):
        shape = list(_LISTED)[(listed.lastindex or 0) - 1]
        return _UNIT_MARK if shape == _UNIT_LETTER and category == "M" else shape
    if category in "LN":
        script = unicodedata.name(character, "").partition(" ")[0]
        return {"LATIN": _LATIN, "HEBREW": _HEBREW}.get(script, _LETTER)
    return _MARK if category == "M" else _OTHER


_SHAPES = CharacterMap(_shape_of_character)


def shape_of(text: str) -> str:
    """Return the text with each character beyond ASCII replaced by one that stands for its kind."""
    return text if text.isascii() else text.translate(_SHAPES)


_KINDS = (
    *(_OTHER, _MIDDLE, JOINER, _MARK, _LETTER, _HEBREW, _LATIN, _EMOJI, _HALF_FLAG, _HAN),
    *(
        _HIRAGANA,
        _KATAKANA,
        _HANGUL,
        _UNIT_LETTER,
        _VOWEL_BEFORE,
        _VOWEL_AFTER,
        _UNIT_MARK,
        _STACKER,
    ),
)


def _unjoined(shape: str) -> str:
    return shape.replace(_MIDDLE, _OTHER).replace(JOINER, _OTHER)


def kind_of(character: str, *, joins: bool) -> int:
    """Return the number by which the compiled twin knows a character's shape."""
    shape = shape_of(character) if joins else _unjoined(shape_of(character))
    if shape.isascii() and shape.isalnum():
        shape = _LATIN if shape.isalpha() else _LETTER
    return _KINDS.index(shape if shape in _KINDS else _OTHER)


_LETTERS = f"a-zA-Z0-9{_LATIN}{_HEBREW}{_LETTER}"
IN_SPACED_WORD = f"{_LETTERS}{_MARK}{_NON_JOINER}"  # the inside of a character class, for shapes

# An apostrophe parts a word of three Latin letters or more from what leans on it, as in "dog's",
# "l'homme" and "Türkiye'de". A short ending goes with it. "didn't" and "o'clock" stay whole.
_ANY_LATIN = f"[a-zA-Z{_LATIN}]"
_PARTING_APOSTROPHE = re.compile(
    rf"'(?:(?<={_ANY_LATIN}{{3}}')(?![tT]\b)(?:{_ANY_LATIN}{{1,2}}\b)?"
    rf"|(?<!\b[oO]')(?={_ANY_LATIN}{{3}}))"
)

# A word is letters and digits, joined as in didn't, wp_query, 3.5, 1,000, col·legi or a Hebrew
# abbreviation, and may have the tail of C++ or C#. The repeated group must not be possessive: `re`
# in Python 3.11.0 to 3.11.4 would repeat it forever.
_JOINT = rf"""['_{_NON_JOINER}]|[.,:](?<=[0-9].)(?=[0-9])|"(?<=[{_HEBREW}{_MARK}].)(?={_HEBREW})"""
_JOINT += f"|{_MIDDLE}(?<![0-9].)(?![0-9{_MARK}])"
_WORD = re.compile(
    rf"[{_LETTERS}][{_LETTERS}{_MARK}]*(?:(?:{_JOINT})[{_LETTERS}{_MARK}]+)*"
    rf"(?:(?:\+\+|#)(?![{_LETTERS}_]))?"
)
_IN_UNITS = f"{_UNIT_LETTER}{_VOWEL_BEFORE}{_VOWEL_AFTER}{_UNIT_MARK}{_STACKER}"
_RUN = f"{_HAN}+|{_HIRAGANA}+|{_KATAKANA}+|{_HANGUL}+|[{_IN_UNITS}]+"
_TOKEN = re.compile(f"({_WORD.pattern}|{_EMOJI}(?:{JOINER}{_EMOJI})*|{_HALF_FLAG}{{2}}|{_RUN})")
_UNIT = re.compile(f"{_VOWEL_BEFORE}?.(?:{_STACKER}.|[{_VOWEL_AFTER}{_UNIT_MARK}{_STACKER}])*")

# For each script: the lengths of its n-grams in written units, and whether a run is a word too.
_NGRAMS: dict[str, tuple[tuple[int, ...], bool]] = {
    _HAN: ((1, 2), False),  # most words have one or two characters
    _HIRAGANA: ((2,), False),
    _KATAKANA: ((2,), True),  # a loanword, or a compound of them
    _HANGUL: ((2,), True),  # a word with its particles attached
    **dict.fromkeys(_IN_UNITS, ((2, 3), False)),
}


def split_words(text: str, *, joins: bool = True) -> list[str]:
    """Return the words, emoji and character n-grams of a text.

    Without `joins`, a middle dot or a joiner parts them, as it did for vocabularies up to format 3.
    """
    shape = shape_of(text) if joins else _unjoined(shape_of(text))
    if "'" in shape:
        shape = _PARTING_APOSTROPHE.sub(lambda parting: " " * len(parting[0]), shape)
    if text.isascii():
        return _WORD.findall(shape)
    pieces = _TOKEN.split(shape)  # a gap, a token, a gap, and so on
    ends = list(accumulate(map(len, pieces)))
    tokens = [text[start:stop] for start, stop in zip(ends[:-1:2], ends[1::2], strict=True)]
    if not any(script in shape for script in _NGRAMS):
        return tokens
    return list(chain.from_iterable(map(_ngrams, tokens, pieces[1::2])))


def _ngrams(run: str, shape: str) -> list[str]:
    if shape[0] not in _NGRAMS:
        return [run]
    sizes, is_word = _NGRAMS[shape[0]]
    starts = [unit.start() for unit in _UNIT.finditer(shape)] + [len(run)]
    ngrams = [
        run[start:stop]
        for size in sizes
        for start, stop in zip(starts, starts[size:], strict=False)
    ]
    if not ngrams or (is_word and len(run) > max(sizes)):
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
