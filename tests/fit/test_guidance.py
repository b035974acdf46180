"""Themes that are given by examples."""

import io

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from models import assert_sound, assert_valid_tree
from numpy.testing import assert_allclose, assert_array_equal
from refining import prose, tree
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV

from sklearn_hmom import HierarchicalMoMClustering as Tree
from sklearn_hmom._data import sample
from sklearn_hmom._fit import search
from sklearn_hmom.datasets import make_single_topic

CORPUS = make_single_topic(600, n_words=200, n_topics=6, document_length=20, random_state=0)
X, TOPICS = CORPUS.data, CORPUS.target


def examples(themes, n=5):
    """Give the first n documents of each topic its theme."""
    y = np.full(len(TOPICS), "", dtype=object)
    for topic, theme in themes.items():
        y[np.flatnonzero(topic == TOPICS)[:n]] = theme
    return y


def names(model):
    return model.cluster_names_[model.labels_]


@pytest.mark.parametrize("n_clusters", [6, "auto"])
def test_each_theme_gets_a_named_cluster_and_the_rest_are_discovered(n_clusters):
    model = Tree(n_clusters, guided=True).fit(X, examples({0: "a", 3: "b"}))
    assert sorted(filter(None, model.cluster_names_)) == ["a", "b"]
    assert adjusted_rand_score(TOPICS, model.labels_) > 0.95
    assert np.mean(names(model)[TOPICS == 3] == "b") > 0.95
    assert_sound(model, X)
    assert_valid_tree(model)


def test_examples_decide_which_topics_share_a_cluster():
    for first, second in (0, 1), (0, 4), (2, 5):
        others = set(range(6)) - {first, second}
        y = examples({first: "pair", second: "pair"} | {topic: str(topic) for topic in others}, 10)
        found = names(Tree(5, guided=True).fit(X, y))
        assert np.mean(found[np.isin(TOPICS, [first, second])] == "pair") > 0.9


def test_a_theme_takes_every_subject_that_its_examples_come_from():
    model = Tree("auto", guided=True).fit(X, examples({0: "pair", 4: "pair"}))
    assert np.mean((names(model) == "pair") == np.isin(TOPICS, [0, 4])) > 0.98


def test_an_example_counts_for_more_than_a_document():
    def accuracy(seed, **settings):
        X, target = prose(1200, n_topics=20, length=15, seed=seed)
        model = tree(20, **settings).set_params(guided=True)
        model.fit(X, np.where(np.arange(1200) < 60, target, -1))
        return np.mean(names(model)[60:] == target[60:].astype(str))

    assert np.mean([accuracy(seed) - accuracy(seed, example_weight=1) for seed in range(3)]) > 0.04


def test_a_theme_starts_with_the_documents_nearest_to_its_examples(monkeypatch):
    starts, rounds = [], search.rounds

    def recorded(cleaned, labels, *args):
        starts.append(np.count_nonzero(labels == labels[cleaned.examples[0]]))
        return rounds(cleaned, labels, *args)

    monkeypatch.setattr(search, "rounds", recorded)
    Tree(6, guided=True).fit(X, examples({0: "a"}))
    assert starts == [5 + 600 // 6]


def test_examples_stay_in_their_theme_against_the_words():
    y = examples({0: "a", 1: "b"})
    y[np.flatnonzero(TOPICS == 0)[-1]] = "b"
    model = Tree(6, guided=True).fit(X, y)
    assert_array_equal(names(model)[y != ""], y[y != ""])
    assert_array_equal(model.predict(X), model.labels_)


def test_two_themes_in_one_topic_stay_apart_even_with_auto():
    y = np.full(len(TOPICS), -1)
    y[np.flatnonzero(TOPICS == 0)[:8]] = np.arange(8)
    model = Tree("auto", guided=True).fit(X, y)
    assert names(model)[y >= 0].tolist() == list("01234567")


def test_examples_that_a_sample_misses_still_steer(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ENTRIES", 1000)
    monkeypatch.setattr(sample, "SAMPLE_ROWS_PER_CLUSTER", 20)
    y = examples({topic: str(topic) for topic in range(6)}, 1)
    assert np.mean(names(Tree(6, guided=True).fit(X, y)) == TOPICS.astype(str)) > 0.9


def test_y_steers_nothing_without_guided_or_without_themes():
    plain = Tree(4).fit(X).labels_
    assert_array_equal(Tree(4).fit(X, TOPICS).labels_, plain)
    for y in None, np.full(len(TOPICS), np.nan):
        assert_array_equal(Tree(4, guided=True).fit_predict(X, y), plain)


def test_y_may_come_as_a_file_has_it():
    y = examples({0: "a", 3: "b c"})
    expected = names(Tree(6, guided=True).fit(X, y))
    messy = np.where(y == "", np.resize(np.array([None, -1, " ", "-1", np.nan]), len(y)), y)
    messy[np.flatnonzero(y == "b c")[:2]] = " b  c ", "b c\t"
    for given in messy, list(messy), pd.Series(y).replace("", None).astype("category"):
        assert_array_equal(names(Tree(6, guided=True).fit(X, given)), expected)


def test_numbers_name_their_clusters_as_integers_even_after_a_csv():
    text = pd.DataFrame({"row": 0, "theme": examples({0: 7, 3: 12})}).to_csv()
    model = Tree(6, guided=True).fit(X, pd.read_csv(io.StringIO(text))["theme"])
    assert set(model.cluster_names_) == {"7", "12", None}


def test_the_last_theme_of_two_copies_holds():
    y = np.append(examples({0: "a", 1: "b"}), "b")
    row = np.flatnonzero(y == "a")[0]
    model = Tree(6, guided=True).fit(sparse.vstack([X, X[[row]]]), y)
    assert names(model)[[row, -1]].tolist() == ["b", "b"]


def test_an_example_of_weight_zero_is_left_out():
    y = examples({0: "a", 1: "b"})
    model = Tree(6, guided=True).fit(X, y, sample_weight=y != "b")
    assert set(model.cluster_names_) == {"a", None}


@pytest.mark.parametrize("knows_rows", [True, False])
def test_dask_gives_the_same_model(knows_rows):
    y, lazy = examples({0: "a", 3: "b"}), da.from_array(X.toarray(), chunks=(250, -1))
    lazy = lazy if knows_rows else lazy[lazy.sum(axis=1) >= 0]
    model, expected = (Tree(6, guided=True).fit(counts, y) for counts in (lazy, X))
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(model.cluster_names_, expected.cluster_names_)
    assert_allclose(model.components_, expected.components_)


def test_grid_search_passes_the_themes_on():
    search = GridSearchCV(Tree(guided=True), {"n_clusters": [2, 6]}, cv=2)
    best = search.fit(X, examples({0: "a"}, 80)).best_estimator_
    assert best.n_clusters_ == 6
    assert "a" in best.cluster_names_


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"n_clusters": 2}, TOPICS, "6 themes are given, but n_clusters=2"),
        ({"max_depth": 2}, TOPICS, "max_depth=2 allows only 4"),
        ({}, TOPICS[:9], "y has 9 entries, but X has 600 rows"),
        ({}, TOPICS / 4, "Pass names or whole numbers"),
        ({"refine": False}, TOPICS, "Fit with alpha0=0 and refine=True"),
        ({"alpha0": 1.0}, TOPICS, "Fit with alpha0=0 and refine=True"),
        ({"guided": "yes"}, TOPICS, "Pass True or False"),
    ],
)
def test_guidance_that_cannot_be_followed_is_refused(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        Tree(**{"guided": True} | parameters).fit(X, y)


def test_doubtful_themes_warn():
    with pytest.warns(UserWarning, match="differ only by case"):
        Tree(6, guided=True).fit(X, examples({0: "Refund", 1: "refund"}))
    with pytest.warns(UserWarning, match="leave them blank in place of 'N/A'"):
        Tree(2, guided=True).fit(X, np.where(TOPICS == 0, "a", "N/A"))
    with pytest.warns(UserWarning, match=r"themes \['void'\] got no cluster"):
        Tree(6, guided=True).fit(sparse.vstack([X, X[[0]] * 0]), np.append(examples({}), "void"))


@pytest.mark.parametrize("grow", [False, True])
def test_a_batch_adds_to_known_themes_and_opens_new_ones(grow):
    is_early = (np.arange(600) < 300) & (TOPICS < 5)
    y = examples({0: "a"})
    model = Tree(5, guided=True).fit(X[is_early], y[is_early])
    y[np.flatnonzero(~is_early & (TOPICS == 5))[:10]] = "new"
    y[np.flatnonzero(~is_early & (TOPICS == 1))[0]] = "a"
    later = y[~is_early]
    model.partial_fit(X[~is_early], later, grow=grow)
    assert model.cluster_names_[model.new_clusters_].tolist() == ["new"]
    assert_array_equal(names(model)[later != ""], later[later != ""])
    assert np.mean(names(model)[TOPICS[~is_early] == 5] == "new") > 0.9
    assert model.tree_.n_node_samples[0] == 600
    assert model._model.statistics.sizes.sum() == pytest.approx(600)


def test_a_batch_may_hold_nothing_but_examples():
    model = Tree(6, guided=True).fit(X[3:]).partial_fit(X[:3], ["x", "y", "x"])
    assert names(model).tolist() == ["x", "y", "x"]
    assert model.tree_.n_node_samples[0] == 600
