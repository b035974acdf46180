"""Finding the model and its words in whatever the user passes."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from sklearn_hmom import (
    SIDIWO,
    HierarchicalMoMClustering,
    TextVectorizer,
    TopicClassifier,
    TopicLabelEstimator,
    TopicTreeDisplay,
    document_info,
    export_html,
    export_text,
    top_words,
    topic_info,
    typical_documents,
)

TOPICS = [["goal", "match", "team"], ["moon", "orbit", "rocket"]]
WORD_VIEWS = [top_words, topic_info, export_text, export_html, TopicTreeDisplay.from_estimator]


def topics_of(model, **options):
    return sorted(sorted(words) for words in top_words(model, 3, **options))


def tree():
    return HierarchicalMoMClustering(2)


def padded(texts):
    return [f"{text} aardvark" for text in texts]


@pytest.mark.parametrize(
    "steps",
    [
        [CountVectorizer(), tree()],
        [CountVectorizer(), SIDIWO(2)],
        [CountVectorizer(), tree(), TopicLabelEstimator()],
        [CountVectorizer(), "passthrough", TfidfTransformer(), None, tree()],
        [make_pipeline(CountVectorizer(), TfidfTransformer()), make_pipeline(tree())],
        [FunctionTransformer(padded), CountVectorizer(), VarianceThreshold(), tree()],
        [FunctionTransformer(padded, feature_names_out="one-to-one"), CountVectorizer(), tree()],
    ],
)
def test_pipelines_supply_words_and_count_texts(steps, texts):
    pipe = make_pipeline(*steps).fit(texts, [0] * 12 + [1] * 8)
    assert topics_of(pipe) == TOPICS
    is_space = [[row >= 12 for row in rows] for rows in typical_documents(pipe, texts, 3)]
    assert sorted(is_space) == [[False] * 3, [True] * 3]


def test_a_classifier_shows_its_tree_with_each_leafs_class(texts):
    classes = np.array(["sport"] * 12 + ["space"] * 8)
    pipe = make_pipeline(CountVectorizer(), TopicClassifier()).fit(texts, classes)
    clusters = topic_info(pipe, texts, n_words=1)
    assert clusters["name"].tolist() == classes[clusters["row"].tolist()].tolist()
    assert [word in TOPICS[0] for word in clusters["words"]] == list(clusters["name"] == "sport")
    assert document_info(pipe, texts)["name"].tolist() == classes.tolist()
    assert f"cluster 0 [{clusters['name'][0]}]" in export_text(pipe)
    assert "cluster 0 [mine]" in export_text(pipe, leaf_names={0: "mine"})


def test_frozen_steps_are_opened(texts):
    topics = make_pipeline(CountVectorizer(), tree()).fit(texts)
    assert topics_of(make_pipeline(FrozenEstimator(topics), TopicLabelEstimator())) == TOPICS


def test_column_transformer_supplies_words(texts):
    table = pd.DataFrame({"id": range(20), "body": texts}, index=range(40, 20, -1))
    pipe = make_pipeline(make_column_transformer((CountVectorizer(), "body")), tree()).fit(table)
    assert topics_of(pipe) == [[f"countvectorizer__{word}" for word in row] for row in TOPICS]
    best = typical_documents(pipe, table, 1)
    assert [pipe[-1].labels_[rows].tolist() for rows in best] == [[0], [1]]
    assert f'"{best[1][0]}": "{texts[best[1][0]]}"' in export_html(
        pipe, table, documents=table.body
    )


def test_dataframe_columns_are_words_unless_others_are_given(texts):
    vectorizer = CountVectorizer().fit(texts)
    columns = vectorizer.get_feature_names_out()
    table = pd.DataFrame(vectorizer.transform(texts).toarray(), columns=columns)
    table.insert(0, "unused", 0)
    model = tree().fit(table)
    assert topics_of(model) == TOPICS
    loud = pd.Series(table.columns.str.upper(), index=range(7, 0, -1))
    assert topics_of(model, feature_names=loud) == np.char.upper(TOPICS).tolist()
    assert [model.labels_[rows].tolist() for rows in typical_documents(model, table, 1)] == [
        [0],
        [1],
    ]


@pytest.mark.parametrize("between", ["passthrough", TfidfTransformer()])
def test_hashed_words_go_by_column_number(texts, between):
    hasher = HashingVectorizer(n_features=2**12, alternate_sign=False, norm=None)
    columns = hasher.transform([" ".join(topic) for topic in TOPICS])
    expected = sorted(sorted(f"x{column}" for column in row.indices) for row in columns)
    assert topics_of(make_pipeline(hasher, between, tree()).fit(texts)) == expected


@pytest.mark.parametrize("view", [*WORD_VIEWS, partial(typical_documents, X=[[1]])])
def test_a_view_needs_a_fitted_topic_model(view):
    for unfitted in (tree(), SIDIWO(), TopicClassifier(), make_pipeline(CountVectorizer(), tree())):
        with pytest.raises(NotFittedError, match="Call 'fit'"):
            view(unfitted)
    with pytest.raises(TypeError, match=r"no topic model in this Pipeline\. Pass a fitted"):
        view(make_pipeline(CountVectorizer(), KMeans()))


@pytest.mark.parametrize("view", WORD_VIEWS)
def test_feature_names_must_match_the_columns(view, news, words):
    with pytest.raises(ValueError, match=r"7 entries, but there are 8 columns.*get_feature_names"):
        view(news, feature_names=words[:-1])
    # A vectorizer's vocabulary_ has the right length, and the wrong order.
    for names in (dict.fromkeys(words), set(words), "abcdefgh", np.array(words)[:, None], 8):
        with pytest.raises(ValueError, match="not a flat sequence"):
            view(news, feature_names=names)


def test_feature_names_that_their_index_would_reorder_warn(news, words):
    with pytest.warns(UserWarning, match=r"pass feature_names\.sort_index\(\)"):
        top_words(news, feature_names=pd.Series(words).sort_values())


@pytest.mark.parametrize("view", WORD_VIEWS[:3])
def test_a_vectorizer_that_was_fitted_again_is_noticed(view, texts):
    for vectorizer, others in (CountVectorizer(), padded(texts)), (TextVectorizer(), texts[:12]):
        pipe = make_pipeline(vectorizer, tree()).fit(texts)
        vectorizer.fit(others)
        with pytest.raises(ValueError, match=r"but it knows 6\. Its words have moved"):
            view(pipe)
    vectorizer.fit(padded(texts))
    with pytest.warns(UserWarning, match="seems to have been fitted again"):
        view(pipe)


def test_appended_words_are_fine_unless_they_move_other_columns(texts):
    pipe = make_pipeline(TextVectorizer(), tree()).fit(texts)
    pipe[0].partial_fit(["comet"])
    assert topics_of(pipe) == TOPICS
    pipe[1].partial_fit(pipe[0].transform(texts))
    pipe[0].partial_fit(["zebra"])
    assert topics_of(pipe) == TOPICS

    pipe = make_pipeline(make_union(TextVectorizer(), TextVectorizer()), tree()).fit(texts)
    _, (_, last) = pipe[0].transformer_list
    before = top_words(pipe)
    last.partial_fit(["comet"])
    assert top_words(pipe) == before
    pipe.fit(texts)
    (_, first), _ = pipe[0].transformer_list
    first.partial_fit(["comet"])
    with pytest.warns(UserWarning, match="13 columns, but it knows 12"):
        top_words(pipe)


def test_names_stand_for_clusters_and_nodes(news, words):
    named = news.rename({0: "Hockey", 2: "Space"}, nodes={1: "Sport"})
    assert top_words(named, nodes=["Sport", "space", 4]) == top_words(news, nodes=[1, 2, 4])
    assert typical_documents(named, np.eye(8)[[2, 6]], nodes=["Space"]) == [[1]]
    for names in {"Space": "Sky"}, pd.Series({"Space": "Sky"}):
        assert topic_info(named, leaf_names=names)["name"].tolist() == ["Hockey", None, "Sky"]
    with pytest.raises(ValueError, match=r"no node 'Hokey'\. The closest names are 'Hockey'"):
        top_words(named, nodes=["Hokey"])
    with pytest.raises(ValueError, match="Pass a list"):
        top_words(named, nodes="Space")
