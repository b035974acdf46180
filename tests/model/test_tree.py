"""Limits on growth, and reading the fitted tree."""

import numpy as np
import pytest
from models import PAPER, assert_sound, assert_valid_tree, each_model
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import dendrogram, is_valid_linkage
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering
from sklearn_hmom._model.tree import build_tree, linkage
from sklearn_hmom.datasets import make_nested_topics, make_single_topic

X = make_nested_topics(random_state=0).data
trees = each_model("tree", "paper-tree")


@pytest.fixture(scope="module", params=[{}, PAPER], ids=["default", "paper"])
def model(request):
    return HierarchicalMoMClustering(8, **request.param).fit(X)


def test_the_paper_split_is_two_topic_sidiwo_on_the_nodes_documents():
    model = HierarchicalMoMClustering(4, max_depth=2, **PAPER).fit(X)
    halves = SIDIWO(2, **PAPER).fit_predict(X)
    assert_array_equal(model.cut(2).labels_, halves)
    for half in (0, 1):
        quarters = SIDIWO(2, **PAPER).fit_predict(X[halves == half])
        assert_array_equal(model.labels_[halves == half], 2 * half + quarters)


@trees
def test_the_best_split_comes_first_not_the_largest_node(make):
    topics = np.array(
        [[8, 8, 8, 8, 0, 0, 0, 0], [0, 0, 0, 0, 9, 9, 1, 1], [0, 0, 0, 0, 1, 1, 9, 9]]
    )
    target = np.repeat([0, 1, 2], [200, 20, 20])
    data = np.random.default_rng(0).multinomial(50, (topics / topics.sum(axis=1)[:, None])[target])
    assert adjusted_rand_score(target, make(3).fit_predict(data)) == 1


def test_a_smaller_paper_tree_is_the_top_of_a_larger_one():
    large = HierarchicalMoMClustering(12, **PAPER).fit(X)
    for size in (2, 3, 5, 9):
        small = HierarchicalMoMClustering(size, **PAPER).fit(X)
        assert_array_equal(small.labels_, large.cut(size).labels_)


@trees
@pytest.mark.parametrize(("n_clusters", "max_depth"), [(16, 0), (16, 1), (16, 2), (7, 3), (12, 5)])
def test_max_depth(make, n_clusters, max_depth):
    data = make_single_topic(600, n_topics=16, random_state=0).data
    model = make(n_clusters, max_depth=max_depth).fit(data)
    assert_valid_tree(model)
    assert model.tree_.depth.max() <= max_depth
    assert model.n_clusters_ == min(n_clusters, 2**max_depth)


@trees
def test_min_cluster_size_counts_weights(make):
    with pytest.warns(ConvergenceWarning):
        model = make(8, min_cluster_size=60).fit(X)
    assert_valid_tree(model)
    assert model.n_clusters_ >= 3
    assert np.bincount(model.labels_).min() >= 60
    with pytest.warns(ConvergenceWarning):
        doubled = make(8, min_cluster_size=120).fit(X, sample_weight=np.full(400, 2))
    assert_array_equal(doubled.labels_, model.labels_)
    with pytest.warns(ConvergenceWarning):
        assert make(8, min_cluster_size=500).fit(X).n_clusters_ == 1


def test_gain_is_the_likelihood_gained_by_the_split():
    model = HierarchicalMoMClustering(2, **PAPER).fit(X)

    def likelihood(rows):
        counts = X[rows].toarray().sum(axis=0)
        return counts @ np.log(counts / counts.sum())

    left = model.labels_ == 0
    expected = likelihood(left) + likelihood(~left) - likelihood(slice(None))
    assert_allclose(model.tree_.gain, [expected, 0, 0])


@pytest.mark.parametrize("where", [{"n_clusters": 3}, {"depth": 0}, {"depth": 2}])
def test_a_cut_predicts_ancestors_and_sums_probabilities(model, where):
    new = np.random.default_rng(0).poisson(0.1, (300, 100))
    before = model.transform(new)
    coarse = model.cut(**where)
    assert_valid_tree(coarse)
    assert_sound(coarse, X)
    ancestor = np.empty(8, dtype=int)
    ancestor[model.labels_] = coarse.labels_
    members = np.eye(coarse.n_clusters_)[ancestor]
    assert_array_equal(coarse.predict(new), ancestor[model.predict(new)])
    assert_allclose(coarse.transform(new), before @ members)
    assert_allclose(coarse.weights_, model.weights_ @ members)
    assert len(coarse.get_feature_names_out()) == coarse.n_clusters_
    assert coarse.tree_.depth.max() == where.get("depth", 2)
    assert_array_equal(model.transform(new), before)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({}, "exactly one"),
        ({"n_clusters": 2, "depth": 1}, "exactly one"),
        ({"n_clusters": 9}, "at most 8.*refit"),
        ({"n_clusters": 0}, "integer >= 1"),
        ({"depth": 20}, "beyond this tree"),
        ({"depth": 1.5}, "integer >= 0"),
    ],
)
def test_bad_cuts_are_named(model, where, message):
    with pytest.raises(ValueError, match=message):
        model.cut(**where)


def test_an_unfitted_tree_cannot_be_read():
    model = HierarchicalMoMClustering()
    for read in (lambda: model.cut(2), model.to_linkage, lambda: model.decision_path(X)):
        with pytest.raises(NotFittedError):
            read()


def test_decision_path_runs_from_the_root_to_the_leaf(model):
    path, tree = model.decision_path(X).toarray(), model.tree_
    assert_array_equal(path.sum(axis=0), tree.n_node_samples)
    assert_array_equal(path.sum(axis=1), tree.depth[tree.leaves[model.labels_]] + 1)
    assert_array_equal(path[:, tree.leaves].argmax(axis=1), model.labels_)


def test_scipy_draws_the_leaves_in_cluster_order(model):
    assert dendrogram(model.to_linkage(), no_plot=True)["leaves"] == list(range(8))
    assert model.cut(1).to_linkage().shape == (0, 4)


@pytest.mark.parametrize("counts", [np.ones((4, 4)), np.eye(4), [[1, 0], [0, 1], [9, 0], [0, 9]]])
def test_heights_increase_through_ties_and_children_that_gain_more(counts):
    tree = build_tree(np.array([0, 1, 2]), np.ones(4, dtype=int), sparse.csr_array(counts) * 1.0)
    merges = linkage(tree)
    assert is_valid_linkage(merges)
    assert (np.diff(merges[:, 2], prepend=0) > 0).all()
    assert_array_equal(merges[:, 3], [2, 2, 4])
