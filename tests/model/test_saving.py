import pickle
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saved.write import answers, fitted_models
from saved.write_kinds import kind_answers
from saved.write_pipelines import pipeline_answers
from saved.write_taxonomy import taxonomy_answers
from saved.write_text import all_answers
from saving import ROUND_TRIPS, load
from scipy import sparse
from sklearn.base import clone

from sklearn_hmom import (
    SIDIWO,
    HierarchicalMoMClustering,
    audit,
    document_info,
    export_codebook,
    export_html,
    match_topics,
    top_words,
    topic_info,
    topic_trends,
    typical_documents,
)
from sklearn_hmom._model.routing import Router
from sklearn_hmom._utils import estimator, saving
from sklearn_hmom.datasets import make_tickets

MODELS = fitted_models()


each_round_trip = pytest.mark.parametrize("reload", ROUND_TRIPS.values(), ids=ROUND_TRIPS)


@each_round_trip
@pytest.mark.parametrize("name", MODELS)
def test_round_trips_lose_nothing(reload, name):
    model, X = MODELS[name]
    loaded = reload(model)
    assert loaded.get_params() == model.get_params()
    assert answers(loaded, X) == answers(model, X)


@pytest.fixture(scope="module")
def deep_tree():
    """A chain, in which split s peels off the document that has word s."""
    X = sparse.eye_array(1500, format="csr") * 3
    chain = Router(np.arange(0, 2998, 2), -X[:-1], np.ones(1499))
    with patch("sklearn_hmom._fit.paper.grow", return_value=chain), pytest.warns(match="in common"):
        return HierarchicalMoMClustering(1500, refine=False).fit(X), X


@each_round_trip
def test_a_tree_deeper_than_the_recursion_limit(reload, deep_tree):
    model, X = deep_tree
    assert model.tree_.depth.max() == 1499
    loaded = reload(model)
    assert_array_equal(loaded.predict(X), model.labels_)
    assert_array_equal(loaded.to_linkage(), model.to_linkage())


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(estimator, "FORMAT_VERSION", estimator.FORMAT_VERSION + 1)
        saved = pickle.dumps(SIDIWO())
    with pytest.raises(ValueError, match=r"saved in format.*Upgrade sklearn_hmom"):
        pickle.loads(saved)


def assert_same_answers(found, expected):
    for name, value in expected.items():
        if name == "params":
            assert value.items() <= found[name].items()
        elif name != "frequent words" and np.asarray(value).dtype.kind == "f":
            assert_allclose(found[name], value, rtol=1e-7, atol=1e-12, err_msg=name)
        else:
            assert found[name] == value, name


RELEASED_FORMATS = 1, 2, 3, 4
every_format = pytest.mark.parametrize("version", RELEASED_FORMATS)


@every_format
def test_models_saved_in_every_format_still_give_their_answers(version):
    saved = load(f"format-{version}")
    assert len(saved) >= 10
    for model, X, expected in saved.values():
        assert_same_answers(answers(model, np.array(X)), expected)


@every_format
@pytest.mark.parametrize("name", ["tree", "cut", "auto", "flat", "lda", "tfidf"])
def test_models_of_real_text_still_answer_clone_and_show(version, name):
    model, X, expected = load(f"format-{version}-text")[name]
    X = np.array(X)
    for loaded in (model, pickle.loads(pickle.dumps(model))):
        assert_same_answers(all_answers(loaded, X), expected)
    assert clone(model).get_params() == model.get_params()
    assert all(top_words(model, 3))
    for cluster, rows in enumerate(typical_documents(model, X, 2)):
        assert [expected["predict"][row] for row in rows] == [cluster] * len(rows)
    assert "cluster 1" in export_html(model) or "topic 1" in export_html(model)


@pytest.mark.parametrize("version", RELEASED_FORMATS[1:])
def test_vectorizers_classifiers_and_edited_trees_still_give_their_answers(version):
    saved = load(f"format-{version}-pipelines")
    assert len(saved) >= 7
    for steps, asked, expected in saved.values():
        assert_same_answers(pipeline_answers(steps, asked), expected)
        assert all(repr(clone(step)) == repr(step) for step in steps)


@pytest.mark.parametrize("version", RELEASED_FORMATS[1:])
def test_every_other_kind_of_model_still_gives_its_answers(version):
    saved = load(f"format-{version}-kinds")
    assert len(saved) >= 15
    for steps, asked, expected in saved.values():
        for loaded in (steps, pickle.loads(pickle.dumps(steps))):
            assert_same_answers(kind_answers(loaded, asked), expected)


@pytest.mark.parametrize("version", RELEASED_FORMATS[2:])
def test_topic_trees_and_routers_still_give_their_answers(version):
    saved = load(f"format-{version}-taxonomy")
    assert len(saved) >= 9
    for model, asked, expected in saved.values():
        for loaded in model, pickle.loads(pickle.dumps(model)):
            assert_same_answers(taxonomy_answers(loaded, asked), expected)


@every_format
@pytest.mark.parametrize("name", ["tree", "cut", "auto", "tfidf"])
def test_saved_trees_take_moves_and_reports(version, name):
    model, X, expected = load(f"format-{version}-text")[name]
    X, labels = np.array(X), np.array(expected["predict"])
    rows = document_info(model, X, n_words=2)
    assert_array_equal(rows["cluster"], labels)
    sizes = np.bincount(labels, minlength=model.n_clusters_)
    table = topic_info(model, X)
    assert_array_equal(table["size"] + table["blank"], sizes)
    trends = topic_trends(model, X, np.arange(len(X)) % 2)
    assert_array_equal(trends.groupby("cluster")["count"].sum(), sizes)

    other = (labels[0] + 1) % model.n_clusters_
    moved = pickle.loads(pickle.dumps(model.rename({other: "Other"}).move(X[:1], "Other")))
    assert moved.predict(X[:1]) == other
    assert len(match_topics(model, moved, X))
    assert_array_equal(model.predict(X), labels)


@pytest.mark.parametrize("name", ["auto", "edited", "moved", "updated", "guided", "keywords"])
def test_trees_of_format_3_take_the_codebook_and_keep_their_corrections(name):
    tree, asked, expected = load("format-3-taxonomy")[name]
    texts = make_tickets(700).data[:500]
    assert (tree.other_cluster_, tree.get_params()["other"]) == (None, None)
    assert 3 <= len(set(tree.cluster_categories_)) < tree.n_clusters_
    table = export_codebook(tree)
    table.loc[0, ["category", "description"]] = "Mine", "First"
    edited = pickle.loads(pickle.dumps(tree.apply_codebook(table)))
    assert edited.predict(asked).tolist() == expected["predict"]
    assert edited.cluster_names_.tolist() == expected["cluster_names_"]
    assert topic_info(edited, texts, level="category")["size"].sum() == 500
    assert edited.tag(asked)[np.arange(len(asked)), expected["predict"]].all()

    y = [*[""] * 499, "Reviewed"]
    taught = edited.refit(texts, y)
    assert taught.cluster_ids_[:-1].tolist() == expected["cluster_ids_"]
    with pytest.warns(UserWarning, match="learned from"):
        assert audit(taught, texts, taught.cluster_names_[taught.labels_]).accuracy > 0.95
    if name == "moved":
        assert taught.cluster_names_[taught.predict(texts[:81:40])].tolist() == [
            "Kept",
            "New",
            "New",
        ]


def test_a_migration_reaches_records_within_records_and_only_its_own_format(monkeypatch):
    seen = []
    monkeypatch.setitem(saving._MIGRATIONS, ("Vocabulary", 2), lambda old: seen.append(1) or old)
    (_, classifier), *_ = load("format-2-pipelines")["classifier"]
    n_migrated = len(seen)
    assert n_migrated > len(classifier._describer.trees)
    pickle.loads(pickle.dumps(classifier))
    assert len(seen) == n_migrated
