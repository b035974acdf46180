"""How the clusters of two models are related."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

from sklearn_hmom import HierarchicalMoMClustering, TextVectorizer, TopicTree, match_topics
from sklearn_hmom._views.matching import _is_novel, _relations
from sklearn_hmom.datasets import make_nested_topics


@pytest.mark.parametrize(
    ("shared", "expected"),
    [
        ([[1, 9], [8, 2]], [(0, 1, 9, "same"), (1, 0, 8, "same")]),
        ([[2, 9, 0], [0, 0, 5]], [(0, 1, 9, "split"), (0, 0, 2, "split"), (1, 2, 5, "same")]),
        ([[9], [2]], [(0, 0, 9, "merged"), (1, 0, 2, "merged")]),
        ([[9, 5], [2, 0]], [(0, 0, 9, "split"), (0, 1, 5, "split"), (1, 0, 2, "merged")]),
        ([[9, 0], [0, 9], [2, 2]], [(0, 0, 9, "same"), (1, 1, 9, "same"), (2, None, 4, "gone")]),
        ([[9, 0, 2], [0, 9, 2]], [(0, 0, 9, "same"), (1, 1, 9, "same"), (None, 2, 4, "new")]),
        ([[9, 0], [0, 0]], [(0, 0, 9, "same"), (1, None, 0, "gone"), (None, 1, 0, "new")]),
    ],
)
def test_relations_follow_majorities(shared, expected):
    assert list(_relations(np.array(shared), np.zeros(len(shared[0]), dtype=bool))) == expected


def test_edits_are_reported_with_their_names():
    X = make_nested_topics(random_state=0).data
    old = HierarchicalMoMClustering(4).fit(X).rename({3: "last"})
    table = match_topics(old, old.split(0, X, n_clusters=2).merge([1, 2]), X)
    assert list(table) == ["old", "new", "old_name", "new_name", "count", "relation"]
    assert table["relation"].tolist() == ["split", "split", "merged", "merged", "same"]
    assert table["old_name"].tolist() == table["new_name"].tolist() == [None] * 4 + ["last"]
    assert table["count"].sum() == X.shape[0]


def test_a_theme_that_the_old_model_never_saw_is_new_and_no_split(texts):
    rng = np.random.default_rng(0)
    later = texts + [" ".join(["goal", *rng.choice(["tax", "loan", "bank"], 9)]) for _ in range(10)]
    old, new = TopicTree(2).fit(texts), TopicTree(3).fit(later)
    assert len(set(old.predict(later[20:]))) == 1
    table = match_topics(old, new, iter(later))
    assert sorted(zip(table["count"], table["relation"], strict=True)) == [
        (8, "same"),
        (10, "new"),
        (12, "same"),
    ]
    assert table[["old", "old_name"]].iloc[-1].isna().all()


def test_one_odd_document_makes_no_new_cluster():
    drops = np.array([0.0] * 30 + [0.15] * 10)
    assert _is_novel(np.repeat([0, 1, 2], [30, 9, 1]), 3, drops).tolist() == [False, True, False]


def test_models_of_different_vocabularies_need_texts(texts):
    old, new = (
        make_pipeline(TextVectorizer(), HierarchicalMoMClustering(2)).fit(each)
        for each in (texts, [f"{text} today" for text in texts])
    )
    assert match_topics(old, new, texts)["relation"].tolist() == ["same", "same"]
    with pytest.raises(ValueError, match="with its own vectorizer, and X as texts"):
        match_topics(old[-1], new[-1], old[0].transform(texts))
    with pytest.raises(ValueError, match="Pass the texts"):
        match_topics(old, new, old[0].transform(texts))
