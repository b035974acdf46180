"""Corrections: documents stay where they were put, and similar ones follow."""

import pickle

import dask.array as da
import numpy as np
import pytest
from models import PAPER, assert_sound, assert_valid_tree
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_hmom import HierarchicalMoMClustering as Tree
from sklearn_hmom import topic_info
from sklearn_hmom.datasets import make_single_topic

CORPUS = make_single_topic(600, n_words=200, n_topics=6, document_length=20, random_state=0)
X, TOPICS = sparse.csr_array(CORPUS.data), CORPUS.target
MODEL = Tree(6).fit(X)
ROWS = np.flatnonzero(MODEL.labels_ == 0)[:3]


def sizes(model):
    return model.tree_.n_node_samples[model.tree_.leaves]


def test_moved_documents_stay_through_saving_edits_and_updates():
    model = pickle.loads(pickle.dumps(MODEL.rename({4: "there"}).move(X[ROWS], "there")))
    assert_array_equal(model.labels_, [4, 4, 4])
    assert_array_equal(model.transform(X[ROWS])[:, 4], 1)
    for edited in model.merge([0, 1]), model.drop(2, X), model.split(0, X), model.partial_fit(X):
        assert set(edited.cluster_names_[edited.predict(X[ROWS])]) == {"there"}
    cut, neighbor = model.cut(3), X[MODEL.labels_ == 4][:1]
    assert_array_equal(cut.predict(X[ROWS]), cut.predict(neighbor).repeat(3))
    assert_array_equal(MODEL.predict(X), MODEL.labels_)


@pytest.mark.parametrize("to", ["new", 3])
def test_near_copies_follow_and_others_do_not(to):
    blends = X[ROWS].toarray() + X[MODEL.labels_ == 3][:3].toarray() * (np.arange(200) % 3 > 0)
    alike = blends + np.eye(200, dtype=int)[blends.argmax(axis=1)]
    moved = MODEL.move(blends, to)
    assert_array_equal(MODEL.predict(alike), 0)
    assert_array_equal(moved.predict(alike), moved.labels_)
    assert np.mean(moved.predict(X) != MODEL.labels_) < 0.01


def test_the_old_center_lets_go_of_documents_like_the_moved_ones(monkeypatch):
    five = Tree(5).fit(X)  # two topics share a cluster
    rows = np.flatnonzero(TOPICS[five.labels_ == np.bincount(five.labels_).argmax()][0] == TOPICS)

    def n_following():
        return np.sum(five.move(X[rows[:20]], "new").predict(X[rows[20:]]) == 5)

    with_letting_go = n_following()
    monkeypatch.setattr("sklearn_hmom._update.move.LEAST_KEPT", 1.0)
    assert with_letting_go > 1.3 * n_following()


def test_a_column_with_blanks_corrects_some_rows_and_counts_all():
    to = np.full(600, np.nan)
    to[np.flatnonzero(MODEL.labels_ == 0)[:40]] = 3
    model = MODEL.move(X, to)
    assert_sound(model, X)
    assert_valid_tree(model)
    assert_allclose(model.weights_, np.bincount(model.labels_) / 600)
    assert_array_equal(topic_info(model)["size"], np.bincount(model.labels_))


def test_the_words_go_with_the_documents():
    own = sparse.csr_array(([2.0] * 3, (ROWS, [0] * 3)), (600, 1))
    wider = sparse.hstack([X, own], format="csr")
    model = Tree(6).fit(wider)
    source, target = model.labels_[ROWS[0]], (model.labels_[ROWS[0]] + 1) % 6
    moved = model.move(wider[ROWS], target)
    assert model.components_[:, -1].argmax() == source
    assert moved.components_[:, -1].argmax() == target
    assert moved._model.usage.counts[:, [-1]].toarray().ravel().tolist() == [
        3 * (cluster == target) for cluster in range(6)
    ]


def test_new_words_of_moved_documents_draw_others():
    new = sparse.hstack([X[ROWS], np.full((3, 1), 3)], format="csr")
    model = MODEL.move(new, "fresh")
    only_the_new_word = np.eye(201)[-1:]
    assert_array_equal(model.predict(only_the_new_word), [6])
    assert_array_equal(sizes(model), [*sizes(MODEL), 0])  # training never counted them
    assert MODEL.n_features_in_ == 200


def test_documents_move_into_the_parts_of_a_split_and_into_merged_clusters():
    model = Tree(3).fit(X)
    model = model.split(np.bincount(model.labels_).argmax(), X).merge([0, 1])
    for target in range(model.n_clusters_):
        rows = np.flatnonzero(model.labels_ != target)[:50]
        assert_array_equal(model.move(X[rows], target).labels_, target)


def test_a_cluster_may_lose_all_its_documents():
    model = MODEL.move(X[MODEL.labels_ == 0], 1)
    assert sizes(model)[0] == 0
    assert model.weights_[0] < 1e-5
    assert np.isfinite(model.score_samples(X)).all()
    assert np.isfinite(model.outlier_scores(X)).all()
    assert topic_info(model)["size"][0] == 0


def test_the_last_of_two_moves_holds():
    assert_array_equal(MODEL.move(X[ROWS[[0, 0]]], [2, 3]).labels_, [3, 3])
    back = MODEL.move(X[ROWS], 2).move(X[ROWS], 0)
    assert_array_equal(back.labels_, 0)
    assert_array_equal(sizes(back), sizes(MODEL))


def test_an_update_adopts_the_names_in_y():
    y = np.full(X.shape[0], "", dtype=object)
    y[ROWS] = "Refunds"
    model = Tree(6, guided=True).fit(X).partial_fit(X, y)
    assert set(model.cluster_names_[model.predict(X[ROWS])]) == {"Refunds"}


def test_names_match_in_any_case_and_a_near_miss_is_refused():
    named = MODEL.rename({2: "Refunds"})
    model = named.move(X[ROWS], [" refunds", "Other", "Other "])
    assert model.cluster_names_[model.labels_].tolist() == ["Refunds", "Other", "Other"]
    assert model.cluster_ids_[-1] == 6
    with pytest.raises(ValueError, match="but is nearly 'Refunds'"):
        named.move(X[ROWS], "Refnds")


def test_dask_gives_the_same_model():
    to = np.where(np.isin(np.arange(600), ROWS), "new", "")
    lazy, expected = MODEL.move(da.from_array(X.toarray(), (250, -1)), to), MODEL.move(X, to)
    assert_array_equal(lazy.labels_, expected.labels_)
    assert_allclose(lazy.components_, expected.components_)


def test_nothing_to_move_changes_nothing():
    assert_array_equal(MODEL.move(X, [""] * 600).labels_, MODEL.labels_)
    with pytest.warns(UserWarning, match="1 of the documents .* have no words"):
        model = MODEL.move(np.zeros((1, 200)), 2)
    assert_array_equal(model.transform(X), MODEL.transform(X))


@pytest.mark.parametrize(
    ("to", "message"),
    [
        (6, "There is no cluster 6"),
        (-1, "There is no cluster -1"),
        (None, "There is no cluster None"),
        ([1, 2], "to has 2 entries, but X has 3 rows"),
        (["1", "2", "x"], "may be a cluster's number or a new name"),
    ],
)
def test_a_bad_destination_is_refused(to, message):
    with pytest.raises(ValueError, match=message):
        MODEL.move(X[ROWS], to)


def test_models_without_centers_refuse():
    for parameters in PAPER, {"alpha0": 0.5}:
        with pytest.raises(ValueError, match="Fit with alpha0=0 and refine=True"):
            Tree(3, **parameters).fit(X).move(X[:1], 0)
