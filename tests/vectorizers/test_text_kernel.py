"""The compiled counting against the Python tokenizer."""

import pickle
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from sklearn_hmom import TextVectorizer
from sklearn_hmom._numeric.compiled import available_builds, compiled_module, using
from sklearn_hmom._vectorizers import counting, text

# ruff: noqa: RUF001

# Something for each rule of the cleaning and the splitting.
PIECES = [
    *"aotT19 '''._,:#+\"<>&;@/-\n\0",
    *[
        "abc",
        "the",
        "++",
        "www.",
        "WWW.",
        "http://",
        "<br>",
        "<!--",
        "-->",
        "&amp;",
        "&#39;",
        "a.b",
    ],
    *"éÉİIıßΣσ×жאב\u05f3\u05f4\u05b8’´\xa0…²₂½①ⓗℹ™ｅ＠ﬁ𝐛𐐀\ud800\udfff",
    *"\u0301\u0307\u0316\u0338\u20e3\u200b\u200c\u200d\ufe0f\xad\u09c7\u09be😡🏽🇩🇪❶",
    *"·ŀ\u0387\u055a\u055e",
    *["😡\u200d", "🏽\u200d😡"],
    *"字体あかカーｶﾞ\u3099한가ㅋㅠ\u1100\u1161\u11a8กเาำ\u0e4d\u0e31\u0e48ក\u17d2\u1039",
]
OPTIONS = [
    {},
    {"lowercase": False, "binary": True, "dtype": np.float32},
    {"stop_words": ["the", "a", "字"]},
    {"ngram_range": (1, 2), "stop_words": ["the", "a", "字"]},
    {"ngram_range": (2, 3)},
    {"preprocessor": str},
    {"strip_accents": "unicode"},
]


@pytest.fixture(autouse=True, scope="module", params=available_builds()[:-1])
def build(request):
    with using(request.param):
        yield


def random_texts(n, seed):
    """Each text draws on a few pieces, so that rare sequences of them occur."""
    rng = random.Random(seed)
    few = (rng.sample(PIECES, rng.randint(1, 6)) for _ in range(n))
    return ["".join(rng.choices(pieces, k=rng.randint(0, 12))) for pieces in few]


def assert_same(X, expected):
    expected = expected.sorted_indices()
    assert (type(X), X.dtype, X.shape) == (type(expected), expected.dtype, expected.shape)
    for part in "indptr", "indices", "data":
        assert_array_equal(getattr(X, part), getattr(expected, part))


def assert_counts_as_python(texts, **options):
    texts, later = ["one two", *texts], [each[1:] for each in texts]
    compiled, python = TextVectorizer(**options), TextVectorizer(**options)
    assert compiled._compiled_counter()
    with using("numpy"):
        expected = python.fit_transform(texts), python.transform(later)
    X = compiled.fit_transform(texts)
    assert list(compiled.vocabulary_.items()) == list(python.vocabulary_.items())
    assert_same(X, expected[0])
    assert_same(compiled.transform(later), expected[1])


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_rule(options):
    assert_counts_as_python(random_texts(4000 if not options else 1000, seed=0), **options)


@given(
    st.lists(st.lists(st.characters(exclude_categories=()) | st.sampled_from(PIECES)).map("".join)),
    st.sampled_from(OPTIONS),
)
def test_arbitrary_unicode(texts, options):
    assert_counts_as_python(texts, **options)


def test_characters_that_normalizing_joins():
    """This fails if a newer Unicode has combining letters that `may_combine` does not expect."""
    characters = "".join(
        map(chr, [*range(0x3400), *range(0xAC00, 0xAC40), *range(0x11000, 0x17000)])
    )
    parts = (unicodedata.normalize("NFD", character) for character in characters)
    assert_counts_as_python([each for each in parts if len(each) > 1])


def test_long_rows_and_long_words():
    rng = np.random.default_rng(0)
    rows = [" ".join(map(str, rng.integers(10**6, size=n))) for n in (63, 64, 65, 300, 20_000)]
    words = ["x" * n + end for n in (5, 6, 63, 64, 65, 5000) for end in ("", "a", "é", "𐐨")]
    assert_counts_as_python([*rows, " ".join(words * 2)])


def test_words_that_all_collide(monkeypatch):
    monkeypatch.setattr(counting, "HASH_KEYS", np.zeros(64, np.uint64))
    assert_counts_as_python(random_texts(300, seed=1), ngram_range=(1, 2))


@pytest.mark.parametrize("options", [{}, OPTIONS[2], OPTIONS[3], {"min_df": 2}], ids=str)
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_threads_and_small_batches(monkeypatch, n_jobs, options):
    monkeypatch.setattr(counting, "BATCH_CHARACTERS", 100)
    monkeypatch.setattr(counting, "MOST_PENDING_WORDS", 50)
    assert_counts_as_python(random_texts(500, seed=2), n_jobs=n_jobs, **options)


def test_plain_text_never_reaches_python(monkeypatch):
    cleaned = []
    monkeypatch.setattr(text, "split_words", pytest.fail)
    monkeypatch.setattr(counting, "clean", lambda each, **_: cleaned.append(each) or each)
    TextVectorizer().fit(["Didn’t reach İstanbul & Köln\xa0😡", "हिंदी", "退款，１", "ask @ann"])
    assert cleaned == ["ask @ann"]


def test_transform_from_several_threads():
    texts = random_texts(1000, seed=3)
    vectorizer = TextVectorizer().fit(texts)
    expected, saved = vectorizer.transform(texts), pickle.dumps(vectorizer)
    counting._alphabet.cache_clear()  # so that the threads also meet new characters together
    with ThreadPoolExecutor(4) as threads:
        for X in threads.map(vectorizer.transform, [texts] * 8):
            assert_same(X, expected)
    assert pickle.dumps(vectorizer) == saved
    assert b"_numeric" not in saved


def test_an_edited_vocabulary_is_followed():
    vectorizer = TextVectorizer().fit(["bill card late"])
    vectorizer.vocabulary_["invoice"] = vectorizer.vocabulary_["bill"]
    assert vectorizer.transform(["late invoice bill"]).toarray().tolist() == [[2, 0, 1, 0]]


def test_the_kernel_refuses_what_does_not_fit():
    with pytest.raises(TypeError, match="list, not a string"):
        TextVectorizer(preprocessor=str.split).fit(["a b"])
    for word, end in (2, 1), (-1, 1), (0, 2):
        entries, ends = np.array([[word, 1]], np.intc), np.array([end], np.int64)
        with pytest.raises(ValueError, match="out of range"):
            compiled_module("words").renumber(entries, ends, np.zeros(2, np.intc), False)
