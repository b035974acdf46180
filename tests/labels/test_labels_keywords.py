"""Keywords as labeled documents."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union

from sklearn_hmom import LandmarkVectorizer, TextVectorizer, TopicClassifier, with_keywords

THEMES = {"sport": "goal cup match team coach fans", "space": "moon orbit probe rocket crew star"}
TRUTH = np.array([*THEMES] * 40, dtype=object)
RNG = np.random.default_rng(0)
TEXTS = [" ".join(RNG.choice(THEMES[theme].split(), 4)) for theme in TRUTH]
KEYWORDS = {"sport": ["goal"], "space": ["moon", "orbit"]}


def encode(texts):
    return HashingVectorizer(n_features=64).transform(texts).toarray()


@pytest.mark.parametrize(
    "vectorizer",
    [
        TextVectorizer(),
        CountVectorizer(min_df=2),
        TfidfVectorizer(),
        HashingVectorizer(alternate_sign=False),
        make_union(TextVectorizer(), LandmarkVectorizer(encode)),
    ],
)
def test_keywords_alone_classify_documents_that_lack_them(vectorizer):
    pipe = make_pipeline(vectorizer, TopicClassifier(unlabeled=-1))
    pipe.fit(*with_keywords(TEXTS, KEYWORDS))
    assert_array_equal(pipe.predict(TEXTS), TRUTH)
    assert list(pipe.predict(["coach team", "rocket crew"])) == ["sport", "space"]


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (TEXTS, list),
        (tuple(TEXTS), list),
        (iter(TEXTS), list),
        (np.array(TEXTS), np.ndarray),
        (np.array(TEXTS)[:, None], np.ndarray),
        (pd.Series(TEXTS, index=np.arange(80)[::-1], name="text"), pd.Series),
        (pd.Series(TEXTS, dtype="category", name="text"), pd.Series),
        (pd.DataFrame({"text": TEXTS}, index=[0] * 80), pd.DataFrame),
        (pl.Series("text", TEXTS), pl.Series),
        (pl.DataFrame({"text": TEXTS}), pl.DataFrame),
    ],
)
def test_the_container_is_kept(texts, kind):
    longer, y = with_keywords(texts, KEYWORDS)
    assert type(longer) is kind
    assert list(np.ravel(longer)) == [*TEXTS, "goal", "moon", "orbit"]
    assert np.shape(longer)[1:] == getattr(texts, "shape", ())[1:]
    assert list(getattr(longer, "columns", [getattr(longer, "name", "text")])) == ["text"]
    assert list(y) == [-1] * 80 + ["sport", "space", "space"]
    assert len(TEXTS) == 80


def test_a_table_passes_through_a_column_transformer():
    table = pd.DataFrame({"text": TEXTS})
    columns = make_column_transformer((TextVectorizer(), "text"))
    pipe = make_pipeline(columns, TopicClassifier(unlabeled=np.nan))
    pipe.fit(*with_keywords(table, KEYWORDS, unlabeled=np.nan))
    assert pipe.score(table, TRUTH) == 1


def test_keywords_join_the_labels_so_far():
    y = pd.Series(["sport", "-1.0", "art"], index=[2, 1, 0])
    assert list(with_keywords(["a", "b", "c"], {"space": {"z", "y"}}, y)[1]) == [
        *("sport", -1, "art", "space", "space")
    ]
    numbers = with_keywords(["a", "b"], {0: ["x"], 1: ["y"]}, np.array([1, -1]))[1]
    assert (numbers.dtype.kind, numbers.tolist()) == ("i", [1, -1, 0, 1])


@pytest.mark.parametrize("classes", [[True, False], [7, 2**63 + 1]])
def test_flags_and_hashes_stay_what_they_are(classes):
    pipe = make_pipeline(TextVectorizer(), TopicClassifier(unlabeled=-1))
    pipe.fit(*with_keywords(TEXTS, dict(zip(classes, KEYWORDS.values(), strict=True))))
    assert repr(pipe.predict(TEXTS[:2]).tolist()) == repr(classes)


@pytest.mark.parametrize("vectorizer", [TextVectorizer(), CountVectorizer(min_df=2)])
def test_an_unknown_keyword_gets_a_warning_that_names_its_class(vectorizer):
    pipe = make_pipeline(vectorizer, TopicClassifier(unlabeled=-1))
    with pytest.warns(UserWarning, match="class 'sport' have no word.*row 81"):
        pipe.fit(*with_keywords(TEXTS, {**KEYWORDS, "sport": ["goal", "gaol"]}))
    assert_array_equal(pipe.predict(TEXTS), TRUTH)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keywords": {"a": "goal, world cup"}}, r"'a' are one string.*\['goal', 'world cup'\]"),
        ({"keywords": {"a": "goal cup"}}, r"\['goal', 'cup'\]"),
        ({"keywords": {"a": []}}, "one or more"),
        ({"keywords": {"a": ["goal", " "]}}, "none of them blank"),
        ({"keywords": {"a": None}}, "one or more"),
        ({"keywords": ["goal"]}, "Pass a dict"),
        ({"keywords": {}}, "Pass a dict"),
        ({"keywords": {"-1": ["goal"]}}, "cannot be told from"),
        ({"keywords": {0.5: ["goal"]}}, "continuous"),
        ({"y": [0, -1]}, "mix strings and numbers"),
        ({"y": ["sport"]}, "1 labels, but X has 2 rows"),
        ({"unlabeled": None}, "marks no row"),
        ({"texts": "one text"}, "one column"),
        ({"texts": pd.DataFrame({"a": ["x"], "b": ["y"]})}, "one column"),
        ({"texts": sp.eye_array(1)}, "raw documents"),
    ],
)
def test_bad_keywords_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        with_keywords(**{"texts": ["a", "b"], "keywords": KEYWORDS, **arguments})
