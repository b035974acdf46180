"""Split, merge, drop and rename move only what they name."""

import pickle

import dask.array as da
import numpy as np
import pytest
from models import PAPER, assert_sound, assert_valid_tree
from numpy.testing import assert_allclose, assert_array_equal
from saving import ROUND_TRIPS, load
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import HierarchicalMoMClustering
from sklearn_hmom._model.centers import Centers
from sklearn_hmom.datasets import make_nested_topics, make_single_topic

CORPUS = make_nested_topics(random_state=0)
X = CORPUS.data
# Short documents lie near the borders, where any change of a center would show.
UNSEEN = np.random.default_rng(0).poisson(0.03, (2000, 100))
UNSEEN = UNSEEN[UNSEEN.any(axis=1)]


@pytest.fixture(scope="module", params=[{}, PAPER], ids=["default", "paper"])
def model(request):
    return HierarchicalMoMClustering(4, **request.param).fit(X)


@pytest.fixture(scope="module")
def eight():
    return HierarchicalMoMClustering(8).fit(X)


def ids_of(model, documents=UNSEEN):
    return model.cluster_ids_[model.predict(documents)]


def family(model, node):
    """The ids of the clusters under a node."""
    tree, found = model.tree_, set()
    for leaf, cluster_id in zip(tree.leaves, model.cluster_ids_, strict=True):
        while leaf > node:
            leaf = tree.parent[leaf]
        found |= {int(cluster_id)} if leaf == node else set()
    return found


def test_a_split_is_a_fit_on_the_clusters_documents(model):
    inside = model.labels_ == 0
    split = model.rename({0: "kept"}).split(0, X, n_clusters=3)
    assert_sound(split, X)
    assert_valid_tree(split)
    refit = clone(model).set_params(n_clusters=3).fit(X[inside])
    assert adjusted_rand_score(refit.labels_, split.labels_[inside]) == 1
    sizes = np.bincount(split.labels_)
    assert sizes[0] >= sizes[4] >= sizes[5]
    assert split.cluster_names_.tolist() == ["kept", None, None, None, None, None]
    assert_allclose(split.weights_, sizes / 400, atol=0.01)
    assert_allclose(split.components_[1:4], model.components_[1:])
    assert abs(split.components_[4] - refit.components_).sum(axis=1).min() < 0.02


def test_a_split_moves_no_other_document_and_is_undone_by_a_merge_or_cut(model):
    split, before = model.split(1, X), model.predict(UNSEEN)
    assert_array_equal(np.array([0, 1, 2, 3, 1])[split.predict(UNSEEN)], before)
    for undone in (split.merge([1, 4]), split.cut(4)):
        assert_array_equal(undone.predict(UNSEEN), before)
        assert_allclose(undone.transform(UNSEEN), model.transform(UNSEEN))
        assert_allclose(undone.to_linkage(), model.to_linkage())
        assert undone._model.n_scores == 4
        assert undone.split(1, X).cluster_ids_[-1] == 5


def test_a_split_on_a_sample_keeps_the_totals(model):
    split = model.split(0, X[::5])
    assert_array_equal(split.labels_, split.predict(X[::5]))
    assert split.tree_.n_node_samples[0] == 400
    assert_allclose(split.weights_[[0, 4]].sum(), model.weights_[0])
    counts = [fitted._model.statistics.counts.sum(axis=0) for fitted in (model, split)]
    assert_allclose(*counts)


def test_a_merge_of_strangers_stands_where_the_larger_stood(eight):
    smaller, larger = sorted([0, 7], key=eight.weights_.__getitem__)
    merged = eight.merge([7, 0])
    assert_sound(merged, X)
    assert_valid_tree(merged)
    assert_array_equal(ids_of(merged), eight.predict(UNSEEN) % 7)
    assert_allclose(merged.transform(UNSEEN)[:, 0], eight.transform(UNSEEN)[:, [0, 7]].sum(axis=1))
    for half in (1, 2):
        before = family(eight, half)
        expected = before - {smaller, larger} | ({0} if larger in before else set())
        assert family(merged, half) == expected


def test_a_dropped_clusters_documents_go_to_their_next_best(eight):
    dropped = eight.drop(2, X)
    assert_sound(dropped, X)
    assert_valid_tree(dropped)
    others = np.delete(eight.transform(UNSEEN), 2, axis=1)
    assert_array_equal(dropped.predict(UNSEEN), others.argmax(axis=1))
    assert_allclose(dropped.transform(UNSEEN), others / others.sum(axis=1, keepdims=True))
    assert_array_equal(dropped.cluster_ids_, [0, 1, 3, 4, 5, 6, 7])


def test_the_next_best_is_found_where_probabilities_underflow(eight):
    long = X * 1000
    assert (np.sort(eight.transform(long))[:, -2] == 0).any()
    dropped = eight.drop(2, X)
    assert_array_equal(dropped.predict(long), dropped.transform(long).argmax(axis=1))
    assert np.mean(dropped.predict(long) == dropped.labels_) > 0.99


def test_a_dropped_parts_documents_may_leave_its_branch(model):
    split = model.split(0, X)
    moved = split.drop(4, X).predict(UNSEEN)[split.predict(UNSEEN) == 4]
    assert {0} < set(moved)


def test_documents_that_a_drop_moved_stay_through_later_edits(model):
    dropped = model.drop(0, X)
    before = dropped.predict(UNSEEN)
    for cluster in range(3):
        after = dropped.split(cluster, X).predict(UNSEEN)
        assert_array_equal(np.array([0, 1, 2, cluster])[after], before)


def test_a_drop_needs_enough_of_the_clusters_documents(model):
    inside, others = X[model.labels_ == 3], X[model.labels_ != 3]
    with pytest.raises(ValueError, match=r"No document.*cluster 3.*merge it"):
        model.drop(3, others)
    with pytest.warns(match="Only 2 documents of X fall in cluster 3"):
        dropped = model.drop(3, sparse.vstack([others, inside[:2]]))
    assert dropped.tree_.n_node_samples[0] == 400


def test_an_empty_document_goes_to_the_cluster_that_is_now_largest(eight):
    empty, by_size = np.zeros((1, 100)), np.argsort(eight.weights_)
    merged = eight.merge(by_size[:5])
    assert merged.weights_.argmax() == by_size[:5].min()
    for edited in (merged, eight.split(by_size[-1], X, 4), eight.drop(by_size[-1], X)):
        assert edited.predict(empty)[0] == edited.weights_.argmax()


def test_empty_documents_that_were_counted_stay_in_their_cluster():
    data = sparse.vstack([X, sparse.csr_array((3, 100))])
    model = HierarchicalMoMClustering(8).fit(data)
    merged = model.merge(np.argsort(model.weights_)[:5])
    assert_array_equal(merged.predict(data), merged.labels_)
    assert merged.cluster_ids_[merged.labels_[-1]] == model.labels_[-1]


def test_a_split_shares_out_the_words_that_x_lacks(model):
    without_some = X.multiply(np.arange(100) % 5 > 0).tocsr()
    counts = (m._model.statistics.counts.sum(axis=0) for m in (model, model.split(0, without_some)))
    assert_allclose(*counts)


def test_max_depth_does_not_limit_a_split():
    shallow = HierarchicalMoMClustering(2, max_depth=1).fit(X)
    assert shallow.split(0, X, n_clusters=4).n_clusters_ == 5


def test_auto_splits_into_as_many_parts_as_there_are_and_at_least_two():
    corpus = make_single_topic(900, n_topics=6, random_state=0)
    whole = HierarchicalMoMClustering(1).fit(corpus.data)
    parts = whole.split(0, corpus.data, "auto")
    assert adjusted_rand_score(corpus.target, parts.labels_) == 1
    assert parts.split(0, corpus.data, "auto").n_clusters_ == 7


def test_several_groups_are_merged_by_their_present_numbers_and_names(eight):
    merged = eight.rename({5: "Late Delivery"}).merge([[0, 3], ["late  delivery", 7, 4]])
    assert_array_equal(ids_of(merged), np.array([0, 1, 2, 0, 4, 4, 6, 4])[eight.predict(UNSEEN)])
    assert_array_equal(merged.labels_, merged.predict(X))
    assert merged.rename({"Late Delivery": "Post"}).cluster_names_[3] == "Post"


def test_a_retired_id_leads_to_its_heir(eight):
    assert eight.retired_ids_ == {}
    merged = eight.merge([3, 5]).merge([1, 3])
    assert merged.retired_ids_ == {5: 1, 3: 1}
    assert merged.drop(1, X).retired_ids_ == {5: None, 3: None, 1: None}
    assert merged.split(0, X).cut(1).retired_ids_ == dict.fromkeys(range(1, 9), 0)


def test_a_node_keeps_its_own_name_when_it_takes_its_parents_place():
    model = HierarchicalMoMClustering(3).fit(X)
    (inner,) = model.tree_.splits[1:]
    (outsider,) = set(range(3)) - family(model, inner)
    named = model.rename(nodes={0: "Science", inner: "Biology"})
    assert named.drop(outsider, X)._model.node_names[0] == "Biology"


def test_a_split_costs_only_the_documents_that_reach_it(eight, monkeypatch):
    split, asked = eight.split(0, X), []
    labels = Centers.labels
    monkeypatch.setattr(
        Centers, "labels", lambda c, b: asked.append(b.weights.size) or labels(c, b)
    )
    split.predict(X)
    assert asked == [400, np.sum(eight.labels_ == 0)]


def test_a_group_keeps_its_name_when_a_member_is_split():
    model = HierarchicalMoMClustering(4).fit(X)
    parent = int(model.tree_.parent[model.tree_.leaves[0]])
    split = model.rename(nodes={parent: "Mine"}).split(0, X)
    (group,) = split._taxonomy.groups
    assert group.name == "Mine"
    assert {*split.cluster_ids_[[0, 4]]} < {*group.members}


def test_names_follow_their_clusters_and_nodes(eight):
    left = sorted(family(eight, 1))
    named = eight.rename({7: "last", left[1]: "second"}, nodes={1: "left"})
    assert eight.cluster_names_.tolist() == [None] * 8
    assert named.cut(2).cluster_names_.tolist() == ["left", None]
    assert named.merge(left).cluster_names_[0] == "left"
    assert named.merge([0, 7]).cluster_names_[0] == "last"
    assert named.drop(0, X).cluster_names_[[0, 6]].tolist() == ["second", "last"]
    assert named.drop(0, X).drop(0, X).cut(2).cluster_names_[0] == "left"
    assert named.rename({7: None}).cluster_names_[7] is None


@pytest.mark.parametrize("reload", ROUND_TRIPS.values(), ids=ROUND_TRIPS)
def test_edits_are_saved(model, reload):
    edited = model.split(0, X).drop(1, X).merge([1, 3]).split(1, X).rename({2: "é"})
    loaded = reload(edited)
    assert_array_equal(ids_of(loaded), ids_of(edited))
    assert_array_equal(loaded.transform(UNSEEN), edited.transform(UNSEEN))
    assert loaded.cluster_names_.tolist() == [None, None, "é", None]


def test_weights_and_dask_chunks_give_the_edits_of_repeated_rows(model):
    weights = np.arange(400) % 3
    repeated = X[np.repeat(np.arange(400), weights)]
    expected = model.split(0, repeated).drop(1, repeated)
    for data in (X, da.from_array(X.toarray(), chunks=(150, 100))):
        edited = model.split(0, data, sample_weight=weights).drop(1, data, sample_weight=weights)
        assert_array_equal(edited.predict(UNSEEN), expected.predict(UNSEEN))
        assert_array_equal(edited.labels_, expected.predict(X))
        assert_allclose(edited.components_, expected.components_)


@pytest.mark.parametrize("name", ["tree", "cut", "auto", "tfidf"])
def test_models_of_format_1_can_be_edited(name):
    old, data, _ = load("format-1-text")[name]
    data = np.array(data)
    before = old.predict(data)
    largest = np.bincount(before).argmax()
    split = old.split(largest, data)
    assert_array_equal(np.append(old.cluster_ids_, largest)[split.labels_], before)
    dropped = pickle.loads(pickle.dumps(split.drop(largest, np.tile(data, (10, 1)))))
    stays = split.labels_ != largest
    assert_array_equal(ids_of(dropped, data)[stays], split.labels_[stays])


def test_mixed_topics_merge_and_say_what_else_can_be_edited():
    mixed = HierarchicalMoMClustering(4, alpha0=1.0).fit(X)
    merged = mixed.merge([0, 3]).rename({0: "both"})
    assert_allclose(merged.transform(X)[:, 0], mixed.transform(X)[:, [0, 3]].sum(axis=1))
    assert merged.cut(2).n_clusters_ == 2
    for edit in (merged.split, merged.drop):
        with pytest.raises(ValueError, match=r"mixed topics.*fit with alpha0=0"):
            edit(0, X)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.split(4, X), "no cluster 4. Pass a cluster number from 0 to 3"),
        (lambda m: m.drop(-1, X), "no cluster -1"),
        (lambda m: m.drop(True, X), "no cluster True"),
        (lambda m: m.merge([0, "Refunds"]), "no cluster 'Refunds'"),
        (lambda m: m.rename({0: "Refunds"}).drop("refund", X), "closest names are 'Refunds'"),
        (lambda m: m.rename({0: "a"}).rename({2: "A"}), "Two themes would be called 'A'"),
        (lambda m: m.rename({0: "2"}).drop(2, X), "2 could be the cluster of that number"),
        (lambda m: m.merge([[0, 1], [2, 3]], name="a"), "One name cannot serve several"),
        (lambda m: m.merge([[0, 1], [1, 2]]), "Cluster 1 is in two groups"),
        (lambda m: m.merge([[0, 1], 2]), "at least two different"),
        (lambda m: m.merge([1, 1]), "at least two different.*Pass a list"),
        (lambda m: m.merge(1), "at least two different"),
        (lambda m: m.cut(1).drop(0, X), "last cluster.*Split it first"),
        (lambda m: m.split(0, X, n_clusters=1), "integer >= 2"),
        (lambda m: m.split(0, X[m.labels_ != 0]), "No document.*Pass the documents"),
        (lambda m: m.split(m.labels_[0], X[[0] * 9]), "cannot divide.*9 rows.*Pass more"),
        (lambda m: m.split(0, X[:, :50]), "50 features.*expecting 100"),
        (lambda m: m.drop(0, X[:, :50]), "50 features.*expecting 100"),
        (lambda m: m.drop(0, -X), "Negative"),
        (lambda m: m.rename({4: "a"}), "no cluster 4"),
        (lambda m: m.rename(nodes={7: "a"}), "no node 7.*0 to 6"),
        (lambda m: m.rename({0: 5}), "Pass a string"),
        (lambda m: m.rename({0: " "}), "not blank"),
        (lambda m: m.rename(["a"]), "Pass a dict"),
    ],
)
def test_bad_edits_name_the_remedy_and_change_nothing(model, edit, message):
    saved = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        edit(model)
    assert pickle.dumps(model) == saved


def test_a_split_into_too_many_parts_warns(model):
    two = sparse.vstack([X[model.labels_ == 0][:2]] * 5)
    with pytest.warns(ConvergenceWarning, match="Found 2 of the 3 parts"):
        assert model.split(0, two, n_clusters=3).n_clusters_ == 5


def test_an_unfitted_tree_cannot_be_edited():
    model = HierarchicalMoMClustering()
    for edit in (model.rename, lambda: model.merge([]), lambda: model.split(0, X)):
        with pytest.raises(NotFittedError):
            edit()
