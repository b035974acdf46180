"""Corpora at the edge of what the method can use."""

import pickle
import tracemalloc
import warnings
from contextlib import nullcontext

import numpy as np
import pytest
from models import assert_sound, assert_valid_tree, each_model
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import SIDIWO, HierarchicalMoMClustering
from sklearn_hmom.datasets import make_single_topic

CORPUS = make_single_topic(90, n_words=40, n_topics=3, random_state=0)
X, TARGET = CORPUS.data.toarray(), CORPUS.target
single_topic_models = each_model("tree", "paper-tree", "flat", "paper-flat")


def fit_with_one_warning(model, data):
    with pytest.warns(ConvergenceWarning, match=r"Found .* clusters asked for") as record:
        model.fit(data)
    assert len(record) == 1
    assert_sound(model, data)
    return model


@each_model()
def test_documents_of_zero_one_and_two_words_ride_along(make):
    words = np.eye(40, dtype=int)[CORPUS.components.argmax(axis=1)]
    data = np.vstack([X, words, 2 * words, np.zeros((2, 40), dtype=int)])
    model = make(3).fit(data)
    assert_sound(model, data)
    assert adjusted_rand_score([*TARGET, 0, 1, 2, 0, 1, 2], model.labels_[:-2]) == 1
    assert_allclose(model.transform(data[-1:])[0], model.weights_, atol=1e-8)


@each_model("paper-tree", "paper-flat")
def test_one_word_documents_have_no_pairs_to_learn_from(make):
    model = fit_with_one_warning(make(2), np.tile(np.eye(4), (5, 1)))
    assert_allclose(model.components_, 0.25)


@each_model("tree", "flat", "lda")
def test_one_word_answers_are_told_apart_commonest_first(make):
    words = np.eye(12, dtype=int)
    answers = np.repeat(words, [30, 25, 20, *[1] * 7, 0, 0], axis=0)
    phrases = np.repeat([words[0] + words[10], words[1] + words[11]], 3, axis=0)
    model = make(3).fit(np.vstack([answers, phrases]))
    assert len(set(model.predict(words[:3]))) == 3
    assert_array_equal(model.labels_[-6:], model.predict(words[:2]).repeat(3))


@single_topic_models
def test_two_word_documents_are_split_by_their_pairs(make):
    rng = np.random.default_rng(0)
    target = np.arange(400) % 2
    data = rng.multinomial(2, np.kron(np.eye(2), np.full(4, 0.25))[target])
    assert adjusted_rand_score(target, make(2).fit_predict(data)) == 1


@each_model()
def test_no_words_at_all_is_an_error(make):
    with pytest.raises(ValueError, match=r"holds no words.*stop_words"):
        make(2).fit(np.zeros((5, 3)))


@each_model("tree", "flat")
def test_one_huge_document_does_not_drown_the_rest(make):
    huge = np.random.default_rng(0).multinomial(100_000, CORPUS.components[0])
    data = np.vstack([X, huge])
    model = make(3).fit(data)
    assert_sound(model, data)
    assert adjusted_rand_score([*TARGET, 0], model.labels_) == 1


@each_model()
@pytest.mark.parametrize("factor", [10**7, 10**17, 1e28])
def test_extreme_magnitudes_do_not_overflow(make, factor):
    model = make(3).fit(X * factor)
    assert_sound(model, X * factor)
    assert adjusted_rand_score(TARGET, model.labels_) == 1


@each_model()
def test_fractions_have_no_scale(make):
    tiny, ordinary = make(3).fit(X * 1e-200), make(3).fit(X * 0.37)
    assert adjusted_rand_score(TARGET, ordinary.labels_) > 0.9
    assert_allclose(tiny.transform(X * 1e-200), ordinary.transform(X * 0.37), atol=1e-6)


@each_model("flat", "paper-flat")
@pytest.mark.parametrize("factor", [1, 0.37])
def test_low_rank_in_a_wide_vocabulary_gives_fewer_components(make, factor):
    rows = np.random.default_rng(0).poisson(np.kron(np.eye(3), np.full(200, 3)) + 0.1)
    assert len(fit_with_one_warning(make(10), np.tile(rows * factor, (9, 1))).weights_) == 3


@each_model()
@pytest.mark.parametrize("weight", [1e-12, 1 / 90, 1e12])
def test_the_scale_of_the_weights_does_not_change_the_labels(make, weight):
    with pytest.warns(UserWarning, match="mean of 1") if weight < 1 else nullcontext():
        labels = make(3).fit_predict(X, sample_weight=np.full(90, weight))
    assert_array_equal(labels, make(3).fit_predict(X))


@each_model()
def test_unknown_words_say_nothing(make):
    model = make(3).fit(np.pad(X, [(0, 0), (0, 1)]))
    unknown = 7 * np.eye(41)[-1:]
    assert_allclose(model.transform(unknown)[0], model.weights_, atol=1e-8)
    assert model.score(unknown) == pytest.approx(0, abs=1e-9)
    assert_array_equal(model.predict(np.pad(X, [(0, 0), (0, 1)], constant_values=9)), model.labels_)


@each_model()
@pytest.mark.parametrize("data", [np.tile([3, 1, 2, 0], (50, 1)), [[2, 1, 4]], [[3], [5], [9]]])
def test_identical_rows_one_row_or_one_word_give_one_cluster(make, data):
    assert len(fit_with_one_warning(make(4), data).weights_) == 1


@single_topic_models
@pytest.mark.parametrize("copies", [1, 20])
def test_three_distinct_documents_give_three_of_ten_clusters(make, copies):
    data = np.tile([[5, 4, 1, 0, 0, 0], [0, 1, 5, 4, 0, 0], [1, 0, 0, 0, 4, 5]], (copies, 1))
    model = fit_with_one_warning(make(10), data)
    assert len(model.weights_) == 3
    assert adjusted_rand_score(np.tile([0, 1, 2], copies), model.labels_) == 1


@single_topic_models
def test_two_words_are_enough_for_two_clusters(make):
    target = np.arange(80) % 2
    data = np.random.default_rng(0).multinomial(60, np.array([[0.9, 0.1], [0.2, 0.8]])[target])
    assert adjusted_rand_score(target, make(2).fit_predict(data)) == 1


@single_topic_models
@pytest.mark.parametrize("n_groups", [2, 3, 5])
@pytest.mark.parametrize("n_words", [3, 300])
def test_identical_groups_with_disjoint_words(make, n_groups, n_words):
    group = np.random.default_rng(0).multinomial(40, np.full(n_words, 1 / n_words), 60)
    labels = make(n_groups).fit_predict(np.kron(np.eye(n_groups), group))
    assert adjusted_rand_score(np.arange(n_groups).repeat(60), labels) == 1


@each_model()
def test_a_group_of_zero_weight_is_invisible(make):
    kept = TARGET != 1
    weighted, without = make(2).fit(X, sample_weight=kept), make(2).fit(X[kept])
    assert_allclose(weighted.components_, without.components_, rtol=1e-6)
    assert_array_equal(weighted.labels_, without.predict(X))


@each_model()
def test_one_row_or_a_batch_that_all_goes_one_way(make):
    model = make(3).fit(X)
    assert_array_equal(model.predict(X[:1]), model.labels_[:1])
    assert set(model.predict(X[model.labels_ == 2])) == {2}
    assert model.transform(X[model.labels_ == 2]).shape[1] == 3


@each_model()
def test_small_random_matrices_always_fit(make):
    rng = np.random.default_rng(0)
    for _ in range(60):
        data = rng.poisson(rng.choice([0.3, 1, 5]), rng.integers(1, 9, 2)) * rng.choice([1, 0.37])
        data[0, 0] += 1
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = make(int(rng.integers(1, 7))).fit(data)
        assert_sound(model, data)
        if hasattr(model, "tree_"):
            assert_valid_tree(model)


def hashed_corpus(n_topics, per_topic):
    """Topics of 30 private words, scattered over 2**20 columns."""
    rng = np.random.default_rng(0)
    words = rng.choice(2**20, (n_topics, 30), replace=False)
    target = np.arange(n_topics).repeat(per_topic)
    columns = words[target[:, None], rng.integers(30, size=(len(target), 40))].ravel()
    ends = np.arange(len(target) + 1) * 40
    return sparse.csr_array((np.ones(len(columns)), columns, ends), (len(target), 2**20)), target


@pytest.mark.parametrize(
    ("model", "n_topics", "per_topic"),
    [(SIDIWO(10), 10, 20), (HierarchicalMoMClustering(500), 500, 4)],
)
def test_memory_and_saved_size_follow_the_non_zeros(model, n_topics, per_topic):
    data, target = hashed_corpus(n_topics, per_topic)
    tracemalloc.start()
    model.fit(data).transform(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(model.weights_) == n_topics
    assert adjusted_rand_score(target, model.labels_) > 0.95
    assert peak < n_topics * 2**20 * 8 / 4
    assert len(pickle.dumps(model)) < 30 * data.nnz


def test_limits_are_refused_with_a_remedy():
    with pytest.raises(ValueError, match=r"at most 500 components.*HierarchicalMoMClustering"):
        SIDIWO(501).fit(sparse.eye_array(600))
    with pytest.raises(ValueError, match=r"exceed the limit.*min_df"):
        SIDIWO(200).fit(sparse.eye_array(2**20))
    with pytest.raises(ValueError, match=r"at most 5000 clusters.*refine=False"):
        HierarchicalMoMClustering(5001).fit(sparse.eye_array(6000))
    data, _ = hashed_corpus(70, 4)
    data.resize(280, 2**24)
    model = HierarchicalMoMClustering(70).fit(data)
    with pytest.raises(ValueError, match=r"components_ would hold.*top_words"):
        _ = model.components_


def test_documents_that_share_no_word_warn():
    with pytest.warns(match="30 documents have hardly a word in common.*TextVectorizer"):
        HierarchicalMoMClustering(2).fit(np.eye(30).repeat(2, axis=1))
