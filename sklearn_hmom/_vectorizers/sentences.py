"""Divide a text into sentences, and a sentence into clauses.

The boundaries are Unicode's (UAX #29, section 5), tailored to what people type:

- A period ends a sentence before lower case too, unless its word is shaped like an abbreviation.
- Nothing ends inside an address or a tag, nor at the line breaks of a hard-wrapped paragraph.
- An ellipsis, a bullet and an HTML block end one, as does a space after a phrase in Thai or Lao.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

from .cleaning import EMAIL, ENTITY, replace_addresses
from .visible import URL, blanked_html, is_html

Span = tuple[int, int]

LONGEST = 400  # characters in a passage: about 70 words, which few written sentences pass
# Mail and editors wrap lines at 60 to 100 columns. A shorter line was ended by its writer.
WRAP_WIDTHS = range(60, 101)
SHORT_WORD = 3  # letters, as in "etc." and "No."
LONGEST_SUFFIX = 4  # letters, as in ".com" and ".html"

# Sentence_Break=ATerm and the ellipsis; STerm, with the stops of Greek, Tibetan and Khmer.
_PERIODS = ".\u2024\ufe52\uff0e\u2026"
_STOPS = (
    "!?\u037e\u0589\u061d-\u061f\u06d4\u0700-\u0702\u07f9\u0837\u0839\u083d\u083e\u0964\u0965"
    "\u0f0d\u0f0e\u104a\u104b\u1362\u1367\u1368\u166e\u1735\u1736\u17d4\u17d5\u1803\u1809\u1944"
    "\u1945\u1aa8-\u1aab\u1b5a\u1b5b\u1b5e\u1b5f\u1b7d\u1b7e\u1c3b\u1c3c\u1c7e\u1c7f\u203c\u203d"
    "\u2047-\u2049\u2e2e\u2e3c\u2e53\u2e54\u3002\ua4ff\ua60e\ua60f\ua6f3\ua6f7\ua876\ua877\ua8ce"
    "\ua8cf\ua92f\ua9c8\ua9c9\uaa5d-\uaa5f\uaaf0\uaaf1\uabeb\ufe56\ufe57\uff01\uff1f\uff61"
)
_RARE_STOPS = (
    "\U00010a56\U00010a57\U00010f55-\U00010f59\U00010f86-\U00010f89\U00011047\U00011048"
    "\U000110be-\U000110c1\U00011141-\U00011143\U000111c5\U000111c6\U000111cd\U000111de\U000111df"
    "\U00011238\U00011239\U0001123b\U0001123c\U000112a9\U0001144b\U0001144c\U000115c2\U000115c3"
    "\U000115c9-\U000115d7\U00011641\U00011642\U0001173c-\U0001173e\U00011944\U00011946\U00011a42"
    "\U00011a43\U00011a9b\U00011a9c\U00011c41\U00011c42\U00011ef7\U00011ef8\U00016a6e\U00016a6f"
    "\U00016af5\U00016b37\U00016b38\U00016b44\U00016e98\U0001bc9f\U0001da88"
)
# SContinue without its dashes, and the other commas and semicolons of Terminal_Punctuation.
_COMMAS = (
    ",;:\u0387\u055d\u060c\u061b\u07f8\u1363-\u1366\u1802\u1808\u2e41\u3001\ua4fe\ua60d\ua6f5"
    "\ufe10\ufe11\ufe13\ufe14\ufe50\ufe51\ufe54\ufe55\uff0c\uff1a\uff1b\uff64"
)
_CLOSERS = ")\\]}\u2019\u201d\u3009\u300b\u300d\u300f\u3011\u3015\uff09\uff3d\uff63"
_QUOTES = "\"'*_\xab\xbb\u2018\u201c\u2039\u203a"  # these close only if no word follows
_EMOJI = "\u2600-\u27bf\u2b50\U0001f1e6-\U0001faff"
_BULLETS = "\u2022\u2023\u25aa\u25cf\u25e6"
_PARAGRAPH = "\N{PARAGRAPH SEPARATOR}"
_LINE_ENDS = f"\n\r\v\f\x85\u2028{_PARAGRAPH}"
_THAI_OR_LAO = "\u0e01-\u0e45\u0e47-\u0e4e\u0e81-\u0ec4\u0ec8-\u0ece"  # less the signs to repeat
_HAN_OR_KANA = "\u3041-\u30ff\u3400-\u9fff"

# `re` scans quickly for a class that comes first, and has few ranges beyond the first plane.
_ANY_STOP = f"{_PERIODS}{_STOPS}{_RARE_STOPS}"
_CANDIDATE = re.compile(
    rf"""[{_PERIODS}{_STOPS}{_LINE_ENDS}{_BULLETS}\U00010a56-\U0001da88] (?:
        (?<=[{_ANY_STOP}]) (?P<more> [{_PERIODS}{_STOPS}]* )
        (?P<closers> [{_CLOSERS}]* (?: [{_QUOTES}]{{1,3}} [{_CLOSERS}]* (?!\w) )? )
        (?: [ ]? [{_EMOJI}] [{_EMOJI}\u200d\ufe0f]* )?
      | (?<=[{_LINE_ENDS}]) (?P<lines> \s* )
      | (?<=[{_BULLETS}])
    )""",
    re.X,
)
_NEXT = re.compile(r"\s*(.?)")
_CONTINUES = re.compile(f"[{_COMMAS}{_ANY_STOP}]")
_BEFORE_WORD = re.compile(r"[\s(\[\"\u201c/*-]")
_ABBREVIATION = re.compile(
    r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}"  # e.g, U.S, Ph.D
    r"|[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,3}"  # no vowel: Mr, vs, Ltd, bzw
)
_PLAIN_WORD = re.compile(r"([^\W\d_]+)(?![\w(/\\=@]|\.\w)")
_NEXT_LINE = re.compile(r"[> ]{0,12}([^\s>]{0,100})")  # its first word, after any marks of quoting
_LIST_MARKER = re.compile(rf"(?:[*+#|\u2013\u2014{_BULLETS}-]+|\(?\w{{1,2}}[.)])$|[{_BULLETS}-]")
_LIST_NUMBER = re.compile(r"\s*(\d{1,2})\.\s")
_THAI_SPACE = re.compile(rf" (?<=[{_THAI_OR_LAO}]{{12}} )(?=[{_THAI_OR_LAO}])")  # 12: some 3 words
_HAS_THAI = re.compile(f"[{_THAI_OR_LAO}]")
_CLAUSE_END = re.compile(
    rf"""[{_COMMAS}\u2014\u2013/|] (?:
        (?<=[,:]) (?! (?<=\d.)\d | [:/\\()] ) | (?<=[{_COMMAS}\u2014])(?<![,:])
      | (?<=\s[\u2013|])(?=\s) | (?<=/)/
    )""",
    re.X,
)
# Without capitals or much punctuation, a space after a phrase stands for a comma.
_UNSPACED = _THAI_OR_LAO + _HAN_OR_KANA
_SPACE_AS_COMMA = re.compile(rf"\s(?<=[{_UNSPACED}]{{5}}\s)(?=[{_UNSPACED}]{{3}})")
_CONTENT = re.compile(rf"[^\W_]|[{_EMOJI}]")
_CLOSING_TAGS = re.compile(r"(?:</\w+>)*")
_UP_TO_COMMA = re.compile(rf".*[{_COMMAS}](?!\d)", re.S)
_UP_TO_SPACE = re.compile(r".*\s", re.S)


def split_sentences(text: str) -> list[Span]:
    """Return the start and end of each sentence, without the space and markup around it.

    One of more than `LONGEST` characters is divided. A blank text has none, and mere punctuation
    between sentences belongs to none.
    """
    plain = _plain(text)
    cuts: Iterable[int] = _sentence_ends(plain)
    if not plain.isascii() and _HAS_THAI.search(plain):
        cuts = sorted([*cuts, *(space.end() for space in _THAI_SPACE.finditer(plain))])
    return _passages(text, plain, cuts)


def split_clauses(sentence: str) -> list[Span]:
    """Return the start and end of the parts between commas, semicolons, colons and dashes."""
    plain = _plain(sentence)
    cuts = [mark.end() for mark in _CLAUSE_END.finditer(plain)]
    if not plain.isascii():
        cuts = sorted([*cuts, *(space.end() for space in _SPACE_AS_COMMA.finditer(plain))])
    return _passages(sentence, plain, cuts)


def _plain(text: str) -> str:
    """Return a text as long, with spaces for markup, and letters for addresses."""
    if is_html(text):
        text = blanked_html(text, _PARAGRAPH)
    if "&" in text:
        text = ENTITY.sub(_repeated_character, text)
    for sign, address in ("/", URL), ("ww.", URL), ("@", EMAIL):
        if sign in text:
            text = replace_addresses([address], sign, text, lambda found: "a" * len(found))
    return text


def _repeated_character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0])[:1] or " "
    return character.replace('"', "\u201d") * len(entity[0])  # any number of these may close


def _sentence_ends(text: str) -> Iterator[int]:
    start = line_start = 0
    was_wrapped = False
    for mark in _CANDIDATE.finditer(text):
        at, end = mark.span()
        if mark["lines"] is not None:
            was_wrapped = _is_wrap(text, mark, line_start, was_wrapped)
            cut, line_start = None if was_wrapped else end, end
        elif mark["more"] is None:  # a bullet
            cut = at
        else:
            cut = _end_at_stop(text, mark, start)
        if cut is not None:
            yield (start := cut)


def _end_at_stop(text: str, mark: re.Match[str], start: int) -> int | None:
    """Return where the sentence from `start` ends, if this period or other stop ends it."""
    at, end = mark.span()
    after = _NEXT.match(text, end)
    assert after is not None
    following, is_spaced = after[1], after.start(1) > end
    if not following or _CONTINUES.match(following) or (mark["closers"] and following.islower()):
        return None
    if mark["more"] or text[at] not in _PERIODS[:-1]:
        return end
    word = _BEFORE_WORD.split(text[max(at - 12, 0) : at])[-1]
    if _is_abbreviation(word):
        return None
    if not is_spaced and end == at + 1:
        return end if _starts_sentence(text, end, word) else None
    if word.isdecimal() and (marker := _LIST_NUMBER.match(text, start, start + 12)):
        if marker.end(1) == at:
            return None
        if int(word) == int(marker[1]) + 1:  # "1. price 2. service"
            return at - len(word)
    if word.isalpha() and len(word) <= SHORT_WORD + word.istitle():
        is_capitalized = text[start : start + 12].lstrip()[:1].isupper()
        if following.isdecimal() or (following.islower() and is_capitalized):
            return None
    return end


def _is_abbreviation(word: str) -> bool:
    if len(word) == 1:
        return word.lower() != word.upper()  # an initial
    return _ABBREVIATION.fullmatch(word) is not None


def _starts_sentence(text: str, at: int, word_before: str) -> bool:
    """Tell "room.Breakfast" from "booking.com", "Node.JS" and "3.5"."""
    if text[at].isalpha() and text[at].lower() == text[at].upper():  # a script without capitals
        return not word_before.isdecimal()
    word = _PLAIN_WORD.match(text, at, at + 40)
    if word is None or not word_before.replace("'", "").isalpha():
        return False
    return word[1].istitle() or len(word[1]) > LONGEST_SUFFIX or not word[1].isascii()


def _is_wrap(text: str, mark: re.Match[str], line_start: int, was_wrapped: bool) -> bool:
    """Tell whether a line ends only because the next word did not fit."""
    width = mark.start() - line_start
    if mark[0].rstrip(" \t") not in ("\n", "\r\n") or width > WRAP_WIDTHS[-1]:
        return False
    first = _NEXT_LINE.findall(text[mark.end() : mark.end() + 40])[0]
    if not first or width + 1 + len(first) < WRAP_WIDTHS[0] or _LIST_MARKER.match(first):
        return False
    # A list of long items has a capital on each line; in a paragraph that is a name.
    return was_wrapped or not (first[0].isupper() and text[line_start].isupper())


def _passages(text: str, plain: str, cuts: Iterable[int]) -> list[Span]:
    """Return the spans between the cuts: trimmed, none too long, and each with some content."""
    spans = [_trimmed(plain, *span) for span in pairwise([0, *cuts, len(plain)])]
    if len(plain) > LONGEST:
        spans = [piece for span in spans for piece in _pieces(plain, *span)]
    spans = [span for span in spans if _CONTENT.search(plain, *span)] or [
        span for span in spans if span[0] < span[1]
    ]
    return [_with_closing_tags(text, *span) for span in spans] if "</" in text else spans


def _trimmed(text: str, start: int, end: int) -> Span:
    rest = text[start:end].lstrip()
    return end - len(rest), end - len(rest) + len(rest.rstrip())


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    """Divide a long span about evenly: at commas, or else at spaces, or else between letters."""
    while end - start > LONGEST:
        n_pieces = -((start - end) // LONGEST)
        cut = start + (end - start) // n_pieces
        window = (start + cut) // 2, cut
        if found := _UP_TO_COMMA.match(text, *window) or _UP_TO_SPACE.match(text, *window):
            cut = found.end()
        while cut > window[0] and unicodedata.category(text[cut])[0] == "M":
            cut -= 1
        yield _trimmed(text, start, cut)
        start = cut
    yield _trimmed(text, start, end)


def _with_closing_tags(text: str, start: int, end: int) -> Span:
    """Extend "so <b>good." by its "</b>", without which it would not be known for HTML."""
    tags = _CLOSING_TAGS.match(text, end) if text.find("<", start, end) >= 0 else None
    return start, tags.end() if tags else end
