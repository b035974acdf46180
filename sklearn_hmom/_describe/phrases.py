"""Find how people write a word: its usual spelling, and the phrases that it often stands in."""

import re
import string
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._utils.typing import Floats, Ints
from .._vectorizers.visible import visible_text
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
MIN_COPIES = 5  # of a stock answer; fewer may be one person's text, sent again
N_ANSWERS = 8  # a cluster's commonest texts, which may name it
ACRONYM_LETTERS = 5  # a longer word in capitals is mostly just shouted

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
_INITIALS = re.compile(r"(?<![\w.])(?:[^\W\d]\.){2,}")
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
    """Some distinct texts of one cluster, and its stock answers with their shares of it."""

    def __init__(self, texts: list[str], answers: Sequence[tuple[str, float]] = ()) -> None:
        self.texts, self.answers = texts, answers
        self.lowered = [lower(text) for text in texts]
        self._having: dict[str, list[int]] = {}

    @cached_property
    def is_in_title_case(self) -> bool:
        """Whether most of the texts capitalize every long word, as headlines may."""
        starts = (text[:OPENING].split() for text in self.texts[:MAX_CONTEXTS])
        long_words = [[word for word in words if len(word) > 4] for words in starts]
        n_titles = sum(len(s) > 1 and all(w[0].isupper() for w in s) for s in long_words)
        return 2 * n_titles > len(long_words)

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
        if len(word) == 1 and fillers is not None and (initials := self._initials(word, contexts)):
            return [Phrase(initials, 1)]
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
            if is_run and _starts_inside_a_word(uses, len(extension[0])):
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
                    text = self._uncapitalized(self._unshouted(text, fillers or set()))
                    phrases.append(Phrase(text, len(uses) / len(contexts)))
        return phrases

    def _initials(self, letter: str, contexts: list[_Context]) -> str | None:
        """Return the commonest abbreviation, such as "U.S.", if a letter is mostly in those."""
        found = (set(_INITIALS.findall(use.text)) for use in contexts)
        counts = Counter(each for some in found for each in some if letter in lower(each))
        best = max(sorted(counts), key=counts.__getitem__, default=None)
        is_usual = best and counts[best] >= MIN_TEXTS and 2 * counts.total() >= len(contexts)
        return best if is_usual else None

    def _unshouted(self, phrase: str, fillers: Set[str]) -> str:
        """Respell the words that are in capitals only because a whole headline is."""

        def respelled(match: re.Match[str]) -> str:
            word = match[0]
            if not (word.isupper() and word.isalpha()) or NGRAM_CHARACTER.search(phrase):
                return word
            if phrase.isupper() and lower(word) in fillers and match.start() > 0:
                return lower(word)
            return word if len(word) == 1 else self._calm_spelling(word)

        return _WORD.sub(respelled, phrase)

    def _calm_spelling(self, word: str) -> str:
        """Return how a word in capitals is mostly written where its neighbors are not."""
        lowered, spellings = lower(word), Counter[str]()
        for position in self.having(lowered)[:MAX_CONTEXTS]:
            text, end = self.texts[position], 0
            while (start := _find_whole(self.lowered[position], lowered, end)) >= 0:
                end = start + len(word)
                sides = text[max(start - ACRONYM_LETTERS, 0) : start], text[end:][:ACRONYM_LETTERS]
                is_shouted = len(word) > ACRONYM_LETTERS or any(map(str.isupper, sides))
                if text[start:end] != word or not is_shouted:
                    spellings[text[start:end]] += 1
        unseen = word if len(word) <= 3 else word.title()
        return max(sorted(spellings), key=spellings.__getitem__, default=unseen)

    def _uncapitalized(self, phrase: str) -> str:
        """Drop the capital of a phrase whose first word has it only where it starts a sentence."""
        if self.is_in_title_case or not (phrase[:1].isupper() and phrase[1:].islower()):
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


def sample_texts(
    texts: Sequence[Any], labels: Ints, n_clusters: int, copies: Floats | None = None
) -> list[TextSample]:
    """Take each cluster's distinct texts of the lowest checksums, whatever the order of rows.

    A row stands for as many as `copies` says, or for one.
    """
    starts = list(map(_start, texts))
    checksums = np.fromiter(
        (zlib.crc32(text.encode(errors="replace")) for text in starts), np.int64, len(starts)
    )
    keys, rows, copy_of = np.unique(
        labels.astype(np.int64) << 32 | checksums, return_index=True, return_inverse=True
    )
    totals, samples = np.bincount(copy_of, copies, len(keys)), []
    kept = np.flatnonzero(checksums[rows] > 0)  # 0 is no text
    for some in np.split(kept, (keys[kept] >> 32).searchsorted(np.arange(1, n_clusters))):
        commonest = some[np.argsort(-totals[some], kind="stable")[:N_ANSWERS]]
        answers = [
            (_bare_answer(starts[rows[at]]), float(totals[at] / totals[some].sum()))
            for at in commonest[totals[commonest] >= MIN_COPIES].tolist()
        ]
        samples.append(TextSample([starts[row] for row in rows[some[:SAMPLE_TEXTS]]], answers))
    return samples


def _bare_answer(text: str) -> str:
    """Return a text as it is seen, on one line, and without commas and its last stop."""
    return " ".join(visible_text(text).replace(", ", " ").split()).rstrip(" .!\u3002\uff01")


def lower(text: str) -> str:
    """Lower the case and keep the length, which only the Turkish İ would change."""
    return text.replace("İ", "I").lower()


def split_phrase(text: str) -> list[str]:
    return text.replace("-", " ").split()


def _start(cell: Any) -> str:
    if isinstance(cell, str):
        return cell[:MAX_CHARACTERS]
    return cell[:MAX_CHARACTERS].decode(errors="replace") if isinstance(cell, bytes) else ""


def _find_whole(text: str, word: str, start: int = 0) -> int:
    """Return where the word next stands on its own, or -1."""
    start = text.find(word, start)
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


def _starts_inside_a_word(uses: list[_Context], n_before: int) -> bool:
    """Return True for a run that mostly follows Korean, or begins in the middle of a number."""
    n_inside = sum(
        bool(_HANGUL.match("".join(use.before[n_before:])))
        or (
            0 < n_before < len(use.before)
            and "".join(use.before[n_before - 1 : n_before + 1]).isdigit()
        )
        for use in uses
    )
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
