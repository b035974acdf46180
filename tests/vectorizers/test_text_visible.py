"""What a quote shows of a document."""

import pytest

from sklearn_hmom._vectorizers.visible import masked, visible_text

# ruff: noqa: RUF001


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>One\n  t<b>w</b>o</p><p>Three<br>four</p>", "One two\nThree\nfour"),
        ('<!-- note --><a href="https://a.org/?t=SECRET">link</a>', "link"),
        ('<a title="a > b" href="SECRET">link</a>', "link"),
        ("<head><title>T</title><style>p {top: 0}</style></head>Hi<script>go()</script>", "Hi"),
        ('<div style="display: none">a<div>b</div>c</div>d<span hidden>e</span>', "d"),
        ('<img style="display:none" src="a.gif">shown<p class="not hidden yet">too', "shown\ntoo"),
        ("<p></p>", ""),
        ("caf&eacute; &lt;b&gt; &amp;amp;", "café <b> &amp;"),
        ('see [this](https://a.org/x_(y)?t=1 "Title") and [that](/reset/1)', "see this and that"),
        ("[![logo](https://a.org/a.png)](https://a.org/b)", "logo"),
        ("see [this][1]\n[1]: https://a.org/SECRET\nbye", "see [this][1]\nbye"),
        ("late \ud83d, \ud83d\ude21 \ude21", "late , 😡 "),
    ],
)
def test_visible_text(text, expected):
    assert visible_text(text) == expected


@pytest.mark.parametrize("text", [" a  b\n", "List<String> if a<b", "x[0](y) & R&D; [sic](really)"])
def test_plain_text_is_left_alone(text):
    assert visible_text(text) == text


@pytest.mark.parametrize(
    "number",
    [
        *("4111111111111111", "4111 1111 1111 1111", "4111-1111-1111-1111", "3782 822463 10005"),
        *("07700900123", "+44 (0)20 7946 0958", "(555) 123-4567", "555.123.4567", "555-1234"),
        *("06.12.34.56.78", "06 12 34 56 78", "0171/123456", "+7 495 12-10-56", "078-05-1120"),
        *("123.456.789-09", "０９０１２３４５６７８", "٠٥٠١٢٣٤٥٦٧", "020\xa07946\u20110958"),
        *("2019 2020 1234 5678", "+1.5551234567", "+33 1 23.45 67.89"),
    ],
)
def test_long_numbers_are_masked(number):
    assert masked(f"Use {number}.") == "Use [number]."
    assert masked(f"on 2024-01-15 {number} for $20") == "on 2024-01-15 [number] for $20"


@pytest.mark.parametrize(
    "text",
    [
        "in 2019, 2019-2021 and 2019 2020 2021",
        "on 2024-01-15 10:30:00, 15.01.2024, 1/15/2024 9:30 or 01/15/24 - 01/20/24",
        "for $1250000, 1,250,000.50, 1.250.000, 1 250 000 € or 12500.99, £1250-1750, 500-1000",
        "open 9.00-17.30, room 1204, pi 3.14159265, and/or 3@5, a.org, https://a.org/ ok?",
    ],
)
def test_dates_and_prices_are_not_masked(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ask first.last+tag@mail.example.org, müller@firma.de.", "ask [email], [email]."),
        ("写信ann@a.org到", "写信[email]到"),
        ("(https://a.org/reset?token=SECRET).", "(https://a.org/…)."),
        ("www.a.org?id=7 and bit.ly/Xy1", "www.a.org/… and bit.ly/…"),
        ("ftp://ann:secret@a.org/x https://a.org#token=1", "ftp://a.org/… https://a.org/…"),
        ("INC0012345 and $4111111111111111", "INC[number] and $[number]"),
    ],
)
def test_addresses_are_masked(text, expected):
    assert masked(text) == masked(expected) == expected
