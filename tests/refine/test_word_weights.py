"""Which words count, and the parameter `word_weights`."""

import numpy as np
import pandas as pd
import pytest
from models import assert_sound, each_model
from numpy.testing import assert_allclose, assert_array_equal
from refining import N_TOPIC_WORDS, prose, scipy_docs, tree
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from sklearn_hmom import HierarchicalMoMClustering
from sklearn_hmom._model.statistics import Statistics
from sklearn_hmom._refine.weights import information

X, TARGET = prose()


def test_information_leaves_each_document_out():
    counts = sparse.csr_array([[9.0, 5, 1, 0], [0, 5, 0, 5]])
    nats, _ = information(Statistics(counts, np.array([10.0, 10])))
    # With the first cluster's prior of 0.6, its own word predicts it by (8 + 0.6) / (8 + 1).
    assert_allclose(nats, [np.log(8.6 / 9 / 0.6), 0, 0, np.log(4.4 / 5 / 0.4)], atol=1e-12)


def test_many_clusters_of_few_words_do_not_collapse_onto_single_words():
    data, target = prose(1200, n_topics=20, length=60)
    assert adjusted_rand_score(target, tree(20).fit_predict(np.sign(data))) > 0.85


@each_model("tree", "flat")
def test_function_words_lose_their_weight_and_keep_their_probability(make):
    model = make(4).fit(X)
    content, function = np.split(model.word_weights_, [N_TOPIC_WORDS])
    assert function.max() < 0.15 < 0.5 < np.median(content)
    assert_allclose(model.components_[:, N_TOPIC_WORDS:].sum(axis=1), 0.5, atol=0.02)


def test_real_function_words_weigh_less_than_topical_ones():
    counts, _, words = scipy_docs()
    weight = dict(zip(words, tree(8).fit(counts).word_weights_, strict=True))
    assert max(weight[word] for word in ["the", "of", "and", "is"]) < 0.5
    assert min(weight[word] for word in ["spline", "filter", "hypothesis", "bessel"]) > 0.8


def test_a_word_of_one_document_is_ignored_unless_that_has_no_other():
    data = np.pad(X, [(0, 1), (0, 2)])
    data[0, -2] = data[-1, -1] = 3
    weights = tree(4).fit(data).word_weights_
    assert weights[-2] == 0 < weights[-1]


@each_model("tree", "flat")
def test_none_weighs_every_word_in_use_equally(make):
    assert_array_equal(make(4, word_weights=None).fit(X).word_weights_, X.any(axis=0))


@each_model("tree", "flat", "paper-tree", "paper-flat")
def test_given_weights_choose_what_is_clustered(make):
    rng = np.random.default_rng(0)
    themes = rng.integers(2, size=(2, 300))
    data = np.hstack([rng.multinomial(20, np.eye(2).repeat(6, axis=1)[t] / 6) for t in themes])
    for theme, weights in zip(themes, np.eye(2).repeat(12, axis=1), strict=True):
        model = make(2, word_weights=list(weights)).fit(data)
        assert adjusted_rand_score(theme, model.labels_) == 1
        assert_array_equal(model.word_weights_, weights)
        assert_sound(model, data)


@each_model("paper-tree", "paper-flat")
def test_auto_leaves_the_papers_method_alone(make):
    assert_array_equal(make(4).fit_transform(X), make(4, word_weights=None).fit_transform(X))


@each_model("tree", "flat")
def test_a_corpus_with_no_informative_word_fits(make):
    data = 1 * (np.random.default_rng(0).random((300, 100)) < 0.2)
    assert_sound(make(3).fit(data), data)


def test_auto_counts_only_the_documents_that_have_a_word_of_weight():
    data = np.pad(X[:40], [(0, 0), (1, 0)])
    data[0, 0] = 2
    model = HierarchicalMoMClustering("auto", word_weights=np.eye(data.shape[1])[0])
    assert model.fit(data).n_clusters_ == 1


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1], r"shape \(2,\).*each of the 3 columns"),
        ([1, -1, 1], r"negative.*>= 0"),
        ([1, np.nan, 1], "NaN"),
        ("idf", 'not valid. Pass "auto"'),
        (2.0, "not valid"),
        ([0, 0, 1], "0 for every word of X.*positive"),
    ],
)
def test_bad_weights_name_the_cause_and_the_remedy(weights, message):
    with pytest.raises(ValueError, match=message):
        HierarchicalMoMClustering(2, word_weights=weights).fit([[3, 1, 0], [1, 4, 0]])


def test_weights_in_a_series_go_by_its_index():
    table = pd.DataFrame(prose(60)[0]).add_prefix("w").loc[:, lambda t: t.any()]
    weights = pd.Series(np.arange(table.shape[1]) + 1.0, table.columns)
    for given in (weights[::-1], weights.reset_index(drop=True)[::-1]):
        fitted = tree(2).set_params(word_weights=given).fit(table)
        assert fitted.word_weights_.tolist() == weights.tolist()
    with pytest.raises(ValueError, match=r"index is not the columns of X.*reindex"):
        tree(2).set_params(word_weights=weights.add_prefix("x")).fit(table)
