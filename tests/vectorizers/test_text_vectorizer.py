"""TextVectorizer as a scikit-learn estimator."""

import io
import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from sklearn_hmom import TextVectorizer

NOTES = ["the goal wins the match", "the goal wins", "the moon probe", "moon orbit moon"]
GAPPY = ["late goal", None, "goal"]


def names(vectorizer):
    return vectorizer.get_feature_names_out().tolist()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_df": 2},
        {"min_df": 0.5, "max_df": 0.5},
        {"max_df": 2},
        {"max_features": 2},
        {"binary": True, "dtype": np.float32},
        {"stop_words": "english", "ngram_range": (1, 3)},
        {"vocabulary": ["moon", "absent", "goal"]},
        {"analyzer": "char_wb", "ngram_range": (2, 3)},
    ],
    ids=str,
)
def test_plain_text_is_counted_as_by_count_vectorizer(options):
    ours, theirs = TextVectorizer(**options), CountVectorizer(**options)
    X, expected = ours.fit_transform(NOTES), theirs.fit_transform(NOTES)
    assert (type(X), X.dtype) == (type(expected), expected.dtype)
    assert ours.vocabulary_ == theirs.vocabulary_
    assert ours.fixed_vocabulary_ == theirs.fixed_vocabulary_
    assert_array_equal(X.toarray(), expected.toarray())
    assert_array_equal(ours.transform(NOTES).toarray(), expected.toarray())


def test_parameters_are_those_of_count_vectorizer():
    theirs = CountVectorizer(token_pattern=None).get_params()
    assert TextVectorizer().get_params() == theirs | {"n_jobs": None}
    assert repr(clone(TextVectorizer(min_df=2))) == "TextVectorizer(min_df=2)"


@pytest.mark.parametrize(
    "holder",
    [
        list,
        iter,
        lambda texts: [text.encode() if text else float("nan") for text in texts],
        lambda texts: np.array(texts, dtype=object)[:, None],
        lambda texts: pd.Series(texts, index=[7, 3, 5]),
        lambda texts: pd.Series(texts, dtype="string"),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pd.DataFrame({"text": texts}),
        pl.Series,
        lambda texts: pl.DataFrame({"text": texts}),
    ],
)
def test_any_column_with_missing_cells(holder):
    vectorizer = TextVectorizer()
    for X in vectorizer.fit_transform(holder(GAPPY)), vectorizer.transform(holder(GAPPY)):
        assert X.toarray().tolist() == [[1, 1], [0, 0], [1, 0]]


def test_numbers_among_texts_and_files():
    assert names(TextVectorizer().fit(["none", 10, 10.0, 2.5])) == ["10", "2.5", "none"]
    assert names(TextVectorizer(input="file").fit([io.BytesIO("café".encode()), None])) == ["café"]


@pytest.mark.parametrize("method", ["fit", "partial_fit", "transform"])
@pytest.mark.parametrize(
    ("X", "remedy"),
    [
        ("one text", r"\[text\]"),
        (b"one text", r"\[text\]"),
        (["new", "café".encode("cp1252")], "encoding="),
        (pd.DataFrame({"a": NOTES, "b": NOTES}), "Select it"),
        (sparse.eye(3), "Pass the texts"),
        ([["late", "goal"]], "join"),
        ({"text": NOTES}, "one string per document"),
        (None, "one string per document"),
    ],
)
def test_bad_input_names_the_remedy_and_changes_nothing(method, X, remedy):
    vectorizer = TextVectorizer().fit(NOTES)
    before = names(vectorizer)
    with pytest.raises(ValueError, match=remedy):
        getattr(vectorizer, method)(X)
    assert names(vectorizer) == before


@pytest.mark.parametrize(
    ("options", "texts", "message"),
    [
        ({}, ["", None, "?!"], "column with the text"),
        ({}, [], "column with the text"),
        ({"min_df": 9}, NOTES, "Lower min_df"),
        ({"min_df": 0}, NOTES, "min_df=0"),
        ({"max_df": 1.5}, NOTES, "max_df=1.5"),
        ({"max_features": 0}, NOTES, "max_features=0"),
        ({"n_jobs": 0}, NOTES, "n_jobs=0"),
        ({"ngram_range": (2, 1)}, NOTES, "ngram_range"),
        ({"lowercase": "no"}, NOTES, "'lowercase' parameter of TextVectorizer"),
    ],
)
def test_a_failed_fit_leaves_it_unfitted(options, texts, message):
    vectorizer = TextVectorizer(**options)
    with pytest.raises(ValueError, match=message):
        vectorizer.fit(texts)
    with pytest.raises(NotFittedError):
        vectorizer.transform(NOTES)


def test_partial_fit_appends_columns():
    vectorizer = TextVectorizer().partial_fit(NOTES)
    before, X = names(vectorizer), vectorizer.transform(NOTES).toarray()
    assert before == names(TextVectorizer().fit(NOTES))
    for batch in [], [None, ""], iter(["zoo moon", "ant"]), ["ant"]:
        vectorizer.partial_fit(batch)
    assert names(vectorizer) == [*before, "ant", "zoo"]
    assert_array_equal(vectorizer.transform(NOTES).toarray(), np.pad(X, [(0, 0), (0, 2)]))
    assert names(vectorizer.fit(["ant"])) == ["ant"]


@pytest.mark.parametrize(
    ("options", "added"),
    [
        ({"min_df": 2}, ["bee"]),
        ({"max_df": 0.4}, ["ant", "bee", "goal", "moon"]),  # "the" is in 4 of all 8 documents
        ({"max_df": 2}, ["ant", "bee"]),
        ({"max_features": 8}, ["bee"]),
        ({"max_features": 3}, []),
        ({"vocabulary": ["moon"]}, []),
    ],
    ids=str,
)
def test_partial_fit_keeps_to_the_limits(options, added):
    vectorizer = TextVectorizer(**options).fit(NOTES)
    before = names(vectorizer)
    vectorizer.partial_fit([]).partial_fit(["the bee", "bee ant", "moon", "goal"])
    assert names(vectorizer) == before + added


def test_one_document_bars_no_word():
    vectorizer = TextVectorizer(max_df=0.5).fit(NOTES).partial_fit(["bee"])
    assert "bee" in vectorizer.partial_fit(["bee", "moon"]).vocabulary_


def test_max_df_is_judged_over_all_batches():
    vectorizer = TextVectorizer(max_df=0.5).fit(NOTES)
    assert "outage" not in vectorizer.partial_fit(["the outage"] * 5).vocabulary_  # in 5 of 9
    vectorizer.partial_fit(["the outage", *["the moon"] * 2])
    assert vectorizer._too_common == {"the": 11}  # and "outage" is in 6 of 12
    assert names(vectorizer)[-1] == "outage"
    assert "burst" in vectorizer.partial_fit(["burst"] * 3).vocabulary_


@pytest.mark.parametrize("max_df", [0.5, 2])
def test_words_that_format_2_left_out_stay_out_while_they_are_common(max_df):
    state = TextVectorizer(max_df=max_df).fit(NOTES).__getstate__()
    del state["n_jobs"], state["_n_documents"]
    loaded = TextVectorizer.__new__(TextVectorizer)
    loaded.__setstate__(state | {"_too_common": ["the"], "_format_version": 2})
    assert names(loaded.partial_fit(["the ant", "bee"]))[-2:] == ["ant", "bee"]
    loaded.partial_fit(["the end", *["moon"] * 20])
    assert ("the" in loaded.vocabulary_) == (max_df == 0.5)


@pytest.mark.parametrize("word", ["打电话", "e-mail", "new york"])
def test_a_given_word_that_cannot_be_counted_warns(word):
    with pytest.warns(UserWarning, match=f"1 of the given .* such as '{word}'"):
        TextVectorizer(vocabulary=[word, "退款", "c++"]).fit(NOTES)
    assert (
        TextVectorizer(vocabulary=[word], tokenizer=lambda text: [text]).fit_transform([word]).nnz
    )


def test_a_given_vocabulary_needs_no_fit():
    X = TextVectorizer(vocabulary=["moon", "the"], stop_words="english").transform(NOTES)
    assert X.toarray().tolist() == [[0, 0], [0, 0], [1, 0], [2, 0]]


@pytest.mark.parametrize(
    ("method", "replacement", "expected"),
    [
        ("decode", lambda doc: doc[:3], ["moo", "the"]),
        ("build_preprocessor", lambda: lambda text: text[-1], ["e", "h", "n", "s"]),
        ("build_tokenizer", lambda: lambda text: [text[0]], ["m", "t"]),
        ("build_analyzer", lambda: lambda text: [len(text) // 20], [0, 1]),
    ],
)
def test_overridden_steps_are_used(method, replacement, expected):
    patched = TextVectorizer()
    setattr(patched, method, replacement)
    for vectorizer in (
        patched,
        type("Own", (TextVectorizer,), {method: staticmethod(replacement)})(),
    ):
        assert names(vectorizer.fit(NOTES)) == expected
        assert vectorizer.transform(NOTES).sum() == len(NOTES)


def test_a_long_series():
    texts = [f"w{row % 7} x{row}" if row % 9 else None for row in range(5000)]
    X = TextVectorizer().fit_transform(pd.Series(texts, index=range(5000, 0, -1), dtype="string"))
    assert (TextVectorizer().fit_transform(texts) != X).nnz == 0


def test_an_interrupted_partial_fit_changes_nothing():
    def interrupted():
        yield "new words"
        raise KeyboardInterrupt

    vectorizer = TextVectorizer().fit(NOTES)
    with pytest.raises(KeyboardInterrupt):
        vectorizer.partial_fit(interrupted())
    assert names(vectorizer) == names(TextVectorizer().fit(NOTES))


def through_skops(model):
    saved = skops.io.dumps(model)
    return skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))


@pytest.mark.parametrize("save", [deepcopy, lambda v: pickle.loads(pickle.dumps(v)), through_skops])
def test_saving(save):
    vectorizer = TextVectorizer(max_df=0.5, ngram_range=(1, 2)).fit(NOTES)
    later = ["the ant", "退款"]
    assert names(save(vectorizer).partial_fit(later)) == names(vectorizer.partial_fit(later))


@pytest.mark.parametrize("column", ["text", ["text"]])
def test_grid_search_over_a_column(column):
    table = pd.DataFrame({"text": ["dog bites man", "man bites dog"] * 4, "other": 0})
    pipe = make_pipeline(make_column_transformer((TextVectorizer(), column)), MultinomialNB())
    grid = {"columntransformer__textvectorizer__ngram_range": [(1, 1), (1, 2)]}
    search = GridSearchCV(pipe, grid, cv=2).fit(table, [0, 1] * 4)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1.0]
    assert "textvectorizer__dog bites" in search.best_estimator_[0].get_feature_names_out()
