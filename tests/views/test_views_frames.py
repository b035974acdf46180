"""Views of pipelines that read tables, embeddings, or both."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from sklearn_hmom import (
    HierarchicalMoMClustering,
    LandmarkVectorizer,
    TextVectorizer,
    export_html,
    export_text,
    top_words,
    typical_documents,
)

TOPICS = [["goal", "match", "team"], ["moon", "orbit", "rocket"]]


def encode(texts):
    return CountVectorizer(vocabulary=np.ravel(TOPICS)).transform(texts).toarray()


def fit(first, X):
    return make_pipeline(first, HierarchicalMoMClustering(2)).fit(X)


def topics_of(model, **options):
    return sorted(sorted(words) for words in top_words(model, 3, **options))


@pytest.fixture
def table(texts):
    columns = {"note": ["private " * 99] * 20, "body": texts, "vector": list(encode(texts))}
    return pd.DataFrame(columns, index=range(40, 20, -1))


@pytest.fixture
def both():
    return make_column_transformer((LandmarkVectorizer(), "vector"), (TextVectorizer(), "body"))


def test_landmarks_are_hidden_and_so_is_the_prefix_of_the_one_step_left(both, table, texts):
    pipe = fit(both, table)
    assert topics_of(pipe) == topics_of(pipe, by="frequency") == TOPICS
    assert topics_of(pipe[-1], feature_names=both.get_feature_names_out()) == TOPICS
    assert topics_of(fit(make_union(TextVectorizer(), LandmarkVectorizer(encode)), texts)) == TOPICS


def test_two_vectorizers_of_text_keep_their_prefixes(texts):
    union = make_union(TextVectorizer(), CountVectorizer(), LandmarkVectorizer(encode))
    steps = {word.split("__")[0] for word in top_words(fit(union, texts), 6)[0]}
    assert steps == {"textvectorizer", "countvectorizer"}


def test_landmarks_are_hidden_beside_hashed_words(texts):
    hasher = HashingVectorizer(n_features=64, alternate_sign=False, norm=None)
    shown = top_words(fit(make_union(hasher, LandmarkVectorizer(encode)), texts), 99)
    used = np.unique(hasher.transform(texts).indices)
    assert {word for words in shown for word in words} == {f"x{column}" for column in used}


def test_landmarks_alone_give_sizes_and_documents(table):
    pipe = fit(make_column_transformer((LandmarkVectorizer(), "vector")), table)
    assert top_words(pipe) == [[], []]
    assert sorted(line[-4:] for line in export_text(pipe).splitlines()) == [" (8)", "(12)", "(20)"]
    best = typical_documents(pipe, table, 1)
    assert [pipe[-1].labels_[rows].tolist() for rows in best] == [[0], [1]]
    assert table.body.iloc[best[0][0]] in export_html(pipe, table.assign(note="short"))


def test_the_page_shows_the_columns_that_are_read_as_text(both, table):
    pipe = fit(both, table)
    assert export_html(pipe, table) == export_html(pipe, table, documents=table.body)
    titled = table.assign(title=table.body.str[:4])
    two = make_column_transformer((TextVectorizer(), "title"), (TextVectorizer(), "body"))
    pipe, joined = fit(two, titled), titled.title + " — " + titled.body
    assert export_html(pipe, titled) == export_html(pipe, titled, documents=joined)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("first", [CountVectorizer(), make_union(CountVectorizer())])
def test_a_table_of_one_column_is_its_texts(texts, frame, first):
    pipe = fit(first, texts)
    assert export_html(pipe, frame({"text": texts})) == export_html(pipe, texts)
    with pytest.raises(ValueError, match="expected one column of texts"):
        typical_documents(pipe, frame({"text": texts, "id": range(20)}))


def test_column_names_are_never_taken_for_documents(texts):
    pipe = fit(make_pipeline(FunctionTransformer(list), CountVectorizer()), texts)
    with pytest.raises(ValueError, match="Pass the column that holds the text"):
        typical_documents(pipe, pd.DataFrame({"text": texts}))


def test_missing_cells_are_empty_documents(texts):
    pipe = fit(TextVectorizer(), texts)
    assert texts[0] in export_html(pipe, pd.Series([None, texts[0], np.nan]))
