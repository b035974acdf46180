"""Give a document as its reader sees it, and mask what identifies a person or an account.

As in `cleaning`, every pattern takes linear time.
"""

import html
import re
from collections import defaultdict

from .cleaning import EMAIL, ENTITY, MARKUP, SIGN_OF_HTML, replace_addresses
from .words import IN_SPACED_WORD

# What `clean` drops, and first a tag whose quoted values may hold angle brackets.
TAG = re.compile(
    r"""<(?!script|style) [a-z][\w:.-]* \s [^<>"=]* = \s* (?: "[^"]*" [^<>"]* )+ > | """
    + MARKUP.pattern,
    MARKUP.flags,
)
_TAG_NAME = re.compile(r"<(/?)([\w:.-]*)")
# HTML's phrasing elements, which continue a line. Any other tag starts a new one.
_INLINE = re.compile(
    r"<(?:!|/?(?:a|abbr|b|bd[io]|big|cite|code|del|dfn|em|font|i|img|ins|kbd|mark|nobr|q|s|samp"
    r"|small|span|strike|strong|su[bp]|time|tt|u|var|wbr)\b)",
    re.I,
)
_HIDDEN = re.compile(
    r"""<(?:head|title|template)\b | display\s*:\s*none | visibility\s*:\s*hidden
      | \shidden (?: = | \s*> | \s+[\w-]+= )""",
    re.I | re.X,
)
# A link or image, and the line that defines a reference. "x[0](y)" is code: y is no address.
_MARKDOWN_LINK = re.compile(
    r"""!?\[ ([^\[\]]*) \] \( (?=<?(?:[a-z]+:|www\.|[\w.-]*[/\#]))
        [^\s()]* (?: \([^\s()]*\) [^\s()]* )* (?: \s+"[^"()]*" )? \)""",
    re.X,
)
_MARKDOWN_REFERENCE = re.compile(r"^ {0,3}\[[^\[\]\n]+\]: +<?[a-z]+://.*\n?", re.M)
_SURROGATE = re.compile("[\ud800-\udfff]")

# Matches a text's shape, as EMAIL does. Without a scheme, a host is known by the path after it.
_IN_HOST = f"{IN_SPACED_WORD}_-"
URL = re.compile(
    rf"""(?: (?<![a-zA-Z]) [a-zA-Z]+:// | \b(?i:www)\.
           | (?<![.{_IN_HOST}]) (?:[{_IN_HOST}]+\.)+ [a-z]{{2,}} (?::\d+)? (?=/|\?\w+=)
        ) [!\#-;=?-~{IN_SPACED_WORD}]* [/=\#{_IN_HOST}]""",
    re.X | re.A,
)
_URL_PARTS = re.compile(r"([a-zA-Z]+://)?(?:[^/?#]*@)?([^/?#]*)/?(.*)")  # scheme, host and the rest

FEWEST_MASKED_DIGITS = 7  # a phone number without its area code
_BETWEEN_DIGITS = r"[ \t\xa0\u2009\u202f\u3000()/.\uff0d\u2010-\u2015-]"
_NUMBER = re.compile(rf"(?:\(?\+|\((?=\d+\)))?\d+(?:{_BETWEEN_DIGITS}{{1,3}}\d+)*")
_CURRENCY = (
    r"[$\xa2-\xa5\u058f\u09f3\u0e3f\u17db\u20a0-\u20c0\ufdfc\uffe0-\uffe6\u5143\u5186\uc6d0]"
)
_YEAR, _DAY = r"(?:1[89]|20)\d\d", r"(?:[0-2]?\d|3[01])"
_AMOUNT = r"\d{1,9}(?:[.,]\d\d?)?"
_HARMLESS = re.compile(
    rf"""(?<!\d)(?<!\d[./-])(?<!\+) (?:
        {_YEAR} [./-] {_DAY} [./-] {_DAY} | {_DAY} [./-] {_DAY} [./-] {_YEAR}
      | (?<!\d[ )])(?<!\)[ ]) {_DAY} [./-] {_DAY} [./-] \d\d
      | \d\d?:\d\d (?: -\d\d?:\d\d | :\d\d )? | \d\d?\.\d\d - \d\d?\.\d\d    # times
      | \d{{1,3}} (?:\.\d{{3}}){{1,2}}                          # 1.250.000
      | (?<!\d[ ]) (?: \d{{1,6}}\.\d\d? | \d\.\d{{1,12}} )      # decimals
      | (?:(?<={_CURRENCY})|(?<={_CURRENCY}[ ])) {_AMOUNT} (?: - {_AMOUNT} )?
      | (?: \d{{1,3}} (?:\s\d{{3}}){{1,3}} | {_AMOUNT} ) (?=\s?{_CURRENCY}(?!\s?\d))
    ) (?![./-]?\d)""",
    re.X,
)
_ROUND_NUMBERS = re.compile(rf"(?:\D*(?:{_YEAR}|[1-9]\d{{0,3}}00)(?!\d))+")  # 2019-2021, 500-1000
_DIGITS = re.compile(rf"\d(?:{_BETWEEN_DIGITS}{{0,3}}\d){{{FEWEST_MASKED_DIGITS - 1}}}")


def visible_text(text: str) -> str:
    """Return the text without HTML, hidden elements, link targets and halves of characters.

    Entities are decoded. A text with none of these comes back as it is, spaces included.
    """
    if is_html(text):
        text = _rendered(text)
    if "](" in text:
        for _ in "image", "the link around it":
            text = _MARKDOWN_LINK.sub(r"\1", text)
    if "]:" in text:
        text = _MARKDOWN_REFERENCE.sub("", text)
    if "&" in text:
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii() and _SURROGATE.search(text):  # two halves that belong together are joined
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return text


def masked(text: str) -> str:
    """Replace e-mail addresses, long numbers, and all but the host of each URL.

    A long number has seven digits or more, perhaps in groups, and is no date, time, price or list
    of years. People's names, street addresses and passwords stay.
    """
    for sign in "/?":
        if sign in text:
            text = replace_addresses([URL], sign, text, _host_of)
    if "@" in text:
        text = replace_addresses([EMAIL], "@", text, lambda _: "[email]")
    if not _DIGITS.search(text):
        return text
    parts: list[str] = []
    end = 0
    for number in _NUMBER.finditer(_HARMLESS.sub(lambda kept: "x" * len(kept[0]), text)):
        if _DIGITS.search(number[0]) and not _ROUND_NUMBERS.fullmatch(number[0]):
            parts += text[end : number.start()], "[number]"
            end = number.end()
    return "".join([*parts, text[end:]])


def is_html(text: str) -> bool:
    return "<" in text and SIGN_OF_HTML.search(text) is not None


def blanked_html(text: str, line_break: str) -> str:
    """Overwrite what no reader sees with spaces, or `line_break`s, so that positions stay."""
    parts: list[str] = []
    end = 0
    for start, stop, breaks_line in _unseen(text):
        parts += text[end:start], (line_break if breaks_line else " ") * (stop - start)
        end = stop
    return "".join([*parts, text[end:]])


def _rendered(text: str) -> str:
    """Return the lines of an HTML text, with single spaces."""
    lines: list[list[str]] = [[]]
    end = 0
    for start, stop, breaks_line in _unseen(text):
        lines[-1].append(text[end:start])
        if breaks_line:
            lines.append([])
        end = stop
    lines[-1].append(text[end:])
    return "\n".join(filter(None, (" ".join("".join(line).split()) for line in lines)))


def _unseen(text: str) -> list[tuple[int, int, bool]]:
    """Return each tag or hidden element: its start and end, and whether it breaks the line."""
    spans: list[tuple[int, int, bool]] = []
    # By name, the elements that are still open: where each starts if it is hidden, or else None.
    unclosed: defaultdict[str, list[int | None]] = defaultdict(list)
    for tag in TAG.finditer(text):
        start = tag.start()
        slash, name = _TAG_NAME.findall(tag[0][:40].lower())[0]
        if not slash:
            unclosed[name].append(start if _HIDDEN.search(tag[0]) else None)
        elif unclosed[name] and (opened := unclosed[name].pop()) is not None:
            while spans and spans[-1][1] > opened:
                opened = min(opened, spans.pop()[0])
            start = opened
        spans.append((start, tag.end(), not _INLINE.match(tag[0])))
    return spans


def _host_of(url: str) -> str:
    scheme, host, rest = _URL_PARTS.findall(url)[0]
    return f"{scheme}{host}{'/…' if rest else '/' * url.endswith('/')}"
