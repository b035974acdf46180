"""What TextVectorizer counts in a text."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_hmom import TextVectorizer
from sklearn_hmom._numeric.compiled import available_builds, using

# ruff: noqa: RUF001


def words(text, **options):
    return TextVectorizer(**options).build_analyzer()(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("मुझे हिंदी पसंद है।", "मुझे हिंदी पसंद है"),
        ("தமிழ் மொழி", "தமிழ் மொழி"),
        ("مُحَمَّد، مرحـــبا", "مُحَمَّد مرحبا"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("İstanbul İSTANBUL istanbul", "istanbul istanbul istanbul"),
        ("Straße ΟΔΟΣ", "straße οδος"),
        ("didn't DIDN’T can´t I'll o'clock сім'я", "didn't didn't can't i'll o'clock сім'я"),
        ("the dog's 'bone' you're", "the dog bone you"),
        ("l'homme Türkiye’de", "l homme türkiye"),
        ("ｆｕｌｌ１２ ﬁle 𝐛𝐨𝐥𝐝 Acme™", "full12 file bold acme"),
        ("re\xadfund \ufeffnow\u200bthen", "refund now then"),
        ("C++, C# or R: wp_query _stressed_ ____", "c++ c# or r wp_query stressed"),
        ("v3.11, $1,000 at 9:30.Then 4,a a.4", "v3.11 1,000 at 9:30 then 4 a a 4"),
        ("#refund a+b", "refund a b"),
        ("⏰\ufe0f⌛ ⬆\ufe0f ▶ 🆘 © ❶go 👨👩", "⏰ ⌛ ⬆ ▶ 🆘 ❶ go 👨 👩"),
        ("👩🏽\u200d💻 ❤\ufe0f\u200d🔥👍\u200da\u200db", "👩\u200d💻 ❤\u200d🔥 👍 ab"),
        ("Col·legi coŀlegi a · b· 2·3 x·2", "col·legi col·legi a b 2 3 x 2"),
        ("Ինչո՞ւ ինչու է՞", "ինչու ինչու է"),
        ("1½ 10²³ claim¹ CO₂ 5㎏ №7", "1 1 2 10 23 claim 1 co2 5 kg no 7"),
        ("ℹ\ufe0fInfo ①②Open 1\ufe0f\u20e3Shut ⓗⓘ", "i info 1 2 open 1\u20e3 shut hi"),
        ("ㅋㅋㅠㅠ", "\u110f\u110f \u1172\u1172"),
        ("צה\u05f4ל", 'צה"ל'),
        ('"ארה"ב"', 'ארה"ב'),
        ("ג\u05f3ירפה", "ג'ירפה"),
        ("a\"b Gəncə'də", "a b gəncə"),
        ("𐐀𐐁 𞤀𞥄𞤁 𝄞", "𐐨𐐩 𞤢𞥄𞤣"),
        ("late😡😡 👍🏽 ❤️ 🇩🇪", "late 😡 😡 👍 ❤ 🇩🇪"),
    ],
)
def test_words_of_scripts_with_spaces(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("退款，用iPhone打电话", "退 款 退款 用 iphone 打 电 话 打电 电话"),
        ("ｶｰﾄﾞを使えない", "カー ード カード を 使 えな ない"),
        ("환불을 원해", "환불 불을 환불을 원해"),
        ("น้ำท่วม", "น้ำท่ ท่ว วม น้ำท่ว ท่วม"),
        ("เมือง ที่", "เมือ อง เมือง ที่"),
        ("ស្រឡាញ់", "ស្រឡា ឡាញ់ ស្រឡាញ់"),
    ],
)
def test_ngrams_keep_letters_with_their_marks(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://a.org/b?c=1&d=2, WWW.A.ORG or (www.a.org/x)", "see or"),
        ("见https://a.org/x了", "见 了"),
        ("ask first.last+tag@mail.example.org or @help_desk: 3@5", "ask or 3 5"),
        ('<p class="x">caf&eacute;&nbsp;&amp;<br>tea</p>', "café tea"),
        ("<style>p {top: 0}</style><!-- a > b -->text<script>if (a<b) go()</script>", "text"),
        ("one<br/>two<img src=a.png>", "one two"),
        ("List<String> if a<b and c>d", "list string if a b and c d"),
        ("müller@firma.de @jürgen https://wiki.example/Köln Www.a.org", ""),
        ("https://hi.example/हिंदी иван@почта.рф", ""),
        ("@mina님 ann@a.org到", "님 到"),
        ("my <style> tag<br>fails", "my tag fails"),
        ("my <style> tag<style>p {top: 0}</style>", "my tag"),
        ('add <script src="a.js"/> here<script>go()</script>', "add here"),
        ("see <!-- my bill <!-- hidden --> now", "see my bill now"),
        ("<!--[if !mso]><!-->shown<!--<![endif]-->", "shown"),
        ("if a<b the bill fails if c>d<br>", "if a b the bill fails if c d"),
        ('<!DOCTYPE html><td nowrap>a<video muted loop src="b" controls><o:p>c', "a c"),
        pytest.param(f"&#{'1' * 5000}; refund", f"{'1' * 5000} refund", id="long entity"),
        ("this&nothing didn&#39;t", "this nothing didn't"),
    ],
)
def test_markup_and_addresses_go(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize("build", available_builds())
def test_a_vocabulary_of_format_3_counts_as_before_until_it_is_fitted_again(build):
    text, parts = "col·legi ինչո՞ւ 👩🏽\u200d💻", ["col", "legi", "ինչո", "ւ", "👩", "💻"]
    state = TextVectorizer().fit(parts).__getstate__() | {"_format_version": 3}
    del state["_joins"]
    loaded = TextVectorizer()
    loaded.__setstate__(state)
    with using(build):
        assert loaded.partial_fit([text]).transform([text]).toarray().tolist() == [[1] * 6]
        assert list(loaded.fit([text]).vocabulary_) == ["col·legi", "ինչու", "👩\u200d💻"]


def test_invisible_characters_change_no_word():
    every = map(chr, [*range(0x3400), *range(0xFE00, 0x10000), *range(0xE0000, 0xE0200)])
    formats = [c for c in every if unicodedata.category(c) == "Cf" and c not in "\u200b\u200c"]
    # The other format characters are visible signs of Arabic and Syriac, or mark annotations.
    invisible = [c for c in formats if not ("\u0600" <= c < "\u0900" or "\ufff9" <= c <= "\ufffb")]
    for character in [*invisible, *"\u061c\u034f\u180b\u3164\ufe0e\U000e0100"]:
        assert words(f"co{character}op 葛{character}城") == ["coop", "葛", "城", "葛城"]


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73\u0f71", "\uff9e\u0334", "\u0344\u0323!"])
def test_a_pile_of_marks_is_sorted_before_it_is_normalized(marks, monkeypatch):
    text, normalize = "a" + marks * 40, unicodedata.normalize
    expected = normalize("NFKC", text)

    def without_reordering(form, given):  # which takes quadratic time
        assert "!" in given or normalize("NFKD", given) == "".join(
            normalize("NFKD", c) for c in given
        )
        return normalize(form, given)

    monkeypatch.setattr(unicodedata, "normalize", without_reordering)
    assert TextVectorizer().build_preprocessor()(text) == expected


@given(st.text())
def test_composed_and_decomposed_text_have_the_same_words(text):
    text += " café Việt 한국 が"
    assert words(unicodedata.normalize("NFD", text)) == words(unicodedata.normalize("NFC", text))


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_has_the_same_words_beside_other_text(text):
    assert words(f"é {text}") == ["é", *words(text)]


def test_phrases_are_of_words_and_skip_stop_words():
    options = {"ngram_range": (1, 2), "stop_words": ["the"]}
    assert words("block the card 退款 now", **options) == (
        ["block", "card", "block card", "退", "款", "退款", "now"]
    )
    assert words("a b c", ngram_range=(2, 5)) == ["a b", "b c", "a b c"]


def test_each_step_can_be_replaced():
    assert words("Café @Ann", lowercase=False) == ["Café"]
    assert words("Café @Ann", strip_accents="unicode") == ["cafe"]
    assert words("Café @Ann", preprocessor=str.lower) == ["café", "ann"]
    assert words("A-b <br> c", tokenizer=str.split) == ["a-b", "c"]
    assert words("A-b <br> c", token_pattern=r"\w-\w") == ["a-b"]
    assert words("Ａb", analyzer="char", ngram_range=(1, 2)) == ["a", "b", "ab"]
    assert words(["A", "b"], analyzer=list) == ["A", "b"]
