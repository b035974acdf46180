"""Where a text is divided into sentences and clauses."""

import textwrap
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_hmom._vectorizers.sentences import LONGEST, split_clauses, split_sentences

# ruff: noqa: RUF001


def parts(text, split=split_sentences):
    return [text[start:end] for start, end in split(text)]


@pytest.mark.parametrize(
    "divided",
    [
        "Great room.¦ Bad breakfast!¦ Why?¦ No idea",
        "great room.¦ bad breakfast.¦ no wifi",
        "Great room.¦ bad breakfast",
        "great room.¦Bad breakfast.¦terrible wifi!¦never again",
        "Nice view .¦ Small room . . .¦ Fine",
        "loved it...¦then it broke…¦ sad",
        "It took 3.5 hours, e.g. on Monday in the U.S. and at 5 p.m. here.¦ Too long",
        "Dr. Lee and Mrs. J. Smith of Acme Ltd. were kind.¦ See No. 5, т.е. это",
        "Towels, soap etc. were missing.¦ The TV.¦ I give it 2.¦ 5 stars is a joke",
        "I used booking.com, Node.JS, java.lang.String and report.docx.¦ Fine",
        "See https://a.org/Page.Two?x=1!b.¦ Or a.org/b?c=d.¦ Mail Ann.Miller@firm.example.¦ Bye",
        '"Is it free?" she asked (twice!) and left.¦ "No."¦ (So be it.)¦ Yes!, ok',
        "Great! 😀😀¦ Bad wifi",
        "price¦\nservice¦\r\n\r\nthe view",
        "Likes:¦\n- the pool¦\n- the bar¦ • the gym¦ • the spa",
        "1. price¦ 2. service¦ 3. the view",
        "1. The price.¦\n2. The service",
        "房间很好。¦早餐很差！¦“为什么？”¦他问.¦好",
        "कमरा अच्छा था।¦ नाश्ता खराब था।",
        "هل الغرفة نظيفة؟¦ نعم",
        "ห้องพักสะอาดมาก¦ อาหารเช้าไม่อร่อย¦ ราคา 500 บาท",
        "방이 좋음.¦ 조식은 별로",
        "Good.¦&nbsp;Caf&eacute; &amp; bar were &quot;shut.&quot;¦ Sad",
        "???",
    ],
)
def test_sentences(divided):
    expected = [part.strip().removeprefix("&nbsp;") for part in divided.split("¦")]
    assert parts(divided.replace("¦", "")) == expected


def test_html_blocks_end_a_sentence_and_what_is_unseen_has_none():
    text = (
        "<head><title>Hi. There</title><style>p.a {top: 0}</style></head><p>Great room</p>"
        '<p>See <a href="a.b?c. D">this</a> now<br>So <b>good.</b> <!-- No. Never -->Bye</p>'
    )
    assert parts(text) == [
        "Great room",
        'See <a href="a.b?c. D">this</a> now',
        "So <b>good.</b>",
        "Bye",
    ]


@pytest.mark.parametrize("prefix", ["", "> "])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_hard_wrapping_ends_no_sentence(prefix, newline):
    first = "I ordered a lamp three weeks ago and was told that it would come from the depot in "
    first += "Leeds within two days, but nobody has been able to tell me where it is."
    lines = ["Hello", *textwrap.wrap(f"{first} Please help.", 72), "", "Ann"]
    found = parts(newline.join(prefix + line for line in lines))
    assert [" ".join(part.replace(">", "").split()) for part in found] == (
        ["Hello", first, "Please help.", "Ann"]
    )


def test_long_items_of_a_list_stay_apart():
    item = "The staff at the front desk were friendly and quick to help us out"
    assert parts(f"{item}\n{item}") == [item, item]
    assert len(parts(f"- {item.lower()}\n- {item.lower()}")) == 2


@pytest.mark.parametrize("text", ["", " \n\t", "<p> </p><!-- note -->", "&nbsp;"])
def test_a_blank_text_has_no_sentence(text):
    assert split_sentences(text) == split_clauses(text) == []


def test_a_rule_between_sentences_is_none():
    assert parts("Thanks\n-----\nAnn") == ["Thanks", "Ann"]


@pytest.mark.parametrize(("unit", "joint"), [("word", " "), ("a b c,", " "), ("字", ""), ("กี่", "")])
def test_a_text_without_stops_is_divided_between_its_units(unit, joint):
    text = joint.join([unit] * 1000)
    found = parts(text)
    assert joint.join(found) == text
    assert all(LONGEST / 5 < len(part) <= LONGEST and part.startswith(unit) for part in found)


@pytest.mark.parametrize(
    "divided",
    [
        "Great room,¦ bad breakfast;¦ no wifi:¦ sad—¦really",
        "It cost 1,000 or 3,5 at 9:30 :) on a non-smoking floor,¦too much",
        "Caf&eacute; at https://a.org/a,b;c was shut",
        "房间很好，¦早餐很差、¦没有网络；¦服务员态度很好¦ 下次再来",
        "الغرفة نظيفة،¦ الفطور سيء",
    ],
)
def test_clauses(divided):
    expected = [part.strip() for part in divided.split("¦")]
    assert parts(divided.replace("¦", ""), split_clauses) == expected


@pytest.mark.parametrize("split", [split_sentences, split_clauses])
@given(st.lists(st.sampled_from([*'aB1 \n.!,")•字😀', "1. ", "2. ", "word " * 30])).map("".join))
def test_passages_are_trimmed_in_order_and_lose_no_word(split, text):
    spans = split(text)
    assert all(a[1] <= b[0] for a, b in pairwise(spans))
    found = parts(text, split)
    assert all(part and part == part.strip() and len(part) <= LONGEST for part in found)
    assert [*filter(str.isalnum, "".join(found))] == [*filter(str.isalnum, text)]
    assert bool(found) == bool(text.strip())
