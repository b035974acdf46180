"""Strip markup and addresses from a text, and give each word one spelling.

Every pattern takes linear time: a match that can fail late stops where the next one could start.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from itertools import groupby

from .words import EMOJI, IN_SPACED_WORD, JOINER, CharacterMap, shape_of

# Angle brackets also occur in "a<b" and "List<String>", so tags go only from a text that is
# plainly HTML: one with a closing tag, an attribute, a declaration or a tag that needs no closing.
SIGN_OF_HTML = re.compile(
    r"<(?:/[a-z][\w:]*\s*>|[a-z][\w:]*\s+[\w:-]+=[^=]|(?:br|hr|li|p)\s*/?>|!--|!doctype)", re.I
)
# A script, style or comment goes only if it closes before another opens. If not, it was merely
# mentioned, and what follows is text. So is anything in angle brackets that reads like a sentence.
MARKUP = re.compile(
    r"""<(?:
        (script|style) (?:\s[^<>]*)? (?<!/)> [^<]* (?: <(?!/?\1\b) [^<]* )* </\1\s*>
      | !-- [^<-]* (?: (?: -(?!->) | <(?!!--[^>]) ) [^<-]* )* -->
      | [!?][a-z] [^<>]* >                           # a declaration
      | /?[a-z][\w:.-]* (?:
            (?:\s+[\w:-]+)? \s*/?>                   # <br>, </p>, <td nowrap>
          | \s+[\w:.-]+ \s*= [^<>]* >                # <a href=...>
          | (?:\s+[\w:.-]+)+ =\\?["'] [^<>]* >       # <script async src="...">
        )
    )""",
    re.I | re.X,
)
ENTITY = re.compile(r"&#?\w{1,32};")  # the longest name in HTML has 31 characters

# These match shapes. An address ends at a script without spaces, whose next word follows directly.
_NAME = f"{IN_SPACED_WORD}_"
_URL = re.compile(rf"\b(?:(?:https?|ftp)://|www\.)[!#-;=?-~{_NAME}]+", re.I | re.A)
EMAIL = re.compile(rf"(?<![{_NAME}.+-])[{_NAME}.+-]+@[{_NAME}-]+(?:\.[{_NAME}-]+)+")
_HANDLE = re.compile(rf"@(?<![{_NAME}]@)[{_NAME}]+(?:[.@-][{_NAME}]+)*")
_SIGNS_OF_ADDRESSES = ("://", [_URL]), ("ww.", [_URL]), ("WW.", [_URL]), ("@", [EMAIL, _HANDLE])

# Apostrophes, and Hebrew's geresh and gershayim, with the ASCII signs that are typed for them.
_TYPED_AS = dict.fromkeys("\u2018\u2019\u02bc\u00b4\u05f3", "'") | {"\u05f4": '"'}
# Unicode's Default_Ignorable_Code_Point, which `unicodedata` lacks, less the zero-width space and
# joiners, which affect words. Arabic's stretching stroke and the trade mark sign go too.
_IGNORED = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200e\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff\N{ARABIC TATWEEL}\N{TRADE MARK SIGN}]"
)
_SKIN_TONE_IN_PICTURE = re.compile(f"[\U0001f3fb-\U0001f3ff](?={JOINER})")
_STRAY_JOINER = re.compile(f"{JOINER}(?:(?<![{EMOJI}].)|(?![{EMOJI}]))")
# Armenian writes its stress, exclamation and question marks over a vowel of the word.
_INTONATION = "\u055b\u055c\u055e"
# Normalizing takes the vowel "am" of Thai and of Lao apart, which nobody types so.
_VOWELS_AM = {unicodedata.normalize("NFKC", vowel): vowel for vowel in "\u0e33\u0eb3"}
_KEYCAP = "\N{COMBINING ENCLOSING KEYCAP}"
_DOT_ABOVE = "\N{COMBINING DOT ABOVE}"
# More combining marks in a row than any language has (UAX #15, section 13), among other signs.
_PILE_OF_MARKS = re.compile(r"[^\w\x00-\u02ff]{31,}")
_HALFWIDTH_MARKS = {mark: unicodedata.normalize("NFKC", mark) for mark in "\uff9e\uff9f"}


def clean(text: str, *, lowercase: bool, joins: bool) -> str:
    """Return the text without HTML, URLs, e-mail addresses and handles, in Unicode form NFKC.

    `joins` prepares it for `split_words` with `joins`.
    """
    # Each `in` is far quicker than the search that it spares most texts. `needs_cleaning` in
    # _numeric/words.pyx looks for the same signs.
    if "<" in text and SIGN_OF_HTML.search(text):
        text = MARKUP.sub(" ", text)
    if "&" in text:
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = _normalize(text, joins)
    for sign, addresses in _SIGNS_OF_ADDRESSES:
        if sign in text:
            text = replace_addresses(addresses, sign, text, lambda _: " ")
    # Python lowers the Turkish İ to an i with a second dot.
    return text.lower().replace(f"i{_DOT_ABOVE}", "i") if lowercase else text


def clean_character(character: str, *, lowercase: bool, joins: bool) -> str | None:
    """Return the character that `clean` always makes of this one, or None if there is no such.

    That is, apart from markup, addresses and what `may_combine`.
    """
    cleaned = clean(character, lowercase=lowercase, joins=joins)
    reads_neighbors = {_KEYCAP, _DOT_ABOVE, *(parts[0] for parts in _VOWELS_AM)}
    is_sigma = unicodedata.normalize("NFKC", character) == "\N{GREEK CAPITAL LETTER SIGMA}"
    if len(cleaned) != 1 or cleaned in reads_neighbors or (is_sigma and lowercase):
        return None
    return cleaned


def may_combine(character: str) -> bool:
    """Tell whether normalizing might join a character to the one before, or reorder the two."""
    category = unicodedata.category(character)
    is_jamo = unicodedata.name(character, "").startswith(("HANGUL JUNGSEONG", "HANGUL JONGSEONG"))
    # Since Unicode 16, a few scripts beyond the first plane also have letters that combine.
    return category[0] == "M" or is_jamo or (category == "Lo" and ord(character) > 0xFFFF)


def replace_addresses(
    addresses: list[re.Pattern[str]], sign: str, text: str, new: Callable[[str], str]
) -> str:
    """Replace addresses. Only the stretches between spaces that hold the sign are searched."""
    parts: list[str] = []
    end = 0
    while (at := text.find(sign, end)) >= 0:
        start = max(text.rfind(" ", end, at), end)
        parts.append(text[end:start])
        if (end := text.find(" ", at)) < 0:
            end = len(text)
        stretch = text[start:end]
        for address in addresses:
            if stretch.isascii():
                stretch = address.sub(lambda found: new(found[0]), stretch)
            else:
                stretch = _replace(address, shape_of(stretch), stretch, new)
        parts.append(stretch)
    return "".join([*parts, text[end:]])


def _replace(pattern: re.Pattern[str], shape: str, text: str, new: Callable[[str], str]) -> str:
    """Replace the parts of the text at which the pattern matches its shape."""
    parts: list[str] = []
    end = 0
    for match in pattern.finditer(shape):
        parts += text[end : match.start()], new(text[match.start() : match.end()])
        end = match.end()
    return "".join([*parts, text[end:]])


def _normalize(text: str, joins: bool) -> str:
    for sign, typed in _TYPED_AS.items():
        text = text.replace(sign, typed)
    text = _IGNORED.sub("", text)
    for dropped in _INTONATION if joins else JOINER:
        text = text.replace(dropped, "")
    if JOINER in text:
        text = _STRAY_JOINER.sub("", _SKIN_TONE_IN_PICTURE.sub("", text))
    if _KEYCAP in text or not unicodedata.is_normalized("NFKC", text):
        if not (roles := text.translate(_ROLES)).isspace():
            text = _replace(_APART, roles, text, " {} ".format)
        for mark, full_width in _HALFWIDTH_MARKS.items():  # `\w` takes these two for letters
            text = text.replace(mark, full_width)
        text = unicodedata.normalize("NFKC", _PILE_OF_MARKS.sub(_sort_marks, text))
    for parts, vowel in _VOWELS_AM.items():
        text = text.replace(parts, vowel)
    return text


def _role(character: str) -> str:
    """Classify what normalizing would glue to its neighbors, making 102 of 10² or 11 of 1½.

    The roles are: a Symbol that is spelled out, a Raised digit, an Enclosed letter, a Korean
    Consonant or Vowel that stands alone, and a Keycap. Subscripts stay joined, as in CO₂.
    """
    if character == _KEYCAP:
        return "K"
    spelled = unicodedata.normalize("NFKC", character)
    if spelled == character or not any(map(str.isalnum, spelled)):
        return " "
    category, form = unicodedata.category(character), unicodedata.decomposition(character)
    if "HANGUL LETTER" in unicodedata.name(character, ""):
        return "V" if "JUNGSEONG" in unicodedata.name(spelled) else "C"
    if category == "No" and form.startswith(("<sub>", "<super>")):
        return "R" if form.startswith("<super>") else " "
    if category == "So" and (character.isupper() or character.islower()):
        return "E"
    is_symbol = category[0] == "S" or category == "No" or character == "\N{INFORMATION SOURCE}"
    return "S" if is_symbol else " "


_ROLES = CharacterMap(_role)
_APART = re.compile("S|R+|E+|C+|V+| K")


def _sort_marks(pile: re.Match[str]) -> str:
    """Put marks in canonical order, which takes `unicodedata` time quadratic in their number."""
    characters = "".join(unicodedata.normalize("NFKD", character) for character in pile[0])
    runs = groupby(characters, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
