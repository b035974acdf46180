"""Strip markup and addresses from a text, and give each word one spelling."""

import html
import re
import unicodedata

# Angle brackets also occur in "a<b" and "List<String>", so tags go only from a text that is
# plainly HTML: one with a closing tag, an attribute, a declaration or a tag that needs no closing.
_SIGN_OF_HTML = re.compile(
    r"<(?:/[a-z][\w:]*\s*>|[a-z][\w:]*\s+[\w:-]+=[^=]|(?:br|hr|li|p)\s*/?>|!--|!doctype)", re.I
)
_MARKUP = re.compile(
    r"<(?:(script|style)\b.*?(?:</\1\s*>|\Z)|!--.*?(?:-->|\Z)|[/!?]?[a-z][^<>]*>)", re.I | re.S
)
_ENTITY = re.compile(r"&#?\w+;")

# Addresses are matched in ASCII, since in a script without spaces the next word follows directly.
_URL = re.compile(r"\b(?:(?:https?|ftp)://|www\.)[!#-;=?-~]+", re.I | re.A)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+", re.A)
_HANDLE = re.compile(r"@(?<!\w@)\w+(?:[.@-]\w+)*", re.A)

_APOSTROPHES = "\u2018\u2019\u02bc\u00b4"
# Soft hyphens, Arabic's stretching stroke, joiners, direction marks and variation selectors. The
# trade mark sign goes with them, since normalizing would glue its "TM" to the word before.
_DECORATION = re.compile("[\xad\u0640\u200d-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff™]")
# Normalizing takes the vowel "am" of Thai and of Lao apart, which nobody types so.
_VOWELS_AM = "\u0e33\u0eb3"


def clean(text: str, *, lowercase: bool) -> str:
    """Return the text without HTML, URLs, e-mail addresses and handles, in Unicode form NFKC."""
    # Each `in` is far quicker than the search that it spares most texts.
    if "<" in text and _SIGN_OF_HTML.search(text):
        text = _MARKUP.sub(" ", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = _normalize(text)
    if "://" in text or "www." in text or "WWW." in text:
        text = _URL.sub(" ", text)
    if "@" in text:
        text = _HANDLE.sub(" ", _EMAIL.sub(" ", text))
    # Python lowers the Turkish İ to an i with a second dot.
    return text.lower().replace("i\u0307", "i") if lowercase else text


def _normalize(text: str) -> str:
    for apostrophe in _APOSTROPHES:
        text = text.replace(apostrophe, "'")
    text = unicodedata.normalize("NFKC", _DECORATION.sub("", text))
    for vowel in _VOWELS_AM:
        text = text.replace(unicodedata.normalize("NFKC", vowel), vowel)
    return text
