"""Find how people write a word: its usual spelling, and the phrases that it often stands in."""

import re
import string
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from .._utils.typing import Floats, Ints
from .._vectorizers.words import NGRAM_CHARACTER

SAMPLE_TEXTS = 200  # per cluster
MAX_CHARACTERS = 3000  # read from the start of each text
MAX_CONTEXTS = 48  # texts in which a word is looked up; enough to tell a third from a fifth
MIN_TEXTS = 3  # that have a phrase; fewer may be chance, or one person's words
# A phrase must be in this share of the texts that have its word. A run of characters needs more,
# since nothing else marks where its words end.
MIN_PHRASE_SHARE, MIN_RUN_SHARE = 0.3, 0.5
# A phrase is cut short if this share of its uses go on with the same word or character.
BOUND = 0.8
MAX_WORDS, MAX_RUN = 4, 16  # in a phrase, and characters in a run
OPENING = 160  # characters: a title, or a sentence or two
REACH = 80  # characters read before a word

_PUNCTUATION = (
    re.escape(string.punctuation)
    + "\xa1\xab\xbb\xbf\u060c\u061b\u061f\u0964\u2010-\u205e\u3001-\u3004\u3008-\u301f\u30fb"
    + "\uff01-\uff0f\uff1a-\uff20"
)
# `\w` would lack the marks that many scripts write their vowels with.
_LETTER = re.compile(rf"[^\s{_PUNCTUATION}]")
_WORD = re.compile(f"{_LETTER.pattern}+")
# These read the same backward, so they serve for the reversed text before a word too.
_WORDS = re.compile(rf"(?:[ -]{_WORD.pattern}(?:'{_WORD.pattern})?){{0,{MAX_WORDS}}}")
_CHARACTERS = re.compile(rf"(?: ?{_LETTER.pattern}){{0,{MAX_RUN}}}")
# Japanese writes its particles in hiragana, so a run does not grow backward into them. Korean has
# spaces, so a run that starts inside a word is only an ending.
_HIRAGANA, _HANGUL = re.compile("[\u3041-\u3096]"), re.compile("[\uac00-\ud7a3]")
_FILLER = " "  # stands for any function word; in a run of characters, it is the space

_Extension = tuple[tuple[str, ...], tuple[str, ...]]  # units before and after a word, nearest first


class Phrase(NamedTuple):
    """A run of words or characters around a word."""

    text: str  # its commonest spelling
    share: float  # of the texts that have the word


class _Context(NamedTuple):
    """One use of a word, with the words or characters around it in its clause, nearest first."""

    text: str
    start: int
    end: int
    before: Sequence[str]
    after: Sequence[str]
    # The same, with _FILLER for each function word:
    keys_before: Sequence[str]
    keys_after: Sequence[str]


class TextSample:
    """Some distinct texts of one cluster."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.lowered = [lower(text) for text in texts]
        self._having: dict[str, list[int]] = {}

    def having(self, word: str) -> list[int]:
        """Return the positions of the texts that have the word, or a longer form of it."""
        if word not in self._having:
            self._having[word] = [at for at, text in enumerate(self.lowered) if word in text]
        return self._having[word]

    def opening_shares(self, words: list[str]) -> Floats | None:
        """Return the share of texts whose opening has each word; None if most texts are short."""
        if sum(len(text) > 2 * OPENING for text in self.texts) <= len(self.texts) / 2:
            return None
        openings = "\n".join(text[:OPENING] for text in self.lowered)
        counts = Counter(_WORD.findall(openings))
        uses = [
            counts[word] or (not word.isascii() or not word.isalnum()) * openings.count(word)
            for word in words
        ]
        shares: Floats = np.array(uses) / len(self.texts)
        return shares

    def phrases(self, word: str, fillers: Set[str] | None) -> list[Phrase]:
        """Return the word as it is written, and every whole phrase around it that is common.

        `fillers` are the function words. They count as one, so "cancel a payment" and "cancel my
        payment" add up. With None, the word is a character n-gram and grows by characters.
        """
        contexts = self._contexts(word, fillers)
        is_run = fillers is None
        needed = max(MIN_TEXTS, (MIN_RUN_SHARE if is_run else MIN_PHRASE_SHARE) * len(contexts))
        room = MAX_RUN - len(word) if is_run else MAX_WORDS - len(word.split())
        found: dict[_Extension, list[_Context]] = {((), ()): contexts} if contexts else {}
        pending, whole = list(found), []
        while pending:
            extension = pending.pop()
            uses, n_added = found[extension], sum(map(len, extension))
            longer = {key: some for key, some in _by_next(uses, extension) if len(some) >= needed}
            if n_added < room:
                pending += [key for key in longer if key not in found]
                found |= longer
            if is_run and _starts_inside_korean(uses, len(extension[0])):
                continue
            if not is_run and _ends_before_its_noun(uses, extension):
                continue
            bound = (key for key, some in longer.items() if len(some) >= BOUND * len(uses))
            if all(_added(extension, key) == _FILLER for key in bound) or not (n_added or is_run):
                whole.append(extension)
        phrases = []
        for before, after in whole:
            # One character that is added to a whole word is seldom a word itself.
            shorter = {(before[:-1], after), (before, after[:-1])} - {(before, after)}
            if not is_run or shorter.isdisjoint(whole):
                uses = found[before, after]
                text, n_texts = _spelling(uses, len(before), len(after), is_run)
                if n_texts >= MIN_TEXTS or not (before or after):
                    phrases.append(Phrase(self._uncapitalized(text), len(uses) / len(contexts)))
        return phrases

    def _uncapitalized(self, phrase: str) -> str:
        """Drop the capital of a phrase whose first word has it only where it starts a sentence."""
        if not (phrase[:1].isupper() and phrase[1:].islower()):
            return phrase
        first = phrase.split()[0]
        befores = (part for text in self.texts for part in text.split(first)[:-1])
        is_name = any(before.rstrip(" ")[-1:] not in ".!?\n" for before in befores)
        return phrase if is_name else lower(phrase)

    def _contexts(self, word: str, fillers: Set[str] | None) -> list[_Context]:
        """Return the first use of the word in each text, up to MAX_CONTEXTS of them."""
        contexts = []
        for position in self.having(word):
            text, lowered = self.texts[position], self.lowered[position]
            start = lowered.find(word) if fillers is None else _find_whole(lowered, word)
            if start < 0:
                continue
            end, backward = start + len(word), lowered[max(start - REACH, 0) : start][::-1]
            if fillers is None:
                backward = _HIRAGANA.split(backward, maxsplit=1)[0]
                sides = _match(_CHARACTERS, backward, 0), _match(_CHARACTERS, lowered, end)
                contexts.append(_Context(text, start, end, *sides, *sides))
            else:
                before = split_phrase(_match(_WORDS, backward, 0)[::-1])[::-1]
                after = split_phrase(_match(_WORDS, lowered, end))
                keys = [[_FILLER if w in fillers else w for w in side] for side in (before, after)]
                contexts.append(_Context(text, start, end, before, after, *keys))
            if len(contexts) == MAX_CONTEXTS:
                break
        return contexts


def sample_texts(texts: Sequence[Any], labels: Ints, n_clusters: int) -> list[TextSample]:
    """Take each cluster's distinct texts of the lowest checksums, whatever the order of rows."""
    checksums = np.fromiter(
        (zlib.crc32(_start(text).encode(errors="replace")) for text in texts), np.int64, len(texts)
    )
    keys, rows = np.unique(labels.astype(np.int64) << 32 | checksums, return_index=True)
    rows, clusters = rows[checksums[rows] > 0], keys[checksums[rows] > 0] >> 32  # 0 is no text
    groups = np.split(rows, clusters.searchsorted(np.arange(1, n_clusters)))
    return [
        TextSample([_start(texts[row]) for row in rows[:SAMPLE_TEXTS].tolist()]) for rows in groups
    ]


def lower(text: str) -> str:
    """Lower the case and keep the length, which only the Turkish İ would change."""
    return text.replace("İ", "I").lower()


def split_phrase(text: str) -> list[str]:
    return text.replace("-", " ").split()


def _start(cell: Any) -> str:
    if isinstance(cell, str):
        return cell[:MAX_CHARACTERS]
    return cell[:MAX_CHARACTERS].decode(errors="replace") if isinstance(cell, bytes) else ""


def _find_whole(text: str, word: str) -> int:
    """Return where the word first stands on its own, or -1."""
    start = text.find(word)
    while start >= 0 and (_is_letter(text, start - 1) or _is_letter(text, start + len(word))):
        start = text.find(word, start + 1)
    return start


def _is_letter(text: str, at: int) -> bool:
    """A script without spaces does not count: it follows a foreign word directly."""
    return at >= 0 and bool(_LETTER.match(text, at)) and not NGRAM_CHARACTER.match(text, at)


def _match(pattern: re.Pattern[str], text: str, start: int) -> str:
    match = pattern.match(text, start)
    return match[0] if match else ""


def _by_next(
    uses: list[_Context], extension: _Extension
) -> Iterator[tuple[_Extension, list[_Context]]]:
    """Group the uses of a phrase by the next unit on its left, and again by that on its right."""
    before, after = extension
    left, right = defaultdict(list), defaultdict(list)
    for use in uses:
        if len(use.before) > len(before):
            left[use.keys_before[len(before)]].append(use)
        if len(use.after) > len(after):
            right[use.keys_after[len(after)]].append(use)
    yield from ((((*before, unit), after), some) for unit, some in left.items())
    yield from (((before, (*after, unit)), some) for unit, some in right.items())


def _starts_inside_korean(uses: list[_Context], n_before: int) -> bool:
    n_inside = sum(bool(_HANGUL.match("".join(use.before[n_before:]))) for use in uses)
    return 2 * n_inside > len(uses)


def _ends_before_its_noun(uses: list[_Context], extension: _Extension) -> bool:
    """Return True for a phrase such as "order a new", which a content word mostly follows."""
    before, after = extension
    following = [use.keys_after[len(after)] for use in uses if len(use.after) > len(after)]
    n_open = len(following) - following.count(_FILLER)
    return _FILLER in (*before, *after) and n_open >= BOUND * len(uses)


def _added(extension: _Extension, longer: _Extension) -> str:
    return longer[0][-1] if longer[0] != extension[0] else longer[1][-1]


def _spelling(uses: list[_Context], n_before: int, n_after: int, is_run: bool) -> tuple[str, int]:
    """Return the commonest way to write a phrase, and how many of the uses have its words."""
    spellings: Counter[str] = Counter()
    for text, start, end, before, after, _, _ in uses:
        if is_run:
            spellings[text[start - n_before : end + n_after]] += 1
        else:  # one space or hyphen comes with each word
            left, right = sum(map(len, before[:n_before])), sum(map(len, after[:n_after]))
            spellings[text[start - n_before - left : end + n_after + right]] += 1
    best = max(spellings, key=lambda text: (spellings[text], text))
    words = split_phrase(lower(best))
    return best, sum(n for text, n in spellings.items() if split_phrase(lower(text)) == words)
