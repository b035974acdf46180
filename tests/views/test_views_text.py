import re

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from sklearn_hmom import SIDIWO, export_text


def test_every_node_shows_its_size_and_words(news, words):
    assert export_text(news, n_words=2, feature_names=words).splitlines() == [
        "node 0 (1,250): orbit, moon",
        "├─ node 1 (1,230): team, puck",
        "│  ├─ cluster 0 (1,200): puck, ice",
        "│  └─ cluster 1 (30): bat, pitch",
        "└─ cluster 2 (20): orbit, moon",
    ]


def test_a_depth_limit_says_what_it_hides(news, words):
    assert export_text(news, n_words=1, max_depth=1, feature_names=words).splitlines() == [
        "node 0 (1,250): orbit",
        "├─ node 1 (1,230 in 2 clusters): team",
        "└─ cluster 2 (20): orbit",
    ]
    assert export_text(news, n_words=1, max_depth=0) == "node 0 (1,250 in 3 clusters): x6"
    assert export_text(news, max_depth=9) == export_text(news)


def test_names_may_be_any_labels_and_none_is_no_name(news):
    text = export_text(news, n_words=1, leaf_names=np.array([0, None, "space"], dtype=object))
    assert [line.split("─ ")[1] for line in text.splitlines()[2:]] == [
        "cluster 0 [0] (1,200): x2",
        "cluster 1 (30): x4",
        "cluster 2 [space] (20): x6",
    ]


@pytest.mark.parametrize(
    "names",
    [
        {2: "space", 0: "hockey"},
        {"2": "space", "0": "hockey"},
        pd.Series({2: "space", 0: "hockey"}),
        pd.Series({2.0: "space", 1.0: None, 0.0: "hockey"}),
        pd.Series(["hockey", None, "space"], dtype="string"),
        pd.Series(["hockey", None, "space"], index=["c", "b", "a"]),
        pd.Series(["hockey", None, "space"], index=[1, 2, 3]),
        pd.Categorical(["hockey", None, "space"]),
        ["hockey", np.float32("nan"), "space"],
    ],
)
def test_names_follow_their_keys_and_missing_ones_are_left_out(news, names):
    found = re.findall(r"cluster (\d) \[(.*)\]", export_text(news, leaf_names=names))
    assert found == [("0", "hockey"), ("2", "space")]


def test_stored_names_show_unless_others_are_given(news, with_tree):
    named = with_tree(news, names=("all", "sport", "space", "hockey", "baseball"))
    text = export_text(named, leaf_names={0: "ice", 1: None, 2: ""})
    assert re.findall(r"(\w+ \d) \[(.*)\]", text) == [
        ("node 0", "all"),
        ("node 1", "sport"),
        ("cluster 0", "ice"),
        ("cluster 1", "baseball"),
    ]


def test_control_characters_are_escaped_and_other_text_is_kept(news, words):
    words[6:] = ["two\nlines\x1b[2J\u2028\u202e\ud800", "月 <b>é</b>"]
    text = export_text(news, n_words=2, feature_names=words, leaf_names=["", "", "a\r\tb"])
    assert len(text.splitlines()) == 5
    assert text.endswith(r"[a\r\tb] (20): two\nlines\x1b[2J\u2028\u202e\ud800, 月 <b>é</b>")


def test_one_leaf(news, words):
    assert (
        export_text(news.cut(1), n_words=2, feature_names=words) == "cluster 0 (1,250): moon, orbit"
    )


def test_flat_topics_hang_from_one_root(texts):
    lines = export_text(make_pipeline(CountVectorizer(), SIDIWO(2)).fit(texts)).splitlines()
    heads = [line.split(":")[0] for line in lines]
    assert heads == ["node 0 (20)", "├─ cluster 0 (12)", "└─ cluster 1 (8)"]


def test_a_very_deep_tree_prints(deep):
    lines = export_text(deep, n_words=1).splitlines()
    assert len(lines) == 2201
    assert lines[1100] == "│  " * 1099 + "├─ cluster 0 (1): x0"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_words": 0}, "n_words=0 is not valid"),
        ({"max_depth": -1}, "max_depth=-1 is not valid"),
        ({"leaf_names": ["a"]}, "1 entries, but there are 3 clusters. Pass one entry per cluster"),
        ({"leaf_names": {"a", "b", "c"}}, "set, not a flat sequence"),
        ({"leaf_names": {3: "a"}}, "key 3, which is no cluster. Use cluster numbers from 0 to 2"),
        ({"leaf_names": {"a": 0}}, "key 'a', which is no cluster"),
        ({"leaf_names": pd.Series(["a", "b", "c"], [3, 1, 2])}, "key 3, which is no cluster"),
        ({"leaf_names": pd.Series(["a", "b"], [1, 1])}, "names a cluster twice"),
    ],
)
def test_bad_options_are_refused(news, options, message):
    with pytest.raises(ValueError, match=message):
        export_text(news, **options)


def test_a_line_does_not_repeat_its_name(news, words, with_tree):
    named = with_tree(news, names=("all", "Teams", "orbit, Moon", "Pucks", None))
    assert export_text(named, n_words=2, feature_names=words).splitlines() == [
        "node 0 [all] (1,250)",
        "├─ node 1 [Teams] (1,230)",
        "│  ├─ cluster 0 [Pucks] (1,200): ice, team",
        "│  └─ cluster 1 (30): bat, pitch",
        "└─ cluster 2 [orbit, Moon] (20): the",
    ]
    assert "(1,230 in 2 clusters): puck" in export_text(named, max_depth=1, feature_names=words)


def test_a_huge_word_is_shortened(news, words):
    words[6] = "ab12" * 10_000
    assert export_text(news, n_words=1, feature_names=words).endswith(f": {words[6][:79]}…")


def test_a_topic_tree_has_categories_and_no_other_nodes(grouped):
    lines = export_text(grouped(n_blank=70, passages=True)).splitlines()
    assert [re.sub(r" \d+ \[", " [", line).partition("):")[0].strip(")") for line in lines] == [
        "all documents (130",
        "├─ category [Delivery] (50",
        "│  ├─ cluster [Late] (30",
        "│  └─ cluster [Lost] (20",
        "├─ category [Money] (10",
        "│  └─ cluster [Cards] (10",
        "└─ cluster [Other] (70",
        "A document counts under each theme that it mentions, so shares can add up to over 100%.",
        "Blank documents, in Other: 70",
    ]
